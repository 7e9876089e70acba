"""A process that has not imported the plugin loads its expectations or fails, and loses none."""

import json
import subprocess
import sys

import great_expectations as gx
import pytest
from great_expectations.data_context.types.base import (
    DataContextConfig,
    FilesystemStoreBackendDefaults,
)

from gx_missingness import ExpectMissingnessToBeCompletelyAtRandom as Mcar
from missingness import MissingnessError
from tests.gx.support import add_checkpoint, loans, run, whole_frame

LINE = "    module_name: gx_missingness.store\n"
FIX = "import gx_missingness"
WITHOUT_THE_PLUGIN = """
import json, sys
import great_expectations as gx, pandas as pd
from great_expectations.data_context.types import base

def attempts(context):
    for call in (
        lambda: context.suites.get("loans").save(),
        lambda: context.suites.add_or_update(gx.ExpectationSuite("loans")),
        lambda: context.checkpoints.get("loans"),
        lambda: context.validation_definitions.get("loans"),
        context.suites.all,
        context.validation_definitions.all,
        context.checkpoints.all,
    ):
        try:
            yield f"returned {call()}"
        except Exception as error:
            yield str(error)

defaults = base.FilesystemStoreBackendDefaults(root_directory=sys.argv[1])
errors = [*attempts(gx.get_context(base.DataContextConfig(store_backend_defaults=defaults)))][:2]
errors += attempts(gx.get_context(project_root_dir="erased"))
assert "gx_missingness" not in sys.modules
checkpoint = gx.get_context(project_root_dir="whole").checkpoints.get("loans")
success = checkpoint.run(batch_parameters={"dataframe": pd.read_csv("loans.csv")}).success
print(json.dumps([errors, success]))
"""


def open_project(folder):
    return gx.get_context(mode="file", project_root_dir=folder)


def open_bare_stores(folder):
    defaults = FilesystemStoreBackendDefaults(root_directory=str(folder))
    return gx.get_context(DataContextConfig(store_backend_defaults=defaults))


def config_of(folder):
    return folder / "gx" / "great_expectations.yml"


def suite_of(folder):
    return folder / "gx" / "expectations" / "loans.json"


def ours():
    return gx.ExpectationSuite("loans", [Mcar()])


def theirs():
    return gx.ExpectationSuite("loans", [gx.expectations.ExpectColumnToExist(column="Age")])


def definition(context):
    return gx.ValidationDefinition(name="loans", data=whole_frame(context), suite=ours())


def update(context):
    context.suites.add(theirs())
    context.suites.add_or_update(ours())


def save_suite(context):
    suite = context.suites.add(theirs())
    suite.expectations.append(Mcar())
    suite.save()


def save_expectation(context):
    context.expectations_store.store_backend.set(
        ("loans",), json.dumps(gx.get_context(mode="ephemeral").suites.add(ours()).to_json_dict())
    )
    open_project(".").suites.get("loans").expectations[0].save()


def convert(_):
    context = gx.get_context(mode="ephemeral")
    context.suites.add(ours())
    context.convert_to_file_context()


def add_beside_another_project(context):
    gx.get_context(mode="ephemeral")
    context.suites.add(ours())


ROUTES = {
    "add": lambda context: context.suites.add(ours()),
    "add_or_update": update,
    "add_expectation": lambda context: context.suites.add(theirs()).add_expectation(Mcar()),
    "suite.save": save_suite,
    "expectation.save": save_expectation,
    "definition": lambda context: context.validation_definitions.add_or_update(definition(context)),
    "checkpoint": lambda context: context.checkpoints.add_or_update(
        gx.Checkpoint(name="loans", validation_definitions=[definition(context)])
    ),
    "convert_to_file_context": convert,
    "another current project": add_beside_another_project,
}


@pytest.mark.parametrize("route", ROUTES)
def test_every_way_of_storing_protects_the_project(tmp_path, monkeypatch, route):
    monkeypatch.chdir(tmp_path)
    ROUTES[route](open_project(tmp_path))
    assert LINE in config_of(tmp_path).read_text()
    assert suite_of(tmp_path).read_text().count(FIX) == 1
    assert open_project(tmp_path).suites.get("loans").expectations[-1].options.test == "mi_mcar"


def test_a_process_without_the_plugin_runs_the_suite_or_fails(tmp_path):
    bare, erased = tmp_path / "bare", tmp_path / "erased"
    open_bare_stores(bare).suites.add(ours())
    add_checkpoint(open_project(tmp_path / "whole"), [Mcar()])
    add_checkpoint(open_project(erased), [Mcar()])
    config_of(erased).write_text(config_of(erased).read_text().replace(LINE, ""))
    files = [bare / "expectations" / "loans.json", suite_of(erased)]
    before = [file.read_text() for file in files]
    loans().to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "job.py").write_text(WITHOUT_THE_PLUGIN)
    command = [sys.executable, "job.py", str(bare)]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    errors, success = json.loads(finished.stdout)
    assert [error for error in errors if FIX not in error] == []
    assert success is False
    assert [file.read_text() for file in files] == before


def test_stores_without_a_project_file_run_and_refuse_a_later_expectation(tmp_path):
    assert not run(add_checkpoint(open_bare_stores(tmp_path), [Mcar()]), loans()).success
    file = tmp_path / "expectations" / "loans.json"
    file.write_text(file.read_text().replace("completely_at_random", "a_novelty"))
    with pytest.raises(MissingnessError, match="a_novelty"):
        open_bare_stores(tmp_path).suites.get("loans")


@pytest.mark.parametrize(
    "save", [whole_frame, lambda context: context.variables.save()], ids=["source", "variables"]
)
def test_a_context_opened_earlier_leaves_the_seal(tmp_path, save):
    earlier = open_project(tmp_path)
    open_project(tmp_path).suites.add(ours())
    save(earlier)
    assert "This suite needs a plugin" in (tmp_path / "gx/expectations/loans.json").read_text()
    assert len(open_project(tmp_path).suites.get("loans").expectations) == len(ours().expectations)


def test_a_project_with_its_own_store_keeps_it_and_gets_the_seal(tmp_path, monkeypatch):
    (tmp_path / "own_store.py").write_text(
        "from great_expectations.data_context.store import ExpectationsStore"
    )
    monkeypatch.syspath_prepend(tmp_path)
    open_project(tmp_path)
    config, kind = config_of(tmp_path), "    class_name: ExpectationsStore\n"
    config.write_text(config.read_text().replace(kind, f"{kind}    module_name: own_store\n"))
    open_project(tmp_path).suites.add(ours())
    assert "module_name: own_store" in config.read_text()
    assert FIX in suite_of(tmp_path).read_text()


def test_other_suites_and_their_projects_are_untouched(tmp_path):
    context = open_project(tmp_path)
    before = config_of(tmp_path).read_text()
    suite = context.suites.add(theirs())
    stored = suite_of(tmp_path).read_text()
    assert config_of(tmp_path).read_text() == before
    assert "gx_missingness" not in stored
    suite.delete_expectation(suite.add_expectation(Mcar()))
    assert suite_of(tmp_path).read_text() == stored
