import json

import pytest
from helpers import index_of
from labelled import FRUIT, QRELS, QUERIES

import salton


@pytest.fixture
def fruit():
    with index_of(FRUIT) as index:
        yield index


@pytest.mark.parametrize(
    ("fail_under", "passed"),
    [
        (None, None),
        (0.8, True),
        (0.9, False),
        ("recall@10=1", True),
        ({"mrr@10": 0.9}, False),
        ("bm25+b=0+k1=0:mrr@10=0.9", True),
        (["success@1=0.5", "bm25:success@1=0.7"], False),
    ],
)
def test_fail_under(fruit, fail_under, passed):
    modes = ["bm25", "bm25+b=0+k1=0"]
    assert fruit.evaluate(QUERIES, QRELS, modes=modes, fail_under=fail_under).passed is passed


@pytest.mark.parametrize(
    ("fail_under", "message"),
    [
        ("ndgc@10=0.1", "unknown metric"),
        ("hybrid:ndcg@10=0.1", "'hybrid', which is not measured"),
        ("ndcg@10=nan", "from 0 to 1"),
        ("ndcg@10=45", "from 0 to 1"),
        ("ndcg@10", "from 0 to 1"),
        ("", "from 0 to 1"),
    ],
)
def test_a_floor_that_cannot_be_checked_is_an_error(fruit, fail_under, message):
    with pytest.raises(salton.InputError, match=message):
        fruit.evaluate(QUERIES, QRELS, fail_under=fail_under)


def test_a_baseline_catches_a_fall(fruit, tmp_path):
    earlier = fruit.evaluate(QUERIES, QRELS, modes=["tfidf"], metrics=["recall@2"])
    path = tmp_path / "baseline.json"
    path.write_text(json.dumps(earlier.to_dict()), "utf-16")  # as PowerShell redirects
    assert fruit.evaluate(dict(reversed(QUERIES.items())), QRELS, baseline=path).passed is True
    fruit.delete(["b"])
    (check,) = fruit.evaluate(QUERIES, QRELS, baseline=path).checks
    assert (check["system"], check["metric"], check["passed"]) == ("tfidf", "recall@2", False)
    assert fruit.evaluate(QUERIES, QRELS, baseline=earlier, tolerance=0.2).passed is True


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"queries": QUERIES | {"q1": "juice"}}, "other queries or labels"),
        ({"queries": {"q1": "apple"}}, "other queries or labels"),
        ({"qrels": QRELS | {"q3": {"007": 2}}}, "other queries or labels"),
        ({"relevance_level": 2}, "other queries or labels"),
        ({"modes": ["tfidf"]}, "has no map of 'tfidf'"),
        ({"metrics": ["mrr@5"]}, "has no mrr@5 of 'bm25'"),
        ({"k": 1}, "fetched 1,000 hits"),
        ({"baseline": {"systems": {}}}, "not the output of salton eval"),
    ],
)
def test_a_baseline_that_does_not_fit_is_an_error(fruit, changes, message):
    earlier = fruit.evaluate(QUERIES, QRELS, modes=["bm25"], metrics=["map"])
    with pytest.raises(salton.InputError, match=message):
        fruit.evaluate(**{"queries": QUERIES, "qrels": QRELS, "baseline": earlier} | changes)
