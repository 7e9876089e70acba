"""What a model can bear of one column."""

from dataclasses import dataclass

from missingness.model.plain import Name


@dataclass(frozen=True)
class Limit:
    """Without any of its values, the model has this `loss`, and a share of predictions `changed`.

    It has the `rate` of missing values now, and may have `max_rate`. If the model raises an
    `error` on one, it bears no more.
    """

    column: Name
    loss: float
    changed: float
    rate: float
    max_rate: float
    error: str | None = None
