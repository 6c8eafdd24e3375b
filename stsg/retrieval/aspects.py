"""What a prompt can state of an object beyond its class and status.

An aspect is a program's leaf whose reference is fixed: the ego, or one object by its label. The executor computes its
values, so they agree with the convention and cover users' own words.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.arrays.columns import TRUE, as_number
from stsg.query.arrays.view import View
from stsg.query.engine.executor import Executor
from stsg.query.engine.timeline import Window
from stsg.query.engine.trace import Trace
from stsg.query.grammar.parser import Token
from stsg.query.halt import Halt
from stsg.query.lookups import GROUNDS
from stsg.query.outline import Outline
from stsg.query.readings import words as said
from stsg.query.units import UNITS
from stsg.query.words.registry import Word, find, words
from stsg.scene.geometry import SECTORS, Array
from stsg.scene.taxonomy import CYCLES, EGO

Aspect = p.InDirection | p.Event | p.OnMap | p.Measure | p.DistanceTo | p.Travelled

DISTANCE, SPEED = p.Measure("distance"), p.Measure("speed")
DIRECTIONS: list[Aspect] = [p.InDirection(sector) for sector in SECTORS]
# Under `everyday` a cycle has these too, by its speed.
OF_MOTION = ("moving", "stopped", "parked")
# With more candidates for a reference than this, positions are shorter than the lists of what is around each.
MAX_REFERENCES = 12
_MAX_GUESSED_REFERENCES = 3

_BY_POSITIONS = ("heading", "facing", "coordinates")
_MEASURE_OF_UNIT = {"m": "distance", "m/s": "speed", "m/s²": "acceleration"}
# Words of the grammar's own, which stand for those of the registry.
_ASPECTS_OF_KIND: dict[str, list[Aspect]] = {
    **{kind: [DISTANCE] for kind in ("within", "NEAR", "closest_approach", "apart")},
    **{kind: [p.Travelled()] for kind in ("path_length", "cover")},
    **{kind: [p.Measure("time to collision")] for kind in ("collide", "collision", "on_course", "hit")},
    **dict.fromkeys(("where", "side"), DIRECTIONS),
    "how_far": [DISTANCE, p.Travelled()],
    "PACE": [SPEED],
    "LEAD": [DISTANCE, p.Event("directly ahead"), p.Event("directly behind")],
    "appear": [p.Event("appears")],
}
# "The car ahead" is the nearest one in the ego's way.
_IN_THE_WAY, _OF_THE_LEAD = {"front": "directly ahead", "back": "directly behind"}, ("ahead", "behind", "front")
_BEFORE_A_REFERENCE = ("of", "to", "from", "by", "than", "toward", "BEHIND", "RELATION", "BESIDE", "STATE", "NEAR")
_WITHIN_A_NAME = ("the", "STATUS", "MOVE", "SUPERLATIVE", "LEAD")


def reference_of(leaf: p.Node) -> p.Objects | None:
    if type(leaf) is p.InDirection:
        return leaf.of
    if isinstance(leaf, p.Event | p.Measure):
        return leaf.to if find("measure" if type(leaf) is p.Measure else "relation", leaf.name).between_two else None
    return None


def towards(leaf: Any, label: str) -> Aspect:
    return replace(leaf, **{"of" if type(leaf) is p.InDirection else "to": p.EGO if label == EGO else p.Named(label)})


def title(aspect: Aspect) -> str:
    return said(aspect).removeprefix("the ").replace("the ego", EGO)


def values_of(aspect: Aspect, view: View, rows: Array, now: int) -> Array:
    """A measure, or 1 and 0 for a condition; NaN where it is unknown. Raises Halt if the scene lacks its data."""
    if not len(rows):
        return np.zeros(0)
    run = Executor(view, now, Trace())
    run.window = Window(int(view.frame[rows].min()), int(view.frame[rows].max()))
    values = run.values(aspect, rows)
    return as_number(values) / TRUE if isinstance(aspect, p.Condition) else values


def aspect_of(word: Word) -> Aspect:
    return (
        p.Measure(word.name)
        if word.kind == "measure"
        else p.OnMap(word.name)
        if word.kind == "place"
        else p.Event(word.name)
    )


def of_program(program: p.Program, view: View, frame: int) -> tuple[list[Aspect], bool]:
    """Those that it reads in this frame, and whether positions must stand in for any that are too many to list."""
    found: list[Aspect] = []
    placed = False
    # Inside `related`, the other is one of these. With the roles swapped it is the subject, which may be anything.
    others = {
        leaf: p.Select() if node.converse else node.to
        for node in p.walk(program)
        if type(node) is p.Related
        for leaf in p.walk(node.condition)
    }
    for node in p.walk(program):
        placed |= isinstance(node, p.Between | p.InGroup) or getattr(node, "trait", "") in _BY_POSITIONS
        if getattr(node, "trait", "") in ("direction", "side"):
            leaves: list[Any] = [p.InDirection(sector, getattr(node, "to", p.EGO)) for sector in SECTORS]
        elif getattr(node, "trait", "") == "ground":
            leaves = [p.OnMap(name) for name in GROUNDS]
        elif type(node) is p.InDirection:
            leaves = [replace(node, direction=sector) for sector in p.SECTORS_OF[node.direction]]
        else:
            leaves = [node] if isinstance(node, Aspect) and type(node) is not p.Travelled else []
        if not leaves or (reference := reference_of(leaves[0])) is None:
            found += leaves
            continue
        labels = _candidates(others[node] if type(reference) is p.Other else reference, view, frame)
        placed |= len(labels) > MAX_REFERENCES
        found += [towards(leaf, label) for label in labels for leaf in leaves if len(labels) <= MAX_REFERENCES]
    return list(dict.fromkeys([*found, *_of_cycles(p.walk(program), view)])), placed


def _candidates(reference: p.Objects, view: View, frame: int) -> list[str]:
    run = Executor(view, frame, Trace())
    try:
        rows = view.all_rows(frame, frame) if p.mentions_other(reference) else run.objects(reference)
    except Halt as halt:
        return halt.candidates
    return view.row_labels[rows].tolist()


def of_words(outline: Outline, view: View, frame: int) -> list[Aspect]:
    """Those that the question's words call up one by one, towards the ego and whatever else may be a reference."""
    leaves = dict.fromkeys(leaf for token in outline.tokens for leaf in _called_up(token, outline.has("on")))
    labels = list(_guessed_references(outline.tokens, view, frame))
    related = [towards(leaf, label) for leaf in leaves if reference_of(leaf) for label in labels]
    nouns = [p.Select(*token.value) for token in outline.tokens if token.kind.startswith("CLASS")] or [p.Select()]
    said = [*nouns, *(token.value for token in outline.tokens if isinstance(token.value, p.Node))]
    return list(dict.fromkeys([*leaves, *related, *_of_cycles((node for each in said for node in p.walk(each)), view)]))


