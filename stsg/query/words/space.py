"""Sizes, distances and how fast they change."""

import numpy as np

from stsg.query.arrays.pairs import Pairs
from stsg.query.arrays.view import View
from stsg.query.english import GO
from stsg.query.words.registry import measure, relation
from stsg.scene.geometry import Array

# A gap that shrinks more slowly than this is annotation noise, not an approach.
APPROACHING_MPS = 0.1
_ACROSS = "to {move,go,head,travel,walk,drive,cross}"


@measure("length", unit="m", says="{,box,bounding box} length", high="long/longer/longest", needs=("sizes",))
def length(view: View) -> Array:
    """Of its box."""
    return view.size_wlh_m[:, 1]


@measure(
    "width",
    unit="m",
    says="{,box,bounding box} width",
    high="wide/wider/widest",
    low="narrow/narrower/narrowest",
    needs=("sizes",),
)
def width(view: View) -> Array:
    """Of its box."""
    return view.size_wlh_m[:, 0]


@measure(
    "height", unit="m", says="{,box,bounding box} height", high="tall/taller/tallest, high/higher/", needs=("sizes",)
)
def height(view: View) -> Array:
    """Of its box."""
    return view.size_wlh_m[:, 2]


@measure("volume", unit="m³", high="/bigger/biggest, /larger/largest", low="/smaller/smallest", needs=("sizes",))
def volume(view: View) -> Array:
    """Of its box. "Bigger" compares volumes."""
    return view.size_wlh_m.prod(axis=1)


@measure(
    "distance",
    unit="m",
    says="distance, dist, range, gap, separation, clearance, spacing",
    high="/{farther,further} {,away,off,out}/{farthest,furthest} {,away,off}, /more distant/most distant",
    low="close/closer/closest, near/nearer/nearest",
    between_two=True,
)
def distance(pairs: Pairs) -> Array:
    """Between footprints under `everyday`, and otherwise from centre to centre."""
    return pairs.distance_m


@measure("centre distance", unit="m", between_two=True)
def centre_distance(pairs: Pairs) -> Array:
    """From centre to centre, in the ground plane."""
    return np.abs(pairs.line_m)


@measure(
    "sideways distance",
    unit="m",
    says="{sideways,lateral,side} {distance,gap,clearance,separation}, passing {distance,clearance}, lateral offset",
    between_two=True,
)
def sideways_distance(pairs: Pairs) -> Array:
    """Between footprints, across the way that the other faces."""
    return np.maximum(pairs.clearance_m.imag, 0)


@measure("lengthwise distance", unit="m", says="{lengthwise,longitudinal} {distance,gap,separation}", between_two=True)
def lengthwise_distance(pairs: Pairs) -> Array:
    """Between footprints, along the way that the other faces."""
    return np.maximum(pairs.clearance_m.real, 0)


@measure("bearing", unit="°", says="bearing {,angle}, azimuth", between_two=True)
def bearing(pairs: Pairs) -> Array:
    """Of its centre, from the way that the other faces: 0 is ahead, and 90 is to the left."""
    return np.angle(pairs.offset_m, deg=True)


@measure(
    "relative heading",
    unit="°",
    says="relative {heading,yaw}, heading {angle,difference}, orientation, yaw {,angle}",
    between_two=True,
)
def relative_heading(pairs: Pairs) -> Array:
    """How far it is turned to the left of the other, from -180 to 180."""
    return pairs.heading_deg


@measure("speed difference", unit="m/s", says="speed difference, difference in speed", between_two=True)
def speed_difference(pairs: Pairs) -> Array:
    """Between their speeds over the ground, without a sign."""
    return np.abs(pairs.view.speed_mps[pairs.subject] - pairs.view.speed_mps[pairs.other])


@measure("relative speed", unit="m/s", says="relative {speed,velocity}", between_two=True, nearest="max")
def relative_speed(pairs: Pairs) -> Array:
    """How fast it moves as seen from the other."""
    return np.abs(pairs.view.velocity_mps[pairs.subject] - pairs.view.velocity_mps[pairs.other])


@measure(
    "closing speed", unit="m/s", says="closing {speed,rate,velocity}, approach speed", between_two=True, nearest="max"
)
def closing_speed(pairs: Pairs) -> Array:
    """How fast the distance shrinks. It is negative while they part."""
    return pairs.closing_mps


@relation(
    "gets closer",
    says="to {get,come,move,draw,drive,walk} {closer,nearer} {to,}, closing {,in} {,on}, to gain on, "
    "to close in on, closes on, closed on, to catch up {,with,to}",
    needs=("speed",),
    implies="ego",
    degree="closing speed",
)
def gets_closer(pairs: Pairs, rate_mps: float = APPROACHING_MPS) -> Array:
    """The distance shrinks by over {rate_mps} m/s, whichever of them moves."""
    return closing_speed(pairs) > rate_mps


@relation(
    "recedes",
    says="to get {farther,further} {away from,away,from,off,apart,}, to recede {,from}, to get away {,from}, "
    "to {pull,draw} {farther,further} away {,from}, to {pull,draw} away from, to fall {behind,back}",
    needs=("speed",),
    implies="ego",
)
def recedes(pairs: Pairs, rate_mps: float = APPROACHING_MPS) -> Array:
    """The distance grows by over {rate_mps} m/s, whichever of them moves."""
    return closing_speed(pairs) < -rate_mps


