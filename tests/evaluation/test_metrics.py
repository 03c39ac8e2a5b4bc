"""The metrics, against worked examples and against trec_eval."""

import math
import random
import re

import pytest
from helpers import SHARED, index_of, needs_shared

import salton

TREC = SHARED / "trec_eval"
NAMES = {
    "P": "precision",
    "recall": "recall",
    "success": "success",
    "ndcg_cut": "ndcg",
    "map_cut": "map",
}
UNCUT = {"map": "map", "ndcg": "ndcg", "recip_rank": "mrr", "set_P": "precision"}


@pytest.fixture(scope="module")
def scored():
    with index_of([]) as index:
        yield lambda run, qrels, **options: index.evaluate(
            None, qrels, runs={"run": run}, **options
        )


def our_name(measure):
    found = re.fullmatch(r"(\w+)_(\d+)", measure)
    return f"{NAMES[found[1]]}@{found[2]}" if found and found[1] in NAMES else UNCUT.get(measure)


@pytest.mark.parametrize(
    ("ranking", "reciprocal_rank"), [(["R1", "X", "R2"], 1), (["X", "R2", "R1"], 1 / 2)]
)
def test_worked_examples(scored, ranking, reciprocal_rank):
    figures = scored({"q": ranking}, {"q": ["R1", "R2"]}, k=3).systems["run"]
    assert figures["precision@3"] == pytest.approx(2 / 3)
    assert (figures["recall@3"], figures["mrr@3"]) == (1, reciprocal_rank)


def test_graded_gain_and_cutoffs(scored):
    metrics = ["nDCG@2", "ndcg", "map@2", "mrr@1", "success@1", "P@5"]
    figures = scored({"q": ["x", "a", "b"]}, {"q": {"a": 1, "b": 3}}, metrics=metrics).systems
    ideal = 3 + 1 / math.log2(3)
    assert figures["run"] == pytest.approx(
        {
            "ndcg@2": 1 / math.log2(3) / ideal,
            "ndcg": (1 / math.log2(3) + 3 / 2) / ideal,
            "map@2": 1 / 4,
            "mrr@1": 0,
            "success@1": 0,
            "precision@5": 2 / 5,
        }
    )


@pytest.mark.parametrize(
    ("ranking", "options", "message"),
    [
        (["R1", "X", "R1"], {}, "repeats 'R1'"),
        (["R1"], {"k": 0}, "k must be a whole number from 1"),
        (["R1"], {"metrics": ["recall@0"]}, "whole number from 1"),
        (["R1"], {"metrics": ["ndgc@10"]}, "did you mean 'ndcg'"),
    ],
)
def test_refusals(scored, ranking, options, message):
    with pytest.raises(salton.InputError, match=message):
        scored({"q": ranking}, {"q": ["R1"]}, **options)


@needs_shared
@pytest.mark.parametrize(
    ("output", "qrels", "run", "level"),
    [
        ("out.test.aq", "qrels.test", "results.test", 1),
        ("out.test.aqc", "qrels.test", "results.trunc", 1),
        ("out.test.aql", "qrels.rel_level", "results.test", 2),
    ],
)
def test_each_query_agrees_with_trec_evals_output(scored, output, qrels, run, level):
    rows = map(str.split, (TREC / output).read_text().splitlines())
    expected = {(our_name(row[0]), row[1]): row[2] for row in rows if our_name(row[0])}
    metrics = sorted({metric for metric, _ in expected})
    evaluation = scored(TREC / run, TREC / qrels, metrics=metrics, relevance_level=level)
    found = {(m, "all"): evaluation.systems["run"][m] for m in metrics}
    found |= {(m, q): s for m in metrics for q, s in evaluation.per_query["run"][m].items()}
    assert len(expected) == 43 * 4
    assert {key: f"{score:.4f}" for key, score in found.items()} == expected


@pytest.mark.parametrize("level", [1, 2])
def test_random_runs_with_ties_agree_with_trec_eval(scored, level):
    trec_eval = pytest.importorskip("pytrec_eval")
    chance = random.Random(level)
    docs = [*map(str, range(25)), "é", "Z", "z"]

    def drawn(values):
        return {
            f"q{n}": {d: chance.choice(values) for d in chance.sample(docs, chance.randint(1, 20))}
            for n in range(200)
        }

    qrels, run = drawn([0, 0, 0, 1, 2, 3]), drawn([-1.5, 0.0, 1.0, 2.0, 2.25])
    measures = {f"{name}_{cutoff}" for name in NAMES for cutoff in (1, 3, 7, 40)} | set(UNCUT)
    expected = trec_eval.RelevanceEvaluator(qrels, measures, level).evaluate(run)
    found = scored(run, qrels, metrics=list(map(our_name, measures)), relevance_level=level)
    for measure in measures:
        theirs = {query: own[measure] for query, own in expected.items()}
        assert found.per_query["run"][our_name(measure)] == pytest.approx(theirs), measure
