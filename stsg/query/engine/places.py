"""The operators that set the subject against a part of the map."""

from typing import TYPE_CHECKING

import numpy as np

from stsg.query import program as p
from stsg.query.arrays.columns import truth
from stsg.query.arrays.paths import REACH_M, path_global_m, per_view
from stsg.query.arrays.view import View
from stsg.query.engine.run import Run
from stsg.query.halt import Halt
from stsg.query.units import format_number
from stsg.query.words.junctions import junction_of, whole_junctions
from stsg.query.words.registry import find
from stsg.query.words.road import first_aside_m, follows_through_junction
from stsg.scene.geometry import SECTORS, Array, sector_codes
from stsg.scene.road import Layer, Road

if TYPE_CHECKING:
    from shapely import STRtree

# "At" a place is in it or this close to it.
AT_M = 5.0
APPROACHING_M = 30.0
# Entering and leaving are under way for this long on either side of the edge.
PASSAGE_S = 1.0
# To be "over" a place is to reach this far into it.
OVER_M = 0.2
NEARBY_M = 20.0
_FARTHEST_M = 300.0
# What moves this fast through a place is no box that jitters on its edge.
_PASSING_MPS = 1.0
_STEPS_M = np.arange(0, REACH_M + 0.5, 0.5)


def _areas(view: View, name: str) -> tuple[Road, Layer]:
    word = find("place", name)
    view.lacking(word.needs)

    def look_up() -> tuple[Road, Layer]:
        if isinstance(found := word.function(view), str):
            return view.road, found  # type: ignore[return-value]
        rings = [[np.array(ring.coords) for ring in (polygon.exterior, *polygon.interiors)] for polygon in found]
        return Road(drivable_areas=rings), "road"

    return view.remembered(word, look_up)


def _along_path_m(view: View, road: Road, layer: Layer, rows: Array, way: int = 1) -> Array:
    """From each row's nose to where its path next enters the area, or from its tail to where it last left one."""
    steps_m = way * np.arange(0, REACH_M + 1)
    inside = road.contains(layer, path_global_m(view, rows, steps_m).ravel()).reshape(len(rows), len(steps_m))
    enters = inside[:, 1:] & ~inside[:, :-1]
    found, distance_m = enters.any(axis=1), np.full(len(rows), np.inf)
    # Within the metre in which it enters, to a tenth.
    fine_m = enters[found].argmax(axis=1)[:, None] + np.arange(0.05, 1.1, 0.1)
    inside = road.contains(layer, path_global_m(view, rows[found], way * fine_m).ravel()).reshape(fine_m.shape)
    entry_m = fine_m[np.arange(len(fine_m)), inside.argmax(axis=1)]
    distance_m[found] = np.maximum(entry_m - view.half_m[rows[found]].real, 0)
    return distance_m


@per_view
def _tree(view: View, name: str) -> "STRtree":
    import shapely

    road, layer = _areas(view, name)
    return shapely.STRtree(road.polygons(layer))


@per_view
def _passing_through(view: View, name: str) -> Array:
    """At speed, and in it now or since the frame before: a stop line is narrower than a frame's travel."""
    import shapely

    (road, layer), points_m, previous = _areas(view, name), view.centre_global_m, view.tracks.neighbours[0]
    inside, is_fast = road.contains(layer, points_m), view.rolling & (view.speed_mps >= _PASSING_MPS)
    rows = np.flatnonzero(is_fast & view.tracks.continues & ~inside & ~inside[previous])
    ends_m = np.column_stack([points_m[previous[rows]], points_m[rows]])
    steps = shapely.linestrings(ends_m.real, ends_m.imag)
    inside[rows[_tree(view, name).query(steps, "intersects")[0]]] = True
    return inside & is_fast


def _footprints(view: View, rows: Array, less_m: float = 0.0) -> Array:
    import shapely

    half_m = view.half_m[rows, None]
    along_m, across_m = (np.maximum(each_m - less_m, 0.01) for each_m in (half_m.real, half_m.imag))
    corners_m = along_m * [1, 1, -1, -1] + 1j * across_m * [1, -1, -1, 1]
    corners_m = view.centre_global_m[rows, None] + corners_m * np.exp(1j * view.yaw_global_rad[rows, None])
    return shapely.polygons(np.stack([corners_m.real, corners_m.imag], axis=-1))


