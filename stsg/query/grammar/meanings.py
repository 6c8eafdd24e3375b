"""What phrases stand for while a question is being put together."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.conventions import Convention
from stsg.query.grammar.defaults import Default
from stsg.query.grammar.parser import Clause, Token
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING, RIDDEN, ROAD_USERS, SUCH, WALKING, Noun
from stsg.query.halt import Halt
from stsg.query.words.registry import find
from stsg.scene.taxonomy import CYCLES, EGO, KINDS, VEHICLES

T = TypeVar("T")
Question = Callable[[Scope], p.Program]
Quantity = Callable[[Scope], p.Number]


class Ranking(NamedTuple):
    by: p.Number
    pick: Literal["min", "max"]
    place: int = 1
    how_many: int = 1
    # "Nearest to us", and not just "nearest".
    origin_is_stated: bool = False
    at: p.Moment = p.NOW

    @property
    def is_over_time(self) -> bool:
        return isinstance(self.by, p.Travelled | p.Timing | p.OverTime)


class Predicate(Struct, frozen=True, gc=False):
    """Something said of an object. With no condition, only that it is there."""

    condition: p.Condition | None = None
    # The words that answer an either-or question, and that question's options.
    text: str = ""
    options: tuple["Predicate", ...] = ()
    # "On the left and the right": a count covers either, but "are there any" needs each.
    each: tuple["Predicate", ...] = ()
    ranking: Ranking | None = None
    # "Turns left" tells of the whole scene, where "is turning left" tells of this frame.
    happening: bool = False
    negated: bool = False
    # After "moving", "to the left" might be a heading and not a place.
    maybe_heading: bool = False
    # A direction that does not say from what, and so may share another's origin.
    is_loose: bool = False
    # "Ahead" and "behind" pick out the next vehicle in the corridor, where "to the front of" does not.
    leads: bool = False

    def needed(self) -> p.Condition:
        if self.condition is None:
            raise unreadable(f"“{self.text or 'visible'}” cannot be combined in this way.")
        return self.condition


class Phrase(Struct, frozen=True, gc=False):
    """A noun phrase. The determiner is bare, the, any, all, no or a number (then with a `bound`)."""

    nouns: tuple[Noun, ...] = ()
    plural: bool = False
    determiner: str = "bare"
    where: tuple[p.Condition, ...] = ()
    happenings: tuple[p.Condition, ...] = ()
    ranking: Ranking | None = None
    fixed: p.Objects | None = None
    bound: tuple[tuple[p.Comparison, float], ...] = ()
    # "Cars and trucks" exist only if both do.
    each_noun: bool = False
    has_own_article: bool = False
    each_place: tuple[Predicate, ...] = ()
    text: str = ""
    literal_statuses: bool = False
    leads: bool = False
    # “A truck”, as against “any truck”.
    is_a_one: bool = False
    # What “the truck ahead” means when no truck is in the corridor.
    otherwise: p.Objects | None = None

    @property
    def is_single(self) -> bool:
        if self.ranking is not None:
            return not self.plural and self.ranking.how_many == 1
        return self.fixed is not None or (self.determiner == "the" and not self.plural)

    @property
    def indefinite(self) -> bool:
        return self.text.startswith(("any", "some", "no ", "nob", "every", "who"))

    @property
    def classes(self) -> tuple[str, ...]:
        if len(self.nouns) == 1:
            return self.nouns[0].classes
        names = [noun.classes for noun in self.nouns]
        return tuple(dict.fromkeys(name for group in names for name in group)) if all(names) else ()

    def as_any_road_user(self) -> "Phrase":
        """Whom one overtakes or runs into need not be on foot."""
        is_anyone = self.indefinite and self.classes == ("pedestrian",) and not self.text.startswith(("no ", SUCH))
        return replace(self, nouns=(self.nouns[0]._replace(classes=ROAD_USERS),)) if is_anyone else self

    def fit(self, condition: p.Condition) -> p.Condition:
        """The condition as it is meant of this phrase's objects."""
        if self.fixed is p.EGO and condition == p.HasStatus("parked"):
            raise Halt(
                "not in the data", "The data says whether the ego is moving or stopped, but not if it is parked."
            )
        if self.fixed is p.EGO:
            return p.rewritten(condition, _of_the_ego)
        return condition if self.literal_statuses else _fitted(condition, self.classes)

    def _fit_each(self, conditions: tuple[p.Condition, ...]) -> tuple[p.Condition, ...]:
        return conditions if self.literal_statuses or not conditions else tuple(map(self.fit, conditions))

    def select(self, *conditions: p.Condition, over_time: bool = False) -> p.Objects:
        """The objects that the phrase describes, however many, that also meet the conditions."""
        if (
            self.indefinite
            and self.classes == ("pedestrian",)
            and self.text != SUCH
            and is_said_of_a_driver((*self.where, *self.happenings, *conditions))
        ):
            return replace(self, nouns=(self.nouns[0]._replace(classes=ROAD_USERS),)).select(*conditions)
        classes, extra = self.classes, self._fit_each(conditions)
        base = self.fixed
        if base is None:
            own = self.nouns[0].where
            if len(self.nouns) > 1 and any(_fitted_where(noun) != own for noun in self.nouns):
                own = (p.Or(tuple(_noun_condition(noun) for noun in self.nouns)),)
            where = self._fit_each(own + self.where + self.happenings)
            if self.ranking is None:
                return p.Select(classes, tuple(part for part in where + extra if part != p.IsClass(classes)))
            by, pick, place, count, _, at = self.ranking
            by = _fitted_measure(by, classes)
            base = p.Rank(p.Select(classes, where), by, pick, place, count, over_time)
            base = base if at == p.NOW else p.The(base, at=at)
        return p.Select(where=extra, among=base) if extra else base

    def one(self, *, over_time: bool = False) -> p.Objects:
        """The one object that is meant."""
        if self.fixed is not None:
            return self.fixed
        if self.plural or self.determiner not in ("bare", "any", "the"):
            raise unreadable(f"This needs one object, such as “the nearest {(self.classes or ('object',))[0]}”.")
        if not self.happenings:
            objects = self.select(over_time=over_time)
            return objects if type(objects) is p.The else p.The(objects, self.otherwise)
        # "The car that turns left" is that car in every frame, not only while it turns.
        ever = tuple(p.Ever(happening) for happening in self.happenings)
        return p.The(replace(self, where=self.where + ever, happenings=()).select(over_time=over_time))

    def reference(self, *, bare_is_any: bool = False) -> p.Objects:
        """What a relation is measured from: one object, or any of a set."""
        if self.is_single or (self.determiner == "bare" and not (self.plural or self.indefinite or bare_is_any)):
            return self.one()
        if self.determiner not in ("bare", "any", "the") or self.each_noun:
            raise unreadable("A relation can be to one object (“the bus”) or to any of several (“a bus”).")
        return self.select()


