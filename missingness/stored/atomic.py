"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import tempfile
from pathlib import Path

from missingness.errors import MissingnessError


def write_text(path: str | os.PathLike[str], text: str) -> None:
    destination = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".") as folder:
            draft = Path(folder, destination.name)
            with draft.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if destination.is_file():
                shutil.copymode(destination, draft)
            draft.replace(destination)
    except OSError as error:
        raise MissingnessError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error
