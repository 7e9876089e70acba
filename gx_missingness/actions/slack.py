"""Slack. The findings go in a rich text block, whose text Slack does not parse."""

import html
from dataclasses import dataclass
from typing import Any, Literal

from great_expectations.checkpoint.actions import ActionContext, SlackNotificationAction
from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.render.renderer.slack_renderer import SlackRenderer

from gx_missingness.actions.findings import Line, fitted
from gx_missingness.actions.names import (
    Pages,
    could_be_markup,
    one_line,
    renamed,
    safe_link,
    safe_pages,
)
from gx_missingness.actions.sending import AlertNotSent, post, run_alert, setting

API = "https://slack.com/api/chat.postMessage"
# Slack publishes no limit for a whole message, and refuses them from about 13,000 characters.
MOST_BYTES = 12_000
LONGEST_NAME = 200


class MissingnessSlackAction(SlackNotificationAction):
    """GX's `SlackNotificationAction`, with the findings of each failed missingness expectation.

    >>> alert = gx_missingness.MissingnessSlackAction(name="Loans", slack_webhook="${SLACK}")
    """

    type: Literal["missingness_slack"] = "missingness_slack"  # type: ignore[assignment]
    repeat: bool = True

    def run(
        self, checkpoint_result: CheckpointResult, action_context: ActionContext | None = None
    ) -> Any:
        renderer = _WithFindings(self.renderer, checkpoint_result)
        gx_run = SlackNotificationAction.run
        return run_alert(self, gx_run, renderer, checkpoint_result, action_context)

    def _send_slack_notification(self, payload: dict[str, Any]) -> dict[str, Any]:
        if self.slack_webhook:
            post(self.name, setting(self, "slack_webhook"), payload)
        else:
            payload["channel"] = setting(self, "slack_channel")
            reply = post(self.name, API, payload, setting(self, "slack_token") or "none")
            if not reply["ok"]:
                raise AlertNotSent(f"Slack refused the alert {self.name!r}: {reply['error']}.")
        return {"slack_notification_result": "Slack notification succeeded."}


@dataclass
class _WithFindings:
    renderer: SlackRenderer
    result: CheckpointResult

    def render(
        self,
        validation_result: ExpectationSuiteValidationResult,
        data_docs_pages: Pages | None,
        validation_result_urls: list[str],
        **options: Any,
    ) -> list[dict[str, Any]]:
        # GX repeats every suite's link under every suite, which leaves no room for findings.
        pages = {
            key: links
            for key, links in safe_pages(data_docs_pages).items()
            if key.expectation_suite_identifier.name == validation_result.suite_name
        }
        blocks = self.renderer.render(
            validation_result=renamed(validation_result, _as_code),
            data_docs_pages=pages,
            validation_result_urls=[safe_link(link) for link in validation_result_urls],
            **options,
        )
        names = validation_result.suite_name, validation_result.asset_name
        for code in (_as_code(name) for name in names if name and could_be_markup(name)):
            for text in (block.get("text", {}) for block in blocks):
                if text.get("type") == "mrkdwn" and code in text["text"]:
                    # GX may have added backticks too. `verbatim` stops @channel and bare links.
                    text.update(text=text["text"].replace(f"`{code}`", code), verbatim=True)
        return blocks

    def concatenate_text_blocks(
        self, action_name: str, checkpoint_name: str, **options: Any
    ) -> dict[str, Any]:
        # Slack refuses a header of more than 150 characters.
        payload = self.renderer.concatenate_text_blocks(
            action_name=one_line(action_name, 40),
            checkpoint_name=one_line(checkpoint_name, 75),
            **options,
        )
        return payload | {
            "blocks": fitted(payload.get("blocks", []), self.result, _rich_text, MOST_BYTES)
        }


def _as_code(name: str) -> str:
    """Slack's markup has no escape for * _ ~ and `, but ignores the first three in code."""
    line = one_line(name, LONGEST_NAME)
    if not could_be_markup(name):
        return line
    return "`" + html.escape(line, quote=False).replace("`", "'") + "`"


def _rich_text(lines: list[Line]) -> dict[str, Any]:
    return {"type": "rich_text", "elements": [_element(line) for line in lines]}


def _element(line: Line) -> dict[str, Any]:
    kind = "rich_text_preformatted" if line.style == "code" else "rich_text_section"
    style = {"style": {"bold": True}} if line.style == "title" else {}
    return {"type": kind, "elements": [{"type": "text", "text": line.text, **style}]}
