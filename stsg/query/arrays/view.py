"""A scene as one convention sees it: a row for each state, then a row for the ego in each frame."""

from copy import copy
from functools import lru_cache, partial

import numpy as np

from stsg.query.arrays.memory import Memory, kept, note_status_read
from stsg.query.arrays.needs import lacking
from stsg.query.conventions import Convention
from stsg.query.english import plural
from stsg.query.halt import Halt
from stsg.scene.geometry import SECTORS, Array, as_complex, rotation_matrix, sector_codes
from stsg.scene.motion import Tracks
from stsg.scene.road import LaneMatch, Road
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import (
    CYCLES,
    DETECTION_CLASSES,
    EGO,
    FIXTURES,
    FOUR_WHEELERS,
    MAYBE,
    NO_STATUS,
    STATUSES,
    VEHICLES,
    YES,
    statuses_of,
)

# Status codes past STATUSES: a car whose attribute is missing, and a cone, which cannot have one.
STATUS_UNKNOWN, STATUS_NONE = len(STATUSES), len(STATUSES) + 1

# Faster than this is moving, for whatever has no status that says so: the ego and cycles.
MOVING_MPS = 0.5

_AT_REST_MPS, _AT_REST_S, _AT_SPEED_MPS = 0.2, 2.0, 1.5
# A start or a stop that is undone within this time is flicker.
_FLICKER_S, _JITTER_M = 1.0, 0.5
_MOVING, _PARKED, _STOPPED, _STANDING = map(STATUSES.index, ("moving", "parked", "stopped", "standing"))
_RIDDEN, _RIDERLESS = STATUSES.index("with rider"), STATUSES.index("without rider")

# nuScenes' kinds of pedestrian, which are asked for like classes.
PEDESTRIAN_KINDS = ("adult", "child", "police officer", "construction worker", "stroller", "wheelchair")

_LIDAR_ALIGNED = np.cos(np.radians(10))
_UNSIGNED_EDGES_RAD = np.radians([30.0, 90.0, 150.0])
_UNSIGNED_SECTORS = np.array([SECTORS.index(name) for name in ("front", "front left", "back right", "back")])


