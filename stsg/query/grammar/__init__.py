"""English to programs. Every word is accounted for, or the question halts with the reason.

`lexicon` gathers the words and `parser` explains the patterns. The rules are in `phrases` and `questions`.
"""

from typing import NamedTuple

from msgspec.structs import replace

from stsg.errors import InputError
from stsg.query import program as p
from stsg.query.conventions import EVERYDAY, Convention
from stsg.query.grammar import phrases, questions  # noqa: F401  (importing them registers their rules)
from stsg.query.grammar.asides import without_asides
from stsg.query.grammar.contrasts import at_two_moments, contrasted_moments
from stsg.query.grammar.defaults import DEFAULTS, Default, lift_defaults
from stsg.query.grammar.idioms import in_third_person, with_idioms
from stsg.query.grammar.lexer import scan, segmentations, words_of
from stsg.query.grammar.lexicon import Lexicon, Verb, lexicon_with
from stsg.query.grammar.meanings import Context
from stsg.query.grammar.parser import Token, Tree, build, clauses_of, matches, shape_of
from stsg.query.grammar.refusals import conjecture, refusal, respelt
from stsg.query.grammar.retagging import tidied
from stsg.query.grammar.scope import Scope, TimePhrase, lift_time, unreadable
from stsg.query.grammar.sequels import antecedent_of, asks_with_whom, completed, together, two_questions, with_whom
from stsg.query.grammar.tenses import scopes
from stsg.query.halt import Halt
from stsg.query.units import UNITS, unit_of
from stsg.query.validation import InvalidProgram, check_size
from stsg.query.words.registry import cached

MAX_QUESTION_CHARACTERS = 1_000
# Each noun can open one more level of nesting.
MAX_NOUNS = 20
# A shorter question cannot reach the limits on a program's size.
_SURELY_SMALL_TOKENS = 32
_UNUSABLE = frozenset(("UNKNOWN", "ABSENT"))
_MAY_FORM_IDIOMS = frozenset(("EVENT", "ZONE", "BESIDE", "RELATION", "DEED", "start"))
_MAY_LEAVE_IT_LOOSE = frozenset(
    "it the_other either_one an_earlier_one one_another they its their ZONE STATE EVENT".split()
)
_MOVES_THE_ORIGIN = frozenset(("with", "without", "have"))
_TIES_TO_A_TIME = frozenset(("as", "before", "after", "until", "since", "when", "while"))
_ASKING = frozenset(("what", "which", "when", "where", "many", "count", "how_long", "how_far", "HOW", "list"))
_ASKS_FOR_A_VALUE = ("who", "how many", "how much", "what number of", "how far", "how long", "how fast", "how close")


class Parsed(NamedTuple):
    program: p.Program
    # The numbers that stood in for its vague words.
    defaults: tuple[Default, ...] = ()


class _Parse(NamedTuple):
    tree: Tree
    tokens: list[Token]
    times: list[TimePhrase]


def check_question(text: str) -> None:
    if not text.strip():
        raise InputError("The question is empty. Ask something like “How many cars are there?”")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise InputError(
            f"The question has {len(text):,} characters. Shorten it to {MAX_QUESTION_CHARACTERS:,} or fewer."
        )


def parse_question(text: str, classes: frozenset[str] = frozenset(), convention: Convention = EVERYDAY) -> p.Program:
    """`classes` are a scene's own, which may be new words. Raises Halt for a question that cannot be read."""
    return read_question(text, classes, convention).program


def read_question(text: str, classes: frozenset[str] = frozenset(), convention: Convention = EVERYDAY) -> Parsed:
    return _read(text, lexicon_with(classes), "sentence", convention)


def parse_situation(text: str, classes: frozenset[str] = frozenset(), convention: Convention = EVERYDAY) -> p.Condition:
    """A description, as a condition on a frame."""
    program = _read(text, lexicon_with(classes), "situation", convention).program
    if not isinstance(program, p.Condition):
        raise unreadable("A search looks at every frame, so it cannot name one.")
    return program


