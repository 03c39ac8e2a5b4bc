import json

import numpy as np
import pytest
import scifact_splits
from helpers import EXAMPLE, SHARED, index_of, needs_shared, own
from labelled import noisy_collection

import salton
from salton.evaluation.learning import fitting
from salton.evaluation.learning.calibrating import CalibrationReport
from salton.evaluation.learning.folds import folds_of
from salton.types.learned import Calibration


@pytest.fixture
def noisy():
    index, queries, qrels = noisy_collection()
    with index:
        yield index, queries, qrels


def test_hits_gain_probabilities_and_a_search_can_abstain(noisy):
    index, queries, qrels = noisy
    sure, hopeless = " ".join(index.get("d1").text.split()[:6]), "word1 word2 zebra yak gnu"
    assert index.search(sure)[0].probability is None
    with pytest.raises(salton.CalibrationError, match="run calibrate"):
        index.search(sure, abstain=True)

    report = index.calibrate(queries, qrels, precision=0.9)
    with salton.open(index.path) as reopened:
        (hit,) = reopened.search(sure, abstain=True)
        refusal = reopened.search(hopeless, abstain=True)
    assert (hit.id, hit.probability > 0.9) == ("d1", True)
    assert (refusal.ids, refusal.abstained) == ([], True)
    assert f"cut-off of {report.cutoff:.3f} for a precision of 0.9" in refusal.reason
    assert report.held_out["precision"] >= 0.85
    assert report.held_out["brier"] < report.held_out["brier_of_base_rate"] / 2
    assert all(each["probability"] < 0.9 for each in report.false_negatives)
    assert all(each["id"] not in qrels[each["query_id"]] for each in report.false_positives)
    copy = CalibrationReport.from_dict(json.loads(json.dumps(report.to_dict(), allow_nan=False)))
    assert (copy, str(copy), copy.to_html()) == (report, str(report), report.to_html())


def test_a_higher_precision_costs_recall(noisy):
    index, queries, qrels = noisy
    low, high = (index.calibrate(queries, qrels, precision=p, dry_run=True) for p in (0.5, 0.9))
    best = index.calibrate(queries, qrels, dry_run=True)
    assert low.cutoff < best.cutoff <= high.cutoff
    assert low.held_out["recall"] > high.held_out["recall"]
    assert best.held_out["f1"] > low.held_out["f1"]
    assert index.info()["learned"] == {}


def test_every_kind_of_unanswerable_query_counts(noisy):
    index, queries, qrels = noisy
    answerable = {query: docs for query, docs in qrels.items() if docs[0] in index}
    spellings = [
        qrels,
        answerable,
        {query: answerable.get(query, []) for query in queries},
        {query: answerable.get(query, {"d1": 0}) for query in queries},
    ]
    first, *rest = (index.calibrate(queries, each) for each in spellings)
    assert (first.answers["unanswerable"], first.about["queries"]) == (40, 120)
    assert all((each.held_out, each.answers) == (first.held_out, first.answers) for each in rest)
    hopeful = index.calibrate(queries, answerable, labelled_only=True)
    assert hopeful.about["queries"] == 80
    assert "add some such queries" in str(hopeful)


def test_no_query_has_a_say_in_its_own_verdict():
    chance = np.random.default_rng(0)
    evidence, folds = {"x": chance.normal(size=500)}, np.arange(500) % 5
    relevant = evidence["x"] + chance.normal(size=500) > 1
    before = fitting.cross_validate(evidence, relevant, folds, 0.7)
    after = fitting.cross_validate(evidence, relevant ^ (folds == 0), folds, 0.7)
    for one, other in zip(before, after, strict=True):
        assert np.array_equal(one[folds == 0], other[folds == 0])
        assert not np.array_equal(one, other)


def test_repeats_of_a_query_share_a_fold():
    texts = [f"query {number}" for number in range(50)]
    folds = folds_of([*texts, *(f" {text.upper()}" for text in texts)], 5)
    assert folds[:50].tolist() == folds[50:].tolist() == folds_of(texts[::-1], 5)[::-1].tolist()
    assert np.bincount(folds).tolist() == [20] * 5


def test_a_refusal_says_why_and_saves_nothing(noisy):
    index, queries, qrels = noisy
    index.calibrate(queries, qrels)
    learned = index.info()["learned"]
    refusals = {
        "needs 30 different labelled queries, and has 12; label 18 more": {
            "queries": dict(list(queries.items())[:12])
        },
        "and has 1; label 29 more": {"queries": dict.fromkeys(queries, "word1")},
        "needs 10 queries with a relevant hit in their best 10, and has 1": {"qrels": {"q1": "d1"}},
        "with a relevant hit in their best 10, and has 0": {
            "queries": {id: "z" * n for n, id in enumerate(queries, 3)}
        },
        "precision of 1 is out of reach: these labels support at most 0.9": {"precision": 1},
        "precision of 0.8 is out of reach": {
            "qrels": {id: index.search(text).ids[4:5] for id, text in queries.items()},
            "precision": 0.8,
        },
    }
    for message, changes in refusals.items():
        with pytest.raises(salton.CalibrationError, match=message):
            index.calibrate(**{"queries": queries, "qrels": qrels} | changes)
    with pytest.raises(salton.InputError, match="'abstain' does not apply"):
        index.calibrate(queries, qrels, abstain=True)
    assert index.info()["learned"] == learned


