"""Measures held against a number, or against another object's. A number binds only to a measure of its dimension."""

from typing import NamedTuple

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import EGO_PHRASE, Context, Phrase, Predicate, Ranking, is_between_two
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import Bound, at_once, bounded, either, negation, to_one, to_so_many
from stsg.query.grammar.phrases.determiners import each_other
from stsg.query.grammar.phrases.nouns import extreme_of, ranking
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING
from stsg.query.words.registry import find
from stsg.scene.taxonomy import VEHICLES

_MEASURE_OF_UNIT = {"m": "distance", "m/s": "speed"}
_TURNED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Range(NamedTuple):
    bound: Bound
    unit: str


def _range(quantity: Token, *bound: tuple[p.Comparison, float]) -> Range:
    return Range(bound, quantity.value[1])


rule("range", "<comparison> a? QUANTITY")(lambda c, comparison, q: _range(q, (comparison, q.value[0])))
rule("range", "QUANTITY away? <or_more>")(lambda c, q, comparison: _range(q, (comparison, q.value[0])))
alias("radius", "radius", "MEASURE")
rule("range", "within|in a|the? QUANTITY [radius]", "within|in a|the? radius of QUANTITY", "within|in|up_to QUANTITY")(
    lambda c, q: _range(q, ("<=", q.value[0]))
)
rule("range", "BOUND a|the? QUANTITY [radius]", "BOUND a|the? radius of QUANTITY")(
    lambda c, word, q: _range(q, (word.value, q.value[0]))
)


@rule("range", "between|from|within? NUM|QUANTITY and|to QUANTITY", "from between NUM|QUANTITY and|to QUANTITY")
@rule("seconds", "between|from? NUM|SECONDS and|to SECONDS")
def _between(c: Context, low: Token, high: Token) -> Range:
    if low.kind == "QUANTITY" and low.value[1] != high.value[1]:
        raise unreadable(f"“{low.text}” and “{high.text}” measure different things.")
    least = low.value * high.value[2] if low.kind == "NUM" else low.value[0]
    return _range(high, (">=", min(least, high.value[0])), ("<=", max(least, high.value[0])))


rule("range", "<comparison> NUM and <comparison> QUANTITY")(
    lambda c, first, low, second, high: _range(high, (first, low.value * high.value[2]), (second, high.value[0]))
)
rule("seconds", "<comparison> a? SECONDS")(lambda c, comparison, q: _range(q, (comparison, q.value[0])))
rule("seconds", "SECONDS <or_more>")(lambda c, q, comparison: _range(q, (comparison, q.value[0])))
rule("seconds", "SECONDS in_a_row <or_more>")(lambda c, q, comparison: _range(q, (comparison, q.value[0])))
rule("seconds", "within|up_to SECONDS")(lambda c, q: _range(q, ("<=", q.value[0])))
rule("seconds", "COMPARATIVE than SECONDS")(lambda c, word, q: _range(q, (word.value[1], q.value[0])))
alias("range_or_time", "<range>", "<seconds>")
rule("range_or_time", "<comparison> NUM", cost=0.3)(lambda c, comparison, n: Range(((comparison, n.value),), ""))
rule("range_or_time", "<comparison> to QUANTITY")(lambda c, comparison, q: _range(q, (comparison, -q.value[0])))


def measured(c: Context, name: str, limits: Range, origin: Phrase | None = None) -> Predicate:
    unit = "m" if name == "shortness" else find("measure", name).unit
    if unit != limits.unit and not (unit == "m/s²" and limits.unit == "m/s" and _says_metres_a_second(c)):
        raise unreadable(f"{name.capitalize()} is measured in {unit}, not in {limits.unit or 'bare numbers'}.")
    if not is_between_two(name):
        if origin is not None and origin.fixed is not p.EGO:
            raise unreadable(f"{name.capitalize()} is not measured from another object.")
        if origin is not None and name == "speed":
            name = "speed difference" if limits.bound[0][0] == "<=" and "relative" not in c.kinds else "relative speed"
        return Predicate(bounded(p.Measure(name), limits.bound))
    if origin is not None and origin.text == "each other":
        return Predicate(p.Related(origin.select(), bounded(p.Measure(name, p.OTHER), limits.bound)))
    if origin is not None and origin.determiner in ("all", "any") and name == "distance" and _is_lower(limits.bound):
        # "More than 5 m from any car", or from all of them, is about the nearest.
        origin = replace(origin, determiner="any")
    return Predicate(to_so_many(c, origin, lambda to: bounded(p.Measure(name, to), limits.bound)))


