"""What a driver does with the wheel and at the kerb: turns, lane changes, swerves, waiting and parking."""

import numpy as np

from stsg.query.arrays.pairs import Pairs
from stsg.query.arrays.paths import driven_m, path_global_m, path_heading, per_view, reached_s
from stsg.query.arrays.view import MOVING_MPS, View
from stsg.query.words.lanes import drift_m, must_turn
from stsg.query.words.motion import (
    in_traffic,
    is_parked,
    is_road_user,
    is_vehicle,
    lasting,
    reverses,
    starts,
    steering_rad_s,
    stops,
)
from stsg.query.words.registry import predicate, relation
from stsg.scene.geometry import Array
from stsg.scene.road.lanes import TURNS
from stsg.scene.taxonomy import VEHICLES

_MAKE = "to {make,take,execute,perform,do}"
_CHANGE = "to {change,switch,shift} {lane,lanes}"
_SWERVE = "to {swerve,veer,dodge}"
_SIDES = {"left": 1, "right": -1}
_TURN_RADIUS_M = 35.0
_LANES = ("speed", "lane")


@per_view
def _step_deg(view: View) -> Array:
    """How far each has turned to the left since its last row."""
    heading = np.exp(1j * view.yaw_global_rad)
    return np.angle(heading / heading[view.tracks.neighbours[0]], deg=True)


@per_view
def _steered(view: View, sign: int, rate_deg_s: float = 3) -> tuple[Array, Array]:
    """For each row that steers to this side, how many degrees its whole turn comes to; and that turn's stretch.

    A wait in the middle of a turn does not end it.
    """
    tracks = view.tracks
    under_way = view.rolling & (view.speed_mps > MOVING_MPS)
    steering = under_way & (sign * np.degrees(steering_rad_s(view)) >= rate_deg_s)
    whole = tracks.bridged(steering | ~under_way | (view.speed_mps < 1.5) & (sign * steering_rad_s(view) > 0), 1.0)
    step_deg = sign * _step_deg(view) * tracks.becomes(whole, whole)
    return tracks.total(whole, step_deg * under_way) * tracks.bridged(steering, 1.0), whole


@per_view
def _turning(view: View, side: str, angle_deg: float, rate_deg_s: float, glimpse_deg: float) -> Array:
    (total_deg, whole), tracks = _steered(view, _SIDES[side], rate_deg_s), view.tracks
    holds, glimpsed = total_deg >= angle_deg, (total_deg >= glimpse_deg) & is_vehicle(view)
    if (glimpsed & ~holds).any():
        if (match := view.scene.lane_match) is not None:
            as_in_a_turn = match.turn == TURNS.index(side)
        else:
            as_in_a_turn = (view.speed_mps > 2) & (np.abs(steering_rad_s(view)) * _TURN_RADIUS_M >= view.speed_mps)
        is_cut_off = tracks.total(whole, np.minimum(*tracks.neighbours) < 0) > 0
        holds |= glimpsed & is_cut_off & (tracks.total(whole, as_in_a_turn & glimpsed) > 0)
    return holds


def _turn(side: str) -> None:
    @predicate(
        f"turns {side}",
        says=f"to turn {{,to the}} {side}, {_MAKE} a {side} {{,turn}}, a {side} {{,hand}} turn",
        driving=True,
    )
    def turns_to_side(view: View, angle_deg: float = 45, rate_deg_s: float = 3, glimpse_deg: float = 20) -> Array:
        """It moves, steering that way at {rate_deg_s}°/s or more, for a stretch that adds up to {angle_deg}°. Where its
        track begins or ends in a junction's turning lane, or with no map on a radius under 35 m, {glimpse_deg}° is
        enough."""
        return _turning(view, side, angle_deg, rate_deg_s, glimpse_deg)

    _TURNS[side] = turns_to_side


_TURNS = {}  # type: ignore[var-annotated]
_turn("left")
_turn("right")


def turning(view: View, side: str) -> Array:
    return _TURNS[side](view)


@predicate("turns", says=f"to turn {{,a corner,the corner}}, {_MAKE} {{a turn,any turns}}", driving=True)
@per_view
def turns(view: View) -> Array:
    """It turns left or right."""
    return turning(view, "left") | turning(view, "right")


