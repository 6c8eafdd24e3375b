"""Gives each clause its own time: "cars that were ahead in frame 0" is about that frame, whatever the rest asks."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from stsg.query import program as p
from stsg.query.grammar.lexicon import NOTHING, NOUN_KINDS, Verb
from stsg.query.grammar.parser import Clause, Token
from stsg.query.grammar.scope import EARLIER, LATER, SO_FAR, Scope, TimePhrase, unreadable

_AUXILIARIES = ("be", "do", "have", "seeing", "that_are")
_NOT_FINITE = ("be", "being", "been", "having")
_PARTICIPLES = ("been", "seen", "come", "gone", "driven", "stood", "met", "gotten", "made", "taken", "done", "left")
_NAMES_FRAMES = ("moment", "span", "now")
_ASKS_ABOUT_TIME = frozenset(
    "first last when while what_time how_long how_often frame before after until since".split()
)
_NOT_OF_A_STATE = _ASKS_ABOUT_TIME | frozenset(
    "there MEASURE EXTREME MORE SECONDS PASSIVE appear visible TREND".split()
)
_PRESENT = "present"
_SWEEPING = ("never", "always", "not always")
_BY_NOW = ({"span": EARLIER}, {"span": LATER})


def scopes(
    tokens: list[Token], phrases: list[TimePhrase], clauses: list[Clause], either: Callable[[bool, bool], bool]
) -> tuple[Scope, dict[Clause, Scope]]:
    """The sentence's scope, and those of the clauses that speak of another time. Inner clauses come first."""
    finite = [clause for clause in clauses if clause.kind not in ("bare", "opening")]
    main_tokens = _own_tokens(tokens, Clause(0, len(tokens), ""), finite)
    main_tense = _tense(main_tokens) or _PRESENT
    main = _scope(main_tokens, main_tense)
    main.asks_about_time = not _ASKS_ABOUT_TIME.isdisjoint([token.kind for token in tokens])
    tenses = {clause: _tense(_own_tokens(tokens, clause, finite), simple=True) for clause in finite}
    own: dict[Clause, Scope] = {}

    def scope_of(clause: Clause) -> Scope:
        tense = tenses.get(clause) or _PRESENT
        return own.setdefault(clause, _scope(_own_tokens(tokens, clause, finite), tense))

    def governing(phrase: TimePhrase) -> Clause | None:
        return next((each for each in finite if tenses[each] and each.start < phrase.position <= each.end), None)

    def takes(clause: Clause, phrase: TimePhrase) -> bool:
        said, tense = phrase.said, tenses.get(clause)
        if clause.kind == "bracket":
            return clause.start < phrase.position < clause.end
        if (
            said.get("how_often") in _SWEEPING
            and (is_its_own := _sweeps_only(clause, phrase, tokens, either)) is not None
        ):
            return is_its_own
        if clause.kind == "opening":
            return False
        closes_a_bracket = [token.kind for token in tokens[phrase.position :][:1]] == ["]"]
        if (
            clause.start <= phrase.position <= clause.end
            and _follows_a_joint(tokens, clause.start)
            and not closes_a_bracket
        ):
            # "Ahead at some point and behind me at some point" need not be at one point.
            is_second = any("how_often" in other.said for other in phrases if other.position < clause.start)
            if said in _BY_NOW or ("how_often" in said and (is_second or phrase.position == clause.start)):
                return True
        if not clause.start < phrase.position <= clause.end or said.keys().isdisjoint((*_NAMES_FRAMES, "how_often")):
            return False
        others = [other for other in phrases if not clause.start < other.position <= clause.end]
        # A part with no verb of its own is set only against the other times of the verb that it shares.
        outside = [other.said for other in others if tense or governing(other) == governing(phrase)]
        if "how_often" in said:
            return clause.kind == "finite" and phrase.position < clause.end
        is_set_apart = main_tense == _PRESENT or (main_tense != tense and clause.end < len(tokens))
        if tense and tense != _PRESENT and ("now" in said or is_set_apart):
            return "now" not in said
        is_in_main = bool(tense) or governing(phrase) is None
        if _names_frames(outside) or ("now" in said and is_in_main and (main_tense != _PRESENT or _repeats(outside))):
            return True
        # "How many cars that are ahead in frame 0 are behind me?" may be about two frames, or about that one.
        return tense == _PRESENT == main_tense and clause.end < len(tokens) and "moment" in said and either(True, False)

    # What "is" so by frame 9 is so in that frame, but what "does" so may do it at any time before.
    is_state = main_tense in (_PRESENT, "future") and any(token.kind == "be" for token in main_tokens)
    phrases = [_by(phrase, is_state) if "by" in phrase.said else phrase for phrase in phrases]
    for phrase in phrases:
        holder = next((clause for clause in clauses if takes(clause, phrase)), None)
        is_opened = holder is not None and holder.start == phrase.position
        if "how_often" in phrase.said and _follows_a_joint(tokens, phrase.position) and not is_opened:
            raise unreadable("Give that part its own verb, as in “… or that never move”.")
        _add(phrase.said, scope_of(holder) if holder else main)
        main.fronted |= phrase.position == 0 and not phrase.said.keys().isdisjoint(_NAMES_FRAMES)
    for clause, tense in tenses.items():
        if tense and (tense == _PRESENT) != (main_tense == _PRESENT) and clause not in own and not main.fronted:
            scope_of(clause).now = tense == _PRESENT
    for clause, scope in own.items():
        if scope.how_often and (clause.kind == "opening" or _follows_a_joint(tokens, clause.start)):
            scope.span = scope.span or main.span
        if scope.tense == "past" and scope.is_unstated:
            scope.span = SO_FAR
    # "Cars that were behind me and are now ahead": the past is whatever came before.
    if main_tense == "past" and main.is_unstated and any(scope.now for scope in own.values()):
        main.span = SO_FAR
    if main.at_once and len(phrases) == 1 and main_tense == _PRESENT and tokens[0].kind in ("be", "seeing"):
        # "Is there a car ahead and, at the same time, a bus behind?" is about now.
        main.now = tokens[phrases[0].position - 1].kind in ("and", "while")
    if not (main.how_often or main.distinct or main.total or own) and _is_a_state(main_tokens):
        _fill(main, main_tokens, either)
    main.keeps_now = bool(own)
    for scope in (main, *own.values()):
        _settle(scope)
    return main, own


