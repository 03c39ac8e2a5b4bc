import csv
import io
import os
import re
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import EXAMPLE, ROOT, cli, cli_json

import salton
from salton.cli import salton as group

QUERY = "the printer leaves streaks"


@pytest.mark.slow
def test_a_keyword_search_of_a_file_needs_no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    first = cli("search", EXAMPLE, QUERY, "--mode", "bm25")
    assert re.search(r"rank +score +title +snippet", first.stdout)
    assert re.search(r"1 +\d\.\d{4} +Printer leaves grey streaks +Vertical lines", first.stdout)
    assert "help-desk.csv:7" in first.stdout
    assert "id: 'id', title: 'title', text: 'text'" in first.stderr
    for mode in ("jaccard", "tfidf", "boolean"):
        again = cli("search", EXAMPLE, "printer", "--mode", mode)
        assert "Printer leaves" in again.stdout
        assert "id: 'id'" not in again.stderr
    assert not (tmp_path / "hub").exists()
    assert "cannot download" in cli("search", EXAMPLE, QUERY, status=1).stderr


def test_the_cache_is_reused_kept_current_private_and_clearable(tmp_path):
    table, cache = tmp_path / "pets.jsonl", Path(os.environ["SALTON_CACHE"])
    table.write_text('{"id": "a", "text": "a kitten"}\n{"id": "b", "text": "tax law"}\n')
    found = cli_json("search", table, "cat")
    assert (found["mode"], found["hits"][0]["id"]) == ("hybrid", "a")
    segments = sorted(cache.rglob("*.segment"))
    assert cli_json("search", table, "cat", "--mode", "dense")["hits"][0]["id"] == "a"
    assert sorted(cache.rglob("*.segment")) == segments

    table.write_text('{"id": "c", "text": "a cat"}\n')
    for segment in segments:
        segment.write_bytes(b"damaged")
    assert [hit["id"] for hit in cli_json("search", table, "cat")["hits"]] == ["c"]
    assert stat.S_IMODE((cache / "indexes").stat().st_mode) == 0o700
    assert str(table) in cli("cache").stdout
    cli("cache", "--clear")
    assert not list((cache / "indexes").iterdir())


@pytest.mark.slow
def test_the_life_of_an_index(tmp_path):
    path = tmp_path / "desk.salton"
    assert (
        "1 added, 0 changed, 0 removed, 0 skipped"
        in cli("index", path, EXAMPLE, "--model", "none").stdout
    )
    where = ["--where", "team = ? AND opened >= '2025-01-01'", "--param", "hardware"]
    found = cli_json("search", path, "NOT zebra", "--mode", "boolean", *where, "--facets", "team")
    assert [hit["id"] for hit in found["hits"]] == ["T-107", "T-108"]
    assert found["hits"][0]["fields"] == {"team": "hardware", "opened": "2025-04-11"}
    assert found["facets"] == {"team": [{"value": "hardware", "count": 2}]}
    assert cli("delete", path, *where).stdout == "2 deleted; 13 in the index\n"
    cli("compact", path)
    cli("reembed", path)
    info = cli_json("info", path)
    assert (info["documents"], info["deleted"], info["passages"]) == (13, 0, 13)
    assert "all-MiniLM-L6-v2" in cli("info", path).stdout
    assert "intact: 13 documents" in cli("verify", path).stdout
    assert "salton reembed" in cli("index", path, "--model", "none", status=1).stderr
    assert "build a new index" in cli("index", path, "--language", "german", status=1).stderr


def test_standard_input(tmp_path):
    assert (
        cli_json("search", "-", "cat", "--mode", "bm25", input="text\ndog\ncat\n")["hits"][0]["id"]
        == "2"
    )
    for text in ("cat", "dog"):
        cli("index", tmp_path, "-", "--model", "none", input=f"text\n{text}\n")
    assert len(salton.open(tmp_path)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", "absent.csv", "x"], "absent.csv does not exist"),
        (["search", EXAMPLE, "x", "-k", "0"], "k must be"),
        (["search", EXAMPLE, "x", "--mode", "bm52"], "bm25"),
        (["search", EXAMPLE, "x", "--text", "txet"], "did you mean 'text'"),
        (
            ["search", EXAMPLE, "x", "--mode", "bm25", "--where", "taem = 'a'"],
            "did you mean 'team'",
        ),
        (["search", EXAMPLE, "x", "--model", "none", "--mode", "dense"], "no vectors"),
        (["index", "new.salton", "absent.csv"], "does not exist"),
        (["info", "absent.salton"], "not a Salton index"),
    ],
)
def test_an_error_is_one_line(tmp_path, arguments, message):
    done = cli(*arguments, cwd=tmp_path, status=2 if "bm52" in arguments else 1)
    assert message in done.stderr.splitlines()[-1]
    assert (done.stdout, list(tmp_path.iterdir())) == ("", [])