def _steered_deg(view: View) -> Array:
    return np.maximum(_steered(view, 1, 3)[0], _steered(view, -1, 3)[0])


@predicate(
    "makes u turn",
    says=f"{_MAKE} a {{u turn,uturn}}, a {{u turn,uturn}}, to turn {{around,round,back}}, u {{turning,turned}}",
    driving=True,
)
def makes_u_turn(view: View, angle_deg: float = 150, across_m: float = 20) -> Array:
    """It turns through {angle_deg}° or more in one go, and ends within {across_m} m of the line that it came along."""
    holds = _steered_deg(view) >= angle_deg
    first, last = view.tracks.stretch(holds)
    moved_m = (view.centre_global_m[last] - view.centre_global_m[first]) * np.exp(-1j * view.yaw_global_rad[first])
    return holds & (np.abs(moved_m.imag) <= across_m)


@predicate(
    "takes bend",
    says="to {take,round,negotiate,follow} {a,the} {bend,curve}, to {go,drive} {round,around,through} {a,the} "
    "{bend,curve}, {on,in} {a,the} {bend,curve}, on a {curved,winding} road",
    classes=VEHICLES,
    driving=True,
)
def takes_bend(view: View, angle_deg: float = 20, radius_m: float = 25, length_m: float = 30) -> Array:
    """It steers one way through {angle_deg}° or more, for at least {length_m} m at a mean radius of {radius_m} m or
    more. Where there are lanes, it keeps to them and takes no junction's turning lane."""
    total_deg, tracks = _steered_deg(view), view.tracks
    holds = total_deg >= angle_deg
    first, last = tracks.stretch(holds)
    if (match := view.scene.lane_match) is not None:
        holds &= tracks.total(holds, match.turn != 0) == 0
    return holds & (
        driven_m(view)[last] - driven_m(view)[first] >= np.maximum(radius_m * np.radians(total_deg), length_m)
    )


@predicate(
    "goes straight",
    says="to {go,drive,travel,head,continue,carry,keep,proceed} straight {,on}, to {keep,carry on} going straight, "
    "to {go,drive,continue,proceed} straight ahead",
    needs=("speed",),
    driving=True,
)
def goes_straight(view: View, angle_deg: float = 20, junction_m: float = 25) -> Array:
    """It goes forwards, and is not steering through {angle_deg}° or more. At a junction, nor does its path turn within
    {junction_m} m."""
    holds = view.rolling & ~reverses(view) & (_steered_deg(view) < angle_deg)
    if (road := view.scene.road) is not None and road.has("junction"):
        rows = np.flatnonzero(holds)
        rows = rows[np.minimum(*(path_heading(view, rows, way * junction_m).real for way in (-1, 1))) < 0.8]
        holds[rows] = road.distance_m("junction", view.centre_global_m[rows], 6) > 6
    return holds


# Across the lanes


@per_view
def lane_changes(view: View, shift_m: float = 1.5, undone_s: float = 3) -> Array:
    """1 at the instant of a change to the left, -1 to the right, and otherwise 0."""
    raw, tracks = view.lanes.lane_change, view.tracks
    if not raw.any():
        return raw
    moved_m = drift_m(view)[tracks.at(4)] - drift_m(view)[tracks.at(-4)]
    return raw * ((raw * moved_m >= shift_m) & ~_is_undone(view, undone_s) & in_traffic(view) & ~_turned(view))


def _turned(view: View) -> Array:
    """Out of a turn, even one whose start was not seen, a driver is still choosing a lane."""
    swings_in = (_steered_deg(view) >= 20) & (view.lanes.in_junction | (view.lanes.lane < 0))
    return view.tracks.recently(turns(view) | swings_in, 2)


@per_view
def _is_undone(view: View, within_s: float) -> Array:
    raw, tracks = view.lanes.lane_change, view.tracks
    left, right = (tracks.recently(raw == sign, within_s) | tracks.soon(raw == sign, within_s) for sign in (1, -1))
    return left & right


