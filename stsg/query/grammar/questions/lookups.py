"""Questions that ask which, what or where."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Question
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import either
from stsg.query.grammar.phrases.determiners import as_lead
from stsg.query.grammar.phrases.directions import SIDES, side_of_the_way
from stsg.query.grammar.phrases.nouns import ANYTHING, modified, noun_of, ranking
from stsg.query.grammar.phrases.sides import sided
from stsg.query.grammar.phrases.verbs import event, relation
from stsg.query.grammar.questions.claims import as_of_now, claim, members, yes_or_which
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import ROAD_USERS, Noun

alias("what_is", "what|which be|'s", "list", "what do be")


def _look_up(trait: Any, subject: Phrase, to: Phrase | None = None, *, ties: bool = False) -> Question:
    if subject.fixed is p.EGO and to is None and trait == "direction":
        return lambda scope: p.Tell("city") if scope.is_unstated else p.Tell("summary", scope.plain_frames())

    def under(scope: Scope) -> p.Program:
        if trait not in ("class", "kind", "name"):
            scope.only_one_frame()
            objects = subject.select() if subject.plural else subject.one()
            return p.Lookup(trait, objects, to.one() if to else p.EGO, most_common=subject.determiner == "most")
        if subject.plural and not subject.ranking:
            objects, span = members(subject, None, scope)
            return p.Lookup(trait, objects, span=span)
        span = scope.plain_frames(
            whole_by_default=bool(subject.happenings or (subject.ranking and subject.ranking.is_over_time))
        )
        over_time = span is not None
        objects = subject.select(over_time=over_time) if subject.plural else subject.one(over_time=over_time)
        objects = objects.of if ties and type(objects) is p.The else objects
        return p.Lookup(trait, objects, span=span)

    return under


def _anything(c: Context) -> Phrase:
    """What a bare "what" asks among."""
    return ANYTHING if c.exception is None else noun_of(c, Token("CLASS", Noun(()), ANYTHING.text))


def _identity(subject: Phrase) -> Any:
    """Where the class is given, only a name is news."""
    return "name" if len(subject.classes) == 1 else "class"


def _asks_for_any(c: Context) -> bool:
    return c.tokens[0].kind == "list" and c.tokens[1].text.startswith(("any", "every"))


@rule("question", "[what_is] <np>", "<np> be what", "what <np> be")
def _what_is(c: Context, subject: Phrase) -> Question:
    if subject.fixed is p.EGO or subject.determiner in ("no", "number", "most"):
        raise unreadable("Say what you want to know about it: where, how far or how fast it is.")
    subject = replace(subject, plural=True) if subject.determiner == "all" or _asks_for_any(c) else subject
    # "Car, pedestrian" does not name three objects.
    wants_names = c.tokens[0].text == "name" or (subject.ranking is not None and subject.ranking.how_many > 1)
    if wants_names and subject.plural and c.convention.everyday:
        return _look_up("name", subject)
    return _look_up(_identity(subject) if subject.ranking or subject.plural else "class", subject)


@rule("question", "the? SUPERLATIVE <nominal> <origin>?", cost=-0.5)
def _ranked_fragment(c: Context, word: Token, subject: Phrase, to: Phrase | None) -> Question:
    if len(subject.classes) == 1 and (subject.where or subject.nouns[0].where) and c.asks:
        raise unreadable(f"Add a verb, as in “is the {word.text} {subject.text} …” or “how far is it”.")
    return _what_is(c, modified(c, subject, [Predicate(ranking=ranking(c, word, to))]))


@rule("question", "which|what <nominal> <verb_phrase>", "which of the <nominal> <verb_phrase>")
def which(c: Context, subject: Phrase, predicate: Predicate | None, trait: Any = None) -> Question:
    is_a_record = predicate is not None and predicate.ranking is not None and predicate.ranking.is_over_time
    trait, subject = trait or ("name" if is_a_record else _identity(subject)), as_of_now(c, subject, predicate)

    if (
        predicate is not None
        and predicate.leads
        and c.convention.everyday
        and not subject.plural
        and c.scope.is_unstated
    ):
        # "Which car is ahead?" asks for the car ahead.
        lead = as_lead(replace(modified(c, subject, [predicate]), determiner="the"))
        if lead.ranking is not None:
            return _look_up(trait, replace(lead, otherwise=subject.select(predicate.needed())))

    def among(scope: Scope) -> p.Program:
        objects, span = members(subject, predicate, replace(scope, distinct=False))
        return p.Lookup(trait, objects, span=span)

    if predicate is None or predicate.ranking is None:
        return among
    # Many may tie for the longest wait, and each is then named.
    ranked = _look_up(trait, replace(modified(c, subject, [predicate]), plural=False), ties=is_a_record)
    # "Which car gets closest?" looks over the whole scene.
    return lambda scope: ranked(replace(scope, span=scope.frames(whole_by_default=True)) if "get" in c.kinds else scope)


@rule("question", "which of they <verb_phrase>")
def _which_of_them(c: Context, said: Predicate) -> Question:
    if c.it().fixed is not None:
        raise unreadable("Say among which objects.")
    return which(c, c.it(), said)


rule("question", "among|of all? the? <nominal> which|what <verb_phrase>")(which)
rule("question", "which|what <nominal> be <np> SUPERLATIVE to|from")(
    lambda c, subject, origin, word: which(c, subject, Predicate(ranking=ranking(c, word, origin)))
)
rule("question", "which|what <verb_phrase>", "what be it? that|the be? <place>", cost=0.1)(
    lambda c, predicate: which(c, _anything(c), predicate)
)
rule("question", "which|what kinds of <nominal> <verb_phrase>?", "which|what <nominal> kinds <verb_phrase>?")(
    lambda c, subject, predicate: which(c, subject, predicate, "class")
)
rule("question", "which|what kinds <verb_phrase>")(lambda c, predicate: which(c, ANYTHING, predicate, "class"))


def _doing_which(c: Context, subject: Phrase, predicate: Predicate) -> Question:
    if not predicate.options:
        raise unreadable("Ask one question at a time.")
    return yes_or_which(c, claim(c, subject, predicate))


def _class_word(trait: Token, of: Phrase) -> str:
    if trait.value != "class":
        raise unreadable(f"Ask “what is the {trait.text} of …”.")
    return "kind" if len(of.classes) == 1 else "class"


@rule("question", "which|what TRAIT of <nominal> <verb_phrase>", "which|what TRAIT of <nominal> be that|the|it <place>")
def _which_kind(c: Context, trait: Token, subject: Phrase, predicate: Predicate) -> Question:
    return which(c, subject, predicate, _class_word(trait, subject))


rule("question", "which|what <noun> TRAIT <verb_phrase>")(
    lambda c, subject, trait, said: _which_kind(c, trait, subject, said)
)


@rule("question", "which|what TRAIT of <noun> be <np>", cost=-0.1)
def _what_kind_is(c: Context, trait: Token, kind: Phrase, subject: Phrase) -> Question:
    narrowed = kind.nouns[0]._replace(where=kind.nouns[0].where + subject.nouns[0].where)
    return _look_up(
        _class_word(trait, kind),
        subject if subject.classes or not subject.ranking else replace(subject, nouns=(narrowed,)),
    )


@rule(
    "question",
    "[what_is]? the? TRAIT of|to|for <np> <origin>?",
    "in|to? what|which TRAIT be|do <np> be|have? in? <origin>?",
    "in? what|which TRAIT do? <np> be|have|fall in? <origin>?",
    "what|which TRAIT have <np> <origin>?",
    "in? what|which TRAIT seeing <np> in? <origin>?",
    "what|which TRAIT do <np> belong <origin>?",
    "[what_is]? the? [object_word] TRAIT of <np> <origin>?",
)
def _trait_of(c: Context, trait: Token, subject: Phrase, to: Phrase | None = None) -> Question:
    if to is not None and trait.value not in ("direction", "heading", "facing", "coordinates"):
        raise unreadable(f"“{trait.text}” is not relative to another object.")
    return _look_up(trait.value, subject, to)


@rule(
    "question", "in? [which] TRAIT [from_ego]? [exists] the? MOST <nominal>", "in [which] TRAIT be the? MOST <nominal>"
)
def _holds_most(c: Context, trait: Token, word: Token, subject: Phrase) -> Question:
    if word.value != "max":
        raise unreadable("Ask which has the most: one with none would not be among the candidates.")
    return _commonest(c, trait, subject, None, None)


alias("from_ego", "of|from|to|relative|around ego")
alias("object_word", "CLASS")
rule("question", "[what_is]? <owner> TRAIT <origin>?", "<np> be? in? what|which TRAIT <origin>?")(
    lambda c, subject, trait, to: _trait_of(c, trait, subject, to)
)
rule("question", "[what_is]? <np> TRAIT <origin>?", cost=0.3)(
    lambda c, subject, trait, to: _trait_of(c, trait, subject, to)
)
rule("question", "in? what|which TRAIT <origin> be <np> in?", "[what_is]? the? TRAIT <origin> to <np>")(
    lambda c, trait, to, subject: _trait_of(c, trait, subject, to)
)
rule("question", "what be|'s? <np> be? doing|up_to", "<np> be? doing what")(
    lambda c, subject: _look_up("status", subject)
)
rule(
    "question",
    "in? which|what =TRAIT|way [auxiliary] <np> be? [travels] in? <origin>?",
    "where [auxiliary] <np> be? [travels] to? <origin>?",
    cost=-0.2,
)(lambda c, *parts: _look_up("heading", *parts[-2:]))


@rule("question", "which|what way do <np> go [at_area]?", cost=-0.3)
def _which_way(c: Context, subject: Phrase) -> Question:
    """Over its whole course, where "which way is it going?" is about now."""
    ways = {"left": "turns left", "right": "turns right"}
    span = c.whole_span()
    turns = {way: p.Ever(p.Every(subject.one(), p.Event(name)), span) for way, name in ways.items()}
    straight = p.Ever(p.Every(subject.one(), p.Event("goes straight")), span)
    options = turns | {"straight on": p.And((straight, p.Not(p.Or(tuple(turns.values())))))}
    return lambda scope: p.Choose(tuple(p.Option(way, when) for way, when in options.items()))


@rule("question", "which|what way|TRAIT be|do <np> EVENT", cost=-0.3)
def _to_which_side(c: Context, *parts: Any) -> Question:
    """ "Which way is the bus turning?" """
    subject, verb = parts[-2:]
    if verb.value.name not in ("turns", "changes lane"):
        raise unreadable(f"“{verb.text}” has no sides.")
    sides = [Token("EVENT", verb.value._replace(name=f"{verb.value.name} {side}"), side) for side in ("left", "right")]
    return _doing_which(c, subject, either(c, *[event(c, side) for side in sides]))


@rule("question", "in? which|what way|TRAIT be|do <np> RELATION <origin>?", cost=-0.6)
def _which_way_it_faces(c: Context, *parts: Any) -> Question:
    subject, verb, to = parts[-3:]
    if verb.value.name != "faces":
        raise unreadable(f"Ask where it is, or which way it goes: “{verb.text}” has no direction here.")
    return _look_up("facing", subject, to)


@rule("question", "on? which|what side be|do <np> RELATION <np>? on?", cost=-0.3)
def _on_which_side(c: Context, subject: Phrase, verb: Token, to: Phrase | None) -> Question:
    """ "Which side did the motorbike pass me on?" """
    on, sides = Token("on", None, "on"), (Token("DIR", side, side) for side in SIDES)
    options = [replace(sided(c, relation(c, verb, to), verb, on, side), text=side.text) for side in sides]
    return _doing_which(c, subject, either(c, *options))


rule("question", "what [status_word]? be <np> STATUS|MOVE? on")(lambda c, subject, _: _look_up("ground", subject))
rule("question", "which|what PASSAGE do <np> MAKE")(lambda c, _, subject, __: _which_way(c, subject))
alias("at_area", "at the AREA")
rule("question", "=that <verb_phrase>", cost=0.6)(
    lambda c, who, said: which(c, Phrase((who.value or Noun(ROAD_USERS),), text="who"), said, "name")
)
rule("question", "[what_is] the side of <np> <origin>?", cost=-0.5)(
    lambda c, subject, to: _look_up("side", subject, to)
)
rule("question", "how_big be <np>")(lambda c, subject: _look_up("size", subject))
rule("question", "which|what <noun>? ones? be <np>", cost=0.5)(lambda c, _, subject: _look_up("name", subject))


rule("question", "classify <np>")(lambda c, subject: _look_up("class", subject))
rule("question", "what be|'s? <np> doing|up_to <verb_led>", cost=-0.1)(
    lambda c, subject, options: _doing_which(c, subject, options)
)
rule("question", "what do <np> be doing")(lambda c, subject: _look_up("status", subject))
rule(
    "question",
    "where [auxiliary]? <np> be? at? <origin>?",
    "which|what way be <np> <origin>?",
    "<np> be? where <origin>?",
    "where seeing <np> <origin>?",
)(lambda c, subject, to: _look_up("direction", subject, to))
rule("question", "where <origin> be <np>", "<origin> where be <np>")(
    lambda c, to, subject: _look_up("direction", subject, to)
)


@rule("question", "on? which|what side of the AREA be <np> on?")
def _which_side_of_the_road(c: Context, area: Token, subject: Phrase) -> Question:
    if area.value != "road":
        raise unreadable("Only the road has sides here.")
    return _doing_which(c, subject, either(c, *[side_of_the_way(side, p.EGO) for side in SIDES]))


rule("question", "on|to? which|what side <origin>? be <np> on?")(lambda c, to, subject: _look_up("side", subject, to))


@rule("question", "[what_is]? the? commonest TRAIT? of? <nominal>? TRAIT? <verb_phrase>?")
@rule("question", "[what_is]? the? commonest TRAIT? <noun>? TRAIT? <place>")
@rule("question", "[which] TRAIT? of? <nominal>? TRAIT? be|appear|have? the? commonest <place>?", cost=-0.1)
def _commonest(
    c: Context, before: Token | None, subject: Phrase | None, after: Token | None, rest: Predicate | None
) -> Question:
    trait = before or after

    def under(scope: Scope) -> p.Program:
        objects, span = members(subject or ANYTHING, rest, scope)
        return p.Lookup(trait.value if trait else "class", objects, span=span, most_common=True)

    return under


alias("whence", "where", "which|what way")
alias("whence", "which|what =TRAIT|side")
alias("comes", "get|RELATION")


@rule("question", "from <whence> do|be? <np> <comes>", "<whence> do|be <np> <comes> from", cost=-0.7)
def _came_from(c: Context, whence: Any, subject: Phrase, verb: Token) -> Question:
    if not verb.text.startswith(("com", "came", "approach")):
        raise unreadable("Ask where it comes from.")
    trait: Any = "side" if whence is not True and whence.kind == "side" else "direction"
    if verb.text.endswith("ing"):
        return _look_up(trait, subject)
    first = p.Moment(p.Timing("first frame", p.Exists(subject.one())))
    if trait == "side":
        # From far off, what waits at the kerb is just "in front".
        sides = (p.Option(side, p.Every(subject.one(), side_of_the_way(side, p.EGO).needed())) for side in SIDES)
        choice = p.Choose(tuple(sides))
        return lambda scope: p.At(first, choice, keep_references=True)
    return lambda scope: p.At(first, p.Lookup(trait, subject.one()), keep_references=True)
