"""Pairs of a baseline's table and a batch, whose mechanisms are known to be alike or to differ."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.scenarios import SCENARIOS, correlated, customers, flip, hide

Pair = tuple[pd.DataFrame | list[pd.DataFrame], pd.DataFrame]
# The side of each scenario's cause that thinning keeps whole.
FAVOURED: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "mar_linear_weak": lambda t: t.x5 > 0.5,
    "mar_u_shape": lambda t: t.x5.abs() > 1,
    "mar_interaction": lambda t: t.x4 * t.x5 > 0.3,
    "mar_one_store": lambda t: t.store.isin(["s07", "s08", "s09"]),
    "mar_outage": lambda t: t.seen_at > t.seen_at.median(),
    "mar_structural": lambda t: t.age < 40,
    "mar_dropout": lambda t: t.wave0 > 0.5,
    "mar_500_levels": lambda t: t.merchant.str[1:].astype(int) % 4 == 0,
    # The cause has holes, and thinning on its values would really change how they arise.
    "mar_partly_seen_driver": lambda t: t.x2 > 0.5,
    "mar_nightly_outage": lambda t: t["at"].dt.hour < 6,
}


@dataclass(frozen=True)
class Case:
    """`names` are the columns that an alarm must name: whose holes, then their cause."""

    build: Callable[[int], Pair]
    names: tuple[str, ...] = ()


def parts(name: str, seed: int, *sizes: float) -> list[pd.DataFrame]:
    """Disjoint random parts of a table, at multiples of its usual size. Units stay whole."""
    scenario, rng = SCENARIOS[name], np.random.default_rng([seed, 1])
    ends = np.cumsum([max(size * scenario.rows, 40) for size in sizes])
    table = scenario.table(seed, int(ends[-1])).drop(columns="y")
    unit = scenario.group or ("id" if "id" in table else None)
    units = pd.factorize(table[unit])[0] if unit else np.arange(len(table))
    places = rng.permutation(units.max() + 1) / (units.max() + 1)
    part = np.searchsorted(ends / ends[-1], places[units], side="right")
    return [table[part == each] for each in range(len(sizes))]


def splits(name: str, seed: int) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """A baseline's part of a table, and batches from the rest.

    Thinning keeps a tenth of the rows that are not on the favoured side of the cause.
    """
    accepted, rest = parts(name, seed, 1, 10)
    rng = np.random.default_rng([seed, 5])
    unit = SCENARIOS[name].group or ("id" if "id" in rest else None)
    units = pd.factorize(rest[unit])[0] if unit else np.arange(len(rest))
    places = (rng.permutation(units.max() + 1) / (units.max() + 1))[units]
    batches = {
        "equal": rest[places < 0.1],
        "10x larger": rest,
        "10x smaller": rest[places < max(0.01, 40 / len(rest))],
    }
    if name in FAVOURED:
        batches["thinned"] = rest[
            (places < 0.3) & (FAVOURED[name](rest) | flip(rng, 0.1, len(rest)))
        ]
    return accepted, batches


def shop(seed: int, rows: int = 3000, start: int = 0, freelancers: float = 0.2) -> pd.DataFrame:
    """Freelancers often leave income blank, and debt is missing at random."""
    rng = np.random.default_rng([seed, start])
    table = customers(rng, rows).drop(columns="y")
    table["id"] = [f"c{number:08d}" for number in range(start, start + rows)]
    table["number"] = np.arange(start, start + rows)
    table["seen_at"] += pd.Timedelta(minutes=start)
    others = (1 - freelancers) / 2
    table["job"] = rng.choice(
        ["freelance", "fixed", "part-time"], rows, p=[freelancers, others, others]
    )
    hide(table, "income", flip(rng, np.where(table.job == "freelance", 0.3, 0.03), rows))
    hide(table, "debt", flip(rng, 0.1, rows))
    return table


def lose(table: pd.DataFrame, column: str, share, seed: int = 0) -> pd.DataFrame:
    """A copy in which each row loses `column` with the chance `share`."""
    lost = flip(np.random.default_rng([seed, 2]), share, len(table))
    return table.assign(**{column: table[column].mask(lost)})


def later(change: Callable[[pd.DataFrame, int], pd.DataFrame], **options) -> Callable[[int], Pair]:
    """The shop, and a later batch with new ids, changed by `change`."""
    return lambda seed: (shop(seed), change(shop(seed, start=100_000, **options), seed))


def faint_causes(seed: int) -> Pair:
    """Six causes, each too weak for the baseline to show; ten times the rows, of another mix."""
    rng = np.random.default_rng(seed)
    table = correlated(rng, 61_000, 8, rho=0)
    hide(table, "x0", flip(rng, expit(-1.5 + 0.15 * table.iloc[:, 2:].sum(axis=1)), len(table)))
    batch = table[1000:]
    return table[:1000], batch[batch.x2 > 1]


def steep_cause(seed: int) -> Pair:
    """A steep cause, of which the batch has only the top twentieth."""
    rng = np.random.default_rng(seed)
    table = correlated(rng, 63_000, 5)
    hide(table, "x0", flip(rng, expit(-2 + 1.5 * table.x1), len(table)))
    table["x1"] = np.exp(table.x1)
    batch = table[3000:]
    return table[:3000], batch[batch.x1 > np.exp(1.65)]


def after_an_outage(seed: int) -> Pair:
    rng = np.random.default_rng([seed, 7])
    batch = lose(customers(rng, 2000).drop(columns="y"), "income", 0.1, seed)
    batch["seen_at"] += pd.Timedelta(days=30)
    return SCENARIOS["mar_outage"].table(seed).drop(columns="y"), batch


def new_merchants(seed: int) -> Pair:
    before, batch = parts("mar_500_levels", seed, 5, 5)
    return before[before.merchant.str[1:].astype(int) % 5 > 0], batch


def unsteady(seed: int, outage: float = 0.0) -> Pair:
    """Six accepted batches, whose rates wander overall and by plan, and one more."""
    rng, batches = np.random.default_rng([seed, 3]), []
    for number in range(7):
        table = shop(seed, start=3000 * number)
        by_plan = dict(zip(["free", "plus", "pro"], rng.normal(0, 0.25, 3), strict=True))
        odds = -2.5 + rng.normal(0, 0.4) + table.plan.map(by_plan)
        batches.append(lose(table, "visits", expit(odds), seed * 7 + number))
    return batches[:6], lose(
        batches[6], "visits", outage * (batches[6].store < "s05"), seed + 10_000
    )


def other_merchants(seed: int) -> Pair:
    first, second = (SCENARIOS["mar_500_levels"].table(2 * seed + each, 20_000) for each in (0, 1))
    return first.drop(columns="y"), second.drop(columns="y")


def million_rows(seed: int) -> Pair:
    rng = np.random.default_rng(seed)
    return lose(correlated(rng, 10**6, 3), "x0", 0.1, seed), lose(
        correlated(rng, 1000, 3), "x0", 0.5, seed
    )


def renamed(table: pd.DataFrame, column: str, rows, label: str) -> pd.DataFrame:
    return table.assign(**{column: table[column].mask(rows, label)})


def new_store_fails(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    table = renamed(table, "store", table.store < "s02", "new")
    return lose(table, "debt", 0.4 * (table.store == "new"), seed)


def new_job_fails(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    table = renamed(table, "job", table.store < "s02", "gig")
    return lose(table, "income", 0.7 * (table.job == "gig"), seed)


def thinned_baseline(name: str) -> Callable[[int], Pair]:
    def build(seed: int) -> Pair:
        accepted, batch = parts(name, seed, 3, 1)
        spared = flip(np.random.default_rng([seed, 6]), 0.1, len(accepted))
        return accepted[FAVOURED[name](accepted) | spared], batch

    return build


ALIKE = {
    "later times and new ids": Case(later(lambda t, _: t)),
    "three times the freelancers": Case(later(lambda t, _: t, freelancers=0.6)),
    "a new job like the others": Case(
        later(lambda t, _: renamed(t, "job", t.job == "fixed", "gig"))
    ),
    "a new store like the others": Case(
        later(lambda t, _: renamed(t, "store", t.store < "s05", "new"))
    ),
    "100 new merchants": Case(new_merchants),
    "after an outage in the baseline": Case(after_an_outage),
    "faint causes, ten times the rows": Case(faint_causes),
    "a baseline thinned in time": Case(thinned_baseline("mar_outage")),
    "batches that wander": Case(unsteady),
}
# The mechanism is the same, and they alarm: 20 points by the mix, and a mix along two columns.
OTHER_MIX = {
    "the top twentieth of a steep cause": Case(steep_cause),
    "a baseline thinned on two columns": Case(thinned_baseline("mar_interaction")),
}
CHANGED = {
    "a rate from 10% to 15%": Case(later(lambda t, s: lose(t, "debt", 0.056, s)), ("debt",)),
    "one store in 40 loses 40%": Case(
        later(lambda t, s: lose(t, "debt", 0.4 * (t.store == "s07"), s)), ("debt", "store")
    ),
    "a new trend at the same rate": Case(
        later(
            lambda t, s: lose(
                t.assign(debt=t.debt.bfill().ffill()), "debt", expit(-2.3 + (t.age - 45) / 24), s
            )
        ),
        ("debt", "age"),
    ),
    "freelancers from 30% to 48%": Case(
        later(lambda t, s: lose(t, "income", 0.25 * (t.job == "freelance"), s)), ("income",)
    ),
    "an outage of an hour": Case(
        later(lambda t, s: lose(t, "income", t.number.between(101_000, 101_059), s)), ("income",)
    ),
    "a new store loses 40%": Case(later(new_store_fails), ("debt", "store")),
    "a new job loses 70%": Case(later(new_job_fails), ("income", "job")),
    "1% holes where there were none": Case(later(lambda t, s: lose(t, "age", 0.01, s)), ("age",)),
    "holes filled with zeros": Case(later(lambda t, _: t.fillna({"debt": 0})), ("debt",)),
    "five stores lose 40%, batches wander": Case(
        lambda seed: unsteady(seed, 0.4), ("visits", "store")
    ),
    "500 merchants with other effects": Case(other_merchants, ("x0", "merchant")),
    "1,000 rows at 50%, a million at 10%": Case(million_rows, ("x0",)),
}
