"""The rules for noun phrases, and for what is said of them. Importing a module registers its rules."""

from stsg.query.grammar.phrases import (  # noqa: F401
    companions,
    determiners,
    directions,
    limits,
    nouns,
    places,
    predicates,
    sequences,
    sides,
    statuses,
    verbs,
)