@predicate(
    "changes lane",
    says=f"{_CHANGE}, a lane {{change,switch}}, lane changing, to {{move,pull}} {{over a lane,into another lane}}, "
    "to cut across {,the} lanes",
    needs=_LANES,
    classes=VEHICLES,
    under_way_s=1.5,
    driving=True,
)
def changes_lane(view: View, shift_m: float = 1.5, undone_s: float = 3) -> Array:
    """Its centre crosses into the next lane, as it moves at least {shift_m} m sideways. It has not just turned, and
    does not go back within {undone_s} s."""
    return lane_changes(view, shift_m, undone_s) != 0


@predicate("mid lane change", says="in mid lane change", needs=_LANES, classes=VEHICLES, driving=True)
def mid_lane_change(view: View, across_mps: float = 0.2) -> Array:
    """It moves across the lanes at {across_mps} m/s or more, and changes lane in doing so. A lane change lasts this
    long."""
    across_mps_now = view.tracks.rate(drift_m(view))
    sideways = [sign * across_mps_now >= across_mps for sign in (1, -1)]
    return np.any([each & (view.tracks.total(each, changes_lane(view)) > 0) for each in sideways], axis=0)


@predicate(
    "aborts lane change",
    says="to {abort,abandon,cancel} {a,the,its,my} lane change, an {aborted,abandoned} lane change",
    needs=_LANES,
    classes=VEHICLES,
    under_way_s=1.5,
    driving=True,
)
def aborts_lane_change(view: View, within_s: float = 3) -> Array:
    """Its centre crosses into the next lane, and back within {within_s} s."""
    raw, tracks = view.lanes.lane_change, view.tracks
    goes_back = np.where(raw > 0, tracks.soon(raw < 0, within_s), tracks.soon(raw > 0, within_s))
    return (raw != 0) & goes_back & in_traffic(view) & ~_turned(view)


@predicate(
    "keeps lane",
    says="{keeping,holding} {,to} {its,their,my,our,the} lane, keeping in lane, lane keeping",
    needs=_LANES,
    classes=VEHICLES,
    driving=True,
)
def keeps_lane(view: View, within_s: float = 1.5) -> Array:
    """It is in motion in a lane, and its centre crosses into no other within {within_s} s either way."""
    crosses, tracks = changes_lane(view) | aborts_lane_change(view), view.tracks
    return view.rolling & (view.lanes.lane >= 0) & ~tracks.recently(crosses, within_s) & ~tracks.soon(crosses, within_s)


@predicate(
    "never leaves lane",
    says="in one lane, {keep,keeps,kept,hold,holds,held} {,to} {its,their,my,our,the} lane, "
    "{stay,stays,stayed} in lane",
    needs=_LANES,
    classes=VEHICLES,
    driving=True,
)
def never_leaves_lane(view: View) -> Array:
    """It drives in a lane, and changes lane at no time while it is seen."""
    changes, drives = (np.bincount(view.entity, each)[view.entity] for each in (changes_lane(view), keeps_lane(view)))
    return (changes == 0) & (drives > 0)


@predicate(
    "merges",
    says="to merge {,in}, to {merge into,merge with,join} {,the} traffic, "
    "a {lane merge,merge manoeuvre,merge maneuver}, "
    "to join the {motorway,highway,freeway,main road}",
    needs=_LANES,
    classes=VEHICLES,
    under_way_s=1.5,
    driving=True,
)
def merges(view: View, closed_m: float = 40, shift_m: float = 2) -> Array:
    """It joins a lane from one that ends: by running into it from at least {shift_m} m to the side, or at a cone or
    barrier up to {closed_m} m ahead."""
    match, tracks = view.lanes, view.tracks
    holds = np.zeros(len(view.frame), dtype=bool)
    ending = match.merging & in_traffic(view) & view.rolling
    for row in np.flatnonzero(tracks.becomes(ending, ~match.merging & (match.lane >= 0))):
        # Two lanes that cross a junction into one are told from a slip road by how they meet.
        lanes, own = match.lanes, match.lane[tracks.neighbours[0][row]]
        rivals = [lane for lane in lanes.predecessors[match.lane[row]] if lane != own and lanes.turn[lane] == 0]
        track = np.flatnonzero((view.entity == view.entity[row]) & (match.lane == own))
        if rivals and not lanes.in_junction[own]:
            rival_m = np.concatenate([lanes.centre_m(lane) for lane in rivals]) @ (1, 1j)
            apart_m = np.abs(view.centre_global_m[track, None] - rival_m).min(axis=1)
            holds[track[np.abs(apart_m - shift_m).argmin()]] = apart_m.max() >= shift_m
    for row in np.flatnonzero(changes_lane(view)):
        before = tracks.neighbours[0][row]
        things = view.state_rows(view.frame[before], view.frame[before])
        things = things[view.is_class(("construction object",))[things]]
        ahead_m = match.along_lane_m(things, np.full(len(things), before))
        in_the_way = (ahead_m > 0) & (ahead_m <= closed_m) & (np.abs(match.offset_m[things]) < 1.2)
        holds[row] = in_the_way.any() or (match.merging[before] and not match.in_junction[before])
    return holds


