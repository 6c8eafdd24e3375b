"""Puts predicates together: "and", "or", "not", at another time, and about one and the same other object."""

from collections.abc import Callable

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import ANYONE, Context, Phrase, Predicate
from stsg.query.grammar.parser import Token
from stsg.query.grammar.scope import JUST_NOW, Scope, unreadable
from stsg.query.words.registry import find

Bound = tuple[tuple[p.Comparison, float], ...]
Relating = Callable[[p.Objects], p.Condition]


def bounded(number: p.Number, bound: Bound) -> p.Condition:
    return p.all_of(*[p.Compare(number, comparison, value) for comparison, value in bound])


def to_one(reference: p.Objects, relating: Relating) -> p.Condition:
    """All that is said of one noun must hold of one object: "within 5 m in front of a car" is the same car."""
    condition = relating(reference)
    if isinstance(reference, p.SINGLE_OBJECT) or type(condition) is not p.And:
        return condition
    return p.Related(reference, relating(p.OTHER))


def to_so_many(c: Context, others: Phrase | None, relating: Relating, *, converse: bool = False) -> p.Condition:
    """A relation to "the bus", "a bus", "no bus", "at least two buses" or "a bus and a truck"."""
    if others is not None and others.each_noun:
        parts = [replace(others, nouns=(noun,), each_noun=False) for noun in others.nouns]
        return p.And(tuple(to_so_many(c, part, relating, converse=converse) for part in parts))
    if others is None or others.determiner not in ("no", "number", "all"):
        reference = c.reference(others)
        return p.Related(reference, relating(p.OTHER), converse=True) if converse else to_one(reference, relating)
    if others.determiner == "all":
        return p.Not(p.Related(others.select(), p.Not(relating(p.OTHER)), converse))
    return counted(p.Related(others.select(), relating(p.OTHER), converse), others.bound or (("==", 0),))


def counted(related: p.Related, bound: Bound) -> p.Condition:
    conditions: list[p.Condition] = []
    for comparison, number in bound:
        if number != int(number):
            raise unreadable(f"{number:g} should be a whole number.")
        least, too_many = int(number) + (comparison == ">"), int(number) + (comparison != "<")
        if comparison in (">", ">=", "==") and least:
            conditions.append(replace(related, at_least=least))
        if comparison in ("<", "<=", "==") and too_many:
            conditions.append(p.Not(replace(related, at_least=too_many)))
    if not conditions:
        raise unreadable("That number leaves nothing to ask.")
    return p.all_of(*conditions)


def of_the_same(condition: p.Condition, extend: Callable[[p.Condition], p.Condition]) -> p.Condition:
    """Says more of a relation to "a car", so that all of it is about one car."""
    if type(condition) is p.Related and condition.at_least == 1:
        return replace(condition, condition=extend(condition.condition))
    parts = condition.conditions if type(condition) is p.And else (condition,)
    for part in reversed(parts):
        if type(part) is p.Related and not part.converse and part.at_least == 1:
            others = [other for other in parts if other is not part]
            return replace(part, condition=extend(p.all_of(*others, part.condition)))
        if (reference := reference_of(part)) and not isinstance(reference, p.SINGLE_OBJECT):
            return p.Related(
                reference, extend(p.all_of(*[_to_other(each) if each is part else each for each in parts]))
            )
    return extend(condition)


def reference_of(condition: p.Node) -> p.Objects | None:
    match condition:
        case p.InDirection(of=reference) | p.SameAs(of=reference):
            return reference
        case p.Event(name, reference) if find("predicate", name).between_two:
            return reference
        case p.Compare(p.Measure(to=reference), "<" | "<="):
            return reference
    return None


def _to_other(condition: p.Condition) -> p.Condition:
    if type(condition) is p.Compare:
        return replace(condition, left=replace(condition.left, to=p.OTHER))
    return replace(condition, **{"to" if type(condition) is p.Event else "of": p.OTHER})


def joined(c: Context, first: p.Condition, second: p.Condition, join: Callable[..., p.Condition]) -> p.Condition:
    """An "it" in the second stands for the first's object."""
    if c.origin is p.OTHER or not p.mentions_other(second) or p.mentions_other(first):
        return join(first, second)
    if type(first) is p.Related and first.converse:
        raise unreadable("It is not clear what “it” stands for. Name the object.")
    return of_the_same(first, lambda own: join(own, second))


