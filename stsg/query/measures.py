"""Quantities of one object, and between two."""

import numpy as np

from stsg.query.view import View
from stsg.scene.geometry import Array

# A gap that shrinks more slowly than this is annotation noise, not an approach.
APPROACHING_MPS = 0.1


def own_measure(view: View, name: str, rows: Array) -> Array:
    if name == "speed":
        return view.speed_mps[rows]
    if name == "acceleration":
        return view.acceleration_mps2[rows]
    size_wlh_m = view.size_wlh_m[rows]
    return size_wlh_m.prod(axis=1) if name == "volume" else size_wlh_m[:, ("width", "length", "height").index(name)]


def relative_measure(view: View, name: str, rows: Array, references: Array) -> Array:
    offset_m = view.position_m[rows] - view.position_m[references]
    distance_m = np.abs(offset_m)
    if name == "distance":
        return distance_m
    with np.errstate(all="ignore"):
        relative_mps = view.velocity_mps[rows] - view.velocity_mps[references]
        closing_mps = -(relative_mps * offset_m.conj()).real / distance_m
        if name == "closing speed":
            return closing_mps
        return np.where(closing_mps <= APPROACHING_MPS, np.inf, distance_m / closing_mps)