def _yaw_deg(view: View, rows: Array, ahead_m: float, way: Array) -> Array:
    """How far to the left of this way each row's box points when it is this far on."""
    order = view.tracks.order
    passed_m = np.maximum.accumulate(driven_m(view)[order])
    heading = np.interp(driven_m(view)[rows] + ahead_m, passed_m, np.exp(1j * view.yaw_global_rad[order]))
    return np.angle(heading * way.conj(), deg=True)


@per_view
def _swerves(view: View, shift_m: float = 0.8, speed_mps: float = 3) -> Array:
    """1 where it is farthest out in a swerve to the left, -1 to the right, and otherwise 0."""
    tracks, out_m = view.tracks, np.zeros(len(view.frame))
    rows = np.flatnonzero(in_traffic(view) & (view.speed_mps >= speed_mps) & ~turns(view))
    for reach_m in (10.0, 15.0, 22.0, 30.0):
        steps_m = np.array([-reach_m - 4, -reach_m, 0, reach_m, reach_m + 4])
        first, before, here, after, last = path_global_m(view, rows, steps_m).T
        # Out of line with the way in, the way out and the chord between: a bend or a lane change is not all three.
        lines = ((before, before - first), (after, last - after), (before, after - before))
        aside_m = np.array([((here - start) * np.exp(-1j * np.angle(way))).imag for start, way in lines])
        least_m = np.maximum(aside_m.min(axis=0), 0) + np.minimum(aside_m.max(axis=0), 0)
        is_quick = reached_s(view, rows, reach_m) - reached_s(view, rows, -reach_m) <= 7
        is_quick &= np.abs(np.angle((last - after) * (before - first).conj(), deg=True)) <= 15
        # A far box jumps about, but does not turn as it does so. A car steers out, and then back.
        leaving, returning = (_yaw_deg(view, rows, way * reach_m / 2, after - before) for way in (-1, 1))
        is_quick &= (np.sign(least_m) * leaving >= 1.5) & (np.sign(least_m) * returning <= -1.5)
        out_m[rows] = np.where(is_quick & (np.abs(least_m) > np.abs(out_m[rows])), least_m, out_m[rows])
    is_out = np.abs(out_m) >= shift_m
    if is_out.any() and (match := view.scene.lane_match) is not None:
        # Where the lane itself jinks, to follow it is no swerve.
        across_m = [np.sign(out_m) * (drift_m(view) - drift_m(view)[tracks.at(seconds)]) for seconds in (-3, 3)]
        is_out &= (np.minimum(*across_m) >= shift_m) | (match.lane < 0) & view.scene.is_mapped
    first, peak_m = tracks.stretch(tracks.bridged(is_out, 1.0))[0], np.zeros(len(out_m))
    np.maximum.at(peak_m, first, np.abs(out_m) * is_out)
    return np.sign(out_m) * (is_out & (np.abs(out_m) == peak_m[first]))


@predicate(
    "swerves",
    says=f"{_SWERVE}, a {{swerving,evasive}} {{manoeuvre,maneuver,action}}",
    classes=VEHICLES,
    under_way_s=1.5,
    driving=True,
)
def swerves(view: View, shift_m: float = 0.8, speed_mps: float = 3) -> Array:
    """At {speed_mps} m/s or more, it moves at least {shift_m} m off its line and back onto it within 7 s."""
    return _swerves(view, shift_m, speed_mps) != 0


