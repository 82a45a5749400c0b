"""GEO's series matrix: lines about the samples, then a table with them in columns."""

from __future__ import annotations

import csv
import re
from collections import Counter

from ...limits import DataError
from ..layout.splitting import split_grid
from ..options import Options
from ..table import Table
from ..typed import check_padding, from_assay

_FACTS = r"title|source_name_ch\d|organism_ch\d|description|platform_id"


def recognizes(utf8: bytes) -> bool:
    return re.match(rb'\s*"?!(Series|Sample)_', utf8) is not None


def read(utf8: bytes, options: Options) -> Table:
    above, _, rest = utf8.partition(b"!series_matrix_table_begin")
    body, end, _ = rest.partition(b"\n")[2].partition(b"!series_matrix_table_end")
    if not end:
        raise DataError("The series matrix has no complete table, and may be truncated. Download it again.")
    if body.count(b"\n") < 2:
        raise DataError(
            "The series matrix has no measurements. GEO keeps them in the series' supplementary files."
        )
    notes: list[str] = []
    grid = split_grid(body, "\t", options.decimal, notes)
    grid = grid.columns(grid.row(0) != "")
    ids = grid.row(0)[1:]
    lines = re.findall(r"(?m)^!Sample_(.+)", above.decode())
    characteristics: list[dict[str, str]] = [{} for _ in ids]
    uses: Counter[tuple[int, str]] = Counter()
    others: dict[str, list[str]] = {}
    for key, *cells in csv.reader(lines, delimiter="\t"):
        if re.fullmatch(_FACTS, key) and (name := key.removesuffix("_ch1")) not in others:
            others[name] = (cells + [""] * len(ids))[: len(ids)]
        elif key.startswith("characteristics"):
            # Each cell names its own key, because the lines slip where a sample lacks one. A key may recur.
            for i, cell in enumerate(cells[: len(ids)]):
                name, colon, value = cell.partition(":")
                name, value = (name.strip(), value) if colon else ("characteristics", cell)
                name += "" if key.endswith("_ch1") else f" ({key[-3:]})"
                if cell:
                    uses[i, name] += 1
                    characteristics[i][name if uses[i, name] == 1 else f"{name} ({uses[i, name]})"] = (
                        value.strip()
                    )
    keys = dict.fromkeys(key for sample in characteristics for key in sample)
    check_padding(len(ids), len(keys), len(above))
    facts = {"geo_accession": list(ids)}
    facts |= {key: [sample.get(key, "") for sample in characteristics] for key in keys if key not in facts}
    body_grid = grid.rows(slice(1, None))
    facts |= {name: cells for name, cells in others.items() if name not in facts}
    return from_assay(body_grid.columns(slice(1, None)), body_grid.column(0), facts, notes)
