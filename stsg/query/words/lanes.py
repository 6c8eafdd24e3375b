"""Lanes: how many there are, and who is in which."""

import numpy as np

from stsg.query.arrays.needs import CORRIDOR
from stsg.query.arrays.pairs import Pairs
from stsg.query.arrays.paths import REACH_M, along_lane_m, path_heading, per_view
from stsg.query.arrays.view import View
from stsg.query.english import GO, MY
from stsg.query.words.corridor import on_path
from stsg.query.words.motion import in_traffic, lasting, reverses
from stsg.query.words.registry import measure, predicate, relation
from stsg.scene.geometry import Array
from stsg.scene.road.lanes import TURNS
from stsg.scene.taxonomy import VEHICLES

_LANES = ("lane",)
_TYPICAL_LANE_M = 3.5
_NEXT = "{next,adjacent,neighbouring,neighboring,adjoining}"
_SIDE = "side of {,the} {road,street}"


@per_view
def drift_m(view: View) -> Array:
    """How far each has moved to its left across the lanes. Only differences within one track mean anything."""
    match, previous = view.lanes, view.tracks.neighbours[0]
    way = np.exp(1j * match.heading_rad) * np.sign(match.alignment)
    across = (view.centre_global_m - view.centre_global_m[previous]) * np.exp(-1j * np.angle(way + way[previous]))
    within_m = (match.offset_m - match.offset_m[previous]) * np.sign(match.alignment)
    step_m = np.nan_to_num(np.where(match.lane == match.lane[previous], within_m, across.imag)) * view.tracks.continues
    total_m = np.empty(len(step_m))
    total_m[view.tracks.order] = np.cumsum(step_m[view.tracks.order])
    return total_m


def _in_a_lane(view: View, counts: Array) -> Array:
    return np.where(view.lanes.lane >= 0, counts, np.nan)


@measure("lanes own way", unit="", says="lane count in its direction", needs=_LANES)
def lanes_own_way(view: View) -> Array:
    """How many lanes for cars go its lane's way, that one included."""
    return _in_a_lane(view, 1 + view.lanes.lanes_beside.sum(axis=1))


@measure("lanes oncoming", unit="", says="oncoming lane count", needs=_LANES)
def lanes_oncoming(view: View) -> Array:
    """How many lanes go the other way, with no median between."""
    return _in_a_lane(view, view.lanes.lanes_oncoming)


@measure("lanes in all", unit="", says="lane count", needs=_LANES)
def lanes_in_all(view: View) -> Array:
    """How many lanes its road has, both ways together."""
    return lanes_own_way(view) + lanes_oncoming(view)


@measure("lane width", unit="m", says="lane width, width of {the,my,our,this,its} lane", needs=_LANES)
def lane_width(view: View) -> Array:
    """Of the lane that it is in, where it is."""
    return view.lanes.width_m


def _in_next_lane(pairs: Pairs, sign: int) -> Array:
    view, match = pairs.view, pairs.view.scene.lane_match
    holds, by_path = np.zeros(len(pairs.subject), dtype=bool), in_traffic(view)[pairs.subject]
    if match is not None:
        holds = np.abs(along_lane_m(view, pairs.subject, pairs.other, sign)) <= REACH_M
        # In a junction, a map's lanes fan out and have few neighbours.
        by_path &= ((match.lane < 0) | match.in_junction & (match.neighbour[:, int(sign < 0)] < 0))[pairs.other]
    offset_m, turn = on_path(pairs, by_path)
    is_abreast = (np.round(sign * offset_m.imag / _TYPICAL_LANE_M) == 1) & (np.abs(turn.real) > 0.8)
    return holds | is_abreast & (np.abs(offset_m.real) <= REACH_M)


@per_view
def _next_turns(view: View) -> Array:
    """(rows, TURNS): the ways that each row's lane leads through the junction that it is in, or comes to within 50
    m."""
    match, lanes = view.lanes, view.lanes.lanes
    ways, to_go_m = np.zeros((len(lanes) + 1, len(TURNS)), dtype=bool), np.zeros(len(lanes) + 1)
    for lane in np.unique(match.lane[match.lane >= 0]).tolist():
        onward = [(lane, 0.0)]
        for here, gone_m in onward:
            if lanes.in_junction[here]:
                ways[lane, lanes.turn[here]], to_go_m[lane] = True, gone_m
            elif gone_m < REACH_M + lanes.length_m[lane] and lanes.successors[here] and len(onward) < 50:
                onward += [(way, gone_m + lanes.length_m[here]) for way in lanes.successors[here]]
            else:
                ways[lane, 0] = True
    return ways[match.lane] & (to_go_m[match.lane] - match.station_m <= REACH_M)[:, None]


