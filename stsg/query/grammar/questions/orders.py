"""Questions that pick an object by what it does over time: first, last, longest or hardest."""

from typing import Any

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.meanings import Context, Phrase, Predicate, Question, Ranking
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import becomes, ends
from stsg.query.grammar.phrases.sequences import as_state
from stsg.query.grammar.phrases.verbs import event
from stsg.query.grammar.questions.claims import Claim, claim, of_frames
from stsg.query.grammar.questions.moments import at_frame
from stsg.query.grammar.questions.times import FrameWhere
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import ROAD_USERS, Noun
from stsg.query.words.registry import find
from stsg.scene.taxonomy import EGO


def _whoever(deed: p.Condition) -> Phrase:
    """Cars too drive over a crossing, but "who leaves it last?" is not about them."""
    names = {getattr(node, "area", None) or getattr(node, "name", None) for node in p.walk(deed)}
    on_foot = not names.isdisjoint(("crossing", "pavement", "crosses the road"))
    return Phrase((Noun(("pedestrian",) if on_foot else (*ROAD_USERS, EGO)),))


alias("deed_of_theirs", "to <verb_led>", "that be|do? <verb_led>")
rule("deed_of_theirs", "away <area>", "out_of <area>")(lambda c, area: Predicate(p.OnMap(area, "leaving")))


@rule(
    "question",
    "which|what <nominal> do? <verb_led> =first|last",
    "which of the <nominal> do? <verb_led> =first|last",
    cost=-0.2,
)
def _who_first(c: Context, subject: Phrase | None, said: Predicate, which: Token) -> Question:
    """ "Which car stops first?" """
    deed = said.needed()
    if which.kind == "next":
        # One who is at it already is not the next.
        deed = becomes(deed)
    doers = (subject or _whoever(deed)).select(deed)
    if any(type(node) is p.Measure and node.name == "time to collision" for node in p.walk(doers)):
        raise unreadable("Ask which object has the lowest time to collision.")
    if which.kind == "next":
        c.scope.tense = "future"
    what: Any = "last frame" if which.kind == "last" else "first frame"
    return lambda scope: at_frame(
        lambda _: p.Lookup("name", doers), p.Timing(what, p.Exists(doers), scope.period()), Scope()
    )


@rule("question", "in which|what sort do <np> <verb_led>")
def _in_what_order(c: Context, subject: Phrase, said: Predicate) -> Question:
    """Each with the frame in which it does."""
    if not (subject.plural and said.happening):
        raise unreadable("Ask in what order several objects do one thing.")
    deed = subject.fit(said.needed())
    return lambda scope: p.Listing(
        subject.select(deed), p.Timing("first frame", deed, scope.period()), "min", scope.period()
    )


rule("question", "that do? <verb_led> =first|last", cost=-0.2)(lambda c, said, which: _who_first(c, None, said, which))
rule("question", "which|what|that do? be the? =first|last|next <head>? ones|NUM? <deed_of_theirs>", cost=-0.2)(
    lambda c, which, subject, _, said: _who_first(c, subject, said, which)
)
rule("question", "which|what <nominal> do? be the? =first|last|next ones? <deed_of_theirs>", cost=-0.2)(
    lambda c, subject, which, said: _who_first(c, subject, said, which)
)


@rule(
    "frame_where", "[auxiliary]? the last <nominal> <verb_led>", "[auxiliary]? the last <nominal> be? <deed_of_theirs>"
)
def _last_of_kind(c: Context, subject: Phrase, said: Predicate) -> FrameWhere:
    if not said.happening and said.condition != p.OnMap(getattr(said.condition, "area", ""), "leaving"):
        raise unreadable("Say what the last one does, as in “leaves the crossing”.")
    does = claim(c, replace(subject, determiner="any"), said).in_frame
    return lambda scope: p.Timing("last frame", does, scope.period())


