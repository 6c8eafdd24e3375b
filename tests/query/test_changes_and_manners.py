"""When things change, who can do what, and what a driver means by a clearance or a queue.

The scene is that of `test_driver_questions`. The ego brakes from 1.5 s, waits from 6 s to 12 s, and then turns left.
Pedestrians 1 and 2 cross from its right, and 3 and 4 from its left. The crossing ahead is taken from frame 3 to 28.
"""

import pytest

from tests.query.street import street
from tests.query.test_driver_questions import result

CHANGES = [
    ("When is the crossing clear?", "0 to 2, 29 to 39"),
    ("When is the crossing finally clear?", "29"),
    ("At what time is the crossing clear?", "14.5 s"),
    ("At what time is the crossing in front of me clear again?", "14.5 s"),
    ("When is there nobody on the crossing?", "0 to 2, 31 to 39"),
    ("When did everyone get off the crossing?", "31"),
    ("When does pedestrian 1 reach the pavement?", "26"),
    ("When does the last pedestrian leave my lane?", "18"),
    ("Who leaves my lane from frame 35 to frame 39?", "nothing"),
    ("How many seconds after the last person cleared my lane did I drive off?", "3.5 s"),
    ("When does our speed first drop below 2 m/s?", "10"),
    ("Were we already stopped when the recording began?", "no"),
    ("Does any truck appear after the 10 second mark?", "no"),
    ("Which cars first appear after frame 20?", "car 16, car 22, car 24"),
    ("Did I brake after the motorcycle appeared?", "no"),
    ("In what order do the cars enter the junction?", "car 5: frame 8, car 2: frame 35"),
    ("Did any bus just show up?", "no"),
    ("Did a motorcycle just show up?", "yes"),
    ("How many frames is the ego stopped for?", "13"),
    ("How many pedestrians were near the bus when it entered the junction?", "1"),
    ("Has the bus cleared the junction by 9 s?", "no"),
    ("Has the bus cleared the junction by 12 s?", "yes"),
    ("Has the headway of the car behind decreased by 1 s?", "not understood"),
    ("What does last 5 seconds?", "not understood"),
    ("Does a car approach and cross left to right the bus?", "not understood"),
    ("How long do we sit at the junction?", "6.0 s"),
    ("Between which frames is the ego stationary?", "12 to 24"),
    ("When does the bus stop getting closer and start moving away?", "not understood"),
]
MANNERS = [
    ("Who is walking from left to right in front of us?", "pedestrian 3, pedestrian 4"),
    ("Who is driving towards me?", "motorcycle 1, truck 1"),
    ("Who is riding towards me?", "motorcycle 1"),
    ("Who is running across the road?", "nothing"),
    ("How many people cross from left to right?", "2"),
    ("Did a vehicle ever go up on the sidewalk?", "no"),
    ("Did a pedestrian come out from between parked vehicles?", "no"),
    ("Are the cones sitting in a parking space?", "yes"),
    ("Did the bus go straight through or turn?", "go straight"),
    ("Do I turn left or right at this junction?", "left"),
    ("Did any pedestrian stop or turn back halfway across?", "no"),
    ("Show me everything moving faster than 5 m/s.", "bus, motorcycle"),
    ("Show me every car moving faster than 3 m/s.", "car 5"),
    ("List anyone standing still.", "pedestrian 7, pedestrian 8, pedestrian 9"),
    ("Show whether all cars stop.", "no"),
    ("Do I turn left or right here?", "left"),
    ("Which side did pedestrian 1 come from?", "right"),
    ("Which side did pedestrian 3 come from?", "left"),
]
PLACES = [
    ("Who is in a bike lane?", "bicycle 1"),
    ("Is the cyclist staying in the bike lane?", "yes"),
    ("Does the bus ever enter the bike lane?", "no"),
    ("Anything close on my left side?", "yes"),
    ("Any trucks close on my left side?", "no"),
    ("Are there any parked cars on my right?", "yes"),
    ("Show me everyone who is in the bike lane.", "bicycle 1"),
    ("Are there parked cars on my left and on my right?", "yes"),
    ("Are there cars on the left and on the right?", "yes"),
    ("Are there cones on the left and on the right?", "no"),
    ("Which side has more people, left or right?", "right"),
    ("Is there a bus with a pedestrian near the car in front?", "not understood"),
    ("Is there a bus with a pedestrian near the car behind me?", "no"),
    ("How many motor vehicles are there?", "19"),
    ("How many cars are queuing behind me?", "1"),
    ("Is there a queue?", "no"),
    ("How far ahead is the bus?", "13.0 m"),
    ("How far ahead is the next crossing?", "2.1 m"),
    ("How much room is there between me and the stop line?", "0.1 m"),
    ("How much room is the car behind leaving me?", "4.4 m"),
    ("How much side clearance did we leave the parked cars?", "2.5 m"),
    ("What is the ID of the car across the junction?", "car 5"),
    ("Is that guy behind tailgating me?", "no"),
    ("Are there people on both sides of the street?", "yes"),
    ("Name the three closest road users.", "car 2, pedestrian 2, pedestrian 3"),
    ("Do the paths of the cyclist and the turning car cross?", "yes"),
    ("Do the paths of the cyclist and the bus cross?", "no"),
    ("Does any pedestrian's path cross ours?", "yes"),
]
OVER_THE_SCENE = [
    ("What was the minimum time to collision?", "1.6 s"),
    ("What's the smallest time headway we had?", "3.6 s"),
    ("How quickly did we accelerate when pulling away?", "1.6 m/s²"),
    ("What is the ego's top speed while it is turning?", "6.2 m/s"),
    ("Which road user came closest to the ego, and when?", "car; 3"),
    ("How hard did I accelerate when pulling away?", "1.6 m/s²"),
    ("Which sector contains the most buses that cross in front of me?", "front"),
    ("What was our stopping distance?", "18.0 m"),
    ("What's the smallest distance to a pedestrian in this run, and with whom?", "2.5 m; pedestrian 3"),
    ("How many cones are on the left and how many on the right?", "3; 0"),
]


