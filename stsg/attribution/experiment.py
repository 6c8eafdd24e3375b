"""A whole attribution in a simulator: explain, add the controls, verify, and score every method."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from stsg.attribution import controls
from stsg.attribution.controls import Blame
from stsg.attribution.explaining import Explanation, explain_by_rules
from stsg.attribution.factors import Factor
from stsg.attribution.references import graph_score
from stsg.attribution.replays import replay_of
from stsg.attribution.report import NESY, Change, Mend, Replays, Report
from stsg.attribution.scoring import gap_closed, score
from stsg.attribution.sensitivity import most_sensitive
from stsg.attribution.study import Study
from stsg.attribution.task import Task
from stsg.attribution.verified import Verified, verify
from stsg.scene.geometry import Array

if TYPE_CHECKING:
    from stsg.attribution.llm.methods import LlmMethods


def run_experiment(study: Study, k: int, llm: "LlmMethods | None" = None) -> tuple[Report, Replays]:
    task, simulator, explained, seed = study.task, study.simulator, study.explained, study.seed
    report = Report(task=task, seed=seed, k=k, searched=study.searched, critical=study.found)
    if not explained:
        report.say_nothing_failed()
        return report, []
    if len(explained) < study.wanted:
        report.notes.append(f"Only {len(explained)} of {study.searched:,} episodes were critical.")
    explanation = _explain(study, k, llm)
    explanation.write_to(report, explained, [str(number) for number in range(1, len(explained) + 1)])
    report.graph_score = graph_score(task.name, report.plan)

    columns = study.vocabulary.columns
    blame = {
        method: [tuple(columns[name] for name in names) for names in blamed]
        for method, blamed in explanation.blamed.items()
    }
    study.progress(0, "Verifying")
    before = simulator.calls
    verified = verify(simulator, explained, k, seed)
    after_verified = simulator.calls
    fixed, oracle = controls.fixed_and_oracle(simulator, explained, k, seed, _step(study, "Trying every choice"))
    calls = {
        "verified": after_verified - before,
        **dict.fromkeys(("fixed", "oracle"), simulator.calls - after_verified),
    }
    random = controls.at_random(task, len(explained), k, seed)
    blame |= {"verified": verified.blame, "random": random, "fixed": fixed, "oracle": oracle}

    for done, (method, chosen) in enumerate(blame.items()):
        study.progress(done / len(blame), "Scoring")
        result, averted = score(simulator, explained, chosen, seed)
        result.simulator_calls, result.usage = calls.get(method, 0), explanation.usage.get(method)
        report.methods[method] = result
        for episode, choice, count in zip(report.episodes, chosen, averted, strict=True):
            episode.blamed[method], episode.averted[method] = task.names(choice), count
    report.methods[NESY].learning_calls = study.learning_calls
    for result in report.methods.values():
        ends = (report.methods[control].ctr_per_draw for control in ("random", "oracle"))
        result.gap_closed = gap_closed(result.ctr_per_draw, *ends)
    return report, _add_mends(report, study, verified)


def _step(study: Study, name: str) -> Callable[[float], None]:
    return lambda fraction: study.progress(fraction, name)


def _explain(study: Study, k: int, llm: "LlmMethods | None") -> Explanation:
    if llm:
        return llm.explain(study.vocabulary, study.history, study.explained, study.simulator.scenery)

    def rank(factors: list[Factor]) -> tuple[Blame, Array]:
        learned = study.sensitivity(factors)
        shares = learned.shares(study.explained) if learned else np.zeros_like(study.explained.scenarios)
        return most_sensitive(shares, k), shares

    return explain_by_rules(study.vocabulary, study.history, study.explained, rank)


def _add_mends(report: Report, study: Study, verified: Verified) -> Replays:
    simulator, failed = study.simulator, study.explained
    mended = simulator.run(verified.scenarios)
    replays: Replays = []
    for index, episode in enumerate(report.episodes):
        original, again = failed.scenarios[index], None
        if not mended.episodes.critical[index] and verified.units[index].any():
            episode.mend = _mend(study.task, original, verified.scenarios[index], verified.units[index])
            again = replay_of(mended.episodes.position[index], simulator.scenery(verified.scenarios[index]))
        replays.append((replay_of(failed.episodes.position[index], simulator.scenery(original)), again))
    return replays


def _mend(task: Task, before: Array, after: Array, units: Array) -> Mend:
    changed = [(task.parameters[index], float(before[index]), float(after[index])) for index in np.flatnonzero(units)]
    within_bound = all(task.parameters[index].levels or abs(units[index]) <= 1 for index in np.flatnonzero(units))
    words = " and ".join(f"{p.name} from {p.show(old)} to {p.show(new)}" for p, old, new in changed)
    text = f"Changing {words} averts the failure{'' if within_bound else ', which is more than the bound allows'}."
    return Mend([Change(parameter.name, old, new) for parameter, old, new in changed], within_bound, text)
