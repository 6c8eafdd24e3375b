import pytest

from tests.query.street import answer, at_bearing, solve, street


@pytest.mark.parametrize(
    ("degrees", "sector"),
    [
        *[(0, "front"), (30, "front"), (30.01, "front left"), (60, "front left"), (90, "front left")],
        *[(90.01, "back left"), (150, "back left"), (150.01, "back"), (180, "back"), (-150, "back")],
        *[(-149.99, "back right"), (-90, "back right"), (-89.99, "front right"), (-60, "front right")],
        *[(-30, "front right"), (-29.99, "front")],
    ],
)
def test_sector_edges(degrees, sector):
    assert answer("Where is the car?", street(("car", "parked", at_bearing(degrees)))) == sector


def test_a_car_on_the_right_is_never_on_the_left_unless_the_benchmark_says_so():
    scene = street(("car", "parked", at_bearing(-60)))
    left, right = (f"Are there any cars to the front {side} of me?" for side in ("left", "right"))
    assert (answer(left, scene), answer(right, scene)) == ("no", "yes")
    assert (answer(left, scene, 0, "nuscenes-qa"), answer(right, scene, 0, "nuscenes-qa")) == ("yes", "no")


def test_positions_are_subtracted_and_then_rotated():
    scene = street(("car", "parked", (100, 210, 0)), ego=lambda t: (100, 200, 90))
    assert (answer("Where is the car?", scene), answer("How far is the car?", scene)) == ("front", "10.0 m")


def test_bearings_follow_the_egos_heading_whatever_the_reference_faces():
    scene = street(("bus", "parked", (20, 0, 180)), ("car", "parked", (30, 0, 0)))
    assert answer("Where is the car relative to the bus?", scene) == "front"


@pytest.mark.parametrize(
    ("question", "geometric", "benchmark"),
    [
        ("How many things are there?", "5", "6"),
        ("How many bicycles are there?", "1", "2"),
        ("Does the barrier have the same status as the traffic cone?", "not in the data", "yes"),
        ("Are there any moving bicycles?", "yes", "no"),
        ("Is the truck parked?", "not in the data", "no"),
        ("How many trucks are not moving?", "0", "1"),
    ],
)
def test_where_the_conventions_differ(question, geometric, benchmark):
    still = [
        (name, None, (10, 5 * place, 0))
        for place, name in enumerate(("barrier", "traffic cone", "bicycle rack", "truck"))
    ]
    scene = street(*still, ("bicycle", "with rider", lambda t: (4 * t, -3, 0)), frames=3)
    assert (answer(question, scene), answer(question, scene, 0, "nuscenes-qa")) == (geometric, benchmark)


def test_an_answer_says_that_it_rests_on_annotations_and_what_they_lack():
    solution = solve("How many cars are parked?", street(("car", "parked", (9, 0, 0)), ("car", None, (19, 0, 0))))
    assert (solution.answer, solution.evidence.objects) == ("1", ["car 1"])
    assert "annotations" in solution.explanation and "status of car 2 is unknown" in solution.explanation
