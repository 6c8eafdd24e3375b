"""Questions that ask how much room there is, or was left."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.idioms import in_corridor
from stsg.query.grammar.meanings import (
    Context,
    Phrase,
    Predicate,
    Quantity,
    Question,
    is_between_two,
)
from stsg.query.grammar.parser import Token, rule
from stsg.query.grammar.phrases.nouns import ANYTHING, extreme_of
from stsg.query.grammar.phrases.verbs import relation
from stsg.query.grammar.questions.measuring import (
    ALONGSIDE_M,
    LEAD_PHRASE,
    measured,
)
from stsg.query.grammar.scope import unreadable


@rule("question", "many room|side do ego have|be <direction>", "many room|side be there? <direction>")
def _room(c: Context, way: Predicate) -> Quantity:
    """To the nearest thing beside the ego, or in its corridor."""
    match way.condition:
        case p.InDirection("front" | "back", p.Ego()) as there:
            near = (in_corridor(there),)
        case p.InDirection("left" | "right" as side, p.Ego()) | p.Event("left of the way" | "right of the way" as side):
            near = (
                p.Event(f"{side.split()[0]} flank"),
                p.Compare(p.Measure("lengthwise distance"), "<=", ALONGSIDE_M),
            )  # type: ignore[assignment]
        case _:
            raise unreadable("Ask how much room there is ahead, behind, to the left or to the right.")
    return measured(c, "distance", replace(ANYTHING, determiner="any", where=near), None, "min")


@rule("question", "many MEASURE do ego have <direction>", "many MEASURE be there <direction>")
@rule("quantity", "the MEASURE <direction>", cost=0.6)
def _gap_that_way(c: Context, name: Token, way: Predicate) -> Quantity:
    if name.text not in ("gap", "clearance"):
        raise unreadable(f"Say which object's {name.text}.")
    return _room(c, way)


@rule("quantity", "the? MEASURE between <np>", cost=0.3)
def _between_the_two(c: Context, name: Token, both: Phrase) -> Quantity:
    """ "The gap between the two nearest cars"."""
    if both.ranking is None or both.ranking.how_many != 2:
        raise unreadable("“Between” needs two objects.")
    first, second = (
        replace(both, plural=False, ranking=both.ranking._replace(place=place, how_many=1, origin_is_stated=True))
        for place in (1, 2)
    )
    return measured(c, name.value, first, second)


@rule("quantity", "the? <extreme> MEASURE between any? NUM? <head>", cost=0.2)
def _between_any_two(c: Context, word: Token, name: Token, two: Token | None, kind: Phrase) -> Quantity:
    if not kind.plural or kind.each_noun or (two and two.value != 2):
        raise unreadable("“Between” needs two objects.")
    each = replace(kind, determiner="any")
    return measured(c, name.value, each, each, extreme_of(word))


rule("question", "<how> apart be <np>")(lambda c, how, both: _between_the_two(c, Token("MEASURE", how[0], ""), both))


@rule("question", "<passing_gap> when|while|as ego? be? RELATION <np>", cost=-0.5)
def _in_passing(c: Context, name: str, verb: Token, other: Phrase) -> Question:
    """ "How much room did I leave when passing the cyclist?" """
    if not is_between_two(name):
        done = p.Timing("first frame", p.Every(p.EGO, relation(c, verb, other).needed()))
        return lambda scope: p.At(p.Moment(done), p.Of(p.EGO, p.Measure(name)))
    if verb.value.name not in ("passes", "overtakes"):
        raise unreadable(f"Say which object the {name} is to.")
    passed = p.Related(p.EGO, p.Event(verb.value.name, p.OTHER), converse=True)
    value = p.Of(p.Select(where=(passed,), among=other.reference()), p.Measure(name), "min")
    return lambda scope: p.OverTime("min", value, scope.period())


rule("passing_gap", "many room|side do ego PASSAGE|list|have", "many room|side be there")(lambda c, *_: "distance")


@rule("passing_gap", "[what_is]? the|my? MEASURE", "many MEASURE do ego PASSAGE|list|have")
def _passing_gap(c: Context, name: Token, *_: Token | None) -> str:
    return name.value


@rule("question", "many room|side do <np> PASSAGE|list to|for? <np>")
def _room_left(c: Context, subject: Phrase, _: Token, other: Phrase) -> Quantity:
    return measured(c, "distance", other, None if subject.fixed is p.EGO else subject, "min", ever=True)


@rule("question", "many MEASURE do ego PASSAGE|list to|for? <np>")
def _margin_left(c: Context, name: Token, _: Token, other: Phrase) -> Quantity:
    return measured(c, name.value, other, None, "min", ever=True)


rule("question", "many room|side do <np> PASSAGE", "many room|side be <np> PASSAGE ego?", cost=0.1)(
    lambda c, subject, _: measured(c, "distance", LEAD_PHRASE if subject.fixed is p.EGO else subject)
)
rule(
    "question",
    "many room|side be there? on either|both|all side [from_ego]?",
    "many room|side do ego have on either|both side",
    cost=-0.3,
)(
    lambda c: (
        lambda scope: p.Several(tuple(_room(c, Predicate(p.InDirection(side)))(scope) for side in ("left", "right")))
    )
)
rule("question", "many MEASURE do ego have to|from <np>")(lambda c, name, to: measured(c, name.value, to))
rule("question", "many room|side do ego have to|from <np>", cost=0.1)(lambda c, to: measured(c, "distance", to))
rule("question", "many room|side be there? between <np> and <np>")(lambda c, a, b: measured(c, "distance", a, b))
