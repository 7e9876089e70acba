"""Fitting every model of one call."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from missingness.engines.impact.density import compile_once
from missingness.engines.impact.design import Regression, Variable
from missingness.engines.impact.estimates import summarise_fit, summarise_holes
from missingness.engines.impact.models import (
    Model,
    Priors,
    complete_case_model,
    joint_model,
    selection_model,
)
from missingness.engines.impact.sampling import Posterior, sample
from missingness.engines.impact.tipping import changes, resized, tipping_points
from missingness.model.estimates import Analysis, ModelFit, Sweep
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name
from missingness.model.table import Kind
from missingness.options import ImpactOptions

SMALLEST_SHARE_SWEPT = 0.01


def analyse(
    design: Regression, settings: ImpactOptions, announce: Callable[[Note], None]
) -> Analysis:
    """Fit the models, and call `announce` before each step."""
    priors = Priors(settings.coefficient_prior, settings.sigma_prior)
    swept = _choose_sweep(design, settings.sweep)
    model = joint_model(design, settings.assume, priors)
    steps = itertools.count(1)
    total = 1 + (not design.complete.all()) + len(swept) * len(settings.odds)
    warnings = []

    def draw(title: Note, model: Model, impute: bool = False) -> Posterior:
        announce(Note("fitting", number=next(steps), total=total, title=title))
        return sample(model, settings.draws, settings.random_state, impute)

    def attempt(name: str, title: Note, model: Model) -> ModelFit | None:
        posterior = draw(title, model)
        if faults := posterior.diagnostics.faults:
            warnings.append(Note("unconverged", title=title, faults=faults))
            return None
        return summarise_fit(name, model, posterior, settings.interval)

    compile_once(announce)
    posterior = draw(Note("joint_model"), model, impute=True)
    if faults := posterior.diagnostics.faults:
        raise Refusal(Note("joint_unconverged", faults=faults, draws=4 * settings.draws))
    joint = summarise_fit("joint", model, posterior, settings.interval)

    complete_cases = None
    if design.complete.all():
        complete_cases = replace(joint, model="complete_cases")
    elif (kept := int(design.complete.sum())) > len(design.terms):
        alone = complete_case_model(design, priors)
        complete_cases = attempt("complete_cases", Note("complete_case_model"), alone)
    else:
        next(steps)
        warnings.append(Note("too_few_complete", rows=kept, terms=len(design.terms)))

    sweeps = []
    for variable in swept:
        # At odds of 1 the holes' equation factors out, which leaves the joint model.
        fits: dict[float, ModelFit | None] = {1.0: joint}
        for odds in settings.odds:
            fits[odds] = attempt(
                f"selection({variable.name}, odds={odds:g})",
                Note("selection_model", name=variable.name, odds=odds),
                selection_model(model, variable, odds),
            )
        grid = sorted(fits)
        placed = [replace(fit, column=variable.name, odds=at) for at in grid if (fit := fits[at])]
        failed = tuple(odds for odds in grid if fits[odds] is None)
        sweeps.append(Sweep(variable.name, tuple(placed), failed))

    tips = [tip for sweep in sweeps for tip in tipping_points(joint, sweep, settings.interval)]
    return Analysis(
        complete_cases=complete_cases,
        joint=joint,
        sweeps=tuple(sweeps),
        changes=tuple(changes(joint, complete_cases, settings.interval) if complete_cases else ()),
        tipping_points=tuple(sorted(tips, key=lambda tip: abs(np.log(tip.odds or 1)))),
        resized=tuple(resized(joint, complete_cases) if complete_cases else ()),
        imputations=tuple(summarise_holes(model, posterior, settings.interval)),
        steps={each.name: _step(each) for each in swept},
        notes=tuple(_notes(design, swept, settings)),
        warnings=tuple(warnings),
    )


def _choose_sweep(design: Regression, names: tuple[Name, ...] | None) -> list[Variable]:
    holed = sorted((each for each in design.variables if each.holes), key=lambda each: -each.holes)
    if names is None:
        fewest = SMALLEST_SHARE_SWEPT * len(design.values)
        return [each for each in holed if each.holes >= fewest] or holed[:1]
    by_name = {each.name: each for each in holed}
    if whole := [name for name in names if name not in by_name]:
        raise Refusal(Note("sweep_without_holes", name=whole[0]))
    return [by_name[name] for name in names]


def _step(variable: Variable) -> Note:
    """The rows whose odds of a hole a selection model multiplies."""
    if variable.order is None:
        return Note("step_of_number")
    if len(variable.order) == 2:
        return Note("step_of_flag", high=variable.label(1), low=variable.label(0))
    return Note("step_of_category", usual=variable.label(variable.order[0]))


def _notes(design: Regression, swept: list[Variable], settings: ImpactOptions) -> Iterator[Note]:
    target = design.target
    if target.order is not None:
        yield Note("log_odds_of", name=target.name, label=target.label(1))
    if references := [
        Note("label_in", label=each.label(each.order[0]), name=each.name)
        for each in design.predictors
        if each.order is not None and each.column.kind is Kind.CATEGORY
    ]:
        yield Note("references", labels=references)
    if design.complete.any():
        spread = np.ptp(design.values[design.complete, 1:], axis=0)
        terms = zip((*design.terms[1:], *target.terms), spread, strict=True)
        if flat := [term for term, width in terms if not width]:
            yield Note("only_prior", terms=flat)
    if passed := [each.name for each in design.variables if each.holes and each not in swept]:
        kind = "too_rare_to_sweep" if settings.sweep is None else "not_swept"
        yield Note(kind, columns=passed, share=SMALLEST_SHARE_SWEPT)
