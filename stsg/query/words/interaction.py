"""What one road user does to another."""

from typing import NamedTuple

import numpy as np

from stsg.query.arrays.needs import CORRIDOR
from stsg.query.arrays.pairs import Pairs
from stsg.query.arrays.paths import REACH_M, path_heading, per_view, reached_s
from stsg.query.arrays.view import View
from stsg.query.english import GO, MY
from stsg.query.words.corridor import clear_of_path_m, leaders, on_path
from stsg.query.words.lanes import drift_m
from stsg.query.words.manoeuvres import pulls_out, turns
from stsg.query.words.motion import (
    in_traffic,
    is_active,
    is_driving,
    is_parked,
    is_road_user,
    is_rolling,
    is_vehicle,
    slows_down,
)
from stsg.query.words.registry import relation
from stsg.scene.geometry import Array
from stsg.scene.taxonomy import EGO, VEHICLES

_FACE = "to {face,point}"


@relation(
    "same heading",
    says=f"{GO} {{the same way,in the same direction,the same direction}} {{as,}}, "
    f"{{going,moving,travelling}} in same direction {{as,}}, "
    "{going,moving,driving,travelling,walking} parallel to",
    implies="ego",
)
def same_heading(pairs: Pairs, within_deg: float = 45) -> Array:
    """It is in motion, heading within {within_deg}° of the other."""
    return pairs.view.rolling[pairs.subject] & (np.abs(pairs.heading_deg) <= within_deg)


@relation(
    "oncoming",
    says=f"{GO} {{the opposite way to,the opposite way,the other way,opposite to}}, oncoming, "
    f"{GO} in the opposite direction {{,to,as,from,of}}, {{going,moving,travelling}} in opposite direction {{,to}}, "
    f"{GO} in opposite directions",
    implies="ego",
)
def oncoming(pairs: Pairs, within_deg: float = 45) -> Array:
    """It is in motion, heading within {within_deg}° of the way opposite to the other's."""
    return pairs.view.rolling[pairs.subject] & (np.abs(pairs.heading_deg) >= 180 - within_deg)


@relation(
    "crossways",
    says="to {move,go,drive,travel,walk} {perpendicular,at right angles} {to,}, "
    "{going,moving,travelling} in a {perpendicular,crossing} direction {to,}, to come from the side",
    implies="ego",
)
def crossways(pairs: Pairs, within_deg: float = 45) -> Array:
    """It is in motion, heading within {within_deg}° of a right angle to the other."""
    return pairs.view.rolling[pairs.subject] & perpendicular(pairs, within_deg)


@relation(
    "perpendicular", says="perpendicular {to,}, at {right angles,a right angle} {to,}, side on {to,}", implies="ego"
)
def perpendicular(pairs: Pairs, within_deg: float = 45) -> Array:
    """It points within {within_deg}° of a right angle to the other, in motion or not."""
    return _has_a_front(pairs) & (np.abs(np.abs(pairs.heading_deg) - 90) < within_deg)


def _has_a_front(pairs: Pairs) -> Array:
    return pairs.view.is_class(("road user", "animal", "sign", EGO))[pairs.subject]


def _bearing_deg(pairs: Pairs) -> Array:
    """How far the other lies from the way that the subject faces."""
    return np.abs(np.angle(pairs.swapped.offset_m, deg=True))


@relation(
    "faces",
    says="to face {,towards,toward}, to point {at,towards,toward}, directly facing, "
    "facing directly {at,towards,toward}, "
    "turned {towards,toward}, oriented {towards,toward}",
    implies="ego",
)
def faces(pairs: Pairs, within_deg: float = 25) -> Array:
    """The other lies within {within_deg}° of the way that it points."""
    return _has_a_front(pairs) & (_bearing_deg(pairs) <= within_deg)


@relation("faces away", says=f"{_FACE} away {{from,}}, turned away {{from,}}", implies="ego")
def faces_away(pairs: Pairs, within_deg: float = 45) -> Array:
    """The other lies within {within_deg}° of straight behind it."""
    return _has_a_front(pairs) & (_bearing_deg(pairs) >= 180 - within_deg)


@relation(
    "faces same way", says=f"{_FACE} {{the same way,the same direction,in the same direction}} {{as,}}", implies="ego"
)
def faces_same_way(pairs: Pairs, within_deg: float = 45) -> Array:
    """It points within {within_deg}° of the way that the other does, in motion or not."""
    return _has_a_front(pairs) & (np.abs(pairs.heading_deg) <= within_deg)


