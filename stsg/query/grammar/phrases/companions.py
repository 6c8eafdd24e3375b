"""What an object has around it: "a truck with a pedestrian in front of it"."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Predicate, is_said_of_a_driver
from stsg.query.grammar.parser import Token, rule
from stsg.query.grammar.phrases.combining import Bound, bounded, counted, negation, reference_of
from stsg.query.grammar.phrases.nouns import modified, noun_of
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.nouns import KEPT_CLOSE, Noun


@rule("with_word", "with")
def _open(c: Context) -> p.Objects:
    """Until the phrase ends, "it" and a bare "ahead" mean the object that has the others."""
    outer, c.origin = c.origin, p.OTHER
    return outer


@rule("have_word", "=have")
def _open_by_verb(c: Context, verb: Token) -> p.Objects:
    if verb.text.startswith(("includ", "contain")):
        raise unreadable(f"Ask “is there …”, as “{verb.text}” is not about what is near.")
    return _open(c)


@rule("companion", "<with_word> <np>")
@rule("transitive", "<have_word> <np>", cost=0.4)
def _with(c: Context, outer: p.Objects, others: Phrase) -> Predicate:
    c.origin = outer
    return Predicate(_has(c, others), happening=bool(others.happenings) and not c.searching)


@rule("companion", "<with_word> <np> <place>", cost=-0.4)
@rule("companion", "<with_word> <np> <predicate>", cost=-0.1)
@rule("transitive", "<have_word> <np> <predicate>", cost=0.1)
def _with_there(c: Context, outer: p.Objects, others: Phrase, said: Predicate) -> Predicate:
    """What follows the noun is said of it, and not of the sentence's subject."""
    if others.fixed is not None:
        if said.happening:
            raise unreadable("Say it the other way round, as in “are never passed by me”.")
        c.origin = outer
        return Predicate(p.Related(others.fixed, said.needed(), converse=True))
    return _with(c, outer, modified(c, others, [said]))


rule("companion", "<without_word> <np>")(lambda c, outer, others: negation(c, _with(c, outer, others)))
rule("without_word", "without")(_open)
rule("companion", "<with_word> no <noun> and|or|nor no <noun> <place>", cost=-1)(
    lambda c, outer, first, second, place: _with_there(
        c, outer, replace(second, nouns=first.nouns + second.nouns, determiner="no"), place
    )
)
rule("companion", "<with_word> <np> =and|or <np>", cost=0.5)(
    lambda c, outer, first, joint, second: _with_two(c, outer, first, joint, second)
)


@rule("companion", "<with_word> <np> <place> and <np> <place>", cost=-0.5)
def _with_one_here_one_there(
    c: Context, outer: p.Objects, first: Phrase, here: Predicate, second: Phrase, there: Predicate
) -> Predicate:
    both = ((first, here), (second, there))
    return Predicate(p.And(tuple(_with_there(c, outer, *each).needed() for each in both)))


def _with_two(c: Context, outer: p.Objects, first: Phrase, joint: Token, second: Phrase) -> Predicate:
    if not first.where:
        first = replace(first, where=second.where)
    parts = tuple(_with(c, outer, others).needed() for others in (first, second))
    return Predicate(p.And(parts) if joint.kind == "and" else p.Or(parts))


def _has(c: Context, others: Phrase) -> p.Condition:
    if others.each_noun:
        return p.And(tuple(_has(c, replace(others, nouns=(noun,), each_noun=False)) for noun in others.nouns))
    if others.each_place:
        either_place = p.Or(tuple(place.needed() for place in others.each_place))
        plain = replace(others, each_place=(), where=tuple(part for part in others.where if part != either_place))
        return p.And(tuple(_has(c, modified(c, plain, [place])) for place in others.each_place))
    if others.ranking and others.ranking.place == 1 and any(map(p.mentions_other, others.where)):
        # To have a lead is to have anything in the corridor.
        others = replace(others, ranking=None, determiner="any")
    if others.determiner in ("all", "most") or (others.ranking and p.mentions_other(others.ranking.by)):
        raise unreadable("After “with”, say “a”, “no” or how many.")
    said = [*others.where, *others.happenings, *(part for noun in others.nouns for part in noun.where)]
    relations = [part for part in dict.fromkeys(said) if p.mentions_other(part)]

    def own(conditions: tuple[p.Condition, ...]) -> tuple[p.Condition, ...]:
        return tuple(part for part in conditions if part not in relations)

    nouns = tuple(Noun(noun.classes, own(noun.where)) for noun in others.nouns)
    plain = replace(others, nouns=nouns, where=own(others.where), happenings=own(others.happenings))
    bound: Bound = (("==", 0),) if others.determiner == "no" else others.bound or ((">=", 1),)
    if not (relations or c.searching or plain.is_single) and p.EGO in map(reference_of, said):
        # "With no car ahead of me" says where they are, however far.
        return bounded(p.Count(plain.select()), bound)
    if not relations and {"around", "ego"} <= c.kinds and not c.searching:
        raise unreadable("Say within what distance, as in “with 2 cars within 20 m”.")
    if not relations:
        word = "very near" if others.classes and KEPT_CLOSE.issuperset(others.classes) and not said else "near"
        relations = [p.Compare(p.Measure("distance", p.OTHER), "<=", c.default(word))]
    plain = plain.as_any_road_user() if is_said_of_a_driver(tuple(relations)) else plain
    related = p.Related(plain.one() if plain.is_single else plain.select(), p.all_of(*relations), converse=True)
    return counted(related, bound)


@rule("noun", "CLASS|CLASSES WITH")
def _accompanied(c: Context, word: Token, other: Token) -> Phrase:
    """ "A pedestrian with a stroller" is one thing, where "with a bus ahead" belongs to the sentence's subject."""
    companion = _has(c, Phrase((other.value,), determiner="any"))
    return noun_of(c, replace(word, value=Noun(word.value.classes, (*word.value.where, companion))))


rule("companion", "WITH")(lambda c, other: Predicate(_has(c, Phrase((other.value,), determiner="any"))))
