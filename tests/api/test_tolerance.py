"""How many missing values a fitted model can bear."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import missingness
from benchmarks.tolerance import pipeline
from missingness import MissingnessError, tolerance

NUMBERS = ["strong", "weak", "idle"]


def table(seed, rows=4000, classes=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=NUMBERS)
    frame["store"] = rng.choice([*"ABCDEFGHIJ"], rows)
    y = 2 * frame.strong + 0.5 * frame.weak + rng.normal(size=rows)
    frame["idle"] = frame.idle.mask(rng.random(rows) < 0.2)
    return frame.assign(
        y=pd.qcut(y, classes, labels=[*"abc"[:classes]]).astype(str) if classes else y
    )


def fit(model, frame):
    return model.fit(frame.drop(columns="y"), frame["y"])


def lose(frame, column, share, seed=0):
    lost = np.random.default_rng(seed).random(len(frame)) < share
    return frame.assign(**{column: frame[column].mask(lost)})


def loss(model, frame, damaged, scoring="r2", null=0.0):
    score = get_scorer(scoring)
    best, now = (score(model, each.drop(columns="y"), frame["y"]) for each in (frame, damaged))
    return (best - now) / (best - null)


def ceilings(limits):
    return limits.to_frame().set_index("column")["max_rate"]


@pytest.fixture(scope="module")
def linear():
    return fit(pipeline(is_linear=True, is_classifier=False), table(0))


@pytest.mark.parametrize(
    ("classes", "scoring", "null"), [(0, "r2", 0), (2, "roc_auc", 0.5), (3, "roc_auc_ovr", 0.5)]
)
@pytest.mark.parametrize("is_linear", [True, False])
def test_the_loss_is_scikit_learns_and_the_ceilings_hold(classes, scoring, null, is_linear):
    model, held = (
        fit(pipeline(is_linear, bool(classes)), table(0, classes=classes)),
        table(1, classes=classes),
    )
    frame = tolerance(model, held, "y").to_frame()
    assert frame["column"][:2].tolist() == ["strong", "weak"] and frame["changed"][0] > 0.3
    assert frame["loss"][0] == pytest.approx(
        loss(model, held, lose(held, "strong", 1), scoring, null)
    )
    damaged = other = table(2, 20_000, classes)
    for seed, (column, rate) in enumerate(zip(frame["column"], frame["max_rate"], strict=True)):
        damaged = lose(damaged, column, rate, seed)
    assert 0.008 < loss(model, other, damaged, scoring, null) < 0.03


def test_a_ceiling_holds_where_one_store_needs_the_column():
    def with_store(seed):
        frame = table(seed, 10_000)
        return frame.assign(y=frame.y + 3 * frame.weak * (frame.store == "B"))

    model, other = fit(pipeline(False, False), with_store(0)), with_store(2)
    rate = ceilings(tolerance(model, with_store(1), "y"))["weak"]
    assert 0 < rate < 0.1
    assert loss(model, other, lose(other, "weak", (other.store == "B") * rate * 10)) < 0.03


def test_columns_that_stand_in_for_each_other_may_not_both_go():
    def with_twin(seed):
        return table(seed).eval("twin = strong")[["strong", "twin", "y"]]

    train = lose(lose(with_twin(0), "strong", 0.3, 1), "twin", 0.3, 2)
    model, other = fit(HistGradientBoostingRegressor(), train), with_twin(2)
    rates = ceilings(tolerance(model, with_twin(1), "y"))
    assert (
        loss(model, other, lose(lose(other, "strong", rates["strong"]), "twin", rates["twin"]))
        < 0.04
    )


def test_the_entries_excuse_only_harmless_added_values(linear):
    limits, batch = tolerance(linear, table(1), "y"), table(2).drop(columns="y")
    baseline = missingness.Baseline.fit(table(1).drop(columns="y"))
    accept = json.loads(json.dumps(limits.to_dict()))["accept"]
    batches = (
        lose(batch, "idle", 0.5),
        lose(batch, "strong", 0.1),
        batch.fillna(0),
        batch.assign(idle=batch.idle.fillna(batch.weak)),
        batch.assign(idle=batch.idle.fillna(batch.weak.where(batch.store < "D"))),
        batch.drop(columns="idle"),
    )
    assert not any(missingness.drift(each, baseline).passed for each in batches)
    assert [missingness.drift(x, baseline, accept=accept).passed for x in batches] == [True] + [
        False
    ] * 5


def test_a_model_that_raises_on_a_missing_value_bears_none():
    train, held = (table(seed)[["strong", "weak", "y"]] for seed in range(2))
    limits = tolerance(fit(LinearRegression(), train), held, "y")
    assert ceilings(limits).tolist() == [0, 0] and not limits.accept
    assert "raises an error if strong and weak is missing" in str(limits)


@pytest.mark.parametrize(
    "scoring", [None, "accuracy", "neg_log_loss", lambda m, x, y: np.mean(m.predict(x) == y)]
)
def test_polars_and_any_scoring_agree_with_pandas_and_change_nothing(scoring):
    train, held = (table(seed, classes=2)[[*NUMBERS, "y"]] for seed in range(2))
    model = fit(make_pipeline(SimpleImputer(), LogisticRegression()), train)
    before = pickle.dumps(model), held.copy()
    first, second = (tolerance(model, x, "y", scoring) for x in (held, pl.from_pandas(held)))
    assert first.limits == second.limits and first.limits[0].column == "strong"
    assert pickle.dumps(model) == before[0] and held.equals(before[1])


@pytest.mark.parametrize("name", ["lightgbm.LGBMClassifier", "xgboost.XGBClassifier"])
@pytest.mark.boosting
def test_other_libraries_work_with_categories(name):
    library, model = name.split(".")
    options = {"enable_categorical": True} if library == "xgboost" else {"verbose": -1}
    model = getattr(pytest.importorskip(library), model)(n_estimators=20, **options)
    train, held = (table(x).astype({"store": "category"}).eval("y = y > 0") for x in range(2))
    limits = tolerance(fit(model, train), held, "y")
    assert limits.limits[0].column == "strong" and not limits.notes


def test_a_model_without_probabilities_integer_names_and_the_plot():
    train, held = (
        table(x, classes=2)[[*NUMBERS, "y"]].set_axis(range(4), axis=1) for x in range(2)
    )
    model = make_pipeline(SimpleImputer(), LinearSVC()).fit(train[[0, 1, 2]], train[3])
    limits = tolerance(model, lose(held.rename(columns={3: "y"}), "y", 0.1), "y")
    assert limits.limits[0].column == 0 and limits.rows < len(held)
    assert [each.get_text() for each in limits.plot().axes[0].get_yticklabels()] == ["0", "1", "2"]


def test_an_entry_excuses_nulls_and_not_blank_text(linear):
    entries = tolerance(linear, table(1), "y").accept
    assert {type(each["max_rate"]) for each in entries} == {float}
    baseline, batch = missingness.Baseline.fit(table(0)), lose(table(2), "store", 0.3)
    assert missingness.drift(batch, baseline, accept=entries).passed
    blank = missingness.drift(batch.fillna({"store": ""}), baseline, accept=entries)
    assert not blank.passed and "only nulls" in str(blank)


def test_a_gate_may_read_fewer_columns_than_were_tried(linear):
    entries = tolerance(linear, table(1), "y").accept
    baseline, batch = missingness.Baseline.fit(table(0)[NUMBERS]), lose(table(2), "idle", 0.5)
    assert missingness.drift(batch[NUMBERS], baseline, accept=entries).passed


def test_a_ceiling_holds_for_one_of_hundreds_of_stores():
    rng = np.random.default_rng(0)
    store = np.where(rng.random(10_000) < 0.03, 0, rng.integers(1, 300, 10_000))
    x, z, noise = rng.normal(size=(3, 10_000)) * [[1], [0.2], [0.5]]
    frame = pd.DataFrame({"x": x, "z": np.where(store == 0, 15 * z, z), "store": store})
    frame["y"] = frame.x + frame.z + noise
    model = fit(make_pipeline(SimpleImputer(), LinearRegression()), frame)
    assert ceilings(tolerance(model, frame, "y"))["z"] < 0.01


def test_changed_follows_a_model_s_own_threshold():
    train, held = (table(x, classes=2)[[*NUMBERS, "y"]] for x in range(2))
    inner = make_pipeline(SimpleImputer(), LogisticRegression())
    model, rows = fit(FixedThresholdClassifier(inner, threshold=0.9), train), held[NUMBERS]
    true = np.mean(model.predict(rows) != model.predict(rows.assign(strong=np.nan)))
    assert tolerance(model, held, "y").limits[0].changed == pytest.approx(true)


def test_a_model_that_raises_only_without_both_of_two_columns_bears_neither():
    frame = table(0).assign(idle=lambda x: x.strong)[[*NUMBERS, "y"]]
    either = FunctionTransformer(lambda x: x.strong.fillna(x.idle).to_frame())
    model = fit(make_pipeline(either, LinearRegression()), frame)
    assert not tolerance(model, frame, "y").accept


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model": HistGradientBoostingClassifier()}, "not fitted"),
        ({"model": "model.pkl"}, "scikit-learn classifier"),
        ({"data": table(1).drop(columns="weak")}, "weak"),
        ({"data": table(1).assign(y=1.0)}, "two or more values"),
        ({"data": table(1).assign(y=table(2).y)}, "nothing to lose"),
        ({"data": table(1).to_numpy()}, "pandas or polars"),
        ({"target": "Y"}, "'y'"),
        ({"target": table(1).y}, "name of a column"),
        ({"scoring": "auc"}, "scoring"),
        ({"scoring": lambda model, rows, y: model.score(rows, y)}, "not score"),
        ({"max_loss": 2}, "max_loss"),
    ],
)
def test_bad_input_is_named(linear, change, words):
    with pytest.raises(MissingnessError, match=words):
        tolerance(**{"model": linear, "data": table(1), "target": "y", **change})
