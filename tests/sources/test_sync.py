import os
import shutil

import pandas as pd
import pytest
from helpers import EXAMPLE

import salton
from salton.ingest import planning, versions
from salton.ingest.reading import files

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
    monkeypatch.setattr(versions, "_SETTLED_NS", 0)
    index.sync(notes)
    monkeypatch.setattr(planning, "open_version", None)
    monkeypatch.setattr(files, "open_version", None)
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


def test_a_damaged_file_keeps_its_earlier_version(index, notes):
    (notes / "menu.csv").write_text("text\nkiwi\n")
    index.sync(notes)
    (notes / "menu.csv").write_text('text\n"half sa')
    (notes / "paper.pdf").write_bytes(b"%PDF-1.7 and then nothing")
    (notes / "new.txt").write_text("Bread.")
    for added in (1, 0):
        report = index.sync()
        assert counts(report) == (added, 0, 0, 2)
        assert "its earlier documents stay" in report.skipped[str(notes / "menu.csv")]
    assert len(index.search("kiwi")) == len(index.search("bread")) == 1
    (notes / "menu.csv").write_text("text\nstew\n")
    assert counts(index.sync()) == (0, 1, 0, 1)
    assert index.search("kiwi") == []
    with pytest.raises(salton.SourceError, match=r"paper\.pdf"):
        index.sync(notes / "paper.pdf")


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl", "a.xlsx", "a.parquet"])
def test_a_file_that_has_become_binary_loses_its_text(index, notes, name):
    frame, path = pd.DataFrame({"text": ["kiwi"]}), notes / name
    save = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}.get(path.suffix)
    save(path) if save else path.write_text('{"text": "kiwi"}' if "json" in name else "text\nkiwi")
    index.sync(notes)
    assert len(index.search("kiwi")) == 1
    path.write_bytes(b"age-encryption.org/v1\n" + bytes(range(256)) * 9)
    for _ in range(2):
        assert list(index.sync().skipped) == [str(path)]
        assert index.search("kiwi") == []


def test_a_table_that_is_emptied_loses_its_rows(index, notes):
    (notes / "a.csv").write_text("id,text\n1,kiwi\n")
    index.sync(notes)
    (notes / "a.csv").write_text("id,text\n")
    index.sync()
    assert index.search("kiwi") == []


@pytest.mark.parametrize("largest_copied", [1 << 20, 0])
def test_a_file_that_changes_during_a_sync_and_changes_back(
    index, tmp_path, monkeypatch, largest_copied
):
    monkeypatch.setattr(versions, "_MAX_COPIED_BYTES", largest_copied)
    (folder := tmp_path / "docs").mkdir()
    (folder / "a.csv").write_text("text\nfirst\n")
    (late := folder / "z.txt").write_text("kiwi")
    index.sync(folder, progress=lambda *_: late.write_text("plum"))
    assert len(index.search("plum")) == 1
    late.write_text("kiwi")
    index.sync()
    assert (len(index.search("kiwi")), len(index.search("plum"))) == (1, 0)


@pytest.mark.parametrize("litter", [".DS_Store", "Thumbs.db", "lost+found/x", "team/.keep"])
def test_litter_does_not_pass_for_a_mounted_disk(index, notes, litter):
    index.sync(notes)
    shutil.rmtree(notes)
    (notes / litter).parent.mkdir(parents=True)
    (notes / litter).write_text("x")
    with pytest.raises(salton.SourceError, match="not mounted"):
        index.sync()


@pytest.mark.parametrize("is_outer_first", [True, False])
@pytest.mark.parametrize("synced", ["", "team"])
def test_nested_sources(index, notes, is_outer_first, synced):
    (notes / "team" / "gone.txt").write_text("kiwi")
    for source in [notes, notes / "team"][:: 1 if is_outer_first else -1]:
        index.sync(source)
    (notes / "team" / "gone.txt").unlink()
    index.sync(notes / synced)
    assert index.search("kiwi") == []
    index.sync(notes / synced, forget=True)
    assert len(index.search("redis")) == 1
    assert len(index.search("soup")) == bool(synced)
    assert counts(index.sync()) == (0, 0, 0, 0)