def _follows_a_joint(tokens: list[Token], position: int) -> bool:
    return position > 0 and tokens[position - 1].kind in ("and", "and_also", "or")


def _sweeps_only(
    clause: Clause, phrase: TimePhrase, tokens: list[Token], either: Callable[[bool, bool], bool]
) -> bool | None:
    """Whether a "never" or "always" at an edge of one side of an "and" is about that side alone."""
    if phrase.position not in (clause.start, clause.end):
        return None
    if clause.kind != "opening":
        is_apart = phrase.position == clause.start or tokens[clause.start].kind in _AUXILIARIES
        return (_follows_a_joint(tokens, clause.start) and is_apart) or None
    joint, following = tokens[clause.end : clause.end + 2]
    if (
        phrase.position == clause.end
        or joint.text != "and"
        or following.kind in _AUXILIARIES
        or _follows_a_joint(tokens, clause.start)
    ):
        return True
    return phrase.said["how_often"] != "always" and either(True, False)


def _is_a_state(tokens: list[Token]) -> bool:
    kinds = [token.kind for token in tokens]
    return kinds[0] in ("be", "have", "many", "which") and "be" in kinds and _NOT_OF_A_STATE.isdisjoint(kinds)


def _fill(scope: Scope, tokens: list[Token], either: Callable[[bool, bool], bool]) -> None:
    """To have "been stopped since frame 5" is to be so all the while. To be "near from frame 5 to 9" may be."""
    if scope.reach == "since" and any(token.text.endswith("been") for token in tokens):
        is_all_through = any(token.kind in ("STATUS", "MOVE") for token in tokens[-1:]) or either(True, False)
    else:
        is_of_one = tokens[0].kind == "be" and not any(token.kind in ("a", "any", *NOUN_KINDS) for token in tokens[:2])
        is_all_through = (scope.reach == "to" or (scope.reach == "over" and is_of_one)) and either(False, True)
    scope.how_often = "throughout" if is_all_through else None


