"""Status from motion and the road, for sources that have no attributes: a few small logistic models."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stsg.perception.fitted import FITTED, chance
from stsg.perception.riders import riders_are_labelled
from stsg.perception.status_features import motion_features
from stsg.scene.geometry import Array
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import CYCLES, FOUR_WHEELERS, NO_STATUS, RIDDEN, STATUSES, Status


class Split(NamedTuple):
    """One yes-or-no decision: whether an object of these classes has `status`, given that it has one of `among`."""

    classes: tuple[str, ...]
    status: Status
    among: tuple[Status, ...]
    features: tuple[str, ...]


_IN_TRAFFIC = ("travel", "driven", "passed", "cross traffic", "askew", "queue", "others wait")
_ON_THE_MAP = ("mid lane", "before a line", "off the road", "parking area")
_NOT_BUSES = tuple(name for name in FOUR_WHEELERS if name != "bus")
_ON_FOOT: tuple[Status, ...] = ("moving", "standing", "not standing")
SPLITS = {
    "vehicle moving": Split(FOUR_WHEELERS, "moving", ("moving", "stopped", "parked"), ("speed", "travel")),
    "bus stopped": Split(("bus",), "stopped", ("stopped", "parked"), ("travel", "mid lane", "parking area")),
    "vehicle stopped": Split(_NOT_BUSES, "stopped", ("stopped", "parked"), _IN_TRAFFIC + _ON_THE_MAP),
    "pedestrian moving": Split(("pedestrian",), "moving", _ON_FOOT, ("speed", "mean speed")),
    "pedestrian standing": Split(("pedestrian",), "standing", _ON_FOOT[1:], ("height",)),
    "rider": Split(
        CYCLES,
        "with rider",
        ("with rider", "without rider"),
        ("travel", "height", "askew", "mid lane", "cross traffic"),
    ),
}

# Roughly how common each status is in nuScenes.
_USUAL: dict[str, dict[Status, float]] = {
    "car": {"moving": 0.25, "parked": 0.67, "stopped": 0.08},
    "bus": {"moving": 0.6, "parked": 0.1, "stopped": 0.3},
    "pedestrian": {"moving": 0.72, "standing": 0.22, "not standing": 0.06},
    "bicycle": {"with rider": 0.5, "without rider": 0.5},
}


def usual_statuses(object_class: str) -> Array:
    """The probability of each of STATUSES, knowing only the class."""
    like = "car" if object_class in FOUR_WHEELERS else "bicycle" if object_class in CYCLES else object_class
    shares = _USUAL.get(object_class) or _USUAL.get(like, {})
    return np.array([shares.get(status, 0.0) for status in STATUSES])


def usual_by_state(scene: Scene) -> Array:
    usual = {name: usual_statuses(name) for name in set(scene.entity_classes)}
    by_entity = np.reshape([usual[name] for name in scene.entity_classes], (-1, len(STATUSES)))
    return by_entity.take(scene.state_entity, axis=0)


def setting(scene: Scene) -> str:
    """Each has weights of its own: a detector's scraps of tracks say less than whole ones, and a map says more."""
    return f"{'detected' if scene.detected else 'annotated'}, {'on a map' if scene.road else 'with no map'}"


def status_probabilities(scene: Scene) -> Array:
    """(states, STATUSES). A row sums to 1, or to 0 for a class that has no status."""
    features, weights = motion_features(scene), FITTED["status"][setting(scene)]
    probabilities = np.zeros((len(scene.state_frame), len(STATUSES)))
    undecided = np.ones(len(probabilities))
    for name, split in SPLITS.items():
        rows = scene.is_class(split.classes)
        probabilities[rows, STATUSES.index(split.status)] = share = (undecided * chance(weights[name], features))[rows]
        undecided[rows] -= share
        if len(split.among) == 2:
            probabilities[rows, STATUSES.index(split.among[1])] = undecided[rows]
    if not scene.detected:
        once = features["seen once"] > 0
        probabilities[once] = usual_by_state(scene)[once]
    return probabilities


def with_inferred_status(scene: Scene) -> Scene:
    """Each object's likeliest status. One that is seen only once shows no motion, and gets none."""
    probabilities = status_probabilities(scene)
    known = probabilities.any(axis=1) & ((scene.previous_state >= 0) | (scene.next_state >= 0))
    status = np.where(known, probabilities.argmax(axis=1), NO_STATUS).astype(np.int8)
    if riders_are_labelled(scene):
        status = np.where(scene.is_class(RIDDEN), scene.status, status)
    inferred = replace(scene, status=status, status_inferred=True)
    # Lanes do not go by statuses, so their matching need not be done again.
    object.__setattr__(inferred, "matched_pieces", scene.matched_pieces)
    return inferred
