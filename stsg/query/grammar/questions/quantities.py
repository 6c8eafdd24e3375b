"""Questions that ask for a measure: how far, how fast, how big, and how far something travels."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.idioms import in_corridor
from stsg.query.grammar.meanings import (
    EGO_PHRASE,
    Context,
    Phrase,
    Predicate,
    Quantity,
    Question,
    Ranking,
    is_between_two,
)
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.determiners import as_lead
from stsg.query.grammar.phrases.nouns import ANYTHING, extreme_of, modified
from stsg.query.grammar.phrases.verbs import event, relation
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING, WALKING, Noun
from stsg.query.units import UNITS
from stsg.query.words.registry import find
from stsg.scene.taxonomy import VEHICLES

# What "how far" or "how close" asks for: a measure, and its extreme where the question spans time.
How = tuple[str, p.Reduction]
_DISTANCE = p.Measure("distance")
_TO_ANYTHING = ("time to collision", "braking needed", "post-encroachment time")
_TO_THE_LEAD = ("headway", "following distance")
LEAD_PHRASE = Phrase(
    (Noun(VEHICLES),), determiner="the", where=(p.Event("directly ahead"),), ranking=Ranking(_DISTANCE, "min")
)
_ALONGSIDE_M = 2.0
_SIZES = ("length", "width", "height", "volume")


def measured(
    c: Context,
    name: str,
    subject: Phrase,
    to: Phrase | None = None,
    extreme: p.Reduction | None = None,
    *,
    ever: bool = False,
) -> Quantity:
    """The measure of one object, or its extreme over several objects, over time, or both."""
    is_ahead = any(part == p.Event("directly ahead") for each in (subject, to) if each for part in each.where)
    if name == "distance" and c.scope.unit == "s" and is_ahead:
        name = "headway"
    # "What was the least gap?" is about more than this frame, and so is the least of one's own headway.
    is_of_a_while = c.scope.tense == "past" or (name in _TO_THE_LEAD and subject.fixed is p.EGO)
    ever |= bool(extreme) and is_of_a_while and c.scope.is_unstated and c.convention.everyday
    subject, measure = _subject_and_measure(c, name, subject, to, over_time=bool(extreme))
    if subject.determiner in ("no", "number", "most"):
        raise unreadable(f"Say which objects' {name} you mean.")
    if extreme == "max" and name == "distance" and "between" in c.kinds and not isinstance(measure.to, p.SINGLE_OBJECT):
        raise unreadable("A distance to any of several is to the nearest. Name one object to measure from.")
    ranking = subject.ranking
    is_picked_now = (
        c.scope.keeps_now
        or (c.scope.now and c.scope.span is not None)
        or {"when", "it"} <= c.kinds
        or (c.introduced and c.introduced.ranking and c.introduced.is_single)
    )
    is_of_its_rank = (
        ranking and ranking.at == p.NOW and not is_picked_now and ranking[:1] + ranking[2:4] == (measure, 1, 1)
    )
    is_ranked_by_it = ranking and is_of_its_rank and extreme in (None, ranking.pick)
    if subject.otherwise is not None and not (extreme or c.scope.frames()):
        # "The bus ahead" need not be in the corridor.
        is_ranked_by_it = False
    # The distance of the nearest car is the least distance of any car, also where two cars tie. But "how close does
    # the nearest car get" may follow the one that is nearest now.
    if ranking and is_ranked_by_it and (not ever or c.scope.span or c.either(True, False)):
        subject, extreme = replace(subject, ranking=None, determiner="any"), ranking.pick
    elif (
        ranking
        and extreme
        and is_of_its_rank
        and not is_ranked_by_it
        and not c.scope.now
        and (c.scope.span or c.either(True, False))
    ):
        # "The mean distance to the nearest car" is to whichever is nearest in each frame.
        in_frame = p.Of(replace(subject, ranking=None, determiner="any").select(), measure, ranking.pick)
        return lambda scope: p.OverTime(extreme, in_frame, scope.period())
    elif ranking and ranking.how_many > 1 and not extreme:
        raise unreadable(f"Ask for the {name} of one object at a time, or for the mean of several.")

    def under(scope: Scope) -> p.Number:
        if subject.is_single or (subject.determiner == "bare" and not subject.plural and not extreme):
            value = p.Of(subject.one(), measure)
            span = scope.plain_frames(whole_by_default=bool(extreme))
            if extreme and span is None and name not in _SIZES:
                # The frame that is named picks the object: "the top speed of the car that is nearest now".
                is_picked = scope.in_scene or (subject.fixed is None and not c.kinds.isdisjoint(("that", "which")))
                span = p.WHOLE_SCENE if is_picked or c.either(True, False) else None
            if not extreme and name not in _SIZES and not (span and span.first == span.last):
                scope.only_one_frame()
            return value if span is None else p.OverTime(extreme or "mean", value, span)
        # "How close are the barriers?" is about the nearest, and "how fast is the traffic?" about the mean.
        of_several = (
            find("measure", name).nearest if is_between_two(name) else "mean" if "traffic" in subject.text else None
        )
        if (reduce := extreme or of_several) is None or (not extreme and subject.determiner == "all"):
            raise unreadable(f"Ask for the {name} of one object, or for the minimum, maximum or mean of several.")
        value = p.Of(subject.select(*[MOVING] * (not extreme and reduce == "mean")), measure, reduce)
        span = scope.plain_frames(whole_by_default=ever or (scope.in_scene and not ranking and bool(extreme)))
        if name == "sideways distance" and reduce == "min" and any("clearance" in token.text for token in c.tokens):
            value = _clearance(value, measure, over_time=span is not None)
        return value if span is None else p.OverTime(reduce, value, span)

    return under


def _clearance(least: p.Of, sideways: p.Measure, *, over_time: bool) -> p.Of:
    """A car far down the road may be right in line with me. A clearance is to one alongside, or else to the nearest."""
    if over_time:
        alongside = p.Compare(replace(sideways, name="lengthwise distance"), "<=", _ALONGSIDE_M)
        return replace(least, of=p.Select(where=(alongside,), among=least.of))
    return replace(least, of=p.Rank(least.of, replace(sideways, name="distance"), "min"))


def each_measured(
    c: Context, name: str, subject: Phrase, to: Phrase | None, extreme: p.Reduction | None = None
) -> Callable[[Scope], p.Listing]:
    if subject.determiner in ("no", "number", "most") or (to and not is_between_two(name)):
        raise unreadable(f"Say which objects' {name} you mean.")
    measure = p.Measure(name, to.reference() if to else p.EGO)
    first: Any = find("measure", name).nearest if is_between_two(name) else "max"

    def under(scope: Scope) -> p.Listing:
        if extreme is None:
            scope.only_one_frame()
            return p.Listing(subject.select(), measure, first)
        return p.Listing(subject.select(), p.OverTime(extreme, measure, scope.period()), first, scope.period())

    return under


def _subject_and_measure(
    c: Context, name: str, subject: Phrase, to: Phrase | None, *, over_time: bool
) -> tuple[Phrase, p.Measure]:
    if to is None:
        if name in _TO_THE_LEAD and subject.fixed is p.EGO:
            # Over time, it is to whichever is ahead.
            is_now = c.scope.frames() is None and not (c.scope.asks_about_time or over_time)
            return LEAD_PHRASE if is_now else replace(LEAD_PHRASE, determiner="any", ranking=None), p.Measure(name)
        if name in _TO_ANYTHING and subject.fixed is p.EGO:
            return replace(ANYTHING, determiner="any"), p.Measure(name)
        if name == "relative heading" and subject.fixed is p.EGO:
            return subject, p.Measure("map heading")
        if is_between_two(name) and subject.fixed is p.EGO:
            raise unreadable(f"Say which object the {name} is to.")
        return subject, p.Measure(name)
    if not is_between_two(name):
        raise unreadable(f"{name.capitalize()} is not measured from another object.")
    # Measures between two are asked of either, so the ego or the plainer phrase can be the reference.
    is_plain = subject.is_single and not subject.ranking
    if subject.fixed is p.EGO or (is_plain and to.fixed is not p.EGO and (to.ranking or not to.is_single)):
        subject, to = to, subject
    if subject.fixed is p.EGO or (subject.is_single and to.is_single and subject.one() == to.one()):
        raise unreadable(f"Say which object the {name} is to.")
    measure, ranking = p.Measure(name, to.reference()), subject.ranking
    if ranking and ranking.by == _DISTANCE and [token.kind for token in c.tokens[-3:]] == ["CLASS", "to", "it"]:
        subject = replace(subject, ranking=ranking._replace(by=p.Measure("distance", measure.to)))
    elif (
        name == "distance"
        and ranking
        and not (to.ranking or ranking.origin_is_stated)
        and ranking.by == _DISTANCE != measure
    ):
        # "From the bus to the nearest car": nearest to the bus, or to the ego?
        subject = replace(subject, ranking=c.either(ranking._replace(by=measure), ranking))
    return subject, measure


# "The speed of the bus"

alias("extreme", "EXTREME|SUPERLATIVE")
alias("of_object", "of|for|to|from|with|among|by|over <np>", "get|appear by|for|to <np>", "get|appear of <np>")
rule("reached", "that? <np> do|have? [reaches] away? <origin>?")(lambda c, subject, to: (subject, to))
rule("reached", "at which <np> be appear|visible")(lambda c, subject: (subject, None))
alias("reaches", "get|go|be|have|hit", "[travels]")


@rule(
    "quantity",
    "the? <extreme>? MEASURE <of_object> <distance_from>?",
    "the? <extreme>? MEASURE get|appear? between <np> and <np>",
)
def _named(c: Context, word: Token | None, name: Token, subject: Phrase, to: Phrase | None = None) -> Quantity:
    # There is only one car ahead at a time, so its smallest gap is one over time.
    is_of_a_lead = any(each and each.ranking and each.ranking.origin_is_stated and each.where for each in (subject, to))
    ever = word is not None and (
        word.text in ("top", "peak") or not c.kinds.isdisjoint(("get", "appear")) or is_of_a_lead
    )
    is_between_others = to is not None and "between" in c.kinds and p.EGO not in (subject.fixed, to.fixed)
    if word and extreme_of(word) == "min" and is_between_others and not ever and c.scope.is_unstated:
        ever = c.convention.everyday and c.either(True, False)
    return measured(c, name.value, subject, to, extreme_of(word) if word else None, ever=ever)


@rule("quantity", "the? MEASURE <of_object> relative <np>", cost=-1.2)
def _relative_to(c: Context, name: Token, subject: Phrase, to: Phrase) -> Quantity:
    return measured(c, "relative speed" if name.value == "speed" else name.value, subject, to)


@rule("quantity", "<owner> <extreme>? MEASURE <distance_from>?")
@rule("quantity", "<np> <extreme>? MEASURE <distance_from>?", cost=0.3)
def _owned(c: Context, owner: Phrase, word: Token | None, name: Token, to: Phrase | None) -> Quantity:
    return _named(c, word, name, owner, to)


rule("quantity", "the? EXTREME <np> MEASURE <distance_from>?")(
    lambda c, word, who, name, to: _named(c, word, name, who, to)
)
rule("quantity", "the? EXTREME <np> to? <np> MEASURE", cost=0.1)(
    lambda c, word, a, b, name: _named(c, word, name, a, b)
)
rule("quantity", "the? <np> to <np> MEASURE", cost=0.3)(lambda c, a, b, name: _named(c, None, name, a, b))
rule("quantity", "the? <extreme>? MEASURE <np> <distance_from>?", cost=0.4)(_named)


@rule("quantity", "the? <extreme>? MEASURE", cost=0.5)
def _unowned(c: Context, word: Token | None, name: Token) -> Quantity:
    if name.value == "length" and word is None and (c.scope.in_scene or c.scope.span):
        return lambda scope: p.Timing("duration", span=scope.period())
    if not is_between_two(name.value) and name.value not in _SIZES:
        return _named(c, word, name, EGO_PHRASE)
    if word is None and name.text == "gap":
        return measured(c, "distance", LEAD_PHRASE)
    if name.value in _TO_THE_LEAD or (word is None and name.value in _TO_ANYTHING):
        return _named(c, word, name, EGO_PHRASE)
    if word is None or not is_between_two(name.value):
        raise unreadable(f"Say which object's {name.text}.")
    return _named(c, word, name, replace(ANYTHING, determiner="any"))


@rule(
    "quantity",
    "the? closest_approach of|by|to|with|from|for <np> <distance_from>?",
    "the? closest_approach between <np> and <np>",
    "<np> closest_approach <distance_from>?",
    "<owner> closest_approach <distance_from>?",
)
def _closest_approach(c: Context, subject: Phrase, to: Phrase | None) -> Quantity:
    return measured(c, "distance", subject, to, "min", ever=True)


@rule("quantity", "the? <extreme> MOVE MEASURE of|for|among <np>")
def _of_those_that_move(c: Context, word: Token, verb: Token, name: Token, subject: Phrase) -> Quantity:
    """ "The average walking speed" leaves out those who stand."""
    if subject.is_single:
        moving = p.Every(subject.one(), subject.fit(verb.value))
        return lambda scope: _named(c, word, name, subject)(scope.during(only_while=moving))
    return _named(c, word, name, modified(c, subject, [Predicate(verb.value)]))


@rule("quantity", "the? <extreme> MOVE MEASURE <place>?", cost=0.2)
def _of_those_there(c: Context, word: Token, verb: Token, name: Token, place: Predicate | None) -> Quantity:
    if verb.value != WALKING and place is None:
        return _of_those_that_move(c, word, verb, name, EGO_PHRASE)
    movers = Phrase((Noun(("pedestrian",) if verb.value == WALKING else VEHICLES),), plural=True)
    return _of_those_that_move(c, word, verb, name, modified(c, movers, [place] if place else None))


@rule("quantity", "the <extreme> MEASURE in|on <zone>", cost=0.3)
def _of_the_traffic_there(c: Context, word: Token, name: Token, zone: Token) -> Quantity:
    if not zone.value.name.endswith("lane") or name.value != "speed":
        raise unreadable(f"Say which object's {name.text}.")
    return _named(c, word, name, Phrase((Noun(VEHICLES),), plural=True, where=(event(c, zone).needed(),)))


rule("quantity", "MEASURE EXTREME", cost=0.5)(lambda c, name, word: _unowned(c, word, name))

# "How fast is the bus going?"

rule("how", "HOW")(lambda c, word: word.value)
rule("how", "how_far away?")(lambda c: ("distance", "max"))
rule("how", "at? what MEASURE", "many MEASURE")(lambda c, word: (word.value, "max"))
alias("travels", "go|cover|riding", "MOVE")
alias("goes", "be? [travels] at?", "be? doing|away|at", "be", "away be", "have")


@rule("how", "many UNIT away?")
def _how_many_units(c: Context, unit: Token) -> How:
    c.scope.unit = unit.value
    return "speed" if UNITS[unit.value][0] == "m/s" else "distance", "max"


rule("how", "many UNIT SIZE")(lambda c, unit, size: (size.value, _how_many_units(c, unit)[1]))


@rule("question", "<how> <origin>? [auxiliary]? <np> [goes]? <origin>? be?", cost=0.01)
def _how(c: Context, how: How, before: Phrase | None, subject: Phrase, after: Phrase | None) -> Question:
    if before and after:
        raise unreadable("The distance is measured from two different objects.")
    is_each = subject.determiner == "all" or (subject.ranking and subject.ranking.how_many > 1)
    is_several = subject.plural and "traffic" not in subject.text and (how[0] != "distance" or c.refers_back)
    if (is_each or is_several) and c.scope.frames() is None:
        return each_measured(c, how[0], subject, before or after)
    over_time = c.scope.frames() is not None and how != ("distance", "max") and not subject.ranking
    # "How fast do I go during the clip?" may ask for the top speed or for the mean.
    extreme = (how[1] if c.scope.how_often or how[0] == "distance" else c.either(how[1], "mean")) if over_time else None
    return measured(c, how[0], subject, before or after, extreme)


@rule(
    "question",
    "<how> be? it? be? to <np>",
    "<how> be? it be? from <np> to <np>",
    "<how> apart be? <np> and <np>",
    "<how> be <np> and <np> apart",
    "<how> be? there|it? between <np> and <np>",
    "<how> separate <np> and|from <np>",
    cost=-0.05,
)
def _how_between(c: Context, how: How, first: Phrase, second: Phrase | None = None) -> Quantity:
    return measured(c, how[0], first, second)


@rule("quantity", "the? <extreme> MEASURE <reached>")
@rule("question", "what <extreme> MEASURE be|do <reached>", "what <extreme> MEASURE be get by <reached_by>")
def _what_extreme(c: Context, word: Token, name: Token, who: tuple[Phrase, Phrase | None]) -> Quantity:
    if name.value == "distance" and who[1] is None and c.tokens[-1].kind in ("MOVE", "cover", "go"):
        return _farthest_travelled(who[0], word)
    return measured(c, name.value, who[0], who[1], extreme_of(word), ever=True)


rule("quantity", "the? SUPERLATIVE <reached>", cost=0.5)(
    lambda c, word, who: _what_extreme(c, word, Token("MEASURE", word.value[0], ""), who)
)
rule("reached_by", "<np>")(lambda c, subject: (subject, None))
rule("question", "<np> be? <how> <origin>?")(lambda c, subject, how, to: measured(c, how[0], subject, to))
rule("question", "<how> [auxiliary]? <np> [goes]? on|at EXTREME")(
    lambda c, how, who, word: measured(c, how[0], who, None, word.value)
)
rule("question", "on EXTREME <how> [auxiliary]? <np> [goes]?")(
    lambda c, word, how, who: measured(c, how[0], who, None, word.value)
)
rule("question", "<how> [auxiliary]? <np> [reaches]? <origin>? at the|its|my? SUPERLATIVE")(
    lambda c, how, subject, to, word: _at_its_most(c, how, subject, to, word)
)


def _at_its_most(c: Context, how: How, subject: Phrase, to: Phrase | None, word: Token) -> Quantity:
    if word.value[0] != how[0]:
        raise unreadable(f"Ask “… when it is {word.text}”.")
    return measured(c, how[0], subject, to, word.value[1], ever=True)


@rule("question", "<how> <origin>? [auxiliary]? <np> get away? <origin>?")
def _how_much_at_most(c: Context, how: How, before: Phrase | None, subject: Phrase, after: Phrase | None) -> Quantity:
    if how[0] == "distance" and subject.fixed is p.EGO and not (before or after):
        return _travelled(subject)
    return measured(c, how[0], subject, before or after, how[1], ever=True)


@rule("question", "how_far <direction> be <np>")
def _how_far_that_way(c: Context, direction: Predicate, subject: Phrase) -> Quantity:
    there = direction.condition
    if type(there) is not p.InDirection or there.direction not in ("front", "back", "left", "right"):
        raise unreadable("Ask how far it is ahead, behind, to the left or to the right.")
    origin = None if there.of is p.EGO else Phrase(fixed=there.of)
    is_sideways = there.direction in ("left", "right")
    if subject.ranking and not is_sideways:
        subject = modified(c, subject, [direction])
    elif subject.fixed is p.EGO or subject.fixed is not None or subject.ranking:
        # It must be there at all.
        side = p.Event(f"{there.direction} flank", there.of) if is_sideways else there
        subject = replace(subject, fixed=p.The(p.Select(where=(side,), among=subject.one())), ranking=None)
    else:
        subject = modified(c, subject, [direction])
        subject = as_lead(subject) if c.convention.everyday and not subject.plural else subject
    return measured(c, "sideways distance" if is_sideways else "distance", subject, origin)


rule("question", "how_long be <np>", "how_long <np> be?", cost=-0.1)(lambda c, subject: _how_long(c, subject))
rule(
    "question",
    "how_long until|before ego do? =get|collide|hit with|to? <np> unchanged?",
    "how_long until|before <np> do? =get|collide|hit with|to? ego unchanged?",
)(lambda c, *parts: _time_until(c, *sorted(parts, key=lambda part: type(part) is Token)))


def _time_until(c: Context, subject: Phrase, verb: Token) -> Quantity:
    c.scope.tense = None
    return measured(c, "time to reach" if verb.kind == "get" else "time to collision", subject)


@rule("question", "many room|side do ego have|be <direction>", "many room|side be there? <direction>")
def _room(c: Context, way: Predicate) -> Quantity:
    """To the nearest thing beside the ego, or in its corridor."""
    match way.condition:
        case p.InDirection("front" | "back", p.Ego()) as there:
            near = (in_corridor(there),)
        case p.InDirection("left" | "right" as side, p.Ego()) | p.Event("left of the way" | "right of the way" as side):
            near = (
                p.Event(f"{side.split()[0]} flank"),
                p.Compare(p.Measure("lengthwise distance"), "<=", _ALONGSIDE_M),
            )  # type: ignore[assignment]
        case _:
            raise unreadable("Ask how much room there is ahead, behind, to the left or to the right.")
    return measured(c, "distance", replace(ANYTHING, determiner="any", where=near), None, "min")


@rule("question", "many MEASURE do ego have <direction>", "many MEASURE be there <direction>")
@rule("quantity", "the MEASURE <direction>", cost=0.6)
def _gap_that_way(c: Context, name: Token, way: Predicate) -> Quantity:
    if name.text not in ("gap", "clearance"):
        raise unreadable(f"Say which object's {name.text}.")
    return _room(c, way)


@rule("quantity", "the? MEASURE between <np>", cost=0.3)
def _between_the_two(c: Context, name: Token, both: Phrase) -> Quantity:
    """ "The gap between the two nearest cars"."""
    if both.ranking is None or both.ranking.how_many != 2:
        raise unreadable("“Between” needs two objects.")
    first, second = (
        replace(both, plural=False, ranking=both.ranking._replace(place=place, how_many=1, origin_is_stated=True))
        for place in (1, 2)
    )
    return measured(c, name.value, first, second)


@rule("quantity", "the? <extreme> MEASURE between any? NUM? <head>", cost=0.2)
def _between_any_two(c: Context, word: Token, name: Token, two: Token | None, kind: Phrase) -> Quantity:
    if not kind.plural or kind.each_noun or (two and two.value != 2):
        raise unreadable("“Between” needs two objects.")
    each = replace(kind, determiner="any")
    return measured(c, name.value, each, each, extreme_of(word))


rule("question", "<how> apart be <np>")(lambda c, how, both: _between_the_two(c, Token("MEASURE", how[0], ""), both))


@rule("question", "<passing_gap> when|while|as ego? be? RELATION <np>", cost=-0.5)
def _in_passing(c: Context, name: str, verb: Token, other: Phrase) -> Question:
    """ "How much room did I leave when passing the cyclist?" """
    if not is_between_two(name):
        done = p.Timing("first frame", p.Every(p.EGO, relation(c, verb, other).needed()))
        return lambda scope: p.At(p.Moment(done), p.Of(p.EGO, p.Measure(name)))
    if verb.value.name not in ("passes", "overtakes"):
        raise unreadable(f"Say which object the {name} is to.")
    passed = p.Related(p.EGO, p.Event(verb.value.name, p.OTHER), converse=True)
    value = p.Of(p.Select(where=(passed,), among=other.reference()), p.Measure(name), "min")
    return lambda scope: p.OverTime("min", value, scope.period())


rule("passing_gap", "many room|side do ego PASSAGE|list|have", "many room|side be there")(lambda c, *_: "distance")


@rule("passing_gap", "[what_is]? the|my? MEASURE", "many MEASURE do ego PASSAGE|list|have")
def _passing_gap(c: Context, name: Token, *_: Token | None) -> str:
    return name.value


@rule("question", "many room|side do <np> PASSAGE|list to|for? <np>")
def _room_left(c: Context, subject: Phrase, _: Token, other: Phrase) -> Quantity:
    return measured(c, "distance", other, None if subject.fixed is p.EGO else subject, "min", ever=True)


@rule("question", "many MEASURE do ego PASSAGE|list to|for? <np>")
def _margin_left(c: Context, name: Token, _: Token, other: Phrase) -> Quantity:
    return measured(c, name.value, other, None, "min", ever=True)


rule("question", "many room|side do <np> PASSAGE", "many room|side be <np> PASSAGE ego?", cost=0.1)(
    lambda c, subject, _: measured(c, "distance", LEAD_PHRASE if subject.fixed is p.EGO else subject)
)
rule(
    "question",
    "many room|side be there? on either|both|all side [from_ego]?",
    "many room|side do ego have on either|both side",
    cost=-0.3,
)(
    lambda c: (
        lambda scope: p.Several(tuple(_room(c, Predicate(p.InDirection(side)))(scope) for side in ("left", "right")))
    )
)
rule("question", "how_far do <np> [travels] while|when <verb_led>", cost=-0.2)(
    lambda c, subject, said: (
        lambda scope: _travelled(subject)(scope.during(only_while=p.Every(subject.one(), subject.fit(said.needed()))))
    )
)
rule("question", "many MEASURE do ego have to|from <np>")(lambda c, name, to: measured(c, name.value, to))
rule("question", "many room|side do ego have to|from <np>", cost=0.1)(lambda c, to: measured(c, "distance", to))
rule("question", "many room|side be there? between <np> and <np>")(lambda c, a, b: measured(c, "distance", a, b))


def _how_long(c: Context, subject: Phrase) -> Quantity:
    if c.scope.in_scene or c.scope.span:
        return lambda scope: p.Timing("duration", p.Exists(subject.reference()), scope.period())
    return measured(c, "length", subject)


@rule("question", "<how> be <np> RELATION <np>?", cost=-0.1)
def _how_fast_closing(c: Context, how: How, subject: Phrase, word: Token, to: Phrase | None) -> Quantity:
    if how[0] == "distance" and word.value.name not in ("gets closer", "recedes", "moves away") and subject.ranking:
        return measured(c, "distance", modified(c, subject, [relation(c, word, to)]))
    if how[0] != "speed" or word.value.name not in ("gets closer", "approaches", "heads towards"):
        raise unreadable("Ask for the closing speed, which is negative for something that moves away.")
    return measured(c, "closing speed", subject, to)


rule("question", "[what_is] the SUPERLATIVE that? any_two <head> get")(
    lambda c, word, kind: measured(
        c, word.value[0], (each := replace(kind, determiner="any")), each, word.value[1], ever=True
    )
)


@rule("question", "how hard [auxiliary] <np> EVENT")
def _how_hard(c: Context, subject: Phrase, verb: Token) -> Quantity:
    if not (degree := find("predicate", verb.value.name).degree):
        raise unreadable(f"“{verb.text}” has no degrees.")
    return measured(c, degree, subject, None, "max" if verb.value.is_simple else None)


@rule("question", "EXTREME? <np> UNIT", cost=0.05)
def _in_bare_unit(c: Context, word: Token | None, subject: Phrase, unit: Token) -> Quantity:
    """ "Nearest car kph"."""
    if unit.value in ("s", "min"):
        raise unreadable("Say what you want to know: how far, how fast or for how long.")
    return measured(c, _how_many_units(c, unit)[0], subject, None, word.value if word else None)


# Distance travelled


def _travelled(subject: Phrase) -> Quantity:
    return lambda scope: p.Travelled(subject.one(), scope.period())


def _farthest_travelled(subject: Phrase, word: Token) -> Quantity:
    if subject.is_single or subject.where or subject.nouns[0].where:
        raise unreadable("Ask how far it travels, or how far away it gets.")

    def under(scope: Scope) -> p.Number:
        span, reduce = scope.period(), extreme_of(word)
        if reduce == "mean":
            raise unreadable("Ask for the longest or the shortest distance travelled.")
        return p.OverTime(reduce, p.Of(subject.select(), p.Travelled(span=span), reduce), span)

    return under


@rule("question", "<how> do|have? <np> do? have? [travels]", cost=-0.1)
def _how_far_travelled(c: Context, how: How, subject: Phrase) -> Question:
    if how[0] != "distance":
        return _how(c, how, None, subject, None)
    return _travelled(subject)


@rule(
    "quantity",
    "the? MEASURE [travels] by|of|for? <np>?",
    "the? [travels] MEASURE by|of|for? <np>?",
    "the? MEASURE that? <np> have? [travels]",
    cost=-0.1,
)
def _distance_travelled(c: Context, name: Token, subject: Phrase | None) -> Quantity:
    if name.value != "distance":
        return measured(c, name.value, subject or EGO_PHRASE)
    return _travelled(subject or EGO_PHRASE)


alias("possessor", "<owner>", "<np>")
rule("quantity", "<possessor> MEASURE [travels]", "<possessor> [travels] MEASURE", cost=-0.1)(
    lambda c, subject, name: _distance_travelled(c, name, subject)
)
rule("quantity", "the? path_length of|for <np>", "<possessor> path_length")(lambda c, subject: _travelled(subject))
