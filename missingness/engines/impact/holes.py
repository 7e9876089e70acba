"""The incomplete rows, written out once for each value that their missing categories can take."""

import itertools
from dataclasses import dataclass

import numpy as np

from missingness.engines.impact.design import Design
from missingness.errors import MissingnessError
from missingness.table import Array

MOST_CANDIDATES = 50_000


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


def list_candidates(design: Design, incomplete: Array) -> Candidates:
    """The candidates for the rows whose places are `incomplete`."""
    variables = design.variables
    discrete = np.array([each.order is not None for each in variables])
    levels = np.array([len(each.coding) for each in variables])
    missing = design.codes[incomplete] < 0
    ways = np.where(missing & discrete, levels, 1).prod(axis=1, dtype=np.float64)
    if ways[ways > 1].sum() > MOST_CANDIDATES:
        names = [each.name for each in variables if each.order is not None and each.holes]
        raise MissingnessError(
            f"The holes in {', '.join(map(repr, names))} can be filled in {ways.sum():,.0f} ways, "
            f"and the limit is {MOST_CANDIDATES:,}. Merge rare categories, leave out one of "
            "these columns, or lower max_rows."
        )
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

    candidate, place = np.nonzero(codes < 0)
    numbers, cell_numbers = np.unique(
        np.column_stack([rows[candidate], place]), axis=0, return_inverse=True
    )
    first_term = np.array([each.span[0] for each in variables])
    cells = candidate * values.shape[1] + first_term[place]
    return Candidates(rows, codes, values, rivals, numbers, cells, cell_numbers.ravel())
