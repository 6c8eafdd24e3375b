"""Each data set's category and attribute names, in our classes and statuses."""

import re
from collections.abc import Iterable
from functools import lru_cache

from stsg.scene.taxonomy import CYCLES, NO_STATUS, STATUSES, Status, statuses_of

_CLASS_OF_FAMILY = {
    "human pedestrian": "pedestrian",
    "pedestrian": "pedestrian",
    "vehicle bus": "bus",
    "vehicle construction": "construction vehicle",
    "vehicle emergency police": "police vehicle",
    "vehicle police": "police vehicle",
    "vehicle other": "other vehicle",
}
_CLASS_OF_NAME = {
    "trafficcone": "traffic cone",
    "cone": "traffic cone",
    "person": "pedestrian",
    "motorbike": "motorcycle",
    "police car": "police vehicle",
    # Argoverse 2
    "regular vehicle": "car",
    "box truck": "truck",
    "truck cab": "truck",
    "vehicular trailer": "trailer",
    "school bus": "bus",
    "articulated bus": "bus",
    "construction cone": "traffic cone",
    "official signaler": "pedestrian",
    # "Ego" is the vehicle that asks, so no annotated object may have that class.
    "ego": "ego object",
}

_MOVING = (
    *("walking", "running", "driving", "driving straight forward", "reversing", "gliding on wheels"),
    *("left turn", "right turn", "u turn", "lane change left", "lane change right"),
)
_STATUS_OF_NAME: dict[str, Status] = {
    **{status: status for status in STATUSES},
    **dict.fromkeys(_MOVING, "moving"),
    **dict.fromkeys(("sitting lying down", "sitting", "lying down"), "not standing"),
}
# Lyft and T4 describe cycles as they do cars.
_CYCLE_STATUS: dict[Status, Status] = {"moving": "with rider", "stopped": "with rider", "parked": "without rider"}


def _words(name: str) -> str:
    return " ".join(re.split(r"[\s_.-]+", name.lower())).strip()


@lru_cache(maxsize=4096)
def class_of(category: str) -> str:
    """ "vehicle.bus.rigid" is "bus" and "BOX_TRUCK" is "truck". An unknown category keeps its last part, as words."""
    parts = category.split(".")
    for length in range(len(parts), 0, -1):
        if (family := _words(" ".join(parts[:length]))) in _CLASS_OF_FAMILY:
            return _CLASS_OF_FAMILY[family]
    name = _words(parts[-1]) or _words(category) or "unknown"
    return _CLASS_OF_NAME.get(name, name)


def statuses_named(attributes: Iterable[str]) -> set[Status]:
    """The statuses among a box's attributes. Others, such as `is_stationary` or an occlusion level, say none."""
    names = (_words(attribute.rpartition(".")[2]).removeprefix("object action ") for attribute in attributes)
    return {_STATUS_OF_NAME[name] for name in names if name in _STATUS_OF_NAME}


def status_code(named: set[Status], object_class: str) -> int:
    """The one status that the attributes give an object of this class; NO_STATUS if they give none, or disagree."""
    if len(named) > 1:
        named = named.intersection(statuses_of(object_class))
    if object_class in CYCLES:
        named = {_CYCLE_STATUS.get(status, status) for status in named}
    elif object_class == "pedestrian" and named == {"stopped"}:
        named = {"standing"}
    return STATUSES.index(next(iter(named))) if len(named) == 1 else NO_STATUS
