"""Where an object is: by the map, by the registry's words, or by how near it is to others."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.lexicon import Verb
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Ranking
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once, bounded, counted, either, negation, step
from stsg.query.grammar.phrases.directions import near
from stsg.query.grammar.phrases.limits import Range, measured_within
from stsg.query.grammar.phrases.verbs import appears, event, relation
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING, WALKING
from stsg.scene.taxonomy import EGO, VEHICLES

# A step into or out of a zone is complete within this time.
_STEP_S = 1.0
# What enters one area from another was in that one at most this long before.
_CAME_FROM_S = 2.0

rule("place", "=visible")(lambda c, word: Predicate(text="present" if word.text == "present" else "visible"))
rule("place", "left_over")(
    lambda c: Predicate(p.InDirection("left") if c.scope.moment != p.END and c.either(False, True) else None, "present")
)
rule("place", "around", "around ego")(lambda c: Predicate(text="visible"))
rule("place", "=appear")(lambda c, word: appears(c, word, None))

# The registry's states and zones

rule("place", "STATE|FACT")(event)
rule("place", "STATE|EVENT hidden_from ego")(event)
rule("adjective", "STATE|FACT", cost=1)(event)
alias("zone", "a|the? ZONE")
rule("place", "in|on|within|at|using <zone>", "visible|appear in|to|from|by|on <zone>")(event)
rule("place", "in|on <zone> or <zone>", cost=0.1)(lambda c, *zones: either(c, *[event(c, zone) for zone in zones]))
rule("place", "BESIDE <np>?")(relation)
rule("verb", "same_as <zone>")(event)
rule("place", "LANES")(lambda c, word: _on_my_side(word))
rule("verb", "RELATION <zone>", cost=0.2)(lambda c, word, zone: _blocks(c, word, zone))


def _on_my_side(word: Token) -> Predicate:
    if "side" not in word.text:
        raise unreadable(f"“{word.text}” is not understood where it stands.")
    return Predicate(p.Event("same side"), "my side")


def _blocks(c: Context, word: Token, zone: Token) -> Predicate:
    if word.value.name == "approaches" and word.text.endswith(" on") and zone.value.name in ("nearside", "offside"):
        return at_once(c, event(c, word), event(c, zone))
    if not word.text.startswith(("block", "obstruct")):
        raise unreadable(f"“{word.text}” needs an object, not a place.")
    ahead = [p.InDirection("front")] if zone.value.name == "same lane" else []
    return Predicate(p.And((event(c, zone).needed(), *ahead, p.Not(MOVING))), word.text)


rule("simple", "toward <np>", cost=0.8)(
    lambda c, to: relation(c, Token("RELATION", Verb("heads towards", False), "towards"), to)
)
rule("place", "away <zone>", "BOUND <zone>", cost=0.1)(lambda c, *tokens: _outside(c, tokens[0], event(c, tokens[-1])))


def _outside(c: Context, word: Token, inside: Predicate) -> Predicate:
    if word.kind == "BOUND" and not word.text.startswith("outside"):
        raise unreadable(f"“{word.text}” needs a number.")
    return negation(c, inside)


@rule("verb", "PASSAGE <zone>")
@rule("verb", "=MOVE|go|get into <zone>")
def _steps(c: Context, verb: Token, zone: Token) -> Predicate:
    inside = event(c, zone).needed()
    leaves = verb.kind == "PASSAGE" and verb.value[0] == "leaving"
    before, after = (inside, p.Not(inside)) if leaves else (p.Not(inside), inside)
    return step(c, before, after, verb, _STEP_S)


# The map

rule("area", "a|the|any|its? AREA")(lambda c, word: word.value)
rule("area", "a|the|any crossing", "crossings")(lambda c: "crossing")
rule("place", "on|in|within|using <area>")(lambda c, area: Predicate(p.OnMap(area), area))
rule("place", "in|on|using the next AREA|crossing")(
    lambda c, word: Predicate(p.OnMap(word.value or "crossing", "in next"))
)
rule("place", "over|reaching_into <area>", cost=0.1)(lambda c, area: Predicate(p.OnMap(area, "over"), area))
rule("place", "the? SUPERLATIVE ones? to|from <area>")(
    lambda c, word, area: Predicate(ranking=_by_distance_from(word, area), text=word.text)
)


@rule("place", "the? SUPERLATIVE ones? to|from <area> <direction>", cost=-0.1)
def _nearest_to_that_one(c: Context, word: Token, area: str, way: Predicate) -> Predicate:
    raise unreadable(f"Objects can be ranked by their distance from the nearest {area}, but not from one {way.text}.")


def _by_distance_from(word: Token, area: str) -> Ranking:
    if word.value[0] != "distance":
        raise unreadable(f"“{word.text}” is not measured from a part of the map.")
    return Ranking(p.DistanceTo(area), *word.value[1:])._replace(origin_is_stated=True)


rule("place", "=at|on|in <area> on <zone>", cost=0.1)(
    lambda c, word, area, zone: at_once(
        c, Predicate(p.OnMap(area, "at" if word.kind == "at" else "in")), event(c, zone)
    )
)


@rule("place", "on|in|within|using the AREA|crossing <direction>", cost=-0.1)
def _in_that_one(c: Context, word: Token, way: Predicate) -> Predicate:
    return in_area(c, word.value or "crossing", way)


def in_area(c: Context, area: str, where: Predicate | None) -> Predicate:
    """ "The crossing ahead" is the next one, and all of it, though its ends lie outside the front sector."""
    if where is None:
        return Predicate(p.OnMap(area), area)
    if where.condition == p.InDirection("front") and area in ("crossing", "junction") and c.convention.everyday:
        return Predicate(p.OnMap(area, "in next"), area)
    return at_once(c, Predicate(p.OnMap(area)), where)


rule("simple", "no|without <area>", cost=0.6)(lambda c, area: Predicate(p.Not(p.OnMap(area, "at"))))
rule("verb", "<verb_alone> out_of <area>")(
    lambda c, verb, area: at_once(c, verb, Predicate(p.OnMap(area, "leaving", under_way=True)))
)
rule("place", "before <area>", cost=0.1)(
    lambda c, area: Predicate(p.Compare(p.DistanceTo(area, ahead=True), "<=", c.default("far")), "before")
)


@rule("place", "BEHIND <area>")
def _behind_the_line(c: Context, word: Token, area: str) -> Predicate:
    if area != "stop line":
        raise unreadable(f"Say “before” or “past” the {area}.")
    return Predicate(
        p.And((p.Compare(p.DistanceTo(area, ahead=True), "<=", c.default("far")), p.Not(p.OnMap(area, "over")))),
        "behind",
    )


rule("place", "at|by <area>")(lambda c, area: Predicate(p.OnMap(area, "at"), area))
rule("place", "away from <area>", cost=0.1)(lambda c, area: Predicate(p.Not(p.OnMap(area, "at"))))
rule("place", "away <area>")(lambda c, area: Predicate(p.Not(p.OnMap(area)), f"off the {area}"))
rule("place", "BOUND <area>")(lambda c, word, area: _outside(c, word, Predicate(p.OnMap(area), area)))
rule("place", "on|in either? <area> or <area>", cost=0.1)(
    lambda c, *areas: either(c, *[Predicate(p.OnMap(area), area) for area in areas])
)


@rule("place", "<range> away? of|from|to <area>")
def _from_area(c: Context, limits: Range, area: str) -> Predicate:
    if limits.unit != "m":
        raise unreadable(f"A distance from the {area} is not measured in {limits.unit}.")
    return Predicate(bounded(p.DistanceTo(area), limits.bound))


rule("place", "NEAR <area>", "on|in|at or NEAR <area>")(lambda c, word, area: _from_area(c, near(c, word), area))


@rule("place", "BESIDE <area>")
def _beside_area(c: Context, word: Token, area: str) -> Predicate:
    if word.value.name != "beside":
        raise unreadable(f"“{word.text}” needs an object, not a part of the map.")
    return Predicate(p.And((p.OnMap(area, "at"), p.Not(p.OnMap(area)))))


@rule("verb", "RELATION the? next? <area>", "RELATION the next AREA", cost=-0.1)
def _towards_area(c: Context, word: Token, area: Token | str) -> Predicate:
    name = area.value if isinstance(area, Token) else area
    if word.value.name in ("approaches", "heads towards", "gets closer"):
        return Predicate(p.OnMap(name, "approaching"), word.text, happening=word.value.is_simple)
    if word.text.startswith(("block", "obstruct")):
        # A car at the kerb is on the road, and blocks nothing.
        in_my_way = name == "road" or (name == "lane" and c.kinds.isdisjoint(("a", "any")))
        there = p.Event("directly ahead") if in_my_way else p.OnMap(name, "in" if name == "lane" else "over")
        return Predicate(p.And((there, p.Not(MOVING))), word.text, happening=word.value.is_simple)
    if word.value.name == "yields to" and not word.text.startswith(("yield", "giv", "gave")):
        return _slows_for(word, name)
    if word.text in ("pass", "passes", "passed"):
        return Predicate(p.OnMap(name, "leaving"), word.text, happening=True)
    if word.text.startswith(("cross", "pass")):
        return _through_area(c, Token("MOVE", MOVING, word.text), name)
    raise unreadable(f"“{word.text}” needs an object, not a part of the map.")


def _slows_for(word: Token, area: str) -> Predicate:
    deed = "waits" if word.text.startswith("wait") else "stops" if word.text.startswith("stop") else "slows down"
    there = p.Or((p.OnMap(area, "at"), p.OnMap(area, "approaching")))
    return Predicate(p.And((p.Event(deed), there)), word.text, happening=word.value.is_simple)


rule("verb", "=block <area>")(lambda c, word, area: _towards_area(c, Token("RELATION", Verb("", False), "block"), area))
rule("verb", "<verb_alone> toward <area>")(
    lambda c, verb, area: at_once(c, verb, Predicate(p.OnMap(area, "approaching")))
)


rule("verb", "EVENT into <zone>", "EVENT into <area>", cost=0.1)(
    lambda c, word, to: _ends_in(c, word, event(c, to) if type(to) is Token else Predicate(p.OnMap(to)))
)


def _ends_in(c: Context, word: Token, place: Predicate) -> Predicate:
    return at_once(c, event(c, word), place)


rule("transitive", "RELATION <np> through <area>")(
    lambda c, word, other, area: at_once(c, relation(c, word, other), Predicate(p.OnMap(area)))
)


@rule("verb", "EVENT to PASSAGE <area>", cost=-0.1)
def _waits_to_enter(c: Context, word: Token, passage: Token, area: str) -> Predicate:
    if word.value.name != "waits" or passage.value[0] != "entering":
        raise unreadable(f"“{word.text} to {passage.text}” cannot be read.")
    return at_once(c, event(c, word), Predicate(p.And((p.OnMap(area, "at"), p.Not(p.OnMap(area))))))


@rule("verb", "EVENT through <area>")
def _does_through(c: Context, word: Token, area: str) -> Predicate:
    return replace(at_once(c, event(c, word), Predicate(p.OnMap(area))), text=word.text)


@rule("verb", "=MOVE|go|get through|over <area>")
def _through_area(c: Context, verb: Token, area: str) -> Predicate:
    on_foot = [p.IsClass(("pedestrian",))] * (verb.value == WALKING)
    through = p.all_of(*on_foot, p.OnMap(area, "through"))
    return Predicate(through, verb.text, happening=not verb.text.split()[0].endswith("ing"))


rule("verb", "=MOVE|go|get through", cost=0.5)(lambda c, verb: _through_area(c, verb, "junction"))
rule("verb", "EVENT through", cost=0.5)(lambda c, word: _does_through(c, word, "junction"))


@rule("verb", "hit|collide with? <zone>")
def _hits_the_kerb(c: Context, zone: Token) -> Predicate:
    if zone.value.name != "at kerb":
        raise unreadable(f"One cannot run into {zone.text}.")
    return Predicate(p.And((MOVING, p.Compare(p.Measure("kerb distance"), "<=", 0.0))), happening=True)


@rule("verb", "=hit <area>")
def _overlaps(c: Context, verb: Token, area: str) -> Predicate:
    if not verb.text.startswith(("overlap", "touch")):
        raise unreadable(f"“{verb.text}” needs an object, not a part of the map.")
    return Predicate(p.OnMap(area, "over"), verb.text, happening=not verb.text.endswith("ing"))


@rule("verb", "PASSAGE <area>")
@rule("verb", "=MOVE|go|get into <area>")
def _passage(c: Context, verb: Token, area: str) -> Predicate:
    is_simple = not verb.text.split()[0].endswith("ing")
    how: Any = verb.value[0] if verb.kind == "PASSAGE" else "entering"
    return Predicate(p.OnMap(area, how, c.is_under_way(is_simple)), verb.text, happening=is_simple)


@rule("verb", "PASSAGE <area> from <area>", cost=-0.1)
def _from_one_area(c: Context, verb: Token, area: str, origin: str) -> Predicate:
    if verb.value[0] != "entering":
        raise unreadable("Ask what enters one part of the map from another.")
    return Predicate(p.Then(p.OnMap(origin), p.OnMap(area, "entering"), _CAME_FROM_S), verb.text, happening=True)


@rule("verb", "<verb_alone> =during <area>", cost=0.1)
def _across(c: Context, verb: Predicate, word: Token, area: str) -> Predicate:
    if word.text != "across" or area == "road":
        raise unreadable(f"“{word.text}” is not understood where it stands.")
    return at_once(c, verb, Predicate(p.OnMap(area, "through")))


rule("verb", "just_now PASSAGE <area>")(lambda c, verb, area: Predicate(p.OnMap(area, verb.value[0])))


# Among other objects

rule("place", "NEAR <np>?")(lambda c, word, to: replace(measured_within(c, near(c, word), to), text=word.text))
rule("place", "NEAR both <np> and <np>", cost=-0.1)(
    lambda c, word, *both: at_once(c, *[measured_within(c, near(c, word), each) for each in both])
)
rule("adjective", "NEAR", cost=0.5)(lambda c, word: replace(measured_within(c, near(c, word)), text=word.text))
rule("place", "at|by|around <np>", cost=0.7)(
    lambda c, to: measured_within(c, Range((("<=", c.default("near")),), "m"), to)
)


@rule("place", "in? between <np> and <np>")
@rule("place", "in? between <np> [both_sides]?", cost=0.1)
def _between(c: Context, first: Phrase, second: Phrase | None = None) -> Predicate:
    if second is None and first.each_noun and len(first.nouns) == 2:
        first, second = (replace(first, nouns=(noun,), each_noun=False) for noun in first.nouns)
    if second is None:
        if not first.plural or any(number != 2 for _, number in first.bound):
            raise unreadable("“Between” needs two objects.")
        first = second = replace(first, determiner="any", bound=())
    return Predicate(p.Between(c.reference(first), c.reference(second)), "between")


alias("both_sides", "on both|either side")


@rule("place", "first_in_line")
def _first_in_line(c: Context) -> Predicate:
    close = p.Compare(p.Measure("distance", p.OTHER), "<=", c.default("near"))
    ahead = p.And((p.Event("directly ahead", p.OTHER), close))
    others = p.Select((*VEHICLES, EGO), (p.Not(p.Event("crossways")),))
    return Predicate(p.And((p.Event("waits"), p.Not(p.Related(others, ahead, converse=True)))), "first")


@rule("place", "in_traffic")
def _in_traffic(c: Context) -> Predicate:
    close = p.Compare(p.Measure("distance", p.OTHER), "<=", c.default("near"))
    others = p.Select(VEHICLES, (p.Not(p.HasStatus("parked")),))
    return Predicate(p.Related(others, close, at_least=int(c.default("multiple"))), "in traffic")


@rule("place", "surrounded <np>")
def _surrounded(c: Context, others: Phrase) -> Predicate:
    around, close = (
        replace(others, determiner="any").select(),
        p.Compare(p.Measure("distance", p.OTHER), "<=", c.default("near")),
    )
    enough = counted(p.Related(around, close), others.bound or ((">=", c.default("several")),))
    return Predicate(p.And((enough, p.Between(around, around))), "surrounded")


rule("place", "in <group>")(lambda c, group: Predicate(p.all_of(*group.where), "in a group"))


@rule("place", "in a? group", "in a group of <how_many>")
def _in_a_group(c: Context, bound: tuple[tuple[p.Comparison, float], ...] = ()) -> Predicate:
    return Predicate(c.group_of(p.Select(c.first_noun.classes if c.first_noun else ()), bound), "in a group")