@cached(16_384)
def _read(text: str, lexicon: Lexicon, symbol: str, convention: Convention) -> Parsed:
    check_question(text)
    text, given = lift_defaults(text)
    words, asks = without_asides(words_of(text)), text.rstrip().endswith("?")
    blank = Context(Scope(), [], frozenset(), symbol == "situation", convention, DEFAULTS | given, asks=asks)
    try:
        return _parsed(_parses(words, lexicon, symbol), blank)
    except Halt as halt:
        if symbol != "sentence" or halt.reason != "not understood" or not (two := two_questions(words)):
            raise
    first = _parsed(_parses(two[0], lexicon, symbol), blank)
    if asks_with_whom(two[1]):
        return first._replace(program=p.Several((first.program, with_whom(first.program))))
    blank = replace(blank, introduced=antecedent_of(first.program, two[1]))
    second = _parsed(_parses(completed(*two), lexicon, symbol), blank)
    return Parsed(together(first.program, second.program), tuple(dict.fromkeys(first.defaults + second.defaults)))


def _parsed(parses: list[_Parse], blank: Context) -> Parsed:
    def context(*, second_reading: bool = False) -> Context:
        return replace(blank, scope=Scope(), used_defaults={}, described={}, second_reading=second_reading)

    first = context()
    programs = [_program(parses[0], first), *(_program(parse, context()) for parse in parses[1:])]
    if first.has_two_readings:
        programs.append(_program(parses[0], context(second_reading=True)))
    readings = tuple(dict.fromkeys(programs)) if len(programs) > 1 else programs
    program = p.Agree(tuple(readings)) if len(readings) > 1 else readings[0]
    if len(parses[0].tokens) > _SURELY_SMALL_TOKENS:
        try:
            check_size(program)
        except InvalidProgram as error:
            raise unreadable(f"The question is too complex. {error}") from error
    return Parsed(program, tuple(first.used_defaults.values()))


def _parses(words: list[str], lexicon: Lexicon, symbol: str) -> list[_Parse]:
    """One, or two where the words can fairly be cut in two ways."""
    if not lexicon.words.issuperset(words):
        words = respelt(words, lexicon)
    ways = segmentations(words, lexicon)
    tokens = next(ways)
    if words[:1] == ["if"] and "would" in words and (supposed := conjecture(tokens)):
        # Without this, "if" would be taken for the end of "tell me if".
        raise supposed
    if not _UNUSABLE.isdisjoint([token.kind for token in tokens]):
        halt = refusal(tokens, lexicon, lambda tokens: _parse(tokens, symbol) is not None)
        assert halt is not None
        # A neighbour may yet give the word another sense.
        if halt.reason == "not in the data" and not _parse(tokens, symbol):
            raise halt
    else:
        halt = unreadable("Each word is known, but not the way that they are put together.")
    parse = _parse(tokens, symbol) or next(filter(None, (_parse(other, symbol) for other in ways)), None)
    if parse is None:
        raise (symbol == "sentence" and conjecture(tokens)) or halt
    if "crossing" in words and symbol == "sentence" and "there" in words:
        # "Is there a pedestrian crossing ahead?" may be about a person or about stripes.
        whole = scan(words, lexicon)
        if whole != tokens and (other := _parse(whole, symbol)):
            return [parse, other]
    return [parse]


def _parse(tokens: list[Token], symbol: str) -> _Parse | None:
    tokens = tidied(tokens)
    if len(tokens) > MAX_NOUNS and sum(token.kind.startswith("CLASS") for token in tokens) > MAX_NOUNS:
        raise unreadable(f"The question is nested too deeply: it may name up to {MAX_NOUNS} objects.")
    times, tokens = lift_time(tokens)
    if times and symbol == "sentence" and _is_a_bare_total(tokens, times):
        times, tokens = (
            [time._replace(position=time.position + 1) for time in times],
            [Token("many", None, ""), *tokens],
        )
    found = matches(symbol, shape_of(tokens)).get(len(tokens))
    return found and _Parse(found[1], tokens, times)


def _is_a_bare_total(tokens: list[Token], times: list[TimePhrase]) -> bool:
    """ "Cars behind me, total" asks how many."""
    is_total = any("total" in time.said or "distinct" in time.said for time in times)
    kinds = [token.kind for token in tokens]
    return is_total and kinds[:1] == ["CLASSES"] and "many" not in kinds and "count" not in kinds


