"""A few plausible versions of a whole scene, for what one frame's worlds cannot run: measures, time, lanes."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

import numpy as np

from stsg.perception.guessing import beliefs
from stsg.perception.guessing.voting import Tally, Votes
from stsg.perception.status import usual_statuses
from stsg.query import program as p
from stsg.query.arrays.view import View, view_of
from stsg.query.conventions import Convention
from stsg.query.halt import Halt
from stsg.query.solver import run_program
from stsg.scene.boxes import Boxes
from stsg.scene.geometry import Array, as_complex, rotation_wxyz_from_yaw
from stsg.scene.road.spatial import spans
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import NO_STATUS, STATUSES

# Fewer for a long scene, so that they hold about this many states in all.
_FEWEST, _MOST, _STATES = 6, 24, 200_000
# An object is there for about this long before and after its track, and a missed one stays for this long.
_UNSEEN_S, _MISSED_S = 1.5, 8.0
_POSITION_ERROR_M = 0.2
# Nothing stays unseen this near to the ego.
_IN_PLAIN_SIGHT_M = 6.0
_MISSED = "missed"
_WALKING_MPS, _DRIVING_MPS = 1.3, 7.0
_MISSED_SIZES_WLH_M = {"vehicles": (1.9, 4.5, 1.6), "small": (0.7, 0.7, 1.7), "unlabelled": (0.6, 0.6, 1.0)}
# Two measures are one answer if they are this close, as when a run is marked.
_RELATIVE, _ABSOLUTE = 0.05, 0.15


def votes_of_retellings(
    program: p.Program, scene: Scene, frame: int, convention: Convention, exact: str | None
) -> Votes:
    """A version in which the question has no answer is not the one that it was asked of, and has no vote."""
    tally: Counter[str] = Counter({exact: 0} if exact else {})
    for view in retellings(scene, convention):
        try:
            answer = run_program(program, view, frame)
        except Halt:
            continue
        tally[next((known for known in tally if _agree(answer, known)), answer)] += 1
    shares: Tally = defaultdict(float)
    for answer, count in (+tally).items():
        # What one version alone says is chance, and an object that was made up cannot be named. Both count as "other".
        is_offered = answer in (exact, "yes", "no") or (count > 1 and _MISSED not in answer)
        shares[answer if is_offered else ""] += count / tally.total()
    return Votes(dict(shares), tally.total())


def _agree(answer: str, other: str) -> bool:
    (number, _, unit), (other_number, _, other_unit) = answer.partition(" "), other.partition(" ")
    try:
        apart = abs(float(number) - float(other_number))
    except ValueError:
        return answer == other
    return unit == other_unit and apart <= (max(_RELATIVE * abs(float(other_number)), _ABSOLUTE) if unit else 0)


@lru_cache(maxsize=2)
def retellings(scene: Scene, convention: Convention) -> list[View]:
    count = int(np.clip(_STATES // (len(scene.status) + 1), _FEWEST, _MOST))
    randoms, likely = map(np.random.default_rng, range(count)), beliefs.likely_statuses(scene).T.copy()
    if scene.detected:
        return [View(_retold(scene, _drawn(scene, likely, random), random), convention) for random in randoms]
    return [view_of(scene, convention).with_statuses(_drawn(scene, likely, random)) for random in randoms]


def _drawn(scene: Scene, likely: Array, random: np.random.Generator) -> Array:
    """A status for each state, from (STATUSES, states) chances. A whole track has one draw, so that none flickers."""
    # Several times quicker than `cumsum` along so short an axis.
    bounds = list(accumulate(map(np.multiply, likely, beliefs.status_tilt(random, 1)[0])))
    draw = random.random(len(scene.entity_tokens)).take(scene.state_entity) * bounds[-1]
    status = np.sum([bound <= draw for bound in bounds], axis=0, dtype=np.int8)
    status[bounds[-1] <= 0] = NO_STATUS
    return status


def _retold(scene: Scene, status: Array, random: np.random.Generator) -> Scene:
    entity, count = scene.state_entity, len(scene.entity_tokens)
    center_m = scene.center_global_m + random.normal(0, _POSITION_ERROR_M, (count, 3))[entity]
    boxes = Boxes(scene.state_frame, entity, center_m, scene.size_wlh_m, scene.rotation_wxyz, status, scene.score)
    boxes = Boxes.join([boxes, _out_of_sight(scene, _unseen(scene, boxes, random))])
    boxes = boxes[(random.random(count) < beliefs.track_presence(scene))[boxes.track]]
    own = list(scene.entity_classes)
    mistaken = random.random(count) < beliefs.confusion(own)
    others = [beliefs.mistaken_for(name) if wrong else name for name, wrong in zip(own, mistaken, strict=True)]
    missed, names = _missed(scene, random)
    boxes = Boxes.join([boxes, _out_of_sight(scene, missed)])
    labels = (*scene.entity_labels, *(f"{_MISSED} {name} {place}" for place, name in enumerate(names)))
    retold = replace(
        scene,
        entity_tokens=labels,
        entity_categories=(*np.where(mistaken, others, scene.entity_categories).tolist(), *names),
        entity_classes=(*others, *names),
        **boxes[np.lexsort((boxes.track, boxes.frame))].as_states(),
    )
    # "Car 3" is still the same object.
    vars(retold)["entity_labels"] = labels
    return retold


def _out_of_sight(scene: Scene, boxes: Boxes) -> Boxes:
    """Without the tracks that would come near to the ego."""
    near = np.abs(as_complex(boxes.center_global_m) - scene.ego_center_global_m[boxes.frame]) < _IN_PLAIN_SIGHT_M
    return boxes[~np.isin(boxes.track, boxes.track[near])]


def _moved(boxes: Boxes, by_m: Array) -> Array:
    return boxes.center_global_m + np.column_stack([by_m.real, by_m.imag, np.zeros(len(by_m))])


def _unseen(scene: Scene, boxes: Boxes, random: np.random.Generator) -> Boxes:
    """Each track, carried on for a while past both of its ends."""
    firsts, lasts = np.flatnonzero(scene.previous_state < 0), np.flatnonzero(scene.next_state < 0)
    before_s, after_s = random.exponential(_UNSEEN_S, (2, len(firsts)))
    time_s, frame = scene.time_s, scene.state_frame
    starts = np.append(time_s.searchsorted(time_s[frame[firsts]] - before_s), frame[lasts] + 1)
    ends = np.append(frame[firsts], time_s.searchsorted(time_s[frame[lasts]] + after_s, "right"))
    span, frames = spans(starts, ends)
    rows = np.append(firsts, lasts)[span]
    velocity_mps = np.nan_to_num(as_complex(scene.velocity_global_mps[rows]))
    carried_m = velocity_mps * (np.abs(velocity_mps) > beliefs.STILL_MPS) * (time_s[frames] - time_s[frame[rows]])
    return replace(boxes[rows], frame=frames, center_global_m=_moved(boxes[rows], carried_m))


def _missed(scene: Scene, random: np.random.Generator) -> tuple[Boxes, list[str]]:
    """Objects that the source never saw. Those that move keep to the ego's way, with it or against it."""
    time_s, parts, names = scene.time_s, [Boxes.empty()], list[str]()
    edges = time_s.searchsorted(np.arange(-random.random() * _MISSED_S, time_s[-1] + _MISSED_S, _MISSED_S), "right")
    for name, missed in beliefs.missed(scene).items():
        if not scene.labels(name):
            continue
        stay = np.repeat(np.arange(len(edges) - 1), random.poisson(missed.rates(random, len(edges) - 1)))
        middle, usual = np.minimum((edges[stay] + edges[stay + 1]) // 2, len(time_s) - 1), usual_statuses(name)
        status = random.choice(len(STATUSES), len(stay), p=usual) if usual.any() else np.full(len(stay), NO_STATUS)
        facing = np.exp(1j * scene.ego_yaw_rad[middle])
        way = facing * random.choice([-1, 1], len(stay))
        goes = np.isin(status, [STATUSES.index("moving"), STATUSES.index("with rider")])
        velocity_mps = way * goes * (_WALKING_MPS if name == "pedestrian" else _DRIVING_MPS)
        own, frames = spans(edges[stay], edges[stay + 1])
        offset_m = (facing * missed.offsets_m(random, (len(stay),)))[own]
        offset_m += velocity_mps[own] * (time_s[frames] - time_s[middle[own]])
        size_m = np.tile(_MISSED_SIZES_WLH_M[missed.group], (len(own), 1))
        placed = (scene.ego_translation_global_m[middle[own]], size_m, rotation_wxyz_from_yaw(np.angle(way))[own])
        part = Boxes(frames, len(scene.entity_tokens) + len(names) + own, *placed, status[own], np.full(len(own), 0.5))
        parts.append(replace(part, center_global_m=_moved(part, offset_m)))
        names += [name] * len(stay)
    return Boxes.join(parts), names
