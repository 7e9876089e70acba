"""Getting an alert out. GX tries once, waits for ever, and only logs a failure, secret and all."""

import logging
import smtplib
import threading
import time
from collections.abc import Callable
from itertools import dropwhile
from typing import Any

import requests
from great_expectations.checkpoint.actions import ActionContext, UpdateDataDocsAction
from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.data_context.data_context.context_factory import project_manager
from great_expectations.datasource.fluent.config_str import ConfigStr

from gx_missingness.actions.findings import has_crash, has_resolved, only_repeats
from missingness.errors import MissingnessError

TIMEOUT_SECONDS = 10
PAUSES = (1, 3)
LONGEST_PAUSE = 30


class AlertNotSent(MissingnessError):
    """Its text holds no address, password or reply, since a reply may repeat the address."""


def run_alert(
    action: Any, run: Any, renderer: object, result: CheckpointResult, context: ActionContext | None
) -> Any:
    """GX's `run` on a copy of the action, with another renderer and the failed suites first."""
    # A check that did not run has no severity of its own to go by.
    when = "all" if action.notify_on != "success" and has_crash(result) else action.notify_on
    if not action.repeat and not has_crash(result):
        if has_resolved(result, action.notify_on):
            when = "all"
        elif only_repeats(result):
            return {"result": "No notification sent: every failure is ongoing."}
    suites = dict(sorted(result.run_results.items(), key=lambda each: bool(each[1].success)))
    try:
        copy = action.copy(update={"renderer": renderer, "notify_on": when})
        return run(copy, result.copy(update={"run_results": suites}), context)
    except Exception:
        # GX stops at an error, and one channel's outage must not silence the others.
        actions = result.checkpoint_config.actions if context else []
        for later in [*dropwhile(lambda each: each is not action, actions)][1:]:
            if not isinstance(later, UpdateDataDocsAction):
                later.run(checkpoint_result=result, action_context=context)
        raise


def setting(action: Any, name: str) -> Any:
    """With any ${VARIABLE} filled in."""
    value, context = getattr(action, name), getattr(action, "_data_context", None)
    if not isinstance(value, ConfigStr):
        return value
    return value.get_config_value(
        context.config_provider if context else project_manager.get_config_provider()
    )


def post(name: str, url: str, payload: dict[str, Any], token: str | None = None) -> Any:
    """With a `token`, it gives the reply as JSON."""

    def is_discreet(_: logging.LogRecord) -> bool:
        """The log of a request has its address."""
        return threading.get_ident() != sender

    def send(seconds: float) -> Any:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        # A redirect would be followed without the message, and look like success.
        reply = requests.post(
            url, json=payload, headers=headers, timeout=seconds, allow_redirects=False
        )
        if reply.status_code >= 300:
            raise requests.HTTPError(response=reply)
        return reply.json() if token else None

    sender = threading.get_ident()
    (log := logging.getLogger("urllib3.connectionpool")).addFilter(is_discreet)
    try:
        return persistently(name, send)
    finally:
        log.removeFilter(is_discreet)


def persistently(name: str, send: Callable[[float], Any]) -> Any:
    for pause in (*PAUSES, None):
        try:
            return send(TIMEOUT_SECONDS)
        except requests.HTTPError as error:
            assert error.response is not None
            code, wait = error.response.status_code, error.response.headers.get("Retry-After", "")
            why, may_pass = f"HTTP status {code}", code in (408, 429) or code >= 500
        except smtplib.SMTPResponseException as error:
            why, may_pass, wait = f"SMTP status {error.smtp_code}", error.smtp_code < 500, ""
        except (OSError, ValueError) as error:
            why, may_pass, wait = type(error).__name__, not isinstance(error, ValueError), ""
        if pause is None or not may_pass:
            break
        time.sleep(min(int(wait), LONGEST_PAUSE) if wait.isdecimal() else pause)
    raise AlertNotSent(f"The alert {name!r} was not sent: {why}. Check its address and its secret.")
