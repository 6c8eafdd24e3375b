"""Parts of the map that their neighbours narrow down, or that a pronoun stands for."""

from stsg.query.grammar.lexicon import NOUN_KINDS, Verb
from stsg.query.grammar.parser import Token
from stsg.query.grammar.retagging.neighbours import JOINTS, first_of, kinds_of, last_of, retags

_ON, _THE = Token("on", None, "on"), Token("the", None, "the")
_FAR_SIDE = Token("ZONE", Verb("far side", False), "the far side of the junction")


def _as_area(token: Token) -> Token:
    return token if token.kind == "AREA" else Token("AREA", "crossing", token.text)


def _is_area(token: Token) -> bool:
    return token.kind in ("AREA", "crossing") and token.value != "lane"


@retags("crossing", kinds=("AREA",))
def _which_one(area: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "The left pavement" is the pavement on the left, and "the far crossing" the one across the junction."""
    if kinds_of(before[-2:-1]) != ["the"] or first_of(after).kind in NOUN_KINDS or area.value in ("lane", "road"):
        return None
    if kinds_of(before[-3:-2]) == ["RELATION"]:
        # To approach the far crossing is not yet to be on the far side.
        return None
    if before[-1].text in ("far", "opposite") and _as_area(area).value in ("crossing", "stop line"):
        before.pop()
        return [_as_area(area), _ON, _FAR_SIDE]
    if before[-1].kind == "DIR" and before[-1].value in ("left", "right"):
        return [_as_area(area), _ON, _THE, before.pop()]
    return None


@retags("it", "in it")
def _that_area(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Does it cross the bike lane while a cyclist is in it?" """
    joint = max((at for at, each in enumerate(before) if each.kind in JOINTS), default=0)
    areas = [each for each in before[:joint] if _is_area(each)]
    is_a_place = token.text == "in it" or last_of(before).kind in ("on", "over", "through", "into", "PASSAGE")
    if len(areas) != 1 or not is_a_place:
        return None
    return [*[Token("in", None, "in")] * (token.text == "in it"), _THE, _as_area(areas[0])]


@retags("lights", "light")
def _at_the_lights(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """Said of what happens there, it is just where. Whether there are lights is not known."""
    is_where = kinds_of(before[-2:]) in (["at", "the"], ["after", "the"]) and first_of(after).kind not in (
        "be",
        "ABSENT",
    )
    has_more = last_of(before[:-2]).kind in ("EVENT", "STATUS", "DEED", "first_in_line", "go")
    if not (is_where and has_more) or (
        before[-2].kind == "after" and (after or not before[-3].text.startswith(("turn", "go")))
    ):
        return None
    before[-2] = Token("at", None, "at")
    return [Token("AREA", "junction", "junction")]


@retags("right")
def _right_in_it(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """A cyclist who is "right in the bike lane" need not be on the right."""
    is_a_place = first_of(after).kind in ("in", "on", "at", "by") and not {"AREA", "ZONE"}.isdisjoint(
        kinds_of(after[:3])
    )
    return "pad" if is_a_place and last_of(before).kind in (*NOUN_KINDS, "NUM", "ego", "be") else None
