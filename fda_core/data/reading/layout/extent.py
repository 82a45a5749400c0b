"""Moved."""

from ..tabulating import to_table, trim, typed_columns

__all__ = ["to_table", "trim", "typed_columns"]
