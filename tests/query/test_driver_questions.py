"""What a driver or a test engineer asks at a junction.

In frame 16 of demo-junction the ego waits at the stop line of a crossroads. Pedestrians 1 to 3 are on the crossing
ahead. Pedestrian 4 is on the far crossing and pedestrian 7 stands on the right corner. The bus crosses from the left,
a cyclist and a motorcycle come from the right, car 3 waits opposite, and car 2 waits behind. Later the ego turns left.
"""

import pytest

from stsg.sources.demo import demo_scene
from tests.query.street import solve, street

JUNCTION = demo_scene("demo-junction")


def result(question, scene=JUNCTION, frame=16):
    solution = solve(question, scene, frame, "everyday")
    return solution.answer or solution.reason


THE_JUNCTION = [
    ("Who is on the far crossing?", "pedestrian 4"),
    ("Which pedestrians are on the crossing ahead?", "pedestrian 1, pedestrian 2, pedestrian 3"),
    ("Who is standing at the corner?", "pedestrian 7"),
    ("Is there a group of people near the corner?", "no"),
    ("Is the motorcycle on the cross street?", "yes"),
    ("Is the truck on the cross street?", "no"),
    ("Is the truck on the far side of the junction?", "yes"),
    ("Who is waiting at the opposite stop line?", "car 3"),
    ("What is the ID of the car opposite me?", "car 3"),
    ("How many crossings does this junction have?", "4"),
    ("How many lanes does the cross street have?", "2"),
    ("Is this a crossroads or a T-junction?", "four way junction"),
    ("Is this a one-way street?", "no"),
    ("How wide is my lane?", "3.5 m"),
    ("Is there a bike lane on my right?", "yes"),
    ("Is there a bike lane on my left?", "no"),
    ("Is there a pavement on both sides?", "yes"),
    ("Is the stop line in front of me or behind me?", "front"),
    ("How far am I from the stop line?", "0.1 m"),
    ("How far is my front bumper from the stop line?", "0.1 m"),
    ("Where is the nearest zebra crossing?", "front, 2.1 m away"),
    ("What is pedestrian 7 standing on?", "pavement"),
    ("Am I first in line at the lights?", "yes"),
    ("Is the car behind me first in line?", "no"),
]
WHAT_IS_FREE = [
    ("Is the crossing clear?", "no"),
    ("Was the crossing empty at the start?", "yes"),
    ("When does the crossing become empty?", "29"),
    ("Did we pull away before the crossing was clear?", "yes"),
    ("Is the bike lane next to me empty?", "yes"),
    ("Is the road ahead clear for 30 metres?", "no"),
    ("Can I back up three metres?", "yes"),
    ("Can I back up five metres?", "no"),
    ("Has everybody got off the zebra crossing?", "no"),
    ("Has everyone finished crossing?", "no"),
    ("What's blocking the road?", "nothing"),
    ("Is any part of my car on the crossing?", "no"),
]
OVER_TIME = [
    # It lies between two frames.
    ("When do I cross the stop line?", "28"),
    ("Who is the last to leave the crossing?", "pedestrian 4"),
    ("Which vehicle waits the longest?", "car 3"),
    ("Do I turn or go straight on?", "turn"),
    ("Did I come to a complete stop or just roll?", "come to a complete stop"),
    ("Did the bus come from the left or the right?", "left"),
    ("Which side did the bus come from?", "left"),
    ("Has the bus gone past yet?", "yes"),
    ("What was my stopping distance?", "18.0 m"),
    ("How far did I travel while braking?", "18.0 m"),
    ("How long have I been sitting here?", "2.0 s"),
    ("By how many degrees does my heading change?", "90.0 °"),
    ("How fast was I going 4 seconds in?", "3.6 m/s"),
    ("Does anyone come closer than 3 m to the ego?", "yes"),
    ("Did the pedestrians start crossing before I stopped?", "yes"),
    ("Is the same car behind me the whole time?", "yes"),
    ("Which comes through first, the motorcycle or the bus?", "bus"),
    ("Does the bus stay in its lane?", "yes"),
    ("Which vehicle has the highest distance travelled?", "bus 1"),
    ("Which car has been waiting longest so far?", "car 3"),
    ("Is our lane clear for the next 5 seconds?", "no"),
    ("Is anyone about to cross?", "no"),
    ("Is anyone about to cross the road?", "no"),
    ("Did anyone start crossing the road in the last 10 seconds?", "yes"),
    ("Did I start braking between frame 6 and frame 20?", "no"),
    ("Are the workers standing still or walking?", "no such object"),
    ("How many vehicles pass while I am waiting?", "2"),
    ("Is the bus moving the whole time that it is in the junction?", "yes"),
    ("Is the bus always stopped while it is in the junction?", "no"),
    ("Am I stopped the whole time that the pedestrians are crossing?", "no"),
]
OTHERS = [
    ("Is the motorcycle ahead of me or behind me?", "ahead"),
    ("Is pedestrian 1 left or right of me?", "left"),
    ("Are the people in front of me walking left or right?", "left, right"),
    ("Are the people in front all walking the same way?", "no"),
    ("Which way is the truck facing?", "opposite direction"),
    ("What is the heading of bus 1?", "-90.0 °"),
    ("What are the coordinates of bus 1?", "16.4 m ahead, 1.2 m to the right"),
    ("Is pedestrian 7 closer to the bus or to my car?", "bus"),
    ("From the bus driver's point of view, where am I?", "back right"),
    ("What's the nearest thing to the bus that isn't a person?", "bicycle"),
    ("Is the bus faster than the bike?", "yes"),
    ("Is anybody going faster than 25 km/h?", "yes"),
    ("Is anybody walking faster than 25 km/h?", "no"),
    ("What is the average walking speed of the pedestrians?", "1.4 m/s"),
    ("Highlight the vehicles heading towards me.", "motorcycle, truck"),
    ("List the two nearest objects with their distances.", "pedestrian 3: 2.5 m, pedestrian 2: 3.4 m"),
    ("Sort the moving two-wheelers by speed.", "motorcycle 1: 8.0 m/s, bicycle 1: 4.8 m/s"),
    ("How many pedestrians are near the bus, and which is the closest?", "4; pedestrian 3"),
    ("Where is the closest cyclist and how fast are they going?", "front; 4.8 m/s"),
    ("The bus isn't stopped, is it?", "no"),
    ("Is this scene real or simulated?", "simulated"),
    ("Did we clip a cone?", "no"),
    ("Is pedestrian 7 on the bus's left or right?", "right"),
    ("Is anyone faster than the bus?", "yes"),
    ("Is anyone riding those bicycles ahead or on the left?", "yes"),
    ("How many cars are behind us and which one is closest?", "10; car 2"),
    ("Which side of the road are the cones on?", "left"),
    ("Is pedestrian 3 right on the crosswalk?", "yes"),
]


