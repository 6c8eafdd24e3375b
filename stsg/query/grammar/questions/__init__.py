"""The rules for whole questions and descriptions. Importing a module registers its rules."""

from stsg.query.grammar.questions import (  # noqa: F401
    accounts,
    areas,
    clauses,
    comparisons,
    counts,
    formal,
    gaps,
    listings,
    lookups,
    moments,
    orders,
    quantities,
    roads,
    sentences,
    situations,
    vacancy,
)
