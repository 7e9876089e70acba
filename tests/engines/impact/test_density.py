"""The compiled density against the model written out row by row."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from missingness.columns.encoding import encode
from missingness.engines.impact import models, sampling
from missingness.engines.impact.answers import Answers
from missingness.engines.impact.density import density_of
from missingness.engines.impact.design import make_design
from missingness.engines.impact.sampling import sample

pytestmark = [pytest.mark.bayes, pytest.mark.usefixtures("bayes")]
PRIORS = models.Priors(0.7, 2.0)


def design_of(table):
    target, *predictors = (encode(name, table[name]) for name in table)
    return make_design(target, predictors)


def by_hand(model, point, swept, odds):
    design = model.design
    weights = dict(zip(model.labels, point, strict=False))
    log_sigmas = dict(zip(model.sigmas, point[len(weights) :], strict=False))
    hidden = point[len(weights) + len(log_sigmas) :]
    numbers = dict(zip(map(tuple, model.candidates.numbers), hidden, strict=True))
    terms = (*design.terms, *design.target.terms)

    def linear(name, row):
        return sum(weights.get(f"{name} ~ {t}", 0) * v for t, v in zip(terms, row, strict=True))

    def likelihood(at, levels):
        row, total = design.values[at].copy(), 0.0
        for place, (each, level) in enumerate(zip(design.variables, levels, strict=True)):
            row[each.span] = numbers[at, place] if level < 0 else each.coding[level]
        for each, level in zip(design.variables, levels, strict=True):
            if each.order is None and each.holes:
                mean, sd = linear(each.name, row), np.exp(log_sigmas[each.name])
                total += -0.5 * ((row[each.span[0]] - mean) / sd) ** 2 - np.log(sd)
            for passed in each.order[:-1] if each.order is not None else ():
                odds_past = linear(f"{each.name}[not {each.label(passed)}]", row)
                total += special.log_expit(-odds_past if level == passed else odds_past)
                if level == passed:
                    break
            if each.name == swept:
                if each.order is None:
                    step = row[each.span[0]]
                else:
                    share = 1 - each.column.counts[each.order[0]] / each.column.filled
                    step = (level != each.order[0]) - share
                hole = linear(f"{swept} missing", design.values[at]) + np.log(odds) * step
                total += special.log_expit(hole if each.column.missing[at] else -hole)
        return total

    total = 0.0
    for at, codes in enumerate(design.codes):
        ways = [
            each.order if code < 0 and each.order is not None else [code]
            for each, code in zip(design.variables, codes, strict=True)
        ]
        total += special.logsumexp([likelihood(at, way) for way in itertools.product(*ways)])
    for label, value in weights.items():
        total += stats.norm.logpdf(value, scale=2.5 if " missing ~" in label else 0.7)
    return total + sum(stats.halfcauchy.logpdf(np.exp(s), scale=2) + s for s in log_sigmas.values())


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("swept", [None, "pay", "job", "owner", "y"])
def test_density_is_that_of_the_stated_model(mixed, binary, swept):
    design = design_of(mixed(50, binary, share=0.2)[1])
    model = models.joint_model(design, "mar", PRIORS)
    if swept:
        variable = next(each for each in design.variables if each.name == swept)
        model = models.selection_model(model, variable, 3.0)
    first, second = np.random.default_rng(0).normal(0, 0.5, (2, len(model.whitening()[0])))
    with density_of(model.data, model.answers) as density:
        difference = float(density(first)[0]) - float(density(second)[0])
    expected = by_hand(model, first, swept, 3.0) - by_hand(model, second, swept, 3.0)
    assert difference == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("binary", [False, True])
def test_the_gradient_is_that_of_the_density(mixed, binary):
    design = design_of(mixed(50, binary, share=0.2)[1])
    joint = models.joint_model(design, "mar", PRIORS)
    model = models.selection_model(joint, design.predictors[-1], 3.0)
    point = np.random.default_rng(0).normal(0, 0.5, len(model.whitening()[0]))
    with density_of(model.data, model.answers) as density:
        steps = 1e-5 * np.eye(len(point))
        slopes = [(density(point + step)[0] - density(point - step)[0]) / 2e-5 for step in steps]
        np.testing.assert_allclose(density(point)[1], slopes, atol=1e-5)


def test_extreme_log_odds_do_not_overflow():
    answers = Answers(np.arange(1), np.array([[-1.0, 1.0]]))
    assert answers.log_likelihood(np.array([5000.0])) == (-5000, [-1])


def test_each_predictor_is_modelled_on_the_complete_and_the_earlier_ones(mixed):
    table = mixed(60)[0][["y", "pay", "owner", "age"]].copy()
    table.loc[:9, "pay"] = table.loc[20:22, "owner"] = np.nan
    labels = {
        assume: models.joint_model(design_of(table), assume, PRIORS).labels[4:]
        for assume in ("mar", "mcar")
    }
    assert labels["mcar"] == ("owner[not 0] ~ (intercept)", "pay ~ (intercept)")
    assert set(labels["mar"]) - set(labels["mcar"]) == {
        "owner[not 0] ~ age",
        "pay ~ age",
        "pay ~ owner",
    }


def assert_same_posterior(first, second):
    ours, theirs = (sample(each, 1000, seed) for seed, each in enumerate((first, second)))
    assert not ours.diagnostics.faults + theirs.diagnostics.faults
    ours, theirs = ours.draws("coefficient"), theirs.draws("coefficient")
    assert np.abs((ours.mean(axis=0) - theirs.mean(axis=0)) / ours.std(axis=0)).max() < 0.15
    assert ours.std(axis=0) == pytest.approx(theirs.std(axis=0), rel=0.12)


def test_paths_too_short_to_mix_give_way_to_longer_ones(mixed, monkeypatch):
    model = models.joint_model(design_of(mixed(100)[1][["y", "age", "pay"]]), "mar", PRIORS)
    monkeypatch.setattr(sampling, "QUICK", sampling.Effort(acceptance=0.99, depth=1))
    posterior = sample(model, 1000, 0)
    assert not posterior.diagnostics.faults
    assert posterior.inference_data.sample_stats["n_steps"].mean() > 3


def test_selection_of_no_strength_agrees_with_the_joint_model(mixed):
    design = design_of(mixed(100, share=0.25)[1][["y", "age", "pay"]])
    joint = models.joint_model(design, "mar", PRIORS)
    assert_same_posterior(joint, models.selection_model(joint, design.predictors[1], 1.0))


def test_summarising_a_large_table_leaves_the_coefficients_as_they_are(mixed, monkeypatch):
    table = mixed(1300)[0][["y", "age", "job"]].copy()
    table.loc[table["y"].nsmallest(500).index[::2], "job"] = None
    summarised = models.joint_model(design_of(table), "mar", PRIORS)
    monkeypatch.setattr(models, "MOST_EXACT_ROWS", 10_000)
    exact = models.joint_model(design_of(table), "mar", PRIORS)
    assert len(summarised.answers) == 0 < len(exact.answers)
    assert_same_posterior(summarised, exact)
