"""Boosts by a number, and by recency."""

import datetime as dt
from statistics import median

import pytest
from helpers import scores_of
from shop import stocked

import salton


def factors(rows, boost, pivots):
    """This is the slow twin of a boost."""
    found = dict.fromkeys(rows, 1.0)
    for name, weight in boost.items():
        values = {id: row[name] for id, row in rows.items() if name in row}
        if name == "added":
            values = {id: (max(values.values()) - day).days for id, day in values.items()}
        pivot = pivots.get(name) or median(filter(None, values.values()))
        for id, value in values.items():
            level = (pivot if name == "added" else value) / (value + pivot)
            found[id] += weight * level if weight > 0 else -weight * (1 - level)
    return found


@pytest.mark.parametrize("mode", [None, "bm25", "tfidf", "boolean"])
@pytest.mark.parametrize(
    ("boost", "pivot"),
    [({"rating": 3}, {}), ({"added": 9, "price": -2}, {}), ({"added": -1}, {"added": 30})],
)
def test_the_best_boosted_hits_are_those_of_boosting_every_match(mode, boost, pivot):
    index, rows = stocked()
    query, each = "red OR cable", factors(rows, boost, pivot)
    expected = {hit.id: hit.score * each[hit.id] for hit in index.search(query, mode=mode, k=500)}
    found = index.search(query, mode=mode, boost=boost, pivot=pivot, k=3, explain=True)
    assert found.scores == pytest.approx(sorted(expected.values())[:-4:-1])
    assert found.score_name == "boosted score"
    for hit in found:
        parts = {part.name: part.value for part in hit.explanation.parts}
        assert hit.score == pytest.approx(expected[hit.id]) == pytest.approx(sum(parts.values()))
        assert {f"boost by {name}" for name in boost} <= parts.keys()


@pytest.mark.parametrize("mode", ["hybrid", "dense"])
def test_recency_decides_between_equals_and_lifts_nothing_unrelated(mode):
    rows = [
        {"id": "a", "text": "How to reset a password", "day": dt.date(2019, 1, 1)},
        {"id": "b", "text": "How to reset a password", "day": dt.date(2020, 1, 1)},
        {"id": "c", "text": "Soup of the day", "day": dt.date(9999, 12, 31)},
    ]
    with salton.create(None) as index:
        index.add(rows)
        plain = scores_of(index.search("reset password", mode=mode))
        found = index.search("reset password", mode=mode, boost={"day": 0.5}, explain=True)
    assert found.ids == ["b", "a", "c"] and found.scores[0] == pytest.approx(1.5 * plain["b"])
    assert "age 365 days, pivot 365: level 0.5000 × 0.5" in str(found[1].explanation)


def test_a_quoted_phrase_still_comes_first(index):
    index.add([{"id": "a", "text": "red cable", "n": 0}, {"id": "b", "text": "cable red", "n": 9}])
    assert index.search("red cable", boost={"n": 1000}).ids == ["b", "a"]
    assert index.search('"red cable"', boost={"n": 1000}).ids == ["a", "b"]
    assert index.search(boost={"n": 1}).ids == ["b", "a"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boost": {"title": 1}}, "neither numbers nor dates"),
        ({"boost": {"m": 1}}, "no document has a field 'm'"),
        ({"boost": {"n": float("nan")}}, "at most 1,000"),
        ({"pivot": {"n": 1}}, "needs a boost"),
        ({"boost": {"n": 1}, "pivot": {"n": 0}}, "over 0"),
    ],
)
def test_a_refusal_names_its_cause(index, options, message):
    index.add([{"id": "a", "text": "x", "n": 1}])
    with pytest.raises(salton.InputError, match=message):
        index.search("x", **options)
