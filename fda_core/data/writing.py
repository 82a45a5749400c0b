"""How anything leaves the program as a file: whole or not at all, and as CSV that a spreadsheet won't run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import pandas as pd

from ..errors import Refusal

# Apostrophes that were there already count too, so that taking one off always gives back the original.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+")


def write(path: str | os.PathLike, content: bytes | str) -> None:
    """Give the file this content, text as UTF-8, or leave it as it was."""
    with replacing(path) as stream:
        stream.write(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def replacing(path: str | os.PathLike) -> Iterator[IO[bytes]]:
    """A stream whose content becomes the file when the block ends. Until then the file is untouched."""
    target = Path(path)
    try:
        is_device = target.exists() and not target.is_file()  # Such as /dev/null, which must stay one.
        with target.open("wb") if is_device else _draft_of(target.resolve()) as stream:
            yield stream
    except OSError as error:
        raise Refusal(f"{os.fspath(path)!r} cannot be written: {error.strerror or error}.") from error


@contextmanager
def _draft_of(path: Path) -> Iterator[IO[bytes]]:
    draft, unnamed = path.with_name(f".{uuid4().hex}.part"), None
    # Where a file can go without a name until it is whole, even a killed process leaves nothing behind.
    with suppress(AttributeError, OSError):
        unnamed = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    try:
        with draft.open("xb") if unnamed is None else os.fdopen(unnamed, "wb") as stream:
            if path.exists():
                os.chmod(draft if unnamed is None else unnamed, path.stat().st_mode)  # noqa: PTH101
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if unnamed is not None:  # Any `src_dir_fd` makes Python follow the link, to the file itself.
                os.link(f"/proc/self/fd/{unnamed}", draft, src_dir_fd=unnamed)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def escaped(cell: Any) -> Any:
    """With an apostrophe before text that a spreadsheet would take for a formula, such as `-ve`."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def unescaped(cell: str) -> str:
    """The text that `escaped` was given."""
    return cell[1:] if cell.startswith("'") and escaped(cell[1:]) == cell else cell


def as_csv(table: pd.DataFrame, is_first: bool = True) -> bytes:
    """The table without its index, as a spreadsheet and `read_dataset` both read it.

    Parameters
    ----------
    table : DataFrame
    is_first : bool
        Whether it starts the file, and so has a header and the byte-order mark that tells Excel of UTF-8.
    """
    safe = table.set_axis(range(table.shape[1]), axis=1)  # Users' names may repeat.
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype(object).map(escaped)
    header = [str(escaped(name)) for name in table.columns] if is_first else False
    text = safe.to_csv(index=False, header=header, lineterminator="\n")
    if "\r" in text:  # A cell that has one is quoted only if the lines end with one too.
        text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    return text.encode("utf-8-sig" if is_first else "utf-8", errors="replace")
