"""Events and map areas, each as a truth value for every row of a view. docs/questions.md lists the thresholds."""

from collections.abc import Callable

import numpy as np

from stsg.query.halt import Halt
from stsg.query.program import EventName
from stsg.query.view import MOVING_MPS, STATUS_UNKNOWN, View
from stsg.scene.geometry import Array, wrap_rad
from stsg.scene.motion import MAX_ONE_SIDED_SPAN_S, centred_rate
from stsg.scene.taxonomy import CYCLES, EGO, FIXTURES, STATUSES, VEHICLES

SPEED_CHANGE_MPS2 = 0.5
HARD_BRAKING_MPS2 = 3.0
TURN_RATE_DEG_S = 3.0
TURN_ANGLE_DEG = 45.0
SAME_HEADING_DEG = 45.0
AHEAD_M = 30.0
ALONGSIDE_M = 8.0
HALF_LANE_M = 1.5
SIDEWAYS_MPS = 0.2

# Events that are read from speeds, and so are unknown for an object seen once.
NEED_SPEED = ("in motion", "speeds up", "slows down", "brakes hard", "reverses")


def _moving(view: View) -> Array:
    """By the status where it tells, so that "starts" agrees with "moving"; otherwise by speed."""
    by_speed = view.is_class((*CYCLES, EGO)) | (view.status >= STATUS_UNKNOWN)
    fast = (view.speed_mps > MOVING_MPS) & ~view.is_class(FIXTURES)
    return np.where(by_speed, fast, view.status == STATUSES.index("moving"))


def _still(view: View) -> Array:
    return ~_moving(view) & ~np.isnan(view.speed_mps)


def _becomes(view: View, before: Array, after: Array) -> Array:
    previous = view.neighbours[0]
    recent = (previous >= 0) & (view.time_s - view.time_s[previous] <= MAX_ONE_SIDED_SPAN_S)
    return recent & before[previous] & after


def _off_heading_deg(view: View) -> Array:
    return np.degrees(np.abs(wrap_rad(view.yaw_global_rad - view.scene.ego_yaw_rad[view.frame])))


def _same_heading(view: View) -> Array:
    return _moving(view) & (_off_heading_deg(view) <= SAME_HEADING_DEG)


def _turning(view: View, sign: int) -> Array:
    """The rows of each unbroken stretch of steering to one side that adds up to a real turn."""
    previous, following = view.neighbours
    heading = np.exp(1j * view.yaw_global_rad)
    rate_deg_s = sign * np.degrees((centred_rate(heading, view.time_s, previous, following) * heading.conj()).imag)
    steering = (rate_deg_s >= TURN_RATE_DEG_S) & _moving(view) & (view.speed_mps > MOVING_MPS)
    continues = _becomes(view, steering, steering)
    by_track = np.argsort(view.entity, kind="stable")
    stretch = np.empty_like(by_track)
    stretch[by_track] = np.cumsum(~continues[by_track])
    step_deg = sign * np.degrees(np.angle(heading / heading[previous])) * continues
    return steering & (np.bincount(stretch, step_deg)[stretch] >= TURN_ANGLE_DEG)


def _ahead(view: View) -> Array:
    return (view.position_m.real > 0) & (view.position_m.real <= AHEAD_M)


def _crosses_in_front(view: View) -> Array:
    on_left, velocity_mps = view.position_m.imag > 0, view.velocity_mps
    # Its own motion must carry it across: a turning ego sweeps parked cars over its centre line too.
    sideways = _moving(view) & _ahead(view) & (np.abs(velocity_mps.imag) > np.abs(velocity_mps.real))
    leftwards = _becomes(view, ~on_left, on_left) & (velocity_mps.imag > 0)
    return sideways & (leftwards | (_becomes(view, on_left, ~on_left) & (velocity_mps.imag < 0)))


def _alongside(view: View, *, ends_ahead: bool) -> Array:
    ahead = (view.position_m.real > 0) == ends_ahead
    return _becomes(view, ~ahead, ahead) & (np.abs(view.position_m.imag) <= ALONGSIDE_M)


