"""The complete-case, joint and selection models, as data for the one compiled density."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse

from missingness.engines.impact.answers import Answers
from missingness.engines.impact.design import Regression, Variable
from missingness.engines.impact.equations import (
    Equation,
    predictor_equations,
    target_equation,
)
from missingness.engines.impact.holes import Candidates, list_candidates
from missingness.engines.impact.rough import Rough, expand_logistic, rough_logistic, rough_normal
from missingness.model.table import Array
from missingness.options import Assumption

SELECTION_PRIOR_SD = 2.5
MOST_EXACT_ROWS = 1_000
# The density appends -1 and 0 to the coefficients.
MINUS_ONE, ZERO = -2, -1
IMPOSSIBLE = -1e300


@dataclass(frozen=True)
class Priors:
    """Normal(0, coefficient) and HalfCauchy(sigma), on the standardised scale."""

    coefficient: float
    sigma: float


@dataclass(frozen=True, eq=False)
class Model:
    """What the sampler needs. The target's coefficients come first among the `labels`."""

    design: Regression
    data: dict[str, Array]
    answers: tuple[Answers, ...]
    labels: tuple[str, ...]
    sigmas: tuple[str, ...]
    rough: tuple[Rough, ...]
    candidates: Candidates

    def whitening(self) -> tuple[Array, sparse.csr_array]:
        """A shift and a matrix that roughly turn standard normals into the posterior.

        Sampling through them shortens the sampler's paths, and leaves the posterior as it is.
        """
        sigmas = np.array([each.sigma for each in self.rough if each.sigma is not None])
        numbers = len(self.candidates.numbers)
        shift = [*(each.centre for each in self.rough), np.log(sigmas), np.zeros(numbers)]
        spread = np.append(np.full(len(sigmas), self.data["rows"] ** -0.5), np.ones(numbers))
        blocks = [*(each.root for each in self.rough), sparse.diags_array(spread)]
        return np.concatenate(shift), sparse.csr_array(sparse.block_diag(blocks))


def complete_case_model(design: Regression, priors: Priors) -> Model:
    return _model(design, [target_equation(design)], np.zeros(0, dtype=np.intp), priors)


def joint_model(design: Regression, assume: Assumption, priors: Priors) -> Model:
    equations = [target_equation(design), *predictor_equations(design, assume)]
    return _model(design, equations, np.flatnonzero(~design.complete), priors)


def selection_model(joint: Model, variable: Variable, odds: float) -> Model:
    """`joint`, with a logistic regression for the holes of `variable`.

    One step up in its value multiplies the odds of a hole by `odds`. The free terms see the other
    columns as observed, with the mean in their holes, so at odds of 1 the holes are ignorable.
    """
    design, rows = joint.design, joint.candidates.rows
    inputs = np.setdiff1d(np.arange(design.values.shape[1]), variable.span)
    seen = design.values[:, inputs]
    tilt = np.zeros(design.values.shape[1])
    tilt[variable.span] = np.log(odds)
    if variable.order is not None:
        # The step is from the reference level to any other.
        tilt[variable.span] *= variable.scale / np.ptp(variable.coding * variable.scale, axis=0)
    missing = variable.column.missing
    terms = (*design.terms, *design.target.terms)
    data = {
        "prior_sd": np.append(joint.data["prior_sd"], np.full(len(inputs), SELECTION_PRIOR_SD)),
        "selection_slots": len(joint.labels) + np.arange(len(inputs)),
        "candidate_seen": seen[rows],
        "hole_signs": np.where(missing[rows], 1.0, -1.0),
        "tilt": tilt,
    }
    no_holes = Answers(
        data["selection_slots"],
        np.ascontiguousarray(seen[design.complete].T),
        design.values[design.complete] @ tilt,
    )
    return replace(
        joint,
        data=joint.data | data,
        answers=(*joint.answers, no_holes),
        labels=(*joint.labels, *(f"{variable.name} missing ~ {terms[at]}" for at in inputs)),
        rough=(*joint.rough, rough_logistic(seen, missing, SELECTION_PRIOR_SD)),
    )


