"""What a clause that is true or false means, in one frame and over time."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import KEEPS_TO_A_LANE, Context, Phrase, Predicate, Quantity, Question, is_between_two
from stsg.query.grammar.phrases.combining import are_disjoint, bounded, how_often, in_all_frames, negation, reference_of
from stsg.query.grammar.scope import JUST_NOW, SO_FAR, Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING, RIDDEN, ROAD_USERS
from stsg.query.words.registry import find

PRESENT = Predicate()
THIS_FRAME = Scope(now=True)
_IN_ORDER = ("before", "after")


class Claim(NamedTuple):
    """A clause, as a condition on one frame and as a condition under any scope."""

    in_frame: p.Condition
    under: Callable[[Scope], p.Condition]
    # An either-or question: each option's answer and claim.
    options: tuple[tuple[str, "Claim"], ...] = ()
    about_one: bool = False
    # What it asks when it stands alone, if that is a number.
    how_many: Quantity | None = None
    # Its options are about several objects, so more than one may be true.
    several: bool = False


def of_frames(condition: p.Condition, *, happening: bool = False, negated: bool = False) -> Claim:
    def under(scope: Scope) -> p.Condition:
        span = scope.frames(whole_by_default=happening or scope.at_once)
        if span is None:
            return condition
        if negated and scope.how_often in (None, "ever"):
            return p.Always(condition, span)
        return how_often(scope.how_often, condition, span)

    return Claim(condition, under)


def members(subject: Phrase, predicate: Predicate | None, scope: Scope) -> tuple[p.Objects, p.Span | None]:
    """The subject's objects of which the predicate holds, and the frames in which to look for them."""
    predicate = predicate or PRESENT
    if predicate.ranking is not None:
        raise unreadable(f"“{predicate.text}” picks out one object: ask which one it is.")
    condition = predicate.condition
    if subject.happenings and condition is not None and not scope.searching and scope is not THIS_FRAME:
        # "Cars that turn left" are those that do so at some time, and not just while the rest holds.
        earlier = tuple(p.Ever(happening) for happening in subject.happenings)
        subject = replace(subject, where=subject.where + earlier, happenings=())
    span = scope.frames(whole_by_default=predicate.happening or bool(subject.happenings) or scope.distinct)
    own = () if condition is None else (condition,)
    if span is None:
        return subject.select(*own), None
    if scope.now and type(condition) is p.And and not scope.keeps_now:
        raise unreadable("Put what is true now with the noun, as in “the cars that are parked now”.")
    word = scope.how_often
    if word == "throughout" and (
        scope.distinct or scope.total or not (condition or predicate.text in ("visible", "present"))
    ):
        word = None
    # "For the past 2 s" is all through them.
    if (predicate.negated or (scope.entire and span != p.WHOLE_SCENE and not predicate.happening)) and word in (
        None,
        "ever",
    ):
        word = "always"
    # "How many parked cars ever move?" is about the cars that are parked now, and so is "the nearest cars".
    here_now = scope.now or bool(subject.ranking) or (_has_status(subject) and any(map(_is_status, own)))
    if word in (None, "ever", "sometime") and not here_now:
        return subject.select(*own), span
    seen = p.Timing("frame count", span=span)
    if condition is not None:
        timed = how_often(word, condition, span)
        if scope.entire and span != p.WHOLE_SCENE and word in ("always", "throughout"):
            timed = in_all_frames(condition, span)
    elif subject.where and (not here_now or (scope.now and word in ("never", "always"))):
        if here_now and len(subject.where) > 1:
            raise unreadable("Say which part is about now, as in “cars that are behind me now”.")
        # With nothing else said, "always" and "never" can only be about the modifiers.
        timed, subject = how_often(word, p.all_of(*subject.where), span), replace(subject, where=())
    elif word in ("always", "throughout", "not always"):
        timed = p.Compare(seen, "<" if word == "not always" else "==", p.Of(p.EGO, seen))
    elif here_now:
        timed = p.Compare(seen, "==" if word == "never" else ">", 0.0)
    else:
        raise unreadable("“Never” needs something that the objects never do.")
    return subject.select(timed), None if here_now else span


