"""Where one object lies from another."""

from typing import NamedTuple

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.lexicon import NOUN_KINDS
from stsg.query.grammar.meanings import Context, Phrase, Predicate
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once, bounded, either, to_one, to_so_many
from stsg.query.grammar.phrases.limits import Range, measured_within
from stsg.query.grammar.scope import unreadable

SIDES = ("left", "right")


class Bearing(NamedTuple):
    word: Token
    owner: Phrase | None = None
    preposition: str = ""


alias("sector", "side", "TRAIT")
alias("direction", "in the [sector] <direction>", cost=0.1)
alias("origin", "of|from|to|relative <np>")
rule("bearing", "away? =to|toward|on|at|in|from|along? the? DIR|BEHIND [sector]?")(
    lambda c, preposition, word: Bearing(word, None, preposition.kind if preposition else "")
)
rule("bearing", "away? =to|toward|on|at|in|from|along? <owner> DIR|BEHIND [sector]?")(
    lambda c, preposition, owner, word: Bearing(word, owner, preposition.kind if preposition else "on")
)


def side_of_the_way(side: str, of: p.Objects) -> Predicate:
    return Predicate(p.Event(f"{side} of the way", of), side)


def _is_of_the_parked(c: Context) -> bool:
    """The parked cars "on my right" stand along the kerb, however far ahead."""
    nouns = [token for token in c.tokens if token.kind in NOUN_KINDS]
    return len(nouns) == 1 and p.HasStatus("parked") in nouns[0].value.where


@rule("direction", "<bearing> <origin>?")
def direction(c: Context, bearing: Bearing, origin: Phrase | None = None) -> Predicate:
    word, owner, preposition = bearing
    if owner and origin:
        raise unreadable(f"“{word.text}” is measured from two different objects.")
    start = owner or origin
    if (
        c.convention.everyday
        and word.value in SIDES
        and preposition in ("on", "along")
        and (start is None or (owner is not None and owner.fixed is p.EGO and _is_of_the_parked(c)))
        and c.origin is p.EGO
    ):
        return side_of_the_way(word.value, p.EGO)
    if start is None or start.is_single or start.determiner not in ("no", "number", "all"):
        condition: p.Condition = p.InDirection(word.value, c.reference(start))
    else:
        condition = to_so_many(c, start, lambda of: p.InDirection(word.value, of))
    maybe_heading = origin is None and (preposition in ("to", "toward") or not (owner or preposition))
    leads = word.kind == "BEHIND" or word.text in ("ahead", "up ahead", "infront") or preposition == "in"
    return Predicate(
        condition, word.text, maybe_heading=maybe_heading and word.value in SIDES, leads=leads, is_loose=start is None
    )


@rule("place", "at|on my? NUM o_clock")
def _o_clock(c: Context, hour: Token) -> Predicate:
    if hour.value not in range(1, 13):
        raise unreadable("A clock has the hours 1 to 12.")
    bearing, centre_deg = p.Measure("bearing", c.origin), (180 - 30 * hour.value) % 360 - 180
    if hour.value == 6:
        return Predicate(p.Or((p.Compare(bearing, ">=", 165.0), p.Compare(bearing, "<=", -165.0))))
    return Predicate(bounded(bearing, ((">=", centre_deg - 15), ("<=", centre_deg + 15))))


rule("direction", "of the DIR side")(lambda c, word: direction(c, Bearing(word, None, "on")))
rule("direction", "BEHIND <np>")(lambda c, word, origin: direction(c, Bearing(word), origin))


@rule("direction", "on|to|along|at? the? DIR side? of the|my? AREA", "on|to|along|at|by the? DIR kerb", cost=-0.1)
def _side_of_the_road(c: Context, word: Token, area: Token | None = None) -> Predicate:
    if word.value not in SIDES or (area and area.value != "road"):
        raise unreadable(f"Only the road has a {word.text} side here.")
    return side_of_the_way(word.value, c.origin)


def _last_direction(said: Predicate) -> tuple[str, p.Objects]:
    match (said.options or (said,))[-1].condition:
        case p.InDirection(name, of):
            return name, of
        case p.Event(name, of):
            return name.split()[0], of
    raise unreadable("Here a direction can be from one object, or from any of several.")


