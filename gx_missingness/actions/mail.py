"""Email."""

import html
import smtplib
import ssl
from contextlib import closing
from dataclasses import dataclass
from email.mime.text import MIMEText
from functools import partial
from typing import Any, Literal

from great_expectations.checkpoint.actions import ActionContext, EmailAction
from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.render.renderer.email_renderer import EmailRenderer

from gx_missingness.actions.findings import Line, fitted
from gx_missingness.actions.names import one_line, renamed
from gx_missingness.actions.sending import persistently, run_alert, setting

# Some mail readers hide the end of a longer message.
MOST_BYTES = 90_000
TAGS = {
    "title": "<h4>{}</h4>",
    "text": "<p>{}</p>",
    "code": '<pre style="white-space: pre-wrap">{}</pre>',
}
_escape = partial(html.escape, quote=False)


class MissingnessEmailAction(EmailAction):
    """GX's `EmailAction`, with the findings of each failed missingness expectation.

    >>> alert = gx_missingness.MissingnessEmailAction(
    ...     name="Loans", smtp_address="${SMTP}", smtp_port="587", receiver_emails="${ON_CALL}"
    ... )
    """

    type: Literal["missingness_email"] = "missingness_email"  # type: ignore[assignment]
    repeat: bool = True

    def run(
        self, checkpoint_result: CheckpointResult, action_context: ActionContext | None = None
    ) -> Any:
        renderer = _WithFindings(self.renderer)
        return run_alert(self, EmailAction.run, renderer, checkpoint_result, action_context)

    def _send_email(self, title: str, html: str, receiver_emails_list: list[str]) -> str:
        names = ("smtp_address", "smtp_port", "sender_login", "sender_password", "sender_alias")
        host, port, login, password, sender = (setting(self, each) for each in names)
        message = MIMEText(html, "html", "utf-8")
        message["From"], message["To"] = sender, ", ".join(receiver_emails_list)
        message["Subject"] = title
        secure = ssl.create_default_context()
        connect: Any = partial(smtplib.SMTP_SSL, context=secure) if self.use_ssl else smtplib.SMTP

        def send(seconds: float) -> None:
            with closing(connect(host, int(port), timeout=seconds)) as server:
                if self.use_tls and not self.use_ssl:
                    server.starttls(context=secure)
                if login and password:
                    server.login(login, password)
                try:
                    refused = server.sendmail(sender, receiver_emails_list, message.as_string())
                except smtplib.SMTPRecipientsRefused as error:
                    refused = error.recipients
            for reply in refused.values():
                raise smtplib.SMTPResponseException(*reply)

        persistently(self.name, send)
        return "success"


@dataclass
class _WithFindings:
    renderer: EmailRenderer

    def render(self, checkpoint_result: CheckpointResult) -> tuple[str, str]:
        suites = {
            key: renamed(each, _escape) for key, each in checkpoint_result.run_results.items()
        }
        escaped = checkpoint_result.copy(update={"run_results": suites})
        subject, body = self.renderer.render(checkpoint_result=escaped)
        return one_line(subject), body + "".join(fitted([], checkpoint_result, _html, MOST_BYTES))


def _html(lines: list[Line]) -> str:
    return "\n<hr>\n" + "\n".join(TAGS[style].format(_escape(text)) for text, style in lines)
