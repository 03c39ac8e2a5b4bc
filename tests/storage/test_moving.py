"""Indexes and sources that are moved, copied, or reached through a link that is repointed."""

import shutil

import pytest
from helpers import cli_json

import salton


@pytest.fixture(params=[None, 2], ids=["whole", "shards"])
def project(tmp_path, request):
    (notes := tmp_path / "project" / "notes" / "team").mkdir(parents=True)
    (notes / "a.md").write_text("# Queues\n\nkiwi\n")
    (notes.parent / "b.txt").write_text("plum\n")
    (table := tmp_path / "project" / "t.csv").write_text("id,text\n7,lime\n")
    with salton.create(table.with_name("index"), model=None, shards=request.param) as index:
        index.sync(notes.parent, table)
        index.label("fruit", "notes/team/a.md#1", 1)
    return table.parent


def assert_is_at(index, project, notes="notes"):
    paths = {hit.id: hit.location.path for hit in index.search("kiwi plum lime")}
    assert paths == {
        "notes/team/a.md#1": str(project / notes / "team" / "a.md"),
        "notes/b.txt#1": str(project / notes / "b.txt"),
        "7": str(project / "t.csv"),
    }
    counted = index.search(
        "kiwi plum lime", facets="_file", where="_file IN (?)", params=[paths.values()]
    )
    assert counted.facets == {"_file": dict.fromkeys(paths.values(), 1)}
    assert sorted(index.info()["sources"]) == sorted([str(project / notes), str(project / "t.csv")])
    assert index.labels() == salton.Labels({"fruit": {"notes/team/a.md#1": 1}})


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("named", [[], ["notes"]])
def test_an_index_goes_with_its_sources(project, tmp_path, transfer, named):
    transfer(project, there := tmp_path / "deeper" / "elsewhere")
    index = salton.open(there / "index")
    assert_is_at(index, there)
    index.add([{"id": "mine"}])
    index.compact()
    assert_is_at(index, there)
    report = index.sync(*(there / name for name in named))
    assert (report.added, report.changed, report.removed, len(index)) == ([], [], [], 4)
    assert_is_at(salton.open(there / "index"), there)
    (there / "notes" / "b.txt").write_text("pear\n")
    assert index.sync().changed == [str(there / "notes" / "b.txt")]
    assert index.search("plum pear").ids == ["notes/b.txt#1"]


def test_an_index_that_moves_alone_keeps_its_sources(project, tmp_path):
    (decoy := tmp_path / "other" / "notes").mkdir(parents=True)
    (decoy / "unrelated.md").write_text("fig")
    index = salton.open(shutil.move(project / "index", tmp_path / "other" / "index"))
    assert index.sync().unchanged == 3
    assert_is_at(index, project)


