"""Whole noun phrases: a noun with its determiner or number, a label, or a pronoun."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.idioms import in_corridor, is_lengthwise
from stsg.query.grammar.meanings import (
    ANYONE,
    EGO_PHRASE,
    OTHER_PHRASE,
    Context,
    Phrase,
    Predicate,
    Ranking,
)
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import Bound
from stsg.query.grammar.phrases.nouns import as_other, described, modified, noun_of, ranked, ranking, several_ranked
from stsg.query.grammar.scope import unreadable, whole_number
from stsg.query.grammar.vocabulary.nouns import CYCLIST, Noun
from stsg.query.words.registry import find
from stsg.scene.taxonomy import VEHICLES

_OPPOSITE: dict[str, p.Comparison] = {">": "<=", "<": ">="}


@rule("np", "the|that only? <nominal>")
def definite(c: Context, phrase: Phrase) -> Phrase:
    if c.convention.everyday and not (phrase.plural or phrase.ranking):
        phrase = _the_ridden_one(c, _or_opposite(_next_across(as_lead(phrase))))
    # In a description, "the car" is any car.
    phrase = replace(phrase, determiner="any" if c.searching and not phrase.ranking else "the")
    c.antecedent = phrase if phrase.determiner == "the" else None
    return phrase


# What follows "the car" picks it out, sooner than it goes on about the sentence's subject.
rule("np", "the CLASS <direction>", cost=0.4)(lambda c, word, way: definite(c, modified(c, noun_of(c, word), [way])))


def _the_ridden_one(c: Context, phrase: Phrase) -> Phrase:
    """ "Does the bike cross my path?" is not about those that lean on a wall."""
    is_plain = phrase.nouns == (Noun(("bicycle",)),) and not (phrase.where or phrase.happenings or phrase.ranking)
    is_of_motion = not c.kinds.isdisjoint(("EVENT", "RELATION", "PASSAGE", "get")) or any(
        token.kind in ("COMPARATIVE", "HOW") and token.value[0] == "speed" for token in c.tokens
    )
    if c.searching or not (is_plain and is_of_motion):
        return phrase
    return replace(phrase, nouns=(CYCLIST,), otherwise=phrase.select())


def _or_opposite(phrase: Phrase) -> Phrase:
    """ "The oncoming car" is still that once it has begun to turn, or has stopped."""
    if phrase.ranking or len(phrase.nouns) > 1 or phrase.nouns[0].where != (p.Event("oncoming"),) or phrase.where:
        return phrase
    facing = p.Select(phrase.classes, (p.Event("opposite"),))
    return replace(phrase, otherwise=facing)


def _next_across(phrase: Phrase) -> Phrase:
    """ "The car across the junction" is the first one there that is not parked."""
    if phrase.where != (p.Event("far side"),) or not phrase.classes or not set(phrase.classes) <= set(VEHICLES):
        return phrase
    if any(noun.where for noun in phrase.nouns):
        return phrase
    where, nearest = (*phrase.where, p.Not(p.HasStatus("parked"))), Ranking(p.Measure("distance"), "min")
    return replace(phrase, where=where, ranking=nearest, otherwise=phrase.select())


def as_lead(phrase: Phrase) -> Phrase:
    """ "The car ahead" is the nearest one in the corridor."""
    if not phrase.classes or not set(phrase.classes) <= set(VEHICLES):
        return phrase
    said = [*phrase.where, *phrase.nouns[0].where]
    in_lane = [part for part in said if type(part) is p.Event and part.name.startswith(("directly", "same lane"))]
    ways = [part for part in phrase.where if type(part) is p.InDirection and is_lengthwise(part) and phrase.leads]
    if not (ways or (in_lane and in_lane[0].name != "same lane")):
        return phrase
    to = ways[0].of if ways else in_lane[0].to
    if not isinstance(to, p.SINGLE_OBJECT):
        return phrase
    nearest = Ranking(p.Measure("distance", to), "min", origin_is_stated=True)
    if in_lane:
        return replace(phrase, ranking=nearest)
    is_plain = len(said) == 1 and "car" in phrase.classes and to is p.EGO
    where = tuple(in_corridor(ways[0]) if part == ways[0] else part for part in phrase.where)
    return replace(phrase, where=where, ranking=nearest, otherwise=None if is_plain else phrase.select())


def _in_line(c: Context, phrase: Phrase, way: str, place: int, of: Phrase | None) -> Phrase:
    if way not in ("front", "back") or place < 1:
        raise unreadable("Vehicles are counted off ahead or behind.")
    to = c.reference(of)
    nearest = Ranking(p.Measure("distance", to), "min", place, origin_is_stated=True)
    where = (*phrase.where, in_corridor(p.InDirection(way, to)))  # type: ignore[arg-type]
    c.antecedent = replace(phrase, where=where, ranking=nearest, plural=False, determiner="the")
    return c.antecedent


@rule("np", "the|a|my|any? <adjective> LEAD <noun>?")
def _such_a_lead(c: Context, adjective: Predicate, word: Token, noun: Phrase | None) -> Phrase:
    lead = _lead(c, word, noun)
    if c.origin is p.OTHER:
        return replace(lead, where=(*lead.where, adjective.needed()))
    return Phrase(lead.nouns, determiner="the", where=(p.Not(p.OtherThan(lead.select())), adjective.needed()))


rule("np", "the? STATUS|MOVE ego")(
    lambda c, status: Phrase((Noun(("ego",), (status.value,)),), determiner="any", text="ego")
)


@rule("np", "the|a|my|any? LEAD <noun>?")
def _lead(c: Context, word: Token, noun: Phrase | None) -> Phrase:
    vehicle = noun or Phrase((Noun(VEHICLES),), text="vehicle")
    # "The lead car" is whatever one follows.
    vehicle = replace(vehicle, nouns=(Noun(VEHICLES),)) if vehicle.nouns == (Noun(("car",)),) else vehicle
    return _in_line(c, vehicle, word.value, 1, None)


rule("place_in_line", "ORDINAL")(lambda c, word: word.value)
rule("place_in_line", "=UNIT")(lambda c, word: 2 if word.text == "second" else 0)
rule("place_in_line", "first|next")(lambda c: 1)
alias("ahead_of", "of|from <np>")
rule("np", "the? <place_in_line> <noun> in? DIR|BEHIND <ahead_of>?", cost=-0.1)(
    lambda c, place, noun, way, of: _in_line(c, noun, way.value, place, of)
)
rule("np", "the? <place_in_line> <noun> BEHIND <np>", cost=-0.1)(
    lambda c, place, noun, way, of: _in_line(c, noun, way.value, place, of)
)


@rule("counted_off", "NUM CLASS|CLASSES in? DIR|BEHIND <ahead_of>?")
@rule("counted_off", "NUM CLASS|CLASSES BEHIND <np>")
def _counted_off(c: Context, number: Token, word: Token, way: Token, of: Phrase | None) -> Phrase:
    """ "Two cars ahead" is the second vehicle in line, of whatever class."""
    return _in_line(c, Phrase((Noun(VEHICLES),), text=word.text), way.value, whole_number(number), of)


@rule("np", "the? <noun> that? be? <counted_off>", cost=-0.1)
def _so_many_ahead(c: Context, noun: Phrase, in_line: Phrase) -> Phrase:
    if noun.classes in (VEHICLES, ("car",), ()) and not noun.nouns[0].where:
        return in_line
    return replace(noun, determiner="the", where=(p.Not(p.OtherThan(in_line.select())),))


alias("np", "<group>")


@rule("group", "a|the|any? group|groups of <how_many>? <nominal>")
def _group(c: Context, bound: Bound | None, phrase: Phrase) -> Phrase:
    among = p.Select(phrase.classes, phrase.nouns[0].where)
    apart = [part for part in phrase.where if _is_spacing(part, phrase)]
    group = c.group_of(among, bound or (), getattr(apart[0], "right", None) if apart else None)
    where = (group, *(part for part in phrase.where if part not in apart))
    return replace(phrase, where=where, determiner="any", plural=True, text=f"group of {phrase.text}")


def _is_spacing(condition: p.Condition, phrase: Phrase) -> bool:
    """ "Within 3 m of each other"."""
    match condition:
        case p.Compare(p.Measure("distance", p.Select(classes)), "<" | "<=", float()):
            return classes == phrase.classes
    return False


@rule("np", "a|the|any? DEED of|by|from <np>")
def _doers(c: Context, deed: Token, phrase: Phrase) -> Phrase:
    """ "A queue of cars"."""
    word = find("predicate", deed.value.name)
    done = p.Event(word.name, ANYONE if word.between_two and word.implies == "anyone" else p.EGO)
    if phrase.is_single:
        phrase = Phrase(phrase.nouns, where=(p.Not(p.OtherThan(phrase.one())),))
    if "queue" in word.name:
        return replace(phrase, determiner="any", where=(done, *phrase.where))
    return replace(phrase, determiner="any", happenings=(done, *phrase.happenings))


rule("np", "all and NUM of? the? <nominal>", "all besides NUM of? the? <nominal>", cost=-0.1)(
    lambda c, number, phrase: replace(phrase, determiner="all but", bound=(("==", number.value),))
)


@rule("np", "=each_other")
def each_other(c: Context, word: Token | None = None) -> Phrase:
    return Phrase(((word and word.value) or c.first_noun or Noun(()),), True, "any", text="each other")


@rule("np", "all_the_others")
def _all_the_others(c: Context) -> Phrase:
    noun = c.first_noun or Noun(())
    return replace(c.described.get(noun.classes) or Phrase((noun,), plural=True), determiner="all")


rule("another_of_them", "another")(lambda c: replace(_elided(c, plural=False), determiner="any"))
rule("np", "one_another")(lambda c: OTHER_PHRASE)


@rule("np", "that CLASS", cost=-0.1)
def _that_one(c: Context, word: Token) -> Phrase:
    """ "Near a truck and to the left of that truck" is one truck. With none named before, it is "the truck"."""
    if c.introduced is not None and c.introduced.classes == word.value.classes:
        return c.it()
    if word.value.classes in c.indefinites:
        return OTHER_PHRASE
    return (
        c.antecedent if c.antecedent and c.antecedent.classes == word.value.classes else definite(c, noun_of(c, word))
    )


@rule("np", "=all|any|no? of? those_same CLASSES")
def _those(c: Context, determiner: Token | None, word: Token) -> Phrase:
    if (phrase := c.described.get(word.value.classes)) is None:
        raise unreadable(f"It is not clear which {word.text} are meant. Describe them again.")
    c.refers_back = True
    return replace(phrase, plural=True, determiner=determiner.kind if determiner else "the")


rule("np", "[ <np> ]")(lambda c, phrase: phrase)


@rule("np", "<determiner> <nominal>")
def _determined(c: Context, determiner: str, phrase: Phrase) -> Phrase:
    c.antecedent, c.indefinites = None, (*c.indefinites, phrase.classes)
    return with_determiner(phrase, determiner)


def with_determiner(phrase: Phrase, determiner: str) -> Phrase:
    if determiner not in ("a", "any"):
        _check_one_determiner(phrase)
    return replace(phrase, determiner="any" if determiner == "a" else determiner, is_a_one=determiner == "a")


alias("np", "<nominal>", cost=0.05)
rule("np", "another <nominal>")(lambda c, phrase: _determined(c, "any", as_other(c, phrase)))
rule("np", "=ego")(lambda c, word: replace(EGO_PHRASE, text=word.text.removeprefix("the ")))


@rule("np", "the? SUPERLATIVE ones? of|among <np> <origin>?", cost=0.1)
def _best_of(c: Context, word: Token, among: Phrase, to: Phrase | None) -> Phrase:
    if among.ranking is not None or among.fixed is not None:
        among = Phrase(among.nouns, where=(p.Not(p.OtherThan(among.select())),))
    c.antecedent = replace(among, plural=False, determiner="the", ranking=ranking(c, word, to))
    return c.antecedent


rule("np", "the? SUPERLATIVE ones <origin>?", cost=0.2)(
    lambda c, word, to: _best_of(c, word, c.it() if c.introduced else Phrase((Noun(c.latest_classes or ()),)), to)
)
rule("np", "it|they|the_other")(lambda c: c.it())


@rule("np", "an_earlier_one")
def _an_earlier_one(c: Context) -> Phrase:
    """In "the truck ahead of it", "it" is anything but that truck."""
    phrase = c.it()
    if phrase is c.antecedent and phrase.nouns[0] is c.latest_noun and phrase.is_single and not phrase.where:
        raise unreadable("It is not clear what “it” stands for. Name the object.")
    return phrase


@rule("np", "either_one")
def _either_one(c: Context) -> Phrase:
    if c.introduced is None and not c.searching:
        raise unreadable("It is not clear what “it” stands for. Name the object.")
    return c.it()


rule("determiner", "not all of? the?")(lambda c: "not all")
rule("determiner", "both a")(lambda c: "a")
rule("determiner", "a")(lambda c: "a")
rule("determiner", "=any|either", "=any of the?", "either =a|any")(
    lambda c, word: "a" if word.text == "some" else "any"
)
rule("determiner", "all", "all of? the", "all of", "both the?")(lambda c: "all")
rule("determiner", "MOST of? the?")(lambda c, word: "most" if word.value == "max" else _no_least())
rule("determiner", "the|a? majority of the?")(lambda c: "most")
rule("determiner", "no", "not a|any", "no|neither of the?", "neither a?")(lambda c: "no")


def _no_least() -> str:
    raise unreadable("Ask for “the fewest”, or give a number.")


@rule("np", "QUANTIFIED <modifiers>?")
def quantified(c: Context, word: Token, modifiers: list[Predicate] | None) -> Phrase:
    return modified(c, Phrase((Noun(word.value[1]),), determiner=word.value[0], text=word.text), modifiers)


@rule("np", "the? CLASS numbered? NUM", cost=0.5)
def _named(c: Context, word: Token, number: Token) -> Phrase:
    if len(word.value.classes) != 1 or word.value.where:
        raise unreadable("An object's label is its class and a number, such as “car 3”.")
    label = f"{word.value.classes[0]} {whole_number(number)}"
    c.antecedent = Phrase((word.value,), determiner="the", fixed=p.Named(label), text=label)
    return c.antecedent


@rule("np", "<how_many> <nominal>", "<how_many> of the <nominal>")
def _counted(c: Context, bound: Bound, phrase: Phrase) -> Phrase:
    _check_one_determiner(phrase)
    return replace(phrase, determiner="number", bound=bound)


def _check_one_determiner(phrase: Phrase) -> None:
    """ "Two cars and a truck" are not two of each."""
    if phrase.has_own_article:
        raise unreadable("Give each class its number, as in “two cars and one truck”.")


# "At least active 2 vehicles"
rule("np", "<comparison> <adjective> NUM <nominal>")(
    lambda c, comparison, adjective, number, phrase: _counted(
        c, ((comparison, number.value),), described(c, adjective, phrase)
    )
)


rule("comparison", "BOUND", "MORE than")(lambda c, word: word.value)
rule("comparison", "over")(lambda c: ">")
rule("comparison", "no|not MORE than", cost=-0.01)(lambda c, word: _OPPOSITE[word.value])
rule("how_many", "<comparison> NUM")(lambda c, comparison, number: ((comparison, number.value),))
rule("or_more", "or MORE|BOUND")(lambda c, word: f"{word.value[0]}=")
rule("or_more", "or COMPARATIVE")(lambda c, word: f"{word.value[1]}=")
rule("or_more", "or over", "+")(lambda c: ">=")
rule("how_many", "NUM <or_more>")(lambda c, number, comparison: ((comparison, number.value),))
rule("how_many", "exactly|only NUM")(lambda c, number: (("==", number.value),))
rule("how_many", "NUM")(lambda c, number: ((c.either(">=", "==") if number.value else "==", number.value),))
rule("how_many", "<comparison> NUM and <comparison> NUM")(
    lambda c, first, low, second, high: ((first, low.value), (second, high.value))
)
rule("how_many", "SEVERAL")(lambda c, word: ((">=", c.default(word.value)),))
rule("how_many", "between? NUM and|to NUM")(lambda c, low, high: ((">=", low.value), ("<=", high.value)))

rule("owner", "my")(lambda c: EGO_PHRASE)
rule("owner", "its|their")(lambda c: c.it())
alias("owner", "<np> 's")


def _elided(c: Context, *, plural: bool) -> Phrase:
    """The noun that "the one ahead" and "none on the left" leave out is the one before."""
    if c.latest_noun is None:
        raise unreadable("Say which class is meant.")
    return Phrase((c.latest_noun,), plural, text="one")


# Rules of their own, so that the noun is taken before the modifiers name another.
rule("one", "=ones")(lambda c, word: _elided(c, plural=word.text == "ones"))
rule("so_many", "<comparison> =ones|NUM")(
    lambda c, comparison, number: _counted(
        c, ((comparison, 1 if number.kind == "ones" else number.value),), _elided(c, plural=True)
    )
)
rule("np", "the next <nominal>", cost=0.3)(
    lambda c, phrase: _best_of(c, Token("SUPERLATIVE", ("distance", "min"), "next"), phrase, None)
)
rule("np", "the SUPERLATIVE <one> <modifiers>", cost=-0.4)(
    lambda c, word, one, said: definite(c, ranked(c, word, modified(c, one, said)))
)
rule("np", "the <one> <modifiers>", cost=0.1)(lambda c, one, said: definite(c, modified(c, one, said)))
rule("np", "<so_many> <modifiers>", cost=0.6)(modified)


@rule("so_many", "=no")
def _none(c: Context, word: Token) -> Phrase:
    if word.text != "none":
        raise unreadable("“No” needs a noun after it.")
    return replace(_elided(c, plural=True), determiner="no")


rule("np", "the SUPERLATIVE", cost=0.8)(
    lambda c, word: _best_of(c, word, c.it() if c.introduced else _elided(c, plural=False), None)
)
rule("np", "<how_many> of the NUM SUPERLATIVE <nominal>")(
    lambda c, bound, number, word, phrase: _counted(c, bound, several_ranked(c, number, word, phrase))
)


@rule("np", "the COMPARATIVE ones? of <np>", cost=0.2)
def _of_the_two(c: Context, word: Token, both: Phrase) -> Phrase:
    if both.ranking is None or both.ranking.how_many != 2:
        raise unreadable(f"“The {word.text} of” needs two objects.")
    best = Token("SUPERLATIVE", (word.value[0], "min" if word.value[1] == "<" else "max"), word.text)
    return _best_of(c, best, both, None)
