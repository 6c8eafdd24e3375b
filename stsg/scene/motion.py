"""Rates of change along tracks."""

import numpy as np

from stsg.scene.geometry import Array

# The limits of nuscenes-devkit's `box_velocity`.
MAX_ONE_SIDED_SPAN_S = 1.5
MAX_CENTRED_SPAN_S = 3.0


def track_neighbours(entity: Array) -> tuple[Array, Array]:
    """For rows in time order, the previous and the next row of the same entity, or -1."""
    order = np.argsort(entity, kind="stable")
    linked = entity[order[1:]] == entity[order[:-1]]
    earlier, later = order[:-1][linked], order[1:][linked]
    previous, following = np.full(len(entity), -1), np.full(len(entity), -1)
    previous[later], following[earlier] = earlier, later
    return previous, following


def centred_rate(values: Array, time_s: Array, previous: Array, following: Array) -> Array:
    """Change per second: centred, one-sided at a track's ends, and NaN for a lone row or across a long gap."""
    own = np.arange(len(time_s))
    first, last = np.where(previous >= 0, previous, own), np.where(following >= 0, following, own)
    span_s = time_s[last] - time_s[first]
    limit_s = np.where((previous >= 0) & (following >= 0), MAX_CENTRED_SPAN_S, MAX_ONE_SIDED_SPAN_S)
    span_s = np.where((span_s > 0) & (span_s <= limit_s), span_s, np.nan)
    return ((values[last] - values[first]).T * (1 / span_s)).T