@pytest.mark.parametrize(("question", "expected"), [*THE_JUNCTION, *WHAT_IS_FREE, *OVER_TIME, *OTHERS])
def test_a_drivers_question(question, expected):
    assert result(question) == expected
    # A reading that can be asked again means the same.
    assert result(solve(question, JUNCTION, 16, "everyday").reading) in (expected, "not understood")


@pytest.mark.parametrize(
    "question",
    [
        "Can I go now?",
        "Would I hit anyone if I pulled away now?",
        "Could someone step out from behind that van?",
        "Is there a free parking space?",
        "What street am I on?",
        "If the bus stopped now, would it block the crossing?",
    ],
)
def test_what_might_be_is_not_in_the_data(question):
    assert result(question) == "not in the data"


@pytest.mark.parametrize(
    "question",
    [
        "Which lane were we in before the turn?",
        "How long does it take us to reach 20 km/h?",
        "How long does the overtake take?",
        "Which track is the shortest?",
        "Which classes have only one instance?",
        "Did I creep forward while waiting?",
        "How close did I get to the cones as I passed?",
        "How much time passes between the bus and the motorcycle going by?",
        "How many pedestrians present at frame 3 are gone by frame 32?",
        "Where do the roadworks start?",
        "How long is the crossing ahead?",
        "What is ahead of the truck and what is behind it?",
        "Which car is fastest and which is nearest to it?",
        "Is anyone standing by the bus as it goes by?",
        "Do the cars merge in turn?",
        "What is the median speed of the moving vehicles?",
        "If the bus keeps its speed, how soon does it reach the crossing on the right?",
    ],
)
def test_what_would_be_misread_is_left_to_a_model(question):
    assert result(question) == "not understood"


def test_a_lane_change_lasts_while_it_moves_across():
    roadworks = demo_scene("demo-roadworks")
    assert result("When do I change lanes?", roadworks) == "9"
    assert result("How long did our lane change take?", roadworks) == "3.5 s"
    assert result("How long did our lane change take?") == "no such object"


def test_one_cone_is_enough_to_block_the_way():
    scene = street(("traffic cone", None, (12, 0, 0)), ("traffic cone", None, (12, 9, 0)), frames=2)
    assert result("Are the cones blocking my lane?", scene, 0) == "yes"
    assert result("Are all the cones blocking my lane?", scene, 0) == "no"


def test_faults_of_tracks_are_found():
    scene = street(
        ("car", "moving", lambda t: None if t == 2 else (10 + 5 * t, 4, 0)),
        ("car", "moving", lambda t: (10 + 5 * t, -4 - 6 * (t >= 3), 0)),
        ("car", "moving", lambda t: (-40 + 15 * t - t**2, 0, 0)),
        frames=10,
    )
    assert result("Which cars disappear and then reappear?", scene, 0) == "car 1"
    assert result("Are there any gaps in the track of car 3?", scene, 0) == "no"
    assert result("Which cars jump?", scene, 0) == "car 2"


@pytest.mark.parametrize(
    ("name", "frame", "roads"), [("scene-0061", 5, "4"), ("scene-0553", 10, "4"), ("scene-1100", 10, "3")]
)
def test_slip_lanes_are_no_roads_of_their_own(real_scenes, name, frame, roads):
    assert result("How many roads does this junction have?", real_scenes[name], frame) == roads


def test_to_be_passed_by_is_not_to_pass():
    scene = street(("bicycle", "with rider", lambda t: (-10 + 5 * t, -3, 0)), frames=10)
    assert result("Are we passed by a cyclist?", scene, 0) == "yes"
    assert result("Have we passed by a cyclist?", scene, 9) == "no"
    assert result("Does the cyclist pass us on the left or the right?", scene, 0) == "right"
