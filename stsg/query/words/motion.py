"""How one object moves."""

from collections.abc import Callable

import numpy as np

from stsg.query.arrays.paths import per_view
from stsg.query.arrays.view import MOVING_MPS, View
from stsg.query.words.registry import Function, measure, predicate
from stsg.scene.geometry import Array
from stsg.scene.taxonomy import EGO, STATUSES, VEHICLES

_PARKED, _RIDERLESS = STATUSES.index("parked"), STATUSES.index("without rider")
_HIGH = "{high,large,strong,harsh,sharp,excessive,hard}"


def lasting(view: View, holds: Array, seconds: float) -> Array:
    """The stretches that last this long. A frame counts for its own interval, so that the frame rate does not
    matter."""
    time_s = view.scene.time_s
    return view.tracks.lasts(holds, min(seconds - time_s[-1] / max(len(time_s) - 1, 1), time_s[-1]))


def is_rolling(view: View) -> Array:
    return view.rolling


def is_active(view: View) -> Array:
    return is_road_user(view) & ~is_parked(view)


def is_driving(view: View) -> Array:
    return in_traffic(view) & view.rolling


def is_vehicle(view: View) -> Array:
    return view.is_class((*VEHICLES, EGO))


def is_road_user(view: View) -> Array:
    return view.is_class(("road user", "animal", EGO))


@per_view
def is_parked(view: View) -> Array:
    """By the label that it has for most of its standstill, so that a flicker changes nothing."""
    labelled = (view.status == _PARKED) | (view.status == _RIDERLESS)
    return ~view.rolling & (view.tracks.total(view.rolling, labelled - 0.5) >= 0)


@per_view
def in_traffic(view: View) -> Array:
    """A vehicle that someone is driving or riding. A bicycle on a car's roof is not."""
    return is_vehicle(view) & ~is_parked(view) & ~view.tracks.steady(view.status == _RIDERLESS, 1.0)


@per_view
def steering_rad_s(view: View) -> Array:
    """To the left."""
    heading = np.exp(1j * view.yaw_global_rad)
    return np.arcsin(np.clip((view.tracks.rate(heading) * heading.conj()).imag, -1, 1))


@measure(
    "speed",
    unit="m/s",
    says="speed, velocity, ground speed, spd, vel",
    high="fast/faster/fastest, quick/quicker/quickest",
    low="slow/slower/slowest",
)
def speed(view: View) -> Array:
    """Over the ground."""
    return view.speed_mps


@measure("acceleration", unit="m/s²", says="acceleration, {longitudinal,lengthwise,forward} acceleration, accel")
def acceleration(view: View) -> Array:
    """The rate of change of speed, so it is negative in braking."""
    return view.acceleration_mps2


@measure("deceleration", unit="m/s²", says="deceleration, braking {rate,deceleration}, rate of braking")
def deceleration(view: View) -> Array:
    """The rate at which speed falls, so it is negative in speeding up."""
    return -view.acceleration_mps2


@measure(
    "lateral acceleration",
    unit="m/s²",
    says="{lateral,sideways,cornering,centripetal,transverse} {acceleration,accel}",
)
def lateral_acceleration(view: View) -> Array:
    """Across its heading, to either side: its speed times its yaw rate. It is 0 at rest."""
    return np.abs(view.speed_mps * steering_rad_s(view)) * view.rolling


@measure("jerk", unit="m/s³", says="{,longitudinal} jerk")
def jerk(view: View) -> Array:
    """How fast its acceleration changes, up or down. It is 0 at rest."""
    return np.abs(view.tracks.rate(view.acceleration_mps2)) * view.rolling


@measure("yaw rate", unit="°/s", says="{yaw,turn,turning} rate, rate of turn, angular {velocity,speed}")
def yaw_rate(view: View) -> Array:
    """How fast its heading changes, to either side. It is 0 at rest."""
    return np.degrees(np.abs(steering_rad_s(view))) * view.rolling


@measure("map heading", unit="°", says="{map,global,absolute} {heading,yaw}")
def map_heading(view: View) -> Array:
    """The way that it faces, anticlockwise from the map's x axis. It is what “my heading” asks for."""
    return np.angle(np.exp(1j * view.yaw_global_rad), deg=True)


