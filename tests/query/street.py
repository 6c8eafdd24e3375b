"""Tiny scenes, written out by hand."""

import numpy as np

from stsg.query.conventions import convention_named
from stsg.query.solver import solve_question
from stsg.scene.geometry import rotation_wxyz_from_yaw
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import NO_STATUS, STATUSES


def street(*objects, ego=lambda t: (0, 0, 0), frames=1, road=None):
    """Each object is (class, status, pose). A pose is (x, y, yaw in degrees), or a function of seconds, or None."""
    times_s = np.arange(frames) / 2
    ego_poses = np.array([ego(t) for t in times_s], dtype=float)
    states = [
        (frame, entity, STATUSES.index(status) if status else NO_STATUS, *here)
        for frame, t in enumerate(times_s)
        for entity, (_, status, pose) in enumerate(objects)
        if (here := pose(t) if callable(pose) else pose) is not None
    ]
    frame, entity, status, x, y, yaw_deg = np.array(states, dtype=float).reshape(-1, 6).T
    classes = tuple(name for name, _, _ in objects)
    return Scene(
        name="street",
        sample_tokens=tuple(map(str, range(frames))),
        timestamp_us=(times_s * 1e6).astype(np.int64),
        ego_translation_global_m=ego_poses * [1, 1, 0],
        ego_rotation_wxyz=rotation_wxyz_from_yaw(np.radians(ego_poses[:, 2])),
        # As on nuScenes' car: 0.94 m ahead of the pose, with +y forward.
        lidar_translation_ego_m=np.tile([0.94, 0, 1.84], (frames, 1)),
        lidar_rotation_wxyz=rotation_wxyz_from_yaw(np.full(frames, -np.pi / 2)),
        entity_tokens=tuple(map(str, range(len(objects)))),
        entity_categories=classes,
        entity_classes=classes,
        state_frame=frame.astype(int),
        state_entity=entity.astype(int),
        center_global_m=np.stack([x, y, 0 * x], axis=1),
        size_wlh_m=np.ones((len(x), 3)),
        rotation_wxyz=rotation_wxyz_from_yaw(np.radians(yaw_deg)),
        status=status.astype(np.int8),
        score=np.ones(len(x)),
        road=road,
    )


def at_bearing(degrees, range_m=50):
    return range_m * np.cos(np.radians(degrees)), range_m * np.sin(np.radians(degrees)), 0


def solve(question, scene, frame=0, convention="geometric"):
    return solve_question(question, scene, frame, convention_named(convention))


def answer(question, scene, frame=0, convention="geometric"):
    solution = solve(question, scene, frame, convention)
    return solution.answer or solution.reason
