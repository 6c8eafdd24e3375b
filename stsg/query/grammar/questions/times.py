"""Questions that ask when, for how long, or how often."""

from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import EGO_PHRASE, Context, Phrase, Predicate, Quantity, Question
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import Bound, bounded, ends
from stsg.query.grammar.phrases.determiners import definite
from stsg.query.grammar.phrases.nouns import extreme_of, modified, ranking
from stsg.query.grammar.phrases.sequences import as_state
from stsg.query.grammar.phrases.verbs import collides, event
from stsg.query.grammar.questions.claims import THIS_FRAME, Claim, choice, claim, of_frames
from stsg.query.grammar.questions.measuring import measured
from stsg.query.grammar.scope import SO_FAR, Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import ROAD_USERS
from stsg.query.words.registry import find
from stsg.scene.taxonomy import EGO, VEHICLES

FrameWhere = Callable[[Scope], p.Timing | p.PeakFrame]

# The frame in which something happens


@rule("frame_where", "<claim> =first|last?", cost=0.01)
def _frame_where(c: Context, said: Claim, which: Token | None) -> FrameWhere:
    is_last = which is not None and which.kind == "last"
    # "When did I last stop?" may look back from now, or over the whole scene.
    looks_back = is_last and c.scope.tense == "past" and not c.scope.span and c.either(True, False)
    holds = said.in_frame
    match holds:
        case p.Every(p.Select() as some, p.OnMap(how="entering" | "leaving") as deed) if not c.searching:
            # They have all left once the last one has.
            holds, is_last = p.Exists(replace(some, where=(*some.where, deed))), True
    return lambda scope: p.Timing(
        "last frame" if is_last else "first frame", holds, SO_FAR if looks_back else scope.period()
    )


@rule("ordered_clause", "[auxiliary]? <np> be|do? =first|last|next be? <predicate>")
def _ordered(c: Context, subject: Phrase, which: Token, predicate: Predicate | None = None) -> FrameWhere:
    if which.kind == "next" and c.scope.tense != "future":
        raise unreadable("Ask “when will …”.")
    return _frame_where(c, claim(c, subject, predicate), which)


alias("frame_where", "<ordered_clause>")
rule("frame_where", "do|have? ego =first|last see|appear <np>", "be there =first|last <np>")(
    lambda c, which, subject: _ordered(c, subject, which)
)


@rule("frame_where", "[auxiliary]? the =first <nominal> <predicate>", "[ego_sees] the =first <nominal> <predicate>?")
def _first_of_kind(c: Context, which: Token, subject: Phrase, predicate: Predicate | None) -> FrameWhere:
    return _ordered(c, replace(subject, determiner="any"), which, predicate)


def _peak(word: Token, in_frame: p.Number) -> FrameWhere:
    pick = extreme_of(word)
    if pick == "mean":
        raise unreadable("No one frame has the average.")
    return lambda scope: p.PeakFrame("min" if pick == "min" else "max", in_frame, scope.period())


@rule("frame_where", "[auxiliary]? <np> be|get? [travels]? at? the|its|my? SUPERLATIVE <origin>?", cost=-0.2)
def _frame_of_extreme(c: Context, subject: Phrase, word: Token, to: Phrase | None) -> FrameWhere:
    return _frame_of_measure(c, subject, word, Token("MEASURE", word.value[0], ""), to)


@rule(
    "frame_where", "[auxiliary]? <np> be|get|have? at? the|its|my|their? <extreme> MEASURE <distance_from>?", cost=-0.2
)
def _frame_of_measure(c: Context, subject: Phrase, word: Token, name: Token, to: Phrase | None) -> FrameWhere:
    is_one = subject.is_single and (to is None or to.is_single)
    return _peak(word, measured(c, name.value, subject, to, None if is_one else extreme_of(word))(THIS_FRAME))


@rule("frame_where", "[exists] the? MOST <nominal>", "be|with the? MOST <nominal>", cost=-0.2)
@rule(
    "frame_where",
    "[exists] the? EXTREME|SUPERLATIVE many <nominal>",
    "[exists] the? EXTREME <nominal> count",
    cost=-0.2,
)
def frame_of_most(c: Context, word: Token, subject: Phrase) -> FrameWhere:
    return _peak(word, p.Count(subject.select()))


