"""Clauses that are true or false, and what they mean over time."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.engine import Token, alias, rule
from stsg.query.grammar.meanings import Context, Phrase, Predicate
from stsg.query.grammar.nouns import how_often, modified, ranking
from stsg.query.grammar.predicates import Range, both, bounded, either, negation, passed_by_ego, verb_and_place
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.units import unit_of

PRESENT = Predicate()


class Claim(NamedTuple):
    """A clause, as a condition on one frame and as a condition under any scope."""

    in_frame: p.Condition
    under: Callable[[Scope], p.Condition]
    happening: bool = False
    # An either-or question: each option's answer and claim.
    options: tuple[tuple[str, "Claim"], ...] = ()
    subject: Phrase | None = None
    predicate: Predicate = PRESENT


def of_frames(condition: p.Condition, *, happening: bool = False, negated: bool = False) -> Claim:
    def under(scope: Scope) -> p.Condition:
        span = scope.frames(whole_by_default=happening or scope.at_once)
        if span is None:
            return condition
        if negated and scope.how_often in (None, "ever"):
            return p.Always(condition, span)
        return how_often(scope.how_often, condition, span)

    return Claim(condition, under, happening)


def members(subject: Phrase, predicate: Predicate, scope: Scope) -> tuple[p.Objects, p.Span | None]:
    """The subject's objects of which the predicate holds, and the frames in which to look for them."""
    if predicate.ranking is not None:
        raise unreadable(f"“{predicate.text}” picks out one object: ask which one it is.")
    happening = predicate.happening or bool(subject.happenings) or (scope.distinct and scope.in_scene)
    span, condition = scope.frames(whole_by_default=happening), predicate.condition
    own = () if condition is None else (condition,)
    if span is None:
        return subject.select(*own), None
    word = scope.how_often
    if word == "throughout" and (scope.distinct or scope.total or not (condition or predicate.text == "visible")):
        word = None
    if predicate.negated and word in (None, "ever"):
        word = "always"
    # "How many parked cars ever move?" is about the cars that are parked now.
    here_now = scope.now or (_has_status(subject) and condition is not None and _changes_status(condition))
    if word in (None, "ever", "sometime") and not here_now:
        return subject.select(*own), span
    if condition is not None:
        timed = how_often(word, condition, span)
    elif word in ("always", "throughout", "not always"):
        seen = p.Timing("frame count", span=span)
        timed = p.Compare(seen, "<" if word == "not always" else "==", p.Of(p.EGO, seen))
    elif here_now:
        timed = p.Compare(p.Timing("frame count", span=span), "==" if word == "never" else ">", 0.0)
    else:
        raise unreadable("“Never” needs something that the objects never do.")
    return subject.select(timed), None if here_now else span


def _has_status(subject: Phrase) -> bool:
    conditions = subject.where + tuple(condition for noun in subject.nouns for condition in noun.where)
    return any(_changes_status(condition) and condition != p.HasStatus("with rider") for condition in conditions)


def _changes_status(condition: p.Node) -> bool:
    if isinstance(condition, p.Not | p.And | p.Or):
        return any(map(_changes_status, p.children(condition)))
    return type(condition) is p.HasStatus or condition in (p.Event("starts"), p.Event("stops"))


def claim(c: Context, subject: Phrase, predicate: Predicate | None, *, existential: bool = False) -> Claim:
    predicate = predicate or PRESENT
    if subject.each_noun and subject.determiner in ("bare", "any") or subject.each_noun and subject.is_single:
        parts = [replace(subject, nouns=(noun,), each_noun=False) for noun in subject.nouns]
        return joined(p.And, *[claim(c, part, predicate, existential=existential) for part in parts])
    made = _about_one(c, subject, predicate) if subject.is_single else _about_many(subject, predicate, existential)
    if predicate.options and subject.is_single and all(option.text for option in predicate.options):
        made = made._replace(options=tuple((option.text, claim(c, subject, option)) for option in predicate.options))
    return made._replace(subject=subject, predicate=predicate)


