"""Text to tokens. Every word becomes part of a token, is known padding, or is UNKNOWN."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import pairwise

from stsg.query.grammar.lexicon import NOTHING, NOUN_KINDS, Lexicon
from stsg.query.grammar.parser import Token
from stsg.query.grammar.vocabulary.paraphrases import CONTRACTIONS

_WORD = re.compile(
    r"""(?<=")[^"\[\]]{1,60}"(?=\ \[that) # the name of an option in a reading
      | [a-z]+(?:'[a-z]+)?
      | \d{1,3}(?:,\d{3})+(?!\d) | \d+(?:\.\d+)? | (?<![\w.])\.\d+
      | (?<![a-z])-(?=\s?\d)          # a range or a minus sign; any other hyphen only joins words
      | [<>]=? | [^\W\d_]+
      | [^\s\w?!.;:'"`()*-]""",
    re.VERBOSE,
)
# Without these, splitting at spaces finds the same words several times faster.
_NOT_PLAIN = re.compile(r"[^a-z ?;]")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "−": "-", "¿": " "})
_EXAMPLES = re.compile(r"\((?:e\.g\.|eg |such as |like |for example)[^)]*\)")
# Phrases that are a noun or a subject with its verb, by where they stand.
_NOUN_OR_CLAUSE = ("pedestrian crossing", "ped crossing", "bus stop", "bus stops", "car park")
_INSEPARABLE = frozenset(("right now", "right up", "standing still", "left lane", "right lane"))
_OF_TIME = ("UNIT", "frame", "how_long", "time", "scene", "clip", "rest", "HOW_OFTEN", "SIZE", "while")
_AN_OBJECT = ("the", "a", "my", "DIR", *NOUN_KINDS)
_MAX_SPLITS = 8


def words_of(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    text = text.lower()
    if not _NOT_PLAIN.search(text):
        words = text.replace("?", " ").replace(";", " ").split()
    else:
        words = _WORD.findall(_EXAMPLES.sub(" ", text))
    if CONTRACTIONS.keys().isdisjoint(words) and "'" not in text:
        return words
    whole = (CONTRACTIONS.get(word) or word.replace("'s", " 's") for word in words)
    return [part for word in whole for part in ([word] if word.endswith('"') else word.split())]


def scan(words: list[str], lexicon: Lexicon, split: Collection[str] = ()) -> list[Token]:
    """The longest known phrase at each place, but for those to `split`. Any other word is a number or UNKNOWN."""
    tokens: list[Token] = []
    known, prefixes = lexicon.tokens, lexicon.prefixes
    position, count = 0, len(words)
    while position < count:
        phrase = word = words[position]
        token = known.get(word)
        position = end = position + 1
        # In "left or right here", the side opens no phrase.
        is_a_side = word == "right" and words[max(position - 3, 0) : position - 1] == ["left", "or"]
        while end < count and phrase in prefixes and not (is_a_side and words[position] != "hand"):
            phrase, end = f"{phrase} {words[end]}", end + 1
            # "Moving right now" is not moving right, and "make a left lane change" is not making a left.
            if phrase in known and phrase not in split and " ".join(words[end - 1 : end + 1]) not in _INSEPARABLE:
                token, position = known[phrase], end
        if token is None and word.endswith('"'):
            token = Token("LABEL", word[:-1], word)
        elif token is None:
            is_number = word.isascii() and word[-1].isdigit() and len(word) < 12
            token = Token("NUM", float(word.replace(",", "")), word) if is_number else Token("UNKNOWN", None, word)
        if token.kind == "MEANS":
            tokens += scan(token.value.split(), lexicon, (token.text,))
        else:
            tokens.append(token)
    return tokens


def segmentations(words: list[str], lexicon: Lexicon) -> Iterator[list[Token]]:
    """The likeliest way to cut the words into tokens, then those with one of its phrases taken apart."""
    tokens = scan(words, lexicon)
    clauses = [
        token.text for at, token in enumerate(tokens) if token.text in _NOUN_OR_CLAUSE and _is_clause(tokens, at)
    ]
    clauses += [
        token.text
        for at, token in enumerate(tokens)
        if token.text.endswith(" for") and _is_time(tokens[at + 1 :] or tokens[:3])
    ]
    # "How much clearance do I have to the bus?" is not about what I have to do.
    clauses += [
        one.text for one, other in pairwise(tokens) if one.text.endswith(" have to") and other.kind in _AN_OBJECT
    ]
    first = scan(words, lexicon, clauses) if clauses else tokens
    yield first
    if clauses:
        yield tokens
    phrases = [token.text for at, token in enumerate(first) if " " in token.text and _may_split(first, at)]
    for phrase in phrases[:_MAX_SPLITS]:
        yield scan(words, lexicon, (*clauses, phrase))
    for at in range(1, len(words) if all(token.kind != "stranded" for token in first) else 0):
        # Terse writers drop articles, also those within a phrase: "pulling away from kerb".
        if (
            any(" ".join([*words[start:at], "the", words[at]]) in lexicon.tokens for start in range(max(at - 4, 0), at))
            and words[at - 1] != "the"
        ):
            yield scan([*words[:at], "the", *words[at:]], lexicon, clauses)
    for parts in (phrase.split() for phrase in phrases[:_MAX_SPLITS] if phrase.count(" ") > 1):
        yield scan(words, lexicon, (*clauses, *(" ".join(parts[:end]) for end in range(2, len(parts) + 1))))


def _may_split(tokens: list[Token], at: int) -> bool:
    if tokens[at].kind != "that_are":
        return tokens[at].kind not in ("pad", "ABSENT", "stranded")
    # As two words it would attach to the nearest noun, singular or not.
    return next((token for token in reversed(tokens[:at]) if token.kind in NOUN_KINDS), NOTHING).kind != "CLASS"


def _is_clause(tokens: list[Token], at: int) -> bool:
    """ "Does the bus stop?" and "a pedestrian crossing the road" are clauses, but "at a bus stop" is not."""
    before = [token for token in tokens[:at] if token.kind not in ("a", "the", "any", "SUPERLATIVE", "next", "pad")]
    previous, following = (before or [NOTHING])[-1], [*tokens[at + 1 : at + 3], NOTHING, NOTHING]
    if tokens[at].text == "bus stops":
        return at > 0 and tokens[at - 1].kind in ("a", "the", "SUPERLATIVE")
    if not tokens[at].text.endswith("crossing"):
        return previous.kind == "do" or previous.text in ("can", "could")
    if "AREA" in (following[0].kind, following[1].kind) and following[0].kind in ("the", "a", "at", "on"):
        return True
    is_place = previous.kind in ("on", "at", "in", "to", "from", "of", "NEAR", "BESIDE", "PASSAGE", "using", "toward")
    return not (is_place or previous.kind == "RELATION") or following[0].kind == "between"


def _is_time(tokens: list[Token]) -> bool:
    """To be "stopped for more than 5 s" is not to stop for someone."""
    heads = (token for token in tokens if token.kind in (*NOUN_KINDS, "ego", "it", "they", *_OF_TIME))
    return next(heads, NOTHING).kind in _OF_TIME