def test_text_stays_text(tmp_path):
    hostile = "\x1b]0;x\x07\x9b2J\u202e [bold red]cat[/] :smile:"
    index = salton.create(tmp_path, model=None)
    fields = {"=name": "@SUM(A1)", "semi": "a;=1+1", "number": -1}
    index.add([{"id": "-1+1", "title": "\t=HYPERLINK(1)", "text": hostile, "f": hostile, **fields}])
    outputs = [
        cli("search", tmp_path, "cat", "--facets", "f", *f).stdout
        for f in ([], ["--json"], ["--csv"])
    ]
    assert not re.search("[\x1b\x07\x9b\u202e]", "".join(outputs))
    assert "[bold red]cat[/] :smile:" in outputs[0]
    (row,) = csv.DictReader(io.StringIO(outputs[2]))
    assert (row["id"], row["title"], row["'=name"]) == ("'-1+1", "'=HYPERLINK(1)", "'@SUM(A1)")
    assert (row["semi"], row["number"]) == ("a;'=1+1", "-1")


def test_watch(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    command = [
        sys.executable,
        "-m",
        "salton",
        "index",
        tmp_path / "index",
        notes,
        "--model",
        "none",
        "--watch",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "0 added" in process.stdout.readline()
            (tmp_path / "a.txt").write_text("cat")
            (tmp_path / "a.txt").rename(notes / "a.txt")
            assert "1 added" in process.stdout.readline()
            assert len(salton.open(tmp_path / "index").search("cat")) == 1
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.mark.parametrize("name", group.commands)
def test_every_command_and_flag_is_documented(name):
    command, manual = (
        group.commands[name],
        "".join(p.read_text() for p in (ROOT / "docs").glob("*.md")),
    )
    assert f"salton {name}" in command.help
    assert f"salton {name}" in manual
    flags = [flag for parameter in command.params for flag in parameter.opts if flag[0] == "-"]
    assert [flag for flag in flags if flag not in manual] == []


def test_a_parameter_takes_the_type_of_its_field(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("id,text,cost,code\na,fox,4,007\nb,fox,12,7\n")
    for where, value, id in (
        ("cost > ?", "5", "b"),
        ("cost < ?", "4.5", "a"),
        ("code = ?", "7", "b"),
    ):
        found = cli_json(
            "search", table, "fox", "--mode", "bm25", "--where", where, "--param", value
        )
        assert [hit["id"] for hit in found["hits"]] == [id]


def test_a_failed_first_build_leaves_no_index(tmp_path):
    cli("index", tmp_path / "new", EXAMPLE, "--model", "none", "--text", "nope", status=1)
    assert not (tmp_path / "new").exists()


def test_corrections_suggestions_and_synonyms(tmp_path):
    path = tmp_path / "desk"
    cli("index", path, EXAMPLE, "--model", "none")
    assert "searched for: printer drum" in cli("search", path, "pritner drum").stderr
    assert cli_json("search", path, "pritner drum", "--no-typos")["corrected"] is None
    assert cli("suggest", path, "reset my passw").stdout == "reset my password\n"
    assert cli("synonyms", path, "copier, printer").stdout == "copier, printer\n"
    assert cli_json("search", path, "copier dr", "--prefix")["hits"][0]["id"] == "T-106"
    assert "not JSON" in cli("synonyms", path, "--file", "-", input="a, b", status=1).stderr
    assert cli_json("synonyms", path, "--file", "-", input='[["a b", "c"]]') == [["a b", "c"]]


def test_a_cached_search_repeats_what_a_reader_guessed(tmp_path):
    (tmp_path / "a.txt").write_bytes("Un café très chaud, s'il vous plaît.".encode("cp1252"))
    for _ in range(2):
        assert "a.txt: read as" in cli("search", tmp_path, "café", "--mode", "bm25").stderr
