"""The two tests."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from missingness.api.calls import taking, warn
from missingness.engines import mi_mcar as mcar_engine
from missingness.engines import mi_us as us_engine
from missingness.engines.core.eligibility import Engine, examine
from missingness.model.entries import parted
from missingness.model.plain import Name
from missingness.options import McarOptions, MethodOptions, UsOptions
from missingness.results import Result
from missingness.sources.reading.tables import read_table
from missingness.verdict.decision import decide


@taking(McarOptions)
def mi_mcar(data: Any, **options: Any) -> Result:
    """Test whether the missing values in `data` depend on anything observed.

    The methods "refit" and "paper" take neither `given` nor `group`, and they alone take the
    options after `method`. A model is a built-in name or a scikit-learn estimator.

    >>> missingness.mi_mcar(credit).findings[0].related_to
    ('Job', 'Status')
    """
    result = run_test(data, McarOptions.parse(options))
    warn(result.warnings)
    return result


@taking(UsOptions)
def mi_us(data: Any, target: Name, **options: Any) -> Result:
    """Test whether missing values say something about `target` that the observed data does not.

    >>> missingness.mi_us(credit, "Status").findings[0].column
    'Income'
    """
    result = run_test(data, UsOptions.parse({"target": target, **options}))
    warn(result.warnings)
    return result


def run_test(data: Any, settings: MethodOptions) -> Result:
    """Run the test that `settings` describes, and leave its warnings to the caller."""
    table, settings = read_table(data, settings)
    return decide(table, settings, partial(examine, engine=_engine(settings)))


def run_tests(data: Any, options: Mapping[str, Any]) -> dict[str, Result]:
    """MI-MCAR, and MI-US if `options` has a target. Each takes the options that apply to it."""
    if options.get("target") is None:
        return {"mi_mcar": run_test(data, McarOptions.parse(options))}
    # With a target, `learner` is the model of the target, which MI-MCAR does not have.
    own, others = parted(McarOptions.parse({"accept": options.get("accept")}).accept)
    for_mcar = McarOptions.parse({**options, "target": None, "learner": None, "accept": others})
    # MI-US goes first, so that a misspelt target is refused before any long work.
    second = run_test(data, UsOptions.parse({**options, "given": None, "accept": own}))
    return {"mi_mcar": run_test(data, for_mcar), "mi_us": second}


def _engine(settings: MethodOptions) -> Engine:
    if settings.method == "auto":
        return us_engine.run if settings.test == "mi_us" else mcar_engine.run
    # Imported here, since it brings in scikit-learn.
    from missingness.engines.refit.engine import run

    return run
