"""Questions that ask whether a lane, an area or a side is free."""

from typing import NamedTuple

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.arrays.paths import REACH_M
from stsg.query.grammar.idioms import in_corridor, is_lengthwise
from stsg.query.grammar.meanings import Context, Phrase, Predicate
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.combining import at_once, becomes, reference_of
from stsg.query.grammar.phrases.nouns import ANYTHING, modified
from stsg.query.grammar.phrases.places import in_area
from stsg.query.grammar.phrases.sequences import lasting
from stsg.query.grammar.phrases.verbs import event
from stsg.query.grammar.questions.claims import Claim, claim, of_frames
from stsg.query.grammar.refusals import NOT_WHAT_IS_SAFE, asks_for_room
from stsg.query.grammar.scope import unreadable
from stsg.query.halt import Halt
from stsg.query.words.registry import words

_DISTANCE = p.Measure("distance")
_OF_THE_JUNCTION = ("far side", "cross street", "at corner")


class Room(NamedTuple):
    """What is true of whatever takes it up, and of the ego if it is there at all."""

    within: Predicate
    is_there: p.Condition | None = None


def has_zone(zone: Token) -> p.Condition | None:
    """A lane that is not there is not a free one."""
    name = "has junction" if zone.value.name in _OF_THE_JUNCTION else f"has {zone.value.name}"
    return p.Event(name) if any(word.name == name for word in words("predicate")) else None


def _close(c: Context) -> Predicate:
    return Predicate(p.Compare(_DISTANCE, "<=", c.default("free")))


@rule("room", "<zone> <direction>?")
def _of_zone(c: Context, zone: Token, way: Predicate | None) -> Room:
    there, is_there = event(c, zone), has_zone(zone)
    if way is None and zone.value.name == "same lane":
        way = Predicate(p.InDirection("front"))
    if is_there is not None and way is None and zone.value.name not in _OF_THE_JUNCTION:
        way = _close(c)
    return Room(at_once(c, there, way) if way else there, is_there)


@rule("room", "<area> <place>?", cost=0.1)
def _of_area(c: Context, area: str, where: Predicate | None) -> Room:
    if area in ("road", "lane") and (where is None or where.condition == p.InDirection("front")):
        return Room(Predicate(p.Event("directly ahead")))
    if area in ("road", "lane") and where is not None and where.condition == p.InDirection("back"):
        return Room(Predicate(p.Event("directly behind")))
    if where is None and area in ("crossing", "junction") and not c.searching:
        where = Predicate(p.InDirection("front"))
    if where is not None and where.condition == p.Event("beside"):
        # A strip that runs beside me goes on ahead and behind.
        where = Predicate(p.Compare(p.Measure("sideways distance"), "<=", c.default("very near")))
    there = in_area(c, area, where)
    place = where.condition if where else None
    is_one = there.condition == p.OnMap(area, "in next") or place == p.Event("far side")
    is_one |= place is not None and reference_of(place) not in (None, p.EGO)
    return Room(there if is_one else at_once(c, there, _close(c)))


rule("room", "the next AREA|crossing")(lambda c, word: Room(Predicate(p.OnMap(word.value or "crossing", "in next"))))


@rule("clause", "be|do <room> be? still? =clear|occupied", "<room> be? still? =clear|occupied")
@rule("clause", "be <room> =clear of <nominal>", "be <room> =occupied by a|any? <nominal>")
def _is_free(c: Context, room: Room, word: Token, of: Phrase = ANYTHING) -> Claim:
    taken = p.Exists(modified(c, of, [room.within]).select())
    if word.kind == "occupied":
        return of_frames(taken)
    free = p.Not(taken) if room.is_there is None else p.And((p.Every(p.EGO, room.is_there), p.Not(taken)))
    # What is clear for 3 s, or while I cross, is so all through.
    is_all_through = c.scope.how_often is None and bool(c.scope.entire or c.scope.reach or "while" in c.kinds)
    return of_frames(free, negated=is_all_through)


