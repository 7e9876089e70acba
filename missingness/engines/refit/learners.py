"""From the `learner` and `mask_learner` options to models."""

from sklearn.base import is_classifier

from missingness.engines.refit.matrix import MOST_CLASSES, is_classes
from missingness.engines.refit.models.estimators import Boosting, Estimators
from missingness.engines.refit.models.learner import Learner
from missingness.engines.refit.models.linear import Linear
from missingness.engines.refit.models.stacked import Stacked
from missingness.errors import MissingnessError, import_extra
from missingness.settings import Estimator
from missingness.table import Column, Kind

Choice = str | Estimator | None


def make_learner(choice: Choice, rows: int, side: int = 0, pixels: tuple[int, ...] = ()) -> Learner:
    """The CNN needs the `side` of the image, and the `pixels` whose holes are tested."""
    if not isinstance(choice, str):
        return Estimators(choice, choice)
    if choice in ("linear", "logistic"):
        return Linear()
    if choice == "stacked":
        return Stacked()
    if choice == "boosting":
        return Boosting(rows)
    import_extra("torch", "neural")
    from missingness.engines.refit.models import neural

    if choice == "cnn":
        return neural.Convolutional(side, pixels)
    return neural.Made() if choice == "made" else neural.Mixture()


def predicts_classes(choice: Choice, target: Column) -> bool:
    """A built-in model follows the target. The caller's own is taken for what it is."""
    if isinstance(choice, str):
        return is_classes(target)
    name, numeric = type(choice).__name__, target.kind in (Kind.NUMBER, Kind.TIME)
    if hasattr(choice, "predict_proba"):
        if numeric and len(target.levels) > MOST_CLASSES:
            raise MissingnessError(
                f"The learner {name} is a classifier, and the target {target.name} is a number "
                f"with {len(target.levels):,} values. Pass a regressor."
            )
        return True
    if is_classifier(choice) or (not numeric and len(target.levels) > 2):
        raise MissingnessError(
            f"The learner {name} gives no probabilities for the classes of {target.name}. "
            "Pass a classifier with predict_proba."
        )
    return False
