"""Says the "each other" that English leaves out: "are the bus and the truck in the same lane?" is not about the ego."""

import re
from itertools import pairwise

from stsg.query.grammar.lexicon import NOTHING, NOUN_KINDS, Verb
from stsg.query.grammar.parser import Token
from stsg.query.grammar.scope import unreadable

MAY_BE_RECIPROCAL = frozenset(("and", "any_two", "NUM", "total", "RELATION", "ZONE", "distinct"))
_PLACED = r"(?: (?:in |on my |on the )?(?:DIR|BEHIND)(?: of)?(?: ego)?)"
_ONE = rf"(?:ego|CLASS NUM|the (?:SUPERLATIVE |LEAD |RELATION |EVENT )?CLASS{_PLACED}?)"
_KNOWN_PAIR = re.compile(rf"(?:^|\b(?:be|do|have) ){_ONE}(?P<second> and (?:{_ONE}|CLASS))(?= |$)")
_ANY_PAIR = re.compile(r"(?:^|\b(?:be|do|have|there) )(?:a |any )?CLASS(?P<second> and (?:a |any )?CLASS)(?= )")
_MUTUAL = ("same lane", "same side", "same heading", "faces same way", "perpendicular", "keeps company", "near miss")
_ALWAYS_MUTUAL = (" apart", " opposite directions", "different lanes", "separate lanes")
_OPENS_AN_OBJECT = ("the", "a", "any", "ego", "my", "it", "with", "to", "as", "each_other", "from", *NOUN_KINDS)


def with_reciprocals(tokens: list[Token]) -> list[Token]:
    kinds = [token.kind for token in tokens]
    shape = " ".join(kinds)
    if pair := _KNOWN_PAIR.search(shape):
        start, end = _tokens_up_to(shape, pair.start("second")), _tokens_up_to(shape, pair.end())
        if tokens[0].text == "how close" and kinds[end:] in ([], ["get"], ["get", "to", "each_other"]):
            return [*tokens[:start], *tokens[end : end + 1], Token("to", None, "to"), *tokens[start + 1 : end]]
        if tokens[-1].text == "close" and "both" not in kinds:
            raise unreadable("Say “close to me” or “close to each other”.")
        said = _said_of_both(tokens[end:], Token("one_another", None, "each other"))
        is_a_sum = not {"many", "than", "what"}.isdisjoint(kinds)
        return tokens[:end] + [token if is_a_sum else _at_once(token) for token in said]
    if pair := _ANY_PAIR.search(shape):
        start, end = _tokens_up_to(shape, pair.start("second")), _tokens_up_to(shape, pair.end())
        other = Token("each_other", tokens[end - 1].value, "each other")
        said = _said_of_both(tokens[end:], other)
        return tokens[:start] + said if other in said else tokens
    other = Token("each_other", None, "each other")
    first = next((at for at, kind in enumerate(kinds) if kind in NOUN_KINDS), 0)
    is_just_two = first > 0 and tokens[first - 1].value == 2 and {"BOUND", "than", "exactly"}.isdisjoint(kinds[:first])
    is_of_two = is_just_two or "any_two" in kinds
    said = _said_of_both(tokens, other, is_of_two=is_of_two and {"ego", "my"}.isdisjoint(kinds))
    if other in said and "SUPERLATIVE" in kinds[:first]:
        raise unreadable("Name the two objects, as in “car 1 and car 2”.")
    # "Any two cars" are any car and another, so something must be said of them both.
    return [Token("any", None, "any") if token.kind == "any_two" and other in said else token for token in said]


def _tokens_up_to(shape: str, end: int) -> int:
    return shape[:end].count(" ") + 1


def _at_once(token: Token) -> Token:
    return Token("at_once", None, token.text) if token.text == "together" else token


def _said_of_both(tokens: list[Token], other: Token, *, is_of_two: bool = True) -> list[Token]:
    said: list[Token] = []
    for token, following in pairwise([*tokens, NOTHING]):
        last = said[-1] if said else NOTHING
        if token.kind == "each_other" or (token.text == "together" and _draws_near(last)):
            said.append(other)
        elif token.text == "together" and other.kind == "each_other" and last.kind in ("EVENT", "RELATION", "STATUS"):
            said += [Token("NEAR", "very near", token.text), other]
        elif is_of_two and token.kind == "apart" and last.kind == "QUANTITY":
            said += [Token("from", None, "from"), other]
        elif (
            not ((is_of_two or token.text.endswith(_ALWAYS_MUTUAL)) and _is_mutual(token))
            or following.kind in _OPENS_AN_OBJECT
        ):
            said.append(token)
        elif token.kind == "ZONE" and last.kind in ("in", "on"):
            said[-1:] = [Token("BESIDE", token.value, token.text), other]
        else:
            said += [token, *[Token("with", None, "with")] * (token.kind in ("DEED", "on_course")), other]
    return said


def _draws_near(token: Token) -> bool:
    return token.kind == "NEAR" or (type(token.value) is Verb and token.value.name == "gets closer")


def _is_mutual(token: Token) -> bool:
    if type(token.value) is not Verb:
        return token.kind in ("collide", "hit", "on_course")
    if token.value.name == "next lane":
        return token.text.endswith("lanes") and not token.text.startswith("the")
    return not token.value.target and (token.value.name in _MUTUAL or token.text.endswith(_ALWAYS_MUTUAL))