rule("clause", "be|do <zone> be? =clear|occupied <direction>")(
    lambda c, zone, word, way: _is_free(c, _of_zone(c, zone, way), word)
)
rule("clause", "be? <area> =clear <place>", cost=0.1)(
    lambda c, area, word, way: _is_free(c, _of_area(c, area, way), word)
)
rule("clause", "be|do <room> be? =clear|occupied <how_long_for>")(
    lambda c, room, word, limits: of_frames(
        lasting(c, Predicate(_is_free(c, room, word).in_frame), limits).needed(), happening=True
    )
)
rule("clause", "be =clear <area> <direction>?", cost=0.1)(
    lambda c, word, *where: _is_free(c, _of_area(c, *where), word)
)


@rule("clause", "do? <room> become|get =clear|occupied again?", "be|do <room> be? =clear|occupied again")
@rule("clause", "be|do <room> be|get|become? at_last =clear")
@rule("clause", "do? <room> =clear|PASSAGE", cost=0.2)
def _comes_free(c: Context, room: Room, word: Token) -> Claim:
    after = _is_free(c, room, word).in_frame
    return of_frames(becomes(after), happening=True)


@rule("clause", "be|do <zone> be? clear for the? next? QUANTITY")
def _is_free_for(c: Context, zone: Token, reach: Token) -> Claim:
    if reach.value[1] != "m" or zone.value.name not in ("same lane", "directly ahead") or reach.value[0] > REACH_M:
        raise unreadable(f"One's own lane can be free for a distance, of up to {REACH_M:g} m.")
    ahead = p.And((p.Event("directly ahead"), p.Compare(_DISTANCE, "<=", reach.value[0])))
    return of_frames(p.Not(p.Exists(p.Select(where=(ahead,)))))


alias("space", "the? side|way", "it", "all")


@rule("clause", "be [space] <place> clear", "be? [space]? clear <place>", "[space] <place> be? clear")
def _is_clear(c: Context, place: Predicate, of: Phrase = ANYTHING) -> Claim:
    if type(place.condition) is p.InDirection and is_lengthwise(place.condition) and c.convention.everyday:
        place = Predicate(in_corridor(place.condition))
    elif type(place.condition) is p.Event and place.condition.name.endswith("of the way"):
        place = at_once(c, place, _close(c))
    return claim(c, modified(c, replace(of, determiner="no"), [place]), existential=True)


rule("clause", "be [space] <place> clear of <nominal>", "be <direction> clear of <nominal>")(_is_clear)
rule("clause", "be <direction> clear")(_is_clear)


@rule("clause", "safe_to MOVE|go|get|CHANGE into|to <zone>", "safe_to EVENT into|to <zone>")
def _can_enter(c: Context, *parts: Token) -> Claim:
    return _is_free(c, _of_zone(c, parts[-1], None), Token("clear", None, "clear"))


@rule("clause", "safe_to EVENT to? the? DIR?")
def _can_change(c: Context, verb: Token, way: Token | None) -> Claim:
    """ "Can I change lanes to the left?" asks whether that lane is free."""
    if verb.value.name == "reverses" and way is None:
        return _can_reverse(c, verb, None)
    side = way.value if way else verb.value.name.split()[-1]
    if not verb.value.name.startswith(("changes lane", "merges")):
        if asks_for_room(c.tokens[0]):
            raise unreadable("Ask how much room there is ahead, behind, to the left or to the right.")
        raise Halt("not in the data", NOT_WHAT_IS_SAFE)
    sides = [side] if side in ("left", "right") else ["left", "right"]
    free = [_can_enter(c, Token("ZONE", verb.value._replace(name=f"{each} lane"), each)).in_frame for each in sides]
    return of_frames(free[0] if len(free) == 1 else p.Or(tuple(free)))


@rule("clause", "safe_to RELATION <np>?", cost=0.1)
def _can_do(c: Context, verb: Token, _: Phrase | None) -> Claim:
    return _can_change(c, verb, None)


@rule("clause", "safe_to EVENT by? QUANTITY")
def _can_reverse(c: Context, verb: Token, reach: Token | None) -> Claim:
    if verb.value.name != "reverses" or (reach and (reach.value[1] != "m" or reach.value[0] > REACH_M)):
        raise Halt("not in the data", NOT_WHAT_IS_SAFE)
    close = p.Compare(_DISTANCE, "<=", reach.value[0] if reach else c.default("near"))
    return of_frames(p.Not(p.Exists(p.Select(where=(p.Event("directly behind"), close)))))
