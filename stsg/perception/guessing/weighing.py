"""From an exact reading of an imperfect scene to how sure it is, or to a marked guess."""

from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from stsg.perception.fitted import FITTED
from stsg.perception.guessing.odds import Ballot, ballot_of, probabilities
from stsg.perception.guessing.retellings import retellings, votes_of_retellings
from stsg.perception.guessing.voting import Meant, Tally, Votes, fits_one_frame, heaviest, votes
from stsg.perception.guessing.worlds import worlds_of
from stsg.query import program as p
from stsg.query.arrays.memory import reads_statuses
from stsg.query.arrays.view import View, view_of
from stsg.query.conventions import NUSCENES_QA, Convention
from stsg.query.evidence import DETECTED_BOXES, INFERRED_STATUSES, Basis, Evidence
from stsg.query.halt import Halt
from stsg.query.solver import Solution, run_program, solve_program
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import EGO

_GUESSABLE = ("ambiguous", "no such object", "not in the data")
_ACCOUNTS = ("summary", "events", "hazards")
# How many scenes, each with one candidate kept, may be tried for one question.
_MAX_TRIALS = 200


def weighed(solution: Solution, scene: Scene, frame: int, convention: Convention, *, guess: bool) -> Solution:
    """An answer gains its basis, unless annotations settle it. With `guess`, a more probable one takes its place."""
    exact = solution.answer
    if exact is None and not (guess and solution.program and solution.reason in _GUESSABLE and scene.covers(frame)):
        return solution
    doubts = rests_on(solution, scene, frame, convention)
    if exact is not None and not doubts:
        return solution
    likely: Tally = {}
    meant = Votes({}, 0).meant
    if found := ballot(solution, scene, frame, convention):
        kind, votes_cast, meant = found
        likely = probabilities(votes_cast, FITTED["odds"][kind]) if doubts else dict(zip(*votes_cast[:2], strict=True))
    answer = heaviest(likely) if guess and likely else exact
    if answer is None:
        return solution
    sure = round(min(float(likely.get(answer, 0)), 0.99 if doubts else 1), 3) if likely else None
    basis = Basis(doubts, sure) if doubts else None
    if answer == exact:
        explanation = f"{solution.explanation} It relies on {basis}.".lstrip()
        return replace(solution, explanation=explanation, evidence=replace(solution.evidence, basis=basis))
    labels = list(dict.fromkeys(meant(answer)))
    named = " and ".join(label or "an object that the source missed" for label in labels)
    taking = f", taking the question to mean {named}" if named else ""
    otherwise = f"No exact answer: {solution.explanation}"
    if exact is not None:
        otherwise = (
            f"Taken as they are, the {' and '.join(doubts)} give {exact}, which is {likely.get(exact, 0):.0%} likely."
        )
    return replace(
        solution,
        answer=answer,
        reason=None,
        confidence=sure,
        explanation=f"A guess: {answer}, {sure:.0%} likely{taking}. {otherwise}",
        evidence=Evidence(list(filter(None, labels)), solution.evidence.steps, basis=basis),
    )


def _is_an_account(program: p.Program) -> bool:
    """It tells many things at once, so it has no one chance of being right, and none may be made up in its place."""
    return any(type(node) is p.Tell and node.topic in _ACCOUNTS for node in p.walk(program))


def rests_on(solution: Solution, scene: Scene, frame: int, convention: Convention) -> list[str]:
    """Of what is uncertain in this scene, what the program reads. A model or an account may read anything."""
    uncertain = {DETECTED_BOXES: scene.detected, INFERRED_STATUSES: scene.status_inferred}
    if (program := solution.program) is None or _is_an_account(program) or not any(uncertain.values()):
        return [name for name, so in uncertain.items() if so]
    if scene.status_inferred:
        # Any word may go by statuses, so only a run shows whether they are looked at.
        view = view_of(scene, convention)
        uncertain[INFERRED_STATUSES] = reads_statuses(lambda: _try(program, view, frame))
    if any(uncertain.values()) and not any(type(node) in (p.Select, p.Named) for node in p.walk(program)):
        # It names only the ego, but a word such as "queues" looks at others by itself.
        views = [_ego_alone(scene, convention), *(retellings(scene, convention) if scene.detected else [])]
        with suppress(Halt):
            if all(run_program(program, view, frame) == solution.answer for view in views):
                return []
    return [name for name, so in uncertain.items() if so]


def _try(program: p.Program, view: View, frame: int) -> None:
    with suppress(Halt):
        run_program(program, view, frame)


@lru_cache(maxsize=2)
def _ego_alone(scene: Scene, convention: Convention) -> View:
    return View(scene.with_states(np.zeros(0, int)), convention)


def ballot(solution: Solution, scene: Scene, frame: int, convention: Convention) -> tuple[str, Ballot, Meant] | None:
    """With the name of the weights that turn it into probabilities. None if no plausible version has an answer."""
    if (program := solution.program) is None or _is_an_account(program):
        return None
    cast, method = Votes({}, 0), "whole scene"
    if fits_one_frame(program):
        method = "benchmark" if convention is NUSCENES_QA else "one frame"
        with suppress(Halt):
            cast = votes(program, worlds_of(scene, frame, convention))
    elif solution.reason == "ambiguous":
        cast = _candidate_votes(solution, scene, frame, convention)
    elif scene.detected or scene.status_inferred:
        cast = votes_of_retellings(program, scene, frame, convention, solution.answer)
    if not cast.shares:
        return None
    kind = f"{'detected' if scene.detected else 'inferred'}, {method}"
    return kind, ballot_of(program, cast, solution.answer, benchmark=method == "benchmark"), cast.meant


def _candidate_votes(solution: Solution, scene: Scene, frame: int, convention: Convention) -> Votes:
    """For measures and time: each candidate of an ambiguous reference in turn, as if the others were false."""
    tally: Tally = defaultdict(float)
    candidates = solution.evidence.objects
    if solution.program is None or EGO in candidates:
        return Votes({}, 0)
    entities = [scene.entity_labels.index(label) for label in candidates]
    scores = {entity: min(float(scene.score[scene.state_entity == entity].mean()), 0.99) for entity in entities}
    if len(entities) > _MAX_TRIALS:
        return Votes({}, 0)
    voters: dict[str, str] = {}
    for entity in sorted(entities, key=scores.__getitem__, reverse=True):
        kept = (scene.state_entity == entity) | ~np.isin(scene.state_entity, entities)
        trial = solve_program(solution.program, scene.with_states(kept), frame, convention)
        if trial.answer is not None:
            tally[trial.answer] += (scores[entity] + 1e-6) / (1 - scores[entity])
            voters.setdefault(trial.answer, scene.entity_labels[entity])
    shares = {answer: weight / sum(tally.values()) for answer, weight in tally.items()}
    return Votes(shares, _MAX_TRIALS, lambda answer: [voters[answer]] if answer in voters else [])
