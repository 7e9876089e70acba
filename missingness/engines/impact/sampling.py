"""Drawing from a model with nutpie's NUTS, and checking the draws with ArviZ."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from missingness.engines.impact.density import Density, density_of, import_bayes
from missingness.engines.impact.models import Model
from missingness.model.estimates import Diagnostics
from missingness.model.table import Array

CHAINS = 2
WARM_UP = 200
DRAWS_FOR_CATEGORIES = 400


@dataclass(frozen=True)
class Effort:
    """A run of NUTS, whose paths have under 2 ** `depth` steps. `length` multiplies the draws."""

    acceptance: float
    depth: int = 10
    length: int = 1


# Where the whitening fits, seven steps cross the posterior, but NUTS would double them to be sure.
QUICK = Effort(acceptance=0.7, depth=3)
USUAL = Effort(acceptance=0.8)
CAREFUL = Effort(acceptance=0.95, length=3)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Standardised draws. `chances` is the chance of each candidate among its rivals."""

    inference_data: Any = field(repr=False)
    diagnostics: Diagnostics
    chances: Array | None

    def draws(self, variable: str) -> Array:
        """The chains end to end, a row for each draw."""
        return np.concatenate(self.inference_data.posterior[variable].values)


def sample(model: Model, draws: int, seed: int, impute: bool = False) -> Posterior:
    """Sample until the checks pass or the attempts run out. The caller reads the checks."""
    with density_of(model.data, model.answers) as density:
        for trace in _attempts(model, density, draws, seed):
            points = trace.posterior["point"].values
            data = _inference_data(model, points, trace.sample_stats, impute)
            diagnostics = _diagnose(data)
            if not diagnostics.faults:
                break
        chances = None
        if impute:
            every = np.concatenate(points)
            spaced = every[:: max(len(every) // DRAWS_FOR_CATEGORIES, 1)]
            chances = np.asarray(sum(density(point)[2] for point in spaced)) / len(spaced)
    return Posterior(data, diagnostics, chances)


def _attempts(model: Model, density: Density, draws: int, seed: int) -> Iterator[Any]:
    seeds = map(int, np.random.SeedSequence(seed).generate_state(5))
    for effort in (QUICK, USUAL):
        trace = _run_nuts(model, density, effort, draws, next(seeds))
        yield trace
        if not trace.sample_stats["diverging"].any():
            # Among many coefficients, one R-hat is often high by chance. More chains settle that.
            more = _run_nuts(model, density, effort, draws, next(seeds))
            yield import_bayes("arviz").concat(trace, more, dim="chain")
    yield _run_nuts(model, density, CAREFUL, draws, next(seeds))


def _run_nuts(model: Model, density: Density, effort: Effort, draws: int, seed: int) -> Any:
    shift, matrix = model.whitening()
    transposed = matrix.T.tocsr()

    def logp(white: Array) -> tuple[float, Array]:
        value, gradient, _ = density(shift + matrix @ white)
        return float(value), transposed @ gradient

    def expander(*_: int) -> Callable[[Array], dict[str, Array]]:
        return lambda white: {"point": shift + matrix @ white}

    compiled = import_bayes("nutpie.compiled_pyfunc").from_pyfunc(
        len(shift),
        lambda: logp,
        expander,
        [np.dtype(np.float64)],
        [shift.shape],
        ["point"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-2, 2, len(shift)),
    )
    # The chains share one compiled function, so they take turns.
    sampler = import_bayes("nutpie").sample(
        compiled,
        draws=effort.length * draws,
        tune=effort.length * WARM_UP,
        chains=CHAINS,
        cores=1,
        seed=seed,
        target_accept=effort.acceptance,
        maxdepth=effort.depth,
        save_warmup=False,
        progress_bar=False,
        blocking=False,
    )
    try:
        return sampler.wait()
    except BaseException:
        # Left to itself, nutpie answers Ctrl-C with the draws so far.
        sampler.cancel()
        raise


def _inference_data(model: Model, points: Array, statistics: Any, impute: bool) -> Any:
    design, terms = model.design, len(model.design.terms)
    ends = np.cumsum([terms, len(model.labels) - terms, len(model.sigmas)])
    coefficients, others, log_sigmas, numbers = np.split(points, ends, axis=2)
    holes = [
        f"{design.variables[at].name}, row {design.positions[row]}"
        for row, at in model.candidates.numbers
    ]
    parts = {
        "coefficient": (coefficients, "term", design.terms),
        "other_coefficient": (others, "other_term", model.labels[terms:]),
        "sigma": (np.exp(log_sigmas), "equation", model.sigmas),
        "imputed": (numbers, "hole", holes if impute else ()),
    }
    parts = {name: part for name, part in parts.items() if part[2]}
    data = import_bayes("arviz").from_dict(
        posterior={name: values.copy() for name, (values, _, _) in parts.items()},
        coords={dimension: list(labels) for _, dimension, labels in parts.values()},
        dims={name: [dimension] for name, (_, dimension, _) in parts.items()},
    )
    data.add_groups(sample_stats=statistics)
    return data


def _diagnose(data: Any) -> Diagnostics:
    az = import_bayes("arviz")
    with np.errstate(all="ignore"):
        r_hat, ess = az.rhat(data), az.ess(data, method="bulk")
        tail = az.ess(data, method="tail", var_names=["coefficient"])
    others = [name for name in r_hat.data_vars if name != "coefficient"] or ["coefficient"]
    return Diagnostics(
        r_hat=float(np.max(r_hat["coefficient"].values)),
        ess=float(np.min([ess["coefficient"].values, tail["coefficient"].values])),
        other_r_hat=float(np.max(np.concatenate([r_hat[name].values for name in others]))),
        other_ess=float(np.min(np.concatenate([ess[name].values for name in others]))),
        divergences=int(data.sample_stats["diverging"].sum()),
    )