rule("frame_where", "be|do? <number> be|get? at? the|its|a? EXTREME|SUPERLATIVE", cost=-0.2)(
    lambda c, quantity, word: _peak(word, quantity(THIS_FRAME))
)

alias("in_which", "where|when|that", "in|at which")
alias(
    "which_frame",
    "when",
    "in|at|on|during|between? which|what frame",
    "[what_is]? the frame [in_which]",
    "frame [in_which]",
)


def _is_of_a_vacancy(c: Context, frame: FrameWhere) -> bool:
    """A crossing is clear before anyone comes, so the first frame in which it is would mislead."""
    says_so = "clear" in c.kinds or any(token.text in ("nobody", "no one") for token in c.tokens)
    if not (says_so and c.convention.everyday and c.kinds.isdisjoint(("first", "last"))):
        return False
    return type(found := frame(Scope())) is p.Timing and type(found.condition) is p.Not


@rule("question", "[which_frame] <frame_where> in|at?")
def _which_frames(c: Context, frame: FrameWhere) -> Question:
    if not (
        _is_of_a_vacancy(c, frame) or any(token.kind == "frame" and token.text.endswith("s") for token in c.tokens)
    ):
        return frame

    def under(scope: Scope) -> p.Program:
        found = frame(scope)
        is_any = type(found) is p.Timing and c.kinds.isdisjoint(("first", "last"))
        return (
            p.Frames(found.condition, found.span) if type(found) is p.Timing and found.condition and is_any else found
        )

    return under


alias(
    "question",
    "<ordered_clause> when?",
    "<ordered_clause> in|at? which|what? frame",
    "frame <frame_where>",
    cost=0.1,
)
rule(
    "question",
    "[what_is]? the? =first|last|final frame|time [in_which]? <claim> in?",
    "when be the =first|last frame|time [in_which]? <claim>",
)(lambda c, which, said: _frame_where(c, said, Token("first" if which.kind == "first" else "last", None, "")))
rule(
    "question",
    "[what_is]? the? =first|last frame that? with|have|list <np>",
    "[what_is]? the? =first|last frame? of? appearance of <np>",
)(lambda c, which, subject: _ordered(c, subject, which))
rule("question", "[what_is]? the? =first|last frame with <np> <predicate>", cost=0.2)(
    lambda c, which, subject, said: _ordered(c, subject, which, said)
)


@rule("question", "what_time <frame_where>")
def _what_time(c: Context, frame: FrameWhere) -> Quantity:
    def under(scope: Scope) -> p.Number:
        found = frame(scope)
        if type(found) is p.Timing and type(free := found.condition) is p.Not and _is_of_a_vacancy(c, frame):
            found = replace(found, condition=ends(free.condition))
        return p.SecondsBetween(p.START, p.Moment(found))

    return under


rule("question", "how_long be? it? until|before <frame_where>", "how_soon <frame_where>", cost=0.1)(
    lambda c, frame: lambda scope: p.SecondsBetween(p.NOW, p.Moment(frame(scope.during(first=p.NOW))))
)


@rule("question", "how_long <ordered_clause>", cost=-0.1)
def _how_long_from_now(c: Context, frame: FrameWhere) -> Quantity:
    """ "How many seconds from now will I first be near a bus?" """
    if c.scope.span != p.Span(p.NOW):
        raise unreadable("Ask “how long until …”, or “at what time …”.")
    return lambda scope: p.SecondsBetween(p.NOW, p.Moment(frame(scope)))


@rule(
    "question",
    "how_long ago <frame_where>",
    "how_long be|have? it? be? since <frame_where>",
    "how_long have [passed] since <frame_where>",
    cost=-0.2,
)
def _how_long_ago(c: Context, frame: FrameWhere) -> Quantity:
    def under(scope: Scope) -> p.Number:
        found = frame(replace(scope, span=SO_FAR))
        if type(found) is p.Timing and "first" not in c.kinds and c.either(True, False):
            found = replace(found, what="last frame")
        return p.SecondsBetween(p.Moment(found), p.NOW)

    return under


