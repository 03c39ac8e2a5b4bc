"""`sync(fields=)` tags a source's documents, and no file or other source changes that unseen."""

import datetime as dt

import pytest

import salton


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data" / "acme").mkdir(parents=True)
    (tmp_path / "data" / "all.md").write_text("# Hours\n\nOpen daily.\n")
    (tmp_path / "data" / "acme" / "t.csv").write_text("text,Tenant\nred fox,globex\n")
    return tmp_path / "data"


def tags(index, name="tenant"):
    return {d.location.path.rpartition(".")[2]: d.get(name) for d in index}


def test_a_source_keeps_its_tags_and_no_column_forges_them(index, data):
    notes = index.sync(data, fields={"tenant": "acme", "teams": [1, 2]}).notes
    assert any("becomes the field 'Tenant_field'" in note for note in notes)
    (data / "new.jsonl").write_text('{"text": "dog", "tenant": "globex"}\n')
    assert index.sync().unchanged == 2
    assert tags(index) == {"md": "acme", "csv": "acme", "jsonl": "acme"}
    assert len(list(index.documents(where="2 IN teams"))) == 3
    index.sync(data, fields={})
    assert tags(index) == {"md": None, "csv": None, "jsonl": "globex"}


def test_new_tags_embed_nothing_and_keep_labels(data):
    index = salton.create(None)
    index.sync(data, fields={"tenant": 1})
    index.label("fox", "data/acme/t.csv#1", 1)
    report = index.sync(data, fields={"tenant": True})
    assert (report.embedded, report.documents) == (0, 2)
    assert all(value is True for value in tags(index).values())
    assert index.labels().grades == {"fox": {"data/acme/t.csv#1": 1}}


@pytest.mark.parametrize("order", [1, -1])
def test_an_inner_source_inherits_tags_and_keeps_its_own(index, data, order):
    sources = [(data, {"tenant": "all", "site": "eu"}), (data / "acme", {"tenant": "acme"})]
    for source, fields in sources[::order]:
        index.sync(source, fields=fields)
    index.sync()
    assert tags(index) == {"md": "all", "csv": "acme"}
    with pytest.raises(salton.SourceError, match="another source still lists it"):
        index.sync(data / "acme", forget=True)
    with pytest.raises(salton.SourceError, match="tags of every source"):
        index.sync(fields={"tenant": "x"})
    notes = index.sync(data, exclude=["acme/"], fields={"site": "us"}).notes
    assert tags(index, "site") == {"md": "us", "csv": "us"}
    assert tags(index) == {"md": None, "csv": "acme"}
    assert sum("are now" in note for note in notes) == 2
    index.sync(data / "acme", forget=True)
    assert tags(index) == {"md": None}


def test_a_file_that_cannot_be_tagged_anew_stops_the_sync(index, data):
    index.sync(data, fields={"tenant": "acme"})
    (data / "acme" / "t.csv").write_text('text,Tenant\n"half saved')
    with pytest.raises(salton.SourceError, match="cannot be read now"):
        index.sync(data, fields={"tenant": "globex"})
    assert len(index.sync().skipped) == 1
    assert tags(index) == {"md": "acme", "csv": "acme"}


@pytest.mark.parametrize("fields", [{"id": 1}, {"_file": "a"}, {"day": dt.date.min}, "acme"])
def test_bad_tags_are_refused(index, data, fields):
    with pytest.raises(salton.InputError, match=r"tag|mapping"):
        index.sync(data, fields=fields)
