"""What `impact` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

import pandas as pd

from missingness.errors import unknown_name
from missingness.model.estimates import Change, Estimate, Imputation, ModelFit, Sweep
from missingness.model.outcome import Outcome
from missingness.model.plain import to_json
from missingness.options import ImpactOptions

Units = Literal["standardised", "original"]


@dataclass(frozen=True, kw_only=True)
class ImpactResult(Outcome):
    """One regression under each treatment of its missing values. `str()` gives the conclusion.

    `depends` is None where a model is absent and the rest show no dependence. `changes` compares
    complete cases with the joint model, and `tipping_points` the selection models, nearest first.
    `rows` counts the whole table, and `data` holds the `rows_used` of them.
    """

    summary: str
    depends: bool | None
    rows: int
    rows_used: int
    rows_lost: int
    changes: tuple[Change, ...]
    tipping_points: tuple[Change, ...]
    complete_cases: ModelFit | None = field(repr=False)
    joint: ModelFit = field(repr=False)
    sweeps: tuple[Sweep, ...] = field(repr=False)
    imputations: tuple[Imputation, ...] = field(repr=False)
    settings: ImpactOptions = field(repr=False, hash=False)
    data: pd.DataFrame = field(repr=False, compare=False)

    @property
    def fits(self) -> tuple[ModelFit, ...]:
        """Complete cases, the joint model, then the selection models."""
        selection = (fit for sweep in self.sweeps for fit in sweep.fits if fit.odds != 1)
        return tuple(fit for fit in (self.complete_cases, self.joint, *selection) if fit)

    @property
    def inference_data(self) -> Mapping[str, Any]:
        """The ArviZ data of each model, on the standardised scale."""
        return {fit.model: fit.inference_data for fit in self.fits}

    @property
    def imputed(self) -> pd.DataFrame:
        """A line for each missing value. `row` is its position in `data`, counted from 0."""
        columns = [each.name for each in fields(Imputation)]
        frame = pd.DataFrame(map(vars, self.imputations), columns=columns)
        return frame.astype(dict.fromkeys(("mean", "sd", "lower", "upper", "probability"), float))

    def to_frame(self, units: Units = "standardised") -> pd.DataFrame:
        """A line for each model and term. `column` and `odds` describe a selection model."""
        lines = [
            {"model": fit.model, **vars(estimate), "column": fit.column, "odds": fit.odds}
            for fit in self.fits
            for estimate in estimates_in(fit, units)
        ]
        return pd.DataFrame(lines).astype({"odds": float})

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with the settings used and the message, and without the draws."""
        plain = ("summary", "depends", "rows", "rows_used", "rows_lost", "notes", "warnings")
        models = [
            {
                **{key: getattr(fit, key) for key in ("model", "rows", "column", "odds")},
                "standardised": [vars(each) for each in fit.standardised],
                "original": [vars(each) for each in fit.original],
                "diagnostics": asdict(fit.diagnostics),
            }
            for fit in self.fits
        ]
        content = {
            **{key: getattr(self, key) for key in plain},
            "models": models,
            "sweeps": [
                {"column": sweep.column, "step": sweep.step, "failed": sweep.failed}
                for sweep in self.sweeps
            ],
            "changes": [vars(each) for each in self.changes],
            "tipping_points": [vars(each) for each in self.tipping_points],
            "imputed": [vars(each) for each in self.imputations],
            "settings": self.settings.to_dict(),
            "message": str(self),
        }
        return dict(to_json(content))


def estimates_in(fit: ModelFit, units: Units) -> tuple[Estimate, ...]:
    if units not in ("standardised", "original"):
        raise unknown_name("value of units", units, ("standardised", "original"))
    return fit.original if units == "original" else fit.standardised