def _is_lower(bound: Bound) -> bool:
    return all(comparison[0] == ">" for comparison, _ in bound)


def _says_metres_a_second(c: Context) -> bool:
    """People say "accelerating at 2 metres per second" for m/s², but never give km/h or mph that meaning."""
    return c.speed_factors == {1.0}


alias("distance_from", "of|from|to|around|with|relative <np>")


@rule("measure", "at? <range> away? <distance_from>?")
def measured_within(c: Context, limits: Range, origin: Phrase | None = None) -> Predicate:
    if limits.unit not in _MEASURE_OF_UNIT:
        raise unreadable(f"Say what is measured in {limits.unit}.")
    return measured(c, _MEASURE_OF_UNIT[limits.unit], limits, origin)


@rule("measure", "at? <range> away? of|from|to both <np> and <np>", cost=-0.1)
def _from_both(c: Context, limits: Range, first: Phrase, second: Phrase) -> Predicate:
    return at_once(c, measured_within(c, limits, first), measured_within(c, limits, second))


@rule("measure", "at? <range> away? of|from|to either <np> or <np>", cost=-0.1)
def _from_either(c: Context, limits: Range, *origins: Phrase) -> Predicate:
    if limits.bound[0][0][0] == ">":
        raise unreadable("Say “from both”, or ask about each.")
    return Predicate(p.Or(tuple(measured_within(c, limits, origin).needed() for origin in origins)))


@rule("measure", "<range> and <range> away? <distance_from>", cost=-0.1)
def _two_limits(c: Context, first: Range, second: Range, origin: Phrase) -> Predicate:
    """ "More than 5 m but less than 10 m from a truck": both are from the truck."""
    if first.unit != second.unit:
        return at_once(c, measured_within(c, first), measured_within(c, second, origin))
    return measured_within(c, Range(first.bound + second.bound, first.unit), origin)


rule("verb", "<range> of MEASURE")(lambda c, limits, word: measured(c, word.value, limits))
rule("measure", "<range> apart")(lambda c, limits: measured_within(c, limits, each_other(c)))


@rule("measure", "a SECONDS MEASURE <distance_from>?", cost=0.2)
def _a_time_gap(c: Context, seconds: Token, word: Token, to: Phrase | None) -> Predicate:
    """To keep "a two-second gap" is to have nothing closer ahead than that."""
    if word.text not in ("gap", "headway", "following distance"):
        raise unreadable(f"A {word.text} is not measured in seconds.")
    too_close = p.And(
        (p.Event("directly ahead", p.OTHER), p.Compare(p.Measure("headway", p.OTHER), "<", seconds.value[0]))
    )
    ahead = p.Select(VEHICLES) if to is None or to.ranking else to.reference()
    return Predicate(p.Not(p.Related(ahead, too_close, converse=True)))


rule("measure", "<range> SIZE")(lambda c, limits, size: measured(c, size.value, limits))


@rule("transitive", "have|get a|the? MEASURE <distance_from>? of? <range_or_time>", cost=0.2)
@rule("measure", "with|have|at|within a|the? MEASURE <distance_from>? of|that? be? <range_or_time>", cost=0.1)
@rule("measure", "whose MEASURE <distance_from>? be <range_or_time>", cost=0.1)
def _with_measure(c: Context, word: Token, origin: Phrase | None, limits: Range) -> Predicate:
    return measured(c, word.value, limits, origin)


@rule("transitive", "have a|the? MEASURE of? <range_or_time> <distance_from>", cost=0.2)
@rule("measure", "with|have|at|within a|the? MEASURE of? <range_or_time> <distance_from>", cost=0.1)
def _with_measure_to(c: Context, word: Token, limits: Range, origin: Phrase) -> Predicate:
    return measured(c, word.value, limits, origin)


rule("measure", "with|have|at? <range_or_time> of? MEASURE <distance_from>?", cost=0.3)(
    lambda c, limits, word, origin: measured(c, word.value, limits, origin)
)
rule("measure", "within a? MEASURE of QUANTITY <distance_from>?")(
    lambda c, word, q, origin: measured(c, word.value, _range(q, ("<=", q.value[0])), origin)
)