def must_turn(view: View, side: str = "") -> Array:
    """Its lane leads only to this side at the next junction, or with no side given, anywhere but straight on."""
    straight, left, right, back = _next_turns(view).T
    left = left | back & ~right
    return ~straight & {"": left | right, "left": left & ~right, "right": right & ~left}[side]


def _side(side: str, column: int, sign: int) -> None:
    @measure(f"lanes to the {side}", unit="", says=f"{side} lane count", needs=_LANES)
    def lanes_beside(view: View) -> Array:
        """How many more lanes go its way on that side."""
        return _in_a_lane(view, view.lanes.lanes_beside[:, column])

    @predicate(f"has {side} lane", says=f"with a lane on its {side}", needs=_LANES)
    def has_lane(view: View) -> Array:
        """A lane lies next to its own on that side, whichever way that one runs."""
        return view.lanes.neighbour[:, column] >= 0

    @relation(
        f"{side} lane",
        says=f"in the {side} {{,hand}} lane {{of,}}, in {{the,a}} {{,{_NEXT[1:]} lane "
        f"{{to,on}} {{the,my,our}} {side} {{,of}}, in {MY} {side} lane, in a {side} lane, "
        f"in the {{{side} adjacent,adjacent {side}}} lane {{,of}}, one lane to the {side} {{,of}}",
        needs=(CORRIDOR,),
        reach_m=REACH_M,
        implies="ego",
        driving=True,
    )
    def next_lane(pairs: Pairs) -> Array:
        """In the lane next to the other's on that side, up to 50 m ahead or behind. Where the other has no lane, it is
        a vehicle in traffic 1.75 to 5.25 m from its path."""
        return _in_next_lane(pairs, sign)

    @predicate(
        f"{side}most lane", says=f"in the {{{side}most,{side} most,far {side},farthest {side}}} lane", needs=_LANES
    )
    def outermost_lane(view: View) -> Array:
        """It is in a lane, and no other on that side goes the same way."""
        return lanes_beside(view) == 0

    @predicate(f"{side} turn lane", says=f"in {{a,the}} {side} {{turn,turning,turn only}} lane", needs=_LANES)
    def turn_lane_to_side(view: View) -> Array:
        """Its lane leads only that way at a junction within 50 m."""
        return must_turn(view, side)


_side("left", 0, 1)
_side("right", 1, -1)


def _outermost(view: View, *, at_kerb: bool) -> Array:
    return view.lanes.lanes_beside[:, int(at_kerb != bool(view.scene.facts.left_hand_traffic))] == 0


@predicate("kerbside lane", says="in the {slow,nearside,kerbside,curbside,kerb,curb} lane", needs=_LANES)
def kerbside_lane(view: View) -> Array:
    """Of the lanes that go its way, it is in the one by the kerb in that country."""
    return (view.lanes.lane >= 0) & _outermost(view, at_kerb=True)


@predicate("overtaking lane", says="in the {overtaking,fast,passing,offside} lane", needs=_LANES)
def overtaking_lane(view: View) -> Array:
    """Of two or more lanes that go its way, it is in the one farthest from the kerb."""
    return (view.lanes.lane >= 0) & _outermost(view, at_kerb=False) & ~_outermost(view, at_kerb=True)


@predicate("middle lane", says="in {the,a} {middle,centre,center} lane", needs=_LANES)
def middle_lane(view: View) -> Array:
    """Lanes go its way on both sides of its own."""
    return (view.lanes.lanes_beside > 0).all(axis=1)


@predicate(
    "turn lane",
    says="in {a,the} {turn,turning,turn only,filter,middle turn,centre turn,center turn} lane",
    needs=_LANES,
)
def turn_lane(view: View) -> Array:
    """Its lane does not lead straight on at a junction within 50 m."""
    return must_turn(view)


@relation(
    "next lane",
    says=f"in the next lane to, in {{the,a,an}} {_NEXT} lane {{,to,of}}, in the {_NEXT} lanes, "
    "in the lane {next to,beside} {,me,us}, one lane over {,from}, in the next lane over",
    needs=(CORRIDOR,),
    reach_m=REACH_M,
    implies="ego",
    driving=True,
)
def next_lane(pairs: Pairs) -> Array:
    """In the other's left lane or its right lane."""
    return _in_next_lane(pairs, 1) | _in_next_lane(pairs, -1)


@predicate("has next lane", says="with a lane at its side", needs=_LANES)
def has_next_lane(view: View) -> Array:
    """A lane lies next to its own, whichever way that one runs."""
    return (view.lanes.neighbour >= 0).any(axis=1)


