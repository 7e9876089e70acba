"""Further tables with a known mechanism, each aimed at one way in which a test could go wrong."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.scenarios import (
    Scenario,
    correlated,
    customers,
    flip,
    hide,
    merchants,
    with_linear_target,
)

HARD_SCENARIOS: dict[str, Scenario] = {}


def scenario(not_mcar, unobserved_source, rows=2000, group=None):
    def register(build):
        HARD_SCENARIOS[build.__name__] = Scenario(build, rows, not_mcar, unobserved_source, group)
        return build

    return register


@scenario(False, False)
def mcar_rare_flags(rng, n):
    table = pd.DataFrame(flip(rng, 0.01, n * 12).reshape(12, n).T).add_prefix("flag")
    table["claim"] = flip(rng, 0.03, n) * rng.lognormal(5, 2, n)
    table["y"] = flip(rng, 0.02 + 0.3 * table.flag0, n)
    table["a"], table["b"] = rng.normal(size=(2, n))
    for column in ("a", "b", "claim"):
        hide(table, column, flip(rng, 0.01, n))
    return table


@scenario(False, False)
def mcar_heavy_tails(rng, n):
    table = pd.DataFrame(rng.standard_cauchy((n, 5))).add_prefix("x")
    table["y"] = table.x0 + table.x1 * table.x2 + rng.standard_cauchy(n)
    for column, rate in (("x0", 0.3), ("x1", 0.95), ("x3", 0.02)):
        hide(table, column, flip(rng, rate, n))
    return table


@scenario(False, False, rows=150)
def mcar_small_and_categorical(rng, n):
    table = pd.DataFrame(
        {f"c{k}": rng.zipf(1.6, n).clip(1, k).astype(str) for k in (2, 4, 9, 40)}
    ).map("v{}".format)
    table["y"] = np.where(flip(rng, 0.5, n), table.c4, rng.choice(["v1", "v2", "v3", "v4"], n))
    for column in ("c2", "c4", "c9"):
        hide(table, column, flip(rng, 0.15, n))
    return table


@scenario(False, False)
def mcar_nested_joins(rng, n):
    table = with_linear_target(rng, n, 8, noise=0.3)
    outer = flip(rng, 0.1, n)
    inner = outer | flip(rng, 0.1, n)
    for at in range(6):
        hide(table, f"x{at}", (outer if at < 3 else inner) | flip(rng, 0.05, n))
    return table


@scenario(True, False)
def mar_shared_step(rng, n):
    table = correlated(rng, n, 4)
    table["y"] = table.x0 + 2 * (table.x3 < -0.6) + rng.normal(size=n)
    hide(table, "x0", (table.x3 < -0.6).to_numpy())
    return table


@scenario(True, False)
def mar_outage_on_a_peak(rng, n):
    table = customers(rng, n)
    start = rng.uniform(0.1, 0.8) * n
    down = (np.arange(n) >= start) & (np.arange(n) < start + 0.03 * n)
    table["y"] = np.log(table.income) + 2 * down + rng.normal(size=n)
    hide(table, "income", flip(rng, np.where(down, 0.9, 0.05), n))
    return table


@scenario(True, False)
def mar_numbered_merchants(rng, n):
    table, effect = merchants(rng, n)
    table["merchant"] = rng.permutation(500)[table.merchant.str[1:].astype(int)]
    hide(table, "x0", flip(rng, expit(-1.3 + 1.3 * effect), n))
    return table


@scenario(True, False)
def mar_two_large_categories(rng, n):
    table, effect = merchants(rng, n)
    city = rng.integers(80, size=n)
    by_city = rng.normal(size=80)[city]
    table["city"] = pd.Series(city).map("t{}".format)
    table["y"] += by_city
    hide(table, "x0", flip(rng, expit(-1.3 + effect + by_city), n))
    return table


@scenario(True, False)
def mar_category_cell(rng, n):
    table = with_linear_target(rng, n, 3)
    table["region"], table["channel"] = rng.choice(list("abcdef"), n), rng.choice(list("wxyz"), n)
    cells = rng.normal(size=(6, 4))[table.region.map(ord) - 97, table.channel.map(ord) - 119]
    table["y"] += cells
    hide(table, "x0", flip(rng, expit(-1 + cells), n))
    return table


@scenario(True, False)
def mar_ratio(rng, n):
    table = customers(rng, n)
    burden = np.log(table.debt / table.income) + 3
    table["y"] = flip(rng, expit(-1 + 2 * (burden > 1) + 0.3 * burden), n)
    hide(table, "visits", flip(rng, np.where(burden > 1, 0.7, 0.1), n))
    return table


@scenario(True, False)
def mar_shared_spread(rng, n):
    table = correlated(rng, n, 5)
    table["y"] = table.x0 + np.exp(0.7 * table.x4) * rng.normal(size=n)
    hide(table, "x0", flip(rng, expit(-1 + 1.5 * table.x4), n))
    return table


@scenario(True, False)
def mar_wave(rng, n):
    table = correlated(rng, n, 5)
    table["y"] = table.x0 + np.sin(4 * table.x4) + 0.5 * rng.normal(size=n)
    hide(table, "x0", flip(rng, expit(-1 + 1.5 * np.sin(4 * table.x4)), n))
    return table


@scenario(True, False)
def mar_corner(rng, n):
    table = correlated(rng, n, 6, rho=0.1)
    corner = (table.x3 > -0.3) & (table.x4 > -0.3) & (table.x5 < 0.3)
    table["y"] = table.x0 + 1.5 * corner + rng.normal(size=n)
    hide(table, "x0", flip(rng, np.where(corner, 0.6, 0.1), n))
    return table


@scenario(True, False)
def mar_many_columns_one_cause(rng, n):
    table = correlated(rng, n, 14)
    table["y"] = flip(rng, expit(table.x0 + table.x12 * table.x13 + table.x13), n)
    for at in range(10):
        hide(table, f"x{at}", flip(rng, expit(-1.5 + 0.5 * table.x12 * table.x13 + table.x13), n))
    return table


@scenario(True, False)
def mar_many_weak_causes(rng, n):
    table = with_linear_target(rng, n, 4).join(
        pd.DataFrame(rng.normal(size=(n, 16))).add_prefix("w")
    )
    hide(table, "x0", flip(rng, expit(-1 + 0.11 * table.filter(like="w").sum(axis=1)), n))
    return table


@scenario(True, False)
def mar_join_by_segment(rng, n):
    table = with_linear_target(rng, n, 7)
    unmatched = flip(rng, expit(-1.5 + table.x5), n)
    own = flip(rng, expit(-4 + 1.5 * table.x1), n)
    for column in ("x0", "x1", "x2"):
        hide(
            table,
            column,
            unmatched | (own if column == "x0" else flip(rng, 0.06, n) & ~own & (column != "x1")),
        )
    return table


@scenario(True, False, group="customer")
def mar_within_customers(rng, n):
    who = rng.integers(n // 10, size=n)
    habit, level = rng.normal(size=(2, n // 10))[:, who]
    table = correlated(rng, n, 3).assign(customer=who, tenure=rng.normal(size=n // 10)[who])
    table["y"] = table.x0 + table.x2 + 2 * level + rng.normal(size=n)
    hide(table, "x0", flip(rng, expit(-1.5 + 1.5 * habit + 0.5 * table.x2), n))
    return table


@scenario(None, True)
def mnar_censored(rng, n):
    table = with_linear_target(rng, n, 5)
    hide(table, "x0", (table.x0 < -1.8).to_numpy())
    return table


@scenario(None, True)
def mnar_rare_class(rng, n):
    table = correlated(rng, n, 5)
    table["y"] = flip(rng, expit(-4.5 + table.x1), n)
    hide(table, "x0", flip(rng, np.where(table.y, 0.4, 0.02), n))
    return table


@scenario(None, True)
def mnar_beside_a_strong_cause(rng, n):
    table, effect = merchants(rng, n)
    hide(table, "x0", flip(rng, expit(-1 + effect + table.x3 + 1.5 * table.x0), n))
    return table


@scenario(None, True)
def mnar_dropout(rng, n):
    x = np.cumsum(rng.normal(size=(n, 4)), axis=1)
    table = pd.DataFrame(x).add_prefix("wave").assign(y=x.sum(axis=1) / 2 + rng.normal(size=n))
    gone = np.zeros(n, dtype=bool)
    for t in range(1, 4):
        gone |= flip(rng, expit(-2 + 0.5 * x[:, t]), n)
        hide(table, f"wave{t}", gone)
    return table


@scenario(None, True, group="customer")
def mnar_within_customers(rng, n):
    who = rng.integers(n // 10, size=n)
    habit, level = rng.normal(size=(2, n // 10))[:, who]
    table = correlated(rng, n, 3).assign(customer=who)
    table["y"] = table.x0 + table.x2 + level + rng.normal(size=n)
    hide(table, "x0", flip(rng, expit(-1.5 + habit + table.x0), n))
    return table


@scenario(True, False)
def mar_fallback(rng, n):
    """A rule reads x1, or its stand-in x2 where x1 is missing."""
    table = with_linear_target(rng, n, 5, noise=0.5)
    table["y"] += table.x1
    hide(table, "x1", flip(rng, 0.4, n))
    hide(table, "x0", flip(rng, expit(-1 + 1.5 * table.x1.fillna(table.x2)), n))
    return table


def hide_each(rng, table, count, chance):
    """Holes in x0, x1 and so on, drawn one column at a time from the same chances."""
    for at in range(count):
        hide(table, f"x{at}", flip(rng, chance, len(table)))
    return table


@scenario(False, False)
def mcar_careless_rows(rng, n):
    """Some rows skip much more than others, for a reason that has no bearing on y."""
    return hide_each(rng, with_linear_target(rng, n, 16), 12, rng.beta(0.7, 2, n))


@scenario(True, False)
def mar_skipped_section(rng, n):
    """Careless rows skip a screening question more often, and its answer decides the next eight."""
    table = with_linear_target(rng, n, 12)
    table["y"] += table.x8 + table.x9 * table.x10
    careless = rng.normal(size=n) + table.x9 * table.x10
    hide(table, "x8", flip(rng, expit(careless - 1.5), n))
    return hide_each(rng, table, 8, expit(careless - 1.5 * table.x8.fillna(0)))


@scenario(True, False)
def mar_missed_visits(rng, n):
    """A visit is missed after a low reading, and more often by some people; they may come back."""
    table = with_linear_target(rng, n, 8)
    last, unreliable = np.zeros(n), rng.normal(size=n)
    for at in range(8):
        hide(table, f"x{at}", flip(rng, expit(unreliable - last - 1.5), n))
        last = np.where(table[f"x{at}"].isna(), last, table[f"x{at}"])
    return table


@scenario(True, False)
def mar_overlapping_forms(rng, n):
    """Six short forms each leave out some columns, and are given on the answers that they keep."""
    table = with_linear_target(rng, n, 8)
    answers, offered = table.drop(columns="y"), rng.integers(6, size=n)
    for form in range(6):
        left_out = rng.choice(answers.columns, rng.integers(2, 6), replace=False)
        score = answers.drop(columns=left_out).sum(axis=1)
        given = (offered == form) & flip(rng, expit(1.5 * score / score.std()), n)
        for column in left_out:
            hide(table, column, given)
    return table


@scenario(True, False)
def mar_score_for_five(rng, n):
    """One cut on a score of skewed columns moves the target, and the holes of five others."""
    table = np.exp(0.7 * correlated(rng, n, 9, rho=0.2))
    approved = table.x5 + table.x6 - 0.5 * table.x7 > 2
    table["y"] = np.log(table.x0) + 2 * approved + rng.normal(size=n)
    return hide_each(rng, table, 5, np.where(approved, 0.6, 0.15))


@scenario(True, False)
def mar_conditions_for_five(rng, n):
    table = correlated(rng, n, 9, rho=0.2)
    eligible = (table.x5 > -0.5) & (table.x6 < 0.5) & (table.x7 > 0)
    table["y"] = flip(rng, expit(0.5 * table.x0 + 3 * eligible - 1.5), n)
    return hide_each(rng, table, 5, np.where(eligible, 0.6, 0.15))


@scenario(False, True)
def mnar_one_source_for_forty(rng, n):
    """Each column's holes are a noisy sign of one hidden source, and add little to the rest."""
    table, source = with_linear_target(rng, n, 45), rng.normal(size=n)
    table["y"] += 0.5 * source
    return hide_each(rng, table, 40, expit(1.5 * source - 1))


@scenario(True, True)
def mnar_related_readings(rng, n):
    """Ten readings of one condition, each withheld when it is high."""
    table = correlated(rng, n, 10, rho=0.6)
    table["age"] = rng.normal(size=n)
    table["y"] = table.age + table.iloc[:, :10].mean(axis=1) + rng.normal(size=n)
    for at in range(10):
        hide(table, f"x{at}", flip(rng, expit(1.5 * table[f"x{at}"] - 1), n))
    return table
