"""The numbers that vague words stand for. A question gives another by ending in, say, "(near: 5 m)"."""

import re
from typing import NamedTuple


class Default(NamedTuple):
    word: str
    value: float
    unit: str
    meaning: str

    def __str__(self) -> str:
        return f"{self.word}: {self.value:g} {self.unit}".strip()


DEFAULTS = {
    default.word: default
    for default in [
        Default("near", 10, "m", "At most this far away."),
        Default("very near", 3, "m", "At most this far away. Also “with”, as in a pedestrian with a stroller."),
        Default("far", 30, "m", "More than this far away."),
        Default("free", 20, "m", "A lane beside the ego, or an area, has nothing in it this close."),
        Default("fast", 12, "m/s", "Faster than this, of a vehicle."),
        Default("running", 2.2, "m/s", "Faster than this, of a pedestrian; also “fast” said of one."),
        Default("fast cycling", 6, "m/s", "Faster than this: “fast” said of a bicycle or a scooter."),
        Default("strolling", 1, "m/s", "In motion, and slower than this: “slow” said of a pedestrian."),
        Default("slow", 4, "m/s", "In motion, and slower than this."),
        Default("crawling", 2, "m/s", "In motion, and slower than this."),
        Default("big", 6, "m", "Longer than this. “Small” is the rest."),
        Default("multiple", 2, "", "At least this many."),
        Default("several", 3, "", "At least this many; also “a few”."),
        Default("many", 5, "", "At least this many."),
        Default("group", 3, "", "At least this many, each within “very near” of another."),
        Default("dense", 8, "", "At least this many vehicles that are not parked, or pedestrians, within “far”."),
        Default("just", 3, "s", "What “just passed” did so at most this long ago."),
        Default("collision", 5, "s", "“Will I hit it?” looks this far ahead."),
    ]
}
_GIVEN = re.compile(rf"\(\s*({'|'.join(DEFAULTS)})\s*[:=]\s*(\d{{1,6}}(?:\.\d+)?)\s*([a-z/]*)\s*\)", re.IGNORECASE)


def lift_defaults(text: str) -> tuple[str, dict[str, Default]]:
    """The text without the defaults that it gives, and those. One in the wrong unit stays, and is not understood."""
    given = {}

    def lift(found: re.Match[str]) -> str:
        default = DEFAULTS[found[1].lower()]
        if found[3].lower() not in ("", default.unit):
            return found[0]
        given[default.word] = default._replace(value=float(found[2]))
        return ""

    return (_GIVEN.sub(lift, text) if "(" in text else text), given


def with_default(question: str, word: str, value: float) -> str:
    """The same question, with this number for a vague word."""
    text, given = lift_defaults(question)
    given[word] = DEFAULTS[word]._replace(value=value)
    return " ".join([text.strip(), *(f"({default})" for default in given.values())])
