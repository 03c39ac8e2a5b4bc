"""An export is read back whole, and harms no other file."""

import csv
import datetime as dt
import json
import os
import re
import stat

import numpy as np
import pandas as pd
import pytest
from helpers import TOKEN, cli, own, served
from hypothesis import example, given, settings
from hypothesis import strategies as st

import salton
from salton.index import scanning
from salton.store import disk

FORMATS = ("jsonl", "csv", "parquet")
LOOKALIKES = [
    *("", " ", "007", "12", "-5", "1.50", "1e5", "1e+5", "NA", "null", "TRUE", "2024-01-02", "a|b"),
    *("2024-01-02 03:04:05", "['a']", "[1]", '{"$date": "2024-01-02"}', "=1+1", "'", "''x", "@a"),
    *("a;=b", "a;'b", "a\r\n-b", "\ra\n", '"', "\ufeffa", "\0", "Total", "MAR1", "\u2028", "id"),
]
TEXTS = st.sampled_from(LOOKALIKES) | st.text(max_size=6) | st.text(" ;'\"=-\n\r1.e,[", max_size=5)
IN_JSON = st.one_of(TEXTS, st.integers(), st.floats(), st.booleans())
SCALARS = [
    *(IN_JSON, TEXTS, st.integers(-9, 9), st.floats(), st.booleans(), st.dates(), st.datetimes()),
    *(st.times(), st.binary(max_size=3), st.decimals(allow_nan=False)),
    st.datetimes(timezones=st.just(dt.UTC)),
    st.timedeltas(dt.timedelta(days=-9999), dt.timedelta(days=9999)),
]
KEYS = st.sampled_from(["a", "$date", "$object", ""])
NESTED = st.recursive(
    IN_JSON | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)
KINDS = [*SCALARS, *(st.lists(each | st.none(), max_size=2) for each in SCALARS), NESTED]
NAMES = st.sampled_from(
    [
        *("a", "A", " a", "", "Title", "ID", "_id", "sku", "body", "=b", "7", "a:b", "a.b", 'q"\n'),
        *("_salton", "__salton", "_vector", "$date"),
    ]
)


@st.composite
def collections(draw):
    kinds = draw(st.dictionaries(NAMES, st.sampled_from([*KINDS, st.one_of(KINDS)]), max_size=6))
    rows = st.fixed_dictionaries({"title": TEXTS, "text": TEXTS}, optional=kinds)
    found = draw(st.dictionaries(TEXTS.filter(bool), rows, min_size=1, max_size=5))
    return [row | {"id": id} for id, row in found.items()]


def exactly(index):
    """As text, 1 differs from 1.0 and from True, and NaN equals itself."""
    return {d.id: repr([d.title, d.text, sorted(d.fields.items())]) for d in index}


def read_back(path):
    index = salton.create(None, model=None)
    return index, index.sync(path).notes


def require_round_trip(documents, folder):
    with salton.create(None, model=None) as index:
        index.add(documents)
        for suffix in FORMATS:
            assert index.export(folder / f"out.{suffix}") == len(documents)
            assert exactly(read_back(folder / f"out.{suffix}")[0]) == exactly(index), suffix


@settings(max_examples=15)
@given(documents=collections())
@example(documents=[{"id": t + "x", "title": t, "text": t, "a": t, "b": [t]} for t in LOOKALIKES])
def test_documents_come_back_whole(documents, tmp_path):
    require_round_trip(documents, tmp_path)


@pytest.mark.slow
@settings(max_examples=400)
@given(documents=collections())
def test_many_more_documents_come_back_whole(documents, tmp_path):
    require_round_trip(documents, tmp_path)


def test_no_cell_is_a_formula_and_text_is_marked(index, tmp_path):
    texts = [
        "=1+1",
        "-2+3",
        "+cmd",
        "@SUM(A1)",
        "\t=1",
        " =1",
        "a;=1",
        "a\n=1",
        "007",
        "1/2",
        "MAR1",
    ]
    index.add({"id": t, "title": t, "text": t, "=f": t, "list": [t]} for t in texts)
    index.export(path := tmp_path / "out.csv")
    for delimiter in ",;":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = {cell for row in csv.reader(file, delimiter=delimiter) for cell in row}
        assert [cell for cell in cells if re.match(r'[\s"]*[-=+@]', cell)] == []
        assert cells.isdisjoint(texts)


def test_other_programs_read_plain_values(index, tmp_path):
    row = {"id": "1", "title": "Lamp", "text": "3 bulbs, warm", "price": -2.5, "new": True}
    index.add([row])
    for suffix, read in (
        ("csv", lambda path: pd.read_csv(path, dtype={"id": str})),
        ("jsonl", lambda path: pd.read_json(path, lines=True, dtype={"id": str})),
        ("parquet", pd.read_parquet),
    ):
        index.export(path := tmp_path / f"out.{suffix}")
        assert read(path)[list(row)].to_dict("records") == [row]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_scope_hides_other_documents_and_their_fields(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "_BATCH_ROWS", 3)
    index = salton.create(None, model=None, shards=2)
    rows = [{"id": n, "text": "fox", "tenant": n % 2, f"own{n % 2}": n} for n in range(30)]
    index.add(rows, own(np.random.default_rng(0).normal(size=(30, 3))))
    index.delete([3])
    path = tmp_path / f"out.{suffix}"
    count = index.export(path, vectors=True, scope="tenant = 1", where="own1 < ?", params=[20])
    frame = {"csv": pd.read_csv, "parquet": pd.read_parquet}.get(
        suffix, lambda path: pd.read_json(path, lines=True, precise_float=True)
    )(path)
    assert sorted(map(int, frame["id"])) == [1, 5, 7, 9, 11, 13, 15, 17, 19]
    assert count == len(frame)
    assert "own0" not in frame
    vectors = [json.loads(v) if suffix == "csv" else v for v in frame["_vector"]]
    assert np.array_equal(np.array(vectors, np.float32), index.vectors(frame["id"]))
    assert "its vectors are not read" in read_back(path)[1][-1]


