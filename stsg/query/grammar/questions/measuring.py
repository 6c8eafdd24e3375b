"""Which objects and frames a measure is taken of."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import (
    Context,
    Phrase,
    Quantity,
    Ranking,
    is_between_two,
)
from stsg.query.grammar.phrases.nouns import ANYTHING
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING, Noun
from stsg.query.words.registry import find
from stsg.scene.taxonomy import VEHICLES

# What "how far" or "how close" asks for: a measure, and its extreme where the question spans time.
How = tuple[str, p.Reduction]
_DISTANCE = p.Measure("distance")
TO_ANYTHING = ("time to collision", "braking needed", "post-encroachment time")
TO_THE_LEAD = ("headway", "following distance")
LEAD_PHRASE = Phrase(
    (Noun(VEHICLES),), determiner="the", where=(p.Event("directly ahead"),), ranking=Ranking(_DISTANCE, "min")
)
ALONGSIDE_M = 2.0
SIZES = ("length", "width", "height", "volume")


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
    is_of_a_while = c.scope.tense == "past" or (name in TO_THE_LEAD and subject.fixed is p.EGO)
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
            if extreme and span is None and name not in SIZES:
                # The frame that is named picks the object: "the top speed of the car that is nearest now".
                is_picked = scope.in_scene or (subject.fixed is None and not c.kinds.isdisjoint(("that", "which")))
                span = p.WHOLE_SCENE if is_picked or c.either(True, False) else None
            if not extreme and name not in SIZES and not (span and span.first == span.last):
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
        alongside = p.Compare(replace(sideways, name="lengthwise distance"), "<=", ALONGSIDE_M)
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
        if name in TO_THE_LEAD and subject.fixed is p.EGO:
            # Over time, it is to whichever is ahead.
            is_now = c.scope.frames() is None and not (c.scope.asks_about_time or over_time)
            return LEAD_PHRASE if is_now else replace(LEAD_PHRASE, determiner="any", ranking=None), p.Measure(name)
        if name in TO_ANYTHING and subject.fixed is p.EGO:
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
