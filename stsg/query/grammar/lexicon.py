"""Every phrase that the grammar knows, as a token: the vocabulary's, and the registry's in all their forms."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stsg.errors import InputError
from stsg.query.english import STATES, as_verb, phrases, plural, verb_forms
from stsg.query.grammar.parser import Token
from stsg.query.grammar.vocabulary.function_words import WORDS
from stsg.query.grammar.vocabulary.nouns import NOT_NOUNS, NOUNS, Noun
from stsg.query.grammar.vocabulary.paraphrases import MEANS, NUMBER_WORDS, ORDINALS
from stsg.query.validation import KNOWN_CLASSES
from stsg.query.words.registry import Word, cached, words
from stsg.scene.taxonomy import KIND_OF_NAME

NOUN_KINDS = ("CLASS", "CLASSES")
ADJECTIVES = ("STATUS", "MOVE", "RIDER")
NOTHING = Token("", None, "")
_ZONE = re.compile(r"(?:in|on) ((?:the|an?|my|our|your|its|their|ego) .*)(?<! of)(?<! as)(?<! to)(?<! with)(?<! from)")
_TARGETS = {"it": re.compile(r"\b(its|their)\b"), "ego": re.compile(r"\b(my|our|your|me|us|ego|av)\b")}


class Verb(NamedTuple):
    name: str
    # "Turns left" tells of the whole scene, where "is turning left" tells of this frame.
    is_simple: bool
    is_participle: bool = False
    is_past: bool = False
    # Whom the phrase itself names: "ego" in "my lane", or "it" in "its path".
    target: str = ""


class Lexicon:
    def __init__(self, tokens: dict[str, Token]) -> None:
        self.tokens = tokens
        self.words = set(" ".join(tokens).split())
        self.prefixes: set[str] = set()
        for phrase in tokens:
            while (phrase := phrase.rpartition(" ")[0]) and phrase not in self.prefixes:
                self.prefixes.add(phrase)


def _nouns(noun: Noun, name: str) -> Iterator[Token]:
    # Some data has a class "other vehicle", which is not what "any other vehicle" means.
    name = re.sub(r"^other\b", "unclassified", name)
    yield Token("CLASS", noun, name)
    if plural(name) != name:
        yield Token("CLASSES", noun, plural(name))


def _vocabulary() -> Iterator[Token]:
    nouns = {name: Noun((kind,)) for name, kind in KIND_OF_NAME.items() if name not in NOT_NOUNS}
    for name, noun in (nouns | {name: noun for noun, names in NOUNS for name in phrases(names)}).items():
        yield from _nouns(noun, name)
    for kind, value, spellings in [
        *WORDS,
        *[("MEANS", meaning, spellings) for meaning, spellings in MEANS.items()],
        *[("NUM", value, word) for word, value in NUMBER_WORDS.items()],
        *[("ORDINAL", value, word) for word, value in ORDINALS.items() if word != "second"],
    ]:
        for phrase in phrases(spellings):
            yield Token(kind, value, phrase)


def _of_measure(word: Word) -> Iterator[Token]:
    for phrase in phrases(word.says):
        yield from (Token("MEASURE", word.name, text) for text in (phrase, plural(phrase)))
    for adjectives, comparison, pick in ((word.high, ">", "max"), (word.low, "<", "min")):
        for plain, more, most in ((*degrees.split("/"), "", "")[:3] for degrees in phrases(adjectives)):
            if plain and plain != "long":
                yield Token("HOW", (word.name, pick), f"how {plain}")
            if plain and pick == "max" and word.unit == "m":
                yield from (Token("SIZE", word.name, text) for text in (plain, f"in {word.name}"))
            yield Token("COMPARATIVE", (word.name, comparison), more.strip())
            yield Token("SUPERLATIVE", (word.name, pick), most)


def _of_phrase(word: Word, phrase: str) -> Iterator[Token]:
    target = next((name for name, pattern in _TARGETS.items() if word.between_two and pattern.search(phrase)), "")
    # "Blocking my view of" still wants its object.
    target = "" if phrase.endswith(" of") else target
    takes_object, plain = word.between_two and not target, Verb(word.name, False, target=target)
    first, _, rest = phrase.partition(" ")
    if word.of_scene:
        yield Token("FACT", plain, phrase)
    elif verb := as_verb(phrase):
        yield from _of_verb("RELATION" if takes_object else "EVENT", plain, *verb)
    elif first in ("a", "an"):
        # "Cut in" is a verb too, so the noun keeps its article.
        is_verb = f"to {rest}" in phrases(word.says)
        spellings = [*([f"{article} {rest}" for article in (first, "any", "the")] if is_verb else [rest]), plural(rest)]
        yield from (Token("DEED", plain._replace(is_simple=True), text) for text in spellings)
    elif zone := _ZONE.fullmatch(phrase):
        # "In the left lane" gives "the left lane", which can also be entered, left or clear.
        # Without its article, "the cross street" would be something to do.
        bare = zone[1] if zone[1].startswith("the cross ") else zone[1].removeprefix("the ")
        yield from (Token("ZONE", plain, text) for text in (zone[1], bare) if " " in text)
    elif first.endswith(("ing", "ed")):
        yield Token("RELATION" if takes_object else "EVENT", plain, phrase)
    else:
        yield Token("BESIDE" if takes_object else "STATE", plain, phrase)


def _of_verb(kind: str, plain: Verb, verb: str, rest: str) -> Iterator[Token]:
    forms = verb_forms(verb)
    for text in dict.fromkeys(forms.values()):
        is_past = text == forms["past"] != verb
        # "Cut" is its own participle, where "come" is never taken for one.
        is_participle = text == forms["participle"] and (text != verb or text == forms["past"])
        is_simple = text != forms["ing"] and verb not in STATES
        yield Token(kind, Verb(plain.name, is_simple, is_participle, is_past, plain.target), text + rest)
    for helper in ("being", "getting", "get", "gets", "got") if kind == "RELATION" else ():
        value = Verb(plain.name, not helper.endswith("ing"), is_past=helper == "got")
        yield Token("PASSIVE", value, f"{helper} {forms['participle']}{rest}")


def _of_word(word: Word) -> Iterator[Token]:
    if word.kind == "measure":
        yield from _of_measure(word)
        return
    for phrase in phrases(word.says.lower()):
        if word.kind == "place":
            yield from (Token("AREA", word.name, text) for text in (phrase, plural(phrase)))
        else:
            yield from _of_phrase(word, phrase)


@cached()
def common_lexicon() -> Lexicon:
    """Raises where two words share a phrase, but for a verb's past form that is also a status, as "stopped" is."""
    tokens: dict[str, Token] = {}
    clashes = []
    for token in [*_vocabulary(), *(token for word in words() for token in _of_word(word) if token.text)]:
        known = tokens.setdefault(token.text, token)
        if known is token or known == token or (known.kind == "STATUS" and type(token.value) is Verb):
            continue
        if "ABSENT" in (known.kind, token.kind):
            tokens[token.text] = known if token.kind == "ABSENT" else token
        elif type(known.value) is not Verb or type(token.value) is not Verb or known.value.name != token.value.name:
            clashes.append(f"“{token.text}” would be both {_sense(known)} and {_sense(token)}.")
    if clashes:
        raise InputError(f"{' '.join(clashes)} Say it another way.")
    # "To the left" is just "left". As one token, it leaves the parser fewer places to try.
    return Lexicon(tokens | {f"to the {phrase}": token for phrase, token in tokens.items() if token.kind == "DIR"})


def _sense(token: Token) -> str:
    name = token.value[0] if isinstance(token.value, tuple) else token.value
    return f"the word {name!r}" if isinstance(name, str) else f"the grammar's {token.kind!r}"


@cached(256)
def lexicon_with(classes: frozenset[str]) -> Lexicon:
    """With a scene's own classes under their own names."""
    known = common_lexicon().tokens
    unsaid = (classes - KNOWN_CLASSES) | {name for name in classes if name not in known or known[name].kind == "ABSENT"}
    names = {name: " ".join(re.findall(r"[^\W\d_]+|\d+", name.lower())) for name in sorted(unsaid)}
    own = {token.text: token for name, said in names.items() for token in _nouns(Noun((name,)), said)}
    return Lexicon(common_lexicon().tokens | own) if own else common_lexicon()
