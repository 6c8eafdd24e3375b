"""Programs in English: how a question was read, and the name of each step.

A reading is itself a question that the grammar reads, so a user can edit it and ask again. Brackets show what belongs
together, where words alone would leave that open.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.english import a_or_an, as_verb, phrases, plural, verb_forms
from stsg.query.units import unit_of
from stsg.query.words.registry import cached, find
from stsg.scene.taxonomy import CYCLES, EGO, VEHICLES

_COMPARISONS = {"<": "less than", "<=": "at most", "==": "equal to", "!=": "not", ">=": "at least", ">": "more than"}
_REDUCTIONS = {"min": "minimum", "max": "maximum", "mean": "mean"}
_GROUPS = {
    VEHICLES: "vehicle",
    CYCLES: "two wheeler",
    tuple(name for name in VEHICLES if name != "bicycle"): "motor vehicle",
    (*VEHICLES, "pedestrian"): "road user",
}
_ORDINALS = ("", "", "second ", "third ", "fourth ", "fifth ")
_TIMINGS = {
    "first frame": "the first frame in which",
    "last frame": "the last frame in which",
    "frame count": "the number of frames in which",
    "duration": "the time for which",
    "stretch": "the unbroken time for which",
    "stretch frames": "the number of frames in a row in which",
    "occasions": "the number of times that",
}
_TRAITS = {"heading": "direction of travel", "kind": "exact kind", "facing": "facing direction", "ground": "surface"}
_OPENINGS = {"first frame": "when", "duration": "for how many seconds", "frame count": "in how many frames"}
_TOPICS = {
    "summary": "what is going on",
    "events": "what happens",
    "hazards": "what should I watch out for",
    "inventory": "how many of each kind of",
}


@lru_cache(maxsize=1024)
def class_names(classes: tuple[str, ...], *, many: bool = True) -> str:
    others = tuple(name for name in classes if name != EGO)
    names = (_GROUPS[others],) if others in _GROUPS else others or ("object",)
    return " or ".join(map(plural, names) if many else names) + " (the ego included)" * (EGO in classes)


@cached(16_384)
def words(node: p.Node) -> str:
    """A noun phrase for objects and numbers, a predicate for a condition on the subject, otherwise a clause."""
    return _words(node).replace(_IT, "it")


@cached(16_384)
def _words(node: p.Node) -> str:
    return _WORDS[type(node)](node)


@cached(16_384)
def reading(program: p.Program) -> str:
    """The question as it was understood."""
    text = _question(program).replace(_IT, "it")
    return f"{text[0].upper()}{text[1:]}?"


def _question(node: p.Program) -> str:
    match node:
        case p.Timing("duration", timed, p.Span(p.Moment(p.Timing("first frame", first, span)))) if timed == first:
            return _question(replace(node, span=span))
        case p.At(moment, question, keep_references):
            when = _moment(moment, "in")
            return (
                f"{_question(_picked_now(question))} {when}" if keep_references else _fronted(when, _question(question))
            )
        case p.Agree(readings):
            return _question(readings[0])
        case p.Whereabouts(area):
            return f"where is the nearest {find('place', area).reading}"
        case p.Several(questions):
            return ", and ".join(map(_question, questions))
        case p.Listing(of, value, first, span, unit):
            order = "lowest" if first == "min" else "highest"
            return f"list {_nested(of)} by [{_bare(value)}], {order} first{_during(span)}{f' in {unit}' * bool(unit)}"
        case p.Choose(options, several):
            each = (f"“{one.answer}” [that {_words(one.when)}]" for one in options)
            return f"which {'are' if several else 'is'} true: {' or '.join(each)}"
        case p.Tell("statuses", span, of):
            return f"how many of the {_words(of or p.Select())} have each status{_during(span)}"
        case p.Frames(condition, span):
            return f"{_words(span)}, in which frames [that {_words(condition)}]"
        case p.Tell(topic, span, of):
            asked = _TOPICS.get(topic, f"what is the {topic}")
            about = f" {_words(of)}" if topic == "inventory" and of else f" with {_one(of)}" if of else ""
            return f"{asked}{about}{' are there' * (topic == 'inventory')}{_during(span)}"
        case p.Exists(p.Select() as objects):
            return f"are there any {_set(objects, many=True)}"
        case p.Every(one, condition) if _is_single(one):
            return f"is {_nested(one)} {_words(condition)}"
        case p.Not(p.Exists(p.Select() as objects)):
            return f"are there no {_set(objects, many=True)}"
        case p.Ever(inner, span) | p.Always(inner, span) if _is_plain(span) and _inverts(inner):
            often = "at some point" if type(node) is p.Ever else "at all times"
            return f"{often} {_words(span)}, {_question(inner)}"
        case p.Count(p.Select() as objects, span, "objects") if not objects.among and (not span or _is_plain(span)):
            noun, said = _parts(objects, many=True)
            opening = f"{_words(span)}, how many different" if span else "how many"
            sometime = "at some point " * bool(span and any(type(part) is p.Not for part in said))
            return f"{opening} {noun} are {sometime}{_all(said) or 'there'}"
        case p.Timing(what, p.Node() as inner, span) if what in _OPENINGS and _is_plain(span) and _inverts(inner):
            return f"{_words(span)}, {_OPENINGS[what]} {_question(inner)}"
        case p.Lookup("name", p.Select((_,), among=None) as objects, span=None, most_common=False):
            noun, said = _parts(objects, many=True)
            return f"which {noun} are {_all(said) or 'there'}"
    return f"is it true that {_words(node)}" if isinstance(node, p.Condition) else f"what is {_words(node)}"


def _fronted(when: str, question: str) -> str:
    opening = "is it true that"
    return (
        question.replace(opening, f"{opening}, {when},", 1) if question.startswith(opening) else f"{when}, {question}"
    )


def _is_plain(span: p.Span) -> bool:
    return (
        span.first != span.last
        and not span.only_while
        and all(type(end.base) is str for end in (span.first, span.last))
    )


def _inverts(condition: p.Condition) -> bool:
    is_about_one = type(condition) is p.Every and _is_single(condition.of)
    return is_about_one or (type(condition) is p.Exists and type(condition.of) is p.Select)


def _picked_now(question: p.Program) -> p.Program:
    def mark(node: p.Node) -> p.Node:
        is_described = type(node) is p.The and (type(node.of) is not p.Select or node.of.where)
        return _Now(node) if is_described else node  # type: ignore[arg-type]

    return p.rewritten(question, mark)


class _Now(p.Node, frozen=True):
    """An object that is picked in the question's own frame, in a question about another."""

    of: p.The


