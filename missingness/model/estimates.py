"""Frozen records of what the models of `impact` estimated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from missingness.model.notes import Note
from missingness.model.plain import Name

HIGHEST_R_HAT, LOWEST_ESS = 1.01, 400
HIGHEST_OTHER_R_HAT, LOWEST_OTHER_ESS = 1.05, 100

Side = Literal["positive", "negative", "unclear"]


@dataclass(frozen=True)
class Diagnostics:
    """The worst figures over the target's coefficients, and over all other parameters."""

    r_hat: float
    ess: float
    other_r_hat: float
    other_ess: float
    divergences: int

    @property
    def faults(self) -> list[Note]:
        """Why the draws cannot be trusted. A figure that is NaN fails its check."""
        checks = {
            "r_hat": self.r_hat <= HIGHEST_R_HAT,
            "ess": self.ess >= LOWEST_ESS,
            "other_r_hat": self.other_r_hat <= HIGHEST_OTHER_R_HAT,
            "other_ess": self.other_ess >= LOWEST_OTHER_ESS,
            "divergences": not self.divergences,
        }
        return [Note(kind, figure=getattr(self, kind)) for kind in checks if not checks[kind]]


@dataclass(frozen=True)
class Estimate:
    """A coefficient's posterior mean and standard deviation, and its equal-tailed interval."""

    term: str
    mean: float
    sd: float
    lower: float
    upper: float

    @property
    def side(self) -> Side:
        return "positive" if self.lower > 0 else "negative" if self.upper < 0 else "unclear"


@dataclass(frozen=True)
class ModelFit:
    """One model that converged, with the intercept first among its estimates.

    In a selection model, a step up in `column` multiplies the odds of a hole there by `odds`.
    """

    model: str
    rows: int
    standardised: tuple[Estimate, ...]
    original: tuple[Estimate, ...]
    diagnostics: Diagnostics
    inference_data: Any = field(repr=False, compare=False)
    column: Name | None = None
    odds: float | None = None


@dataclass(frozen=True)
class Sweep:
    """The selection models of one column, by rising odds, with the joint model at odds of 1.

    `step` describes the rows whose odds are multiplied. `failed` lists the odds at which the
    sampler did not converge.
    """

    column: Name
    fits: tuple[ModelFit, ...]
    failed: tuple[float, ...]
    step: str = ""


@dataclass(frozen=True)
class Change:
    """A term whose interval lies on the side `joint` in the joint model, and `other` in another.

    The other is complete cases or, at a tipping point, the selection model of `column` at `odds`.
    A `borderline` change is no larger than the sampler's own noise.
    """

    term: str
    joint: Side
    other: Side
    borderline: bool
    column: Name | None = None
    odds: float | None = None


@dataclass(frozen=True)
class Imputation:
    """The joint model's belief about one hole, in the column's own units.

    A number has a `mean`, `sd` and interval. A category, or a number with two values, has its
    likeliest `level` and the `probability` of that.
    """

    row: int
    column: Name
    mean: float | None = None
    sd: float | None = None
    lower: float | None = None
    upper: float | None = None
    level: str | None = None
    probability: float | None = None


@dataclass(frozen=True)
class Analysis:
    """The engine's part. `steps` has each sweep's `step`, and `warnings` name the absent models."""

    complete_cases: ModelFit | None
    joint: ModelFit
    sweeps: tuple[Sweep, ...]
    changes: tuple[Change, ...]
    tipping_points: tuple[Change, ...]
    resized: tuple[str, ...]
    imputations: tuple[Imputation, ...] = ()
    steps: Mapping[Name, Note] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()

    @property
    def turned(self) -> list[str]:
        """The terms whose conclusion changes by more than the sampler's noise."""
        found = (*self.changes, *self.tipping_points)
        return [*dict.fromkeys(each.term for each in found if not each.borderline)]

    @property
    def is_complete(self) -> bool:
        return self.complete_cases is not None and self.complete_cases.rows == self.joint.rows

    @property
    def depends(self) -> bool | None:
        """Whether the conclusion depends on the holes. None if an absent model leaves that open."""
        if self.turned or self.resized:
            return not self.is_complete
        is_open = self.complete_cases is None or any(each.failed for each in self.sweeps)
        return None if is_open else False
