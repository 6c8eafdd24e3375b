"""What has been worked out about a scene, with what went by its statuses kept apart from what did not.

Versions of a scene that differ only in their statuses share the rest, which is most of the work.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class _StatusReads(threading.local):
    """Counted for each thread, since threads share views."""

    count = 0


_reads = _StatusReads()


def note_status_read() -> None:
    _reads.count += 1


def reads_statuses(action: Callable[[], object]) -> bool:
    """Whether it looks at a view's statuses, or at anything that was worked out from them."""
    before = _reads.count
    action()
    return _reads.count != before


class Memory:
    def __init__(self) -> None:
        self._shared: dict[Hashable, Any] = {}
        self._by_status: dict[Hashable, Any] = {}

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute` must itself read whatever goes by statuses. Handed such an array, it would seem not to."""
        if key in self._shared:
            return self._shared[key]
        if key in self._by_status:
            note_status_read()
            return self._by_status[key]
        before = _reads.count
        value = compute()
        (self._shared if _reads.count == before else self._by_status)[key] = value
        return value


class kept(Generic[T]):
    """A `cached_property` that goes through `Memory.remembered`."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function, self.__doc__ = function, function.__doc__

    def __get__(self, memory: Memory, owner: type | None = None) -> T:
        if memory is None:
            return self
        return memory.remembered(self, lambda: self._function(memory))