# Objects


def _is_single(objects: p.Node) -> bool:
    return isinstance(objects, (*p.SINGLE_OBJECT, _Now))


def _parts(objects: p.Select, *, many: bool) -> tuple[str, list[p.Condition]]:
    """The noun with its adjectives, and what else is said of it."""
    noun, said = class_names(objects.classes, many=many), list(objects.where)
    if objects.among is not None:
        return noun, [p.Not(p.OtherThan(objects.among)), *said]
    if " or " not in noun and said and type(said[0]) is p.HasStatus:
        status = _words(said.pop(0))
        noun = f"{noun} {status}" if status.startswith("with") else f"{status} {noun}"
    return noun, said


def _set(objects: p.Objects, *, many: bool) -> str:
    if type(objects) is p.Select:
        noun, said = _parts(objects, many=many)
        return f"{noun} that {'are' if many else 'is'} {_all(said)}" if said else noun
    if type(objects) is not p.Rank:
        return _words(objects).removeprefix("the ")
    among = _set(objects.of, many=objects.count > 1)
    among = f"[{among}]" if " that " in among else among
    number = f"{objects.count} " if objects.count > 1 else ""
    place = _ORDINALS[objects.place] if objects.place < len(_ORDINALS) else f"{objects.place}th "
    by = objects.by
    if type(by) is p.Measure and by.name == "distance":
        word, link = ("nearest", "to") if objects.pick == "min" else ("farthest", "from")
        return f"{number}{place}{word} {among}" + ("" if by.to == p.EGO else f" {link} {_one(by.to)}")
    return f"{number}{among} with the {place}{'lowest' if objects.pick == 'min' else 'highest'} {_bare(by)}"


