"""A file on disk or in an object store, which is replaced only if nobody else has replaced it."""

import datetime
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from missingness.errors import MissingnessError
from missingness.stored.atomic import write_text

PATIENCE = datetime.timedelta(seconds=30)


class LocalFile:
    """Its `content` is as it was when this was made, or None if there was no file."""

    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser().resolve()
        self.content = self._read()

    def replace(self, text: str) -> bool:
        from filelock import FileLock

        lock = FileLock(self._path.with_name(f".{self._path.name}.lock"), PATIENCE.seconds)
        with _errors("write", self._path), lock:
            if is_unchanged := self._read() == self.content:
                write_text(self._path, text)
        return is_unchanged

    def _read(self) -> bytes | None:
        with _errors("read", self._path), suppress(FileNotFoundError):
            return self._path.read_bytes()
        return None


class RemoteFile:
    """The store's address and credentials come from its usual environment variables."""

    def __init__(self, url: str) -> None:
        from obstore.exceptions import BaseError
        from obstore.store import from_url

        folder, _, self._key = url.rpartition("/")
        self._url, self.content = url, None
        self._mode: Any = "create"
        with _errors("read", url, BaseError), suppress(FileNotFoundError):
            self._store = from_url(folder, retry_config={"retry_timeout": PATIENCE})
            found = self._store.get(self._key)
            self._mode = {x: y for x, y in found.meta.items() if y and x in ("e_tag", "version")}
            self.content = bytes(found.bytes())

    def replace(self, text: str) -> bool:
        from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError

        with (
            _errors("write", self._url, BaseError),
            suppress(AlreadyExistsError, PreconditionError),
        ):
            self._store.put(self._key, text.encode(), mode=self._mode)
            return True
        return False


def open_file(place: str | os.PathLike[str]) -> LocalFile | RemoteFile:
    name = os.fspath(place)
    if name.startswith("file://"):
        return LocalFile(url2pathname(urlsplit(name).path))
    if re.match(r"(s3a?|gs|az|abfss?)://.+/.", name):
        return RemoteFile(name)
    if scheme := re.match(r"\w\w+:/", name):
        raise MissingnessError(
            f"A file cannot be kept at {scheme[0]}.... Pass a path, or a URL such as "
            "s3://bucket/orders.json, gs://... or az://..., as text."
        )
    return LocalFile(name)


@contextmanager
def _errors(action: str, name: object, other: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except (OSError, other) as error:
        why = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise MissingnessError(f"Cannot {action} {name}: {why.rstrip('.')}.") from error
