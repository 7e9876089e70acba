"""`monitor` on real streams, beside the rule that monitoring tools share, and on simulated ones.

    python -m benchmarks.replay real|changing|others|simulated|timed [--every 1] [--alarms]

An untouched batch is not always innocent, since storms cancel flights. `--alarms` prints those
that alarm. The peers flag a null rate that lies three deviations from its last 28 values.
"""

import argparse
import time
import warnings
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

import missingness
from benchmarks import streams
from benchmarks.incidents import CHANGING, INCIDENTS, OTHERS, STREAMS, batches_of

WARM_UP, WINDOW = 14, 28


def rates_of(batch: pd.DataFrame) -> pd.Series:
    """Each column's share of nulls: overall, under "", and for each label that has 15 rows."""
    holes = batch.isna()
    rates = {"": holes.mean()}
    for name in batch.select_dtypes(exclude="number"):
        if batch[name].nunique() <= 100:
            groups = holes.groupby(batch[name])
            rates |= {
                f"{name}={x}": row for x, row in groups.mean()[groups.size() >= 15].iterrows()
            }
    return pd.concat(rates)


def peers(past: pd.DataFrame, batch: pd.DataFrame, column: str | None) -> dict[str, bool]:
    """Whether each flags this column, or any."""
    now = rates_of(batch)
    past = past.reindex(columns=now.index)
    strays = ((now - past.mean()).abs() > 3 * past.std() + 1e-12) & (past.count() >= 7)
    flagged = [where for where, name in strays.index[strays] if column in (None, name)]
    return {"rate monitor": "" in flagged, "segment monitor": bool(flagged)}


def replayed(stream: str, every: int, show: bool) -> Iterator[dict[str, object]]:
    batches = batches_of(stream)
    table = pd.concat([each.assign(batch=at) for at, each in enumerate(batches)], ignore_index=True)
    rates = pd.DataFrame(map(rates_of, batches))
    for at in range(WARM_UP, len(batches)):
        history = table[table["batch"].between(at - 4 * WINDOW, at - 1)]
        past, where = rates[max(at - WINDOW, 0) : at], {"stream": stream, "at": at}

        def alarms(batch: pd.DataFrame, at: int = at, history: pd.DataFrame = history) -> list:
            return list(
                missingness.monitor(pd.concat([history, batch.assign(batch=at)]), "batch").alarms
            )

        untouched, others = alarms(batches[at]), peers(past, batches[at], None)
        yield {"batch": "untouched", **where, "ours": bool(untouched), **others}
        if show and untouched:
            print(stream, at, others["rate monitor"], untouched[0].description)
        failing = {name for each in untouched for name in (each.column, *each.missing_with)}
        for kind, plant in INCIDENTS.items() if at % every == 0 else ():
            incident = plant(batches[at], np.random.default_rng([at, zlib.crc32(kind.encode())]))
            if incident and incident.column not in failing:
                found = [
                    x
                    for x in alarms(incident.batch)
                    if incident.column in (x.column, *x.missing_with)
                ]
                named = any(incident.cause in (None, *each.related_to) for each in found)
                others = peers(past, incident.batch, incident.column)
                yield {"batch": kind, **where, "ours": bool(found), "named": named, **others}


def real(names: Iterable[str], every: int, show: bool) -> None:
    outcomes = pd.DataFrame(x for stream in names for x in replayed(stream, every, show))
    rates = (
        outcomes.drop(columns=["stream", "at"]).set_index("batch").astype(float).groupby(level=0)
    )
    print((100 * rates.mean()).round(1).assign(batches=rates.size()).to_string())
    untouched = outcomes[outcomes["batch"] == "untouched"].drop(columns=["batch", "named", "at"])
    by_stream = untouched.groupby("stream")
    print(by_stream.sum().to_string())
    alarms = untouched.drop(columns="stream")
    print("Runs of alarms:", (alarms & ~by_stream.shift(fill_value=False)).sum().to_dict())


def failures(table: pd.DataFrame, first: int, period: str = "day") -> np.ndarray:
    """For each period from the day `first` on."""
    frame = missingness.backtest(table, time="at", period=period).to_frame()
    return ~frame.loc[frame["period"] >= streams.day(first), "passed"].to_numpy()


def simulated() -> None:
    for usual, clump in ((streams.steady, 1), (streams.weekly, 1), (streams.steady, 5)):
        tables = (streams.orders(114, usual, seed=seed, clump=clump) for seed in range(4))
        failed = np.concatenate([failures(each, WARM_UP) for each in tables])
        print(f"{usual.__name__}, clumps of {clump}: {failed.sum()} of {len(failed)} alarm")
    for seed in range(1, 4):
        hours = streams.orders(24 * 28, streams.office_hours, rows=300, seed=seed, unit="h")
        failed = failures(hours, WARM_UP, "hour")
        print(f"office hours, by the hour: {failed.sum()} of {len(failed)} alarm")
    for base in (0.004, 0.05, 0.1):
        for seed in range(3):
            failed = failures(streams.orders(118, streams.rising(40, base), seed=seed), 40)
            quiet = np.flatnonzero(~failed[failed.argmax() :]) + failed.argmax() + 1
            print(f"rise from {base}: first on day {failed.argmax() + 1}, quiet again on {quiet}")


def timed() -> None:
    flights = pd.concat(batches_of("flights by day"), ignore_index=True)
    options = {"time": "time_hour", "period": "day", "timezone": "America/New_York"}
    missingness.monitor(flights[:9_000], **options)
    seconds = []
    for month in range(2, 13):
        start = time.process_time()
        missingness.monitor(flights, at=f"2013-{month:02d}-15", **options)
        seconds.append(time.process_time() - start)
    start = time.process_time()
    print(missingness.backtest(flights, **options))
    print(f"A night: {np.median(seconds):.2f} processor seconds, at most {max(seconds):.2f}")
    print(f"The year: {time.process_time() - start:.1f} processor seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["real", "changing", "others", "simulated", "timed"])
    parser.add_argument("--every", type=int, default=1, help="plant in one period of so many")
    parser.add_argument("--alarms", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if names := {"real": STREAMS, "changing": CHANGING, "others": OTHERS}.get(arguments.part):
        real(names, arguments.every, arguments.alarms)
    else:
        {"simulated": simulated, "timed": timed}[arguments.part]()


if __name__ == "__main__":
    main()
