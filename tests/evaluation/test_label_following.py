"""A label follows the text that it judged, or becomes stale."""

import json
import shutil

import pytest
from helpers import cli, served
from hypothesis import given, settings
from hypothesis import strategies as st

import salton
from salton.store import disk
from salton.store.stamped_json import replace_stamped

CACHING = "# Caching\n\nWe dropped Redis because one store is easier to back up.\n\n"
QUEUES = "# Queues\n\nWe chose a table in the database.\n\n"
LUNCH = "# Lunch\n\nSoup on Mondays.\n\n"


@pytest.fixture(params=[None, 2], ids=["whole", "shards"])
def labelled(tmp_path, request):
    (notes := tmp_path / "notes").mkdir()
    (notes / "a.md").write_text(QUEUES + CACHING)
    (notes / "b.md").write_text("# Billing\n\nInvoices go out monthly.\n")
    with salton.create(tmp_path / "index", model=None, shards=request.param) as index:
        index.sync(notes)
        index.label("redis", "notes/a.md#2", 2)
        index.label("redis", "notes/a.md#1", 0)
        index.label("invoices", "notes/b.md#1", 1)
        yield index, notes


def rewrite(index, notes, files):
    (notes / "a.md").unlink(missing_ok=True)
    for name, text in files.items():
        (notes / name).write_text(text)
    index.sync()


def ndcg(report):
    return report.systems["bm25"]["ndcg@10"]


@pytest.mark.parametrize(
    ("files", "id"),
    [
        ({"a.md": LUNCH + QUEUES + CACHING}, "a.md#3"),
        ({"a.md": CACHING + QUEUES}, "a.md#1"),
        ({"a.md": LUNCH + QUEUES + CACHING.replace("easier", "far simpler")}, "a.md#3"),
        ({"a.md": CACHING.replace("Caching", "Why there is no cache") + QUEUES}, "a.md#1"),
        ({"c.md": QUEUES + CACHING}, "c.md#2"),
        (
            {"c.md": CACHING.replace("up.", "up. It also costs less to run."), "a.md": QUEUES},
            "c.md#1",
        ),
    ],
)
def test_a_label_follows_its_section(labelled, files, id):
    index, notes = labelled
    rewrite(index, notes, files)
    kept = salton.open(index.path).labels()
    assert (kept.grades["redis"][f"notes/{id}"], kept.stale) == (2, {})
    assert ndcg(index.evaluate(modes=["bm25"])) == 1
    index.label("redis", f"notes/{id}", None)
    assert list(index.labels().grades["redis"].values()) == [0]


def test_a_label_whose_text_is_gone_is_stale_until_it_returns(labelled):
    index, notes = labelled
    rewrite(index, notes, {"a.md": QUEUES + LUNCH})
    assert index.labels().stale == {"redis": {"notes/a.md#2": 2}}
    report = index.evaluate(modes=["bm25"])
    assert (ndcg(report), report.about["queries"], "stale" in report.notes[0]) == (1, 1, True)
    rewrite(index, notes, {"a.md": QUEUES, "c.md": CACHING})
    assert index.labels().grades["redis"] == {"notes/c.md#1": 2, "notes/a.md#1": 0}
    rewrite(index, notes, {"a.md": QUEUES, "c.md": LUNCH})
    assert "notes/c.md#1  (stale)" in cli("labels", index.path).stdout
    index.label("redis", "notes/c.md#1", None)
    assert index.labels().stale == {}


def test_labels_are_right_if_the_sync_does_not_commit(labelled, monkeypatch):
    def rename(source, target, real=disk.rename):
        if target.name == "salton.json":
            raise OSError(28, "No space left on device")
        real(source, target)

    index, notes = labelled
    before = index.labels()
    with monkeypatch.context() as patch, pytest.raises(salton.StorageError):
        patch.setattr(disk, "rename", rename)
        rewrite(index, notes, {"a.md": CACHING + QUEUES})
    assert index.labels() == before
    with index.batch():
        index.sync()
        index.label("late", "notes/a.md#2", 1)
    assert index.labels().grades["late"] == {"notes/a.md#1": 1}


def test_labels_of_the_first_release_follow_too(labelled):
    index, notes = labelled
    members = {"grades": {"redis": {"notes/a.md#2": 2, "notes/a.md#3": 1}}, "unanswerable": []}
    replace_stamped(index.path / "labels.json", index.path / "x", {"format": 1} | members, list)
    rewrite(index, notes, {"a.md": LUNCH + QUEUES + CACHING})
    assert index.labels() == salton.Labels(
        {"redis": {"notes/a.md#3": 2}}, stale={"redis": {"notes/a.md#3": 1}}
    )


