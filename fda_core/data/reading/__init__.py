"""From a user's file to a Dataset: bytes → a typed table → roles."""

from .building import read_dataset, read_label_table, to_dataset
from .parsing import read_table, sheet_names
from .table import Table
from .unknowns import Unknowns, read_unknowns

__all__ = [
    "Table",
    "Unknowns",
    "read_dataset",
    "read_label_table",
    "read_table",
    "read_unknowns",
    "sheet_names",
    "to_dataset",
]