def _about_one(c: Context, subject: Phrase, predicate: Predicate) -> Claim:
    condition = predicate.condition
    if predicate.ranking is not None:
        raise unreadable(f"Say among which objects it is the {predicate.text}.")
    if condition is None:
        # With no bus about, "Is the bus visible?" is plainly no.
        plain = subject.fixed is None and not subject.where and not subject.ranking and not c.scope.frames()
        return of_frames(p.Exists(subject.select() if plain and not c.scope.asks_about_time else subject.one()))
    if type(condition) is p.SameAs and isinstance(condition.of, p.SINGLE_OBJECT):
        return of_frames(p.Same(condition.trait, subject.one(), condition.of))
    if predicate.text in ("stop", "stops") and not c.scope.asks_about_time:
        condition = c.either(condition, p.Not(p.Event("in motion")))
    if subject.fixed is p.EGO and _is_about_ego(condition):
        raise unreadable("That is measured from the ego, so it cannot be said of the ego. Name another object.")
    about = p.Every(subject.one(), subject.fit(condition))
    return of_frames(about, happening=predicate.happening, negated=predicate.negated)


def _is_about_ego(node: p.Node) -> bool:
    match node:
        case p.InDirection(of=p.Ego()) | p.Measure("distance" | "closing speed" | "time to collision", p.Ego()):
            return True
        case p.Event("crosses in front" | "overtakes" | "cuts in" | "oncoming" | "is overtaken" | "is passed"):
            return True
    return not isinstance(node, p.Objects | p.Of) and any(map(_is_about_ego, p.children(node)))


def _about_many(subject: Phrase, predicate: Predicate, existential: bool) -> Claim:
    everyone = subject.determiner in ("all", "the") and predicate.condition is not None

    def over(objects: p.Objects, span: p.Span | None) -> p.Condition:
        if subject.determiner == "number":
            return bounded(p.Count(objects, span), subject.bound)
        found: p.Condition = p.Exists(objects) if span is None else p.Ever(p.Exists(objects), span)
        return p.Not(found) if subject.determiner == "no" else found

    if subject.determiner == "all" and not everyone:
        raise unreadable(
            "The data holds only the objects that were seen, so it cannot say whether that is all of them."
        )
    if everyone:
        in_frame: p.Condition = p.Every(subject.select(), subject.fit(predicate.needed()))
    else:
        in_frame = over(members(subject, predicate, Scope(now=True))[0], None)

    def under(scope: Scope) -> p.Condition:
        span = scope.frames(whole_by_default=predicate.happening)
        if everyone and span is not None and not scope.at_once:
            word = "always" if predicate.negated or not (predicate.happening or scope.how_often) else scope.how_often
            return p.Always(p.Every(subject.select(), subject.fit(how_often(word, predicate.needed(), span))), span)
        # "Is there always a car ahead?" need not be the same car.
        impersonal = existential or predicate.condition is None
        if everyone or scope.at_once or (impersonal and scope.how_often and not scope.distinct and not scope.now):
            return of_frames(in_frame, negated=subject.determiner == "no").under(scope)
        return over(*members(subject, predicate, scope))

    return Claim(in_frame, under, predicate.happening or bool(subject.happenings))


def joined(kind: type[p.And] | type[p.Or], *parts: Claim) -> Claim:
    in_frame = kind(tuple(part.in_frame for part in parts))

    def under(scope: Scope) -> p.Condition:
        if scope.at_once or scope.how_often in ("always", "never", "not always"):
            return of_frames(in_frame).under(scope)
        return kind(tuple(part.under(scope) for part in parts))

    return Claim(in_frame, under, any(part.happening for part in parts))


# Verb phrases

alias("auxiliary", "be|do|have|'s", "do be|have")
alias("verb_phrase", "<auxiliary_predicate>", "<verb_first>")
rule("auxiliary_predicate", "<auxiliary> there? all? <predicate>")(lambda c, _, predicate: predicate)
rule("auxiliary_predicate", "<auxiliary> there", "do there be", "there be", "seeing")(lambda c, *_: PRESENT)
rule("auxiliary_predicate", "do|have EGO see|appear")(lambda c, _: PRESENT)
alias("auxiliary_predicate", "be <of_class>", cost=0.3)
alias("auxiliary_predicate", "seeing <predicate>", "there be <predicate>", "do there be <predicate>")
rule("auxiliary_predicate", "<auxiliary> there? that_are <predicate>")(lambda c, _, predicate: predicate)
rule("auxiliary_predicate", "<auxiliary>? appear <predicate>?", cost=-0.01)(
    lambda c, _, predicate: predicate or PRESENT
)
alias("verb_first", "<verb_led>", cost=0.1)
alias("verb_led", "<verb>", "<transitive>", "<lasting>")
rule("verb_led", "not <verb>", "not <transitive>")(negation)
rule("verb_led", "<verb> <predicate>", cost=0.6)(verb_and_place)
rule("verb_led", "<verb> and <predicate>", cost=0.2)(both)
rule("verb_led", "<verb> or <predicate>", cost=0.2)(either)

