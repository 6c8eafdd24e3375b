"""One spelling for each answer, whether it comes from a label, a model or another system."""

import re
from functools import lru_cache

from stsg.scene.taxonomy import DETECTION_CLASSES

_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty"""
_ALIASES = {
    **{word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())},
    **{f"{name}s": name for name in DETECTION_CLASSES},
    "buses": "bus",
    "true": "yes",
    "false": "no",
    "person": "pedestrian",
    "people": "pedestrian",
    "cone": "traffic cone",
    "cones": "traffic cone",
    "motorbike": "motorcycle",
    "walking": "moving",
    "sitting": "not standing",
    "lying down": "not standing",
    "sitting lying down": "not standing",
    "with a rider": "with rider",
    "without a rider": "without rider",
}
# Each spelling's unit in answers, and the factor into it.
_UNITS = {
    **dict.fromkeys(["m", "meter", "meters", "metre", "metres"], ("m", 1.0)),
    **dict.fromkeys(["ft", "foot", "feet"], ("m", 0.3048)),
    **dict.fromkeys(["s", "sec", "second", "seconds"], ("s", 1.0)),
    **dict.fromkeys(["m/s", "mps", "meters per second", "metres per second"], ("m/s", 1.0)),
    **dict.fromkeys(["km/h", "kph"], ("m/s", 1 / 3.6)),
    "mph": ("m/s", 0.44704),
    "": ("", 1.0),
}
_QUANTITY = re.compile(r"([-+]?(?:\d{1,15}(?:\.\d*)?|\.\d+)(?:e[-+]?\d\d?)?) ?([a-z/ ]*)")


@lru_cache(maxsize=4096)
def normalise(text: str) -> str:
    """ "Yes." is "yes", "2.0" is "2", "Traffic_Cones" is "traffic cone" and "12.4 meters" is "12.4 m"."""
    if measured := quantity(text):
        return f"{measured[0]:.10g} {measured[1]}".rstrip()
    words = " ".join(re.sub(r"[-_]", " ", text.casefold()).split()).strip("\"'` ").rstrip(".!")
    words = re.sub(r"^(?:an?|the) ", "", words)
    return _ALIASES.get(words, words)


def quantity(text: str) -> tuple[float, str] | None:
    """The number and its unit (m, m/s, s or none), where the text is nothing more."""
    match = _QUANTITY.fullmatch(" ".join(text.casefold().replace("−", "-").split()).removesuffix("."))
    if not match or match[2] not in _UNITS:
        return None
    unit, factor = _UNITS[match[2]]
    return float(match[1]) * factor, unit
