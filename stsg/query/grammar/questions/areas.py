"""Questions about the parts of the map themselves: whether one is there, how far off, how many and how wide."""

from typing import Any

from stsg.query import program as p
from stsg.query.arrays.paths import REACH_M
from stsg.query.grammar.meanings import EGO_PHRASE, Context, Phrase, Predicate, Quantity, Question
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import bounded
from stsg.query.grammar.phrases.directions import SIDES
from stsg.query.grammar.phrases.limits import Range
from stsg.query.grammar.phrases.verbs import event
from stsg.query.grammar.questions.claims import Claim, choice, of_the_ego
from stsg.query.grammar.questions.measuring import How, measured
from stsg.query.grammar.scope import unreadable
from stsg.query.words.road import ASIDE_M


def _way_of(way: Predicate) -> Any:
    match way.condition:
        case p.InDirection("front" | "back" | "left" | "right" as name, p.Ego()):
            return name
        case p.Event("left of the way" | "right of the way" as name, p.Ego()):
            return name.split()[0]
    raise unreadable("A part of the map can be asked about ahead, behind, to the left or to the right.")


def _that_way(area: str, way: Predicate | None) -> p.DistanceTo:
    name = _way_of(way) if way else None
    return p.DistanceTo(area, ahead=True) if name == "front" else p.DistanceTo(area, towards=name)


def _is_within_reach(distance: p.DistanceTo) -> p.Compare:
    if distance.towards in SIDES and distance.area.endswith(" lane"):
        # The bike lane beyond the oncoming traffic is not on my left.
        return p.Compare(distance, "<=", _NEXT_TO_M)
    return p.Compare(distance, "<=", ASIDE_M if distance.towards in SIDES else REACH_M)


_NEXT_TO_M = 3.0


@rule(
    "clause",
    "[exists] <area> <direction>?",
    "be <area> <direction>",
    "be <area> <places>",
    "any AREA <direction>?",
    cost=0.1,
)
def _is_there_an_area(c: Context, area: Token | str, way: Predicate | None) -> Claim:
    name = area.value if isinstance(area, Token) else area
    if c.tokens[0].kind == "how_long" and c.kinds.isdisjoint(("there", "until", "before")):
        raise unreadable(f"The length of a {name} is not worked out.")
    if name == "lane" and way is not None and not way.options and _way_of(way) in SIDES:
        return of_the_ego(p.Event(f"has {_way_of(way)} lane"))
    if way is None or not way.options:
        return of_the_ego(_is_within_reach(_that_way(name, way)))
    distances = [_that_way(name, option) for option in way.options]
    if "there" in c.kinds or "any" in c.kinds:
        return of_the_ego(p.Or(tuple(map(_is_within_reach, distances))))
    if len(distances) != 2:
        raise unreadable("Ask about two directions at a time.")
    # "Is the stop line ahead or behind?" is about the nearest one.
    nearer = [p.Compare(one, "<", other) for one, other in (distances, distances[::-1])]
    return choice(*[(option.text, of_the_ego(holds)) for option, holds in zip(way.options, nearer, strict=True)])


rule("clause", "[exists] <area> next")(lambda c, area: _is_there_an_area(c, area, Predicate(p.InDirection("front"))))
alias("of_my_road", "of the|my AREA", "of ego", "of ZONE")


@rule("clause", "[exists] <area> on =both|either|all side [of_my_road]?")
def _on_both_sides(c: Context, area: str, word: Token) -> Claim:
    sides = tuple(p.Compare(p.DistanceTo(area, towards=side), "<=", ASIDE_M) for side in ("left", "right"))
    return of_the_ego(p.Or(sides) if word.kind == "either" and c.either(True, False) else p.And(sides))


@rule("clause", "[exists] <area> on|along the AREA|ZONE", "[exists] <area> on|along ZONE")
def _is_one_on_my_road(c: Context, area: str, road: Token) -> Claim:
    if getattr(road.value, "name", road.value) not in ("road", "same road"):
        raise unreadable(f"Ask whether there is one ahead, or to a side, and not on {road.text}.")
    ways = [p.DistanceTo(area, ahead=True), *(p.DistanceTo(area, towards=side) for side in ("left", "right"))]
    return of_the_ego(p.Or(tuple(p.Compare(way, "<=", REACH_M if way.ahead else ASIDE_M) for way in ways)))