def _program(parse: _Parse, context: Context) -> p.Program:
    tree, tokens, times = parse
    if not context.searching and (moments := contrasted_moments(tokens, times)):
        in_one_frame = parse._replace(times=[TimePhrase({"now": True}, 0)])
        return at_two_moments(_program(in_one_frame, context), *moments)
    context.tokens = tokens
    context.kinds = kinds = frozenset([token.kind for token in tokens])
    has_times = bool(times) or any(token.value in ("past", "future", "perfect") for token in tokens)
    clauses = clauses_of(tree) if has_times or "have" in kinds or not kinds.isdisjoint(_MAY_FORM_IDIOMS) else []
    scope, context.clause_scopes = scopes(tokens, times, clauses, context.either)
    context.scope = scope
    for each in (scope, *context.clause_scopes.values()):
        each.searching = context.searching
        # A description is about one frame anyway.
        each.at_once &= not context.searching
    if context.searching and scope.is_unstated_but_for_its_words:
        scope.now, scope.tense = scope.tense != "perfect", None if scope.tense != "perfect" else scope.tense
    program: p.Program = build(tree, tokens, 0, context)(scope)
    if scope.between_centres or not kinds.isdisjoint(_MAY_FORM_IDIOMS):
        program = with_idioms(program, between_centres=scope.between_centres and context.convention.everyday)
    if context.searching and kinds.isdisjoint(("ego", "my", "LEAD")) and not any(map(_names_the_ego, tokens)):
        program = in_third_person(program, has_article=tokens[0].kind in ("a", "the"))
    if not kinds.isdisjoint(_MAY_LEAVE_IT_LOOSE) and p.mentions_other(program):
        raise unreadable("It is not clear what “it” stands for. Name the object.")
    if not kinds.isdisjoint(_MOVES_THE_ORIGIN) and any(
        type(node) is p.Select and p.mentions_other(node) for node in p.walk(program)
    ):
        # In "a bus with a person near the car ahead", each bus would have a car of its own.
        raise unreadable("Say from what each place is measured, as in “the car ahead of me”.")
    if not kinds.isdisjoint(_TIES_TO_A_TIME) and p.Exists(p.EGO) in p.walk(program):
        raise unreadable("Say what the ego does at that time, as in “before I stop”.")
    if isinstance(program, p.Condition) and not context.searching and tokens[0].text in _ASKS_FOR_A_VALUE:
        raise unreadable(f"This starts with “{tokens[0].text}”, but goes on as a question of yes or no.")
    if tokens[0].kind in ("be", "do") and kinds.isdisjoint(_ASKING) and isinstance(program, p.Number | p.Lookup):
        raise unreadable("This starts as a question of yes or no, but goes on to ask for a value.")
    if scope.total and "than" in kinds and any(type(node) is p.Of and node.reduce for node in p.walk(program)):
        raise unreadable("Measures of several objects are not added up. Ask for their minimum, maximum or mean.")
    if scope.unit is not None:
        program = _in_unit(program, scope.unit)
    if scope.moment is None:
        return program
    follows = scope.moment.base == "now" and not scope.fronted and _follows_an_object(program)
    return p.At(scope.moment, program, keep_references=scope.keeps_now or follows)


def _in_unit(program: p.Program, unit: p.Unit) -> p.Program:
    if type(program) is p.At:
        return p.At(program.moment, _in_unit(program.question, unit), program.keep_references)
    if type(program) is p.Listing and unit_of(program.value) == UNITS[unit][0]:
        return replace(program, unit=unit)
    if not isinstance(program, p.Number) or unit_of(program) != UNITS[unit][0]:
        raise unreadable(f"The answer cannot be given in {unit}.")
    return program if unit == unit_of(program) else p.InUnit(unit, program)


def _names_the_ego(token: Token) -> bool:
    return type(token.value) is Verb and token.value.target == "ego"


def _follows_an_object(program: p.Program) -> bool:
    """ "How fast was the car ahead going 2 s ago?" is about the car that is ahead now. "What was ahead?" is not."""
    match program:
        case p.InUnit(value=inner):
            return _follows_an_object(inner)
        case p.Choose(options):
            return _follows_an_object(options[0].when)
        case p.Lookup("class" | "name") | p.Every(condition=p.IsClass()):
            return False
        case (
            p.Of(p.The(p.Select(where=where)))
            | p.Every(p.The(p.Select(where=where)))
            | p.Lookup(of=p.The(p.Select(where=where)))
        ):
            return bool(where)
        case p.Of(p.The()) | p.Every(p.The()) | p.Lookup(of=p.The()):
            return True
    return False