@rule("measure", "=no|not? COMPARATIVE <origin>? than QUANTITY|NUM away? <origin>?")
def than_quantity(
    c: Context, negation: Token | None, word: Token, before: Phrase | None, quantity: Token, after: Phrase | None
) -> Predicate:
    if before and after:
        raise unreadable(f"“{word.text}” is measured from two different objects.")
    if quantity.kind == "NUM":
        raise unreadable(f"“{word.text} than {quantity.text}” needs a unit.")
    predicate = measured(c, word.value[0], _range(quantity, (word.value[1], quantity.value[0])), before or after)
    return Predicate(p.Not(predicate.needed())) if negation else predicate


@rule("measure", "COMPARATIVE than that", cost=0.2)
def _than_that(c: Context, word: Token) -> Predicate:
    """ "Within 10 m now, but farther than that before"."""
    named = [token for token in c.tokens if token.kind == "QUANTITY"]
    if len(named) != 1 or sum(token.kind.startswith("CLASS") for token in c.tokens) > 1:
        raise unreadable(f"Say {word.text} than what.")
    return than_quantity(c, None, word, None, named[0], None)


rule("range", "COMPARATIVE than QUANTITY", cost=0.3)(lambda c, word, q: _comparative_range(word, q))


def _comparative_range(word: Token, quantity: Token) -> Range:
    if _MEASURE_OF_UNIT.get(quantity.value[1]) != word.value[0] and quantity.value[1] != "m/s²":
        raise unreadable(f"“{word.text}” does not fit “{quantity.text}” here.")
    return _range(quantity, (word.value[1], quantity.value[0]))


def _of_other(c: Context, word: Token, measure: p.Number, other: Phrase) -> p.Number:
    """ "Faster than any truck" is faster than the fastest, and "faster than a truck" than the slowest."""
    if other.fixed is p.EGO and type(measure) is p.Measure and is_between_two(measure.name) and measure.to is p.EGO:
        raise unreadable(f"Say {word.text} to what.")
    if other.is_single or (other.determiner == "bare" and not (other.plural or other.indefinite or c.searching)):
        return p.Of(other.one(), measure)
    if other.determiner not in ("all", "any", "the") and other.text != "traffic" and not other.indefinite:
        raise unreadable(f"“{word.text} than” needs one object, or all of a kind.")
    if other.text == "traffic" and other.determiner != "all":
        return p.Of(other.select(MOVING), measure, "mean")
    hardest = not (other.is_a_one or other.text.startswith("some"))
    if hardest and other.determiner == "any" and not c.kinds.isdisjoint(("no", "not")):
        # "Not faster than any truck" may be faster than none.
        hardest = c.either(False, True)
    return p.Of(other.select(), measure, "min" if (word.value[1] == "<") == hardest else "max")


@rule("measure", "COMPARATIVE <origin>? than <np> be|do?")
def than_object(c: Context, word: Token, origin: Phrase | None, other: Phrase) -> Predicate:
    if "get" in c.kinds and c.tokens[-1].kind == "do":
        raise unreadable("Compare the two extremes, as in “is the minimum distance of … less than that of …”.")
    measure = ranking(c, word, origin).by
    theirs = _of_other(c, word, measure, other)
    if type(theirs) is p.Of and theirs.reduce in ("min", "max") and not other.is_a_one and _may_be_among(c, other):
        # "Faster than all the other cars" leaves the subject out, as a relation does.
        rival = p.Compare(measure, "<=" if word.value[1] == ">" else ">=", p.Of(p.OTHER, measure))
        return Predicate(p.Not(p.Related(other.select(), rival)), word.text)
    return Predicate(p.Compare(measure, word.value[1], theirs), word.text)


def _may_be_among(c: Context, others: Phrase) -> bool:
    if sum(token.kind.startswith(("CLASS", "QUANTIFIED")) for token in c.tokens) < 2 or c.first_noun is None:
        return False
    return not (c.first_noun.classes and others.classes) or not set(c.first_noun.classes).isdisjoint(others.classes)


@rule("measure", "COMPARATIVE <origin>? than <np> be|do [travels]? THEN", cost=-0.1)
def _than_it_was(c: Context, word: Token, origin: Phrase | None, other: Phrase, moment: Token) -> Predicate:
    """ "Closer than the nearest car was 3 s ago": the car that is nearest now, or the one that was then."""
    measure, theirs = ranking(c, word, origin).by, other.one()
    if type(theirs) is p.The and (other.ranking or other.where) and c.either(True, False):
        theirs = replace(theirs, at=moment.value)
    then = p.OverTime("mean", p.Of(theirs, measure), p.Span(moment.value, moment.value))
    return Predicate(p.Compare(measure, word.value[1], then))


