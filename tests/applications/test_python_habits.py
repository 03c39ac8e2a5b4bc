"""Pickles, copies, FastAPI, scikit-learn, and a container's CPU quota."""

import copy
import datetime as dt
import math
import pickle
from dataclasses import astuple

import numpy as np
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

import salton
from salton.runtime import cores

WAYS = [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


@pytest.fixture
def notes(index, tmp_path):
    (tmp_path / "notes.md").write_text("# Printer\n\nIt is old.\nThe drum leaves streaks.\n")
    index.sync(tmp_path / "notes.md")
    index.add([{"id": "a", "text": "a drum kit", "day": dt.date(2024, 1, 2), "raw": b"\xff"}])
    return index


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_has_everything_and_needs_no_index(notes, way):
    results = notes.search("drum", explain=True, facets=["day"], ranges={"day": ["2024-01-01"]})
    context, expected = notes.context("drum"), results.to_dict()
    twin, hits, document, twin_context = map(way, (results, list(results), notes.get("a"), context))
    notes.delete(["a"])
    assert twin == results == hits and twin.to_dict() == expected and twin_context == context
    assert (twin.facets, twin.ranges) == (results.facets, results.ranges)
    for hit, *others in zip(results, twin, hits, strict=True):
        for name in ("snippet", "location", "fields", "explanation", "field_matches", "passage"):
            assert [getattr(other, name) for other in others] == [getattr(hit, name)] * 2
    assert document.fields == {"day": dt.date(2024, 1, 2), "raw": b"\xff"}


def test_fastapi_returns_them_with_or_without_an_annotation(notes):
    results, document = notes.search("drum"), notes.search("streaks")[0].document
    answers = [
        (salton.Results, results),
        (salton.Results, notes.search("zebra")),
        (salton.Hit, results[0]),
        (list[salton.Hit], list(results)),
        (salton.Context, notes.context("drum")),
        (salton.Document, document),
        (salton.Document, salton.StoredDocument(*astuple(document), vector=np.ones(2))),
    ]
    for kind, value in answers:
        app = FastAPI()
        app.get("/plain")(lambda: value)  # noqa: B023
        app.get("/typed", response_model=kind)(lambda: value)  # noqa: B023
        app.get("/inside", response_model=dict)(lambda: {"own": value})  # noqa: B023
        expected = [hit.to_dict() for hit in value] if type(value) is list else value.to_dict()
        with TestClient(app) as client:
            assert client.get("/typed").json() == client.get("/inside").json()["own"] == expected
            if kind is salton.Document:  # FastAPI sends any dataclass by its own rules.
                expected["location"] = list(expected["location"].values())
            assert client.get("/plain").json() == expected
            assert "/typed" in client.get("/openapi.json").json()["paths"]


def test_analyze_is_an_analyser_for_scikit_learn():
    with salton.create(None, model=None, language="german") as index:
        vectorizer = TfidfVectorizer(analyzer=index.analyze)
    fitted = pickle.loads(pickle.dumps(clone(vectorizer).fit(["die Häuser", "das Haus am See"])))
    assert list(fitted.get_feature_names_out()) == ["haus", "see"]
    assert fitted.transform(["Häusern"]).toarray().tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("groups", "files", "quota"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/pods/a", {"pods/cpu.max": "50000 100000", "pods/a/cpu.max": "max 100000"}, 0.5),
        (
            "3:cpu,cpuacct:/docker/x",
            {"cpu/cpu.cfs_quota_us": "20", "cpu/cpu.cfs_period_us": "10"},
            2,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "10"}, math.inf),
        ("", {}, math.inf),
    ],
)
def test_threads_follow_the_cpu_quota(tmp_path, monkeypatch, groups, files, quota):
    files = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = cores.cpu_quota(tmp_path)
    assert found == quota
    monkeypatch.setattr(cores, "cpu_quota", lambda root: found)
    monkeypatch.setattr(cores.os, "sched_getaffinity", lambda process: range(64), raising=False)
    assert salton.create(None, model=None)._workers.threads == math.ceil(min(quota, 64))
