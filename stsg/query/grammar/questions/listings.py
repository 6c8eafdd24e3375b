"""Questions that want a number for each of several objects."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Quantity, Question
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.nouns import extreme_of, noun_of
from stsg.query.grammar.questions.measuring import How, each_measured
from stsg.query.grammar.scope import unreadable

alias("order", "EXTREME|SUPERLATIVE first")


@rule("question", "list|sort <np> sort? by their? MEASURE <distance_from>? <order>?", cost=-0.3)
@rule("question", "list|sort <np> by [ MEASURE <distance_from>? ] <order>?", cost=-0.3)
@rule("question", "[what_is]? <np> with|and their MEASURE <distance_from>? <order>?", cost=-0.3)
def _sorted(c: Context, subject: Phrase, name: Token, to: Phrase | None, order: Token | None) -> Question:
    first: Any = order and extreme_of(order)
    if first == "mean" or (order and order.kind == "SUPERLATIVE" and order.value[0] != name.value):
        raise unreadable(f"“{order and order.text} first” does not fit “{name.text}”.")
    listed = each_measured(c, name.value, subject, to)
    return lambda scope: replace(listed(scope), first=first) if first else listed(scope)


@rule("question", "[what_is]? the? <extreme>? MEASURE of|for|to|from each <nominal>", cost=-0.3)
@rule("question", "[what_is]? the? <extreme>? MEASURE from|between ego to|and all <nominal>", cost=-0.3)
def _of_each(c: Context, word: Token | None, name: Token, subject: Phrase) -> Question:
    return each_measured(c, name.value, subject, None, extreme_of(word) if word else None)


@rule("question", "compare <quantity> with|to|and|relative <quantity>")
def _compared(c: Context, *both: Quantity) -> Question:
    return lambda scope: p.Several(tuple(quantity(scope) for quantity in both))


@rule("question", "compare the MEASURE of <np> with|to|and|relative that? of? <np>", cost=0.1)
def _compared_by(c: Context, name: Token, *both: Phrase) -> Question:
    c.scope.only_one_frame()
    return lambda scope: p.Several(tuple(p.Of(one.one(), p.Measure(name.value)) for one in both))


@rule("question", "[what_is]? the? MEASURE between the CLASSES", cost=-0.2)
@rule("question", "<how> apart be the CLASSES", cost=-0.2)
def _spacing(c: Context, asked: Token | How, word: Token) -> Question:
    """Each one's distance from its nearest neighbour."""
    name, each = asked.value if isinstance(asked, Token) else asked[0], noun_of(c, word)
    return each_measured(c, name, each, each)