def test_a_calibration_belongs_to_its_settings_and_notices_drift(noisy):
    index, queries, qrels = noisy
    index.calibrate(queries, qrels, k1=1.2)
    assert index.search("word1", k1=1.2).notes == ()
    assert index.search("word1")[0].probability is None
    with pytest.raises(salton.CalibrationError, match=r"is for k1 1.2, not 1.5"):
        index.search("word1", abstain=True)
    with pytest.raises(salton.CalibrationError, match="calibration of tfidf"):
        index.search("word1", mode="tfidf", abstain=True)
    index.delete(["d1"])
    drifted = index.search("word1", k1=1.2)
    assert drifted[0].probability is not None
    assert "with 80 documents to version 2 with 79" in drifted.notes[0]


@pytest.mark.parametrize("mode", ["hybrid", "dense", "tfidf"])
def test_a_probability_depends_on_neither_page_nor_filter(noisy, index, mode):
    words, queries, qrels = noisy
    ids = [docs[0] for docs in qrels.values() if docs[0] in words]

    def embedded(texts):
        bags = [[int(word[4:]) % 64 for word in text.split()] for text in texts]
        return own([np.bincount(bag, minlength=64) for bag in bags])

    rows = [{"id": id, "text": words.get(id).text, "odd": int(id[1:]) % 2} for id in ids]
    index.add(rows, embedded(row["text"] for row in rows))
    vectors = None if mode == "tfidf" else embedded(queries.values())
    index.calibrate(queries, qrels, mode=mode, vectors=vectors)

    def chances(**options):
        vector = vectors and embedded([queries["q2"]])
        found = index.search(queries["q2"], vector=vector, mode=mode, **options)
        return {hit.id: hit.probability for hit in found}

    every = chances(k=100)
    for some in (chances(k=1), chances(offset=3, k=4), chances(where="odd = 1")):
        assert some
        assert some == pytest.approx({id: every[id] for id in some})


@pytest.fixture(scope="module")
def scifact():
    with index_of([]) as index:
        folder = SHARED / "collections" / "scifact"
        scifact_splits.add_corpus(index, folder)
        yield index.path, *scifact_splits.read_labels(folder)


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("precision", [0.6, 0.7, 0.8])
def test_precision_holds_on_unseen_scifact_queries(scifact, precision):
    figures = scifact_splits.over_splits(*scifact, "bm25", precision, splits=50)
    assert figures["refused"] <= 15
    assert figures["precision"] == pytest.approx(precision, abs=0.05)
    assert figures["ece"] < 0.05


def test_hopeless_short_queries_get_no_answer():
    index = salton.create()
    index.sync(EXAMPLE)
    files = (EXAMPLE.with_name(f"help-desk-{name}.csv") for name in ("queries", "qrels"))
    index.calibrate(*files, precision=0.8)
    for query in ("when is Christmas?", "what should I do?", "why?", "hello", "the", "football"):
        assert index.search(query, abstain=True).abstained, query
    for query in ("vpn", "printer", "forgot my password"):
        assert index.search(query, abstain=True)[0].probability > 0.8


def test_evidence_outside_the_fitted_range_never_raises_a_probability(noisy):
    index, queries, qrels = noisy
    index.calibrate(queries, qrels)
    calibration = Calibration(**index.info()["learned"]["calibration of bm25"])
    chance = np.random.default_rng(0)
    wild = {
        name: chance.normal(np.mean(ends), 3 * np.ptp(ends), 500)
        for name, ends in calibration.ranges.items()
    }
    tame = {name: np.clip(wild[name], *ends) for name, ends in calibration.ranges.items()}
    wild["ceiling"] = abs(wild["ceiling"])
    tame["ceiling"] = np.clip(wild["ceiling"], *calibration.ranges["ceiling"])
    for name in wild:
        beyond = calibration.probabilities(tame | {name: wild[name]})
        assert (beyond <= calibration.probabilities(tame) + 1e-12).all(), name


def test_a_calibration_that_favoured_short_queries_must_be_fitted_again(noisy):
    index, queries, qrels = noisy
    index.calibrate(queries, qrels)
    stored = index.info()["learned"]["calibration of bm25"]
    del stored["ranges"]
    index._learn("calibration of bm25", stored | {"weights": {"bm25": 1, "query weight": -3}})
    results = index.search("word1")
    assert (results.probabilities, "calibrate again" in results.notes[0]) == (None, True)


def test_the_regression_is_that_of_scikit_learn():
    from sklearn.linear_model import LogisticRegression

    chance = np.random.default_rng(0)
    table = chance.normal(size=(300, 3)) * [1, 10, 0.1]
    labels = table @ [2, 0.1, -5] + chance.normal(size=300) > 1
    standard = (table - table.mean(axis=0)) / table.std(axis=0)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(standard, labels)
    intercept, slopes = fitting.logistic_regression(table, labels)
    assert intercept + table @ slopes == pytest.approx(peer.decision_function(standard), abs=1e-6)