def test_locations_are_written_and_not_read(index, tmp_path):
    (note := tmp_path / "a.md").write_text("# One\n\nfirst\n")
    index.sync(note)
    index.export(path := tmp_path / "out.jsonl")
    assert json.loads(path.read_text())["_file"] == str(note)
    again, notes = read_back(path)
    assert exactly(again) == exactly(index)
    assert again.get("a.md#1").location.path == str(path)
    assert "its locations are not read" in notes[-1]


def test_no_other_file_is_replaced_silently(index, tmp_path):
    (source := tmp_path / "t.csv").write_text("id,text\na,fox\n")
    (other := tmp_path / "other.csv").write_text("precious")
    (link := tmp_path / "link.csv").symlink_to(source)
    index.sync(source)
    for path, message in (
        (source, "is a source"),
        (link, "is a source"),
        (index.path / "salton.json", "index's own folder"),
        (tmp_path, "not a plain file"),
    ):
        with pytest.raises(salton.InputError, match=message):
            index.export(path, format="csv", overwrite=True)
    with pytest.raises(salton.InputError, match="--overwrite"):
        index.export(other)
    with pytest.raises(salton.InputError, match="needs a format"):
        index.export(tmp_path / "out.xlsx")
    assert (other.read_text(), source.read_text()) == ("precious", "id,text\na,fox\n")
    assert index.export(other, overwrite=True) == index.export(other) == 1


def test_a_failed_export_leaves_the_earlier_one(index, tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()
    index.export(path := folder / "a.csv")
    before = path.read_bytes()
    index.add([{"id": "a", "text": "fox"}])

    def full(path):
        raise OSError("no space left")

    monkeypatch.setattr(disk, "sync", full)
    with pytest.raises(salton.StorageError, match="no space left"):
        index.export(path)
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_an_export_is_no_more_readable_than_its_index(index, tmp_path):
    index.path.chmod(0o700)
    index.export(path := tmp_path / "out.jsonl")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_export_edited_by_hand(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "_salton,id,title,text,n\n1,a,,fox,[draft]\n1,b,,,TRUE\n"
    )
    assert [d["n"] for d in read_back(path)[0]] == ["[draft]", True]
    path.write_text("_salton,id,title,text,day\n1,a,,fox,25/03/2024\n,,,,\n \n")
    assert "'25/03/2024' in column 'day' is read as text" in read_back(path)[1][1]
    path.write_text("_salton;id;text\n1;a;'=1\n")
    assert "saved in another form" in read_back(path)[1][-1]
    path.write_text("_salton,id,title,text\n1,a\n")
    with pytest.raises(salton.SourceError, match="line 2: expected 4 cells"):
        read_back(path)


def test_the_commands(index, tmp_path):
    index.add([{"id": id, "text": "fox", "price": 1, "offer": True} for id in "ab"])
    values = "--set", "price=5", "--set", "offer=null", "--set", "title=1984"
    assert cli("update", index.path, "a", *values).stdout == "1 updated\n"
    line = '{"id": "b", "day": {"$date": "2024-01-02"}}\n'
    cli("update", index.path, "--file", "-", input=line)
    assert index.get("b").fields == {"price": 1, "offer": True, "day": dt.date(2024, 1, 2)}
    cli("export", index.path, path := tmp_path / "o.jsonl", "--where", "price > ?", "--param", 2)
    wanted = {"_salton": 1, "id": "a", "title": "1984", "text": "fox", "price": 5}
    assert json.loads(path.read_text()) == wanted


def test_large_floats_beside_an_infinity_come_back_from_csv(index, tmp_path):
    values = [3e16, 1e21, float("inf"), "12e3"]
    index.add({"id": str(n), "text": "x", "v": value} for n, value in enumerate(values))
    index.export(tmp_path / "all.csv")
    with salton.create(None, model=None) as copy:
        copy.sync(tmp_path / "all.csv")
        assert [copy.get(str(n)).fields["v"] for n in range(4)] == values


def test_the_command_updates_and_exports_through_a_url(tmp_path):
    index = salton.create(tmp_path / "index", model=None, shards=2)
    index.add([{"id": id, "text": "lamp", "added": dt.date(2024, 1, 2)} for id in "ab"])
    signed_in = {"env": os.environ | {"SALTON_TOKEN": TOKEN}}
    with served(index.path, "--token", TOKEN, "--writable") as server:
        cli("update", server.url, "a", "--set=added=2025-03-04", **signed_in)
        cli("export", server.url, tmp_path / "o.csv", "--where", "id = 'a'", **signed_in)
    copy = salton.create(None, model=None)
    copy.sync(tmp_path / "o.csv")
    assert [(each.id, each.fields) for each in copy] == [("a", {"added": dt.date(2025, 3, 4)})]
