"""A column that all but determines the target leaves the holes nothing to say."""

from collections.abc import Sequence

import numpy as np

from missingness.engines.association import standard
from missingness.engines.mi_us.responses import Response
from missingness.engines.mi_us.screen import Screening
from missingness.engines.views import View
from missingness.settings import Settings

WELL_EXPLAINED = 0.2
DETERMINED = 0.01
GROUPS = 64


def giveaways(
    screening: Screening, views: Sequence[View], first: Response, settings: Settings
) -> list[str]:
    """A warning that names such a column, if there is one."""
    if screening.unexplained[:, 0].max() > WELL_EXPLAINED:
        return []
    values = standard(first.values)
    for view in views:
        bins = np.append(view.coarse(view.size if view.is_named else GROUPS), view.size)[view.bins]
        sizes = np.bincount(bins)
        left = len(bins) - np.bincount(bins, values) ** 2 @ (1 / np.maximum(sizes, 1))
        spare = len(bins) - np.count_nonzero(sizes)
        if spare > len(bins) / 2 and left < DETERMINED * spare:
            name = view.column.name
            return [
                f"{name} all but determines {settings.target}, so the holes have nothing "
                f"left to say about it. If {name} is derived from it, "
                f"pass exclude={[*settings.exclude, name]!r}."
            ]
    return []
