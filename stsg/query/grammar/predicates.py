"""What can be said of an object: places, measures, statuses and events, and their combinations."""

from typing import NamedTuple

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.engine import Token, alias, rule
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Ranking
from stsg.query.grammar.nouns import Bound, closing, ranking
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary import MOVING, RIDDEN, UNRIDDEN
from stsg.query.units import MEASURE_UNITS

# Events that last an instant count as under way for this long on either side of it.
_UNDER_WAY = p.Span(p.Moment(seconds=-1.0), p.Moment(seconds=1.0))
_INSTANTS = ("starts", "stops", "crosses in front", "overtakes", "is overtaken", "is passed", "cuts in")


class Range(NamedTuple):
    bound: Bound
    unit: str


class Bearing(NamedTuple):
    word: Token
    owner: Phrase | None
    maybe_heading: bool


# Directions

rule("origin", "of|from|to|relative <np>")(lambda c, phrase: phrase)
rule("bearing", "away? =to|toward|on|at|in|from? the? DIR|BEHIND side?")(
    lambda c, preposition, word: Bearing(
        word, None, preposition is None or preposition.kind in ("to", "toward", "from")
    )
)
rule("bearing", "away? =to|toward|on|at|in <owner> DIR side?")(
    lambda c, preposition, owner, word: Bearing(word, owner, preposition.kind in ("to", "toward"))
)


@rule("direction", "<bearing> <origin>?")
def _direction(c: Context, bearing: Bearing, origin: Phrase | None) -> Predicate:
    if bearing.owner and origin:
        raise unreadable(f"“{bearing.word.text}” is measured from two different objects.")
    start = bearing.owner or origin
    condition = p.InDirection(bearing.word.value, start.reference() if start else p.EGO)
    return Predicate(condition, bearing.word.text, maybe_heading=bearing.maybe_heading and origin is None)


rule("direction", "BEHIND <np>")(lambda c, word, origin: _direction(c, Bearing(word, None, False), origin))


@rule("direction", "<bearing> of? or <direction>", "<bearing> of? or of <direction>")
def _either_direction(c: Context, bearing: Bearing, rest: Predicate) -> Predicate:
    """ "Ahead of or behind the bus": both are measured from the bus."""
    last = (rest.options or (rest,))[-1].condition
    assert type(last) is p.InDirection
    first = p.InDirection(bearing.word.value, bearing.owner.reference() if bearing.owner else last.of)
    return either(c, Predicate(first, bearing.word.text), rest)


# Measures


def _range(quantity: Token, *bound: tuple[p.Comparison, float]) -> Range:
    return Range(bound, quantity.value[1])


rule("range", "<comparison> a? QUANTITY")(lambda c, comparison, q: _range(q, (comparison, q.value[0])))
rule("range", "QUANTITY OR_MORE")(lambda c, q, word: _range(q, (word.value, q.value[0])))
rule("range", "within|in a|the? QUANTITY radius", "within|in a|the? radius of QUANTITY", "within QUANTITY")(
    lambda c, q: _range(q, ("<=", q.value[0]))
)


@rule("range", "between|from|within? NUM|QUANTITY and|to QUANTITY")
def _between(c: Context, low: Token, high: Token) -> Range:
    if low.kind == "QUANTITY" and low.value[1] != high.value[1]:
        raise unreadable(f"“{low.text}” and “{high.text}” measure different things.")
    least = low.value * high.value[2] if low.kind == "NUM" else low.value[0]
    return _range(high, (">=", min(least, high.value[0])), ("<=", max(least, high.value[0])))


def bounded(number: p.Number, bound: Bound) -> p.Condition:
    return p.all_of(*[p.Compare(number, comparison, value) for comparison, value in bound])


def _measured(name: p.MeasureName, limits: Range, to: p.Objects = p.EGO) -> Predicate:
    if MEASURE_UNITS.get(name, "m") != limits.unit:
        raise unreadable(f"{name.capitalize()} is not measured in {limits.unit}.")
    if to is not p.EGO and name not in p.RELATIVE_MEASURES:
        raise unreadable(f"{name.capitalize()} is not measured from another object.")
    return Predicate(bounded(p.Measure(name, to), limits.bound))


