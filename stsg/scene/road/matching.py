"""Where each object and the ego are on the lanes."""

from collections import defaultdict
from functools import cached_property
from itertools import chain

import numpy as np

from stsg.scene.geometry import Array
from stsg.scene.motion import track_neighbours
from stsg.scene.road.lanes import LANE_KINDS, Lanes
from stsg.scene.road.likeliest import SIDEWAYS, Movers, step_kinds
from stsg.scene.road.spatial import spans

# A change of lane is made at less than this angle to both lanes; anything steeper is a turn.
_LANE_CHANGE_DEG = 45.0


class LaneMatch:
    """One item a row: each state, then the ego in each frame. Off the lanes, a code is -1 and a measure NaN."""

    def __init__(self, lanes: Lanes, movers: Movers, piece: Array) -> None:
        self.lanes, self._movers, self._piece = lanes, movers, piece
        self.lane = self._of_piece(lanes.piece_lane, -1)

    def _of_piece(self, values: Array, otherwise: float) -> Array:
        return np.where((self._piece >= 0).reshape(-1, *[1] * (values.ndim - 1)), values[self._piece], otherwise)

    @cached_property
    def kind(self) -> Array:
        return self._of_piece(self.lanes.kind[self.lanes.piece_lane], -1)

    @cached_property
    def turn(self) -> Array:
        return self._of_piece(self.lanes.turn[self.lanes.piece_lane], -1)

    @cached_property
    def in_junction(self) -> Array:
        return self._of_piece(self.lanes.in_junction[self.lanes.piece_lane], False)

    @cached_property
    def merging(self) -> Array:
        """Whether it is in a lane that ends by joining another."""
        return self._of_piece(self.lanes.merges[self.lanes.piece_lane], False)

    @cached_property
    def station_m(self) -> Array:
        """From the start of its lane."""
        return np.where(self._piece >= 0, self._station_on(self._piece, self._movers.position_m), np.nan)

    def _station_on(self, pieces: Array, points_m: Array) -> Array:
        return self.lanes.piece_station_m[pieces] + self.lanes.on_pieces(points_m, pieces).real

    @cached_property
    def offset_m(self) -> Array:
        """From the centre line, to the lane's left."""
        return np.where(self._piece >= 0, self.lanes.on_pieces(self._movers.position_m, self._piece).imag, np.nan)

    @cached_property
    def heading_rad(self) -> Array:
        """The lane's own, in the global frame."""
        return self._of_piece(np.angle(self.lanes.piece_direction), np.nan)

    @cached_property
    def width_m(self) -> Array:
        return self._of_piece(self.lanes.piece_reach_m.sum(axis=1), np.nan)

    @cached_property
    def alignment(self) -> Array:
        """The cosine between its heading and its lane's: -1 for one that faces the wrong way."""
        return (self._movers.heading * self._of_piece(self.lanes.piece_direction, np.nan).conj()).real

    @cached_property
    def neighbour(self) -> Array:
        """(rows, 2): the lanes on its lane's left and right, where it is."""
        beside = self.lanes.piece_beside
        return self._of_piece(np.where(beside >= 0, self.lanes.piece_lane[beside], -1), -1)

    @cached_property
    def neighbour_opposes(self) -> Array:
        return self._of_piece(self.lanes.piece_opposed, False)

    @property
    def lanes_beside(self) -> Array:
        """(rows, 2): how many more lanes run its lane's way, on the left and the right. Bike lanes do not count."""
        return self._abreast[:, :, 0]

    @property
    def lanes_oncoming(self) -> Array:
        """How many lanes run the other way, with no median between."""
        return self._abreast[:, :, 1].sum(axis=1)

    @cached_property
    def _abreast(self) -> Array:
        return self._of_piece(self.lanes.piece_abreast, 0)

    @cached_property
    def lane_change(self) -> Array:
        """1 in the first row after its centre stepped into the lane on its own left, -1 on its right, else 0."""
        previous = track_neighbours(self._movers.track)[0]
        lengthwise = self._movers.rolls & (np.abs(self.alignment) > np.cos(np.radians(_LANE_CHANGE_DEG)))
        # A car that crosses a bike lane to the kerb does not change lane.
        lengthwise &= self._movers.is_bicycle | (self.kind != LANE_KINDS.index("bike"))
        rows = np.flatnonzero((previous >= 0) & lengthwise & lengthwise[previous] & (self.lane != self.lane[previous]))
        used, step = np.unique([self.lane[previous[rows]], self.lane[rows]], return_inverse=True)
        rows = rows[step_kinds(self.lanes, used)[*step.reshape(2, -1)] == SIDEWAYS]
        own_left_m = self.offset_m * np.sign(self.alignment)
        change = np.zeros(len(self.lane), np.int8)
        change[rows] = np.sign(own_left_m[previous[rows]] - own_left_m[rows])
        return change

    def route(self, row: int, reach_m: float = 100.0) -> list[int]:
        """A row's lane as a driver means it: the map's lanes in order, for at least `reach_m` each way."""
        if self.lane[row] < 0:
            return []
        starts_m = self._route(int(self._movers.track[row]), int(self.lane[row]), reach_m)
        return sorted(starts_m, key=starts_m.__getitem__)

    def along_lane_m(self, rows: Array, references: Array, side: int = 0, reach_m: float = 100.0) -> Array:
        """For each pair, how far the row is ahead of the reference along its route; NaN if it is not in that lane.

        `side` 1 or -1 takes the next lane on the reference's own left or right.
        """
        lanes, movers, along_m = self.lanes, self._movers, np.full(len(rows), np.nan)
        piece = self._piece[references]
        if side:
            column = ((self.alignment[references] < 0) == (side > 0)).astype(int)
            piece = np.where(piece >= 0, lanes.piece_beside[piece, column], -1)
        pairs = np.flatnonzero((piece >= 0) & (self.lane[rows] >= 0))
        if not len(pairs):
            return along_m
        piece, rows, references = piece[pairs], rows[pairs], references[pairs]
        origins = movers.track[references].astype(np.int64) * len(lanes) + lanes.piece_lane[piece]
        origins, origin = np.unique(origins, return_inverse=True)
        tracks, own_lanes = (column.tolist() for column in np.divmod(origins, len(lanes)))
        routes = [self._route(track, lane, reach_m) for track, lane in zip(tracks, own_lanes, strict=True)]
        keys = np.repeat(np.arange(len(routes)) * len(lanes), list(map(len, routes))) + list(chain(*routes))
        order = np.argsort(keys)
        keys, starts_m = keys[order], np.array(list(chain(*map(dict.values, routes))))[order]

        pair, lane, station_m = self._stood_on(rows)
        key = origin[pair] * len(lanes) + lane
        place = np.minimum(keys.searchsorted(key), len(keys) - 1)
        pair, place, station_m = (column[keys[place] == key] for column in (pair, place, station_m))
        piece, references = piece[pair], references[pair]
        forward = np.where((movers.heading[references] * lanes.piece_direction[piece].conj()).real < 0, -1, 1)
        ahead_m = starts_m[place] + station_m - self._station_on(piece, movers.position_m[references])
        along_m[pairs[pair]] = np.where(np.abs(ahead_m) <= reach_m, forward * ahead_m, np.nan)
        return along_m

    def _stood_on(self, rows: Array) -> tuple[Array, Array, Array]:
        """(Place in `rows`, lane, station): in a junction, each lane under the row; last, the one that it follows."""
        row, piece = self._under_junction_rows
        place, item = spans(row.searchsorted(rows), row.searchsorted(rows, "right"))
        place, piece = np.append(place, np.arange(len(rows))), np.append(piece[item], self._piece[rows])
        return place, self.lanes.piece_lane[piece], self._station_on(piece, self._movers.position_m[rows[place]])

    @cached_property
    def _under_junction_rows(self) -> tuple[Array, Array]:
        rows = np.flatnonzero(self.in_junction)
        found = self.lanes.locate(self._movers.position_m[rows])
        inside = (found.outside_m < 0) & (found.beyond_m == 0)
        return rows[found.point[inside]], found.piece[inside]

    @cached_property
    def _driven(self) -> dict[int, set[int]]:
        driven = defaultdict(set)
        keys = (self._movers.track.astype(np.int64) * len(self.lanes) + self.lane)[self.lane >= 0]
        for track, lane in np.transpose(np.divmod(np.unique(keys), len(self.lanes))).tolist():
            driven[track].add(lane)
        return driven

    def _route(self, track: int, lane: int, reach_m: float) -> dict[int, float]:
        """Where each lane starts, from the start of this one. At a fork: as the track drove, or else straight on."""
        (length_m, winding_rad), driven, starts_m = self._lane_measures, self._driven[track], {lane: 0.0}
        for onward, linked in ((True, self.lanes.successors), (False, self.lanes.predecessors)):
            last, gone_m = lane, 0.0
            while gone_m < reach_m and (ways := linked[last]):
                if len(ways) > 1:
                    ways = [min((w not in driven, driven.isdisjoint(linked[w]), winding_rad[w], w) for w in ways)[-1]]
                if (way := ways[0]) in starts_m:
                    break
                starts_m[way] = starts_m[last] + (length_m[last] if onward else -length_m[way])
                last, gone_m = way, gone_m + length_m[way]
        return starts_m

    @cached_property
    def _lane_measures(self) -> tuple[list[float], list[float]]:
        return self.lanes.length_m.tolist(), self.lanes.winding_rad.tolist()
