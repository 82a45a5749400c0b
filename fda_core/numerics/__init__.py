"""The mathematics, on plain arrays. Every scatter matrix here is divided by n."""

from .rows import dense
from .sketches import SKETCHES

__all__ = ["SKETCHES", "dense"]
