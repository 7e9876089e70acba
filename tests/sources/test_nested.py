"""The fields of structs and documents are columns."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa

import missingness
from missingness.sources.sql import SqlSource

ROWS = 900
ODD_KEY = 'a.b "é" */~\'%'


def orders(lost_orders=0.1, fault=True, seed=0):
    """Store C loses most of its amounts, and some orders are null at random."""
    rng = np.random.default_rng(seed)
    stores = rng.choice(list("ABC"), ROWS)
    records = [
        {
            "amount": None if fault and store == "C" and rng.random() < 0.7 else rng.normal(),
            "paid": bool(rng.random() < 0.5),
            "ship": {"by": str(rng.choice(["air", "sea"])), ODD_KEY: int(rng.integers(9))},
            "tags": ["new"],
        }
        for store in stores
    ]
    lost = rng.random(ROWS) < lost_orders
    return pa.table({"store": stores, "order": pa.array(records, mask=lost)})


def counts(data, **options):
    return dict(missingness.patterns(data, **options).n_missing)


@pytest.mark.parametrize("max_rows", ["all", 400])
def test_a_hole_in_a_field_is_found_on_every_source(store, max_rows):
    table = orders()
    data, lost = store(table), table["order"].null_count
    fields = ("", ".paid", ".ship", ".tags", ".ship.by", f".ship.{ODD_KEY}")
    assert counts(data, max_rows=max_rows) == {
        "store": 0,
        "order.amount": table.flatten()["order.amount"].null_count,
        **{f"order{field}": lost for field in fields},
    }
    result = missingness.mi_mcar(data, max_rows=max_rows)
    assert [(each.column, each.related_to) for each in result.findings] == [
        ("order.amount", ("store",))
    ]
    assert "Not opened: the nested values in order.tags (" in str(result)
    if max_rows == "all":
        assert str(result) == str(missingness.mi_mcar(table))


@pytest.mark.parametrize("max_rows", ["all", 100])
@pytest.mark.parametrize(
    ("engine", "kind"),
    [
        ("sqlite", "JSON"),
        pytest.param("postgres", "JSON", marks=pytest.mark.postgres),
        pytest.param("postgres", "JSONB", marks=pytest.mark.postgres),
        pytest.param("duckdb", "JSON", marks=pytest.mark.ibis),
        pytest.param("ibis", "JSON", marks=pytest.mark.ibis),
    ],
)
def test_json_of_any_shape(engine, kind, max_rows, request):
    database = request.getfixturevalue(engine.replace("ibis", "duckdb"))
    odd = "\0" if (engine, kind) == ("postgres", "JSON") else "x"
    shapes = [{"n": 1.5}, {"n": None}, {"n": "NA"}, {"n": " "}, {"n": odd}, {}, None, [1], 7]
    texts = [*map(json.dumps, shapes), None] * 120 + ['{"late": {"n": 1}}']
    ids = [json.dumps({f"user{at}": 1}) for at in range(len(texts))]
    table = database.load(pa.table({"doc": texts, "ids": ids}))
    cast = "TEXT" if engine == "sqlite" else kind
    # Columns named like those of the functions that list a document's keys.
    database.execute(
        f'CREATE TABLE {table}_json ("value" {kind}, "key" {kind})',
        f"INSERT INTO {table}_json SELECT CAST(doc AS {cast}), CAST(ids AS {cast}) FROM {table}",
    )
    options = {"missing_values": ["NA"], "max_rows": max_rows}
    if engine == "ibis":
        backend = pytest.importorskip("ibis").duckdb.connect(database.engine.url.database)
        found = missingness.patterns(backend.table(f"{table}_json"), **options)
    else:
        with database.source(f"{table}_json") as source:
            found = missingness.patterns(source, **options)
    late = {"value.late": 1200, "value.late.n": 1200}
    assert found.n_missing == {"value": 240, "value.n": 961, **late, "key": 0}
    assert "nested values in value and key (" in found.notes[0]


def test_options_name_fields_and_parents():
    table = orders()
    assert missingness.mi_mcar(table, exclude=["order.amount"]).passed
    assert missingness.mi_mcar(table, columns=["order.paid"]).passed
    assert missingness.mi_mcar(table, given={"order": ["store"]}).passed
    assert not missingness.mi_mcar(table, columns=["order"]).passed
    assert counts(table, exclude=["order"]) == {"store": 0}
    assert counts(table, exclude=["order"], columns=["order.paid"]).keys() == {"order.paid"}
    assert counts(table, missing_values={"order": ["air", "sea"]})["order.ship.by"] == ROWS
    assert missingness.mi_us(table, "order.paid").rows == ROWS - table["order"].null_count


def test_a_parent_in_given_accepts_its_holes_and_its_fields():
    frame = orders(fault=False).to_pandas()
    by_air = frame.order.map(lambda each: each is None or each["ship"]["by"] == "air")
    frame["fee"] = pd.Series(np.arange(ROWS) % 7.0).mask(by_air)
    assert not missingness.mi_mcar(frame, columns=["fee"]).passed
    assert missingness.mi_mcar(frame, given=["order"]).passed


def test_a_dotted_name_is_no_field():
    assert counts(pd.DataFrame({"x": [1], "x.1": [None]}), exclude=["x"]) == {"x.1": 1}


def test_a_name_clash_loses_nothing():
    frame = pd.DataFrame({"a": [{"b": None, "c.d": 1, "c": {"d": None}}] * 2, "a.b": [1, None]})
    found = missingness.patterns(frame)
    assert found.n_missing == {"a": 0, "a.b": 1, "a.b (2)": 2, "a.c": 0, "a.c.d": 0, "a.c.d (2)": 2}
    assert found.notes[0].startswith("a.b (2) is a field of a")


def test_a_baseline_that_knows_only_the_parent_keeps_its_meaning():
    closed = orders(fault=False).to_pandas()
    closed["order"] = closed.order.map(lambda each: [each], na_action="ignore")
    baseline = missingness.Baseline.fit(closed)
    with pytest.warns(missingness.MissingnessWarning, match="not in the baseline"):
        same, lost = (missingness.drift(orders(rate, False, 1), baseline) for rate in (0.1, 0.6))
    assert same.passed
    assert lost.findings[0].column == "order"


def endless():
    document = {}
    document.update(a=document, b=document, c=document)
    return document


def deep():
    document = {}
    for _ in range(5_000):
        document = {"in": document}
    return document


@pytest.mark.parametrize("max_rows", ["all", 100])
@pytest.mark.parametrize(
    ("cell", "most_columns"),
    [
        (lambda at: [at], 1),
        (lambda at: {f"k{at}": 1}, 1),
        (lambda at: {f"person{at % 3}@example.org": 1}, 1),
        (lambda at: {"kind": 1, at: 1}, 2),
        (lambda at: dict.fromkeys(map(str, range(600)), 1), 1),
        (lambda at: json.dumps({"amount": None}), 1),
        (lambda at: endless(), 501),
        (lambda at, document=deep(): document, 11),  # noqa: B008
    ],
)
def test_what_cannot_be_opened_is_noted_and_its_nulls_count(cell, most_columns, max_rows):
    frame = pd.DataFrame({"doc": [cell(at) if at % 5 else None for at in range(150)]})
    found = missingness.patterns(frame, max_rows=max_rows)
    assert found.n_missing["doc"] == 30
    assert len(found.n_missing) <= most_columns
    assert found.notes[0].startswith("Not opened: the nested values in doc")


def test_an_address_is_no_name_even_in_a_struct():
    found = missingness.patterns(pa.table({"seen": [{"n": 1, "ann@example.org": 1}]}))
    assert found.n_missing.keys() == {"seen", "seen.n"}
    assert "nested values in seen (" in found.notes[0]


def test_the_callers_frame_is_left_alone():
    frame = orders().to_pandas().set_index("store")
    before = frame.copy()
    assert not missingness.mi_mcar(frame).passed
    pd.testing.assert_frame_equal(frame, before)


def test_text_that_is_no_json_in_a_json_column_of_sqlite(sqlite):
    sqlite.execute(
        "CREATE TABLE t (doc JSON)", """INSERT INTO t VALUES ('{"n": 1}'), ('{oops'), (NULL)"""
    )
    with sqlite.engine.connect() as connection:
        assert counts(SqlSource(connection, sa.table("t"))) == {"doc": 1, "doc.n": 2}
