"""What a driver means, and sentences with more than one part."""

import json
from dataclasses import replace

import numpy as np
import pytest
from shapely import Polygon

import stsg
from stsg.query.conventions import EVERYDAY
from stsg.query.examples import example_of
from stsg.query.grammar import parse_question, parse_situation, read_question
from stsg.query.grammar.defaults import with_default
from stsg.query.readings import reading
from stsg.query.readings import words as wording
from stsg.query.suggestions import searchable_part
from stsg.query.words.registry import words
from stsg.scene import footprints
from testkit.crossing.questions import outcomes
from tests.query.street import solve, street
from tests.query.test_grammar import OWN_WORDS


def result(question, scene, frame=0, convention="everyday"):
    solution = solve(question, stsg.open_scene(scene) if isinstance(scene, str) else scene, frame, convention)
    return solution.answer or solution.reason


@pytest.mark.parametrize(
    ("scene", "frame", "question", "expected"),
    [
        ("demo-highway", 39, "Is there a truck behind me that was ahead of me in frame 0?", "yes"),
        ("demo-highway", 39, "Was the truck behind me ahead of me in frame 0?", "yes"),
        ("demo-highway", 39, "How many cars were behind me and are now ahead?", "2"),
        ("demo-highway", 39, "How far ahead is truck 1?", "no such object"),
        ("demo-highway", 39, "Does anyone overtake the truck?", "yes"),
        ("demo-highway", 39, "Does a car cut in and then I brake?", "yes"),
        ("demo-highway", 39, "Do I brake hard and then a car cuts in?", "no"),
        ("demo-highway", 10, "How many cars are closer than 30?", "not understood"),
        ("demo-junction", 39, "Has there been a bus?", "yes"),
        ("demo-junction", 39, "Have I stopped?", "yes"),
        ("demo-junction", 0, "Have I stopped?", "no"),
        ("demo-junction", 0, "Do I stop for more than 2 seconds?", "yes"),
        ("demo-junction", 0, "Do I stop for more than 7 seconds?", "no"),
        ("demo-junction", 14, "How many vehicles are moving?", "5"),
        ("demo-junction", 14, "How many vehicles are not moving?", "17"),
        ("demo-junction", 14, "How many cars are parked on the right?", "9"),
        ("demo-junction", 14, "How many cars are directly behind me?", "1"),
        ("demo-junction", 14, "Is the bus going left or right?", "right"),
        ("demo-junction", 14, "Can you make a list of the moving cars?", "car 5"),
        ("demo-junction", 14, "How heavy is the traffic?", "light"),
        ("demo-junction", 14, "What make is the nearest car?", "not in the data"),
        ("demo-junction", 14, "How many pedestrains are near me? (near: 20 m)", "4"),
        ("demo-junction", 14, "how long were we stopped for", "6.0 s"),
        ("demo-junction", 14, "hwo many cars are there", "16"),
        ("demo-junction", 14, "did we slow down for the cones", "not understood"),
        ("demo-junction", 14, "did i stay in my lane the whole time", "yes"),
        ("demo-junction", 14, "Which way do I go at the junction?", "left"),
        ("demo-car-park", 5, "How many cars are driving towards me?", "1"),
        ("demo-roadworks", 5, "Are any cones walking towards me?", "no"),
    ],
)
def test_on_the_demo_scenes(scene, frame, question, expected):
    assert result(question, scene, frame) == expected


@pytest.mark.parametrize(
    ("scene", "frame", "question", "convention", "expected"),
    [
        ("scene-1094", 3, "Is there a pedestrian within 5 m in front of a moving car?", "geometric", "no"),
        ("scene-0916", 0, "Is there a bus stop?", "everyday", "not in the data"),
        ("scene-0916", 0, "How many times does the bus stop?", "everyday", "1"),
        ("scene-0916", 0, "How many times does the bus stop?", "geometric", "1"),
        ("scene-0916", 35, "Is the bus moving?", "everyday", "no"),
        ("scene-0916", 0, "Is there a stop sign?", "everyday", "not in the data"),
        ("scene-0061", 0, "How many box trucks are there?", "everyday", "not in the data"),
    ],
)
def test_on_real_scenes(scene, frame, question, convention, expected, real_scenes):
    assert result(question, real_scenes[scene], frame, convention) == expected


