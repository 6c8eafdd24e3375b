"""Questions that ask for a number: counts, measures and times."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.claims import PRESENT, Claim, claim, members
from stsg.query.grammar.engine import Token, alias, rule
from stsg.query.grammar.meanings import EGO_PHRASE, Context, Phrase, Predicate, Question
from stsg.query.grammar.nouns import modified
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.units import MEASURE_UNITS, UNITS

Quantity = Callable[[Scope], p.Number]
_SIZES = ("length", "width", "height", "volume")

alias("what_is", "what|which be|'s", "list", "what do be")
alias("question", "<quantity>", "<count>")
rule("question", "<what_is> <quantity>", "<what_is> <count>")(lambda c, _, quantity: quantity)

# Counts

alias("counted", "many the?", "the many", "count all? of? the?", "many of the", "many of", "many all the?")


@rule("count", "<counted> <nominal> <verb_phrase>?")
def _count(c: Context, _: Any, subject: Phrase, predicate: Predicate | None) -> Quantity:
    def under(scope: Scope) -> p.Number:
        if scope.at_once:
            raise unreadable("Say which frame, or ask for the most, the fewest or the average.")
        said = predicate or PRESENT
        if scope.in_scene and (scope.total or "appear" in c.kinds):
            scope = replace(scope, distinct=True)
        return p.Count(*members(subject, said, scope))

    return under


rule("count", "the? <head> count <place>?")(lambda c, subject, place: _count(c, None, subject, place))
rule("count", "<nominal> many")(lambda c, subject: _count(c, None, subject, None))
rule("count", "of the <nominal> many <verb_phrase>")(lambda c, subject, predicate: _count(c, None, subject, predicate))
rule("count", "<counted> <nominal> do? the? have")(lambda c, _, subject: _count(c, None, subject, None))
rule("count", "there be? many <nominal>")(lambda c, subject: _count(c, None, subject, None))


@rule("count", "<counted> kinds of <nominal> <verb_phrase>?", "<counted> <nominal> kinds <verb_phrase>?")
def _count_kinds(c: Context, _: Any, subject: Phrase, predicate: Predicate | None) -> Quantity:
    return lambda scope: p.Count(
        *members(subject, predicate or PRESENT, replace(scope, distinct=False)), "classes"
    )


@rule("count", "many MORE <nominal> <verb_phrase>? than <nominal> <auxiliary_predicate>?")
def _how_many_more(
    c: Context, word: Token, first: Phrase, before: Predicate | None, second: Phrase, after: Predicate | None
) -> Quantity:
    if second.where and not first.where:
        first = replace(first, where=second.where)
    left, right = (_count(c, None, phrase, before or after) for phrase in (first, second))
    left, right = (left, right) if word.value == ">" else (right, left)
    return lambda scope: p.Arithmetic("minus", left(scope), right(scope))


@rule("count", "share the? <nominal> <verb_phrase>")
def _share(c: Context, subject: Phrase, predicate: Predicate) -> Quantity:
    part, whole = _count(c, None, subject, predicate), _count(c, None, subject, None)
    return lambda scope: p.Arithmetic(
        "percent of", part(scope), whole(replace(scope, how_often=scope.how_often and "ever"))
    )


def _pick(word: Token) -> p.Reduction:
    return word.value[1] if word.kind in ("SUPERLATIVE", "HOW") else word.value


@rule("count", "the? EXTREME|MOST|SUPERLATIVE many <nominal> <verb_phrase>?", "the? MOST <nominal> <verb_phrase>?")
@rule("count", "the? EXTREME <nominal> count <verb_phrase>?", "the? EXTREME <nominal> <verb_phrase>?")
def _extreme_count(c: Context, word: Token, subject: Phrase, predicate: Predicate | None) -> Quantity:
    if word.kind == "SUPERLATIVE" and word.value[0] != "volume":
        raise unreadable(f"“{word.text}” does not fit a number of objects.")
    in_frame = p.Count(members(subject, predicate or PRESENT, Scope(now=True))[0])
    return lambda scope: p.OverTime(_pick(word), in_frame, scope.period())


# Measures


def measured(
    c: Context,
    name: p.MeasureName,
    subject: Phrase,
    to: Phrase | None,
    extreme: p.Reduction | None = None,
    *,
    ever: bool = False,
) -> Quantity:
    """The measure of one object, or its extreme over several objects, over time, or both."""
    if to is not None and name not in p.RELATIVE_MEASURES:
        raise unreadable(f"{name.capitalize()} is not measured from another object.")
    if to is not None and (
        subject.fixed is p.EGO or (subject.is_single and to.fixed is not p.EGO and not subject.ranking)
    ):
        subject, to = to, subject
    if name in p.RELATIVE_MEASURES and subject.fixed is p.EGO and (to is None or to.fixed is p.EGO):
        raise unreadable(f"Say which object the {name} is to.")
    measure = p.Measure(name, p.EGO if to is None else to.reference())
    ranking = subject.ranking
    if ranking and to and not to.ranking and ranking.by == p.Measure("distance") != measure and name == "distance":
        # "From the bus to the nearest car": nearest to the bus, or to the ego?
        ranking = c.either(ranking._replace(by=measure), ranking)
        subject = replace(subject, ranking=ranking)
    if ranking and ranking.by == measure and ranking.place == ranking.count == 1 and extreme in (None, ranking.pick):
        # The distance of the nearest car is the least distance of any car, also where two cars tie.
        if not ever or c.either(True, False):
            subject, extreme = (
                replace(subject, ranking=None, determiner="any"),
                "min" if ranking.pick == "min" else "max",
            )

    def under(scope: Scope) -> p.Number:
        if subject.is_single or (subject.determiner == "bare" and not subject.plural and not extreme):
            value = p.Of(subject.one(), measure)
            span = scope.plain_frames(whole_by_default=bool(extreme))
            if span is not None and not extreme and name not in _SIZES:
                scope.only_one_frame()
            return value if span is None else p.OverTime(extreme or "mean", value, span)
        if extreme is None or subject.determiner in ("no", "number"):
            raise unreadable(f"Ask for the {name} of one object, or for the minimum, maximum or mean of several.")
        value = p.Of(subject.select(), measure, extreme)
        span = scope.plain_frames(whole_by_default=ever or (scope.in_scene and not ranking))
        return value if span is None else p.OverTime(extreme, value, span)

    return under


rule("extreme", "EXTREME|SUPERLATIVE")(lambda c, word: word)
alias("belonging", "of|for|by|among|between <np>")
rule("reached", "that? <np> do|have? get|MOVE|go|be away? <origin>?")(lambda c, subject, verb, to: (subject, to))


def _named_measure(c: Context, word: Token | None, name: Token, subject: Phrase, to: Phrase | None = None) -> Quantity:
    if name.value in ("distance", "closing speed") or to is None or name.value == "time to collision":
        ever = word is not None and word.text in ("top", "peak")
        return measured(c, name.value, subject, to, _pick(word) if word else None, ever=ever)
    raise unreadable(f"{name.value.capitalize()} is not measured from another object.")


rule(
    "quantity",
    "the? <extreme>? MEASURE of|for|to|from|with <np>",
    "the? <extreme>? MEASURE of|from|for <np> to|from|with <np>",
    "the? <extreme>? MEASURE between <np> and <np>",
)(_named_measure)
rule("quantity", "<owner> <extreme>? MEASURE <distance_from>?")(
    lambda c, who, word, name, to: _named_measure(c, word, name, who, to)
)
rule("quantity", "<np> <extreme>? MEASURE <distance_from>?", cost=0.3)(
    lambda c, who, word, name, to: _named_measure(c, word, name, who, to)
)
rule("quantity", "the? EXTREME <np> MEASURE")(lambda c, word, who, name: _named_measure(c, word, name, who))
rule("quantity", "the? EXTREME MEASURE", cost=0.5)(lambda c, word, name: _unowned(name))
rule("quantity", "the? <extreme> MEASURE <reached>")(
    lambda c, word, name, who: measured(c, name.value, *who, _pick(word), ever=True)
)
rule("quantity", "the? SUPERLATIVE <reached>")(
    lambda c, word, who: measured(c, word.value[0], *who, _pick(word), ever=True)
)
rule(
    "quantity",
    "the? closest_approach of|by|to|with|from <np> <distance_from>?",
    "the? closest_approach between <np> and <np>",
)(lambda c, subject, to: measured(c, "distance", subject, to, "min", ever=True))
rule("quantity", "<np> 's? closest_approach <distance_from>?", "<owner> closest_approach <distance_from>?")(
    lambda c, subject, to: measured(c, "distance", subject, to, "min", ever=True)
)


def _unowned(name: Token) -> Quantity:
    raise unreadable(f"Say whose {name.text}: mine, or an object's.")


rule("how", "HOW")(lambda c, word: word.value)
rule("how", "how_far away?")(lambda c: ("distance", "max"))
rule("how", "what MEASURE", "at what MEASURE")(lambda c, word: (word.value, "max"))
rule("goes", "be? MOVE")(lambda c, _: True)
alias("goes", "be? go|doing", "be", "be? away", "away be", "be? at", "have")


@rule("how", "many UNIT away?")
def _how_many_units(c: Context, unit: Token) -> tuple[str, str]:
    c.scope.unit = unit.value
    return "speed" if UNITS[unit.value][0] == MEASURE_UNITS["speed"] else "distance", "max"


@rule("question", "<how> <origin>? <auxiliary>? <np> <goes>? <origin>?", cost=0.01)
def _how(
    c: Context, how: tuple[Any, Any], before: Phrase | None, _: Any, subject: Phrase, __: Any, after: Phrase | None
) -> Question:
    if before and after:
        raise unreadable("The distance is measured from two different objects.")
    plain = measured(c, how[0], subject, before or after)
    if how == ("distance", "max") or not c.scope.frames():
        return plain
    # "How fast do I go during the clip?" asks for the top speed, and "how close" for the least distance.
    return plain if subject.ranking else measured(c, how[0], subject, before or after, c.either(how[1], "mean"))


rule("question", "<how> to <np>")(lambda c, how, subject: measured(c, how[0], subject, None))
rule("question", "<np> <how>")(lambda c, subject, how: measured(c, how[0], subject, None))
rule("question", "<how> be it from <np> to <np>")(lambda c, how, first, second: measured(c, how[0], first, second))
rule("question", "<how> be it to <np>")(lambda c, how, subject: measured(c, how[0], subject, None))
rule("question", "<how> apart be? <np> and <np>", "<how> be <np> and <np> apart")(
    lambda c, how, first, second: measured(c, how[0], first, second)
)
rule("question", "<how> <auxiliary>? <np> <goes>? on EXTREME", "<how> <auxiliary>? <np> <goes>? at EXTREME")(
    lambda c, how, _, subject, __, word: measured(c, how[0], subject, None, word.value)
)


@rule("question", "<how> <origin>? <auxiliary>? <np> get away? <origin>?")
def _how_much_at_most(
    c: Context, how: tuple[Any, Any], before: Phrase | None, _: Any, subject: Phrase, after: Phrase | None
) -> Question:
    if how[0] == "distance" and subject.fixed is p.EGO and not (before or after):
        return _travelled(c, subject)
    return measured(c, how[0], subject, before or after, how[1], ever=True)


@rule("question", "how_far <direction> be <np>")
def _how_far_that_way(c: Context, direction: Predicate, subject: Phrase) -> Question:
    if type(direction.condition) is not p.InDirection or direction.condition.direction not in ("front", "back"):
        raise unreadable("Distances run centre to centre, not along one axis. Ask “how far is …”.")
    origin = Phrase(fixed=direction.condition.of)
    return measured(c, "distance", modified(c, subject, [direction]), None if origin.fixed is p.EGO else origin)


rule("question", "how_long be <np>", "how_long <np> be", cost=0.2)(
    lambda c, subject: measured(c, "length", subject, None)
)
rule("question", "<how> be <np> CLOSING EGO?", cost=-0.1)(
    lambda c, how, subject, word, _: _how_fast_closing(c, how, subject, word)
)


def _how_fast_closing(c: Context, how: tuple[Any, Any], subject: Phrase, word: Token) -> Question:
    if how[0] != "speed" or word.value < 0:
        raise unreadable("Ask for the closing speed, which is negative for something that moves away.")
    return measured(c, "closing speed", subject, None)


# Distance travelled


def _travelled(c: Context, subject: Phrase) -> Quantity:
    return lambda scope: p.Travelled(subject.one(), scope.period())


alias("travels", "go|cover")
rule("travels", "MOVE")(lambda c, _: True)


@rule("question", "<how> do|have <np> have? <travels>", "<how> <subject_that_travels>", cost=-0.1)
def _how_far_travelled(c: Context, how: tuple[Any, Any], subject: Phrase, _: Any = None) -> Question:
    if how[0] != "distance":
        return _how(c, how, None, None, subject, None, None)
    if "have" in c.kinds and c.scope.span is None and c.scope.moment is None:
        # "How far have we driven?": up to this frame, or in the whole recording?
        c.scope.span = c.either(p.Span(last=p.NOW), p.WHOLE_SCENE) if not (c.scope.total or c.scope.in_scene) else None
    return _travelled(c, subject)


rule("subject_that_travels", "<np> have? <travels>")(lambda c, subject, _: subject)


@rule(
    "quantity",
    "the? MEASURE <travels> by? <np>?",
    "the? <travelled_distance> by|of|for <np>",
)
def _distance_travelled(c: Context, *parts: Any) -> Quantity:
    if isinstance(parts[0], Token) and parts[0].value != "distance":
        raise unreadable(f"“{parts[0].text}” is not something that is travelled.")
    return _travelled(c, parts[-1] or EGO_PHRASE)


rule("travelled_distance", "<travels> MEASURE", "path MEASURE")(lambda c, *parts: parts[-1])
rule("quantity", "the? MEASURE that? <subject_that_travels>")(_distance_travelled)
rule("quantity", "<owner> MEASURE <travels>", "<np> MEASURE <travels>")(
    lambda c, who, name, _: _distance_travelled(c, name, who)
)
rule("quantity", "<owner> <travelled_distance>", "<np> <travelled_distance>")(
    lambda c, who, name: _distance_travelled(c, name, who)
)

# Times

rule("ordinal_claim", "<claim>")(lambda c, said: (None, said))
rule("ordinal_claim", "<claim> =first|last")(lambda c, said, which: (which.kind, said))
rule("ordinal_claim", "<auxiliary>? <np> be? =first|last be? <predicate>")(
    lambda c, _, subject, which, predicate: (which.kind, claim(c, subject, predicate))
)
rule("ordinal_claim", "<auxiliary> the =first|last <nominal> <predicate>")(
    lambda c, _, which, subject, predicate: _first_of_kind(c, which, subject, predicate)
)
rule("ordinal_claim", "do|have? EGO =first|last see|appear <np>", "be there =first|last <np>")(
    lambda c, *parts: (parts[-2].kind, claim(c, parts[-1], None))
)


def _first_of_kind(c: Context, which: Token, subject: Phrase, predicate: Predicate) -> tuple[str, Claim]:
    if which.kind == "last":
        raise unreadable("Ask when one is last seen, or name the object.")
    return "first", claim(c, replace(subject, determiner="any"), predicate)


@rule("frame_where", "<ordinal_claim>", cost=0.01)
def _frame_where(c: Context, said: tuple[str | None, Claim]) -> Callable[[Scope], p.Timing]:
    what: Any = "last frame" if said[0] == "last" else "first frame"
    return lambda scope: p.Timing(what, said[1].in_frame, scope.period())


@rule(
    "frame_where",
    "<auxiliary>? <np> be|get? at? the|its|my? SUPERLATIVE <origin>?",
    "<auxiliary>? <np> be? <travels> the? SUPERLATIVE <origin>?",
    cost=-0.2,
)
def _frame_of_extreme(c: Context, _: Any, subject: Phrase, *rest: Any) -> Quantity:
    word, to = rest[-2:]
    extreme = None if subject.is_single else word.value[1]
    in_frame = measured(c, word.value[0], subject, to, extreme)(Scope())
    return lambda scope: p.PeakFrame(word.value[1], in_frame, scope.period())


@rule("frame_where", "<exists> the MOST <nominal>", "have|be the MOST <nominal> visible?", cost=-0.2)
def _frame_of_most(c: Context, *parts: Any) -> Quantity:
    word, subject = parts[-2:]
    return lambda scope: p.PeakFrame(word.value, p.Count(subject.select()), scope.period())


@rule("frame_where", "be <quantity> the? EXTREME|SUPERLATIVE", cost=-0.2)
def _frame_of_peak(c: Context, quantity: Quantity, word: Token) -> Quantity:
    if _pick(word) == "mean":
        raise unreadable("No one frame has the average.")
    return lambda scope: p.PeakFrame("min" if _pick(word) == "min" else "max", quantity(Scope()), scope.period())


alias("question", "when <frame_where>", "in|at|on? which|what frame <frame_where> in|at?")
alias("in_which", "where|when|that", "in|at which")


@rule(
    "question",
    "<what_is>? the? =first|last frame|time <in_which>? <claim>",
    "when be the =first|last frame|time <in_which>? <claim>",
)
def _first_frame(c: Context, *parts: Any) -> Question:
    return _frame_where(c, (parts[-3].kind, parts[-1]))


@rule("question", "<what_is>? the? =first|last frame with|have <np>")
def _first_frame_with(c: Context, _: Any, which: Token, subject: Phrase) -> Question:
    return _frame_where(c, (which.kind, claim(c, subject, None)))


rule("question", "what_time <frame_where>")(
    lambda c, frame: lambda scope: p.SecondsBetween(p.START, p.Moment(frame(scope)))
)
rule("question", "how_long be? it? until|before <frame_where>")(
    lambda c, frame: lambda scope: p.SecondsBetween(p.NOW, p.Moment(frame(scope.during(first=p.NOW))))
)


def _timed(what: Any, said: Claim) -> Question:
    return lambda scope: p.Timing(what, said.in_frame, scope.period())


rule("question", "how_long <claim> for?")(lambda c, said: _timed("duration", said))
alias("frames_counted", "in|for? many frame", "the many frame")
rule("question", "<what_is>? <frames_counted> <in_which>? <claim> in|for?")(
    lambda c, *parts: _timed("frame count", parts[-1])
)
rule("question", "<frames_counted> have|with|list <np>")(
    lambda c, _, subject: _timed("frame count", claim(c, subject, None))
)


@rule("question", "how_often <claim>")
def _how_often(c: Context, said: Claim) -> Question:
    if said.subject is None or not said.subject.is_single:
        raise unreadable("Ask how many objects do it, or how often one object does.")
    return _timed("occasions", said)


def _of_recording(what: Any) -> Question:
    def under(scope: Scope) -> p.Number:
        if what == "duration" and not (scope.in_scene or scope.span):
            raise unreadable("Say how long what is.")
        return p.Timing(what, span=scope.period())

    return under


rule("question", "how_long be", "how_long do last", "<what_is>? the? duration be?")(
    lambda c, *_: _of_recording("duration")
)
rule("question", "<what_is>? <frames_counted> be|do? there|have|SIZE? be?")(lambda c, *_: _of_recording("frame count"))
