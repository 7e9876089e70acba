"""Which missing values would hurt a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer, r2_score
from sklearn.utils.validation import check_is_fitted

from missingness.engines.tolerance.ceilings import Study
from missingness.engines.tolerance.scoring import (
    Mixed,
    Predictions,
    area_under_curve,
    outputs,
    predictions,
)
from missingness.errors import MissingnessError
from missingness.model.limits import FEWEST_ROWS
from missingness.model.outcome import Outcome
from missingness.model.plain import Name
from missingness.model.table import Array
from missingness.model.tolerance import Limit
from missingness.report.figures import tolerance_plot
from missingness.sources.reading.held_out import HeldOut
from missingness.wording.tolerances import present

Found = TypeVar("Found")


@dataclass(frozen=True, kw_only=True)
class Tolerance(Outcome):
    """The `limits` of each column, the most harmful first. `str()` shows them.

    The model has this `score` on so many `rows`, and one that ignores its inputs `null_score`.
    """

    limits: tuple[Limit, ...]
    score: float
    null_score: float
    max_loss: float
    rows: int

    @property
    def accept(self) -> list[dict[str, Any]]:
        """Entries for `drift` and `monitor`, which excuse added missing values up to `max_rate`."""
        return [
            {
                "column": x.column,
                "max_rate": x.max_rate,
                "only": "added",
                "reason": "the model bears it",
            }
            for x in self.limits
            if x.max_rate > x.rate
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(map(vars, self.limits))

    def plot(self) -> Figure:
        return tolerance_plot(self.limits)

    def _derived(self) -> dict[str, Any]:
        return {"accept": self.accept}


def tolerance(
    model: Any, data: Any, target: Name, scoring: Any = None, max_loss: float = 0.02
) -> Tolerance:
    """Say how much of each column may go missing before a fitted model suffers.

    `data` is a pandas or polars frame of rows that the model was not fitted on. `scoring` is as in
    scikit-learn, and by default the area under the ROC curve, or R². `max_loss` is the share that
    may be lost of the model's lead over one that ignores its inputs.

    >>> from sklearn.ensemble import HistGradientBoostingClassifier
    >>> loans = credit[["Status", "Seniority", "Income", "Amount"]]
    >>> model = HistGradientBoostingClassifier().fit(loans.iloc[::2, 1:], loans.Status[::2])
    >>> missingness.tolerance(model, loans[1::2], "Status").limits[0].column
    'Seniority'
    """
    if not isinstance(max_loss, float | np.floating) or not 0 < max_loss < 1:
        raise MissingnessError(f"max_loss must be a number above 0 and below 1, not {max_loss!r}.")
    if not (
        hasattr(model, "fit")
        and not isinstance(model, type)
        and (is_classifier(model) or is_regressor(model))
    ):
        raise MissingnessError(
            "model must be a fitted scikit-learn classifier, regressor or pipeline."
        )
    _trying(lambda: check_is_fitted(model), "The model is not fitted. Fit it on other rows first")
    held, max_loss = HeldOut(data, target), float(max_loss)
    rows, values = held.rows, held.target
    if len(values) < FEWEST_ROWS or len(pd.unique(values)) < 2:
        raise MissingnessError(
            f"The target {target!r} must be known in {FEWEST_ROWS} rows, with two or more values."
        )

    def blanked(holes: Mapping[int, Array]) -> Predictions:
        return predictions(model, held.blanked(holes), len(values)) if holes else sound

    sound, score = predictions(model, rows, len(values)), _scorer(model, scoring, values)
    whole = Mixed(model, sound, sound, np.zeros(len(values), dtype=bool))
    _trying(
        lambda: outputs(whole, rows),
        "The model cannot predict these rows. Pass the columns that it was fitted on",
    )
    blind = DummyClassifier() if is_classifier(model) else DummyRegressor()
    best, null = _trying(
        lambda: [float(score(x, rows, values)) for x in (whole, blind.fit(values, values))],
        f"The model cannot be scored on the target {target!r}",
    )
    if not best > null:
        raise MissingnessError(
            f"The model scores {best:.3g} on these rows, and one that ignores its inputs "
            f"{null:.3g}, so it has nothing to lose. Check the target and the scoring."
        )
    study = Study(
        model,
        held.table,
        blanked,
        lambda x: (best - score(x, rows, values)) / (best - null),
        max_loss,
    )
    limits = tuple(sorted(study.limits(), key=lambda each: (-each.loss, each.max_rate)))
    words = present(limits, best, null, max_loss, len(values))
    return Tolerance(
        limits=limits, score=best, null_score=null, max_loss=max_loss, rows=len(values), **words
    )


def _scorer(model: Any, scoring: Any, values: Array) -> Any:
    if scoring is not None:
        return _trying(lambda: get_scorer(scoring), "scoring must be as in scikit-learn")
    if not is_classifier(model):
        return lambda model, rows, values: float(r2_score(values, outputs(model, rows)))
    members = {each: values == each for each in model.classes_}
    if not np.any([*members.values()], axis=0).all():
        raise MissingnessError(
            "The target has a class that the model does not know. Leave out its rows."
        )
    return lambda model, rows, _: area_under_curve(
        np.array([members[x] for x in model.classes_]).T, outputs(model, rows)
    )


def _trying(step: Callable[[], Found], trouble: str) -> Found:
    try:
        return step()
    except Exception as error:
        raise MissingnessError(f"{trouble}: {' '.join(str(error).split())[:300]}") from error
