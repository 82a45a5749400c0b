"""The Metabolomics Workbench's mwTab: a line of factors for each sample, and a table with them in columns."""

from __future__ import annotations

import re

from ...limits import DataError
from ...wording import named
from ..layout.splitting import split_grid
from ..options import Options
from ..table import Table
from ..typed import check_padding, from_assay


def recognizes(utf8: bytes) -> bool:
    return re.match(rb"\s*#METABOLOMICS WORKBENCH", utf8) is not None


def read(utf8: bytes, options: Options) -> Table:
    start = re.search(rb"(?m)^((?:MS|NMR)_(?:METABOLITE|BINNED)_DATA)_START.*\n", utf8)
    block, end, _ = utf8[start.end() :].partition(b"\n" + start[1] + b"_END") if start else (b"", b"", b"")
    if not end:
        raise DataError(
            "The mwTab file has no complete table of measurements. They may be in a results file."
        )
    notes: list[str] = []
    # Names have primes and inch marks in them, and the format has no quoting.
    grid = split_grid(re.sub(rb'(?m)^"(?![^\t\n]*"\t)', b"", block + b"\n"), "\t", options.decimal, notes)
    names, samples = grid.column(0), grid.columns(slice(1, None))
    samples = samples.columns(samples.row(0) != "")
    ids, first = samples.row(0), 2 if names[1].lower() == "factors" else 1

    about = {}
    for line in re.findall(r"(?m)^SUBJECT_SAMPLE_FACTORS *\t(.*)", utf8.decode()):
        subject, sample, factors, more = (part.strip() for part in [*line.split("\t"), "", ""][:4])
        about[sample] = {"subject": subject.strip("-")} | _pairs(factors, "|", ":") | _pairs(more, ";", "=")
    rows = [
        about.get(name) or (_pairs(samples.cell(1, j), "|", ":") if first == 2 else {})
        for j, name in enumerate(ids)
    ]
    if unlisted := [name for name, row in zip(ids, rows, strict=True) if not row]:
        notes.append(f"The file gives no factors for {named('sample', unlisted)}.")
    keys = dict.fromkeys(key for row in rows for key, value in row.items() if value and key != "sample")
    check_padding(len(rows), len(keys), len(utf8))
    facts = {"sample": list(ids)} | {key: [row.get(key, "") for row in rows] for key in keys}
    return from_assay(samples.rows(slice(first, None)), names[first:], facts, notes)


def _pairs(text: str, between: str, within: str) -> dict[str, str]:
    parts = (pair.partition(within) for pair in text.split(between))
    return {key.strip(): value.strip() for key, sign, value in parts if sign}
