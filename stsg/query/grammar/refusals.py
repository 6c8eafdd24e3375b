"""Words that the grammar cannot use: mending a misspelling, or saying what is wrong."""

from collections.abc import Callable
from functools import cache
from itertools import dropwhile, islice, product
from typing import Any

from stsg.query import program as p
from stsg.query.grammar.lexicon import NOTHING, Lexicon, Verb
from stsg.query.grammar.parser import Token
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.absent import ABSENT_IN_ANY_SENSE
from stsg.query.grammar.vocabulary.nouns import MOVING, Noun
from stsg.query.halt import Halt

_SHORTEST_MENDED, _LONGEST_MENDED = 3, 20
_STAND_INS = [
    ("CLASS", Noun(())),
    ("STATUS", MOVING),
    ("TRAIT", "class"),
    ("RELATION", Verb("approaches", False)),
    ("AREA", "road"),
    ("MEASURE", "speed"),
    ("CLASSES", Noun((), (p.Not(MOVING),))),
]
_MAX_TRIES = 60
_DEEDS = ("go", "MOVE", "EVENT", "RELATION", "MAKE", "PASSAGE")
NOT_WHAT_IS_SAFE = "The data does not record what is safe or permitted. Ask what is near, or on a collision course."


@cache
def _dictionary() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker()


def respelt(words: list[str], lexicon: Lexicon) -> list[str]:
    pairs = zip(words, [*words[1:], ""], strict=True)
    return [word if word in lexicon.words else _respelt(word, following, lexicon) for word, following in pairs]


def _respelt(word: str, following: str, lexicon: Lexicon) -> str:
    """A real word is never changed, and nor is one that is as near to two of ours."""
    if not (_SHORTEST_MENDED <= len(word) <= _LONGEST_MENDED and word.isalpha()) or word in _dictionary():
        return word
    edits = _dictionary().edit_distance_1(word)
    close = lexicon.words & edits
    if not close and len(word) >= 7:
        alike = (known for known in lexicon.words if known[0] == word[0] and abs(len(known) - len(word)) <= 2)
        close = {known for known in alike if not edits.isdisjoint(_dictionary().edit_distance_1(known))}
    # Letters are likelier to be swapped or doubled than left out, and left out than wrong.
    for is_likelier in (
        lambda known: sorted(known) == sorted(word),
        lambda known: f"{known} {following}" in lexicon.tokens,
        lambda known: set(known) == set(word),
        lambda known: len(known) > len(word),
        lambda known: known.endswith("s") == word.endswith("s"),
        lambda known: known[:-1] == word[:-1] or known[-1] == word[-1],
    ):
        close = set(filter(is_likelier, close)) or close
    mended = close.pop() if len(close) == 1 else word
    return mended if len(word) > 3 or sorted(mended) == sorted(word) else word


def refusal(tokens: list[Token], lexicon: Lexicon, parses: Callable[[list[Token]], bool]) -> Halt | None:
    """Why these tokens can have no program, if some word stands in the way."""
    first = {token.kind: token for token in reversed(tokens)}
    absent = [token for token in tokens if token.kind == "ABSENT"]
    plainly = [token for token in absent if token.text in ABSENT_IN_ANY_SENSE]
    if plainly or (absent and _is_about_the_scene(tokens, parses)):
        word = (plainly or absent)[0]
        return Halt("not in the data", f"“{word.text}” cannot be answered: the data does not record {word.value}.")
    if word := first.get("UNKNOWN") or first.get("ABSENT"):  # type: ignore[assignment]
        is_known = word.text in lexicon.words or word.kind == "ABSENT"
        return unreadable(
            f"“{word.text}” is not understood where it stands." if is_known else f"The word “{word.text}” is not known."
        )
    return None


def _is_about_the_scene(tokens: list[Token], parses: Callable[[list[Token]], bool]) -> bool:
    """Whether it would be a question if its absent words were ones that the data has. "Make a list" would not."""
    places = [at for at, token in enumerate(tokens) if token.kind == "ABSENT"]
    for choice in islice(product(_STAND_INS, repeat=len(places)), _MAX_TRIES):
        stand_in = dict(zip(places, choice, strict=True))
        if parses([Token(*stand_in[at], token.text) if at in stand_in else token for at, token in enumerate(tokens)]):
            return True
    return False


def conjecture(tokens: list[Token]) -> Halt | None:
    """For a sentence with no parse: whether it asks what may be done, or about something that did not happen."""
    tokens = list(dropwhile(lambda token: token.kind in ("lead", "pad") and token.text != "if", tokens))
    first, second, third = (*tokens, NOTHING, NOTHING, NOTHING)[:3]
    is_a_deed = second.kind in _DEEDS or (second.text == "get" and third.text in ("past", "round", "around", "by"))
    if first.kind == "safe_to" and is_a_deed and not asks_for_room(first):
        return Halt("not in the data", NOT_WHAT_IS_SAFE)
    could = first.text in ("could", "might") and second.kind in ("a", "any", "CLASS")
    conditions = [tokens[at + 1 :] for at, token in enumerate(tokens[:-1]) if token.text == "if"]
    supposes = any(rest[0].kind in ("ego", "the", "a") and _changes_something(rest) for rest in conditions)
    asks_what_then = any(token.text.split()[0] in ("would", "could", "will", "happens") for token in tokens)
    if could or (supposes and asks_what_then):
        return Halt("not in the data", "The data records what happened, and not what could or would happen otherwise.")
    return None


def _changes_something(clause: list[Token]) -> bool:
    """What follows if things stay as they are can be worked out."""
    return any(token.kind in (*_DEEDS, "STATUS") for token in clause) and all(
        token.value != "stays" for token in clause
    )


def asks_for_room(token: Token) -> bool:
    """Unlike what is safe, room is in the data."""
    return token.text.startswith(("is there", "do "))
