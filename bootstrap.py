"""Set up .venv in this folder, and run the first example or the tests in it.

python bootstrap.py example
python bootstrap.py test [arguments for pytest]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
JOBS = {
    "example": ("examples", ["examples/first_run.py"]),
    "test": (
        "test",
        ["-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"],
    ),
}


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in JOBS:
        sys.exit(__doc__)
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("gx-missingness needs Python 3.11 or later.")
    extra, command = JOBS[arguments[0]]
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Installing into {ENVIRONMENT} (a few minutes, the first time)", flush=True)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]"]
    # The tests run their own workers, which would only fight over more threads.
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} if extra == "test" else {}
    return subprocess.call(install, cwd=ROOT) or subprocess.call(
        [str(PYTHON), *command, *arguments[1:]], cwd=ROOT, env=threads | dict(os.environ)
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
