"""Questions about the road itself, about zones such as a lane or a camera's view, and about the whole scene."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Quantity, Question
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once, either, negation
from stsg.query.grammar.phrases.nouns import ANYTHING
from stsg.query.grammar.phrases.verbs import event
from stsg.query.grammar.questions.claims import Claim, claim, members, of_frames, of_the_ego
from stsg.query.grammar.questions.vacancy import has_zone
from stsg.query.grammar.scope import unreadable
from stsg.query.halt import Halt
from stsg.query.words.registry import words
from stsg.scene.taxonomy import VEHICLES

_NEAR = p.Measure("distance")


# Facts


@rule("clause", "be|do it|the? out? a? appear? <fact> out?", "be there a|any? <fact>", "<fact>", cost=-0.2)
def _fact(c: Context, fact: Predicate) -> Claim:
    made = of_the_ego(fact.needed())
    return made._replace(options=tuple((one.text, of_the_ego(one.needed())) for one in fact.options))


rule("fact", "FACT")(event)
rule("fact", "not FACT")(lambda c, word: negation(c, event(c, word)))
rule("fact", "FACT and <fact>")(lambda c, word, rest: at_once(c, event(c, word), rest))
rule("fact", "FACT or a? <fact>")(lambda c, word, rest: either(c, event(c, word), rest))
alias("is_here", "be it|the? out?", "be|do ego in|at?", "be the? appear in?", "be the? like")
rule("question", "[what_is]? the? TOPIC like? out?", "which|what TOPIC [is_here]", "in which|what TOPIC [is_here]")(
    lambda c, word: lambda scope: p.Tell(word.value)
)
rule("question", "TELL")(lambda c, word: lambda scope: p.Tell(word.value, scope.plain_frames()))

# Zones


@rule("clause", "[exists] <zone>")
def _is_there_a_zone(c: Context, zone: Token) -> Claim:
    if (is_there := has_zone(zone)) is None:
        raise unreadable(f"Ask what is in {zone.text}.")
    return of_the_ego(is_there)


alias("shows", "see|list|have|appear")
rule("auxiliary_predicate", "do|can|be <zone> [shows]")(event)
rule("clause", "do|can|be <zone> [shows] <np>", "<zone> [shows] <np>")(
    lambda c, zone, subject: claim(c, subject, event(c, zone), existential=not subject.is_single)
)


@rule("question", "in|on? which|what camera be|do|can? [shows]? <np> be? visible|appear? in|on?")
def _which_camera(c: Context, subject: Phrase) -> Question:
    names = [word.name for word in words("predicate") if word.name.endswith(" camera")]
    options = [p.Option(name.removesuffix(" camera"), p.Every(subject.one(), p.Event(name))) for name in names]
    c.scope.only_one_frame()
    return lambda scope: p.Choose(tuple(options), several=True)


# Lanes

alias("lanes_are", "be|do there? be?", "do? the AREA have", "do ego have")
alias("on_this_road", "on|in|of the AREA")
rule("lane_count", "that_are|that? [travels]? LANES")(lambda c, word: word.value)


@rule("lane_count", "<direction>", "that_are|that? <verb>", cost=0.1)
def _lanes_that_way(c: Context, said: Predicate) -> str:
    match said.condition:
        case p.Event("same heading" | "oncoming" as name):
            return "lanes own way" if name == "same heading" else "lanes oncoming"
        case p.InDirection("left" | "right" as side, p.Ego()) | p.Event(
            "left of the way" | "right of the way" as side, p.Ego()
        ):
            return f"lanes to the {side.split()[0]}"
    raise unreadable("Lanes can be counted in all, in either direction, or to either side.")


@rule("count", "there be [counted] AREA [on_this_road]? <lane_count>?")
@rule("count", "[counted] AREA [lanes_are]? [on_this_road]? <lane_count>? [on_this_road]?", cost=0.1)
def _how_many_lanes(c: Context, area: Token, measure: str | None) -> Quantity:
    if area.value != "lane" and (area.value != "crossing" or measure):
        raise unreadable("Of the parts of the map, only lanes and crossings can be counted.")
    measure = "crossings around" if area.value == "crossing" else measure
    c.scope.only_one_frame()
    return lambda scope: p.Of(p.EGO, p.Measure(measure or "lanes in all"))


@rule("question", "in? which|what AREA be|do? <np> be? [travels]? in|on|using? [from_ego]?", cost=-0.1)
def _which_lane(c: Context, area: Token, subject: Phrase) -> Question:
    if area.value == "road":
        raise Halt("not in the data", "The map does not record the names of streets.")
    if area.value != "lane":
        raise unreadable("Parts of the map have no names. Ask whether it is in one.")
    c.scope.only_one_frame()
    if subject.fixed is p.EGO:
        left, right = (p.Compare(p.Measure(f"lanes to the {side}"), ">", 0.0) for side in ("left", "right"))
        lanes: dict[str, p.Condition] = {
            "the only lane": p.And((p.Not(left), p.Not(right))),
            "left lane": p.And((p.Not(left), right)),
            "middle lane": p.And((left, right)),
            "right lane": p.And((left, p.Not(right))),
        }
    else:
        own, left, right, oncoming = map(p.Event, ("same lane", "left lane", "right lane", "oncoming lane"))  # type: ignore[assignment]
        lanes = {"same lane": own, "oncoming lane": p.And((oncoming, p.Not(own)))}
        lanes |= {
            f"{name} lane": p.And((side, p.Not(p.Or((own, oncoming)))))
            for name, side in (("left", left), ("right", right))
        }
        lanes |= {"another lane": p.And((p.OnMap("lane"), p.Not(p.Or((own, left, right, oncoming)))))}
        lanes |= {"no lane": p.Not(p.Or((p.OnMap("lane"), own, left, right, oncoming)))}
    return lambda scope: p.Choose(tuple(p.Option(name, p.Every(subject.one(), it)) for name, it in lanes.items()))


@rule("question", "what be|'s? the? DENSITY like?", "how DENSITY be? the? CLASSES|AREA|it", cost=0.1)
def _how_dense(c: Context, word: Token, *_: Token) -> Question:
    dense = _is_dense(c, replace(word, value=word.value.removeprefix("not "))).in_frame
    c.scope.only_one_frame()
    return lambda scope: p.Choose((p.Option("heavy", dense), p.Option("light", p.Not(dense))))


@rule("clause", "be it|the? [crowded]? DENSITY [about_here]?", "[exists] a? DENSITY [crowded]", "DENSITY [crowded]")
def _is_dense(c: Context, word: Token) -> Claim:
    if any(token.kind == "AREA" and token.value != "road" for token in c.tokens):
        raise unreadable("Ask how many are there, as in “more than 5 pedestrians on a crossing”.")
    on_foot = word.value == "pedestrians" or any(
        t.kind == "CLASSES" and t.value.classes == ("pedestrian",) for t in c.tokens
    )
    about = p.Select(("pedestrian",)) if on_foot else p.Select(VEHICLES, (p.Not(p.HasStatus("parked")),))
    near = replace(about, where=(*about.where, p.Compare(_NEAR, "<=", c.default("far"))))
    return of_frames(p.Compare(p.Count(near), "<" if word.value.startswith("not") else ">=", c.default("dense")))


alias("crowded", "CLASSES|AREA")


@rule("question", "many of all TRAIT? of? <nominal>? <verb_phrase>?", cost=-0.1)
def _inventory(c: Context, _: Token | None, subject: Phrase | None, said: Predicate | None) -> Question:
    """ "How many of each kind are there?" """
    if "each" not in (token.text for token in c.tokens):
        return lambda scope: p.Count(*members(subject or ANYTHING, said, scope))
    return lambda scope: p.Tell("inventory", *reversed(members(subject or ANYTHING, said, scope)))  # type: ignore[arg-type]


@rule(
    "question", "count|break_down|list of? the? count? of? <nominal> by|for TRAIT", "many <nominal> be? there? by TRAIT"
)
@rule("question", "list? a count|break_down of <nominal> by TRAIT", "<head> count by TRAIT")
def _by_class(c: Context, subject: Phrase, trait: Token) -> Question:
    if trait.value not in ("class", "status"):
        raise unreadable("Objects can be counted by class or by status.")
    topic: Any = "inventory" if trait.value == "class" else "statuses"
    return lambda scope: p.Tell(topic, *reversed(members(subject, None, scope)))  # type: ignore[arg-type]


rule("question", "many <nominal> of all TRAIT <verb_phrase>?", cost=-0.1)(
    lambda c, subject, trait, said: _inventory(c, trait, subject, said)
)
