"""How often a gate would have woken its owner, and what it would have caught."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from missingness.model.plain import Name
from missingness.model.text import joined
from missingness.options import MonitorOptions
from missingness.results.backtest import Period, Replay
from missingness.wording import notebook
from missingness.wording.numbers import percent
from missingness.wording.segments import write_value

ALARMS_SHOWN = 10


def present_backtest(
    periods: Sequence[Period], untested: int, gaps: int, settings: MonitorOptions
) -> Replay:
    failed = [each for each in periods if not each.result.passed]
    summary = "Backtest: no period had enough rows and enough history to be tested."
    if periods:
        first, last = (write_value(each.period) for each in (periods[0], periods[-1]))
        summary = (
            f"Backtest: {len(failed):,} of {len(periods):,} periods would have failed "
            f"({percent(len(failed) / len(periods))}), from {first} to {last}."
        )
    new = [
        [x for x in each.failing if not before or x not in before.failing]
        for before, each in zip([None, *periods], periods, strict=False)
    ]
    if failed:
        count = sum(map(bool, new))
        summary += (
            f" New alarms: {count:,}. Periods in which one only went on: {len(failed) - count:,}."
        )
    if gaps:
        fate = "would have failed too" if settings.on_untested == "fail" else "would have warned"
        summary += f" Periods with no rows or too few, which {fate}: {gaps:,}."
    skipped = (
        f"Not tested: the first {untested:,} periods, with too little history or too few rows."
    )
    cautions = tuple(dict.fromkeys(x for each in periods[-1:] for x in each.result.warnings))
    notes = (*[skipped] * bool(untested), *cautions)
    found = Replay(periods=tuple(periods), settings=settings, summary=summary, notes=notes)
    alarms = [
        f"{write_value(each.period)}: {text}{_lasting(periods[at:], names)}"
        for at, each in enumerate(periods)
        for names, text in each.alarms_by_column
        if set(names) & set(new[at])
    ]
    latest = "The latest new alarms:" if len(alarms) > ALARMS_SHOWN else "Alarms:"
    sections = {
        latest: alarms[-ALARMS_SHOWN:],
        "Planted outages:": planted_lines(found),
        "Notes:": notes,
    }
    sections = {title: lines for title, lines in sections.items() if lines}
    return replace(
        found,
        warnings=cautions if periods else (summary,),
        message=joined([summary, *(joined([x, *sections[x]], "\n  - ") for x in sections)], "\n"),
        html=notebook.page(summary, notebook.lists(sections)),
    )


def _lasting(periods: Sequence[Period], names: Sequence[Name | None]) -> str:
    count = sum(1 for _ in takewhile(lambda each: set(names) & set(each.failing), periods))
    return f" It failed in {count:,} periods in a row." * (count > 1)


def planted_lines(backtest: Replay) -> list[str]:
    sizes: dict[tuple[float, float], list[bool]] = {}
    for each in sorted(backtest.planted, key=lambda each: (-each.loss, each.share)):
        sizes.setdefault((each.share, each.loss), []).append(each.found)
    return [
        (
            "All rows lose"
            if share == 1
            else f"A label with about {percent(share)} of the rows loses"
        )
        + f" {percent(loss)} of a column: found in {sum(found)} of {len(found)} periods."
        for (share, loss), found in sizes.items()
    ]
