"""Whole predicates, from their parts, and the clauses that attach them to a noun."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.idioms import in_corridor, is_lengthwise
from stsg.query.grammar.meanings import Context, Phrase, Predicate
from stsg.query.grammar.parser import Token, alias, clause, rule
from stsg.query.grammar.phrases.combining import at_its_own_time, at_once, both, either, negation
from stsg.query.grammar.phrases.directions import SIDES, side_of_the_way
from stsg.query.grammar.phrases.verbs import event
from stsg.query.grammar.scope import JUST_NOW, SO_FAR, unreadable

# Places attach to a noun more readily than verbs do.
alias("place", "either? <direction>", "<measure>")
rule("place", "on|to|at|in both <direction> and <direction>")(both)
rule("places", "both? <opening_place> and <place_too>", "both? <place> and <places>", cost=0.1)(both)
rule("places", "either? <place> or <place>", "either? <place> or <places>", cost=0.1)(either)


@rule("simple", "in|of|with|have? the same TRAIT as <np> be|do?")
@rule("modifier", "in|of|with the same TRAIT as <np> be|do?", cost=1.1)
@rule("transitive", "same_as the|a|its|their? same? TRAIT of|with|as <np>")
def _same_as(c: Context, trait: Token, other: Phrase) -> Predicate:
    if trait.value not in ("class", "status", "direction"):
        raise unreadable(f"Two objects cannot be compared by {trait.text}.")
    return Predicate(p.SameAs(trait.value, c.reference(other)))


rule("transitive", "same_as <owner> TRAIT")(lambda c, other, trait: _same_as(c, trait, other))
rule("transitive", "doing the same CLASS? as <np>")(
    lambda c, _, other: Predicate(p.SameAs("status", c.reference(other)))
)


def as_place(c: Context, place: Predicate) -> Predicate:
    if place.maybe_heading:
        raise unreadable(f"“{place.text}” could be a place or a heading. Ask where it is, or which way it moves.")
    return place


alias("simple", "<place>", "<verb>", "<transitive>", "<lasting>", "<bracketed>")
alias("simple", "<companion>", cost=0.3)
alias("simple", "still <simple>")
rule("simple", "not be? <simple>")(negation)


@rule("predicate", "<simple> and still be", cost=-0.1)
def _still_is(c: Context, said: Predicate) -> Predicate:
    """ "Were within 20 m 2 s ago, and still are"."""
    return at_once(c, said, _so_now(c, said))


@rule("predicate", "<simple> and no_longer be", "<simple> and be no_longer", cost=-0.1)
def _no_longer_is(c: Context, said: Predicate) -> Predicate:
    return at_once(c, said, negation(c, _so_now(c, said)))


def _so_now(c: Context, said: Predicate) -> Predicate:
    if c.scope.tense != "past" or c.scope.moment is None:
        raise unreadable("Say when it was so, as in “were ahead 2 s ago and still are”.")
    c.scope.keeps_now = True
    return Predicate(p.Ever(said.needed(), JUST_NOW))


@rule("simple", "no_longer <simple>")
def _no_longer(c: Context, said: Predicate) -> Predicate:
    if c.scope.frames() or c.scope.moment or said.happening:
        raise unreadable("“No longer” is about now.")
    return at_once(c, negation(c, said), Predicate(p.Ever(said.needed(), SO_FAR)))


@rule("predicate", "<simple> without <verb_part>", "<simple> without be <simple>", cost=0.3)
@rule("verb_led", "<verb_part> without <verb_part>", cost=0.3)
def _without(c: Context, said: Predicate, denied: Predicate) -> Predicate:
    """ "Turns without stopping" may be about that instant, or about the whole scene. "Without ever" is the second."""
    is_never = c.scope.how_often == "ever" or (said.happening and c.either(False, True))
    never = Predicate(p.Not(p.Ever(denied.needed(), c.whole_span())))
    return at_once(c, said, never if is_never else negation(c, denied))


rule("simple", "not both <simple> and <simple>")(lambda c, first, second: negation(c, at_once(c, first, second)))


@rule("simple", "<verb> <place>", "<verb> <bracketed>", cost=0.5)
def verb_and_place(c: Context, verb: Predicate, place: Predicate) -> Predicate:
    if verb.options and all(option.text for option in verb.options) and not place.options:
        # "Turns left or right at the junction" is still a choice.
        return either(c, *[replace(verb_and_place(c, each, place), text=each.text) for each in verb.options])
    own = place.condition
    is_parked = verb.condition == p.HasStatus("parked") and c.convention.everyday and not place.maybe_heading
    if is_parked and type(own) is p.InDirection and own.direction in SIDES and own.of is p.EGO:
        # What is parked on my right stands along the kerb, however far ahead.
        place = side_of_the_way(own.direction, p.EGO)
    if verb.condition == p.Event("queues") and is_lengthwise(own) and c.convention.everyday:
        return at_once(c, _in_line_with(c, own), place)
    is_at_rest = type(verb.condition) is p.HasStatus and verb.condition.status != "moving"
    if place.options and all(option.text for option in place.options):
        options = [replace(at_once(c, verb, option), text=option.text) for option in place.options]
        return replace(either(c, *options), each=place.each)
    each = tuple(at_once(c, verb, one) for one in place.each)
    text = verb.text if verb.happening else ""
    return replace(at_once(c, verb, place if is_at_rest else as_place(c, place)), each=each, text=text)


def _in_line_with(c: Context, there: Any) -> Predicate:
    """One car that waits behind me is queuing behind me, though two make no queue."""
    close = p.Compare(p.Measure("distance", there.of), "<=", c.default("near"))
    return Predicate(p.Or((p.Event("queues"), p.And((p.Event("waits"), in_corridor(there), close)))))


rule("simple", "<verb> <place> or <place>", cost=0.55)(
    lambda c, verb, *places: verb_and_place(c, verb, either(c, *places))
)
# "Stops or turns in the road" does either there.
rule("simple", "EVENT or EVENT <place>", cost=0.4)(
    lambda c, first, second, place: verb_and_place(c, either(c, event(c, first), event(c, second)), place)
)
rule("simple", "<verb> <place> <measure>", cost=1.7)(
    lambda c, verb, place, measure: at_once(c, verb_and_place(c, verb, place), measure)
)


@clause("opening", at_its_own_time)
@rule("opening", "<simple>")
@rule("opening_place", "<place>")
@rule("opening_verb", "<verb_part>")
def _opening(c: Context, said: Predicate) -> Predicate:
    """What stands before an "and"."""
    c.latest_opening = said
    return said


@clause("bare", at_its_own_time)
@rule("place_too", "<place>")
def _place_too(c: Context, said: Predicate) -> Predicate:
    return said


@clause("finite", at_its_own_time)
@rule("conjunct", "be|do|have? it|they? be? <predicate>")
@rule("conjunct", "be|do it|they? not <predicate_denied>")
def _conjunct(c: Context, said: Predicate) -> Predicate:
    return said


@clause("finite", at_its_own_time)
@rule("conjunct", "do? be =not?", cost=0.5)
def _said_again(c: Context, denied: Token | None) -> Predicate:
    """ "Were near in frame 3 but are not in frame 9", and "are not near but will be in 3 s"."""
    said = c.latest_opening
    if said is None or c.scope.own_span() is None or said.negated == (denied is not None):
        raise unreadable("Say again what they are, or are not.")
    return Predicate(said.condition.condition) if type(said.condition) is p.Not else negation(c, said)


rule("predicate_denied", "<verb_led>")(negation)


@clause("bracket", at_its_own_time)
@rule("bracketed", "[ <predicate> ]")
def _bracketed(c: Context, said: Predicate) -> Predicate:
    return Predicate(said.condition, ranking=said.ranking)


alias("predicate", "<simple>", "<places>")
rule("predicate", "neither <simple> nor <simple>")(lambda c, first, second: negation(c, either(c, first, second)))
rule("predicate", "either? <simple> or be|do? it? be? <predicate>", cost=0.2)(either)
rule("predicate", "either? <simple> or <simple> and not both", cost=0.1)(
    lambda c, *two: at_once(c, Predicate(either(c, *two).condition), negation(c, at_once(c, *two)))
)
rule("predicate", "both <simple> and <conjunct>", "<opening> and <conjunct>", cost=0.2)(both)
rule("predicate", "<place> <predicate>", cost=1.6)(at_once)
# In a description, "with a bus ahead" at the end is about the subject, and not about the nearest noun.
rule("predicate", "<simple> <companion>", cost=0.4)(at_once)
rule("predicate", "<verb> <simple>", cost=1.5)(verb_and_place)
rule("predicate", "<transitive> <place>", cost=1.5)(at_once)

# Modifiers of a noun

rule("modifiers", "<modifier>")(lambda c, only: [only])
# One modifier each is likelier than two on one noun: "Is the car ahead faster than the car behind?"
rule("modifiers", "<modifier> <modifiers>", cost=0.1)(lambda c, first, rest: [first, *rest])
alias("modifier", "<place>", "<places>", "<exception>", "<relative>", cost=1)
alias("modifier", "<companion>", cost=1.2)
alias("modifier", "<predicate>", cost=2.2)
rule("modifier", "that? seeing", cost=1)(lambda c: Predicate())
alias("modifier", "that|that_are be? <of_class>", cost=1.2)
# In "anything other than cars ahead", it is the thing that is ahead.
rule("exception", "besides a|any|the? <head>", cost=-0.5)(lambda c, other: Predicate(p.OtherThan(other.select())))
rule("exception", "besides the ones? that_are? <predicate>", cost=0.5)(negation)
rule("exception", "besides <np>")(lambda c, other: Predicate(p.OtherThan(replace(other, each_noun=False).reference())))


@clause("finite", at_its_own_time)
@rule("relative", "that|which be|do|have|'s? be? <predicate>")
@rule("relative", "that|which? <done_to>", cost=0.3)
@rule("plural_relative", "that_are <predicate>")
def _relative(c: Context, said: Predicate) -> Predicate:
    return said


@clause("finite", at_its_own_time)
@rule("relative", "that|which be <opening> and <conjunct>", cost=0.19)
def _relative_of_two(c: Context, first: Predicate, second: Predicate) -> Predicate:
    """Where the verb's number shows that it is the outer noun's, the lexer has marked the "and"."""
    return both(c, first, second)


@clause("finite", at_its_own_time)
@rule("relative", "that|which be there")
@rule("plural_relative", "that_are there")
def _relative_presence(c: Context) -> Predicate:
    return Predicate()
