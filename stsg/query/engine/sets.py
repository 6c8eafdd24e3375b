"""The operators that give sets of objects."""

import numpy as np

from stsg.query import program as p
from stsg.query.arrays.columns import DECIMALS, TRUE, places_within
from stsg.query.engine.run import Run
from stsg.query.engine.timeline import Window
from stsg.query.english import plural
from stsg.query.halt import Halt
from stsg.query.readings import class_names, words
from stsg.scene.geometry import Array
from stsg.scene.taxonomy import EGO, KINDS


def ego(run: Run, node: p.Ego) -> Array:
    return run.in_window(run.view.ego_rows(run.window.first, run.window.last))


def other(run: Run, node: p.Other) -> Array:
    raise Halt("not understood", "“It” cannot stand there. Name the object.")


def select(run: Run, node: p.Select) -> Array:
    view, (first, last, _) = run.view, run.window
    run.depth += 1
    if node.among is not None:
        rows = run.objects(node.among)
    elif EGO in node.classes or (view.convention.ego_is_a_thing and not node.classes):
        rows = run.in_window(view.all_rows(first, last))
    else:
        rows = run.in_window(view.state_rows(first, last))
    doubtful = view.may_be_class(node.classes) if node.classes else None
    if node.classes:
        rows = rows[(view.is_class(node.classes) if doubtful is None else view.is_class(node.classes) | doubtful)[rows]]
    run.trace.step(class_names(node.classes), rows, run.window)
    for condition in node.where:
        rows = rows[run.values(condition, rows) == TRUE]
        run.trace.filter_step(condition, rows, run.window)
    run.depth -= 1
    return rows if doubtful is None else _without_doubt(run, node, rows, doubtful[rows])


def _without_doubt(run: Run, node: p.Select, rows: Array, doubtful: Array) -> Array:
    """A truck may or may not be a box truck. A class that fits none of ours is left out, and the answer says so."""
    names = {run.view.classes[entity] for entity in np.unique(run.view.entity[rows[doubtful]])}
    if coarse := sorted(names & KINDS.keys()):
        asked = class_names(node.classes)
        raise Halt("not in the data", f"The data does not tell which {plural(coarse[0])} are {asked}.")
    run.trace.note_unknown("kind", rows[doubtful])
    return rows[~doubtful]


def the(run: Run, node: p.The) -> Array:
    if node.at is not None:
        then = run.window_of(p.Span(node.at, node.at))
        outer, run.now = run.now, then.first
        with run.within(then):
            picked = the(run, p.The(node.of, node.otherwise))
        run.now = outer
        return run.follow(run.view.entity[picked])
    at_now = run.window.is_only(run.now)
    if at_now or (type(node.of) is p.Rank and node.of.over_time):
        rows = run.objects(node.of)
    else:
        with run.within(Window(run.now, run.now)):
            rows = run.objects(node.of)
            if not len(rows) and node.otherwise is not None and len(others := run.objects(node.otherwise)) == 1:
                rows = others
        if not len(rows):
            # Not here now: "the bus" may still be the only one in the frames asked about.
            rows = run.objects(node.of)
    if not len(rows) and node.otherwise is not None:
        return the(run, p.The(node.otherwise))
    if at_now and len(rows) == 1:
        run.trace.reference_step(node, rows, run.window)
        return rows
    entities = np.unique(run.view.entity[rows])
    if len(entities) != 1:
        labels = run.view.labels[entities].tolist()
        if not labels:
            where = f"frame {run.now}" if at_now else "these frames"
            raise Halt("no such object", f"Nothing in {where} matches “{words(node)}”.")
        advice = f"Say which, as in “the nearest” or “{labels[0]}”."
        raise Halt("ambiguous", f"{len(labels)} objects match “{words(node)}”. {advice}", labels)
    rows = run.follow(entities)
    run.trace.reference_step(node, rows, run.window)
    return rows


def named(run: Run, node: p.Named) -> Array:
    rows = run.follow(np.flatnonzero(run.view.labels == node.label))
    if not len(rows):
        raise Halt("no such object", f"There is no “{node.label}” in the frames asked about.")
    run.trace.reference_step(node, rows, run.window)
    return rows


def rank(run: Run, node: p.Rank) -> Array:
    run.depth += 1
    rows = run.objects(node.of)
    keys = run.values(node.by, rows).round(DECIMALS) * (1 if node.pick == "min" else -1)
    run.depth -= 1
    rows, keys = rows[np.isfinite(keys)], keys[np.isfinite(keys)]
    if node.over_time:
        best = keys == run.per_entity(rows, rows, keys, "min")
        once = np.unique(run.view.entity[rows[best]], return_index=True)[1]
        rows, keys = rows[best][once], keys[best][once]
    places = places_within(np.zeros(len(rows)) if node.over_time else run.view.frame[rows], keys) + 1
    rows = rows[(places >= node.place) & (places < node.place + node.count)]
    run.trace.step(words(node), rows, run.window)
    return rows