@measure("heading change", unit="°", says="heading change, change {in,of} heading")
def heading_change(view: View) -> Array:
    """How far it has turned, to either side, since it was first seen."""
    order, previous = view.tracks.order, view.tracks.neighbours[0]
    steps_rad = np.angle(np.exp(1j * (view.yaw_global_rad - view.yaw_global_rad[previous]))) * (previous >= 0)
    turned_rad = np.empty(len(order))
    turned_rad[order] = np.cumsum(steps_rad[order])
    return np.degrees(np.abs(turned_rad - turned_rad[order[view.track_starts[view.entity]]]))


@predicate("in motion", says="under way", needs=("speed",))
def in_motion(view: View) -> Array:
    """Its status is moving. The ego, a cycle or an object without a status is in motion above 0.5 m/s."""
    return view.moving


def _still(view: View) -> Array:
    return ~view.rolling & ~np.isnan(view.speed_mps)


@predicate(
    "starts",
    says="to start to move, to {start,begin} {moving,to move,driving,to drive,walking,to walk}, to get {moving,going}, "
    "to start from {,a} {standstill,stop,rest}, to {pull,drive,move,set,take} off, to pull away",
    under_way_s=1,
)
def starts(view: View) -> Array:
    """It is in motion, and was not just before."""
    return view.tracks.becomes(_still(view), view.rolling)


@predicate(
    "stops",
    says="to come to a {,full,complete} {stop,halt,standstill}, to come to rest, "
    "to stop {,completely,moving,walking}, to halt",
    under_way_s=1,
)
def stops(view: View) -> Array:
    """It is not in motion, and was just before."""
    return view.tracks.becomes(view.rolling, _still(view))


def _sustained(view: View, holds: Array, seconds: float = 0.5) -> Array:
    """At a track's ends a rate is one-sided and a box half seen, so what holds only there is not believed."""
    tracks, holds = view.tracks, view.tracks.bridged(holds, 1.0)
    is_inside = view.time_s[tracks.at(1)] - view.time_s[tracks.at(-1)] >= min(1.8, view.scene.time_s[-1] / 2)
    return lasting(view, holds, seconds) & (tracks.total(holds, is_inside) > 0)


def _jumps(view: View, rate_mps2: float = 2.5, within_s: float = 1.5) -> Array:
    """One misplaced box reads as hard braking and hard acceleration side by side, which no driver does."""
    tracks = view.tracks
    up, down = (sign * view.acceleration_mps2 >= rate_mps2 for sign in (1, -1))
    return np.all([tracks.recently(each, within_s) | tracks.soon(each, within_s) for each in (up, down)], axis=0)


def _slowing(view: View, rate_mps2: float) -> Array:
    return (view.acceleration_mps2 <= -rate_mps2) & view.tracks.recently(view.rolling, 0.5)


@predicate(
    "speeds up",
    says="to speed up, to accelerate, to {gain,pick up,gather} speed, to get faster",
    needs=("speed",),
    degree="acceleration",
    driving=True,
)
def speeds_up(view: View, rate_mps2: float = 0.5) -> Array:
    """It is in motion, and gains at least {rate_mps2} m/s² for half a second or more."""
    return _sustained(view, view.rolling & (view.acceleration_mps2 >= rate_mps2))


@predicate(
    "slows down",
    says="to slow down, to brake, to decelerate, slowing, slows, slowed, to {lose,reduce} speed, to get slower, "
    "to {hit,apply,use} the brakes",
    needs=("speed",),
    degree="deceleration",
    driving=True,
)
@per_view
def slows_down(view: View, rate_mps2: float = 0.5) -> Array:
    """It is in motion or just stopping, and loses at least {rate_mps2} m/s² for half a second or more."""
    return _sustained(view, _slowing(view, rate_mps2)) | brakes_hard(view)


@predicate(
    "brakes hard",
    says="to {brake,decelerate,slow down} {hard,harshly,sharply,heavily,suddenly,abruptly,rapidly,quickly}, "
    "to slam on {the,its,their,my} brakes, to stop {suddenly,abruptly,short}, "
    "a {hard,harsh,sharp,heavy,sudden,abrupt,emergency} {braking,brake,stop,deceleration} {,event}",
    needs=("speed",),
    degree="deceleration",
    driving=True,
)
@per_view
def brakes_hard(view: View, rate_mps2: float = 3.0) -> Array:
    """It slows by at least {rate_mps2} m/s². A peak that is much briefer than a second is smoothed away, and one within
    1.5 s of hard acceleration is taken for a misplaced box."""
    return _sustained(view, _slowing(view, rate_mps2), 0) & ~_jumps(view)


