"""Draws, summed up as estimates of the coefficients and of the holes."""

from dataclasses import replace

import numpy as np

from missingness.engines.impact.models import Model
from missingness.engines.impact.sampling import Posterior
from missingness.model.estimates import Estimate, Imputation, ModelFit
from missingness.model.table import Array


def summarise_fit(name: str, model: Model, posterior: Posterior, interval: float) -> ModelFit:
    def estimates(draws: Array) -> tuple[Estimate, ...]:
        figures = zip(model.design.terms, _figures(draws, interval), strict=True)
        return tuple(Estimate(term, *each) for term, each in figures)

    draws = posterior.draws("coefficient")
    return ModelFit(
        model=name,
        rows=int(model.data["rows"]),
        standardised=estimates(draws),
        original=estimates(model.design.in_original_units(draws)),
        diagnostics=posterior.diagnostics,
        inference_data=posterior.inference_data,
    )


def summarise_holes(model: Model, posterior: Posterior, interval: float) -> list[Imputation]:
    design, candidates = model.design, model.candidates
    found = []
    if len(candidates.numbers):
        figures = _figures(posterior.draws("imputed"), interval)
        for (row, at), (mean, sd, lower, upper) in zip(candidates.numbers, figures, strict=True):
            variable = design.variables[at]
            centre, scale = variable.centre.item(), variable.scale.item()
            ends = (centre + scale * lower, centre + scale * upper)
            found.append(
                Imputation(int(row), variable.name, centre + scale * mean, scale * sd, *ends)
            )
    assert posterior.chances is not None
    for rivals, chances in zip(candidates.rivals, posterior.chances, strict=True):
        row = int(candidates.rows[rivals[0]])
        for at in np.flatnonzero(design.codes[row] < 0):
            variable = design.variables[at]
            if variable.order is not None:
                shares = np.bincount(
                    candidates.codes[rivals[rivals >= 0], at], chances[rivals >= 0]
                )
                level = variable.label(int(shares.argmax()))
                found.append(
                    Imputation(row, variable.name, level=level, probability=float(shares.max()))
                )
    placed = (replace(each, row=int(design.positions[each.row])) for each in found)
    return sorted(placed, key=lambda each: (each.row, str(each.column)))


def _figures(draws: Array, interval: float) -> list[tuple[float, float, float, float]]:
    ends = np.quantile(draws, [(1 - interval) / 2, (1 + interval) / 2], axis=0)
    table = np.column_stack([draws.mean(axis=0), draws.std(axis=0, ddof=1), *ends])
    return [tuple(row) for row in table.tolist()]
