"""Data sets: built-in samples, the user's own files, and their preparation."""

from .dataset import Dataset
from .health import health_report
from .limits import DataError, Question
from .preprocessing import Preprocessor
from .reading import (
    Table,
    Unknowns,
    read_dataset,
    read_label_table,
    read_table,
    read_unknowns,
    sheet_names,
    to_dataset,
)
from .samples import SAMPLES, Sample, load_sample

__all__ = [
    "SAMPLES",
    "DataError",
    "Dataset",
    "Preprocessor",
    "Question",
    "Sample",
    "Table",
    "Unknowns",
    "health_report",
    "load_sample",
    "read_dataset",
    "read_label_table",
    "read_table",
    "read_unknowns",
    "sheet_names",
    "to_dataset",
]