@predicate(
    "cruises",
    says="at a steady speed, at {a steady pace,steady speed,a constant speed}, cruising, "
    "{keeping,holding,maintaining} {,a steady,a constant,its,my,our} speed",
    needs=("speed",),
    driving=True,
)
def cruises(view: View) -> Array:
    """It is in motion, and neither speeds up nor slows down."""
    return view.rolling & ~speeds_up(view) & ~slows_down(view)


@predicate(
    "accelerates hard",
    says="to {accelerate,speed up} {hard,harshly,sharply,heavily,suddenly,abruptly,rapidly,quickly,strongly}, "
    "to floor it, a {hard,harsh,sharp,sudden,rapid,high} {,longitudinal} acceleration, "
    "with {,a} {high,hard,harsh} {,longitudinal} acceleration",
    needs=("speed",),
    degree="acceleration",
    driving=True,
)
def accelerates_hard(view: View, rate_mps2: float = 2.5) -> Array:
    """It gains at least {rate_mps2} m/s²."""
    return _sustained(view, view.rolling & (view.acceleration_mps2 >= rate_mps2), 0) & ~_jumps(view)


def _high(quantity: str, verbs: str) -> Callable[[Function], Function]:
    says = f"with {{,a}} {_HIGH} {quantity}, a {_HIGH} {{,magnitude}} {quantity}, {verbs}"
    return predicate(f"high {quantity}", says=says, needs=("speed",), degree=quantity, driving=True)


@_high("lateral acceleration", "to corner {hard,fast,sharply,harshly}, a {hard,harsh} cornering")
def high_lateral_acceleration(view: View, rate_mps2: float = 2.5) -> Array:
    """Its lateral acceleration is at least {rate_mps2} m/s²."""
    return _sustained(view, lateral_acceleration(view) >= rate_mps2, 0)


@_high("jerk", "to {drive,move} jerkily, jerky, jerking")
def high_jerk(view: View, rate_mps3: float = 2.0) -> Array:
    """Its jerk is at least {rate_mps3} m/s³. Brief peaks are smoothed away, so this is lower than on a car's sensor."""
    return _sustained(view, jerk(view) >= rate_mps3, 0)


@_high("yaw rate", "to {turn,steer} {sharply,hard,tightly}, a {sharp,tight} turn")
def high_yaw_rate(view: View, rate_deg_s: float = 25) -> Array:
    """Its yaw rate is at least {rate_deg_s}°/s."""
    return _sustained(view, yaw_rate(view) >= rate_deg_s, 0)


@predicate(
    "reverses",
    says="to reverse, to back {up,out}, to {drive,go,move,roll} {backwards,backward,in reverse}, in reverse",
    needs=("speed",),
    driving=True,
)
def reverses(view: View, speed_mps: float = MOVING_MPS) -> Array:
    """It moves backwards at over {speed_mps} m/s."""
    return view.rolling & ((view.velocity_mps * view.facing.conj()).real < -speed_mps)


@measure("stopping distance", unit="m", says="{stopping,braking} distance", needs=("speed",))
def stopping_distance(view: View) -> Array:
    """How far it goes from where it starts to slow down until it stands: at its latest stop, or else its next."""
    tracks, halts = view.tracks, stops(view)
    slowing = tracks.bridged(slows_down(view) | halts, 1.5)
    steps_m = np.abs(view.centre_global_m - view.centre_global_m[tracks.neighbours[0]])
    is_on_the_way = tracks.becomes(slowing, slowing) & (
        tracks.latest(halts) != tracks.latest(halts)[tracks.stretch(slowing)[1]]
    )
    length_m = tracks.total(slowing, steps_m * (is_on_the_way | halts))
    stop = np.where(tracks.latest(halts) >= 0, tracks.latest(halts), tracks.soonest(halts))
    return np.where(stop >= 0, length_m[stop], np.inf)
