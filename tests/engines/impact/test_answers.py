import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import missingness
from benchmarks.impact_coverage import simulate, true_odds
from missingness.engines.impact import analysis
from missingness.report.canvas import to_svg
from missingness.report.impact_figures import forest_plot, sensitivity_plot

pytestmark = [pytest.mark.bayes, pytest.mark.usefixtures("bayes")]
ODD_NAME = r"<b>$\pay{$"


def estimates(result, units="standardised"):
    return result.to_frame(units).set_index(["model", "term"]).sort_index()


@pytest.mark.parametrize(
    ("assume", "joint"),
    [("mcar", [[0.66, 0.26], [-0.68, 0.22]]), (None, [[0.81, 0.27], [-0.85, 0.23]])],
)
def test_milk_matches_the_lecture_notes(shared_table, assume, joint):
    milk = shared_table("milk").assign(mass=lambda table: np.log(table["mass"]))
    terms = ["neocortex.perc", "mass"]
    result = missingness.impact(milk, "kcal.per.g", terms, assume=assume, sweep=[])
    for model, expected in (("joint", joint), ("complete_cases", [[0.89, 0.3], [-0.89, 0.26]])):
        found = estimates(result).loc[model].loc[terms, ["mean", "sd"]]
        np.testing.assert_allclose(found, expected, atol=0.04)
    assert (result.rows_lost, result.depends) == (12, False)
    if assume is None:
        others = result.inference_data["joint"].posterior["other_coefficient"]
        slope = others.sel(other_term="neocortex.perc ~ mass").mean()
        assert float(slope) == pytest.approx(0.64, abs=0.04)


def errors_in_sd(result):
    slope = result.to_frame("original").query("term == 'x'")
    return list((slope["mean"] - 1) / slope["sd"])


def test_the_joint_model_undoes_holes_that_follow_the_target():
    data = simulate("holes_follow_target", 0, rows=1200)
    result = missingness.impact(data, "y", ["x", "z"], sweep=[], draws=600)
    complete_cases, joint = errors_in_sd(result)
    assert abs(joint) < 3 < abs(complete_cases)
    assert result.depends
    assert result.summary.startswith("The size of the effect of x")


def test_the_selection_model_undoes_holes_that_follow_the_value():
    data = simulate("holes_follow_value", 0, rows=1200)
    result = missingness.impact(data, "y", ["x", "z"], odds=true_odds(data), draws=600)
    _, joint, selection = errors_in_sd(result)
    assert abs(selection) < 3 < abs(joint)


def test_mixed_columns_come_back_in_their_own_units(mixed):
    whole, holed = mixed(300)
    before = holed.copy()
    result = missingness.impact(holed, "y", ["age", "job", "owner", "pay"], sweep=[], draws=600)
    pd.testing.assert_frame_equal(holed, before)
    truth = {
        "(intercept)": -7,
        "age": 0,
        "job[farmer]": -3,
        "job[nurse]": 0,
        "owner": 2,
        "pay": 0.05,
    }
    found = estimates(result, "original").loc["joint"]
    assert ((found["mean"] - pd.Series(truth)).abs() < 3 * found["sd"]).all()

    imputed = result.imputed
    assert len(imputed) == holed.isna().sum().sum()
    assert all(pd.isna(holed.loc[each.row, each.column]) for each in imputed.itertuples())
    imputed["truth"] = [whole.loc[each.row, each.column] for each in imputed.itertuples()]
    numbers, jobs = imputed.dropna(subset="mean"), imputed.query("column == 'job'")
    assert 0.8 < numbers["truth"].between(numbers["lower"], numbers["upper"]).mean() < 0.99
    right = (jobs["level"] == jobs["truth"]).mean()
    assert right > 0.7
    assert right == pytest.approx(jobs["probability"].mean(), abs=0.15)


def test_a_binary_target_gives_log_odds():
    data = simulate("binary_target", 0, rows=500)
    data["y"] = data["y"].map({0: "kept", 1: "left"}).mask(data.index % 20 == 0)
    result = missingness.impact(data, "y", ["x", "z"], sweep=[], draws=600)
    found = estimates(result, "original").loc["joint"]
    assert (np.abs(found["mean"] - [0, 1, -0.5]) < 3 * found["sd"]).all()
    assert "log odds that y is 'left'" in str(result)


@pytest.fixture(scope="module")
def fragile():
    """A treatment that helps, unless the treated who dropped out did badly."""
    rng = np.random.default_rng(1)
    treated = np.repeat([0, 1], 80)
    noise = rng.normal(size=40)
    y = 0.55 * treated + np.tile(noise, 4)
    return pd.DataFrame({"y": np.where(np.arange(160) < 120, y, np.nan), ODD_NAME: treated})


