"""Who is in whose way: ahead and behind in a lane or along a driven path, following, and queueing."""

import numpy as np

from stsg.query.arrays.needs import CORRIDOR
from stsg.query.arrays.pairing import candidates
from stsg.query.arrays.pairs import Pairs
from stsg.query.arrays.paths import REACH_M, along_lane_m, along_path, path_heading
from stsg.query.arrays.view import MOVING_MPS, View
from stsg.query.english import MY
from stsg.query.words.motion import in_traffic, is_driving, is_vehicle
from stsg.query.words.registry import predicate, relation
from stsg.scene.footprints import extent_m
from stsg.scene.geometry import Array
from stsg.scene.taxonomy import VEHICLES

# With no lane, a corridor is a road user's own width and this much on each side.
MARGIN_M = 0.5
_DIRECTLY = "{directly,straight,dead,right,just,immediately}"


def on_path(pairs: Pairs, wanted: Array) -> tuple[Array, Array]:
    """`pairs.along_path` for only the wanted pairs, since it is costly. The others get NaN."""
    offset_m, turn = np.full((2, len(wanted)), complex(np.nan, np.nan))
    offset_m[wanted], turn[wanted] = along_path(pairs.view, pairs.subject[wanted], pairs.other[wanted])
    return offset_m, turn


def clear_of_path_m(pairs: Pairs, offset_m: Array, turn: Array) -> Array:
    """How far the subject's footprint is from the strip that the other's sweeps. Negative where it reaches in."""
    half_m = pairs.view.half_m
    return np.abs(offset_m.imag) - extent_m(half_m[pairs.subject], turn).imag - half_m[pairs.other].imag


def corridor_m(pairs: Pairs, margin_m: float = MARGIN_M) -> Array:
    """How far ahead the subject is along the other's corridor; NaN outside it."""
    view, match, subject, other = pairs.view, pairs.view.scene.lane_match, pairs.subject, pairs.other
    along_m, by_path = np.full(len(subject), np.nan), np.ones(len(subject), dtype=bool)
    if match is not None:
        along_m = along_lane_m(view, subject, other)
        # One that waits at an angle in a junction is about to leave the lane that it came by.
        has_no_lane = (match.lane[other] < 0) | match.in_junction[other] & (match.alignment[other] < 0.95)
        along_m[has_no_lane] = np.nan
        # A wide lane takes in the cars that stand along its kerb, which are in nobody's way.
        apart_m = (
            np.abs(match.offset_m[subject] - match.offset_m[other]) - (view.half_m[subject] + view.half_m[other]).imag
        )
        is_aside = (view.speed_mps[subject] < 1) & (apart_m > 0) & (np.abs(match.offset_m[subject]) > 1)
        is_aside |= ~(view.rolling[subject] | in_traffic(view)[subject])
        by_path = has_no_lane | is_aside & ~np.isnan(along_m)
    if by_path.any():
        offset_m, turn = on_path(pairs, by_path)
        along_m = np.where(by_path & np.isnan(along_m), offset_m.real, along_m)
        along_m[clear_of_path_m(pairs, offset_m, turn) > margin_m] = np.nan
    return np.where(np.abs(along_m) <= REACH_M, along_m, np.nan)


def _goes_its_way(pairs: Pairs, along_m: Array) -> Array:
    """The subject, this far along the other's path, heads within 45° of it."""
    return np.cos(np.radians(pairs.heading_deg) - np.angle(path_heading(pairs.view, pairs.other, along_m))) > 0.7


@relation(
    "directly ahead",
    says=f"{_DIRECTLY} {{ahead,in front}} {{of,}}, {{in,on,blocking}} {MY} {{path,way}}, in the {{path,way}} {{of,}}, "
    "on the {road,way} ahead, to block the {path,way} {of,}, blocking, blocks, obstructing",
    needs=(CORRIDOR,),
    reach_m=REACH_M,
    implies="ego",
    degree="distance",
)
def directly_ahead(pairs: Pairs, margin_m: float = MARGIN_M) -> Array:
    """Up to 50 m ahead in the other's corridor: its lane, or with no lane its own width and {margin_m} m each side,
    along the way that it drives."""
    return corridor_m(pairs, margin_m) > 0