EGO_PHRASE = Phrase((Noun(("ego",)),), determiner="the", fixed=p.EGO, text="ego")
OTHER_PHRASE = Phrase((Noun(()),), determiner="the", fixed=p.OTHER, text="it")
ANYONE = p.Select((*ROAD_USERS, EGO))
_ALSO_A_DRIVERS = ("beside", "blind spot", "passes", "goes by", "oncoming", "approaches")
KEEPS_TO_A_LANE = p.And(
    (p.OnMap("lane"), p.Not(p.Event("straddles lanes")), p.Not(p.Event("changes lane", under_way=True)))
)
_SPRINT_MPS = 5.5
_ON_FOOT = (p.IsClass(("pedestrian",)), p.HasStatus("standing"))
_OWN_TURNS = {"moves left": "turns left", "moves right": "turns right"}


def _of_the_ego(node: p.Node) -> p.Node:
    """What is measured from the ego by default is, when said of the ego, about anyone or about its own course."""
    if node in (p.HasStatus("standing"), p.HasStatus("not standing")):
        # A driver who is "sitting here" is at rest.
        return p.Not(MOVING)
    if type(node) is not p.Event or node.to is not p.EGO:
        return node
    if node.name == "goes by" and not node.under_way:
        raise unreadable("Say what the ego passes, as in “when I pass the bus”.")
    if node.name == "same lane":
        return KEEPS_TO_A_LANE
    if node.name in _OWN_TURNS:
        return p.Event(_OWN_TURNS[node.name])
    word = find("predicate", node.name)
    return replace(node, to=ANYONE) if word.between_two and word.under_way_s else node


