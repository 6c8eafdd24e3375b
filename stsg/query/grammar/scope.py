"""Words of time. They can stand anywhere in a question, so they are lifted out before the rest is parsed."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.parser import Token, alias, build, matches, rule, shape_of
from stsg.query.halt import Halt

_NEXT, _PREVIOUS = p.Moment(frames=1), p.Moment(frames=-1)
EARLIER, LATER = p.Span(last=_PREVIOUS), p.Span(_NEXT)
SO_FAR, JUST_NOW = p.Span(last=p.NOW), p.Span(p.NOW, p.NOW)
# No time phrase can do without one of these kinds.
_CUES = frozenset(
    "now frame scene clip HOW_OFTEN throughout distinct total at_once so_far earlier later start end"
    " initially SECONDS UNIT t yes_or_no centres all_through".split()
)
_NAMES_MEASURE = frozenset(("MEASURE", "HOW", "how_far", "how_long", "path_length", "closest_approach"))


def unreadable(message: str) -> Halt:
    return Halt("not understood", message)


class Scope(Struct):
    """What a question says about time. With nothing set, it is about the current frame."""

    moment: p.Moment | None = None
    span: p.Span | None = None
    how_often: str | None = None
    now: bool = False
    # "In the scene" alone is this frame; beside a word such as "distinct" or "maximum" it is all of them.
    in_scene: bool = False
    # "During the whole scene": of one object's state, this means always.
    entire: bool = False
    # The word that bounds the span, where a state may have to hold all through it.
    reach: Literal["since", "to", "over"] | None = None
    distinct: bool = False
    total: bool = False
    yes_or_no: bool = False
    at_once: bool = False
    tense: str | None = None
    unit: p.Unit | None = None
    between_centres: bool = False
    asks_about_time: bool = False
    # The time opens the question, and so holds for all of it.
    fronted: bool = False
    # Some clause speaks of the question's own frame, so "now" must not move with the moment.
    keeps_now: bool = False
    searching: bool = False

    @property
    def is_unstated_but_for_its_words(self) -> bool:
        return not (self.moment or self.span or self.how_often or self.at_once or self.distinct)

    @property
    def is_unstated(self) -> bool:
        return not (self.moment or self.span or self.how_often or self.now or self.asks_about_time or self.at_once)

    def frames(self, *, whole_by_default: bool = False) -> p.Span | None:
        """The frames asked about; None for just one."""
        if self.span is not None:
            return self.span
        if self.moment is not None or (self.now and not self.how_often):
            return None
        if self.tense == "future":
            return LATER
        if self.tense == "perfect":
            return SO_FAR
        return p.WHOLE_SCENE if whole_by_default or self.how_often else None

    def own_span(self) -> p.Span | None:
        """For a clause that is set against the rest of its sentence."""
        if self.moment is not None:
            return p.Span(self.moment, self.moment)
        return self.frames() or (JUST_NOW if self.now else None)

    def plain_frames(self, *, whole_by_default: bool = False) -> p.Span | None:
        if self.how_often in ("always", "never", "not always"):
            raise unreadable(f"“{self.how_often}” does not fit this question.")
        return self.frames(whole_by_default=whole_by_default)

    def period(self) -> p.Span:
        """For a question that only makes sense over time."""
        span = self.plain_frames(whole_by_default=True)
        if span is None:
            raise unreadable("This asks about a stretch of time, but names one moment.")
        return span

    def only_one_frame(self) -> None:
        if self.frames() is not None:
            raise unreadable("That can change from frame to frame. Name one, or ask for a minimum, maximum or mean.")

    def during(self, **bounds: Any) -> "Scope":
        """The scope that a clause such as "while I am stopped" leaves."""
        span = self.span or (SO_FAR if self.tense == "perfect" and "last" not in bounds else p.WHOLE_SCENE)
        if self.tense == "future" and self.span is None and "first" not in bounds:
            span = p.Span(p.NOW)
        if self.moment is not None or any(getattr(span, name) != getattr(p.WHOLE_SCENE, name) for name in bounds):
            raise unreadable("The question names two different times.")
        # "Over the whole scene" only said where to look, and does not become "all through" what is left of it.
        return replace(self, span=replace(span, **bounds), entire=self.entire and span != p.WHOLE_SCENE)


class TimePhrase(NamedTuple):
    """What it says, as fields of a `Scope`, and how many of the other tokens stand before it."""

    said: dict[str, Any]
    position: int


def lift_time(tokens: list[Token]) -> tuple[list[TimePhrase], list[Token]]:
    if _CUES.isdisjoint([token.kind for token in tokens]):
        return [], tokens
    phrases: list[TimePhrase] = []
    rest: list[Token] = []
    shape, position, context = shape_of(tokens), 0, Scope()
    while position < len(tokens):
        found = matches("time", shape[position:])
        length = max(found, default=1)
        # In "2 s before I stop", the time belongs with the clause that follows.
        if found and tokens[position - 1].kind == "BOUND" and tokens[position].kind == "SECONDS" and position:
            # "At least 4 s in this scene" is a length of time, and no moment.
            found, length = {}, 1
        if found and rest[-1:] and rest[-1].kind == "how_long" and tokens[position].kind in ("before", "after"):
            # "How long before the end…" asks for an interval, and bounds no span.
            found, length = {}, 1
        if found and tokens[position + length - 1].kind == "before" and _opens_a_clause(tokens[position + length :]):
            found, length = {}, 1
        if not found:
            rest.append(tokens[position])
        elif "moments" in (said := build(found[length][1], tokens, position, context)):
            rest.append(Token("TWO_MOMENTS", said["moments"], ""))
        elif "moment" in said and rest and rest[-1].text.endswith(" as") and rest[-1].kind in ("BESIDE", "RELATION"):
            raise unreadable(f"“{rest[-1].text}” compares two objects, and not two times.")
        elif said.keys() == {"moment"} and not phrases and _is_the_others_time(rest):
            rest.append(Token("THEN", said["moment"], ""))
        elif said.keys() == {"now"} and _is_only_the_others_now(rest, phrases):
            rest.append(Token("THEN", p.NOW, ""))
        elif not _is_compared(said, rest):
            following = [token for token in tokens[position + length :] if token.text not in ("be", "been")]
            if said.get("how_often") == "ever" and any(map(_denies, following[:1])):
                said = {"how_often": "sometime"}
            phrases.append(TimePhrase(said, len(rest)))
        elif phrases and phrases[-1].position >= len(rest):
            raise unreadable("A comparison can be with only one time.")
        position += length
    if len(rest) > 1 and rest[-1].kind == "UNIT" and not _NAMES_MEASURE.isdisjoint([token.kind for token in rest]):
        unit = TimePhrase({"unit": rest.pop().value}, len(rest))
        phrases = [*(phrase._replace(position=min(phrase.position, len(rest))) for phrase in phrases), unit]
    return phrases, rest


def _denies(token: Token) -> bool:
    return token.kind in ("not", "no", "neither") or (token.kind == "QUANTIFIED" and token.value[0] == "no")


def _opens_a_clause(tokens: list[Token]) -> bool:
    return bool(tokens) and tokens[0].kind in ("ego", "the", "a", "any", "it", "they", "EVENT", "RELATION", "CLASS")


def _is_the_others_time(rest: list[Token]) -> bool:
    """In "is it closer than the bus was 2 s ago?", only the bus is at that time."""
    kinds = [token.kind for token in rest]
    if "than" not in kinds or "COMPARATIVE" not in kinds:
        return False
    main, other = rest[: kinds.index("than")], rest[kinds.index("than") :]
    names_one = any(token.kind in ("CLASS", "LEAD") for token in other) and "that" not in kinds[len(main) :]
    return names_one and other[-1].value == "past" and all(token.value != "past" for token in main)


def _is_only_the_others_now(rest: list[Token], phrases: list[TimePhrase]) -> bool:
    """ "Does it ever get closer than the bus is now?" """
    kinds = [token.kind for token in rest if token.kind != "go"]
    is_over_time = any("how_often" in phrase.said or "span" in phrase.said for phrase in phrases)
    return is_over_time and "than" in kinds and "COMPARATIVE" in kinds and kinds[-1] == "be"


def _is_compared(said: dict[str, Any], rest: list[Token]) -> bool:
    """The time in "closer than it was 2 s ago" stays in the sentence, as a MOMENT."""
    before = [token.kind for token in rest]
    while before and before[-1] in ("it", "they", "be", "do", "there", "ego"):
        before.pop()
    compares = (
        before[-1:] == ["than"]
        or before[-2:] == ["same", "as"]
        or (before[-1:] == ["relative"] and len(before) == len(rest))
    )
    # In "faster than me 2 s ago" and "faster than I am now", the ego is the other object.
    names_ego = any(t.kind == "ego" and (t.text not in ("i", "we") or "now" in said) for t in rest[len(before) :])
    if not compares or not said.keys() <= {"moment", "now"} or names_ego:
        return False
    if before[-1] == "as":
        rest[len(before) :] = [Token("MOMENT", said.get("moment", p.NOW), "")]
        return True
    whose = "ego" if any(token.kind == "ego" for token in rest[len(before) :]) else ""
    rest[len(before) - 1 :] = [Token("than", None, "than"), Token("MOMENT", said.get("moment", p.NOW), whose)]
    return True


def _frame(number: Token) -> p.Moment:
    return p.Moment("start", frames=whole_number(number))


def whole_number(number: Token) -> int:
    if number.value != int(number.value):
        raise unreadable(f"“{number.text}” should be a whole number.")
    return int(number.value)


def _seconds(amount: Token) -> float:
    return float(amount.value if amount.kind == "NUM" else amount.value[0])


def _shifted(base: Literal["now", "start", "end"], amount: tuple[int, float], sign: int) -> p.Moment:
    return p.Moment(base, sign * amount[0], sign * amount[1])


def _says(symbol: str, value: Any, *patterns: str) -> None:
    rule(symbol, *patterns)(lambda scope: value)


alias("recording", "the? whole? scene|clip", "the whole? time")
alias("of_recording", "of|in|into <recording>")

rule("amount", "SECONDS")(lambda scope, seconds: (0, seconds.value[0]))
rule("amount", "NUM frame")(lambda scope, number: (whole_number(number), 0.0))
_says("amount", (1, 0.0), "a frame")

rule("moment", "the? frame no|many? NUM [of_recording]?")(lambda scope, number: _frame(number))
# Without a preposition, "the first frame" opens a question: "the first frame with a bus".
_says("edge", p.START, "the? first frame [of_recording]?", "the? start [of_recording]?")
_says("edge", p.END, "the? last|final frame [of_recording]?", "the? end [of_recording]?", "the scene|clip end")
_says("moment", _PREVIOUS, "the? previous frame", "the frame before")
_says("moment", _NEXT, "the? next frame", "the frame after")
rule("moment", "<amount> ago|earlier|before", "<amount> before now")(lambda scope, by: _shifted("now", by, -1))
rule("moment", "<amount> later", "<amount> from|after now")(lambda scope, by: _shifted("now", by, 1))
rule("moment", "<amount> before frame NUM")(lambda s, by, n: p.Moment("start", whole_number(n) - by[0], -by[1]))
rule("moment", "<amount> after frame NUM")(lambda s, by, n: p.Moment("start", whole_number(n) + by[0], by[1]))
rule("moment", "t|time =? NUM")(lambda scope, number: p.Moment("start", seconds=number.value))
rule("moment", "t|time =? <amount>")(lambda scope, by: _shifted("start", by, 1))
rule("moment", "<amount> into|in <recording>", "<amount> after|from the start <of_recording>?")(
    lambda scope, by, _: _shifted("start", by, 1)
)
rule("moment", "<amount> before the end <of_recording>?")(lambda scope, by, _: _shifted("end", by, -1))
alias("point", "<moment>", "<edge>")
_says("point", p.NOW, "now")


@rule("moment", "<amount> DIR")
def _ahead_or_back(scope: Scope, amount: tuple[int, float], direction: Token) -> p.Moment:
    if direction.text not in ("ahead", "back"):
        raise unreadable(f"“{direction.text}” is not a direction in time.")
    return _shifted("now", amount, 1 if direction.text == "ahead" else -1)


rule("time", "at|in|on|for? <moment>", "at|in|on|for <edge>")(lambda scope, moment: {"moment": moment})
rule("time", "at|in either <moment> or at|in? <moment>", "either? at|in <point> or at|in <point>")(
    lambda scope, first, second: {"moments": (first, second, None)}
)
rule("time", "at|in both? <moment> and =not? at|in? <moment>", "both at|in? <point> and =not? at|in? <point>")(
    lambda scope, first, denied, second: {"moments": (first, second, denied is not None)}
)
rule("time", "both NUM and SECONDS ago")(
    lambda scope, *ago: {"moments": (*[p.Moment(seconds=-_seconds(each)) for each in ago], False)}
)
rule("time", "for the whole <amount>")(lambda s, by: {"span": p.Span(last=_shifted("start", by, 1)), "entire": True})
rule("time", "at <amount>")(lambda scope, by: {"moment": _shifted("start", by, 1)})
rule("time", "in <amount>", "in <amount> 's? time", "in <amount> from now")(
    lambda s, by: {"moment": _shifted("now", by, 1)}
)
_says("time", {"moment": p.START}, "initially")
_says("time", {"now": True}, "now", "in the? frame")
_says(
    "time",
    {"span": LATER},
    "left_over after the [this_one]",
    "left_over until|before the? scene|clip? end [of_recording]?",
)
alias("this_one", "NUM|frame")

_says("span", p.WHOLE_SCENE, "in|of the? whole scene|clip", "during|over|in|for|of? the clip")
_says("time", {"span": p.WHOLE_SCENE, "entire": True}, "during|over? the? whole scene|clip")
_says(
    "span",
    p.WHOLE_SCENE,
    "during|over the? scene",
    "clip",
    "in|over|during clip",
    "during|over all of? the? frame",
    "over time",
)
_says("span", SO_FAR, "so_far", "since the start")
_says("span", EARLIER, "earlier")
_says("span", LATER, "later")
rule("span", "in|for|over|during? the rest <of_recording>?")(lambda scope, _: p.Span(p.NOW))
rule("span", "from|in|over|during? frame NUM to|until|during frame? NUM", "between frame NUM and|to frame? NUM")(
    lambda scope, first, last: p.Span(_frame(first), _frame(last))
)
rule("span", "between|from <point> and|to|until <point>")(lambda scope, first, last: p.Span(first, last))


@rule("span", "between|from NUM|SECONDS and|to|until SECONDS")
def _between_times(scope: Scope, first: Token, last: Token) -> p.Span:
    return p.Span(p.Moment("start", seconds=_seconds(first)), p.Moment("start", seconds=_seconds(last)))


rule("span", "from <point> up_to <point>")(lambda scope, first, last: p.Span(first, last))
rule("span", "until|up_to <point>")(lambda scope, last: p.Span(last=last))
rule("time", "by <point>")(lambda scope, last: {"by": last})
rule("span", "since <point>")(lambda scope, first: p.Span(first, p.NOW))
rule("span", "from <point> on?")(lambda scope, first: p.Span(first))
rule("span", "before <point>")(lambda scope, at: p.Span(last=p.Moment(at.base, at.frames - 1, at.seconds)))
rule("span", "after <point>")(lambda scope, at: p.Span(p.Moment(at.base, at.frames + 1, at.seconds)))


@rule("span", "in|over|during|for|within? the =last|past|previous|final|next|first <amount> <of_recording>?")
def _stretch(scope: Scope, which: Token, amount: tuple[int, float], of_recording: bool | None) -> p.Span:
    if which.kind == "next":
        return p.Span(p.NOW if amount[1] else _NEXT, _shifted("now", amount, 1))
    # Five frames counted from an end include that end.
    length = (max(amount[0] - 1, 0), amount[1])
    if which.kind == "first":
        return p.Span(last=_shifted("start", length, 1))
    if which.kind == "final" or (which.kind == "last" and of_recording):
        return p.Span(_shifted("end", length, -1))
    return p.Span(_shifted("now", length, -1), p.NOW)


@rule("span", "between|from NUM|SECONDS and|to SECONDS =ago", "between|from NUM|SECONDS and|to SECONDS from =now")
def _counted_from_now(scope: Scope, one: Token, other: Token, word: Token) -> p.Span:
    first_s, last_s = sorted(_seconds(end) * (-1 if word.kind == "ago" else 1) for end in (one, other))
    return p.Span(p.Moment(seconds=first_s), p.Moment(seconds=last_s))


@rule("span", "in|over|during|for|within the <amount> =before|after <point>", cost=-0.1)
def _next_to(scope: Scope, amount: tuple[int, float], word: Token, at: p.Moment) -> p.Span:
    sign = 1 if word.kind == "after" else -1
    other = p.Moment(at.base, at.frames + sign * amount[0], at.seconds + sign * amount[1])
    return p.Span(at, other) if sign > 0 else p.Span(other, at)


@rule("span", "in|over|during|for|within the =last|past|previous|next|first UNIT")
def _one_second(scope: Scope, which: Token, unit: Token) -> p.Span:
    if unit.text != "second":
        raise unreadable(f"Say how many {unit.text}.")
    return _stretch(scope, which, (0, 1.0), None)


rule("time", "<span>")(lambda scope, span: {"span": span})
rule("time", "since <point>", cost=-0.1)(lambda scope, first: {"span": p.Span(first, p.NOW), "reach": "since"})
rule("time", "until <point>", cost=-0.1)(lambda scope, last: {"span": p.Span(last=last), "reach": "to"})
rule("time", "from <point> to|until <point>", cost=-0.1)(
    lambda s, *ends: {"span": p.Span(ends[0], ends[1]), "reach": "to"}
)
rule("time", "between|from NUM|SECONDS and|to|until SECONDS", cost=-0.1)(
    lambda scope, first, last: {"span": _between_times(scope, first, last), "reach": "over"}
)
rule("time", "for the =last|past|previous|next|first <amount>", cost=-0.1)(
    lambda scope, which, amount: {"span": _stretch(scope, which, amount, None), "entire": True}
)
rule("time", "HOW_OFTEN")(lambda scope, word: {"how_often": word.value, "entire": word.text.endswith("frame")})
rule("time", "throughout <recording>?")(lambda scope, _: {"how_often": "throughout"})
_says("time", {"how_often": "throughout"}, "for the? whole scene|clip")
_says("time", {"how_often": "ever"}, "in|at? any frame")
_says("time", {"in_scene": True}, "in|of|for? the scene", "in scene", "scene")
rule("time", "all_through <span>")(lambda scope, span: {"span": span, "entire": True})
_says("time", {"yes_or_no": True}, "yes_or_no")
_says("time", {"distinct": True}, "distinct")
_says("time", {"total": True}, "total")
_says("time", {"at_once": True}, "at_once")
_says("time", {"between_centres": True}, "centres")
rule("time", "in UNIT")(lambda scope, unit: {"unit": unit.value})