def _by(phrase: TimePhrase, is_state: bool) -> TimePhrase:
    return phrase._replace(said={"moment": phrase.said["by"]} if is_state else {"span": p.Span(last=phrase.said["by"])})


def _names_frames(phrases: list[dict[str, Any]]) -> bool:
    return any(not said.keys().isdisjoint(_NAMES_FRAMES) and said.get("span") != p.WHOLE_SCENE for said in phrases)


def _repeats(phrases: list[dict[str, Any]]) -> bool:
    return any("how_often" in said or "span" in said for said in phrases)


def _own_tokens(tokens: list[Token], clause: Clause, finite: list[Clause]) -> list[Token]:
    inner = [other for other in finite if other != clause and clause.start <= other.start and other.end <= clause.end]
    if not inner:
        return tokens[clause.start : clause.end]
    return [tokens[at] for at in range(clause.start, clause.end) if not any(o.start <= at < o.end for o in inner)]


def _tense(tokens: list[Token], *, simple: bool = False) -> str | None:
    """That of the first finite verb. With `simple`, a plain verb such as "overtook" counts."""
    for at, token in enumerate(tokens):
        if token.kind in _AUXILIARIES and token.text not in _NOT_FINITE:
            if token.text in ("have", "has", "had") and _has_participle(tokens[at:]):
                return "perfect"
            if token.value in ("past", "future", "perfect"):
                return str(token.value)
            return "future" if any(later.value == "future" for later in tokens[at:]) else _PRESENT
        if simple and type(token.value) is Verb and token.value.is_past:
            return "past"
    return None


def _has_participle(tokens: list[Token]) -> bool:
    """That of "has the highest distance travelled" belongs to the noun."""
    return any(_is_participle(token) and last.kind != "MEASURE" for last, token in pairwise(tokens))


def _is_participle(token: Token) -> bool:
    if type(token.value) is Verb:
        return token.value.is_past or token.value.is_participle
    first = token.text.partition(" ")[0]
    return token.kind not in ("CLASS", "CLASSES", "DIR", "MEASURE") and (first in _PARTICIPLES or first.endswith("ed"))


def _scope(tokens: list[Token], tense: str) -> Scope:
    scope = Scope(tense=None if tense == _PRESENT else tense)
    if any(token.kind == "be" and token.value == "stays" for token in tokens):
        # "Stays stopped for 2 s" says for how long.
        scope.how_often = None if _says_how_long(tokens) else "throughout"
    return scope


def _says_how_long(tokens: list[Token]) -> bool:
    return any(one.kind == "SECONDS" and other.kind != "MEASURE" for one, other in pairwise([*tokens, NOTHING]))


def _add(said: dict[str, Any], scope: Scope) -> None:
    for name, value in said.items():
        current = getattr(scope, name)
        if name == "how_often" and "throughout" in (current, value):
            value = (value if current == "throughout" else current) or value
        elif name == "how_often" and {current, value} == {"never", "ever"}:
            value = "never"
        elif name == "entire":
            value |= current
        elif name == "span" and p.WHOLE_SCENE in (current, value):
            value = (value if current == p.WHOLE_SCENE else current) or value
        elif current and current != value:
            raise unreadable("The question names two different times for one thing.")
        setattr(scope, name, value)


def _settle(scope: Scope) -> None:
    if scope.moment is not None and scope.tense == "perfect" and scope.fronted and not (scope.span or scope.now):
        # "At the end, how many cars have I passed?" is about all that came before.
        scope.span, scope.moment = p.Span(last=scope.moment), None
    if scope.moment is not None and (scope.now or scope.how_often or scope.span):
        if not scope.now or scope.span or scope.how_often:
            raise unreadable("The question names two different times for one thing.")
        scope.span, scope.moment = p.Span(scope.moment, scope.moment), None
