"""What an alert says of the failures, as lines of plain text that fit the room it has."""

import json
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.expectations.metadata_types import FailureSeverity
from great_expectations.expectations.registry import list_registered_expectation_implementations

from gx_missingness.actions.names import one_line
from gx_missingness.enforcement import crash_cause, details_of
from gx_missingness.expectations import MissingnessExpectation

# Slack takes 50 blocks.
MOST_PARTS = 49
MOST_FINDINGS = 5
LONGEST_SENTENCE = 700
ELSEWHERE = "see the validation result."


class Line(NamedTuple):
    text: str
    style: Literal["title", "text", "code"] = "text"


class Failure(NamedTuple):
    title: str
    summary: str
    findings: list[str]
    advice: str
    is_critical: bool


def fitted(
    own: list[Any], result: CheckpointResult, draw: Callable[[list[Line]], Any], room: int
) -> list[Any]:
    """GX's `own` parts of a message and then a drawing of the findings, in `room` bytes of JSON.

    GX's last parts give way, down to half the room. Then findings do, and then the last failures.
    """
    failures = sorted(_failures(result), key=lambda failure: not failure.is_critical)
    sizes = [*accumulate(len(json.dumps(each)) + 2 for each in own[:MOST_PARTS])]
    kept = bisect(sizes, room // 2 if failures else room - LONGEST_SENTENCE)
    closing = [Line(f"More validations: {ELSEWHERE}")] * (kept < len(own))
    room -= sizes[kept - 1] if kept else 0
    attempts = [(len(failures), most) for most in range(MOST_FINDINGS, 1, -1)]
    attempts += [(shown, 1) for shown in range(len(failures), -1, -1)]
    for shown, most in attempts:
        lines = [line for each in failures[:shown] for line in _lines(each, most, room // 2)]
        if left_out := len(failures) - shown:
            lines.append(Line(f"{_more(left_out, 'failed expectation')}: {ELSEWHERE}", "title"))
        drawn = [draw([*lines, *closing])] if lines or closing else []
        if len(json.dumps(drawn)) <= room:
            break
    return [*own[:kept], *drawn]


def has_crash(result: CheckpointResult) -> bool:
    return any(map(crash_cause, _outcomes(result)))


def only_repeats(result: CheckpointResult) -> bool:
    failed = [each for each in _outcomes(result) if not each.success]
    return bool(failed) and all(details_of(each).get("is_repeat") for each in failed)


def has_resolved(result: CheckpointResult, notify_on: str) -> bool:
    """Of an expectation whose failure this channel hears of."""
    return any(
        notify_on in ("all", "failure", each.expectation_config.severity)
        for each in _outcomes(result)
        if details_of(each).get("resolved")
    )


def _outcomes(result: CheckpointResult) -> Iterator[Any]:
    return (each for suite in result.run_results.values() for each in suite.results)


def _failures(result: CheckpointResult) -> Iterator[Failure]:
    """And the expectations that pass again."""
    ours = list_registered_expectation_implementations(MissingnessExpectation)
    for suite in result.run_results.values():
        for outcome in suite.results:
            configuration, details = outcome.expectation_config, details_of(outcome)
            is_told = not outcome.success or details.get("resolved")
            if not is_told or configuration is None or configuration.type not in ours:
                continue
            if "error" in details:
                summary = f"The test could not run: {details['error']}"
            elif crash_cause(outcome):
                # It may be an engine's own message, which can quote the data.
                summary = f"The test could not run: {ELSEWHERE}"
            else:
                summary = details.get("summary") or "It failed. This result_format has no details."
            severity = FailureSeverity(configuration.severity)
            name = configuration.description or configuration.type
            alarms = [each for each in details.get("findings", ()) if not each["excused"]]
            yield Failure(
                title=f"{suite.suite_name} on {suite.asset_name}: {name} ({severity.value})",
                summary=summary,
                findings=[each["description"] for each in alarms],
                advice=details.get("advice") or "",
                is_critical=severity == FailureSeverity.CRITICAL and not outcome.success,
            )


def _lines(failure: Failure, most_findings: int, room_for_advice: int) -> Iterator[Line]:
    yield Line(one_line(failure.title, LONGEST_SENTENCE), "title")
    yield Line(one_line(failure.summary, LONGEST_SENTENCE))
    for finding in failure.findings[:most_findings]:
        yield Line(f"• {one_line(finding, LONGEST_SENTENCE)}")
    if left_out := len(failure.findings[most_findings:]):
        yield Line(f"{_more(left_out, 'finding')}: {ELSEWHERE}")
    # Advice is never cut: half of something to paste is worse than none.
    if len(json.dumps(failure.advice)) > room_for_advice:
        yield Line(f"The advice is too long for this message: {ELSEWHERE}")
        return
    for line in failure.advice.split("\n") if failure.advice else ():
        yield Line(line, "code") if line.startswith(('{"', '[{"')) else Line(one_line(line))


def _more(count: int, thing: str) -> str:
    return f"{count:,} more {thing}{'s' * (count > 1)}"
