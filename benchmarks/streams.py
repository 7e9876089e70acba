"""Simulated orders that arrive period by period, with a chosen chance of losing their amount."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01")
Chance = Callable[[Any, pd.DataFrame], Any]


def orders(
    periods: int, chance: Chance, rows: int = 1_000, seed: int = 0, clump: int = 1, unit: str = "D"
) -> pd.DataFrame:
    """`chance` takes each order's period and the table. An order has about `clump` rows."""
    rng = np.random.default_rng(seed)
    period = np.repeat(np.arange(periods), rows // clump)
    count = len(period)
    table = pd.DataFrame(
        {
            "at": (START + pd.to_timedelta(period + rng.random(count), unit=unit)).floor("s"),
            "order": np.arange(count),
            "store": rng.choice(list("ABCDE"), count),
            "age": rng.integers(18, 80, count),
        }
    )
    table["lost"] = rng.random(count) < chance(period, table)
    table = table.loc[table.index.repeat(rng.poisson(clump - 1, count) + 1)].reset_index(drop=True)
    size = len(table)
    table["amount"] = pd.Series(rng.gamma(3, 20, size).round(2)).mask(table.pop("lost"))
    table["items"] = pd.Series(rng.integers(1, 9, size)).mask(rng.random(size) < 0.03)
    return table


def day(number: int) -> pd.Timestamp:
    return START + pd.Timedelta(days=number)


def steady(period: Any, table: pd.DataFrame) -> Any:
    return 0.05


def weekly(period: Any, table: pd.DataFrame) -> Any:
    """Weekends are worse, and one store sends nothing on Sundays."""
    closed = (period % 7 == 6) & (table["store"] == "C")
    return np.where(closed, 1.0, np.where(period % 7 > 4, 0.15, 0.05))


def office_hours(hour: Any, table: pd.DataFrame) -> Any:
    """For a stream by the hour: nights and weekends are worse."""
    return np.where((hour // 24 % 7 < 5) & (hour % 24 > 8) & (hour % 24 < 18), 0.03, 0.15)


def outage(first: int, last: int, usual: Chance = steady) -> Chance:
    """Store B loses most amounts from the period `first` to `last`."""
    return lambda period, table: np.where(
        (period >= first) & (period <= last) & (table["store"] == "B"), 0.9, usual(period, table)
    )


def rising(first: int, base: float) -> Chance:
    """By 0.2 points a period."""
    return lambda period, table: base + 0.002 * np.maximum(period - first + 1, 0)