alias("distance_from", "of|from|to|around|with <np>")


@rule("measure", "at? <range> away? <distance_from>?")
def _distance_or_speed(c: Context, limits: Range, origin: Phrase | None) -> Predicate:
    return _measured("distance" if limits.unit == "m" else "speed", limits, origin.reference() if origin else p.EGO)


rule("measure", "<range> SIZE")(lambda c, limits, size: _measured(size.value, limits))
rule("range_or_time", "<range>")(lambda c, limits: limits)
rule("range_or_time", "<comparison> SECONDS")(lambda c, comparison, q: _range(q, (comparison, q.value[0])))


@rule("measure", "with|have|at|within a|the? MEASURE <distance_from>? of? <range_or_time>", cost=0.1)
def _with_measure(c: Context, word: Token, origin: Phrase | None, limits: Range) -> Predicate:
    return _measured(word.value, limits, origin.reference() if origin else p.EGO)


@rule("measure", "within a? MEASURE of QUANTITY <distance_from>?")
def _within_distance(c: Context, word: Token, quantity: Token, origin: Phrase | None) -> Predicate:
    return _with_measure(c, word, origin, _range(quantity, ("<=", quantity.value[0])))


@rule("measure", "=no|not? COMPARATIVE <origin>? than QUANTITY away? <origin>?")
def _than_quantity(
    c: Context, negation: Token | None, word: Token, before: Phrase | None, quantity: Token, after: Phrase | None
) -> Predicate:
    if before and after:
        raise unreadable(f"“{word.text}” is measured from two different objects.")
    origin = before or after
    limits = _range(quantity, (word.value[1], quantity.value[0]))
    predicate = _measured(word.value[0], limits, origin.reference() if origin else p.EGO)
    return Predicate(p.Not(predicate.needed())) if negation else predicate


def comparative_measure(word: Token, origin: Phrase | None) -> p.Number:
    return ranking(word, origin).by


@rule("measure", "COMPARATIVE <origin>? than <np> be|do?")
def _than_object(c: Context, word: Token, origin: Phrase | None, other: Phrase) -> Predicate:
    measure, comparison = comparative_measure(word, origin), word.value[1]
    if other.is_single or other.determiner == "bare" and not other.plural:
        return Predicate(p.Compare(measure, comparison, p.Of(other.one(), measure)), word.text)
    if other.determiner not in ("all", "any", "the"):
        raise unreadable(f"“{word.text} than” needs one object, or all of a kind.")
    return Predicate(
        p.Compare(measure, comparison, p.Of(other.select(), measure, "min" if comparison == "<" else "max"))
    )


@rule("measure", "COMPARATIVE <origin>? than MOMENT")
def _than_then(c: Context, word: Token, origin: Phrase | None, moment: Token) -> Predicate:
    if c.scope.moment is not None and moment.value.base == "now":
        raise unreadable("Ask it the other way round: how things are now, compared with then.")
    measure = comparative_measure(word, origin)
    return Predicate(p.Compare(measure, word.value[1], p.OverTime("mean", measure, p.Span(moment.value, moment.value))))


@rule("measure", "COMPARATIVE <origin>? or COMPARATIVE <origin>? than <np>")
def _either_comparative(
    c: Context, first: Token, before: Phrase | None, second: Token, after: Phrase | None, other: Phrase
) -> Predicate:
    return either(c, _than_object(c, first, before or after, other), _than_object(c, second, after or before, other))


# Places: these attach to a noun more readily than verbs do

