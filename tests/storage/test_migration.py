"""An index of format 1 is converted as it opens, whole, or else left as it was."""

import contextlib
import errno
import itertools
import pickle
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from faulty_disk import FaultyDisk, Power
from helpers import FROZEN, cli, own

import salton
from salton.cluster.replica import Replica
from salton.cluster.scatter_gather import DistributedScorers
from salton.index.manifest import read_manifest
from salton.vectors import graph_search


@pytest.fixture
def copy(tmp_path):
    numbers = itertools.count()
    return lambda name: shutil.copytree(FROZEN / name, tmp_path / f"copy-{next(numbers)}")


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def format_of(folder):
    return read_manifest(folder)[0].format


def read_only(folder):
    folder.chmod(stat.S_IRUSR | stat.S_IXUSR)
    return folder


def answers(path):
    with salton.open(path) as index:
        index.verify()
        found = index.search("cats and dogs", vector=own([1, 0, 0]))
        return found.ids, found.scores, [dict(hit.document) for hit in found]


def test_it_happens_once_with_progress_and_leaves_no_old_file(copy):
    folder, told = copy("format-1-shards"), []
    old = {path.name for path in folder.rglob("*.segment")}
    for _ in range(2):
        assert salton.open(folder, progress=lambda *own: told.append(own)).info()["format"] == 2
    assert (len(told), told[0], told[-1]) == (3, (0, 12), (12, 12))
    assert old.isdisjoint(path.name for path in folder.rglob("*"))
    assert [format_of(shard) for shard in folder.glob("shard-*")] == [2, 2]


def test_the_command_line_says_so(copy):
    folder = copy("format-1")
    assert "to format 2: 0 of 6 documents" in cli("search", folder, "cat").stderr
    assert "format 2" not in cli("search", folder, "cat").stderr


def test_a_read_only_folder_is_left_alone(copy):
    folder = read_only(copy("format-1"))
    before = files_of(folder)
    assert answers(folder) == answers(copy("format-1"))
    index = salton.open(folder)
    assert (index.info()["format"], files_of(folder)) == (1, before)
    folder.chmod(stat.S_IRWXU)
    index.add([{"id": "new", "text": "zebra"}], own([1, 1, 1]))
    assert (format_of(folder), len(salton.open(folder))) == (2, 6)


def test_a_shard_by_itself_is_left_alone(copy):
    folder = copy("format-1-shards")
    before = files_of(folder)
    assert (
        sum(len(salton.open(shard).search("cat", k=20)) for shard in folder.glob("shard-*")) == 12
    )
    assert files_of(folder) == before


def test_replicas_serve_a_read_only_folder(copy):
    index = salton.open(read_only(copy("format-1-shards")))
    expected, replicas = index.search("dog"), [Replica(index.path, shard) for shard in range(2)]

    def send(calls):
        return {n: replicas[n](*pickle.loads(pickle.dumps(call))) for n, call in calls.items()}

    index._latest = None
    index._scorers = lambda at: DistributedScorers(
        at, index._directory.analyzer, index._workers, send
    )
    assert index.search("dog") == expected != []


def test_many_readers_at_once(copy):
    folder = copy("format-1")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, [folder] * 4)) == [answers(copy("format-1"))] * 4
    assert len(list(folder.glob("*.segment"))) == 2


def test_an_old_backup_that_is_swapped_in_under_a_reader(copy):
    index = salton.open(copy("format-1"))
    index.delete(["a"])
    index.path.rename(index.path.with_name("old"))
    copy("format-1").rename(index.path)
    assert "a" in index.search("cat").ids


@pytest.mark.parametrize("prepare", [lambda folder: folder, read_only])
def test_graphs_are_kept(copy, monkeypatch, prepare):
    monkeypatch.setattr(graph_search, "_PASSAGES_PER_STEP", 0)
    folder = prepare(copy("format-1-graph"))
    (graph,) = folder.glob("*.graph")
    index, vectors = salton.open(folder), np.random.default_rng(0).normal(size=(120, 4))
    assert (index.info()["approximate"]["passages"], graph.exists()) == (119, True)
    for number in (0, 7, 61, 119):
        found = index.search(vector=own(vectors[number]), k=1)
        assert found.approximate
        assert (found.ids == [str(number)]) == (number != 7)


def test_sources_labels_and_a_models_vectors_are_kept(copy, embedded_texts):
    index = salton.open(copy("format-1-sources") / "index")
    found = index.search("fish for dinner", mode="dense")
    assert found.ids == ["notes/Lisbon trip.md#2", "notes/Lisbon trip.md#1", "notes/shop.csv#1"]
    assert found.scores == pytest.approx([0.479, 0.105, 0.02], abs=0.02)
    assert index.info()["quantized"]
    assert (found[0].location.line, index.info()["sources"]) == (5, ["/srv/desk/notes"])
    assert not index.search("bose lisbon", mode="bm25") and embedded_texts == []
    index.sync(index.path.with_name("notes"))
    assert len(index.search("bose lisbon", mode="bm25")) == 3
    assert index.labels().grades == {"fish": {"notes/Lisbon trip.md#2": 1}}
    assert len(embedded_texts) == 2  # The Markdown sections have lost their heading marks.


def test_a_calibration_holds_only_for_its_weights(copy):
    index = salton.open(copy("format-1-shards"))
    assert index.search("cat").probabilities
    index.set_searchable({"title": 2, "text": 1})
    found = index.search("cat")
    assert found.probabilities is None
    assert "calibrate again" in found.notes[0]


def test_a_flipped_bit_is_not_carried_over(copy):
    folder = copy("format-1")
    for segment in folder.glob("*.segment"):
        content = segment.read_bytes()
        segment.chmod(0o600)
        for at in range(0, len(content), 397):
            segment.write_bytes(content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :])
            with pytest.raises(salton.DamagedIndexError, match=segment.name):
                salton.open(folder)
            assert (format_of(folder), len(list(folder.glob("*.segment")))) == (1, 2)
        segment.write_bytes(content)


@pytest.mark.parametrize("error", [Power, OSError(errno.ENOSPC, "No space left on device")])
def test_a_fault_at_each_write_sync_and_rename(copy, tmp_path, monkeypatch, error):
    expected = answers(copy("format-1"))
    for fail_at in itertools.count(1):
        folder = copy("format-1")
        with monkeypatch.context() as patch, contextlib.suppress(Power):
            faulty = FaultyDisk(folder, patch, fail_at, error)
            # A reader that finds the disk full goes on with a copy elsewhere.
            assert len(salton.open(folder, threads=1)) == 5
        for aftermath in (*faulty.aftermaths(tmp_path / f"after-{fail_at}"), folder):
            assert answers(aftermath) == expected
            assert format_of(aftermath) == 2
        if faulty.count < fail_at:
            break
    assert fail_at > 9
