"""Taking a file out of its compression and its archive."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pyarrow as pa

from missingness.errors import MissingnessError

MOST_BYTES = 4 << 30
# An archive can hold itself.
MOST_LAYERS = 4
# Folders, and what macOS adds to an archive.
NO_CONTENT = re.compile(r"^__MACOSX/|(^|/)(\._|\.DS_Store$)|/$")


def unpack(data: bytes) -> bytes:
    try:
        for _ in range(MOST_LAYERS):
            opener = next((way for magic, way in OPENERS.items() if re.match(magic, data)), None)
            if opener is None or (inside := opener(io.BytesIO(data))) is None:
                break
            data = read_bounded(inside)
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.error,
        tarfile.TarError,
    ) as error:
        raise MissingnessError(f"It is damaged or cut short ({error}).") from error
    except RuntimeError as error:
        raise MissingnessError(f"It cannot be unpacked ({error}).") from error
    return data


def read_bounded(stream: Any) -> bytes:
    held = io.BytesIO()
    while block := stream.read(1 << 24):
        held.write(block)
        if held.tell() > MOST_BYTES:
            raise MissingnessError(
                f"It holds over {MOST_BYTES >> 30} GiB. Pass a part of it, or save it as Parquet."
            )
    return held.getvalue()


def _open_zip(packed: io.BytesIO) -> Any:
    """A workbook is an archive too, and stays whole."""
    archive = zipfile.ZipFile(packed)
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return None
    return archive.open(_only(archive.namelist()))


def _open_tar(packed: io.BytesIO) -> Any:
    archive = tarfile.TarFile(fileobj=packed)
    return archive.extractfile(_only(each.name for each in archive if each.isfile()))


def _only(members: Iterable[str]) -> str:
    names = [name for name in members if not NO_CONTENT.search(name)]
    if len(names) != 1:
        raise MissingnessError(f"It is an archive of {len(names)} files. Unpack the one to check.")
    return names[0]


OPENERS: Mapping[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ|\]\x00\x00": lzma.open,
    rb"\(\xb5/\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
    rb'\x04"M\x18': lambda packed: pa.CompressedInputStream(packed, "lz4"),
    rb"PK\x03\x04": _open_zip,
    rb"(?s).{257}ustar(\x00|  \x00)": _open_tar,
}
