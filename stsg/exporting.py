"""The one exporter: rows of any kind as JSON Lines, CSV, Parquet, Markdown or LaTeX."""

import csv
import io
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import msgspec

from stsg.errors import InputError
from stsg.home import user_path

Row = Mapping[str, Any]

SUFFIXES = {"jsonl": ".jsonl", "csv": ".csv", "parquet": ".parquet", "markdown": ".md", "latex": ".tex"}
FORMATS = tuple(SUFFIXES)

_SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".tsv")
_PARQUET_GROUP_ROWS = 10_000
_TABLE_STYLES = {"plain": "simple", "markdown": "pipe", "latex": "latex_booktabs"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NESTED = (dict, list, tuple, msgspec.Struct, msgspec.Raw)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]")


def format_of(output: str | Path | None, default: str = "jsonl") -> str:
    """The format that a file's name asks for."""
    suffix = Path(output or "").suffix.lower()
    if suffix in _SPREADSHEET_SUFFIXES:
        raise InputError(f"STSG does not write {suffix} files. End the name in .csv, which spreadsheets open.")
    return next((name for name in FORMATS if SUFFIXES[name] == suffix), default)


def writable_path(output: str | Path) -> Path:
    """Call it before long work, so that a mistyped name costs nothing."""
    path = user_path(output)
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: it or its folder is read-only. Name another file.")
    return path


def render(rows: Iterable[Row], format: str, columns: Mapping[str, type] | None = None) -> bytes:
    buffer = io.BytesIO()
    _write(rows, format, buffer, columns)
    return buffer.getvalue()


def write_rows(
    rows: Iterable[Row], format: str, output: str | Path | None, columns: Mapping[str, type] | None = None
) -> None:
    """Write to a file, which is replaced only once it is whole, or else to standard output.

    With `columns` (each name's type: str, int, float or bool) rows are streamed. Without, they are read first.
    """
    if output is None:
        if format == "parquet" and sys.stdout.isatty():
            raise InputError("Parquet is not text. Name a file with --output.")
        _write(rows, format, sys.stdout.buffer, columns)
        return
    path = writable_path(output)
    special = path.is_symlink() or (path.exists() and not path.is_file())
    partial = path if special else path.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            if not special and path.exists():
                shutil.copymode(path, partial)
            _write(rows, format, file, columns)
        if not special:
            partial.replace(path)
    finally:
        if not special:
            partial.unlink(missing_ok=True)


def _write(rows: Iterable[Row], format: str, file: IO[bytes], columns: Mapping[str, type] | None) -> None:
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose one of: {', '.join(FORMATS)}.")
    if format == "jsonl":
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
        return
    if format in _TABLE_STYLES:
        file.write(f"{text_table(rows, format)}\n".encode())
        return
    if columns is None:
        rows = list(rows)
    names = list(columns or dict.fromkeys(chain.from_iterable(rows)))
    cells = ([_flat(row.get(name)) for name in names] for row in rows)
    if format == "csv":
        _write_csv(names, cells, file)
    else:
        _write_parquet(names, cells, file, columns)


def _flat(value: Any) -> Any:
    return msgspec.json.encode(value).decode() if isinstance(value, _NESTED) else value


def _write_csv(names: list[str], cells: Iterator[list[Any]], file: IO[bytes]) -> None:
    def inert(cell: Any) -> Any:
        """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    try:
        # All text is quoted, since a spreadsheet may also split at semicolons or tabs.
        csv.writer(text).writerow(map(inert, names))
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(inert, row) for row in cells)
    finally:
        text.detach()


def _write_parquet(
    names: list[str], cells: Iterator[list[Any]], file: IO[bytes], columns: Mapping[str, type] | None
) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if columns is None:
        pq.write_table(pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in cells]), file)
        return
    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema({name: types[kind] for name, kind in columns.items()})
    with pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(cells, _PARQUET_GROUP_ROWS)):
            writer.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=schema))


def text_table(rows: Iterable[Row], format: str = "plain") -> str:
    """Rows as aligned text: plain for a terminal, or markdown or latex."""
    from tabulate import tabulate

    def text(cell: Any, decimals: int = 0) -> str:
        if isinstance(cell, float):
            return f"{cell:.{decimals}f}"
        line = "-" if cell is None else " ".join(printable(str(_flat(cell))).split())
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", line) if format == "markdown" else line

    rows = list(rows)
    columns, alignments = {}, []
    for name in dict.fromkeys(chain.from_iterable(rows)):
        cells = [row.get(name) for row in rows]
        fractions = (f"{cell:f}".partition(".")[2].rstrip("0") for cell in cells if isinstance(cell, float))
        decimals = max([2, *map(len, fractions)])
        columns[text(name)] = [text(cell, decimals) for cell in cells]
        alignments.append("right" if all(isinstance(cell, int | float | None) for cell in cells) else "left")
    return tabulate(columns, "keys", _TABLE_STYLES[format], colalign=alignments, disable_numparse=True)


def printable(text: str) -> str:
    """Without the control characters by which a question or a model's reply could steer a terminal."""
    return _CONTROL.sub(" ", text)