@relation(
    "faces opposite way",
    says="to {face,point} the opposite way {to,from,}, to face {the other way,the opposite direction} {to,from,}, "
    "to face in the opposite direction {to,from,}, to face {,in} opposite directions",
    implies="ego",
)
def faces_opposite_way(pairs: Pairs, within_deg: float = 45) -> Array:
    """It points within {within_deg}° of the way opposite to the other's, in motion or not."""
    return _has_a_front(pairs) & (np.abs(pairs.heading_deg) >= 180 - within_deg)


# Across another's path


class Crossings(NamedTuple):
    """The pairs in which the subject has just passed the middle of the other's path; when, where, and how steeply."""

    places: Array
    time_s: Array
    along_m: Array
    sine: Array


def path_crossings(pairs: Pairs, wanted: Array, angle_deg: float = 30) -> Crossings:
    view, subject = pairs.view, pairs.subject
    wanted = wanted & view.rolling[subject] & is_active(view)[pairs.other]
    offset_m, turn = on_path(pairs, wanted & (pairs.least_distance_m <= REACH_M))
    on_left, on_right, becomes = offset_m.imag > 0, offset_m.imag <= 0, pairs.tracks.becomes
    places = np.flatnonzero(becomes(on_left, on_right) | becomes(on_right, on_left))
    before, rows = pairs.tracks.neighbours[0][places], subject[places]
    step_m = (view.position_global_m[rows] - view.position_global_m[subject[before]]) * (
        turn[places] * np.exp(-1j * view.yaw_global_rad[rows])
    )
    across_m, sine = (offset_m[places] - offset_m[before]).imag, np.sin(np.angle(step_m))
    late = offset_m.imag[places] / across_m
    time_s = view.time_s[rows] - late * (view.time_s[rows] - view.time_s[subject[before]])
    # Its own step must carry it across: the far end of a path can swing over what stands beside it.
    is_real = (np.abs(sine) >= np.sin(np.radians(angle_deg))) & (np.abs(across_m - step_m.imag) < np.abs(across_m) / 2)
    return Crossings(*(each[is_real] for each in (places, time_s, offset_m.real[places] - late * step_m.real, sine)))


@relation(
    "crosses path",
    says=f"to {{cross,intersect}} the {{path,way}} of, to {{cross,intersect}} {MY} path, "
    f"to cross {{my,our}} {{way,lane}}, "
    "to {cut,walk,drive,run,ride,go,move} across {the path of,my path,our path}",
    needs=("speed",),
    reach_m=REACH_M,
    under_way_s=2,
    implies="ego",
    only_by=is_rolling,
    only_to=is_active,
)
def crosses_path(pairs: Pairs, ahead_m: float = 20, ahead_s: float = 4, angle_deg: float = 30) -> Array:
    """It moves across the way that the other goes, at {angle_deg}° or more, up to {ahead_m} m or {ahead_s} s ahead of
    it, with no vehicle between. For one on foot only the time counts, and a parked vehicle has no path."""
    view, holds = pairs.view, np.zeros(len(pairs.subject), dtype=bool)
    reach_m = np.fmax(ahead_m * is_vehicle(view), ahead_s * view.speed_mps * view.rolling)[pairs.other]
    found = path_crossings(pairs, (pairs.offset_m.real > -5) & (pairs.least_distance_m <= reach_m + 10), angle_deg)
    beyond_m = found.along_m - view.half_m[pairs.other[found.places]].real
    is_open = _is_next_in_line(pairs.where(found.places), found.along_m)
    # People who meet on foot step round each other.
    is_open &= is_vehicle(view)[pairs.other[found.places]] | (beyond_m > 1) & (np.abs(found.sine) > 0.7)
    holds[found.places] = (beyond_m > 0) & (beyond_m <= reach_m[found.places]) & is_open
    return holds


@relation(
    "crosses in front",
    says="to cross {in front,ahead} {of,}, to {walk,run,ride,drive,go,cut} across {in front,ahead} {of,}, "
    "to pass in front {of,}, to {pass,cross} {directly,right} in front {of,}",
    reach_m=35,
    under_way_s=2,
    implies="ego",
    only_by=is_rolling,
)
def crosses_in_front(pairs: Pairs, ahead_m: float = 30, parked_m: float = 8) -> Array:
    """It passes the other's centre line up to {ahead_m} m ahead, moving more across than along it; or up to
    {parked_m} m ahead of one that is parked."""
    return _crosses_axis(pairs, 1, ahead_m, parked_m)


