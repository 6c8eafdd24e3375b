"""Questions that tie a measure or a claim to the moment at which something happens."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import EGO_PHRASE, Context, Phrase, Predicate, Quantity, Question
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import becomes
from stsg.query.grammar.phrases.limits import Range
from stsg.query.grammar.phrases.nouns import extreme_of, modified
from stsg.query.grammar.phrases.verbs import event
from stsg.query.grammar.questions.claims import THIS_FRAME, Claim, choice, claim, of_frames
from stsg.query.grammar.questions.comparisons import within_limit
from stsg.query.grammar.questions.measuring import How, measured
from stsg.query.grammar.questions.times import FrameWhere, doers_of, frame_of_most, lasting_part
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import ROAD_USERS, Noun
from stsg.query.halt import Halt
from stsg.query.words.registry import find

_ANY_ROAD_USER = Phrase((Noun(ROAD_USERS),), determiner="any")


def under_bounds(question: Question, scope: Scope, **bounds: Any) -> p.Program:
    """Some questions are about one frame whatever the scope, and must not pass over "before I turn"."""
    program = question(scope.during(**bounds))
    if not set(bounds.values()) <= set(p.walk(program)):
        raise unreadable("That is asked of one frame. Name it, or say “when …”.")
    return program


def at_frame(question: Question, base: p.Timing | p.PeakFrame, scope: Scope) -> p.At:
    if scope.during().how_often:
        raise unreadable("The question names two different times.")
    return p.At(p.Moment(base), question(replace(scope, moment=p.Moment(base), span=None, tense=None)))


def _is_instant(node: p.Node) -> bool:
    is_passage = type(node) is p.OnMap and node.how in ("entering", "leaving")
    return (
        is_passage or type(node) is p.Then or (type(node) is p.Event and find("predicate", node.name).under_way_s > 0)
    )


def _goes_on(c: Context) -> bool:
    return any(token.kind in ("MOVE", "go", "RELATION") and token.text.endswith("ing") for token in c.tokens)


@rule("sentence", "<question> when|as <frame_where>", cost=0.3)
def _when(c: Context, question: Question, frame: FrameWhere) -> Question:
    """ "When I am stopped" is a stretch of time; "when I stop" and "when the bus first appears" are moments."""
    base = frame(Scope())
    is_moment = not c.kinds.isdisjoint(("first", "last", "appear")) or any(map(_is_instant, p.walk(base)))
    is_moment |= any(type(node) is p.OnMap and node.how == "through" for node in p.walk(base)) and not _goes_on(c)

    def under(scope: Scope) -> p.Program:
        if type(base) is p.Timing and not is_moment:
            try:
                return under_bounds(question, scope, only_while=base.condition)
            except Halt:
                # One value is asked for, so it is the one at the start.
                pass
        # "The nearest car, when it is last seen" is the one that is nearest now.
        return replace(at_frame(question, base, scope), keep_references=c.refers_back)

    return under


rule("sentence", "<question> where <frame_where>", cost=0.4)(lambda c, *parts: _in_the_frame(c, *parts))


def _in_the_frame(c: Context, question: Question, frame: FrameWhere) -> Question:
    """ "In the frame where…", whose first words have been lifted out as a time."""
    if not c.scope.now:
        raise unreadable("Say “when”, or “in the frame where”.")
    c.scope.now = False
    return lambda scope: at_frame(question, frame(Scope()), scope)


rule("sentence", "<question> that|with have? the? MOST <nominal>", cost=0.4)(
    lambda c, question, word, subject: _in_the_frame(c, question, frame_of_most(c, word, subject))
)
rule("sentence", "when <frame_where> <question>", cost=0.5)(lambda c, frame, question: _when(c, question, frame))


@rule("sentence", "<question> SECONDS =before|after <frame_where>", cost=0.3)
def _so_long_before(c: Context, question: Question, seconds: Token, word: Token, frame: FrameWhere) -> Question:
    moment = p.Moment(frame(Scope()), seconds=seconds.value[0] * (1 if word.kind == "after" else -1))
    return lambda scope: p.At(moment, question(replace(scope, moment=moment, span=None, tense=None)))


@rule("sentence", "<question> in|during|over the SECONDS =before|after <frame_where>", cost=0.3)
def _in_the_seconds(c: Context, question: Question, seconds: Token, word: Token, frame: FrameWhere) -> Question:
    base, sign = frame(Scope()), 1 if word.kind == "after" else -1
    first, last = (p.Moment(base), p.Moment(base, seconds=sign * seconds.value[0]))[::sign]
    return lambda scope: under_bounds(question, scope, first=first, last=last)


rule("frame_where", "<np> shows_up")(
    lambda c, subject: lambda scope: p.Timing("first frame", p.Exists(subject.reference()), scope.period())
)


@rule("frame_where", "do? <number> first? fall <limit>", cost=-0.2)
def _when_it_drops(c: Context, quantity: Quantity, limit: Range) -> FrameWhere:
    """What is low from the start has not dropped."""
    low = within_limit(c, quantity, limit).in_frame
    return lambda scope: p.Timing("first frame", becomes(low), scope.period())


@rule("question", "[when_is] do? the? <extreme> MEASURE <distance_from>? happen?", cost=-0.1)
def _when_is_the_peak(c: Context, word: Token, name: Token, to: Phrase | None) -> Question:
    """ "When does peak jerk occur?" """
    if (pick := extreme_of(word)) == "mean":
        raise unreadable("No one frame has the average.")
    value = measured(c, name.value, EGO_PHRASE, to, None if to is None or to.is_single else pick)(THIS_FRAME)

    def under(scope: Scope) -> p.Number:
        peak = p.PeakFrame(pick, value, scope.period())
        return p.SecondsBetween(p.START, p.Moment(peak)) if "what_time" in c.kinds else peak

    return under


alias("when_is", "when be?", "what_time be?", "in|at which|what frame be?")


@rule("question", "<how> be <number> TREND", cost=-0.1)
def _how_fast_it_shrinks(c: Context, how: How, quantity: Quantity, word: Token) -> Quantity:
    match quantity(THIS_FRAME):
        case p.Of(objects, p.Measure("distance", to) as gap, reduce) if how[0] == "speed" and word.value < 0:
            one = p.The(p.Rank(objects, gap, "min")) if reduce else objects
            c.scope.only_one_frame()
            return lambda scope: p.Of(one, p.Measure("closing speed", to))
    raise unreadable("Ask for the closing speed, or for the acceleration.")


@rule("sentence", "<question> at|in the|its? <extreme> MEASURE <distance_from>?", cost=0.6)
def _at_its_peak(c: Context, question: Question, word: Token, name: Token, to: Phrase | None) -> Question:
    """ "What is my speed at the minimum time to collision?" """
    if (pick := extreme_of(word)) == "mean":
        raise unreadable("No one frame has the average.")
    peak = p.PeakFrame(
        pick, measured(c, name.value, EGO_PHRASE, to, None if to is None or to.is_single else pick)(THIS_FRAME)
    )
    return lambda scope: at_frame(question, peak, scope)


rule("sentence", "<question> at the? closest_approach <distance_from>?", cost=0.3)(
    lambda c, question, to: _at_its_peak(
        c, question, Token("EXTREME", "min", ""), Token("MEASURE", "distance", ""), to or _ANY_ROAD_USER
    )
)


@rule("question", "<how> <origin>? do|be <np> =first? <verb_led>", cost=0.4)
def _how_when_it_does(
    c: Context, how: How, to: Phrase | None, subject: Phrase, _: Token | None, said: Predicate
) -> Question:
    """ "How fast did I enter the junction?" """
    if subject.ranking and not said.happening and said.condition is not None and to is None:
        return measured(c, how[0], modified(c, subject, [said]))
    if not (said.happening and subject.is_single) or how[0] not in ("speed", "distance"):
        raise unreadable("Ask for the measure “when” that happens.")
    if how[0] == "speed" and p.Measure("speed") in p.walk(said.needed()):
        raise unreadable("Ask how long after one thing another happens, or for the acceleration.")
    match said.condition:
        case p.Event(name) if name in ("starts", "stops", "speeds up", "slows down", "brakes hard") and to is None:
            if how != ("speed", "max") or name not in ("speeds up", "slows down") or c.tokens[0].text != "how quickly":
                raise unreadable("Ask for the acceleration or the deceleration.")
            return measured(c, find("predicate", name).degree, subject, None, "max")
        case p.And((p.Event("speeds up" | "slows down" as name), *rest)) if how[0] == "speed" and to is None:
            hardest = measured(c, find("predicate", name).degree, subject, None, "max")
            meanwhile = p.Every(subject.one(), p.all_of(*map(at_length, rest)))
            return lambda scope: hardest(scope.during(only_while=meanwhile))
        case p.Event("passes", p.Select() as others) if how == ("distance", "min") and subject.fixed is p.EGO:
            passed = replace(others, where=(*others.where, p.Related(p.EGO, p.Event("passes", p.OTHER), converse=True)))
            return lambda scope: p.OverTime("min", p.Of(passed, p.Measure("distance"), "min"), scope.period())
        case p.Event(name, other) if how[0] == "distance" and to is None and find("predicate", name).between_two:
            to = Phrase(fixed=other) if isinstance(other, p.SINGLE_OBJECT) else None
    first = p.Timing("first frame", claim(c, subject, said).in_frame)
    return lambda scope: at_frame(measured(c, how[0], subject, to), first, scope)


def at_length(part: p.Condition) -> p.Condition:
    """Pulling away is more than its first instant: it is all the speeding up from rest."""
    is_pulling_away = type(part) is p.Event and part.name == "starts"
    return p.Then(p.Not(p.Event("in motion")), p.Event("speeds up"), 1.0) if is_pulling_away else part


@rule("question", "<how> from|before <which_area> do <np> <verb_led>")
def _how_far_from_area(c: Context, how: How, distance: p.DistanceTo, subject: Phrase, said: Predicate) -> Question:
    if how[0] != "distance":
        raise unreadable(f"Ask for the {how[0]} “when” that happens.")
    first = p.Timing("first frame", claim(c, subject, said).in_frame)
    return lambda scope: at_frame(lambda _: p.Of(subject.one(), distance), first, scope)


@rule("question", "<how> be? <np> be? first appear|visible", "<how> do <np> first appear", cost=-0.1)
def _when_first_seen(c: Context, how: How, subject: Phrase) -> Question:
    first = p.Timing("first frame", p.Exists(subject.reference()))
    return lambda scope: at_frame(measured(c, how[0], subject), first, scope)


@rule("frame_where", "do? the|my? DEED begin|start|happen", cost=0.3)
@rule("frame_where", "<zone>", "the|my EVENT|DEED", "DEED", cost=0.4)
def _when_i_get_to(c: Context, word: Token) -> FrameWhere:
    """ "Before the bend", "after the turn"."""
    if word.kind == "DEED" and find("predicate", word.value.name).between_two and not word.text.startswith("my"):
        return lambda scope: p.Timing("first frame", p.Exists(doers_of(c, word)), scope.period())
    if word.value.name not in ("takes bend", "turns", "turns left", "turns right", "changes lane", "stops", "merges"):
        raise unreadable(f"Say what happens, as in “before I enter {word.text}”.")
    done = p.Every(p.EGO, p.Event(word.value.name))
    return lambda scope: p.Timing("last frame" if "after" in c.kinds else "first frame", done, scope.period())


@rule("clause", "<clause_head> before or after <claim>", cost=-0.1)
def _before_or_after(c: Context, first: Claim, second: Claim) -> Claim:
    _check_happens(c, second.in_frame)
    frames = [p.Timing("first frame", said.in_frame) for said in (first, second)]
    return choice(*[(word, of_frames(p.Compare(frames[0], sign, frames[1]))) for word, sign in _ORDERS])


rule("clause", "[auxiliary] <np> <predicate> before or after <np> do?", cost=-0.2)(
    lambda c, first, said, second: _before_or_after(c, claim(c, first, said), claim(c, second, said))
)


def _check_happens(c: Context, *conditions: p.Condition | None) -> None:
    for each in conditions:
        is_just_there = type(each) is p.Exists and not (type(each.of) is p.Select and each.of.where)
        if is_just_there and c.kinds.isdisjoint(("appear", "visible", "see", "seeing")):
            raise unreadable("Say what each of them does, as in “the bus passes”.")


_ORDERS: tuple[tuple[str, p.Comparison], ...] = (("before", "<"), ("after", ">"))
alias("takes", "MAKE", "last")
rule("clause_head", "[auxiliary] <np> <predicate>")(claim)


@rule("question", "which|what <nominal> do get|hit|collide with|to? ego first", cost=-0.3)
def _who_arrives_first(c: Context, subject: Phrase) -> Question:
    name = "time to reach" if "get" in c.kinds else "time to collision"
    return lambda scope: p.Lookup("name", p.The(p.Rank(subject.select(), p.Measure(name), "min")))


@rule(
    "question", "how_long after <frame_where> do <claim>", "how_long do it [takes]? between <frame_where> and <claim>"
)
@rule("question", "how_long be|RELATION? there? between <frame_where> and <claim>", cost=0.3)
def _time_between(c: Context, *parts: Any) -> Quantity:
    start, second = p.Moment(parts[-2](Scope())), parts[-1]
    _check_happens(c, getattr(start.base, "condition", None), second.in_frame)
    return lambda scope: p.SecondsBetween(start, p.Moment(p.Timing("first frame", second.in_frame, p.Span(start))))


@rule("question", "how_long do it [takes] for? <np> to <verb_led>", "how_long do <np> [takes] to <verb_led>")
def _how_long_it_takes(c: Context, subject: Phrase, said: Predicate) -> Quantity:
    if subject.determiner == "all":
        raise unreadable("Ask it of one object, or how long it is until none is left.")
    if type(said.condition) is p.OnMap and said.condition.how == "leaving":
        # To clear a junction takes as long as one is in it.
        said = Predicate(p.OnMap(said.condition.area))
    elif type(said.condition) is p.Then and said.condition.second == p.Not(said.condition.first):
        said = Predicate(said.condition.first)
    is_an_end = said.text == "reach" or any(type(node) is p.Compare for node in p.walk(said.needed()))
    if said.condition == p.Event("changes lane"):
        said = Predicate(p.Event("mid lane change"))
    if is_an_end or any(map(_is_instant, p.walk(said.needed()))):
        raise unreadable("Say from when, as in “how long after I brake do I stop?”")
    return _once_begun(claim(c, subject, said).in_frame)


@rule(
    "question",
    "[what_is]? the? duration of the|my? DEED",
    "how_long do|be the|my? DEED [takes]?",
    "how_long do the|my EVENT [takes]",
    cost=-0.2,
)
def _deed_duration(c: Context, deed: Token) -> Quantity:
    if "queue" in deed.value.name:
        raise unreadable("Ask how many vehicles are queuing, or how long I queue.")
    return _once_begun(lasting_part(claim(c, EGO_PHRASE, event(c, deed))))


def _once_begun(under_way: p.Condition) -> Quantity:
    """What never happens does not take 0 s."""

    def under(scope: Scope) -> p.Number:
        begins = p.Moment(p.Timing("first frame", under_way, scope.period()))
        return p.Timing("duration", under_way, replace(scope.period(), first=begins))

    return under


@rule("question", "for? share the? time|frame? <claim>", "for? share the? time|frame? have <claim>", cost=0.2)
def _share_of_time(c: Context, said: Claim) -> Quantity:
    if c.kinds.isdisjoint(("time", "frame")) and not (c.scope.span or c.scope.in_scene):
        raise unreadable("Say of what it is a share.")
    return lambda scope: p.Arithmetic(
        "percent of",
        p.Timing("frame count", said.in_frame, scope.period()),
        p.Timing("frame count", span=scope.period()),
    )


@rule("clause", "<clause_head> for|in|during? =MOST|majority of the? time|frame?", cost=0.2)
def _most_of_the_time(c: Context, said: Claim, word: Token) -> Claim:
    if word.value == "min":
        raise unreadable("Ask for what share of the time it is so.")
    share = _share_of_time(c, said)
    return Claim(p.Compare(share(Scope()), ">", 50.0), lambda scope: p.Compare(share(scope), ">", 50.0))


rule("clause", "<clause_head> for|in|during? the? =MOST|majority", cost=0.3)(_most_of_the_time)


@rule(
    "question",
    "by? many UNIT? do|have <np> EVENT",
    "by? many UNIT? do|have <owner> MEASURE CHANGE|TREND|fall",
    cost=-0.1,
)
def _change(c: Context, unit: Token | None, subject: Phrase, word: Token, change: Token | None = None) -> Quantity:
    """ "How much do I slow down between frames 10 and 20?" """
    c.scope.unit = unit.value if unit else c.scope.unit
    if word.value == "relative heading" and c.scope.frames() in (None, p.WHOLE_SCENE):
        return measured(c, "heading change", subject, None, "max", ever=True)
    signs = {"slows down": -1, "speeds up": 1}
    if change is None and word.value.name not in signs:
        raise unreadable(f"“How much” does not fit “{word.text}”.")
    value, span = measured(c, word.value if change else "speed", subject)(THIS_FRAME), c.scope.frames()
    if span is None or span == p.WHOLE_SCENE:
        raise unreadable("Say between which two moments.")
    first, last = (p.OverTime("mean", value, p.Span(when, when)) for when in (span.first, span.last))
    falls = signs[word.value.name] < 0 if change is None else change.kind == "fall" or change.value == -1
    return lambda scope: p.Arithmetic("minus", *((first, last) if falls else (last, first)))


rule("question", "for? share the? time|frame? do <np> spend <predicate>")(
    lambda c, subject, said: _share_of_time(c, claim(c, subject, said))
)
