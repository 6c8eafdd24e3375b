"""Statuses, motion and classes, as what is said of an object."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Predicate
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once, becomes, bounded, either, negation
from stsg.query.grammar.phrases.limits import (
    Range,
    measured_within,
    than_object,
)
from stsg.query.grammar.phrases.nouns import ranking
from stsg.query.grammar.phrases.predicates import as_place
from stsg.query.grammar.phrases.verbs import event
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING, RIDDEN, UNRIDDEN, WALKING

# Statuses

alias(
    "verb", "<status>", "in|with|have a|the? <status> [status_word]", "in|with|have a|the? [status_word] of? <status>"
)
alias("verb", "appear as <status>", "whose [status_word] be <status>", cost=-0.1)
rule("verb", "in|with|have a|the? [status_word] besides <status>")(negation)


@rule("status", "STATUS|MOVE|RIDER")
def _status(c: Context, word: Token) -> Predicate:
    # To nuScenes, "not standing" is sitting or lying. To anyone else, so is walking.
    if word.text == "not standing" and c.convention.everyday and c.either(True, False):
        return Predicate(p.Not(p.HasStatus("standing")), word.text, negated=True)
    return Predicate(word.value, word.text)


# "Moving or parked behind me": both are behind me.
rule("simple", "<status> or <status> <place>", cost=0.4)(
    lambda c, first, second, place: at_once(c, Predicate(either(c, first, second).condition), as_place(c, place))
)


@rule("verb", "still", cost=0.5)
def _still(c: Context) -> Predicate:
    """ "Still in the scene" is not at rest, and "still in frame 9" may not be."""
    is_there = c.scope.in_scene or (c.scope.moment is not None and c.either(False, True))
    return Predicate(text="present") if is_there else Predicate(p.Not(MOVING), "still")


rule("verb", "with_or_without")(
    lambda c: either(c, Predicate(RIDDEN, "with rider"), Predicate(UNRIDDEN, "without rider"))
)


@rule("verb", "=get|go|doing|fall|hit <place>")
def _goes_there(c: Context, verb: Token, place: Predicate) -> Predicate:
    if place.is_loose and place.text in ("back", "forward"):
        raise unreadable(f"“{place.text}” could be a place or a heading. Ask where it is, or which way it moves.")
    match place.condition:
        case p.Not(p.OnMap(area, "in")) if verb.kind == "get":
            return Predicate(p.OnMap(area, "leaving"), place.text, happening=not verb.text.endswith("ing"))
        case p.OnMap(area, "in") if verb.kind == "go":
            # What stands on the pavement does not go on it.
            place = replace(place, condition=p.OnMap(area, "through"))
    # What "comes within 5 m" does so at some time.
    is_a_deed = verb.kind == "get" and not verb.text.endswith("ing") and not c.searching and c.convention.everyday
    if is_a_deed and type(there := place.condition) is p.InDirection and c.either(False, True):
        # What has been ahead all along may not count as getting ahead.
        place = replace(place, condition=p.Then(p.Not(there), there))
    return replace(as_place(c, place), happening=place.happening or is_a_deed)


@rule("verb", "=MOVE|cover|go <comparison> QUANTITY", cost=-0.2)
def _travels_so_far(c: Context, verb: Token, comparison: p.Comparison, quantity: Token) -> Predicate:
    """ "Travels more than 10 m" is about the length of its path."""
    limits = Range(((comparison, quantity.value[0]),), quantity.value[1])
    if limits.unit != "m":
        said = measured_within(c, limits)
        return _moving_at(c, verb, said) if verb.kind == "MOVE" else said
    return Predicate(bounded(p.Travelled(span=c.whole_span()), limits.bound), happening=True)


@rule("verb", "=MOVE|go|get from <direction> to <direction>", "=MOVE|go|get from <direction> <direction>", cost=-0.1)
def _from_one_side_to_another(c: Context, verb: Token, first: Predicate, second: Predicate) -> Predicate:
    if c.scope.moment or c.scope.now:
        raise unreadable("Give each place its own clause, as in “that are ahead now and behind me in 5 s”.")
    if second.is_loose or verb.text.endswith("ing"):
        raise unreadable("Say on whose sides, as in “goes from my left to my right”.")
    return Predicate(p.Then(first.needed(), second.needed()), happening=True)


rule("verb", "go from be? <status> to be? <status>")(
    lambda c, first, second: Predicate(p.Then(first.needed(), second.needed()), happening=True)
)


@rule("verb", "=MOVE|cover COMPARATIVE than <np> be|do|have?", "cover =MORE MEASURE than <np> be|do|have?", cost=-0.2)
def _travels_farther(c: Context, *parts: Any) -> Predicate:
    word, other = next(part for part in parts if part.kind in ("COMPARATIVE", "MORE")), parts[-1]
    if word.kind == "COMPARATIVE" and word.value[0] != "distance":
        return _moving_at(c, parts[0], than_object(c, word, None, other))
    if (word.kind == "MORE" and parts[1].value != "distance") or word.text in ("closer", "nearer"):
        raise unreadable(f"“{word.text}” does not fit a distance travelled.")
    own, sign = p.Travelled(span=c.whole_span()), word.value if word.kind == "MORE" else word.value[1]
    return Predicate(p.Compare(own, sign, p.Travelled(other.one(), c.whole_span())), happening=True)


rule("verb", "get|go to <area>", "get <area>")(lambda c, area: Predicate(_reached(c, area), "reach", happening=True))
rule("verb", "get|hit to? QUANTITY")(lambda c, q: _reaches(c, q))
alias("verb_alone", "<status>")
rule("verb_alone", "EVENT")(lambda c, word: event(c, word))
rule("status", "=riding")(lambda c, word: Predicate(MOVING, word.text))


def _reaches(c: Context, quantity: Token) -> Predicate:
    if quantity.value[1] != "m/s":
        raise unreadable(f"Say “within” or “more than” before “{quantity.text}”.")
    return replace(measured_within(c, Range(((">=", quantity.value[0]),), "m/s")), happening=True)


@rule("verb", "MOVE <measure>", cost=-0.1)
def _moving_at(c: Context, verb: Token, measure: Predicate) -> Predicate:
    """A speed says all that "moving" does. Under an upper limit, it is open whether standing still counts."""
    first = (measure.options or (measure,))[0].condition
    first = first.conditions[0] if type(first) is p.And else first
    is_speed = type(first) is p.Compare and first.left == p.Measure("speed")
    if type(first) is p.Compare and is_speed and (">" in first.comparison or measure.options or c.either(True, False)):
        # "Anyone" at that speed would be taken for a driver.
        on_foot = verb.value == WALKING and any(token.text.endswith(("one", "body")) for token in c.tokens)
        return at_once(c, Predicate(p.IsClass(("pedestrian",))), measure) if on_foot else measure
    return at_once(c, Predicate(verb.value), measure)


@rule("verb", "[travels] the? SUPERLATIVE", cost=-0.1)
def _goes_most(c: Context, word: Token) -> Predicate:
    if word.value[:2] == ("distance", "max"):
        return Predicate(ranking=ranking(c, word)._replace(by=p.Travelled(span=c.whole_span())))
    if word.value[0] != "speed":
        raise unreadable(f"“{word.text}” does not fit a verb of motion.")
    on_foot = any(token.value == WALKING for token in c.tokens)
    return Predicate(WALKING if on_foot else None, ranking=ranking(c, word))


# Classes


@rule("of_class", "either? a <head>")
@rule("of_class", "<head>", cost=1.5)
def _is_a(c: Context, phrase: Phrase) -> Predicate:
    options = []
    for noun, text in zip(phrase.nouns, phrase.text.rsplit(" or ", len(phrase.nouns) - 1), strict=True):
        if not noun.classes:
            raise unreadable("Everything in a scene is an object.")
        options.append(Predicate(p.all_of(p.IsClass(noun.classes), *noun.where), text))
    return options[0] if len(options) == 1 else either(c, *options)


# "Is it a parked one?" says nothing new of its class.
rule("of_class", "a <adjective> ones", cost=-0.2)(lambda c, adjective: adjective)
rule("of_class", "not <of_class>")(negation)
rule("of_class", "not <head> and not <simple>", cost=1.4)(
    lambda c, kind, said: at_once(c, *(negation(c, each) for each in (_is_a(c, kind), said)))
)
rule("of_class", "neither a <head>", "neither <head>")(lambda c, phrase: negation(c, _is_a(c, phrase)))


def _reached(c: Context, area: str) -> p.Condition:
    there: p.Condition = p.OnMap(area)
    there = p.Or((there, p.OnMap(area, "through"))) if area in ("crossing", "stop line") else there
    # One who starts on the pavement reaches it only on the other side.
    return there if c.searching or c.tokens[0].kind in ("do", "have") else becomes(there)