rule("measure", "no COMPARATIVE <origin>? than <np> be|do?")(
    lambda c, word, origin, other: negation(c, than_object(c, word, origin, other))
)


@rule("measure", "COMPARATIVE", cost=0.9)
def _than_me(c: Context, word: Token) -> Predicate:
    """ "Going the same way as me, but slower"."""
    if (
        c.scope.moment is not None
        and c.scope.tense in ("past", "future")
        and c.tokens[-1] is word
        and not c.kinds & {"than", "and"}
    ):
        # "Was it closer 2 s ago?" leaves out "than now".
        return _than_then(c, word, None, Token("MOMENT", p.NOW, ""))
    if word.value[0] != "speed" or "ego" not in c.kinds or "than" in c.kinds or c.first_noun is None:
        raise unreadable(f"Say {word.text} than what.")
    if sum(token.kind.startswith("CLASS") for token in c.tokens) > 1 or not {"and", "RELATION"} <= c.kinds:
        raise unreadable(f"Say {word.text} than what.")
    return than_object(c, word, None, EGO_PHRASE)


@rule("measure", "COMPARATIVE <origin> than <np> be to|from that CLASS", cost=-0.1)
def _than_it_is_to_that(c: Context, word: Token, origin: Phrase, other: Phrase, noun: Token) -> Predicate:
    """ "Closer to the truck than I am to that truck"."""
    if noun.value.classes != origin.classes or not origin.is_single:
        raise unreadable("Compare the two distances, as in “is the distance from … less than the distance from …”.")
    return than_object(c, word, origin, other)


rule("measure", "COMPARATIVE <origin>? than both <np> and <np>", cost=-0.1)(
    lambda c, word, origin, *others: at_once(c, *(than_object(c, word, origin, other) for other in others))
)


@rule("measure", "COMPARATIVE <origin> than <origin>", "COMPARATIVE <origin> than it|they be <origin>", cost=-0.1)
def _than_to_another(c: Context, word: Token, first: Phrase, second: Phrase) -> Predicate:
    """ "Closer to the truck than to me"."""
    return Predicate(p.Compare(ranking(c, word, first).by, word.value[1], ranking(c, word, second).by))


@rule("measure", "with|have|at? a? MEASURE? within QUANTITY of <owner> MEASURE", cost=-0.1)
def _about_as_much(c: Context, _: Token | None, limit: Token, owner: Phrase, word: Token) -> Predicate:
    """ "Within 2 m/s of my speed"."""
    own = p.Measure(word.value)
    measured(c, word.value, _range(limit, ("<=", limit.value[0])))
    return Predicate(p.Compare(p.Arithmetic("difference", own, p.Of(owner.one(), own)), "<=", limit.value[0]))


rule("transitive", "have a MEASURE within QUANTITY of <owner> MEASURE", cost=-0.1)(_about_as_much)


@rule("measure", "<range> BY_SO_MUCH <origin>? than <np> be|do?", cost=-0.1)
def _by_so_much(c: Context, limits: Range, word: Token, origin: Phrase | None, other: Phrase) -> Predicate:
    """ "More than 5 m/s faster than me" is about the difference."""
    if not other.is_single and _may_be_among(c, other):
        raise unreadable(f"Name one object, as in “{word.text} than the second nearest”.")
    measure = ranking(c, word, origin).by
    return _leads(c, limits, word, p.Compare(measure, word.value[1], _of_other(c, word, measure, other)))


@rule("measure", "<range> BY_SO_MUCH <origin>? than MOMENT", cost=-0.1)
def _by_so_much_since(c: Context, limits: Range, word: Token, origin: Phrase | None, moment: Token) -> Predicate:
    return _leads(c, limits, word, than_then(c, ranking(c, word, origin).by, word.value[1], moment))


rule("measure", "QUANTITY BY_SO_MUCH <origin>? than MOMENT")(
    lambda c, q, word, origin, moment: _by_so_much_since(c, _range(q, (">=", q.value[0])), word, origin, moment)
)
rule("measure", "COMPARATIVE <origin>? than MOMENT by <range>", cost=-0.1)(
    lambda c, word, origin, moment, limits: _by_so_much_since(c, limits, word, origin, moment)
)