def _off_course_deg(pairs: Pairs) -> Array:
    """Between the subject's velocity and the line to the other; NaN unless it is in motion."""
    view = pairs.view
    off_deg = np.abs(np.angle(view.velocity_mps[pairs.subject] * -pairs.line_m.conj(), deg=True))
    return np.where(view.moving[pairs.subject], off_deg, np.nan)


@relation("approaches", says="to approach, nearing, coming, to come up {to,on}", needs=("speed",), implies="ego")
def approaches(pairs: Pairs) -> Array:
    """It gets closer, and under `everyday` partly by its own motion."""
    return gets_closer(pairs) & ((_off_course_deg(pairs) < 90) | (not pairs.view.convention.everyday))


@relation(
    "heads towards",
    says=f"{GO} {{,straight,directly}} {{towards,toward}}, headed {{,straight}} {{towards,toward,for}}, "
    "to {come,head,drive} {,straight,directly,right} at, to head {,straight} for, to {come,head} {my,our} way",
    needs=("speed",),
    implies="ego",
)
def heads_towards(pairs: Pairs, within_deg: float = 45) -> Array:
    """It is in motion, within {within_deg}° of straight at the other. Outside `everyday`, it just gets closer."""
    return _off_course_deg(pairs) <= within_deg if pairs.view.convention.everyday else gets_closer(pairs)


@relation("moves away", says=f"{GO} {{,farther,further}} away {{from,}}", needs=("speed",), implies="ego")
def moves_away(pairs: Pairs) -> Array:
    """It recedes, and under `everyday` partly by its own motion."""
    return recedes(pairs) & ((_off_course_deg(pairs) > 90) | (not pairs.view.convention.everyday))


@relation(
    "beside",
    says="beside, alongside {,of}, along side, next to, adjacent to, side by side with, level with",
    reach_m=5,
    implies="ego",
)
def beside(pairs: Pairs, within_m: float = 5, slack_m: float = 1) -> Array:
    """They overlap lengthwise, give or take {slack_m} m, with a gap of at most {within_m} m. Next to a pedestrian or
    a cone, any side counts."""
    view = pairs.view
    is_level = (pairs.clearance_m.real <= slack_m) & (pairs.clearance_m.imag > 0)
    is_small = view.radius_m[pairs.other] < 0.8
    return (is_level | is_small) & (pairs.gap_m <= within_m)


@relation("left flank", says="on the left flank of", implies="ego")
def left_flank(pairs: Pairs) -> Array:
    """Anywhere to the left of the line along which the other faces."""
    return pairs.offset_m.imag > 0


@relation("right flank", says="on the right flank of", implies="ego")
def right_flank(pairs: Pairs) -> Array:
    """Anywhere to the right of the line along which the other faces."""
    return pairs.offset_m.imag < 0


def _on_kerb_side(pairs: Pairs, sign: int, aside_m: float, along_m: float) -> Array:
    out_m = pairs.offset_m.imag * sign * (1 if pairs.view.scene.facts.left_hand_traffic else -1)
    clear_m = pairs.clearance_m
    return (out_m > 0) & (clear_m.imag > 0) & (clear_m.imag <= aside_m) & (clear_m.real <= along_m)


@relation(
    "nearside",
    says="on the nearside {of,}, on {my,our} nearside, on {the,my,our} {passenger side,kerb side,curb side,inside}",
    reach_m=20,
    implies="ego",
)
def nearside(pairs: Pairs, aside_m: float = 5, along_m: float = 5) -> Array:
    """On the side where the kerb is in that country, up to {aside_m} m out, and {along_m} m ahead or behind."""
    return _on_kerb_side(pairs, 1, aside_m, along_m)


@relation(
    "offside",
    says="on the offside {of,}, on {my,our} offside, on {the,my,our} {driver side,driver 's side}",
    reach_m=20,
    implies="ego",
)
def offside(pairs: Pairs, aside_m: float = 5, along_m: float = 5) -> Array:
    """On the side away from the kerb, up to {aside_m} m out, and {along_m} m ahead or behind."""
    return _on_kerb_side(pairs, -1, aside_m, along_m)


def _moves_across(pairs: Pairs, sign: int) -> Array:
    return pairs.view.moving[pairs.subject] & (sign * pairs.velocity_mps.imag > np.abs(pairs.velocity_mps.real))


@relation(
    "moves left",
    says=f"{_ACROSS} {{leftwards for,leftwards,leftward,left,to the left,from right to left,right to left}}",
    needs=("speed",),
    implies="ego",
)
def moves_left(pairs: Pairs) -> Array:
    """It moves towards the other's left, more across than along."""
    return _moves_across(pairs, 1)


@relation(
    "moves right",
    says=f"{_ACROSS} {{rightwards for,rightwards,rightward,right,to the right,from left to right,left to right}}",
    needs=("speed",),
    implies="ego",
)
def moves_right(pairs: Pairs) -> Array:
    """It moves towards the other's right, more across than along."""
    return _moves_across(pairs, -1)
