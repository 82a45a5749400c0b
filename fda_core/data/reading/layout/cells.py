"""What the text of a cell means. Every function takes all the cells of a file at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....runtime.parallel import run_all, slices
from ...wording import counted

BLANK, MISSING, CENSORED, NUMBER, WORD = range(5)
TEXT = pa.string()

NO_VALUE = (
    r"na|n/a|n\.a\.?|<na>|-?nan|nat|null|none|nil|missing|unknown|\\n|\?+|\.+|[-–—]+"
    r"|#(n/a|nv|value!|div/0!|num!|ref!|null!|name\?)"
)
UNDETECTED = r"[<>≤≥]=? ?([-+]?[\d.,]+(e[-+]?\d+)?|[a-z]?lo[dq]|[a-z]?dl)|n\.?d\.?|n\.n\.?|bdl|bl[dq]|lo[dq]"
_TRUE, _FALSE = "true|wahr|vrai|verdadero", "false|falsch|faux|falso"
_NAME = r"[a-z]+[-_]?\d[-\w]*"
_SIGN = r"[%$€£¥\s\x{a0}\x{202f}]*"
_PADDING = " \t\r\n\xa0\u2009\u202f\u3000\u200b\ufeff\x1a\0"
_USUAL_GAPS = pa.array(["", "NA"], TEXT)
_RUN = 32_768


class Cells(NamedTuple):
    """In no particular order."""

    text: pa.ChunkedArray
    kinds: np.ndarray
    values: np.ndarray
    """The number, 1 or 0 for the words true and false, or else NaN."""
    is_percent: np.ndarray
    near_numbers: np.ndarray
    """The places of the words that would be numbers with the other decimal mark."""


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    if not len(text):  # On a small file, compiling the patterns is much of the work.
        return np.zeros(0, bool)
    return pc.match_substring_regex(text, f"(?i)^(?:{pattern})$").to_numpy(zero_copy_only=False)


def pick(text: pa.ChunkedArray, places: np.ndarray, starts: np.ndarray | None = None) -> pa.Array:
    """As `take`, which would first copy all the chunks into one. `starts` saves measuring them again."""
    starts = chunk_starts(text) if starts is None else starts
    if np.any(places[1:] < places[:-1]):
        order = np.argsort(places, kind="stable")
        return pick(text, places[order], starts).take(np.argsort(order, kind="stable"))
    ends = np.searchsorted(places, starts)
    pieces = [
        text.chunk(k).take(places[ends[k] : ends[k + 1]] - starts[k]) for k in np.flatnonzero(np.diff(ends))
    ]
    return pa.concat_arrays(pieces) if pieces else pa.array([], TEXT)


def chunk_starts(text: pa.ChunkedArray) -> np.ndarray:
    return np.cumsum([0, *map(len, text.chunks)])


def trimmed(text: pa.Array) -> pa.Array:
    return pc.utf8_trim(text, _PADDING)


def number_pattern(decimal: str) -> str:
    """A number as people write it: with thousands grouped, a currency or percent, any kind of minus."""
    grouping = "[" + ".,".replace(decimal, "") + r"'’ \x{a0}\x{202f}]"
    grouped = (
        rf"[1-9]\d{{0,2}}(?:(?:{grouping}\d\d)*|(?:{grouping}\d{{3}})*){grouping}\d{{3}}(?:[{decimal}]\d*)?"
    )
    size = rf"{_SIGN}(?:{grouped}|{_unsigned(decimal)}|∞){_SIGN}"
    return rf"'?{_SIGN}(?:[-+−–]?{size}|\({size}\)|{size}-)"


def _unsigned(decimal: str) -> str:
    return rf"(?:\d+[{decimal}]?\d*|[{decimal}]\d+)(?:e[-+]?\d+)?|inf(?:inity)?"


def interpret(text: pa.ChunkedArray, decimal: str, notes: list[str]) -> Cells:
    """Plain numbers are parsed in runs. Only the different texts that remain are looked at closely."""
    values = np.empty(len(text))

    def parse(block: slice) -> None:
        start = block.start
        for chunk in text[block].chunks:
            for run in (chunk[k : k + _RUN] for k in range(0, len(chunk), _RUN)):
                values[start : start + len(run)] = _plain_numbers(run, decimal)
                start += len(run)

    run_all(parse, slices(len(text), 4))
    kinds, is_percent = np.full(len(text), NUMBER, np.uint8), np.zeros(len(text), bool)

    others = np.flatnonzero(np.isnan(values))
    rest = pick(text, others)
    is_name = matches(rest, _NAME)  # Ids can be as many as the rows, and need no closer look.
    kinds[others[is_name]] = WORD
    others, encoded = others[~is_name], rest.filter(~is_name).dictionary_encode()
    codes, words = encoded.indices.to_numpy(), _narrowed(trimmed(encoded.dictionary))
    is_number = matches(words, number_pattern(decimal))
    tests = [is_number, *(matches(words, pattern) for pattern in ("", NO_VALUE, UNDETECTED))]
    meanings = np.select([matches(words, _TRUE), matches(words, _FALSE)], [1, 0], np.nan)
    numbers, has_percent, is_dressed = words.filter(is_number), is_number.copy(), is_number.copy()
    meanings[is_number], has_percent[is_number] = floats(numbers, decimal), matches(numbers, ".*%.*")
    is_dressed[is_number] = ~matches(numbers, f"[-+]?(?:{_unsigned(decimal)})")
    kinds[others] = np.select(tests, [NUMBER, BLANK, MISSING, CENSORED], WORD)[codes]
    values[others], is_percent[others] = meanings[codes], has_percent[codes]

    if is_dressed.any():
        k = int(is_dressed.argmax())
        notes.append(
            f"Read {counted(is_dressed[codes].sum(), 'cell')} as plain numbers, without any thousands "
            f"separator or other sign: '{words[k]}' is {spell(meanings[k])}."
        )
    is_near = ~is_number & matches(words, r"[-+]?\d*[.,]\d+(e[-+]?\d+)?")
    return Cells(text, kinds, values, is_percent, others[is_near[codes]])


def _plain_numbers(text: pa.Array, decimal: str) -> np.ndarray:
    """NaN for any cell that is more than digits."""
    if decimal != ".":
        text = pc.replace_substring(
            text if "." in decimal else pc.replace_substring(text, ".", "?"), ",", "."
        )
    has_short = pc.min(pc.binary_length(text)).as_py() <= 2
    if has_short and (is_gap := pc.is_in(text, _USUAL_GAPS)).true_count:
        text = pc.if_else(is_gap, None, text)
    try:
        text[:64].cast(pa.float64())  # Arrow is slow to fail on many cells.
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        if pc.match_substring_regex(text[:: len(text) // 64 + 1], "^[A-Za-z]").true_count > 60:
            return np.full(len(text), np.nan)  # Words. Any number among them is found with the odd ones.
        text = pc.ascii_trim_whitespace(text)
        plain = pc.if_else(pc.match_substring_regex(text, r"^-?\d+\.?\d*([eE][-+]?\d+)?$"), text, None)
        return plain.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _narrowed(text: pa.Array) -> pa.Array:
    """Full-width digits as ordinary ones. Normalizing every cell would turn 10² into 102."""
    is_wide = matches(text, r"[ -~−]*[！-～][ -~−！-～]*")
    return pc.if_else(is_wide, pc.utf8_normalize(text, "NFKC"), text) if is_wide.any() else text


def floats(text: pa.Array, decimal: str) -> np.ndarray:
    """Of cells that match `number_pattern`."""
    if not len(text):
        return np.zeros(0)
    minus = ("[−–(]", "-"), ("^(.*)-$", r"-\1")
    for pattern, plain in (*minus, ("∞", "inf"), (f"[^-+0-9a-zA-Z{decimal}]", ""), (",", ".")):
        text = pc.replace_substring_regex(text, pattern, plain)
    return text.cast(pa.float64()).to_numpy()


def spell(value: object) -> str:
    """A typed value as it would be written in a text file."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value + 0.0).removesuffix(".0")
    return "" if value is None else str(value)
