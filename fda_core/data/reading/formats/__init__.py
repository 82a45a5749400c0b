"""One module a format, each with `recognizes(content)` and `read(content, options)`, which gives a Table.

Formats are told by content, because extensions so often say nothing or mislead. A library that only one
format needs is imported when such a file is read.
"""

from __future__ import annotations

import re
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple, TypeAlias

from ...limits import DataError
from ..files import blaming
from ..folders import Folder
from . import (
    anndata,
    arff,
    cls,
    delimited,
    excel,
    gct,
    genalex,
    genepop,
    geo,
    images,
    libsvm,
    matlab,
    matrix_market,
    mwtab,
    npz,
    orange,
    parquet,
    parts,
    plink,
    r,
    readstat,
    structure,
    texts,
)

Content: TypeAlias = Literal["bytes", "text", "folder"]
"""What a format is given: the bytes of a file, UTF-8 whose lines end in a line feed, or a `Folder`."""


class Format(NamedTuple):
    key: str
    title: str
    takes: Content
    module: ModuleType
    suffixes: tuple[str, ...] = ()
    """For a format that its content may not give away."""


FORMATS = (
    Format("excel", "Excel", "bytes", excel),
    Format("parquet", "Parquet", "bytes", parquet),
    Format("numpy", "NumPy", "bytes", npz),
    Format("matlab", "MATLAB", "bytes", matlab),
    Format("anndata", "AnnData", "bytes", anndata),
    Format("readstat", "SPSS, Stata or SAS", "bytes", readstat),
    Format("r", "R data", "bytes", r),
    Format("images", "a folder of images", "folder", images),
    Format("texts", "a folder of texts", "folder", texts),
    Format("parts", "the parts of a table", "folder", parts),
    Format("arff", "ARFF", "text", arff),
    Format("matrix-market", "Matrix Market", "text", matrix_market),
    Format("geo", "GEO series matrix", "text", geo),
    Format("gct", "GCT", "text", gct),
    Format("cls", "CLS", "text", cls),
    Format("mwtab", "mwTab", "text", mwtab),
    Format("plink", "PLINK", "text", plink),
    Format("genalex", "GenAlEx", "text", genalex),
    Format("genepop", "Genepop", "text", genepop),
    Format("orange", "Orange", "text", orange),
    Format("libsvm", "libsvm", "text", libsvm),
    Format("structure", "STRUCTURE", "text", structure, (".str", ".stru", ".structure")),
    Format("text", "delimited text", "text", delimited),
)
"""The first that recognizes the content reads it."""

_TABLE = "Save the table as CSV, Excel or Parquet."
_FOREIGN = {
    rb"%PDF": f"a PDF document. {_TABLE}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which is unsafe to load. {_TABLE}",
    rb"(?i)(\xef\xbb\xbf)?\s*+<(!doctype|html|\?xml|table)": f"a web page or XML. {_TABLE}",
    rb'(\xef\xbb\xbf)?\s*+(\[\s*+[\[{]|\{\s*+")': f"JSON. {_TABLE}",
    rb"(?s)....ftyp(hei|mif1|avif)": "a HEIC or AVIF image. Save it as JPEG or PNG.",
    rb"(?s)Rar!\x1a|7z\xbc\xaf|.{257}ustar[\0 ]": "an archive, but no zip. Unpack it, or make a zip of it.",
}


def format_of(content: bytes | Folder, kind: Content, name: str = "") -> Format | None:
    formats = (format for format in FORMATS if format.takes == kind)
    return next(
        (f for f in formats if name.lower().endswith(f.suffixes) or f.module.recognizes(content)), None
    )


def refuse_foreign(raw: bytes) -> None:
    """Say what a file is, if it is well known and not read."""
    for signature, description in _FOREIGN.items():
        if re.match(signature, raw):
            raise DataError(f"The file is {description}")


def holds_items(path: str | Path) -> bool:
    """Whether this is a folder of images or texts, and not of the parts of a table."""
    if not Path(path).is_dir():
        return False
    with blaming(str(path), "a folder"):
        found = format_of(Folder.on_disk(Path(path)), "folder")
    return found is not None and found.module is not parts