# Clauses, inverted as in a question or not


@rule("clause", "<auxiliary> <np> be|have? all? <predicate>")
@rule("clause", "<auxiliary> <np> <of_class>", cost=0.3)
def _inverted(c: Context, _: bool, subject: Phrase, predicate: Predicate) -> Claim:
    return claim(c, subject, predicate)


# "Is any car behind the truck on my left?" is about the truck on my left.
rule("clause", "<auxiliary> <determiner> <head> <predicate>", cost=-0.05)(
    lambda c, _, determiner, head, predicate: claim(c, replace(head, determiner=determiner), predicate)
)
rule("clause", "<np> <verb_phrase>")(claim)
rule("clause", "<np> <predicate>", cost=0.4)(claim)
rule("clause", "<auxiliary> <np> be? still? there")(lambda c, _, subject: claim(c, subject, None))
rule("clause", "<np>", cost=0.5)(lambda c, subject: _fragment(c, subject))
alias("exists", "be|have there be?", "there be|'s", "do there be", "there do be", "seeing", "see", "be there still")
rule("exists", "do|have? EGO see|appear|have", "do have")(lambda c, *_: True)


def _fragment(c: Context, subject: Phrase) -> Claim:
    if not c.searching and (
        subject.is_single or (subject.determiner == "bare" and not subject.where and subject.plural)
    ):
        raise unreadable(f"Say what you want to know about “{subject.text}”: how many, where, how far or how fast.")
    return claim(c, subject, None, existential=True)


@rule("clause", "<exists> <np> <verb_first>?")
def _there_is(c: Context, _: bool, subject: Phrase, predicate: Predicate | None) -> Claim:
    if predicate is not None and not subject.is_single:
        subject, predicate = modified(c, subject, [predicate]), None
    return claim(c, subject, predicate, existential=True)


rule("clause", "<exists> <np> visible|around that_are <predicate>")(_there_is)


@rule("clause", "<exists> <np> =and|or <np>", cost=0.5)
def _there_are_both(c: Context, _: bool, first: Phrase, joint: Token, second: Phrase) -> Claim:
    if not first.where and second.where:
        first = replace(first, where=second.where)
    parts = [claim(c, phrase, None, existential=True) for phrase in (first, second)]
    return joined(p.And if joint.kind == "and" else p.Or, *parts)


@rule("clause", "<auxiliary> both? <np> and <np> both? <predicate>", cost=0.3)
def _both(c: Context, _: bool, first: Phrase, second: Phrase, predicate: Predicate) -> Claim:
    return joined(p.And, claim(c, first, predicate), claim(c, second, predicate))


@rule("clause", "<auxiliary>? EGO PASS <np>")
def _ego_passes(c: Context, _: bool | None, ego: Token, verb: Token, other: Phrase) -> Claim:
    return claim(c, other, passed_by_ego(c, verb, ego))


@rule("clause", "<auxiliary>? EGO get|be? PASS by <np>")
def _ego_is_overtaken(c: Context, _: bool | None, ego: Token, verb: Token, other: Phrase) -> Claim:
    return claim(c, other, Predicate(p.Event("overtakes"), happening=verb.value[1]))


def _same(trait: Token, first: Phrase, second: Phrase) -> Claim:
    return of_frames(p.Same(trait.value, first.one(), second.one()))


rule("clause", "do|be? <np> and <np> be? have|in|of? the same TRAIT")(lambda c, a, b, trait: _same(trait, a, b))
rule("clause", "be the TRAIT of <np> the same as <np>", "be the TRAIT of <np> the same as that of <np>")(
    lambda c, trait, first, second: _same(trait, first, second)
)
rule("clause", "be <owner> TRAIT the same as <np> 's?")(lambda c, first, trait, second: _same(trait, first, second))


@rule("clause", "be <np> the SUPERLATIVE <nominal>", cost=-0.1)
def _is_the_most(c: Context, subject: Phrase, word: Token, among: Phrase) -> Claim:
    best = modified(c, among, [Predicate(ranking=ranking(word))]).select()
    return claim(c, subject, Predicate(p.Not(p.OtherThan(best))))


# Two counts


def _counts(first: Phrase, comparison: p.Comparison, second: Phrase, predicate: Predicate | None) -> Claim:
    if second.where and not first.where and first.nouns != second.nouns:
        # "More cars than trucks behind me" compares both behind me.
        first = replace(first, where=second.where)

    def under(scope: Scope) -> p.Condition:
        if scope.how_often or scope.at_once:
            return of_frames(under(Scope())).under(scope)
        left, right = (p.Count(*members(phrase, predicate or PRESENT, scope)) for phrase in (first, second))
        return p.Compare(left, comparison, right)

    return Claim(under(Scope()), under)


