"""Values and conditions in the table's own words and units."""

import datetime
from collections.abc import Sequence

from missingness.model.segment import (
    Condition,
    Feature,
    Labels,
    LinearPredictor,
    Missing,
    Range,
    Segment,
    Slope,
    Value,
    Withheld,
)
from missingness.model.text import join_names
from missingness.wording.numbers import percents, write_numbers

LONGEST_LABEL = 40
LISTED_VALUES = 3
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
NOT_SHOWN = "(not shown)"


def subject(feature: Feature) -> str:
    zone = f" ({_zone(feature)})" if feature.zone else ""
    return f"the {feature.part} of {feature.column}{zone}" if feature.part else str(feature.column)


def write_where(where: Segment | LinearPredictor) -> str:
    if isinstance(where, LinearPredictor):
        return f"several weak signs add up ({write_terms(where)})"
    return " and ".join(
        f"{subject(each.feature)} is {write_condition(each)}" for each in where.conditions
    )


def write_terms(predictor: LinearPredictor) -> str:
    terms = (
        f"{'high' if term.rises else 'low'} {subject(term.feature)}"
        if isinstance(term, Slope)
        else f"{subject(term.feature)} {write_condition(term)}"
        for term in predictor.terms
    )
    return join_names(terms, most=6)


def write_condition(condition: Condition) -> str:
    """What follows "is"."""
    if isinstance(condition, Missing):
        return "filled" if condition.negated else "missing"
    if isinstance(condition, Range):
        return _write_range(condition)
    if condition.negated and 1 < len(condition.values) <= LISTED_VALUES:
        return f"none of {join_names(write_values(condition.feature, condition.values))}"
    return "not " * condition.negated + _write_labels(condition)


def write_values(feature: Feature, values: Sequence[Value], exactly: bool = True) -> list[str]:
    """Values as their owner would write them. An estimate is not written `exactly`."""
    numbers = [each for each in values if isinstance(each, int | float)]
    if feature.part:
        is_day = feature.part == "weekday"
        return [WEEKDAYS[int(each)] if is_day else f"{each:02d}:00" for each in numbers]
    if len(numbers) == len(values):
        if exactly and all(abs(each) < 1e15 and each % 1 == 0 for each in numbers):
            numbers = [int(each) for each in numbers]
        return [*map(str, numbers)] if exactly else write_numbers(*numbers)
    times = [each for each in values if isinstance(each, datetime.datetime)]
    has_seconds = any(each.second or (exactly and each.microsecond) for each in times)
    precision = "minutes" if not has_seconds else "auto" if exactly else "seconds"

    def write(value: Value) -> str:
        if isinstance(value, Withheld):
            return f"a value {NOT_SHOWN}"
        if isinstance(value, str):
            return repr(
                value if len(value) <= LONGEST_LABEL else value[: LONGEST_LABEL - 3] + "..."
            )
        if isinstance(value, datetime.datetime):
            clock = value.replace(tzinfo=None).isoformat(" ", precision)
            return f"{clock} {_zone(feature)}".rstrip()
        return str(value)

    return [*map(write, values)]


def write_value(value: Value) -> str:
    return write_values(Feature(""), [value])[0]


def _zone(feature: Feature) -> str:
    return "local time" if feature.zone == "local" else feature.zone


def _write_labels(labels: Labels) -> str:
    count = len(labels.values)
    if count > 1 and all(isinstance(each, Withheld) for each in labels.values):
        return f"one of {count:,} values {NOT_SHOWN}"
    texts = write_values(labels.feature, labels.values[:LISTED_VALUES])
    if count > LISTED_VALUES:
        return f"one of {count:,} values (such as {join_names(texts)})"
    return " or ".join([", ".join(texts[:-1]), texts[-1]] if len(texts) > 1 else texts)


def _write_range(span: Range) -> str:
    ends = [each for each in (span.low, span.high) if each is not None]
    if any(isinstance(each, Withheld) for each in ends):
        places = [each.place for each in ends if isinstance(each, Withheld)]
        if None in places:
            return f"{'outside' if span.negated else 'in'} a range {NOT_SHOWN}"
        first, last = percents(*(each or 0.0 for each in places))
        side = "outside" if span.negated else "in"
        return f"{side} the stretch from {first} to {last} of its values"
    texts = write_values(span.feature, ends)
    first, last = texts[0], texts[-1]
    if span.feature.part == "hour":
        return f"{'outside' if span.negated else 'from'} {first} to {last[:2]}:59"
    less, more = ("earlier", "later") if isinstance(ends[0], datetime.date) else ("less", "more")
    if span.negated:
        return f"{less} than {first} or {more} than {last}"
    if span.low is None:
        return f"{last} or {less}"
    return f"{first} or {more}" if span.high is None else f"from {first} to {last}"
