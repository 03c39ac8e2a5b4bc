import os
import shutil

import pytest
from helpers import EXAMPLE

import salton
from salton.sync import pieces, planning

DECISIONS = """# Decisions

## Queues

We chose a table in the database.

## Caching

Some words first.

We dropped Redis because one store is easier to back up.
"""


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "notes"
    (folder / "team").mkdir(parents=True)
    (folder / "team" / "decisions.md").write_text(DECISIONS)
    (folder / "lunch.txt").write_text("Soup on Mondays.\n")
    (folder / "tool.py").write_text("import os\n\n\ndef stir():\n    return os.sep\n")
    return folder


def counts(report):
    return tuple(map(len, (report.added, report.changed, report.removed, report.skipped)))


def test_a_hit_says_where(index, notes):
    assert counts(index.sync(notes)) == (3, 0, 0, 0)
    hit = index.search("why did we drop redis")[0]
    path = str(notes / "team" / "decisions.md")
    assert hit.location == salton.Location(path, ("Decisions", "Caching"), 11, 7, 11)
    assert (str(hit.location), hit.title, hit.fields) == (f"{path}:11", "Caching", {})
    assert index.search("soup redis", where="_file LIKE '%.txt'").ids == ["notes/lunch.txt#1"]


def test_only_what_changed_is_embedded(notes, embedded_texts):
    index = salton.create()
    assert index.sync(notes).embedded == len(embedded_texts) == len(index)
    version = index.info()["corpus_version"]
    (notes / "lunch.txt").touch()
    assert (counts(report := index.sync()), report.unchanged) == ((0, 0, 0, 0), 3)
    assert index.info()["corpus_version"] == version

    embedded_texts.clear()
    (notes / "team" / "decisions.md").write_text("\n\n" + DECISIONS.replace("a table", "a topic"))
    (notes / "lunch.txt").rename(notes / "team" / "menu.txt")
    (notes / "tool.py").rename(notes / "kitchen.py")
    assert counts(index.sync(notes)) == (2, 1, 2, 0)
    assert ["a topic" in text for text in embedded_texts] == [True]
    assert index.info()["corpus_version"] == version + 1
    assert index.search("table", mode="bm25") == []
    assert index.search("redis")[0].location.line == 13
    assert [hit.location.path for hit in index.search("soup", mode="bm25")] == [
        str(notes / "team" / "menu.txt")
    ]


