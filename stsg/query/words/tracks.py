"""What happens to a track itself: where it begins, ends, lapses and jumps."""

import numpy as np

from stsg.query.arrays.view import STATUS_UNKNOWN, View
from stsg.query.words.registry import predicate
from stsg.scene.geometry import Array


@predicate(
    "appears",
    says="to come into {view,sight}, to enter {view,the view,the scene}",
    under_way_s=1,
)
def appears(view: View) -> Array:
    """It is seen for the first time, after the scene's start."""
    return (view.tracks.neighbours[0] < 0) & (view.frame > 0)


@predicate("disappears", says="to disappear, to vanish, to leave the view, to go out of {view,sight}", under_way_s=1)
def disappears(view: View) -> Array:
    """It is seen for the last time, before the scene's end."""
    return (view.tracks.neighbours[1] < 0) & (view.frame < view.scene.frame_count - 1)


@predicate("changes status", says="to change {,its,their} {status,state}")
def changes_status(view: View) -> Array:
    """Its status is known, and is not what it was just before."""
    known = view.status < STATUS_UNKNOWN
    return view.tracks.becomes(known, known) & (view.status != view.status[view.tracks.neighbours[0]])


@predicate(
    "reappears",
    says="to reappear, to come back into {view,sight}, a {track,tracking} {gap,dropout}, a dropout, to drop out",
    under_way_s=1,
)
def reappears(view: View) -> Array:
    """It is seen again, after a frame or more in which it was not."""
    previous = view.tracks.neighbours[0]
    covered = np.cumsum(~np.isin(np.arange(view.scene.frame_count), list(view.scene.uncovered_frames)))
    return (previous >= 0) & (covered[view.frame] - covered[view.frame[previous]] > 1)


@predicate("jumps", says="to jump {,position,positions,in position}, to teleport, a position jump", under_way_s=1)
def jumps(view: View, off_m: float = 2, rate_mps2: float = 10) -> Array:
    """Its box is over {off_m} m from where its last step would have taken it, beyond what {rate_mps2} m/s² explains."""
    tracks, at_m = view.tracks, view.centre_global_m
    previous = tracks.neighbours[0]
    step_s = np.where(tracks.continues, view.time_s - view.time_s[previous], np.nan)
    with np.errstate(invalid="ignore"):
        velocity_mps = (at_m - at_m[previous]) / step_s
    return np.abs(velocity_mps - velocity_mps[previous]) * step_s > off_m + rate_mps2 * step_s**2 / 2
