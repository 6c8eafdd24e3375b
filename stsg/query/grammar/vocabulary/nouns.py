"""What objects are called, beside the names in the taxonomy."""

from typing import NamedTuple

from stsg.query import program as p
from stsg.query.english import phrases
from stsg.scene.taxonomy import CYCLES, VEHICLES


class Noun(NamedTuple):
    """No classes means any object."""

    classes: tuple[str, ...]
    where: tuple[p.Condition, ...] = ()


MOVING, RIDDEN, UNRIDDEN = p.HasStatus("moving"), p.HasStatus("with rider"), p.HasStatus("without rider")
WALKING = p.And((p.IsClass(("pedestrian",)), MOVING))
ROAD_USERS = (*VEHICLES, "pedestrian")
# Stands for an "anyone" whose verb has settled the class.
SUCH = "any such"
CYCLIST, MOTORCYCLIST = Noun(("bicycle",), (RIDDEN,)), Noun(("motorcycle",), (RIDDEN,))

# Singular spellings; the plurals are derived.
NOUNS: list[tuple[Noun, str]] = [
    (
        Noun(()),
        "thing, stuff, object, obj, item, obstacle, entity, annotation, detection, box, bounding box, track, instance",
    ),
    (Noun(("car",)), "car, automobile, auto, passenger car"),
    (Noun(("truck",)), "truck, lorry"),
    (Noun(("bus",)), "bus, coach"),
    (Noun(("trailer",)), "trailer"),
    (Noun(("construction vehicle",)), "construction vehicle, construction machine, work vehicle"),
    (Noun(("car",)), "passenger vehicle, regular vehicle"),
    (Noun(("truck cab",)), "semi truck, semi, tractor trailer"),
    (Noun(("bus",)), "city bus, transit bus"),
    (Noun(("wheeled device",), (RIDDEN,)), "wheeled rider, scooter rider"),
    (Noun(("wheeled device",)), "scooter, e scooter, segway"),
    (Noun(("construction object",)), "construction {item,equipment,object,material}, roadwork, road work"),
    (Noun(("construction barrel",)), "barrel, traffic barrel, drum"),
    (Noun(("barrier",)), "construction barrier"),
    (Noun(("traffic cone",)), "construction cone"),
    (Noun(("message board trailer",)), "message board"),
    (Noun(("official signaler",)), "traffic controller, flagger, signaler, signaller, crossing guard"),
    (Noun(("stop sign",)), "stop sign"),
    (Noun(("traffic sign",)), "road sign, street sign"),
    (Noun(("pushable pullable",)), "pushable object, pushable or pullable object"),
    (CYCLIST, "bicycle traffic, bike traffic"),
    (Noun(("pedestrian",)), "pedestrian, person, ped, human, walker, human being"),
    (Noun(("motorcycle",)), "motorcycle, motorbike, mbike, motor bike, motor cycle, moto"),
    (Noun(("bicycle",)), "bicycle, bike, pushbike, push bike"),
    (Noun(("traffic cone",)), "traffic cone, cone, trafficcone, pylon, road cone, safety cone"),
    (Noun(("barrier",)), "barrier, barricade, road barrier, traffic barrier"),
    (CYCLIST, "cyclist, pedalcyclist, bicyclist, bike rider, bicycle rider"),
    (MOTORCYCLIST, "motorcyclist, motorcycle rider, motorbike rider"),
    (Noun(CYCLES, (RIDDEN,)), "rider"),
    (Noun(CYCLES), "two wheeler, cycle, two wheeled vehicle"),
    (Noun(VEHICLES), "vehicle, veh"),
    (Noun(tuple(name for name in VEHICLES if name != "bicycle")), "motor vehicle"),
    (Noun(VEHICLES, (p.Not(p.HasStatus("parked")),)), "driver, motorist"),
    (Noun(ROAD_USERS), "road user, traffic participant, agent, actor"),
    (Noun(("pedestrian", *CYCLES), (p.Not(UNRIDDEN),)), "vulnerable road user, vru"),
    (Noun(("pedestrian",), (p.Event("jaywalks"),)), "jaywalker"),
    (Noun(VEHICLES, (p.Event("tailgates"),)), "tailgater"),
    (Noun(("animal",)), "animal"),
    (Noun(("ambulance",)), "ambulance"),
    (Noun(("police vehicle",)), "police vehicle, police car, cop car"),
    (Noun(("bicycle rack",)), "bicycle rack, bike rack"),
    (Noun(("debris",)), "debris, piece of debris"),
    (Noun(("adult",)), "adult"),
    (Noun(("child",)), "child, kid"),
    (Noun(("police officer",)), "police officer"),
    (Noun(("construction worker",)), "construction worker, road worker, worker"),
    (Noun(("stroller",)), "stroller, pram, pushchair, buggy"),
    (Noun(("wheelchair",)), "wheelchair, wheelchair user"),
]

# What one has "with" one is at one's side, where traffic is only nearby.
KEPT_CLOSE = frozenset(("stroller", "wheelchair", "dog", "child", "trailer"))
# Data sets' names that are not what a question means by them.
NOT_NOUNS = frozenset(
    phrases(
        "ego, ego object, static, static object, construction, background, pedestrians, traffic light, trafficlight, "
        "sign, fixture, personal mobility, person sitting, train, riderless bicycle"
    )
)
