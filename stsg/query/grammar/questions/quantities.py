"""Questions that ask for a measure: how far, how fast, how big, and how far something travels."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import (
    EGO_PHRASE,
    Context,
    Phrase,
    Predicate,
    Quantity,
    Question,
    is_between_two,
)
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.determiners import as_lead
from stsg.query.grammar.phrases.nouns import ANYTHING, extreme_of, modified
from stsg.query.grammar.phrases.verbs import event, relation
from stsg.query.grammar.questions.measuring import (
    LEAD_PHRASE,
    SIZES,
    TO_ANYTHING,
    TO_THE_LEAD,
    How,
    each_measured,
    measured,
)
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import WALKING, Noun
from stsg.query.units import UNITS
from stsg.query.words.registry import find
from stsg.scene.taxonomy import VEHICLES

# "The speed of the bus"

alias("extreme", "EXTREME|SUPERLATIVE")
alias("of_object", "of|for|to|from|with|among|by|over <np>", "get|appear by|for|to <np>", "get|appear of <np>")
rule("reached", "that? <np> do|have? [reaches] away? <origin>?")(lambda c, subject, to: (subject, to))
rule("reached", "at which <np> be appear|visible")(lambda c, subject: (subject, None))
alias("reaches", "get|go|be|have|hit", "[travels]")


@rule(
    "quantity",
    "the? <extreme>? MEASURE <of_object> <distance_from>?",
    "the? <extreme>? MEASURE get|appear? between <np> and <np>",
)
def _named(c: Context, word: Token | None, name: Token, subject: Phrase, to: Phrase | None = None) -> Quantity:
    # There is only one car ahead at a time, so its smallest gap is one over time.
    is_of_a_lead = any(each and each.ranking and each.ranking.origin_is_stated and each.where for each in (subject, to))
    ever = word is not None and (
        word.text in ("top", "peak") or not c.kinds.isdisjoint(("get", "appear")) or is_of_a_lead
    )
    is_between_others = to is not None and "between" in c.kinds and p.EGO not in (subject.fixed, to.fixed)
    if word and extreme_of(word) == "min" and is_between_others and not ever and c.scope.is_unstated:
        ever = c.convention.everyday and c.either(True, False)
    return measured(c, name.value, subject, to, extreme_of(word) if word else None, ever=ever)


@rule("quantity", "the? MEASURE <of_object> relative <np>", cost=-1.2)
def _relative_to(c: Context, name: Token, subject: Phrase, to: Phrase) -> Quantity:
    return measured(c, "relative speed" if name.value == "speed" else name.value, subject, to)


@rule("quantity", "<owner> <extreme>? MEASURE <distance_from>?")
@rule("quantity", "<np> <extreme>? MEASURE <distance_from>?", cost=0.3)
def _owned(c: Context, owner: Phrase, word: Token | None, name: Token, to: Phrase | None) -> Quantity:
    return _named(c, word, name, owner, to)


rule("quantity", "the? EXTREME <np> MEASURE <distance_from>?")(
    lambda c, word, who, name, to: _named(c, word, name, who, to)
)
rule("quantity", "the? EXTREME <np> to? <np> MEASURE", cost=0.1)(
    lambda c, word, a, b, name: _named(c, word, name, a, b)
)
rule("quantity", "the? <np> to <np> MEASURE", cost=0.3)(lambda c, a, b, name: _named(c, None, name, a, b))
rule("quantity", "the? <extreme>? MEASURE <np> <distance_from>?", cost=0.4)(_named)


@rule("quantity", "the? <extreme>? MEASURE", cost=0.5)
def _unowned(c: Context, word: Token | None, name: Token) -> Quantity:
    if name.value == "length" and word is None and (c.scope.in_scene or c.scope.span):
        return lambda scope: p.Timing("duration", span=scope.period())
    if not is_between_two(name.value) and name.value not in SIZES:
        return _named(c, word, name, EGO_PHRASE)
    if word is None and name.text == "gap":
        return measured(c, "distance", LEAD_PHRASE)
    if name.value in TO_THE_LEAD or (word is None and name.value in TO_ANYTHING):
        return _named(c, word, name, EGO_PHRASE)
    if word is None or not is_between_two(name.value):
        raise unreadable(f"Say which object's {name.text}.")
    return _named(c, word, name, replace(ANYTHING, determiner="any"))


@rule(
    "quantity",
    "the? closest_approach of|by|to|with|from|for <np> <distance_from>?",
    "the? closest_approach between <np> and <np>",
    "<np> closest_approach <distance_from>?",
    "<owner> closest_approach <distance_from>?",
)
def _closest_approach(c: Context, subject: Phrase, to: Phrase | None) -> Quantity:
    return measured(c, "distance", subject, to, "min", ever=True)


@rule("quantity", "the? <extreme> MOVE MEASURE of|for|among <np>")
def _of_those_that_move(c: Context, word: Token, verb: Token, name: Token, subject: Phrase) -> Quantity:
    """ "The average walking speed" leaves out those who stand."""
    if subject.is_single:
        moving = p.Every(subject.one(), subject.fit(verb.value))
        return lambda scope: _named(c, word, name, subject)(scope.during(only_while=moving))
    return _named(c, word, name, modified(c, subject, [Predicate(verb.value)]))


@rule("quantity", "the? <extreme> MOVE MEASURE <place>?", cost=0.2)
def _of_those_there(c: Context, word: Token, verb: Token, name: Token, place: Predicate | None) -> Quantity:
    if verb.value != WALKING and place is None:
        return _of_those_that_move(c, word, verb, name, EGO_PHRASE)
    movers = Phrase((Noun(("pedestrian",) if verb.value == WALKING else VEHICLES),), plural=True)
    return _of_those_that_move(c, word, verb, name, modified(c, movers, [place] if place else None))


@rule("quantity", "the <extreme> MEASURE in|on <zone>", cost=0.3)
def _of_the_traffic_there(c: Context, word: Token, name: Token, zone: Token) -> Quantity:
    if not zone.value.name.endswith("lane") or name.value != "speed":
        raise unreadable(f"Say which object's {name.text}.")
    return _named(c, word, name, Phrase((Noun(VEHICLES),), plural=True, where=(event(c, zone).needed(),)))


rule("quantity", "MEASURE EXTREME", cost=0.5)(lambda c, name, word: _unowned(c, word, name))

# "How fast is the bus going?"

rule("how", "HOW")(lambda c, word: word.value)
rule("how", "how_far away?")(lambda c: ("distance", "max"))
rule("how", "at? what MEASURE", "many MEASURE")(lambda c, word: (word.value, "max"))
alias("travels", "go|cover|riding", "MOVE")
alias("goes", "be? [travels] at?", "be? doing|away|at", "be", "away be", "have")


@rule("how", "many UNIT away?")
def _how_many_units(c: Context, unit: Token) -> How:
    c.scope.unit = unit.value
    return "speed" if UNITS[unit.value][0] == "m/s" else "distance", "max"


rule("how", "many UNIT SIZE")(lambda c, unit, size: (size.value, _how_many_units(c, unit)[1]))


@rule("question", "<how> <origin>? [auxiliary]? <np> [goes]? <origin>? be?", cost=0.01)
def _how(c: Context, how: How, before: Phrase | None, subject: Phrase, after: Phrase | None) -> Question:
    if before and after:
        raise unreadable("The distance is measured from two different objects.")
    is_each = subject.determiner == "all" or (subject.ranking and subject.ranking.how_many > 1)
    is_several = subject.plural and "traffic" not in subject.text and (how[0] != "distance" or c.refers_back)
    if (is_each or is_several) and c.scope.frames() is None:
        return each_measured(c, how[0], subject, before or after)
    over_time = c.scope.frames() is not None and how != ("distance", "max") and not subject.ranking
    # "How fast do I go during the clip?" may ask for the top speed or for the mean.
    extreme = (how[1] if c.scope.how_often or how[0] == "distance" else c.either(how[1], "mean")) if over_time else None
    return measured(c, how[0], subject, before or after, extreme)


@rule(
    "question",
    "<how> be? it? be? to <np>",
    "<how> be? it be? from <np> to <np>",
    "<how> apart be? <np> and <np>",
    "<how> be <np> and <np> apart",
    "<how> be? there|it? between <np> and <np>",
    "<how> separate <np> and|from <np>",
    cost=-0.05,
)
def _how_between(c: Context, how: How, first: Phrase, second: Phrase | None = None) -> Quantity:
    return measured(c, how[0], first, second)


@rule("quantity", "the? <extreme> MEASURE <reached>")
@rule("question", "what <extreme> MEASURE be|do <reached>", "what <extreme> MEASURE be get by <reached_by>")
def _what_extreme(c: Context, word: Token, name: Token, who: tuple[Phrase, Phrase | None]) -> Quantity:
    if name.value == "distance" and who[1] is None and c.tokens[-1].kind in ("MOVE", "cover", "go"):
        return _farthest_travelled(who[0], word)
    return measured(c, name.value, who[0], who[1], extreme_of(word), ever=True)


rule("quantity", "the? SUPERLATIVE <reached>", cost=0.5)(
    lambda c, word, who: _what_extreme(c, word, Token("MEASURE", word.value[0], ""), who)
)
rule("reached_by", "<np>")(lambda c, subject: (subject, None))
rule("question", "<np> be? <how> <origin>?")(lambda c, subject, how, to: measured(c, how[0], subject, to))
rule("question", "<how> [auxiliary]? <np> [goes]? on|at EXTREME")(
    lambda c, how, who, word: measured(c, how[0], who, None, word.value)
)
rule("question", "on EXTREME <how> [auxiliary]? <np> [goes]?")(
    lambda c, word, how, who: measured(c, how[0], who, None, word.value)
)
rule("question", "<how> [auxiliary]? <np> [reaches]? <origin>? at the|its|my? SUPERLATIVE")(
    lambda c, how, subject, to, word: _at_its_most(c, how, subject, to, word)
)


def _at_its_most(c: Context, how: How, subject: Phrase, to: Phrase | None, word: Token) -> Quantity:
    if word.value[0] != how[0]:
        raise unreadable(f"Ask “… when it is {word.text}”.")
    return measured(c, how[0], subject, to, word.value[1], ever=True)


@rule("question", "<how> <origin>? [auxiliary]? <np> get away? <origin>?")
def _how_much_at_most(c: Context, how: How, before: Phrase | None, subject: Phrase, after: Phrase | None) -> Quantity:
    if how[0] == "distance" and subject.fixed is p.EGO and not (before or after):
        return _travelled(subject)
    return measured(c, how[0], subject, before or after, how[1], ever=True)


@rule("question", "how_far <direction> be <np>")
def _how_far_that_way(c: Context, direction: Predicate, subject: Phrase) -> Quantity:
    there = direction.condition
    if type(there) is not p.InDirection or there.direction not in ("front", "back", "left", "right"):
        raise unreadable("Ask how far it is ahead, behind, to the left or to the right.")
    origin = None if there.of is p.EGO else Phrase(fixed=there.of)
    is_sideways = there.direction in ("left", "right")
    if subject.ranking and not is_sideways:
        subject = modified(c, subject, [direction])
    elif subject.fixed is p.EGO or subject.fixed is not None or subject.ranking:
        # It must be there at all.
        side = p.Event(f"{there.direction} flank", there.of) if is_sideways else there
        subject = replace(subject, fixed=p.The(p.Select(where=(side,), among=subject.one())), ranking=None)
    else:
        subject = modified(c, subject, [direction])
        subject = as_lead(subject) if c.convention.everyday and not subject.plural else subject
    return measured(c, "sideways distance" if is_sideways else "distance", subject, origin)


rule("question", "how_long be <np>", "how_long <np> be?", cost=-0.1)(lambda c, subject: _how_long(c, subject))
rule(
    "question",
    "how_long until|before ego do? =get|collide|hit with|to? <np> unchanged?",
    "how_long until|before <np> do? =get|collide|hit with|to? ego unchanged?",
)(lambda c, *parts: _time_until(c, *sorted(parts, key=lambda part: type(part) is Token)))


def _time_until(c: Context, subject: Phrase, verb: Token) -> Quantity:
    c.scope.tense = None
    return measured(c, "time to reach" if verb.kind == "get" else "time to collision", subject)


def _how_long(c: Context, subject: Phrase) -> Quantity:
    if c.scope.in_scene or c.scope.span:
        return lambda scope: p.Timing("duration", p.Exists(subject.reference()), scope.period())
    return measured(c, "length", subject)


@rule("question", "<how> be <np> RELATION <np>?", cost=-0.1)
def _how_fast_closing(c: Context, how: How, subject: Phrase, word: Token, to: Phrase | None) -> Quantity:
    if how[0] == "distance" and word.value.name not in ("gets closer", "recedes", "moves away") and subject.ranking:
        return measured(c, "distance", modified(c, subject, [relation(c, word, to)]))
    if how[0] != "speed" or word.value.name not in ("gets closer", "approaches", "heads towards"):
        raise unreadable("Ask for the closing speed, which is negative for something that moves away.")
    return measured(c, "closing speed", subject, to)


rule("question", "[what_is] the SUPERLATIVE that? any_two <head> get")(
    lambda c, word, kind: measured(
        c, word.value[0], (each := replace(kind, determiner="any")), each, word.value[1], ever=True
    )
)


@rule("question", "how hard [auxiliary] <np> EVENT")
def _how_hard(c: Context, subject: Phrase, verb: Token) -> Quantity:
    if not (degree := find("predicate", verb.value.name).degree):
        raise unreadable(f"“{verb.text}” has no degrees.")
    return measured(c, degree, subject, None, "max" if verb.value.is_simple else None)


@rule("question", "EXTREME? <np> UNIT", cost=0.05)
def _in_bare_unit(c: Context, word: Token | None, subject: Phrase, unit: Token) -> Quantity:
    """ "Nearest car kph"."""
    if unit.value in ("s", "min"):
        raise unreadable("Say what you want to know: how far, how fast or for how long.")
    return measured(c, _how_many_units(c, unit)[0], subject, None, word.value if word else None)


# Distance travelled


def _travelled(subject: Phrase) -> Quantity:
    return lambda scope: p.Travelled(subject.one(), scope.period())


def _farthest_travelled(subject: Phrase, word: Token) -> Quantity:
    if subject.is_single or subject.where or subject.nouns[0].where:
        raise unreadable("Ask how far it travels, or how far away it gets.")

    def under(scope: Scope) -> p.Number:
        span, reduce = scope.period(), extreme_of(word)
        if reduce == "mean":
            raise unreadable("Ask for the longest or the shortest distance travelled.")
        return p.OverTime(reduce, p.Of(subject.select(), p.Travelled(span=span), reduce), span)

    return under


@rule("question", "<how> do|have? <np> do? have? [travels]", cost=-0.1)
def _how_far_travelled(c: Context, how: How, subject: Phrase) -> Question:
    if how[0] != "distance":
        return _how(c, how, None, subject, None)
    return _travelled(subject)


@rule(
    "quantity",
    "the? MEASURE [travels] by|of|for? <np>?",
    "the? [travels] MEASURE by|of|for? <np>?",
    "the? MEASURE that? <np> have? [travels]",
    cost=-0.1,
)
def _distance_travelled(c: Context, name: Token, subject: Phrase | None) -> Quantity:
    if name.value != "distance":
        return measured(c, name.value, subject or EGO_PHRASE)
    return _travelled(subject or EGO_PHRASE)


alias("possessor", "<owner>", "<np>")
rule("quantity", "<possessor> MEASURE [travels]", "<possessor> [travels] MEASURE", cost=-0.1)(
    lambda c, subject, name: _distance_travelled(c, name, subject)
)
rule("quantity", "the? path_length of|for <np>", "<possessor> path_length")(lambda c, subject: _travelled(subject))
rule("question", "how_far do <np> [travels] while|when <verb_led>", cost=-0.2)(
    lambda c, subject, said: (
        lambda scope: _travelled(subject)(scope.during(only_while=p.Every(subject.one(), subject.fit(said.needed()))))
    )
)
