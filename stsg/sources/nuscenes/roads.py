"""The road around a scene, cut from a nuScenes map expansion file."""

from itertools import islice, pairwise

import numpy as np
import shapely
from msgspec import Struct

from stsg.errors import InputError
from stsg.scene.geometry import Array
from stsg.scene.scene import Road, Scene
from stsg.scene.scene_json import Coordinate
from stsg.sources.json_files import as_utf8, decode, reporting_bad_json
from stsg.sources.nuscenes.rows import Row
from stsg.sources.nuscenes.tables import DataFile

# The cut reaches this far past the ego's path and past every box.
EGO_MARGIN_M = 80.0
BOX_MARGIN_M = 10.0


class _Node(Row):
    x: Coordinate
    y: Coordinate


class _Line(Row):
    node_tokens: list[str]


class _Hole(Struct):
    node_tokens: list[str]


class _Polygon(Row):
    exterior_node_tokens: list[str]
    holes: tuple[_Hole, ...] = ()


class _Layer(Struct):
    polygon_tokens: tuple[str | None, ...] = ()
    polygon_token: str | None = None
    line_token: str | None = None


class _Expansion(Struct):
    node: list[_Node]
    polygon: list[_Polygon]
    line: tuple[_Line, ...] = ()
    drivable_area: tuple[_Layer, ...] = ()
    ped_crossing: tuple[_Layer, ...] = ()
    road_divider: tuple[_Layer, ...] = ()
    lane_divider: tuple[_Layer, ...] = ()


class RoadMap:
    def __init__(self, source: DataFile) -> None:
        with source.open() as file, reporting_bad_json(source.label, "a nuScenes map expansion"):
            expansion = decode(as_utf8(file).read(), _Expansion)
        try:
            self._layers = [shapely.STRtree(shapes) for shapes in _shapes(expansion)]
        except KeyError as error:
            raise InputError(f"{source.label} refers to {error}, which it lacks. Download it again.") from error

    def around(self, scene: Scene) -> Road | None:
        ego_m, boxes_m = scene.ego_translation_global_m[:, :2], scene.center_global_m[:, :2]
        low_m = np.vstack([ego_m - EGO_MARGIN_M, boxes_m - BOX_MARGIN_M]).min(axis=0)
        high_m = np.vstack([ego_m + EGO_MARGIN_M, boxes_m + BOX_MARGIN_M]).max(axis=0)
        areas, crossings, dividers = (
            shapely.get_parts(
                shapely.clip_by_rect(
                    layer.geometries[np.sort(layer.query(shapely.box(*low_m, *high_m)))], *low_m, *high_m
                )
            )
            for layer in self._layers
        )
        road = Road(_rings(areas), _rings(crossings), _points(dividers))
        return road if road.drivable_areas or road.crossings or road.dividers else None


def _shapes(expansion: _Expansion) -> list[list[shapely.Geometry]]:
    """Drivable areas, crossings and dividers. The released maps hold a few empty holes and lines."""
    nodes = {node.token: (node.x, node.y) for node in expansion.node}
    polygons = {polygon.token: polygon for polygon in expansion.polygon}
    lines = {line.token: line.node_tokens for line in expansion.line}

    def points(tokens: list[str]) -> list[tuple[float, float]]:
        return [nodes[token] for token in tokens]

    def areas(layer: tuple[_Layer, ...]) -> list[shapely.Geometry]:
        found = [polygons[token] for row in layer for token in [*row.polygon_tokens, row.polygon_token] if token]
        shapes = [
            shapely.Polygon(
                points(polygon.exterior_node_tokens),
                [points(hole.node_tokens) for hole in polygon.holes if len(hole.node_tokens) > 2],
            )
            for polygon in found
            if len(polygon.exterior_node_tokens) > 2
        ]
        return [shape if shape.is_valid else shapely.make_valid(shape) for shape in shapes]

    dividers = [lines[row.line_token] for row in expansion.road_divider + expansion.lane_divider if row.line_token]
    strokes = [shapely.LineString(points(tokens)) for tokens in dividers if len(tokens) > 1]
    return [areas(expansion.drivable_area), areas(expansion.ped_crossing), strokes]


def _rings(shapes: Array) -> list[list[Array]]:
    polygons = shapes[(shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(shapes)]
    rings = iter(_points(shapely.get_rings(polygons)))
    return [list(islice(rings, holes + 1)) for holes in shapely.get_num_interior_rings(polygons)]


def _points(lines: Array) -> list[Array]:
    points, ends = shapely.get_coordinates(lines), shapely.get_num_coordinates(lines).cumsum().tolist()
    return [points[start:end] for start, end in pairwise([0, *ends])]
