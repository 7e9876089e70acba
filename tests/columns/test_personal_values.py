"""Values that identify a person or a unit are never written out. Stores and carriers are."""

import datetime
import json
import re
import uuid
import warnings

import numpy as np
import pandas as pd
import pycountry
import pytest
from stdnum import luhn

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
    "bank_account": lambda n: 731_000 + n * 13,
    "store_clerk": word,
    "host_name": word,
    "apellido": word,
    "destination": lambda n: f"{word(n)} {word(999 - n)} ({n})",
    "source": "CUST-{:04}".format,
    "wallet": lambda n: uuid.UUID(int=(n + 1) * 7**45 % 2**128).hex,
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
    assert not changed.passed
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


def iban(number):
    account = f"37040044053201{number:04}"
    return f"DE{98 - int(account + '131400') % 97:02}{account}"


def card(number):
    return f"4929123456780{number:02}" + luhn.calc_check_digit(f"4929123456780{number:02}")


CONTACTS = {
    "IBAN": iban,
    "IBAN in a sentence": lambda n: f"Paid to {iban(n)} by order",
    "card": card,
    "card as a number": lambda n: int(card(n)),
    "phone": "415-555-01{:02}".format,
    "phone as a number": lambda n: 4_155_550_110 + n,
    "phone with its country": lambda n: 447_911_123_400 + n,
    "phone with an extension": "tel-415-555-01{:02}x12".format,
    "masked card": "411111******69{:02}".format,
    "London phone": "020 7946 09{:02}".format,
    "Brazilian phone": "(11) 91234-56{:02}".format,
    "IPv4": "203.0.113.{}:443".format,
    "IPv6": "2001:db8::{:x}".format,
    "hardware": "00:1a:2b:3c:4d:{:02x}".format,
    "street": lambda n: f"{n + 1} {word(n)} Road",
}
NAMES = {
    "two words": lambda n: f"{word(n)} {word(999 - n)}",
    "capitals": lambda n: f"{word(n)}, {word(999 - n)}".upper(),
    "Cyrillic": lambda n: f"Оксана Ковальч{chr(0x430 + n)}к",
    "Arabic": lambda n: f"محمد عل{chr(0x62A + n)}",
}


def written(table, **options):
    with warnings.catch_warnings(action="ignore"):
        result, baseline = mi_mcar(table, **options), Baseline.fit(table, **options)
    assert table.columns[0] in result.findings[0].related_to
    return json.dumps([result.to_dict(), baseline.to_dict()], ensure_ascii=False)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        *(pytest.param("store", label, id=kind) for kind, label in CONTACTS.items()),
        *(pytest.param("billing", label, id=kind) for kind, label in NAMES.items()),
    ],
)
def test_the_values_decide_first_and_the_user_last(name, label):
    table = orders(name, label, units=10).drop(columns="age")
    assert not shown(table[name], written(table))
    assert shown(table[name], written(table, not_personal=[name]))


@pytest.mark.parametrize(
    "label",
    [word, lambda n: 5000.25 + 37 * n, lambda n: datetime.date(1950 + n, 3, 7)],
    ids=["labels", "amounts", "dates"],
)
def test_any_column_can_be_declared_personal(label, tmp_path):
    table = orders("ward", label, units=10).drop(columns="age")
    assert shown(table.ward, written(table))
    assert not shown(table.ward, written(table, personal=["ward"]))
    missingness.write_report(table, tmp_path / "report.html", personal=["ward"])
    assert not shown(table.ward, (tmp_path / "report.html").read_text())
    result = mi_mcar(table, personal=["ward"])
    assert result.findings[0].rows(table).equals(mi_mcar(table).findings[0].rows(table))


@pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")
@pytest.mark.parametrize("units", [5, 10])
def test_a_withheld_cause_is_no_change_and_an_outage_beside_it_is(units):
    table = orders("ward", word, units).drop(columns="age")
    baseline = Baseline.from_dict(Baseline.fit(table, personal=["ward"]).to_dict())
    assert drift(table.sample(frac=0.5, random_state=0), baseline).passed
    result = drift(table.assign(amount=table.amount.mask(table.index < 1200)), baseline)
    assert not result.passed and not shown(table.ward, json.dumps(result.to_dict()))


def test_a_small_batch_withholds_what_its_baseline_did():
    table = orders("apellido", word, units=40).assign(amount=1.0)
    batch = table[table.apellido.isin([word(1), word(2), word(3)])]
    result = drift(batch.assign(age=batch.age.mask(batch.apellido == word(1))), Baseline.fit(table))
    assert not result.passed and word(1) not in json.dumps(result.to_dict())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"personal": "wart"}, "Did you mean 'ward'"),
        ({"personal": "ward", "not_personal": "ward"}, "Choose one"),
    ],
)
def test_a_mistake_in_personal_is_refused(options, message):
    with pytest.raises(missingness.MissingnessError, match=message):
        mi_mcar(orders("ward", word), **options)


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
        ("Entity", lambda n: [*pycountry.countries][n * 3].name.replace("'", "")[:30], 15),
        ("pais", lambda n: [x.name for x in pycountry.countries if x.name.isalpha()][n], 60),
        ("browser", "120.0.6099.{}".format, 10),
        ("income", lambda n: f"{15_000 + 2_500 * n}-{17_500 + 2_500 * n}", 10),
        (
            "shipping_method",
            ["Next Day", "Standard Ground", "Store Pickup", "Air Mail", "Sea Freight"].__getitem__,
            5,
        ),
        ("action", lambda n: f"view_{word(n).lower()}", 25),
        ("store_name_en", lambda n: f"{word(n)} {word(999 - n)}", 40),
        ("site", "06-037-11{:02}".format, 40),
        ("product_id", lambda n: 4_155_550_110 + n, 40),
        ("file", "orders 2025-03-{:02} 0300.csv".format, 10),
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


@pytest.mark.parametrize(("name", "is_hinted"), [("customer_id", True), ("name", False)])
def test_group_is_suggested_only_for_people(name, is_hinted):
    finding = mi_mcar(orders(name, PERSONAL["name"])).findings[0]
    assert (f"group='{name}'" in finding.description) == is_hinted
