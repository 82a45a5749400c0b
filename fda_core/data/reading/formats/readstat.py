"""SPSS, Stata and SAS, which the ReadStat library reads alike."""

from __future__ import annotations

import codecs
import math
import pickle
import re
import struct
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any

import pandas as pd

from ...limits import DataError, check_shape, check_unpacked
from .. import readstat_worker
from ..options import Options
from ..table import Table
from ..typed import declaring, from_frame, with_value_labels

_SIGNATURES = {
    "read_sav": rb"\$FL[23]",
    "read_dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "read_sas7bdat": rb"\0{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf",
    "read_xport": rb"HEADER RECORD\*{7}LIB",
}
# The library makes dates of only the commonest. The others arrive as seconds, days or months.
_DATE_FORMAT = re.compile(
    r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS"  # SPSS
    r"|%-?(d|t[cCdwmqh])"  # Stata
    r"|DDMMYY|MMDDYY|MMYY|YYMM|YYMON|YYQ|MONYY|JULIAN"  # SAS
    r"|WEEKDAT|WORDDAT|MDYAMPM|DT[DMWY]|NLDAT|EURDF|(B|E|IS)8601D"
)
_ENCODING_RECORD = 7, 20, 1
_ICONV_NAMES = {
    "mac-roman": "macintosh",
    "mac-cyrillic": "maccyrillic",
    "utf-8-sig": "utf-8",
    "shift_jis": "cp932",
}


def recognizes(raw: bytes) -> bool:
    return any(re.match(signature, raw) for signature in _SIGNATURES.values())


def read(raw: bytes, options: Options) -> Table:
    reader = next(name for name, start in _SIGNATURES.items() if re.match(start, raw))
    is_spss = reader == "read_sav"
    encoding = _iconv_name(options.encoding) if options.encoding else _own_encoding(raw) if is_spss else None
    frame, about = _parse(raw, reader, encoding)
    check_shape(*frame.shape)
    if frame.empty:
        raise DataError("The file has no rows. Choose one that holds a table.")
    labels = {frame.columns.get_loc(name): names for name, names in about.variable_value_labels.items()}
    nominal = {j for j in labels if about.variable_measure.get(frame.columns[j]) == "nominal"}
    formats = [about.original_variable_types.get(name) or "" for name in frame.columns]
    table = with_value_labels(from_frame(frame, []), labels, nominal)
    dates = table.declared.dates | {j for j, format in enumerate(formats) if _DATE_FORMAT.match(format)}
    weights = _weights(raw, formats) if is_spss else []
    table.notes.extend(
        f"Ignored the weights in '{table.columns[j]}': every row counts once." for j in weights
    )
    return declaring(table, dates=dates, annotations=frozenset(weights))


def _parse(raw: bytes, reader: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """Values that the file declares missing arrive as NaN, and the usual dates as dates."""
    command = [sys.executable, "-P", readstat_worker.__file__, reader, encoding or ""]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as worker:
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(raw)
            worker.stdin.close()
            about = _answer(worker.stdout)[1]
            if not about.number_columns:
                raise DataError("The file has no variables. Choose one that holds a table.")
            if about.number_rows:
                check_shape(about.number_rows, about.number_columns)
                check_unpacked(about.number_rows * sum(about.variable_storage_width.values()))
            columns, about = _answer(worker.stdout)
            return pd.DataFrame(columns), about
        finally:
            worker.kill()


def _answer(pipe: IO[bytes]) -> tuple[dict[str, Any], Any]:
    """The worker pickled this itself: no part of the file is ever unpickled."""
    try:
        answer = pickle.load(pipe)
    except EOFError:
        answer = "its parser failed"
    if isinstance(answer, str):
        raise ValueError(answer)
    return answer


def _iconv_name(encoding: str) -> str:
    """The library converts with iconv, which lacks many of Python's and SPSS's names."""
    try:
        name = codecs.lookup(re.sub(r"(?i)^windows-?(?=\d+$)", "cp", encoding)).name
    except LookupError as error:
        raise DataError(f"There is no encoding named {encoding!r}. Try 'UTF-8' or 'windows-1252'.") from error
    return _ICONV_NAMES.get(name, name.replace("_", "-").replace("iso8859", "iso-8859"))


def _byte_order(sav: bytes) -> str:
    return "<" if sav[64] else ">"


def _own_encoding(raw: bytes) -> str | None:
    """SPSS names it in a record that the library skips, whose own number for it is often a stand-in."""
    order = _byte_order(raw)
    if (start := raw.find(struct.pack(f"{order}3i", *_ENCODING_RECORD))) > 0:
        [length] = struct.unpack_from(f"{order}i", raw, start + 12)
        with suppress(ValueError):
            return _iconv_name(raw[start + 16 : start + 16 + min(length, 40)].decode())
    return None


def _weights(raw: bytes, formats: list[str]) -> list[int]:
    """The header gives the weight variable by its place in a row, counted from 1 in slots of eight bytes."""
    [wanted], slot = struct.unpack_from(f"{_byte_order(raw)}i", raw, 76), 1
    for j, format in enumerate(formats):
        if slot == wanted:
            return [j]
        width = int(format[1:]) if re.fullmatch(r"A\d+", format) else 8
        n_full = (width - 1) // 252 if width > 255 else 0  # A long string is cut into segments of 32 slots.
        slot += 32 * n_full + math.ceil((width - 252 * n_full) / 8)
    return []