@relation(
    "directly behind", says=f"{_DIRECTLY} behind", needs=(CORRIDOR,), reach_m=REACH_M, implies="ego", degree="distance"
)
def directly_behind(pairs: Pairs, margin_m: float = MARGIN_M) -> Array:
    """Up to 50 m behind in the other's corridor, with {margin_m} m each side where there is no lane."""
    return corridor_m(pairs, margin_m) < 0


@relation(
    "same lane",
    says=f"in the same lane {{as,}}, in same lane {{as,}}, in {MY} {{,own,current}} lane, in the lane of, "
    "to share {a,the,the same,} lane {with,as,}",
    needs=(CORRIDOR,),
    reach_m=REACH_M,
    implies="ego",
    driving=True,
)
def same_lane(pairs: Pairs, margin_m: float = MARGIN_M) -> Array:
    """In the other's corridor, ahead or behind, with {margin_m} m each side where there is no lane. A vehicle that is
    only driving across it is not."""
    along_m = corridor_m(pairs, margin_m)
    holds = ~np.isnan(along_m)
    drives = holds & is_driving(pairs.view)[pairs.subject]
    if (match := pairs.view.scene.lane_match) is not None:
        drives &= (match.in_junction | (match.lane < 0))[pairs.subject]
    if drives.any():
        holds[drives] = _goes_its_way(pairs.where(drives), along_m[drives])
    return holds


@relation("left of the way", says="on the left of the way of", implies="ego")
def left_of_the_way(pairs: Pairs) -> Array:
    """On the left of the way that the other drives, however far ahead or behind, and clear of its width."""
    return pairs.along_path[0].imag > pairs.view.half_m[pairs.other].imag


@relation("right of the way", says="on the right of the way of", implies="ego")
def right_of_the_way(pairs: Pairs) -> Array:
    """On the right of the way that the other drives, however far ahead or behind, and clear of its width."""
    return pairs.along_path[0].imag < -pairs.view.half_m[pairs.other].imag


def leaders(view: View, rows: Array) -> tuple[Array, Array]:
    """For each of these that is a vehicle in traffic, the row of the next one ahead in its corridor that goes its way,
    or -1; and the gap."""
    size, traffic = len(view.frame), in_traffic(view)
    leader, gap_m, is_due = view.remembered(
        leaders, lambda: (np.full(size, -1), np.full(size, np.inf), in_traffic(view).copy())
    )
    due = np.unique(rows[is_due[rows]])
    for _, pairs in candidates(view, due, np.flatnonzero(traffic), REACH_M) if len(due) else ():
        ahead = pairs.swapped
        ahead = ahead.where((ahead.offset_m.real > 0) & (np.abs(ahead.heading_deg) < 100))
        along_m = corridor_m(ahead)
        ahead = ahead.where(along_m > 0)
        ahead = ahead.where(_goes_its_way(ahead, along_m[along_m > 0]))
        np.minimum.at(gap_m, ahead.other, ahead.gap_m)
        nearest = ahead.where(ahead.gap_m == gap_m[ahead.other])
        leader[nearest.other] = nearest.subject
    is_due[due] = False
    return leader[rows], gap_m[rows]


def _following(pairs: Pairs, gap_m: float, headway_s: float, speed_mps: float) -> Array:
    """Behind one vehicle for a second or more. A trailer is pulled, and follows nothing."""
    view, tracks = pairs.view, pairs.view.tracks
    close = is_driving(view) & (view.speed_mps >= speed_mps) & ~view.is_class(("trailer",))
    close &= (np.bincount(view.entity[pairs.subject], minlength=view.ego_entity + 1) > 0)[view.entity]
    leader = np.full(len(close), -1)
    leader[close], apart_m = leaders(view, np.flatnonzero(close))
    close[close] = apart_m <= np.maximum(gap_m, headway_s * view.speed_mps[close])
    first, last = tracks.stretch(np.where(tracks.bridged(close, 1.0), view.entity[leader], -1))
    close &= view.time_s[last] - view.time_s[first] >= min(0.9, view.scene.time_s[-1])
    return close[pairs.subject] & (leader[pairs.subject] == pairs.other)


