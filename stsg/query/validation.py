"""Checks a program from outside, such as an LLM's, before it runs. The messages are written for its author."""

from collections.abc import Collection
from math import isfinite
from typing import Any

import msgspec

from stsg.errors import InputError
from stsg.query import program as p
from stsg.query.units import UNITS, unit_of
from stsg.query.words.registry import find, words
from stsg.scene.taxonomy import EGO, KINDS

MAX_PROGRAM_CHARACTERS = 50_000
MAX_PROGRAM_NODES = 1_000
MAX_PROGRAM_DEPTH = 100

KNOWN_CLASSES = frozenset((*KINDS, EGO))

_NAMED_BY_THE_REGISTRY: list[Any] = [
    ("Event", "name", "predicate", "relation"),
    ("Measure", "name", "measure"),
    ("OnMap", "area", "place"),
    ("DistanceTo", "area", "place"),
    ("Whereabouts", "area", "place"),
]
_PLAIN = p.InDirection | p.SameAs | p.Event | p.Measure | p.Compare | p.Arithmetic | p.Not | p.And | p.Or
_KEEP_OTHER = _PLAIN | p.Ever | p.Always | p.OverTime | p.Timing | p.Then | p.Related
# Logs of release 0.1.0 hold these two events, from when only the ego could overtake or pass.
_DONE_BY_THE_EGO = {"is overtaken": "overtakes", "is passed": "passes"}


class InvalidProgram(InputError):
    pass


def program_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(p.Program)
    for node, field, *kinds in _NAMED_BY_THE_REGISTRY:
        schema["$defs"][node]["properties"][field] = {"enum": [word.name for word in words(*kinds)]}
    return schema


def read_program(text: str | bytes, other_classes: Collection[str] = ()) -> p.Program:
    """A program from its JSON. A class must be a known one or among `other_classes`: a typo would count zero."""
    if len(text) > MAX_PROGRAM_CHARACTERS:
        raise InvalidProgram(f"The program is longer than {MAX_PROGRAM_CHARACTERS:,} characters.")
    try:
        program: p.Program = msgspec.json.decode(text, type=p.Program)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InvalidProgram(f"The program does not fit the schema: {error}") from error
    check_size(program)
    program = p.rewritten(program, _migrated)
    check_program(program, other_classes)
    return program


def _migrated(node: p.Node) -> p.Node:
    if type(node) is p.Event and node.name in _DONE_BY_THE_EGO:
        return p.Related(p.EGO, p.Event(_DONE_BY_THE_EGO[node.name], p.OTHER), converse=True)
    return node


def check_program(program: p.Node, other_classes: Collection[str] = ()) -> None:
    try:
        _check(program, KNOWN_CLASSES.union(other_classes), has_subject=False, has_other=False)
    except InputError as error:
        raise InvalidProgram(str(error)) from error


def check_size(program: p.Node) -> None:
    level, nodes = [program], 0
    for _ in range(MAX_PROGRAM_DEPTH):
        nodes += len(level)
        if nodes > MAX_PROGRAM_NODES:
            raise InvalidProgram(f"The program has more than {MAX_PROGRAM_NODES:,} parts.")
        level = [child for node in level for child in p.children(node)]
        if not level:
            return
    raise InvalidProgram(f"The program is nested more than {MAX_PROGRAM_DEPTH} deep.")


def _check(node: p.Node, classes: frozenset[str], *, has_subject: bool, has_other: bool) -> None:
    needs_subject = isinstance(node, p.SubjectCondition | p.Measure | p.DistanceTo) or (
        type(node) is p.Travelled and node.of is None
    )
    if needs_subject and not has_subject:
        raise InvalidProgram(
            f"'{node.__struct_config__.tag}' says nothing of which object it is about. "
            "Put it in the 'where' of a 'select', or inside 'every' or 'of'."
        )
    match node:
        case p.Select(names) | p.IsClass(names) if not classes.issuperset(names):
            unknown = min(set(names) - classes)
            raise InvalidProgram(f"There is no class {unknown!r}. The classes are: {', '.join(sorted(classes))}.")
        case p.Other() if not has_other:
            raise InvalidProgram("'other' can only be what a relation is to, in the condition of a 'related'.")
        case p.Event(name, to) | p.Measure(name, to):
            if not find("measure" if type(node) is p.Measure else "predicate", name).between_two and to != p.EGO:
                raise InvalidProgram(f"{name!r} is about one object, so it takes no 'to'.")
        case p.OnMap(area) | p.DistanceTo(area) | p.Whereabouts(area):
            find("place", area)
        case p.Compare(left, _, right) | p.Arithmetic(_, left, right) if isinstance(right, p.Node):
            if unit_of(left) != unit_of(right):
                raise InvalidProgram(f"{left} and {right} have different units.")
        case p.Compare(right=float(constant)) | p.Moment(seconds=constant) if not isfinite(constant * 1e9):
            raise InvalidProgram("A number is too large.")
        case p.InUnit(unit, value) | p.Listing(value=value, unit=str() as unit) if UNITS[unit][0] != unit_of(value):
            raise InvalidProgram(f"{value} cannot be given in {unit}.")
    gives_subject = isinstance(node, p.Select | p.Rank | p.Every | p.Of | p.Listing)
    for child in p.children(node):
        about_frames = isinstance(child, p.Span | p.Moment)
        subject = (gives_subject or has_subject) and not about_frames
        other = has_other and isinstance(node, _KEEP_OTHER) and not about_frames
        _check(
            child, classes, has_subject=subject, has_other=other or (type(node) is p.Related and child is not node.to)
        )
