"""A frame as plain Python objects, worked out without the executor, to check the executor against."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from stsg.scene.taxonomy import STATUSES


@dataclass(eq=False)
class Thing:
    label: str
    kind: str
    status: str | None
    frame: int
    time_s: float
    x: float
    y: float
    size_wlh: tuple = ()
    velocity: tuple | None = None

    def distance(self, other):
        return math.hypot(self.x - other.x, self.y - other.y)

    @property
    def speed(self):
        return None if self.velocity is None else math.hypot(*self.velocity)


class Plain:
    def __init__(self, scene):
        self.scene = scene
        self.times = [(int(t) - int(scene.timestamp_us[0])) / 1e6 for t in scene.timestamp_us]
        self.ego = [
            Thing("ego", "ego", None, frame, self.times[frame], x, y)
            for frame, (x, y, _) in enumerate(scene.ego_translation_global_m.tolist())
        ]
        self.frames = [[] for _ in self.times]
        self.tracks = {}
        for state, (frame, entity) in enumerate(
            zip(scene.state_frame.tolist(), scene.state_entity.tolist(), strict=True)
        ):
            status = STATUSES[scene.status[state]] if scene.status[state] >= 0 else None
            x, y, _ = scene.center_global_m[state].tolist()
            label, kind = scene.entity_labels[entity], scene.entity_classes[entity]
            thing = Thing(label, kind, status, frame, self.times[frame], x, y, tuple(scene.size_wlh_m[state].tolist()))
            self.frames[frame].append(thing)
            self.tracks.setdefault(label, []).append(thing)
        for track in [self.ego, *self.tracks.values()]:
            for index, thing in enumerate(track):
                before, after = track[max(index - 1, 0)], track[min(index + 1, len(track) - 1)]
                span_s = after.time_s - before.time_s
                if 0 < span_s <= (3 if before is not thing is not after else 1.5):
                    thing.velocity = ((after.x - before.x) / span_s, (after.y - before.y) / span_s)

    def all(self, frame, kind=None):
        return [thing for thing in self.frames[frame] if kind in (None, thing.kind)]

    def everywhere(self, kind=None, frames=None):
        return [thing for frame in frames or range(len(self.frames)) for thing in self.all(frame, kind)]

    def range(self, thing):
        return thing.distance(self.ego[thing.frame])

    def sector(self, thing, origin=None):
        origin = origin or self.ego[thing.frame]
        w, x, y, z = self.scene.ego_rotation_wxyz[thing.frame].tolist()
        heading = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
        bearing = (math.degrees(math.atan2(thing.y - origin.y, thing.x - origin.x) - heading) + 180) % 360 - 180
        edges = [
            (-150, "back"),
            (-90, "back right"),
            (-30, "front right"),
            (30, "front"),
            (90, "front left"),
            (150, "back left"),
        ]
        return next((name for edge, name in edges if bearing <= edge), "back")

    def closing_speed(self, thing):
        ego = self.ego[thing.frame]
        if thing.velocity is None:
            return None
        along = zip(thing.velocity, ego.velocity, (thing.x - ego.x, thing.y - ego.y), strict=True)
        return -sum((own - other) * offset for own, other, offset in along) / self.range(thing)

    def nearest(self, frame, kind=None):
        return min(self.all(frame, kind), key=self.range)

    def frame_after(self, frame, seconds):
        target = self.times[frame] + seconds
        if not -0.25 <= target <= self.times[-1] + 0.25:
            raise ValueError("outside the scene")
        return min(range(len(self.times)), key=lambda other: abs(self.times[other] - target))


plain = cache(Plain)


def only(things):
    (thing,) = things
    return thing


def distinct(things):
    return len({thing.label for thing in things})


def path_length(track):
    if len(track) < 2:
        raise ValueError("seen once")
    return sum(a.distance(b) for a, b in pairwise(track))
