"""The rules for whole questions and descriptions. Importing a module registers its rules."""

from stsg.query.grammar.questions import (  # noqa: F401
    accounts,
    areas,
    clauses,
    comparisons,
    counts,
    formal,
    listings,
    lookups,
    moments,
    orders,
    roads,
    sentences,
    situations,
    vacancy,
)
