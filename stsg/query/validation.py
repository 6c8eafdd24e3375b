"""Checks a program from outside, such as an LLM's, before it runs. The messages are written for its author."""

from collections.abc import Collection
from math import isfinite
from typing import Any

import msgspec

from stsg.errors import InputError
from stsg.query import program as p
from stsg.query.units import UNITS, unit_of
from stsg.query.view import PEDESTRIAN_KINDS
from stsg.scene.taxonomy import DETECTION_CLASSES, VEHICLES

MAX_PROGRAM_CHARACTERS = 50_000
MAX_PROGRAM_NODES = 1_000
MAX_PROGRAM_DEPTH = 100

KNOWN_CLASSES = frozenset((*DETECTION_CLASSES, *VEHICLES, *PEDESTRIAN_KINDS, "animal", "bicycle rack", "debris"))


class InvalidProgram(InputError):
    pass


def program_schema() -> dict[str, Any]:
    return msgspec.json.schema(p.Program)


def read_program(text: str | bytes, other_classes: Collection[str] = ()) -> p.Program:
    """A program from its JSON. A class must be a known one or among `other_classes`: a typo would count zero."""
    if len(text) > MAX_PROGRAM_CHARACTERS:
        raise InvalidProgram(f"The program is longer than {MAX_PROGRAM_CHARACTERS:,} characters.")
    try:
        program: p.Program = msgspec.json.decode(text, type=p.Program)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InvalidProgram(f"The program does not fit the schema: {error}") from error
    check_size(program)
    _check(program, KNOWN_CLASSES.union(other_classes), has_subject=False)
    return program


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


def _check(node: p.Node, classes: frozenset[str], *, has_subject: bool) -> None:
    needs_subject = isinstance(node, p.SubjectCondition | p.Measure) or (type(node) is p.Travelled and node.of is None)
    if needs_subject and not has_subject:
        raise InvalidProgram(
            f"'{node.__struct_config__.tag}' says nothing of which object it is about. "
            "Put it in the 'where' of a 'select', or inside 'every' or 'of'."
        )
    match node:
        case p.Select(names) | p.IsClass(names) if not classes.issuperset(names):
            unknown = min(set(names) - classes)
            raise InvalidProgram(f"There is no class {unknown!r}. The classes are: {', '.join(sorted(classes))}.")
        case p.Compare(left, _, right) | p.Arithmetic(_, left, right) if isinstance(right, p.Node):
            if unit_of(left) != unit_of(right):
                raise InvalidProgram(f"{left} and {right} have different units.")
        case p.Compare(right=float(constant)) | p.Moment(seconds=constant) if not isfinite(constant * 1e9):
            raise InvalidProgram("A number is too large.")
        case p.InUnit(unit, value) if UNITS[unit][0] != unit_of(value):
            raise InvalidProgram(f"{value} cannot be given in {unit}.")
    gives_subject = isinstance(node, p.Select | p.Rank | p.Every | p.Of)
    for child in p.children(node):
        about_frames = isinstance(child, p.Span | p.Moment)
        _check(child, classes, has_subject=(gives_subject or has_subject) and not about_frames)
