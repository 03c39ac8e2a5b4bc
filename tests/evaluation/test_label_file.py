"""The labels that an index keeps."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import index_of, python
from labelled import FRUIT

import salton
from salton.labelling import kept
from salton.store import disk, label_file

WRITER = """
import sys
import salton
index = salton.open(sys.argv[1])
for number in range(20):
    index.label(f"{sys.argv[2]} {number}", "a", 1)
"""


@pytest.fixture
def fruit():
    with index_of(FRUIT) as index:
        yield index


def test_labels_outlast_edits_and_can_be_withdrawn(fruit):
    fruit.label("apple  pie", "a", 2)
    fruit.label(" apple pie", "c", 0)
    fruit.label("jam", "007", 1)
    fruit.label_unanswerable("moon")
    fruit.delete(["c", "007"])
    fruit.compact()
    fruit.label("jam", "007", None)
    with salton.open(fruit.path) as reopened:
        assert reopened.labels() == salton.Labels({"apple pie": {"a": 2, "c": 0}}, ["moon"])


def test_a_query_is_never_both_answered_and_unanswerable(fruit):
    fruit.label_unanswerable("pie")
    fruit.label("pie", "a", 1)
    assert fruit.labels().unanswerable == []
    with pytest.raises(salton.InputError, match="withdraw that first"):
        fruit.label_unanswerable("pie")


@pytest.mark.parametrize(
    ("query", "id", "grade"),
    [("pie", "a", -1), ("pie", "a", 0.5), ("pie", "a", 101), (" ", "a", 1), ("pie", "gone", 1)],
)
def test_a_bad_label_changes_nothing(fruit, query, id, grade):
    with pytest.raises(salton.InputError):
        fruit.label(query, id, grade)
    assert fruit.labels() == salton.Labels()


def test_the_limit_is_named(fruit, monkeypatch):
    monkeypatch.setattr(kept, "MAX_LABELS", 1)
    fruit.label("pie", "a", 1)
    with pytest.raises(salton.InputError, match="keep more in a qrels file"):
        fruit.label("pie", "c", 1)


def test_a_label_is_on_the_disk_before_it_is_acknowledged(fruit, monkeypatch):
    steps, rename = [], disk.rename
    monkeypatch.setattr(disk, "sync", lambda path: steps.append(path.name))
    monkeypatch.setattr(disk, "rename", lambda *paths: (steps.append("rename"), rename(*paths)))
    fruit.label("pie", "a", 1)
    assert steps == ["labels.draft", "rename", fruit.path.name]


@pytest.mark.parametrize("step", ["write", "sync", "rename"])
def test_a_failed_write_keeps_the_earlier_labels(fruit, monkeypatch, step):
    def full(*_):
        raise OSError(28, "No space left on device")

    fruit.label("pie", "a", 1)
    with monkeypatch.context() as patch:
        patch.setattr(disk, step, full)
        with pytest.raises(salton.StorageError, match="No space left"):
            fruit.label("pie", "b", 1)
    fruit.label("pie", "c", 1)
    assert fruit.labels().grades == {"pie": {"a": 1, "c": 1}}


@pytest.mark.parametrize("earlier", [0, 250])
@pytest.mark.slow
def test_concurrent_writers_lose_nothing(fruit, earlier):
    """With enough labels, the writers go on from whole rewrites to the journal."""
    for number in range(earlier):
        fruit.label(f"earlier {number}", "a", 1)
    writers = [python(WRITER, fruit.path, name) for name in ("left", "right")]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: fruit.label(f"thread {number}", "a", 1), range(40)))
    while any(writer.poll() is None for writer in writers):
        fruit.label("meanwhile", "a", 1)
    assert [(writer.communicate()[0], writer.returncode) for writer in writers] == [("", 0)] * 2
    assert len(fruit.labels().grades.keys() - {"meanwhile"}) == 80 + earlier


def test_a_long_build_does_not_delay_a_label(fruit):
    with fruit.batch(), salton.open(fruit.path, timeout=0) as other:
        other.label("pie", "a", 1)
    assert fruit.labels().grades == {"pie": {"a": 1}}


@pytest.mark.parametrize(
    "harm", [lambda b: b[:-3], lambda b: b.replace(b"pie", b"pig"), bytes.upper]
)
def test_damage_is_named_and_never_overwritten(fruit, harm):
    fruit.label("pie", "a", 1)
    path = fruit.path / label_file.NAME
    path.write_bytes(damaged := harm(path.read_bytes()))
    for action in (fruit.labels, fruit.verify, fruit.evaluate, lambda: fruit.label("x", "a", 1)):
        with pytest.raises(salton.DamagedIndexError, match=r"labels\.json"):
            action()
    assert path.read_bytes() == damaged
    assert fruit.search("plum").ids == ["007"]


def test_the_bytes_written_grow_in_step_with_the_labels(fruit, monkeypatch):
    written, write, append = [], disk.write, disk.append
    monkeypatch.setattr(disk, "sync", lambda path: None)
    monkeypatch.setattr(disk, "write", lambda p, own: (written.extend(own), write(p, own)))
    monkeypatch.setattr(disk, "append", lambda *own: (written.append(own[2]), append(*own)))
    for number in range(3000):
        if number == 300:
            written.clear()
        fruit.label(f"query {number % 1000}", "abc"[number // 1000], number % 3)
    assert sum(map(len, written)) < 2700 * 200
    expected = {f"query {n}": {d: (n + i) % 3 for i, d in enumerate("abc")} for n in range(1000)}
    assert salton.open(fruit.path).labels().grades == expected


@pytest.fixture
def journal(fruit):
    for number in range(260):
        fruit.label(f"query {number}", "a", 1)
    (path,) = fruit.path.glob("*.journal")
    return path


@pytest.mark.parametrize("tail", [b'0123 [["set_gr', b"\0" * 40 + b"1]]\n"])
def test_a_label_that_was_cut_off_loses_no_other(fruit, journal, tail):
    journal.write_bytes(journal.read_bytes() + tail)
    assert len(fruit.labels().grades) == 260
    fruit.label("next", "a", 1)
    assert len(salton.open(fruit.path).labels().grades) == 261


def test_a_damaged_or_missing_journal_is_named(fruit, journal):
    journal.write_bytes(journal.read_bytes().replace(b"query 259", b"query 959"))
    with pytest.raises(salton.DamagedIndexError, match="journal fails its checksum"):
        fruit.labels()
    journal.unlink()
    with pytest.raises(salton.DamagedIndexError, match="journal is missing"):
        fruit.verify()
