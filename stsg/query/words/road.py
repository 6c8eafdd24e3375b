"""The parts of the map, and the places that cones and signs make."""

from collections.abc import Callable

import numpy as np

from stsg.query.arrays.pairing import candidates
from stsg.query.arrays.paths import per_view
from stsg.query.arrays.view import View
from stsg.query.words.motion import is_parked, is_vehicle
from stsg.query.words.registry import measure, place, predicate
from stsg.scene.geometry import Array, as_complex
from stsg.scene.road.areas import polygons_of
from stsg.scene.road.lanes import LANE_KINDS, LaneKind
from stsg.scene.road.spatial import distance_to_strokes_m, near_strokes
from stsg.scene.taxonomy import FOUR_WHEELERS

# How far to the side a part of the map is looked for.
ASIDE_M = 20.0
_KERB = "{kerb,curb,kerbside,curbside,roadside,side of the road,edge of the road}"


def _layer(name: str, layer: str, says: str, meaning: str) -> None:
    def areas(view: object) -> str:
        return layer

    areas.__doc__ = meaning
    place(name, says=says, needs=(layer,))(areas)


_layer("road", "road", "road, roadway, street, {drivable,driveable} {area,surface}, carriageway", "The drivable area.")
_layer(
    "crossing",
    "crossing",
    "crosswalk, cross walk, zebra, {pedestrian,zebra,ped,designated,marked} crossing, "
    "{marked,designated,pedestrian} crosswalk",
    "A pedestrian crossing.",
)
_layer(
    "junction",
    "junction",
    "junction, intersection, {,road,traffic} {junction,intersection}, crossroad",
    "Where roads meet.",
)
_layer(
    "pavement", "pavement", "pavement, sidewalk, side walk, walkway, footpath, footway", "A walkway beside the road."
)
_layer("stop line", "stop line", "stop line, stopline, stop bar", "Where traffic must be ready to stop.")
_layer(
    "parking area",
    "parking area",
    "parking {area,lot,space,spot,bay,zone}, car park {,area}, carpark {,area}",
    "A car park, or bays along the kerb.",
)
_layer("lane", "lane", "lane, {traffic,vehicle,driving,travel,car} lane", "Any lane of the map.")


def _own_lane(kind: LaneKind, says: str) -> None:
    @place(f"{kind} lane", says=says, needs=(f"{kind} lane",))
    def areas(view: View) -> Array:
        """A lane for them alone. In a junction, where all traffic drives over it, only they who follow it are in it."""
        if (lanes := view.road.lanes) is None:
            return np.zeros(0, dtype=object)
        chosen = np.flatnonzero((lanes.kind == LANE_KINDS.index(kind)) & ~lanes.in_junction)
        return polygons_of([[lanes.outline_m(lane)] for lane in chosen])


_own_lane("bike", "{bike,bicycle,cycle,cycling} {lane,path}, cycleway")
_own_lane("bus", "bus lane")
_USERS: dict[str, tuple[LaneKind, tuple[str, ...]]] = {
    "bike lane": ("bike", ("bicycle", "wheeled device")),
    "bus lane": ("bus", ("bus",)),
}


def follows_through_junction(view: View, area: str, rows: Array) -> Array:
    """Whether each is on its own kind of lane, in the stretch that the lane's area leaves out."""
    if area not in _USERS or (match := view.scene.lane_match) is None:
        return np.zeros(len(rows), dtype=bool)
    (kind, users), lane = _USERS[area], match.lane[rows]
    return (match.kind[rows] == LANE_KINDS.index(kind)) & match.lanes.in_junction[lane] & view.is_class(users)[rows]


@per_view
def _kerbs_m(view: View) -> Array:
    """The road's edge, as the two ends of each straight piece."""
    import shapely

    whole = shapely.union_all(shapely.make_valid(view.road.polygons("road")))
    # The parts of a map leave slivers between them.
    outline = shapely.get_parts(shapely.boundary(shapely.buffer(whole, 0.05, join_style="mitre")))
    corners_m, ring = shapely.get_coordinates(outline, return_index=True)
    return np.column_stack([as_complex(corners_m[:-1]), as_complex(corners_m[1:])])[np.diff(ring) == 0]


def _to_kerb_m(view: View, within_m: float) -> Array:
    apart_m = distance_to_strokes_m(view.centre_global_m, _kerbs_m(view), within_m + view.half_m.imag.max())
    return np.maximum(apart_m - view.half_m.imag, 0)


@measure("kerb distance", unit="m", says="{kerb,curb} {distance,clearance}", needs=("road",))
def kerb_distance(view: View, within_m: float = 20) -> Array:
    """From its side to the road's nearest edge, if that is within {within_m} m."""
    return _to_kerb_m(view, within_m)


