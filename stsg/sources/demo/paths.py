"""Shapes on the ground, and motion along them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stsg.scene.geometry import Array

FRAME_COUNT = 40
TIME_S = np.arange(FRAME_COUNT) * 0.5
_SUBSTEPS = 5

Points = Sequence[tuple[float, float]] | Array


def rounded(points_m: Points, reach_m: float) -> Array:
    """A polyline with each inner corner replaced by a curve that starts at most `reach_m` before it."""
    points = np.asarray(points_m, dtype=float)
    legs = np.diff(points, axis=0)
    cut = legs * np.minimum(reach_m / np.linalg.norm(legs, axis=1, keepdims=True), 0.49)
    along = np.linspace(0, 1, 12)[:, None]
    curves = points[1:-1, None] - (1 - along) ** 2 * cut[:-1, None] + along**2 * cut[1:, None]
    return np.vstack([points[0], *curves, points[-1]])


def rectangle(x0_m: float, x1_m: float, y0_m: float, y1_m: float) -> Array:
    return np.array([(x0_m, y0_m), (x1_m, y0_m), (x1_m, y1_m), (x0_m, y1_m)], dtype=float)


def line(*points_m: tuple[float, float]) -> Array:
    return np.array(points_m, dtype=float)


@dataclass(frozen=True)
class Motion:
    """One item a frame."""

    position_m: Array
    heading_rad: Array
    speed_mps: Array


def still(x_m: float, y_m: float, heading_deg: float = 0) -> Motion:
    return Motion(
        np.full((FRAME_COUNT, 2), (x_m, y_m), dtype=float),
        np.full(FRAME_COUNT, np.radians(heading_deg)),
        np.zeros(FRAME_COUNT),
    )


def along(
    waypoints_m: Points, speed_mps: float | dict[float, float], *, corner_m: float = 9, reverse: bool = False
) -> Motion:
    """Travel from the first waypoint at a constant speed, or at one that is linear between {second: speed} marks."""
    marks = speed_mps if isinstance(speed_mps, dict) else {0: speed_mps}
    fine_s = np.linspace(0, TIME_S[-1], (FRAME_COUNT - 1) * _SUBSTEPS + 1)
    speed = np.interp(fine_s, list(marks), list(marks.values()))
    travelled_m = np.append(0, np.cumsum((speed[1:] + speed[:-1]) / 2 * np.diff(fine_s)))[::_SUBSTEPS]

    path = rounded(waypoints_m, corner_m) @ (1, 1j)
    path_m = np.append(0, np.cumsum(np.abs(np.diff(path))))
    behind, here, ahead = (np.interp(travelled_m + offset_m, path_m, path) for offset_m in (-0.5, 0, 0.5))
    return Motion(
        np.stack([here.real, here.imag], axis=1),
        np.angle(behind - ahead if reverse else ahead - behind),
        np.where(travelled_m < path_m[-1], speed[::_SUBSTEPS], 0),
    )
