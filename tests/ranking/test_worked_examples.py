"""The examples by which docs/scores.md explains the scores."""

import math

import numpy as np
import pytest
from helpers import SHARED, index_of, needs_shared, own, scores_of

import salton

POINTS = [(1, 0), (10, 0), (0.8, 0.6), (0, 1), (-1, 0)]


def test_cosine_ignores_length():
    assert salton.cosine((1, 0), POINTS) == pytest.approx([1, 1, 0.8, 0, -1])
    index = salton.create(model=None)
    index.add([{"id": id} for id in "abcde"], own(POINTS))
    hits = index.search(vector=own([1, 0]))
    assert hits.ids == list("abcde")
    assert hits.scores == pytest.approx([1, 1, 0.8, 0, -1])


def test_dot_product_and_distance_do_not():
    assert salton.dot((1, 0), POINTS).argmax() == 1
    assert salton.euclidean((1, 0), POINTS).argmax() == 1
    assert salton.dot.higher_is_better
    assert not salton.euclidean.higher_is_better


def test_on_unit_vectors_all_three_agree():
    units = np.array(POINTS) / np.linalg.norm(POINTS, axis=1, keepdims=True)
    cosines = salton.cosine(units, units)
    assert salton.dot(units, units) == pytest.approx(cosines)
    assert salton.euclidean(units, units) ** 2 == pytest.approx(2 - 2 * cosines)


@pytest.mark.parametrize("size", [1e308, 1e-320])
def test_huge_and_tiny_vectors(size):
    assert salton.cosine((size, size), (1, 1)) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("bad", [(), (0, 0), (math.nan, 1), (math.inf, 1), (1, 2, 3)])
def test_vectors_without_a_cosine(bad):
    with pytest.raises(salton.InputError):
        salton.cosine(bad, (1, 1))


def test_features_decide_the_score():
    texts = ["apple juice " + " ".join(f"{letter}{n}" for n in range(23)) for letter in "ab"]
    index = index_of(texts, language="none")
    assert len({*index.analyze(" ".join(texts))}) == 48
    search = {"query": "apple juice", "mode": "tfidf", "weighting": "binary"}
    assert index.search(**search).scores == pytest.approx([0.2828] * 2, abs=5e-5)
    assert index.search(**search, query_terms_only=True).scores == pytest.approx([1, 1])


def test_a_document_joined_to_itself():
    text = "red red fish blue"
    hits = index_of([text, f"{text} {text}"]).search(text, mode="tfidf", weighting="raw")
    assert hits.scores == pytest.approx([1, 1])
    assert salton.euclidean([2, 1, 1], [4, 2, 2]) == pytest.approx(6**0.5)


def test_jaccard():
    texts = ["top machine learning projects for beginners", "how machine translation works"]
    query = "machine learning projects"
    hits = index_of(texts, language="none").search(query, mode="jaccard")
    assert scores_of(hits) == {"0": 3 / 6, "1": 1 / 6}
    assert salton.jaccard(query, texts).tolist() == [3 / 6, 1 / 6]


def test_textbook_weights():
    index = index_of(["cat " * 10 + "dog pet", "dog pet", "fish pet", "bird pet"])
    cat, dog = 2 * math.log10(4), math.log10(2)
    hits = index.search("cat pet", mode="tfidf", weighting="textbook")
    assert scores_of(hits) == pytest.approx({"0": cat / math.hypot(cat, dog)})
    everywhere = index.search("pet", mode="tfidf", weighting="textbook")
    assert everywhere == []
    assert "weight" in everywhere.reason


def test_meaning():
    texts = ["it's raining hard", "it is wet outside", "the stock market fell", "I like pizza"]
    texts += ["an automobile", "the bank pays interest on savings", "the grassy bank of the river"]
    index = index_of(texts, model=salton.types.space.DEFAULT_MODEL)
    assert not set(index.analyze(texts[0])) & set(index.analyze(texts[1]))
    assert index.search(texts[0], mode="dense").ids[:2] == ["0", "1"]
    assert index.search(texts[1], mode="dense").ids[:2] == ["1", "0"]
    for mode in ("dense", "hybrid"):
        assert index.search("car", mode=mode).ids[0] == "4"
        assert index.search("deposit money at a bank", mode=mode).ids[0] == "5"


@needs_shared
def test_arxiv_walk_through():
    query = "machine learning for covid-19 research using GANs"
    index = salton.create(model=None, language="porter")
    index.sync(SHARED / "arxiv_data.csv")
    assert len(index) == 4972
    hits = index.search(query, mode="tfidf", max_features=5000)
    assert len(hits) == 10
    assert all("COVID" in hit.title for hit in hits[:2])

    # The model reads the original words, not their stems.
    few = salton.create(language="porter", quantize=False)
    few.add(hit.document for hit in index.search("learning networks covid", k=40))
    best = few.search(query, mode="dense")[0]
    assert "COVID" in best.title
    passage = f"{best.title} {best.text[slice(*best.passage)]}"
    assert best.score == pytest.approx(salton.cosine(*few.embed([query, passage])), abs=1e-6)
