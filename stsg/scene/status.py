"""Status from motion, for sources that have no attributes: five small logistic models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stsg.scene.geometry import Array, as_complex
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import CYCLES, FOUR_WHEELERS, NO_STATUS, STATUSES, Status

# Speed is taken over this long on either side, which is steadier than between neighbouring frames.
_HALF_WINDOW_S = 1.1
# A detector's box wanders by about this share of its length round an object that stands still.
_JITTER = 0.1
# A track this long says as much about its object's status as knowing the class does.
_TELLING_DETECTIONS = 3.0
_TRAFFIC_MPS = 2.0
# A vehicle is in a lane if traffic drives over its spot, or up to this far before or behind it.
_QUEUE_M = 12.0


class Split(NamedTuple):
    """One yes-or-no decision: whether an object of these classes has `status`, given that it has one of `among`."""

    classes: tuple[str, ...]
    status: Status
    among: tuple[Status, ...]
    features: tuple[str, ...]


SPLITS = {
    "vehicle moving": Split(FOUR_WHEELERS, "moving", ("moving", "stopped", "parked"), ("speed", "travel")),
    "vehicle stopped": Split(FOUR_WHEELERS, "stopped", ("stopped", "parked"), ("travel", "off lane", "bus")),
    "pedestrian moving": Split(("pedestrian",), "moving", ("moving", "standing", "not standing"), ("speed",)),
    "pedestrian standing": Split(("pedestrian",), "standing", ("standing", "not standing"), ("height",)),
    "rider": Split(CYCLES, "with rider", ("with rider", "without rider"), ("travel", "height")),
}

# The intercept, then one weight a feature. `python -m benchmarks.status_fit` fits them and checks them scene by scene.
WEIGHTS: dict[str, tuple[float, ...]] = {
    "vehicle moving": (-3.2, 1.8, 2.8),
    "vehicle stopped": (1.3, 1.4, -1.5, 5.4),
    "pedestrian moving": (4.0, 3.2),
    "pedestrian standing": (-12.4, 8.8),
    "rider": (-10.9, 2.1, 5.8),
}

# How common each status is in nuScenes.
_USUAL: dict[str, dict[Status, float]] = {
    "car": {"moving": 0.25, "parked": 0.67, "stopped": 0.08},
    "bus": {"moving": 0.6, "parked": 0.1, "stopped": 0.3},
    "pedestrian": {"moving": 0.72, "standing": 0.22, "not standing": 0.06},
    "bicycle": {"with rider": 0.35, "without rider": 0.65},
}


def usual_statuses(object_class: str) -> Array:
    """The probability of each of STATUSES, knowing only the class."""
    like = "car" if object_class in FOUR_WHEELERS else "bicycle" if object_class in CYCLES else object_class
    shares = _USUAL.get(object_class) or _USUAL.get(like, {})
    return np.array([shares.get(status, 0.0) for status in STATUSES])


def motion_features(scene: Scene) -> dict[str, Array]:
    """For each state. Speed is NaN for an object seen once."""
    position_m, entity = as_complex(scene.center_global_m), scene.state_entity
    jitter_m = np.where(scene.score < 1, _JITTER * scene.size_wlh_m[:, 1], 0.0)
    time_s = scene.time_s[scene.state_frame]

    # Laying the tracks end to end in time lets one search find every window.
    order = np.argsort(entity, kind="stable")
    clock_s = time_s + entity * (scene.time_s[-1] + 4 * _HALF_WINDOW_S)
    first = order[clock_s[order].searchsorted(clock_s - _HALF_WINDOW_S)]
    last = order[clock_s[order].searchsorted(clock_s + _HALF_WINDOW_S, side="right") - 1]
    alone = first == last
    first = np.where(alone & (scene.previous_state >= 0), scene.previous_state, first)
    last = np.where(alone & (scene.next_state >= 0), scene.next_state, last)
    span_s = np.where(first == last, np.nan, time_s[last] - time_s[first])
    speed_mps = np.maximum(np.abs(position_m[last] - position_m[first]) - jitter_m, 0) / span_s

    ends = [order[entity[order].searchsorted(entity, side) - (side == "right")] for side in ("left", "right")]
    travel_m = np.maximum(np.abs(position_m[ends[1]] - position_m[ends[0]]) - 2 * jitter_m, 0)
    vehicle = scene.is_class(FOUR_WHEELERS)
    return {
        "speed": np.log(np.minimum(speed_mps, 5) + 0.1),
        "travel": np.log(np.minimum(travel_m, 20) + 1),
        "off lane": _off_lane_m(scene, vehicle & (speed_mps > _TRAFFIC_MPS)),
        "bus": scene.is_class(("bus",)).astype(float),
        "height": np.clip(scene.size_wlh_m[:, 2], 1.0, 2.0),
    }


def _off_lane_m(scene: Scene, in_traffic: Array) -> Array:
    """How far to the side of each object the ego or other traffic passes, heading the same way; at most 3 m."""
    position_m = as_complex(scene.center_global_m)
    traffic_m = np.concatenate([position_m[in_traffic], as_complex(scene.ego_translation_global_m)])
    traffic_yaw_rad = np.concatenate([scene.yaw_rad[in_traffic], scene.ego_yaw_rad])
    driver = np.concatenate([scene.state_entity[in_traffic], np.full(scene.frame_count, -1)])
    off_m = np.full(len(scene.entity_tokens), 3.0)
    by_entity = np.argsort(scene.state_entity, kind="stable")
    entities, starts, counts = np.unique(scene.state_entity[by_entity], return_index=True, return_counts=True)
    for entity, state in zip(entities, by_entity[starts + counts // 2], strict=True):
        if scene.entity_classes[entity] in FOUR_WHEELERS:
            offset_m = (traffic_m - position_m[state]) * np.exp(-1j * scene.yaw_rad[state])
            passing = (np.abs(offset_m.real) < _QUEUE_M) & (np.cos(traffic_yaw_rad - scene.yaw_rad[state]) > 0.9)
            off_m[entity] = np.abs(offset_m.imag[passing & (driver != entity)]).min(initial=3.0)
    return off_m[scene.state_entity]


def status_probabilities(scene: Scene, weights: Mapping[str, tuple[float, ...]] = WEIGHTS) -> Array:
    """(states, STATUSES). A row sums to 1, or to 0 for a class that has no status."""
    features = motion_features(scene)
    features["speed"] = np.nan_to_num(features["speed"], nan=np.log(0.1))
    probabilities = np.zeros((len(scene.state_frame), len(STATUSES)))
    undecided = np.ones(len(probabilities))
    for name, split in SPLITS.items():
        rows = scene.is_class(split.classes)
        intercept, *slopes = weights[name]
        logit = intercept + np.column_stack([features[feature][rows] for feature in split.features]) @ slopes
        probabilities[rows, STATUSES.index(split.status)] = share = undecided[rows] / (1 + np.exp(-logit))
        undecided[rows] -= share
        if len(split.among) == 2:
            probabilities[rows, STATUSES.index(split.among[1])] = undecided[rows]

    # The weights were fitted on whole annotated tracks. A detector's scrap of one is weaker evidence.
    detections = np.bincount(scene.state_entity)[scene.state_entity] - 1
    trust = np.where((scene.score < 1) | (detections == 0), detections / (detections + _TELLING_DETECTIONS), 1)[:, None]
    usual = np.reshape([usual_statuses(name) for name in scene.entity_classes], (-1, len(STATUSES)))
    return trust * probabilities + (1 - trust) * usual[scene.state_entity]


def with_inferred_status(scene: Scene, weights: Mapping[str, tuple[float, ...]] = WEIGHTS) -> Scene:
    """Each object's likeliest status. One that is seen only once shows no motion, and gets none."""
    probabilities = status_probabilities(scene, weights)
    known = probabilities.any(axis=1) & ((scene.previous_state >= 0) | (scene.next_state >= 0))
    status = np.where(known, probabilities.argmax(axis=1), NO_STATUS).astype(np.int8)
    return replace(scene, status=status, status_inferred=True)
