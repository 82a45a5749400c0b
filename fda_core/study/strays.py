"""The former name of `doubts`, until its callers have moved."""

from .doubts import far_warning, seen_warning

__all__ = ["far_warning", "seen_warning"]
