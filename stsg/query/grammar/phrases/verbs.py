"""The registry's predicates and relations, as what is said of an object."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.idioms import SYMMETRIC
from stsg.query.grammar.lexicon import Verb
from stsg.query.grammar.meanings import ANYONE, EGO_PHRASE, Context, Phrase, Predicate
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once, bounded, either, ends, of_the_same, to_so_many
from stsg.query.grammar.phrases.directions import near
from stsg.query.grammar.phrases.limits import (
    Range,
    measured,
    measured_within,
    on_course,
    pace,
    than_quantity,
)
from stsg.query.grammar.phrases.nouns import described
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.nouns import ROAD_USERS
from stsg.query.words.registry import find

_ACROSS = ("moves left", "moves right")
_ENDS: tuple[p.Comparison, ...] = ("<=", ">=")


def event(c: Context, word: Token, to: p.Objects | None = None) -> Predicate:
    verb, said_alone = word.value, to is None
    if to is None and verb.name == "crosses":
        # With no object, what one crosses is the road.
        verb = verb._replace(name="crosses the road")
    if to is None and verb.name == "passes" and not c.searching and c.origin is p.EGO:
        verb = verb._replace(name="goes by")
    defined = find("predicate", verb.name)
    if not defined.between_two:
        to = p.EGO
    elif verb.target:
        to = p.EGO if verb.target == "ego" else c.it().reference()
    elif to is None:
        to = ANYONE if defined.implies == "anyone" and c.origin is p.EGO else c.origin
    under_way = bool(defined.under_way_s) and c.is_under_way(verb.is_simple)
    done: p.Condition = p.Event(verb.name, to, under_way)
    if verb.name in _ACROSS and said_alone and word.text.startswith("cross"):
        # One who walks that way along the pavement crosses nothing.
        done = p.And((done, p.Or((p.Not(p.IsClass(("pedestrian",))), p.Event("crosses the road")))))
    c.latest_deed = Predicate(done, word.text, happening=verb.is_simple)
    return c.latest_deed


def check_object(verb: Token, to: Phrase | None) -> None:
    if verb.value.name == "yields to" and to and to.classes and set(to.classes).isdisjoint((*ROAD_USERS, "ego")):
        raise unreadable(f"One yields only to road users. Ask whether it slows down near the {to.text}.")


def as_object_of(verb: Token, to: Phrase | None) -> Phrase | None:
    is_a_drivers = find("relation", verb.value.name).driving or verb.value.name in ("passes", "yields to")
    return to.as_any_road_user() if to and is_a_drivers else to


def relation(c: Context, word: Token, to: Phrase | None, *, converse: bool = False) -> Predicate:
    if to is None and not converse:
        return event(c, word)
    if to is not None and to.fixed is p.EGO and word.value.name == "passes" and not converse and c.antecedent:
        # A bus that has crossed in front of me may or may not have "passed me".
        word = replace(word, value=word.value._replace(name=c.either("passes", "goes by")))
    said, to = event(c, word, p.EGO), as_object_of(word, to)
    check_object(word, to)
    if (
        to is not None
        and to.determiner in ("number", "all")
        and find("relation", word.value.name).under_way_s
        and (word.value.is_simple or not c.searching)
    ):
        # It passes them one by one, and not all in one frame.
        condition = to_so_many(c, to, lambda of: p.Ever(_to(said, of), c.whole_span()), converse=converse)
        return replace(said, condition=p.rewritten(condition, lambda node: _over(node, c.whole_span())))
    if to is not None and to.text == "each other" and word.value.name not in SYMMETRIC:
        mutual = p.And((_to(said, p.OTHER), p.Related(p.OTHER, _to(said, p.OTHER), converse=True)))
        return replace(said, condition=p.Related(to.select(), mutual))
    done = to_so_many(c, to or Phrase(fixed=ANYONE), lambda of: _to(said, of), converse=converse)
    if word.text.endswith(" from between") and not c.searching:
        # One who walks along the pavement also comes into sight between the parked cars.
        done = p.And((done, p.OnMap("road")))
    return replace(said, condition=done)


def _to(said: Predicate, of: p.Objects) -> p.Event:
    if type(said.condition) is not p.Event:
        raise unreadable(f"“{said.text}” takes no object here.")
    return replace(said.condition, to=of)


def _over(node: p.Node, span: p.Span) -> p.Node:
    is_ever = type(node) is p.Related and type(node.condition) is p.Ever
    return replace(node, condition=node.condition.condition, span=span) if is_ever else node  # type: ignore[attr-defined]


def done_by(c: Context, word: Token, agent: Phrase | None = None) -> Predicate:
    return relation(c, word, agent, converse=True)


rule("verb", "EVENT|RELATION")(event)
rule("adjective", "EVENT|RELATION", cost=1)(lambda c, word: replace(event(c, word), happening=False))


@rule("verb", "=appear <place>", cost=-0.05)
def appears(c: Context, word: Token, place: Predicate | None) -> Predicate:
    """ "Appears within 15 m" may be where it comes into view, or just where it is. In a description it is the first."""
    there, span = place or Predicate(text="visible"), c.scope.span
    is_after_some_time = (
        span is not None and span.first != p.START and (span.last == p.END or c.scope.tense == "perfect")
    )
    if word.value == "arrives" and place is None and is_after_some_time and c.kinds.isdisjoint(("first", "last")):
        # What "appears after frame 5" was not there before.
        return Predicate(p.Event("appears"), word.text, happening=True)
    if word.value != "arrives" or not (c.searching or (there.condition is not None and c.either(False, True))):
        return there
    return at_once(c, Predicate(p.Event("appears"), word.text, happening=True), there)


@rule("verb", "just_now EVENT|RELATION|PASSIVE")
def _in_that_instant(c: Context, word: Token, to: Phrase | None = None) -> Predicate:
    """ "Is just cutting in" holds only in the frame in which it does."""
    if word.value.is_simple:
        if not word.value.is_past or c.searching or not c.scope.is_unstated:
            raise unreadable(f"Say how recently, as in “{word.text} in the last 2 seconds”.")
        c.scope.span, c.scope.tense = p.Span(p.Moment(seconds=-c.default("just")), p.NOW), None
        return relation(c, word, to, converse=word.kind == "PASSIVE")
    instant = replace(word, value=word.value._replace(is_simple=True))
    return replace(relation(c, instant, to, converse=word.kind == "PASSIVE"), happening=False)


rule("transitive", "just_now RELATION <np>", "just_now PASSIVE by <np>")(_in_that_instant)
rule("verb", "start|begin", cost=1)(lambda c: Predicate(p.Event("starts"), "start", happening=True))
rule("verb", "RELATION ego", cost=-0.01)(lambda c, word: event(c, word, p.EGO))
# A place after this belongs to its object: "approaching the bus on my left".
rule("transitive", "RELATION <np>", "RELATION <another_of_them>")(relation)
rule("transitive", "PASSIVE|RELATION by <np>", cost=-0.1)(done_by)
rule("verb", "PASSIVE")(done_by)
rule("verb", "do|be|have ego RELATION", "do ego have to RELATION")(lambda c, word: done_by(c, word, EGO_PHRASE))
rule("done_to", "<np> be|have? RELATION")(lambda c, agent, word: done_by(c, word, agent))


@rule("verb", "MAKE a|any? DEED")
def _makes(c: Context, verb: Token, deed: Token) -> Predicate:
    return event(c, replace(deed, value=deed.value._replace(is_simple=not verb.text.endswith("ing"))))


rule("place", "during a|the|any|my|its? DEED", "in|through a DEED")(
    lambda c, deed: event(c, replace(deed, value=deed.value._replace(is_simple=False)))
)


@rule("verb", "start|begin to|a|its|my? EVENT|RELATION|DEED", cost=0.1)
def _begins(c: Context, word: Token, to: Phrase | None = None) -> Predicate:
    said = relation(c, replace(word, value=word.value._replace(is_simple=True)), to)
    if find("predicate", said.condition.name if type(said.condition) is p.Event else word.value.name).under_way_s:
        return said
    onset = of_the_same(said.needed(), lambda own: p.And((own, p.Then(p.Not(own), own, onset=not c.searching))))
    return replace(said, condition=onset)


rule("transitive", "start|begin to? RELATION <np>")(_begins)


@rule("verb", "cease EVENT|RELATION")
@rule("transitive", "cease RELATION <np>")
def _ceases(c: Context, word: Token, to: Phrase | None = None) -> Predicate:
    said = relation(c, word, to).needed()
    return Predicate(of_the_same(said, ends), word.text, happening=True)


rule("adjective", "a? DEED", cost=1)(lambda c, deed: Predicate(p.Ever(event(c, deed).needed()), deed.text))


rule("transitive", "RELATION and RELATION <np>", cost=-0.1)(
    lambda c, first, second, to: also(relation(c, first, to), lambda of: _to(event(c, second), of))
)


@rule("transitive", "RELATION <np>? or =away <origin>?", "RELATION <np>? or =away from", cost=-0.1)
def _towards_or_away(
    c: Context, word: Token, before: Phrase | None, _: Token, after: Phrase | None = None
) -> Predicate:
    if word.value.name != "heads towards":
        raise unreadable(f"“{word.text} or away” is not a choice.")
    away = Token("RELATION", word.value._replace(name="moves away"), "away")
    return either(c, *[relation(c, each, before or after) for each in (replace(word, text="towards"), away)])


# "Approaching oncoming cars": the second word describes the cars.
rule("transitive", "RELATION <adjective> <nominal>", cost=-1.1)(
    lambda c, word, adjective, phrase: relation(c, word, described(c, adjective, phrase))
)


@rule("transitive", "MAKE|have? a|any? DEED with|of <np>", cost=0.3)
def _deed_with(c: Context, *parts: Any) -> Predicate:
    """ "A near miss with a pedestrian"."""
    deed, other = parts[-2:]
    if not find("predicate", deed.value.name).between_two:
        return at_once(c, event(c, deed), measured_within(c, Range((("<=", c.default("near")),), "m"), other))
    return relation(c, deed, other)


rule("verb", "have a|any? DEED")(event)


@rule("transitive", "RELATION <np> 's? path", cost=-0.1)
def _across_its_path(c: Context, word: Token, other: Phrase) -> Predicate:
    if not word.text.startswith("cross"):
        raise unreadable(f"“{word.text}” does not go with a path.")
    return relation(c, replace(word, value=word.value._replace(name="crosses path")), other)


@rule("transitive", "RELATION or RELATION <np>", cost=-0.1)
def _one_or_the_other(c: Context, first: Token, second: Token, to: Phrase | None) -> Predicate:
    return either(c, *[relation(c, word, to) for word in (first, second)])


@rule("verb", "EVENT at|by|with? <range>", cost=-0.1)
def _to_a_degree(c: Context, word: Token, limits: Range) -> Predicate:
    """ "Accelerating at over 2 m/s²". The number stands in for the word's own threshold."""
    degree = find("predicate", word.value.name).degree
    if (
        word.value.name in ("speeds up", "slows down")
        and limits.unit == "m/s"
        and len(limits.bound) == 2
        and "from" in c.kinds
    ):
        low, high = (
            p.Compare(p.Measure("speed"), sign, bound[1]) for sign, bound in zip(_ENDS, limits.bound, strict=True)
        )
        return Predicate(p.Then(*((low, high) if word.value.name == "speeds up" else (high, low))), happening=True)
    if word.value.name in ("speeds up", "slows down") and limits.unit == "m/s" and "by" in c.kinds:
        return _changes_speed_by(c, word, limits)
    if not degree or limits.unit == "m" or (limits.unit == "m/s" and c.speed_factors != {1.0}):
        return at_once(c, event(c, word), measured_within(c, limits))
    so_much = replace(measured(c, degree, limits), happening=word.value.is_simple)
    return so_much if limits.bound[0][0][0] == ">" else at_once(c, event(c, word), so_much)


