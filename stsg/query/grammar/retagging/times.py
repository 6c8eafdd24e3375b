"""Words that their neighbours make a time."""

from stsg.query.grammar.parser import Token
from stsg.query.grammar.retagging.neighbours import SUBJECTS, first_of, kinds_of, last_of, retags

_INTO_THE_CLIP = [Token("into", None, "into"), Token("clip", None, "clip")]
_HAPPENS = ("EVENT", "PASSAGE", "appear", "happen")


def _ends_in_seconds(tokens: list[Token]) -> bool:
    return kinds_of(tokens[-2:]) == ["NUM", "UNIT"] and tokens[-1].value == "s"


@retags("mark")
def _a_time_mark(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "The 10 second mark" is 10 seconds into the clip."""
    if kinds_of(before[-3:-2]) != ["the"] or not _ends_in_seconds(before):
        return None
    del before[-3]
    return _INTO_THE_CLIP


@retags("in")
def _so_far_in(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "How fast was I going 4 seconds in?" """
    is_a_length = last_of(before[:-2]).kind in ("for", "than", "BOUND", "spend", "over")
    return (
        _INTO_THE_CLIP if first_of(after).kind in ("", ",") and _ends_in_seconds(before) and not is_a_length else None
    )


@retags(kinds=("UNIT",))
def _after_so_long(unit: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """In "what appears after 10 s?", time counts from the start. "Where is it after 10 s?" may count from now."""
    is_a_bound = kinds_of(before[-2:]) in (["after", "NUM"], ["before", "NUM"]) and unit.value == "s" and not after
    happenings = [each for each in before if each.kind in _HAPPENS]
    is_asked_what = first_of(before).kind in ("what", "which", "that", "do") and len(happenings) == 1
    # What has left "by 12 s" has a deadline, but a headway that has shrunk "by 1 s" has not.
    is_by_then = kinds_of(before[-2:]) == ["by", "NUM"] and unit.value == "s" and not after
    is_a_deadline = is_by_then and before[0].kind == "have" and "MEASURE" not in kinds_of(before) and bool(happenings)
    return [unit, *_INTO_THE_CLIP] if (is_a_bound and is_asked_what) or is_a_deadline else None


@retags(kinds=("HOW_OFTEN",))
def _all_the_while(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "The whole time the bus was crossing"."""
    following = after[1:] if first_of(after).kind == "that" else after
    has_clause = first_of(following).kind in SUBJECTS and "be" in kinds_of(following)
    if not (token.value == "always" and token.text.endswith(" time") and has_clause and len(before) > 2):
        return None
    return [token, Token("while", None, "while")]


@retags("that")
def _while_that(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "pad" if kinds_of(before[-2:]) == ["HOW_OFTEN", "while"] and before[-2].text.endswith(" time") else None


@retags("last")
def _of_the_recording(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """What "happens in the last 5 s" does so at the end. What "happened" in them did so just now."""
    is_timeless = any(each.text == "happens" for each in before) or (
        first_of(before).kind == "what"
        and first_of(before[1:]).text in ("do", "does")
        and last_of(before[:-2]).text == "do"
    )
    return "final" if is_timeless and kinds_of(after[:1]) == ["NUM"] else None


@retags("finally")
def _at_last(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """What is "finally clear" was not so before."""
    return [Token("at_last", None, token.text)] if kinds_of(after) == ["clear"] else None


@retags(kinds=("begin", "start"))
def _the_recording_begins(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """The words of time are lifted out, which would leave someone else to start."""
    is_its_verb = kinds_of(before[-3:-1]) in ([joint, "the"] for joint in ("when", "as", "before", "after", "until"))
    return "stranded" if is_its_verb and before[-1].kind in ("clip", "scene") else None


@retags("already")
def _by_that_moment(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "pad" if first_of(before).kind == "be" and kinds_of(after[-3:]) == ["at", "the", "start"] else None


@retags("appeared", "appears", "showed up", "shows up")
def _ends_a_clause_of_time(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "After the bus appeared" is not "after the bus that was seen did so"."""
    is_timed = kinds_of(before[-3:]) in ([joint, "the", "CLASS"] for joint in ("before", "after"))
    return "shows_up" if is_timed and not after and "appear" not in kinds_of(before) else None
