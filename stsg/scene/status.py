"""Status from motion, for sources that have no attributes: five small logistic models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stsg.scene.geometry import Array, as_complex
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import CYCLES, FOUR_WHEELERS, NO_STATUS, STATUSES, VEHICLES, Status

# Speed is taken over this long on either side, which is steadier than between neighbouring frames.
_HALF_WINDOW_S = 1.1
# A detector's box wanders by about this share of its length round an object that stands still.
_JITTER = 0.1
# A track this long says as much about its object's status as knowing the class does.
_TELLING_DETECTIONS = 3.0
_TRAFFIC_MPS = 2.0
_TRAFFIC_MEMORY_S = 30.0
_STILL_M = 2.0
# A vehicle is in a lane if traffic drives over its spot, or up to this far before or behind it.
_QUEUE_M = 30.0
# What is parked tends to stand among others that do not move, within this distance.
_CROWD_M = 15.0


class Split(NamedTuple):
    """One yes-or-no decision: whether an object of these classes has `status`, given that it has one of `among`."""

    classes: tuple[str, ...]
    status: Status
    among: tuple[Status, ...]
    features: tuple[str, ...]


SPLITS = {
    "vehicle moving": Split(FOUR_WHEELERS, "moving", ("moving", "stopped", "parked"), ("speed", "travel")),
    "vehicle stopped": Split(FOUR_WHEELERS, "stopped", ("stopped", "parked"), ("travel", "off lane", "crowd", "bus")),
    "pedestrian moving": Split(
        ("pedestrian",), "moving", ("moving", "standing", "not standing"), ("speed", "mean speed")
    ),
    "pedestrian standing": Split(("pedestrian",), "standing", ("standing", "not standing"), ("height",)),
    "rider": Split(CYCLES, "with rider", ("with rider", "without rider"), ("travel", "height", "crowd")),
}

# The intercept, then one weight a feature. `python -m benchmarks.status_fit` fits them and checks them scene by scene.
WEIGHTS: dict[str, tuple[float, ...]] = {
    "vehicle moving": (-3.2, 1.8, 2.8),
    "vehicle stopped": (0.7, 1.5, -1.2, -0.5, 5.5),
    "pedestrian moving": (4.6, 1.6, 2.0),
    "pedestrian standing": (-12.4, 8.8),
    "rider": (-9.0, 2.1, 5.6, -1.0),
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


def usual_by_state(scene: Scene) -> Array:
    return np.reshape([usual_statuses(name) for name in scene.entity_classes], (-1, len(STATUSES)))[scene.state_entity]


def motion_features(scene: Scene) -> dict[str, Array]:
    """For each state. The speeds are NaN for an object seen once."""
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
    speed = np.log(np.minimum(speed_mps, 5) + 0.1)
    vehicle = scene.is_class(VEHICLES)
    off_lane_m, crowd = _surroundings(scene, vehicle & (speed_mps > _TRAFFIC_MPS), vehicle & (travel_m < _STILL_M))
    return {
        "speed": speed,
        "mean speed": np.bincount(entity, speed)[entity] / np.bincount(entity)[entity],
        "travel": np.log1p(np.minimum(travel_m, 20)),
        "off lane": off_lane_m,
        "crowd": np.log1p(crowd),
        "bus": scene.is_class(("bus",)).astype(float),
        "height": np.clip(scene.size_wlh_m[:, 2], 1.0, 2.0),
    }


def _surroundings(scene: Scene, in_traffic: Array, still: Array) -> tuple[Array, Array]:
    """Midway along each vehicle's track: how far to its side traffic passes (at most 3 m), and its still neighbours."""
    position_m, entity = as_complex(scene.center_global_m), scene.state_entity
    frame = np.concatenate([scene.state_frame[in_traffic], np.arange(scene.frame_count)])
    by_time = np.argsort(frame, kind="stable")
    traffic_s = scene.time_s[frame[by_time]]
    traffic_m = np.concatenate([position_m[in_traffic], as_complex(scene.ego_translation_global_m)])[by_time]
    traffic_heading = np.exp(1j * np.concatenate([scene.yaw_rad[in_traffic], scene.ego_yaw_rad]))[by_time]
    driver = np.concatenate([entity[in_traffic], np.full(scene.frame_count, -1)])[by_time]
    off_lane_m, crowd = np.full(len(scene.entity_tokens), 3.0), np.zeros(len(scene.entity_tokens))
    by_entity = np.argsort(entity, kind="stable")
    _, starts, counts = np.unique(entity[by_entity], return_index=True, return_counts=True)
    middles = by_entity[starts + counts // 2]
    for state in middles[scene.is_class(VEHICLES)[middles]]:
        to_own_axes = np.exp(-1j * scene.yaw_rad[state])
        now_s = scene.time_s[scene.state_frame[state]]
        recent = slice(*traffic_s.searchsorted([now_s - _TRAFFIC_MEMORY_S, now_s + _TRAFFIC_MEMORY_S]))
        offset_m = (traffic_m[recent] - position_m[state]) * to_own_axes
        passing = (np.abs(offset_m.real) < _QUEUE_M) & ((traffic_heading[recent] * to_own_axes).real > 0.9)
        passing &= driver[recent] != entity[state]
        off_lane_m[entity[state]] = np.abs(offset_m.imag[passing]).min(initial=3.0)
        others = scene.states_in(scene.state_frame[state])
        near = still[others] & (others != state) & (np.abs(position_m[others] - position_m[state]) < _CROWD_M)
        crowd[entity[state]] = near.sum()
    return off_lane_m[entity], crowd[entity]


def status_probabilities(scene: Scene, weights: Mapping[str, tuple[float, ...]] = WEIGHTS) -> Array:
    """(states, STATUSES). A row sums to 1, or to 0 for a class that has no status."""
    features = {name: np.nan_to_num(values) for name, values in motion_features(scene).items()}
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
    return trust * probabilities + (1 - trust) * usual_by_state(scene)


def with_inferred_status(scene: Scene, weights: Mapping[str, tuple[float, ...]] = WEIGHTS) -> Scene:
    """Each object's likeliest status. One that is seen only once shows no motion, and gets none."""
    probabilities = status_probabilities(scene, weights)
    known = probabilities.any(axis=1) & ((scene.previous_state >= 0) | (scene.next_state >= 0))
    status = np.where(known, probabilities.argmax(axis=1), NO_STATUS).astype(np.int8)
    return replace(scene, status=status, status_inferred=True)
