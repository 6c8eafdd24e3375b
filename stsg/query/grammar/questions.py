"""Whole questions: yes or no, which, where and what, and clauses of time."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.claims import PRESENT, Claim, claim, joined, members
from stsg.query.grammar.engine import Token, alias, rule
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Question
from stsg.query.grammar.nouns import anything, modified, ranking
from stsg.query.grammar.predicates import comparative_measure
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.halt import Halt


@rule("question", "<claim>", cost=0.2)
def _yes_or_no(c: Context, said: Claim) -> Question:
    if not said.options:
        return said.under
    return lambda scope: p.Choose(tuple(p.Option(answer, option.under(scope)) for answer, option in said.options))


# Which, what and where


def _look_up(trait: Any, subject: Phrase, to: Phrase | None = None) -> Question:
    def under(scope: Scope) -> p.Program:
        if trait not in ("class", "name"):
            scope.only_one_frame()
            return p.Lookup(trait, subject.select() if subject.plural else subject.one(), to.one() if to else p.EGO)
        if subject.plural and not subject.ranking:
            objects, span = members(subject, PRESENT, scope)
            return p.Lookup(trait, objects, span=span)
        travelled = subject.ranking is not None and type(subject.ranking.by) is p.Travelled
        span = scope.plain_frames(whole_by_default=travelled or bool(subject.happenings))
        over_time = span is not None
        objects = subject.select(over_time=over_time) if subject.plural else subject.one(over_time=over_time)
        return p.Lookup(trait, objects, span=span)

    return under


def _identity(subject: Phrase) -> str:
    """Where the class is given, only a name is news."""
    return "name" if len(subject.classes) == 1 else "class"


@rule("question", "<what_is> <np>")
def _what_is(c: Context, _: Any, subject: Phrase) -> Question:
    if subject.fixed is p.EGO or subject.determiner in ("no", "number"):
        raise unreadable("Say what you want to know about it: where, how far or how fast it is.")
    subject = replace(subject, plural=True) if subject.determiner == "all" else subject
    return _look_up(_identity(subject) if subject.ranking or subject.plural else "class", subject)


rule("question", "<np> be what", "what <np> be")(lambda c, subject: _what_is(c, None, subject))
rule("question", "the? SUPERLATIVE <nominal>", cost=0.1)(
    lambda c, word, subject: _ranked_fragment(c, word, subject, None)
)
rule("question", "the? SUPERLATIVE <nominal> <origin>", cost=0.1)(lambda *parts: _ranked_fragment(*parts))


def _ranked_fragment(c: Context, word: Token, subject: Phrase, to: Phrase | None) -> Question:
    if len(subject.classes) == 1:
        raise unreadable(f"Say what you want to know about the {word.text} {subject.text}: where, how far or how fast.")
    return _what_is(c, None, modified(c, subject, [Predicate(ranking=ranking(word, to))]))


def _which(c: Context, subject: Phrase, predicate: Predicate, trait: str | None = None) -> Question:
    trait = trait or _identity(subject)
    if predicate.ranking is None:

        def under(scope: Scope) -> p.Program:
            objects, span = members(subject, predicate, scope)
            return p.Lookup(trait, objects, span=span)  # type: ignore[arg-type]

        return under
    ranked = _look_up(trait, replace(modified(c, subject, [predicate]), plural=False))
    # "Which car gets closest?" looks over the whole scene.
    return lambda scope: ranked(
        replace(scope, span=scope.frames(whole_by_default=True)) if "get" in c.kinds else scope
    )


rule("question", "which|what <nominal> <verb_phrase>", "which of the <nominal> <verb_phrase>")(_which)
rule("question", "which|what <verb_phrase>", cost=0.1)(lambda c, predicate: _which(c, anything(c, PRESENT), predicate))
rule("question", "which|what kinds of <nominal> <verb_phrase>?", "which|what <nominal> kinds <verb_phrase>?")(
    lambda c, subject, predicate: _which(c, subject, predicate or PRESENT, "class")
)


@rule("question", "which|what TRAIT of <nominal> <verb_phrase>")
def _which_kind(c: Context, trait: Token, subject: Phrase, predicate: Predicate) -> Question:
    return _which(c, subject, predicate, trait.value if trait.value == "class" else _no_kind(trait))


def _no_kind(trait: Token) -> str:
    raise unreadable(f"Ask “what is the {trait.text} of …”.")


@rule("question", "which|what TRAIT of CLASS be <np>", cost=-0.1)
def _what_kind_is(c: Context, trait: Token, kind: Token, subject: Phrase) -> Question:
    if len(kind.value.classes) == 1:
        raise Halt("not in the data", f"The data does not tell one {trait.text} of {kind.text} from another.")
    return _look_up(trait.value if trait.value == "class" else _no_kind(trait), subject)


rule("question", "<what_is>? the? TRAIT of <np> <origin>?", "in? what|which TRAIT be|do <np> be|have? in? <origin>?")(
    lambda c, *parts: _trait_of(*parts[-3:])
)
rule("question", "in? what|which TRAIT <np> be|have in? <origin>?")(lambda c, *parts: _trait_of(*parts))
rule("question", "<what_is>? <owner> TRAIT <origin>?")(lambda c, _, subject, trait, to: _trait_of(trait, subject, to))
rule("question", "<what_is>? <np> TRAIT <origin>?", cost=0.3)(
    lambda c, _, subject, trait, to: _trait_of(trait, subject, to)
)
rule("question", "<np> be in what TRAIT")(lambda c, subject, trait: _trait_of(trait, subject, None))
rule("question", "in? what|which TRAIT <origin> be <np>")(lambda c, trait, to, subject: _trait_of(trait, subject, to))
rule("question", "the? TRAIT to <np>")(lambda c, trait, subject: _trait_of(trait, subject, None))
rule("question", "what be|'s? <np> be? doing")(lambda c, subject: _look_up("status", subject))
rule("question", "where <auxiliary>? <np> be? <origin>?")(lambda c, _, subject, to: _look_up("direction", subject, to))
rule("question", "where <origin> be <np>")(lambda c, to, subject: _look_up("direction", subject, to))
rule("question", "on|to? which|what side <origin>? be <np> on?")(lambda c, to, subject: _look_up("side", subject, to))


def _trait_of(trait: Token, subject: Phrase, to: Phrase | None) -> Question:
    if to is not None and trait.value != "direction":
        raise unreadable(f"“{trait.text}” is not relative to another object.")
    return _look_up(trait.value, subject, to)


@rule("question", "<what_is>? the? commonest TRAIT? of? <nominal> TRAIT? <verb_phrase>?")
@rule("question", "<which> TRAIT? of? <nominal> TRAIT? be the? commonest <place>?")
def _commonest(
    c: Context, _: Any, before: Token | None, subject: Phrase, after: Token | None, rest: Predicate | None
) -> Question:
    trait = before or after

    def under(scope: Scope) -> p.Program:
        objects, span = members(subject, rest or PRESENT, scope)
        return p.Lookup(trait.value if trait else "class", objects, span=span, most_common=True)

    return under


alias("which", "which|what")


@rule("question", "<which> <auxiliary> <going>? COMPARATIVE <origin>? <np> or <np>", cost=-0.5)
def _which_is_more(c: Context, *parts: Any) -> Question:
    word, origin, first, second = parts[-4:]
    measure = comparative_measure(word, origin)
    options = []
    for one, other in ((first, second), (second, first)):
        beats = Predicate(p.Compare(measure, word.value[1], p.Of(other.one(), measure)))
        options.append((one.text, claim(c, replace(one, determiner="the"), beats)))
    if first.text == second.text:
        raise unreadable(
            "The two options have the same name. Ask whether one is closer, faster or bigger than the other."
        )
    return _yes_or_no(c, joined(p.Or, options[0][1], options[1][1])._replace(options=tuple(options)))


alias("going", "go")
rule("going", "MOVE")(lambda c, _: True)
rule("question", "be <np> or <np> <going>? COMPARATIVE <origin>?", cost=-0.5)(
    lambda c, first, second, _, word, origin: _which_is_more(c, word, origin, first, second)
)

# The top level

alias("sentence", "and? <question>")
alias("sentence", "list <question>", cost=0.5)


@rule("introduction", "there be <np>")
def _introduce(c: Context, subject: Phrase) -> None:
    if subject.plural:
        raise unreadable("“There is …” must introduce one object.")
    c.introduced = replace(subject, determiner="the")


@rule("sentence", "<introduction> <question>")
def _introduced(c: Context, _: None, question: Question) -> Question:
    return question


@rule("sentence", "<question> =while|as <claim>", cost=0.3)
def _while(c: Context, question: Question, _: Token, said: Claim) -> Question:
    return lambda scope: question(scope.during(only_while=said.in_frame))


@rule("sentence", "<question> =before|after|until|since <frame_where>", cost=0.3)
def _before_or_after(c: Context, question: Question, word: Token, frame: Any) -> Question:
    base = frame(Scope())
    bounds: dict[str, dict[str, p.Moment]] = {
        "before": {"last": p.Moment(base, -1)},
        "until": {"last": p.Moment(base)},
        "after": {"first": p.Moment(base, 1)},
        "since": {"first": p.Moment(base), "last": p.NOW},
    }
    return lambda scope: question(scope.during(**bounds[word.kind]))


@rule("sentence", "<question> =when <frame_where>", cost=0.3)
def _when(c: Context, question: Question, _: Token, frame: Any) -> Question:
    base = frame(Scope())

    def under(scope: Scope) -> p.Program:
        if (
            type(base) is p.Timing
            and base.condition
            and not (c.kinds & {"first", "last", "appear"} or _has_event(base.condition))
        ):
            return question(scope.during(only_while=base.condition))
        scope.during()
        return p.At(p.Moment(base), question(replace(scope, moment=p.Moment(base), span=None)))

    return under


def _has_event(node: p.Node) -> bool:
    return type(node) is p.Event or any(map(_has_event, p.children(node)))


rule("sentence", "=while <claim> <question>", cost=0.5)(lambda c, word, said, question: _while(c, question, word, said))
rule("sentence", "=when <frame_where> <question>", cost=0.5)(
    lambda c, word, frame, question: _when(c, question, word, frame)
)
rule("sentence", "=before|after <frame_where> <question>", cost=0.5)(
    lambda c, word, frame, question: _before_or_after(c, question, word, frame)
)

# A search describes a situation

alias("moments_where", "list? all|any? the? frame|scene|clip|moments where|when|with|that?", "list", "when|where")
rule("situation", "<moments_where>? <claim>")(lambda c, _, said: said.under)


@rule("situation", "<moments_where>? <claim> while|when|as <claim>", cost=0.1)
def _situation_while(c: Context, _: Any, said: Claim, meanwhile: Claim) -> Question:
    return lambda scope: p.And((said.under(scope), meanwhile.in_frame))