@rule("clause", "[exists] <area> BESIDE ego", cost=-0.1)
def _is_one_beside(c: Context, area: str, word: Token) -> Claim:
    if word.value.name != "beside":
        raise unreadable(f"“{word.text}” needs an object, not a part of the map.")
    sides = (p.DistanceTo(area, towards=side) for side in ("left", "right"))
    return of_the_ego(p.Or(tuple(p.Compare(side, "<=", _NEXT_TO_M) for side in sides)))


@rule("clause", "[exists] <area> <range> away? <direction>?", "[exists] <area> <range> of|from ego <direction>?")
def _area_within(c: Context, area: str, limits: Range, way: Predicate | None) -> Claim:
    return _is_area_so_far(c, _that_way(area, way), limits)


rule("clause", "[exists] <area> =NEAR|around ego?", "be <area> NEAR ego?", cost=-0.1)(
    lambda c, area, word: _area_within(
        c, area, Range((("<=", c.default("far" if word.kind == "around" else word.value)),), "m"), None
    )
)


@rule("clause", "be <which_area> <range> away?", "be <which_area> <range> of|from ego", cost=0.1)
def _is_area_so_far(c: Context, distance: p.DistanceTo, limits: Range) -> Claim:
    if limits.unit != "m":
        raise unreadable(f"A distance from the {distance.area} is not measured in {limits.unit}.")
    return of_the_ego(bounded(distance, limits.bound))


# How far


@rule("which_area", "the|a? SUPERLATIVE? AREA|crossing <direction>?")
def _which_area(c: Context, superlative: Token | None, area: Token, way: Predicate | None) -> p.DistanceTo:
    if superlative is not None and superlative.value != ("distance", "min"):
        raise unreadable(f"Only the nearest {area.text} can be asked about.")
    return _that_way(area.value or "crossing", way)


rule("which_area", "the? SUPERLATIVE? next AREA|crossing")(
    lambda c, word, area: _which_area(c, word, area, Predicate(p.InDirection("front")))
)
alias("gap", "MEASURE")


@rule(
    "question",
    "how_far away? be? it? to|until? <which_area>",
    "how_far away? be <which_area> away|from? ego?",
    cost=-0.1,
)
@rule("quantity", "the|my? [gap] to|from <which_area>")
def _how_far_to(c: Context, distance: p.DistanceTo, subject: Phrase = EGO_PHRASE) -> Quantity:
    c.scope.only_one_frame()
    return lambda scope: p.Of(subject.one(), distance)


@rule("question", "<how> be? it? to|until <which_area>", "<how> away? be <which_area> away?", cost=-0.05)
def _how_many_metres_to(c: Context, how: How, distance: p.DistanceTo, subject: Phrase = EGO_PHRASE) -> Quantity:
    if how[0] != "distance":
        raise unreadable(f"A part of the map has no {how[0]} here.")
    return _how_far_to(c, distance, subject)


rule("question", "<how> be <np> from|to <which_area>", "<how> be? there|it? between <np> and <which_area>")(
    lambda c, how, who, to: _how_many_metres_to(c, how, to, who)
)
rule("question", "<how> from|before <which_area> be <np>")(lambda c, how, to, who: _how_many_metres_to(c, how, to, who))


@rule("question", "how_far <direction> be <which_area>", cost=-0.1)
def _how_far_that_way(c: Context, way: Predicate, distance: p.DistanceTo) -> Quantity:
    if distance not in (p.DistanceTo(distance.area), that_way := _that_way(distance.area, way)):
        raise unreadable("That names two directions.")
    return _how_far_to(c, that_way)


rule("question", "many room|side be there? between <np> and <which_area>")(lambda c, who, to: _how_far_to(c, to, who))
rule("quantity", "the? [gap] from|between <np> to|and <which_area>")(lambda c, who, to: _how_far_to(c, to, who))
rule("quantity", "<owner> [gap] to|from <which_area>")(lambda c, who, to: _how_far_to(c, to, who))


@rule("question", "where be <which_area>")
def _where_is(c: Context, distance: p.DistanceTo) -> Question:
    if distance != p.DistanceTo(distance.area):
        raise unreadable(f"Ask how far that {distance.area} is.")
    c.scope.only_one_frame()
    return lambda scope: p.Whereabouts(distance.area)


@rule("edge_of_road", "<zone> <direction>?")
def _kerb(c: Context, zone: Token, way: Predicate | None) -> str:
    if zone.value.name == "centred in lane" and way is None:
        return "lane offset"
    if zone.value.name != "at kerb" or (way and _way_of(way) not in SIDES):
        raise unreadable(f"There is no distance to {zone.text}.")
    return f"{_way_of(way)} kerb distance" if way else "kerb distance"


