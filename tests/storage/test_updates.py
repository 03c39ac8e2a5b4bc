"""`update` changes the given keys and nothing else."""

import datetime as dt
import random

import numpy as np
import pandas as pd
import pytest
from helpers import own, scores_of

import salton


def stored(index):
    return {document.id: dict(document) for document in index}


def passage_bytes(index):
    """Every stored bit of each document's vectors."""
    snapshot, found = index._directory.latest(), {}
    for document in index:
        segment, doc = snapshot.place(snapshot.find(document.id))
        rows = slice(*segment.file.read("passage_starts")[doc : doc + 2])
        names = {"spans", "keys", "codes", "code_scales", "vectors"} & set(segment.file.names())
        found[document.id] = {name: segment.file.read(name)[rows].tobytes() for name in names}
    return found


@pytest.mark.parametrize("shards", [None, 3])
def test_any_history_of_updates_gives_a_fresh_build(shards):
    draw, words = random.Random(0), ["red", "green", "blue", "fox", "dog"]
    settings = {"model": None, "searchable": {"title": 2, "text": 1, "brand": 1}}
    values = {
        "price": [1, 2.5, "free", None, dt.date(2024, 1, 2), [1, 2], {"a": 1}],
        "stock": [0, 7, None],
        "brand": [*words, None],
        "title": ["", *words],
        "text": ["red fox", "blue dog dog", ""],
    }
    model = {str(n): {"id": str(n), "title": "", "text": "fox", "stock": n} for n in range(150)}
    index = salton.create(None, shards=shards, **settings)
    index.add(list(model.values()))
    for _ in range(30):
        keys = draw.sample(list(values), draw.choice([1, 1, 3]))
        changes = [
            {"id": id} | {key: draw.choice(values[key]) for key in keys if draw.random() < 0.8}
            for id in draw.sample(sorted(model), draw.choice([1, 3, 60]))
        ]
        with index.batch():
            assert index.update(changes) == len(changes)
            index.delete([doomed := draw.choice(sorted(model))])
        for change in changes:
            merged = model[change["id"]] | change
            model[change["id"]] = {key: v for key, v in merged.items() if v is not None}
        del model[doomed]
        assert stored(index) == model
    fresh = salton.create(None, **settings)
    fresh.add(list(model.values()))
    reopened = salton.open(index.path)
    for options in ({}, {"where": "stock = 7"}):
        found, wanted = (each.search("red dog", k=200, **options) for each in (reopened, fresh))
        assert scores_of(found) == scores_of(wanted) != {}
    assert reopened.info()["fields"] == fresh.info()["fields"]
    assert reopened.verify()


def test_removing_a_field_from_all_documents_removes_it_from_the_index(index):
    index.add([{"id": id, "text": "fox", "offer": 1, "price": 2} for id in "ab"])
    version = index.info()["corpus_version"]
    index.update(pd.DataFrame({"id": ["a", "b"], "offer": [None, None]}))
    assert list(index.info()["fields"]) == ["price"]
    assert index.info()["corpus_version"] == version + 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([{"id": "a", "n": 2}, {"id": "zz", "n": 2}], "no document with the id 'zz'"),
        ([{"id": "a", "n": 2}, {"id": "a", "n": 3}], "duplicate ids in one update: 'a'"),
        ([{"n": 2}], 'needs an "id"'),
        ([{"id": "a", "_file": "x"}], "places in files"),
        ([{"id": "a", "text": 5}], "must be a valid string"),
        ({"id": "a", "n": 2}, "not one dict"),
    ],
)
def test_a_bad_update_changes_nothing(index, changes, message):
    index.add([{"id": "a", "text": "fox", "n": 1}])
    with pytest.raises(salton.InputError, match=message):
        index.update(changes)
    assert index.update([]) == 0
    assert (index.get("a")["n"], index.info()["corpus_version"]) == (1, 1)