@relation(
    "crosses", says="to cross", needs=("speed",), reach_m=REACH_M, under_way_s=2, implies="ego", only_by=is_rolling
)
def crosses(pairs: Pairs, ahead_m: float = 10, angle_deg: float = 30) -> Array:
    """At {angle_deg}° or more and within {ahead_m} m of the other's nose, it crosses its path, or its centre line if it
    is at rest or parked. With no object, “crosses” is “crosses the road”."""
    reach_m = ahead_m + pairs.view.half_m[pairs.other].real
    at_rest = _crosses_axis(pairs, 1, reach_m, reach_m, angle_deg) & ~pairs.view.rolling[pairs.other]
    return at_rest | crosses_path(pairs, ahead_m, 0, angle_deg)


@relation("crosses behind", says="to {cross,pass} behind", reach_m=20, under_way_s=2, implies="ego", only_by=is_rolling)
def crosses_behind(pairs: Pairs, behind_m: float = 15, parked_m: float = 8) -> Array:
    """It passes the other's centre line up to {behind_m} m behind, moving more across than along it; or up to
    {parked_m} m behind one that is parked."""
    return _crosses_axis(pairs, -1, behind_m, parked_m)


def _crosses_axis(
    pairs: Pairs, way: int, reach_m: Array | float, parked_m: Array | float, angle_deg: float = 45
) -> Array:
    view, offset_m, velocity_mps, tracks = pairs.view, pairs.offset_m, pairs.velocity_mps, pairs.tracks
    # Its own motion must carry it across: a car that turns sweeps parked ones over its centre line too.
    holds = view.rolling[pairs.subject] & (
        np.abs(velocity_mps.imag) > np.tan(np.radians(angle_deg)) * np.abs(velocity_mps.real)
    )
    past_m, previous = offset_m.imag * np.sign(velocity_mps.imag), tracks.neighbours[0]
    goes_over = tracks.continues & (past_m > 0) & (offset_m.imag[previous] * offset_m.imag <= 0)
    # One that is first seen just past the line, and still in front, is crossing all the same.
    holds &= goes_over | (previous < 0) & (past_m > 0) & (past_m <= view.half_m[pairs.other].imag)
    step_m = np.where(goes_over, offset_m - offset_m[previous], velocity_mps)[holds]
    along_m = way * (offset_m[holds] - step_m * offset_m.imag[holds] / step_m.imag).real
    # People in a crowd drift across each other.
    is_clear = along_m > np.where(is_vehicle(view)[pairs.other[holds]], 0, 1.5)
    holds[holds] = is_clear & (along_m <= np.where(is_parked(view)[pairs.other], parked_m, reach_m)[holds])
    return holds


@relation(
    "turns across path",
    says=f"to turn across the path of, to turn across {{,{MY[1:-1].replace(',', ' path,')} path}}, to turn in front of",
    needs=("speed",),
    classes=VEHICLES,
    reach_m=REACH_M,
    under_way_s=1,
    implies="ego",
    driving=True,
    only_by=turns,
    only_to=is_active,
)
def turns_across_path(pairs: Pairs) -> Array:
    """It crosses the other's path while it turns."""
    return crosses_path(pairs) & turns(pairs.view)[pairs.subject]


def _steps_into_path(pairs: Pairs, wanted: Array) -> tuple[Array, Array, Array]:
    """Where the subject's footprint has just moved onto the other's path; where it is on it; and how far ahead."""
    view, tracks = pairs.view, pairs.tracks
    offset_m, turn = on_path(pairs, wanted & (pairs.offset_m.real > -10))
    clear_m = clear_of_path_m(pairs, offset_m, turn)
    is_on = tracks.bridged(clear_m <= 0, 1.0)
    # One that is quick may be on either side in one frame and the next.
    jumps = tracks.becomes(clear_m > 0, clear_m > 0) & (offset_m.imag * offset_m.imag[tracks.neighbours[0]] < 0)
    steps = (tracks.becomes(~is_on & (clear_m > 0), is_on) | jumps & (clear_m < 8)) & view.rolling[pairs.subject]
    return steps, is_on, offset_m.real - view.half_m[pairs.other].real


@per_view
def _holds_back(view: View, speed_mps: float = 2) -> Array:
    is_slow = np.where(is_vehicle(view), ~(view.speed_mps >= speed_mps) | slows_down(view), ~view.rolling)
    return is_active(view) & is_slow


