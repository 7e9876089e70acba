"""The alerts, as servers on loopback receive them from real checkpoints."""

import email
import email.policy
import html
import json
import re
import socketserver
import subprocess
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import great_expectations as gx
import pytest
from great_expectations.checkpoint import (
    EmailAction,
    MicrosoftTeamsNotificationAction,
    SlackNotificationAction,
    UpdateDataDocsAction,
)
from great_expectations.render.renderer.email_renderer import EmailRenderer
from great_expectations.render.renderer.microsoft_teams_renderer import MicrosoftTeamsRenderer
from great_expectations.render.renderer.slack_renderer import SlackRenderer

from gx_missingness import (
    ExpectMissingnessToBeCompletelyAtRandom,
    MissingnessEmailAction,
    MissingnessSlackAction,
    MissingnessTeamsAction,
)
from gx_missingness.actions import sending, slack
from gx_missingness.expectations import MissingnessExpectation
from missingness import MissingnessError
from tests.gx.support import add_checkpoint, loans, outcomes, run

OURS = {
    "slack": MissingnessSlackAction,
    "teams": MissingnessTeamsAction,
    "email": MissingnessEmailAction,
}
GX_OWN = {
    "slack": SlackNotificationAction,
    "teams": MicrosoftTeamsNotificationAction,
    "email": EmailAction,
}
HOSTILE = "<!channel> @here *b* `c` [d](e) <img src=x> &amp;"
ENTRY = json.dumps(
    {"column": "a  <b> & *c* `d` é", "where": [{"in": ["x_y_z", "\\"]}]}, ensure_ascii=False
)


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status is None:
            self.rfile.read()
            return
        self.send_response(status)
        self.send_header("Location", self.path)
        self.end_headers()
        self.wfile.write(self.server.reply or self.path.encode())

    def log_message(self, *_):
        pass


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status is None:
            self.rfile.read()
            return
        self.wfile.write({200: b"220", 403: b"554"}.get(status, b"421") + b" hello\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.received.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(b"550 who?\r\n" if b"nobody@" in command else b"250 ok\r\n")


class Service:
    def __init__(self, kind, server):
        self.kind, self.received, self.port = kind, server.received, server.server_address[1]
        self.server = server
        self.secret = str(self.port) if kind == "email" else f"http://127.0.0.1:{self.port}/s3cret"

    def action(self, classes=OURS, secret=None, **options):
        where = "smtp_port" if self.kind == "email" else f"{self.kind}_webhook"
        if self.kind == "email":
            options |= {
                "smtp_address": "127.0.0.1",
                "sender_alias": "gx@example.test",
                "receiver_emails": "call@example.test",
            }
        return classes[self.kind](name="alert", **{where: secret or self.secret}, **options)

    def last(self):
        if self.kind == "email":
            return email.message_from_bytes(self.received[-1], policy=email.policy.default)
        return json.loads(self.received[-1])

    def body(self):
        message = self.last()
        if self.kind == "email":
            return message.get_body().get_content()
        if self.kind == "slack":
            return message["blocks"]
        return message["attachments"][0]["content"]["body"]

    def texts(self):
        """The pieces of the last alert that the service shows letter for letter."""
        if self.kind == "email":
            return [html.unescape(each) for each in re.split(r"<[^>]*>", self.body())]
        return [each["text"] for each in parts(self.last(), "text", "TextRun")]

    def text(self):
        return "\n".join(self.texts())


def parts(node, *types):
    if isinstance(node, dict):
        if node.get("type") in types:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from parts(child, *types)


@pytest.fixture(params=OURS)
def service(request, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sending, "PAUSES", (0, 0))
    handler = Smtp if request.param == "email" else Webhook
    with socketserver.TCPServer(("127.0.0.1", 0), handler) as server:
        server.received, server.statuses, server.reply = [], [], None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield Service(request.param, server)
        server.shutdown()


def only(kind):
    return pytest.mark.parametrize("service", [kind], indirect=True)


def check(actions, expectations=None, frame=None, **options):
    expectations = expectations or [ExpectMissingnessToBeCompletelyAtRandom()]
    context = gx.get_context(mode="ephemeral")
    checkpoint = add_checkpoint(context, expectations, actions=actions, **options)
    return run(checkpoint, loans() if frame is None else frame)


class ExpectMissingnessToFailAsTold(MissingnessExpectation):
    """A further expectation of the family, whose result is its `meta`."""

    options = ExpectMissingnessToBeCompletelyAtRandom.options

    def _validate(self, metrics, runtime_configuration=None, execution_engine=None):
        return {"success": False, "result": self.meta}


def told(findings=(), excused=(), advice="", summary="It broke.", severity="critical", **result):
    listed = [{"description": each, "excused": each in excused} for each in (*excused, *findings)]
    listed = [{**each, "entry": json.loads(ENTRY)} for each in listed]
    details = {"summary": summary, "findings": listed, "advice": advice}
    return ExpectMissingnessToFailAsTold(meta={"details": details, **result}, severity=severity)


def test_an_alert_is_gx_own_followed_by_the_findings(service):
    result = check([service.action(GX_OWN)])
    own = service.body()
    service.action().run(result)
    details = outcomes(result)[0].result["details"]
    assert service.body()[: len(own)] == own
    assert "freelance" in details["findings"][0]["description"]
    assert details["summary"] in service.texts()
    assert f"• {details['findings'][0]['description']}" in service.texts()
    assert details["advice"][:40] in service.text()


def test_nothing_is_added_for_a_pass_or_for_an_expectation_of_gx(service):
    expectations = [
        ExpectMissingnessToBeCompletelyAtRandom(),
        gx.expectations.ExpectColumnValuesToNotBeNull(column="Income"),
    ]
    result = check([service.action(GX_OWN)], expectations, loans(cause=False))
    own = service.body()
    service.action().run(result)
    assert sorted(each.success for each in outcomes(result)) == [False, True]
    assert len(service.received) == 2
    assert service.body() == own


def test_notify_on(service):
    failed = check([], [told(severity="warning")])
    passed = check([], frame=loans(cause=False))
    sent = []
    for notify_on in ("all", "success", "failure", "warning", "critical"):
        for result in (passed, failed):
            service.received.clear()
            service.action(notify_on=notify_on).run(result)
            sent += [(notify_on, result.success)] * len(service.received)
    assert sent == [
        ("all", True),
        ("all", False),
        ("success", True),
        ("failure", False),
        ("warning", False),
    ]


def test_a_crash_gives_its_cause(service):
    check([service.action()], [ExpectMissingnessToBeCompletelyAtRandom(columns=["Incme"])])
    assert re.search("The test could not run: .*Incme", service.text())


@pytest.mark.parametrize("notify_on", ["info", "warning", "critical", "failure", "success"])
def test_a_crash_is_told_at_any_severity(service, notify_on):
    crashing = ExpectMissingnessToBeCompletelyAtRandom(columns=["Incme"], severity="warning")
    check([service.action(notify_on=notify_on)], [crashing])
    assert len(service.received) == (notify_on != "success")


def test_a_send_that_fails_or_hangs_is_tried_again(service, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 1)
    service.server.statuses += [429, None]
    check([service.action()])
    assert not service.server.statuses
    assert "MI-MCAR failed" in service.text()


@pytest.mark.parametrize(("status", "tries"), [(500, 3), (403, 1)])
def test_it_then_fails_loudly_without_the_secret(service, caplog, status, tries):
    caplog.set_level("DEBUG", "urllib3")
    service.server.statuses += [status] * 5
    with pytest.raises(MissingnessError, match=r"'alert' was not sent: .* status") as caught:
        check([service.action()])
    assert len(service.server.statuses) == 5 - tries
    assert "s3cret" not in caplog.text + "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


@only("teams")
def test_nor_does_a_redirect_or_a_closed_port_pass_for_success(service, caplog):
    result = check([])
    service.server.statuses.append(302)
    with pytest.raises(MissingnessError, match="302"):
        service.action().run(result)
    service.server.shutdown()
    service.server.server_close()
    with pytest.raises(MissingnessError, match="ConnectionError") as caught:
        service.action().run(result)
    assert "s3cret" not in caplog.text + str(caught.value)


@only("email")
def test_a_refused_recipient_is_told_and_the_other_gets_one_alert(service):
    action = service.action().copy(update={"receiver_emails": "nobody@x.test, call@x.test"})
    with pytest.raises(MissingnessError, match="550"):
        check([action])
    assert len(service.received) == 1


@only("teams")
def test_one_lost_alert_does_not_stop_the_next(service):
    with pytest.raises(Exception, match="config substitution"):
        check([service.action(secret="${UNSET_SECRET}"), service.action()])
    assert service.received.pop()
    service.server.statuses.append(403)
    with pytest.raises(MissingnessError):
        check([service.action(), MissingnessSlackAction(name="b", slack_webhook=service.secret)])
    assert len(service.received) == 2
    assert "blocks" in service.last()


@only("slack")
def test_slack_refuses_a_token_with_status_200(service, monkeypatch):
    monkeypatch.setattr(slack, "API", service.secret)
    action = MissingnessSlackAction(name="alert", slack_token="t", slack_channel="#data")
    service.server.reply = b'{"ok": true}'
    result = check([action])
    assert service.last()["channel"] == "#data"
    service.server.reply = b'{"ok": false, "error": "not_in_channel"}'
    with pytest.raises(MissingnessError, match="not_in_channel"):
        action.run(result)


@only("slack")
def test_an_empty_variable_is_refused(service, monkeypatch):
    monkeypatch.setattr(slack, "API", service.secret)
    monkeypatch.setenv("ALERT_SECRET", "")
    with pytest.raises(MissingnessError, match="was not sent"):
        check([service.action(secret="${ALERT_SECRET}")])
    assert not service.received


def test_the_alert_goes_out_without_details(service):
    expectations = [
        ExpectMissingnessToBeCompletelyAtRandom(),
        ExpectMissingnessToBeCompletelyAtRandom(columns=["Incme"]),
    ]
    check([service.action()], expectations, result_format="BOOLEAN_ONLY")
    assert "This result_format has no details" in service.text()
    assert "The test could not run" in service.text()


def test_rows_and_excused_findings_stay_out(service):
    rows = {
        "unexpected_rows": [{"name": "private"}],
        "partial_unexpected_list": ["private"],
        "unexpected_index_query": "SELECT private",
    }
    expectation = told(["an alarm"], excused=["private"], **rows)
    result = check([service.action()], [expectation], result_format="COMPLETE")
    assert rows.keys() <= outcomes(result)[0].result.keys()
    assert "• an alarm" in service.texts()
    assert "private" not in json.dumps(service.body())


def test_further_findings_are_counted(service):
    check([service.action()], [told([f"finding {n}" for n in range(8)], excused=["weak"])])
    assert re.findall(r"• finding (\d)", service.text()) == list("01234")
    assert "3 more findings" in service.text()


def test_the_json_to_paste_is_whole_and_set_apart(service):
    check([service.action()], [told(["an alarm"], advice=f"To accept [it], paste:\n{ENTRY}")])
    assert "To accept [it], paste:" in service.texts()
    assert ENTRY in service.texts()


def test_each_entry_of_a_real_result_is_set_apart(service):
    table = loans()
    table["row"] = table.index
    table["lost"] = table["row"].mod(7).where(table["row"] > 200)
    result = check([service.action()], frame=table)
    findings = outcomes(result)[0].result["details"]["findings"]
    entries = [each["entry"] for each in findings if not each["excused"]]
    assert len(entries) > 1
    assert json.dumps(entries) in service.texts()


def test_advice_that_cannot_fit_is_left_out_whole(service):
    check([service.action()], [told(["an alarm"], advice=json.dumps({"column": "x" * 50_000}))])
    assert "• an alarm" in service.texts()
    assert "too long" in service.text()
    assert "xxx" not in service.text()


def test_many_long_failures_fit_and_the_critical_one_leads(service):
    warnings = [
        told(["収" * 5000] * 9, advice=ENTRY, summary=f"Minor {n}.", severity="warning")
        for n in range(30)
    ]
    check([service.action()], [*warnings, told(summary="Major.", advice=ENTRY)])
    size = len(service.body().encode() if service.kind == "email" else service.received[-1])
    assert size < {"slack": 13_000, "teams": 28_000, "email": 100_000}[service.kind]
    shown = re.findall(r"Major|Minor", service.text())
    assert shown[:2] == ["Major", "Minor"]
    assert f"{31 - len(shown)} more failed expectations" in service.text()
    assert service.texts().count(ENTRY) == len(shown)


def named(actions, checkpoint="loans", suites=("loans",), asset="frame", run_name=None, site=None):
    context = gx.get_context(mode="ephemeral")
    if site:
        config = context.list_data_docs_sites()["local_site"]
        config["store_backend"]["base_public_path"] = site
        context.update_data_docs_site("local_site", config)
    frames = context.data_sources.add_pandas("frames").add_dataframe_asset(asset)
    data = frames.add_batch_definition_whole_dataframe("all")
    definitions = []
    for name in suites:
        expectations = [ExpectMissingnessToBeCompletelyAtRandom()]
        suite = context.suites.add(gx.ExpectationSuite(name, expectations))
        definition = gx.ValidationDefinition(name=f"d{len(definitions)}", data=data, suite=suite)
        definitions.append(context.validation_definitions.add(definition))
    stored = context.checkpoints.add(
        gx.Checkpoint(name=checkpoint, validation_definitions=definitions, actions=actions)
    )
    frame = loans().rename(columns={"Income": f"column {HOSTILE}"})
    return run(stored, frame, run_id=gx.RunIdentifier(run_name=run_name))


def hostile(service, **options):
    result = named(
        [UpdateDataDocsAction(name="docs"), service.action()],
        checkpoint=f"checkpoint {HOSTILE}",
        suites=[f"suite {HOSTILE}"],
        asset=f"asset {HOSTILE}",
        run_name=f"run {HOSTILE}",
        **options,
    )
    (suite,) = result.run_results.values()
    assert (suite.suite_name, suite.asset_name) == (f"suite {HOSTILE}", f"asset {HOSTILE}")
    assert f"column {HOSTILE} is missing" in service.text()


@only("slack")
@pytest.mark.parametrize("site", [None, "https://docs.example.test/"])
def test_names_are_not_slack_markup(service, site):
    hostile(service, site=site)
    summary, link = parts(service.last(), "mrkdwn")
    code = "&lt;!channel&gt; @here *b* 'c' [d](e) &lt;img src=x&gt; &amp;amp;`"
    assert f": `suite {code}" in summary["text"]
    assert f": `asset {code}" in summary["text"]
    assert summary["verbatim"]
    assert ("|View Results>" in summary["text"]) is bool(site)
    assert "DataDocs" in link["text"]
    assert not re.search("<!|<img|``", summary["text"] + link["text"])


@only("teams")
def test_names_are_not_teams_markdown(service):
    hostile(service)
    markdown = json.dumps(list(parts(service.last(), "TextBlock", "FactSet")))
    assert "Expectations were met" in markdown
    assert "file://" in markdown
    assert not re.search(r"\[d\]|\*b\*|<img", markdown)
    for name in ("checkpoint", "suite", "asset", "run"):
        assert any(text.startswith(f"{name} {HOSTILE}") for text in service.texts())


@only("email")
def test_names_are_not_html(service):
    hostile(service)
    assert not re.search("<!|<img", service.body())
    assert f"Suite Name\n: suite {HOSTILE}" in service.text()


@only("email")
def test_a_name_adds_no_header(service):
    named([service.action()], checkpoint="loans\r\nBcc: other@example.test")
    assert service.last()["Subject"] == "loans Bcc: other@example.test: False"
    assert "Bcc" not in service.last()


@only("slack")
def test_slack_takes_a_long_name_and_many_suites(service):
    actions = [UpdateDataDocsAction(name="docs"), service.action()]
    named(actions, checkpoint="n" * 200, suites=[f"suite {n}" for n in range(7)])
    header = service.body()[0]["text"]["text"]
    assert len(header) <= 150
    assert "Failure" in header
    assert len(service.body()) <= 50
    assert json.dumps(service.body()).count("Expectations were met") == 7
    assert "is missing" in service.text()


@pytest.mark.parametrize("service", ["slack", "teams"], indirect=True)
def test_dozens_of_suites_leave_room_for_the_findings(service):
    named([UpdateDataDocsAction(name="docs"), service.action()], suites=map(str, range(30)))
    assert len(service.body()) <= 50
    assert len(service.received[-1]) < {"slack": 13_000, "teams": 26_000}[service.kind]
    assert "is missing" in service.text()
    assert "More validations" in service.text()


class Signed(EmailRenderer):
    def render(self, checkpoint_result):
        return "Our subject", "<p>Our words</p>"


@only("email")
def test_a_custom_renderer_is_used_and_kept(service):
    action = service.action(renderer=Signed())
    action.run(check([]))
    assert service.last()["Subject"] == "Our subject"
    assert re.search("Our words.*MI-MCAR failed", service.text(), re.DOTALL)
    assert action.renderer == Signed()


class Cardless(MicrosoftTeamsRenderer):
    def render(self, **_):
        return {"text": "Our words"}


@only("teams")
def test_a_custom_message_without_a_card_is_sent_as_it_is(service):
    check([service.action(renderer=Cardless())])
    assert service.last() == {"text": "Our words"}


class Ruled(SlackRenderer):
    def render(self, **_):
        return [{"type": "divider"}] * 47


@only("slack")
def test_the_findings_are_never_a_block_too_many(service):
    check([service.action(renderer=Ruled())])
    assert len(service.body()) == 50
    assert "MI-MCAR failed" in service.text()


RELOAD = """
import sys
import great_expectations as gx
import pandas as pd

checkpoint = gx.get_context(mode="file", project_root_dir=sys.argv[1]).checkpoints.get("loans")
checkpoint.run(batch_parameters={"dataframe": pd.read_csv(sys.argv[1] + "/loans.csv")})
checkpoint.save()
"""


def test_a_stored_action_runs_in_a_new_process_and_keeps_its_secret(service, tmp_path, monkeypatch):
    monkeypatch.setenv("ALERT_SECRET", service.secret)
    add_checkpoint(
        gx.get_context(mode="file", project_root_dir=tmp_path),
        [ExpectMissingnessToBeCompletelyAtRandom()],
        actions=[service.action(secret="${ALERT_SECRET}")],
    )
    loans().to_csv(tmp_path / "loans.csv", index=False)
    root = Path(__file__).resolve().parents[2]
    subprocess.run([sys.executable, "-c", RELOAD, tmp_path], check=True, cwd=root, timeout=300)
    assert "MI-MCAR failed" in service.text()
    (action,) = json.loads((tmp_path / "gx/checkpoints/loans.json").read_text())["actions"]
    assert action["type"] == f"missingness_{service.kind}"
    assert "${ALERT_SECRET}" in action.values()
    assert service.secret not in action.values()