def test_the_shared_compound_questions(real_home, data):
    run = stsg.evaluate(data / "questions/compound.jsonl", convention="everyday")
    assert run.correct == run.total == 44


def stretches(description, scene):
    return [(match.first_frame, match.last_frame) for match in scene.search(description)]


def test_descriptions_on_real_scenes(real_scenes):
    assert stretches("I am stopped for more than 5 seconds", real_scenes["scene-0710"]) == [(15, 32)]
    assert stretches("a parked car starts moving", real_scenes["scene-0796"]) == [(20, 20)]
    assert stretches("a truck within 2 m of me", real_scenes["scene-0757"]) == [(22, 40)]
    crossings = stretches("a pedestrian crosses in front of me", real_scenes["scene-0553"])
    assert crossings and stretches("the pedestrian crosses in front of me", real_scenes["scene-0553"]) == crossings


@pytest.mark.parametrize(
    ("description", "said"),
    [
        ("vehicle turning left", "vehicles (the ego included) that are turning left"),
        ("a vehicle turning left", "are vehicles that are turning left"),
        ("truck facing a pedestrian from 5-15 meters away", "at least 5 m from it and within 15 m of it"),
        ("bicycle between two cars traveling in same direction", "moving the same way as it"),
        ("truck with at least 3 pedestrians within 10 meters", "pedestrians that are within 10 m of it"),
        ("truck near a cyclist turning left", "bicycle with rider that is turning left"),
        ("a car travels more than 10 m", "covering more than 10 m"),
        ("making a left lane change", "the ego is changing lane to the left"),
        ("stopping with lead", "directly ahead of it"),
        ("fast moving pedestrian", "more than 2.2 m/s"),
        ("bicycle braking for a car pulling out", "[a car that is pulling out]"),
        ("car near stroller in road", "[a stroller that is on the road]"),
        ("bus pulling away from curb", "pulling out"),
        ("car following less than one second behind a bus", "headway to it of less than 1 s"),
        ("cyclist with a bus on the right and a car on the left", "[with [a car that is to the left of it]]"),
    ],
)
def test_a_description_in_the_third_person(description, said):
    assert said in wording(parse_situation(description))


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("Tell me if any vehicle is approaching", "Are there any vehicles"),
        ("How many cars, if any, are moving right now?", "How many moving cars are there?"),
        ("Are there cars parked on both sides?", "] and [that there are parked cars"),
        ("Did I get too close to a cone?", "At some point over the whole scene"),
        ("did the car behind brake when we did", "while [that the ego is slowing down]"),
        ("am I going faster than the rest of the traffic", "mean speed of a moving vehicle"),
        ("what's at my 2 o'clock", "at least -75 °"),
        ("How many cars have been stationary since frame 10?", "at all times from frame 10"),
        ("Did I stop turning?", "turning and then newly [not turning]"),
        ("Is the bus about to stop?", "to 3 s after now"),
        ("Did I start braking before the car ahead?", "directly ahead of the ego]] is slowing down"),
        ("What is the speed of the car behind relative to the car ahead?", "relative speed"),
        ("What is the mean distance to the nearest car from frame 2 to frame 9?", "minimum distance of a car"),
        ("How long was the truck behind me?", "for how many seconds"),
        ("Is there ever no car?", "at some point"),
        ("Who is the truck following?", "being followed by the truck"),
        ("Do I pass the truck while it is moving?", "while [that the truck is moving]"),
        ("How many cars turn left and then right?", "then turning right"),
        ("Do I speed up from 10 to 30 km/h?", "and then at a speed of at least"),
        ("Do I accelerate faster than the truck?", "maximum acceleration of the truck"),
        ("Is the truck in the front camera and the bus in the back camera?", "the truck is in the front camera]"),
        ("Can I see the pedestrian?", "not fully hidden"),
        ("At the end, how many cars have I passed?", "Over the whole scene"),
        ("How many cars are moving or parked behind me?", "[moving or parked] and"),
        ("were we cut off", "cutting in front of it"),
        ("how long before we'd hit the barrier at this speed", "time to collision of the barrier"),
        ("is any car sitting on the crossing", "not moving"),
        ("was there anyone beside us when we changed lanes", "road users"),
        ("What's the gap to the lead vehicle in seconds?", "headway"),
        ("how hard did we brake", "maximum deceleration"),
        ("How many cars face me?", "How many cars are facing the ego?"),
        ("In which frames is there a bus?", "in which frames"),
        ("Is anyone behind the bus and to the right of me?", "to the right of the ego"),
        ("Is anyone near a truck and to the left of that truck?", "to the left of it"),
        ("How many cars are closer to the truck than to me?", "[own distance to the ego]"),
    ],
)
def test_a_tempting_misreading(question, said):
    assert said in reading(parse_question(question))