def _is_about(view: View) -> Array:
    """It moves now or soon."""
    return is_road_user(view) & (view.tracks.soon(view.rolling, 3) | view.tracks.recently(view.rolling, 3))


@relation(
    "yields to",
    says="to yield {to,for,}, to give way {to,}, to {wait,stop,slow down,slow,brake} for, to give priority to",
    needs=("speed",),
    reach_m=REACH_M,
    history=True,
    driving=True,
    only_by=_holds_back,
    only_to=_is_about,
)
def yields_to(pairs: Pairs, ahead_m: float = 15, speed_mps: float = 2, before_s: float = 3) -> Array:
    """It is first in line, and is under {speed_mps} m/s or slowing, while the other crosses or joins its path within
    {ahead_m} m of where it can stop, and for {before_s} s before. One on foot must go on to cross there."""
    view, tracks, subject = pairs.view, pairs.tracks, pairs.subject
    holds_back, reach_m = _holds_back(view, speed_mps)[subject], ahead_m + 2 * np.nan_to_num(view.speed_mps[subject])
    wanted = (view.rolling & is_road_user(view))[pairs.other] & (pairs.least_distance_m <= reach_m + 15)
    steps, is_on, along_m = _steps_into_path(pairs.swapped, wanted & tracks.recently(holds_back, before_s))
    steps &= (along_m > 0) & (along_m <= reach_m) & holds_back
    steps[steps] = along_m[steps] <= leaders(view, subject[steps])[1] + 3
    on_foot = np.flatnonzero(steps & ~is_vehicle(view)[subject])
    goes_on = ~np.isnan(reached_s(view, subject[on_foot], along_m[on_foot]))
    steps[on_foot] = goes_on & is_vehicle(view)[pairs.other[on_foot]]
    return holds_back & (tracks.soon(steps, before_s) | is_on & tracks.recently(steps, before_s))


# Along it


@relation(
    "passes",
    says="to pass {,by}, to {drive,go,walk,ride,move,run} past, to drive by",
    reach_m=20,
    under_way_s=1,
    only_by=is_rolling,
)
def passes(pairs: Pairs, aside_m: float = 8) -> Array:
    """It is in motion, and by its own motion leaves the other behind, up to {aside_m} m to its side. The other may be
    parked or oncoming."""
    view, tracks, offset_m = pairs.view, pairs.tracks, pairs.swapped.offset_m
    behind = tracks.steady(offset_m.real <= 0, 1.0)
    found = view.rolling[pairs.subject] & tracks.becomes(~behind, behind) & (np.abs(offset_m.imag) <= aside_m)
    own_mps = view.speed_mps[pairs.subject]
    # It is not only that it turns away, or creeps while the other goes by.
    found &= ~(own_mps < view.speed_mps[pairs.other] / 4) & ~(pairs.swapped.velocity_mps.real > own_mps)
    # Two that go side by side draw level time and again.
    return found & (offset_m.real[tracks.at(-3)] - offset_m.real[tracks.at(3)] >= 2) if found.any() else found


@relation(
    "goes by",
    says="to {go,come} by",
    reach_m=35,
    under_way_s=1,
    implies="ego",
    only_by=is_rolling,
)
def goes_by(pairs: Pairs) -> Array:
    """It passes the other, or crosses in front of it. In a question, “passes” with no object is this."""
    return passes(pairs) | crosses_in_front(pairs)


@relation(
    "overtakes",
    says="to overtake, an overtake",
    driving=True,
    classes=VEHICLES,
    reach_m=20,
    under_way_s=1,
    only_by=is_driving,
    only_to=in_traffic,
)
def overtakes(pairs: Pairs, aside_m: float = 8) -> Array:
    """It passes a vehicle that is going the same way and not turning, up to {aside_m} m to its side."""
    view = pairs.view
    goes_along = (is_vehicle(view) & ~turns(view))[pairs.other] & same_heading(pairs.swapped)
    return passes(pairs, aside_m) & (goes_along | (view.is_class((EGO,))[pairs.other] & same_heading(pairs)))


@relation(
    "undertakes",
    says="to undertake, to {pass,overtake} {,me,us} on the {inside,nearside}",
    driving=True,
    classes=VEHICLES,
    reach_m=20,
    under_way_s=1,
    only_by=is_driving,
    only_to=in_traffic,
)
def undertakes(pairs: Pairs) -> Array:
    """It overtakes on the kerb's side: the right, or the left where traffic keeps left."""
    return overtakes(pairs) & ((pairs.offset_m.imag > 0) == bool(pairs.view.scene.facts.left_hand_traffic))


