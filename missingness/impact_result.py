"""What `impact` returns."""

from dataclasses import asdict, dataclass, field, fields
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from missingness.errors import unknown_name
from missingness.impact_estimates import Change, Estimate, Fit, Imputation, Sweep
from missingness.impact_settings import ImpactSettings
from missingness.settings import to_json

if TYPE_CHECKING:
    from collections.abc import Mapping

Units = Literal["standardised", "original"]


@dataclass(frozen=True)
class ImpactResult:
    """One regression under each treatment of its holes. `str(result)` gives the conclusion.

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
    notes: tuple[str, ...]
    warnings: tuple[str, ...] = field(repr=False)
    complete_cases: Fit | None = field(repr=False)
    joint: Fit = field(repr=False)
    sweeps: tuple[Sweep, ...] = field(repr=False)
    imputations: tuple[Imputation, ...] = field(repr=False)
    settings: ImpactSettings = field(repr=False, hash=False)
    data: pd.DataFrame = field(repr=False, compare=False)

    @property
    def fits(self) -> tuple[Fit, ...]:
        """Complete cases, the joint model, then the selection models."""
        selection = (fit for sweep in self.sweeps for fit in sweep.fits if fit.odds != 1)
        return tuple(fit for fit in (self.complete_cases, self.joint, *selection) if fit)

    @property
    def inference_data(self) -> "Mapping[str, Any]":
        """The ArviZ data of each model, on the standardised scale."""
        return {fit.model: fit.inference_data for fit in self.fits}

    @property
    def imputed(self) -> pd.DataFrame:
        """A line for each hole. `row` is its position in `data`, counted from 0."""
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
            "settings": vars(self.settings),
            "message": str(self),
        }
        return dict(to_json(content))

    def __str__(self) -> str:
        return "\n".join([self.summary, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        level = f"{self.settings.interval * 100:g}%"
        table = pd.DataFrame(
            {
                f"{fit.model}, {units}": {
                    each.term: f"{each.mean:.3g} ({each.lower:.3g} to {each.upper:.3g})"
                    for each in getattr(fit, units)
                }
                for units in ("standardised", "original")
                for fit in (self.complete_cases, self.joint)
                if fit
            }
        )
        after = (f"Posterior means, with {level} intervals.", *self.notes)
        # The classes keep notebooks from reading a $ in a column name as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self.summary)}</strong></p>{table.to_html(border=0)}"
            f"{''.join(f'<p>{escape(text)}</p>' for text in after)}</div>"
        )


def estimates_in(fit: Fit, units: Units) -> tuple[Estimate, ...]:
    if units not in ("standardised", "original"):
        raise unknown_name("value of units", units, ("standardised", "original"))
    return fit.original if units == "original" else fit.standardised