@pytest.fixture(scope="module")
def tipped(bayes, fragile):
    return missingness.impact(fragile, "y", ODD_NAME, odds=[0.25, 4], draws=600)


def test_a_tipping_point_is_found_on_the_side_where_it_lies(tipped):
    (tip,) = tipped.tipping_points
    assert (tip.term, tip.column, tip.odds, tip.other) == (ODD_NAME, "y", 0.25, "unclear")
    assert tipped.depends
    assert "takes in zero if, in y, a value one standard deviation higher has 1/4" in str(tipped)


def test_the_result_is_strict_json_and_keeps_names_as_text(tipped):
    stored = json.loads(json.dumps(tipped.to_dict(), allow_nan=False))
    assert [each["model"] for each in stored["models"]] == list(tipped.inference_data)
    assert stored["settings"]["interval"] == 0.9
    assert "<b>" not in tipped._repr_html_()
    for figure in (forest_plot(tipped), forest_plot(tipped, "original"), sensitivity_plot(tipped)):
        assert r"&lt;b&gt;$\pay{$" in to_svg(figure)
    assert "Tipping point" in to_svg(sensitivity_plot(tipped))


def test_intervals_hold_the_share_that_they_state(tipped):
    draws = tipped.inference_data["joint"].posterior["coefficient"].values[..., 1]
    slope = tipped.joint.standardised[1]
    assert np.mean((slope.lower < draws) & (draws < slope.upper)) == pytest.approx(0.9, abs=0.005)


def test_the_same_rows_give_the_same_draws_from_any_source_and_order(fragile, tipped, capsys):
    shuffled = pl.from_pandas(fragile.sample(frac=1, random_state=0).fillna(-999))
    again = missingness.impact(
        shuffled, "y", ODD_NAME, sweep=[], draws=600, missing_values=[-999], progress=False
    )
    assert again.joint == tipped.joint
    assert not capsys.readouterr().err


def test_a_large_table_is_sampled_and_says_so(mixed, capsys):
    result = missingness.impact(mixed(20_000)[0], "y", ["pay"], interval=0.5)
    assert result.rows == 20_000
    assert 4_000 < result.rows_used == len(result.data) < 5_300
    assert f"A sample of {result.rows_used:,} of the 20,000 rows" in str(result)
    assert (result.depends, result.sweeps, len(result.imputed)) == (False, (), 0)
    assert "fitting 1 of 1" in capsys.readouterr().err


def test_an_unconverged_joint_model_is_no_answer(fragile):
    with pytest.raises(missingness.MissingnessError, match=r"did not converge.*sample size"):
        missingness.impact(fragile, "y", ODD_NAME, draws=20)


def test_an_unconverged_selection_model_is_left_out(fragile, monkeypatch):
    sample = analysis.sample

    def cut_short(model, draws, *rest):
        return sample(model, 20 if model.data["tilt"].any() else draws, *rest)

    monkeypatch.setattr(analysis, "sample", cut_short)
    with pytest.warns(missingness.MissingnessWarning, match="did not converge"):
        result = missingness.impact(fragile, "y", ODD_NAME, odds=4, draws=600)
    assert set(result.to_frame()["model"]) == {"complete_cases", "joint"}
    assert result.depends is None
    assert "cannot be ruled out" in result.summary
    assert to_svg(sensitivity_plot(result))


def test_the_joint_model_stands_where_no_row_is_complete(mixed):
    data = mixed(80)[0][["y", "age", "pay"]].copy()
    data.loc[:39, "age"] = data.loc[40:, "pay"] = np.nan
    with pytest.warns(missingness.MissingnessWarning, match="Complete cases are left out"):
        result = missingness.impact(data, "y", ["age", "pay"], assume="mcar", sweep=[])
    assert (result.complete_cases, result.depends, result.rows_lost) == (None, None, 80)
    assert to_svg(forest_plot(result))


def test_a_level_that_complete_cases_lose_is_named(mixed):
    data = mixed(60)[0][["y", "job", "pay"]]
    data = data.assign(pay=data["pay"].mask(data["job"] == "nurse"))
    result = missingness.impact(data, "y", ["job", "pay"], assume="mcar", sweep=[], draws=600)
    assert "only the prior speaks: job[nurse]." in str(result)


def test_the_example_runs(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "impact_analysis.py"))
    example["main"](["--quick", "--plots", str(tmp_path)])
    assert "Complete cases lose" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"forest.png", "sensitivity.png"}
