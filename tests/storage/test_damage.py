"""Changed bytes inside the stored files, which SQLite itself mostly fails to notice."""

from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from stsg.cli.main import main

TESTS = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("name", "fixture", "commands"),
    [
        ("log.db", "storage/fixtures/log-format-1.db", ["runs", "runs 1", "export 1 --format csv", "compare 1 2"]),
        ("scenes.db", "scene/library-v1.db", ["scenes", "ask Any? --scene fixture"]),
    ],
)
def test_damage_inside_a_row_never_ends_in_a_traceback(home, name, fixture, commands):
    home.mkdir()
    whole, generator, codes = np.fromfile(TESTS / fixture, np.uint8), np.random.default_rng(0), set()
    for _ in range(60):
        damaged = whole.copy()
        damaged[generator.choice(np.flatnonzero(whole), 10)] = generator.integers(256, size=10)
        damaged.tofile(home / name)
        codes |= {CliRunner().invoke(main, command, catch_exceptions=False).exit_code for command in commands}
    assert codes - {0} == {2}
