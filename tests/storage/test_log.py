import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import stsg
from storage import answers
from storage.answers import AnswerFilter
from storage.database import FORMAT_VERSION, LogError, connect, tables, transaction
from storage.migrations import migrations
from storage.replies import ReplyCache
from stsg.evaluation import api
from stsg.evaluation.history import answers as browsing
from stsg.llm.exchange import ModelCall
from stsg.logbook import log_path, open_log, to_record
from stsg.reasoner.answer import Answer

FIXTURES = Path(__file__).parent / "fixtures"


def record(question="Any cars?", calls=(), **columns):
    answer = Answer(
        question=question, scene="s", frame=0, source="", configuration="", convention="", calls=list(calls)
    )
    made = to_record(answer, "2030-01-01T00:00:00+00:00")
    for name, value in columns.items():
        setattr(made, name, value)
    return made


def test_a_new_log_is_in_wal_mode_with_every_migration_applied():
    with open_log() as log:
        assert tables(log).journal_mode == "wal"
        assert (
            len(migrations.applied(tables(log))) == FORMAT_VERSION == log.execute("pragma user_version").fetchone()[0]
        )
        assert set(tables(log).table("answers").columns_dict) == set(answers.AnswerRecord.__struct_fields__[:-2])


def test_threads_share_a_log_that_none_of_them_has_made_yet():
    def add(number):
        with open_log() as log:
            return answers.add_live(log, record(f"Question {number}"))

    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(add, range(80)))
    assert [browsing.logged_answer(n).answer.question for n in ids] == [f"Question {n}" for n in range(80)]


def test_filters_agree_with_a_plain_scan():
    generator = random.Random(0)
    values = {
        "run_id": [1, 11, None],
        "outcome": ["correct", "wrong"],
        "cause": ["model wrong", "model or evidence", None],
        "route": ["symbolic", "none"],
        "question_type": ["count", "Count é", None],
        "scene": ["scene-1", "scene-10", 'a" OR "b'],
        "expected": ["1", "standing", "not standing"],
    }
    records = [
        record(generator.choice(["Any parked cars?", "How many cones?"]), id=n + 1, position=n) for n in range(600)
    ]
    for row in records:
        for name, options in values.items():
            setattr(row, name, generator.choice(options))
        row.visitor = None if row.run_id else generator.choice(["ann", "bo", None])
    with open_log() as log:
        with transaction(log):
            answers.insert(log, records)
            answers.remove(log, [row.id for row in records[::7]])
        del records[::7]
        for _ in range(300):
            chosen = {
                name: generator.choice(values[name]) for name in generator.sample(list(values), generator.randrange(4))
            }
            text, visitor = generator.choice(["", "CONE", 'car" (parked*', "bus"]), generator.choice([None, "ann"])
            live_only = generator.random() < 0.3
            words = {"": "", "CONE": "cones", "bus": "bus"}.get(text, "parked cars")
            wanted = [
                row
                for row in reversed(records)
                if all(value in (None, getattr(row, name)) for name, value in chosen.items())
                and words in row.question
                and not (live_only and row.run_id)
                and (not visitor or row.run_id or row.visitor == visitor)
            ]
            page = answers.page(log, AnswerFilter(**chosen, text=text, visitor=visitor, live_only=live_only), 5, 2)
            assert (page.rows, page.total) == (wanted[2:7], len(wanted))


def test_a_visitor_cannot_open_another_live_question():
    with open_log() as log:
        own, other, hosts = (answers.add_live(log, record(visitor=name)) for name in ("ann", "bo", None))
    assert [bool(browsing.logged_answer(n, "ann")) for n in (own, other, hosts)] == [True, False, False]
    browsing.delete_live_questions(own)
    assert [bool(browsing.logged_answer(n)) for n in (own, other, hosts)] == [False, True, True]


def test_each_model_call_is_a_row_and_only_fresh_ones_are_billed():
    paid = ModelCall(purpose="program", prompt="p", input_tokens=10, output_tokens=2, cost_usd=0.5)
    cached = ModelCall(purpose="repair", prompt="q", input_tokens=7, output_tokens=1, cost_usd=0.25, cached=True)
    made = record(calls=[paid, cached])
    assert (made.cached, made.input_tokens, made.cost_usd) == (True, 10, 0.5)
    assert record(calls=[paid, ModelCall(purpose="retrieval", prompt="r")]).cost_usd is None
    with open_log() as log:
        answers.add_live(log, made)
        assert log.execute("select purpose, cached from model_calls").fetchall() == [("program", 0), ("repair", 1)]


def test_replies_outlive_their_cache_object():
    ReplyCache(log_path()).put("key", "reply")
    assert [ReplyCache(log_path()).get(key) for key in ("key", "other")] == ["reply", None]


EXIT_WHILE_WRITING = """
import contextlib, itertools, pathlib, sys, threading, time
from storage.replies import ReplyCache

cache = ReplyCache(pathlib.Path(sys.argv[1]))
cache.clear()

def write():
    with contextlib.suppress(OSError):
        for key in itertools.count():
            cache.put(str(key % 4), "x" * 2_000_000)

threading.Thread(target=write, daemon=True).start()
time.sleep(0.1)
"""


def test_exit_waits_for_a_reply_that_is_being_stored():
    assert [subprocess.run([sys.executable, "-c", EXIT_WHILE_WRITING, log_path()]).returncode for _ in range(3)] == [
        0
    ] * 3


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("log-format-*.db")), ids=lambda path: path.stem)
def test_a_log_from_each_release_opens_whole(home, fixture):
    home.mkdir()
    shutil.copy(fixture, log_path())
    assert [(run.run_id, run.status, run.answered) for run in stsg.runs()] == [(2, "complete", 12), (1, "complete", 12)]
    page = browsing.answer_page(AnswerFilter())
    assert page.total == 25
    assert all(browsing.logged_answer(row.id).answer.question == row.question for row in page.rows)
    assert browsing.logged_answer(25).answer.evidence.steps
    assert stsg.compare(1, 2).only_a_correct == 2
    assert len(list(api.answer_rows(1))) == sum(cell.count for cell in api.breakdown(1).confusion) == 12
    assert stsg.resume(1).correct == 12


def test_every_format_has_its_fixture():
    assert (FIXTURES / f"log-format-{FORMAT_VERSION}.db").exists()


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: run_sql(path, "pragma user_version = 99"), "format 99.*upgrade"),
        (lambda path: run_sql(path, "pragma application_id = 0"), "another program's"),
        (lambda path: path.write_bytes(b"not a database" * 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
    ],
)
def test_a_newer_or_damaged_log_is_explained_and_left_untouched(spoil, message):
    with open_log():
        pass
    spoil(log_path())
    before = log_path().read_bytes()
    with pytest.raises(LogError, match=message), connect(log_path()) as log:
        answers.add_live(log, record())
    assert log_path().read_bytes() == before


def test_a_full_disk_is_explained_and_keeps_what_was_logged():
    with pytest.raises(LogError, match="disk is full"), open_log() as log:
        answers.add_live(log, record())
        log.execute("pragma max_page_count = 1")
        answers.add_live(log, record("long " * 10_000))
    assert browsing.answer_page(AnswerFilter()).total == 1
