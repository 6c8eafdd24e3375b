"""Each word on a drive made to hold it, and on one that only looks as if it did: at 2 and 10 Hz, clean and noisy."""

from dataclasses import replace

import numpy as np
import pytest

from stsg.query.arrays.view import View
from stsg.query.conventions import EVERYDAY
from stsg.query.words.registry import words
from stsg.scene.road import Lane, Road, survey
from stsg.scene.taxonomy import STATUSES
from stsg.sources.demo import DEMO_NAMES, demo_scene
from stsg.sources.demo.paths import rectangle
from testkit.variations import found, noisy
from tests.query.street import answer, solve, street

SIZES_WLH_M = {"car": (1.9, 4.5, 1.6), "truck": (2.5, 8, 3.2), "pedestrian": (0.6, 0.6, 1.75)}
# Two lanes east, at y = 0 and -3.5, and one west. Cars park at y = -6.5, and there is a crossing at x = 60.
ROAD = Road(
    [[rectangle(-100, 300, -7.75, 5.25)]],
    [[rectangle(58, 62, -7.75, 5.25)]],
    lanes=survey(
        [
            *(Lane.strip(str(y), [(-100, y), (300, y)]) for y in (0, -3.5)),
            Lane.strip("west", [(300, 3.5), (-100, 3.5)]),
        ]
    ),
)


def go(*marks):
    """Through (seconds, x, y), smoothly, and facing the way that it goes."""
    seconds, *places = np.array(marks, dtype=float).T
    fine_s = np.arange(-2, 14, 0.05)
    x, y = (np.convolve(np.interp(fine_s, seconds, each), np.ones(21) / 21, "same") for each in places)
    moves = np.abs(np.gradient(x + 1j * y))[20:-20] > 1e-3
    yaw_deg = np.degrees(np.unwrap(np.angle(np.gradient(x + 1j * y))[20:-20][moves]))
    return lambda t: (np.interp(t, fine_s, x), np.interp(t, fine_s, y), np.interp(t, fine_s[20:-20][moves], yaw_deg))


def lane(x, speed, *ys):
    """East at a steady speed, through (seconds, y)."""
    marks = [(-2, ys[0][1]), *ys, (14, ys[-1][1])]
    return go(*[(t, x + speed * t, y) for t, y in marks])