def _leads(c: Context, limits: Range, word: Token, compared: p.Compare) -> Predicate:
    measured(c, word.value[0], limits)
    # "Less than 5 m/s faster" may or may not take in those that are slower, but "not more than" does.
    is_open = limits.bound[0][0][0] == ">" or not c.kinds.isdisjoint(("no", "not")) or c.either(False, True)
    return Predicate(bounded(lead_of(compared), limits.bound if is_open else ((">", 0.0), *limits.bound)))


rule("measure", "COMPARATIVE <origin>? than <np> be|do? by <range>", cost=-0.1)(
    lambda c, word, origin, other, limits: _by_so_much(c, limits, word, origin, other)
)
rule("measure", "QUANTITY BY_SO_MUCH <origin>? than <np> be|do?")(
    lambda c, q, word, origin, other: _by_so_much(c, _range(q, (">=", q.value[0])), word, origin, other)
)


@rule("measure", "<comparison>? TIMES? as PACE|SIZE|NEAR <origin>? as <np> be|do?")
def _as_much_as(
    c: Context, comparison: p.Comparison | None, times: Token | None, word: Token, origin: Phrase | None, other: Phrase
) -> Predicate:
    name, high = _SCALES.get(word.value, (word.value, True))
    token = Token("COMPARATIVE", (name, ">" if high else "<"), word.text)
    measure = ranking(c, token, origin).by
    theirs = _of_other(c, token, measure, other)
    if times is not None:
        theirs = p.Arithmetic("times", theirs, times.value if high else 1 / times.value)
    comparison = comparison or ">="
    return Predicate(p.Compare(measure, comparison if high else _TURNED[comparison], theirs))  # type: ignore[arg-type]


_SCALES = {"fast": ("speed", True), "slow": ("speed", False), "near": ("distance", False), "far": ("distance", True)}


@rule("measure", "at? <comparison> TIMES <owner> MEASURE")
def _times_as_much(c: Context, comparison: p.Comparison, times: Token, owner: Phrase, word: Token) -> Predicate:
    """ "Less than half my speed"."""
    own = p.Measure(word.value)
    if is_between_two(word.value):
        raise unreadable(f"Say between which objects each {word.text} is.")
    return Predicate(p.Compare(own, comparison, p.Arithmetic("times", p.Of(owner.one(), own), times.value)))


@rule("measure", "COMPARATIVE <origin>? than MOMENT")
def _than_then(c: Context, word: Token, origin: Phrase | None, moment: Token) -> Predicate:
    return Predicate(than_then(c, ranking(c, word, origin).by, word.value[1], moment))


def lead_of(compared: p.Compare) -> p.Number:
    """By how much the comparison holds."""
    assert isinstance(compared.right, p.Number)
    more, less = (compared.left, compared.right)[:: 1 if ">" in compared.comparison else -1]
    return p.Arithmetic("minus", more, less)


def than_then(c: Context, number: p.Number, comparison: p.Comparison, moment: Token) -> p.Compare:
    """Both moments count from the question's frame, so the scope's own moment is used up here."""
    here, c.scope.moment = c.scope.moment or p.NOW, None
    # "Faster than I was" is against the ego's own, whoever the subject is.
    earlier = p.Of(p.EGO, number) if moment.text == "ego" and type(number) is p.Measure else number
    if earlier is not number and isinstance(number, p.Measure) and is_between_two(number.name) and number.to is p.EGO:
        raise unreadable("Say closer to what, or farther from what.")
    first = p.OverTime("mean", number, p.Span(here, here))
    return p.Compare(first, comparison, p.OverTime("mean", earlier, p.Span(moment.value, moment.value)))


@rule("measure", "COMPARATIVE <origin>? or COMPARATIVE <origin>? than MOMENT")
def _either_than_then(
    c: Context, first: Token, before: Phrase | None, second: Token, after: Phrase | None, moment: Token
) -> Predicate:
    one = than_then(c, ranking(c, first, before or after).by, first.value[1], moment)
    if second.value[0] != first.value[0]:
        raise unreadable(f"“{first.text} or {second.text}” is not a choice.")
    return either(c, Predicate(one, first.text), Predicate(replace(one, comparison=second.value[1]), second.text))


@rule("measure", "COMPARATIVE <origin>? or COMPARATIVE <origin>? than <np>")
def _either_comparative(
    c: Context, first: Token, before: Phrase | None, second: Token, after: Phrase | None, other: Phrase
) -> Predicate:
    return either(c, than_object(c, first, before or after, other), than_object(c, second, after or before, other))


