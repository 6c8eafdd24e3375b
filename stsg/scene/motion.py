"""Time along tracks: neighbours, rates of change and stretches. All of it is in seconds, so no frame rate matters."""

from functools import cached_property

import numpy as np

from stsg.scene.geometry import Array

# The limits of nuscenes-devkit's `box_velocity`.
MAX_ONE_SIDED_SPAN_S = 1.5
MAX_CENTRED_SPAN_S = 3.0
# A rate looks this far each way: one nuScenes keyframe, and long enough at 10 Hz to average out a box's jitter.
RATE_REACH_S = 0.5
# Timestamps wander by a few hundredths of a second.
SLACK_S = 0.06


def track_neighbours(entity: Array) -> tuple[Array, Array]:
    """For rows in time order, the previous and the next row of the same entity, or -1."""
    return Tracks(entity, np.zeros(len(entity))).neighbours


class Tracks:
    """Rows that each belong to a track, in time order within it. Arrays go in and come out with an item a row."""

    def __init__(self, track: Array, time_s: Array) -> None:
        self.track, self.time_s = track, time_s
        self.order = np.argsort(track, kind="stable")
        self._own = np.arange(len(track))
        self._shifted: dict[float, Array] = {}
        self._windows: dict[float, tuple[Array, Array, Array]] = {}

    @cached_property
    def _places(self) -> Array:
        places = np.empty_like(self.order)
        places[self.order] = self._own
        return places

    def _unsorted(self, values: Array) -> Array:
        return values.take(self._places)

    @cached_property
    def neighbours(self) -> tuple[Array, Array]:
        """The previous and the next row of the same track, or -1."""
        linked = np.diff(self.track[self.order]) == 0
        earlier, later = self.order[:-1][linked], self.order[1:][linked]
        previous, following = np.full((2, len(self.track)), -1)
        previous[later], following[earlier] = earlier, later
        return previous, following

    @cached_property
    def continues(self) -> Array:
        """Whether the row follows another with no long gap between them."""
        previous = self.neighbours[0]
        return (previous >= 0) & (self.time_s - self.time_s[previous] <= MAX_ONE_SIDED_SPAN_S)

    @cached_property
    def _breaks(self) -> Array:
        return ~self.continues[self.order]

    def runs(self, values: Array) -> tuple[Array, Array, Array]:
        """The first row, the last row and the length of each stretch of equal values."""
        opens, values = self._breaks.copy(), values.take(self.order)
        opens[1:] |= values[1:] != values[:-1]
        return self._edges(opens)

    def _edges(self, opens: Array) -> tuple[Array, Array, Array]:
        starts = np.flatnonzero(opens)
        ends = np.concatenate([starts[1:], [len(opens)]])[: len(starts)]
        return self.order[starts], self.order[ends - 1], ends - starts

    def _spread(self, of_runs: Array, lengths: Array) -> Array:
        return self._unsorted(of_runs.repeat(lengths))

    def rows_of_runs(self, lengths: Array, chosen: Array) -> tuple[Array, Array]:
        """Each row of the chosen ones among all `runs`, as (which run, the row)."""
        return np.flatnonzero(chosen).repeat(lengths[chosen]), self.order[chosen.repeat(lengths)]

    def at(self, seconds: float) -> Array:
        """The track's row nearest to this much later, or earlier if negative. It stops at the track's ends."""
        if seconds not in self._shifted:
            clock_s, first_s, last_s, middles_s = self._clock
            places = np.searchsorted(middles_s, np.minimum(np.maximum(clock_s + seconds, first_s), last_s))
            self._shifted[seconds] = self._unsorted(self.order[places])
        return self._shifted[seconds]

    @cached_property
    def _clock(self) -> tuple[Array, Array, Array, Array]:
        """Times with the tracks laid end to end: each row's, its track's first and last, and those between rows."""
        clock_s = self.time_s + self.track * (self.time_s.max(initial=0) + 1.0)
        first, last, lengths = self._edges(self.neighbours[0][self.order] < 0)
        in_order_s = clock_s[self.order]
        return (
            in_order_s,
            clock_s[first].repeat(lengths),
            clock_s[last].repeat(lengths),
            (in_order_s[1:] + in_order_s[:-1]) / 2,
        )

    @cached_property
    def _rate_span(self) -> tuple[Array, Array, Array]:
        own = self._own
        first, last = (np.where(neighbour >= 0, neighbour, own) for neighbour in self.neighbours)
        if ((self.time_s[last] - self.time_s)[last != own] < 0.75 * RATE_REACH_S).any():
            earlier, later = self.at(-RATE_REACH_S), self.at(RATE_REACH_S)
            first, last = np.where(earlier != own, earlier, first), np.where(later != own, later, last)
        span_s = self.time_s[last] - self.time_s[first]
        limit_s = np.where((first != own) & (last != own), MAX_CENTRED_SPAN_S, MAX_ONE_SIDED_SPAN_S)
        return first, last, np.where((span_s > 0) & (span_s <= limit_s), span_s, np.nan)

    def rate(self, values: Array) -> Array:
        """Change per second: centred, one-sided at a track's ends, and NaN for a lone row or across a long gap."""
        first, last, span_s = self._rate_span
        return ((values.take(last, axis=0) - values.take(first, axis=0)).T * (1 / span_s)).T

    def becomes(self, before: Array, after: Array) -> Array:
        """`after` holds in this row, and `before` did in the one before it."""
        return self.continues & before[self.neighbours[0]] & after

    def stretch(self, values: Array) -> tuple[Array, Array]:
        """The first and the last row of the unbroken stretch in which the values stay as they are in this row."""
        first, last, lengths = self.runs(values)
        return self._spread(first, lengths), self._spread(last, lengths)

    def duration_s(self, holds: Array) -> Array:
        """How long the stretch around each row lasts; 0 where it does not hold."""
        first, last, lengths = self.runs(holds)
        return self._spread((self.time_s[last] - self.time_s[first]) * holds[first], lengths)

    def lasts(self, holds: Array, seconds: float) -> Array:
        """The stretches that last at least this long."""
        return holds & (self.duration_s(holds) >= seconds - SLACK_S)

    def total(self, holds: Array, values: Array) -> Array:
        """The sum of the values over each row's stretch."""
        lengths = self.runs(holds)[2]
        return self._spread(
            np.add.reduceat(values.take(self.order), np.cumsum(lengths) - lengths, dtype=float), lengths
        )

    def latest(self, holds: Array) -> Array:
        """The track's last row up to this one in which it holds, or -1."""
        place = np.maximum.accumulate(np.where(holds[self.order], self._own, 0))
        return self._if_own(self._unsorted(self.order[place]), holds)

    def soonest(self, holds: Array) -> Array:
        """The track's first row from this one on in which it holds, or -1."""
        place = np.minimum.accumulate(np.where(holds[self.order], self._own, len(holds) - 1)[::-1])[::-1]
        return self._if_own(self._unsorted(self.order[place]), holds)

    def _if_own(self, found: Array, holds: Array) -> Array:
        return np.where(holds[found] & (self.track[found] == self.track), found, -1)

    def recently(self, holds: Array, seconds: float) -> Array:
        """It holds now, or did at most this long ago."""
        found = self.latest(holds)
        return (found >= 0) & (self.time_s - self.time_s[found] <= seconds + SLACK_S)

    def soon(self, holds: Array, seconds: float) -> Array:
        """It holds now, or will within this time."""
        found = self.soonest(holds)
        return (found >= 0) & (self.time_s[found] - self.time_s <= seconds + SLACK_S)

    def bridged(self, holds: Array, seconds: float) -> Array:
        """Without the lapses that are over in less than this time."""
        first, last, lengths = self.runs(holds)
        following = self.neighbours[1][last]
        inside = self.continues[first] & (following >= 0) & self.continues[following]
        is_lapse = inside & ~holds[first] & (self.time_s[following] - self.time_s[first] < seconds - SLACK_S)
        return holds | self._spread(is_lapse, lengths) if is_lapse.any() else holds.copy()

    def mostly(self, holds: Array, seconds: float) -> Array:
        """What is true in most of the rows up to this long before and after. A tie leaves the row as it is."""
        if seconds not in self._windows:
            start, end = self._places[self.at(-seconds)], self._places[self.at(seconds)] + 1
            self._windows[seconds] = start, end, (end - start).astype(np.int32)
        start, end, size = self._windows[seconds]
        before = np.zeros(len(holds) + 1, np.int32)
        holds.take(self.order).cumsum(out=before[1:])
        return 2 * (before.take(end) - before.take(start)) + holds > size

    def steady(self, holds: Array, seconds: float) -> Array:
        """Without flicker: a lapse, and then a blip, that is over in less than this time is ignored."""
        return ~self.bridged(~self.bridged(holds, seconds), seconds)