def _of_cycles(nodes: Iterable[p.Node], view: View) -> list[Aspect]:
    nodes = list(nodes)
    asks = any(type(node) is p.HasStatus and node.status in OF_MOTION for node in nodes)
    may_be = any(type(node) is p.Select and (not node.classes or set(node.classes) & set(CYCLES)) for node in nodes)
    return [p.Event("in motion")] if view.convention.everyday and asks and may_be else []


def _called_up(token: Token, has_on: bool) -> Iterator[Aspect]:
    yield from _ASPECTS_OF_KIND.get(token.kind, ())
    value = token.value
    if token.kind in ("DIR", "BEHIND"):
        yield p.InDirection(value)
        if value in _IN_THE_WAY and token.text in _OF_THE_LEAD:
            yield p.Event(_IN_THE_WAY[value])
            yield DISTANCE
        yield from [p.Event(f"{value} of the way")] if value in ("left", "right") and has_on else []
    elif (token.kind, value) == ("TRAIT", "direction"):
        yield from DIRECTIONS
    elif token.kind == "UNIT" and UNITS.get(value, ("",))[0] in _MEASURE_OF_UNIT:
        yield p.Measure(_MEASURE_OF_UNIT[UNITS[value][0]])
    elif token.kind == "AREA":
        yield from (p.OnMap(value, how) for how in ("in", "at", "approaching", "entering", "leaving"))
    elif token.kind != "ABSENT":
        name = value[0] if isinstance(value, tuple) and value else value
        yield from (aspect_of(word) for word in words() if isinstance(name, str) and word.name == name)


def _guessed_references(tokens: list[Token], view: View, frame: int) -> Iterator[str]:
    """For each noun that follows a word such as "behind": the object of that label, or the nearest few that fit."""
    rows = view.state_rows(frame, frame)
    for at, token in enumerate(tokens):
        start = at
        while start and tokens[start - 1].kind in _WITHIN_A_NAME:
            start -= 1
        if token.kind != "CLASS" or not start or tokens[start - 1].kind not in _BEFORE_A_REFERENCE:
            continue
        following = tokens[at + 1 : at + 2]
        if following and following[0].kind == "NUM":
            yield from (label for label in view.labels if label == f"{token.text} {following[0].text}")
            continue
        before = tokens[start:at]
        statuses = [each.value for each in (*before, *following) if each.kind in ("STATUS", "MOVE", "RIDER")]
        with suppress(Halt):
            fitting = Executor(view, frame, Trace()).objects(
                p.Select(token.value.classes, (*token.value.where, *statuses))
            )
            fitting = fitting[np.isin(fitting, rows)]
            is_nearest = any(each.kind == "SUPERLATIVE" and each.value[:2] == ("distance", "min") for each in before)
            nearest = fitting[np.argsort(values_of(DISTANCE, view, fitting, frame))]
            yield from view.row_labels[nearest[: 1 if is_nearest else _MAX_GUESSED_REFERENCES]]


def whole_frame() -> Iterable[Aspect]:
    """What a table of a frame has, whatever the question."""
    relations = ("same lane", "left lane", "right lane", "directly ahead", "directly behind", "oncoming")
    chosen = (word for word in words() if not word.between_two or word.name in relations)
    conditions = [aspect_of(word) for word in chosen if word.kind != "measure" and not word.of_scene]
    conditions = [
        replace(each, under_way=True) if type(each) is p.Event and find("predicate", each.name).under_way_s else each
        for each in conditions
    ]
    return [
        *map(p.Measure, ("distance", "speed", "closing speed", "height")),
        *DIRECTIONS,
        *conditions,
    ]
