"""The few formal turns of phrase that readings use, so that a reading can be asked again."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Quantity, Question
from stsg.query.grammar.parser import Token, alias, clause, rule
from stsg.query.grammar.phrases.combining import negation
from stsg.query.grammar.questions.claims import THIS_FRAME, Claim, choice
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.units import unit_of

alias("simple", "<exception>", cost=0.6)
alias("simple", "<is_a>", cost=0.6)
rule("is_a", "of TRAIT <of_class>")(lambda c, trait, said: said)
rule("simple", "among <np>", cost=0.6)(lambda c, of: negation(c, Predicate(p.OtherThan(of.select()))))

rule("option", "LABEL <bracketed_claim>")(lambda c, label, said: [(label.value, said)])
rule("option", "LABEL <bracketed_claim> or <option>")(lambda c, label, said, rest: [(label.value, said), *rest])


@rule("clause", "=which_is_true <option>")
def _which_is_true(c: Context, opening: Token, options: list[tuple[str, Claim]]) -> Claim:
    return choice(*options)._replace(several=" are " in opening.text)


@rule("np", "[ <np> or_else <np> ]")
def _or_else(c: Context, first: Phrase, second: Phrase) -> Phrase:
    return replace(first, otherwise=replace(second, ranking=None).select())


def _at_its_own_time(quantity: Quantity, own: Scope) -> Quantity:
    span = own.own_span()
    if span is not None and span.first == span.last:
        return lambda scope: p.OverTime("mean", quantity(THIS_FRAME), span)
    return lambda scope: quantity(own)


@clause("bracket", _at_its_own_time)
@rule("bracketed_number", "[ <question> ]")
def _bracketed(c: Context, question: Question) -> Quantity:
    def number(scope: Scope) -> p.Number:
        if not isinstance(program := question(scope), p.Number):
            raise unreadable("What stands in these brackets must be a number.")
        return program

    return number


alias("number", "<bracketed_number>")
rule("quantity", "own MEASURE <distance_from>?")(
    lambda c, word, to: lambda scope: p.Measure(word.value, to.reference() if to else p.EGO)
)


rule("quantity", "<bracketed_number> moments NUM")(
    lambda c, left, factor: lambda scope: p.Arithmetic("times", left(scope), factor.value)
)


@rule("quantity", "<bracketed_number> OPERATION <bracketed_number>")
@rule("quantity", "<bracketed_number> =besides <bracketed_number>")
def _arithmetic(c: Context, left: Quantity, word: Token, right: Quantity) -> Quantity:
    if word.kind == "besides" and word.text != "minus":
        raise unreadable(f"“{word.text}” does not join two numbers.")
    return lambda scope: p.Arithmetic(word.value or "minus", left(scope), _like(right(scope), left(scope)))


def _like(number: p.Number, other: p.Number) -> p.Number:
    if unit_of(number) != unit_of(other):
        raise unreadable("The two numbers measure different things.")
    return number


@rule("measure", "with <bracketed_number> <exceeds> <bracketed_number>")
def _own_against(c: Context, left: Quantity, comparison: p.Comparison, right: Quantity) -> Predicate:
    return Predicate(p.Compare(own := left(THIS_FRAME), comparison, _like(right(THIS_FRAME), own)))


@rule("measure", "with <bracketed_number> <exceeds> QUANTITY|SECONDS")
def _own_limit(c: Context, left: Quantity, comparison: p.Comparison, limit: Token) -> Predicate:
    if unit_of(own := left(THIS_FRAME)) != limit.value[1]:
        raise unreadable(f"That is not measured in {limit.value[1]}.")
    return Predicate(p.Compare(own, comparison, limit.value[0]))


@rule("measure", "with|at a MEASURE <distance_from>? of <exceeds> <bracketed_number>")
def _measure_against(
    c: Context, word: Token, to: Phrase | None, comparison: p.Comparison, right: Quantity
) -> Predicate:
    return _own_against(c, lambda _: p.Measure(word.value, to.reference() if to else p.EGO), comparison, right)


@rule("sentence", "in <bracketed_number> <question>")
def _in_that_frame(c: Context, frame: Quantity, question: Question) -> Question:
    if not isinstance(base := frame(Scope()), p.Timing | p.PeakFrame) or unit_of(base):
        raise unreadable("What stands in these brackets must be a frame.")
    return lambda scope: p.At(p.Moment(base), question(replace(scope, moment=p.Moment(base))))
