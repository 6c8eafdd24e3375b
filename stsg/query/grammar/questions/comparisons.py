"""Two counts or two measures against each other, or one against a limit."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Quantity, Ranking
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import Bound, at_once, bounded
from stsg.query.grammar.phrases.directions import SIDES, Bearing, direction
from stsg.query.grammar.phrases.limits import Range, lead_of, than_object, than_then
from stsg.query.grammar.phrases.nouns import described, extreme_of, modified, ranking
from stsg.query.grammar.phrases.sequences import with_its_verb
from stsg.query.grammar.phrases.verbs import event
from stsg.query.grammar.questions.claims import THIS_FRAME, Claim, choice, claim, members, of_frames, within_reach
from stsg.query.grammar.questions.measuring import measured
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.units import unit_of
from stsg.query.words.registry import find

# Two counts


def _of_numbers(condition: Callable[[Scope], p.Condition]) -> Claim:
    """ "Ever" and "always" compare frame by frame; a span alone compares the numbers over it."""
    in_frame = condition(THIS_FRAME)

    def under(scope: Scope) -> p.Condition:
        if scope.entire and scope.span != p.WHOLE_SCENE and not scope.how_often:
            scope = replace(scope, how_often="always")
        by_frame = scope.at_once or (scope.how_often and not scope.distinct)
        return of_frames(in_frame).under(scope) if by_frame else condition(scope)

    return Claim(in_frame, under)


def shared_modifiers(c: Context, first: Phrase, second: Phrase) -> tuple[Phrase, Phrase]:
    """ "More cars than trucks behind me" counts both behind me."""
    if second.where and not first.where and first.nouns != second.nouns:
        return replace(first, where=second.where), second
    if first.where and not second.where and first.nouns != second.nouns and c.either(False, True):
        return first, replace(second, where=first.where)
    further = second.where[len(first.where) :]
    if first.where and further and type(first.where[0]) is type(second.where[0]) is not type(further[0]):
        # "More cars ahead than behind within 20 m" counts both within 20 m.
        if first.nouns != second.nouns:
            raise unreadable("Say after each noun where its objects are to be.")
        return replace(first, where=first.where + further), second
    return first, second


def _counts(
    c: Context, first: Phrase, comparison: p.Comparison, second: Phrase, predicate: Predicate | None = None
) -> Claim:
    left, right = shared_modifiers(c, first, second)
    return _of_numbers(
        lambda scope: p.Compare(
            p.Count(*members(left, predicate, scope)), comparison, p.Count(*members(right, predicate, scope))
        )
    )


rule("clause", "[exists]? MORE <nominal> than there? be? <nominal> <auxiliary_predicate>?")(
    lambda c, word, first, second, predicate: _counts(c, first, word.value, second, predicate)
)
rule("clause", "[exists] no MORE <nominal> than there? be? <nominal>", cost=-0.1)(
    lambda c, word, first, second: _counts(c, first, "<=" if word.value == ">" else ">=", second)
)
rule("clause", "be|do MORE <head> than <head> <predicate>")(
    lambda c, word, first, second, said: _counts(c, first, word.value, second, said)
)


@rule("clause", "[exists]? <comparison>? TIMES as_many <nominal> as there? be? <nominal>")
def _times_as_many(c: Context, comparison: p.Comparison | None, times: Token, first: Phrase, second: Phrase) -> Claim:
    left, right = shared_modifiers(c, first, second)
    sign = comparison or c.either("==", ">=" if times.value > 1 else "<=")

    def compared(scope: Scope) -> p.Condition:
        own, other = (p.Count(*members(phrase, None, scope)) for phrase in (left, right))
        return p.Compare(own, sign, p.Arithmetic("times", other, times.value))

    return _of_numbers(compared)


@rule("clause", "[exists] <how_many> MORE <nominal> than there? be? <nominal> <auxiliary_predicate>?")
def _so_many_more(
    c: Context, bound: Bound, word: Token, first: Phrase, second: Phrase, said: Predicate | None
) -> Claim:
    phrases = shared_modifiers(c, first, second)[:: 1 if word.value == ">" else -1]
    return _of_numbers(
        lambda scope: bounded(p.Arithmetic("minus", *(p.Count(*members(each, said, scope)) for each in phrases)), bound)
    )


@rule("clause", "be|do <comparison> NUM share the? <nominal> <predicate>")
@rule("clause", "be|do <comparison> QUANTITY of the <nominal> <predicate>")
@rule("clause", "be|do <comparison> a? FRACTION|TIMES of? all? the? <nominal> <predicate>")
def _a_share(c: Context, comparison: p.Comparison, percent: Token, subject: Phrase, said: Predicate) -> Claim:
    if percent.kind == "QUANTITY" and percent.value[1] != "%":
        raise unreadable(f"“{percent.text}” is no share of anything.")
    subject, said = within_reach(c, subject, said)
    amount = percent.value[0] if percent.kind == "QUANTITY" else percent.value

    def compared(scope: Scope) -> p.Condition:
        part, span = members(subject, said, scope)
        share = p.Arithmetic("percent of", p.Count(part, span), p.Count(subject.select(), span))
        return p.Compare(share, comparison, amount * (100 if percent.kind in ("FRACTION", "TIMES") else 1))

    return _of_numbers(compared)


rule("clause", "be|do exactly FRACTION|TIMES of? the <nominal> <predicate>")(
    lambda c, *parts: _a_share(c, "==", *parts)
)
rule("clause", "do? the? <nominal> outnumber the? <nominal>")(lambda c, first, second: _counts(c, first, ">", second))
rule("clause", "be the? <nominal> outnumbered by the? <nominal>")(
    lambda c, first, second: _counts(c, first, "<", second)
)
rule("clause", "[exists]? BOUND? as_many <nominal> as there? be? <nominal>")(
    lambda c, word, first, second: _counts(c, first, word.value if word else c.either("==", ">="), second)
)
rule("clause", "[exists]? the|a? same|equal many <nominal> as <nominal>")(lambda c, a, b: _counts(c, a, "==", b))
rule(
    "clause",
    "[exists]? the|a? same|equal many <head> <place> and|as <place>",
    "[exists]? as_many <head> <place> as there? be? <place>",
    cost=-1,
)(lambda c, phrase, a, b: _counts(c, modified(c, phrase, [a]), "==", modified(c, phrase, [b])))
rule("clause", "[exists]? the|a? same|equal many <noun> and <nominal>")(lambda c, a, b: _counts(c, a, "==", b))


@rule(
    "clause", "[exists]? MORE <head> be? <predicate> than <predicate>", "be|do MORE <head> <predicate> than <predicate>"
)
def _more_this_than_that(c: Context, word: Token, phrase: Phrase, first: Predicate, second: Predicate) -> Claim:
    return _counts(c, modified(c, phrase, [first]), word.value, modified(c, phrase, [with_its_verb(first, second)]))


@rule("clause", "[exists]? MORE <noun> than <adjective>", cost=-0.1)
def _more_than_other_ones(c: Context, word: Token, first: Phrase, adjective: Predicate) -> Claim:
    plain = replace(first, nouns=(first.nouns[0]._replace(where=()),))
    return _counts(c, first, word.value, described(c, adjective, plain))


@rule("clause", "[exists]? MORE <adjective> than <noun> <modifiers>?")
def _more_of_this_kind(
    c: Context, word: Token, adjective: Predicate, second: Phrase, modifiers: list[Predicate] | None
) -> Claim:
    plain = replace(second, nouns=(second.nouns[0]._replace(where=()),))
    return _counts(c, described(c, adjective, plain), word.value, modified(c, second, modifiers))


@rule("clause", "be <number> <exceeds> MOMENT")
def _than_then(c: Context, quantity: Quantity, comparison: p.Comparison, moment: Token) -> Claim:
    return of_frames(than_then(c, quantity(THIS_FRAME), comparison, moment))


rule("clause", "[exists]? MORE <nominal> <auxiliary_predicate>? than MOMENT")(
    lambda c, word, phrase, said, moment: _than_then(
        c, lambda at: p.Count(*members(phrase, said, at)), word.value, moment
    )
)


def _more_of_which(
    c: Context, comparison: p.Comparison, first: Phrase, second: Phrase, texts: tuple[str, str] | None = None
) -> Claim:
    first, second = shared_modifiers(c, first, second)
    answers = texts or (first.text, second.text)
    return choice(
        (answers[0], _counts(c, first, comparison, second)), (answers[1], _counts(c, second, comparison, first))
    )


alias("which", "which|what")
alias("more_word", "MORE")
rule(
    "clause",
    "[exists]? MORE <noun> or [more_word]? <nominal>",
    "of? [which] [status_word]? [exists]? be? MORE of|common? <noun> or <nominal>",
    cost=-0.2,
)(lambda c, word, first, second: _more_of_which(c, word.value, first, second))


@rule(
    "clause",
    "[exists] MORE <head> <predicate>",
    "be MORE <head> <predicate>",
    "on? [which] side [whose]? have MORE <head> <predicate>",
    "on? [which] side [whose]? [exists] MORE <head> <predicate>",
    "where [exists] MORE <head> <predicate>",
    "MORE <head> <predicate>",
    cost=-0.2,
)
def _more_where(c: Context, word: Token, phrase: Phrase, predicate: Predicate) -> Claim:
    if len(predicate.options) != 2 or not all(option.text for option in predicate.options):
        raise unreadable(f"Say {word.text} than what.")
    first, second = predicate.options
    if "side" in c.kinds and {first.text, second.text} == set(SIDES) and second.maybe_heading:
        return _more_on_which_side(c, word, phrase, (first.text, second.text))
    return _more_of_which(
        c, word.value, modified(c, phrase, [first]), modified(c, phrase, [second]), (first.text, second.text)
    )


alias("whose", "of ego")


@rule("clause", "on? [which] side [whose]? have MORE <head>", "on? [which] side [whose]? [exists] MORE <head>")
def _more_on_which_side(c: Context, word: Token, phrase: Phrase, names: tuple[str, ...] = SIDES) -> Claim:
    sides = tuple(direction(c, Bearing(Token("DIR", side, side), None, "on")) for side in names)
    return _more_where(c, word, phrase, Predicate(options=sides))


# Two objects


@rule(
    "clause",
    "[which] [person]? [auxiliary]? [travels]? the? COMPARATIVE ones? <origin>? <np> or <np>",
    "that be [travels]? COMPARATIVE <origin>? <np> or <np>",
    "COMPARATIVE <origin>? <np> or <np>",
    cost=-0.5,
)
def _which_is_more(c: Context, word: Token, origin: Phrase | None, first: Phrase, second: Phrase) -> Claim:
    measure = ranking(c, word, origin).by
    # "Which is closer, a cone or a barrier?" is about the closest of each.
    best = Ranking(measure, "min" if word.value[1] == "<" else "max")
    first, second = (
        replace(phrase, determiner="the", ranking=best if phrase.determiner == "any" else phrase.ranking)
        for phrase in (first, second)
    )
    return choice(
        *[
            (_name(one, other), claim(c, one, Predicate(p.Compare(measure, word.value[1], p.Of(other.one(), measure)))))
            for one, other in ((first, second), (second, first))
        ]
    )


@rule("clause", "be <np> COMPARATIVE to|from <np> or to|from <np>", cost=-0.3)
def _nearer_to_which(c: Context, subject: Phrase, word: Token, first: Phrase, second: Phrase) -> Claim:
    """ "Is it closer to the bus or to me?" """
    one, other = (ranking(c, word, to).by for to in (first, second))
    sides = ((first, p.Compare(one, word.value[1], other)), (second, p.Compare(other, word.value[1], one)))
    return choice(*[(to.text, claim(c, subject, Predicate(holds))) for to, holds in sides])


def _name(one: Phrase, other: Phrase) -> str:
    """Between "the walking pedestrian" and "the truck", "pedestrian" is answer enough."""
    is_enough = len(one.classes) == 1 and one.classes != other.classes and one.text.endswith(f" {one.classes[0]}")
    return one.classes[0] if is_enough else one.text


rule("clause", "be? <np> or <np> [travels]? COMPARATIVE <origin>?", cost=-0.5)(
    lambda c, first, second, word, origin: _which_is_more(c, word, origin, first, second)
)


@rule("clause", "[which] [person]? <verb_phrase> the <nominal> or <np>", cost=0.1)
def _which_of_two(c: Context, predicate: Predicate, first: Phrase, second: Phrase) -> Claim:
    return choice(*[(one.text, claim(c, replace(one, determiner="the"), predicate)) for one in (first, second)])


# A number against a limit, another number, or its own past

alias("number", "<quantity>", "<count>")


@rule("quantity", "the? difference between|of <number> and <number>")
def _difference(c: Context, left: Quantity, right: Quantity) -> Quantity:
    return lambda scope: p.Arithmetic("difference", left(scope), _in_unit(right(scope), unit_of(left(scope))))


@rule("quantity", "the? difference between <owner> <extreme> and <extreme> MEASURE")
def _spread(c: Context, owner: Phrase, first: Token, second: Token, name: Token) -> Quantity:
    return _difference(c, *(measured(c, name.value, owner, None, extreme_of(word)) for word in (first, second)))


@rule("clause", "be <quantity> within QUANTITY of <quantity>", cost=0.1)
def _about_equal(c: Context, left: Quantity, limit: Token, right: Quantity) -> Claim:
    return within_limit(c, _difference(c, left, right), Range((("<=", limit.value[0]),), limit.value[1]))


@rule("question", "many COMPARATIVE <origin>? be|do <np> [goes]? than <np> be|do?")
def _how_much_more(c: Context, word: Token, origin: Phrase | None, first: Phrase, second: Phrase) -> Quantity:
    measure = ranking(c, word, origin).by
    own, other = (p.Of(phrase.one(), measure) for phrase in (first, second))
    c.scope.only_one_frame()
    return lambda scope: p.Arithmetic("minus", *((own, other) if word.value[1] == ">" else (other, own)))


@rule("question", "many COMPARATIVE <origin>? be <np> [goes]? than MOMENT")
def _how_much_more_than_then(c: Context, word: Token, origin: Phrase | None, subject: Phrase, then: Token) -> Quantity:
    change = than_then(c, p.Of(subject.one(), ranking(c, word, origin).by), word.value[1], then)
    return lambda scope: lead_of(change)


@rule("question", "by? many UNIT? do <quantity> BOUND <quantity>")
def _exceeds_by(c: Context, unit: Token | None, left: Quantity, word: Token, right: Quantity) -> Quantity:
    c.scope.unit = unit.value if unit else c.scope.unit
    return lambda scope: lead_of(p.Compare(left(scope), word.value, _in_unit(right(scope), unit_of(left(scope)))))


@rule("clause", "be|do|have <number> =CHANGE|TREND|fall by <range>", cost=-0.1)
def _changed_by(c: Context, quantity: Quantity, word: Token, limits: Range) -> Claim:
    span, number = c.scope.span, quantity(THIS_FRAME)
    if span is None or span == p.WHOLE_SCENE or c.scope.how_often:
        raise unreadable("Say between which two moments.")
    first, last = (p.OverTime("mean", number, p.Span(when, when)) for when in (span.first, span.last))
    rise = lead_of(p.Compare(last, ">" if word.value == 1 else "<", first))
    change = p.Arithmetic("difference", last, first) if word.kind == "CHANGE" else rise
    changed = bounded(_in_unit(change, limits.unit), limits.bound)
    return Claim(changed, lambda scope: changed)


@rule("question", "by? many UNIT? be|do <np> [goes]? COMPARATIVE <origin>? than <np> be|do?")
def _by_how_much(
    c: Context, unit: Token | None, first: Phrase, word: Token, to: Phrase | None, second: Phrase
) -> Quantity:
    c.scope.unit = unit.value if unit else c.scope.unit
    return _how_much_more(c, word, to, first, second)


@rule("clause", "be|do <owner> MEASURE differ from <owner> MEASURE? by <range>")
@rule("clause", "be|do <owner> MEASURE differ from that of <np> MEASURE? by <range>")
def _differs(c: Context, first: Phrase, name: Token, second: Phrase, _: Token | None, limits: Range) -> Claim:
    own, other = (measured(c, name.value, phrase) for phrase in (first, second))
    return within_limit(c, _difference(c, own, other), limits)


@rule("clause", "be|do <number> [is]? <exceeds> TIMES <number>", cost=-0.1)
def _times(c: Context, left: Quantity, comparison: p.Comparison, times: Token, right: Quantity) -> Claim:
    return _two_numbers(c, left, comparison, lambda scope: p.Arithmetic("times", right(scope), times.value))


rule("clause", "be|do <number> [is]? <exceeds> NUM moments <number>", cost=-0.1)(_times)
rule("question", "many COMPARATIVE than <np> be|do <np> [goes]?")(
    lambda c, word, second, first: _how_much_more(c, word, None, first, second)
)
rule("exceeds", "<comparison>")(lambda c, comparison: comparison)
rule("exceeds", "equal to?", "the? same as")(lambda c: "==")
rule("exceeds", "COMPARATIVE than")(lambda c, word: word.value[1])
rule("exceeds", "MORE than or equal to")(lambda c, word: f"{word.value}=")
rule("limit", "<range_or_time>")(lambda c, limits: limits)
rule("limit", "<how_many>")(lambda c, bound: Range(bound, ""))
rule("limit", "<exceeds> NUM", cost=0.1)(lambda c, comparison, number: Range(((comparison, number.value),), ""))
rule("limit", "<exceeds> QUANTITY|SECONDS", cost=0.1)(lambda c, how, q: Range(((how, q.value[0]),), q.value[1]))
alias("is", "be|get|go|fall|hit")


@rule("clause", "be|do|have <number> [is]? <limit>", cost=-0.1)
@rule("clause", "<number> [is] <limit>")
@rule("clause", "<quantity> of? <range_or_time>", cost=0.6)
def within_limit(c: Context, quantity: Quantity, limit: Range) -> Claim:
    def within(scope: Scope) -> p.Condition:
        return bounded(_in_unit(quantity(scope), limit.unit), limit.bound)

    if isinstance(quantity(Scope()), p.OverTime | p.Travelled):
        return Claim(within(Scope()), within)
    return _of_numbers(within)


def _in_unit(number: p.Number, unit: str) -> p.Number:
    if unit_of(number) != unit:
        raise unreadable(f"That is not measured in {unit}." if unit else "The limit needs a unit.")
    return number


@rule("clause", "be|do <number> [is]? <exceeds> <number>", "<number> [is] <exceeds> <number>", cost=-0.1)
def _two_numbers(c: Context, left: Quantity, comparison: p.Comparison, right: Quantity) -> Claim:
    return _of_numbers(lambda scope: p.Compare(left(scope), comparison, _in_unit(right(scope), unit_of(left(scope)))))


rule("clause", "be the MEASURE of <np> <exceeds> that of <np>")(
    lambda c, name, first, comparison, second: _two_numbers(
        c, measured(c, name.value, first), comparison, measured(c, name.value, second)
    )
)


@rule("clause", "be|do|have <number> be? TREND", "<number> be|have? TREND", cost=-0.1)
def _trend(c: Context, quantity: Quantity, word: Token) -> Claim:
    rising, number, span = word.value > 0, quantity(THIS_FRAME), c.scope.span
    if span is not None and span != p.WHOLE_SCENE and not c.scope.how_often:
        first, last = (p.OverTime("mean", number, p.Span(when, when)) for when in (span.first, span.last))
        changed = p.Compare(last, ">" if rising else "<", first)
        return Claim(changed, lambda scope: changed)
    if c.scope.tense == "perfect":
        raise unreadable("Say since when, as in “since the previous frame”.")
    match number:
        case p.Of(objects, p.Measure("distance", to), reduce):
            one = p.The(p.Rank(objects, number.value, "min" if reduce == "min" else "max")) if reduce else objects
            return of_frames(p.Every(one, p.Event("recedes" if rising else "gets closer", to)))
        case p.Of(one, p.Measure("speed"), None):
            return of_frames(p.Every(one, p.Event("speeds up" if rising else "slows down")))
    raise unreadable("Say since when, as in “since the previous frame”.")


@rule("clause", "be|do|have <number> <comparison>? SCALED", cost=-0.1)
def _scaled(c: Context, quantity: Quantity, comparison: p.Comparison | None, word: Token) -> Claim:
    """ "Has the gap more than halved since frame 3?" """
    span, number = c.scope.span, quantity(THIS_FRAME)
    if span is None or span == p.WHOLE_SCENE or c.scope.how_often or comparison not in (None, ">", ">="):
        raise unreadable("Say since when, as in “since frame 0”.")
    first, last = (p.OverTime("mean", number, p.Span(when, when)) for when in (span.first, span.last))
    sign: Any = (comparison or ">=").replace(">", ">" if word.value > 1 else "<")
    changed = p.Compare(last, sign, p.Arithmetic("times", first, word.value))
    return Claim(changed, lambda scope: changed)


@rule("clause", "be <np> EVENT at MORE than <np> be|do?", "do <np> EVENT at MORE than <np> do?")
def _does_it_harder(c: Context, first: Phrase, verb: Token, word: Token, second: Phrase) -> Claim:
    """ "Am I braking harder than the car ahead?" """
    if not (degree := find("predicate", verb.value.name).degree):
        raise unreadable(f"“{verb.text}” has no degrees.")
    own, other = (p.Of(phrase.one(), p.Measure(degree)) for phrase in (first, second))
    if verb.value.is_simple:
        peaks = (p.OverTime("max", number, c.whole_span()) for number in (own, other))
        harder = p.Compare(next(peaks), word.value, next(peaks))
        return Claim(harder, lambda scope: harder)
    return of_frames(p.And((p.Compare(own, word.value, other), p.Compare(own, ">", 0.0))))


@rule("clause", "be|do <np> EVENT COMPARATIVE than <np> be|do?", cost=-0.1)
def _does_it_faster(c: Context, first: Phrase, verb: Token, word: Token, second: Phrase) -> Claim:
    """To accelerate faster is not to be faster, though to turn faster is."""
    if word.value[0] == "speed" and verb.value.name in ("speeds up", "slows down", "brakes hard", "stops"):
        return _does_it_harder(c, first, verb, Token("MORE", word.value[1], word.text), second)
    return claim(c, first, at_once(c, event(c, verb), than_object(c, word, None, second)))


@rule("clause", "be|do|have <number> be? TREND or TREND", cost=-0.1)
def _which_trend(c: Context, quantity: Quantity, *words: Token) -> Claim:
    return choice(*[(word.text, _trend(c, quantity, word)) for word in words])
