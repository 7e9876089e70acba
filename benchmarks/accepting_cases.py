"""Hard tables for `given` and `group`. In each, the holes are in the column `x`.

A `given` case draws the accepted causes, columns that merely follow them, and each row's chance of
a hole. A `group` case draws holes that cluster in units and depend on no column.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.scenarios import Rng, correlated, flip, hide

START = pd.Timestamp("2026-01-01")
GIVEN_CASES: dict[str, Callable] = {}
GROUP_CASES: dict[str, Callable] = {}


def given_case(draw):
    GIVEN_CASES[draw.__name__] = draw
    return draw


def group_case(draw):
    GROUP_CASES[draw.__name__] = draw
    return draw


def given_table(name: str, seed: int, rows: int = 2000) -> tuple[pd.DataFrame, dict]:
    """The table, and the `given` under which it must pass."""
    rng = np.random.default_rng(seed)
    columns, causes, chance = GIVEN_CASES[name](rng, rows)
    table = pd.DataFrame({**columns, "noise": rng.normal(size=rows), "x": rng.normal(size=rows)})
    hide(table, "x", flip(rng, chance, rows))
    return table, {"x": causes}


def with_fault(table: pd.DataFrame, column: str, seed: int, loss: float = 0.4) -> pd.DataFrame:
    """Add the independent column `feed`, one of whose four levels loses more of `column`."""
    rng = np.random.default_rng([seed, 1])
    table = table.assign(feed=rng.choice(list("abcd"), len(table)))
    hide(table, column, (table.feed == "c").to_numpy() & flip(rng, loss, len(table)))
    return table


def near(rng: Rng, values, blur: float = 0.05):
    values = np.asarray(values, dtype=float)
    return values + blur * values.std() * rng.normal(size=len(values))


def labels(codes) -> pd.Series:
    return pd.Series(codes).map("k{:05d}".format)


def shadows(rng: Rng, a) -> dict:
    """A cause with its near-copies."""
    band = labels(np.digitize(a, np.quantile(a, [0.1, 0.37, 0.8])))
    return {"a": a, "cubed": a**3, "blurred": near(rng, a), "kin": near(rng, a, 0.7), "band": band}


@given_case
def steep(rng, n):
    a = rng.normal(size=n)
    return shadows(rng, a), ["a"], expit(-3 + 4 * a)


@given_case
def steps(rng, n):
    a = rng.normal(size=n)
    return shadows(rng, a), ["a"], rng.choice([0, 0.05, 0.5, 1], 9)[np.digitize(a, np.r_[-2:2:8j])]


@given_case
def wave(rng, n):
    a = rng.normal(size=n)
    return {**shadows(rng, a), "phase": np.sin(6 * a)}, ["a"], expit(-1 + 2 * np.sin(6 * a))


@given_case
def rare_tail(rng, n):
    a = rng.normal(size=n)
    return shadows(rng, a), ["a"], expit(-6 + 2 * np.abs(a))


@given_case
def corner_rule(rng, n):
    a, b = rng.normal(size=(2, n))
    inside = (a > 0.3) & (b < 0.2)
    columns = {**shadows(rng, a), "b": b, "least": np.minimum(a - 0.3, 0.2 - b)}
    return columns, ["a", "b"], np.where(inside, 0.95, 0.03)


@given_case
def ratio_rule(rng, n):
    a, b = rng.gamma(2, size=n), rng.uniform(1, 5, n)
    return {"a": a, "b": b, "ratio": a / b}, ["a", "b"], np.where(a / b > 1, 0.9, 0.05)


@given_case
def product(rng, n):
    a, b = rng.normal(size=(2, n))
    columns = {**shadows(rng, a), "b": b, "twin": near(rng, b), "ab": near(rng, a * b, 0.3)}
    return columns, ["a", "b"], np.where(a * b > 0, 0.5, 0.05)


@given_case
def slope_by_category(rng, n):
    a, code = rng.normal(size=n), rng.integers(8, size=n)
    slope = rng.normal(0, 1.5, 8)[code]
    columns = {**shadows(rng, a), "kind": labels(code), "score": near(rng, slope * a, 0.5)}
    return columns, ["a", "kind"], expit(-1.5 + slope * a)


@given_case
def store_numbers(rng, n):
    code = rng.integers(n // 15, size=n)
    effect = rng.normal(size=n // 15)[code]
    columns = {
        "store": code,
        "size": effect,
        "region": labels(code // 10),
        "kin": near(rng, effect),
    }
    return columns, ["store"], expit(-1.5 + 1.2 * effect)


@given_case
def faint_store_numbers(rng, n):
    code = rng.integers(n // 15, size=n)
    effect = rng.normal(size=n // 15)[code]
    return {"store": code, "size": effect}, ["store"], expit(-1.5 + 0.3 * effect)


@given_case
def two_large_categories(rng, n):
    shop, item = rng.integers(n // 20, size=n), rng.integers(n // 30, size=n)
    size, price = rng.normal(size=n)[shop], rng.normal(size=n)[item]
    columns = {"shop": labels(shop), "item": labels(item), "size": size, "price": price}
    return columns, ["shop", "item"], expit(-1.5 + size + 0.7 * price)


@given_case
def two_of_four_categories(rng, n):
    """Two causes act together, and there are too few rows to cross all four."""
    codes = {
        name: rng.integers(size, size=n)
        for name, size in {"a": 20, "b": 18, "c": 9, "d": 8}.items()
    }
    effect = rng.normal(size=(9, 8))[codes["c"], codes["d"]]
    columns = {name: labels(code) for name, code in codes.items()}
    return {**columns, "kin": near(rng, effect, 0.5)}, list(codes), expit(-1.5 + effect)


@given_case
def many_faint_causes(rng, n):
    causes = correlated(rng, n, 10, rho=0)
    total = causes.sum(axis=1)
    return {**causes, "total": total}, list(causes), expit(-1.5 + 0.1 * total)


@given_case
def five_shapes(rng, n):
    a, b, c, d = correlated(rng, n, 4).to_numpy().T
    code = rng.integers(5, size=n)
    odds = -2.5 + a + 0.6 * b**2 + 1.5 * (c > 0.7) + np.sin(3 * d) + 0.8 * (code == 2)
    columns = {"a": a, "b": b, "c": c, "d": d, "kind": labels(code)}
    copies = {f"near_{name}": near(rng, columns[name]) for name in "abcd"}
    return {**columns, **copies, "risk": near(rng, odds, 0.5)}, list(columns), expit(odds)


@given_case
def cause_lost_later(rng, n):
    """The holes follow the true value of a cause, which then gets holes of its own."""
    a = rng.normal(size=n)
    columns = {"a": np.where(flip(rng, 0.25, n), np.nan, a), "kin": near(rng, a, 0.7)}
    return columns, ["a"], expit(-1.5 + 1.5 * a)


@given_case
def two_causes_with_holes(rng, n):
    a, b, kin = correlated(rng, n, 3, rho=0.6).to_numpy().T
    no_a, no_b = flip(rng, 0.2, n), flip(rng, 0.3, n)
    chance = expit(-1.5 + np.where(no_a, 1, 1.5 * a) + np.where(no_b, -1, b))
    columns = {"a": np.where(no_a, np.nan, a), "b": np.where(no_b, np.nan, b), "kin": kin}
    return columns, ["a", "b"], chance


@given_case
def pairs(rng, n):
    """Each person has one row before and one after."""
    person = np.arange(n) // 2
    columns = {"person": labels(person), "after": np.arange(n) % 2}
    return columns, ["person"], expit(-1 + rng.normal(size=n)[person])


@given_case
def timestamp(rng, n):
    seconds = np.sort(rng.integers(60 * 86400, size=n))
    day, hour = seconds // 86400, seconds % 86400 // 3600
    odds = -2.5 + day / 60 + 2 * (hour < 4) + (day % 7 == 3) + 4 * np.isin(day, [11, 40])
    columns = {"at": START + pd.to_timedelta(seconds, unit="s"), "row": np.arange(n), "hour": hour}
    return {**columns, "day": day}, ["at"], expit(odds)


@given_case
def clock_parts(rng, n):
    at = START + pd.to_timedelta(np.sort(rng.integers(60 * 86400, size=n)), unit="s")
    chance = np.where((at.hour < 5) & (at.day_of_week > 4), 0.8, 0.08)
    columns = {"at": at, "load": near(rng, np.cos(at.hour / 24 * 2 * np.pi), 0.3)}
    return columns, ["at:hour", "at:weekday"], chance


def group_table(
    name: str, seed: int, rows: int = 2000, cause: str | None = None, strength: float = 0.0
) -> pd.DataFrame:
    """A panel whose unit is `unit`. More holes are added where `cause` is high, by `strength`.

    The causes on offer are `trait`, which is constant within a unit, and `reading`, which is not.
    """
    rng = np.random.default_rng(seed)
    unit, missing = GROUP_CASES[name](rng, rows)
    n, units = len(unit), unit.max() + 1
    visit = pd.Series(unit).groupby(unit).cumcount()
    table = pd.DataFrame(
        {
            "unit": labels(unit),
            "visit": visit,
            "at": START + pd.to_timedelta(rng.integers(20, size=units)[unit] + visit, unit="D"),
            "visits": np.bincount(unit)[unit],
            "trait": rng.normal(size=units)[unit],
            "site": labels(rng.integers(12, size=units)[unit]),
            "level": rng.normal(size=units)[unit] + 0.5 * rng.normal(size=n),
            "reading": rng.normal(size=n),
            "x": rng.normal(size=n),
        }
    )
    if cause is not None:
        extra = rng.random(units)[unit] if cause == "trait" else rng.random(n)
        missing = missing | ((table[cause] > 0).to_numpy() & (extra < strength))
    hide(table, "x", missing)
    return table


def even(n: int, size: int):
    return np.arange(n) // size


def uneven(rng: Rng, n: int):
    share = rng.lognormal(0, 1.5, n // 10)
    return np.unique(np.sort(rng.choice(n // 10, n, p=share / share.sum())), return_inverse=True)[1]


def leaning(rng: Rng, unit):
    return flip(rng, expit(-1.8 + 1.3 * rng.normal(size=len(unit))[unit]), len(unit))


def spells(rng: Rng, unit, length: float, rate: float = 0.15):
    """Runs that end at random, and with their unit."""
    starts = flip(rng, 1 / length, len(unit)) | (np.diff(unit, prepend=-1) > 0)
    return flip(rng, rate, len(unit) + 1)[np.cumsum(starts)]


@group_case
def constant(rng, n):
    return (unit := even(n, 8)), flip(rng, 0.2, n)[unit]


@group_case
def independent(rng, n):
    return even(n, 8), flip(rng, 0.15, n)


@group_case
def in_between(rng, n):
    return (unit := even(n, 8)), leaning(rng, unit)


@group_case
def two_rows_each(rng, n):
    return (unit := even(n, 2)), leaning(rng, unit)


@group_case
def runs(rng, n):
    return (unit := even(n, 50)), spells(rng, unit, 8)


@group_case
def one_run_each(rng, n):
    unit = even(n, 40)
    return unit, (np.arange(n) - rng.integers(40, size=n)[unit]) % 40 < 8


@group_case
def uneven_runs(rng, n):
    return (unit := uneven(rng, n)), spells(rng, unit, 6)


@group_case
def few_broken(rng, n):
    unit = even(n, 20)
    return unit, (unit % (n // 60 + 1) == 0) | flip(rng, 0.05, n)


@group_case
def uneven_constant(rng, n):
    return (unit := uneven(rng, n)), flip(rng, 0.2, n)[unit]


@group_case
def uneven_in_between(rng, n):
    return (unit := uneven(rng, n)), leaning(rng, unit)


@group_case
def few_units(rng, n):
    return (unit := even(n, n // 24)), leaning(rng, unit)


@group_case
def few_units_independent(rng, n):
    return even(n, n // 24), flip(rng, 0.15, n)
