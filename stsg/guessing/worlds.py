"""Many plausible versions of one frame, laid out as the frames of one scene so that a program runs on all at once."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from stsg.guessing import beliefs
from stsg.guessing.beliefs import P
from stsg.query.conventions import Convention
from stsg.query.view import View, view_of
from stsg.scene.geometry import Array, as_complex
from stsg.scene.scene import Scene
from stsg.scene.taxonomy import NO_STATUS, STATUSES

WORLD_COUNT = 256

_FRAME_COLUMNS = ("ego_translation_global_m", "ego_rotation_wxyz", "lidar_translation_ego_m", "lidar_rotation_wxyz")


@dataclass(frozen=True)
class Worlds:
    """Each array has an item for each row of the view."""

    view: View
    # Whether the object is there in its world. One that is not is a stand-in: it exists only if a question refers to it.
    present: Array
    # How likely the row is to be meant, before the question's words are weighed: 0 for the missed objects that only
    # make up the numbers, since the stand-ins speak for those.
    referable: Array
    # The object's label in the source, or "" for one that the source missed.
    labels: Array


@dataclass(frozen=True)
class _Draw:
    """Objects (columns) in each world (rows)."""

    classes: list[str]
    categories: list[str]
    labels: list[str]
    drawn: Array
    position_global_m: Array
    status: Array
    present: Array
    referable: Array


_likely_statuses = lru_cache(maxsize=4)(beliefs.likely_statuses)


@lru_cache(maxsize=48)
def worlds_of(scene: Scene, frame: int, convention: Convention) -> Worlds:
    """Seeded by the frame alone, so that a question always gets the same guess."""
    random = np.random.default_rng(frame)
    draws = [_tracked(scene, frame, random)]
    draws += [_missed(scene, frame, name, rate, random) for name, rate in beliefs.missed_rates(scene).items()]
    world, entity = np.nonzero(np.hstack([draw.drawn for draw in draws]))
    position_m, status = (
        np.hstack([getattr(d, name) for d in draws])[world, entity] for name in ("position_global_m", "status")
    )
    present, referable = (
        np.concatenate([getattr(d, name) for d in draws])[entity] for name in ("present", "referable")
    )
    classes, categories, labels = (
        sum((getattr(d, name) for d in draws), []) for name in ("classes", "categories", "labels")
    )
    height_m = np.full(len(world), scene.ego_translation_global_m[frame, 2] + 1)
    stacked = replace(
        scene,
        timestamp_us=np.arange(WORLD_COUNT),
        **{name: getattr(scene, name)[[frame] * WORLD_COUNT] for name in _FRAME_COLUMNS},
        entity_classes=tuple(classes),
        entity_categories=tuple(categories),
        state_frame=world,
        state_entity=entity,
        center_global_m=np.column_stack([position_m.real, position_m.imag, height_m]),
        status=status,
    )
    view, real = View(stacked, convention), view_of(scene, convention)
    view.status[view.first_ego_row :] = real.status[real.first_ego_row + frame]
    ego = np.ones(WORLD_COUNT, bool)
    return Worlds(
        view, np.append(present, ego), np.append(referable, ego), np.array([*labels, "ego"], object)[view.entity]
    )


def _statuses(probabilities: Array, random: np.random.Generator) -> Array:
    codes = (random.random((WORLD_COUNT, len(probabilities), 1)) >= probabilities.cumsum(axis=1)).sum(axis=2)
    return np.where(codes < len(STATUSES), codes, NO_STATUS)


def _scatter(random: np.random.Generator, count: int) -> Array:
    return as_complex(random.standard_normal((WORLD_COUNT, count, 2)))


def _tracked(scene: Scene, frame: int, random: np.random.Generator) -> _Draw:
    """Each of the source's objects twice: as its own class, and as the class that it may have been mistaken for."""
    found = beliefs.candidates(scene, frame, _likely_statuses(scene))
    entities, count = scene.state_entity[found.state], len(found.state)
    doubt = scene.score[found.state] < 1
    classes = [scene.entity_classes[entity] for entity in entities]
    others = [beliefs._MISTAKEN_FOR.get(name, name) for name in classes]
    rarity = np.array(
        [beliefs.BOXES_A_FRAME.get(o, 1) / beliefs.BOXES_A_FRAME.get(c, 1) for c, o in zip(classes, others)]
    )
    there = random.random((WORLD_COUNT, count)) < found.presence
    mistaken = random.random((WORLD_COUNT, count)) < P["conf"] * doubt * np.sqrt(rarity)
    return _Draw(
        classes=classes + others,
        categories=[scene.entity_categories[entity] for entity in entities] * 2,
        labels=[scene.entity_labels[entity] for entity in entities] * 2,
        drawn=np.hstack([there & ~mistaken, there & mistaken]),
        position_global_m=np.tile(found.position_global_m + P["jit"] * doubt * _scatter(random, count), 2),
        status=np.tile(_statuses(found.status_probabilities, random), 2),
        present=np.ones(2 * count, bool),
        referable=np.ones(2 * count),
    )


def _missed(scene: Scene, frame: int, name: str, rate: float, random: np.random.Generator) -> _Draw:
    """The missed objects of one class, and a stand-in for each status that one of them could have."""
    # Objects come in clusters, so most worlds have fewer than the average and a few have many more.
    counts = random.poisson(random.gamma(P["disp"], rate / P["disp"], WORLD_COUNT))
    most, shares = min(int(counts.max()), 30), beliefs.usual_statuses(name)
    kinds = np.flatnonzero(shares) if shares.any() else np.array([NO_STATUS])
    total = most + len(kinds)
    alone = rate / (1 + rate / P["disp"])
    scatter = _scatter(random, total) * P["rng"]
    scatter = (scatter.real + 1j * P.get("side", 0.6) * scatter.imag) * np.exp(1j * scene.ego_yaw_rad[frame])
    return _Draw(
        classes=[name] * total,
        categories=[name] * total,
        labels=[""] * total,
        drawn=np.hstack([np.arange(most) < counts[:, None], np.ones((WORLD_COUNT, len(kinds)), bool)]),
        position_global_m=as_complex(scene.ego_translation_global_m[frame]) + scatter,
        status=np.hstack([_statuses(np.tile(shares, (most, 1)), random), np.tile(kinds, (WORLD_COUNT, 1))]),
        present=np.arange(total) < most,
        referable=np.append(np.zeros(most), P["spare"] * alone * (shares[kinds] if shares.any() else 1)),
    )
