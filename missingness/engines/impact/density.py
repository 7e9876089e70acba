"""The one PyMC model behind every fit.

All that differs between fits, sizes included, is data, so the model is compiled once. An absent
part, such as the selection equation of a joint model, is an empty array.
"""

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from missingness.errors import import_extra
from missingness.notes import Note
from missingness.table import Array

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
def density_of(data: Mapping[str, Array]) -> Iterator[Density]:
    """The compiled model, holding `data` until the block ends."""
    with _in_use:
        model, density = _compiled()
        for name, value in data.items():
            model[name].set_value(np.asarray(value, dtype=model[name].dtype, order="C"))
        yield density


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
        return -pt.softplus(-log_odds)

    with pm.Model(check_bounds=False, model=None) as model:
        coefficients = pm.Normal("coefficients", 0.0, real("prior_sd"))
        sigma = pm.HalfCauchy("sigma", real("sigma_scale"))
        numbers = pm.Flat("numbers", shape=real("number_starts").shape)

        # A row times a column of weights is an equation's residual, or its log odds.
        pool = pt.concatenate([coefficients, np.array([-1.0, 0.0])])
        normal = pool[index("normal_slots", 2)] / sigma
        logistic = pool[index("logistic_slots", 2)]
        selection = pool[index("selection_slots")]

        def answers(name: str, rows: Any, weights: Any) -> Any:
            log_odds = (rows @ weights).ravel()[index(f"{name}_asked")]
            return log_chance(log_odds * real(f"{name}_signs"))

        squares = pt.sum((real("complete_root", 2) @ normal) ** 2)
        pm.Potential("complete_normal", -0.5 * squares - real("rows", 0) * pt.sum(pt.log(sigma)))
        exact = pool[index("exact_slots", 2)]
        pm.Potential("complete_logistic", pt.sum(answers("complete", real("complete", 2), exact)))
        curved = real("curvature", 2) @ pool[index("summarised_slots")]
        pm.Potential(
            "summarised_logistic",
            pt.sum(pool[model["summarised_slots"]] * (real("slope") - 0.5 * curved)),
        )
        no_hole = -(real("complete_seen", 2) @ selection + real("complete_tilt"))
        pm.Potential("complete_selection", pt.sum(log_chance(no_hole)))

        blank = real("candidates", 2)
        filled = blank.ravel()[index("cells")].inc(numbers[index("cell_numbers")])
        filled = filled.reshape(blank.shape)
        hole = real("candidate_seen", 2) @ selection + filled @ real("tilt")
        each = log_chance(real("hole_signs") * hole) - 0.5 * pt.sum((filled @ normal) ** 2, axis=1)
        each = each[index("candidate_owners")].inc(answers("candidate", filled, logistic))
        # A missing category is summed out, since NUTS takes no discrete parameter.
        rivals = each[index("rivals", 2)] + real("padding", 2)
        totals = pt.logsumexp(rivals, axis=1)
        pm.Potential("incomplete_rows", pt.sum(each * real("unrivalled")) + pt.sum(totals))
    return model, pt.exp(rivals - totals[:, None])