def _changes_speed_by(c: Context, word: Token, limits: Range) -> Predicate:
    span = c.scope.span
    if span is None or span == p.WHOLE_SCENE or c.scope.how_often:
        raise unreadable("Say between which two moments.")
    first, last = (p.OverTime("mean", p.Measure("speed"), p.Span(when, when)) for when in (span.first, span.last))
    change = p.Arithmetic("minus", *((last, first) if word.value.name == "speeds up" else (first, last)))
    return Predicate(p.And((p.Compare(change, ">", 0.0), bounded(change, limits.bound))))


rule("verb", "EVENT at|by|with? QUANTITY", cost=0.1)(lambda c, word, q: _at_least(c, word, q))


def _at_least(c: Context, word: Token, quantity: Token) -> Predicate:
    if not find("predicate", word.value.name).degree or quantity.value[1] == "m" or c.speed_factors - {1.0}:
        raise unreadable(f"Say “more than” or “less than” before “{quantity.text}”.")
    return _to_a_degree(c, word, Range(((">=", quantity.value[0]),), quantity.value[1]))


@rule("transitive", "RELATION? <seconds> BEHIND <np>", cost=-0.1)
def _so_long_behind(c: Context, word: Token | None, limits: Range, _: Token, other: Phrase) -> Predicate:
    """ "Following less than 1 s behind a car" is about the headway."""
    if word is not None and word.value.name != "follows":
        raise unreadable(f"“{word.text}” does not go with a time behind.")
    follows = relation(c, Token("RELATION", Verb("follows", False), "following"), other)
    return also(follows, lambda of: bounded(p.Measure("headway", of), limits.bound))


