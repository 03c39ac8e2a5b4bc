import json

import pytest
from helpers import EXAMPLE, index_of, own
from labelled import EXAMPLE_QRELS, EXAMPLE_QUERIES, FRUIT, QRELS, QUERIES

import salton
from salton.evaluation.evaluating import evaluate
from salton.evaluation.target import SearchTarget


@pytest.fixture(scope="module")
def fruit():
    with index_of(FRUIT) as index:
        yield index


def test_modes_stand_beside_each_other(fruit):
    evaluation = fruit.evaluate(QUERIES, QRELS)
    assert list(evaluation.systems) == ["bm25", "tfidf", "jaccard"]
    assert evaluation.per_query["bm25"]["mrr@10"] == {"q1": 1, "q2": 0.5, "q3": 1}
    assert evaluation.systems["bm25"]["mrr@10"] == pytest.approx(2.5 / 3)
    latency = evaluation.details["bm25"]["latency_ms"]
    assert 0 < latency["median"] <= latency["p95"]
    assert [worst["id"] for worst in evaluation.worst] == ["q1"]
    of_bm25 = fruit.evaluate(QUERIES, QRELS, modes=["bm25"]).worst
    assert [worst["id"] for worst in of_bm25] == ["q2", "q1"]
    assert of_bm25[0]["relevant"] == [
        {"id": "a", "title": "apple apple pie", "rank": 2, "grade": 1}
    ]
    as_dict = evaluation.to_dict()
    assert json.loads(json.dumps(as_dict, allow_nan=False)) == as_dict
    assert as_dict["systems"] == evaluation.systems


def test_options_pass_through_to_all_systems_or_to_one(index):
    index.add({"id": id, "text": text, "size": len(text)} for id, text in FRUIT.items())
    modes = ["bm25", "bm25+b=0+k1=0", "tfidf+query-terms-only"]
    found = index.evaluate(QUERIES, QRELS, modes=modes, where="size > ?", params=[8])
    assert [list(run["q2"]) for run in found.runs.values()][:2] == [["c", "a"], ["a", "c"]]
    assert found.runs["bm25"]["q3"] == {}
    assert found.details[modes[2]]["options"]["query_terms_only"] is True
    assert list(index.evaluate(QUERIES, QRELS, mode="jaccard").systems) == ["jaccard"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modes": ["bm52"]}, "did you mean 'bm25'"),
        ({"modes": ["bm25+rerang"]}, "did you mean 'rerank'"),
        ({"modes": ["bm25+k1=high"]}, "k1 must be a number"),
        ({"metric": "map"}, "did you mean 'metrics'"),
        ({"offset": 5}, "does not apply here"),
        ({"modes": ["dense"]}, "no vectors"),
        ({"where": "size >"}, "size >|filter"),
        ({"relevance_level": 3}, "no document is labelled relevant"),
        ({"runs": {"r": {"other": ["a"]}}}, "use the same ids"),
        ({"runs": {"r": {"q1": {"a": float("nan")}}}}, "a plain number as score"),
        ({"runs": [{"q1": ["a"]}]}, "as a mapping by name"),
        ({"indexes": {"o": "other.salton"}}, "use salton.open"),
    ],
)
def test_refusals(fruit, options, message):
    with pytest.raises(salton.InputError, match=message):
        fruit.evaluate(QUERIES, QRELS, **options)


def test_a_query_without_hits_counts_as_zero(fruit):
    queries = {"hit": "plum", "none": "zebra", "broken": "plum AND ("}
    found = fruit.evaluate(queries, dict.fromkeys(queries, ("007",)), modes=["boolean"])
    assert found.systems["boolean"]["ndcg@10"] == pytest.approx(1 / 3)
    assert found.details["boolean"]["without_hits"] == 2
    assert "1 of the queries: not valid Boolean syntax" in str(found)


def test_gaps_in_the_labels_are_disclosed(fruit):
    queries = {"good": "plum", "lost": "cherry", "hopeless": "juice", "bare": "pie"}
    qrels = {"good": ["007"], "lost": ["gone"], "hopeless": {"b": 0}}
    found = fruit.evaluate(queries, qrels, modes=["bm25"])
    assert found.per_query["bm25"]["recall@10"] == {"good": 1, "lost": 0, "hopeless": 0}
    assert found.details["bm25"]["unjudged"] == pytest.approx(1 / 3)
    assert found.about["unknown_documents"] == ["gone"]
    for fact in ("counted, as in trec_eval", "1 with no labelled document: left out", "'gone'"):
        assert fact in str(found)
    assert "version 1, 4 documents" in str(found)
    answerable = fruit.evaluate(queries, qrels, modes=["bm25"], answerable_only=True)
    assert answerable.systems["bm25"]["recall@10"] == 0.5


def test_tags(fruit):
    queries = {id: {"text": text, "tags": ["all", id]} for id, text in QUERIES.items()}
    tags = fruit.evaluate(queries, QRELS, modes=["bm25"], metrics=["mrr"]).tags
    assert tags["q2"] == {"queries": 1, "systems": {"bm25": {"mrr": 0.5}}}
    assert tags["all"]["systems"]["bm25"]["mrr"] == pytest.approx(2.5 / 3)