def test_an_edit_that_keeps_size_and_time(index, notes):
    index.sync(notes)
    stat = (notes / "lunch.txt").stat()
    (notes / "lunch.txt").write_text("Stew on Mondays.\n")
    os.utime(notes / "lunch.txt", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert counts(index.sync()) == (0, 1, 0, 0)


def test_unchanged_files_are_not_opened(index, notes, monkeypatch):
    monkeypatch.setattr(planning, "is_settled", lambda stat: True)
    index.sync(notes)
    monkeypatch.setattr(planning, "digest_of", None)
    monkeypatch.setattr(pieces, "open_table", None)
    assert index.sync(notes).unchanged == 3


def test_a_missing_or_emptied_source_never_empties_the_index(index, notes):
    index.sync(notes)
    size = len(index)
    shutil.rmtree(notes)
    with pytest.raises(salton.SourceError, match="cannot read"):
        index.sync()
    notes.mkdir()
    with pytest.raises(salton.SourceError, match="not mounted"):
        index.sync()
    assert len(index) == size
    assert counts(index.sync(allow_empty=True)) == (0, 0, 3, 0)
    assert len(index) == 0


def test_an_unreadable_file_keeps_its_earlier_version(index, notes):
    index.sync(notes)
    (notes / "lunch.txt").write_bytes(bytes(range(256)) * 9)
    (notes / "paper.pdf").write_bytes(b"%PDF-1.7 and then nothing")
    (notes / "new.txt").write_text("Bread.")
    for added in (1, 0):
        report = index.sync()
        assert counts(report) == (added, 0, 0, 2)
        assert "binary" in report.skipped[str(notes / "lunch.txt")]
    assert len(index.search("soup")) == len(index.search("bread")) == 1
    (notes / "lunch.txt").write_text("Stew.")
    assert counts(index.sync()) == (0, 1, 0, 1)
    assert index.search("soup") == []
    with pytest.raises(salton.SourceError, match=r"paper\.pdf"):
        index.sync(notes / "paper.pdf")


def test_other_sources_and_added_documents_are_left_alone(index, notes, tmp_path):
    twin = shutil.copytree(notes, tmp_path / "elsewhere" / "notes")
    index.add([{"id": "mine", "text": "soup"}])
    index.sync(notes)
    index.sync(twin, notes / "team")
    (notes / "lunch.txt").unlink()
    assert counts(index.sync(notes)) == (0, 0, 1, 0)
    assert sorted(index.search("soup").ids) == ["mine", "notes~2/lunch.txt#1"]
    assert len(index.search("redis")) == 2


def test_a_document_deleted_by_hand_comes_back(index, notes):
    index.sync(notes)
    index.delete(["notes/lunch.txt#1"])
    index.sync(EXAMPLE)
    assert counts(index.sync(notes)) == (0, 1, 0, 0)
    assert len(index.search("soup")) == 1


def test_patterns_are_remembered(index, notes):
    index.sync(notes)
    assert counts(index.sync(notes, exclude="team/")) == (0, 0, 1, 0)
    assert counts(index.sync()) == (0, 0, 0, 0)
    assert counts(index.sync(exclude=[], include=["*.md"])) == (1, 0, 2, 0)


def test_the_index_inside_its_own_source(notes):
    index = salton.create(notes / "search.salton", model=None)
    index.sync(notes)
    assert counts(index.sync(notes)) == (0, 0, 0, 0)


def test_tables(index, tmp_path):
    table = tmp_path / "papers.csv"
    table.write_text('id,title,text,year,_row\n007,NA,"two\nlines",2020,x\n8,Cats,purring,2021,y\n')
    assert "id: 'id', title: 'title', text: 'text'" in index.sync(table).notes[0]
    assert index.get("007") == {
        "id": "007",
        "title": "NA",
        "text": "two\nlines",
        "year": 2020,
        "_row_field": "x",
    }
    assert index.search("purring", where="year > 2020")[0].location.row == 4
    table.write_text("id,title,text\n8,Cats,purring\n")
    index.sync()
    assert len(index) == 1
    index.sync(table, text="title", title="")
    assert index.get("8").text == "Cats"


def test_tables_never_take_each_others_ids(index, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"id,text\n1,from file {name}\n")
    index.sync(tmp_path / "a.csv")
    with pytest.raises(salton.InputError, match=r"'1' is already that of a row of .*a\.csv"):
        index.sync(tmp_path / "b.csv")
    index.sync(tmp_path / "b.csv", id="")
    assert index.search("file").ids == ["1", "b.csv#1"]


def test_tables_and_settings_in_a_folder(index, notes):
    (notes / "a.csv").write_text("id,text\n1,kiwi\n1,kiwi again\n")
    (notes / "b.json").write_text('[\n  {"text": "kiwi"}]')
    (notes / "settings.json").write_text('{"fruit": {"name": "kiwi"}}')
    assert counts(index.sync(notes)) == (6, 0, 0, 0)
    assert len(index.search("kiwi")) == 4


def test_one_long_file_does_not_crowd_out_the_rest(index, notes):
    (notes / "long.md").write_text(
        "".join(f"# Part {n}\n\nredis redis cache\n\n" for n in range(200))
    )
    index.sync(notes)
    results = index.search("redis")
    assert [hit.id.partition("#")[0] for hit in results] == ["notes/long.md"] * 3 + [
        "notes/team/decisions.md"
    ]
    assert "per_file" in results.notes[0]
    assert index.search("redis", k=2) == results[:2]
    assert (
        len(index.search("redis", per_file=0)) == len(index.search("redis", mode="boolean")) == 10
    )
    assert len(index.search("redis", where="_file LIKE '%long.md'")) == 10


def test_a_source_that_is_gone_can_be_forgotten(index, tmp_path):
    kept, gone = tmp_path / "kept.txt", tmp_path / "gone.txt"
    kept.write_text("red fox")
    gone.write_text("red hen")
    index.sync(kept, gone)
    gone.unlink()
    with pytest.raises(salton.SourceError, match="--forget"):
        index.sync()
    index.sync(gone, forget=True)
    index.sync()
    assert [hit.text for hit in index.search("red")] == ["red fox"]
    assert index.info()["sources"] == [str(kept)]