alias("passed", "RELATION")
rule("question", "what_time be it", "[what_is] the time")(lambda c: lambda scope: p.SecondsBetween(p.START, p.NOW))
rule("question", "[which] frame be the|it?", "[which] frame be ego in|at|on", "[what_is] the frame")(
    lambda c: lambda scope: p.Timing("first frame", span=p.Span(p.NOW, p.NOW))
)

# Which came first


rule("first_one", "the first <nominal>")(lambda c, subject: replace(subject, determiner="any"))


def _first_seen(c: Context, subject: Phrase, predicate: Predicate | None) -> p.Timing:
    return p.Timing("first frame", claim(c, subject, predicate).in_frame)


@rule("clause", "[auxiliary] <first_one> <predicate> =before|after <first_one> do?", cost=-0.1)
@rule("clause", "[auxiliary] <np> first? <predicate> =before|after <np> do|be?", cost=-0.9)
def _happens_before(c: Context, first: Phrase, predicate: Predicate, word: Token, second: Phrase) -> Claim:
    if second.determiner == "the" and second.plural:
        raise unreadable(f"Say what the {second.text} do, as in “{word.text} I pass them”.")
    frames = [_first_seen(c, phrase, predicate) for phrase in (first, second)]
    earlier = p.Compare(frames[0], "<" if word.kind == "before" else ">", frames[1])
    if c.scope.plain_frames() not in (None, p.WHOLE_SCENE):
        raise unreadable("Which came first is asked of the whole scene.")
    return Claim(earlier, lambda scope: earlier)


@rule(
    "clause",
    "that <verb_phrase> first <np> or <np>",
    "[which] <verb_phrase> first <np> or <np>",
    "[which] <predicate> first <np> or <np>",
    cost=-0.5,
)
def _which_first(c: Context, predicate: Predicate, first: Phrase, second: Phrase) -> Claim:
    def leads(one: Phrase, other: Phrase) -> Claim:
        does, rival_does = (p.Ever(claim(c, each, predicate).in_frame) for each in (one, other))
        earlier = _happens_before(c, one, predicate, Token("before", None, ""), other).in_frame
        is_first = p.And((does, p.Or((p.Not(rival_does), earlier))))
        return Claim(is_first, lambda scope: is_first)

    return choice((first.text, leads(first, second)), (second.text, leads(second, first)))


# How long and how often


def lasting_part(said: Claim) -> p.Condition:
    """What happens in an instant has no duration, and "0 s" would mislead."""

    def lasts(node: p.Node) -> p.Node:
        is_any_lane_change = type(node) is p.Event and node.name == "changes lane"
        return p.Event("mid lane change") if is_any_lane_change else as_state(node)

    condition = p.rewritten(said.in_frame, lasts)
    inner = condition.condition if type(condition) is p.Every else condition
    if type(inner) is p.Event and find("predicate", inner.name).under_way_s:
        raise unreadable("That is placed at an instant, so it has no duration. Ask when it happens.")
    return condition


def _timed(what: Literal["frame count", "duration", "stretch", "occasions"], said: Claim | None) -> Quantity:
    def under(scope: Scope) -> p.Number:
        span = scope.period()
        if said is None and not (isinstance(span.first.base, str) and isinstance(span.last.base, str)):
            raise unreadable("Ask in which frame that happens, or how long it is until then.")
        return p.Timing(what, said and (said.in_frame if what == "occasions" else lasting_part(said)), span)

    return under


alias("frames_counted", "in|for|during? the? many frame", "count the? frame", "the? frame count")


@rule("question", "how_long <claim> for?", "[what_is]? the? duration|time for|during? which|that? <claim>")
def _how_long(c: Context, said: Claim) -> Quantity:
    match said.in_frame:
        case p.Every(one, p.Then(first, second)) if not c.kinds.isdisjoint(("before", "until")):
            # "How long does it wait before moving?" is about the wait.
            last = p.Moment(p.Timing("first frame", p.Every(one, p.Then(first, second))))
            return lambda scope: _timed("duration", of_frames(p.Every(one, first)))(scope.during(last=last))
    # "How long have I been stopped?" may be about this very stretch, or about all so far.
    is_this_stretch = c.scope.tense == "perfect" and not c.scope.total and c.says_been and c.either(True, False)
    return _timed("stretch" if is_this_stretch else "duration", said)


