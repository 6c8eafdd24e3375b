"""docs/words.md holds the registry as tables. After changing a word, run this with STSG_UPDATE_SNAPSHOT=1."""

import os
import re
from pathlib import Path

from stsg.query.arrays.needs import CORRIDOR
from stsg.query.engine import groups, places
from stsg.query.english import phrases, present_participle
from stsg.query.grammar.defaults import DEFAULTS
from stsg.query.words import road
from stsg.query.words.registry import words

PAGE = Path(__file__).parents[3] / "docs/words.md"
START, END = (
    "<!-- Generated from the registry by tests/query/words/test_table.py -->",
    "<!-- End of what is generated -->",
)
SECTIONS = {
    "motion": "Motion",
    "space": "Size, distance and approach",
    "corridor": "Ahead, behind and following",
    "lanes": "Lanes",
    "road": "Places",
    "junctions": "The junction",
    "manoeuvres": "Manoeuvres",
    "interaction": "Interactions",
    "pedestrians": "Pedestrians",
    "sight": "Cameras and sight",
    "risk": "Risk",
    "tracks": "Tracks",
    "tags": "The whole scene",
}
BUILT_IN = [word for word in words() if word.is_built_in]


def row(word):
    kinds = {"predicate": "", "relation": " X", "place": " (place)", "measure": " to X" * word.between_two}
    name = f"`{word.name}`{kinds[word.kind]}{f' ({word.unit})' * bool(word.unit)}"
    said = [present_participle(next(phrases(part))) for part in re.split(r", (?![^{]*})", word.says)]
    notes = [f"Under way for {word.under_way_s:g} s each side."] * bool(word.under_way_s)
    notes += [f"Of {'vehicles' if 'car' in word.classes else 'people on foot'} only."] * bool(word.classes)
    needs = ", ".join("lane or path" if need == CORRIDOR else need for need in word.needs)
    return f"| {name} | {', '.join(list(dict.fromkeys(said))[:3])} | {' '.join([word.meaning, *notes])} | {needs} |"


def tables():
    lines = []
    for module, title in SECTIONS.items():
        lines += ["", f"## {title}", "", "| Word | Said as | Meaning | Needs |", "|---|---|---|---|"]
        lines += [row(word) for word in BUILT_IN if word.function.__module__ == f"stsg.query.words.{module}"]
    lines += ["", "## Words for any place or object", "", "| Word | Meaning |", "|---|---|"]
    lines += [
        "| in, on | Its centre is in the place. |",
        f"| at | Its centre is in the place, or within {places.AT_M:g} m of it. |",
        f"| approaching | It is in motion, "
        f"and its path enters the place within {places.APPROACHING_M:g} m of its nose. |",
        f"| entering, leaving | Its centre crosses the place's edge. Under way for {places.PASSAGE_S:g} s each side. |",
        f"| over, blocking | Its footprint reaches {places.OVER_M:g} m into the place. Blocking is that, at rest. |",
        "| through, across | It is in motion, with its centre in the place, or past it since the frame before. |",
        "| the next, the one ahead | The place that the ego is in, or else the first on its way within 50 m, "
        f"or else the nearest within {places.NEARBY_M:g} m. |",
        f"| on my left, on my right | Of a place: straight out from that side, within {road.ASIDE_M:g} m. |",
        f"| between | Within {groups.BETWEEN_ASIDE_M:g} m of the line between two others, each within "
        f"{groups.BETWEEN_REACH_M:g} m of it unless it is named. |",
    ]
    lines += [
        "",
        "## Vague words",
        "",
        "To give another number, end the question with it: “Is anyone near me? (near: 5 m)”.",
    ]
    lines += ["", "| Word | Default | Meaning |", "|---|---|---|"]
    lines += [
        f"| {word} | {f'{value:g} {unit}'.strip()} | {meaning} |" for word, value, unit, meaning in DEFAULTS.values()
    ]
    return "\n".join([START, *lines, "", END])


def test_the_page_is_current():
    page = PAGE.read_text()
    current = page[: page.index(START)] + tables() + page[page.index(END) + len(END) :]
    if os.environ.get("STSG_UPDATE_SNAPSHOT"):
        PAGE.write_text(current)
    assert PAGE.read_text() == current


def test_each_word_is_there_with_each_of_its_thresholds():
    assert {word.function.__module__.rpartition(".")[2] for word in BUILT_IN} == set(SECTIONS)
    for word in BUILT_IN:
        assert [name for name in word.thresholds if f"{{{name}}}" not in word.function.__doc__] == [], word.name
        assert "{" not in word.meaning, word.name
