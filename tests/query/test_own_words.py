"""Words defined outside the package, and expressions."""

import os
import subprocess
import sys

import numpy as np
import pytest

import stsg
from stsg import words
from stsg.query import program as p
from stsg.query.conventions import GEOMETRIC
from stsg.query.solver import solve_program
from stsg.query.words import registry
from stsg.reasoner.routes.language import instructions, reply_schema
from tests.query.street import street

SCENE = street(
    ("car", "moving", lambda t: (20 + t, 0, 0)),
    ("car", "moving", lambda t: (9 * t, 4, 0)),
    ("bus", "moving", lambda t: (3 * t + 10, 7, 0)),
    frames=10,
)


@pytest.fixture(autouse=True)
def own_words():
    before = registry.words()

    @stsg.predicate("dawdles", says="to dawdle")
    def dawdles(view, below_mps=2.0):
        """It moves at under {below_mps} m/s."""
        return view.moving & (view.speed_mps < below_mps)

    @stsg.relation("outruns", says="to outpace")
    def outruns(pairs):
        """It is twice as fast as the other."""
        speed_mps = pairs.view.speed_mps
        return speed_mps[pairs.subject] > 2 * speed_mps[pairs.other]

    @stsg.measure("stopping room", unit="m")
    def stopping_room(view, braking_mps2=4.5):
        """At {braking_mps2} m/s²."""
        return view.speed_mps**2 / (2 * braking_mps2)

    yield
    registry.restore(before)


CARS, BUS = stsg.objects("car"), stsg.objects("bus").the()


@pytest.mark.parametrize(
    ("question", "description", "condition", "found", "meaning"),
    [
        ("Which car is dawdling?", "a car dawdles", lambda: words.dawdles(), "car 1", "under 2 m/s"),
        ("Which cars outpace the bus?", "a car outpacing a bus", lambda: words.outruns(BUS), "car 2", "twice as fast"),
        (
            "Which car has a stopping room of over 5 m?",
            "a car with a stopping room above 5 m",
            lambda: words.stopping_room() > 5,
            "car 2",
            "At 4.5 m/s²",
        ),
    ],
)
def test_a_new_word_works_everywhere(question, description, condition, found, meaning):
    expression = CARS.where(condition())
    assert SCENE.ask(question, 3).answer == SCENE.ask(expression, 3).answer == found
    assert [match.entities for match in SCENE.search(description)] == [[found]]
    assert [match.entities for match in SCENE.search(expression)] == [[found]]
    assert meaning in instructions() and "dawdles" in str(reply_schema())


def test_a_new_measure_can_be_asked_for():
    assert SCENE.ask("What is the stopping room of car 2?", 3).answer == "9.0 m"


def test_a_word_that_collides_is_refused_and_leaves_no_trace():
    with pytest.raises(stsg.InputError, match=r"“overtakes” would be both the word 'overtakes' and the word 'zooms'"):
        stsg.predicate("zooms", says="to overtake")(lambda view: view.moving)
    with pytest.raises(stsg.InputError, match="built-in"):
        stsg.measure("speed", unit="m/s")(lambda view: view.speed_mps)
    assert SCENE.ask("Does anything overtake the bus?").answer == "yes" and "zooms" not in dir(words)


def test_a_word_that_gives_the_wrong_shape_is_named():
    stsg.predicate("wobbles")(lambda view: np.zeros(3, bool))
    with pytest.raises(stsg.InputError, match="'wobbles' must give"):
        SCENE.ask(CARS.where(words.wobbles()))


def test_the_command_line_finds_a_plugin(tmp_path):
    (tmp_path / "fleet.py").write_text(
        "import stsg\n@stsg.predicate('hurries', says='to hurry')\ndef hurries(view): return view.speed_mps > 20"
    )
    (metadata := tmp_path / "fleet-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: fleet\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[stsg.words]\nfleet = fleet\n")
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    command = [sys.executable, "-c", "from stsg.cli.main import main; main()", "ask", "Am I hurrying?"]
    done = subprocess.run(
        [*command, "--scene", "demo-car-park"], env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True
    )
    assert done.stdout.startswith("no\n"), done.stderr


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (lambda: CARS.where(words.moving() & ~(words.speed() > 5)), "car 1"),
        (lambda: stsg.objects().where((words.speed() > 5) | (words.speed() < 2)).count(), "2"),
        (lambda: (~CARS | CARS.where(words.dawdles())).count(), "2"),
        (lambda: words.speed().of(CARS.with_most(words.speed())), "9.0 m/s"),
        (lambda: CARS.where(words.overtakes(BUS)).exists().first_frame(), "4"),
    ],
)
def test_expressions_compose(expression, expected):
    assert SCENE.ask(expression(), 3).answer == expected


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        (lambda: SCENE.ask(stsg.objects("cars").count()), "no class 'cars'"),
        (lambda: solve_program(p.Count(p.Select(("cars",))), SCENE, 0, GEOMETRIC), "no class 'cars'"),
        (lambda: SCENE.ask(words.moving()), "which object"),
        (lambda: SCENE.ask(CARS.where(words.speed() > words.length())), "different units"),
        (lambda: SCENE.ask(CARS.where(words.dawdles(BUS))), "about one object"),
        (lambda: SCENE.search(CARS.count()), "needs a condition"),
        (lambda: CARS.where(words.speed()), "needs a condition"),
        (lambda: CARS.where(words.moving() and words.parked()), "Use &"),
    ],
)
def test_a_senseless_expression_is_refused(attempt, said):
    with pytest.raises(stsg.InputError, match=said):
        attempt()


def test_a_loop_can_ask_without_logging(home):
    assert SCENE.ask("How many cars are there?", log=False).id is None and not home.exists()
    assert SCENE.search("a bus").to_pandas()[["scene", "last_frame"]].values.tolist() == [["street", 9]]
