"""The one PyMC model behind every fit.

All that differs between fits, sizes included, is data, so the model is compiled once. An absent
part, such as the selection equation of a joint model, is an empty array. The complete rows of
the logistic equations are added to it from outside, as `Answers`.
"""

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from missingness.engines.impact.answers import Answers
from missingness.errors import import_extra
from missingness.model.notes import Note
from missingness.model.table import Array

# From the coefficients, log sigmas and missing numbers, end to end, to the log density, its
# gradient, and the chance of each candidate among its rivals.
Density = Callable[[Array], list[Array]]

_in_use = threading.Lock()


def import_bayes(module: str) -> ModuleType:
    """A module of the bayes extra, without the notice of ArviZ's next version."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
        return import_extra(module, "bayes")


def compile_once(announce: Callable[[Note], None]) -> None:
    """Compile ahead of the first fit, so that the wait is announced."""
    with _in_use:
        if not _compiled.cache_info().currsize:
            for module in ("pymc", "nutpie"):
                import_bayes(module)
            announce(Note("compiling"))
            _compiled()


@contextmanager
def density_of(data: Mapping[str, Array], answers: Sequence[Answers]) -> Iterator[Density]:
    """The compiled model, holding `data` until the block ends."""
    with _in_use:
        model, density = _compiled()
        for name, value in data.items():
            model[name].set_value(np.asarray(value, dtype=model[name].dtype, order="C"))

        def whole(point: Array) -> list[Array]:
            value, gradient, chances = density(point)
            for each in answers:
                likelihood, slope = each.log_likelihood(point[each.slots])
                value += likelihood
                gradient[each.slots] += slope
            return [value, gradient, chances]

        yield whole


@cache
def _compiled() -> tuple[Any, Density]:
    pm, pt = import_bayes("pymc"), import_bayes("pytensor.tensor")
    model, chances = _model(pm, pt)
    point = pt.dvector("point")
    first = model["prior_sd"].shape[0]
    second = first + model["sigma_scale"].shape[0]
    parts = (point[:first], point[first:second], point[second:])
    logp, chances = import_bayes("pytensor").graph_replace(
        [model.logp(), *model.replace_rvs_by_values([chances])],
        dict(zip(model.value_vars, parts, strict=True)),
    )
    with model, warnings.catch_warnings():
        # Numba brings its own BLAS, and needs no C compiler.
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")
        density = pm.compile([point], [logp, pt.grad(logp, point), chances], mode="NUMBA")
        # Numba compiles at the first call, and remarks on array layouts that never occur.
        warnings.filterwarnings("ignore", ".*is faster on contiguous arrays")
        density(np.zeros(3 * len(model["prior_sd"].get_value())))
    density.trust_input = True
    return model, density


def _model(pm: Any, pt: Any) -> tuple[Any, Any]:
    def real(name: str, dimensions: int = 1) -> Any:
        return pm.Data(name, np.ones((2,) * dimensions))

    def index(name: str, dimensions: int = 1) -> Any:
        return pm.Data(name, np.zeros((2,) * dimensions, dtype=np.int64))

    def log_chance(log_odds: Any) -> Any:
        # A third of the time of softplus. The twos keep PyTensor from rewriting it as that.
        size = pt.abs(log_odds)
        return (log_odds - size) / 2 - pt.log(2 + 2 * pt.exp(-size)) + np.log(2)

    with pm.Model(check_bounds=False, model=None) as model:
        coefficients = pm.Normal("coefficients", 0.0, real("prior_sd"))
        sigma = pm.HalfCauchy("sigma", real("sigma_scale"))
        numbers = pm.Flat("numbers", shape=real("number_starts").shape)

        # A row times a column of weights is an equation's residual, or its log odds.
        pool = pt.concatenate([coefficients, np.array([-1.0, 0.0])])
        normal = pool[index("normal_slots", 2)] / sigma
        logistic = pool[index("logistic_slots", 2)]
        selection = pool[index("selection_slots")]

        squares = pt.sum((real("complete_root", 2) @ normal) ** 2)
        pm.Potential("complete_normal", -0.5 * squares - real("rows", 0) * pt.sum(pt.log(sigma)))
        curved = real("curvature", 2) @ pool[index("summarised_slots")]
        pm.Potential(
            "summarised_logistic",
            pt.sum(pool[model["summarised_slots"]] * (real("slope") - 0.5 * curved)),
        )

        blank = real("candidates", 2)
        filled = blank.ravel()[index("cells")].inc(numbers[index("cell_numbers")])
        filled = filled.reshape(blank.shape)
        sums = filled @ pt.concatenate([logistic, normal, real("tilt")[:, None]], axis=1)
        hole = real("candidate_seen", 2) @ selection + sums[:, -1]
        residuals = sums[:, logistic.shape[1] : -1]
        each = log_chance(real("hole_signs") * hole) - 0.5 * pt.sum(residuals**2, axis=1)
        owners = index("candidate_owners")
        asked = owners * sums.shape[1] + index("candidate_asked")
        each = each[owners].inc(log_chance(sums.ravel()[asked] * real("candidate_signs")))
        # A missing category is summed out, since NUTS takes no discrete parameter.
        rivals = each[index("rivals", 2)] + real("padding", 2)
        totals = pt.logsumexp(rivals, axis=1)
        pm.Potential("incomplete_rows", pt.sum(each * real("unrivalled")) + pt.sum(totals))
    return model, pt.exp(rivals - totals[:, None])
