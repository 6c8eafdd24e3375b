"""Questions that ask how many."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Quantity, Question
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once
from stsg.query.grammar.phrases.determiners import quantified
from stsg.query.grammar.phrases.limits import lead_of, than_then
from stsg.query.grammar.phrases.nouns import ANYTHING, extreme_of, modified
from stsg.query.grammar.questions.claims import THIS_FRAME, as_of_now, members
from stsg.query.grammar.questions.comparisons import shared_modifiers
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import Noun

alias("counted", "the|a? many of? all? of? the?", "count all? of? the?")


@rule(
    "count",
    "[counted] <nominal> <verb_phrase>?",
    "the? <head> count <place>?",
    "of|among all? the? <nominal> many <verb_phrase>",
)
@rule("count", "many of <np> <verb_phrase>", cost=0.2)
@rule("count", "<nominal> many|count", "there be? many <nominal>", "many <nominal> do? the? have", cost=0.1)
def _count(c: Context, subject: Phrase, predicate: Predicate | None = None) -> Quantity:
    if subject.determiner not in ("bare", "any", "the", "all"):
        raise unreadable("That phrase already says how many.")
    seen = not c.kinds.isdisjoint(("appear", "see", "seeing")) and not any(
        token.value == "present" for token in c.tokens
    )
    subject = as_of_now(c, subject, predicate)
    says = c.scope.in_scene + c.scope.total + seen
    # "How many cars appear in the scene?": now, or in all of it? Three such cues leave no doubt.
    whole = says == 3 or (c.scope.total and "appear" in c.kinds) or (says == 2 and c.either(False, True))

    whole = whole or (c.scope.is_unstated and c.scope.tense == "past" and c.either(False, True))

    def under(scope: Scope) -> p.Number:
        if scope.at_once and scope.how_often != "ever":
            raise unreadable("Say which frame, or ask for the most, the fewest or the average.")
        return p.Count(*members(subject, predicate, replace(scope, distinct=True) if whole else scope))

    return under


rule("count", "[counted] <nominal> <auxiliary_predicate> <plural_relative>", cost=2)(
    lambda c, subject, predicate, said: _count(c, modified(c, subject, [said]), predicate)
)
rule("count", "[counted] <nominal> <auxiliary_predicate> <exception>")(
    lambda c, subject, predicate, exception: _count(c, subject, at_once(c, predicate, exception))
)


@rule("count", "[counted] <nominal> <verb_phrase> TWO_MOMENTS")
def _in_two_frames(c: Context, subject: Phrase, said: Predicate, word: Token) -> Quantity:
    """ "Moving in frame 2 but not in frame 38". What is gone by then is not moving then."""
    if not subject.classes and not said.condition:
        raise unreadable("Say which class of object.")
    if subject.where or subject.ranking or subject.nouns[0].where or c.scope.span or c.scope.moment or c.scope.now:
        raise unreadable("Say in which frame the objects are picked, as in “the cars that are ahead in frame 2”.")
    first, second, denied = word.value
    there = subject.fit(said.condition) if said.condition else p.IsClass(subject.classes)
    later: p.Condition = p.Ever(there, p.Span(second, second))
    if denied is None:
        in_either = subject.select(p.Or((p.Ever(there, p.Span(first, first)), later)))
        return lambda scope: p.Count(in_either, p.WHOLE_SCENE)
    both = subject.select(there, p.Not(later) if denied else later)
    return lambda scope: p.Count(both, p.Span(first, first))


@rule("count", "[counted] groups of <nominal> <verb_phrase>?")
def _count_groups(c: Context, subject: Phrase, predicate: Predicate | None) -> Quantity:
    c.scope.only_one_frame()
    grouped = modified(c, subject, [Predicate(c.group_of(p.Select(subject.classes, subject.nouns[0].where), ()))])
    return lambda scope: p.Count(members(grouped, predicate, THIS_FRAME)[0], distinct="groups")


rule("count", "the numbered <place>", cost=0.5)(
    lambda c, place: _count(c, Phrase((c.latest_noun or Noun(()),), plural=True), place)
)
rule("count", "many <verb_phrase>", cost=0.5)(lambda c, said: _count(c, _introduced(c), said))


def _introduced(c: Context) -> Phrase:
    if c.introduced is None:
        raise unreadable("Say how many of what.")
    return c.it()


@rule("count", "<modifier> [counted] <nominal> <verb_phrase>?")
def _count_there(c: Context, modifier: Predicate, subject: Phrase, predicate: Predicate | None) -> Quantity:
    if c.tokens[0].kind in ("EVENT", "RELATION", "MOVE", "STATUS", "STATE"):
        raise unreadable(f"“{c.tokens[0].text}” is not understood where it stands.")
    return _count(c, modified(c, subject, [modifier]), predicate)


rule("count", "[counted] QUANTIFIED <modifiers>?", "QUANTIFIED <modifiers>? count|many")(
    lambda c, word, modifiers: _count(c, quantified(c, word, modifiers))
)


@rule("count", "[counted] kinds of <nominal> <verb_phrase>?", "[counted] <nominal>? kinds <verb_phrase>?")
def _count_kinds(c: Context, subject: Phrase | None, predicate: Predicate | None) -> Quantity:
    return lambda scope: p.Count(*members(subject or ANYTHING, predicate, replace(scope, distinct=False)), "classes")


@rule("count", "many MORE <nominal> <verb_phrase>? than <nominal> <auxiliary_predicate>?")
def _how_many_more(
    c: Context, word: Token, first: Phrase, before: Predicate | None, second: Phrase, after: Predicate | None
) -> Quantity:
    left, right = (_count(c, phrase, before or after) for phrase in shared_modifiers(c, first, second))
    left, right = (left, right) if word.value == ">" else (right, left)
    return lambda scope: p.Arithmetic("minus", left(scope), right(scope))


@rule("count", "many MORE <nominal> [auxiliary] there? <predicate> than be? <predicate>", cost=0.1)
def _how_many_more_there(c: Context, word: Token, subject: Phrase, first: Predicate, second: Predicate) -> Quantity:
    return _how_many_more(c, word, modified(c, subject, [first]), None, modified(c, subject, [second]), None)


@rule("count", "many MORE <nominal> <verb_phrase>? than MOMENT")
def _how_many_more_than_then(c: Context, word: Token, subject: Phrase, said: Predicate | None, then: Token) -> Quantity:
    change = than_then(c, p.Count(*members(subject, said, THIS_FRAME)), word.value, then)
    return lambda scope: lead_of(change)


@rule(
    "count", "[counted] <nominal> be|do? =first|last appear", "[counted] <nominal> be|do? appear =first|last", cost=-0.1
)
def _first_or_last_seen(c: Context, subject: Phrase, which: Token) -> Quantity:
    """ "How many cars are first seen after frame 10?" The scene's own ends count as a first or last sighting."""
    own = p.Timing("first frame" if which.kind == "first" else "last frame")

    def under(scope: Scope) -> p.Number:
        span = p.Span(scope.moment, scope.moment) if scope.moment else scope.frames()
        if span is None or span == p.WHOLE_SCENE or scope.moment:
            raise unreadable("Say between which frames, as in “before frame 20”.")
        return p.Count(subject.select(p.Compare(own, "==", replace(own, span=span))), span)

    return under