@pytest.mark.parametrize("quantize", [False, True])
def test_own_vectors_stay_bit_for_bit(quantize):
    index = salton.create(None, model=None, quantize=quantize)
    matrix = np.random.default_rng(0).normal(size=(200, 24))
    index.add([{"id": n, "text": "fox"} for n in range(200)], own(matrix))
    before = passage_bytes(index)
    index.update([{"id": 3, "price": 1}])
    index.update([{"id": n, "price": 2} for n in range(100)])
    index.update([{"id": n, "price": 3, "text": "fox"} for n in range(200)])
    assert passage_bytes(index) == before

    with pytest.raises(salton.VectorSpaceError, match="give vectors"):
        index.update([{"id": 3, "text": "dog"}])
    with pytest.raises(salton.InputError, match="1 vectors came for 2 updates"):
        index.update([{"id": 9}, {"id": 3}], own(matrix[:1]))
    index.update([{"id": 9, "text": "cat"}, {"id": 3, "text": "dog"}], own(np.eye(24)[:2]))
    assert np.array_equal(index.vectors([9, 3]), np.eye(24)[:2])
    assert dict(index.get(3)) == {"id": "3", "title": "", "text": "dog", "price": 3}


def test_only_a_changed_text_is_embedded(embedded_texts):
    index = salton.create(None)
    long = " ".join(f"Sentence {n} is about foxes." for n in range(150))
    index.add([{"id": "a", "text": long}, {"id": "b", "text": "a dog"}, {"id": "c", "text": ""}])
    before = passage_bytes(index)
    embedded_texts.clear()
    index.update([{"id": "a", "n": 1}, {"id": "b", "text": "an automobile"}, {"id": "c", "n": 1}])
    assert embedded_texts == ["an automobile"]
    assert passage_bytes(index) | {"b": None} == before | {"b": None}
    assert index.search("car", mode="dense").ids[0] == "b"
    with pytest.raises(salton.InputError, match="'c' has no text"):
        index.vectors(["a", "c"])
    assert {d.id for d in index.documents(vectors=True) if d.vector is None} == {"c"}


def test_fields_change_without_the_embedder(tmp_path):
    embedder = salton.Embedder(lambda texts, role: np.ones((len(texts), 4)), name="ones")
    with salton.create(tmp_path / "i", model=embedder) as index:
        index.add([{"id": n, "text": "fox"} for n in range(50)])
    with salton.open(tmp_path / "i") as index:
        index.update([{"id": 1, "price": 5, "text": "fox"}])
        assert index.get(1)["price"] == 5
        assert index.vectors([1]).tolist() == [[0.5] * 4]


def test_an_update_and_its_labels_last_until_the_file_changes(index, tmp_path):
    (table := tmp_path / "t.csv").write_text("text,price\nred fox,1\nblue dog,2\n")
    index.sync(table)
    index.label("fox", "1", 2)
    place = index.get("1").location
    index.update([{"id": "1", "price": 9}])
    index.update([{"id": "1", "text": "a red fox"}])
    assert index.sync().unchanged == 1
    assert (index.get("1").fields, index.get("1").location) == ({"price": 9}, place)
    assert index.labels().grades == {"fox": {"1": 2}}

    table.write_text("text,price\nblue dog,2\nred fox,1\n")
    assert f"{table}: undid the edits by hand of '1'" in index.sync().notes
    assert dict(index.get("2")) == {"id": "2", "title": "", "text": "red fox", "price": 1}


def test_a_text_of_other_lines_is_cited_by_the_start_of_its_section(index, tmp_path):
    (note := tmp_path / "a.md").write_text("# One\n\nfirst\n\n# Two\n\nsecond\n")
    index.sync(note)
    index.label("two", "a.md#2", 1)
    index.update([{"id": "a.md#2", "text": "\n" * 40 + "zebra"}])
    place = index.search("zebra")[0].location
    assert (place.line, place.headings) == (5, ("Two",))
    assert index.labels().grades == {"two": {"a.md#2": 1}}
