import csv
import io
import json

import pyarrow.parquet as pq
import pytest

from stsg import InputError
from stsg.exporting import render, text_table, write_rows

ROWS = [
    {"text": "=1+1", "n": -2, "share": 0.5, "nested": {"a": [1]}},
    {"text": "a|b_c & 5%\nnext", "n": None, "share": 0.25},
]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "\r=1"])
def test_a_formula_stays_text_in_csv(text):
    assert list(csv.reader(io.StringIO(render([{text: text}], "csv").decode(), newline=""))) == [[f"'{text}"]] * 2


def test_numbers_stay_numbers_in_csv():
    assert render([{"a": -2, "b": "-1.5"}], "csv").splitlines()[1] == b'-2,"-1.5"'


def test_json_lines_and_parquet_keep_values_as_they_are():
    assert [json.loads(line) for line in render(ROWS, "jsonl").splitlines()] == ROWS
    table = pq.read_table(io.BytesIO(render(ROWS, "parquet"))).to_pydict()
    assert (table["text"][0], table["n"], table["nested"]) == ("=1+1", [-2, None], ['{"a":[1]}', None])


def test_parquet_streams_a_column_that_starts_empty():
    rows = ({"n": None if n < 15_000 else n} for n in range(25_000))
    assert pq.read_table(io.BytesIO(render(rows, "parquet", {"n": int})))["n"][-1].as_py() == 24_999


def test_text_stays_text_in_tables():
    markdown, latex = (render(ROWS, format).decode() for format in ("markdown", "latex"))
    assert r"a\|b\_c \& 5% next" in markdown
    assert len(markdown.splitlines()) == 4
    assert r"b\_c \& 5\% next" in latex
    assert "0.50" in latex
    assert "\x1b" not in text_table([{"reply": "\x1b[2Jhello"}])


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "markdown", "latex"])
def test_no_rows_are_no_error(format, tmp_path):
    write_rows([], format, tmp_path / "out")
    assert (tmp_path / "out").exists()


def test_a_failed_export_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("precious")
    with pytest.raises(InputError, match="no format 'xlsx'"):
        write_rows(ROWS, "xlsx", tmp_path / "out")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_two_exports_to_one_file_never_mix_and_it_stays_private(tmp_path):
    path = tmp_path / f"{'x' * 245}.jsonl"
    path.touch(mode=0o600)

    def rows():
        yield {"writer": 1}
        write_rows([{"writer": 2}] * 9, "jsonl", path)

    write_rows(rows(), "jsonl", path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ('{"writer":1}\n', 0o600)


def test_a_workbooks_name_is_never_given_to_json(cli, write, counts, tmp_path):
    cli("eval", write(counts[:1]))
    assert ".csv" in cli("export", 1, "--output", tmp_path / "run.XLSX", code=2).stderr
