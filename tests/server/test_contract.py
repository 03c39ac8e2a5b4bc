"""One suite for an index in a folder and for a client of its server."""

import datetime as dt
import inspect
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLE, ROOT, TOKEN, cli_json, served

import salton
from salton.types.space import DEFAULT_MODEL

FIELDS = {
    "day": dt.date(2024, 2, 29),
    "at": dt.datetime(2024, 1, 2, 3, 4, 5, 6),
    "utc": dt.datetime(2024, 1, 2, tzinfo=dt.UTC),
    "took": dt.timedelta(days=400, microseconds=1),
    "price": Decimal("1.10"),
    "raw": b"\0\xff",
    "huge": 10**30,
    "far": float("inf"),
    "tags": ["a", "b"],
    "nested": {"$date": "not one"},
}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    local = salton.create(tmp_path_factory.mktemp("served") / "index")
    local.sync(EXAMPLE)
    with served(local.path, "--token", TOKEN, "--writable", "--rerank") as server:
        yield local, salton.open(server.url, token=TOKEN)


@pytest.fixture(params=["local", "client"])
def index(request, both):
    yield both[request.param == "client"]
    both[0].delete(where="id NOT LIKE 'T-%'")


def test_the_client_has_every_method(both):
    def signatures(index):
        public = {n: m for n, m in inspect.getmembers(index, callable) if not n.startswith("_")}
        return {name: list(inspect.signature(m).parameters) for name, m in public.items()}

    local, remote = map(signatures, both)
    assert local.keys() == remote.keys()
    assert [name for name in local if local[name] != remote[name]] == ["reembed", "sync"]


@pytest.mark.parametrize(
    "options",
    [
        *({"mode": mode} for mode in salton.types.request.MODES),
        {"rerank": True, "explain": True, "k": 3, "highlight": True},
        {"prefix": True, "typos": True, "explain": True, "part_weights": {"meaning": 2}},
        {"fusion": "rrf", "offset": 2, "facets": ["_row"], "min_score": -np.inf},
        {"where": "_row IN ?", "params": [np.array([2, 3, 7])], "diversity": 0.3},
    ],
)
def test_results_are_the_same(both, options):
    queries = ["printer OR laptop drum", "zzz", "pritner dru"] + ["", "\ud800 the"] * (
        options.get("mode") == "bm25"
    )
    for local, remote in zip(*(each.search_many(queries, **options) for each in both), strict=True):
        assert local.to_dict() | {"query": ""} == remote.to_dict() | {"query": ""}
        assert (local.facets, local.score_range) == (remote.facets, remote.score_range)
        for name in ("document", "snippet", "location", "passage", "explanation", "probability"):
            assert [getattr(h, name) for h in local] == [getattr(h, name) for h in remote]


def test_the_other_reads_are_the_same(both):
    vector = salton.Vectors(both[0].embed(["ink"])[0], DEFAULT_MODEL)
    for read in (
        lambda index: index.search(vector=vector),
        lambda index: index.search_many(vectors=vector),
        lambda index: index.search_many(["vpn"] * 300, mode="bm25"),
        lambda index: index.search_many([]),
        lambda index: index.explain("printer", "T-101"),
        lambda index: index.similar("T-101", k=3),
        lambda index: index.pairs(k=2),
        lambda index: index.embed(["ink", "toner"], "query").tolist(),
        lambda index: (index.analyze("Running C++"), index.info(), index.space, index.verify()),
        lambda index: (
            len(index),
            "T-101" in index,
            index.get("none"),
            index.get("T-101").location,
        ),
    ):
        assert read(both[0]) == read(both[1])


def test_the_command_line_searches_a_server(both, monkeypatch):
    monkeypatch.setenv("SALTON_TOKEN", TOKEN)
    assert cli_json("search", both[1].path, "vpn") == both[0].search("vpn").to_dict()


def test_values_keep_their_types(index):
    assert index.add([{"id": "a/../é?", "text": "zebra", **FIELDS}]) == 1
    assert index.get("a/../é?").fields == FIELDS
    found = index.search("zebra", where="day = :d", params={"d": FIELDS["day"]}, facets=["day"])
    assert (found[0].fields, found.facets) == (FIELDS, {"day": {FIELDS["day"]: 1}})