@relation(
    "swerves around",
    says=f"{_SWERVE} {{around,round,past,to avoid,for}}, to {{steer,go,drive,ride,nudge}} {{around,round}} past, "
    "to avoid, "
    "to {steer,nudge} {around,round}",
    classes=VEHICLES,
    reach_m=10,
    under_way_s=1.5,
    driving=True,
    only_by=swerves,
)
def swerves_around(pairs: Pairs, aside_m: float = 2.5, level_m: float = 8) -> Array:
    """It swerves away from the other, which is within {aside_m} m of its side and {level_m} m of level with it."""
    seen = pairs.swapped
    is_by = (seen.clearance_m.real <= level_m) & (seen.clearance_m.imag <= aside_m)
    return is_by & (_swerves(pairs.view, 0.8, 3)[pairs.subject] * seen.offset_m.imag < 0)


def _sideways(side: str, sign: int) -> None:
    @predicate(
        f"changes lane {side}",
        says=f"{_CHANGE} {{to the,,to my,to its,towards the}} {side}, a {side} {{,hand}} lane change, "
        f"a lane change {{to the,}} {side}, to {{change,switch}} {{to,into}} the {side} lane, "
        f"to merge {{,to the}} {side}",
        needs=_LANES,
        classes=VEHICLES,
        under_way_s=1.5,
        driving=True,
    )
    def changes_lane_to_side(view: View) -> Array:
        """It changes lane to that side of its own."""
        return lane_changes(view, 1.5, 3) == sign

    @predicate(f"swerves {side}", says=f"{_SWERVE} {{,to the}} {side}", classes=VEHICLES, under_way_s=1.5, driving=True)
    def swerves_to_side(view: View) -> Array:
        """It swerves out to that side of its own."""
        return _swerves(view, 0.8, 3) == sign

    @predicate(
        f"waits to turn {side}",
        says=f"to wait to {{turn,go}} {side}, to wait to make a {side} {{,turn}}",
        needs=("speed",),
        classes=VEHICLES,
        driving=True,
    )
    def waits_to_turn_to_side(view: View) -> Array:
        """It waits to turn to that side."""
        return _waits_to_turn(view, side, 15)


# At rest, and at the kerb


@predicate("waits", says="to wait, to idle", needs=("speed",))
def waits(view: View, lasting_s: float = 1) -> Array:
    """It is a road user that stands still for {lasting_s} s or more, and is not parked."""
    still = is_road_user(view) & ~view.rolling & ~is_parked(view)
    return lasting(view, still, lasting_s)


def _waits_to_turn(view: View, side: str, within_m: float) -> Array:
    tracks, holds = view.tracks, waits(view)
    turn, either = tracks.soonest(turning(view, side)), tracks.soonest(turns(view))
    will_turn = (turn >= 0) & (turn == either) & (driven_m(view)[turn] - driven_m(view) <= within_m)
    if (match := view.scene.lane_match) is not None:
        # One that waits until its track ends is known only by its lane.
        stays = np.isnan(reached_s(view, np.arange(len(holds)), within_m)) & (either < 0)
        near = match.in_junction | (match.lanes.length_m[match.lane] - match.station_m <= within_m)
        will_turn |= stays & near & must_turn(view, side)
    return holds & will_turn


@predicate("waits to turn", says="to wait to {turn,make a turn}", needs=("speed",), classes=VEHICLES, driving=True)
def waits_to_turn(view: View, within_m: float = 15) -> Array:
    """It waits, and then turns within {within_m} m. If it is not seen to go, its lane leads only to a turn."""
    return _waits_to_turn(view, "left", within_m) | _waits_to_turn(view, "right", within_m)


for _side, _sign in _SIDES.items():
    _sideways(_side, _sign)


def _sidestep_m(view: View, rows: Array, way: int) -> Array:
    """How far to its left the line lies that it drives along 20 m on (1) or back (-1). NaN unless that is parallel."""
    near_m, far_m = path_global_m(view, rows, way * np.array([16.0, 22.0])).T
    along = np.exp(1j * np.angle(way * (far_m - near_m)))
    is_parallel = (along * np.exp(-1j * view.yaw_global_rad[rows])).real > np.cos(np.radians(15))
    aside_m = ((near_m - view.position_global_m[rows]) * along.conj()).imag
    return np.where(is_parallel & ~np.isnan(reached_s(view, rows, way * 10.0)), aside_m, np.nan)