def test_our_ties_keep_their_order_and_survive_export(tmp_path):
    with index_of({f"my notes.md#{n}": "same words" for n in range(5)}) as index:
        queries = {"q 1": "words", "q2": "zebra"}
        qrels = {"q 1": {"my notes.md#0": 2, "my notes.md#3": 1}, "q2": ["my notes.md#0"]}
        ours = index.evaluate(queries, qrels, modes=["bm25"])
        assert ours.per_query["bm25"]["mrr@10"] == {"q 1": 1, "q2": 0}
        run, exported_qrels = ours.write_runs(tmp_path / "runs")
        beside = index.evaluate(queries, qrels, modes=["bm25"], runs=[run])
        assert beside.systems["run:bm25"] == ours.systems["bm25"]
        assert index.evaluate(None, exported_qrels, runs=run).systems == ours.systems
        tied = index.evaluate(None, qrels, runs={"tied": ours.runs["bm25"]})
        assert tied.per_query["tied"]["mrr@10"]["q 1"] == 1 / 2  # trec_eval's order: 4, 3, …

    trec_eval = pytest.importorskip("pytrec_eval")
    labels = trec_eval.parse_qrel(exported_qrels.read_text().splitlines())
    hits = trec_eval.parse_run(run.read_text().splitlines())
    (theirs,) = trec_eval.RelevanceEvaluator(labels, {"ndcg"}).evaluate(hits).values()
    assert theirs["ndcg"] == pytest.approx(ours.per_query["bm25"]["ndcg@10"]["q 1"])


@pytest.mark.parametrize(
    "content",
    [
        "q1 Q0 a 1 0.5 x\nq1 Q0 b 2 7e-1 x more words\n",
        '{"q1": {"a": 0.5, "b": 0.7}}',
        "qid;docno;score\nq1;a;0,5\nq1;b;0,7\n",
        "query_id,doc_id,rank\nq1,a,2\nq1,b,1\n",
    ],
)
def test_forms_of_runs(fruit, tmp_path, content):
    (tmp_path / "theirs.txt").write_text(content)
    found = fruit.evaluate(None, QRELS, runs=[tmp_path / "theirs.txt"])
    assert found.per_query["theirs"]["ndcg@10"] == {"q1": 1, "q2": 0, "q3": 0}


def test_other_indexes(fruit):
    with index_of({"a": "apple"}) as small:
        found = fruit.evaluate(QUERIES, QRELS, modes=["bm25"], indexes={"small": small})
    assert found.per_query["small:bm25"]["recall@10"] == {"q1": 0.5, "q2": 0, "q3": 0}
    assert "1 documents" in found.details["small:bm25"]["description"]
    assert any("'small' lacks (3)" in note for note in found.notes)


def test_own_vectors_follow_the_order_of_the_queries(index):
    index.add([{"id": "x", "text": "one"}, {"id": "y", "text": "two"}], own([[1, 0], [0, 1]]))
    queries, qrels = {"bare": "none", "1": "first", "2": "second"}, {"2": ["y"], "1": ["x"]}
    found = index.evaluate(queries, qrels, vectors=own([[0, 1], [1, 0.1], [0.1, 1]]), k=1)
    assert {name: f["success@1"] for name, f in found.systems.items()} == {
        "hybrid": 1,
        "bm25": 0,
        "dense": 1,
    }
    with pytest.raises(salton.InputError, match="2 vectors came for 3 queries"):
        index.evaluate(queries, qrels, vectors=own([[1, 0], [0, 1]]))


def test_it_measures_any_search_function(index):
    target = SearchTarget.of(index)._replace(
        search=lambda query, **options: index.search(query.removeprefix("about "), **options)
    )
    index.add({"id": id, "text": text} for id, text in FRUIT.items())
    with pytest.raises(salton.InputError, match="keeps no labels"):
        index.evaluate()
    index.label("about pie", "a", 1)
    found = evaluate(target, None, None, {"modes": ["bm25"]})
    assert (found.systems["bm25"]["mrr@10"], found.about["source"]) == (0.5, "the index's labels")


def test_reranking_stands_beside_its_mode():
    with salton.create() as index:
        index.sync(EXAMPLE)
        modes = ["hybrid", "hybrid+rerank+depth=2"]
        found = index.evaluate(EXAMPLE_QUERIES, EXAMPLE_QRELS, modes=modes, k=2)
        reranked = index.search("cannot sign in", rerank=True, depth=2, k=2)
    assert found.runs[modes[1]]["q32"] == dict(zip(reranked.ids, reranked.scores, strict=True))
    assert found.tags["identifier"]["systems"]["hybrid"]["success@2"] == 1
    assert "all-MiniLM-L6-v2" in found.about["model"]


def test_a_trec_topic_is_its_number_without_the_zeros(fruit, tmp_path):
    topics = {"051": "plum", "100": "cherry"}
    (tmp_path / "topics").write_text(
        "".join(f"<top>\n<num> Number: {n}\n<title> {q}\n</top>\n" for n, q in topics.items())
    )
    (tmp_path / "qrels").write_text("51 0 007 1\n100 0 c 1\n")
    runs = {"padded": {"051": ["007"]}, "other document": {"51": ["7"]}}
    found = fruit.evaluate(tmp_path / "topics", tmp_path / "qrels", modes=["bm25"], runs=runs)
    assert [own["mrr@10"]["51"] for own in found.per_query.values()] == [1, 1, 0]
    assert "'051' is '51'" in str(found)


def test_ids_that_a_file_tells_apart_stay_apart(fruit):
    queries = {"01": "plum", "1": "cherry", "02": "juice"}
    qrels = {"1": ["c"], "2": ["b"], "002": ["a"]}
    found = fruit.evaluate(queries, qrels, modes=["bm25"], runs={"r": {"01": ["c"], "1": ["a"]}})
    assert [own["mrr@10"] for own in found.per_query.values()] == [{"1": 1}, {"1": 0}]