def test_edits(index):
    assert index.add(pd.DataFrame({"id": [1, 2, 3], "text": "zebra", "n": [1, 2, None]})) == 3
    assert (index.delete("1"), index.delete(where="n = ?", params=[2])) == (1, 1)
    with pytest.raises(salton.InputError, match="duplicate ids"), index.batch():
        index.delete(["3"])
        index.add([{"id": "4"}, {"id": "4"}])
    assert index.search("zebra", mode="bm25").ids == ["3"]
    with index.batch():
        index.delete(["3"])
        index.add([{"id": "4", "text": "zebra"}])
    index.compact()
    assert index.search("zebra", mode="bm25").ids == ["4"]


def test_labels_evaluation_and_tuning(index):
    index.label("grey streaks", "T-106", 2)
    index.label_unanswerable("the weather")
    assert index.labels() == salton.Labels({"grey streaks": {"T-106": 2}}, ["the weather"])
    assert index.evaluate(modes=["bm25"], answerable_only=True).systems["bm25"]["ndcg@10"] == 1
    files = [ROOT / "examples" / f"help-desk-{name}.csv" for name in ("queries", "qrels")]
    assert "bm25" in str(index.tune(*files, mode="bm25", dry_run=True))
    with pytest.raises(salton.CalibrationError, match="needs"):
        index.calibrate()


def test_what_was_learnt_can_be_forgotten(both, index):
    plain = index.search("printer", mode="bm25")
    both[0]._learn("tuning of bm25", {"settings": {"k1": 0.2}})
    assert index.search("printer", mode="bm25") != plain
    index.unlearn()
    assert index.search("printer", mode="bm25") == plain


def test_a_cut_text_is_reported(index):
    with pytest.warns(salton.TruncationWarning):
        index.embed(["word " * 400])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda index: index.search("a", mode="bm26"),
        lambda index: index.search("a", kk=1),
        lambda index: index.search(),
        lambda index: index.search(3),
        lambda index: index.search("a AND", mode="boolean"),
        lambda index: index.search("a", where="titel = 'x'"),
        lambda index: index.search("a", abstain=True),
        lambda index: index.search(vector=salton.Vectors([1.0] * 384, "other")),
        lambda index: index.search(vector=salton.Vectors([np.nan] * 384, DEFAULT_MODEL)),
        lambda index: index.add([{"text": "no id"}]),
        lambda index: index.add([{"id": "a"}], salton.Vectors([[1, 2]], DEFAULT_MODEL)),
        lambda index: index.delete(),
        lambda index: index.explain("a", "none"),
        lambda index: index.label("a", "T-101", -1),
    ],
)
def test_errors_are_the_same(both, mistake):
    errors = []
    for index in both:
        with pytest.raises(salton.SaltonError) as raised:
            mistake(index)
        errors.append((raised.type, str(raised.value), vars(raised.value)))
    assert errors[0] == errors[1]


def test_what_only_a_client_is_refused(both):
    with pytest.raises(salton.AccessError, match="token"):
        salton.open(both[1].path)
    with pytest.raises(salton.AccessError, match="salton index"):
        both[1].sync("/")
    with pytest.raises(salton.ServerError, match="not as Salton does"):
        salton.Client._call(both[1], "GET", "/page/index.html")


def test_corrections_suggestions_and_synonyms(index):
    assert index.search("pritner drum").corrected == "printer drum"
    assert index.search("pritner drum", typos=False).corrected is None
    assert index.explain("pritner drum", "T-106").corrected == "printer drum"
    assert index.suggest("passw") == ["password"]
    assert index.suggest("passw", 1, where="id = ?", params=["T-106"]) == []
    with pytest.raises(salton.InputError, match="did you mean 'where'"):
        index.suggest("passw", wher="")
    index.set_synonyms([("copier", "printer")])
    assert index.info()["synonyms"] == [["copier", "printer"]]
    assert index.search("copier", mode="bm25", synonyms=True).ids == ["T-106"]
    with pytest.raises(salton.InputError, match="a list of groups"):
        index.set_synonyms(["copier", "printer"])
    index.set_synonyms(None)
    assert index.search("copier", mode="bm25", synonyms=True).ids == []