@pytest.mark.parametrize(
    "question",
    [
        "Do I stop again?",
        "How long before the end do I stop?",
        "How many cars have I not passed?",
        "Do I pass a truck and does it stop?",
        "Does a car pass the truck while it is stopped?",
        "How many lanes are to the left of the truck?",
        "Are pedestrians queuing?",
        "Is the truck longer than the two nearest cars put together?",
    ],
)
def test_no_answer_is_better_than_a_misreading(question):
    assert result(question, "demo-highway", 10) == "not understood"


def test_all_the_others_leaves_the_subject_out():
    scene = street(("car", "parked", (12, 3, 0)), ("car", "parked", (30, 0, 0)), ("bus", "parked", (50, 0, 0)))
    assert result("Is the nearest car closer than all the other cars?", scene) == "yes"
    assert result("How many cars are closer than any other vehicle?", scene) == "1"


def test_a_number_binds_to_its_own_dimension():
    scene = street(("truck", "moving", lambda t: (20 + 8 * t + t * t / 4, 0, 0)), ego=lambda t: (5 * t, 0, 0), frames=9)
    asked = {
        "Is the truck more than 5 m/s faster than me?": "no",
        "Is the truck more than 3 m/s faster than me?": "yes",
        "How much faster is the truck than me?": "4.0 m/s",
        "Is the truck accelerating at more than two meters per second?": "no",
        "Is the truck accelerating at more than 20 km/h?": "yes",
        "Is the truck longer than 2 m/s?": "not understood",
        "What direction is the truck moving?": "same direction",
    }
    assert {question: result(question, scene, 4) for question in asked} == asked


def test_the_lead_is_in_the_corridor_and_a_collision_needs_a_course():
    cars = [("car", "parked", (12, 3, 0)), ("car", "stopped", (30, 0, 0)), ("car", "stopped", (40, 0, 0))]
    late = ("pedestrian", "standing", lambda t: (20, -9, 0) if t >= 1 else None)
    scene = street(*cars, late, ego=lambda t: (8 * t, 0, 0), frames=5)
    assert result("Which car is the car ahead?", scene) == "car 2"
    assert result("Which car is the second car ahead?", scene) == "car 3"
    assert result("Which cars have a time to collision under 3.5 s?", scene) == "car 2"
    assert [match.entities for match in scene.search("two cars ahead of the ego vehicle")] == [["car 3"]]
    assert stretches("a pedestrian appears within 15 m of me", scene) == [(2, 2)]