@rule(
    "question",
    "which|what <nominal> be|do? =first|last appear",
    "which|what <nominal> be|do? appear =first|last",
    cost=-0.1,
)
def _which_are_first_seen(c: Context, subject: Phrase, which: Token) -> Question:
    def under(scope: Scope) -> p.Program:
        count = _first_or_last_seen(c, subject, which)(scope)
        assert type(count) is p.Count
        return p.Lookup("name", count.of, span=count.span)

    return under


@rule("count", "the? share all? the? <nominal> <verb_phrase>")
def _share(c: Context, subject: Phrase, predicate: Predicate) -> Quantity:
    def under(scope: Scope) -> p.Number:
        part, span = members(subject, predicate, scope)
        return p.Arithmetic("percent of", p.Count(part, span), p.Count(subject.select(), span))

    return under


@rule("count", "the? EXTREME|MOST|SUPERLATIVE many <nominal> <verb_phrase>?", "the? MOST <nominal> <verb_phrase>?")
@rule("count", "the? EXTREME <nominal> count? <verb_phrase>?", cost=0.1)
def _extreme_count(c: Context, word: Token, subject: Phrase, predicate: Predicate | None) -> Quantity:
    if word.kind == "SUPERLATIVE" and word.value[0] != "volume":
        raise unreadable(f"“{word.text}” does not fit a number of objects.")
    if any(token.text in ("any one", "any single", "a single") for token in c.tokens):
        raise unreadable("Ask whether there is one with so many, as in “is there a car with 3 people near it?”")
    in_frame = p.Count(members(subject, predicate, THIS_FRAME)[0])
    return lambda scope: p.OverTime(extreme_of(word), in_frame, scope.period())


def _at_most(c: Context, word: Token, subject: Phrase, predicate: Predicate | None) -> Quantity:
    if word.text != "at most":
        raise unreadable("Ask for the most or the fewest in one frame.")
    return _extreme_count(c, Token("MOST", "max", word.text), subject, predicate)


rule("count", "many <nominal> <verb_phrase>? BOUND")(lambda c, subject, said, word: _at_most(c, word, subject, said))
rule("count", "many <nominal> <verb_phrase>? at|on EXTREME")(
    lambda c, subject, said, word: _extreme_count(c, word, subject, said)
)
rule("count", "BOUND many <nominal> <verb_phrase>?")(lambda c, word, subject, said: _at_most(c, word, subject, said))
rule("count", "on EXTREME many <nominal> <verb_phrase>?")(_extreme_count)
