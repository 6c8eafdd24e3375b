"""Pairs of objects in one frame: what a relation looks at."""

from functools import cached_property

import numpy as np

from stsg.query.arrays.paths import along_path
from stsg.query.arrays.per_pair import per_pair
from stsg.query.arrays.view import View
from stsg.scene import footprints
from stsg.scene.geometry import Array
from stsg.scene.motion import Tracks

_INSTANT_S = 1e-3


class Pairs:
    """`subject` and `other` are rows of the view, so `pairs.view.speed_mps[pairs.subject]` is each subject's speed."""

    def __init__(self, view: View, subject: Array, other: Array) -> None:
        self.view, self.subject, self.other = view, subject, other

    def where(self, chosen: Array) -> "Pairs":
        return Pairs(self.view, self.subject[chosen], self.other[chosen])

    @cached_property
    def swapped(self) -> "Pairs":
        return Pairs(self.view, self.other, self.subject)

    @cached_property
    def tracks(self) -> Tracks:
        """Each two objects' frames together as one track. They are all there for a word that asks for `history`."""
        entity = self.view.entity
        couple = np.unique(entity[self.subject] * (self.view.ego_entity + 1) + entity[self.other], return_inverse=True)
        return Tracks(couple[1], self.view.time_s[self.subject])

    @property
    def line_m(self) -> Array:
        """From the other's centre to the subject's, along the ego's axes."""
        return self.view.position_m[self.subject] - self.view.position_m[self.other]

    @cached_property
    def offset_m(self) -> Array:
        """The subject's centre in the other's own axes: ahead + i·left."""
        return self.line_m * self.view.facing[self.other].conj()

    @cached_property
    def velocity_mps(self) -> Array:
        """The subject's velocity over the ground, in the other's own axes."""
        return self.view.velocity_mps[self.subject] * self.view.facing[self.other].conj()

    @cached_property
    def heading_deg(self) -> Array:
        """How far the subject's heading is turned to the left of the other's, from -180 to 180."""
        return np.angle(self.view.facing[self.subject] * self.view.facing[self.other].conj(), deg=True)

    @property
    def distance_m(self) -> Array:
        """As the convention means it: the gap, or from centre to centre."""
        return self.gap_m if self.view.convention.everyday else np.abs(self.line_m)

    @cached_property
    def _rectangles(self) -> tuple[Array, Array, Array, Array]:
        view, into_axes = self.view, self.view.box_axis[self.other].conj()
        turn = view.box_axis[self.subject] * into_axes
        return self.line_m * into_axes, turn, view.half_m[self.subject], view.half_m[self.other]

    @cached_property
    def gap_m(self) -> Array:
        """Between their footprints."""
        return _gap_m(self.view, self.subject, self.other)

    @cached_property
    def closing_mps(self) -> Array:
        """How fast the distance shrinks, at present velocities."""
        view = self.view
        velocity_mps = view.velocity_mps[self.subject] - view.velocity_mps[self.other]
        if not view.convention.everyday:
            with np.errstate(all="ignore"):
                return -(velocity_mps * self.line_m.conj()).real / np.abs(self.line_m)
        offset_m, *shapes = self._rectangles
        step_m = velocity_mps * view.box_axis[self.other].conj() * _INSTANT_S
        return (self.gap_m - footprints.gap_m(offset_m + step_m, *shapes)) / _INSTANT_S

    @cached_property
    def time_to_touch_s(self) -> Array:
        """Until their footprints touch, at present velocities; infinite if they never do."""
        # The jitter of a box that stands still is no course.
        own, other = (self.view.velocity_mps[rows] * self.view.moving[rows] for rows in (self.subject, self.other))
        return footprints.time_to_touch_s(*self._rectangles, (own - other) * self.view.box_axis[self.other].conj())

    @cached_property
    def clearance_m(self) -> Array:
        """Between their footprints, along the other's length + i·across it. Negative where they overlap that way."""
        view, into_axes = self.view, self.view.facing[self.other].conj()
        own, other = (
            footprints.extent_m(view.half_m[rows], view.box_axis[rows] * into_axes)
            for rows in (self.subject, self.other)
        )
        return np.abs(self.offset_m.real) + 1j * np.abs(self.offset_m.imag) - own - other

    @cached_property
    def along_path(self) -> Array:
        """The subject's centre as along + i·left of the way that the other drives, and its heading in those axes."""
        return along_path(self.view, self.subject, self.other)

    @property
    def least_distance_m(self) -> Array:
        """A quick lower bound on the distance between their footprints."""
        return np.abs(self.line_m) - self.view.radius_m[self.subject] - self.view.radius_m[self.other]

    @property
    def sector(self) -> Array:
        return self.view.sectors(self.subject, self.other)


@per_pair
def _gap_m(view: View, subject: Array, other: Array) -> Array:
    return footprints.gap_m(*Pairs(view, subject, other)._rectangles)
