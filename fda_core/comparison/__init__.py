"""Accuracy against time: peers, timing, the frontier and its verdict."""

from .comparison import as_table, compare, remarks
from .peers import PEERS, peer_settings
from .publishing import comparison_table
from .scaling import SHAPES, growth, overtaking_size, takes_dimension
from .significance import Significance
from .suggestions import suggested
from .timing import timed
from .trials import Benchmark, HeldOut, Measurement, Trial, title, trials_of
from .verdict import describe, duration, judge, speed_up

__all__ = [
    "PEERS",
    "SHAPES",
    "Benchmark",
    "HeldOut",
    "Measurement",
    "Significance",
    "Trial",
    "as_table",
    "compare",
    "comparison_table",
    "describe",
    "duration",
    "growth",
    "judge",
    "overtaking_size",
    "peer_settings",
    "remarks",
    "speed_up",
    "suggested",
    "takes_dimension",
    "timed",
    "title",
    "trials_of",
]