def _model(
    design: Regression, equations: Sequence[Equation], incomplete: Array, priors: Priors
) -> Model:
    candidates = list_candidates(design, incomplete)
    width, count = design.values.shape[1], len(candidates.rows)
    used = np.union1d(np.flatnonzero(design.complete), incomplete)
    slots = np.full((width, len(equations)), ZERO)
    labels: list[str] = []
    for place, equation in enumerate(equations):
        slots[equation.inputs, place] = len(labels) + np.arange(len(equation.inputs))
        labels += equation.labels(design)
        if equation.signs is None:
            slots[equation.variable.span, place] = MINUS_ONE
    normal = np.array([each.signs is None for each in equations])
    logistic = [each for each in equations if each.signs is not None]
    rough = {each: _rough_fit(design, each, used, priors.coefficient) for each in equations}
    logistic_data, answers = _logistic_data(design, logistic, slots[:, ~normal], candidates, rough)
    data: dict[str, Array] = {
        "prior_sd": np.full(len(labels), priors.coefficient),
        "sigma_scale": np.full(normal.sum(), priors.sigma),
        "number_starts": np.zeros(len(candidates.numbers)),
        "rows": np.array(len(used)),
        "normal_slots": slots[:, normal],
        # The triangle has the same sums of squares as the rows, however many they are.
        "complete_root": np.asarray(np.linalg.qr(design.values[design.complete], mode="r")),
        "candidates": candidates.values,
        "cells": candidates.cells,
        "cell_numbers": candidates.cell_numbers,
        "rivals": candidates.rivals,
        "padding": np.where(candidates.rivals < 0, IMPOSSIBLE, 0.0),
        "unrivalled": ~np.isin(np.arange(count), candidates.rivals),
        **logistic_data,
        "selection_slots": np.array([ZERO]),
        "candidate_seen": np.zeros((count, 1)),
        "hole_signs": np.zeros(count),
        "tilt": np.zeros(width),
    }
    sigmas = tuple(each.name for each in equations if each.signs is None)
    return Model(design, data, answers, tuple(labels), sigmas, tuple(rough.values()), candidates)


def _logistic_data(
    design: Regression,
    equations: Sequence[Equation],
    slots: Array,
    candidates: Candidates,
    rough: Mapping[Equation, Rough],
) -> tuple[dict[str, Array], tuple[Answers, ...]]:
    """The answers to the logistic equations: row by row, or summarised.

    On a large table, the rows that tell a predictor's equation all it asks enter through a
    second-order expansion of their likelihood. The target's equation is always exact.
    """
    large = np.count_nonzero(design.complete) > MOST_EXACT_ROWS
    exact = []
    incomplete = np.zeros((len(candidates.rows), len(equations)))
    summarised, slopes, curvatures = [np.array([ZERO])], [np.zeros(1)], [np.zeros((1, 1))]
    for place, equation in enumerate(equations):
        at = design.variables.index(equation.variable)
        signs = equation.answers(design.codes[:, at])
        incomplete[:, place] = equation.answers(candidates.codes[:, at])
        if not large or equation.variable is design.target:
            asked = design.complete & (signs != 0)
            against = -signs[asked] * design.values[np.ix_(asked, equation.inputs)].T
            exact.append(Answers(slots[equation.inputs, place], np.ascontiguousarray(against)))
            continue
        needed = [each.span[0] in equation.inputs for each in design.variables]
        settled = (design.codes[:, needed] >= 0).all(axis=1) & (signs != 0)
        incomplete[settled[candidates.rows], place] = 0
        inputs = design.values[np.ix_(settled, equation.inputs)]
        slope, curvature = expand_logistic(inputs, signs[settled] > 0, rough[equation].centre)
        summarised.append(slots[equation.inputs, place])
        slopes.append(slope)
        curvatures.append(curvature)
    data = {
        "summarised_slots": np.concatenate(summarised),
        "slope": np.concatenate(slopes),
        "curvature": linalg.block_diag(*curvatures),
        "logistic_slots": slots,
        "candidate_asked": np.nonzero(incomplete)[1],
        "candidate_signs": incomplete[incomplete != 0],
        "candidate_owners": np.nonzero(incomplete)[0],
    }
    return data, tuple(exact)


def _rough_fit(design: Regression, equation: Equation, used: Array, prior_sd: float) -> Rough:
    column = equation.variable.column
    rows = used[~column.missing[used]]
    inputs = design.values[np.ix_(rows, equation.inputs)]
    if equation.signs is None:
        return rough_normal(inputs, design.values[rows, equation.variable.span[0]], prior_sd)
    signs = equation.answers(column.codes[rows])
    return rough_logistic(inputs[signs != 0], signs[signs != 0] > 0, prior_sd)
