"""Parquet, with the index that pandas may have saved in it."""

from __future__ import annotations

import io

import pandas as pd
import pyarrow as pa

from ....runtime.progress import tracked
from ...limits import check_shape, check_unpacked
from ...wording import named
from ..options import Options
from ..table import Table
from ..typed import read_frame


def recognizes(raw: bytes) -> bool:
    return raw.startswith(b"PAR1") and b"\0" in raw[:1000]  # Not a header that starts with the gene PAR1.


def read(raw: bytes, options: Options) -> Table:
    notes: list[str] = []
    return read_frame(frame_of(raw, notes), options, notes)


def frame_of(raw: bytes, notes: list[str]) -> pd.DataFrame:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(raw))
    about, schema = file.metadata, file.schema_arrow
    check_shape(about.num_rows, about.num_columns)
    check_unpacked(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    check_unpacked(
        about.num_rows * sum(t.byte_width for t in schema.types if pa.types.is_fixed_size_binary(t))
    )
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    if nested:
        notes.append(f"Left out {named('column', nested)}, holding lists or records.")
    columns = [name for name in schema.names if name not in nested] if nested else None
    # Text stays a dictionary, since one long string that is repeated would unpack beyond any limit.
    file = pq.ParquetFile(io.BytesIO(raw), read_dictionary=columns or schema.names)
    parts = [file.read_row_group(i, columns) for i in tracked(range(about.num_row_groups))]
    frame = pa.concat_tables(parts or [schema.empty_table()]).to_pandas()
    for column in (schema.pandas_metadata or {}).get("columns", ()):
        if column["pandas_type"] == "categorical" and column["name"] in frame:  # Arrow restores only text.
            frame[column["name"]] = frame[column["name"]].astype("category")
    return frame
