"""A value is stored as it was given or refused; none changes, and none fails when it is read."""

import datetime as dt
import json
import uuid

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import salton

NOT_UTF8 = pa.array([b"\xff"]).view(pa.string())


def test_a_sheets_numbers_are_not_read_by_its_texts_decimal_mark(index, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["id", "text", "weight", "price", "mixed"],
        ["a", "x", 1.234, "12,50", 1.234],
        ["b", "x", 2.125, "7,25", "1.000,5"],
    ):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for decimal in (None, ","):
        index.sync(tmp_path / "a.xlsx", decimal=decimal)
        assert [index.get(id).fields for id in "ab"] == [
            {"weight": 1.234, "price": 12.5, "mixed": 1.234},
            {"weight": 2.125, "price": 7.25, "mixed": 1000.5},
        ]


def test_parquet_from_other_systems(index, tmp_path):
    id, last = uuid.UUID(int=7), dt.datetime(9999, 12, 31)
    ids = pa.array([id.bytes], pa.uuid())
    columns = {"id": ids, "text": ["x"], "owner": ids, "until": [last]}
    table = pa.table(columns | {"blob": [{"raw": b"\0\xff", "took": dt.timedelta(seconds=1)}]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    index.sync(tmp_path / "a.parquet")
    assert index.get(str(id)).fields == {
        "owner": str(id),
        "until": last,
        "blob": {"raw": "00ff", "took": "0:00:01"},
    }


def test_an_infinite_time_is_the_first_or_the_last(index):
    ends = [2**63 - 1, 1 - 2**63]
    columns = {
        "at": pa.array(ends, pa.timestamp("us")),
        "utc": pa.array(ends, pa.timestamp("us", "UTC")),
        "day": pa.array([2**31 - 1, 1 - 2**31], pa.date32()),
        "many": pa.array([[end] for end in ends], pa.list_(pa.timestamp("ms"))),
    }
    index.add(pa.table({"id": ["a", "b"], "text": ["x", "x"]} | columns))
    assert (index.get("a")["at"], index.get("b")["day"]) == (dt.datetime.max, dt.date.min)
    results = index.search("x", where="at > '2100-01-01' AND day > '2100-01-01'", facets="utc")
    assert json.dumps(results.to_dict()) and results.ids == ["a"]


@pytest.mark.parametrize(
    "values",
    [
        pa.array([10**18], pa.timestamp("us")),
        pa.array([10**15], pa.timestamp("s")),
        pa.array([[10**7]], pa.list_(pa.date32())),
        pa.array([{"at": 10**18}], pa.struct({"at": pa.timestamp("us")})),
        pa.array([2**62], pa.duration("s")),
        pa.array([86_400 * 10**6], pa.int64()).view(pa.time64("us")),
        NOT_UTF8,
        [{"half": "\ud800"}],
        [{"\udfff": 1}],
        [[1, "\ud800"]],
        [dt.datetime.max.replace(tzinfo=dt.timezone(dt.timedelta(hours=-5)))],
        [np.datetime64("20000-01-01")],
    ],
)
def test_what_could_not_be_read_back_is_refused(index, values):
    is_list = isinstance(values, list)
    with pytest.raises(salton.InputError, match="field 'odd' of document 'a' cannot be stored"):
        index.add(
            [{"id": "a", "odd": values[0]}] if is_list else pa.table({"id": ["a"], "odd": values})
        )
    assert len(index) == 0


@pytest.mark.parametrize("column", ["id", "text"])
def test_text_that_is_not_utf8_is_refused(index, column):
    with pytest.raises(salton.InputError, match="cannot be read"):
        index.add(pa.table({"id": ["a"], column: NOT_UTF8}))


def test_a_value_that_cannot_be_stored_stops_only_its_own_file(index, tmp_path):
    (folder := tmp_path / "tables").mkdir()
    nested = pa.StructArray.from_arrays([pa.array([2**63 - 1], pa.timestamp("us"))], ["until"])
    pq.write_table(pa.table({"text": ["word"], "span": nested}), folder / "a.parquet")
    (folder / "b.md").write_text("word")
    assert "'span'" in index.sync(folder).skipped[str(folder / "a.parquet")]
    assert len(index) == 1


def test_zoned_times_uuids_and_long_durations(index):
    noon, key = dt.time(12, tzinfo=dt.timezone(dt.timedelta(hours=2))), uuid.uuid4()
    index.add([{"id": "a", "text": "word", "at": noon, "key": key, "took": dt.timedelta(1)}])
    assert index.get("a").fields["at"] == "12:00:00+02:00"
    assert index.search("word", where="key = ?", params=[key]).ids == ["a"]
    with pytest.raises(salton.InputError, match="at most"):
        index.search("word", where="took < ?", params=[dt.timedelta.max])
