"""Streaming, exporting, updating and adding tables, in a folder and through a server."""

import datetime as dt
import stat

import httpx2
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import TOKEN, own, served

import salton
from salton.api import client
from salton.index import scanning
from salton.runtime.budget import Budget, current_budget
from salton.server.document_routes import list_documents
from salton.types.documents import for_json

ROWS = [{"id": f"d{n:02}", "title": "", "text": f"fox {n}", "n": n} for n in range(20)]
MATRIX = np.random.default_rng(0).normal(size=(len(ROWS), 4))


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    dense, plain = (salton.create(tmp_path_factory.mktemp("i"), model=None, shards=2) for _ in "ab")
    flags = "--token", TOKEN, "--writable"
    with served(dense.path, *flags) as first, served(plain.path, *flags) as second:
        yield [(i, salton.open(s.url, token=TOKEN)) for i, s in ((dense, first), (plain, second))]


@pytest.fixture(params=["local", "client"])
def index(request, servers, monkeypatch):
    monkeypatch.setattr(client, "_PAGE_DOCUMENTS", 3)
    monkeypatch.setattr(scanning, "_BATCH_ROWS", 3)
    servers[0][0].add(ROWS, own(MATRIX))
    yield servers[0][request.param == "client"]
    servers[0][0].delete(where="id != ''")


@pytest.fixture(params=["local", "client"])
def plain(request, servers):
    yield servers[1][request.param == "client"]
    servers[1][0].delete(where="id != ''")
    servers[1][0].set_searchable(None)


def test_documents_and_their_vectors(index):
    assert sorted(map(dict, index), key=lambda row: row["id"]) == ROWS
    found = list(index.documents(where="n < ?", params=[9], scope="n > 1", vectors=True))
    assert sorted(document["n"] for document in found) == list(range(2, 9))
    ids = [document.id for document in found]
    assert np.array_equal([document.vector for document in found], index.vectors(ids))
    units = MATRIX / np.linalg.norm(MATRIX, axis=1, keepdims=True)
    assert np.allclose(index.vectors(["d07", "d01", "d07"]), units[[7, 1, 7]], atol=1e-6)
    assert index.vectors([]).shape == (0, 4)
    with pytest.raises(salton.InputError, match="no document with the id 'x'"):
        index.vectors(["d01", "x"])
    with pytest.raises(salton.InputError, match="did you mean 'where'"):
        index.documents(wher="n = 1")


def test_commits_and_merges_neither_lose_nor_repeat_a_document(index):
    seen = []
    for number, document in enumerate(index):
        seen.append(document.id)
        if number % 4 == 0:
            index.update([{"id": row["id"], "text": "dog"} for row in ROWS[::2]], own(MATRIX[::2]))
            index.compact()
    assert sorted(seen) == [row["id"] for row in ROWS]


def test_updates_join_a_batch(index):
    with index.batch():
        index.add([{"id": "new", "text": "cat", "n": 1}], own(MATRIX[:1]))
        index.update([{"id": "new", "n": None}, {"id": "d01", "day": dt.date(2024, 1, 2)}])
        assert "new" not in index
    assert dict(index.get("new")) == {"id": "new", "title": "", "text": "cat"}
    assert dict(index.get("d01")) == ROWS[1] | {"day": dt.date(2024, 1, 2)}
    with pytest.raises(salton.InputError, match="no document with the id 'x'"):
        index.update([{"id": "d02", "n": 0}, {"id": "x", "n": 0}])
    assert index.get("d02")["n"] == 2


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_an_export_is_read_back(index, suffix, tmp_path):
    index.update([{"id": "d03", "n": "three", "day": dt.date(2024, 1, 2)}])
    path = tmp_path / f"out.{suffix}"
    assert index.export(path, vectors=True) == len(ROWS)
    with salton.create(None, model=None) as again:
        again.sync(path)
        assert {d.id: dict(d) for d in again} == {d.id: dict(d) for d in index}
    if isinstance(index, salton.Client):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_page_ends_early_at_the_limit_of_an_answer():
    index = salton.create(None, model=None)
    index.add({"id": id, "text": "x" * 100} for id in "abcd")
    token = current_budget.set(Budget(answer_bytes=150))
    try:
        page = list_documents(index, {}, for_json)
    finally:
        current_budget.reset(token)
    assert ([each["id"] for each in page["documents"]], page["next"]) == (["a", "b"], "b")


def test_pages_in_plain_json(servers):
    local, remote = servers[1]
    local.add([{"id": id, "text": "fox"} for id in "cab"])
    with httpx2.Client(base_url=remote.path, headers={"authorization": f"Bearer {TOKEN}"}) as http:
        http.post("/documents/update", json={"updates": [{"id": "c", "n": 1}]}).raise_for_status()
        page = http.post("/documents/list", json={"after": "b", "limit": 2}).json()
    assert ([(d["id"], d["fields"]) for d in page["documents"]], page["next"]) == (
        [("c", {"n": 1})],
        None,
    )
    local.delete(list("abc"))


def test_an_index_without_vectors_says_so(plain, tmp_path):
    for call in (
        lambda: plain.vectors(["a"]),
        lambda: plain.documents(vectors=True),
        lambda: plain.export(tmp_path / "a.csv", vectors=True),
    ):
        with pytest.raises(salton.InputError, match="has no vectors"):
            call()
    assert list(plain) == []


LAMP = {"sku": "L-1", "name": "Lamp", "description": "Warm light", "brand": "Lumo", "price": 5}


@pytest.mark.parametrize("table", [list, pd.DataFrame, pa.Table.from_pylist])
def test_add_picks_columns_as_files_do(plain, table):
    plain.add(table([LAMP]))
    (hit,) = plain.search("warm")
    assert (hit.id, hit.title, hit.text) == ("L-1", "Lamp", "Warm light")
    assert hit.fields == {"sku": "L-1", "brand": "Lumo", "price": 5}
    assert plain.search("lumo").ids == ["L-1"]


def test_documents_of_only_lists_can_be_found(plain):
    plain.add([{"id": "a", "tags": ["eco", "sale"]}])
    assert plain.search("sale").ids == ["a"]


def test_add_takes_the_columns_by_name(plain):
    plain.add([LAMP | {"id": 7}], id="name", title="", text=["description", "brand"])
    fields = {"sku": "L-1", "brand": "Lumo", "price": 5, "id_field": 7}
    assert (plain.get("Lamp").text, plain.get("Lamp").fields) == ("Warm light\n\nLumo", fields)
    with pytest.raises(salton.InputError, match="no column 'descr' for text=; did you mean"):
        plain.add([LAMP], text="descr")
    with pytest.raises(salton.InputError, match='needs an "id"'):
        plain.add([{"body": "no key"}])


def test_documents_that_can_be_found_stay_as_they_are(plain, index):
    row = LAMP | {"id": "a"}
    index.add([row], own(MATRIX[:1]))
    plain.add([row | {"id": "b"}], title="", text="")
    plain.set_searchable({"name": 1})
    plain.add([row])
    assert index.get("a").fields == plain.get("a").fields == plain.get("b").fields == LAMP