@relation(
    "keeps company",
    says="to {walk,ride,move,cycle} together {with,}, to accompany",
    needs=("speed",),
    reach_m=2,
    history=True,
    only_by=is_rolling,
)
def keeps_company(pairs: Pairs, gap_m: float = 1.5, lasting_s: float = 2) -> Array:
    """Both are in motion the same way, within {gap_m} m of each other, for at least {lasting_s} s."""
    holds = same_heading(pairs) & pairs.view.rolling[pairs.other] & (pairs.gap_m <= gap_m)
    return pairs.tracks.lasts(pairs.tracks.bridged(holds, 1.0), lasting_s)


@per_view
def sideways_shift_m(view: View, least_m: float = 1.2) -> Array:
    """How far to its left a vehicle moves across the road in the four seconds around each row; 0 if it hardly does."""
    before, after = view.tracks.at(-2), view.tracks.at(2)
    moved_m = view.centre_global_m[after] - view.centre_global_m[before]
    # Aside from both the way that it came and the way that it goes on: on a bend, those two disagree.
    aside_m = np.array([(moved_m * np.exp(-1j * view.yaw_global_rad[view.tracks.at(s)])).imag for s in (-4, 4)])
    shift_m = np.maximum(aside_m.min(axis=0), 0) + np.minimum(aside_m.max(axis=0), 0)
    if (match := view.scene.lane_match) is not None:
        in_lanes = (match.lane[before] >= 0) & (match.lane[after] >= 0) & ~match.merging[before]
        shift_m = np.where(in_lanes, drift_m(view)[after] - drift_m(view)[before], shift_m)
    return shift_m * ((np.abs(shift_m) >= least_m) & in_traffic(view))


def _is_shifting(view: View) -> Array:
    return sideways_shift_m(view) != 0


def _changes_path(pairs: Pairs, inwards: int, path_m: float, behind_m: float, ahead_m: float) -> Array:
    """The instants at which the subject, going the other's way, steers onto its path (1) or off it (-1)."""
    view, tracks, shift_m = pairs.view, pairs.tracks, sideways_shift_m(pairs.view)
    wanted = in_traffic(view)[pairs.other] & same_heading(pairs)
    offset_m, _ = on_path(pairs, wanted & (pairs.least_distance_m <= max(ahead_m, behind_m) + 15))
    aside_m = np.abs(offset_m.imag)
    before, after = (aside_m > path_m, aside_m <= path_m)[::inwards]
    holds = tracks.becomes(before, after) & (offset_m.real > -behind_m) & (offset_m.real <= ahead_m)
    holds &= shift_m[pairs.subject] * (offset_m.imag + offset_m.imag[tracks.neighbours[0]]) * inwards < 0
    if not holds.any():
        return holds
    # It must go the whole way, and not just waver at the edge.
    before, after = (aside_m >= path_m + 0.7, aside_m <= path_m - 0.3)[::inwards]
    holds &= tracks.recently(before, 4) & tracks.soon(after, 4) & (tracks.neighbours[1] >= 0)
    holds[holds] = ~turns(view)[pairs.subject[holds]] & _is_next_in_line(pairs.where(holds), offset_m.real[holds])
    # Nor is it the other's own turn that parts or joins them.
    holds[holds] = path_heading(view, pairs.other[holds], offset_m.real[holds]).real > 0.9
    return holds


def _is_next_in_line(pairs: Pairs, along_m: Array) -> Array:
    """No vehicle is between the other and a subject that is this far ahead of it."""
    view = pairs.view
    return leaders(view, pairs.other)[1] >= along_m - (view.half_m[pairs.subject] + view.half_m[pairs.other]).real - 3


@relation(
    "cuts in",
    says="to cut in {front of,in front of,ahead of,on,front,in front,ahead,}, a cut in, to cut off, "
    "to cut {me,us} off, to make a {,tight} merge in front of, "
    "to {merge,squeeze in,pull in} {in front of,ahead of,in front,ahead}",
    needs=(CORRIDOR,),
    classes=VEHICLES,
    driving=True,
    reach_m=35,
    under_way_s=1,
    implies="ego",
    only_by=_is_shifting,
    only_to=in_traffic,
)
def cuts_in(pairs: Pairs, ahead_m: float = 30, path_m: float = 1.5) -> Array:
    """Going the same way up to {ahead_m} m ahead, with no vehicle between, it steers from the side to within {path_m} m
    of the path that the other drives."""
    return _changes_path(pairs, 1, path_m, 0, ahead_m)


