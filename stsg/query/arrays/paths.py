"""The way that each object drives and has driven, and where others lie along it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from stsg.query.arrays.per_pair import per_pair
from stsg.query.arrays.view import View
from stsg.scene.geometry import Array

REACH_M = 50.0
_STEPS_M = np.arange(-REACH_M, REACH_M + 1, 5.0)
# Beyond its track's ends, a path runs straight on for at least this far.
_EXTENSION_M = 2 * REACH_M
_OWN = len(_STEPS_M) // 2
_STRAIGHT_DEG = 5.0
_BLOCK_PAIRS = 20_000


_Function = TypeVar("_Function", bound=Callable[..., Any])


def per_view(function: _Function) -> _Function:
    """Works out a function of a view, and of any further positional arguments, only once."""

    @wraps(function)
    def remembered(view: View, *arguments: Any) -> Any:
        return view.remembered((function, *arguments), lambda: function(view, *arguments))

    return remembered  # type: ignore[return-value]


@per_view
def _polyline(view: View) -> tuple[Array, Array, Array]:
    """Each row's station, and the stations and points of all paths laid end to end."""
    order, starts = view.tracks.order, view.track_starts
    points_m, heading = view.position_global_m[order], np.exp(1j * view.yaw_global_rad[order])
    first = np.unique(starts[:-1])
    last = np.append(first[1:], len(order)) - 1
    # Only progress along the heading counts, so that jitter and reversing add no length.
    steps_m = (np.diff(points_m, prepend=points_m[0]) * heading.conj()).real
    steps_m[first] = 0
    driven_m = np.cumsum(steps_m)
    spacing_m = 2 * np.abs(driven_m).max() + 3 * _EXTENSION_M
    driven_m += spacing_m * np.searchsorted(first, np.arange(len(order)), side="right")
    station_m = np.empty(len(order))
    station_m[order] = driven_m
    farthest_m = np.maximum.accumulate(driven_m)
    kept = np.diff(farthest_m // 0.5, prepend=-1) > 0
    ends = [(first, np.minimum.reduceat(driven_m, first) - _EXTENSION_M), (last, farthest_m[last] + _EXTENSION_M)]
    stations_m = np.concatenate([driven_m[kept], *(end_m for _, end_m in ends)])
    beyond_m = [points_m[row] + (end_m - driven_m[row]) * heading[row] for row, end_m in ends]
    by_station = np.argsort(stations_m)
    return station_m, stations_m[by_station], np.concatenate([points_m[kept], *beyond_m])[by_station]


def path_global_m(view: View, rows: Array, steps_m: Array = _STEPS_M) -> Array:
    """For each row, the points that lie these distances along its path, up to REACH_M either way."""
    station_m, stations_m, points_m = _polyline(view)
    return np.interp(station_m[rows, None] + steps_m, stations_m, points_m)


def path_heading(view: View, rows: Array, ahead_m: Array | float) -> Array:
    """The way that each row's path runs this far on, as a unit in the row's own axes."""
    chord_m = np.diff(path_global_m(view, rows, np.add.outer(ahead_m, [-2.0, 2.0])))[:, 0]
    return np.exp(1j * (np.angle(chord_m) - view.yaw_global_rad[rows]))


def driven_m(view: View) -> Array:
    """How far along its path each row is. Only differences within one track mean anything."""
    return _polyline(view)[0]


def reached_s(view: View, rows: Array, ahead_m: Array | float) -> Array:
    """When each row's object gets this far on, or was this far back. NaN if its track does not reach there."""
    order, starts = view.tracks.order, view.track_starts
    farthest_m, wanted_m = np.maximum.accumulate(driven_m(view)[order]), driven_m(view)[rows] + ahead_m
    first, last = starts[view.entity[rows]], starts[view.entity[rows] + 1] - 1
    is_seen = (wanted_m >= farthest_m[first]) & (wanted_m <= farthest_m[last])
    return np.where(is_seen, np.interp(wanted_m, farthest_m, view.time_s[order]), np.nan)


@per_pair
def along_lane_m(view: View, rows: Array, references: Array, side: int = 0) -> Array:
    """How far each row is ahead of its reference in that one's lane, or the next on a side. NaN if not in it."""
    assert view.scene.lane_match is not None
    return view.scene.lane_match.along_lane_m(rows, references, side, REACH_M + 20)


@per_pair
def along_path(view: View, rows: Array, references: Array) -> Array:
    """Each row's centre, as along + i·left of its reference's path, and its heading as a unit in those axes."""
    offset_m, turn = both = np.zeros((2, len(rows)), dtype=complex)
    for start in range(0, len(rows), _BLOCK_PAIRS):
        part = slice(start, start + _BLOCK_PAIRS)
        unique, which = np.unique(references[part], return_inverse=True)
        path_m, point_m = path_global_m(view, unique), view.position_global_m[rows[part]]
        middle_m, way = (path_m[:, 1:] + path_m[:, :-1]) / 2, np.exp(1j * np.angle(np.diff(path_m)))
        for end, chord_m in ((0, path_m[:, _OWN] - path_m[:, 0]), (-1, path_m[:, -1] - path_m[:, _OWN])):
            # The ends reach as far as objects do, where a twitch of the wheel would swing them across the road.
            is_straight = np.abs(np.angle(chord_m * way[:, end].conj(), deg=True)) < _STRAIGHT_DEG
            way[is_straight, end] = np.exp(1j * np.angle(chord_m[is_straight]))
        from_middle_m = point_m[:, None] - middle_m[which]
        piece = (from_middle_m.real**2 + from_middle_m.imag**2).argmin(axis=1)
        into_axes = way[which, piece].conj()
        offset_m[part] = (point_m - middle_m[which, piece]) * into_axes + (_STEPS_M[piece] + _STEPS_M[piece + 1]) / 2
        turn[part] = np.exp(1j * view.yaw_global_rad[rows[part]]) * into_axes
    return both
