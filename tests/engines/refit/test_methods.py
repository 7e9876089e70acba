import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.paper_tables import table_1, table_2
from benchmarks.scenarios import SCENARIOS
from missingness import MissingnessError, MissingnessWarning, mi_mcar, mi_us

PAPER = {"method": "paper", "alpha": 0.05}
REFIT = {"method": "refit", "alpha": 0.05, "n_resamples": 19}
BOTH = pytest.mark.parametrize("options", [PAPER, REFIT], ids=["paper", "refit"])


def scenario(name, seed=0, rows=None):
    return SCENARIOS[name].table(seed, rows)


def test_paper_runs_every_refit_and_counts_as_published():
    result = mi_mcar(table_1(0, 10, "MCAR"), **PAPER)
    measured = result.resampling
    null = np.array(measured.null_distribution)
    assert len(null) == 50
    assert measured.entropy == pytest.approx(5 * np.log(2), abs=0.01)
    assert result.mutual_information == pytest.approx(
        measured.entropy - measured.conditional_entropy
    )
    assert result.p_value == (1 + np.sum(null >= result.mutual_information)) / 51
    assert (
        json.loads(json.dumps(result.to_dict(), allow_nan=False))["settings"]["n_resamples"] == 50
    )


def test_refit_stops_early_on_a_clean_table():
    result = mi_us(scenario("mcar_failed_join", rows=500), "y", method="refit")
    measured = result.resampling
    null = np.array(measured.null_distribution)
    reached = np.sum(null >= measured.entropy - measured.conditional_entropy)
    assert result.passed
    assert len(null) < 199
    assert result.p_value == (1 + reached) / (1 + len(null))


def test_refit_can_fail_with_its_defaults():
    result = mi_us(scenario("mnar_both_tails"), "y", method="refit")
    assert not result.passed
    assert result.p_value == 1 / 200


@BOTH
def test_mi_mcar_names_the_cause(options):
    table = scenario("mar_structural", rows=500).drop(columns=["y", "store"])
    result = mi_mcar(table, **options)
    finding = result.findings[0]
    assert not result.passed
    assert (finding.column, finding.related_to[0]) == ("debt", "age")
    assert finding.p_value == result.p_value
    assert finding.effect > 0.5
    assert finding.breakdown.bars
    assert "suggest" not in result.advice and "Check how debt is loaded there" in result.advice


@BOTH
def test_mi_us_blames_the_right_column(options):
    result = mi_us(scenario("mnar_latent_source"), "y", **options)
    assert not result.passed
    assert (result.findings[0].column, result.findings[0].related_to) == ("x6", ("y",))


def test_an_alarm_that_the_default_method_does_not_share_still_has_a_finding():
    result = mi_us(scenario("mar_u_shape"), "y", **PAPER)
    assert not result.passed
    assert "x0" in result.findings[0].description


@BOTH
def test_min_effect_excuses_a_weak_dependence(options):
    result = mi_us(scenario("mnar_count_target"), "y", min_effect=0.5, **options)
    assert result.passed
    assert result.findings[0].excused


@BOTH
def test_neither_workers_nor_row_order_change_the_answer(options):
    table = scenario("mcar_split_questionnaire", rows=300)
    one = mi_us(table, "y", n_imputations=2, **options)
    two = mi_us(table.sample(frac=1, random_state=1), "y", n_imputations=2, n_jobs=2, **options)
    assert (one.p_value, one.resampling) == (two.p_value, two.resampling)
    assert one.resampling != mi_us(table, "y", **options).resampling


@BOTH
def test_rows_with_swapped_ranks_keep_their_order(options):
    ranks = np.arange(60)
    table = pd.DataFrame({"a": ranks, "b": ranks ^ 1, "c": np.where(ranks % 10 < 4, np.nan, 1)})
    options = {**options, "learner": "logistic"}
    assert mi_mcar(table, **options).resampling == mi_mcar(table[::-1], **options).resampling


def test_an_estimator_is_cloned_and_refitted_for_each_mask():
    fits = []

    class Counted(LinearRegression):
        def fit(self, x, y):
            fits.append(self)
            return super().fit(x, y)

    learner, mask_learner = Counted(), make_pipeline(StandardScaler(), LogisticRegression())
    table = scenario("mnar_count_target")
    options = {"learner": learner, "mask_learner": mask_learner, "imputer": KNNImputer()}
    assert not mi_us(table, "y", **options, **REFIT).passed
    assert len(set(fits)) == len(fits) > 19
    assert not hasattr(learner, "coef_")
    assert not hasattr(mask_learner[-1], "coef_")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("mnar_both_tails", {"learner": LogisticRegression()}, "Pass a regressor"),
        ("mnar_multiclass", {"learner": LinearRegression()}, "Pass a classifier"),
        ("mnar_multiclass", {"learner": LinearSVC()}, "predict_proba"),
        ("mnar_multiclass", {"imputer": SimpleImputer(add_indicator=True)}, "add_indicator"),
    ],
)
def test_a_model_that_does_not_fit_the_table_is_named(name, options, message):
    with pytest.raises(MissingnessError, match=message):
        mi_us(scenario(name, rows=200), "y", **options, **PAPER)


