import contextlib
import errno
import itertools
import random
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from faulty_disk import FaultyDisk, Power
from helpers import own, python

import salton
from salton.embedding import checkpoints
from salton.index import graph_policy, graphs


def contents(path):
    with salton.open(path) as index:
        index.verify()
        found = {hit.id: hit.text for hit in index.search("word", k=1000)}
        by_id = index.search("0", k=1000).ids
        return found | {"others": ((index.info()["approximate"] or {}).get("graphs"), by_id)}


def upsert_and_delete(index):
    with index.batch():
        index.add([{"id": "0-0", "text": "word changed"}])
        index.delete(["1-1"])


CHANGES = {
    "commit": (3, upsert_and_delete),
    "automatic merge": (7, upsert_and_delete),
    "compact": (3, salton.Index.compact),
    "other fields": (1, lambda index: index.set_searchable({"id": 1, "text": 1})),
    "graph": (1, lambda index: index.approximate(0.5)),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("error", [Power, OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.slow
def test_a_fault_at_each_write_sync_and_rename(tmp_path, monkeypatch, change, error):
    segments, apply = CHANGES[change]
    start = salton.create(tmp_path / "start", model=None, threads=1)
    size, vectors = 9, None
    if change == "graph":
        monkeypatch.setattr(graph_policy, "MIN_PASSAGES", size := 120)
        monkeypatch.setattr(graphs, "_SAMPLE", 20)
        vectors = own(np.random.default_rng(0).normal(size=(size, 4)))
    for batch in range(segments):
        start.add([{"id": f"{batch}-{n}", "text": "word"} for n in range(size)], vectors)
    before = contents(start.path)
    apply(reference := salton.open(shutil.copytree(start.path, tmp_path / "reference")))
    after = contents(reference.path)
    assert reference.info()["segments"] == (4 if change == "commit" else 1)

    for fail_at in itertools.count(1):
        folder = shutil.copytree(start.path, tmp_path / f"{fail_at}")
        index, is_acknowledged = salton.open(folder, threads=1), False
        with monkeypatch.context() as patch, contextlib.suppress(Power, salton.StorageError):
            faulty = FaultyDisk(folder, patch, fail_at, error)
            apply(index)
            is_acknowledged = True
        for aftermath in faulty.aftermaths(tmp_path / f"{fail_at}-after"):
            assert contents(aftermath) in ([after] if is_acknowledged else [before, after])
            salton.open(aftermath).add([{"id": "next", "text": "word"}], vectors and own([1] * 4))
            assert "next" in contents(aftermath)
            assert not list(aftermath.glob("*.draft"))
        if error is not Power:
            assert contents(folder) == (after if is_acknowledged else before)
            assert len(index) == len(contents(folder)) - 1
        if faulty.count < fail_at:
            break
    assert is_acknowledged
    assert fail_at > 7


WRITER = """
import itertools, sys, salton
index = salton.open(sys.argv[1])
done = len(index) // 3
for n in itertools.count(done):
    with index.batch():
        index.add({"id": f"{n}-{i}", "text": f"word {n}"} for i in range(4))
        index.delete([f"{n}-3"])
    if n % 11 == 0:
        index.compact()
    print(n, flush=True)
"""


@pytest.mark.parametrize("kills", [4, pytest.param(200, marks=pytest.mark.slow)])
def test_real_kills(index, kills):
    rng = random.Random(0)
    for _ in range(kills):
        writer = python(WRITER, index.path)
        printed = writer.stdout.readline()
        time.sleep(rng.random() * 0.05)
        writer.kill()
        acknowledged = int((printed + writer.communicate()[0]).split()[-1]) + 1
        with salton.open(index.path) as reopened:
            reopened.verify()
            found = set(reopened.search("word", k=10**6).ids)
        assert len(found) // 3 in (acknowledged, acknowledged + 1)
        assert found == {f"{n}-{i}" for n in range(len(found) // 3) for i in range(3)}


ROWS = [{"id": str(n), "text": f"note number {n}"} for n in range(1000)]
EMBEDDER = """
import sys, time, salton
from salton.embedding import checkpoints
checkpoints._MIN_INTERVAL = float(sys.argv[2])

def progress(done, total):
    if done >= 512:
        print(flush=True)
        time.sleep(60)

rows = [{"id": str(n), "text": f"note number {n}"} for n in range(1000)]
salton.open(sys.argv[1]).add(rows, progress=progress)
"""


@pytest.mark.parametrize(("stop", "interval"), [(signal.SIGKILL, 0), (signal.SIGINT, 999)])
@pytest.mark.slow
def test_an_interrupted_embedding_resumes(tmp_path, embedded_texts, stop, interval):
    index = salton.create(tmp_path, quantize=False)
    process = python(EMBEDDER, tmp_path, interval)
    process.stdout.readline()
    process.send_signal(stop)
    process.communicate()
    assert len(index) == 0
    Path(tmp_path, f"{'0' * 32}.checkpoint").write_bytes(b"cut short by the kill")

    index.add([{"id": "other", "text": "an unrelated commit in between"}])
    index.add(ROWS)
    assert len(embedded_texts) == 1 + 1000 - 512
    assert index.search("note number 7", mode="dense")[0].score == pytest.approx(1, abs=1e-6)
    assert not checkpoints.checkpoints_in(tmp_path)