alias("place", "<direction>", "<measure>")
rule("place", "visible", "around", "on the? visible", "appear")(lambda c: Predicate(text="visible"))
rule("place", "around EGO")(lambda c, _: Predicate(text="visible"))
rule("place", "on|in|at a|the|any? AREA")(lambda c, area: Predicate(p.OnMap(area.value)))
rule("place", "on|in|at a|the|any crossing")(lambda c: Predicate(p.OnMap("crossing")))
rule("place", "away the AREA")(lambda c, area: Predicate(p.Not(p.OnMap(area.value))))


@rule("simple", "in|of|with|have? the same TRAIT as <np> be|do?")
@rule("modifier", "in|of|with the same TRAIT as <np> be|do?", cost=1.1)
def _same_as(c: Context, trait: Token, other: Phrase) -> Predicate:
    return Predicate(p.SameAs(trait.value, other.reference()))


rule("transitive", "doing the same CLASS? as <np>")(
    lambda c, _, other: Predicate(p.SameAs("status", other.reference()))
)
rule("place", "the? SUPERLATIVE ones? <origin>?")(
    lambda c, word, to: Predicate(ranking=ranking(word, to), text=word.text)
)


@rule("place", "with|have the EXTREME|SUPERLATIVE MEASURE <distance_from>?")
def _with_extreme(c: Context, word: Token, measure: Token, origin: Phrase | None) -> Predicate:
    pick = word.value if word.kind == "EXTREME" else word.value[1]
    if pick == "mean":
        raise unreadable("“Average” does not pick out an object.")
    return Predicate(ranking=Ranking(p.Measure(measure.value, origin.reference() if origin else p.EGO), pick))


@rule("place", "<range> away? <direction>", cost=-0.05)
def _so_far_that_way(c: Context, limits: Range, direction: Predicate) -> Predicate:
    """ "Within 5 m in front of the bus": both are measured from the bus."""
    last = (direction.options or (direction,))[-1].condition
    assert type(last) is p.InDirection
    to = last.of if limits.unit == "m" else p.EGO
    measured = _measured("distance" if limits.unit == "m" else "speed", limits, to)
    return Predicate(p.And((direction.needed(), measured.needed())))


rule("place", "<direction> <range> away?", cost=0.3)(lambda c, way, limits: _so_far_that_way(c, limits, way))
rule("place", "<direction> <measure>", cost=0.5)(lambda c, first, second: both(c, first, second))
rule("places", "both? <place> and <place>", "both? <place> and <places>", cost=0.1)(lambda c, a, b: both(c, a, b))
rule("places", "either? <place> or <place>", cost=0.1)(lambda c, first, second: either(c, first, second))

# Statuses and events

rule("verb", "STATUS|MOVE|RIDER")(lambda c, word: Predicate(word.value, word.text))
rule("verb", "still", cost=0.5)(lambda c: Predicate(p.Not(MOVING), "still"))
# A place after one of these belongs to its object: "approaching the bus on my left".
rule("transitive", "CLOSING to|from|on? <np>")(lambda c, word, to: closing(word, to.reference()))
rule("verb", "CLOSING to|from|on? EGO", cost=-0.01)(lambda c, word, _: closing(word))
rule("verb", "CLOSING")(lambda c, word: closing(word))
rule("verb", "get|go|doing <place>")(lambda c, place: _gets(c, place))


def _gets(c: Context, place: Predicate) -> Predicate:
    if place.maybe_heading:
        raise unreadable(f"“{place.text}” could be a place or a heading. Ask where it is, or whether it turns.")
    return place


@rule("verb", "MOVE <measure>", cost=-0.1)
def _moving_at(c: Context, verb: Token, measure: Predicate) -> Predicate:
    """A speed says all that "moving" does, unless it is an upper limit."""
    first = (measure.options or (measure,))[0].condition
    first = first.conditions[0] if type(first) is p.And else first
    if type(first) is p.Compare and first.left == p.Measure("speed"):
        if first.comparison.startswith(">") or measure.options or c.either(True, False):
            return measure
    return both(c, Predicate(verb.value), measure)


