"""A model as a chain of regressions: one for each incomplete predictor, and one for the target."""

from dataclasses import dataclass

import numpy as np

from missingness.engines.impact.design import INTERCEPT, Regression, Variable
from missingness.model.table import Array
from missingness.options import Assumption


@dataclass(frozen=True, eq=False)
class Equation:
    """A regression of `variable` on the places `inputs` of a row.

    It is normal, or logistic where `signs` gives each level as 1 (yes), -1 (no) or 0 (not asked).
    """

    variable: Variable
    name: str
    inputs: Array
    signs: Array | None

    def answers(self, codes: Array) -> Array:
        """The signs of these levels, and 0 for a hole."""
        assert self.signs is not None
        return np.asarray(np.append(self.signs, 0.0)[codes])

    def labels(self, design: Regression) -> list[str]:
        terms = (INTERCEPT, *(term for each in design.variables for term in each.terms))
        return [f"{self.name} ~ {terms[place]}" for place in self.inputs]


def target_equation(design: Regression) -> Equation:
    return _equations(design.target, np.arange(len(design.terms)))[0]


def predictor_equations(design: Regression, assume: Assumption) -> list[Equation]:
    """Each incomplete predictor on the complete ones and the earlier incomplete ones, or alone.

    Those with the fewest holes come first, so the order in the call matters only in a tie.
    """
    equations = []
    inputs = np.zeros(1, dtype=np.intp)
    for variable in sorted(design.predictors, key=lambda each: each.holes):
        if variable.holes:
            equations += _equations(variable, inputs)
        if assume == "mar":
            inputs = np.concatenate([inputs, variable.span])
    return equations


def _equations(variable: Variable, inputs: Array) -> list[Equation]:
    if variable.order is None:
        return [Equation(variable, str(variable.name), inputs, None)]
    # A category is a run of questions: is it past the first level? If so, past the second?
    rank = np.argsort(variable.order)
    return [
        Equation(
            variable,
            f"{variable.name}[not {variable.label(level)}]",
            inputs,
            np.select([rank > step, rank == step], [1.0, -1.0]),
        )
        for step, level in enumerate(variable.order[:-1])
    ]