@pytest.mark.parametrize(("question", "expected"), [*CHANGES, *MANNERS, *PLACES, *OVER_THE_SCENE])
def test_at_the_junction(question, expected):
    assert result(question) == expected


def test_leaving_a_lane_is_over_once_it_is_left():
    assert result("Is pedestrian 3 leaving my lane?", frame=17) == "yes"
    assert result("Is pedestrian 3 leaving my lane?", frame=24) == "no"


def test_the_last_seconds_are_the_scenes_unless_they_are_past():
    assert "turn left at a junction." in result("What happens in the last five seconds?")
    assert "a bus crosses" not in result("What happens in the last five seconds?")
    assert "a bus crosses" in result("What happened in the last five seconds?")


def test_all_going_the_same_way_compares_them_with_each_other():
    scene = street(*[("pedestrian", "moving", lambda t, x=x: (x, t - 1, 90)) for x in (10, 12)], frames=5)
    assert result("Are the pedestrians in front of me all walking the same way?", scene, 2) == "yes"


def test_a_viewpoint_says_nothing_of_the_one_who_is_seen():
    scene = street(("bicycle", "with rider", lambda t: (10 + 5 * t, 3, 0)), frames=5)
    assert result("Can I see the cyclist from where I'm sitting?", scene, 2) == "yes"


def test_what_something_is_next_to():
    scene = street(("truck", "parked", (20, 0, 0)), ("car", "parked", (20, 2.5, 0)), ("bus", "parked", (-20, 0, 0)))
    assert result("What is the truck next to?", scene, 0) == "car"


@pytest.mark.parametrize(("place", "expected"), [((-3, -3, 0), "yes"), ((-3, 3, 0), "no"), ((18, -3, 0), "no")])
def test_the_passenger_side_is_alongside(place, expected):
    assert result("Is there a car on my passenger side?", street(("car", "parked", place)), 0) == expected
