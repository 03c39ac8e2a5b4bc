"""Labels that several people write, under several spellings."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import cli_json, index_of, served
from labelled import FRUIT

import salton
from salton.store.label_file import LabelFile


@pytest.fixture
def fruit():
    with index_of(FRUIT) as index:
        yield index


def keep_apart(index, grades, unanswerable=()):
    """Writes each spelling as it is, as the first release did."""
    file = LabelFile(index.path, 1)
    with file.locked() as lease, file.changing(lease) as stored:
        for query, own in grades.items():
            for id, grade in own.items():
                stored.set_grade(query, id, grade)
        for query in unanswerable:
            stored.set_unanswerable(query, True)


def test_spellings_share_the_labels_of_the_first(fruit):
    fruit.label("pie OR Straße", "a", 1)
    fruit.label("PIE  or strasse", "b", 0)
    fruit.label("jam", "a", 1)
    assert fruit.labels("pie or straße") == salton.Labels({"pie OR Straße": {"a": 1, "b": 0}})
    assert list(fruit.labels().queries.values()) == ["pie OR Straße", "jam"]
    assert fruit.labels("moon") == salton.Labels()


def test_old_spellings_are_joined_only_once_they_agree(fruit):
    grades = {"Pie": {"a": 1, "b": 0}, "pie": {"a": 0, "c": 1}, "jam": {"a": 1}}
    keep_apart(fruit, grades, ["JAM"])
    assert fruit.labels() == salton.Labels(grades, ["JAM"])
    assert fruit.labels().spelling_note()[0].endswith("until their labels agree: 4")
    fruit.label("pie", "a", None)
    fruit.label_unanswerable("JAM", False)
    assert fruit.labels() == salton.Labels({"Pie": {"a": 1, "b": 0, "c": 1}, "jam": {"a": 1}})
    fruit.label("PIE", "c", None, expected=1)
    assert fruit.labels("pie").grades == {"Pie": {"a": 1, "b": 0}}


def test_undoing_a_label_brings_back_the_unanswerable_mark(fruit):
    fruit.label_unanswerable("pie")
    fruit.label("pie", "a", 1)
    fruit.label("pie", "a", None)
    assert fruit.labels() == salton.Labels({}, ["pie"])


def test_a_stale_label_is_withdrawn_apart_from_the_one_that_has_its_id(tmp_path):
    (notes := tmp_path / "notes.md").write_text("# Fuses\n\nSwap the cartridge.\n")
    with salton.create(tmp_path / "index", model=None) as index:
        index.sync(notes)
        (old,) = index.documents()
        index.label("fuse", old.id, 2)
        notes.write_text("# Owls\n\nThey hunt voles by night.\n")
        index.sync(notes)
        with pytest.raises(salton.InputError, match="no longer has the text"):
            index.label("fuse", old.id, 1, seen=old)
        index.label("fuse", old.id, 0, expected="unlabelled", seen=index.get(old.id))
        assert index.labels().stale == {"fuse": {old.id: 2}}
        cli_json("labels", index.path, "--query", "FUSE", "--withdraw", old.id, "--stale")
        assert index.labels() == salton.Labels({"fuse": {old.id: 0}})
        index.label_unanswerable("fuse")
        cli_json("labels", index.path, "--query", "Fuse", "--withdraw-unanswerable")
        assert index.labels() == salton.Labels({"fuse": {old.id: 0}})


@pytest.mark.slow
def test_of_writers_who_saw_the_same_label_one_succeeds(fruit):
    def write(grade):
        with salton.open(server.url) as client:
            try:
                client.label("pie", "a", grade, expected="unlabelled", seen=fruit.get("a"))
            except salton.InputError as error:
                return str(error)
            return client.labels("PIE").grades

    with served(fruit.path, workers=2) as server, ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(write, range(1, 9)))
    grade = fruit.labels().grades["pie"]["a"]
    assert answers.pop(grade - 1) == {"pie": {"a": grade}}
    assert set(answers) == {f"someone else has labelled 'a' relevant (grade {grade}) meanwhile"}
    fruit.label("pie", "a", grade, expected="unlabelled")
    with pytest.raises(salton.InputError, match="someone else"):
        fruit.label("pie", "a", None, expected=0)