ROWS = [f"a plain cotton shirt in {colour},{size}" for colour in ("red", "blue") for size in "SML"]


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from(ROWS), min_size=1, unique=True), min_size=1, max_size=3))
def test_rows_without_ids_are_never_mistaken_for_their_siblings(tmp_path_factory, versions):
    table = tmp_path_factory.mktemp("rows") / "t.csv"
    table.write_text("\n".join(["text,size", *ROWS]))
    with salton.create(model=None) as index:
        index.sync(table)
        for number, row in enumerate(ROWS, 1):
            index.label(row, str(number), 1)
        present = set(ROWS)
        for rows in versions:
            rows = [row for row in rows if row in present] or sorted(present)
            present = set(rows)
            table.write_text("\n".join(["text,size", *rows]))
            index.sync()
            assert index.labels().grades == {row: {str(n): 1} for n, row in enumerate(rows, 1)}


def test_a_rows_own_id_keeps_its_label_through_any_edit(index, tmp_path):
    (table := tmp_path / "t.csv").write_text("id,text\n1,kiwi\n2,plum\n")
    index.sync(table)
    index.label("fruit", "1", 1)
    table.write_text("id,text\n2,kiwi\n1,all new\n")
    index.sync()
    kept = index.labels()
    assert (kept.grades, kept.fingerprints) == ({"fruit": {"1": 1}}, {})


def test_exports_never_go_wrong_silently(labelled, tmp_path):
    index, notes = labelled
    cli("labels", index.path, "--export", tmp_path / "out")
    (tmp_path / "all.csv").write_text(cli("labels", index.path, "--csv").stdout)
    kept = index.labels()
    exports = [
        {"queries": tmp_path / "out" / "queries.jsonl", "qrels": tmp_path / "out" / "qrels.json"},
        {"queries": tmp_path / "all.csv"},
        {"queries": kept.queries, "qrels": kept.qrels},
        json.loads(json.dumps(kept.to_export())),
    ]
    rewrite(index, notes, {"a.md": LUNCH + QUEUES + CACHING})
    rebuilt = salton.create(model=None)
    rebuilt.sync(notes)
    for export in exports:
        for each, queries, note in ((index, 2, "followed"), (rebuilt, 1, "stale")):
            report = each.evaluate(**export, modes=["bm25"])
            assert (ndcg(report), report.about["queries"]) == (1, queries)
            assert note in report.notes[0]
    plain = index.evaluate(kept.queries, dict(kept.qrels), modes=["bm25"])
    assert "no fingerprints" in plain.notes[0]


def test_through_a_server(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "a.md").write_text(QUEUES + CACHING)
    index = salton.create(tmp_path / "index", model=None)
    index.sync(notes)
    earlier = salton.open(shutil.copytree(index.path, tmp_path / "earlier"))
    with served(index.path) as server, salton.open(server.url) as client:
        client.label("redis", "notes/a.md#2", 1)
        export = client._call("GET", "/labels/export")
        rewrite(index, notes, {"a.md": CACHING + QUEUES})
        assert client.labels() == salton.Labels({"redis": {"notes/a.md#1": 1}})
        assert client._call("POST", "/evaluate", export)["systems"]["bm25"]["ndcg@10"] == 1
        assert ndcg(client.evaluate(**export)) == 1
    with pytest.raises(salton.InputError, match="name other text"):
        index.evaluate(indexes={"earlier": earlier})


SHARED_FIELDS = "Home and Kitchen Small Appliances,North Distribution Centre Leeds today"


@pytest.mark.parametrize(
    ("names", "old", "new"),
    [
        (
            ("t.csv", "t.csv"),
            'title,text\nRefund,"Refund my kettle\nSent from my phone"',
            'title,text\nHoliday,"Away in Portugal\nSent from my phone"',
        ),
        (
            ("t.csv", "t.csv"),
            f"text,shelf,depot\nKettle,{SHARED_FIELDS}",
            f"text,shelf,depot\nToaster,{SHARED_FIELDS}",
        ),
        (
            ("windows.md", "linux.md"),
            "# Install\nDownload the package and run the installer on Windows.",
            "# Install\nDownload the package and run apt on Linux.",
        ),
    ],
    ids=["footer", "fields", "heading"],
)
def test_boilerplate_does_not_carry_a_label_to_other_text(index, tmp_path, names, old, new):
    (folder := tmp_path / "notes").mkdir()
    (folder / names[0]).write_text(old)
    index.sync(folder, text="text")
    index.label("query", id := f"notes/{names[0]}#1", 1)
    (folder / names[0]).unlink()
    (folder / names[1]).write_text(new)
    index.sync()
    assert index.labels() == salton.Labels(stale={"query": {id: 1}})


def test_a_first_tables_row_numbers_inherit_no_label_and_are_said_to_shift(index, tmp_path):
    index.add([{"id": "1", "text": "kettles"}])
    index.label("kettle", "1", 1)
    index.delete(["1"])
    (table := tmp_path / "t.csv").write_text("text\nzebra crossing\n")
    index.sync(table)
    assert index.labels() == salton.Labels(stale={"kettle": {"1": 1}})
    notes = index.evaluate({"q": "zebra"}, {"q": {"1": 1}}, modes=["bm25"]).notes
    assert any("shift with edits" in note for note in notes)
