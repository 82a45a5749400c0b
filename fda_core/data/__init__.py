"""Data sets: built-in samples, the user's own files, and their preparation."""

from .dataset import Dataset
from .preprocessing import Preprocessor
from .samples import SAMPLES, Sample, load_sample

__all__ = ["SAMPLES", "Dataset", "Preprocessor", "Sample", "load_sample"]
