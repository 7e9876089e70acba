"""Target leakage: a column that all but determines the target leaves the holes nothing to say."""

from collections.abc import Sequence

import numpy as np

from missingness.engines.core.association import standard
from missingness.engines.core.binning import Binning
from missingness.engines.mi_us.responses import Response
from missingness.engines.mi_us.screen import Screening
from missingness.model.notes import Note
from missingness.options import MethodOptions

WELL_EXPLAINED = 0.2
DETERMINED = 0.01
GROUPS = 64


def leakage(
    screening: Screening, binnings: Sequence[Binning], first: Response, settings: MethodOptions
) -> list[Note]:
    """A warning that names such a column, if there is one."""
    if screening.unexplained[:, 0].max() > WELL_EXPLAINED:
        return []
    values = standard(first.values)
    for binning in binnings:
        bins = np.append(
            binning.coarse(binning.size if binning.is_named else GROUPS), binning.size
        )[binning.bins]
        sizes = np.bincount(bins)
        left = len(bins) - np.bincount(bins, values) ** 2 @ (1 / np.maximum(sizes, 1))
        spare = len(bins) - np.count_nonzero(sizes)
        if spare > len(bins) / 2 and left < DETERMINED * spare:
            name = binning.column.name
            exclude = [*settings.exclude, name]
            return [Note("leakage", name=name, target=settings.target, exclude=exclude)]
    return []