def event(c: Context, name: p.EventName, text: str, *, whole_scene: bool) -> Predicate:
    scope = c.scope
    about_one_frame = not (c.searching or scope.asks_about_time or scope.frames() or whole_scene)
    condition = p.Ever(p.Event(name), _UNDER_WAY) if about_one_frame and name in _INSTANTS else p.Event(name)
    return Predicate(condition, text, happening=whole_scene)


rule("verb", "EVENT")(lambda c, word: event(c, word.value[0], word.text, whole_scene=word.value[1]))
rule("verb", "start", cost=1)(lambda c: event(c, "starts", "start", whole_scene=True))


@rule("verb", "EVENT DIR of? EGO", "EVENT in DIR of? EGO", "EVENT on|as EGO", cost=-0.1)
def _event_towards_ego(c: Context, word: Token, *rest: Token) -> Predicate:
    happening = event(c, word.value[0], word.text, whole_scene=word.value[1])
    if len(rest) == 2 and (word.value[0], rest[0].value) != ("cuts in", "front"):
        return both(c, happening, Predicate(p.InDirection(rest[0].value)))
    if word.value[0] not in ("cuts in", "same heading", "oncoming"):
        raise unreadable(f"“{word.text}” is not relative to the ego.")
    return happening


@rule("verb", "EVENT or DIR")
def _turns_which_way(c: Context, word: Token, side: Token) -> Predicate:
    if {word.value[0], f"turns {side.value}"} != {"turns left", "turns right"}:
        raise unreadable(f"“{word.text} or {side.text}” is not a choice of turns.")
    ways = (word.value[0], "turns left" if side.value == "left" else "turns right")
    return either(c, *[event(c, way, way.split()[1], whole_scene=word.value[1]) for way in ways])


rule("path_ahead", "my path", "the? EGO 's path")(lambda c, *_: Predicate(p.InDirection("front")))
alias("path_ahead", "<direction>")


@rule("verb", "CROSS|crossing <path_ahead>", "CROSS|crossing the AREA <path_ahead>")
def _crosses(c: Context, word: Token, *rest: Predicate) -> Predicate:
    if rest[-1].condition != p.InDirection("front"):
        raise unreadable("Crossing is defined only in front of the ego. You can also ask who is “on a crossing”.")
    return event(c, "crosses in front", word.text, whole_scene=word.kind == "CROSS")


@rule("verb", "PASS EGO")
def _overtakes_ego(c: Context, word: Token, _: Token) -> Predicate:
    verb, whole_scene = word.value
    if verb == "pass":
        raise unreadable("“Pass me” could mean overtaking or going by the other way. Say “overtake” or “oncoming”.")
    return event(c, "overtakes", word.text, whole_scene=whole_scene)


@rule("verb", "PASS by EGO")
def passed_by_ego(c: Context, word: Token, _: Token) -> Predicate:
    name: p.EventName = "is overtaken" if word.value[0] == "overtake" else "is passed"
    return event(c, name, word.text, whole_scene=word.value[1])


rule("verb", "do|be|have? EGO PASS")(lambda c, ego, word: passed_by_ego(c, word, ego))
rule("verb", "MOVE the? SUPERLATIVE", cost=-0.1)(lambda c, verb, word: _goes_most(c, word))
rule("verb", "go|cover the? SUPERLATIVE", cost=-0.2)(lambda c, word: _goes_most(c, word))


def _goes_most(c: Context, word: Token) -> Predicate:
    if word.value[:2] == ("distance", "max"):
        return Predicate(ranking=ranking(word)._replace(by=p.Travelled(span=c.whole_span())), happening=True)
    if word.value[0] != "speed":
        raise unreadable(f"“{word.text}” does not fit a verb of motion.")
    return Predicate(ranking=ranking(word))


@rule("of_class", "a <head>")
@rule("of_class", "<head>", cost=1.5)
def _is_a(c: Context, phrase: Phrase) -> Predicate:
    options = []
    for noun, text in zip(phrase.nouns, phrase.text.rsplit(" or ", len(phrase.nouns) - 1), strict=True):
        if not noun.classes:
            raise unreadable("Everything in a scene is an object.")
        options.append(Predicate(p.all_of(p.IsClass(noun.classes), *noun.where), text))
    return options[0] if len(options) == 1 else either(c, *options)