@rule("edge_of_road", "the DIR kerb")
def _kerb_on_a_side(c: Context, side: Token) -> str:
    if side.value not in SIDES:
        raise unreadable("A kerb is on the left or on the right.")
    return f"{side.value} kerb distance"


rule("edge_of_road", "lane_centre")(lambda c: "lane offset")


@rule("question", "<how> be <np> from|to <edge_of_road>")
def _how_far_from_the_edge(c: Context, how: How, subject: Phrase, name: str) -> Quantity:
    if how[0] != "distance":
        raise unreadable("Ask how far it is from there.")
    return measured(c, name, subject)


rule("question", "<how> be it? to? <edge_of_road> away?", cost=0.1)(
    lambda c, how, name: _how_far_from_the_edge(c, how, EGO_PHRASE, name)
)
rule("question", "<how> do? <np> get to <edge_of_road>")(
    lambda c, how, who, name: measured(c, name, who, None, how[1], ever=True)
)
rule("quantity", "the? [gap] of|from <np> to|from <edge_of_road>")(lambda c, who, name: measured(c, name, who))
rule("quantity", "the|my? [gap] to|from <edge_of_road>", cost=0.1)(lambda c, name: measured(c, name, EGO_PHRASE))


# What the road is like


def _of_here(c: Context, name: str) -> Quantity:
    c.scope.only_one_frame()
    return lambda scope: p.Of(p.EGO, p.Measure(name))


@rule("question", "HOW be ZONE|AREA", "HOW be the AREA", cost=-0.1)
def _how_wide(c: Context, how: Token, word: Token) -> Quantity:
    if how.value[0] != "width" or (word.value.name if word.kind == "ZONE" else word.value) not in ("same lane", "lane"):
        raise unreadable("Of the parts of the map, only one's own lane has a width.")
    return _of_here(c, "lane width")


alias("has_them", "do? the AREA have", "be there? at|in|around the AREA", "at the AREA")


@rule("count", "[counted] crossings|AREA [has_them]")
def _crossings_of_the_junction(c: Context, area: Token) -> Quantity:
    named = [token.value or "crossing" for token in c.tokens if token.kind in ("AREA", "crossings")]
    if named[0] == "lane" and named[1] == "road":
        return _of_here(c, "lanes in all")
    if named not in (["crossing", "junction"], ["road", "junction"]):
        raise unreadable("Of a junction, its crossings and its roads can be counted.")
    return _of_here(c, "junction crossings" if named[0] == "crossing" else "junction arms")


rule("count", "[counted] crossings be? there?")(lambda c: _of_here(c, "crossings around"))
rule("count", "[counted] arms [has_them]")(lambda c: _of_here(c, "junction arms"))


@rule("count", "[counted] AREA do? ZONE have", "[counted] AREA be? there? on|in ZONE", cost=-0.1)
def _lanes_of(c: Context, area: Token, zone: Token) -> Quantity:
    names = {"cross street": "cross street lanes", "same road": "lanes in all"}
    if area.value != "lane" or zone.value.name not in names:
        raise unreadable("Lanes can be counted on my road, or on the cross street.")
    return _of_here(c, names[zone.value.name])


@rule("clause", "be the|it a? ARMS", "be the AREA a? ARMS", "be ego at a ARMS")
def _is_of_that_shape(c: Context, *parts: Token) -> Claim:
    return of_the_ego(p.Compare(p.Measure("junction arms"), "==", parts[-1].value))


rule("clause", "be the|it <area>", cost=0.5)(lambda c, area: _is_here(area))


def _is_here(area: str) -> Claim:
    if area not in ("work zone", "junction", "parking area"):
        raise unreadable(f"Ask whether I am on the {area}.")
    return of_the_ego(p.OnMap(area, "at"))


@rule("clause", "be the|it ZONE", "be the AREA WAYS", "be the|it WAYS")
def _is_of_that_kind(c: Context, *parts: Token) -> Claim:
    if parts[-1].kind == "WAYS":
        return of_the_ego(p.Event(parts[-1].value))
    if parts[-1].value.name not in ("one way road", "has oncoming lane"):
        raise unreadable(f"Ask whether I am in {parts[-1].text}.")
    return of_the_ego(event(c, parts[-1]).needed())


rule("clause", "be the|it a? ARMS or a? ARMS")(
    lambda c, *shapes: choice(*[(shape.text, _is_of_that_shape(c, shape)) for shape in shapes])
)
