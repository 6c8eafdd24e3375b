"""The operators that look along an object's track, or along two objects' time together."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, NamedTuple

import numpy as np

from stsg.query import program as p
from stsg.query.arrays.columns import DECIMALS, FALSE, TRUE, as_number, as_truth, reduce_by
from stsg.query.arrays.pairing import histories
from stsg.query.arrays.pairs import Pairs
from stsg.query.engine.run import Run
from stsg.scene.geometry import Array
from stsg.scene.motion import SLACK_S, Tracks


class History(NamedTuple):
    """The rows of some tracks within a span, track by track. `asked` is the track of each row that was asked about."""

    run: Run
    rows: Array
    others: Array | None
    track: Array
    asked: Array

    def values(self, node: p.Condition | p.Number | None) -> Array:
        if node is None:
            return np.full(len(self.rows), TRUE)
        if self.others is None:
            return self.run.values(node, self.rows)
        return self.run.values_beside(node, self.rows, self.others)

    def per_track(self, values: Array, reduction: str) -> Array:
        size = max(self.track.max(initial=0), self.asked.max(initial=0)) + 1
        return reduce_by(self.track, size, values, reduction)

    def reduced(self, values: Array, reduction: str) -> Array:
        """For each row asked about, the min, max, mean or sum over its track; NaN if that has no known value."""
        return self.per_track(values, reduction)[self.asked]

    @property
    def frames(self) -> Array:
        return self.run.view.frame[self.rows]

    def of_rows(self, values: Array, rows: Array) -> Array:
        """The values in the very rows that were asked about; 0 for those outside the span."""
        view = self.run.view
        keys = np.append(self.track * view.scene.frame_count + self.frames, np.iinfo(np.intp).max)
        wanted = self.asked * view.scene.frame_count + view.frame[rows]
        places = np.searchsorted(keys, wanted)
        return np.append(values, 0)[places] * (keys[places] == wanted)

    def unbroken(self) -> Tracks:
        """The tracks, cut wherever a frame is missing."""
        opens = (np.diff(self.track, prepend=-1) != 0) | (np.diff(self.frames, prepend=-1) != 1)
        return Tracks(np.cumsum(opens), self.run.view.time_s[self.rows])


def histories_of(run: Run, node: p.Node, rows: Array) -> Iterator[tuple[Array | slice, History]]:
    view = run.view
    if run.other is None or not p.mentions_other(node):
        tracks = run.follow(view.entity[rows])
        tracks = tracks[np.argsort(view.entity[tracks], kind="stable")]
        yield slice(None), History(run, tracks, None, view.entity[tracks], view.entity[rows])
        return
    for asked, pairs, places in histories(Pairs(view, rows, run.other)):
        couple, kept = pairs.tracks.track, run.window.holds(view.frame[pairs.subject])
        yield asked, History(run, pairs.subject[kept], pairs.other[kept], couple[kept], couple[places])


def _over_span(operator: Callable[[History, Any, Array], Array]) -> Callable[[Run, Any, Array], Array]:
    """Opens the node's span, and hands the operator the history of the rows."""

    @wraps(operator)
    def handler(run: Run, node: Any, rows: Array) -> Array:
        values = np.zeros(len(rows), dtype=np.int8 if isinstance(node, p.Condition) else float)
        with run.within(run.window_of(getattr(node, "span", p.WHOLE_SCENE))):
            for asked, history in histories_of(run, node, rows):
                values[asked] = operator(history, node, rows[asked])
        return values

    return handler


@_over_span
def ever_or_always(history: History, node: p.Ever | p.Always, rows: Array) -> Array:
    holds = as_number(history.values(node.condition))
    result = as_truth(history.reduced(holds, "max" if type(node) is p.Ever else "min"))
    result[~np.isin(history.asked, history.track)] = FALSE
    return result


@_over_span
def over_time(history: History, node: p.OverTime, rows: Array) -> Array:
    values = history.values(node.value)
    result = history.reduced(values, node.reduce)
    if not history.run.depth and node.reduce != "mean" and len(rows) == 1:
        history.run.trace.narrow_to(history.frames[values == result[0]][:1])
    return result


@_over_span
def peak_frame(history: History, node: p.PeakFrame, rows: Array) -> Array:
    values = history.values(node.value)
    values = np.where(np.isfinite(values), values.round(DECIMALS), np.nan)
    return _frame_where(history, values == history.per_track(values, node.pick)[history.track], "min")


def _frame_where(history: History, holds: Array, which: str) -> Array:
    frames = history.reduced(np.where(holds, history.frames, np.nan), which)
    if not history.run.depth:
        history.run.trace.narrow_to(frames)
    return frames


@_over_span
def timing(history: History, node: p.Timing, rows: Array) -> Array:
    holds = history.values(node.condition) == TRUE
    if node.what in ("first frame", "last frame"):
        return _frame_where(history, holds, "min" if node.what == "first frame" else "max")
    if node.what == "stretch":
        return history.of_rows(history.unbroken().duration_s(holds), rows)
    if node.what == "stretch frames":
        return history.of_rows(history.unbroken().total(holds, holds), rows)
    return np.nan_to_num(history.reduced(amounts(history, holds, node.what), "sum"))


def amounts(history: History, holds: Array, what: str) -> Array:
    """What each row adds to a frame count, a number of occasions or a duration."""
    tracks = history.unbroken()
    previous = tracks.neighbours[0]
    continues = (previous >= 0) & holds & holds[previous]
    return {
        "frame count": holds,
        "occasions": holds & ~continues,
        "duration": (tracks.time_s - tracks.time_s[previous]) * continues,
    }[what].astype(float)


@_over_span
def then(history: History, node: p.Then, rows: Array) -> Array:
    first, second = (history.values(condition) == TRUE for condition in (node.first, node.second))
    tracks = Tracks(history.track, history.run.view.time_s[history.rows])
    begins = tracks.stretch(second)[0]
    before = tracks.neighbours[0][begins]
    cause = np.where(before >= 0, tracks.latest(first)[before], -1)
    holds = second & (cause >= 0)
    if node.within_s is not None:
        holds &= tracks.time_s[begins] - tracks.time_s[cause] <= node.within_s + SLACK_S
    if node.onset:
        holds &= begins == np.arange(len(holds))
    if node.from_first:
        sequel = tracks.soonest(holds)
        holds = (sequel >= 0) & (np.arange(len(holds)) >= tracks.stretch(first)[0][cause[sequel]])
    return history.of_rows(holds * TRUE, rows)


def travelled(run: Run, node: p.Travelled, rows: Array) -> Array:
    view = run.view
    with run.within(run.window_of(node.span)):
        track = run.follow(view.entity[rows]) if node.of is None else run.subject(p.single(node.of))
    previous = view.tracks.neighbours[0][track]
    steps_m = np.abs(view.position_global_m[track] - view.position_global_m[previous]) * np.isin(previous, track)
    # An object that is seen only once may have come any way.
    lengths_m = np.bincount(view.entity[track], steps_m, view.ego_entity + 1)
    lengths_m = np.where(np.diff(view.track_starts) > 1, lengths_m, np.nan)
    if node.of is None:
        return lengths_m[view.entity[rows]]
    return np.full(len(rows), lengths_m[view.entity[track[0]]] if len(track) else np.nan)


def seconds_between(run: Run, node: p.SecondsBetween, rows: Array) -> Array:
    first, last = (run.window_of(p.Span(moment, moment)).first for moment in (node.first, node.last))
    return np.full(len(rows), run.view.scene.time_s[last] - run.view.scene.time_s[first])