@rule("clause", "<exists>? MORE <nominal> than there? be? <nominal> <auxiliary_predicate>?")
def _more_than(c: Context, _: bool | None, word: Token, first: Phrase, second: Phrase, rest: Predicate | None) -> Claim:
    return _counts(first, word.value, second, rest)


@rule("clause", "<exists>? as_many <nominal> as <nominal>", "<exists>? the|a same|equal many <nominal> as <nominal>")
def _as_many(c: Context, _: bool | None, first: Phrase, second: Phrase) -> Claim:
    return _counts(first, "==", second, None)


def _split(c: Context, phrase: Phrase, first: Predicate, second: Predicate) -> tuple[Phrase, Phrase]:
    return modified(c, phrase, [first]), modified(c, phrase, [second])


@rule(
    "clause",
    "be|do there? MORE <head> <predicate> than <predicate>",
    "<exists>? MORE <head> be? <predicate> than <predicate>",
)
def _more_this_than_that(c: Context, *parts: object) -> Claim:
    word, phrase, first, second = parts[-4:]
    assert isinstance(word, Token) and isinstance(phrase, Phrase)
    assert isinstance(first, Predicate) and isinstance(second, Predicate)
    left, right = _split(c, phrase, first, second)
    return _counts(left, word.value, right, None)


@rule("clause", "<exists>? MORE <nominal> than MOMENT")
def _more_than_then(c: Context, _: bool | None, word: Token, phrase: Phrase, moment: Token) -> Claim:
    here, c.scope.moment = c.scope.moment or p.NOW, None
    counts = [p.Count(phrase.select(), p.Span(when, when)) for when in (here, moment.value)]
    return of_frames(p.Compare(counts[0], word.value, counts[1]))


def _which_is_more(word: Token, first: Phrase, second: Phrase, texts: tuple[str, str]) -> Claim:
    if second.where and not first.where:
        first = replace(first, where=second.where)
    options = (
        (texts[0], _counts(first, word.value, second, None)),
        (texts[1], _counts(second, word.value, first, None)),
    )
    return joined(p.Or, options[0][1], options[1][1])._replace(options=options)


rule("more_again", "MORE")(lambda c, word: None)


@rule(
    "clause",
    "<exists>? MORE <noun> or <nominal>",
    "<exists>? MORE <noun> or <more_again> <nominal>",
    "which|what be there? MORE of? <noun> or <nominal>",
    cost=-0.2,
)
def _more_of_which(c: Context, *parts: object) -> Claim:
    word, first, second = [part for part in parts if isinstance(part, Token | Phrase)]
    assert isinstance(word, Token) and isinstance(first, Phrase) and isinstance(second, Phrase)
    return _which_is_more(word, first, second, (first.text, second.text))


@rule("clause", "<exists> MORE <head> <predicate>", "be MORE <head> <predicate>", cost=-0.2)
def _more_where(c: Context, *parts: object) -> Claim:
    word, phrase, predicate = parts[-3:]
    assert isinstance(word, Token) and isinstance(phrase, Phrase) and isinstance(predicate, Predicate)
    if len(predicate.options) != 2 or not all(option.text for option in predicate.options):
        raise unreadable(f"Say {word.text} than what.")
    first, second = predicate.options
    return _which_is_more(word, *_split(c, phrase, first, second), (first.text, second.text))


# A measure against a limit: "Is my speed ever above 30 km/h?"


@rule("clause", "be|do <quantity> be|get|go? <range_or_time>", "<quantity> be|get|go? <range_or_time>")
def _quantity_within(c: Context, quantity: Callable[[Scope], p.Number], limits: Range) -> Claim:
    def within(scope: Scope) -> p.Condition:
        number = quantity(scope)
        if unit_of(number) != limits.unit:
            raise unreadable(f"That is not measured in {limits.unit}.")
        return bounded(number, limits.bound)

    in_frame = within(Scope())
    spans_time = isinstance(quantity(Scope()), p.OverTime | p.Travelled)
    return Claim(in_frame, within) if spans_time else of_frames(in_frame)


alias("claim", "<clause>")
rule("claim", "<clause> =and|or <claim>", cost=1.2)(
    lambda c, first, joint, rest: joined(p.And if joint.kind == "and" else p.Or, first, rest)
)
