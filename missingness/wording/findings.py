"""A finding's sentence, and the labels of its figures."""

from collections.abc import Collection, Sequence

from missingness.model.evidence import (
    Absence,
    Causes,
    Contrast,
    Dependence,
    Incident,
    Interval,
    Prediction,
    Rate,
    Shift,
)
from missingness.model.limits import FEWEST_ROWS
from missingness.model.plain import Name
from missingness.model.segment import LinearPredictor, Segment
from missingness.model.text import Text, join_names, say
from missingness.results.gate import Bar, Breakdown
from missingness.wording.numbers import percent, percents
from missingness.wording.segments import (
    LISTED_VALUES,
    subject,
    write_condition,
    write_terms,
    write_value,
    write_values,
    write_where,
)


def describe(dependence: Dependence, units: Collection[Name]) -> Text:
    """`units` are the columns whose values are people or units that repeat."""
    names, account = dependence.names, dependence.account
    match account:
        case Causes():
            text = describe_causes(names, account)
            if dependence.is_not_applicable:
                text += " So it is not applicable there, or else all of it was lost."
        case Shift():
            text = _describe_shift(names, account)
        case Contrast():
            text = _describe_contrast(names, account)
        case Absence(before):
            was = (
                "named the units"
                if before is None
                else f"was filled in {percent(1 - before)} of rows"
            )
            text = f"{names[0]} is absent from the table. In the baseline it {was}."
        case Prediction(searched):
            holes = f"where {join_names(names)} is missing"
            text = (
                f"{dependence.related_to[0]} is predicted better by knowing {holes} "
                "than with resampled missing values."
                if dependence.related_to
                else f"The other columns predict {holes} better than they do after shuffling."
            )
            if searched:
                text = say("{text} {method=auto} finds no pattern there to describe.", text=text)
    if dependence.apart:
        text = Text.of("Apart from the accepted rows: ", text)
    if incident := dependence.incident:
        text = Text.of(f"{_status(incident)}: ", text)
    for unit in (name for name in dependence.related_to if name in units):
        return say("{text} To count each {group} once, pass {group=}.", text=text, group=unit)
    return Text.of(text)


def _status(incident: Incident) -> str:
    since = write_value(incident.since)
    if not incident.is_new:
        return f"Ongoing since {since}"
    return f"New, and much worse than when it began on {since}" if incident.age else "New"


def describe_causes(names: Sequence[Name], account: Causes) -> str:
    if runs := account.runs:
        sizes = " to ".join(dict.fromkeys(f"{each:,}" for each in (runs.shortest, runs.longest)))
        return (
            f"{_who(names)} is missing in {runs.count:,} outages along {subject(runs.along)}, of "
            f"{sizes} rows each, which hold {percent(runs.share)} of its missing values. "
            f"The longest is where {write_where(runs.worst)}."
        )
    sentences: list[str] = []
    for cause in account.causes:
        inside, outside = cause.inside, cause.outside
        if account.is_given:
            (rate, usual), others = percents(inside.seen, inside.expected), percent(outside.seen)
            contrast = (
                f"; the accepted causes alone would give {usual} and {percent(outside.expected)}"
            )
        else:
            (others, rate), contrast = percents(outside.seen, inside.seen), ""
        known = f" that have {join_names(cause.columns)}" if cause.among_known else ""
        sentences.append(
            f"{'It is also' if sentences else f'{_who(names)} is'} missing in {_of(inside, rate)} "
            f"where {write_where(cause.where)}, "
            f"and in {_of(outside, others, 'others')}{known}{contrast}."
        )
    return " ".join(sentences)


def _of(rate: Rate, share: str, rows: str = "rows") -> str:
    """ "30% of rows", or for a few "3 of the 4 rows"."""
    count, holes = round(rate.rows), round(rate.rows * rate.seen)
    if count >= FEWEST_ROWS:
        return f"{share} of {'the ' * (rows == 'others')}{rows}"
    if count == 1:
        return f"{holes} of 1 {rows[:-1]}"
    return f"all {count} {rows}" if holes == count else f"{holes} of the {count} {rows}"


def breakdown(dependence: Dependence) -> Breakdown | None:
    share, account = f"share of {dependence.column} missing", dependence.account
    if isinstance(account, Causes) and account.cells:
        where = account.causes[0].where
        if isinstance(where, LinearPredictor):
            by, count = f"signs: {write_terms(where)}", len(account.cells)
            labels = [
                "fewest signs",
                *(f"step {at} of {count}" for at in range(2, count)),
                "most signs",
            ]
        else:
            by = join_names(subject(each.feature) for each in where.conditions)
            labels = [_cell_label(cell) for cell, _ in account.cells]
        return Breakdown(share, by, tuple(map(_bar, labels, (each for _, each in account.cells))))
    if isinstance(account, Shift) and account.sides:
        cause = account.cause
        if account.value is not None:
            share = f"share of rows where {dependence.column} is {write_value(account.value)}"
        sides = ["all rows"] if cause is None else [write_where(cause.where), "the others"]
        bars = (
            _bar(f"{side}, {batch}", interval)
            for side, pair in zip(sides, account.sides, strict=True)
            for batch, interval in zip(("baseline", "now"), pair, strict=True)
        )
        by = join_names([*(cause.columns if cause else ()), "batch"])
        return Breakdown(share, by, tuple(bars))
    if isinstance(account, Contrast):
        target = account.target.column
        measure = {
            "mean": f"mean of {target}",
            "error": f"average error in predicting {target}",
        }.get(account.measure) or f"share of rows where {_state(account)}"
        labels, by = ["missing", "filled in, similar rows"], str(dependence.column)
        if account.fewest:
            labels = [f"{account.fewest} or more missing", "fewer, similar rows"]
            by = join_names(dependence.names, most=3)
        pair = tuple(map(_bar, labels, (account.there, account.elsewhere)))
        return Breakdown(measure, by, pair, account.values is None)
    return None