@relation(
    "cuts out",
    says="to cut out {from in front of,in front of,ahead of,in front,ahead,}, a cut out",
    needs=(CORRIDOR,),
    classes=VEHICLES,
    driving=True,
    reach_m=45,
    under_way_s=1,
    implies="ego",
    only_by=_is_shifting,
    only_to=in_traffic,
)
def cuts_out(pairs: Pairs, ahead_m: float = 40, path_m: float = 1.5) -> Array:
    """As the next vehicle in line, up to {ahead_m} m ahead, it steers out to more than {path_m} m from the other's
    path."""
    led = pairs.tracks.lasts(leaders(pairs.view, pairs.other)[0] == pairs.subject, 1)
    return _changes_path(pairs, -1, path_m, 0, ahead_m) & pairs.tracks.recently(led, 3)


@relation(
    "joins lane",
    says="to {merge,change lanes,change lane,cut,pull,swerve,drift,veer} into "
    "{the lane of,the same lane as,my lane,our lane,the ego 's lane,ego 's lane,the ego lane}",
    needs=(CORRIDOR,),
    classes=VEHICLES,
    driving=True,
    reach_m=REACH_M,
    under_way_s=1,
    implies="ego",
    only_by=_is_shifting,
    only_to=in_traffic,
)
def joins_lane(pairs: Pairs, reach_m: float = REACH_M, path_m: float = 1.5) -> Array:
    """It steers to within {path_m} m of the other's path as in a cut-in, but up to {reach_m} m ahead or behind."""
    return _changes_path(pairs, 1, path_m, reach_m, reach_m)


def enters_ahead(pairs: Pairs, wanted: Array, ahead_m: float, ahead_s: float) -> Array:
    """The instants at which the subject moves onto the path of a vehicle that is coming, with none between."""
    view = pairs.view
    # One that has braked for it was coming all the same.
    speed_mps = np.fmax(view.speed_mps, view.speed_mps[view.tracks.at(-2)]) * in_traffic(view)
    reach_m = np.minimum(ahead_m, ahead_s * speed_mps * (speed_mps >= 2))[pairs.other]
    steps, _, along_m = _steps_into_path(pairs, wanted & (reach_m > 0) & (pairs.least_distance_m <= ahead_m + 10))
    steps &= (along_m > 0) & (along_m <= reach_m)
    steps[steps] = _is_next_in_line(pairs.where(steps), along_m[steps])
    # Past the end of a turn, where it would have gone is a guess.
    rows, along_m = pairs.other[steps], (along_m + view.half_m[pairs.other].real)[steps]
    steps[steps] = ~np.isnan(reached_s(view, rows, along_m)) | (path_heading(view, rows, along_m).real > 0.9)
    return steps


def _is_coming_out(view: View) -> Array:
    return view.tracks.recently(pulls_out(view), 10) | turns(view) & is_vehicle(view)


@relation(
    "pulls out in front",
    says="to {pull,back,reverse,come,nose} out {in front of,ahead of,in front,ahead,on}, "
    "to pull out into {the path of,my path,our path}",
    needs=("speed",),
    classes=VEHICLES,
    driving=True,
    reach_m=REACH_M,
    under_way_s=1,
    implies="ego",
    only_by=_is_coming_out,
    only_to=in_traffic,
)
def pulls_out_in_front(pairs: Pairs, ahead_m: float = 40, ahead_s: float = 5, within_s: float = 6) -> Array:
    """It moves onto the path of a moving vehicle, up to {ahead_m} m and {ahead_s} s ahead, within {within_s} s of
    pulling out, or by turning in from the side."""
    view, tracks = pairs.view, pairs.tracks
    from_kerb = view.tracks.recently(pulls_out(view), within_s)[pairs.subject]
    holds = enters_ahead(pairs, from_kerb | turns(view)[pairs.subject], ahead_m, ahead_s)
    if not holds.any():
        return holds
    from_side = perpendicular(pairs)[tracks.at(-2)] & (np.abs(pairs.heading_deg[tracks.at(4)]) < 30)
    return holds & (from_kerb | from_side) & ~turns(view)[pairs.other]
