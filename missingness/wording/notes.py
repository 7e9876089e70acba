"""The sentence for each kind of `Note`. `text.say` explains the fields."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from missingness.errors import MissingnessError
from missingness.model.notes import Note, Refusal
from missingness.model.text import Text, say
from missingness.wording import impact_notes, refit_notes
from missingness.wording.numbers import percent
from missingness.wording.segments import write_value

LET_THROUGH = "If that is expected, pass {on_untested=warn}."
READING = {
    "renamed_field": "{name} is a field of {parent}; another column has the name {taken}.",
    "not_opened": "Not opened: the nested values in {columns:names} (lists, maps, JSON as text, "
    "documents keyed by ids, or fields too many or too deep). Only the column's own nulls count. "
    "To test the missing values inside, make columns of them.",
    "estimated_counts": "The number of missing values in {columns:names} is estimated from the "
    "sample, since the source compares some values in another way.",
    "copies": "Exact copies of another row counted once: {count:,}.",
    "rows_without_target": "Rows left out because {name} is missing: {count:,}.",
    "sampled": "A sample of {count:,} of the {rows:,} rows was {use}; {max_rows=all} uses every "
    "row.",
    "sighting": "{value} in {name} ({count:,})",
    "counted": "Counted as missing: {sightings:names}. To keep a value, pass {not_missing=}.",
    "doubted": "Kept as a value, though it may stand for a missing one: {sightings:names}."
    "{outcome} To count it, pass {missing_values=}. To keep it, pass {not_missing=}.",
    "held": "{values:names} in {name}",
    "counted_in_baseline": "Counted as missing: {sightings:names}.",
    "counted_before": "Counted as missing, as in the earlier data: {sightings:names}.",
    "unwatched": "Read as a value, as in this older baseline: {sightings:names}. More of it would "
    "go unseen, so fit the baseline again.",
    "no_outcome": "",
    "same_verdict": " Counting it would not change the verdict.",
    "would_fail": " Counting it would make the check fail.",
    "would_pass": " Counting it would make the check pass.",
    "entry_expired": "The entry that accepted {name} held until {until}.",
    "entry_outdated": "The entry for {name} held until {until}. It still covers the tested period, "
    "but none after that day.",
    "entry_ended": "The incident that was accepted for {name} since {since} has ended, so its "
    "entry can go.",
    "entry_rate": "{name} has passed the ceiling of its entry: {share}, against a max_rate of "
    "{most:g}.",
    "entry_only_nulls": "The entry for {name} excuses only nulls. Blank text or a placeholder "
    "counts as missing there, which a model would take for a value.",
    "entry_effect": "{name} has passed the ceiling of its entry: an effect of {effect:.2g}, "
    "against a max_effect of {most:g}.",
}
OBSTACLES = {
    "no_rows": f"The table has no rows. {LET_THROUGH}",
    "few_rows": "The table has only {rows} rows, and a test needs {fewest}. " + LET_THROUGH,
    "few_targets": "The target {name} is known in {known} of {rows:,} rows, and a test needs "
    "{fewest}. " + LET_THROUGH,
    "constant_target": "The target {name} has the same value in every row. " + LET_THROUGH,
    "empty_group": "The group column {name} is filled in {filled} of {rows:,} rows. " + LET_THROUGH,
    "few_units": "The group column {name} names only {units} units, and a test needs {fewest}. "
    "Leave group out to treat it as a possible cause, or pass {on_untested=warn}.",
    "filled_in": "{name} is filled in {filled} of {rows:,} rows",
    "too_empty": "{states:names}: too empty to test. If that is expected, pass {exclude=}, or "
    "pass {on_untested=warn}.",
    "too_many_to_test": "{count:,} columns have missing values, and the limit is {limit:,}. Pass "
    "{columns=} to choose whose missing values are tested.",
}
UNTESTED = {
    "not_tested": "Not tested: {columns:names} ({why}).",
    "few_holes": "under {fewest} missing values",
    "nothing_known_beside": "no other column that could explain them is known in those rows",
    "shadowed": "too few of its missing values can be told from those of other columns",
    "group_has_holes": "Not tested: the group column {name}, which is missing in {holes:,} of "
    "{rows:,} rows. Each of them counts as a unit of its own. If that is expected, list the "
    "columns to test in columns.",
}
GIVEN = {
    "given_ids": "given has {name!r}, whose values can explain nothing: it holds ids, free text "
    "or lists. Accept a column whose values repeat, or leave it out.",
    "given_everything": "Every column that could explain the missing values in {name} is accepted, "
    "so they cannot fail this check. Accept fewer, or watch their rate with a baseline.",
    "given_too_fine": "The causes accepted for {name} set most rows apart from all others, so a "
    "new fault can go unseen. Accept a column with fewer values, or test more rows at once.",
    "given_no_clock": "given has {cause!r}, but {name!r} is not a timestamp, so it has no {part}. "
    "Convert it to a timestamp, or accept all of it as {name!r}.",
}
TARGET = {
    "leakage": "{name} all but determines {target}, so the missing values have nothing left to say "
    "about it. If {name} is derived from it, pass {exclude=}.",
    "also_suspect": "Also suspect, and not examined further: {columns:names}.",
    "too_many_classes": "The target {name!r} has {labels:,} different labels in {rows:,} rows. "
    "Classes must repeat, and the limit is {limit:,}. Group them into fewer, or convert a column "
    "of numbers.",
}
SUGGEST = {
    "holes_cluster": "Rows repeat {group}, and the missing values cluster in it. {group=} counts "
    "each {group} as one unit, so that shared missing values are not taken for evidence.",
    "row_id": "The order of loading, as {name} shows it, explains an alarm. Excluding {name} "
    "accepts that, and also hides any later outage that only it would show.",
    "many_causes": "The missing values of {columns:names} follow time or ids, or make too many "
    "alarms to accept one by one. Unless that is a fault, a baseline is the better tool: "
    "{baseline()}.",
    "cause_fixes_others": "{name} all but fixes {others:names}, so accepting it for {holed:names} "
    "also accepts a later fault along those. A baseline finds one.",
}
DRIFT = {
    "nothing_to_learn": "There are {rows} rows to learn from, and a baseline needs {fewest}.",
    "too_many_periods": "The time cuts the table into {count:,} batches, and the limit is "
    "{limit:,}. Pass a longer period.",
    "too_many_for_baseline": "{count:,} columns have missing values, and the limit is {limit:,}. "
    "Pass {exclude=} for those that need no baseline.",
    "not_in_baseline": "The baseline knows nothing of {columns:names}, which is in columns. Fit a "
    "new baseline that has it.",
    "new_columns": "Not tested: {columns:names} (not in the baseline). Fit a new baseline to "
    "cover new columns, or list them in exclude.",
    "baseline_is_personal": "The baseline holds values of {columns:names}, which identify people. "
    "A new one will not: fit it again.",
    "with_count": "{name} ({count:,})",
    "first_holes": "Missing values in columns that had none in the baseline, but too few to tell "
    "from chance: {columns:names}.",
    "cause_changed": "A cause has changed: in {share} of rows, {name} has values that are new to "
    "the baseline. Those rows were judged by the usual rate.",
}
MONITOR = {
    "period": "Tested: {period}, against {count:,} earlier periods.",
    "first_values": "it had no values in the periods before",
    "no_times": "No row has a value in {name}, so there is no period to test. " + LET_THROUGH,
    "empty_period": "The period {period} has no rows. " + LET_THROUGH,
    "closed": "The period {period} has no rows, as is usual at that time.",
    "too_young": "its values may be still to come",
    "short_for_delay": "There is too little history before the delay of {columns:names}. Pass "
    "{on_untested=warn} until there is.",
    "unfinished": "The latest period is unfinished, so {period} was tested too.",
    "judged_late": "Values of {columns:names} arrive after their rows, and are tested with a delay "
    "of {count}.",
    "short_period": "The period {period} has only {rows} rows, where {usual:,} are usual. If it is "
    "still filling, test an earlier one. Otherwise pass {on_untested=warn} to let it through.",
    "short_history": "There is too little history: {count} periods before {period} have rows, and "
    "a test needs {fewest}. If that time is a mistake, name the period to test with at. "
    "Otherwise pass {on_untested=warn} until there is.",
    "one_period": "The data holds no period before {period}. If each run sees only its own rows, "
    "pass {memory=PATH}, a file that keeps the history. If the table is new, pass "
    "{on_untested=warn} until it has one.",
    "nearly_forgotten": "{name} has failed since {since}, and a run reads only {count:,} periods, "
    "so it will soon pass as usual. Pass {memory=PATH} to keep the history, or accept it.",
    "late_unseen": "Not tested: {columns:names}, whose values arrive late, in a period that this "
    "batch does not hold. Test the whole table, or pass {exclude=}.",
    "new_memory": "The memory {path} did not exist, and was made from this table. If you expected "
    "one, check the path: this run had no earlier counts.",
    "new_without_time": "{count:,} rows that came since the last run have a {name} that is "
    "missing, unreadable or far ahead, which is far more than usual.",
    "period_without_time": "{count:,} rows have a {name} that is missing, unreadable or far "
    "ahead, and they could be a whole period. Name the period "
    "to test with at, or leave those rows out.",
    "no_period": "Each value of {name} was taken as a batch, and few rows share one. "
    "If it is a timestamp, pass {period=day}, or another length.",
    "rows_without_time": "Rows not tested, since their {name} is missing, unreadable or far "
    "ahead: {count:,}.",
    "ends_in_future": "The latest {name} is in the future, and was taken as it is. To test another "
    "period, name it with at.",
    "late_values": "If values of {columns:names} always arrive after their rows, pass {delay=}.",
}
LITTLE = {
    "little_needs_numbers": "Little's test compares means, and needs a column of numbers that "
    "vary. mi_mcar takes any column.",
    "little_too_wide": "Little's test takes up to {limit} columns of numbers, and the table has "
    "{count:,}. Pass {exclude=}, or use mi_mcar.",
    "no_mean": "labels have no mean",
    "constant": "constant",
    "no_values": "no values",
    "infinite": "infinite values",
    "collinear": "a linear function of other columns, where filled",
    "nothing_shared": "No two patterns share a column, so there is nothing to compare.",
    "em_unsettled": "EM had not settled after {steps:,} steps, so the figures are rough.",
    "patterns_too_fine": "Most rows have a pattern of their own, which leaves the test little "
    "power.",
}
TEMPLATES = READING | OBSTACLES | UNTESTED | GIVEN | TARGET | SUGGEST | DRIFT | MONITOR | LITTLE
TEMPLATES |= refit_notes.TEMPLATES | impact_notes.TEMPLATES


def write(note: Note) -> Text:
    facts = {name: _written(fact) for name, fact in note.facts.items()}
    if "share" in facts:
        facts["share"] = percent(facts["share"])
    if note.kind == "sighting":
        facts["value"] = write_value(facts["value"])
    return say(TEMPLATES[note.kind], **facts)


def write_all(notes: Iterable[Note]) -> list[str]:
    """Each sentence once."""
    return list(dict.fromkeys(map(write, notes)))


@contextmanager
def worded_refusals() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise MissingnessError(write(refusal.note)) from refusal.__cause__


def _written(fact: Any) -> Any:
    if isinstance(fact, list):
        return [*map(_written, fact)]
    return write(fact) if isinstance(fact, Note) else fact