def _has_status(subject: Phrase) -> bool:
    conditions = subject.where + tuple(condition for noun in subject.nouns for condition in noun.where)
    return any(_is_status(condition) and condition != RIDDEN for condition in conditions)


def _is_status(condition: p.Node) -> bool:
    if isinstance(condition, p.Not | p.And | p.Or):
        return any(map(_is_status, p.children(condition)))
    return type(condition) is p.HasStatus


def as_of_now(c: Context, subject: Phrase, predicate: Predicate | None) -> Phrase:
    """ "How many cars behind me were ahead in frame 0?" picks its cars now, and asks about them then."""
    scope = c.scope
    if predicate is None or predicate.condition is None or c.searching or scope.fronted or scope.now:
        return subject
    is_then = scope.tense in ("past", "perfect", "future")
    if not (is_then or scope.moment or (scope.span and scope.span != p.WHOLE_SCENE)):
        return subject
    adjectives = subject.nouns[0].where if len(subject.nouns) == 1 else ()
    about = {_dimension(part) for part in p.walk(predicate.condition)} - {None}
    own = tuple(part for part in subject.where if type(part) not in (p.Ever, p.Always))
    clashing = tuple(part for part in adjectives if _dimension(part) in about and part != RIDDEN)
    clashes = bool(clashing) or any(_dimension(part) in about for part in own)
    if is_then and scope.moment and subject.ranking and not subject.is_single and c.either(True, False):
        # "The three nearest" may be those of now, or those of then.
        scope.keeps_now = True
        return Phrase(
            subject.nouns, True, subject.determiner, (p.Ever(p.Not(p.OtherThan(subject.select())), JUST_NOW),)
        )
    if not clashes and not (own and is_then and (scope.moment or scope.frames())):
        return subject
    if subject.is_single:
        scope.keeps_now |= clashes and (is_then or not _only_narrows(own, predicate.condition))
        return subject
    is_plain = clashes and (is_then or not _only_narrows((*own, *clashing), predicate.condition))
    if not (is_plain or c.either(True, False)):
        return subject
    scope.keeps_now, scope.span = True, SO_FAR if scope.is_unstated and scope.tense == "past" else scope.span
    now = p.Ever(p.all_of(*clashing, *own), JUST_NOW)
    nouns = (
        (subject.nouns[0]._replace(where=tuple(a for a in adjectives if a not in clashing)),)
        if clashing
        else subject.nouns
    )
    return replace(subject, nouns=nouns, where=(now, *(part for part in subject.where if part not in own)))


def _dimension(condition: p.Node) -> object:
    """Two conditions on one dimension, said of one object, are likelier about two times than about one."""
    match condition:
        case p.Not(inner):
            return _dimension(inner)
        case p.InDirection(of=of):
            return "direction", of
        case p.Event(name, to):
            return ("direction", to) if name.startswith("directly") or name.endswith("of the way") else (name, to)
        case p.Compare(p.Measure() as measure):
            return measure
        case p.HasStatus() | p.OnMap():
            return type(condition)
    return None


def _only_narrows(said: tuple[p.Condition, ...], condition: p.Condition) -> bool:
    """Whether the two might hold in one frame."""
    return not any(
        are_disjoint(part, condition)
        if type(part) is p.InDirection and type(condition) is p.InDirection
        else type(part) is type(condition) is p.HasStatus and part != condition
        for part in said
    )


