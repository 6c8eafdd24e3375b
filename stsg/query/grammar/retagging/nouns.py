"""Nouns and pronouns that their neighbours give another sense."""

from itertools import dropwhile

from stsg.query.grammar.lexicon import ADJECTIVES, NOTHING, NOUN_KINDS, Verb
from stsg.query.grammar.parser import Token
from stsg.query.grammar.retagging.neighbours import (
    ADVERBS,
    JOINTS,
    SUBJECTS,
    described,
    first_of,
    kinds_of,
    last_of,
    retags,
)
from stsg.query.grammar.vocabulary.nouns import RIDDEN, SUCH, Noun
from stsg.scene.taxonomy import CYCLES, VEHICLES

_IN_A_DIFFERENT = (["in", "distinct"], ["in", "a", "distinct"])


@retags("crossing")
def _a_crossing(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "At the crossing" is a place. "The crossing pedestrian" and "is anyone crossing?" have the verb."""
    has_article = last_of(before).kind in ("a", "the", "any", "next", "SUPERLATIVE")
    if last_of(before).kind == "DIR" and not after and "there" in kinds_of(before):
        return "stranded"
    return "crossing" if has_article and first_of(after).kind not in NOUN_KINDS else None


@retags(kinds=("EVENT",))
def _compound_noun(verb: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "Is there a truck stop?" is about no truck that stops."""
    is_bare = verb.value.is_simple and not verb.value.is_past and " " not in verb.text and not verb.text.endswith("s")
    is_asked_for = kinds_of(before[-3:]) in (["there", "a", "CLASS"], ["there", "any", "CLASS"])
    return "stranded" if is_bare and is_asked_for else None


@retags(kinds=ADJECTIVES)
def _describes_its_noun(status: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """In "cars moving now never exceed 25 km/h", "moving" says which cars, and does not go with what follows."""
    is_before_the_verb = kinds_of(after[:2]) == ["now", "HOW_OFTEN"] and last_of(before).kind in NOUN_KINDS
    return [described(status, before.pop())] if is_before_the_verb else None


@retags(kinds=("AREA",))
def _a_different_lane(area: Token, before: list[Token], after: list[Token]) -> str | list[Token] | None:
    """To be "in a different lane" is not to be in the same one. It is no count of different objects."""
    start = next((at for at in (-2, -3) if kinds_of(before[at:]) in _IN_A_DIFFERENT), None)
    if start is None:
        return "stranded" if kinds_of(before[-2:]) == ["a", "distinct"] else None
    if area.value != "lane" or first_of(after).kind in ("from", "than", "to"):
        return "stranded"
    text = f"{before[-1].text} {area.text}"
    del before[start:]
    return [Token("not", None, "not"), Token("in", None, "in"), Token("ZONE", Verb("same lane", False), text)]


@retags("back")
def _back_again(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """What is "back in my lane" need not be behind."""
    return "stranded" if last_of(before).kind in ("CLASS", "ego") and first_of(after).kind in ("in", "on") else None


@retags("those", "these")
def _named_again(token: Token, before: list[Token], after: list[Token]) -> str | None:
    classes = [each.value.classes for each in before if each.kind in NOUN_KINDS]
    return "those_same" if first_of(after).kind == "CLASSES" and after[0].value.classes in classes else None


@retags(kinds=("NUM",))
def _second_label(number: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Cars 2 and 3" are car 2 and car 3."""
    if kinds_of(before[-3:]) != ["CLASSES", "NUM", "and"] or first_of(after).kind in (
        "UNIT",
        "NUM",
        "and",
        *NOUN_KINDS,
    ):
        return None
    before[-3] = Token("CLASS", before[-3].value, before[-3].text)
    return [before[-3], number]


@retags(kinds=("my",))
def _my_nearest(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "the" if first_of(after).text in ("nearest", "closest") and first_of(after[1:]).kind in NOUN_KINDS else None


@retags(kinds=("CLASS",))
def _than_that_one(noun: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Closer than that truck was", of the one truck that has been named."""
    if kinds_of(before[-2:]) != ["than", "that"] or [each.value for each in before if each.kind in NOUN_KINDS] != [
        noun.value
    ]:
        return None
    before.pop()
    return [Token("it", None, "it")]


@retags(kinds=("it",))
def _the_ego_again(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Cars near the ego and in front of it", and "does the ego stop when no car is near it?" """
    things = [at for at, each in enumerate(before) if each.kind in ("CLASS", "ego", "LEAD")]
    if (
        not things
        or "ego" not in before[things[0]].text
        or last_of(before).kind not in ("of", "from", "to", "BEHIND", "NEAR")
    ):
        return None
    is_in_a_later_clause = len(things) == 2 and not set(JOINTS).isdisjoint(kinds_of(before[things[0] : things[1]]))
    is_alone = len(things) == 1 and "CLASSES" not in kinds_of(before[things[0] :])
    is_subject = is_in_a_later_clause and before[things[1] + 1].kind in ("be", "get")
    is_placed = len(things) == 2 and set(kinds_of(before[things[1] + 1 :])) <= {"in", "DIR", "of", "BEHIND"}
    return [before[things[0]]] if is_alone or is_subject or is_placed else None


@retags(kinds=("it",))
def _it(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """As the subject of a later clause, "it" is taken for the sentence's own subject, unless this says otherwise."""
    placed = [kind for kind in kinds_of(before) if kind not in ("in", "of", "to", "the")]
    if placed[-2:] in (["CLASS", "DIR"], ["CLASS", "BEHIND"], ["CLASS", "NEAR"], ["CLASS", "BESIDE"]):
        return "an_earlier_one"
    things = [each for each in before if each.kind in ("CLASS", "ego", "LEAD") and each.text not in ("me", "us")]
    things = [each for each, last in zip(things, [NOTHING, *things], strict=False) if last.kind != "LEAD"]
    if last_of(before, but=("be", "do", "have")).kind not in (*JOINTS, "as"):
        return None
    if len(things) < 2:
        # Several are no "it": "how many people were near the bus when it stopped?"
        nouns = [each.kind for each in before if each.kind in NOUN_KINDS]
        return "the_other" if nouns == ["CLASSES", "CLASS"] and before[-1].kind in ("when", "while") else None
    return "the_other" if len(things) == 2 and things[0].text in ("i", "we") else "either_one"


_ANYONE = ("anyone", "anybody", "someone", "somebody")
_BY_MANNER = (
    (("walk", "step", "run", "ran "), Noun(("pedestrian",))),
    (("rid", "rode", "cycl"), Noun(CYCLES, (RIDDEN,))),
    (("driv", "drove"), Noun(VEHICLES)),
)


@retags("who", *_ANYONE)
def _by_their_manner(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """To walk, ride or drive past is one word of the registry, so it is left to the subject to say which."""
    verb, following, *_ = (
        *dropwhile(lambda each: each.kind in ("be", "do", "have", *ADVERBS), after),
        NOTHING,
        NOTHING,
    )
    noun = next((noun for starts, noun in _BY_MANNER if verb.text.startswith(starts)), None)
    is_a_manner = verb.kind in ("EVENT", "RELATION", "MOVE") or (
        verb.kind == "riding" and following.kind not in SUBJECTS
    )
    if noun is None or not is_a_manner or (token.text == "who" and before):
        return None
    return [Token("that", noun, "who") if token.text == "who" else Token("CLASS", noun, SUCH)]


@retags(kinds=("ZONE",))
def _in_the_way(zone: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """What follows me in my lane is no obstacle."""
    is_an_obstacle = any(each.text.startswith("obstacle") for each in before[-3:])
    is_placed = not {"DIR", "BEHIND"}.isdisjoint(kinds_of([*before, *after]))
    if zone.value.name != "same lane" or not is_an_obstacle or is_placed:
        return None
    return [Token("ZONE", zone.value._replace(name="directly ahead"), zone.text)]


@retags(kinds=("ZONE", "EVENT", "STATE"))
def _the_egos_own(word: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """In "does the ego move while a pedestrian is in its path?", the path is the ego's."""
    subject = next((each for each in before if each.kind in ("ego", *NOUN_KINDS)), NOTHING)
    others = [at for at, each in enumerate(before) if each.kind in NOUN_KINDS]
    is_own = not others or (len(others) == 1 and not set(JOINTS).isdisjoint(kinds_of(before[: others[0]])))
    if word.value.target != "it" or "ego" not in subject.text or not is_own:
        return None
    if others and word.value.name != "directly ahead":
        return None
    return [Token(word.kind, word.value._replace(target="ego"), word.text)]


@retags(kinds=("it",))
def _the_ego_alone(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "How fast is the ego when it enters the junction?" """
    things = [each for each in before if each.kind in ("ego", "LEAD", *NOUN_KINDS)]
    is_third_person = len(things) == 1 and things[0].kind == "ego" and "ego" in things[0].text
    # Not the "it" of "when it is dark".
    is_its_doing = first_of(after).kind != "be" or first_of(after[1:]).kind in (*ADJECTIVES, "EVENT")
    return things if is_third_person and last_of(before).kind in JOINTS and is_its_doing else None


@retags("each", "every")
def _one_by_one(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "The speed of each car" is a number for each."""
    asks_for_a_value = first_of(before).kind not in ("be", "do", "have")
    return "each" if asks_for_a_value and kinds_of(before[-2:-1]) == ["MEASURE"] else None


@retags("sort")
def _sorts(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "sort" if last_of(before, but=("lead", "pad")) is NOTHING and first_of(after).kind != "of" else None


@retags("name", "names")
def _a_name(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    is_a_noun = last_of(before).kind == "the" and first_of(after).kind == "of"
    return [Token("TRAIT", "name", token.text)] if is_a_noun else None