@BOTH
@pytest.mark.parametrize("imputer", ["chained", SimpleImputer()], ids=str)
@pytest.mark.filterwarnings("ignore:With this imputer or model")
def test_awkward_columns_are_no_obstacle(options, imputer):
    rng = np.random.default_rng(0)
    rows = np.arange(80)
    table = pd.DataFrame(
        {
            "id": [f"r{row}" for row in rows],
            "same": 1,
            "lists": [[row] for row in rows],
            "huge": np.append([np.inf, -np.inf], rng.normal(size=78) * 1e300),
            "when": pd.Timestamp("2026-01-01") + pd.to_timedelta(rows * 5, unit="h"),
            "span": pd.to_timedelta(rng.integers(99, size=80), unit="s"),
            "kind": rng.choice(["a", "b", "c"], 80),
        }
    )
    for name in ("same", "when", "kind"):
        table[name] = table[name].mask(rng.random(80) < 0.2)
    options = {**options, "imputer": imputer, "mask_learner": "logistic"}
    for result in mi_mcar(table, **options), mi_us(table, "span", **options):
        assert result.resampling.null_distribution
        assert not result.untested


@BOTH
def test_holes_with_nothing_to_compare_are_not_called_tested(options):
    table = scenario("mcar_strong_predictor", rows=100)[["x0"]]
    table["id"] = [f"r{row}" for row in range(100)]
    with pytest.warns(UserWarning, match="Not tested: x0"):
        assert mi_mcar(table, **options).untested == ("x0",)


@pytest.mark.parametrize("choice", [{"imputer": SimpleImputer()}, {"mask_learner": "boosting"}])
def test_paper_warns_where_a_model_may_recognise_imputed_values(choice):
    table, quick = scenario("mcar_strong_predictor", rows=100), {"alpha": 0.5, "n_resamples": 1}
    with pytest.warns(MissingnessWarning, match="own imputed values"):
        mi_mcar(table, method="paper", **choice, **quick)
    assert not mi_mcar(table, method="paper", **quick).warnings
    assert not mi_mcar(table, method="refit", **choice, **quick).warnings
    assert not mi_us(table, "y", method="paper", **choice, **quick).warnings


@pytest.mark.parametrize(("classes", "noted"), [(20, False), (25, True)])
def test_merged_classes_are_noted(classes, noted):
    table = scenario("mcar_strong_predictor", rows=200)
    table["y"] = [f"c{row % classes}" for row in range(200)]
    result = mi_us(table, "y", method="paper", alpha=0.5, n_resamples=1)
    assert any(f"19 commonest of the {classes} classes" in note for note in result.notes) == noted


def test_rare_holes_in_a_sampled_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60_000, 2)), columns=["a", "b"])
    table.loc[table.b.nlargest(300).index[::10], "a"] = np.nan
    result = mi_mcar(table, max_rows=1000, learner="logistic", **REFIT)
    assert not result.passed
    assert result.findings[0].related_to == ("b",)
    with pytest.warns(UserWarning, match='max_rows="all"'):
        assert mi_mcar(table, max_rows=1000, **PAPER).untested == ("a",)


def coin(chance):
    return entr(chance) + entr(1 - chance)


@pytest.mark.parametrize("options", [{"method": "paper"}, {"method": "refit"}])
def test_the_information_converges_to_the_exact_value(options):
    rng = np.random.default_rng(0)
    rows, chances = 30_000, np.array([0.1, 0.3, 0.6])
    kind = rng.integers(3, size=rows)
    missing = rng.random(rows) < chances[kind]
    table = pd.DataFrame({"kind": np.array(list("abc"))[kind], "x": np.where(missing, np.nan, 1)})
    options = {**options, "alpha": 0.25, "n_resamples": 3}
    exact = coin(chances.mean()) - coin(chances).mean()
    assert mi_mcar(table, **options).mutual_information == pytest.approx(exact, rel=0.06)

    table["y"] = rng.random(rows) < np.where(missing, 0.7, 0.2)
    exact = np.mean(coin(0.2 + 0.5 * chances) - chances * coin(0.7) - (1 - chances) * coin(0.2))
    assert mi_us(table, "y", **options).mutual_information == pytest.approx(exact, rel=0.06)


def alarms(run, seeds):
    return sum(run(seed).p_value <= 0.05 for seed in range(seeds))


# A level of 0.05 gives more than 5 alarms in 30 tables 3 times in 1,000.
@pytest.mark.parametrize("name", ["mcar_strong_predictor", "mar_u_shape", "mar_interaction"])
def test_refit_holds_its_level_where_the_published_recipe_does_not(name):
    assert alarms(lambda seed: mi_us(scenario(name, seed), "y", **REFIT), 30) <= 5


@pytest.mark.parametrize("name", ["mnar_both_tails", "mnar_count_target"])
def test_refit_has_power_for_mi_us(name):
    assert alarms(lambda seed: mi_us(scenario(name, seed), "y", **REFIT), 5) >= 4


def test_refit_has_power_for_an_interaction_in_mi_mcar():
    assert not mi_mcar(scenario("mar_interaction").drop(columns="y"), **REFIT).passed


def test_refit_lets_holes_depend_on_each_other():
    def run(seed):
        table = scenario("mcar_split_questionnaire", seed, rows=500).drop(columns="y")
        return mi_mcar(table, learner="logistic", **REFIT)

    assert alarms(run, 30) <= 5


@pytest.mark.parametrize(("mechanism", "fewest", "most"), [("MCAR", 0, 4), ("MNAR", 13, 20)])
def test_paper_has_its_published_level_and_power(mechanism, fewest, most):
    options = {**PAPER, "n_resamples": 19}
    for run in (
        lambda seed: mi_mcar(table_1(seed, 10, mechanism), **options),
        lambda seed: mi_us(table_2(seed, 10, mechanism), "y", **options),
    ):
        assert fewest <= alarms(run, 20) <= most
