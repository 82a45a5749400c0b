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
from pathlib import Path
from typing import IO, TypeAlias

import charset_normalizer
import pandas as pd

from ...runtime.progress import pulse
from .. import limits
from ..limits import DataError

File: TypeAlias = str | os.PathLike | IO[bytes] | IO[str]
FileOrFrame: TypeAlias = File | pd.DataFrame

ENCODINGS = ("utf_8", "utf_16", "cp1252")
_DECOMPRESSORS = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_CLUTTER = r"^__MACOSX|/$|(^|/)(\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)$"


def name_of(source: FileOrFrame) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(name).name if isinstance(name, str | os.PathLike) else "data"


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


def unpack(raw: bytes) -> bytes:
    """Undo the compression of a single file, twice over, since a zip may hold a .gz."""
    return _unpack(_unpack(raw))


def _unpack(raw: bytes) -> bytes:
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, raw):
            with decompress(io.BytesIO(raw)) as file:  # type: ignore[operator]
                while file.read(16 * limits.MB):  # A first pass refuses a huge file without holding it.
                    limits.check_unpacked(file.tell())
                    pulse()
                file.seek(0)
                return file.read()
    names = members(raw)
    if len(names) == 1 and not names[0].endswith((".npy", "study.json")):
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            return archive.read(names[0])
    return raw


def members(raw: bytes) -> list[str]:
    """The files in a zip, less what the operating system put there. Empty if it is no zip."""
    if not raw.startswith(b"PK\3\4"):
        return []
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
        return [name for name in archive.namelist() if not re.search(_CLUTTER, name)]


def decode(raw: bytes, encoding: str | None, likely: str | None) -> tuple[bytes, str]:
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
