"""What a frame may really hold, given a source's boxes: every number that `--guess` assumes is here."""

from typing import NamedTuple

import numpy as np

from stsg.scene.geometry import Array, as_complex
from stsg.scene.scene import Scene
from stsg.scene.status import status_probabilities, usual_statuses
from stsg.scene.taxonomy import DETECTION_CLASSES, NO_STATUS, STATUSES

P = dict(
    fade=6.0, lone=0.7, seen=0.4, unseen=0.15, rival=0.1, conf=0.08, trust=0.9, disp=0.7, spare=1.0, jit=0.4, rng=35.0
)

# Boxes of each class in an average nuScenes frame.
BOXES_A_FRAME = dict(zip(DETECTION_CLASSES, (14, 2.6, 0.5, 0.7, 0.4, 6.5, 0.4, 0.4, 2.9, 4.5), strict=True))
_MISTAKEN_FOR = {
    "car": "truck",
    "truck": "car",
    "bus": "truck",
    "trailer": "truck",
    "construction vehicle": "truck",
    "bicycle": "motorcycle",
    "motorcycle": "bicycle",
}


class Candidates(NamedTuple):
    """The tracked objects that may be in a frame, each by its state nearest in time."""

    state: Array
    position_global_m: Array
    presence: Array
    status_probabilities: Array


def is_perceived(scene: Scene) -> bool:
    """Annotations all score 1, and miss nothing."""
    return bool((scene.score < 1).any())


def likely_statuses(scene: Scene) -> Array:
    """(states, STATUSES): an annotator's status is certain; a detector's, or one read from motion, is not."""
    usual = np.array([usual_statuses(name) for name in scene.entity_classes]).reshape(-1, len(STATUSES))[
        scene.state_entity
    ]
    trust = P["trust"]
    likely = trust * status_probabilities(scene) + (1 - trust) * usual
    if not scene.status_inferred:
        given = np.flatnonzero(scene.status != NO_STATUS)
        trust = np.where(scene.score[given] < 1, P["trust"], 1.0)
        likely[given] *= 1 - trust[:, None]
        likely[given, scene.status[given]] += trust
    return likely


def candidates(scene: Scene, frame: int, statuses: Array) -> Candidates:
    position_m = as_complex(scene.center_global_m)
    if not is_perceived(scene):
        states = scene.states_in(frame)
        return Candidates(states, position_m[states], np.ones(len(states)), statuses[states])
    since_s = scene.time_s[frame] - scene.time_s[scene.state_frame]
    order = np.lexsort((np.abs(since_s), scene.state_entity))
    states = order[np.unique(scene.state_entity[order], return_index=True)[1]]
    since_s, entity = since_s[states], scene.state_entity[states]
    best_score = np.zeros(len(scene.entity_tokens))
    np.maximum.at(best_score, scene.state_entity, scene.score)
    presence = best_score[entity] * np.where(np.bincount(scene.state_entity)[entity] == 1, P["lone"], 1)

    # An object seen at another time may be here unseen, less likely the longer ago and the faster it went.
    velocity_mps = np.nan_to_num(as_complex(scene.velocity_global_mps[states]))
    velocity_mps[np.abs(velocity_mps) < 0.7] = 0
    now_m = position_m[states] + velocity_mps * since_s
    presence *= np.exp(-np.abs(since_s) / P["fade"] * np.where(velocity_mps == 0, 1, 3))
    apart_m = np.abs(now_m[:, None] - now_m) / np.maximum(scene.size_wlh_m[states, 0], 1)
    shadowed = ((apart_m < 1) & (np.abs(since_s) < np.abs(since_s)[:, None])).any(axis=1)
    kept = (presence > 0.02) & ~shadowed | (since_s == 0)
    return Candidates(states[kept], now_m[kept], presence[kept], statuses[states[kept]])


def missed_rates(scene: Scene) -> dict[str, float]:
    """How many objects of each class a frame is expected to hold that the source never saw."""
    if not is_perceived(scene):
        return {}
    seen = {name: scene.is_class((name,)).sum() / scene.frame_count for name in BOXES_A_FRAME}
    blind = {"barrier", "traffic cone", "construction vehicle"}
    return {
        name: P["seen"] * seen[name] + usual * (P["unseen"] if name not in blind else P.get("blind", 1))
        for name, usual in BOXES_A_FRAME.items()
    }
