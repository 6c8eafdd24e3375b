"""Facts about the whole scene, where its data set gives them."""

import numpy as np

from stsg.query.arrays.view import View
from stsg.query.words.registry import predicate
from stsg.scene.geometry import Array

_CITIES = ("Boston", "Singapore", "Pittsburgh", "Miami", "Austin", "Detroit", "Palo Alto", "Washington")


def _fact(name: str, says: str, need: str, wanted: str | bool, meaning: str) -> None:
    def holds(view: View) -> Array:
        value = getattr(view.scene.facts, need)
        return np.full(len(view.frame), value.startswith(wanted) if isinstance(wanted, str) else value == wanted)

    holds.__doc__ = meaning
    predicate(name, says=says, needs=(need,), of_scene=True)(holds)


_fact(
    "night",
    "at night, {,at,during the,in the} {night,nighttime,night time}, dark {,out,outside}, {in the,after} dark",
    "night",
    True,
    "The data set says that the scene is at night.",
)
_fact(
    "day",
    "by day, {,in,in the,during the,during} {day,daytime,day time,daylight}, light {out,outside}",
    "night",
    False,
    "The data set says that the scene is not at night.",
)
_fact(
    "rain",
    "in the rain, {,in} rain, raining, rainy, {,in} {rainy,wet} {weather,conditions}",
    "rain",
    True,
    "The data set says that it rains.",
)
_fact("dry", "in dry weather, dry {weather,conditions}, dry", "rain", False, "The data set does not say that it rains.")


def _made(name: str, says: str, wanted: bool, meaning: str) -> None:
    def holds(view: View) -> Array:
        return np.full(len(view.frame), view.scene.simulated == wanted)

    holds.__doc__ = meaning
    predicate(name, says=says, of_scene=True)(holds)


_made(
    "simulated", "in a simulation, simulated {,data}, synthetic {,data}, simulation", True, "The scene was simulated."
)
_made("real", "in the real world, real {,data,world,world data}", False, "The scene was not simulated.")
for _city in _CITIES:
    _fact(_city.lower(), f"{{in,}} {_city.lower()}", "city", _city, f"The scene was recorded in {_city}.")