@rule("question", "[what_is]? the? SUPERLATIVE time|stretch|duration for? [in_which]? <claim> for?", cost=0.3)
@rule("question", "[what_is] the SUPERLATIVE that? <claim> for", cost=0.3)
def _longest(c: Context, word: Token, said: Claim) -> Quantity:
    if word.text != "longest":
        raise unreadable("Of stretches of time, ask for the longest.")
    return lambda scope: p.OverTime("max", _timed("stretch", said)(scope), scope.period())


rule("question", "UNIT that|for? <claim>")(lambda c, unit, said: _for_seconds(c, unit, said))
rule("question", "<claim> for? how_long")(lambda c, said: _timed("duration", said))
rule("question", "<claim> [frames_counted]")(lambda c, said: _timed("frame count", said))
rule("question", "frame <claim> many|count")(lambda c, said: _timed("frame count", said))
rule("question", "how_long do? <np> spend <predicate>")(lambda c, who, said: _timed("duration", claim(c, who, said)))
rule("question", "[what_is]? [frames_counted] be? there? [in_which]? <claim> in|for?")(
    lambda c, said: _timed("frame count", said)
)
rule("question", "[what_is]? [frames_counted] that? with|list <np>", "frame with <np> many|count?")(
    lambda c, subject: _timed("frame count", claim(c, subject, existential=True))
)


rule("question", "how_long be the <head> SUPERLATIVE <origin>", cost=-0.3)(
    lambda c, head, word, to: measured(
        c, "length", definite(c, modified(c, head, [Predicate(ranking=ranking(c, word, to))]))
    )
)


@rule("question", "how_long be the SUPERLATIVE? <head> <direction>", cost=-0.2)
def _length_or_duration(c: Context, word: Token | None, head: Phrase, direction: Predicate) -> Quantity:
    """ "How long is the bus behind me?" """
    subject, scope = replace(head, determiner="the", ranking=ranking(c, word) if word else None), c.scope
    is_about_size = word is not None and word.value[0] in ("length", "shortness")
    if not is_about_size and (
        c.tokens[0].text.startswith("for ")
        or scope.unit in ("s", "min")
        or scope.in_scene
        or (scope.tense and not scope.unit)
        or scope.span
        or scope.total
        or (not scope.unit and c.either(False, True))
    ):
        return _timed("duration", claim(c, subject, direction))
    return measured(c, "length", modified(c, subject, [direction]))


@rule("question", "how_long be the SUPERLATIVE <head> <predicate>", cost=-0.15)
def _length_of_the_longest(c: Context, word: Token, head: Phrase, said: Predicate) -> Quantity:
    subject = replace(head, determiner="the", ranking=ranking(c, word))
    if word.value[0] in ("length", "shortness"):
        return measured(c, "length", modified(c, subject, [said]))
    return _how_long(c, claim(c, subject, said))


def _for_seconds(c: Context, unit: Token, said: Claim) -> Quantity:
    c.scope.unit = unit.value
    return _timed("duration", said)


@rule("question", "how_often <claim>")
def _how_often(c: Context, said: Claim) -> Quantity:
    match said.in_frame:
        case p.Exists(p.Select(where=(_, *_)) as doers) if not said.about_one:
            return lambda scope: p.Count(doers, scope.period(), "occasions")
    if not (said.about_one or type(said.in_frame) is p.Compare):
        raise unreadable("Ask how many objects do it, or how often one object does.")
    return _timed("occasions", said)


rule("so_often", "<how_many> moments")(lambda c, bound: bound)
rule("so_often", "<comparison>? TIMES")(lambda c, comparison, word: ((comparison or c.either(">=", "=="), word.value),))