def conjoined(first: p.Condition, second: p.Condition) -> p.And:
    return p.And(
        tuple(part for each in (first, second) for part in (each.conditions if type(each) is p.And else (each,)))
    )


def negation(c: Context, predicate: Predicate) -> Predicate:
    if predicate.ranking is not None:
        raise unreadable(f"“Not {predicate.text}” cannot be read.")
    if predicate.condition is None and (span := c.scope.own_span()) not in (None, JUST_NOW):
        # Those that "were not there in frame 3" can only be counted in another frame: this one.
        c.scope.moment = c.scope.span = c.scope.tense = None
        return Predicate(p.Compare(p.Timing("frame count", span=span), "==", 0.0))
    condition = p.Not(predicate.needed())
    return Predicate(condition, f"not {predicate.text}", happening=predicate.happening, negated=not predicate.negated)


def at_once(c: Context, first: Predicate, second: Predicate) -> Predicate:
    """Both, in one frame."""
    if first.ranking or second.ranking:
        if first.ranking and second.ranking:
            raise unreadable("A phrase can rank its objects in only one way.")
        ranked, other = (first, second) if first.ranking else (second, first)
        return replace(ranked, condition=other.condition)
    if first.condition is None or second.condition is None:
        return second if first.condition is None else first
    a, b = first.condition, second.condition
    if type(a) is p.InDirection and type(b) is p.InDirection and second.text and (b.of == a.of or second.is_loose):
        # Sectors do not overlap: "ahead and to the left" is the one between them.
        for corner in (f"{a.direction} {b.direction}", f"{b.direction} {a.direction}"):
            if corner in p.SECTORS_OF:
                return Predicate(replace(a, direction=corner), corner)
    # "Following behind a bus" follows that bus.
    if type(b) is p.InDirection and b.of != c.origin and ANYONE in p.children(a) and not second.is_loose:
        own = p.rewritten(a, lambda node: b.of if node == ANYONE else node)
        return replace(
            first,
            condition=joined(c, own, b if isinstance(b.of, p.SINGLE_OBJECT) else replace(b, of=p.OTHER), conjoined),
        )
    # "Does not brake while it turns" denies the two together.
    if first.negated and first.happening and type(a) is p.Not:
        return negation(c, at_once(c, Predicate(a.condition, happening=True), second))
    happening = first.happening or second.happening
    return Predicate(joined(c, a, b, conjoined), happening=happening, leads=first.leads or second.leads)


def both(c: Context, first: Predicate, second: Predicate) -> Predicate:
    """With an "and" between them, which need not mean at once."""
    a, b = first.condition, second.condition
    if a and b and _is_in_turn(c, a, b):
        return Predicate(p.And((p.Ever(a, c.whole_span()), p.Ever(b, c.whole_span()))), happening=True)
    if type(a) is p.InDirection and type(b) is p.InDirection and first.text and not c.convention.literal_statuses:
        # Nothing is both to the left and to the right, so "cars to the left and right" are the cars on either side.
        shared = replace(a, of=b.of) if first.is_loose else a
        is_corner = {f"{a.direction} {b.direction}", f"{b.direction} {a.direction}"} & p.SECTORS_OF.keys()
        if shared.of == b.of and not is_corner and are_disjoint(shared, b):
            return Predicate(p.Or((shared, b)), each=(Predicate(shared), second))
    if a and b and {a, b} == {p.Event("left of the way"), p.Event("right of the way")}:
        return Predicate(p.Or((a, b)), each=(first, second))
    if a is None or b is None or not (first.happening and second.happening):
        return at_once(c, first, second)
    if c.searching:
        # In a description, "cuts in and brakes" is one episode.
        return Predicate(
            joined(c, a, b, lambda one, two: p.Or((p.Then(one, two, _EPISODE_S, True), conjoined(one, two)))),
            happening=True,
        )
    if c.tokens[0].kind in ("when", "what_time"):
        raise unreadable("Ask when one of the two happens, or join them with “and then”.")
    ever = [how_often("always" if part.negated else "ever", part.needed(), c.whole_span()) for part in (first, second)]
    if p.mentions_other(b):
        return Predicate(of_the_same(a, lambda own: p.And((p.Ever(own, c.whole_span()), ever[1]))), happening=True)
    return Predicate(p.And(tuple(ever)), happening=True)


_EPISODE_S = 5.0