rule("of_class", "not <of_class>")(lambda c, predicate: negation(c, predicate))
rule("verb", "with_or_without")(
    lambda c: either(c, Predicate(RIDDEN, "with rider"), Predicate(UNRIDDEN, "without rider"))
)

# Combinations

alias("simple", "<place>", "<verb>", "<transitive>", "<lasting>")
alias("simple", "still <simple>")


@rule("simple", "not be? <simple>")
def negation(c: Context, predicate: Predicate) -> Predicate:
    if predicate.ranking is not None:
        raise unreadable(f"“Not {predicate.text}” cannot be read.")
    condition = p.Not(predicate.needed())
    return Predicate(condition, f"not {predicate.text}", happening=predicate.happening, negated=not predicate.negated)


@rule("simple", "<verb> <place>", cost=0.5)
def verb_and_place(c: Context, verb: Predicate, place: Predicate) -> Predicate:
    return both(
        c, verb, _gets(c, place) if verb.text != "parked" and verb.condition != p.HasStatus("standing") else place
    )


@rule("lasting", "<simple_part> for <comparison> SECONDS")
def _lasting(c: Context, predicate: Predicate, comparison: p.Comparison, seconds: Token) -> Predicate:
    lasts = p.Compare(p.Timing("duration", predicate.condition, c.whole_span()), comparison, seconds.value[0])
    return Predicate(p.all_of(*filter(None, (predicate.condition, lasts))), happening=True)


@rule("lasting", "<simple_part> for|in <comparison> NUM frame")
def _for_frames(c: Context, predicate: Predicate, comparison: p.Comparison, number: Token) -> Predicate:
    lasts = p.Compare(p.Timing("frame count", predicate.condition, c.whole_span()), comparison, number.value)
    return Predicate(p.all_of(*filter(None, (predicate.condition, lasts))), happening=True)


alias("simple_part", "<place>", "<verb>")
alias("predicate", "<simple>", "<places>")
rule("predicate", "neither <simple> nor <simple>")(lambda c, first, second: negation(c, either(c, first, second)))


@rule("predicate", "both? <simple> and be|do? <predicate>", cost=0.2)
@rule("predicate", "<place> <predicate>", cost=1.6)
def both(c: Context, first: Predicate, second: Predicate) -> Predicate:
    if first.ranking or second.ranking:
        if first.ranking and second.ranking:
            raise unreadable("A phrase can rank its objects in only one way.")
        ranked, other = (first, second) if first.ranking else (second, first)
        return replace(ranked, condition=other.condition)
    if first.condition is None or second.condition is None:
        return second if first.condition is None else first
    a, b = first.condition, second.condition
    if type(a) is p.InDirection and type(b) is p.InDirection and b.of in (a.of, p.EGO):
        # Sectors do not overlap: "ahead and to the left" is the one between them.
        for corner in (f"{a.direction} {b.direction}", f"{b.direction} {a.direction}"):
            if corner in p.SECTORS_OF:
                return Predicate(replace(a, direction=corner), corner)
    if first.happening and second.happening and not c.searching:
        a, b = p.Ever(a, c.whole_span()), p.Ever(b, c.whole_span())
    return Predicate(p.And((a, b)), happening=first.happening or second.happening)


@rule("predicate", "either? <simple> or be|do? <predicate>", cost=0.2)
def either(c: Context, first: Predicate, *others: Predicate) -> Predicate:
    if first.negated and not all(other.negated for other in others):
        raise unreadable("“Not … or …” has two readings. Say “neither … nor …”, or put the “not” last.")
    options = tuple(option for part in (first, *others) for option in part.options or (part,))
    condition = p.Or(tuple(option.needed() for option in options))
    return Predicate(condition, options=options, happening=any(option.happening for option in options))