class View(Memory):
    """Points and velocities are complex numbers, forward + i·left of the ego, so that a relation is a subtraction."""

    def __init__(self, scene: Scene, convention: Convention) -> None:
        super().__init__()
        self.scene, self.convention = scene, convention
        self.first_ego_row = len(scene.state_frame)
        self.ego_entity = len(scene.entity_classes)
        self.frame = np.concatenate([scene.state_frame, np.arange(scene.frame_count)], dtype=np.intp)
        self.entity = np.concatenate([scene.state_entity, np.full(scene.frame_count, self.ego_entity)], dtype=np.intp)
        self.classes = [*map(convention.class_of, scene.entity_classes), EGO]
        self.class_names = frozenset(self.classes[:-1])
        self._rows = np.arange(len(self.frame))
        self._rows.flags.writeable = False
        self._first_state = scene.first_state.tolist()
        self._state_status, self.is_a_version = scene.status, False

    def with_statuses(self, status: Array) -> "View":
        """As if the scene's states had these. Whatever does not go by statuses is worked out once for both views."""
        other = copy(self)
        other._state_status, other.is_a_version, other._by_status = status, True, {}
        return other

    def lacking(self, needs: tuple[str, ...]) -> Array:
        """The rows for which some of this data is unknown. Halts if the whole scene lacks it."""
        return self.remembered((View.lacking, needs), lambda: lacking(self.scene, needs))

    @property
    def road(self) -> Road:
        self.lacking(("road",))
        assert self.scene.road is not None
        return self.scene.road

    @property
    def lanes(self) -> LaneMatch:
        """The lane that each row is in."""
        self.lacking(("lane",))
        assert self.scene.lane_match is not None
        return self.scene.lane_match

    @kept
    def labels(self) -> Array:
        return np.array([*self.scene.entity_labels, EGO], dtype=object)

    @kept
    def row_labels(self) -> Array:
        return self.labels[self.entity]

    def ego_rows(self, first: int, last: int) -> Array:
        return self._rows[self.first_ego_row + first : self.first_ego_row + last + 1]

    def state_rows(self, first: int, last: int) -> Array:
        return self._rows[self._first_state[first] : self._first_state[last + 1]]

    def all_rows(self, first: int, last: int) -> Array:
        return np.concatenate((self.state_rows(first, last), self.ego_rows(first, last)))

    def is_class(self, classes: tuple[str, ...]) -> Array:
        """For each row, whether it is of one of these classes or kinds. With none given, every row is."""
        return self.remembered(classes, lambda: (self._verdicts(classes) == YES)[self.entity])

    def may_be_class(self, classes: tuple[str, ...]) -> Array | None:
        """Any rows whose label is too coarse to tell. Halts if such things are not labelled at all."""

        def doubts() -> Array | None:
            if self.convention.literal_statuses or not self._kinds(classes):
                return None
            if not any(name in self.class_names or self.scene.labels(name) for name in self._kinds(classes)):
                said = " or ".join(map(plural, self._kinds(classes)))
                raise Halt("not in the data", f"{said.capitalize()} are not labelled in the data of {self.scene.name}.")
            doubtful = self._verdicts(classes) == MAYBE
            return doubtful[self.entity] if doubtful.any() else None

        return self.remembered((MAYBE, classes), doubts)

    @staticmethod
    def _kinds(classes: tuple[str, ...]) -> list[str]:
        # Among the four wheelers "vehicle" is just a class, where as a kind it would bring in the cycles.
        for group, members in (("vehicle", VEHICLES), ("four wheeler", FOUR_WHEELERS)):
            if set(classes).issuperset(members):
                return [group, *(name for name in classes if name != EGO and name not in members)]
        return [name for name in classes if name != EGO]

    def _verdicts(self, classes: tuple[str, ...]) -> Array:
        return self.remembered((View._verdicts, classes), lambda: self._judged(classes))

    def _judged(self, classes: tuple[str, ...]) -> Array:
        verdicts = np.array([name in classes or not classes for name in self.classes]) * YES
        if not (self.convention.literal_statuses and set(classes).issubset(DETECTION_CLASSES)):
            for kind in self._kinds(classes):
                verdicts[:-1] = np.maximum(
                    verdicts[:-1], self.remembered((Scene.is_a, kind), partial(self.scene.is_a, kind))
                )
        return verdicts

    @kept
    def class_code(self) -> Array:
        return np.unique(self.classes, return_inverse=True)[1][self.entity]

    @kept
    def status(self) -> Array:
        """An index into STATUSES, or STATUS_UNKNOWN or STATUS_NONE."""
        return self._credible_status if self.convention.everyday else self._given_status

    @kept
    def _credible_status(self) -> Array:
        """Labels lag and flicker, so one that the motion plainly contradicts gives way to it."""
        status = self._given_status.copy()
        # Inferred statuses imitate the labels, which often call a car moving while it waits.
        at_rest = np.flatnonzero(self.at_rest & (status == _MOVING))
        status[at_rest] = np.where(self.is_class(("pedestrian",))[at_rest], _STANDING, _STOPPED)
        if not self.scene.status_inferred:
            at_speed = self.tracks.lasts(self.speed_mps > _AT_SPEED_MPS, 0.5)
            status[at_speed & np.isin(status, (_PARKED, _STOPPED, _STANDING))] = _MOVING
        return status

    @kept
    def at_rest(self) -> Array:
        return self.tracks.lasts(self.speed_mps < _AT_REST_MPS, _AT_REST_S)

    @kept
    def _given_status(self) -> Array:
        note_status_read()
        own = np.where(self._state_status == NO_STATUS, self._missing_status, self._state_status)
        if self.convention.stopped_is_parked:
            own[(own == _STOPPED) & (self.scene.state_classes != "bus")] = _PARKED
        return np.concatenate([own, self._ego_status], dtype=np.int8)

    @kept
    def _missing_status(self) -> Array:
        """What each state has if the source gives it none."""
        if self.convention.missing_statuses_match:
            missing = np.full(self.ego_entity, STATUS_NONE)
        else:
            missing = np.array([STATUS_UNKNOWN if statuses_of(name) else STATUS_NONE for name in self.classes])
        return missing.astype(np.int8)[self.scene.state_entity]

    @kept
    def _ego_status(self) -> Array:
        if self.convention.ego_is_a_thing:
            return np.full(self.scene.frame_count, STATUS_NONE)
        speed_mps = np.abs(as_complex(self.scene.ego_velocity_global_mps))
        return np.select([speed_mps > MOVING_MPS, speed_mps <= MOVING_MPS], [_MOVING, _STOPPED], STATUS_UNKNOWN)

    @kept
    def centre_global_m(self) -> Array:
        """Of each footprint, under any convention."""
        return np.concatenate([as_complex(self.scene.center_global_m), self.scene.ego_center_global_m])

    @kept
    def position_global_m(self) -> Array:
        if self.convention.everyday:
            return self.centre_global_m
        return as_complex(np.concatenate([self.scene.center_global_m, self.scene.ego_translation_global_m]))

    @kept
    def _ego_from_global_rotation(self) -> Array:
        return np.exp(-1j * self.scene.ego_yaw_rad)[self.frame]

    @kept
    def position_m(self) -> Array:
        scene = self.scene
        if not self.convention.lidar_frame:
            ego_global_m = self.position_global_m[self.first_ego_row + self.frame]
            return (self.position_global_m - ego_global_m) * self._ego_from_global_rotation
        global_from_ego = rotation_matrix(scene.ego_rotation_wxyz)
        global_from_lidar = global_from_ego @ rotation_matrix(scene.lidar_rotation_wxyz)
        mount_global_m = np.einsum("fij,fj->fi", global_from_ego, scene.lidar_translation_ego_m)
        offset_m = scene.center_global_m - (scene.ego_translation_global_m + mount_global_m)[scene.state_frame]
        forward_and_left = global_from_lidar[:, :, 1] - 1j * global_from_lidar[:, :, 0]
        # nuScenes' lidar has +y forward. One that is mounted another way takes the ego's axes.
        if (rotation_matrix(scene.lidar_rotation_wxyz)[:, [0, 2], [1, 2]] < _LIDAR_ALIGNED).any():
            forward_and_left = global_from_ego[:, :, 0] + 1j * global_from_ego[:, :, 1]
        return np.concatenate([(offset_m * forward_and_left[scene.state_frame]).sum(1), np.zeros(scene.frame_count)])

    def sectors(self, rows: Array, references: Array) -> Array:
        """The index into SECTORS of each row as seen from its reference row."""
        offset_m = self.position_m[rows] - self.position_m[references]
        if self.convention.everyday:
            offset_m = offset_m * self.facing[references].conj()
            # What lies along a bus's flank is not in front of it, however narrow the angle.
            is_level = np.abs(offset_m.real) <= self.half_m[references].real
            offset_m = np.where(is_level, np.sign(offset_m.real) + 1j * np.copysign(1, offset_m.imag), offset_m)
        if self.convention.signed_bearings:
            return sector_codes(np.angle(offset_m, deg=True))
        return _UNSIGNED_SECTORS[_UNSIGNED_EDGES_RAD.searchsorted(np.arctan2(np.abs(offset_m.imag), offset_m.real))]

    @kept
    def time_s(self) -> Array:
        return self.scene.time_s[self.frame]

    @kept
    def tracks(self) -> Tracks:
        return Tracks(self.entity, self.time_s)

    @kept
    def track_starts(self) -> Array:
        """Entity e has the rows from `track_starts[e]` up to `track_starts[e + 1]` of `tracks.order`."""
        return np.searchsorted(self.entity[self.tracks.order], np.arange(self.ego_entity + 2))

    @kept
    def _sorted_keys(self) -> Array:
        return (self.entity * self.scene.frame_count + self.frame)[self.tracks.order]

    def row_of(self, entities: Array, frames: Array) -> Array:
        """-1 where the entity is not seen in the frame."""
        keys = entities * self.scene.frame_count + frames
        places = np.searchsorted(self._sorted_keys, keys)
        return np.where(self._sorted_keys[places] == keys, self.tracks.order[places], -1)

    @kept
    def velocity_mps(self) -> Array:
        """Over the ground, along the ego's axes. NaN where unknown."""
        global_mps = np.concatenate([self.scene.velocity_global_mps, self.scene.ego_velocity_global_mps])
        return as_complex(global_mps) * self._ego_from_global_rotation

    @kept
    def moving(self) -> Array:
        """In motion: by the status where that tells, and otherwise by speed."""
        return self._moving_by(self.status)

    @kept
    def rolling(self) -> Array:
        """In motion, without flicker: what events are built on."""
        tracks, centre_m = self.tracks, self.centre_global_m
        rolling = tracks.steady(tracks.mostly(self._moving_by(self._credible_status), _FLICKER_S / 2), _FLICKER_S)
        # A spell of "moving" that gets nowhere, in a track that is otherwise at rest, is a label's or a box's jitter.
        first, last, lengths = tracks.runs(rolling)
        ends_track = tracks.neighbours[1][last] < 0
        doubted = rolling[first] & (~ends_track | tracks.continues[first] & ~(self.speed_mps[last] > MOVING_MPS))
        doubted &= ~(np.abs(centre_m[last] - centre_m[first]) > _JITTER_M)
        run, rows = tracks.rows_of_runs(lengths, doubted)
        doubted[run[np.abs(centre_m[rows] - centre_m[first[run]]) > _JITTER_M]] = False
        rolling[rows[doubted[run]]] = False
        return rolling

    @kept
    def is_cycle(self) -> Array:
        """With scooters and the like, where their status too says only whether they have a rider."""
        return self.is_class(CYCLES) | (self.status == _RIDDEN) | (self.status == _RIDERLESS)

    def _moving_by(self, status: Array) -> Array:
        by_speed = self.is_cycle | self.is_class((EGO,)) | (status >= STATUS_UNKNOWN)
        return by_speed & self._moves_by_speed | ~by_speed & (status == _MOVING)

    @kept
    def _moves_by_speed(self) -> Array:
        return (self.speed_mps > MOVING_MPS) & ~self.is_class(FIXTURES)

    @kept
    def speed_mps(self) -> Array:
        return np.abs(self.velocity_mps)

    @kept
    def acceleration_mps2(self) -> Array:
        return self.tracks.rate(self.speed_mps)

    @kept
    def yaw_global_rad(self) -> Array:
        return np.concatenate([self.scene.yaw_rad, self.scene.ego_yaw_rad])

    @kept
    def facing(self) -> Array:
        """The way that each row's front points, as a unit along the ego's axes. A cone's or barrier's is the ego's."""
        return np.where(self.is_class(FIXTURES), 1, self.box_axis)

    @kept
    def box_axis(self) -> Array:
        return np.exp(1j * self.yaw_global_rad) * self._ego_from_global_rotation

    @kept
    def half_m(self) -> Array:
        """Half the footprint's length + i·half its width."""
        size_m = np.concatenate(
            [self.scene.size_wlh_m, np.tile(self.scene.ego_size_wlh_m, (self.scene.frame_count, 1))]
        )
        return (size_m[:, 1] + 1j * size_m[:, 0]) / 2

    @kept
    def radius_m(self) -> Array:
        """Of the circle around the footprint."""
        return np.abs(self.half_m)

    @kept
    def size_wlh_m(self) -> Array:
        """The ego has one only where it is a body."""
        ego_m = self.scene.ego_size_wlh_m if self.convention.everyday else np.full(3, np.nan)
        return np.concatenate([self.scene.size_wlh_m, np.tile(ego_m, (self.scene.frame_count, 1))])


view_of = lru_cache(maxsize=16)(View)
