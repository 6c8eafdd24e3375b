"""Last words that must not be read in their usual sense. No rule reads a stranded one."""

from stsg.query.grammar.lexicon import NOUN_KINDS
from stsg.query.grammar.parser import Token
from stsg.query.grammar.retagging.neighbours import (
    first_of,
    kinds_of,
    last_of,
    retags,
)

_OPENS_A_NOUN = (*NOUN_KINDS, "STATUS", "MOVE", "MEASURE", "time", "stretch")
_ALL_THE_OTHERS = Token("all_the_others", None, "each other")


@retags("remain", "remains")
def _remains(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """What remains after an exception does not stay for any time."""
    return "stranded" if not after and "besides" in kinds_of(before) else None


@retags("begin", "begins")
def _where_they_begin(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """Cones that begin somewhere do not start to move."""
    return None if after or last_of(before).kind not in NOUN_KINDS else "stranded"


@retags("longest")
def _the_longest(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "Stopped the longest" is not about length."""
    previous = last_of(before, but=("the", "pad", "for"))
    is_of_time = previous.kind not in ("be", "'s", "and", "or", "", *NOUN_KINDS) or previous.value == "stays"
    is_after_a_verb = previous.kind in ("EVENT", "STATUS", "MOVE") and first_of(after).kind not in _OPENS_A_NOUN
    return "for_longest" if is_of_time and (not after or is_after_a_verb) else None


@retags(kinds=("BESIDE", "RELATION", "ZONE"))
def _the_same_as_what(token: Token, before: list[Token], after: list[Token]) -> str | list[Token] | None:
    """ "Are they all on the same side?" compares them with each other, and not with the ego."""
    is_of_several = (
        first_of(before).kind in ("be", "do")
        and "CLASSES" in kinds_of(before)
        and first_of(before[1:]).value != 2
        and not {"all", "both", "NUM", "the"}.isdisjoint(kinds_of(before))
        and "and" not in kinds_of(before)
    )
    is_without_ego = {"ego", "my"}.isdisjoint(kinds_of(before)) or last_of(before).kind == "all"
    names_no_other = not after and is_without_ego and "as" not in token.text.split()
    if not ("same" in token.text and is_of_several and names_no_other):
        return None
    return [token, _ALL_THE_OTHERS] if "all" in kinds_of(before) and token.kind == "RELATION" else "stranded"


@retags(kinds=("BESIDE",))
def _next_to_what(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "What is it next to?" """
    is_open = not after and token.text.endswith((" to", " of", " with"))
    return "stranded" if is_open and first_of(before).kind in ("what", "which") else None


@retags("shortest", "longest", "shorter", "longer")
def _of_a_track(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """A track is long by its time, where its object is by its box."""
    return "stranded" if any(each.text in ("track", "tracks") for each in (*before, *after)) else None


@retags("instance", "instances")
def _of_a_class(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """A class that "has one instance" has nothing near it."""
    return "stranded" if "have" in kinds_of(before) and not {"kinds", "TRAIT"}.isdisjoint(kinds_of(before)) else None