def claim(c: Context, subject: Phrase, predicate: Predicate | None = None, *, existential: bool = False) -> Claim:
    predicate = predicate or PRESENT
    if subject.text.endswith("traffic") and not (existential or c.searching) and _is_of_pace(subject, predicate):
        # "Is traffic stopped?" is not answered by one car, and least of all by a parked one.
        if c.scope.tense == "perfect" and not c.says_been:
            # What "has stopped" is at rest now.
            c.scope.tense = None
        said_of_it = predicate.condition.conditions if type(predicate.condition) is p.And else ()
        where = [part for part in said_of_it if isinstance(part, p.InDirection | p.OnMap)]
        subject = replace(subject, determiner="most", where=(*subject.where, p.Not(p.HasStatus("parked")), *where))
    if subject.determiner == "the" and subject.plural and predicate.happening and not c.kinds.isdisjoint(_IN_ORDER):
        # "Did the pedestrians cross before I stopped?" is about those who cross: some, or all of them.
        doers = replace(subject, where=(*subject.where, p.Ever(predicate.needed())))
        is_asked = c.kinds.isdisjoint(("what", "which", "many", "how_long"))
        subject = c.either(replace(subject, determiner="any"), doers) if is_asked else subject
    if (
        subject.determiner == "the"
        and subject.plural
        and "all" not in c.kinds
        and _one_is_enough(c, subject, predicate)
    ):
        subject = replace(subject, determiner="any")
    if subject.determiner in ("all", "most", "not all"):
        subject, predicate = within_reach(c, subject, predicate)
    if subject.determiner == "not all":
        said = claim(c, replace(subject, determiner="all"), predicate)
        return Claim(p.Not(said.in_frame), lambda scope: p.Not(said.under(scope)))
    if subject.determiner == "all but":
        return claim(c, replace(subject, determiner="number"), negation(c, predicate))
    if subject.determiner in ("all", "the", "most") and not subject.is_single and type(predicate.condition) is p.And:
        # "Is every car parked, apart from the nearest?" leaves that one out, and says nothing of it.
        *said_of_them, last = predicate.condition.conditions
        if type(last) is p.OtherThan and "besides" in c.kinds:
            subject = replace(subject, where=(*subject.where, last))
            predicate = replace(predicate, condition=p.all_of(*said_of_them))
    if subject.determiner in ("all", "the") and not (subject.is_single or predicate.happening or c.scope.how_often):
        # "Have all cars been moving?" may ask about all the time, and with "for the last 2 s" it does.
        is_all_through = c.scope.entire or (c.scope.tense == "perfect" and c.says_been and c.either(True, False))
        c.scope.how_often = "always" if is_all_through else None
    elif c.scope.entire and c.scope.span != p.WHOLE_SCENE and not (c.scope.how_often or subject.is_single):
        # "No car for the last 2 s" is none at any time in them. "A car" for that long may be one and then another.
        c.scope.entire = subject.determiner != "no"
        c.scope.how_often = "always" if c.scope.entire and existential and c.either(False, True) else None
    subject = as_of_now(c, subject, predicate)
    if subject.each_noun and (subject.determiner in ("bare", "any") or subject.is_single):
        parts = [replace(subject, nouns=(noun,), each_noun=False) for noun in subject.nouns]
        if "one_another" in c.kinds and len(parts) == 2:
            return of_one_another(c, parts[0], parts[1], predicate)
        return joined_by(c, "and", *[claim(c, part, predicate, existential=existential) for part in parts])
    if (predicate.each or subject.each_place) and "PASSIVE" in c.kinds:
        raise unreadable("Ask about one side at a time.")
    if (places := predicate.each or subject.each_place) and subject.determiner in ("bare", "any"):
        return joined(
            p.And,
            *[
                _about_many(replace(subject, where=(*subject.where, place.needed())), predicate, existential)
                for place in places
            ],
        )
    if subject.determiner == "bare" and subject.plural and not existential and predicate.condition is not None:
        # "Do pedestrians always stay 6 m away?" is about all of them, or else about there always being some.
        if c.scope.how_often == "never" or (c.scope.how_often in ("always", "throughout") and c.either(True, False)):
            subject = replace(subject, determiner="all")
        existential = c.scope.how_often in ("always", "throughout")
    if (
        (subject.determiner == "any" or (subject.determiner == "bare" and subject.text.startswith("some")))
        and not (existential or subject.plural)
        and c.scope.how_often in ("always", "throughout")
    ):
        # "Is a car always ahead?": the same one, or one or another?
        existential = c.either(False, True)
    is_choice = bool(predicate.options) and all(option.text for option in predicate.options)
    if subject.determiner == "bare" and not (subject.plural or subject.indefinite or existential or c.searching):
        # Without its article, "bus moving or stopped" still means the bus; "bus behind me" may mean any.
        is_place = type(predicate.condition) is p.InDirection or predicate.condition is None
        subject = replace(subject, determiner="the" if is_choice or (not is_place and c.either(True, False)) else "any")
    if subject.is_single:
        made = _about_one(c, subject, predicate, existential)._replace(about_one=True)
    else:
        made = _about_many(subject, predicate, existential)
    if not is_choice or not (subject.is_single or subject.determiner in ("most", "the")):
        return made
    options = _halves(predicate.options) if c.convention.everyday else predicate.options
    # "Are the people walking left or right?" may be answered with both.
    several = subject.determiner == "the" and not subject.is_single and c.convention.everyday
    subject = replace(subject, determiner="any") if several else subject
    return made._replace(options=tuple((each.text, claim(c, subject, each)) for each in options), several=several)


