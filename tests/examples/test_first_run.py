import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "first_run.py"


def test_the_first_example_shows_each_outcome_in_both_frameworks(tmp_path):
    run = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    parts = run.stdout.split("== ")[1:]
    expected = ["where Job is 'freelance'", "Warning: ", "MI-US passed"] * 2
    assert [text in part for text, part in zip(expected, parts, strict=True)] == [True] * 6
