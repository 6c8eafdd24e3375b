"""Two questions in one sentence: "how many people are crossing, and how far away are they?" """

import re
from itertools import pairwise

from stsg.query import program as p
from stsg.query.grammar.meanings import Phrase
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.nouns import Noun

_ASKING = ("how", "what", "which", "where", "when", "who")
_OPENING = (*_ASKING, "is", "are", "does", "do", "did", "was", "were", "has", "have")
_WHOM = re.compile(r"(?:with|to) (?:whom|what|which (?:object|road user|one))")
_PLACES = ("on", "to", "in", "at", "behind", "ahead")


def two_questions(words: list[str]) -> tuple[list[str], list[str]] | None:
    if not words or words[0] not in _OPENING:
        return None
    for at, word in enumerate(words):
        rest = [each for each in words[at + 1 :] if each != ","]
        rest = rest[2:] if rest[:2] == ["if", "so"] else rest
        if (
            word == "and"
            and at > 2
            and rest
            and (
                rest[0] in _ASKING
                or asks_with_whom(rest)
                or (words[0] in _ASKING and rest[0] in _OPENING and rest[-1] == "it")
            )
        ):
            return words[: at - (words[at - 1] == ",")], rest
    return None


def asks_with_whom(second: list[str]) -> bool:
    return _WHOM.fullmatch(" ".join(second)) is not None


def with_whom(program: p.Program) -> p.Lookup:
    """The object that a least or greatest value belongs to."""
    match program:
        case p.OverTime(pick, p.Of(among, by, "min" | "max" as same), span) if pick == same:
            return p.Lookup("name", p.Rank(among, by, same, over_time=True), span=span)
        case p.Of(among, by, "min" | "max" as pick):
            return p.Lookup("name", p.Rank(among, by, pick))
    raise unreadable("Ask “which …” as a question of its own.")


def completed(first: list[str], second: list[str]) -> list[str]:
    """With what the second leaves out: "and how far away?", "and which is nearest?" """
    if first[:2] == second[:2] == ["how", "many"] and "are" in first and set(second[2:3]) & set(_PLACES):
        return [*first[: first.index("are") + 1], *second[2:]]
    if second in (["how", "far"], ["how", "far", "away"], ["how", "fast"], ["how", "close"], ["where"]):
        return [*second, "is", "it"]
    after_which = second[2:] if second[1:2] in (["one"], ["ones"]) else second[1:]
    if second[0] == "which" and after_which[:1] and after_which[0] in _OPENING:
        return ["which", "of", "them", *after_which]
    if second in (["when"], ["when", "does", "it", "happen"], ["when", "does", "that", "happen"]):
        return ["which", "frame", "is", "it"]
    return second


def antecedent_of(first: p.Program, second: list[str]) -> Phrase | None:
    """What "it" and "they" stand for in the second question."""
    subject = _subject_of(first)
    is_an_object = any(word == "it" and last not in _OPENING for last, word in pairwise(second))
    named = {node for node in p.walk(first) if isinstance(node, p.The | p.Named)} - {subject and subject.fixed}
    if is_an_object and named:
        raise unreadable("It is not clear what “it” stands for. Name the object.")
    return subject


def _subject_of(program: p.Program) -> Phrase | None:
    match program:
        case p.InUnit(value=inner) | p.Agree((inner, *_)) if not any(type(node) is p.At for node in p.walk(program)):
            return _subject_of(inner)
        case p.Lookup(of=objects, span=None) | p.Count(objects, None) | p.Exists(objects) | p.Every(objects):
            pass
        case p.Of(p.Select() as among, by, "min" | "max" as pick):
            objects = p.The(p.Rank(among, by, pick))
        case p.Of(objects, reduce=None):
            pass
        case _:
            return None
    if type(objects) is p.Select and objects.among is None:
        return Phrase((Noun(objects.classes),), True, "the", objects.where, text="them")
    return Phrase((Noun(()),), determiner="the", fixed=objects, text="it")


_THIS_FRAME = p.Timing("first frame", span=p.Span(p.NOW, p.NOW))


def together(first: p.Program, second: p.Program) -> p.Several:
    if second == _THIS_FRAME:
        return p.Several((first, _when(first)))
    if any(map(_is_timed, p.walk(first))) and not any(map(_is_timed, p.walk(second))):
        raise unreadable("Ask one question at a time, or say of each which time it is about.")
    return p.Several((first, second))


def _is_timed(node: p.Node) -> bool:
    return isinstance(node, p.Span | p.At)


def _when(program: p.Program) -> p.Number:
    match program:
        case p.InUnit(value=inner):
            return _when(inner)
        case p.OverTime("min" | "max" as pick, value, span):
            return p.PeakFrame(pick, value, span)
        case p.Lookup(of=p.The(p.Rank() as rank) | (p.Rank() as rank), span=p.Span() as span):
            if (rank.place, rank.count) == (1, 1) and type(rank.by) is p.Measure:
                return p.PeakFrame(rank.pick, p.Of(rank.of, rank.by, rank.pick), span)
        case p.Lookup(of=objects, span=p.Span() as span) | p.Count(objects, p.Span() as span):
            return p.Timing("first frame", p.Exists(objects), span)
        case p.Ever(condition, span):
            return p.Timing("first frame", condition, span)
    raise unreadable("Ask “when …” as a question of its own.")
