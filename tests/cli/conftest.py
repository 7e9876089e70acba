import sys
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

from missingness.cli import main

Run = namedtuple("Run", "code out err")


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command in this process, from its real entry point."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["missingness", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def save(tmp_path):
    """Saves loans whose income is mostly missing for one job, or else missing by chance."""

    def save(name="loans.csv", job="free lance", seed=0, change=lambda frame: frame, **options):
        rng = np.random.default_rng(seed)
        jobs = rng.choice(["fixed", "free lance", "part time"], 600)
        income = rng.normal(50, 9, 600).round(2)
        frame = pd.DataFrame(
            {
                "Job": jobs,
                "Age": rng.integers(20, 70, 600),
                "Income": np.where(rng.random(600) < 0.1 + 0.5 * (jobs == job), np.nan, income),
                "Paid": rng.normal(size=600).round(3),
            }
        )
        change(frame).to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save
