"""The junction that the ego is at: its far side, its corners, and the street that crosses there."""

from typing import NamedTuple

import numpy as np

from stsg.query.arrays.pairs import Pairs
from stsg.query.arrays.paths import REACH_M, path_global_m, per_view
from stsg.query.arrays.view import View
from stsg.query.words.motion import in_traffic
from stsg.query.words.registry import measure, predicate, relation
from stsg.scene.geometry import Array, as_complex
from stsg.scene.road import LANE_KINDS, Road
from stsg.scene.road.areas import areas_of

_JUNCTION, _WITH_LANES = ("junction",), ("junction", "lane")
_THE = "{the,this,that} {junction,intersection}"
_BEHIND_M = 30.0
_PARALLEL, _SAME_ARM = np.cos(np.radians([25, 55]))


class Junctions(NamedTuple):
    """One item a frame. `place` is -1 where the ego is at none, and `way` is the heading on which it comes to it."""

    place: Array
    centre_m: Array
    way: Array


@per_view
def whole_junctions(view: View) -> Road:
    """A map may draw one junction in several parts."""
    import shapely

    view.lacking(_JUNCTION)
    parts = shapely.buffer(shapely.make_valid(view.road.polygons("junction")), 0.05, join_style="mitre")
    return Road(junctions=areas_of(np.array([shapely.union_all(parts)])))


@per_view
def junction_of(view: View) -> Junctions:
    """The one that the ego is in, or else the next on its way, or else the one that it has just left."""
    import shapely

    whole, rows = whole_junctions(view), view.ego_rows(0, view.scene.frame_count - 1)
    steps_m = np.concatenate([np.arange(0, REACH_M), -np.arange(1, _BEHIND_M)])
    path_m = path_global_m(view, rows, steps_m)
    met = whole.area_at("junction", path_m.ravel()).reshape(path_m.shape)
    place = met[np.arange(len(rows)), (met >= 0).argmax(axis=1)]
    is_there = (met == place[:, None]) & (place >= 0)[:, None]
    entry_m = np.where(is_there, steps_m, REACH_M).min(axis=1)
    way = np.diff(path_global_m(view, rows, entry_m[:, None] + [-4.0, 0.0]))[:, 0]
    centres_m = np.append(as_complex(shapely.get_coordinates(shapely.centroid(whole.polygons("junction")))), np.nan)
    return Junctions(place, centres_m[place], np.exp(1j * np.angle(way)))


def _from_centre_m(view: View) -> Array:
    """Each row's place, as along + i·left of the way on which the ego comes. NaN where there is no junction."""
    _, centre_m, way = junction_of(view)
    return (view.centre_global_m - centre_m[view.frame]) * way[view.frame].conj()


@per_view
def _from_edge_m(view: View) -> Array:
    import shapely

    outlines = np.array([*whole_junctions(view).polygons("junction"), None])[junction_of(view).place]
    return shapely.distance(outlines[view.frame], shapely.points(view.centre_global_m.real, view.centre_global_m.imag))


@per_view
def _reach_m(view: View) -> Array:
    """For each row, how far the junction reaches from its centre: onwards + i·to either side."""
    areas, (place, centre_m, way) = whole_junctions(view).junctions, junction_of(view)
    reach_m = np.full(len(place), np.nan, dtype=complex)
    for frame in np.flatnonzero(place >= 0):
        corners_m = (as_complex(areas[place[frame]][0]) - centre_m[frame]) * way[frame].conj()
        reach_m[frame] = corners_m.real.max() + 1j * np.abs(corners_m.imag).max()
    return reach_m[view.frame]


def _is_on_road(view: View, rows: Array) -> Array:
    """Lanes may run on where the drivable area was not drawn."""
    points_m = view.centre_global_m[rows]
    return view.road.contains("road", points_m) | view.road.contains("lane", points_m)


@predicate("has junction", says="with a junction on its way", needs=_JUNCTION)
def has_junction(view: View) -> Array:
    """The ego is in a junction, up to 50 m before one or up to 30 m past one. The words here are about that one."""
    return junction_of(view).place[view.frame] >= 0


@predicate(
    "far side",
    says=f"on the {{far,other,opposite}} side of {_THE}, {{across,beyond}} {_THE}",
    needs=_JUNCTION,
)
def far_side(view: View, beyond_m: float = 30, aside_m: float = 5) -> Array:
    """Over halfway from the junction's centre to its far edge and up to {beyond_m} m past that, within {aside_m} m of
    its width."""
    offset_m, reach_m = _from_centre_m(view), _reach_m(view)
    is_past = (offset_m.real > reach_m.real / 2) & (offset_m.real <= reach_m.real + beyond_m)
    return is_past & (np.abs(offset_m.imag) <= reach_m.imag + aside_m)


