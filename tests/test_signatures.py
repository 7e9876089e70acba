"""An editor and a type checker see every option, with its type and its true default."""

import importlib.metadata
import inspect
from pathlib import Path

import jedi
import pytest

import missingness
import pandera_checks
from tests.stubs import STUBS, stub_of


@pytest.mark.parametrize("path", STUBS, ids=lambda path: path.parent.name)
def test_the_stubs_follow_the_options(path):
    assert path.read_text() == stub_of(STUBS[path]), "Run: python tests/stubs.py"


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        ("missingness.monitor(", "window: int | None=28"),
        ("missingness.Baseline.fit(", "max_rows: int | Literal['all'] | None=200000"),
        ("pandera_checks.no_unobserved_source(", "alpha: float | None=0.01"),
        ("pandera_checks.missingness_matches_history(", "raise_warning: bool=False"),
        ("gx_missingness.ExpectMissingnessToMatchHistory(", "window: int | None"),
    ],
)
def test_an_editor_completes_them(call, shown):
    project = jedi.Project(Path(__file__).parents[1])
    script = jedi.Script(f"import {call.partition('.')[0]}\n{call}", project=project)
    assert shown in script.get_signatures()[0].to_string()


def test_so_does_a_notebook():
    for call in (missingness.mi_mcar, pandera_checks.missing_completely_at_random):
        assert inspect.signature(call).parameters["alpha"].default == 0.01


def test_the_version_is_that_of_the_package():
    assert missingness.__version__ == importlib.metadata.version("gx-missingness")