def _halves(options: tuple[Predicate, ...]) -> tuple[Predicate, ...]:
    """With only "ahead or behind" to choose from, what is to the front left is ahead."""
    ways = [each.condition for each in options if type(each.condition) is p.InDirection]
    names = {way.direction for way in ways}
    if len(options) != 2 or names not in ({"front", "back"}, {"left", "right"}) or ways[0].of != ways[1].of:
        return options
    if "left" in names:
        return tuple(
            replace(each, condition=p.Event(f"{way.direction} flank", way.of))
            for each, way in zip(options, ways, strict=True)
        )
    halves = [[replace(way, direction=way.direction + side) for side in ("", " left", " right")] for way in ways]
    return tuple(replace(each, condition=p.Or(tuple(half))) for each, half in zip(options, halves, strict=True))


def _one_is_enough(c: Context, subject: Phrase, said: Predicate) -> bool:
    """The cones "are blocking my lane" or "are in my way" if one of them is."""
    is_in_the_way = any(
        token.text.startswith(("block", "obstruct", "hid")) or token.kind == "ZONE" for token in c.tokens
    )
    parts = said.condition.conditions if type(said.condition) is p.And else (said.condition,)
    names = {part.name for part in parts if type(part) is p.Event}
    is_an_obstacle = "same lane" in names and set(subject.classes).isdisjoint(ROAD_USERS)
    blocks = not names.isdisjoint(("directly ahead", "blocks view", "hides")) or said.text.startswith("block")
    return is_in_the_way and (blocks or is_an_obstacle) and not said.negated


def _is_of_pace(subject: Phrase, said: Predicate) -> bool:
    nodes = p.walk(said.condition) if said.condition and subject.determiner in ("bare", "the") else ()
    return any(type(node) is p.HasStatus or node in (p.Measure("speed"), p.Event("slows down")) for node in nodes)


def of_one_another(c: Context, first: Phrase, second: Phrase, said: Predicate) -> Claim:
    if any(type(node) is p.Related for node in p.walk(said.needed())):
        raise unreadable("Ask it of one of the two, and name the other.")

    def towards(other: p.Objects) -> Predicate:
        return replace(said, condition=p.rewritten(said.condition, lambda node: other if node == p.OTHER else node))

    both = joined(p.And, claim(c, first, towards(second.one())), claim(c, second, towards(first.one())))
    return both if said.happening else of_frames(both.in_frame)


def within_reach(c: Context, subject: Phrase, said: Predicate) -> tuple[Phrase, Predicate]:
    """In "are all cars within 20 m behind me?", the distance may say which cars."""
    match said.condition:
        case p.And((way, p.Compare(p.Measure("distance" | "sideways distance", p.Ego()), "<" | "<=") as limit)):
            if not subject.where and c.kinds.isdisjoint(("and", "both")) and c.either(True, False):
                return replace(subject, where=(replace(limit, left=p.Measure("distance")),)), Predicate(way)
    return subject, said


