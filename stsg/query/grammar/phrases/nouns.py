"""Nouns with their adjectives, modifiers and rankings. They nest: a modifier may hold another noun phrase."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import (
    Context,
    Phrase,
    Predicate,
    Ranking,
    is_between_two,
)
from stsg.query.grammar.parser import Token, alias, clause, rule
from stsg.query.grammar.phrases.combining import at_its_own_time, conjoined, joined
from stsg.query.grammar.scope import Scope, unreadable, whole_number
from stsg.query.grammar.vocabulary.nouns import ROAD_USERS, Noun
from stsg.scene.taxonomy import EGO, statuses_of

ANYTHING = Phrase((Noun(()),), text="object")

# Heads: "parked cars", "trucks or buses"


@rule("noun", "CLASS|CLASSES")
def noun_of(c: Context, word: Token) -> Phrase:
    c.first_noun, c.latest_classes, c.latest_noun = c.first_noun or word.value, word.value.classes, word.value
    if c.setting is not None:
        word = replace(word, value=word.value._replace(where=(*word.value.where, c.setting)))
    if c.exception is not None and _leaves_some(c.exception, word.value):
        c.has_used_exception = True
        word = replace(word, value=word.value._replace(where=(*word.value.where, c.exception)))
    literal = c.convention.literal_statuses
    return Phrase((word.value,), word.kind == "CLASSES", text=word.text, literal_statuses=literal)


def _leaves_some(exception: p.Condition, noun: Noun) -> bool:
    """In "apart from cars, what is nearest to the nearest car?", only the first noun has the exception."""
    match exception:
        case p.OtherThan(p.Select(classes, (), None)) if classes and noun.classes:
            return not set(noun.classes) <= set(classes)
    return True


@rule("noun", "<adjective> <noun>")
def described(c: Context, adjective: Predicate, phrase: Phrase) -> Phrase:
    noun = phrase.nouns[0]
    return replace(
        phrase, nouns=(Noun(noun.classes, (adjective.needed(), *noun.where)),), text=f"{adjective.text} {phrase.text}"
    )


rule("adjective", "STATUS|MOVE|RIDER")(lambda c, word: Predicate(word.value, word.text))
rule("adjective", "not STATUS|MOVE")(lambda c, word: Predicate(p.Not(word.value), f"not {word.text}"))
rule("adjective", "STATUS|MOVE or|and STATUS|MOVE")(
    lambda c, a, b: Predicate(p.Or((a.value, b.value)), f"{a.text}/{b.text}")
)
rule("adjective", "DIR", cost=1.5)(lambda c, word: Predicate(p.InDirection(word.value, c.origin), word.text))
rule("noun", "CLASS|CLASSES RIDER", cost=-0.02)(
    lambda c, word, rider: replace(described(c, Predicate(rider.value), noun_of(c, word)), text=word.text)
)
rule("noun", "CLASS|CLASSES ego_too")(
    lambda c, word: noun_of(
        c, replace(word, value=word.value._replace(classes=(*(word.value.classes or ROAD_USERS), EGO)))
    )
)
rule("noun", "CLASS CLASS|CLASSES", cost=0.6)(lambda c, word, generic: _instances(c, word, generic))
rule("noun", "<adjective> =ones", cost=0.1)(lambda c, adjective, word: _ones(c, adjective, word))
alias("noun", "visible|appear|individual <noun>", cost=0.1)
alias("head", "<noun>")


def _ones(c: Context, adjective: Predicate, word: Token) -> Phrase:
    if c.latest_classes is None:
        raise unreadable(f"Say which class “{word.text}” stands for.")
    kind = "CLASS" if word.text == "one" else "CLASSES"
    # What is left out is left out of the subject.
    classes = c.first_noun.classes if c.first_noun and "besides" in c.kinds else c.latest_classes
    return described(c, adjective, noun_of(c, Token(kind, Noun(classes), word.text)))


def _instances(c: Context, word: Token, generic: Token) -> Phrase:
    """ "Barrier instances" are barriers, but a "bus trailer" is neither a bus nor any trailer."""
    if generic.value != Noun(()) or generic.text.startswith(("any", "some")):
        raise unreadable(f"“{word.text} {generic.text}” is not a class.")
    return replace(noun_of(c, word), plural=generic.kind == "CLASSES")


@rule("head", "<noun> =or|and|nor|, =a|any|the? <head>")
def _either_noun(c: Context, first: Phrase, joint: Token, article: Token | None, rest: Phrase) -> Phrase:
    # In "moving cars or trucks" the trucks are moving too, where they can be.
    shared = tuple(condition for condition in first.nouns[0].where if " " in first.text and _shareable(condition, rest))
    nouns = (noun if noun.where else Noun(noun.classes, shared) for noun in rest.nouns)
    return replace(
        rest,
        nouns=(*first.nouns, *nouns),
        each_noun=joint.kind == "and" or rest.each_noun,
        has_own_article=joint.kind == "and" and article is not None and article.kind == "a",
        text=f"{first.text} or {rest.text}",
    )


def _shareable(condition: p.Condition, rest: Phrase) -> bool:
    if type(condition) is not p.HasStatus:
        return True
    return all(condition.status in statuses_of(name) or rest.fit(condition) != condition for name in rest.classes)


# Nominals: a head with its modifiers


alias("nominal", "<head>")


def _at_its_own_time(phrase: Phrase, scope: Scope) -> Phrase:
    """ "Cars behind me now", in a question about some other time."""
    said = p.all_of(*phrase.where, *phrase.happenings) if phrase.where or phrase.happenings else None
    timed = at_its_own_time(Predicate(said), scope).condition
    ranking = phrase.ranking and at_its_own_time(Predicate(ranking=phrase.ranking), scope).ranking
    if ranking is not None and ranking.at != p.NOW:
        return replace(phrase, ranking=ranking)
    return replace(phrase, where=(timed,) if timed else (), happenings=())


@clause("bare", _at_its_own_time)
@rule("nominal", "<head> <modifiers>")
def _modified_head(c: Context, phrase: Phrase, modifiers: list[Predicate]) -> Phrase:
    c.described[phrase.classes] = modified(c, phrase, modifiers)
    return c.described[phrase.classes]


alias("nominal", "[ <nominal> ]")
alias("head", "[ <nominal> ]", cost=0.1)


def modified(c: Context, phrase: Phrase, modifiers: list[Predicate] | None) -> Phrase:
    for modifier in modifiers or ():
        if modifier.ranking is not None:
            if phrase.ranking is not None:
                raise unreadable("A phrase can rank its objects in only one way.")
            phrase = replace(phrase, ranking=modifier.ranking)
        if modifier.condition == p.OtherThan(p.Select(phrase.classes)):
            raise unreadable("That leaves them all out. Say “that are not …”.")
        if modifier.leads:
            phrase = replace(phrase, leads=True)
        if (
            phrase.where
            and modifier.condition is not None
            and c.origin is p.EGO
            and p.mentions_other(modifier.condition)
        ):
            both = joined(c, phrase.where[-1], modifier.condition, conjoined)
            phrase, modifier = replace(phrase, where=phrase.where[:-1]), replace(modifier, condition=both)
        if modifier.each:
            phrase = replace(phrase, each_place=modifier.each)
        if modifier.condition is not None and modifier.happening:
            phrase = replace(phrase, happenings=(*phrase.happenings, modifier.condition))
        elif modifier.condition is not None:
            parts = modifier.condition.conditions if type(modifier.condition) is p.And else (modifier.condition,)
            phrase = replace(phrase, where=phrase.where + parts)
    return phrase


# "That are" skips over any singular noun in between: "cars behind the bus that are moving".
@rule("nominal", "<adjective>? CLASSES <modifiers>? <plural_relative>", cost=1)
def _plural_relative(
    c: Context, adjective: Predicate | None, word: Token, modifiers: list[Predicate] | None, said: Predicate
) -> Phrase:
    phrase = described(c, adjective, noun_of(c, word)) if adjective else noun_of(c, word)
    return modified(c, phrase, [*(modifiers or ()), said])


@rule("nominal", "<noun> =or|and|, <head> <plural_relative>", cost=0.9)
def _joint_relative(c: Context, first: Phrase, joint: Token, rest: Phrase, said: Predicate) -> Phrase:
    return modified(c, _either_noun(c, first, joint, None, rest), [said])


@rule("nominal", "other <nominal>")
def as_other(c: Context, phrase: Phrase) -> Phrase:
    """A relation already leaves its reference out, and the ego is no car: "other" matters only after "there is a…"."""
    return phrase if c.introduced is None else replace(phrase, where=(*phrase.where, p.OtherThan(c.it().one())))


def extreme_of(word: Token) -> p.Reduction:
    return word.value[1] if word.kind == "SUPERLATIVE" else word.value


def ranking(c: Context, word: Token, to: Phrase | None = None) -> Ranking:
    name, pick, *place = word.value
    if to is not None and not is_between_two(name):
        raise unreadable(f"“{word.text}” is not measured from another object.")
    return Ranking(
        p.Measure(name, c.reference(to) if to else p.EGO),
        pick,
        place[0] if place else 1,
        origin_is_stated=to is not None,
    )


@rule("nominal", "SUPERLATIVE <nominal>")
def ranked(c: Context, word: Token, phrase: Phrase) -> Phrase:
    return modified(c, phrase, [Predicate(ranking=ranking(c, word))])


@rule("nominal", "SUPERLATIVE <head> <modifiers>? to|from <np> <modifiers>?", cost=0.1)
def _ranked_from(
    c: Context, word: Token, head: Phrase, before: list[Predicate] | None, to: Phrase, after: list[Predicate] | None
) -> Phrase:
    return modified(c, head, [*(before or ()), *(after or ()), Predicate(ranking=ranking(c, word, to))])


@rule("nominal", "SUPERLATIVE <head> to|from <np> that|which be <of_class>", cost=-0.2)
def _ranked_of_a_class(c: Context, word: Token, head: Phrase, to: Phrase, kind: Predicate) -> Phrase:
    """In "the nearest thing to the bus that is not a person", it is the thing that is not one."""
    if len(to.classes) != 1:
        return _ranked_from(c, word, head, None, modified(c, to, [kind]), None)
    return _ranked_from(c, word, head, None, to, [kind])


@rule("np", "the? NUM SUPERLATIVE <nominal>")
def several_ranked(c: Context, number: Token, word: Token, phrase: Phrase) -> Phrase:
    several = ranking(c, word)._replace(how_many=max(whole_number(number), 1))
    return replace(modified(c, phrase, [Predicate(ranking=several)]), determiner="the")


@rule("np", "the NUM <nominal>", cost=0.2)
def _the_two_nearest(c: Context, number: Token, phrase: Phrase) -> Phrase:
    """ "The two cars nearest to me", and "the two people on the left", who are the nearest two there."""
    if phrase.ranking is None and phrase.where and c.convention.everyday:
        phrase = replace(phrase, ranking=Ranking(p.Measure("distance"), "min"))
    if phrase.ranking is None:
        raise unreadable(f"Say which {number.text}, as in “the {number.text} nearest”.")
    return replace(phrase, determiner="the", ranking=phrase.ranking._replace(how_many=max(whole_number(number), 1)))


rule("np", "no|neither of the NUM SUPERLATIVE <nominal>")(
    lambda c, number, word, phrase: replace(several_ranked(c, number, word, phrase), determiner="no")
)
rule("np", "both|all of? the NUM SUPERLATIVE <nominal>")(several_ranked)
rule("np", "any|either of the NUM SUPERLATIVE <nominal>")(
    lambda c, number, word, phrase: replace(several_ranked(c, number, word, phrase), determiner="any")
)
rule("np", "the? SUPERLATIVE NUM <nominal>")(lambda c, word, number, phrase: several_ranked(c, number, word, phrase))