@rule("frame_where", "the last <nominal> =PASSAGE", cost=0.1)
def _last_clears(c: Context, subject: Phrase, verb: Token) -> FrameWhere:
    if subject.classes != ("pedestrian",) or not verb.text.startswith("clear"):
        raise unreadable(f"Say what it {verb.text}.")
    crosses = p.Event("crosses in front")
    leaves = p.And((p.Ever(crosses), p.OnMap("road", "leaving")))
    return _last_of_kind(c, subject, Predicate(leaves, happening=True))


@rule("clause", "[auxiliary]? <np> have? cease EVENT|RELATION", cost=-0.1)
def _have_finished(c: Context, subject: Phrase, word: Token) -> Claim:
    """ "The pedestrians" finish crossing when the last one does, and those who never crossed do not count."""
    doing = event(c, word).needed()
    if subject.is_single or subject.determiner not in ("the", "all"):
        return claim(c, subject, Predicate(ends(doing), word.text, happening=True))
    some_do = p.Exists(subject.select(doing))
    if c.scope.tense == "perfect":
        c.scope.tense = None
        return of_frames(p.Not(some_do))
    return of_frames(ends(some_do), happening=True)


@rule("clause", "have <np> <verb_led>", cost=-0.05)
def _have_all_left(c: Context, subject: Phrase, said: Predicate) -> Claim:
    """ "Has everyone left the crossing?" does not wait for those who were never on it."""
    is_of_all = subject.determiner in ("the", "all") and not subject.is_single
    if not (is_of_all and type(said.condition) is p.OnMap and said.condition.how == "leaving"):
        return claim(c, subject, said)
    c.scope.tense = None
    return of_frames(p.Not(p.Exists(subject.select(p.OnMap(said.condition.area)))))


@rule("verb_led", "spend the? MOST time <lasting_part>", cost=-0.1)
def _spends_most(c: Context, most: Token, said: Predicate) -> Predicate:
    if most.value != "max":
        raise unreadable("Ask which spends the most time there: one that spends none would not be among them.")
    return _for_longest(c, said)


@rule("predicate", "<lasting_part> for? the? for_longest", cost=-0.1)
@rule("verb_led", "<verb_part> for? the? for_longest", cost=-0.1)
def _for_longest(c: Context, said: Predicate) -> Predicate:
    state = p.rewritten(said.condition, as_state)
    lasts = p.Timing("duration", state, c.whole_span())
    return Predicate(state, "longest", ranking=Ranking(lasts, "max"), happening=True)


@rule("verb", "EVENT the? EXTREME|MOST", cost=-0.1)
def _hardest(c: Context, word: Token, most: Token) -> Predicate:
    degree = find("predicate", word.value.name).degree
    if not degree or most.text not in ("hardest", "strongest"):
        raise unreadable(f"“{word.text} {most.text}” cannot be read.")
    if not word.value.is_simple:
        return replace(event(c, word), ranking=Ranking(p.Measure(degree), "max"))
    return replace(event(c, word), ranking=Ranking(p.OverTime("max", p.Measure(degree), c.whole_span()), "max"))


rule("verb", "turns_most")(
    lambda c: Predicate(ranking=Ranking(p.OverTime("max", p.Measure("heading change"), c.whole_span()), "max"))
)


@rule("question", "which|what NUM <nominal> =get|be the? SUPERLATIVE to|from each_other", cost=-0.2)
@rule("question", "which|what NUM <nominal> =get|be the? SUPERLATIVE total?", cost=-0.2)
def _nearest_pair(c: Context, two: Token, kind: Phrase, verb: Token, word: Token) -> Question:
    if two.value != 2 or word.value != ("distance", "min") or not ("each_other" in c.kinds or c.scope.total):
        raise unreadable("Of pairs, ask which two are the closest to each other.")

    def under(scope: Scope) -> p.Program:
        span, each = scope.plain_frames(whole_by_default=verb.kind == "get"), kind.select()
        return p.Lookup("name", p.Rank(each, p.Measure("distance", each), "min", over_time=bool(span)), span=span)

    return under