def _about_one(c: Context, subject: Phrase, predicate: Predicate, existential: bool) -> Claim:
    if c.scope.entire and not (c.scope.how_often or c.scope.asks_about_time or predicate.happening):
        c.scope.how_often = c.either("ever", "throughout") if "do" in c.kinds else "throughout"
    condition = predicate.condition
    if predicate.ranking is not None:
        if subject.ranking is None or subject.where or condition is not None or subject.ranking.how_many > 1:
            raise unreadable(f"Say among which objects it is the {predicate.text}.")
        # "Is the fastest car also the farthest?" is among the same objects.
        condition = p.Not(p.OtherThan(replace(subject, ranking=predicate.ranking).select()))
    if condition is None:
        # With no bus about, "Is the bus visible?" is plainly no.
        plain = subject.fixed is None and not (subject.where or subject.ranking or c.scope.frames())
        any_will_do = (plain and not c.scope.asks_about_time) or (
            subject.fixed is None and (existential or c.searching)
        )
        return of_frames(p.Exists(subject.select() if any_will_do else subject.one()))
    if type(condition) is p.SameAs and isinstance(condition.of, p.SINGLE_OBJECT):
        return of_frames(p.Same(condition.trait, subject.one(), condition.of))
    if condition == p.Event("stops") and not (c.scope.asks_about_time or c.searching):
        # Something that stands from the start has not come to a stop, yet "no" would mislead.
        condition = p.Not(p.Event("in motion")) if c.either(False, True) else condition
    own_lane = p.Event("same lane", subject.one())
    condition = subject.fit(p.rewritten(condition, lambda node: KEEPS_TO_A_LANE if node == own_lane else node))
    if subject.fixed is not p.EGO and any(reference_of(part) == subject.one() for part in p.walk(condition)):
        raise unreadable("That relates an object to itself. Name another object.")
    if subject.fixed is p.EGO and _is_about_ego(condition):
        raise unreadable("That is measured from the ego, so it cannot be said of the ego. Name another object.")
    if subject.ranking and c.scope.how_often and any(type(node) is p.IsClass for node in p.walk(condition)):
        # An object keeps its class, so "is the nearest object ever a bus?" is about whichever is nearest.
        return of_frames(p.Exists(subject.select(condition)))
    about = p.Every(subject.one(), condition)
    return of_frames(about, happening=predicate.happening, negated=predicate.negated)


def _is_about_ego(node: p.Node) -> bool:
    match node:
        case p.InDirection(of=p.Ego()):
            return True
        case p.Measure(name, p.Ego()):
            return is_between_two(name)
        case p.Event(name, p.Ego()):
            return find("predicate", name).between_two
        case p.Related(p.Ego()):
            return True
    return not isinstance(node, p.Objects | p.Of | p.Related) and any(map(_is_about_ego, p.children(node)))


def _about_many(subject: Phrase, predicate: Predicate, existential: bool) -> Claim:
    everyone = subject.determiner in ("all", "the") and predicate.condition is not None
    if subject.determiner in ("all", "most") and predicate.condition is None:
        raise unreadable("The data holds only what was seen, so it cannot say whether that is all of them.")

    def found(scope: Scope) -> p.Condition:
        objects, span = members(subject, predicate, scope)
        if subject.determiner == "most":
            everything = p.Count(subject.select(), span)
            return p.Compare(p.Arithmetic("percent of", p.Count(objects, span), everything), ">", 50.0)
        if subject.determiner == "number":
            return bounded(p.Count(objects, span), subject.bound)
        # A search gives the frames in which the object is there.
        in_frame = span is None or (scope.searching and span == p.WHOLE_SCENE)
        exists: p.Condition = p.Exists(objects) if span is None or in_frame else p.Ever(p.Exists(objects), span)
        return p.Not(exists) if subject.determiner == "no" else exists

    # "When the people cross" does not wait for a frame in which they all do.
    one_by_one = subject.determiner == "the" and predicate.happening and not predicate.negated
    is_of_all = everyone and not one_by_one
    in_frame = p.Every(subject.select(), subject.fit(predicate.needed())) if is_of_all else found(THIS_FRAME)

    def under(scope: Scope) -> p.Condition:
        span = scope.frames(whole_by_default=predicate.happening or bool(subject.happenings) or scope.distinct)
        if span is None and not scope.at_once:
            return in_frame
        if everyone and span is not None and not scope.at_once:
            happens = predicate.happening or scope.how_often or scope.tense == "perfect"
            word = "always" if predicate.negated or not happens else scope.how_often
            return p.Always(p.Every(subject.select(), subject.fit(how_often(word, predicate.needed(), span))), span)
        # "Is there always a car ahead?" need not be the same car.
        impersonal = existential or predicate.condition is None
        if everyone or scope.at_once or (impersonal and scope.how_often and not (scope.distinct or scope.now)):
            return of_frames(in_frame, negated=subject.determiner == "no").under(scope)
        return found(scope)

    return Claim(in_frame, under)