def drive(ego, others, rate_hz=2, road=ROAD):
    """Each other is (class, pose), and perhaps its status while at rest."""
    others = [(kind, pose if callable(pose) else lambda t, at=pose: at, *rest) for kind, pose, *rest in others]
    scene = street(
        *[(kind, None, lambda t, pose=pose: pose(t * 2 / rate_hz)) for kind, pose, *_ in others],
        ego=lambda t: ego(t * 2 / rate_hz),
        frames=12 * rate_hz,
        road=road,
    )
    sizes = np.array([SIZES_WLH_M.get(kind, (0.4, 0.4, 0.8)) for kind in scene.state_classes]).reshape(-1, 3)
    scene = replace(scene, timestamp_us=scene.timestamp_us * 2 // rate_hz, size_wlh_m=sizes)
    usual = {"pedestrian": "standing", "traffic cone": None}
    at_rest = [rest[0] if rest else usual.get(kind, "stopped") for kind, _, *rest in others]
    status = np.array([STATUSES.index(name) if name else -1 for name in at_rest], np.int8)[scene.state_entity]
    status[np.hypot(*scene.velocity_global_mps[:, :2].T) > 0.3] = STATUSES.index("moving")
    return replace(scene, status=status)


def car(pose, *status):
    return [("car", pose, *status)]


def walker(*marks):
    return [("pedestrian", go(*marks))]


def waiting(t):
    return 50, 0, 0


def arc(radius_m, degrees, speed=4):
    """East from the origin, and after two seconds round to the left."""

    def pose(t):
        gone_m = speed * (t - 2)
        angle = np.clip(gone_m / radius_m, 0, np.radians(degrees))
        at = radius_m * (np.sin(angle) + 1j - 1j * np.cos(angle)) + (gone_m - angle * radius_m) * np.exp(1j * angle)
        return at.real, at.imag, np.degrees(angle)

    return pose


CRUISING = lane(0, 10, (0, 0))
TO_THE_LEFT, TO_THE_RIGHT = lane(20, 10, (4, -3.5), (8, 0)), lane(20, 10, (4, 0), (8, -3.5))
ALONGSIDE = lane(20, 10, (0, -3.5))
SWERVING = lane(20, 10, (4, -3.5), (5.5, -2.2), (6.5, -2.2), (8, -3.5))
PULLING_OUT = go((4, 70, -6.5), (5, 72, -6.5), (8, 83, -3.5), (14, 125, -3.5))
PULLING_OVER = go((-2, 0, -3.5), (4, 40, -3.5), (7, 52, -6.5), (9, 55, -6.5))
ONCOMING = go((-2, 140, 3.5), (14, -20, 3.5))
OVER_THE_CROSSING, OVER_THE_ROAD = (walker((2, x, -9), (14, x, 9)) for x in (60, 30))
ON_THE_PAVEMENT = walker((-2, 50, -9), (14, 70, -9))
CONE = [("traffic cone", (80, -4.6, 0))]
TRUCK = [("truck", (62, -6.5, 0), "parked")]

# The word, the ego, the others with which it is so of the first of them, and others with which it is not.
CASES = [
    ("changes lane left", CRUISING, car(TO_THE_LEFT), car(TO_THE_RIGHT)),
    ("changes lane right", CRUISING, car(TO_THE_RIGHT), car(SWERVING)),
    ("changes lane", CRUISING, car(TO_THE_RIGHT), car(lane(20, 10, (4, 0), (6, -2.5), (8, 0)))),
    ("aborts lane change", CRUISING, car(lane(20, 10, (4, 0), (6, -3), (8, 0))), car(TO_THE_RIGHT)),
    ("never leaves lane", CRUISING, car(SWERVING), car(TO_THE_LEFT)),
    ("merges", CRUISING, [*car(TO_THE_LEFT), ("traffic cone", (100, -3.5, 0))], car(TO_THE_LEFT)),
    ("swerves left", CRUISING, car(SWERVING), car(TO_THE_LEFT)),
    ("swerves", CRUISING, car(SWERVING), car(arc(60, 60, 10))),
    ("swerves around", CRUISING, car(SWERVING) + CONE, car(ALONGSIDE) + CONE),
    ("straddles lanes", CRUISING, car(lane(20, 10, (0, -1.6))), car(lane(20, 10, (4, -3.5), (7, 0)))),
    ("wrong way", CRUISING, car(lane(20, 10, (0, 3.5))), car(ONCOMING)),
    ("with traffic", CRUISING, car(ONCOMING), car(lane(20, 10, (0, 3.5)))),
    ("oncoming lane", CRUISING, car(ONCOMING), car(ALONGSIDE)),
    ("opposite side", CRUISING, walker((-2, 50, 7), (14, 70, 7)), ON_THE_PAVEMENT),
    ("same side", CRUISING, car(ALONGSIDE), car(ONCOMING)),
    ("right lane", CRUISING, car(ALONGSIDE), car((40, -6.5, 0), "parked")),
    ("next lane", CRUISING, car(ONCOMING), car(lane(20, 10, (0, 0)))),
    ("makes u turn", CRUISING, car(arc(6, 180)), car(arc(10, 90))),
    ("turns left", CRUISING, car(arc(10, 90)), car(TO_THE_LEFT)),
    ("high lateral acceleration", CRUISING, car(arc(15, 90, 8)), car(arc(15, 90, 4))),
    (
        "accelerates hard",
        CRUISING,
        car(lambda t: (20 + 1.6 * max(t - 4, 0) ** 2, -3.5, 0)),
        car(lambda t: (t * t / 2, -3.5, 0)),
    ),
    ("slows down", CRUISING, car(lambda t: (20 + 14 * t - t * t / 2, -3.5, 0)), car(ALONGSIDE)),
    ("starts", CRUISING, car(PULLING_OUT), car((40, -6.5, 0), "parked")),
    ("pulls out", CRUISING, car(PULLING_OUT, "parked"), car(go((4, 70, -3.5), (14, 125, -3.5)))),
    ("pulls over", CRUISING, car(PULLING_OVER), car(go((-2, 0, -3.5), (4, 40, -3.5), (9, 55, -3.5)))),
    ("parks", CRUISING, car(PULLING_OVER, "parked"), car(go((-2, 0, -3.5), (4, 40, -3.5), (9, 55, -3.5)))),
    ("waits", CRUISING, car((55, -3.5, 0)), car((40, -6.5, 0), "parked")),
    ("queues", waiting, car((43, 0, 0)) + car((36, 0, 0)), car((43, 0, 0)) + car((36, -3.5, 0))),
    ("follows", CRUISING, car(lane(-20, 10, (0, 0))), car(lane(-20, 10, (0, -3.5)))),
    ("leads", CRUISING, car(lane(25, 10, (0, 0))), car(lane(-20, 10, (0, 0)))),
    ("tailgates", CRUISING, car(lane(-9, 10, (0, 0))), car(lane(-20, 10, (0, 0)))),
    ("cuts in", CRUISING, car(TO_THE_LEFT), car(TO_THE_RIGHT)),
    ("cuts in", CRUISING, car(TO_THE_LEFT), car(lane(-20, 10, (4, -3.5), (8, 0)))),
    ("cuts in", lane(0, 10, (4, -3.5), (8, 0)), car(lane(20, 10, (6, 3.5), (10, 0))), car(lane(20, 10, (0, 0)))),
    ("cuts out", CRUISING, car(TO_THE_RIGHT), car(TO_THE_LEFT)),
    ("joins lane", CRUISING, car(lane(-20, 10, (4, -3.5), (8, 0))), car(ALONGSIDE)),
    ("overtakes", CRUISING, car(lane(-20, 14, (0, -3.5))), car(lane(1.4, 10, (0, -3.5)))),
    ("passes", CRUISING, car(ONCOMING), car(lane(1.4, 10, (0, -3.5)))),
    ("pulls out in front", lane(10, 7, (0, -3.5)), car(PULLING_OUT, "parked"), car(lane(30, 7, (4, 0), (8, -3.5)))),
    ("crosses", waiting, OVER_THE_CROSSING, walker((2, 75, -9), (14, 75, 9))),
    ("crosses path", waiting, OVER_THE_CROSSING, OVER_THE_ROAD),
    ("crosses behind", waiting, walker((2, 44, -9), (14, 44, 9)), OVER_THE_CROSSING),
    ("turns across path", lambda t: (20, 4, 180), car(arc(8, 90)), car(go((-2, 8, -30), (14, 8, 30)))),
    (
        "yields to",
        lambda t: (0, 0, 0),
        car((54, -3.5, 0)) + OVER_THE_CROSSING,
        car((30, -3.5, 0)) + OVER_THE_CROSSING,
    ),
    ("near miss", lane(-47, 8, (0, 0)), OVER_THE_ROAD, ON_THE_PAVEMENT),
    ("crosses the road", waiting, OVER_THE_ROAD, walker((-2, 20, -7), (14, 40, -7))),
    ("jaywalks", waiting, OVER_THE_ROAD, OVER_THE_CROSSING),
    ("steps out", waiting, OVER_THE_ROAD, ON_THE_PAVEMENT),
    ("steps out in front", lane(-45, 7, (0, 0)), OVER_THE_ROAD, walker((2, 30, -9), (14, 30, -4))),
    ("waits to cross", waiting, OVER_THE_CROSSING, [("pedestrian", (30, -8.5, 90))]),
    ("faces", waiting, car((80, 3.5, 180)), car((55, 20, 180))),
    ("faces away", waiting, car((80, 0, 0)), car((80, 3.5, 180))),
    ("crossways", waiting, OVER_THE_ROAD, car((70, 10, 90))),
    ("hidden behind", waiting, [("pedestrian", (70, -11, 0)), *TRUCK], [("pedestrian", (70, 0, 0)), *TRUCK]),
    ("hidden", waiting, car((70, -11, 0)) + TRUCK, [("truck", (75, 0, 0)), ("traffic cone", (60, 0, 0))]),
    (
        "emerges from behind",
        waiting,
        walker((2, 67, -9), (14, 67, 9)) + TRUCK,
        walker((2, 55, -9), (14, 55, 9)) + TRUCK,
    ),
    ("blind spot right", CRUISING, car(lane(-3, 10, (0, -3.5))), car(lane(5, 10, (0, -3.5)))),
]


@pytest.mark.parametrize(("name", "ego", "so", "not_so"), CASES, ids=[case[0] for case in CASES])
def test_a_word_holds_where_it_should_and_nowhere_else_at_any_rate_and_with_noise(name, ego, so, not_so):
    for others, expected in ((so, True), (not_so, False)):
        subject, times = f"{others[0][0]} 1", []
        for rate_hz in (2, 10):
            clean = drive(ego, others, rate_hz)
            for seed, scene in enumerate([clean, noisy(clean, 1), noisy(clean, 2)]):
                hits = [min(at) for (who, _), at in found(View(scene, EVERYDAY), name).items() if who == subject]
                assert bool(hits) == expected, (rate_hz, seed)
                times += hits[:1] if not seed else []
        assert not times or np.ptp(times) <= 1


@pytest.mark.parametrize("name", ["follows", "cuts in", "cuts out", "right lane", "oncoming lane", "swerves"])
def test_the_driven_path_stands_in_where_there_is_no_map(name):
    _, ego, so, not_so = next(case for case in CASES if case[0] == name)
    for others, expected in ((so, True), (not_so, False)):
        hits = found(View(drive(ego, others, road=None), EVERYDAY), name)
        assert any(who == "car 1" for who, _ in hits) == expected


def test_an_answer_says_when_the_path_stood_in():
    mapped, bare = (drive(CRUISING, car(lane(25, 10, (0, 0))), road=road) for road in (ROAD, None))
    for scene in (mapped, bare):
        solution = solve("Is there a car in my lane?", scene, 4, "everyday")
        assert (solution.answer, "stands in" in solution.explanation) == ("yes", scene is bare)
    assert answer("Do I change lanes?", bare, 4, "everyday") == "not in the data"
    assert answer("Is the car in the front camera?", bare, 4, "everyday") == "not in the data"
    assert answer("Is a car at a stop sign?", demo_scene("demo-junction"), 4, "everyday") == "not in the data"


@pytest.mark.parametrize("rate_hz", [2, 10])
def test_the_risk_measures_have_their_textbook_values(rate_hz):
    def value(question, ego, others, seconds=2):
        return float(answer(question, drive(ego, others, rate_hz), seconds * rate_hz, "everyday").split()[0])

    slower = car(lane(35, 5, (0, 0)))
    gap_m = value("How far away is the car?", CRUISING, slower)
    assert value("What is my following distance?", CRUISING, slower) == gap_m
    assert value("What is my headway?", CRUISING, slower) == pytest.approx(gap_m / 10, abs=0.06)
    assert value("What is the braking needed to the car?", CRUISING, slower) == pytest.approx(25 / 2 / gap_m, abs=0.06)
    # Its tail is off the ego's ground at 3.32 s, and the ego's nose gets to its ground at 5.55 s.
    crossing = car(go((-2, 60, -50), (14, 60, 110)))
    question = "What is the post-encroachment time between me and the car?"
    assert value(question, CRUISING, crossing) == pytest.approx(2.23, abs=0.1)
    assert value("What is my lateral acceleration?", arc(20, 170, 5), [], 5) == pytest.approx(25 / 20, abs=0.06)
    assert value("What is my yaw rate?", arc(20, 170, 5), [], 5) == pytest.approx(np.degrees(5 / 20), abs=0.1)
    assert value("What is my jerk?", lambda t: (t + t**3 / 6, 0, 0), [], 5) == pytest.approx(1, abs=0.06)


def test_annotators_visibility_comes_before_lines_of_sight():
    scene = drive(waiting, car((70, 0, 0)))
    behind_a_wall = replace(scene, visibility=np.zeros(len(scene.status), np.int8))
    assert [answer("Is the car hidden?", each, 0, "everyday") for each in (scene, behind_a_wall)] == ["no", "yes"]


def test_a_line_of_sight_is_from_whoever_looks():
    scene = drive(waiting, [("pedestrian", (62, -11, 0)), *car((62, 0, 0)), *TRUCK, ("traffic cone", (50, -11, 0))])
    asked = [f"Is the pedestrian in the line of sight of the {who}?" for who in ("car", "cone")]
    assert [answer(question, scene, 0, "everyday") for question in asked] == ["no", "yes"]


def test_the_demo_scenes_show_every_word_between_them():
    views = [View(demo_scene(name), EVERYDAY) for name in reversed(DEMO_NAMES)]
    unseen = [
        word.name
        for word in words("predicate", "relation")
        if not word.of_scene and word.is_built_in and not any(found(view, word.name) for view in views)
    ]
    # Their car has nuScenes' six cameras, and their tracks have no faults.
    assert unseen == ["left camera", "right camera", "reappears", "jumps"]