def test_an_index_that_leaves_its_source_does_not_adopt_its_new_parent(tmp_path):
    for name in ("notes/a.md", "home/diary.md"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(name)
    salton.create(tmp_path / "notes" / "index", model=None).sync(tmp_path / "notes")
    index = salton.open(shutil.move(tmp_path / "notes" / "index", tmp_path / "home" / "index"))
    assert (index.sync().unchanged, index.search("diary").ids) == (1, [])


def test_a_source_that_moved_alone_is_taken_over(project):
    index = salton.open(project / "index")
    (project / "notes").rename(project / "archive")
    (project / "archive" / "b.txt").write_text("plum\n\nand more\n")
    with pytest.raises(salton.SourceError, match="sync it where it is now"):
        index.sync()
    report = index.sync(project / "archive")
    assert (len(report.changed), report.unchanged, "takes over" in report.notes[0]) == (1, 1, True)
    assert_is_at(index, project, "archive")
    (project / "t.csv").rename(project / "renamed.csv")
    index.sync(project / "renamed.csv")
    assert (len(index), index.get("7").location.path) == (3, str(project / "renamed.csv"))


def test_a_namesake_does_not_take_over_a_source_that_is_away(project, tmp_path):
    index = salton.open(project / "index")
    (other := shutil.move(project / "notes", tmp_path / "notes")).joinpath("b.txt").write_text(
        "fig"
    )
    (other / "team" / "a.md").write_text("date")
    index.sync(other)
    assert len(index.search("kiwi plum fig date")) == 4


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("inner", ["", "docs"])
def test_a_repointed_link_brings_the_new_release(index, tmp_path, is_named, inner):
    for release, text in (("v1", "kiwi"), ("v2", "plum")):
        (tmp_path / release / "docs").mkdir(parents=True)
        (tmp_path / release / "docs" / f"{text}.md").write_text(text)
        (tmp_path / release / "docs" / "same.md").write_text("fig")
    (current := tmp_path / "current").symlink_to("v1")
    index.sync(current / inner)
    current.unlink()
    current.symlink_to("v2")
    assert index.sync(*[current / inner] * is_named).unchanged == 1
    paths = {hit.location.path for hit in index.search("kiwi plum fig")}
    assert paths == {str(tmp_path / "v2" / "docs" / name) for name in ("plum.md", "same.md")}


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("_file = 'team/a.md'", ["notes/team/a.md#1"]),
        ("_file LIKE 'team/%'", ["notes/team/a.md#1"]),
        ("_file IN ('b.txt', 't.csv')", ["7", "notes/b.txt#1"]),
        ("_file != 'b.txt' AND _file NOT LIKE 'team/%'", ["7"]),
        ("_file = 'a.md'", []),
    ],
)
def test_a_filter_takes_paths_within_a_source(project, where, ids):
    index = salton.open(project / "index")
    assert sorted(index.search("kiwi plum lime", where=where).ids) == ids


def test_an_index_goes_with_its_model_folder(tmp_path, embedded_texts):
    from test_embedding import DEFAULT_MODEL, model_folder

    model = shutil.copytree(model_folder(DEFAULT_MODEL), tmp_path / "here" / "model")
    with salton.create(tmp_path / "here" / "index", model=model) as index:
        index.add([{"id": "a", "text": "cat"}])
        expected = index.search("kitten", mode="dense").scores
    there = shutil.move(tmp_path / "here", tmp_path / "there")
    with salton.open(there / "index") as index:
        index.add([{"id": "a", "text": "cat"}])
    found = cli_json(
        "search", there / "index", "kitten", "--mode=dense", "--model", there / "model"
    )
    assert ([hit["score"] for hit in found["hits"]], embedded_texts) == (expected, ["cat"])


@pytest.mark.parametrize("stranger", ["notes/b.txt", "t.csv"])
def test_an_index_that_moves_alone_adopts_no_namesake(project, tmp_path, stranger):
    (there := tmp_path / "other" / stranger).parent.mkdir(parents=True)
    there.write_text("id,text\n9,unrelated\n")
    index = salton.open(shutil.move(project / "index", tmp_path / "other" / "index"))
    index.sync()
    assert_is_at(index, project)


def test_a_moved_project_is_followed_though_another_takes_its_place(project, tmp_path):
    shutil.move(project, there := tmp_path / "old")
    (project / "notes").mkdir(parents=True)
    (project / "t.csv").write_text("id,text\n9,unrelated\n")
    assert_is_at(salton.open(there / "index"), there)


def test_a_shared_licence_does_not_take_over_an_unmounted_source(index, tmp_path):
    for folder, name in ("usb", "notes.md"), ("other", "x.md"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "LICENSE").write_text("the same licence")
        (tmp_path / folder / name).write_text(f"words of {folder}")
    index.sync(tmp_path / "usb")
    shutil.move(tmp_path / "usb", tmp_path / "unmounted")
    index.sync(tmp_path / "other")
    assert index.search("usb").ids == ["usb/notes.md#1"]


def test_a_link_is_followed_anew_from_inside_it(index, tmp_path, monkeypatch):
    for release in "one", "two":
        (tmp_path / release / "docs").mkdir(parents=True)
        (tmp_path / release / "docs" / "a.md").write_text(f"release {release}")
        (current := tmp_path / "current").unlink(missing_ok=True)
        current.symlink_to(release)
        monkeypatch.chdir(current)
        monkeypatch.setenv("PWD", str(current))
        index.sync("docs")
    assert [hit.text for hit in index.search("release")] == ["release two"]
