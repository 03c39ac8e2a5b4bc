"""What the reports advise, and why."""

import numpy as np
import pytest
from helpers import index_of
from labelled import FRUIT, QRELS, QUERIES, noisy_collection
from scipy import stats

import salton

POOR, GOOD = [2, 3, 1, 4, 2, 3] * 5, [1, 1, 1, 2, 3, 1] * 5


@pytest.fixture(scope="module")
def fruit():
    with index_of(FRUIT) as index:
        yield index


def ranked(index, ranks, unanswerable=0, **options):
    """Evaluates runs that have each query's relevant document at the given rank."""
    runs = {
        name: {f"q{n}": [*"wxyz"[: rank - 1], "R"] for n, rank in enumerate(own)}
        for name, own in ranks.items()
    }
    qrels = {query: {"R": 1} for run in runs.values() for query in run}
    qrels |= {f"none{n}": {"R": 0} for n in range(unanswerable)}
    return index.evaluate(None, qrels, runs=runs, **{"metrics": ["mrr"]} | options)


def test_the_report_is_about_the_best_system_wherever_it_is_named(fruit):
    found = ranked(fruit, {"poor": POOR, "good": GOOD})
    sentence = (
        "Use good: by mrr on 30 queries with a relevant document, it beats poor "
        "(unlikely to be chance)."
    )
    assert found.to_dict()["recommendation"] == {
        "system": "good",
        "is_clear": True,
        "sentence": sentence,
    }
    assert [(test["system"], test["against"]) for test in found.comparisons] == [("poor", "good")]
    assert found.worst[0]["scores"] == {"poor": 1 / 2, "good": 1 / 3}
    for report in (str(found), found.to_html()):
        assert sentence in report
        assert "Against good" in report and "Worst queries for good" in report


def test_picking_the_best_is_corrected_for_every_pair(fruit):
    found = ranked(fruit, {"poor": POOR, "near": [2, *GOOD[1:]], "good": GOOD, "same": GOOD})
    p = stats.ttest_rel(1 / np.array(POOR), 1 / np.array(GOOD)).pvalue
    assert found.comparisons[0]["corrected_p"] == pytest.approx(6 * p)
    assert not found.recommendation["is_clear"]
    assert "leads near (which could be chance) and is level with same" in str(found)


def test_queries_without_a_relevant_document_do_not_make_enough(fruit):
    advice = ranked(fruit, {"poor": POOR[:5], "good": GOOD[:5]}, unanswerable=30).recommendation
    assert advice["sentence"].startswith(
        "Label at least 25 queries before you choose: by mrr on only 5"
    )
    assert not advice["is_clear"]


def test_a_better_run_is_named_but_is_no_mode_to_use(fruit):
    perfect = {"q1": ["b", "a"], "q2": ["a"], "q3": ["007"]}
    advice = fruit.evaluate(QUERIES, QRELS, modes=["bm25"], runs={"old": perfect}).recommendation
    assert advice["system"] == "bm25"
    assert advice["sentence"].endswith("the run old scores higher, which could be chance.")
    with pytest.raises(salton.InputError, match="did you mean 'bm25'"):
        fruit.evaluate(QUERIES, QRELS, against="bm52")


def test_queries_with_no_relevant_hit_are_named(fruit):
    found = ranked(fruit, {"a": [3, 3, 1, 3], "b": [1, 1, 3, 3]}, 1, metrics=["mrr@2"])
    assert [(each["id"], each["relevant"], each["found_by"]) for each in found.missed] == [
        ("q2", 1, ["a"]),
        ("q3", 1, []),
        ("none0", 0, []),
    ]
    for report in (str(found), found.to_html()):
        assert "Queries with no relevant hit by b: 3" in report and "none0" in report


def test_a_precision_that_was_met_is_doubtful_only_for_its_few_hits():
    index, queries, qrels = noisy_collection(60)
    with index:
        report = index.calibrate(queries, qrels, precision=0.8)
    assert report.held_out["precision"] >= 0.8
    (note,) = (note for note in report.notes if "doubtful" in note)
    assert "was met, but rests on under 50 kept hits" in note and "ask for less" not in note