@pytest.mark.parametrize("seed", range(5))
def test_noise_at_ten_frames_a_second_is_no_event(seed):
    rng = np.random.default_rng(seed)
    scene = street(("car", None, lambda t: (2 * t + rng.normal(0, 0.05), rng.normal(0, 0.05), 0)), frames=150)
    scene = replace(scene, timestamp_us=scene.timestamp_us // 5)
    for verb in ("brake hard", "stop", "start moving", "turn"):
        assert result(f"How many times does the car {verb}?", scene) == "0"


def test_gaps_and_collisions_agree_with_shapely():
    rng = np.random.default_rng(0)
    offset_m, velocity_mps = rng.normal(0, 5, (2, 300)) + 1j * rng.normal(0, 5, (2, 300))
    half_m, other_half_m = rng.uniform(0.2, 5, (2, 300)) + 1j * rng.uniform(0.2, 1.5, (2, 300))
    turn = np.exp(1j * rng.uniform(0, 7, 300))

    def gap_m(at, time_s):
        def box(centre, heading, half):
            return Polygon(
                [(z.real, z.imag) for z in centre + heading * np.array([half, -half.conj(), -half, half.conj()])]
            )

        return box(offset_m[at] + velocity_mps[at] * time_s, turn[at], half_m[at]).distance(box(0, 1, other_half_m[at]))

    assert footprints.gap_m(offset_m, turn, half_m, other_half_m) == pytest.approx([gap_m(at, 0) for at in range(300)])
    for at, time_s in enumerate(footprints.time_to_touch_s(offset_m, turn, half_m, other_half_m, velocity_mps)):
        before_s = np.linspace(0, min(time_s, 5), 8, endpoint=False) if time_s else []
        assert all(gap_m(at, each) > 0 for each in before_s) and (time_s == np.inf or gap_m(at, time_s) < 1e-6)


@pytest.mark.parametrize(
    "question",
    [
        "How close does anything get to anything?",
        "How many cars are behind a bus?",
        "How many cars have at least 3 pedestrians within 9 m of them?",
        "How many different cars pass a pedestrian?",
        "How many pedestrians are in a group?",
    ],
)
def test_the_spatial_index_and_small_blocks_change_no_answer(question, real_scenes, monkeypatch):
    expected = result(question, real_scenes["scene-0916"], 20)
    monkeypatch.setattr("stsg.query.arrays.pairing._WORTH_AN_INDEX", 0)
    monkeypatch.setattr("stsg.query.arrays.pairing.BLOCK_PAIRS", 500)
    assert result(question, real_scenes["scene-0916"], 20) == expected and expected[0].isdigit()


def test_crossed_constructions_agree_with_plain_code_and_with_their_own_readings():
    answered = [outcome for outcome in outcomes(500, seed=0) if outcome.answer is not None]
    assert [outcome for outcome in answered if not outcome.answer == outcome.expected == outcome.echo] == []
    assert len(answered) > 485


def test_a_reading_asked_again_gives_the_same_answer(real_scenes):
    echoes = []
    for row in map(json.loads, OWN_WORDS.read_text().splitlines()[::3]):
        place = (real_scenes[row["scene"]], row["frame"], "everyday")
        if (first := solve(row["question"], *place)).answer is not None:
            echoes.append((first.answer, solve(first.reading, *place).answer, first.reading))
    assert [echo for echo in echoes if echo[1] not in (None, echo[0])] == []
    assert sum(echo[1] is None for echo in echoes) <= 2 < 300 < len(echoes)


def test_each_word_can_be_asked_and_its_reading_asked_again():
    for word in words():
        program = parse_question(example_of(word))
        assert word.name in str(program), example_of(word)
        assert parse_question(reading(program)) == program, reading(program)


@pytest.mark.parametrize("word", ["night", "lone", "lame", "safe", "carp", "buss"])
def test_a_real_word_is_never_respelt(word):
    solution = solve(f"How far is the nearest {word} thing?", street(("car", "parked", (9, 0, 0))), 0, "everyday")
    assert (
        "Did you mean" not in solution.explanation and "car" not in solution.reading and "lane" not in solution.reading
    )


def test_a_default_is_named_and_can_be_changed():
    assert [str(default) for default in read_question("Are several cars near me?").defaults] == [
        "several: 3",
        "near: 10 m",
    ]
    question = with_default(with_default("Is a car near me?", "near", 4), "near", 5)
    assert (
        reading(parse_question(question, convention=EVERYDAY)) == "Are there any cars that are within 5 m of the ego?"
    )


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("How many red cars are parked?", "How many parked cars are there?"),
        ("How fast is the car?", "What is the speed of the nearest car?"),
        ("Flibber the wotsit", None),
    ],
)
def test_an_abstention_offers_questions_that_get_an_answer(question, first):
    offered = stsg.ask(question, "demo-junction", 14, log=False).suggestions
    assert len(offered) == 3 and first in (None, offered[0])
    assert all(stsg.ask(each, "demo-junction", 14, log=False).answer for each in offered)