def first_aside_m(view: View, rows: Array, side: str, is_there: Callable[[Array], Array]) -> Array:
    """From each row's side straight out to the first such ground, to a tenth of a metre."""
    steps_m = np.arange(0, ASIDE_M, 0.1)
    outwards = np.exp(1j * view.yaw_global_rad[rows, None]) * (1j if side == "left" else -1j)
    points_m = view.centre_global_m[rows, None] + outwards * (view.half_m[rows, None].imag + steps_m)
    found = is_there(points_m.ravel()).reshape(points_m.shape)
    return np.where(found.any(axis=1), steps_m[found.argmax(axis=1)], np.inf)


def _kerb_on(side: str) -> None:
    @measure(f"{side} kerb distance", unit="m", says=f"{side} {{kerb,curb}} distance", needs=("road",))
    def kerb_distance_to_side(view: View) -> Array:
        """From a vehicle's side straight out to the road's edge, if that is within 20 m."""
        values, rows = np.full(len(view.frame), np.nan), np.flatnonzero(is_vehicle(view))
        values[rows] = first_aside_m(view, rows, side, lambda points_m: ~view.road.contains("road", points_m))
        return values


_kerb_on("left")
_kerb_on("right")


@predicate("at kerb", says=f"at the kerb, {{at,by,on,along,next to,near}} the {_KERB}", needs=("road",))
def at_kerb(view: View, within_m: float = 1.5) -> Array:
    """Its side is within {within_m} m of the road's edge, on the road or off it."""
    return _to_kerb_m(view, within_m) <= within_m


@measure("crossings around", unit="", says="nearby crosswalk count", needs=("crossing",))
def crossings_around(view: View, within_m: float = 50) -> Array:
    """How many crossings lie within {within_m} m of the ego."""
    import shapely

    ego_m = view.centre_global_m[view.first_ego_row :, None]
    near = shapely.dwithin(shapely.points(ego_m.real, ego_m.imag), view.road.polygons("crossing"), within_m)
    return near.sum(axis=1)[view.frame]


@predicate("double parked", says="double {parked,parking}", needs=("lane",), classes=FOUR_WHEELERS, driving=True)
def double_parked(view: View, gap_m: float = 2) -> Array:
    """It is parked in a lane, within {gap_m} m alongside a vehicle that is parked the same way and farther out of that
    lane."""
    holds, parked = np.zeros(len(view.frame), dtype=bool), is_parked(view) & view.is_class(FOUR_WHEELERS)
    in_lane = parked & (view.lanes.alignment > 0.9) & (np.abs(view.lanes.offset_m) < 1)
    for _, pairs in candidates(view, np.flatnonzero(in_lane), np.flatnonzero(parked & ~in_lane), gap_m):
        holds[
            pairs.subject[(pairs.clearance_m.real < 0) & (np.abs(pairs.heading_deg) < 20) & (pairs.gap_m <= gap_m)]
        ] = True
    return view.tracks.steady(holds, 1.0)


@place(
    "work zone",
    says="work zone, workzone, {construction,roadwork,roadworks,road work} {zone,area,site}, work {area,site}, "
    "{,traffic} cone {area,zone}",
    needs=("traffic cone",),
)
def work_zone(view: View, count: float = 3, spacing_m: float = 10, reach_m: float = 6) -> Array:
    """The ground within {reach_m} m of cones, barriers or barrels that stand {count} or more within {spacing_m} m."""
    import shapely

    rows = np.flatnonzero(view.is_class(("construction object",)))
    points_m = view.centre_global_m[rows[np.unique(view.entity[rows], return_index=True)[1]]]
    one, other = near_strokes(points_m, np.column_stack([points_m, points_m]), spacing_m)
    near = np.abs(points_m[one] - points_m[other]) <= spacing_m
    crowded = np.bincount(one[near], minlength=len(points_m)) >= count
    points_m = points_m[np.unique(other[near & crowded[one]])]
    return shapely.buffer(shapely.points(points_m.real, points_m.imag), reach_m, quad_segs=3)


@predicate("at stop sign", says="at {,a,the} stop sign, at stop signs", needs=("stop sign",))
def at_stop_sign(view: View, before_m: float = 10, aside_m: float = 10, near_m: float = 5) -> Array:
    """A vehicle that is not parked is up to {before_m} m short of a stop sign that faces it, or just past it, and
    within {aside_m} m to its side. Anything else is within {near_m} m of one."""
    holds, signs = np.zeros(len(view.frame), dtype=bool), np.flatnonzero(view.is_class(("stop sign",)))
    for rows, pairs in candidates(view, np.arange(len(holds)), signs, before_m + aside_m):
        ahead_m = pairs.swapped.offset_m - view.half_m[rows].real
        is_for_it = (np.abs(pairs.heading_deg) >= 135) & (np.abs(ahead_m.imag) <= aside_m) & ~is_parked(view)[rows]
        is_for_it &= (ahead_m.real <= before_m) & (ahead_m.real >= -near_m)
        holds[rows[np.where(is_vehicle(view)[rows], is_for_it, pairs.gap_m <= near_m)]] = True
    return holds