def _is_kerbside(view: View, rows: Array, way: int, shift_m: float) -> Array:
    """It rests to one side of the line that it drives along, with the road's edge on that side."""
    aside_m = _sidestep_m(view, rows, way)
    holds = np.abs(aside_m) >= shift_m
    if view.scene.road is None:
        return holds & is_parked(view)[rows]
    outwards = -1j * np.sign(np.nan_to_num(aside_m)) * np.exp(1j * view.yaw_global_rad[rows])
    beyond_m = view.centre_global_m[rows] + outwards * (view.half_m[rows].imag + 1.5)
    return holds & (is_parked(view)[rows] | ~view.scene.road.contains("road", beyond_m))


@predicate(
    "pulls out",
    says="to pull out {,into traffic,into the road,into the street}, to pull {out,away} from the {kerb,curb}, "
    "to {pull,back} out of {a,the,its,} {parking space,parking spot,space}, to unpark",
    needs=("speed",),
    classes=VEHICLES,
    under_way_s=2,
    driving=True,
)
@per_view
def pulls_out(view: View, shift_m: float = 1.5, leaving_m: float = 3) -> Array:
    """It starts from where it was parked and goes at least {leaving_m} m, or from the kerb and moves {shift_m} m
    out."""
    tracks, holds = view.tracks, starts(view) & is_vehicle(view)
    rows = np.flatnonzero(holds)
    before, last = tracks.neighbours[0][rows], tracks.stretch(view.rolling)[1][rows]
    leaves = np.abs(view.centre_global_m[last] - view.centre_global_m[before]) >= leaving_m
    was_parked = is_parked(view)[before]
    if (match := view.scene.lane_match) is not None:
        # One that waits long in the middle of a lane is often labelled as parked.
        was_parked &= ~(np.abs(match.offset_m[before]) < 0.8)
    holds[rows] = leaves & (was_parked | _is_kerbside(view, before, 1, shift_m))
    return holds


@predicate(
    "pulls over",
    says="to pull over, to pull {in,up,over} {to,at} the {kerb,curb,roadside,side of the road}, to pull to the side",
    needs=("speed",),
    classes=VEHICLES,
    under_way_s=2,
    driving=True,
)
def pulls_over(view: View, shift_m: float = 1.5) -> Array:
    """It stops at the kerb or parks, having moved at least {shift_m} m aside from the line that it drove along."""
    holds = stops(view) & is_vehicle(view)
    holds[holds] = _is_kerbside(view, np.flatnonzero(holds), -1, shift_m)
    return holds


@predicate(
    "parks",
    says="to park, to {pull,drive,reverse,back} into a {space,parking space,spot,bay}, a parking {manoeuvre,maneuver}",
    needs=("speed",),
    classes=VEHICLES,
    under_way_s=2,
    driving=True,
)
def parks(view: View, arriving_m: float = 3) -> Array:
    """It stops after moving at least {arriving_m} m, and is then parked."""
    tracks = view.tracks
    first = tracks.stretch(view.rolling)[0][tracks.neighbours[0]]
    arrives = np.abs(view.centre_global_m - view.centre_global_m[first]) >= arriving_m
    return stops(view) & arrives & is_parked(view)


@predicate(
    "parallel parks",
    says="parallel {parking,parks,park,parked}",
    needs=("speed",),
    classes=VEHICLES,
    driving=True,
)
def parallel_parks(view: View, shift_m: float = 1, within_deg: float = 20) -> Array:
    """It reverses to at least {shift_m} m aside, and ends within {within_deg}° of the heading that it began with."""
    holds = view.tracks.bridged(reverses(view), 3.0)
    first, last = view.tracks.stretch(holds)
    into_axes = np.exp(-1j * view.yaw_global_rad[first])
    is_parallel = np.abs(np.angle(np.exp(1j * view.yaw_global_rad[last]) * into_axes, deg=True)) <= within_deg
    aside_m = ((view.centre_global_m[last] - view.centre_global_m[first]) * into_axes).imag
    return holds & is_parallel & (np.abs(aside_m) >= shift_m)
