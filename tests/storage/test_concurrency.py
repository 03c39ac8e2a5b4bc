import gc
import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import own, python

import salton
from salton.index import snapshot

WRITER = """
import sys, salton
index = salton.open(sys.argv[1])
for n in range(25):
    with index.batch():
        for half in "ab":
            index.add({"id": f"{sys.argv[2]}-{n}-{half}{i}", "text": "word"} for i in range(2))
"""
READER = """
import collections, sys, time, salton
index, seen, deadline = salton.open(sys.argv[1]), 0, time.monotonic() + 120
while seen < 400:
    assert time.monotonic() < deadline
    if seen % 3 == 0:
        index = salton.open(sys.argv[1])
    hits = index.search("word", k=1000)
    commits = collections.Counter(hit.id.rpartition("-")[0] for hit in hits if hit.text == "word")
    assert set(commits.values()) <= {4} and len(hits) >= seen, commits
    seen = len(hits)
    time.sleep(0.002)
"""


@pytest.mark.slow
def test_four_writers_and_four_readers(index):
    processes = [python(code, index.path, n) for code in (READER, WRITER) for n in range(4)]
    assert [process.communicate() and process.returncode for process in processes] == [0] * 8
    assert len(set(index.search("word", k=1000).ids)) == 400


@pytest.mark.slow
def test_threads_share_one_index(index):
    def write(thread):
        for n in range(15):
            rows = [{"id": f"{thread}-{n}-{i}", "text": f"word w{n}"} for i in range(2)]
            index.add(rows, own([[1, n], [1, thread]]))

    def read(mode):
        vector = own([1, 1]) if mode in ("dense", "hybrid") else None
        while not all(writer.done() for writer in writers):
            assert len(index.search("word", vector=vector, mode=mode, k=1000)) % 2 == 0

    write(9)
    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write, thread) for thread in range(2)]
        readers = [pool.submit(read, mode) for mode in salton.types.request.MODES]
        for future in (*writers, *readers):
            future.result()
    assert len(index) == 90


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_second_writer_waits_its_turn(index, is_shared):
    first = salton.open(index.path, timeout=0.05)
    second = first if is_shared else salton.open(index.path, timeout=0.05)
    with ThreadPoolExecutor() as pool:
        with first.batch():
            first.add([{"id": "a"}])
            with pytest.raises(salton.LockTimeoutError, match=r"another writer.*0\.05 s"):
                pool.submit(second.add, [{"id": "b"}]).result()
            patient = pool.submit(index.add, [{"id": "c"}])
            assert len(second) == 0
        patient.result()
    assert len(second) == 2


def test_a_reader_that_loses_the_race_to_a_merge_tries_again(index, monkeypatch):
    index.add([{"id": "a"}])
    index.add([{"id": "b"}])
    read_manifest = snapshot.read_manifest

    def overtaken(folder):
        stale = read_manifest(folder)
        monkeypatch.undo()
        index.compact()
        return stale

    monkeypatch.setattr(snapshot, "read_manifest", overtaken)
    assert salton.open(index.path).info()["segments"] == 1


def test_results_outlive_later_commits(index):
    index.add([{"id": "a", "text": "first cat"}])
    results = index.search("cat")
    index.add([{"id": "a", "text": "second cat"}])
    assert (results[0].text, index.search("cat")[0].text) == ("first cat", "second cat")


READ_ONLY = """
import os, sys, salton
warm = salton.create(model=None)  # the interpreter's own folder may be closed to other users
warm.add([{"id": "a", "text": "cat"}]), warm.search("cat"), warm.close()
if os.geteuid() == 0:
    os.chdir(sys.argv[1])
    os.chroot(".")
    os.setuid(65534)
index = salton.open("/" if os.getcwd() == "/" else sys.argv[1])
print(index.search("cat").ids, index.verify() > 0)
try:
    index.delete(["a"])
except salton.StorageError as error:
    print(error)
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_read_only_folder(index):
    index.add([{"id": "a", "text": "cat"}])
    for path in (*index.path.iterdir(), index.path):
        path.chmod(0o555)
    found, refusal = python(READ_ONLY, index.path).communicate()[0].splitlines()
    index.path.chmod(0o755)
    assert found == "['a'] True"
    assert "cannot write to" in refusal


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs /proc")
def test_close_releases_files_and_threads(tmp_path):
    threads = set(threading.enumerate())
    gc.disable()
    try:
        with salton.create(tmp_path, model=None) as index:
            # Only a large file is mapped.
            index.add([{"id": "a", "text": "cat", "n": 1, "pad": bytes(1 << 18)}], own([1, 2]))
            kept = index.search_many(["cat"] * 9, vectors=own([[1, 1]] * 9), where="n = 1")
            assert str(tmp_path) in Path("/proc/self/maps").read_text()
        assert str(tmp_path) not in Path("/proc/self/maps").read_text()
    finally:
        gc.enable()
    assert not any(tmp_path in link.resolve().parents for link in Path("/proc/self/fd").iterdir())
    assert set(threading.enumerate()) <= threads
    assert (kept[8][0].text, kept[8][0].fields["n"]) == ("cat", 1)
    with pytest.raises(salton.StorageError, match="is closed"):
        index.search("cat")


def test_a_temporary_index_goes_when_closed():
    with salton.create(model=None) as index:
        index.add([{"id": "a", "text": "cat"}])
        results = index.search("cat")
    assert not index.path.exists()
    assert results[0].text == "cat"


@pytest.mark.skipif(os.name == "nt", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_search_and_write(index):
    index.add([{"id": "a", "text": "cat"}])
    index.search_many(["cat"] * 99)

    def child():
        index.add([{"id": str(len(index.search_many(["cat"] * 99)))}])

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert "99" in index
