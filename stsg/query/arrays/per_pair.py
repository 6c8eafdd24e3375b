"""Measures of two rows that the versions of a scene, which mostly ask about the same pairs, work out only once."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from stsg.query.arrays.view import View
from stsg.scene.geometry import Array

_Function = TypeVar("_Function", bound=Callable[..., Array])
# Past this many, it starts afresh.
_MOST_PAIRS = 100_000


class _Known:
    def __init__(self) -> None:
        # Sorted keys and their values, in one attribute so that another thread never sees half of a change.
        self._table: tuple[Array, Array] | None = None

    def values(self, keys: Array, compute: Callable[[Array], Array]) -> Array:
        if (table := self._table) is None or len(table[0]) > _MOST_PAIRS:
            known = np.unique(keys)
            self._table = table = known, compute(known)
        known, values = table
        places = known.searchsorted(keys)
        if len(new := keys[known.take(places, mode="clip") != keys]):
            new = np.unique(new)
            at = known.searchsorted(new)
            self._table = known, values = np.insert(known, at, new), np.insert(values, at, compute(new), axis=-1)
            places = known.searchsorted(keys)
        return values.take(places, axis=-1)


def per_pair(function: _Function) -> _Function:
    """For a function of a view, rows and their others that never goes by statuses. Its last axis is the pairs."""

    @wraps(function)
    def shared(view: View, rows: Array, others: Array, *arguments: Hashable) -> Any:
        if not (view.is_a_version and 0 < len(rows) <= _MOST_PAIRS):
            return function(view, rows, others, *arguments)
        size, known = len(view.frame), view.remembered((function, *arguments), _Known)
        keys = np.ravel_multi_index((rows, others), (size, size), mode="wrap")
        return known.values(keys, lambda new: function(view, *np.divmod(new, size), *arguments))

    return shared  # type: ignore[return-value]
