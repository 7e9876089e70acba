"""Fitting every model of one call."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from missingness.engines.impact.density import compile_once
from missingness.engines.impact.design import Design, Variable
from missingness.engines.impact.estimates import summarise_fit, summarise_holes
from missingness.engines.impact.models import (
    Model,
    Priors,
    complete_case_model,
    joint_model,
    selection_model,
)
from missingness.engines.impact.sampling import Posterior, sample
from missingness.engines.impact.tipping import changes, tipping_points
from missingness.errors import MissingnessError
from missingness.impact_estimates import Change, Fit, Imputation, Sweep
from missingness.impact_settings import ImpactSettings
from missingness.settings import Name
from missingness.table import Kind
from missingness.verdict import join_names

SMALLEST_SHARE_SWEPT = 0.01


@dataclass(frozen=True)
class Analysis:
    """`warnings` name the models that are absent because they could not be fitted."""

    complete_cases: Fit | None
    joint: Fit
    sweeps: tuple[Sweep, ...]
    changes: tuple[Change, ...]
    tipping_points: tuple[Change, ...]
    imputations: tuple[Imputation, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def analyse(design: Design, settings: ImpactSettings, announce: Callable[[str], None]) -> Analysis:
    """Fit the models, and call `announce` before each step."""
    priors = Priors(settings.coefficient_prior, settings.sigma_prior)
    swept = _choose_sweep(design, settings.sweep)
    model = joint_model(design, settings.assume, priors)
    steps = itertools.count(1)
    total = 1 + (not design.complete.all()) + len(swept) * len(settings.odds)
    warnings = []

    def draw(title: str, model: Model, impute: bool = False) -> Posterior:
        announce(f"fitting {next(steps)} of {total}: {title}")
        return sample(model, settings.draws, settings.random_state, impute)

    def attempt(name: str, title: str, model: Model) -> Fit | None:
        posterior = draw(title, model)
        if faults := posterior.diagnostics.faults:
            warnings.append(f"Left out, since it did not converge: {title} ({join_names(faults)}).")
            return None
        return summarise_fit(name, model, posterior, settings.interval)

    compile_once(announce)
    posterior = draw("the joint model", model, impute=True)
    if faults := posterior.diagnostics.faults:
        raise MissingnessError(
            f"The joint model did not converge, so there is no answer: {join_names(faults)}. "
            f"Pass draws={4 * settings.draws}, or leave out a predictor that is mostly missing "
            "or that nearly repeats another."
        )
    joint = summarise_fit("joint", model, posterior, settings.interval)

    complete_cases = None
    if design.complete.all():
        complete_cases = replace(joint, model="complete_cases")
    elif (kept := int(design.complete.sum())) > len(design.terms):
        alone = complete_case_model(design, priors)
        complete_cases = attempt("complete_cases", "the complete-case model", alone)
    else:
        next(steps)
        warnings.append(
            f"Complete cases are left out: {kept} rows cannot fix {len(design.terms)} coefficients."
        )

    sweeps = []
    for variable in swept:
        # At odds of 1 the holes' equation factors out, which leaves the joint model.
        fits: dict[float, Fit | None] = {1.0: joint}
        for odds in settings.odds:
            fits[odds] = attempt(
                f"selection({variable.name}, odds={odds:g})",
                f"the selection model of {variable.name} at odds of {odds:g}",
                selection_model(model, variable, odds),
            )
        grid = sorted(fits)
        placed = [replace(fit, column=variable.name, odds=at) for at in grid if (fit := fits[at])]
        failed = tuple(odds for odds in grid if fits[odds] is None)
        sweeps.append(Sweep(variable.name, _describe_step(variable), tuple(placed), failed))

    tips = [tip for sweep in sweeps for tip in tipping_points(joint, sweep, settings.interval)]
    return Analysis(
        complete_cases=complete_cases,
        joint=joint,
        sweeps=tuple(sweeps),
        changes=tuple(changes(joint, complete_cases, settings.interval) if complete_cases else ()),
        tipping_points=tuple(sorted(tips, key=lambda tip: abs(np.log(tip.odds or 1)))),
        imputations=tuple(summarise_holes(model, posterior, settings.interval)),
        notes=tuple(_notes(design, swept, settings)),
        warnings=tuple(warnings),
    )


def _choose_sweep(design: Design, names: tuple[Name, ...] | None) -> list[Variable]:
    holed = sorted((each for each in design.variables if each.holes), key=lambda each: -each.holes)
    if names is None:
        fewest = SMALLEST_SHARE_SWEPT * len(design.values)
        return [each for each in holed if each.holes >= fewest] or holed[:1]
    by_name = {each.name: each for each in holed}
    if whole := [name for name in names if name not in by_name]:
        raise MissingnessError(f"{whole[0]!r} has no holes in the rows used. Take it out of sweep.")
    return [by_name[name] for name in names]


def _describe_step(variable: Variable) -> str:
    if variable.order is None:
        return "a value one standard deviation higher"
    if len(variable.order) == 2:
        return f"the value {variable.label(1)!r} rather than {variable.label(0)!r}"
    return f"any value other than {variable.label(variable.order[0])!r}"


def _notes(design: Design, swept: list[Variable], settings: ImpactSettings) -> list[str]:
    notes, target = [], design.target
    if target.order is not None:
        notes.append(f"The coefficients are log odds that {target.name} is {target.label(1)!r}.")
    references = [
        f"{each.label(each.order[0])!r} in {each.name}"
        for each in design.predictors
        if each.order is not None and each.column.kind is Kind.CATEGORY
    ]
    if references:
        notes.append(f"Categories are compared with {join_names(references)}.")
    if design.complete.any():
        spread = np.ptp(design.values[design.complete, 1:], axis=0)
        terms = zip((*design.terms[1:], *target.terms), spread, strict=True)
        if flat := [term for term, width in terms if not width]:
            notes.append(
                f"Constant in the complete cases, where only the prior speaks: {join_names(flat)}."
            )
    if passed := [each.name for each in design.variables if each.holes and each not in swept]:
        why = f", with under {SMALLEST_SHARE_SWEPT:.0%} missing" if settings.sweep is None else ""
        notes.append(f"Not swept{why}: {join_names(passed)}. The option sweep chooses the columns.")
    return notes