def at_its_own_time(said: Claim, scope: Scope) -> Claim:
    span = scope.own_span()
    condition = said.under(replace(scope, span=span, moment=None, now=False))
    return Claim(condition, lambda _: condition)


def joined(kind: type[p.And] | type[p.Or], *parts: Claim) -> Claim:
    in_frame = kind(tuple(part.in_frame for part in parts))

    def under(scope: Scope) -> p.Condition:
        if scope.at_once or scope.how_often in ("always", "never", "not always"):
            return of_frames(in_frame).under(scope)
        return kind(tuple(part.under(scope) for part in parts))

    return Claim(in_frame, under)


def joined_by(c: Context, word: str, *parts: Claim) -> Claim:
    """ "Is there ever a bus and a truck?" may or may not ask for both at once. With "but no truck", it does."""
    if word == "and" and c.scope.how_often in ("ever", "sometime") and not c.scope.keeps_now:
        c.scope.at_once |= any(type(part.in_frame) is p.Not for part in parts) or c.either(False, True)
    return joined(p.And if word == "and" else p.Or, *parts)


def choice(*options: tuple[str, Claim]) -> Claim:
    if len({answer for answer, _ in options}) < len(options):
        raise unreadable("The options have the same name. Ask a yes-or-no question about one of them.")
    return joined(p.Or, *[said for _, said in options])._replace(options=options)


def yes_or_which(c: Context, said: Claim) -> Question:
    if said.how_many is not None:
        return said.how_many
    exceeds = "QUANTITY" in c.kinds and any(token.text.startswith("exceed") for token in c.tokens)
    is_habit = "do" in c.kinds and (exceeds or not c.kinds.isdisjoint(("appear", "MOVE", "get", "go")))
    if c.scope.is_unstated and (is_habit or c.scope.tense == "past") and c.scope.tense != "perfect":
        # "Did the truck move?", with no word of when: now, or at any time?
        is_any_time = c.convention.everyday and (
            (exceeds and "any" in c.kinds) or any(token.text == "did" for token in c.tokens)
        )
        c.scope.how_often = "ever" if is_any_time else c.either(None, "ever")
    if not said.options:
        return said.under
    choice(*said.options)

    def under(scope: Scope) -> p.Choose:
        options = [p.Option(answer, option.under(scope)) for answer, option in said.options]
        return p.Choose(tuple(_for_want_of_more(one, options) for one in options), said.several)

    return under


# Whoever turns also goes straight at some time, and whoever stops also slows down.
_OUTDONE_BY = {"goes straight": "turns", "slows down": "stops", "in motion": "stops"}


def _for_want_of_more(option: p.Option, options: list[p.Option]) -> p.Option:
    def deeds(each: p.Option) -> list[str]:
        nodes = list(p.walk(each.when)) if type(each.when) is p.Ever else []
        if p.Not(p.Event("in motion")) in nodes:
            return ["stops"]
        return [node.name for node in nodes if type(node) is p.Event] + ["in motion"] * (MOVING in nodes)

    more = tuple(_OUTDONE_BY[name] for name in deeds(option) if name in _OUTDONE_BY)
    rivals = [
        each.when for each in options if each is not option and any(name.startswith(more) for name in deeds(each))
    ]
    return replace(option, when=p.all_of(option.when, *map(p.Not, rivals)))


def of_the_ego(condition: p.Condition) -> Claim:
    return of_frames(p.Every(p.EGO, condition))._replace(about_one=True)
