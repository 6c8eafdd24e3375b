"""Lanes as column arrays. A centre line is a run of short straight pieces, which know what lies on either side."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from stsg.scene.geometry import Array, as_complex
from stsg.scene.road.spatial import firsts, near_strokes

LaneKind = Literal["vehicle", "bike", "bus"]
LANE_KINDS: tuple[LaneKind, ...] = get_args(LaneKind)
TURNS = ("straight", "left", "right", "u-turn")

# How far outside a lane a point is still found by `locate`.
SLACK_M = 0.6
_MAX_LANES_ABREAST = 12


class Places(NamedTuple):
    """Points on lanes, sorted by point. `outside_m` is sideways, and negative inside; `beyond_m` is past an end."""

    point: Array
    piece: Array
    offset_m: Array
    outside_m: Array
    beyond_m: Array


@dataclass(frozen=True, eq=False)
class Lanes:
    """Made by `survey`. Wherever there are two columns for sides, the lane's left comes first."""

    # One item a lane. `kind` indexes LANE_KINDS, and `turn` TURNS.
    tokens: tuple[str, ...]
    kind: Array
    in_junction: Array
    turn: Array
    # One row (lane, successor) for each way on.
    links: Array
    # One item a piece, sorted by lane: x and y of its two ends, how far each edge is, and the piece past that edge.
    piece_lane: Array
    piece_ends_m: Array
    piece_reach_m: Array
    piece_beside: Array
    # One item a corner of an outline, sorted by lane.
    corner_lane: Array
    corner_m: Array

    def __len__(self) -> int:
        return len(self.tokens)

    def centre_m(self, lane: int) -> Array:
        """(N, 2), in the direction of travel."""
        ends_m = self.piece_ends_m[self.first_piece[lane] : self.first_piece[lane + 1]]
        return np.vstack([ends_m[:, :2], ends_m[-1, 2:]])

    def outline_m(self, lane: int) -> Array:
        return self.corner_m[slice(*self.corner_lane.searchsorted([lane, lane + 1]))]

    @cached_property
    def first_piece(self) -> Array:
        return self.piece_lane.searchsorted(np.arange(len(self) + 1))

    @cached_property
    def strokes_m(self) -> Array:
        """Each piece's start and end, as x + iy."""
        return as_complex(self.piece_ends_m.reshape(-1, 2, 2))

    @cached_property
    def piece_length_m(self) -> Array:
        return np.abs(self.strokes_m[:, 1] - self.strokes_m[:, 0])

    @cached_property
    def piece_direction(self) -> Array:
        return (self.strokes_m[:, 1] - self.strokes_m[:, 0]) / self.piece_length_m

    @cached_property
    def piece_station_m(self) -> Array:
        """How far along its lane each piece starts."""
        before_m = np.cumsum(self.piece_length_m) - self.piece_length_m
        return before_m - before_m[self.first_piece[self.piece_lane]]

    @cached_property
    def length_m(self) -> Array:
        return np.bincount(self.piece_lane, self.piece_length_m)

    @cached_property
    def _kinks_rad(self) -> Array:
        return np.angle(self.piece_direction[1:] / self.piece_direction[:-1]) * (np.diff(self.piece_lane) == 0)

    @cached_property
    def bend_rad(self) -> Array:
        """How far each lane turns from its start to its end, to the left."""
        return np.bincount(self.piece_lane[1:], self._kinks_rad, len(self))

    @cached_property
    def winding_rad(self) -> Array:
        """How far each lane turns, left and right added up."""
        return np.bincount(self.piece_lane[1:], np.abs(self._kinks_rad), len(self))

    @cached_property
    def merges(self) -> Array:
        """Whether a lane, without turning at a junction, runs into the same lane as a straighter one of its kind."""
        start, end = self.links[(self.turn[self.links[:, 0]] == 0) & (np.diff(self.kind[self.links])[:, 0] == 0)].T
        order = np.lexsort((self.winding_rad[start], end))
        return np.bincount(start[order][~firsts(end[order])], minlength=len(self)) > 0

    @cached_property
    def successors(self) -> list[list[int]]:
        return self._linked(self.links)

    @cached_property
    def predecessors(self) -> list[list[int]]:
        return self._linked(self.links[:, ::-1])

    def _linked(self, links: Array) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.tokens]
        for lane, other in links.tolist():
            found[lane].append(other)
        return found

    @cached_property
    def piece_opposed(self) -> Array:
        """For each piece and side, whether the lane there runs the other way."""
        alignment = (self.piece_direction[self.piece_beside] * self.piece_direction.conj()[:, None]).real
        return (self.piece_beside >= 0) & (alignment < 0)

    @cached_property
    def piece_abreast(self) -> Array:
        """(pieces, side, whether it runs the other way): how many lanes for cars lie beside each."""
        counts = np.zeros((len(self.piece_lane), 2, 2), np.int8)
        own, side = np.nonzero(self.piece_beside >= 0)
        piece, opposed = own, np.zeros(len(own), int)
        for _ in range(_MAX_LANES_ABREAST):
            piece, opposed = (
                self.piece_beside[piece, side ^ opposed],
                opposed ^ self.piece_opposed[piece, side ^ opposed],
            )
            own, side, piece, opposed = (column[piece >= 0] for column in (own, side, piece, opposed))
            counts[own, side, opposed] += self.kind[self.piece_lane[piece]] != LANE_KINDS.index("bike")
        return counts

    @cached_property
    def _longest_beside(self) -> Array:
        """For each lane and side, a piece that lies by the neighbour that it has for most of its length, or -1."""
        found = np.full((len(self), 2), -1)
        for side, beside in enumerate(self.piece_beside.T):
            pieces = np.flatnonzero(beside >= 0)
            pairs = self.piece_lane[pieces].astype(np.int64) * len(self) + self.piece_lane[beside[pieces]]
            pair = np.unique(pairs, return_inverse=True)[1]
            shared_m = np.bincount(pair, self.piece_length_m[pieces])[pair]
            pieces = pieces[np.lexsort((-shared_m, self.piece_lane[pieces]))]
            pieces = pieces[firsts(self.piece_lane[pieces])]
            found[self.piece_lane[pieces], side] = pieces
        return found

    @cached_property
    def neighbours(self) -> Array:
        """For each lane and side, the lane that it has there for longest, or -1."""
        pieces = self._longest_beside
        return np.where(pieces >= 0, self.piece_lane[self.piece_beside[pieces, [0, 1]]], -1)

    @cached_property
    def neighbour_opposes(self) -> Array:
        return (self._longest_beside >= 0) & self.piece_opposed[self._longest_beside, [0, 1]]

    def on_pieces(self, points_m: Array, pieces: Array) -> Array:
        """Each point as along + i·left of the start of its piece."""
        return (points_m - self.strokes_m[:, 0][pieces]) * self.piece_direction.conj()[pieces]

    def locate(self, points_m: Array, junction_slack_m: float = SLACK_M) -> Places:
        """Each lane that each point is in or just outside, by that lane's nearest piece."""
        slack_m = np.where(self.in_junction[self.piece_lane], junction_slack_m, SLACK_M)
        left_m, right_m = self.piece_reach_m.T
        point, piece = near_strokes(points_m, self.strokes_m, np.maximum(left_m, right_m) + slack_m)
        local_m = self.on_pieces(points_m[point], piece)
        past_m = np.maximum(np.maximum(-local_m.real, local_m.real - self.piece_length_m[piece]), 0)
        outside_m = np.maximum(local_m.imag - left_m[piece], -local_m.imag - right_m[piece])
        near = np.flatnonzero((past_m <= SLACK_M) & (outside_m <= slack_m[piece]))
        pair = point[near] * len(self) + self.piece_lane[piece[near]]
        order = np.argsort(pair + past_m[near])
        near = near[order[firsts(pair[order])]]
        piece, local_m = piece[near], local_m[near]
        station_m = self.piece_station_m[piece] + local_m.real
        beyond_m = np.maximum(np.maximum(-station_m, station_m - self.length_m[self.piece_lane[piece]]), 0)
        return Places(point[near], piece, local_m.imag, outside_m[near], beyond_m)

    def only(self, kept: Array) -> "Lanes":
        """The lanes of a mask, with the links and neighbours that they have among themselves."""
        pieces, corners = np.flatnonzero(kept[self.piece_lane]), np.flatnonzero(kept[self.corner_lane])
        lane_number = np.cumsum(kept, dtype=np.int32) - 1
        # One more, for -1 to stay -1.
        piece_number = np.full(len(self.piece_lane) + 1, -1, np.int32)
        piece_number[pieces] = np.arange(len(pieces))
        return Lanes(
            tokens=tuple(self.tokens[lane] for lane in np.flatnonzero(kept).tolist()),
            kind=self.kind[kept],
            in_junction=self.in_junction[kept],
            turn=self.turn[kept],
            links=lane_number[self.links[kept[self.links].all(axis=1)]],
            piece_lane=lane_number[self.piece_lane[pieces]],
            piece_ends_m=self.piece_ends_m[pieces],
            piece_reach_m=self.piece_reach_m[pieces],
            piece_beside=piece_number[self.piece_beside[pieces]],
            corner_lane=lane_number[self.corner_lane[corners]],
            corner_m=self.corner_m[corners],
        )
