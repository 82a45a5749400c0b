"""From a path or an open file to bytes, and from bytes to text."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import math
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import charset_normalizer
import pandas as pd
import pyarrow as pa

from ...runtime.progress import pulse
from .. import limits
from ..limits import DataError

File: TypeAlias = str | os.PathLike | IO[bytes] | IO[str]
FileOrFrame: TypeAlias = File | Sequence[File] | pd.DataFrame
"""A path may be that of a folder, and a list of files stands for one."""

ENCODINGS = ("utf_8", "utf_16", "cp1252")
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd"),
}
_CLUTTER = re.compile(
    r"(?i)(^|/)(\.[^./]|__MACOSX/|_temporary/)"  # Hidden, or left by macOS or Spark.
    r"|(^|/)(Thumbs\.db|desktop\.ini|Icon\r|_SUCCESS|_(common_)?metadata|(read_?me|licen[sc]e)(\.\w+)?)$"
)


def name_of(source: FileOrFrame) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(name).name or str(name) if isinstance(name, str | os.PathLike) else "data"


def load(source: File) -> bytes | str:
    """The whole content, wherever an open file's position was left."""
    if isinstance(source, str | os.PathLike):
        try:
            limits.check_upload(Path(source).stat().st_size)
            return Path(source).read_bytes()
        except OSError as error:
            raise DataError(
                f"{str(source)[:200]!r} cannot be opened: {error.strerror}. Check the path."
            ) from error
    if source.seekable():
        limits.check_upload(source.seek(0, io.SEEK_END))
        source.seek(0)
    content = source.read(limits.MAX_UPLOAD_MB * limits.MB + 1)
    limits.check_upload(len(content))
    return content


def read_text(source: File, encoding: str | None = None) -> str:
    """The text of a file, which may be compressed."""
    with blaming(name_of(source), "text"):
        content = load(source)
        return content if isinstance(content, str) else decode(decompress(content), encoding)[0].decode()


def decompress(raw: bytes) -> bytes:
    """Undo gzip, bzip2, xz or zstd."""
    for signature, stream in _DECOMPRESSORS.items():
        if re.match(signature, raw):
            size = 0
            with stream(io.BytesIO(raw)) as file:  # A first pass refuses a huge file without holding it.
                while block := file.read(16 * limits.MB):
                    limits.check_unpacked(size := size + len(block))
                    pulse()
            with stream(io.BytesIO(raw)) as file:
                return file.read(size)
    return raw


def is_clutter(path: str) -> bool:
    """Whether a file in a folder or a zip is the operating system's, or only describes the others."""
    return _CLUTTER.search(path) is not None


def open_zip(raw: bytes) -> zipfile.ZipFile:
    """A zip that is within the limits. Read its members with `read_member`."""
    archive = zipfile.ZipFile(io.BytesIO(raw))
    limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        if member.flag_bits & 1:
            raise DataError("The zip is locked with a password. Unpack it, and zip it again without one.")
        # Python unpacks the other methods without any bound, whatever size the zip declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DataError("The zip is compressed by an unusual method. Zip it again with Deflate.")
    return archive


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """As `archive.read`, which unpacks all that is there before it cuts it to the declared size."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def members(raw: bytes) -> list[str]:
    """The files in a zip, without clutter. Empty if it is no zip."""
    names = open_zip(raw).namelist() if is_zip(raw) else []
    return [name for name in names if not name.endswith("/") and not is_clutter(name)]


def is_zip(raw: bytes) -> bool:
    return raw.startswith((b"PK\3\4", b"PK\5\6"))


def decode(raw: bytes, encoding: str | None, likely: str | None = None) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that gave it. A `likely` one stands in for Windows-1252."""
    if encoding is None:
        # Tables are too full of signs to be judged as prose is, so Unicode is taken wherever it fits.
        tried = [*ENCODINGS[:2], likely or ENCODINGS[2]]
        matches = charset_normalizer.from_bytes(raw, cp_isolation=tried, threshold=math.inf)
        match = min(matches, key=lambda match: match.encoding not in tried[:2], default=None)
        if match is None:
            raise DataError(
                "The file is not text in UTF-8, UTF-16 or Windows-1252, nor any other format that can be "
                "read. Save it as CSV in UTF-8, or give its encoding."
            )
        return raw if match.encoding == "utf_8" else str(match).encode(), match.encoding
    try:
        return raw.decode(encoding).encode(errors="replace"), encoding
    except LookupError as error:
        raise DataError(f"There is no encoding named {encoding!r}. Try one of {ENCODINGS}.") from error
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise DataError(f"Line {line:,} is not {encoding} text. Choose another encoding.") from error


@contextmanager
def blaming(name: str, kind: str) -> Iterator[None]:
    """Parsers raise all manner of exceptions on damaged input; users get one."""
    try:
        yield
    except (DataError, MemoryError):
        raise
    except Exception as error:
        raise DataError(
            f"{name} cannot be read as {kind}, and may be truncated or damaged "
            f"({str(error)[:200].rstrip('.')}). Save or download it again."
        ) from error
