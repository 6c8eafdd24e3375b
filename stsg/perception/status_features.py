"""What a track and its surroundings say about an object's status."""

import numpy as np

from stsg.scene.geometry import Array, as_complex
from stsg.scene.road import LANE_KINDS, Layer
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import CYCLES, VEHICLES

# Speed is taken over this long on either side, which is steadier than between neighbouring frames.
_HALF_WINDOW_S = 1.1
# A detector's box wanders by about this share of its length round an object that stands still.
_JITTER = 0.1
_STILL_M = 2.0
_STANDING_MPS, _TRAFFIC_MPS = 0.5, 2.0
_TRAFFIC_MEMORY_S = 30.0
# How far a queue reaches back from a junction, and how far apart the cars of one car park stand.
_QUEUE_M = 40.0
_CAR_PARK_M = 20.0
_LANE_M = 3.0
# A lane often includes the strip where cars park. One that waits keeps this near to its middle, give or take.
_MID_LANE_M, _GIVE_M = 1.4, 0.4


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
    counts = np.bincount(entity)[entity]
    own = {
        "speed": speed,
        "mean speed": np.bincount(entity, np.nan_to_num(speed))[entity] / counts,
        "travel": np.log1p(np.minimum(travel_m, 20)),
        "seen once": (counts == 1).astype(float),
        "brief": 1 / np.sqrt(1 + time_s[ends[1]] - time_s[ends[0]]),
        "height": np.clip(scene.size_wlh_m[:, 2], 1.0, 2.0),
    }
    # Each vehicle is judged where it stands: at the middle of its slowest states.
    slowness = np.where(speed_mps < _TRAFFIC_MPS, np.floor(speed_mps / _STANDING_MPS), np.inf)
    slowness[np.isnan(speed_mps)] = 0
    least = np.full(len(scene.entity_tokens), np.inf)
    np.minimum.at(least, entity, slowness)
    vehicle = scene.is_class(VEHICLES)
    slowest = order[(vehicle & (slowness == least[entity]) & np.isfinite(slowness))[order]]
    _, starts, lengths = np.unique(entity[slowest], return_index=True, return_counts=True)
    stands = slowest[starts + lengths // 2]
    around = _among_traffic(scene, stands, vehicle & (speed_mps > _TRAFFIC_MPS), vehicle & (travel_m < _STILL_M))
    for name, values in (around | _on_the_map(scene, stands)).items():
        by_entity = np.zeros(len(scene.entity_tokens))
        by_entity[entity[stands]] = values
        own[name] = by_entity[entity]
    return own


def _among_traffic(scene: Scene, stands: Array, in_traffic: Array, still: Array) -> dict[str, Array]:
    """One that waits stands in a lane, points at a junction with its neighbours, or is near another that waits.

    driven: how near it is to the line that traffic takes, heading its way. passed: whether traffic goes by it as it
    stands. cross traffic: whether some goes by ahead of it. askew: how many still vehicles near it point another way.
    queue: whether it is in line with one that waits. others wait: whether one waits anywhere near.
    """
    position_m, heading, entity = as_complex(scene.center_global_m), np.exp(1j * scene.yaw_rad), scene.state_entity
    ego_m, ego_heading = scene.ego_center_global_m, np.exp(1j * scene.ego_yaw_rad)
    frame = np.concatenate([scene.state_frame[in_traffic], np.arange(scene.frame_count)])
    by_time = np.argsort(frame, kind="stable")
    traffic_s = scene.time_s[frame[by_time]]
    traffic_m = np.concatenate([position_m[in_traffic], ego_m])[by_time]
    traffic_heading = np.concatenate([heading[in_traffic], ego_heading])[by_time]
    driver = np.concatenate([entity[in_traffic], np.full(scene.frame_count, -1)])[by_time]

    # Whatever stands for a while and also drives is waiting, and so is the ego when it stands.
    waits = stands[~still[stands] & np.isin(entity[stands], entity[in_traffic])]
    ego_waits = np.flatnonzero(np.abs(as_complex(scene.ego_velocity_global_mps)) < _STANDING_MPS)
    waiting_s = scene.time_s[np.append(scene.state_frame[waits], ego_waits)]
    waiting_m, waiting_heading = (
        np.append(position_m[waits], ego_m[ego_waits]),
        np.append(heading[waits], ego_heading[ego_waits]),
    )
    waiter = np.append(entity[waits], np.full(len(ego_waits), -1))

    driven, passed, cross_traffic, askew, queue, junction = np.zeros((6, len(stands)))
    for place, state in enumerate(stands):
        own, now_s = entity[state], scene.time_s[scene.state_frame[state]]
        start, end = traffic_s.searchsorted([now_s - _TRAFFIC_MEMORY_S, now_s + _TRAFFIC_MEMORY_S])
        # Most traffic is too far to the side to count, which is quick to tell.
        aside_m = ((traffic_m[start:end] - position_m[state]) * heading[state].conjugate()).imag
        recent = start + np.flatnonzero(np.abs(aside_m) < 2 * _LANE_M + 1)
        recent = recent[driver[recent] != own]
        offset_m = (traffic_m[recent] - position_m[state]) / heading[state]
        alignment, near = (traffic_heading[recent] / heading[state]).real, np.abs(offset_m.real) < _QUEUE_M
        driven[place] = 1 - np.abs(offset_m.imag[near & (alignment > 0.9)]).min(initial=_LANE_M) / _LANE_M
        passed[place] = ((alignment > 0.9) & (np.abs(offset_m) < 2 * _LANE_M) & (np.abs(offset_m.imag) > 1.5)).any()
        ahead = near & (offset_m.real > 0) & (np.abs(offset_m.imag) < 2 * _LANE_M)
        cross_traffic[place] = (ahead & (np.abs(alignment) < 0.7)).any()
        others = scene.states_in(scene.state_frame[state])
        others = others[still[others] & (np.abs(position_m[others] - position_m[state]) < _CAR_PARK_M)]
        askew[place] = np.log1p(((heading[others] / heading[state]).real < 0.9).sum())
        others = np.flatnonzero((waiter != own) & (np.abs(waiting_s - now_s) < _TRAFFIC_MEMORY_S))
        offset_m = (waiting_m[others] - position_m[state]) / heading[state]
        alike = ((waiting_heading[others] / heading[state]).real > 0.9) & (np.abs(offset_m.real) < _QUEUE_M)
        queue[place] = (alike & (np.abs(offset_m.imag) < _LANE_M / 2)).any()
        junction[place] = (np.abs(offset_m) < _QUEUE_M).any()
    return {
        "driven": driven,
        "passed": passed,
        "cross traffic": cross_traffic,
        "askew": askew,
        "queue": queue,
        "others wait": junction,
    }


def _on_the_map(scene: Scene, stands: Array) -> dict[str, Array]:
    """Each is 0 where the map does not tell.

    mid lane: from 1 in the middle of a lane and along it, to -1 at its edge or in none. before a line: whether it is
    mid lane with a crossing, a junction or a stop line ahead, as a queue is.
    """
    features = dict.fromkeys(("mid lane", "before a line", "off the road", "parking area"), np.zeros(len(stands)))
    if not scene.road or not len(stands):
        return features
    road, mapped = scene.road, scene.is_mapped[stands]
    position_m, heading = as_complex(scene.center_global_m[stands]), np.exp(1j * scene.yaw_rad[stands])
    on_road = road.contains("road", position_m)
    features["parking area"] = mapped * road.contains("parking area", position_m).astype(float)
    way_m = (position_m[:, None] + heading[:, None] * np.arange(0, _QUEUE_M, 2)).ravel()
    lines: tuple[Layer, ...] = ("crossing", "junction", "stop line")
    line_ahead = np.any([road.contains(layer, way_m) for layer in lines], axis=0).reshape(len(stands), -1).any(axis=1)
    mid_lane = on_road / 2
    if match := scene.lane_match:
        lengthwise = (np.abs(match.alignment[stands]) > 0.8) & (match.kind[stands] != LANE_KINDS.index("bike"))
        lengthwise |= (match.lane[stands] >= 0) & scene.is_class(CYCLES)[stands]
        nearness = np.clip((_MID_LANE_M + _GIVE_M - np.abs(match.offset_m[stands])) / (2 * _GIVE_M), 0, 1)
        mid_lane = np.where(lengthwise, nearness, 0)
        on_road |= match.lane[stands] >= 0
        # A bus calls at the kerb or in a bay, so it is no less in service for being there.
        features["mid lane"] = mapped * np.where(scene.is_class(("bus",))[stands], mid_lane, 2 * mid_lane - 1)
    features["off the road"] = (mapped & ~on_road).astype(float)
    features["before a line"] = mapped * mid_lane * line_ahead
    return features