@rule("direction", "<bearing> of? or <direction>", "<bearing> of? or of <direction>")
def _either_direction(c: Context, bearing: Bearing, rest: Predicate) -> Predicate:
    """ "Ahead of or behind the bus": both are measured from the bus."""
    name, of = _last_direction(rest)
    if bearing.owner and bearing.owner.fixed is not p.EGO and rest.is_loose and type(rest.condition) is p.InDirection:
        # "On the bus's left or right".
        rest = replace(rest, condition=replace(rest.condition, of=c.reference(bearing.owner)))
    if (
        of is c.origin
        and (not bearing.owner or _is_of_the_parked(c))
        and type(first := direction(c, bearing).condition) is p.Event
        and name in SIDES
    ):
        return either(c, Predicate(first, bearing.word.text), side_of_the_way(name, of))
    own = p.InDirection(bearing.word.value, c.reference(bearing.owner) if bearing.owner else of)
    return either(c, Predicate(own, bearing.word.text), rest)


@rule("place", "<range> away? <direction>", cost=-0.05)
def so_far_that_way(c: Context, limits: Range, said: Predicate, sideways: bool = True) -> Predicate:
    """ "Within 5 m in front of a car": both are measured from one car."""
    if limits.unit != "m":
        return at_once(c, said, measured_within(c, limits))
    if said.options:
        return either(
            c, *[replace(so_far_that_way(c, limits, option, sideways), text=option.text) for option in said.options]
        )
    name, reference = _last_direction(said)
    is_sideways = sideways and c.convention.everyday and name in SIDES

    def relating(of: p.Objects) -> p.Condition:
        there = replace(said.needed(), **{"to" if type(said.condition) is p.Event else "of": of})
        if is_sideways and limits.bound[0][0] in (">", ">=") and len(limits.bound) == 1:
            # What is far to the left is on the left, even where it is still farther ahead.
            there = p.Event(f"{name} flank", of)
        elif is_sideways:
            there = p.InDirection(name, of)  # type: ignore[arg-type]
        return p.And((there, bounded(p.Measure("sideways distance" if is_sideways else "distance", of), limits.bound)))

    return Predicate(to_one(reference, relating))


rule("place", "<direction> <range> away?", cost=0.3)(lambda c, way, limits: so_far_that_way(c, limits, way, False))
rule("place", "<direction> by <range>", cost=0.3)(lambda c, way, limits: so_far_that_way(c, limits, way))
rule("place", "<direction> <range> away? of|from ego", cost=1.1)(
    lambda c, way, limits: at_once(c, way, measured_within(c, limits))
)


@rule("place", "NEAR <direction>", cost=-0.05)
def _close_that_way(c: Context, word: Token, said: Predicate) -> Predicate:
    return so_far_that_way(c, near(c, word), said, False)


def near(c: Context, word: Token) -> Range:
    return Range(((">" if word.value == "far" else "<=", c.default(word.value)),), "m")


@rule("place", "on|to =both|either|all side <origin>?", "on|to =both|either|all of? <owner> side")
def _on_both_sides(c: Context, word: Token, origin: Phrase | None) -> Predicate:
    of = c.reference(origin)
    # Seen from "a vehicle with cars on both sides", far-off cars in a side sector are not at its side.
    sides = [
        so_far_that_way(c, Range((("<=", c.default("near") / 2),), "m"), Predicate(p.InDirection(side, of)))
        if c.origin is p.OTHER
        else Predicate(p.InDirection(side, of))
        for side in ("left", "right")
    ]
    return Predicate(p.Or(tuple(side.needed() for side in sides)), each=() if word.kind == "either" else tuple(sides))


@rule("place", "on|along =both|either|all side of the AREA", cost=-0.1)
def _on_both_sides_of_the_road(c: Context, word: Token, area: Token) -> Predicate:
    sides = tuple(_side_of_the_road(c, Token("DIR", side, side), area) for side in SIDES)
    return Predicate(p.Or(tuple(side.needed() for side in sides)), each=() if word.kind == "either" else sides)