def is_said_of_a_driver(conditions: tuple[p.Condition, ...]) -> bool:
    on_foot = any(node in _ON_FOOT for condition in conditions for node in p.walk(condition))
    return not on_foot and any(map(_is_a_drivers, conditions))


def _is_a_drivers(condition: p.Node) -> bool:
    match condition:
        case p.OnMap("bike lane" | "bus lane" | "stop line" | "junction", how):
            return condition.area != "junction" or how not in ("in", "at")
        case p.Compare(p.Measure("speed"), ">" | ">=", float(speed_mps)):
            return speed_mps >= _SPRINT_MPS
        case p.Compare(p.Measure("speed"), _, p.Of(rival)):
            return "pedestrian" not in str(rival)
        case p.Measure("time to collision") | p.Compare(p.Measure("distance"), "<=", 0.0):
            return True
        case p.Event(name):
            return find("predicate", name).driving or name.startswith(_ALSO_A_DRIVERS)
        case p.Related(condition=inner, converse=converse):
            return _is_a_drivers(inner) and (not converse or type(inner) is p.Event)
        case p.HasStatus("parked" | "stopped"):
            return True
    return not isinstance(condition, p.Objects) and any(map(_is_a_drivers, p.children(condition)))


def is_between_two(measure: str) -> bool:
    return measure != "shortness" and find("measure", measure).between_two


def _noun_condition(noun: Noun) -> p.Condition:
    if not noun.classes and not noun.where:
        raise unreadable("“Objects” already covers every class.")
    return p.all_of(*([p.IsClass(noun.classes)] if noun.classes else []), *_fitted_where(noun))


def _fitted_where(noun: Noun) -> tuple[p.Condition, ...]:
    return tuple(_fitted(condition, noun.classes) for condition in noun.where)


def _fitted_measure(number: p.Number, classes: tuple[str, ...]) -> p.Number:
    if type(number) is p.Measure and number.name == "shortness":
        return p.Measure("height" if classes == ("pedestrian",) else "length")
    return number


def _fitted(condition: p.Condition, classes: tuple[str, ...]) -> p.Condition:
    """A cycle's status says only whether it has a rider, so its motion is read from its speed."""
    match condition:
        case p.HasStatus(status) if status in _CYCLE_MOTION and classes and set(classes) <= set(CYCLES):
            return _CYCLE_MOTION[status]
        case p.HasStatus("stopped" | "standing") if classes and _WITHOUT_STATUS.issuperset(classes):
            return p.Not(MOVING)
        case p.HasStatus("standing" | "not standing") if classes and all(map(_is_a_thing, classes)):
            # A car or a cone that is "sitting" or "standing" somewhere is at rest there.
            return _fitted(p.Not(MOVING), classes)
        case p.HasStatus("stopped") if classes == ("pedestrian",):
            return p.Not(MOVING)
        case p.HasStatus("stopped") if classes == ROAD_USERS:
            return p.Or((condition, p.HasStatus("standing")))
        case p.Event(name) if classes == ("pedestrian",) and (
            name == "opposite" or name.startswith(("queues", "swerves", "tailgates"))
        ):
            raise unreadable("People do that too, but it is worked out only for vehicles.")
        case p.HasStatus() | p.InDirection() | p.SameAs():
            return condition
        case p.And() if condition == WALKING and classes == ("pedestrian",):
            return MOVING
        case p.And(parts) if p.IsClass(classes) in parts and len(parts) > 1:
            return _fitted(p.all_of(*[part for part in parts if part != p.IsClass(classes)]), classes)
        case p.And(parts) | p.Or(parts) if condition != WALKING:
            return replace(condition, conditions=tuple(_fitted(part, classes) for part in parts))
        case p.Not(inner) | p.Ever(inner) | p.Always(inner) | p.Related(condition=inner, converse=False):
            return replace(condition, condition=_fitted(inner, classes))
        case p.Compare(p.Timing(condition=p.Node() as inner) as timing):
            return replace(condition, left=replace(timing, condition=_fitted(inner, classes)))
        case p.Then(first, second):
            return replace(condition, first=_fitted(first, classes), second=_fitted(second, classes))
        case p.Compare(left, comparison, right):
            if type(right) is p.Of:
                right = replace(right, value=_fitted_measure(right.value, classes))
            return p.Compare(_fitted_measure(left, classes), comparison, right)
    return condition


