"""The driving words: how quick they are, and whether the frame rate or noise changes what they find."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

import stsg
from benchmarks.harness import Figure, run_stsg, scratch_home
from stsg.query.conventions import EVERYDAY
from stsg.query.solver import solve_question
from stsg.scene.scene import Scene
from testkit.real_data import DATA
from testkit.variations import differences, noisy, thinned

_LANE_QUESTIONS = (
    "Is there a car in my lane?",
    "How many lanes go in my direction?",
    "Is the left lane free?",
    "How many cars are in the oncoming lane?",
    "Is any car changing lanes?",
    "Is anyone following me?",
    "Am I in an intersection?",
    "Is the car ahead braking?",
    "How fast is the lead vehicle going?",
    "Is the road ahead clear?",
    "Am I in the leftmost lane?",
    "Am I changing lanes?",
    "How many vehicles are in my lane?",
    "Is a car cutting in?",
    "Is any vehicle going the wrong way?",
    "Is there a car directly behind me?",
    "Am I centred in my lane?",
    "Is a cyclist in the bike lane?",
    "Did any car change lanes in the last 3 seconds?",
    "Can I change to the left lane?",
)
# How far into each scene the questions are asked.
_SHARES = (0.15, 0.5, 0.85)


def _processor_ms(action: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    action(*arguments)
    return 1000 * (time.process_time() - started)


def _asked_ms(question: str, name: str, source: str | None, share: float) -> dict[str, float]:
    """Both "first" and "unweighed" are on a scene that has just been opened, where nothing is worked out yet."""
    scene = stsg.open_scene(name, source)
    frame = int(share * scene.frame_count)
    ask = partial(stsg.ask, question, scene, config="symbolic-only", log=False)
    return {
        "first": _processor_ms(ask, frame),
        "again": _processor_ms(ask, frame),
        "then at another frame": _processor_ms(ask, (frame + scene.frame_count // 3) % scene.frame_count),
        "unweighed": _processor_ms(solve_question, question, stsg.open_scene(name, source), frame, EVERYDAY),
    }


def _lane_figures(label: str, names: list[str], source: str | None = None) -> Iterator[Figure]:
    """A question's time is its median over the scenes and frames."""
    places = [(name, source, share) for name in names for share in _SHARES]
    runs = {text: [_asked_ms(text, *place) for place in places] for text in _LANE_QUESTIONS}
    for when in runs[_LANE_QUESTIONS[0]][0]:
        times_ms = {text: statistics.median(run[when] for run in each) for text, each in runs.items()}
        slowest, name = max(times_ms, key=times_ms.__getitem__), f"{label}, {when}"
        yield Figure(f"{name}: under 10 ms, of {len(runs)}", sum(ms < 10 for ms in times_ms.values()), "questions")
        yield Figure(f"{name}: the median question", statistics.median(times_ms.values()), "ms")
        yield Figure(f"{name}: the slowest, {slowest}", times_ms[slowest], "ms", at_most=10)


def _agreement(label: str, pairs: list[tuple[Scene, Scene]]) -> Figure:
    found = [differences(*pair) for pair in pairs]
    total, differing = sum(count for count, _ in found), sum(len(each) for _, each in found)
    return Figure(f"events that are the same {label}, of {total:,}", 100 * (1 - differing / total), "%")


def run() -> Iterator[Figure]:
    with scratch_home(DATA / "nuscenes/v1.0-mini", DATA / "scenarios", DATA / "other-layouts/argoverse2"):
        scenes = [stsg.open_scene(info.name) for info in stsg.scenes() if not info.simulated]
        logs = [scene for scene in scenes if scene.frame_count > 100]
        for label, is_log in (("nuScenes scene", False), ("Argoverse 2 log", True)):
            names = [scene.name for scene in scenes if (scene in logs) == is_log]
            yield from _lane_figures(label, names)
            described_ms = [_processor_ms(stsg.describe, stsg.open_scene(name)) for name in names]
            yield Figure(f"{label}: describe", statistics.median(described_ms), "ms")
        run_stsg("import", str(DATA / "perception/tracking-val.json"), "--name", "tracker")
        yield from _lane_figures("a tracker's scene", [info.name for info in stsg.scenes("tracker")], "tracker")
    yield _agreement("at 10 Hz and 2 Hz", [(log, thinned(log, 5)) for log in logs])
    yield _agreement("with 5 cm of noise and flickering statuses", [(scene, noisy(scene, 1)) for scene in scenes])
