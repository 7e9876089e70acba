"""One night of `monitor` with a memory and without, beside a rate monitor's one query.

    python -m benchmarks.memory [--rows 10000000]

It starts its own PostgreSQL server. The table has 84 days, and an index on its time. Where the
missing values are even, a night without a memory has the least to count.
"""

import argparse
import itertools
import sys
import tempfile
import timeit
import warnings
from pathlib import Path

import sqlalchemy as sa

from benchmarks.postgres_server import find_programs, postgres_server
from missingness import MissingnessWarning, SqlSource, monitor

CREATE = """
CREATE TABLE sales AS SELECT
    i::bigint AS id,
    'store ' || mod(i, 50) AS store,
    (ARRAY['web', 'shop', 'phone'])[1 + floor(random() * 3)::int] AS channel,
    timestamp '2024-01-01' + ((i - 1) * 7257600.0 / {rows})::int * interval '1 second' AS sold_at,
    CASE WHEN random() > 0.1 THEN round((random() * 100)::numeric, 2)::float8 END AS price,
    CASE WHEN random() > {share} THEN 1 + floor(random() * 9)::int END AS quantity,
    random() > 0.3 AS paid,
    random() AS weight
FROM generate_series(1, {rows} - 1) AS numbers(i)
"""
SHARES = {"even": "0.05", "differ by store": "mod(i, 50) / 500.0"}
RATES = """
SELECT date_trunc('day', sold_at), count(*), count(id), count(store), count(channel), count(price),
    count(quantity), count(paid), count(weight)
FROM sales WHERE sold_at >= '2024-02-25' GROUP BY 1
"""


def compare(connection: sa.Connection, memory: Path) -> str:
    def night(**options: object) -> None:
        source = SqlSource(connection, sa.table("sales"))
        assert monitor(source, "sold_at", period="day", **options).rows

    night(memory=memory, at="2024-03-23")
    yesterday = memory.read_bytes()
    runs = (night, lambda: night(memory=memory), lambda: connection.execute(sa.text(RATES)).all())
    without, with_, rates = (
        min(timeit.repeat(each, lambda: memory.write_bytes(yesterday), number=1, repeat=3))
        for each in runs
    )
    return (
        f"| {without:.2f} s | {with_:.2f} s | {with_ / without:.2f} "
        f"| {rates:.2f} s | {with_ / rates:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    if (programs := find_programs()) is None:
        sys.exit("Install PostgreSQL's server programs first (Debian: postgresql).")
    warnings.simplefilter("ignore", MissingnessWarning)
    print("| | Missing values | Without | With a memory | Ratio | The rate monitor | Ratio |")
    with tempfile.TemporaryDirectory() as folder, postgres_server(programs) as url:
        engines = {
            sa.create_engine("duckdb:///:memory:"): [],
            sa.create_engine(url, isolation_level="AUTOCOMMIT"): [
                *("CREATE INDEX ON sales (sold_at)", "VACUUM ANALYZE sales")
            ],
        }
        for (engine, more), (kind, share) in itertools.product(engines.items(), SHARES.items()):
            create = CREATE.format(rows=rows, share=share)
            with engine.connect() as connection:
                for each in ("DROP TABLE IF EXISTS sales", create, *more):
                    connection.exec_driver_sql(each)
                times = compare(connection, Path(folder, f"{engine.name} {kind}.json"))
                print(f"| {engine.name} | {kind} {times}", flush=True)


if __name__ == "__main__":
    main()