def _road_side(pairs: Pairs, width_m: float) -> Array:
    """1 on the other's side of its road, -1 on the opposite side, and 0 where it is not on that road."""
    view, match, subject, other = pairs.view, pairs.view.scene.lane_match, pairs.subject, pairs.other
    offset_m, turn = pairs.along_path
    # The road runs on where the other turns off it.
    turns_off = path_heading(view, other, np.clip(offset_m.real, -REACH_M, REACH_M)).real < 0.7
    aside_m = np.where(turns_off, pairs.offset_m, offset_m).imag
    turn = np.where(turns_off, np.exp(1j * np.radians(pairs.heading_deg)), turn)
    inwards = -1 if view.scene.facts.left_hand_traffic else 1
    way, middle_m = np.where(in_traffic(view)[subject], turn.real, np.nan), np.full(len(other), _TYPICAL_LANE_M / 2)
    if match is not None:
        lane_way = (turn * np.exp(1j * (match.heading_rad - view.yaw_global_rad)[subject])).real
        way = np.where((in_traffic(view) | ~match.in_junction)[subject], lane_way, np.nan)
        middle_m += _TYPICAL_LANE_M * match.lanes_beside[other, int(inwards < 0)]
    side = np.where(np.isnan(way), np.sign(middle_m - inwards * aside_m), np.sign(way) * (np.abs(way) > 0.7))
    return side * (np.abs(aside_m) <= width_m)


@relation(
    "opposite side",
    says=f"on the opposite side of the road from, on {{the,}} {{opposite,other,far}} {_SIDE} {{,from,to,as}}, "
    "on the {opposite,other} carriageway, across the {road,street} from, on the {opposite,other,far} side {,from}",
    needs=(CORRIDOR,),
    implies="ego",
)
def opposite_side(pairs: Pairs, width_m: float = 20) -> Array:
    """Within {width_m} m of the other's road, in a lane that runs against it, or off the lanes beyond its middle."""
    return _road_side(pairs, width_m) < 0


@relation(
    "same side",
    says=f"on the same side of the road as, on {{the,}} same {_SIDE} {{,as}}, on the near {_SIDE}",
    needs=(CORRIDOR,),
    implies="ego",
)
def same_side(pairs: Pairs, width_m: float = 20) -> Array:
    """Within {width_m} m of the other's road, in a lane that runs its way, or off the lanes short of its middle."""
    return _road_side(pairs, width_m) > 0


@relation(
    "same road", says="on the same {road,street} {as,}, on {my,our} {road,street}", needs=(CORRIDOR,), implies="ego"
)
def same_road(pairs: Pairs, width_m: float = 20) -> Array:
    """On the same side of the other's road or on the opposite one, within {width_m} m of it."""
    return _road_side(pairs, width_m) != 0


@predicate(
    "oncoming lane",
    says="in {the,an} {oncoming,opposite,opposing} {,traffic} lane, in the opposite lanes",
    needs=(CORRIDOR,),
    driving=True,
)
def oncoming_lane(view: View) -> Array:
    """In a lane on the opposite side of the ego's road; the ego is, if it faces against its lane. With no lanes, it is
    a vehicle in traffic that faces the ego's way head on."""
    match, holds = view.scene.lane_match, np.zeros(len(view.frame), dtype=bool)
    rows = np.flatnonzero(
        (in_traffic(view) if match is None else (match.lane >= 0) & (in_traffic(view) | ~match.in_junction))[
            : view.first_ego_row
        ]
    )
    holds[rows] = opposite_side(Pairs(view, rows, view.first_ego_row + view.frame[rows]))
    if match is not None:
        holds[view.first_ego_row :] = faces_wrong_way(view)[view.first_ego_row :]
    return holds