@rule("transitive", "RELATION <np>? at? <range>", "RELATION <np> with <range> of side|room", cost=-0.1)
def _relation_to_a_degree(c: Context, word: Token, to: Phrase | None, limits: Range) -> Predicate:
    """ "Approaching the bus at over 5 m/s" is about the subject's speed or the closing speed, never the bus's."""
    said, degree = relation(c, word, to), find("relation", word.value.name).degree
    name = "distance" if limits.unit == "m" else degree if degree == "closing speed" and c.either(False, True) else ""
    if not name:
        return at_once(c, said, measured_within(c, limits))
    return also(said, lambda of: bounded(p.Measure(name, of), limits.bound))


def also(said: Predicate, relating: Callable[[p.Objects], p.Condition]) -> Predicate:
    """More about the very object that a relation is to."""

    def extend(own: p.Condition) -> p.Condition:
        inner = own.condition if type(own) is p.Related else own
        if type(inner) is not p.Event:
            raise unreadable("This can be said of a relation to one object, or to any of several.")
        return p.And((own, relating(inner.to)))

    return replace(said, condition=of_the_same(said.needed(), extend))


@rule("transitive", "RELATION NEAR <np>", cost=-0.1)
def _passes_near(c: Context, word: Token, how: Token, other: Phrase) -> Predicate:
    limits = near(c, how)
    if word.value.name != "passes":
        return at_once(c, event(c, word), measured_within(c, limits, other))
    return also(relation(c, word, other), lambda of: bounded(p.Measure("distance", of), limits.bound))


