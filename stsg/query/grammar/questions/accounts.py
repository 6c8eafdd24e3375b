"""Questions that want an account in words: what is going on, what happens, and what to watch out for."""

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Question
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.scope import Scope

_FROM_NOW, _JUST_BEFORE = p.Span(p.NOW), p.Span(p.Moment(seconds=-3), p.NOW)


def _whose(subject: Phrase | None) -> p.Objects | None:
    if subject is None:
        return None
    return (
        subject.one()
        if subject.is_single or (subject.determiner == "bare" and not subject.plural and not subject.indefinite)
        else subject.select()
    )


def _span(scope: Scope, *, of_all: bool) -> p.Span | None:
    return scope.plain_frames(whole_by_default=of_all or scope.entire)


alias("concerning", "with|to <np>")
alias("about_here", "around ego?")


@rule("question", "what be|'s go on [about_here]? <concerning>?", "what be the? situation")
def _going_on(c: Context, subject: Phrase | None = None) -> Question:
    return lambda scope: p.Tell("summary", _span(scope, of_all=scope.in_scene), _whose(subject))


@rule(
    "question",
    "describe the? situation [about_here]?",
    "describe my? surroundings",
    "describe what be go on [about_here]?",
)
def _describe_now(c: Context) -> Question:
    return _going_on(c)


@rule("question", "describe the? [stretch_of_time]?")
def _describe(c: Context) -> Question:
    return lambda scope: p.Tell("summary", _span(scope, of_all=True))


alias("stretch_of_time", "scene|clip|it")


@rule("question", "describe? what be|do|have|'s? be? =happen [about_here]? <concerning>? =next|then?")
def _happens(c: Context, verb: Token, subject: Phrase | None, onward: Token | None) -> Question:
    return _going_on(c, subject) if verb.text == "happening" and not onward else _does(c, subject, onward)


@rule("question", "describe? what do|have|be? <np> do =next|then?", "describe what <np> be|do? do|doing =next?")
def _does(c: Context, subject: Phrase | None, onward: Token | None) -> Question:
    def under(scope: Scope) -> p.Program:
        if onward is not None and scope.moment is not None:
            # "What happens next in frame 10?" runs on from there.
            return p.Tell("events", _FROM_NOW, _whose(subject))
        span = _FROM_NOW if onward is not None and scope.span is None else _span(scope, of_all=True)
        return p.Tell("events", span, _whose(subject))

    return under


rule("question", "describe the? around ego")(_describe_now)
rule("question", "what go on", "what have? CHANGE")(lambda c, *_: _does(c, None, None))
rule("question", "describe <np>", cost=0.3)(_going_on)
rule("question", "describe? just_happened")(lambda c: lambda scope: p.Tell("events", scope.span or _JUST_BEFORE))
rule("question", "[what_is]? the? timeline of?", "describe the? timeline of?")(lambda c: _does(c, None, None))


@rule("question", "watch_out", "[what_is]? the? hazards [about_here]?", "what|which hazards be there? [about_here]?")
def _hazards(c: Context) -> Question:
    c.scope.only_one_frame()
    return lambda scope: p.Tell("hazards")
