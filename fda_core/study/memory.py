"""Where studies keep the stages that they have computed, so that a change redoes only what it touches."""

from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any, Generic, TypeVar

from sklearn import config_context

T = TypeVar("T")
on_arrays = config_context(transform_output="default")
"""Steps hand each other arrays, whatever output the user has asked of scikit-learn's transformers."""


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
        results[key] = result = on_arrays(compute)()
        return result

    def has(self, slot: str, key: Hashable) -> bool:
        return key in self._slots.get(slot, {})


class stage(Generic[T]):
    """A lazy attribute that studies share through their `Memory`, for as long as they agree on `depends`.

    Unlike `cached_property`, it holds no lock that would make one visitor's fit block every other's.
    """

    def __init__(self, compute: Callable[[Any], T], depends: str = "key") -> None:
        self.compute, self.key, self.__doc__ = compute, attrgetter(depends), compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, study: Any, owner: type) -> T:
        if study is None:
            return self  # type: ignore[return-value]
        value = study.memory.get(self.name, self.key(study), lambda: self.compute(study))
        vars(study)[self.name] = value
        return value
