"""The incomplete rows, written out once for each value that their missing categories can take."""

import itertools
from dataclasses import dataclass

import numpy as np

from missingness.engines.impact.design import Regression
from missingness.model.notes import Note, Refusal
from missingness.model.table import Array

MOST_CANDIDATES = 10_000
# Padding a line of rivals costs about this share of a real candidate.
PADDING_COST = 0.04


@dataclass(frozen=True, eq=False)
class Candidates:
    """Candidate i is a way to fill the categories of the row `rows[i]`.

    Each line of `rivals` lists the candidates of a row that has several, padded with -1. The
    missing numbers are parameters: number h belongs to the row and variable `numbers[h]`, and the
    flat places `cells` of `values` take the numbers `cell_numbers`.
    """

    rows: Array
    codes: Array
    values: Array
    rivals: Array
    numbers: Array
    cells: Array
    cell_numbers: Array


def list_candidates(design: Regression, incomplete: Array) -> Candidates:
    """The candidates for the rows whose places are `incomplete`."""
    variables = design.variables
    discrete = np.array([each.order is not None for each in variables])
    levels = np.array([len(each.coding) for each in variables])
    missing = design.codes[incomplete] < 0
    ways = np.where(missing & discrete, levels, 1).prod(axis=1, dtype=np.float64)
    _check_size(design, ways[ways > 1])
    ways = ways.astype(np.intp)
    rows = np.repeat(incomplete, ways)
    codes, values = design.codes[rows], design.values[rows]
    starts = np.cumsum(ways) - ways
    rivals = np.full((np.count_nonzero(ways > 1), ways.max(initial=1)), -1)
    for line, row in enumerate(np.flatnonzero(ways > 1)):
        places = np.flatnonzero(missing[row] & discrete)
        own = starts[row] + np.arange(ways[row])
        codes[np.ix_(own, places)] = list(itertools.product(*map(range, levels[places])))
        rivals[line, : ways[row]] = own
    for place in np.flatnonzero(discrete):
        values[:, variables[place].span] = variables[place].coding[codes[:, place]]

    candidate, variable = np.nonzero(codes < 0)
    numbers, cell_numbers = np.unique(
        np.column_stack([rows[candidate], variable]), axis=0, return_inverse=True
    )
    first_term = np.array([each.span[0] for each in variables])
    cells = candidate * values.shape[1] + first_term[variable]
    return Candidates(rows, codes, values, rivals, numbers, cells, cell_numbers.ravel())


def _check_size(design: Regression, ways: Array) -> None:
    size = max(ways.sum(), PADDING_COST * len(ways) * ways.max(initial=0))
    if size > MOST_CANDIDATES:
        names = [each.name for each in design.variables if each.order is not None and each.holes]
        rows = int(0.8 * len(design.values) * MOST_CANDIDATES / size) // 100 * 100
        instead = Note("or_sample", max_rows=rows) if rows else ""
        facts = {"size": size, "limit": MOST_CANDIDATES, "instead": instead}
        raise Refusal(Note("too_many_ways", columns=[*map(repr, names)], **facts))
