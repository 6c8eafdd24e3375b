"""Ways on from a dead end: questions near to one that got no answer, and the part of a description that can be read."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.arrays.view import View
from stsg.query.grammar import parse_question, parse_situation
from stsg.query.grammar.lexer import scan, words_of
from stsg.query.grammar.lexicon import lexicon_with
from stsg.query.grammar.parser import Token
from stsg.query.halt import Halt
from stsg.query.readings import class_names, reading
from stsg.query.solver import run_program
from stsg.query.words.registry import words

_MAX_SUGGESTIONS, _MAX_TRIED = 3, 80
_GENERAL = ("What is going on?", "What is the nearest object?", "How fast am I going?", "How many objects are there?")
_DISTANCE = p.Measure("distance")


def suggestions(question: str, view: View, frame: int) -> list[str]:
    """Up to three questions that do get an answer in this frame, the nearest first."""
    found: dict[p.Program, str] = {}
    for candidate in dict.fromkeys(_candidates(question, view)):
        try:
            program = parse_question(candidate, view.class_names, view.convention)
            # There is always a summary, and writing it takes many times longer than the question did.
            if program != p.Tell("summary"):
                run_program(program, view, frame)
        except Halt:
            continue
        found.setdefault(program, candidate)
        if len(found) == _MAX_SUGGESTIONS:
            break
    return list(found.values()) if view.scene.covers(frame) else []


def _candidates(question: str, view: View) -> Iterator[str]:
    tokens = scan(words_of(question), lexicon_with(view.class_names))
    try:
        yield from map(reading, _variants(parse_question(question, view.class_names, view.convention)))
    except Halt:
        for text in islice(_shortened(tokens), _MAX_TRIED):
            try:
                program = parse_question(f"{text}?", view.class_names, view.convention)
            except Halt:
                continue
            yield from map(reading, (program, *_variants(program)))
            break
    names = {word.name: word for word in words("predicate")}
    for token in tokens:
        if token.kind in ("CLASS", "CLASSES") and token.value.classes:
            one = class_names(token.value.classes, many=False)
            yield from (
                f"How far away is the nearest {one}?",
                f"How many {class_names(token.value.classes)} are there?",
            )
        elif token.kind == "EVENT" and token.value.name in names:
            yield f"Is anything ever {names[token.value.name].reading}?"
    yield from _GENERAL


def _variants(program: p.Program) -> Iterator[p.Program]:
    if type(program) is p.Agree:
        yield from program.readings
    references = [node for node in p.walk(program) if type(node) is p.The]
    if not references:
        return

    def nearest(node: p.Node) -> p.Node:
        return (
            replace(node, of=p.Rank(node.of, _DISTANCE, "min"))
            if type(node) is p.The and type(node.of) is p.Select
            else node
        )

    def of_its_class(node: p.Node) -> p.Node:
        classes = next((part.classes for part in p.walk(node) if type(part) is p.Select), ())
        return p.The(p.Rank(p.Select(classes), _DISTANCE, "min")) if node == references[0] else node

    yield from (p.rewritten(program, nearest), p.rewritten(program, of_its_class))
    described = next((part for part in p.walk(references[0]) if type(part) is p.Select), None)
    if described is not None:
        yield from (p.Timing("first frame", p.Exists(described)), p.Count(described))


def _shortened(tokens: list[Token]) -> Iterator[str]:
    """Without the words that cannot be used, and then without ever more at the end or around them."""
    unusable = [at for at, token in enumerate(tokens) if token.kind in ("UNKNOWN", "ABSENT")]
    kept = [token for at, token in enumerate(tokens) if at not in unusable]
    first = unusable[0] if unusable else len(kept)
    for dropped in range(len(kept) - 1 + bool(unusable)):
        cuts = [(len(kept) - dropped, len(kept)), (0, dropped)] if dropped < len(kept) else []
        cuts += [(start, start + dropped) for start in range(max(first - dropped, 1), first + 1) if unusable]
        for start, end in cuts:
            part = kept[:start] + kept[end:]
            if any(token.kind in ("CLASS", "CLASSES", "EVENT", "RELATION", "DEED", "MEASURE", "HOW") for token in part):
                yield " ".join(token.text for token in part)


def searchable_part(description: str, classes: frozenset[str] = frozenset()) -> str | None:
    """The most of a description that can be searched for, if any of it can."""
    for text in islice(_shortened(scan(words_of(description), lexicon_with(classes))), _MAX_TRIED):
        try:
            parse_situation(text, classes)
        except Halt:
            continue
        return text
    return None
