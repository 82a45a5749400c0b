"""How work runs: threads, the memory budget and progress."""

from .budget import BUDGET
from .capacity import memory_limit, require_memory
from .progress import reporting, status, tracked

__all__ = ["BUDGET", "memory_limit", "reporting", "require_memory", "status", "tracked"]