def test_the_searchable_part_of_a_description():
    assert searchable_part("red car turning left") == "car turning left"
    assert searchable_part("car turning right during red light") == "car turning right"
    assert searchable_part("bright sunlight") is None


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many cars are within 20 m and never move?", "1"),
        ("How many cars never move but come within 20 m?", "1"),
        ("How many cars are moving the whole time and come within 20 m?", "1"),
        ("How many cars are at some point ahead of me and at some point behind me?", "1"),
        ("How many cars are behind me at some point and ahead of me later?", "1"),
        ("How many cars are ahead of me at some point and behind me later?", "0"),
        ("How many cars come within 20 m?", "2"),
        ("How many cars behind me never exceed 5 m/s?", "0"),
        ("How many cars are parked yet within 20 m?", "1"),
        ("Is there nothing but cars ahead?", "yes"),
        ("Is every vehicle within 50 m parked, apart from the fastest car?", "yes"),
        ("Ignoring parked vehicles, are there more cars than trucks?", "yes"),
        ("How many vehicles are within 99 m of the truck, cars excluded?", "0"),
        ("Are there as many vehicles ahead as behind, within 50 m?", "no"),
        ("How many cars are moving or never within 20 m?", "not understood"),
    ],
)
def test_a_word_reaches_just_its_part_of_the_sentence(question, expected):
    scene = street(
        ("car", "parked", (15, 0, 0)),
        ("car", "parked", (90, 0, 0)),
        ("car", "moving", lambda t: (20 * t - 40, 3, 0)),
        ("truck", "parked", (-30, 0, 0)),
        frames=9,
    )
    assert result(question, scene) == expected


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("How many of the cars that were parked in frame 0 have moved?", "[parked in frame 0] and moving"),
        ("Have all cars been moving for the last 2 seconds?", "[moving at all times from 2 s before now to now]"),
        ("Has no car been moving for the last 3 seconds?", "there are moving cars at some point"),
        ("Has the gap to the nearest car been under 9 m for the past 2 seconds?", "less than 9 m at all times"),
        ("Is a truck and a bus within 10 m?", "[that there are trucks that are within 10 m of the ego] and"),
        ("Is any car slower than some pedestrian?", "the maximum speed of a pedestrian"),
        ("How far will I travel before I stop?", "from now to"),
        ("Did I slow down by more than 1 m/s between frames 5 and 9?", "[own speed in frame 5] minus"),
        ("Have I been both stopped and moving?", "[stopped at some point so far] and [moving at some point so far]"),
        ("Do more cars turn left than right?", "turning right"),
        ("How many cars are ahead, behind, or beside me?", "front of the ego or to the back of the ego or beside"),
        ("Are there cars ahead and more than one behind the truck?", "[cars that are to the back of the truck]"),
        ("Is the car ahead slower than 5 km/h?", "Is [the nearest [car that is directly ahead of the ego]] at a"),
        ("Are cars 2 and 3 next to each other?", "car 2 is beside car 3"),
        ("Is any car parked on the pavement or on a crossing?", "[parked and on a crosswalk]"),
        ("In how many frames is a car within 5 m and a bus within 9 m?", "cars that are within 5 m of the ego] and"),
    ],
)
def test_what_a_compound_sentence_is_read_as(question, said):
    assert said in reading(parse_question(question))


@pytest.mark.parametrize(
    "question",
    [
        "Is there a car that is always ahead of me or always behind me?",
        "Is there a car moving faster than the truck in front of it?",
        "Did I overtake two cars and a truck?",
        "Did I start moving more than 2 seconds after the car ahead did?",
        "How many cars enter the junction before me?",
        "Am I in the same lane as 5 seconds ago?",
        "Is there a truck stop?",
        "Will the nearest car catch up with me?",
    ],
)
def test_what_would_be_misread_is_refused(question):
    assert result(question, "demo-junction") == "not understood"
