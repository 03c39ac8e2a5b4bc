import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import own

import salton
from salton.index import manifest


@pytest.fixture(scope="module", params=[False, True], ids=["float32", "8 bits"])
def intact(tmp_path_factory, request):
    """Its arrays are larger than a block, so that each has to be checked for itself."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("damage")
    (folder / "note.txt").write_text("w1 w2")
    index = salton.create(folder / "intact", model=None, quantize=request.param)
    index.sync(folder / "note.txt")
    index.delete(where="true")
    words = rng.zipf(1.3, (20_000, 12))
    rows = (
        {"id": f"doc{n}", "title": f"t{n}", "text": " ".join(f"w{w}" for w in own), "n": n}
        for n, own in enumerate(words)
    )
    index.add(rows, own(rng.normal(size=(20_000, 16))))
    index.delete(["doc1"])
    index.set_searchable({"title": 2, "text": 1, "n": 1})
    return index.path


def answers(path):
    """Each is right, or the error."""
    vector = own(np.ones(16))
    searches = [{"query": "w1 w2 w7 w900", "mode": mode} for mode in ("bm25", "tfidf", "jaccard")]
    searches += [
        {"vector": vector, "k": 20_000},
        {"vector": vector, "query": "w3", "where": "n > 9"},
    ]
    searches += [{"query": '"w1 w1" OR w99*', "mode": "boolean", "facets": "n", "min_score": 5}]
    for search in searches:
        try:
            with salton.open(path) as index:
                results = index.search(**search)
                yield (
                    results.ids,
                    results.scores,
                    [hit.to_dict() for hit in results[:20]],
                    index.get("doc7"),
                )
        except salton.DamagedIndexError as error:
            yield error


def assert_noticed(path, file, expected):
    with pytest.raises(salton.DamagedIndexError, match=file.name):
        salton.open(path).verify()
    for answer, right in zip(answers(path), expected, strict=True):
        assert file.name in str(answer) if isinstance(answer, Exception) else answer == right


def data_files(path):
    return sorted(file for file in path.iterdir() if file.suffix != ".lock")


@pytest.mark.slow
def test_a_flipped_bit_anywhere(intact, tmp_path):
    copy, rng = shutil.copytree(intact, tmp_path / "copy"), random.Random(0)
    expected = list(answers(copy))
    assert {file.suffix for file in data_files(copy)} == {
        ".json",
        ".segment",
        ".deletions",
        ".sources",
    }
    for file in data_files(copy):
        content = file.read_bytes()
        step = max(len(content) // 5, 1) if len(content) < 1 << 16 else 3 << 15
        for at in [
            *range(rng.randrange(20), len(content), step),
            *range(len(content) - 24, len(content), 8),
        ]:
            flipped = bytearray(content)
            flipped[at] ^= 1 << rng.randrange(8)
            file.write_bytes(flipped)
            assert_noticed(copy, file, expected)
        file.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(file.read_bytes()[:100]),
        lambda file: file.write_bytes(file.read_bytes() + b"\n"),
        lambda file: shutil.copy(
            max(set(data_files(file.parent)) - {file}, key=lambda f: f.suffix), file
        ),
    ],
    ids=["missing", "empty", "a byte short", "truncated", "grown", "swapped"],
)
def test_whole_files(intact, tmp_path, damage):
    expected = list(answers(intact))
    for name in (file.name for file in data_files(intact)):
        copy = shutil.copytree(intact, tmp_path / name)
        damage(copy / name)
        assert_noticed(copy, copy / name, expected)


def test_a_newer_format_is_refused(index):
    newer = replace(manifest.read_manifest(index.path)[0], format=3)
    manifest.replace_manifest(index.path, newer, lambda: None)
    with pytest.raises(salton.StorageError, match=r"has format 3.*upgrade Salton"):
        salton.open(index.path)


def test_create_overwrites_nothing(index, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(salton.StorageError, match="already an index"):
        salton.create(index.path, model=None)
    with pytest.raises(salton.StorageError, match="holds other files"):
        salton.create(tmp_path, model=None)
    with pytest.raises(salton.StorageError, match="cannot create"):
        salton.create(tmp_path / "thesis.txt", model=None)
    for path in (tmp_path, tmp_path / "thesis.txt", tmp_path / "absent"):
        with pytest.raises(salton.StorageError, match="not a Salton index"):
            salton.open(path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index.salton", "thesis.txt"]


def test_a_commit_removes_only_its_own_files(index):
    (index.path / "my.segment").write_text("mine")
    index.add([{"id": "a"}])
    assert (index.path / "my.segment").read_text() == "mine"
