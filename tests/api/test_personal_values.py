"""Values that identify a person or a unit are never written out. Stores and carriers are."""

import json
import re
import uuid
import warnings

import numpy as np
import pandas as pd
import pytest

import missingness
from missingness import Baseline, MissingnessWarning, drift, mi_mcar, mi_us, suggest

SYLLABLES = ["ka", "lo", "mi", "ru", "ten", "vo", "zan", "bi", "dor", "fe"]


def word(number):
    return "".join(SYLLABLES[int(digit)] for digit in f"{number:03d}").title()


PERSONAL = {
    "sent_to": lambda n: f"{word(n)}@example.org",
    "reach": lambda n: f"+44 7700 {900_000 + n * 37}",
    "called": lambda n: f"(202) 555-{1000 + n}",
    "x7": lambda n: f"07700{900_000 + n * 37}",
    "phone": lambda n: 2_025_550_000 + n * 37,
    "name": lambda n: f"{word(n)} {word(999 - n)}",
    "who": lambda n: f"{word(n)} {word(999 - n)}",
    "LastName": word,
    "delivered_at": lambda n: f"{n + 1} {word(n)} Road",
    "customer_id": lambda n: 731_000 + n * 13,
    "customerid": lambda n: f"{731_000 + n * 13}",
    "Kunde": lambda n: f"K-{731_000 + n}",
    "visitor": lambda n: str(uuid.UUID(int=(n + 1) * 7**45 % 2**128)),
    "id_customer": lambda n: 731_000 + n * 13,
    "Kundennummer": lambda n: 731_000 + n * 13,
    "wallet_sk": lambda n: 731_000 + n * 13,
    "phone_home": lambda n: f"555{1000 + n}",
    "created_by": word,
    "seen_from": lambda n: f"192.0.{n // 200}.{n % 200 + 11}",
}


def orders(name, label, units=300, seed=0, rows=3000):
    """A fifth of the units lose every amount."""
    rng = np.random.default_rng(seed)
    unit = rng.integers(units, size=rows)
    table = pd.DataFrame({name: [label(each) for each in unit.tolist()], "age": 20 + unit * 7 % 50})
    lost = rng.permutation(units)[unit] < units / 5
    return table.assign(amount=np.where(lost, np.nan, rng.random(rows)))


def shown(values, text):
    tokens = "|".join(re.escape(str(value)) for value in set(values))
    return re.findall(rf"(?<![\w.#-])(?:{tokens})(?!\w)", text)


@pytest.mark.parametrize("name", PERSONAL)
def test_no_value_is_written_and_the_column_is_named(name):
    table = orders(name, PERSONAL[name])
    with pytest.warns(MissingnessWarning, match=f"group='{name}'"):
        baseline = Baseline.fit(table)
    result, one_lost = mi_mcar(table), table[name] == table[name][0]
    changed = drift(table.assign(age=table.age.mask(one_lost | (table.index < 5))), baseline)
    assert not result.passed and name in result.findings[0].related_to
    assert f"group='{name}'" in result.findings[0].description and not changed.passed
    suggestion = suggest(table)
    assert name not in suggestion.given.get("amount", ())
    records = (baseline, result, changed, suggestion)
    assert not shown(table[name], json.dumps([each.to_dict() for each in records]))


@pytest.mark.parametrize("name", ["sent_to", "customer_id"])
def test_nor_in_the_report_or_as_a_target(tmp_path, name):
    table = orders(name, PERSONAL[name], units=25).drop(columns="age")
    missingness.write_report(table, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert name in page and not shown(table[name], page)
    result = mi_us(table, name)
    assert not result.passed and not shown(table[name], json.dumps(result.to_dict()))


def test_a_stray_address_is_withheld_and_its_neighbours_are_not():
    table = orders("channel", lambda n: "ann@example.org" if n == 0 else f"feed {n}", units=12)
    table["amount"] = np.where(table.channel.isin(["ann@example.org", "feed 1"]), np.nan, 1.0)
    text = json.dumps([mi_mcar(table).to_dict(), Baseline.fit(table).to_dict()])
    assert "feed 1" in text and "example.org" not in text


@pytest.mark.parametrize(
    ("name", "label", "units"),
    [
        ("store", "S{:04d}".format, 300),
        ("store_id", lambda n: 7000 + n, 40),
        ("merchant_name", lambda n: f"{word(n)} {word(999 - n)}", 300),
        ("carrier", lambda n: word(n)[:2].upper() + str(n), 16),
        ("store_nbr", "S{:04d}".format, 150),
        ("stores", "001{:06d}0".format, 150),
        ("merchant_account_id", "M{:03d}".format, 150),
        ("courier_name", word, 5),
        ("app_version", "4.2.{}.0".format, 10),
        ("device", lambda n: f"{word(n)} Phone", 5),
        ("num_accounts", int, 40),
        ("passengers", int, 40),
        ("customer_segment", word, 30),
        ("Filiale", lambda n: f"Nord {n}", 40),
        ("member", ["no", "yes", "lapsed", "trial", "gold"].__getitem__, 5),
    ],
)
def test_stores_and_the_like_are_named_and_tracked(name, label, units):
    table = orders(name, label, units).drop(columns="age")
    assert shown(table[name], mi_mcar(table).findings[0].description)
    baseline = Baseline.fit(table)
    assert shown(table[name], json.dumps(baseline.to_dict()))
    assert drift(table.sample(frac=0.5, random_state=0), baseline).passed
    assert not drift(orders(name, label, units, seed=1).drop(columns="age"), baseline).passed


def test_other_customers_are_no_change_and_an_outage_is():
    def batch(seed):
        table = orders("sent_to", lambda n: f"{seed}.{n}@example.org", seed=seed)
        lost = np.random.default_rng(seed).random(300) < 0.2
        return table.assign(amount=np.where(lost[pd.factorize(table.sent_to)[0]], np.nan, 1.0))

    with warnings.catch_warnings(action="ignore"):
        baseline = Baseline.fit(batch(0))
    assert sum(not drift(batch(seed), baseline).passed for seed in range(1, 21)) <= 1
    outage = batch(1)
    assert not drift(outage.assign(amount=outage.amount.mask(outage.index < 900)), baseline).passed
