"""Indexes that are swapped or copied over while they are in use, and the disk's own quirks."""

import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
from helpers import own

import salton
from salton.index import graph_policy, segment
from salton.store import disk

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and POSIX permissions")


def made(path, *ids, **settings):
    with salton.create(path, model=None, **settings) as index:
        index.add({"id": id, "text": "word"} for id in ids)
    return path


def by_link(live, other):
    live.with_name("next").symlink_to(other)
    live.with_name("next").replace(live)


def by_renaming(live, other):
    live.rename(live.with_name("old"))
    other.rename(live)


def by_copying(live, other):
    shutil.copytree(other, live, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.lock"))


@pytest.mark.parametrize("swap", [by_link, by_renaming, by_copying])
@pytest.mark.parametrize("shards", [None, 2])
@pytest.mark.parametrize("is_written_first", [True, False])
def test_a_commit_never_lands_on_another_index(tmp_path, swap, shards, is_written_first):
    live = made(tmp_path / "live", "a", shards=shards)
    other = made(tmp_path / "other", "x", "y", shards=shards)
    if swap is by_link:
        live.symlink_to(live.rename(tmp_path / "first"))
    index = salton.open(live)
    with pytest.raises(salton.StorageError, match="replaced during this write"), index.batch():
        index.add([{"id": "b"}] * is_written_first)
        swap(live, other)
        index.add([{"id": "c"}] * (not is_written_first))
    with salton.open(live) as reopened:
        assert (reopened.verify() > 0, reopened.search("word").ids) == (True, ["x", "y"])
    index.add([{"id": "z", "text": "word"}])
    assert index.search("word").ids == ["x", "y", "z"]


def test_data_files_are_read_only(tmp_path, monkeypatch):
    monkeypatch.setattr(graph_policy, "MIN_PASSAGES", 200)
    (tmp_path / "a.txt").write_text("word")
    index = salton.create(tmp_path / "index", model=None, approximate=0.5)
    index.sync(tmp_path / "a.txt")
    index.delete(where="true")
    vectors = np.random.default_rng(0).normal(size=(300, 8))
    index.add([{"id": n} for n in range(300)], own(vectors))
    index.delete(["1"])
    writable = {path.suffix: bool(path.stat().st_mode & 0o222) for path in index.path.iterdir()}
    data = dict.fromkeys([".segment", ".deletions", ".sources", ".graph"], False)
    assert writable == data | {".json": True, ".lock": True}


def test_the_restore_in_the_manual_is_safe_beside_a_reader(tmp_path):
    live = made(tmp_path / "live", "a")
    backup = shutil.copytree(live, tmp_path / "backup")
    reader = salton.open(live)
    reader.add([{"id": "b", "text": "word"}])
    held = reader.search("word")
    by_renaming(live, shutil.copytree(backup, tmp_path / "restored"))
    shutil.rmtree(tmp_path / "old")
    assert ([hit.text for hit in held], reader.search("word").ids) == (["word"] * 2, ["a"])


def test_macos_flushes_the_drives_own_cache(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(disk.fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(disk.fcntl, "fcntl", lambda descriptor, command: calls.append(command))
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    disk.sync(tmp_path)
    assert calls == [51]


def test_windows_tries_a_rename_again(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def busy(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(disk, "_IS_WINDOWS", True)
    monkeypatch.setattr(Path, "replace", busy)
    (tmp_path / "draft").touch()
    disk.rename(tmp_path / "draft", tmp_path / "manifest")
    assert stat.S_ISREG((tmp_path / "manifest").stat().st_mode)


def test_a_segment_never_has_more_documents_than_its_postings_can_number(index, monkeypatch):
    from salton.index import merging

    # A segment ends within one slice of its largest weight, and each document weighs something.
    heaviest = merging._SHARED_MULTIPLE * merging.SEGMENT_WEIGHT + merging.SEGMENT_WEIGHT // 16
    assert heaviest // merging._ROW_WEIGHT + 1 <= segment.MAX_SEGMENT_DOCUMENTS == 2**21 - 1
    monkeypatch.setattr(segment, "MAX_SEGMENT_DOCUMENTS", 2)
    with pytest.raises(salton.StorageError, match="holds 2 documents at most"):
        index.add({"id": id} for id in "abc")