def _nested(objects: p.Objects) -> str:
    text = _words(objects)
    return f"[{text}]" if any(link in text for link in (" that ", " to ", " from ", " with ", " or ")) else text


def _one(objects: p.Objects) -> str:
    """As what a relation is to: one object, or any of a set."""
    if type(objects) is not p.Select:
        return _nested(objects)
    text = a_or_an(_set(objects, many=False))
    return f"[{text}]" if " that " in text or " or " in text else text


def _bare(node: p.Node) -> str:
    return _words(node).removeprefix("the ")


# Time


def _moment(moment: p.Moment, preposition: str = "") -> str:
    if isinstance(moment.base, p.Node):
        base, at = f"[{_words(moment.base)}]", "in"
    elif moment.base == "start" and not moment.seconds:
        return f"{preposition} frame {moment.frames}".strip()
    else:
        base, at = {"now": ("now", ""), "start": ("the start", "at"), "end": ("the end", "at")}[moment.base]
    for amount, unit in ((moment.frames, "frames" if abs(moment.frames) > 1 else "frame"), (moment.seconds, "s")):
        if amount:
            base, at = f"{abs(amount):g} {unit} {'after' if amount > 0 else 'before'} {base}", ""
    return f"{at if preposition else ''} {base}".strip()


def _span(span: p.Span) -> str:
    if (span.first, span.last) == (p.START, p.END):
        text = "over the whole scene"
    elif span.first == span.last:
        text = _moment(span.first, "in")
    else:
        text = (
            "so far"
            if (span.first, span.last) == (p.START, p.NOW)
            else f"from {_words(span.first)} to {_words(span.last)}"
        )
    return f"{text} while [that {_words(span.only_while)}]" if span.only_while else text


def _during(span: p.Span | None) -> str:
    return f" {_words(span)}" if span else ""


def _timed(node: p.Ever | p.Always) -> str:
    is_moment = node.span.first == node.span.last
    often = "" if is_moment else " at some point" if type(node) is p.Ever else " at all times"
    return _bracketed(node.condition, f"{often} {_words(node.span)}")


def _timing(node: p.Timing) -> str:
    if node.condition is None:
        return f"the {node.what}{_during(node.span)}"
    said = f"it is {_words(node.condition)}" if is_of_subject(node.condition) else f"[that {_words(node.condition)}]"
    return f"{_TIMINGS[node.what]} {said}{_during(node.span)}"


def _then(node: p.Then) -> str:
    within = "" if node.within_s is None else f" within {node.within_s:g} s"
    text = f"{_part(node.first)} and then {'newly ' * node.onset}{_part(node.second)}{within}"
    return f"[{text}]" if is_of_subject(node) else f"[that {text}]"


# Conditions


def is_of_subject(node: p.Node) -> bool:
    """Whether it is said of one object, and is not a whole clause."""
    if isinstance(node, p.SubjectCondition | p.Measure | p.DistanceTo):
        return True
    if (type(node) is p.Timing and node.condition is None) or (type(node) is p.Travelled and node.of is None):
        return True
    inner = p.Not | p.And | p.Or | p.Ever | p.Always | p.Then | p.Compare | p.Arithmetic | p.OverTime | p.Timing
    return isinstance(node, inner) and any(map(is_of_subject, p.children(node)))


def _bracketed(condition: p.Condition, tail: str = "") -> str:
    return f"[{'' if is_of_subject(condition) else 'that '}{_words(condition)}{tail}]"


def _part(condition: p.Condition) -> str:
    """As one of several."""
    is_plain = isinstance(condition, p.Ever | p.Always | p.Then) or (
        is_of_subject(condition) and not isinstance(condition, p.And | p.Or | p.Related | p.Not)
    )
    return _words(condition) if is_plain else _bracketed(condition)


