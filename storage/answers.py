"""One row for each question asked, in a run or live."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from storage.database import transaction

Outcome = Literal["correct", "wrong", "invalid", "unscored"]

# A filter's matches are counted up to here.
MAX_COUNTED = 200_000
_MAX_WORDS = 50
# In the order of their terms in the `answer_terms` view.
_FACETS = ("run_id", "visitor", "outcome", "cause", "route", "question_type", "scene", "expected", "answer")


class AnswerRecord(Struct, kw_only=True, gc=False):
    """A row of `answers`. `extra`, `perception_errors`, `program`, `evidence` and `calls` are JSON."""

    id: int | None = None
    run_id: int | None = None
    position: int | None = None
    visitor: str | None = None
    asked_at: str
    scene: str
    frame: int
    question: str
    question_type: str | None = None
    hop: int | None = None
    extra: str | None = None
    expected: str | None = None
    answer: str | None
    outcome: Outcome = "unscored"
    cause: str | None = None
    route: str
    reason: str | None
    latency_ms: float
    cached: bool = False
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost_usd: float | None = 0.0
    evidence_sufficient: bool | None
    confidence: float | None
    status_inferred: bool
    source: str
    configuration: str
    convention: str
    backend: str | None
    reading: str
    explanation: str
    perception_errors: str | None = None
    program: str | None
    evidence: str
    calls: str | None = None


class AnswerFilter(Struct, frozen=True, kw_only=True):
    """Which answers to show. None means any."""

    run_id: int | None = None
    live_only: bool = False
    outcome: str | None = None
    cause: str | None = None
    route: str | None = None
    question_type: str | None = None
    scene: str | None = None
    # Here "" means an abstention.
    expected: str | None = None
    answer: str | None = None
    # Words that the question must all hold, in any inflection.
    text: str = ""
    # Hides every live question but this visitor's.
    visitor: str | None = None


class AnswerPage(Struct):
    """Newest first. `total` stops at MAX_COUNTED."""

    rows: list[AnswerRecord]
    total: int


_COLUMNS = AnswerRecord.__struct_fields__
_INSERT = f"insert into answers ({', '.join(_COLUMNS)}) values ({', '.join('?' * len(_COLUMNS))})"


def insert(connection: sqlite3.Connection, records: Sequence[AnswerRecord]) -> int:
    """Add rows within the caller's transaction, and give the id of the last."""
    connection.executemany(_INSERT, map(astuple, records))
    (last_id,) = connection.execute("select coalesce(max(id), 0) from answers").fetchone()
    connection.execute(
        "insert into answer_search (rowid, terms) select id, terms from answer_terms where id > ?",
        [last_id - len(records)],
    )
    return last_id


def remove(connection: sqlite3.Connection, ids: Sequence[int]) -> None:
    """Delete rows within the caller's transaction."""
    chosen, values = "id in (select value from json_each(?))", [msgspec.json.encode(ids).decode()]
    connection.execute(
        f"insert into answer_search (answer_search, rowid, terms) select 'delete', id, terms from answer_terms "
        f"where {chosen}",
        values,
    )
    connection.execute(f"delete from answers where {chosen}", values)


def add_live(connection: sqlite3.Connection, record: AnswerRecord) -> int:
    with transaction(connection):
        return insert(connection, [record])


def delete_live(connection: sqlite3.Connection, answer_id: int | None = None) -> None:
    """Delete one live question, or all of them."""
    with transaction(connection):
        found = connection.execute("select id from answers where run_id is null and id = coalesce(?, id)", [answer_id])
        remove(connection, [row_id for (row_id,) in found])


def get(connection: sqlite3.Connection, answer_id: int, visitor: str | None = None) -> AnswerRecord | None:
    visible = "id = ?1 and (run_id is not null or ?2 is null or visitor = ?2)"
    return next(_select(connection, visible, [answer_id, visitor]), None)


def of_run(connection: sqlite3.Connection, run_id: int | None) -> Iterator[AnswerRecord]:
    """A run's answers in the order of its questions; for None, the live questions."""
    return _select(connection, "run_id is ? order by position, id", [run_id])


def columns_of_run(connection: sqlite3.Connection, run_id: int, *names: str) -> sqlite3.Cursor:
    """Some columns of a run's answers, as tuples in the order of its questions."""
    return connection.execute(f"select {', '.join(names)} from answers where run_id = ? order by position", [run_id])


def page(connection: sqlite3.Connection, where: AnswerFilter, limit: int = 50, offset: int = 0) -> AnswerPage:
    matching = "select rowid from answer_search where answer_search match ? order by rowid desc limit ? offset ?"
    query = _search_query(connection, where)
    (total,) = connection.execute(f"select count(*) from ({matching})", [query, MAX_COUNTED, 0]).fetchone()
    return AnswerPage(list(_select(connection, f"id in ({matching}) order by id desc", [query, limit, offset])), total)


def _search_query(connection: sqlite3.Connection, where: AnswerFilter) -> str:
    def term(facet: str, value: object = "") -> str:
        return f'"0z{_FACETS.index(facet)}{str(value).encode().hex()}0"'

    live, no_visitor = term("run_id"), term("visitor")
    terms = [term(name, value) for name in _FACETS if name != "visitor" and (value := getattr(where, name)) is not None]
    terms += [_word_term(connection, word) for word in set(re.findall(r"[^\W_]+", where.text)[:_MAX_WORDS])]
    if where.live_only:
        terms.append(live)
    if where.visitor is not None:
        terms.append(f"(({no_visitor} NOT {live}) OR {term('visitor', where.visitor)})")
    # Every row is live or has no visitor.
    return " AND ".join(terms) or f"{live} OR {no_visitor}"


def _word_term(connection: sqlite3.Connection, word: str) -> str:
    """A word is taken as a beginning only where no question has it whole, since that search is far slower."""
    whole = f'"{word}"'
    known = connection.execute("select 1 from answer_search where answer_search match ? limit 1", [whole]).fetchall()
    return whole if known or len(word) < 3 or not word[0].isalpha() else f"{whole}*"


def _select(connection: sqlite3.Connection, condition: str, values: Sequence[Any]) -> Iterator[AnswerRecord]:
    for row in connection.execute(f"select {', '.join(_COLUMNS)} from answers where {condition}", values):
        yield msgspec.convert(dict(zip(_COLUMNS, row, strict=True)), AnswerRecord, strict=False)
