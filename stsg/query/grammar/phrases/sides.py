"""On which side something is done, and from which side it comes."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.lexicon import Verb
from stsg.query.grammar.meanings import Context, Phrase, Predicate, is_fixture
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once, either, of_the_same, step
from stsg.query.grammar.phrases.directions import SIDES, Bearing, direction
from stsg.query.grammar.phrases.limits import pace
from stsg.query.grammar.phrases.nouns import modified
from stsg.query.grammar.phrases.verbs import also, done_by, event, relation
from stsg.query.grammar.scope import unreadable
from stsg.query.words.registry import find, words

# To cut in from the left, it was on the left at most this long before.
_CAME_FROM_S = 3.0


@rule("transitive", "RELATION <np>? =on|from the|its|my? DIR|BEHIND side?", cost=-0.2)
def _on_a_side(c: Context, word: Token, to: Phrase | None, preposition: Token, side: Token) -> Predicate:
    """ "Overtakes the bus on the left" says where it passes, but "approaches the bus on the left" which bus."""
    if not find("relation", word.value.name).under_way_s and to is not None and not to.fixed:
        place = direction(c, Bearing(side, None, "on"))
        if preposition.kind == "on":
            return relation(c, word, modified(c, to, [place]))
    if to is not None and preposition.kind == "on" and side.value in SIDES and _stays_put(to):
        # One passes a cyclist on the cyclist's left, but cones on one's own.
        on_own_side = p.Event(f"{side.value} flank", p.OTHER)
        return also(relation(c, word, to), lambda of: p.Related(of, on_own_side, converse=True))
    return sided(c, relation(c, word, to), word, preposition, side)


def _stays_put(objects: Phrase) -> bool:
    is_parked = any(p.HasStatus("parked") in noun.where for noun in objects.nouns)
    are_fixtures = all(map(is_fixture, objects.classes))
    return is_parked or (bool(objects.classes) and are_fixtures)


rule("transitive", "PASSIVE|RELATION by <np> =on|from the|its|my? DIR|BEHIND side?", cost=-0.3)(
    lambda c, word, agent, preposition, side: sided(c, done_by(c, word, agent), word, preposition, side)
)
rule("transitive", "PASSIVE =on|from the|its|my? DIR|BEHIND side? <agent>?", cost=-0.3)(
    lambda c, word, preposition, side, agent: sided(c, done_by(c, word, agent), word, preposition, side)
)
alias("agent", "by <np>")
rule("transitive", "PASSIVE by <np> on either side", cost=-0.3)(done_by)


def sided(c: Context, said: Predicate, word: Token, preposition: Token, side: Token) -> Predicate:
    def there(of: p.Objects) -> p.Condition:
        return p.Event(f"{side.value} flank", of) if side.value in SIDES else p.InDirection(side.value, of)

    if preposition.kind == "on" or not find("relation", word.value.name).under_way_s:
        return also(said, there)

    def came_from(own: p.Condition) -> p.Condition:
        if type(own) is not p.Event:
            raise unreadable("This can be said of a relation to one object, or to any of several.")
        return p.Then(there(own.to), own, _CAME_FROM_S if not own.under_way else 1.0)

    return replace(said, condition=of_the_same(said.needed(), came_from))


@rule("verb", "PASSAGE <zone> from the|my? DIR side?", cost=-0.2)
def _enters_from(c: Context, verb: Token, zone: Token, side: Token) -> Predicate:
    if verb.value[0] != "entering" or side.value not in SIDES:
        raise unreadable("Ask what enters it from the left or from the right.")
    inside = event(c, zone).needed()
    outside = p.And((p.Event(f"{side.value} flank"), p.Not(inside)))
    return step(c, outside, inside, verb, _CAME_FROM_S)


@rule("transitive", "RELATION <np>? from the side", cost=-0.2)
def _from_the_side(c: Context, word: Token, to: Phrase | None) -> Predicate:
    return also(relation(c, word, to), lambda of: p.Or((p.InDirection("left", of), p.InDirection("right", of))))


rule("transitive", "RELATION PACE from the? DIR|BEHIND")(
    lambda c, word, how, side: at_once(c, sided(c, event(c, word), word, Token("from", None, ""), side), pace(c, how))
)


@rule("verb", "EVENT to the? DIR", cost=0.2)
def _to_a_side(c: Context, word: Token, side: Token) -> Predicate:
    name = f"{word.value.name} {side.value}"
    if not any(each.name == name for each in words("predicate")):
        raise unreadable(f"“{side.text}” could be a place or a heading. Ask where it is, or which way it moves.")
    return event(c, replace(word, value=word.value._replace(name=name)))


@rule("verb", "EVENT|RELATION or to? DIR", cost=-0.1)
def _which_way(c: Context, word: Token, side: Token) -> Predicate:
    """ "Turn left or right"."""
    stem, _, own = word.value.name.rpartition(" ")
    if {own, side.value} != {"left", "right"}:
        raise unreadable(f"“{word.text} or {side.text}” is not a choice of sides.")
    ways = [Token(word.kind, word.value._replace(name=f"{stem} {way}"), way) for way in (own, side.value)]
    return either(c, *[event(c, way) for way in ways])


@rule("verb", "=MOVE|go|get =from the|my? DIR|BEHIND side? ego?", cost=-0.2)
def _comes_from(c: Context, verb: Token, preposition: Token, side: Token) -> Predicate:
    """What comes or walks "from the left" is on its way here."""
    approaches = Token("RELATION", Verb("approaches", not verb.text.endswith("ing")), verb.text)
    said = sided(c, event(c, approaches), approaches, preposition, side)
    return at_once(c, Predicate(verb.value), said) if verb.kind == "MOVE" else said


@rule("verb", "=MOVE|go|get|RELATION =from the|my? DIR|BEHIND side? or from? the|my? DIR|BEHIND side?", cost=-0.3)
def _from_either(c: Context, verb: Token, preposition: Token, *sides: Token) -> Predicate:
    def from_there(side: Token) -> Predicate:
        if verb.kind == "RELATION":
            return sided(c, event(c, verb), verb, preposition, side)
        return _comes_from(c, verb, preposition, side)

    return either(c, *[replace(from_there(side), text=side.text) for side in sides])


rule("verb", "RELATION from BEHIND ego", cost=-0.2)(
    lambda c, word, side: sided(c, event(c, word), word, Token("from", None, ""), side)
)


@rule("place", "both_ways")
def _both_ways(c: Context) -> Predicate:
    """Of those that cross, which is from one side to the other."""
    if not any(type(token.value) is Verb and token.value.name.startswith("cross") for token in c.tokens):
        raise unreadable("Say which two directions, as in “to the left and to the right”.")
    ways = tuple(Predicate(p.Event(f"moves {side}")) for side in SIDES)
    return Predicate(p.Or(tuple(way.needed() for way in ways)), each=ways)


@rule("transitive", "RELATION <np>? =on the|its|my? DIR side? or on? the|its|my? DIR side?", cost=-0.4)
def _on_either_side(c: Context, word: Token, to: Phrase | None, preposition: Token, *sides: Token) -> Predicate:
    return either(c, *[replace(_on_a_side(c, word, to, preposition, side), text=side.text) for side in sides])