def is_fixture(name: str) -> bool:
    return name in KINDS and "fixture" in KINDS[name].groups


def _is_a_thing(name: str) -> bool:
    return name in VEHICLES or is_fixture(name)


_WITHOUT_STATUS = frozenset(("animal", "dog", "stroller", "wheelchair"))
_CYCLE_MOTION: dict[str, p.Condition] = {
    "moving": p.Event("in motion"),
    "parked": p.HasStatus("without rider"),
    "stopped": p.And((RIDDEN, p.Not(p.Event("in motion")))),
}


class Context(Struct):
    scope: Scope
    tokens: list[Token]
    kinds: frozenset[str]
    # A search describes a moment, so "a car that cuts in" matches only the frames in which it does.
    searching: bool
    convention: Convention
    defaults: dict[str, Default]
    used_defaults: dict[str, Default] = field(default_factory=dict)
    clause_scopes: dict[Clause, Scope] = field(default_factory=dict)
    # What "ahead" and "nearby" are measured from: in "a bus with a car ahead", the bus.
    origin: p.Objects = p.EGO
    # The first noun, which "each other" and "in a group" stand for more of.
    first_noun: Noun | None = None
    # "It" is the object that "there is a…" introduced, or else the latest definite one.
    antecedent: Phrase | None = None
    introduced: Phrase | None = None
    refers_back: bool = False
    # "Apart from cars, …", which holds for every noun.
    exception: p.Condition | None = None
    has_used_exception: bool = False
    # "To my right, …", which holds for every noun.
    setting: p.Condition | None = None
    # What "the parked ones" are.
    latest_classes: tuple[str, ...] | None = None
    # The sentence ends in a question mark.
    asks: bool = False
    latest_noun: Noun | None = None
    # The latest phrase of each class, which "those cars" stands for.
    described: dict[tuple[str, ...], Phrase] = field(default_factory=dict)
    # What "did" stands for in "when we did".
    latest_deed: Predicate | None = None
    # What "are not" stands for in "were near but are not now".
    latest_opening: Predicate | None = None
    # The classes named with “a” or “any”, which “that truck” may point back to.
    indefinites: tuple[tuple[str, ...], ...] = ()
    # A sentence with two fair readings is built once for each.
    second_reading: bool = False
    has_two_readings: bool = False

    def either(self, first: T, second: T) -> T:
        self.has_two_readings = not self.searching
        return second if self.second_reading else first

    @property
    def speed_factors(self) -> set[float]:
        """How many m/s each unit of speed in the sentence is."""
        return {token.value[2] for token in self.tokens if token.kind == "QUANTITY" and token.value[1] == "m/s"}

    @property
    def says_been(self) -> bool:
        return any(token.text.endswith("been") for token in self.tokens)

    def is_under_way(self, is_simple: bool) -> bool:
        """ "Is cutting in" holds for a little either side of the instant at which it "cuts in"."""
        return not is_simple and (self.searching or not (self.scope.asks_about_time or self.scope.frames()))

    def group_of(
        self, among: p.Objects, bound: "tuple[tuple[p.Comparison, float], ...]", within_m: float | None = None
    ) -> p.InGroup:
        if any(comparison not in (">=", ">") or number < 2 for comparison, number in bound):
            raise unreadable("A group can be of at least some number, from 2 up.")
        size = bound[0][1] + (bound[0][0] == ">") if bound else self.default("group")
        return p.InGroup(among, int(size), within_m or self.default("very near"))

    def default(self, word: str) -> float:
        return float(self.used_defaults.setdefault(word, self.defaults[word]).value)

    def reference(self, phrase: Phrase | None) -> p.Objects:
        return self.origin if phrase is None else phrase.reference(bare_is_any=self.searching)

    def it(self) -> Phrase:
        """With nothing definite to stand for, it waits to be bound to the noun of another relation."""
        phrase = None if self.origin is p.OTHER else self.introduced or self.antecedent
        self.refers_back |= phrase is not None
        return phrase or OTHER_PHRASE

    def whole_span(self) -> p.Span:
        return self.scope.frames() or p.WHOLE_SCENE