@rule("transitive", "RELATION <np>? closely", "closely RELATION <np>?")
def _closely(c: Context, word: Token, to: Phrase | None) -> Predicate:
    limit_m = c.default("very near" if find("relation", word.value.name).under_way_s else "near")
    return also(relation(c, word, to), lambda of: p.Compare(p.Measure("distance", of), "<=", limit_m))


rule("verb", "start|begin? a? PACE EVENT|DEED|MOVE", cost=0.3)(
    lambda c, how, word: pace(c, how) if word.kind == "MOVE" else at_once(c, event(c, word), pace(c, how))
)
rule("verb", "<noun> DEED", cost=0.8)(lambda c, other, deed: _deed_with(c, deed, replace(other, determiner="any")))


@rule(
    "transitive", "RELATION <np> to cease? EVENT|RELATION|go|MOVE", "RELATION <np> to PASSAGE|clear <area>", cost=-0.1
)
def _waits_for(c: Context, word: Token, other: Phrase, *_: object) -> Predicate:
    """ "Waits for a pedestrian to cross"."""
    if word.value.name != "yields to":
        raise unreadable(f"“{word.text} … to …” cannot be read.")
    return relation(c, word, other)


alias("verb_led", "have to <verb_led>")
alias("simple", "have to <verb_led>")
rule("verb", "EVENT|RELATION PACE", cost=0.1)(lambda c, word, how: at_once(c, event(c, word), pace(c, how)))