def _all(conditions: list[p.Condition] | tuple[p.Condition, ...]) -> str:
    conditions = [
        part
        for part in conditions
        # "Stopped for 2 s" says "stopped" too.
        if not any(type(other) is p.Compare and getattr(other.left, "condition", None) == part for other in conditions)
    ]
    match conditions:
        case [p.Compare(p.Measure("distance", to) as left, ">=", float(low)), p.Compare(same, "<=", float(high))]:
            if left == same:
                return f"between {low:.7g} and {high:.7g} m from {_one(to)}"
    if len(conditions) == 1 and type(conditions[0]) is not p.Or:
        return _words(conditions[0])
    # Two bare directions would be read as either of them.
    both_ways = sum(type(part) is p.InDirection for part in conditions) > 1
    return " and ".join(map(_bracketed if both_ways else _part, conditions))


def _amount(number: p.Number | float, unit: str) -> str:
    if type(number) is p.OverTime and number.span.first == number.span.last:
        return _words(number)
    if type(number) is p.Measure:
        return f"[own {_bare(number)}]"
    return f"[{_words(number)}]" if isinstance(number, p.Node) else f"{number:.7g} {unit}".strip()


def _comparative(node: p.Compare) -> str:
    """ "Faster than the bus", or "more than 2 m/s slower than the ego"."""
    match node:
        case p.Compare(p.Measure() as own, "<" | ">", p.Of(other, theirs, None)):
            is_more, by = node.comparison == ">", ""
        case p.Compare(p.Arithmetic("minus", first, second), ">" | ">=", float(amount)) if amount:
            is_more, by = (
                type(first) is p.Measure,
                f"{_COMPARISONS[node.comparison]} {_amount(amount, unit_of(first))} ",
            )
            own, of = (first, second) if is_more else (second, first)  # type: ignore[assignment]
            if type(own) is not p.Measure or type(of) is not p.Of or of.reduce:
                return ""
            other, theirs = of.of, of.value
        case _:
            return ""
    word = find("measure", own.name)
    adjectives = next(phrases(word.high if is_more else word.low), "/").split("/")[1].strip()
    if own != theirs or not adjectives:
        return ""
    origin = f" {'from' if is_more else 'to'} {_one(own.to)}" if word.between_two else ""
    return f"{by}{adjectives}{origin} than {_nested(other)}"


def _compare(node: p.Compare) -> str:
    left, limit = node.left, f"{_COMPARISONS[node.comparison]} {_amount(node.right, unit_of(node.left))}"
    if not is_of_subject(node):
        return f"{_amount(left, '')} is {limit}"
    if type(left) is p.Timing and left.what == "frame count" and type(node.right) is p.Of and node.comparison == "==":
        return f"[{_part(left.condition) if left.condition else 'visible'} all through the frames {_words(left.span)}]"
    if type(left) is p.Travelled and not isinstance(node.right, p.Node):
        return f"[covering {limit}{_during(left.span)}]"
    if compared := _comparative(node):
        return compared
    if type(left) is p.Timing:
        lasts = f"for {limit}" if unit_of(left) else f"in {limit} frames"
        how = {"duration": " in total", "stretch frames": " in a row"}.get(left.what, "")
        during = "" if left.span == p.WHOLE_SCENE else _during(left.span)
        said = f"{_part(left.condition) if left.condition else 'visible'} {lasts}{how}{during}"
        return f"[{said}]" if during or how else said
    place = _area(left.area) if type(left) is p.DistanceTo and not (left.ahead or left.towards) else ""
    if (place or (type(left) is p.Measure and left.name == "distance")) and not isinstance(node.right, p.Node):
        to = place or _one(left.to)  # type: ignore[union-attr]
        return f"within {_amount(node.right, 'm')} of {to}" if node.comparison == "<=" else f"{limit} from {to}"
    if type(left) is p.Measure:
        return f"at {a_or_an(_bare(left))} of {limit}"
    return f"with {_amount(left, '')} {limit}"


def _not(node: p.Not) -> str:
    match node.condition:
        case p.Exists(p.Select() as objects):
            return f"there are no {_words(objects)}"
        case p.HasStatus("standing"):
            return "not [standing]"
        case p.Related(p.Select() as others, p.Not(p.Event() as inner), converse=False, at_least=1, span=None):
            return _words(inner).replace(_IT, f"[all {_words(others)}]", 1)
        case p.OtherThan(of):
            return f"among {_nested(of)}"
    return f"not {_part(node.condition)}"


