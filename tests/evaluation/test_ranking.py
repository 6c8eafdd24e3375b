"""Many runs side by side, and runs on the move."""

import gzip
import random
from dataclasses import replace

import pytest
from statsmodels.stats.multitest import multipletests

import stsg
from storage import reviews
from stsg import InputError
from stsg.evaluation import api
from stsg.evaluation.scoring.intervals import difference_interval, difference_p_value, holm
from stsg.library.catalog import Catalog
from stsg.logbook import open_log
from stsg.sources.demo import demo_scene


@pytest.fixture
def three(write, counts):
    """Runs that miss none, every tenth and every second question."""

    def missing(step):
        rows = [row | {"answer": "unknown"} if n % step == 1 else row for n, row in enumerate(counts)]
        return stsg.evaluate(write(counts), predictions=write(rows, f"$every {step}$.jsonl"))

    return [stsg.evaluate(write(counts)), missing(10), missing(2)]


def test_holm_agrees_with_statsmodels_and_p_with_the_interval(monkeypatch):
    # statsmodels collects garbage in every call, which takes long in a process that has run other tests.
    monkeypatch.setattr("gc.collect", lambda: 0)
    rng = random.Random(0)
    for _ in range(100):
        p_values = [rng.random() ** 4 for _ in range(rng.randint(1, 10))]
        assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
        gains = [rng.randint(-3, 8) for _ in range(rng.randint(2, 12))]
        paired = gains, [30] * len(gains), sum(map(abs, gains))
        low, high = difference_interval(*paired)
        assert (difference_p_value(*paired) < 0.05) == (low > 0 or high < 0)


def test_every_pair_is_compared_as_it_would_be_alone(three, cli, tmp_path):
    ranking = stsg.rank(3, 1, 2)
    assert [entrant.run_ids for entrant in ranking.entrants] == [[1], [2], [3]]
    for pair, runs in zip(ranking.differences, [(1, 2), (1, 3), (2, 3)], strict=True):
        alone = stsg.compare(*runs)
        assert (pair.difference, pair.p_value) == pytest.approx((alone.difference, alone.p_value))
        assert pair.holm_p_value >= pair.p_value
    assert (ranking.all_correct, len(ranking.splits), len(ranking.to_pandas())) == (30, 30, 3)
    assert "Holm p" in cli("compare", "--output", tmp_path / "splits.csv").stdout
    assert len((tmp_path / "splits.csv").read_text().splitlines()) == 31
    assert "toprule" in cli("export", 1, 2, 3, "--table", "differences", "--format", "latex").stdout


@pytest.mark.parametrize(
    ("chart", "ending", "start"),
    [("accuracy", "pdf", b"%PDF"), ("types", "png", b"\x89PNG"), ("differences", "svg", b"<?xml")],
)
def test_charts_are_files(three, cli, tmp_path, chart, ending, start):
    cli("export", "--chart", chart, "--output", tmp_path / f"chart.{ending}")
    assert (tmp_path / f"chart.{ending}").read_bytes().startswith(start)
    assert "nothing to chart" in cli("export", "--chart", "time", "--output", tmp_path / "time.png", code=2).stderr


def test_runs_on_a_scene_that_was_replaced_are_kept_apart(write):
    scene = replace(demo_scene("demo-highway"), name="mine", simulated=False)
    path = write([{"scene": "mine", "question": "Any cars?", "answer": "yes"}])
    for version in (scene, scene, replace(scene, center_global_m=scene.center_global_m + 1)):
        Catalog().library.add([version], replace=True)
        stsg.evaluate(path)
    assert [len(board.runs) for board in api.leaderboard()] == [1, 2]
    with pytest.raises(InputError, match="replaced"):
        api.table("accuracy", 1, 3)


def test_runs_move_to_another_machine_whole_and_only_once(three, cli, tmp_path, monkeypatch, write, counts):
    def contents(run):
        return [{name: cell for name, cell in row.items() if "id" not in name} for row in api.answer_rows(run)]

    before, bundle = list(map(contents, three)), tmp_path / "mine.stsg"
    with open_log() as log:
        reviews.put(log, 3, 1, reviews.Review("unclear"))
    cli("export", "--output", bundle)
    assert str(tmp_path).encode() not in gzip.decompress(bundle.read_bytes())
    monkeypatch.setenv("STSG_HOME", str(tmp_path / "elsewhere"))
    stsg.evaluate(write(counts))
    for _ in range(2):
        imported = cli("runs", "--import", bundle, "--json")
        assert [(run["run_id"], run["correct"]) for run in imported] == [(2, 60), (3, 54), (4, 30)]
    assert list(map(contents, (2, 3, 4))) == before
    with open_log() as log:
        assert reviews.by_place(log) == {(4, 1): reviews.Review("unclear")}
    assert [len(board.runs) for board in api.leaderboard()] == [4]


def test_a_damaged_file_of_runs_imports_nothing(three, tmp_path, monkeypatch):
    with open_log() as log:
        reviews.put(log, 1, 1, reviews.Review("unclear"))
    stsg.export_runs(output=tmp_path / "mine.stsg")
    packed = (tmp_path / "mine.stsg").read_bytes()
    text = gzip.decompress(packed)
    monkeypatch.setenv("STSG_HOME", str(tmp_path / "elsewhere"))
    changes = [
        (b'"position":59', b'"position":58'),
        (b'"position":59', b'"position":60'),
        (b'"route":"external"', b'"route":"x"'),
        (b'"version":1', b'"version":2'),
    ]
    for damaged in [b"", text, packed[:-20], *(gzip.compress(text.replace(*change)) for change in changes)]:
        (tmp_path / "bad.stsg").write_bytes(damaged)
        with pytest.raises(InputError):
            stsg.import_runs(tmp_path / "bad.stsg")
    assert stsg.runs() == []