@relation(
    "follows",
    says="to follow {,behind}, to trail behind, to {drive,ride,travel} along behind",
    needs=("speed", CORRIDOR),
    classes=VEHICLES,
    reach_m=REACH_M,
    degree="distance",
    driving=True,
    only_by=is_driving,
    only_to=in_traffic,
)
def follows(pairs: Pairs, gap_m: float = 30, headway_s: float = 3) -> Array:
    """It is in motion, and for a second or more the other is the next vehicle ahead in its corridor, going its way and
    within {gap_m} m or {headway_s} s."""
    return _following(pairs, gap_m, headway_s, MOVING_MPS)


@relation(
    "leads",
    says="leading, leads, led",
    needs=("speed", CORRIDOR),
    classes=VEHICLES,
    reach_m=REACH_M,
    degree="distance",
    driving=True,
    only_by=in_traffic,
    only_to=is_driving,
)
def leads(pairs: Pairs) -> Array:
    """The other follows it."""
    return follows(pairs.swapped)


@relation(
    "tailgates",
    says="to tailgate, to follow too {closely,close} {,behind}",
    needs=("speed", CORRIDOR),
    classes=VEHICLES,
    reach_m=REACH_M,
    driving=True,
    only_by=is_driving,
    only_to=is_driving,
    degree="headway",
)
def tailgates(pairs: Pairs, headway_s: float = 1, speed_mps: float = 5) -> Array:
    """It follows a moving vehicle by at most {headway_s} s, at {speed_mps} m/s or more."""
    return _following(pairs, 0, headway_s, speed_mps) & pairs.view.rolling[pairs.other]


@relation(
    "stuck behind",
    says="stuck behind, held up {behind,by}",
    needs=("speed", CORRIDOR),
    classes=VEHICLES,
    reach_m=REACH_M,
    driving=True,
)
def stuck_behind(pairs: Pairs, speed_mps: float = 4, gap_m: float = 15) -> Array:
    """It is under {speed_mps} m/s, and the other is the next vehicle ahead in its corridor, within {gap_m} m."""
    leader, apart_m = leaders(pairs.view, pairs.subject)
    return (leader == pairs.other) & (apart_m <= gap_m) & (pairs.view.speed_mps[pairs.subject] < speed_mps)


@predicate("boxed in", says="boxed in, hemmed in", needs=(CORRIDOR,), classes=VEHICLES, driving=True)
def boxed_in(view: View, ahead_m: float = 15, aside_m: float = 3) -> Array:
    """It has a vehicle within {ahead_m} m ahead in its corridor, and one within {aside_m} m alongside on each side."""
    sides, rows = (
        np.zeros((2, len(view.frame)), dtype=bool),
        np.flatnonzero(leaders(view, np.arange(len(view.frame)))[1] <= ahead_m),
    )
    for _, pairs in candidates(view, rows, np.flatnonzero(is_vehicle(view)), aside_m + 1):
        seen = pairs.swapped
        seen = seen.where((seen.clearance_m.real <= 1) & (seen.clearance_m.imag > 0) & (seen.gap_m <= aside_m))
        sides[(seen.offset_m.imag < 0).astype(int), seen.other] = True
    return sides.all(axis=0)


@predicate(
    "queues",
    says="queuing {,up}, queueing {,up}, {queues,queued} up, queued, a {queue,traffic jam,jam,tailback}, "
    "{waiting,stuck,stopped} in {line,traffic}, lined up",
    needs=("speed", CORRIDOR),
    classes=VEHICLES,
    driving=True,
)
def queues(view: View, count: float = 3, speed_mps: float = 2, gap_m: float = 10) -> Array:
    """It is one of at least {count} vehicles in line that are not parked, each under {speed_mps} m/s and within
    {gap_m} m of the next."""
    slow, head = in_traffic(view) & (view.speed_mps < speed_mps), np.arange(len(view.frame))
    leader, apart_m = leaders(view, head[slow])
    head[slow] = np.where(slow[leader] & (apart_m <= gap_m), leader, head[slow])
    # Each round doubles the length of the line that is followed to its head.
    for _ in range(8):
        head = head[head]
    return view.tracks.steady(slow & (np.bincount(head, ~view.is_class(("trailer",)))[head] >= count), 1.0)