def _bar(label: str, interval: Interval) -> Bar:
    return Bar(label, **vars(interval))


def _cell_label(cell: Segment | None) -> str:
    if cell is None:
        return "all others"
    return write_where(cell) if len(cell.conditions) > 1 else write_condition(cell.conditions[0])


def _who(names: Sequence[Name]) -> str:
    """ "a", or "a (with b and c)"."""
    return f"{names[0]} (with {join_names(names[1:], most=5)})" if len(names) > 1 else str(names[0])


def _describe_shift(names: Sequence[Name], shift: Shift) -> str:
    if shift.empty_for:
        return f"{_who(names)} has had no real value in any of {shift.empty_for + 1:,} periods."
    text = _describe_change(_who(names), shift)
    if shift.period is not None:
        text = f"In the period {write_value(shift.period)}, {text}"
    if shift.mix is not None and shift.cause is None:
        by, rate = shift.mix
        text += f" The mix of rows explains it: by their {by}, {percent(rate)} would be usual."
    if shift.replaced_by is not None:
        text += f" {write_value(shift.replaced_by)} has taken the place of the missing values."
    elif shift.has_vanished and not shift.overall.seen and not shift.cause:
        text += " They may have been filled or dropped upstream."
    if shift.since is not None:
        when = write_value(shift.since) + " at the latest" * shift.is_gradual
        text += f" It has been {'rising' if shift.is_gradual else 'so'} since {when}."
    if shift.left_out:
        periods = "period" if shift.left_out == 1 else "periods"
        text += f" The baseline leaves out {shift.left_out:,} unusual {periods}."
    return text


def _describe_change(who: str, shift: Shift) -> str:
    overall, state = shift.overall, "missing" if shift.value is None else write_value(shift.value)
    if (cause := shift.cause) is not None:
        now, before = percents(cause.inside.seen, cause.inside.expected)
        # Figures that differ by chance alone need no digits to tell them apart.
        elsewhere, usual = percent(cause.outside.seen), percent(cause.outside.expected)
        source = "expected" if shift.is_modelled else "baseline"
        source = "the baseline's commonest value" if shift.is_bound else source
        others = f", and in {_of(cause.outside, elsewhere, 'others')} ({source}: {usual})"
        return (
            f"{who} is {state} in {_of(cause.inside, now)} where {write_where(cause.where)} "
            f"({source}: {before}){others * bool(cause.outside.rows)}."
        )
    now, before = percents(overall.seen, shift.before)
    baseline = (
        "the baseline" if shift.until is None else f"the baseline up to {write_value(shift.until)}"
    )
    if shift.usual and len(ends := dict.fromkeys(map(percent, shift.usual))) > 1:
        baseline += f" ({' to '.join(ends)})"
    if not overall.seen:
        return f"{who} has no missing values, against {before} of rows in {baseline}."
    if not shift.before and shift.until is None and not shift.left_out:
        was = "had no missing values" if shift.value is None else "seldom or never was"
        return f"{who} is {state} in {now} of rows, and {was} in the baseline."
    bound = " for its commonest value" * shift.is_bound
    return f"{who} is {state} in {now} of rows, against {before} in {baseline}{bound}."


def _state(contrast: Contrast) -> str:
    assert contrast.classes is not None
    target, classes = contrast.target, contrast.classes.values
    labels = write_values(target, classes[:LISTED_VALUES], exactly=contrast.measure == "share")
    labels += ["another rare class"] * (len(classes) > LISTED_VALUES)
    return f"{target.column} is {'above ' * (contrast.measure == 'above')}{' or '.join(labels)}"


def _describe_contrast(names: Sequence[Name], contrast: Contrast) -> str:
    target, who = contrast.target.column, _who(names) if contrast.tested == "alone" else names[0]
    where, similar = f"where {who} is missing", "otherwise similar rows where it is filled in"
    if contrast.fewest:
        where = f"where {contrast.fewest} or more of them are missing"
        similar = "otherwise similar rows where fewer are"
    there, elsewhere = (
        percents(contrast.there.value, contrast.elsewhere.value)
        if contrast.values is None
        else write_values(contrast.target, contrast.values, exactly=False)
    )
    if contrast.measure == "error":
        how = "worse" if contrast.there.value > contrast.elsewhere.value else "better"
        text = (
            f"The other columns predict {target} {how} {where}: the average error is {there} "
            f"there, against {elsewhere} in {similar}."
        )
    elif contrast.measure == "mean":
        text = f"{target} averages {there} {where}, against {elsewhere} in {similar}."
    else:
        text = f"{_state(contrast)} in {there} of rows {where}, against {elsewhere} of {similar}."
    holes = f"Missing values in {join_names(names, most=5)}"
    if contrast.tested == "block":
        return (
            f"{holes} go together, and between them say something about {target}. "
            f"With these columns set aside, {text}"
        )
    if contrast.tested == "jointly" and len(names) > 1:
        return f"{holes} each say a little about {target}. Most of all, {text}"
    return text if contrast.among is None else f"Among rows that have {contrast.among}: {text}"
