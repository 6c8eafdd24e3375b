"""The classes and statuses that scenes, questions and answers share."""

from typing import Literal, get_args

Status = Literal["moving", "parked", "stopped", "standing", "not standing", "with rider", "without rider"]
STATUSES: tuple[Status, ...] = get_args(Status)
NO_STATUS = -1

EGO = "ego"

# nuScenes' ten detection classes. Any other category keeps its own name.
DETECTION_CLASSES = (
    "car",
    "truck",
    "bus",
    "trailer",
    "construction vehicle",
    "pedestrian",
    "motorcycle",
    "bicycle",
    "traffic cone",
    "barrier",
)
CYCLES = ("bicycle", "motorcycle")
FOUR_WHEELERS = (
    "car",
    "truck",
    "bus",
    "trailer",
    "construction vehicle",
    "ambulance",
    "police vehicle",
    "emergency vehicle",
    "other vehicle",
    "large vehicle",
)
VEHICLES = FOUR_WHEELERS + CYCLES
FIXTURES = ("traffic cone", "barrier")


def statuses_of(object_class: str) -> tuple[Status, ...]:
    """The statuses that an object of this class can have."""
    if object_class in FOUR_WHEELERS:
        return ("moving", "parked", "stopped")
    if object_class == "pedestrian":
        return ("moving", "standing", "not standing")
    return ("with rider", "without rider") if object_class in CYCLES else ()
