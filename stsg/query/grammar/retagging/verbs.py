"""Verbs, and words that look like verbs, that their neighbours give another sense."""

from stsg.query import program as p
from stsg.query.grammar.lexicon import ADJECTIVES, NOTHING, NOUN_KINDS, Verb
from stsg.query.grammar.parser import Token
from stsg.query.grammar.retagging.neighbours import (
    ADVERBS,
    JOINTS,
    SUBJECTS,
    first_of,
    kinds_of,
    last_of,
    retags,
)
from stsg.query.grammar.vocabulary.nouns import MOVING


@retags("finish", "finishes", "finished")
def _finishes(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "cease" if _is_a_gerund(first_of(after)) else None


@retags(kinds=("MOVE",))
def _on_four_legs(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """What walks is taken for a person, unless it is an animal."""
    nouns = [token for token in (*before, first_of(after)) if token.kind in NOUN_KINDS]
    is_an_animal = bool(nouns) and nouns[-1].value.classes in (("animal",), ("dog",))
    return [Token("MOVE", MOVING, verb.text)] if is_an_animal else None


@retags("stop", "stops", "stopped")
def _ceases(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "Has stopped following" has the verb, but "is stopped waiting" the status."""
    is_a_verb = token.text != "stopped" or any(each.text in ("has", "have", "had") for each in before)
    return "cease" if is_a_verb and first_of(after).kind in ("EVENT", "RELATION") and _is_a_gerund(after[0]) else None


@retags("exceed", "exceeds")
def _exceeds(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """In "cars behind me never exceed 5 m/s" it is the verb, and no further description of the cars."""
    return [Token("be", None, "be"), token] if last_of(before).kind == "HOW_OFTEN" else None


@retags("avoid", "avoids")
def _avoids(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    return [Token("HOW_OFTEN", "never", "never")] if _is_a_gerund(first_of(after)) else None


def _is_a_gerund(token: Token) -> bool:
    return token.text.partition(" ")[0].endswith("ing")


@retags(kinds=("RELATION",))
def _catches_up(verb: Token, before: list[Token], after: list[Token]) -> str | None:
    """To be catching up is to get closer, but to catch up is to arrive."""
    return "stranded" if verb.text.startswith(("catch up", "catches up", "caught up")) else None


@retags(kinds=("RELATION",))
def _from_behind(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """To come from behind a bus is to emerge, but to come from behind is to approach."""
    if verb.text.split()[1:] != ["from", "behind"] or not verb.text.startswith(("com", "came")):
        return None
    if first_of(after).kind != "ego" and first_of(after).kind in (*SUBJECTS, "NUM", "SEVERAL", *ADJECTIVES):
        return None
    return [Token("get", None, verb.text.split()[0]), Token("from", None, "from"), Token("BEHIND", "back", "behind")]


@retags(kinds=("EVENT",))
def _runs_across(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    is_running = verb.value.name == "crosses the road" and verb.text.startswith(("run", "ran", "dash", "dart"))
    return [verb, Token("PACE", "running", "running")] if is_running else None


@retags("around")
def _goes_around(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """What is "moving around the bus" is near it, but what "goes around the bus" gets past."""
    verb = last_of(before)
    if verb.kind not in ("MOVE", "go") or verb.text.endswith("ing") or first_of(after).kind not in ("the", "a", "any"):
        return None
    is_past = before.pop().text.endswith(("ed", "went", "drove"))
    return [Token("RELATION", Verb("passes", True, is_past=is_past), f"{verb.text} around")]


@retags("where")
def _where_it_happens(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "Where does the bus turn?" does not ask where the bus is now."""
    is_of_a_deed = last_of(after).kind in ("EVENT", "RELATION") and after[-1].value.is_simple
    return "stranded" if not before and first_of(after).kind == "do" and is_of_a_deed else None


@retags("direction")
def _the_right_direction(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """What rides "in the right direction" need not be on the right."""
    return (
        "stranded"
        if kinds_of(before[-4:]) in ([verb, "in", "the", "DIR"] for verb in ("MOVE", "go", "riding"))
        else None
    )


@retags(kinds=("again",))
def _starts_again(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "pad" if last_of(before).kind == "EVENT" and before[-1].value.name == "starts" else None


@retags(kinds=("RELATION",))
def _passive(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Is overtaken", "is cut off by" and "were we cut off?", but not "is stopped for a bus"."""
    takes_no_object = " " not in verb.text or first_of(after).kind in ("", "by")
    is_inverted = not after and first_of(before).kind == "be" and last_of(before).kind in ("ego", *NOUN_KINDS)
    follows_be = last_of(before).kind == "be" or (is_inverted and set(JOINTS).isdisjoint(kinds_of(before)))
    if verb.value.is_participle and follows_be and takes_no_object:
        return [Token("PASSIVE", verb.value._replace(is_simple=before[-1].text != "being"), verb.text)]
    return None


@retags("left")
def _what_remains(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "How many are left at the end?" """
    is_plural = last_of(before).text in ("are", "were", "be", "there") and before[0].kind in ("many", "how_long")
    is_plural |= last_of(before).kind == "CLASSES" and first_of(after).kind not in ("", "now")
    goes_on = first_of(after).kind in ("", "in", "at", "by", "after", "now", "until", "before", "besides")
    return "left_over" if is_plural and goes_on else None


@retags("left")
def _abandoned(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """ "A scooter left on the pavement" need not be on the left."""
    return "stranded" if last_of(before).kind in NOUN_KINDS and first_of(after).kind == "on" else None


@retags("left")
def _departure(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Have left" and "left the junction" have the verb, and no direction."""
    previous, following = last_of(before, but=ADVERBS).kind, first_of(after).kind
    is_perfect = previous == "have" and following not in (*NOUN_KINDS, "of", "side", "or", "and")
    is_perfect |= first_of(before).kind == "have" and previous in (*NOUN_KINDS, "it", "NUM") and not following
    has_subject = previous in (*NOUN_KINDS, "ego", "that", "which", "it", "they", "and")
    if not (is_perfect or (has_subject and following in ("the", "my", "its", "their", "scene", "clip"))):
        return None
    if any(kind in ("AREA", "ZONE", "crossing") for kind in kinds_of(after[:2])):
        return [Token("PASSAGE", ("leaving",), "exited")]
    return [Token("EVENT", Verb("disappears", True, is_past=True), "disappeared")]


@retags(kinds=("be",))
def _closes_a_comparison(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """The last word of "going the same way as we are"."""
    is_compared = len(before) > 1 and before[-1].kind == "ego" and before[-2].text.endswith(" as")
    return "pad" if is_compared and first_of(after).kind in ("", ",", "and", "or", "now") else None


@retags("coming up")
def _draws_up(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """A junction that is coming up is the next one. A bike that is coming up approaches."""
    following = first_of(after)
    if last_of(before, but=("be",)).kind not in NOUN_KINDS or following.kind not in _HOW_IT_COMES:
        return None
    approaches = Token("RELATION", Verb("approaches", False), "coming")
    return [approaches, *[Token("on", None, "on")] * (following.kind == "ZONE")]


_HOW_IT_COMES = ("from", "on", "BEHIND", "PACE", "ZONE", "BESIDE")


@retags("clip")
def _grazes(token: Token, before: list[Token], after: list[Token]) -> str | None:
    has_subject = last_of(before, but=ADVERBS).kind in ("ego", "it", *NOUN_KINDS, "NUM")
    return "hit" if has_subject and first_of(after).kind in (*SUBJECTS, "ZONE") else None


@retags("clear")
def _gets_clear(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    is_a_verb = last_of(before).kind in ("to", "ego", *NOUN_KINDS) and "be" not in kinds_of(before[:1])
    return [Token("PASSAGE", ("leaving",), "leave")] if is_a_verb and first_of(after).kind == "the" else None


@retags("waiting", "wait", "waited")
def _waits_while_creeping(token: Token, before: list[Token], after: list[Token]) -> str | None:
    """One who "creeps while waiting" is not at rest, as one who waits is."""
    return "stranded" if any(each.value == "crawling" for each in before) else None


@retags("keep", "keeps", "kept")
def _keeps_a_distance(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    is_a_margin = kinds_of(after[:2]) == ["NUM", "UNIT"] and after[1].value == "m" and "from" in kinds_of(after[2:4])
    return [token, Token("BOUND", ">=", "at least")] if is_a_margin else None


@retags("heading")
def _a_heading(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    is_a_noun = last_of(before).kind in ("the", "its", "my", "'s") and first_of(after).kind not in NOUN_KINDS
    return [Token("MEASURE", "relative heading", "heading")] if is_a_noun else None


@retags("start", "starts")
def _where_they_start(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "stranded" if not after and first_of(before).kind == "where" else None


@retags("stopped")
def _came_to_a_stop(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Which cars stopped in the last 3 s?" has no other verb."""
    asks_who = first_of(before).kind in ("which", "what", "that", "many") and last_of(before).kind in (
        *NOUN_KINDS,
        "that",
    )
    has_no_verb = {"be", "do", "have", "that_are", "EVENT", "RELATION", "MOVE"}.isdisjoint(kinds_of([*before, *after]))
    is_timed = not {"UNIT", "clip", "so_far", "earlier"}.isdisjoint(kinds_of(after)) and "for" not in kinds_of(after)
    is_timed &= all(each.value == "s" for each in after if each.kind == "UNIT") and first_of(after).kind != "at"
    return (
        [Token("EVENT", Verb("stops", True, is_past=True), token.text)]
        if asks_who and has_no_verb and is_timed
        else None
    )


@retags("ridden")
def _has_ridden(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    return [Token("MOVE", MOVING, token.text)] if kinds_of(before[:2]) == ["how_far", "have"] else None


@retags(kinds=("there",))
def _stands_there(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "pad" if not after and last_of(before).text in ("stand", "stands", "stood", "wait", "waits") else None


@retags("gone by", "go by", "goes by", "come by", "comes by")
def _by_then(verb: Token, before: list[Token], after: list[Token]) -> str | None:
    """What is "gone by frame 9" passes nobody."""
    following = kinds_of(after[1:2] if first_of(after).kind == "the" else after[:1])
    return "stranded" if following in (["frame"], ["NUM"], ["then"], ["end"], ["t"], ["time"], ["now"]) else None


@retags(kinds=("BEHIND",))
def _or_behind(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Passes in front of or behind the bus" has one verb for both."""
    if kinds_of(before[-2:]) != ["RELATION", "or"] or before[-2].value.name != "crosses in front":
        return None
    return [Token("RELATION", before[-2].value._replace(name="crosses behind"), token.text)]


@retags(kinds=("collide",))
def _runs_into_the_road(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    if not verb.text.startswith(("run", "ran")) or not verb.text.endswith("into") or "AREA" not in kinds_of(after[:2]):
        return None
    return [Token("PASSAGE", ("entering",), verb.text)]


@retags("from")
def _from_the_egos_seat(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """What is hidden is hidden from the ego anyway."""
    is_hidden = last_of(before).kind in ("STATE", "EVENT") and before[-1].value.name.endswith("hidden")
    return [Token("hidden_from", None, "from")] if is_hidden and first_of(after).kind == "ego" else None


@retags("keeping")
def _keeping_a_gap(token: Token, before: list[Token], after: list[Token]) -> str | None:
    return "pad" if kinds_of(after[:3]) == ["a", "NUM", "UNIT"] else None


@retags("passed by")
def _is_passed_by(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "Are we passed by a cyclist?" is not "have we passed by one?" """
    auxiliary = next((each for each in reversed(before) if each.kind in ("be", "do", "have", "that_are")), NOTHING)
    if auxiliary.kind not in ("be", "that_are") or not after:
        return None
    return [
        Token("PASSIVE", verb.value._replace(is_simple=before[-1].text != "being"), "passed"),
        Token("by", None, "by"),
    ]


@retags(kinds=("EVENT", "RELATION"))
def _about_to_cross(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """One who is crossing already is not about to."""
    is_soon = kinds_of(before[-4:]) == ["next", "NUM", "UNIT", "be"] and before[-1].text == "going to"
    is_the_road = verb.value.name == "crosses the road" or (verb.value.name == "crosses" and not after)
    return [Token("begin", None, "begin"), verb] if is_soon and is_the_road else None


@retags(kinds=("EVENT",))
def _of_a_path(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """In "does its path cross my path?", the registry's phrase has swallowed the second path."""
    is_of_a_path = last_of(before).kind == "path" or last_of(before).text.endswith(" path")
    if not is_of_a_path or verb.value.name != "crosses path" or verb.value.target != "ego":
        return None
    return [Token("RELATION", verb.value, verb.text), Token("my", None, "my"), Token("path", None, "path")]


@retags("sit", "sat")
def _sits_in_traffic(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    is_at_rest = last_of(before).kind == "ego" and first_of(after).kind in ("at", "in", "BEHIND")
    return [Token("STATUS", p.Not(MOVING), token.text)] if is_at_rest else None


@retags("stopped")
def _when_it_stopped(token: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """ "When we stopped" is a moment, where "when we were stopped" is a stretch."""
    is_a_moment = kinds_of(before[-2:]) == ["when", "ego"] and len(before) > 2 and not after
    return [Token("EVENT", Verb("stops", True, is_past=True), token.text)] if is_a_moment else None


@retags("moving off", "driving off")
def _off_to_a_side(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    """What is "moving off to my right" may be there, or going there. It need not be starting."""
    return [Token("MOVE", MOVING, verb.text)] if first_of(after).kind == "to" else None


@retags(kinds=("appear",))
def _just_appeared(verb: Token, before: list[Token], after: list[Token]) -> list[Token] | None:
    if verb.value != "arrives" or last_of(before).text != "just":
        return None
    return [Token("EVENT", Verb("appears", True, is_past=True), verb.text)]
