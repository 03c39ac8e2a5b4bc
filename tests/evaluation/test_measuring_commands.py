"""The commands, and the pages that they write."""

import json
import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner
from helpers import cli, index_of
from labelled import FRUIT, QRELS, QUERIES, noisy_collection

import salton
from salton.cli import salton as group

HOSTILE = '<img src=x onerror="alert(1)"></svg>{{ 7*7 }}\x1b[2J\nNotes'
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def run(*arguments, status=0):
    done = CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def files_of(folder, queries, qrels):
    (folder / "queries.json").write_text(json.dumps(queries))
    (folder / "qrels.json").write_text(json.dumps(qrels))
    return "--queries", folder / "queries.json", "--qrels", folder / "qrels.json"


@pytest.fixture
def fruit():
    with index_of(FRUIT) as index:
        yield index


@pytest.fixture(scope="module")
def hostile_reports():
    index, queries, qrels = noisy_collection(60)
    with index:
        index.add({**index.get(id), "title": HOSTILE} for (id,) in qrels.values() if id in index)
        queries = {id: {"text": HOSTILE + text, "tags": [HOSTILE]} for id, text in queries.items()}
        runs = {HOSTILE: {"q1": [HOSTILE]}}
        yield (
            index.evaluate(queries, qrels, runs=runs, fail_under=1),
            index.calibrate(queries, qrels),
        )


def test_eval_prints_exports_and_compares(fruit, tmp_path):
    command = "eval", fruit.path, *files_of(tmp_path, QUERIES, QRELS), "--mode", "bm25"
    done = run(*command, "--json", "--export", tmp_path / "runs", "--html", tmp_path / "r.html")
    figures = json.loads(done.stdout)["systems"]
    assert figures == fruit.evaluate(QUERIES, QRELS, modes=["bm25"]).systems
    assert "0.830" in Page((tmp_path / "r.html").read_text("utf-8")).text
    others = "--run", tmp_path / "runs" / "bm25.run", "--index", fruit.path
    beside = json.loads(run(*command, *others, "--json").stdout)["systems"]
    assert list(beside.values()) == [figures["bm25"]] * 3
    flat = json.loads(run(*command, "--b", 0, "--metric", "mrr@1", "--json").stdout)
    assert flat["systems"] == {"bm25": {"mrr@1": 1}}


def test_the_gate_sets_the_exit_status(fruit, tmp_path):
    command = "eval", fruit.path, *files_of(tmp_path, QUERIES, QRELS)
    (tmp_path / "baseline.json").write_text(run(*command, "--json").stdout)
    command += "--baseline", tmp_path / "baseline.json"
    assert "Gate passed" in run(*command, "--fail-under", "0.5").stdout
    fruit.delete(["007"])
    done = cli(*command, "--json", status=1)
    assert json.loads(done.stdout)["passed"] is False
    assert "the gate failed: ndcg@10 of bm25 is 0.4969, under 0.8252" in done.stderr


@pytest.mark.parametrize(("floor", "status"), [("0", 0), ("1", 1)])
def test_files_and_the_gate_outlast_a_closed_pipe(fruit, tmp_path, floor, status):
    command = "eval", fruit.path, *files_of(tmp_path, QUERIES, QRELS), "--fail-under", floor
    command += "--html", tmp_path / "r.html", "--export", tmp_path / "runs"
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        done = subprocess.run(
            [sys.executable, "-m", "salton", *command], stdout=pipe, stderr=pipe, check=False
        )
    assert done.returncode == status
    assert (tmp_path / "r.html").exists() and (tmp_path / "runs" / "salton.qrels").exists()


def test_calibrate_and_tune(tmp_path):
    index, queries, qrels = noisy_collection(60)
    with index:
        given = index.path, *files_of(tmp_path, queries, qrels)
        done = run("calibrate", *given, "--precision", 0.8, "--html", tmp_path / "c.html")
        assert done.stdout.startswith("Saved a cut-off")
        for advice in ("calibrate with --precision", "search with --abstain"):
            assert advice in done.stdout and advice in (tmp_path / "c.html").read_text("utf-8")
        assert Page((tmp_path / "c.html").read_text("utf-8")).tags.count("svg") == 2
        assert index.search("word1 zebra yak gnu", abstain=True).abstained
        report = json.loads(run("tune", *given, "--metric", "mrr", "--json").stdout)
        assert (report["metric"], report["saved"]) == ("mrr", False)


def test_exported_labels_read_back_unchanged(fruit, tmp_path):
    fruit.add([{"id": ' odd\t"id" ', "text": "pie"}])
    fruit.label('=pie, "hot"', ' odd\t"id" ', 2)
    fruit.label("plum", "007", 1)
    fruit.label("plum", "a", 0)
    fruit.label_unanswerable("moon")
    assert "plum\n    1  007\n    0  a\nmoon  (unanswerable)\n" in run("labels", fruit.path).stdout
    assert ""","'=pie, ""hot""\",""" in run("labels", fruit.path, "--csv").stdout
    assert json.loads(run("labels", fruit.path, "--json").stdout)["qrels"] == fruit.labels().qrels

    run("labels", fruit.path, "--export", tmp_path)
    read, kept = (
        fruit.evaluate(tmp_path / "queries.jsonl", tmp_path / "qrels.json"),
        fruit.evaluate(),
    )
    assert read.per_query == kept.per_query
    assert read.about | {"source": ""} == kept.about | {"source": ""}
    with pytest.raises(salton.InputError, match="--force"):
        run("labels", fruit.path, "--export", tmp_path)
    assert "wrote" in run("labels", fruit.path, "--export", tmp_path, "--force").stderr


def test_users_text_stays_text(hostile_reports):
    for report in hostile_reports:
        page = Page(report.to_html())
        assert '<img src=x onerror="alert(1)"></svg>{{ 7*7 }}' in page.text
        assert not {"img", "script", "link"} & set(page.tags)
        assert not {"src", "href", "onerror"} & page.attributes
        assert "\x1b" not in str(report)
        assert str(report).count("\nNotes") == 1


@pytest.mark.slow
@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_a_browser_builds_the_same_page(hostile_reports, tmp_path):
    quiet = ["quic", "gpu", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for report in hostile_reports:
        (path := tmp_path / "report.html").write_text(report.to_html(), "utf-8")
        command = [BROWSER, *flags, f"--user-data-dir={tmp_path}", "--dump-dom", path.as_uri()]
        built = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
        tags = [tag for tag in Page(built.decode()).tags if tag != "tbody"]
        assert tags == Page(report.to_html()).tags