def _overtaking(view: View, *, ends_ahead: bool) -> Array:
    return _alongside(view, ends_ahead=ends_ahead) & view.is_class(VEHICLES) & _same_heading(view)


def _cuts_in(view: View) -> Array:
    """It enters the path that the ego drives, by its own sideways motion: a bend or a merge is no cut-in."""
    inwards_mps = -view.velocity_mps.imag * np.sign(view.position_m.imag[view.neighbours[0]])
    same_heading = _same_heading(view)
    candidates = _becomes(view, same_heading, same_heading) & _ahead(view) & (inwards_mps >= SIDEWAYS_MPS)
    rows = np.flatnonzero(candidates & view.is_class(VEHICLES))
    cuts_in = np.zeros(len(candidates), dtype=bool)
    if len(rows):
        cuts_in[rows] = _on_ego_path(view, rows) & ~_on_ego_path(view, view.neighbours[0][rows])
    return cuts_in


def _on_ego_path(view: View, rows: Array) -> Array:
    import shapely

    ego_m = view.position_global_m[view.first_ego_row :]
    path_m = np.append(ego_m, ego_m[-1] + AHEAD_M * np.exp(1j * view.scene.ego_yaw_rad[-1]))
    path = shapely.simplify(shapely.linestrings(path_m.real, path_m.imag), 0.01)
    points_m = view.position_global_m[rows]
    return shapely.dwithin(path, shapely.points(points_m.real, points_m.imag), HALF_LANE_M)


def _reverses(view: View) -> Array:
    facing = np.exp(1j * (view.yaw_global_rad - view.scene.ego_yaw_rad[view.frame]))
    return _moving(view) & ((view.velocity_mps * facing.conj()).real < -MOVING_MPS)


def _changes_status(view: View) -> Array:
    known = view.status < STATUS_UNKNOWN
    return _becomes(view, known, known) & (view.status != view.status[view.neighbours[0]])


def _slowing(view: View, at_least_mps2: float) -> Array:
    moving = _moving(view)
    return (view.acceleration_mps2 <= -at_least_mps2) & (moving | _becomes(view, moving, ~moving))


EVENTS: dict[EventName, Callable[[View], Array]] = {
    "in motion": _moving,
    "starts": lambda view: _becomes(view, _still(view), _moving(view)),
    "stops": lambda view: _becomes(view, _moving(view), _still(view)),
    "speeds up": lambda view: _moving(view) & (view.acceleration_mps2 >= SPEED_CHANGE_MPS2),
    "slows down": lambda view: _slowing(view, SPEED_CHANGE_MPS2),
    "brakes hard": lambda view: _slowing(view, HARD_BRAKING_MPS2),
    "reverses": _reverses,
    "turns": lambda view: _turning(view, 1) | _turning(view, -1),
    "turns left": lambda view: _turning(view, 1),
    "turns right": lambda view: _turning(view, -1),
    "crosses in front": _crosses_in_front,
    "overtakes": lambda view: _overtaking(view, ends_ahead=True),
    "is overtaken": lambda view: _overtaking(view, ends_ahead=False),
    "is passed": lambda view: _alongside(view, ends_ahead=False) & _moving(view)[view.first_ego_row + view.frame],
    "cuts in": _cuts_in,
    "oncoming": lambda view: _moving(view) & (_off_heading_deg(view) >= 180 - SAME_HEADING_DEG),
    "same heading": _same_heading,
    "appears": lambda view: (view.neighbours[0] < 0) & (view.frame > 0),
    "disappears": lambda view: (view.neighbours[1] < 0) & (view.frame < view.scene.frame_count - 1),
    "changes status": _changes_status,
}


def on_map(view: View, area: str, rows: Array) -> Array:
    import shapely

    road = view.scene.road
    if road is None:
        raise Halt("not in the data", f"{view.scene.name} has no map, so the {area} is not in the data.")
    points_m = view.position_global_m[rows]
    inside = np.zeros(len(rows), dtype=bool)
    for outline, *holes in road.crossings if area == "crossing" else road.drivable_areas:
        inside |= shapely.intersects_xy(shapely.Polygon(outline, holes), points_m.real, points_m.imag)
    return inside