@rule("clause", "<clause_head> <so_often>", cost=0.3)
def _happens_so_often(c: Context, said: Claim, bound: Bound) -> Claim:
    if not said.about_one or bound[0][1] < 1:
        raise unreadable("Ask how often one object does it.")
    return Claim(
        bounded(_timed("occasions", said)(Scope()), bound), lambda at: bounded(_timed("occasions", said)(at), bound)
    )


@rule("clause", "<clause_head> TWO_MOMENTS", cost=0.3)
def _at_two_moments(c: Context, said: Claim, word: Token) -> Claim:
    """ "Was I moving in frame 3 or in frame 8?" """
    if not said.about_one or c.scope.span or c.scope.moment or c.scope.how_often:
        raise unreadable("Give each time its own clause, as in “is a car ahead now, and is one ahead in frame 3?”")
    *moments, denied = word.value
    first, second = (p.Ever(said.in_frame, p.Span(moment, moment)) for moment in moments)
    both = p.Or((first, second)) if denied is None else p.And((first, p.Not(second) if denied else second))
    return Claim(both, lambda scope: both)


@rule("question", "many DEED [auxiliary] <np> MAKE", "many DEED by <np>")
def _how_many_deeds(c: Context, deed: Token, doer: Phrase, *_: Token) -> Quantity:
    return _how_often(c, claim(c, doer, event(c, deed)))


rule("clause", "[exists] a|any? collision|collide between|among any|NUM? <nominal>")(
    lambda c, _, kind: claim(c, replace(kind, determiner="any"), collides(c, replace(kind, determiner="any")))
)
rule("clause", "[exists] a|any? collision|collide with <np>")(lambda c, other: claim(c, EGO_PHRASE, collides(c, other)))
rule("clause", "[exists] a|any? DEED by ego", cost=-0.2)(lambda c, deed: claim(c, EGO_PHRASE, event(c, deed)))
rule("clause", "[exists] a|any? collision|collide", "any collision|collide")(
    lambda c: claim(c, EGO_PHRASE, collides(c))
)


@rule("question", "[what_is]? [counted] DEED [happen]?")
def _how_many_in_all(c: Context, deed: Token) -> Quantity:
    return lambda scope: p.Count(doers_of(c, deed), scope.period(), "occasions")


def doers_of(c: Context, deed: Token) -> p.Select:
    word = find("predicate", deed.value.name)
    includes_ego = not (word.between_two and word.implies == "ego")
    return p.Select(
        (*(word.classes or (VEHICLES if word.driving else ROAD_USERS)), *[EGO] * includes_ego),
        (event(c, deed).needed(),),
    )


alias("happen", "be|have there? be?", "happen")


@rule("clause", "[exists] a|any? DEED <direction>", cost=0.1)
def _is_there_one_there(c: Context, deed: Token, place: Predicate) -> Claim:
    doers = doers_of(c, deed)
    there = replace(
        doers, classes=tuple(name for name in doers.classes if name != EGO), where=(*doers.where, place.needed())
    )
    return of_frames(p.Exists(there), happening="queue" not in deed.value.name)


rule("clause", "[exists]? a|any? DEED or a|any? DEED")(
    lambda c, *deeds: of_frames(p.Or(tuple(p.Exists(doers_of(c, deed)) for deed in deeds)), happening=True)
)
rule("clause", "[exists] a|any? DEED", "[auxiliary]? a|any? DEED happen", "any DEED")(
    lambda c, deed: of_frames(p.Exists(doers_of(c, deed)), happening="queue" not in deed.value.name)
)


@rule("question", "how_long [size_word]? be?", "how_long do last|go", "[what_is]? the? duration be?")
def _scene_duration(c: Context) -> Quantity:
    if not (c.scope.in_scene or c.scope.span):
        raise unreadable("Say how long what is.")
    return _timed("duration", None)


rule("question", "how_long be there", "how_long RELATION", cost=0.2)(lambda c, *_: _scene_duration(c))
alias("size_word", "SIZE")
rule("question", "[what_is]? [frames_counted] [size_word]? be|do? there|have? be?")(
    lambda c: _timed("frame count", None)
)