rule("place", "SUPERLATIVE <np>", cost=0.7)(lambda c, word, to: Predicate(ranking=ranking(c, word, to), text=word.text))
rule("place", "the? SUPERLATIVE ones? <origin>?")(
    lambda c, word, to: Predicate(ranking=ranking(c, word, to), text=word.text)
)


@rule("transitive", "have the EXTREME|SUPERLATIVE MEASURE <distance_from>?")
@rule("place", "with|have the EXTREME|SUPERLATIVE MEASURE", cost=-0.05)
@rule("place", "with|have the EXTREME|SUPERLATIVE MEASURE <distance_from>", cost=-0.1)
def _with_extreme(c: Context, word: Token, measure: Token, origin: Phrase | None = None) -> Predicate:
    pick = extreme_of(word)
    if pick == "mean":
        raise unreadable("“Average” does not pick out an object.")
    if "peak" in word.text and c.scope.is_unstated:
        c.scope.span = p.WHOLE_SCENE
    to = c.reference(origin) if is_between_two(measure.value) else p.EGO
    return Predicate(ranking=Ranking(p.Measure(measure.value, to), pick))


@rule("transitive", "have the EXTREME|SUPERLATIVE MEASURE [travels]", cost=-0.2)
@rule("place", "with|have the EXTREME|SUPERLATIVE MEASURE [travels]", cost=-0.2)
def _with_longest_path(c: Context, word: Token, measure: Token) -> Predicate:
    if measure.value != "distance" or (pick := extreme_of(word)) == "mean":
        raise unreadable(f"Ask for the longest distance travelled, or the highest {measure.text}.")
    return Predicate(ranking=Ranking(p.Travelled(span=c.whole_span()), pick))


# Vague words, by their stated defaults


@rule("measure", "PACE")
@rule("adjective", "PACE", "PACE moving")
def pace(c: Context, word: Token) -> Predicate:
    following = (
        [token for token in c.tokens[c.tokens.index(word) + 1 :] if token.kind != "MOVE"] if word in c.tokens else []
    )
    is_before_its_noun = bool(following) and following[0].kind.startswith("CLASS")
    classes = following[0].value.classes if is_before_its_noun else c.latest_classes
    may_drive = "RELATION" in c.kinds and any(token.text.endswith(("one", "body")) for token in c.tokens)
    name, on_foot = word.value, classes == ("pedestrian",) and not may_drive
    if name in ("big", "small"):
        return Predicate(p.Compare(p.Measure("length"), ">" if name == "big" else "<=", c.default("big")), word.text)
    if name == "medium":
        limits = Range(((">=", c.default("slow")), ("<=", c.default("fast"))), "m/s")
        return replace(measured(c, "speed", limits), text=word.text)
    if name in ("fast", "running"):
        on_wheels = "fast cycling" if classes in (("bicycle",), ("wheeled device",)) else "fast"
        limit_mps = c.default("running" if on_foot or name == "running" else on_wheels)
        return Predicate(p.Compare(p.Measure("speed"), ">", limit_mps), word.text)
    limit_mps = c.default("strolling" if on_foot else name)
    return Predicate(p.And((MOVING, p.Compare(p.Measure("speed"), "<", limit_mps))), word.text)


@rule("adjective", "SIZE")
def _long(c: Context, word: Token) -> Predicate:
    if word.value != "length":
        raise unreadable(f"Say how {word.text}, as in “more than 3 m {word.text}”.")
    return pace(c, Token("PACE", "big", word.text))


# Collisions

rule("seconds_off", "<seconds>")(lambda c, limits: limits)
rule("seconds_off", "SECONDS")(lambda c, q: _range(q, ("<=", q.value[0])))


@rule("measure", "<seconds> away? from|of a? collide|collision|hit with? <np>? unchanged?", cost=-0.1)
def seconds_from_collision(c: Context, limits: Range, other: Phrase | None) -> Predicate:
    def relating(to: p.Objects) -> p.Condition:
        return bounded(p.Measure("time to collision", to), limits.bound)

    return Predicate(to_one(c.reference(other), relating))


def on_course(c: Context, other: Phrase | None, limits: Range | None) -> Predicate:
    return seconds_from_collision(c, limits or Range((("<=", c.default("collision")),), "s"), other)


rule("measure", "on_course with? <np>? <seconds>?")(on_course)