def _is_in_turn(c: Context, first: p.Condition, second: p.Condition) -> bool:
    """What "has been both moving and stopped" was so at two times."""
    if c.searching or c.scope.frames() is None or c.scope.how_often not in (None, "ever", "sometime"):
        return False
    if type(first) is p.InDirection and type(second) is p.InDirection:
        is_corner = {f"{first.direction} {second.direction}", f"{second.direction} {first.direction}"} & {*p.SECTORS_OF}
        is_apart = first.of == second.of and are_disjoint(first, second) and not is_corner
        return is_apart and "there" not in c.kinds and ("both" in c.kinds or c.either(True, False))
    return _rules_out(first, second) or _rules_out(second, first)


def _rules_out(one: p.Condition, other: p.Condition) -> bool:
    def statuses(condition: p.Condition) -> set[p.Condition]:
        parts = condition.conditions if type(condition) is p.And else (condition,)
        return {part for part in parts if type(part) is p.HasStatus}

    match one, other:
        case p.Compare(measure, "<" | "<=", float(most)), p.Compare(same, ">" | ">=", float(least)):
            return measure == same and most <= least
        case p.Not(denied), _:
            return denied == other or denied in statuses(other)
    return bool(statuses(one) and statuses(other)) and statuses(one) != statuses(other)


def are_disjoint(first: p.InDirection, second: p.InDirection) -> bool:
    return set(p.SECTORS_OF[first.direction]).isdisjoint(p.SECTORS_OF[second.direction])


def either(c: Context, first: Predicate, *others: Predicate) -> Predicate:
    if first.negated and not all(other.negated for other in others):
        raise unreadable("“Not … or …” has two readings. Say “neither … nor …”, or put the “not” last.")
    options = tuple(option for part in (first, *others) for option in part.options or (part,))
    condition = p.Or(tuple(option.needed() for option in options))
    return Predicate(condition, options=options, happening=any(option.happening for option in options))


def becomes(condition: p.Condition) -> p.Then:
    return p.Then(p.Not(condition), condition, onset=True)


def ends(condition: p.Condition) -> p.Then:
    return p.Then(condition, p.Not(condition), onset=True)


def step(c: Context, before: p.Condition, after: p.Condition, verb: Token, within_s: float) -> Predicate:
    """A change is over once it is made. What "is leaving" does so just before or after now."""
    is_simple = not verb.text.split()[0].endswith("ing")
    # A search for what enters a lane shows it in that lane.
    made: p.Condition = p.Then(before, after, within_s, onset=not c.searching or type(after) is p.Not)
    if c.is_under_way(is_simple) and not c.searching:
        made = p.Ever(made, p.Span(p.Moment(seconds=-_UNDER_WAY_S), p.Moment(seconds=_UNDER_WAY_S)))
    return Predicate(made, verb.text, happening=is_simple)


_UNDER_WAY_S = 1.0


def how_often(word: str | None, condition: p.Condition, span: p.Span) -> p.Condition:
    timed = p.Always(condition, span) if word in ("always", "not always", "throughout") else p.Ever(condition, span)
    return p.Not(timed) if word in ("never", "not always") else timed


def in_all_frames(condition: p.Condition | None, span: p.Span) -> p.Condition:
    """Unlike "always", this is not so of an object that is missing from some."""
    return p.Compare(p.Timing("frame count", condition, span), "==", p.Of(p.EGO, p.Timing("frame count", span=span)))


def at_its_own_time(predicate: Predicate, scope: Scope) -> Predicate:
    span = scope.own_span()
    if span is None:
        return predicate
    if predicate.ranking is not None:
        if span.first != span.last or predicate.ranking.how_many > 1 or predicate.condition is not None:
            raise unreadable(f"Say in which frame it is {predicate.text}.")
        return replace(predicate, ranking=predicate.ranking._replace(at=span.first))
    if predicate.condition is None and scope.entire:
        return Predicate(in_all_frames(None, span))
    if predicate.condition is None:
        return Predicate(
            p.Compare(p.Timing("frame count", span=span), "==" if scope.how_often == "never" else ">", 0.0)
        )
    if scope.entire and scope.how_often is None and span != p.WHOLE_SCENE:
        return Predicate(in_all_frames(predicate.condition, span))
    word = scope.how_often or ("always" if scope.entire or (predicate.negated and span.first != span.last) else "ever")
    return Predicate(how_often(word, predicate.condition, span))