@predicate(
    "at corner",
    says="on the street corner, {on,at,near,by} {the,a,that} {,street} corner, at the corner of " + _THE,
    needs=("junction", "road"),
)
def at_corner(view: View, within_m: float = 5) -> Array:
    """Off the road, within {within_m} m of the junction."""
    holds = (_from_edge_m(view) > 0) & (_from_edge_m(view) <= within_m)
    holds[holds] = ~_is_on_road(view, holds)
    return holds


@predicate(
    "cross street",
    says="on the {cross,intersecting} {street,road}, {on,in} {the,a} side {street,road}",
    needs=_WITH_LANES,
)
def cross_street(view: View, angle_deg: float = 45, within_m: float = 50) -> Array:
    """On the road within {within_m} m to the left or right of the junction, at {angle_deg}° or more from the ego's
    way in; or in the junction, in a lane that runs straight across."""
    offset_m, reach_m, match = _from_centre_m(view), _reach_m(view), view.lanes
    steep = np.tan(np.radians(angle_deg))
    holds = (np.abs(offset_m.imag) > np.abs(offset_m.real) * steep) & (np.abs(offset_m.real) <= reach_m.real + 5)
    holds &= (_from_edge_m(view) > 0) & (_from_edge_m(view) <= within_m)
    holds[holds] = _is_on_road(view, holds)
    lane_way = np.exp(1j * match.heading_rad) * junction_of(view).way[view.frame].conj()
    is_across = (np.abs(lane_way.imag) > np.abs(lane_way.real) * steep) & (match.turn == 0)
    return holds | is_across & in_traffic(view) & (_from_edge_m(view) == 0)


@relation("opposite", says="{,directly} opposite {to,}, across from", reach_m=REACH_M, implies="ego", driving=True)
def opposite(pairs: Pairs, angle_deg: float = 120, aside_m: float = 10) -> Array:
    """It is in traffic ahead of the other, within {aside_m} m of its centre line, and turned at least {angle_deg}° from
    it."""
    is_ahead = (pairs.offset_m.real > 0) & (np.abs(pairs.offset_m.imag) <= aside_m)
    return is_ahead & (np.abs(pairs.heading_deg) >= angle_deg) & in_traffic(pairs.view)[pairs.subject]


def _arms(view: View, place: int) -> list[tuple[complex, int]]:
    """Each road that meets the junction: the way out along it, and how many lanes it has."""
    lanes, whole = view.lanes.lanes, whole_junctions(view)
    middle = (lanes.first_piece[:-1] + lanes.first_piece[1:]) // 2
    within = lanes.in_junction & (whole.area_at("junction", lanes.strokes_m[middle, 0]) == place)
    is_road = ~lanes.in_junction & (lanes.kind != LANE_KINDS.index("bike"))
    start, end = lanes.links.T
    arriving = lanes.first_piece[np.unique(start[is_road[start] & within[end]]) + 1] - 1
    leaving = lanes.first_piece[np.unique(end[within[start] & is_road[end]])]
    ways, arms = np.concatenate([-lanes.piece_direction[arriving], lanes.piece_direction[leaving]]), []
    while len(ways):
        # The way that most lanes run comes first, and takes in the slip lanes that fan out from it.
        alignment = (ways[:, None] * ways.conj()).real
        main = (alignment > _PARALLEL).sum(axis=1).argmax()
        arms.append((complex(ways[main]), int((alignment[main] > _PARALLEL).sum())))
        ways = ways[alignment[main] <= _SAME_ARM]
    return arms


def _of_each_frame(view: View, values: list[float]) -> Array:
    return np.array(values, dtype=float)[view.frame]


@per_view
def _arms_by_place(view: View) -> dict[int, list[tuple[complex, int]]]:
    return {place: _arms(view, place) if place >= 0 else [] for place in set(junction_of(view).place.tolist())}


@measure("junction arms", unit="", says="junction arm count", needs=_WITH_LANES)
def junction_arms(view: View) -> Array:
    """How many roads with mapped lanes meet at the junction: 3 at a T-junction, and 4 at a crossroads."""
    return _of_each_frame(view, [len(_arms_by_place(view)[place]) or np.inf for place in junction_of(view).place])


@measure("cross street lanes", unit="", says="cross street lane count", needs=_WITH_LANES)
def cross_street_lanes(view: View) -> Array:
    """How many lanes for cars the cross street has at the junction, both ways together, on its wider side."""
    places, _, ways = junction_of(view)
    return _of_each_frame(
        view,
        [
            max((n for arm, n in _arms_by_place(view)[place] if abs((arm * way.conj()).real) < 0.7), default=np.inf)
            for place, way in zip(places, ways, strict=True)
        ],
    )


@measure("junction crossings", unit="", says="junction crosswalk count", needs=("junction", "crossing"))
def junction_crossings(view: View, within_m: float = 5) -> Array:
    """How many crossings lie within {within_m} m of the junction."""
    import shapely

    junctions, crossings = whole_junctions(view).polygons("junction"), view.road.polygons("crossing")
    counts = shapely.dwithin(junctions[:, None], crossings, within_m).sum(axis=1)
    return np.append(counts, np.inf)[junction_of(view).place][view.frame]
