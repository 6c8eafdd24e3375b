"""Every predicate, relation, measure and place. Importing a module here registers its words."""

from stsg.query.words import (  # noqa: F401
    corridor,
    interaction,
    junctions,
    lanes,
    manoeuvres,
    motion,
    pedestrians,
    risk,
    road,
    sight,
    space,
    tags,
    tracks,
)