@rule("transitive", "EVENT past <np>", cost=0.1)
def _past(c: Context, word: Token, other: Phrase) -> Predicate:
    """ "Accelerating past a bus"."""
    passes = Token("RELATION", word.value._replace(name="passes"), "past")
    if word.value.name not in ("speeds up", "reverses"):
        raise unreadable(f"“{word.text} past” may mean beyond it, or passing it.")
    return at_once(c, event(c, word), relation(c, passes, other))


rule("myself", "ego")(lambda c: EGO_PHRASE)


@rule("verb", "collide|hit", cost=0.1)
@rule("transitive", "collide|hit with? <np> <seconds>? unchanged?")
@rule("verb", "do <myself> collide|hit with? <seconds>? unchanged?")
def collides(c: Context, other: Phrase | None = None, limits: Range | None = None) -> Predicate:
    """What "will" collide is on course to, whatever the recording goes on to show."""
    scope, other = c.scope, other.as_any_road_user() if other else Phrase(fixed=ANYTHING_AT_ALL)
    if scope.tense != "future" and "unchanged" not in c.kinds:
        if limits is not None:
            raise unreadable("Ask whether it “will” or “would” collide within that time.")
        touches = to_so_many(c, other, lambda to: p.Compare(p.Measure("distance", to), "<=", 0.0))
        return Predicate(touches, "collide", happening=True)
    horizon = scope.span.last if scope.span and scope.span.first == p.NOW else scope.moment
    if horizon is not None and horizon.base == "now" and horizon.seconds > 0 and limits is None:
        limits, scope.span, scope.moment = Range((("<=", horizon.seconds),), "s"), None, None
    scope.tense = None
    return on_course(c, other, limits)


ANYTHING_AT_ALL = p.Select()


@rule("transitive", "RELATION <np>? or COMPARATIVE <origin>?", cost=-0.1)
def _closer_or_farther(c: Context, first: Token, before: Phrase | None, word: Token, after: Phrase | None) -> Predicate:
    if word.value[0] != "distance":
        raise unreadable(f"“{first.text} or {word.text}” is not a choice.")
    other = first.value._replace(name="gets closer" if word.value[1] == "<" else "recedes")
    shortened = replace(first, text=first.text.removeprefix("getting "))
    return _one_or_the_other(c, shortened, Token("RELATION", other, word.text), before or after)


@rule("verb", "RELATION <np>? than QUANTITY away? <origin>?")
def _gets_closer_than(
    c: Context, word: Token, before: Phrase | None, quantity: Token, after: Phrase | None
) -> Predicate:
    if word.value.name not in ("gets closer", "recedes", "moves away"):
        raise unreadable(f"“{word.text} than” cannot be read.")
    comparative = Token("COMPARATIVE", ("distance", "<" if word.value.name == "gets closer" else ">"), word.text)
    is_a_deed = word.value.is_simple and not c.searching and c.convention.everyday
    return replace(than_quantity(c, None, comparative, before, quantity, after), happening=is_a_deed)
