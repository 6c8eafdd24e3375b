"""The program language. Its central value is a set of (entity, frame) pairs.

A condition or a number is evaluated for one pair at a time, its subject. Those that name their own objects, such as
`Exists` and `Count`, depend only on the frame, so filters, relations and time all compose. The docstrings become the
JSON schema that an LLM reads. The names of events, measures and areas are those of the registry in `words`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from stsg.scene.geometry import SECTORS
from stsg.scene.taxonomy import Status

Direction = Literal["front", "front left", "front right", "back", "back left", "back right", "left", "right"]
Comparison = Literal["<", "<=", "==", "!=", ">=", ">"]
Reduction = Literal["min", "max", "mean"]
Trait = Literal["class", "status", "direction"]
Unit = Literal[
    "m", "cm", "km", "ft", "yd", "mi", "m/s", "km/h", "mph", "ft/s", "s", "min", "m/s²", "g", "°", "%", "m/s³", "°/s"
]


class Node(
    Struct,
    frozen=True,
    cache_hash=True,
    gc=False,
    omit_defaults=True,
    forbid_unknown_fields=True,
    tag_field="op",
    tag=lambda name: re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(),
):
    def __str__(self) -> str:
        """The program on one line: count(select([car], [has_status(parked)]))."""
        defaults = dict(zip(reversed(self.__struct_fields__), reversed(self.__struct_defaults__), strict=False))
        arguments, positional = [], True
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if name in defaults and value == defaults[name]:
                positional = False
            else:
                text = f"[{', '.join(map(str, value))}]" if isinstance(value, tuple) else str(value)
                arguments.append(text if positional else f"{name}={text}")
        return f"{self.__struct_config__.tag}({', '.join(arguments)})"


# Time


class Moment(Node, frozen=True):
    """A frame: `base` (now, the scene's start or end, or a computed frame), shifted. Frame 3 is start + 3 frames."""

    base: Literal["now", "start", "end"] | Timing | PeakFrame = "now"
    frames: Annotated[int, Meta(ge=-(10**9), le=10**9)] = 0
    seconds: float = 0.0


NOW, START, END = Moment(), Moment("start"), Moment("end")


class Span(Node, frozen=True):
    """The frames from `first` to `last`, by default the whole scene, and only those in which `only_while` holds."""

    first: Moment = START
    last: Moment = END
    only_while: Condition | None = None


WHOLE_SCENE = Span()


# Sets of objects


class Ego(Node, frozen=True):
    """The ego vehicle: me, us."""


EGO = Ego()


class Other(Node, frozen=True):
    """Inside `related`: the one object that the subject is being related to."""


OTHER = Other()


class Select(Node, frozen=True):
    """The objects of any of these classes (empty: all objects) that meet every condition, out of `among` if given."""

    classes: tuple[str, ...] = ()
    where: tuple[Condition, ...] = ()
    among: Objects | None = None


class The(Node, frozen=True):
    """The one object in the set `at` a moment, or else in `otherwise`, followed. Halts on none or several."""

    of: Objects
    otherwise: Objects | None = None
    at: Moment | None = None


class Named(Node, frozen=True):
    """The object with this label, such as "car 3"."""

    label: str


class Rank(Node, frozen=True):
    """The `count` objects from `place` on when sorted by a number: the nearest is by distance, min.

    It ranks within each frame, or with `over_time` across all the frames of the enclosing span.
    """

    of: Objects
    by: Number
    pick: Literal["min", "max"]
    place: Annotated[int, Meta(ge=1, le=10**6)] = 1
    count: Annotated[int, Meta(ge=1, le=10**6)] = 1
    over_time: bool = False


# Conditions on the subject


class IsClass(Node, frozen=True):
    """The subject is of one of these classes."""

    classes: tuple[str, ...]


class HasStatus(Node, frozen=True):
    """The subject has this status. Statuses exclude each other."""

    status: Status


class InDirection(Node, frozen=True):
    """The subject lies in this direction from (any of) `of`."""

    direction: Direction
    of: Objects = EGO


class SameAs(Node, frozen=True):
    """The subject is another object with the same trait as `of`."""

    trait: Trait
    of: Objects


class OtherThan(Node, frozen=True):
    """The subject is not in `of`."""

    of: Objects


class Event(Node, frozen=True):
    """The subject does or is this in this frame; a relation is to (any of) `to`.

    With `under_way`, what happens in an instant also holds just before and after it.
    """

    name: str
    to: Objects = EGO
    under_way: bool = False


class Related(Node, frozen=True):
    """At least this many members of `to` each meet the condition together with the subject, as its `other`.

    With `converse` the roles are swapped: the condition is about the member, and `other` is the subject. With a
    `span`, the members may each do so in a different frame of it.
    """

    to: Objects
    condition: Condition
    converse: bool = False
    at_least: Annotated[int, Meta(ge=1, le=10**6)] = 1
    span: Span | None = None


class OnMap(Node, frozen=True):
    """The subject's centre is in this part of the map, or it is at, approaching, entering or leaving one.

    "over" is with any of its footprint, "through" in motion, and "in next" in the next one on the ego's way.
    """

    area: str
    how: Literal["in", "at", "approaching", "entering", "leaving", "over", "through", "in next"] = "in"
    under_way: bool = False


class Between(Node, frozen=True):
    """The subject lies between a member of `first` and another of `second`."""

    first: Objects
    second: Objects


class InGroup(Node, frozen=True):
    """The subject is one of at least this many members of the set, each close to another."""

    of: Objects
    at_least: Annotated[int, Meta(ge=2, le=10**6)] = 3
    within_m: Annotated[float, Meta(gt=0, le=100)] = 3.0


# Conditions in general


class Exists(Node, frozen=True):
    """The set is not empty."""

    of: Objects


class Every(Node, frozen=True):
    """Each object of the set meets the condition. Use it with `the` or `ego` to ask about one object."""

    of: Objects
    condition: Condition


class Same(Node, frozen=True):
    """Two single objects have the same trait."""

    trait: Trait
    first: Objects
    second: Objects


class Compare(Node, frozen=True):
    """Compare two numbers. Constants are in m, m/s and s."""

    left: Number
    comparison: Comparison
    right: Number | float


class Not(Node, frozen=True):
    condition: Condition


class And(Node, frozen=True):
    conditions: Annotated[tuple[Condition, ...], Meta(min_length=1)]


class Or(Node, frozen=True):
    conditions: Annotated[tuple[Condition, ...], Meta(min_length=1)]


class Ever(Node, frozen=True):
    """The condition holds in some frame of the span."""

    condition: Condition
    span: Span = WHOLE_SCENE


class Always(Node, frozen=True):
    """The condition holds in every frame of the span in which its subject is seen."""

    condition: Condition
    span: Span = WHOLE_SCENE


class Then(Node, frozen=True):
    """`second` holds, and began after `first` held. With `from_first`, so do the frames from `first` on.

    With `onset`, only the frame in which it began does.
    """

    first: Condition
    second: Condition
    within_s: float | None = None
    from_first: bool = False
    onset: bool = False


# Numbers


class Measure(Node, frozen=True):
    """A quantity of the subject. One between two objects is to (the nearest of) `to`."""

    name: str
    to: Objects = EGO


class DistanceTo(Node, frozen=True):
    """From the subject to the nearest such part of the map; with `ahead`, the next one along its way.

    With `towards`, it is the first one straight out to that side, or back along its way.
    """

    area: str
    ahead: bool = False
    towards: Literal["left", "right", "back"] | None = None


class Count(Node, frozen=True):
    """How many objects (or classes, groups or occasions) the set has: in this frame, or distinct ones over a span."""

    of: Objects
    span: Span | None = None
    distinct: Literal["objects", "classes", "groups", "occasions"] = "objects"


class Of(Node, frozen=True):
    """A number of one object, or with `reduce` its minimum, maximum or mean over a set."""

    of: Objects
    value: Number
    reduce: Reduction | None = None


class OverTime(Node, frozen=True):
    """The minimum, maximum or mean of a number over the frames of a span."""

    reduce: Reduction
    value: Number
    span: Span = WHOLE_SCENE


class PeakFrame(Node, frozen=True):
    """The frame in which a number is smallest or largest."""

    pick: Literal["min", "max"]
    value: Number
    span: Span = WHOLE_SCENE


class Timing(Node, frozen=True):
    """When, how long or how often a condition holds. Without one: when the subject is seen.

    A duration adds up. A stretch is the duration, or the frames, of the unbroken one around this frame.
    """

    what: Literal["first frame", "last frame", "frame count", "duration", "stretch", "stretch frames", "occasions"]
    condition: Condition | None = None
    span: Span = WHOLE_SCENE


class Travelled(Node, frozen=True):
    """The length of the path of one object (by default the subject) over a span."""

    of: Objects | None = None
    span: Span = WHOLE_SCENE


class SecondsBetween(Node, frozen=True):
    first: Moment
    last: Moment


class Arithmetic(Node, frozen=True):
    """left - right, that without its sign, left × right, or left as a percentage of right."""

    operation: Literal["minus", "difference", "times", "percent of"]
    left: Number
    right: Number | float


# Whole questions


class Lookup(Node, frozen=True):
    """A trait of `the` object; of a set, the distinct values. Where it is and goes is as seen from `to`."""

    trait: Literal[
        "class", "kind", "size", "status", "direction", "side", "heading", "name", "facing", "coordinates", "ground"
    ]
    of: Objects
    to: Objects = EGO
    span: Span | None = None
    most_common: bool = False


class Listing(Node, frozen=True):
    """Each object of a set with a number, from the least or the greatest. With a span, all that are seen in it."""

    of: Objects
    value: Number
    first: Literal["min", "max"] = "min"
    span: Span | None = None
    unit: Unit | None = None


class Whereabouts(Node, frozen=True):
    """In which direction from the ego the nearest such part of the map lies, and how far."""

    area: str


class Option(Node, frozen=True):
    answer: str
    when: Condition


class Choose(Node, frozen=True):
    """An either-or question: the answer of the one option that holds, or with `several` of all that do."""

    options: Annotated[tuple[Option, ...], Meta(min_length=2)]
    several: bool = False


class Frames(Node, frozen=True):
    """All the frames of a span in which the condition holds, as ranges."""

    condition: Condition
    span: Span = WHOLE_SCENE


class Tell(Node, frozen=True):
    """A fact about the scene, or an account of it in words: of this frame or a span, and of `of` alone if given."""

    topic: Literal[
        "time of day", "weather", "city", "description", "frame rate",
        "summary", "events", "hazards", "inventory", "statuses",
    ]  # fmt: skip
    span: Span | None = None
    of: Objects | None = None


class At(Node, frozen=True):
    """Ask a question about another frame. With `keep_references`, `the` still picks its object in this one."""

    moment: Moment
    question: Program
    keep_references: bool = False


class Agree(Node, frozen=True):
    """A question with several fair readings: their common answer, or none if they differ."""

    readings: Annotated[tuple[Program, ...], Meta(min_length=2)]


class Several(Node, frozen=True):
    """Questions that are asked together, and each answered."""

    questions: Annotated[tuple[Program, ...], Meta(min_length=2)]


class InUnit(Node, frozen=True):
    """Give a number in another unit than m, m/s or s."""

    unit: Unit
    value: Number


Objects = Ego | Other | Select | The | Named | Rank
SubjectCondition = IsClass | HasStatus | InDirection | SameAs | OtherThan | Event | Related | OnMap | Between | InGroup
Condition = SubjectCondition | Exists | Every | Same | Compare | Not | And | Or | Ever | Always | Then
Number = Measure | DistanceTo | Count | Of | OverTime | PeakFrame | Timing | Travelled | SecondsBetween | Arithmetic
Program = Condition | Number | Lookup | Listing | Whereabouts | Choose | Frames | Tell | At | Agree | Several | InUnit

SECTORS_OF: dict[str, tuple[str, ...]] = {name: (name,) for name in SECTORS} | {
    side: (f"front {side}", f"back {side}") for side in ("left", "right")
}
SINGLE_OBJECT = (Ego, Other, The, Named)


def children(node: Node) -> list[Node]:
    found = []
    for name in node.__struct_fields__:
        value = getattr(node, name)
        if isinstance(value, Node):
            found.append(value)
        elif isinstance(value, tuple):
            found += [item for item in value if isinstance(item, Node)]
    return found


def walk(node: Node) -> Iterator[Node]:
    """The node and all within it, level by level."""
    nodes = [node]
    for each in nodes:
        yield each
        nodes += children(each)


def rewritten(node: Any, change: Callable[[Any], Any]) -> Any:
    """With `change` applied to every node, innermost first."""
    if isinstance(node, tuple):
        return tuple(rewritten(item, change) for item in node)
    if not isinstance(node, Node):
        return node
    fields = {name: rewritten(getattr(node, name), change) for name in node.__struct_fields__}
    return change(replace(node, **fields) if fields else node)


def mentions_other(node: Node) -> bool:
    """Whether it holds an `other` that no `related` within it accounts for."""
    return type(node) is Other or any(map(mentions_other, [node.to] if type(node) is Related else children(node)))


def single(objects: Objects) -> Objects:
    return objects if isinstance(objects, SINGLE_OBJECT) else The(objects)


def all_of(*conditions: Condition) -> Condition:
    return conditions[0] if len(conditions) == 1 else And(conditions)
