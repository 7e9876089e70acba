"""The forest plot and the sensitivity plot of an `impact` result."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from missingness.errors import MissingnessError, unknown_name
from missingness.model.estimates import ModelFit, Sweep
from missingness.model.table import Array
from missingness.report.canvas import BLUE, GREY, VERMILION, shorten, shorten_all
from missingness.results.impact import ImpactResult, Units, estimates_in
from missingness.wording.numbers import format_odds

# Okabe and Ito's colours. Each model also has its own marker.
ORANGE, GREEN = "#e69f00", "#009e73"
TERMS_SHOWN = 4
LONGEST_NAME = 40


def forest_plot(result: ImpactResult, units: Units = "standardised") -> Figure:
    """Each coefficient under complete cases and the joint model, and its span over the sweeps."""
    terms = [each.term for each in result.joint.standardised[1:]]
    figure = Figure(figsize=(7.5, 1.8 + 0.48 * len(terms)), layout="constrained")
    axes = figure.add_subplot()
    places = np.arange(len(terms))
    for fit, name, colour, marker, offset in (
        (result.complete_cases, "Complete cases", ORANGE, "s", -0.24),
        (result.joint, "Joint model", BLUE, "o", 0.0),
    ):
        if fit is not None:
            mean, lower, upper = _figures([fit], units)[:, 0, 1:]
            axes.hlines(places + offset, lower, upper, color=colour, linewidth=2)
            label = f"{name} ({fit.rows:,} rows)"
            axes.plot(mean, places + offset, marker, color=colour, label=label)
    if fits := [fit for sweep in result.sweeps for fit in sweep.fits if fit.odds != 1]:
        _, lower, upper = _figures(fits, units)
        span = (lower.min(axis=0)[1:], upper.max(axis=0)[1:])
        label = "Span of the selection models"
        axes.hlines(places + 0.24, *span, color=GREEN, linestyle=(0, (2, 1)), label=label)
    axes.set_yticks(places, shorten_all(terms, LONGEST_NAME), parse_math=False)
    axes.set_ylim(len(terms) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    scale = "Standardised coefficient" if units == "standardised" else "Coefficient per unit"
    axes.set_xlabel(f"{scale}, with its {_level(result)} interval")
    axes.set_title(
        f"Effects on {shorten(result.settings.target, LONGEST_NAME)}", loc="left", parse_math=False
    )
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    return figure


def sensitivity_plot(result: ImpactResult, terms: Sequence[str] | None = None) -> Figure:
    """Each coefficient against the strength of selection, with a column of panels for each sweep.

    By default it shows the four terms that tip soonest or move most.
    """
    if not result.sweeps:
        raise MissingnessError("No column was swept, so there is no sensitivity to plot.")
    known = [each.term for each in result.joint.standardised]
    shown = [terms] if isinstance(terms, str) else list(terms or _most_sensitive(result))
    for term in shown:
        if term not in known:
            raise unknown_name("term", term, known)
    size = (max(6.0, 1.2 + 3.2 * len(result.sweeps)), 1.6 + 1.7 * len(shown))
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(
        len(shown), len(result.sweeps), sharex="col", sharey="row", squeeze=False
    )
    for term, panels in zip(shown, grid, strict=True):
        panels[0].set_ylabel(textwrap.fill(shorten(term, LONGEST_NAME), 20), parse_math=False)
        for sweep, axes in zip(result.sweeps, panels, strict=True):
            _draw_sweep(axes, result, sweep, known.index(term))
    for sweep, top, bottom in zip(result.sweeps, grid[0], grid[-1], strict=True):
        top.set_title(
            f"Missing values in {shorten(sweep.column)}", fontsize="medium", parse_math=False
        )
        label = textwrap.fill(f"Odds of being missing, for {sweep.step}", 38, max_lines=3)
        bottom.set_xlabel(label, parse_math=False)
    keys = {
        line.get_label(): line for axes in grid.flat for line in axes.get_legend_handles_labels()[0]
    }
    figure.legend(
        handles=keys.values(), loc="outside lower center", ncols=3, frameon=False, fontsize="small"
    )
    return figure


def _draw_sweep(axes: Axes, result: ImpactResult, sweep: Sweep, place: int) -> None:
    grid = sorted([*(fit.odds or 1 for fit in sweep.fits), *sweep.failed])
    fitted = np.array([odds not in sweep.failed for odds in grid])
    # A fit that did not converge leaves a gap.
    mean, lower, upper = figures = np.full((3, len(grid)), np.nan)
    figures[:, fitted] = _figures(sweep.fits, "standardised")[:, :, place]
    steps = np.log(grid)
    label = f"{_level(result)} interval"
    axes.fill_between(steps, lower, upper, color=BLUE, alpha=0.2, linewidth=0, label=label)
    axes.plot(steps, mean, "o-", color=BLUE, markersize=4, label="Standardised coefficient")
    axes.axhline(0, color=GREY, linewidth=0.8)
    term = result.joint.standardised[place].term
    for tip in result.tipping_points:
        if (tip.column, tip.term) == (sweep.column, term) and not tip.borderline:
            axes.axvline(math.log(tip.odds or 1), color=VERMILION, ls="--", label="Tipping point")
    axes.set_xticks(steps, map(format_odds, grid))
    axes.spines[["top", "right"]].set_visible(False)


def _most_sensitive(result: ImpactResult) -> list[str]:
    means = _figures([fit for sweep in result.sweeps for fit in sweep.fits], "standardised")[0]
    estimates = zip(result.joint.standardised[1:], np.ptp(means, axis=0)[1:], strict=True)
    movement = {each.term: moved / each.sd for each, moved in estimates}
    tipped = [tip.term for tip in result.tipping_points if not tip.borderline]
    ranked = sorted(movement, key=lambda term: -movement[term])
    return list(dict.fromkeys([*tipped, *ranked]))[:TERMS_SHOWN]


def _figures(fits: Sequence[ModelFit], units: Units) -> Array:
    """The means, lower ends and upper ends, each by fit and term."""
    table = [[(e.mean, e.lower, e.upper) for e in estimates_in(fit, units)] for fit in fits]
    return np.moveaxis(np.array(table), 2, 0)


def _level(result: ImpactResult) -> str:
    return f"{result.settings.interval * 100:g}%"
