"""What one object does over time: for how long, and in what order."""

from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Predicate
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once, bounded, joined, of_the_same
from stsg.query.grammar.phrases.limits import Range
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING

# What lasts until something else happens ends at most this long before it.
_UNTIL_S = 1.5

alias("lasting_part", "<place>", "<verb>", "<transitive>", "<bracketed>")
rule("lasting_part", "<verb> <place>", cost=0.5)(at_once)
rule("lasting_part", "not <lasting_part>", cost=0.1)(lambda c, said: Predicate(p.Not(said.needed())))
alias("how_long_for", "for a? <seconds> in_a_row?")
rule("how_long_for", "<comparison> SECONDS", cost=0.8)(lambda c, sign, q: Range(((sign, q.value[0]),), "s"))
rule("how_long_for", "for SECONDS in_a_row?")(lambda c, q: Range(((">=", q.value[0]),), "s"))
rule("how_long_for", "for|in <how_many> in_a_row frame", "for|in <how_many> frame in_a_row")(
    lambda c, bound: Range(bound, "frames in a row")
)
rule("how_long_for", "for|in <how_many> frame")(lambda c, bound: Range(bound, "frames"))


def as_state(condition: Any) -> Any:
    """To stop for 2 s is to be at rest for that long."""
    return p.Not(MOVING) if type(condition) is p.Event and condition.name == "stops" else condition


@rule("lasting", "<lasting_part> <how_long_for>")
def lasting(c: Context, predicate: Predicate, limits: Range) -> Predicate:
    kinds = [token.kind for token in c.tokens]
    if "for" not in kinds and any(pair in (("SECONDS", "before"), ("SECONDS", "after")) for pair in pairwise(kinds)):
        raise unreadable("Between two things that happen, only an upper limit on the time can be given.")
    span, state = c.whole_span(), p.rewritten(predicate.condition, as_state)
    what = {"frames": "frame count", "frames in a row": "stretch frames"}.get(limits.unit, "stretch")
    what = "duration" if what == "stretch" and c.scope.total else what

    def lasts(condition: p.Condition | None) -> p.Condition:
        timed = bounded(p.Timing(what, condition, span), limits.bound)  # type: ignore[arg-type]
        return p.all_of(*filter(None, (condition, timed)))

    # "Has it been stopped for 2 s?" may be about this very stretch, or about any so far.
    if c.scope.tense == "perfect" and c.says_been and not c.searching and c.either(False, True):
        c.scope.tense, c.scope.now = None, True
    return Predicate(lasts(None) if state is None else of_the_same(state, lasts), happening=True)


rule("lasting", "spend <seconds> in_a_row <lasting_part>")(lambda c, limits, said: lasting(c, said, limits))


@rule("lasting", "spend <seconds> <lasting_part>")
def _spends(c: Context, limits: Range, said: Predicate) -> Predicate:
    c.scope.total = True
    return lasting(c, said, limits)


def with_its_verb(first: Predicate, second: Predicate) -> Predicate:
    """ "Turns left and then right" leaves out the second verb."""
    done = first.condition
    if not (second.maybe_heading and type(done) is p.Event and done.name.endswith(("left", "right"))):
        return second
    return replace(first, condition=replace(done, name=f"{done.name.rpartition(' ')[0]} {second.text}"))


def in_order(c: Context, first: Predicate, second: Predicate, limits: Range | None = None) -> Predicate:
    if limits is not None and [comparison[0] for comparison, _ in limits.bound] != ["<"]:
        raise unreadable("Between two things that happen, only an upper limit on the time can be given.")
    if first.negated and first.happening:
        raise unreadable("Ask whether it does happen in that order.")
    second = with_its_verb(first, second)
    within_s = limits.bound[0][1] if limits else None
    then = joined(c, first.needed(), second.needed(), lambda one, two: p.Then(one, two, within_s, c.searching))
    return Predicate(then, happening=True)


alias("again", "be|do|have? it|they? be|do?")
rule("predicate", "first? <simple> and? then [again]? <predicate> <seconds>?", cost=0.1)(in_order)
rule(
    "predicate",
    "<simple> and|then then? <seconds> later? [again]? <predicate>",
    "<simple> <seconds> later <predicate>",
    cost=0.3,
)(lambda c, first, limits, second: in_order(c, first, second, limits))
rule("verb_led", "first? <verb_part> and? then [again]? <predicate> <seconds>?", cost=0.1)(in_order)
alias("verb_part", "<verb>", "<transitive>", "<lasting>")
rule("verb_part", "<verb> <place>", cost=0.5)(at_once)
alias("same_subject", "it|they be|do|have?", "be|have", "have be")


@rule("predicate", "<simple> <seconds>? =before|after|until [same_subject]? <predicate>", cost=0.4)
@rule("verb_led", "<verb_part> <seconds>? =before|after|until [same_subject]? <predicate>", cost=0.4)
@rule("verb_led", "<verb_part> <seconds> =of <verb_part>", cost=0.4)
def _before_or_after(c: Context, first: Predicate, limits: Range | None, word: Token, second: Predicate) -> Predicate:
    if word.kind == "until":
        return in_order(c, first, second, Range((("<=", _UNTIL_S),), "s"))
    return in_order(c, *((first, second) if word.kind == "before" else (second, first)), limits)


@rule("predicate", "<simple> while|when|as [same_subject]? <predicate>", cost=0.2)
@rule("verb_led", "<verb_part> while|when|as [same_subject]? <predicate>", cost=0.2)
def _meanwhile(c: Context, first: Predicate, second: Predicate) -> Predicate:
    match first.condition, second.condition:
        case p.And((state, p.Compare(p.Timing(condition=timed) as timing) as limit)), p.Node() if state == timed:
            # To walk for 2 s while near is to do both for that long.
            state = at_once(c, Predicate(state), second).needed()
            return Predicate(p.And((state, replace(limit, left=replace(timing, condition=state)))), happening=True)
    if second.condition in _AT_REST and first.condition is not None and _moves(first.condition):
        raise unreadable("What is at rest does not move. Ask whether it does so before, or after.")
    if c.scope.how_often in ("always", "throughout", "not always") and not (first.happening or c.searching):
        return _whenever(c, first, second)
    both = at_once(c, first, second)
    return Predicate(both.condition, happening=both.happening, negated=both.negated)


def _whenever(c: Context, said: Predicate, given: Predicate) -> Predicate:
    """To be "always moving while in the junction" is not to be always in it. One who never is may count or not."""
    follows: p.Condition = p.Or((said.needed(), p.Not(given.needed())))
    with_some: p.Condition = p.And((p.Ever(given.needed(), c.whole_span()), follows))
    return Predicate(c.either(with_some, follows) if c.kinds.isdisjoint(("many", "which", "that")) else with_some)


_AT_REST = (p.HasStatus("stopped"), p.Not(MOVING), p.Event("waits"))


def _moves(condition: p.Condition) -> bool:
    parts = condition.conditions if type(condition) is p.And else (condition,)
    return MOVING in parts or p.Event("reverses") in parts


@rule("predicate", "<simple> and then newly <predicate> <seconds>?", cost=0.1)
def newly(c: Context, first: Predicate, second: Predicate, limits: Range | None) -> Predicate:
    then = in_order(c, first, second, limits)
    if type(then.condition) is not p.Then:
        raise unreadable("“Newly” is said of one object.")
    return replace(then, condition=replace(then.condition, onset=True))