def _event(node: p.Event) -> str:
    word = find("predicate", node.name)
    said = word.reading
    if word.under_way_s and not node.under_way:
        said = f"just {said}"
    return f"{said} {_one(node.to)}" if word.between_two else said


def _related(node: p.Related) -> str:
    others = _one(node.to)
    if node.at_least > 1 and type(node.to) is p.Select:
        others = f"[at least {node.at_least} {_words(node.to)}]"
    when, inner = _during(node.span), node.condition
    if not node.converse:
        # The first "it" names the others, and any later one refers back.
        said = _words(inner).replace(_IT, others, 1)
        return f"[{said}{when}]" if when else said
    # "Being crossed the path of" is no English.
    if type(inner) is p.Event and (verb := as_verb(next(phrases(find("relation", inner.name).says)))) and not verb[1]:
        just = "just " * (bool(find("relation", inner.name).under_way_s) and not inner.under_way)
        return f"{just}being {verb_forms(verb[0])['participle']}{verb[1]} by {others}{when}"
    if node.to == p.OTHER:
        return f"with the other one {_words(inner)}{when}"
    head = others[1:-1] if others.startswith("[") and (" that " in others or node.at_least > 1) else others
    link = f"{'and' if ' that ' in head else 'that'} {'are' if node.at_least > 1 else 'is'}"
    return f"with [{head} {link} {_words(inner)}]{when}"


def _area(name: str) -> str:
    said = find("place", name).reading
    return f"the {said}" if name == "road" else a_or_an(said)


def _on_map(node: p.OnMap) -> str:
    if node.how == "in next":
        return f"in the next {find('place', node.area).reading}"
    if node.how in ("over", "through"):
        return f"{'reaching into' if node.how == 'over' else 'moving through'} {_area(node.area)}"
    how = "on" if node.how == "in" and node.area in ("road", "crossing", "pavement") else node.how
    return f"{'just ' * (node.how in ('entering', 'leaving') and not node.under_way)}{how} {_area(node.area)}"


def _every(node: p.Every) -> str:
    who = f"{_nested(node.of)} is" if _is_single(node.of) else f"all {_nested(node.of)} are"
    return f"{who} {_all([node.condition])}"


# Numbers


def _count(node: p.Count) -> str:
    if node.distinct == "occasions":
        return f"the number of times that [that there are {_words(node.of)}]{_during(node.span)}"
    counted = {"classes": "kinds of ", "groups": "groups of "}.get(node.distinct, "distinct " if node.span else "")
    return f"the number of {counted}{_nested(node.of).removeprefix('the ')}{_during(node.span)}"


def _of(node: p.Of) -> str:
    extreme, value = f"{_REDUCTIONS[node.reduce]} " if node.reduce else "", node.value
    who = _nested(node.of) if _is_single(node.of) or type(node.of) is p.Rank else _one(node.of)
    if type(value) is p.Measure and find("measure", value.name).between_two:
        if value.to != p.EGO and who.startswith(("the nearest", "the farthest")):
            who = f"[{who} {'to' if 'nearest' in who else 'from'} the ego]"
        return f"the {extreme}{find('measure', value.name).reading} of {who} from {_one(value.to)}"
    if type(value) is p.DistanceTo:
        return f"the {extreme}distance from {who} to {_distance_to(value).removeprefix('the distance to ')}"
    return f"the {extreme}{_bare(value)} of {who}"


def _distance_to(node: p.DistanceTo) -> str:
    where = {None: "", "back": " behind"}.get(node.towards, f" on the {node.towards}")
    return f"the distance to the {'next' if node.ahead else 'nearest'} {find('place', node.area).reading}{where}"


def _measure(node: p.Measure) -> str:
    word = find("measure", node.name)
    return f"the {word.reading} to {_one(node.to)}" if word.between_two else f"the {word.reading}"


