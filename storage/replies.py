"""Model replies, kept under a digest of the whole request so that a repeat is free."""

import sqlite3
import threading
import weakref
from pathlib import Path
from typing import Any

from storage.database import explained_errors, now, open_connection


class ReplyCache:
    """Safe to share between threads. The log is opened on first use, and stays open while the cache lives."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> str | None:
        rows = self._execute("select reply from replies where key = ?", key)
        return rows[0][0] if rows else None

    def put(self, key: str, reply: str) -> None:
        self._execute("insert or replace into replies values (?, ?, ?)", key, now(), reply)

    def clear(self) -> None:
        self._execute("delete from replies")

    def _execute(self, sql: str, *values: str) -> list[Any]:
        with self._lock, explained_errors(self._path):
            if self._connection is None:
                self._connection = open_connection(self._path)
                weakref.finalize(self, _close, self._connection, self._lock)
            return self._connection.execute(sql, values).fetchall()


def _close(connection: sqlite3.Connection, lock: threading.Lock) -> None:
    """At exit a daemon thread may be in a statement, and closing the connection under it crashes Python."""
    with lock:
        connection.close()
