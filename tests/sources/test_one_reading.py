"""Whatever a hole is, and whatever it follows, every source gives one verdict and the same rows."""

import datetime
import zlib

import numpy as np
import pyarrow as pa
import pytest

import missingness
from tests.sources.test_rows_at_fault import selected

ROWS, DAYS, DRAWS = 2_400, 8, 6
START = np.datetime64("2025-03-03", "us")
DAY = np.timedelta64(1, "D")
LABELS = ["north", "it's 10% \\ off", "south", "east"]
OLD = datetime.date(1900, 1, 1)
# The values of a column, what it holds in a hole, and whether that is declared.
HOLES = {
    "null": (lambda rng: rng.integers(0, 500, ROWS), None, False),
    "NaN": (lambda rng: rng.gamma(9, 5, ROWS), np.nan, False),
    "blank": (lambda rng: rng.choice(["a", "b", "c"], ROWS), " \t", False),
    "placeholder": (lambda rng: rng.gamma(9, 5, ROWS), -999.0, False),
    "word among numbers": (lambda rng: rng.integers(1, 500, ROWS).astype(str), "N/A", False),
    "declared number": (lambda rng: rng.integers(1, 9, ROWS), 0, True),
    "declared word": (lambda rng: rng.choice(["a", "b", "c"], ROWS), "none sent", True),
    "declared date": (
        lambda rng: (START - rng.integers(0, 900, ROWS) * DAY).astype("M8[D]"),
        OLD,
        True,
    ),
}
# The values of a cause, from the numbers 0 to 3. The rows with a 1 are at fault.
CAUSES = {
    "label": lambda level, rng: np.array(LABELS)[level],
    "code": lambda level, rng: 100 + level,
    "flag": lambda level, rng: level == 1,
    "numeral": lambda level, rng: (7 + level).astype(str),
    "date": lambda level, rng: (START - 40 * level * DAY).astype("M8[D]"),
}
TIMES = {
    "timestamp": lambda at: at,
    "text": lambda at: at.astype("M8[s]").astype(str),
    "date": lambda at: at.astype("M8[D]"),
    "eight digits": lambda at: np.char.replace(at.astype("M8[D]").astype(str), "-", "").astype(int),
    "seconds": lambda at: at.astype("M8[s]").astype(int),
    "milliseconds": lambda at: at.astype("M8[ms]").astype(int),
}
ROLES = ("tested", "in the latest period", "beside a target")


def drawn(rng, kinds):
    """The table, its options and the rows at fault."""
    hole, cause, time, role = kinds
    draw, stand_in, is_declared = HOLES[hole]
    level, day = rng.integers(0, 4, ROWS), rng.permutation(ROWS) % DAYS
    lost = (level == 1) & ((day == DAYS - 1) | (role != "in the latest period"))
    cells = [stand_in if gone else x for x, gone in zip(draw(rng).tolist(), lost, strict=True)]
    at = START + day * DAY + rng.integers(0, 86_400, ROWS).astype("m8[s]")
    columns = {"row": rng.permutation(ROWS), "cause": CAUSES[cause](level, rng), "x": cells}
    table = pa.table(columns | {"at": TIMES[time](at), "y": rng.normal(size=ROWS) + 3 * lost})
    options = {"missing_values": {"x": [stand_in]} if is_declared else None, "columns": ["x"]}
    return table, options, set(columns["row"][lost].tolist())


@pytest.mark.parametrize("max_rows", ["all", 1_000])
@pytest.mark.parametrize("draw", range(DRAWS))
def test_the_verdict_and_the_rows_are_the_same(store, draw, max_rows):
    # Each source meets other combinations, and all are held to the planted truth.
    rng = np.random.default_rng([draw, max_rows == "all", zlib.crc32(store.kind.encode())])
    kinds = *(rng.choice([*each]) for each in (HOLES, CAUSES, TIMES)), ROLES[draw % len(ROLES)]
    table, options, rows = drawn(rng, kinds)
    data, options = store(table), options | {"max_rows": max_rows}
    if kinds[-1] == "beside a target":
        result = missingness.mi_us(data, "y", exclude=["cause"], **options)
    elif kinds[-1] == "tested":
        result = missingness.mi_mcar(data, exclude=["y"], **options)
    else:
        options |= {"time": "at", "period": "day", "exclude": ["y"]}
        result = missingness.monitor(data, **options)
        assert missingness.monitor(data, delay=1, **options).passed, kinds
    assert not result.passed, kinds
    assert set().union(*(selected(each, data) for each in result.alarms)) == rows, kinds