def test_a_kubernetes_mount(index, tmp_path):
    mount = tmp_path / "mount"

    def publish(version, text):
        (mount / version / "more").mkdir(parents=True)
        (mount / version / "a.md").write_text(text)
        (mount / version / "more" / "b.md").write_text("plum")
        (mount / "..data_tmp").symlink_to(version)
        (mount / "..data_tmp").replace(mount / "..data")

    publish("..2027_01", "kiwi")
    for name in ("a.md", "more"):
        (mount / name).symlink_to(f"..data/{name}")
    assert counts(index.sync(mount)) == (2, 0, 0, 0)
    publish("..2027_02", "lime")
    assert counts(index.sync()) == (0, 1, 0, 0)
    assert index.search("kiwi lime plum").ids == ["mount/a.md#1", "mount/more/b.md#1"]


def test_a_row_never_replaces_a_document_that_was_added_by_hand(index, tmp_path):
    (table := tmp_path / "a.csv").write_text("id,text\n1,kiwi\n2,plum\n")
    index.add([{"id": "2", "text": "mine"}])
    with pytest.raises(salton.InputError, match="added by hand: '2'"):
        index.sync(table)
    assert index.get("2").text == "mine"
    index.delete(["2"])
    index.sync(table)
    index.add([{"id": "1", "text": "edited by hand"}])
    assert "undid the edits by hand of '1'" in index.sync().notes[-1]
    assert index.get("1").text == "kiwi"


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
    assert index.search("purring", where="year > 2020")[0].location.line == 4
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


def test_only_per_file_drops_a_section_for_a_worse_one(index, notes):
    (notes / "long.md").write_text(
        "".join(f"# Part {n}\n\nredis redis cache\n\n" for n in range(200))
    )
    index.sync(notes)
    assert {hit.id.partition("#")[0] for hit in index.search("redis")} == {"notes/long.md"}
    results = index.search("redis", per_file=3)
    files = [hit.id.partition("#")[0] for hit in results]
    assert files == [*["notes/long.md"] * 3, "notes/team/decisions.md"]
    assert "per_file" in results.notes[0]
    assert index.search("redis", k=2, per_file=3) == results[:2]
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


def test_a_deleted_row_does_not_let_another_replace_a_document_added_by_hand(index, tmp_path):
    (table := tmp_path / "t.csv").write_text("id,text\n1,one\n2,two\n")
    index.sync(table)
    index.delete(["2"])
    index.add([{"id": "3", "text": "mine"}])
    table.write_text("id,text\n1,one\n3,three\n")
    with pytest.raises(salton.InputError, match="added by hand: '3'"):
        index.sync()
    assert index.get("3").text == "mine"


def test_a_changed_table_takes_back_a_row_that_was_replaced_by_hand(index, tmp_path):
    (table := tmp_path / "t.csv").write_text("id,text\n1,one\n2,two\n")
    index.sync(table)
    index.add([{"id": "2", "text": "mine"}])
    table.write_text("id,text\n2,deux\n3,three\n")
    assert "undid the edits by hand of '2'" in index.sync().notes[-1]
    assert index.get("2").text == "deux"


@pytest.mark.parametrize("start", ["$ANSIBLE_VAULT;1.1;AES256", "-----BEGIN PGP MESSAGE-----"])
def test_a_table_that_is_encrypted_as_text_loses_its_rows(index, tmp_path, start):
    (folder := tmp_path / "tables").mkdir()
    (folder / "a.csv").write_text("name,text\na,plain words\n")
    (folder / "b.jsonl").write_text('{"text": "plain words"}')
    index.sync(folder)
    for file in folder.iterdir():
        file.write_text(f"{start}\n" + "6231336539666234306139346433\n" * 4)
    index.sync()
    assert index.search("plain").ids == []