def _over_time(node: p.OverTime) -> str:
    if node.span.first == node.span.last:
        return f"{_amount(node.value, '')[:-1]} {_words(node.span)}]"
    value = (
        replace(node.value, reduce=None)
        if type(node.value) is p.Of and node.value.reduce == node.reduce
        else node.value
    )
    return f"the {_REDUCTIONS[node.reduce]} {_bare(value)} {_words(node.span)}"


def _arithmetic(node: p.Arithmetic) -> str:
    left, right = _amount(node.left, ""), _amount(node.right, "")
    if node.operation == "difference":
        return f"the difference between {left} and {right}"
    return f"{left} {'as a percentage of' if node.operation == 'percent of' else node.operation} {right}"


def _lookup(node: p.Lookup) -> str:
    trait = _TRAITS.get(node.trait, node.trait)
    origin = f" from {_nested(node.to)}" if node.to != p.EGO else ""
    return f"the {'most common ' * node.most_common}{trait} of {_nested(node.of)}{origin}{_during(node.span)}"


def _the(node: p.The) -> str:
    text = "the " + _set(node.of, many=False)
    if node.at is not None and type(node.of) is p.Rank:
        noun, word = (
            _set(node.of.of, many=False),
            _set(replace(node.of, of=p.Select()), many=False).replace("object", "one"),
        )
        return f"the [{noun}] that is [the {word} {_moment(node.at, 'in')}]"
    return text if node.otherwise is None else f"{text}, or else {_words(p.The(node.otherwise))}"


# `Other`, until a `Related` has had its chance to name it.
_IT = "{it}"
_WORDS: dict[type, Callable[[Any], str]] = {
    p.Moment: _moment,
    p.Span: _span,
    p.Ego: lambda n: "the ego",
    p.Other: lambda n: _IT,
    p.Select: lambda n: _set(n, many=True),
    p.The: _the,
    _Now: lambda n: f"[{_words(n.of)} now]",
    p.Named: lambda n: n.label,
    p.Rank: lambda n: "the " + _set(n, many=True),
    p.IsClass: lambda n: f"of class {class_names(n.classes, many=False)}",
    p.HasStatus: lambda n: "sitting or lying" if n.status == "not standing" else n.status,
    p.InDirection: lambda n: f"to the {n.direction} of {_one(n.of)}",
    p.SameAs: lambda n: f"of the same {n.trait} as {_one(n.of)}",
    p.OtherThan: lambda n: f"other than {_one(n.of)}",
    p.Event: _event,
    p.Related: _related,
    p.OnMap: _on_map,
    p.Between: lambda n: f"between {_one(n.first)} and {_one(n.second)}",
    p.InGroup: lambda n: f"in a group of at least {n.at_least} {_nested(n.of)} within {n.within_m:g} m of each other",
    p.Exists: lambda n: (
        f"{_nested(n.of)} is visible"
        if _is_single(n.of)
        else f"there {'is' if getattr(n.of, 'count', 2) == 1 else 'are'} {_words(n.of)}"
    ),
    p.Every: _every,
    p.Same: lambda n: f"{_nested(n.first)} and {_nested(n.second)} have the same {n.trait}",
    p.Compare: _compare,
    p.Not: _not,
    p.And: lambda n: _all(n.conditions),
    p.Or: lambda n: " or ".join(map(_part, n.conditions)),
    p.Ever: _timed,
    p.Always: _timed,
    p.Then: _then,
    p.Measure: _measure,
    p.DistanceTo: _distance_to,
    p.Count: _count,
    p.Of: _of,
    p.OverTime: _over_time,
    p.PeakFrame: lambda n: f"the frame in which [{_words(n.value)}] is at its {_REDUCTIONS[n.pick]}{_during(n.span)}",
    p.Timing: _timing,
    p.Travelled: lambda n: f"the distance travelled{f' by {_nested(n.of)}' if n.of else ''}{_during(n.span)}",
    p.SecondsBetween: lambda n: f"the time from {_words(n.first)} to {_words(n.last)}",
    p.Arithmetic: _arithmetic,
    p.Lookup: _lookup,
    p.InUnit: lambda n: f"{_words(n.value)} in {n.unit}",
}
