"""Where studies keep the stages that they have computed, so that a change redoes only what it touches."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from sklearn import config_context

T = TypeVar("T")


class Memory:
    """Each slot holds its last few results, so it stays bounded however many settings are tried."""

    def __init__(self) -> None:
        self._slots: dict[str, dict[Hashable, Any]] = {}

    def get(self, slot: str, key: Hashable, compute: Callable[[], T], keep: int = 1) -> T:
        """The result for this key, computed unless it is among the last `keep` of its slot."""
        results = self._slots.setdefault(slot, {})
        if key in results:
            return results[key]
        for oldest in list(results)[: max(len(results) + 1 - keep, 0)]:  # First, to make room.
            results.pop(oldest, None)
        with config_context(transform_output="default"):  # Stages hand each other arrays.
            results[key] = result = compute()
        return result

    def has(self, slot: str, key: Hashable) -> bool:
        return key in self._slots.get(slot, {})
