import io
import json
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from salton.errors import SourceError
from salton.formats import limits
from salton.formats.tables import records

RECORDS = [
    {"id": 7, "text": "a", "n": 1, "zip": "007", "day": "2021-03-04"},
    {"id": "007", "text": ["b", "c"], "N": 10**20, "tags": ["x", {"y": None}]},
    {"id": 8.0, "title": "NA", "Text": 'é"\\😀', "n": float("nan")},
]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("\n\n".join(map(json.dumps, RECORDS)), [1, 3, 5]),
        (json.dumps(RECORDS, indent=2), [1, 2, 3]),
        (json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"), [1, 2, 3]),
    ],
)
def test_json_records_may_differ_in_keys_and_types(read, small_batches, content, rows):
    found = read(content, "t.json")
    assert (found.ids, found.rows) == (["7", "007", "8"], rows)
    assert found.titles == ["", "", "NA"]
    assert found.texts == ["a", "b\n\nc", 'é"\\😀']
    assert found.fields == {
        "n": [1, str(10**20), None],
        "zip": ["007", None, None],
        "day": [date(2021, 3, 4), None, None],
        "tags": [None, ["x", {"y": None}], None],
    }


def test_keys_that_differ_in_case_within_a_record_are_both_kept(read):
    assert read('{"text": "a", "n": 1, "N": 2}', "t.jsonl").fields == {"n": [1], "n_2": [2]}


def test_an_array_may_be_cut_anywhere(read, monkeypatch):
    content = json.dumps([{"text": "é😀 and more", "v": [-1.5e-7, True, None]}] * 3)
    for size in range(1, 70):
        monkeypatch.setattr(records, "BLOCK_BYTES", size)
        found = read(content, "t.json")
        assert found.texts == ["é😀 and more"] * 3
        assert found.fields["v"] == [[-1.5e-7, True, None]] * 3


def nested(depth):
    return '{"text": "a", "v": ' + "[" * depth + "]" * depth + "}"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"text": "a"}\n\n{"text": }', "t.jsonl, line 3: not valid JSON"),
        ("t.jsonl", '{"text": "a"}{"text": "b"}', "line 1: not valid JSON"),
        ("t.jsonl", '{"text": "a"}\n3', "line 2: not an object"),
        ("t.jsonl", '{"text": "a"}\n{"text": "\\ud800"}', "line 2: .*surrogate"),
        ("t.jsonl", '{"id": 1, "text": "a"}\n{"text": "b"}', "line 2: no id"),
        ("t.jsonl", nested(200), "line 1: nested"),
        ("t.jsonl", nested(5000), "line 1: nested"),
        ("t.json", f"[{nested(5000)}]", "record 1: nested"),
        ("t.json", '[{"text": "a"},\n\n{"text": b}]', "record 2: not valid JSON on line 3"),
        ("t.json", '[{"text": "a"}', "not valid JSON"),
        ("t.json", '[{"text": "a"}] [{"text": "b"}]', "Extra data"),
        ("t.json", '{"data": [{"text": "a"}]}', "no column holds text"),
        ("t.xlsx", "id,text", "not a readable XLSX"),
        ("t.parquet", "id,text", "not readable as Parquet"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_placed(read, name, content, message):
    with pytest.raises(SourceError, match=message):
        read(content, name)


def test_parquet_keeps_its_types(read, small_batches):
    columns = {
        "id": [1e15, 2.0, 3.0],
        "title": pa.array(["NA", None, "c"]).dictionary_encode(),
        "body": pa.array(["a", "b", None], pa.large_string()),
        "code": ["1", "2", "3"],
        "score": [0.5, float("nan"), None],
    }
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out)
    found = read(out.getvalue(), "t.parquet")
    assert (found.ids, found.rows) == (["1000000000000000", "2", "3"], [1, 2, 3])
    assert (found.titles, found.texts) == (["NA", "", "c"], ["a", "b", ""])
    assert found.fields == {"code": ["1", "2", "3"], "score": [0.5, None, None]}


@pytest.fixture
def workbook():
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Papers")
    for row in (
        ["Report"],
        [],
        ["id", "text", "price", "day"],
        [7, "a_x000D_\nb", 1.234, date(2021, 3, 4)],
        [],
        [8, "c"],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    other = book.create_sheet("Other")
    other.append(["text"])
    other.append(["d"])
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def test_a_sheet_reads_as_it_is_shown(read, workbook):
    found = read(workbook, "t.xlsx")
    assert (found.ids, found.texts, found.rows) == (["007", "8"], ["a\nb", "c"], [4, 6])
    assert found.fields == {"price": [1.234, None], "day": [date(2021, 3, 4), None]}
    assert "sheet 'Sheet': holds no records" in found.notes
    assert read(workbook, "t.xlsx", decimal=",").fields == found.fields


def test_a_sheet_can_be_named(read, workbook):
    assert read(workbook, "t.xlsx", sheet="other").texts == ["d"]
    with pytest.raises(SourceError, match="did you mean 'Papers'"):
        read(workbook, "t.xlsx", sheet="Paper")


def test_a_workbook_is_measured_before_it_is_unpacked(read, workbook, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 0)
    monkeypatch.setattr(limits, "MAX_PACKING_RATIO", 1)
    with pytest.raises(SourceError, match="unpacks"):
        read(workbook, "t.xlsx")


@pytest.mark.parametrize("word", [b"prose", b"value"])
def test_damaged_text_in_parquet_is_refused(read, word):
    out = io.BytesIO()
    pq.write_table(pa.table({"prose": ["value"]}), out, compression="none")
    with pytest.raises(SourceError, match="not readable as Parquet"):
        read(out.getvalue().replace(word, b"\xff" * 5), "t.parquet")
