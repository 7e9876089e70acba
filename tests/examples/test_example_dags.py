"""The example DAGs in real Airflow: the one that AIRFLOW_BIN names, or the one on the PATH."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.airflow
DAGS = Path(__file__).resolve().parents[2] / "examples" / "airflow"


def loans(outcome):
    rng, rows = np.random.default_rng(0), 800
    frame = pd.DataFrame(
        {
            "Status": rng.choice(["good", "bad"], rows),
            "Job": rng.choice(["fixed", "freelance"], rows),
            "Income": rng.normal(100, 20, rows),
            "Amount": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(1000, 50, rows)),
            "Price": rng.normal(1500, 50, rows),
        }
    )
    half = rng.random(rows) < 0.5
    if outcome == "warn":
        frame.loc[half & (frame.Status == "bad"), "Income"] = np.nan
    if outcome == "fail":
        frame.loc[half & (frame.Job == "freelance"), "Amount"] = np.nan
    # Only the check that merely warns needs the target.
    return frame.drop(columns="Status") if outcome == "crash" else frame


@dataclass
class Run:
    states: dict
    xcom: str
    log: str
    loaded: bool

    def check(self, let_through):
        after = ("success", "success") if let_through else ("failed", "upstream_failed")
        expected = dict(zip(("extract", "validate", "load"), ("success", *after), strict=True))
        assert self.states == expected, self.log
        assert self.loaded is let_through


class Airflow:
    def __init__(self, program, home):
        self.program, self.home = program, home
        # Settings from outside could point at a real installation's database.
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")},
            # Compiling Airflow and GX anew would be half of each run.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(home / "bytecode"),
            # A webhook from outside would be a real channel's.
            "LOANS_SLACK_WEBHOOK": "",
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(DAGS),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "false",
        }

    def call(self, *command):
        return subprocess.run(
            command,
            env=self.environment,
            cwd=self.home,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=600,
        )

    def query(self, file, statement, *values):
        with closing(sqlite3.connect(self.home / file)) as database:
            return database.execute(statement, values).fetchall()

    def run(self, dag, outcome=None, *date):
        conf = {}
        if outcome:
            conf["csv"] = str(self.home / "loans.csv")
            loans(outcome).to_csv(conf["csv"], index=False)
        self.query("loans/warehouse.db", "DROP TABLE IF EXISTS loans")
        earlier = self.query("airflow.db", "SELECT run_id FROM dag_run")
        arguments = ("--dagfile-path", DAGS / f"{dag}.py", "--conf", json.dumps(conf))
        log = self.call(self.program, "dags", "test", dag, *date, *arguments).stdout
        new = set(self.query("airflow.db", "SELECT run_id FROM dag_run")) - set(earlier)
        assert len(new) == 1, log
        (run_id,) = new.pop()
        states = "SELECT task_id, state FROM task_instance WHERE run_id = ?"
        xcom = "SELECT value FROM xcom WHERE run_id = ? AND task_id = 'validate'"
        tables = self.query("loans/warehouse.db", "SELECT name FROM sqlite_master")
        return Run(
            states=dict(self.query("airflow.db", states, run_id)),
            xcom=json.dumps(
                [json.loads(value) for (value,) in self.query("airflow.db", xcom, run_id)]
            ),
            log=log,
            loaded=("loans",) in tables,
        )


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    program = os.environ.get("AIRFLOW_BIN") or shutil.which("airflow")
    if not program:
        pytest.skip("Airflow is not installed; .ci/airflow installs it and runs these tests")
    program = Path(program).resolve()
    installation = Airflow(program, tmp_path_factory.mktemp("airflow"))
    for command in (
        (program, "db", "migrate"),
        (program.with_name("python"), DAGS / "create_gx_project.py"),
    ):
        finished = installation.call(*command)
        assert finished.returncode == 0, finished.stdout
    return installation


@pytest.mark.parametrize("dag", ["loans_gx", "loans_pandera"])
@pytest.mark.parametrize(
    ("outcome", "let_through", "words"),
    [
        ("pass", True, "MI-MCAR passed"),
        ("warn", True, "MI-US failed"),
        ("fail", False, "Amount is missing in"),
        ("crash", False, "Unknown column in target"),
    ],
)
def test_the_four_outcomes(airflow, dag, outcome, let_through, words):
    run = airflow.run(dag, outcome)
    run.check(let_through)
    assert words in run.log
    assert words in run.xcom
    warned = "MissingnessWarning" in run.log or "SchemaWarning" in run.log
    assert warned is (outcome == "warn"), run.log


def test_a_dropped_expectation_fails_the_task(airflow):
    suite = airflow.home / "loans" / "gx" / "expectations" / "loans.json"
    whole = suite.read_text()
    suite.write_text(whole.replace("no_unobserved_source", "a_novelty"))
    try:
        run = airflow.run("loans_gx", "pass")
    finally:
        suite.write_text(whole)
    run.check(let_through=False)
    assert "expect_missingness_to_have_a_novelty" in run.log


def test_the_provider_runs_the_protected_suite(airflow):
    run = airflow.run("loans_gx_provider", "pass")
    run.check(let_through=True)
    assert "MI-MCAR passed" in run.xcom


def test_the_provider_fails_on_the_warning_of_the_sample_table(airflow):
    run = airflow.run("loans_gx_provider")
    run.check(let_through=False)
    assert "MI-MCAR passed" in run.xcom
    assert "MI-US failed" in run.xcom


@pytest.mark.parametrize(("day", "state"), [(5, "success"), (8, "failed")])
def test_a_run_tests_the_day_that_has_just_ended(airflow, day, state):
    """A blizzard cancelled half of the flights on the 8th."""
    run = airflow.run("flights_history", None, f"2013-02-0{day + 1}T00:00-05:00")
    assert run.states == {"extract": "success", "validate": state}, run.log
    assert f"Tested: 2013-02-0{day}" in run.xcom
    ((latest,),) = airflow.query("loans/flights.db", "SELECT max(time_hour) FROM flights")
    assert latest[:13] < f"2013-02-0{day + 1}T05"


def test_a_triggered_run_has_no_logical_date_and_tests_the_day_before_it(airflow):
    code = (
        f"import sys; sys.path.insert(0, {str(DAGS)!r}); import pendulum, flights_history as dag\n"
        "dag.dag.test(logical_date=None, run_after=pendulum.parse('2013-02-06T09:30-05:00'))"
    )
    log = airflow.call(Path(airflow.program).with_name("python"), "-c", code).stdout
    found = airflow.query(
        "airflow.db",
        "SELECT state, value FROM dag_run JOIN xcom USING (run_id) WHERE logical_date IS NULL",
    )
    assert [(state, "Tested: 2013-02-05" in x) for state, x in found] == [("success", True)], log


def test_the_commands_of_the_manual_load_the_sample_table(airflow):
    root = DAGS.parents[1]
    block = (root / "docs" / "airflow.md").read_text().split("```")[1]
    # This environment is what the first command installs.
    commands = block.splitlines()[2:]
    path = os.pathsep.join([str(Path(airflow.program).parent), os.environ["PATH"]])
    run = subprocess.run(
        ["bash", "-e", "-c", "\n".join(commands)],
        env=airflow.environment | {"PATH": path, "TMPDIR": str(airflow.home)},
        cwd=root,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0 and "state=success" in run.stdout + run.stderr, run.stderr
