"""Microsoft Teams. Users' text goes in text runs, where a card has no Markdown."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from great_expectations.checkpoint.actions import ActionContext, MicrosoftTeamsNotificationAction
from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.render.renderer.microsoft_teams_renderer import MicrosoftTeamsRenderer

from gx_missingness.actions.findings import Line, fitted
from gx_missingness.actions.names import Pages, could_be_markup, safe_pages
from gx_missingness.actions.sending import post, run_alert, setting

# Teams takes 28 KB, which includes what it wraps the card in.
MOST_BYTES = 24_000
MOST_LINKS = 6
STYLES = {"title": {"weight": "Bolder"}, "text": {}, "code": {"fontType": "Monospace"}}


class MissingnessTeamsAction(MicrosoftTeamsNotificationAction):
    """GX's Teams action, with the findings of each failed missingness expectation.

    >>> alert = gx_missingness.MissingnessTeamsAction(name="Loans", teams_webhook="${TEAMS}")
    """

    type: Literal["missingness_teams"] = "missingness_teams"  # type: ignore[assignment]
    repeat: bool = True

    def run(
        self, checkpoint_result: CheckpointResult, action_context: ActionContext | None = None
    ) -> Any:
        renderer, gx_run = _WithFindings(self.renderer), MicrosoftTeamsNotificationAction.run
        return run_alert(self, gx_run, renderer, checkpoint_result, action_context)

    def _send_microsoft_teams_notifications(self, payload: dict[str, Any]) -> str:
        post(self.name, setting(self, "teams_webhook"), payload)
        return "Microsoft Teams notification succeeded."


@dataclass
class _WithFindings:
    renderer: MicrosoftTeamsRenderer

    def render(
        self, checkpoint_result: CheckpointResult, data_docs_pages: Pages | None
    ) -> dict[str, Any]:
        payload = self.renderer.render(
            checkpoint_result=checkpoint_result, data_docs_pages=safe_pages(data_docs_pages)
        )
        if not payload.get("attachments"):
            # A custom renderer's message without a card: better sent as it is than lost.
            return payload
        names = [checkpoint_result.name, checkpoint_result.run_id.run_name]
        for suite in checkpoint_result.run_results.values():
            names += [suite.suite_name, suite.asset_name]
        risky = [name for name in names if name and could_be_markup(name)]
        card = payload["attachments"][0]["content"]
        own = _without_markdown(card["body"], risky)
        card["actions"] = card.get("actions", [])[:MOST_LINKS]
        room = MOST_BYTES - len(json.dumps(card["actions"]))
        card["body"] = fitted(own, checkpoint_result, _container, room)
        return payload


def _without_markdown(part: Any, names: list[str]) -> Any:
    """`part` of a card, with text runs in place of the Markdown that holds one of `names`."""
    if isinstance(part, list):
        return [_without_markdown(each, names) for each in part]
    if not isinstance(part, dict):
        return part
    if part.get("type") == "TextBlock" and any(name in part["text"] for name in names):
        return _rich_text(Line(part["text"], "title" if "weight" in part else "text"))
    if part.get("type") == "FactSet":
        facts = part["facts"]
        risky = [fact for fact in facts if any(name in fact["value"] for name in names)]
        if risky:
            items = [
                _rich_text(Line(each["title"], "title"), Line(each["value"])) for each in risky
            ]
            if others := [fact for fact in facts if fact not in risky]:
                items.append({"type": "FactSet", "facts": others})
            return {"type": "Container", "separator": True, "items": items}
    return {key: _without_markdown(value, names) for key, value in part.items()}


def _container(lines: list[Line]) -> dict[str, Any]:
    return {"type": "Container", "separator": True, "items": [_rich_text(line) for line in lines]}


def _rich_text(*pieces: Line) -> dict[str, Any]:
    runs = [{"type": "TextRun", "text": text, **STYLES[style]} for text, style in pieces]
    return {"type": "RichTextBlock", "inlines": runs}