def _in_next(view: View, name: str, rows: Array) -> Array:
    """In the one that the ego is in, or else the first that its path enters, or else the nearest."""
    import shapely

    if name == "junction":
        own, wanted = whole_junctions(view).area_at("junction", view.centre_global_m[rows]), junction_of(view).place
        return (own >= 0) & (own == wanted[view.frame[rows]])
    (road, layer), (frames, of_row) = _areas(view, name), np.unique(view.frame[rows], return_inverse=True)
    path_m = path_global_m(view, view.first_ego_row + frames, _STEPS_M)
    met = road.area_at(layer, path_m.ravel()).reshape(path_m.shape)
    wanted = met[np.arange(len(frames)), (met >= 0).argmax(axis=1)]
    ego_m = view.centre_global_m[view.first_ego_row + frames]
    frame, nearest = _tree(view, name).query_nearest(
        shapely.points(ego_m.real, ego_m.imag), NEARBY_M, all_matches=False
    )
    wanted[frame] = np.where(wanted[frame] >= 0, wanted[frame], nearest)
    return (wanted[of_row] >= 0) & (road.area_at(layer, view.centre_global_m[rows]) == wanted[of_row])


def on_map(run: Run, node: p.OnMap, rows: Array) -> Array:
    view = run.view
    (road, layer), points_m = _areas(view, node.area), view.centre_global_m
    if node.how == "at":
        holds = road.distance_m(layer, points_m[rows], AT_M) <= AT_M
    elif node.how == "in":
        holds = road.contains(layer, points_m[rows]) | follows_through_junction(view, node.area, rows)
    elif node.how == "over":
        holds = np.isin(
            np.arange(len(rows)), _tree(view, node.area).query(_footprints(view, rows, OVER_M), "intersects")[0]
        )
    elif node.how == "in next":
        holds = _in_next(view, node.area, rows)
    elif node.how == "through":
        holds = view.moving[rows] & road.contains(layer, points_m[rows]) | _passing_through(view, node.area)[rows]
    elif node.how == "approaching":
        holds = view.moving[rows] & ~road.contains(layer, points_m[rows])
        holds[holds] = _along_path_m(view, road, layer, rows[holds]) <= APPROACHING_M
    else:
        tracks = view.tracks
        follows = follows_through_junction(view, node.area, np.arange(len(points_m)))
        inside = tracks.steady(road.contains(layer, points_m) | follows, PASSAGE_S)
        if node.area in ("crossing", "stop line"):
            inside = inside | _passing_through(view, node.area)
        edge = tracks.becomes(~inside, inside) if node.how == "entering" else tracks.becomes(inside, ~inside)
        edge &= view.rolling
        holds = (tracks.recently(edge, PASSAGE_S) | tracks.soon(edge, PASSAGE_S) if node.under_way else edge)[rows]
    return truth(holds, view.lacking(find("place", node.area).needs)[rows] & ~holds)


def distance_to(run: Run, node: p.DistanceTo, rows: Array) -> Array:
    view = run.view
    road, layer = _areas(view, node.area)
    if node.ahead or node.towards == "back":
        return _along_path_m(view, road, layer, rows, 1 if node.ahead else -1)
    if node.towards:
        return first_aside_m(view, rows, node.towards, lambda points_m: road.contains(layer, points_m))
    if not view.convention.everyday:
        return road.distance_m(layer, view.centre_global_m[rows], _FARTHEST_M)
    distance_m, tree = np.full(len(rows), np.inf), _tree(view, node.area)
    (found, _), gaps_m = tree.query_nearest(
        _footprints(view, rows), _FARTHEST_M, return_distance=True, all_matches=False
    )
    distance_m[found] = gaps_m
    return distance_m


def whereabouts(run: Run, node: p.Whereabouts) -> str:
    import shapely

    view, ego = run.view, run.view.ego_rows(run.window.first, run.window.first)
    tree, centre_m = _tree(view, node.area), view.centre_global_m[ego[0]]
    centre = shapely.Point(centre_m.real, centre_m.imag)
    if not len(nearest := tree.query_nearest(centre, _FARTHEST_M)):
        raise Halt("no such object", f"The map has no {find('place', node.area).reading} within {_FARTHEST_M:g} m.")
    offset_m = complex(*shapely.shortest_line(centre, tree.geometries[nearest[0]]).coords[1]) - centre_m
    if not offset_m:
        return "here"
    sector = SECTORS[sector_codes(np.angle([offset_m * np.exp(-1j * view.yaw_global_rad[ego[0]])], deg=True))[0]]
    return f"{sector}, {format_number(float(distance_to(run, p.DistanceTo(node.area), ego)[0]), 'm')} away"