@predicate("has oncoming lane", says="on a two way {road,street}", needs=_LANES)
def has_oncoming_lane(view: View, width_m: float = 15) -> Array:
    """A lane runs against its own, within {width_m} m to either side."""
    match, lanes = view.lanes, view.lanes.lanes
    holds, way = match.lanes_oncoming > 0, np.exp(1j * match.heading_rad)
    rows = np.flatnonzero(~holds & (match.lane >= 0))
    steps_m = np.arange(-width_m, width_m + 1, 3)
    found = lanes.locate((view.centre_global_m[rows, None] + 1j * way[rows, None] * steps_m).ravel())
    rows = rows[found.point // len(steps_m)]
    holds[rows[(lanes.piece_direction[found.piece] * way[rows].conj()).real < -0.9]] = True
    return holds


@predicate("one way road", says="on a one way {road,street}", needs=_LANES)
def one_way_road(view: View) -> Array:
    """It is in a lane, and not on a two-way road."""
    return (view.lanes.lane >= 0) & ~has_oncoming_lane(view)


@predicate(
    "faces wrong way", says="to {face,point} the wrong {way,direction}, to face against {,the} traffic", needs=_LANES
)
@per_view
def faces_wrong_way(view: View, angle_deg: float = 135) -> Array:
    """Outside a junction, it is turned at least {angle_deg}° from its lane's direction."""
    against = (view.lanes.alignment <= np.cos(np.radians(angle_deg))) & ~view.lanes.in_junction
    return view.tracks.steady(against, 1.0)


@predicate(
    "against traffic",
    says=f"{GO} against {{,the,the flow of}} traffic, against {{,the}} traffic",
    needs=("speed", *_LANES),
    driving=True,
)
def against_traffic(view: View, lasting_s: float = 2, speed_mps: float = 1) -> Array:
    """It goes forwards at {speed_mps} m/s or more, facing the wrong way, for at least {lasting_s} s."""
    forwards = view.rolling & ~reverses(view) & (view.speed_mps >= speed_mps)
    return lasting(view, faces_wrong_way(view) & forwards, lasting_s)


@predicate(
    "wrong way",
    says=f"{GO} {{the wrong way,in the wrong direction}}, {{,the}} wrong way, on the wrong {_SIDE}, on the wrong side",
    needs=("speed", *_LANES),
    classes=(*VEHICLES, "wheeled device"),
    driving=True,
)
def wrong_way(view: View) -> Array:
    """It is a vehicle that goes against traffic."""
    return against_traffic(view)


@predicate(
    "with traffic",
    says=f"{GO} with {{,the,vehicle,the flow of}} traffic, {GO} in the direction of traffic",
    needs=("speed", *_LANES),
    driving=True,
)
def with_traffic(view: View, within_deg: float = 45) -> Array:
    """It goes forwards, within {within_deg}° of its lane's direction."""
    return view.rolling & ~reverses(view) & (view.lanes.alignment >= np.cos(np.radians(within_deg)))


@predicate(
    "straddles lanes",
    says="to straddle {,two,the} lanes, to straddle {the,a} {,lane,centre,center} line, to split lanes, "
    "lane splitting, to filter {,through traffic}, {in between,between} {,two} lanes, in two lanes",
    needs=_LANES,
    driving=True,
)
def straddles_lanes(view: View, within_m: float = 0.5, lasting_s: float = 2) -> Array:
    """It is in traffic, with its centre within {within_m} m of the line between two lanes for at least {lasting_s}
    s."""
    match = view.lanes
    has_neighbour = np.where(match.offset_m > 0, match.neighbour[:, 0], match.neighbour[:, 1]) >= 0
    on_line = has_neighbour & (np.abs(match.offset_m) >= match.width_m / 2 - within_m) & ~match.in_junction
    on_line &= in_traffic(view) & (np.abs(match.alignment) > 0.9)
    return lasting(view, view.tracks.bridged(on_line, 1.0), lasting_s)


@measure(
    "lane offset",
    unit="m",
    says="lane offset, {lateral offset,offset,deviation,distance} from {the,my,its} "
    "{lane centre,lane center,centre of the lane,center of the lane,middle of the lane}",
    needs=_LANES,
)
def lane_offset(view: View) -> Array:
    """From its centre to the middle of its lane, to either side."""
    return np.abs(view.lanes.offset_m)


@predicate(
    "centred in lane",
    says="well centred in its lane, {centred,centered} in {the,its,my,our,their} lane, "
    "in the {middle,centre,center} of {the,its,my,our,their} lane",
    needs=_LANES,
)
def centred_in_lane(view: View, within_m: float = 0.5) -> Array:
    """Its centre is within {within_m} m of the middle of its lane."""
    return lane_offset(view) <= within_m


def _over_line(view: View, wanted: Array, over_m: float) -> Array:
    """`wanted` says, for each row's left and right, whether the line there counts."""
    match = view.lanes
    reaches_m = lane_offset(view) + view.half_m.imag - match.width_m / 2
    holds = np.where(match.offset_m > 0, wanted[:, 0], wanted[:, 1]) & (reaches_m >= over_m) & ~match.in_junction
    return view.tracks.steady(holds & in_traffic(view) & (np.abs(match.alignment) > 0.9), 1.0)


@predicate(
    "crosses lane line",
    says="to {cross,drift over,drive over} {the,a} {lane line,lane boundary,lane marking,lane markings,line}, "
    "to {drift,stray} out of {its,my,our,their,the} lane, a lane departure",
    needs=_LANES,
    classes=VEHICLES,
    driving=True,
)
def crosses_lane_line(view: View, over_m: float = 0.3) -> Array:
    """Outside a junction, it is in traffic and its side reaches at least {over_m} m into the next lane."""
    return _over_line(view, view.lanes.neighbour >= 0, over_m)


@predicate(
    "crosses centre line",
    says="to {cross,drift over,drive over} the {centre line,center line,centreline,centerline}",
    needs=_LANES,
    classes=VEHICLES,
    driving=True,
)
def crosses_centre_line(view: View, over_m: float = 0.3) -> Array:
    """Outside a junction, it is in traffic and its side reaches at least {over_m} m into a lane that runs the other
    way."""
    return _over_line(view, view.lanes.neighbour_opposes, over_m)
