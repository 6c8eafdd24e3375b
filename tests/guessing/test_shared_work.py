"""Versions of a scene that share their work must tell just what whole scenes of their own would."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from stsg.perception.guessing import weighing
from stsg.perception.status import with_inferred_status
from stsg.query.arrays import per_pair
from stsg.query.arrays.memory import reads_statuses
from stsg.query.arrays.view import View
from stsg.query.conventions import EVERYDAY
from stsg.query.words.registry import words
from stsg.scene.taxonomy import STATUSES
from stsg.sources.demo import demo_scene
from testkit.variations import found

QUESTIONS = (
    "How many vehicles are in my lane?",
    "Is the left lane free?",
    "How many moving cars are in the oncoming lane?",
    "What is the gap to the vehicle ahead?",
    "Is any car following another car?",
    "Is there a queue?",
    "Is any car waiting?",
    "Am I changing lanes?",
    "How many lanes go in my direction?",
)


def with_a_scene_of_its_own(view, status):
    return View(replace(view.scene, status=status), view.convention)


@pytest.mark.parametrize("most_pairs", [per_pair._MOST_PAIRS, 30])
def test_sharing_changes_no_answer_and_no_confidence(monkeypatch, most_pairs):
    def stated():
        scene = with_inferred_status(demo_scene("demo-junction"))
        answers = [scene.ask(text, frame, guess=True, log=False) for frame in (3, 14, 31) for text in QUESTIONS]
        return [(answer.answer, answer.basis, answer.explanation) for answer in answers]

    monkeypatch.setattr(per_pair, "_MOST_PAIRS", most_pairs)
    shared = stated()
    monkeypatch.setattr(View, "with_statuses", with_a_scene_of_its_own)
    monkeypatch.setattr(weighing, "view_of", View)
    assert shared == stated()
    assert len({basis and basis.sure for _, basis, _ in shared}) > 4


@pytest.mark.parametrize("name", ["demo-junction", "demo-avenue"])
def test_no_word_carries_one_versions_statuses_into_another(name):
    scene = demo_scene(name)
    first, parked = View(scene, EVERYDAY), np.where(scene.status >= 0, STATUSES.index("parked"), -1)
    views = [first.with_statuses(parked), first.with_statuses(scene.status), first]
    alone = [with_a_scene_of_its_own(first, status) for status in (parked, scene.status)]
    differing = 0
    for word in words("predicate", "relation"):
        if_parked, as_given = (found(view, word.name) for view in alone)
        assert [found(view, word.name) for view in views] == [if_parked, as_given, as_given], word.name
        differing += if_parked != as_given
    assert differing > 5


def test_statuses_count_as_read_however_long_ago_they_were_and_only_by_their_reader():
    view = View(demo_scene("demo-junction"), EVERYDAY)
    assert [reads_statuses(lambda: view.rolling) for _ in range(2)] == [True, True]
    assert not reads_statuses(lambda: view.speed_mps)
    with ThreadPoolExecutor(1) as other:
        assert not reads_statuses(lambda: other.submit(lambda: view.rolling).result())
