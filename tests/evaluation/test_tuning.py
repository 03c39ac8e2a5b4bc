import json

import numpy as np
import pytest
from helpers import EXAMPLE, index_of, own
from labelled import EXAMPLE_QRELS, EXAMPLE_QUERIES, noisy_collection

import salton
from salton.embedding.model import Model
from salton.evaluation.learning.tuning import TuningReport

TOPICS = range(30)
QUERIES = {f"q{n}": f"topic{n}" for n in TOPICS}
QRELS = {f"q{n}": [f"long{n}"] for n in TOPICS}


@pytest.fixture
def wordy():
    """Each answer is long, so that the default `b` puts a short mention first."""
    texts = {f"long{n}": f"topic{n} topic{n}" + " filler" * 40 for n in TOPICS}
    with index_of(texts | {f"brief{n}": f"topic{n}" for n in TOPICS}) as index:
        yield index


def test_a_real_gain_is_saved_and_used(wordy):
    assert wordy.tune(QUERIES, QRELS, dry_run=True).gains
    assert wordy.search("topic1").ids[0] == "brief1"
    report = wordy.tune(QUERIES, QRELS, metric="mrr@10")
    assert (report.saved, report.default_score, report.held_out_score) == (True, 0.5, 1)
    assert report.settings == {"k1": 1.5, "b": 0.3}
    with salton.open(wordy.path) as reopened:
        assert reopened.search("topic1").ids[0] == "long1"
        assert reopened.search("topic1", b=0.75).ids[0] == "brief1"
        assert "tuned: k1=1.5, b=0.3" in str(reopened.evaluate(QUERIES, QRELS))
    assert wordy.tune(QUERIES, QRELS, metric="mrr@10") == report
    copy = TuningReport.from_dict(json.loads(json.dumps(report.to_dict(), allow_nan=False)))
    assert (copy, str(copy)) == (report, str(report))


def test_a_gain_on_two_queries_is_not_saved(wordy):
    qrels = {f"q{n}": [f"long{n}", *[f"brief{n}"] * (n > 1)] for n in TOPICS}
    report = wordy.tune(QUERIES, qrels, folds=20)
    assert report.gain["difference"] > 0
    assert (report.gains, report.saved, wordy.info()["learned"]) == (False, False, {})
    assert "could be chance" in str(report)


def test_labels_that_no_setting_explains_save_nothing():
    for seed in range(3):
        index, queries, _ = noisy_collection(60, seed)
        with index:
            found = index.search_many(queries.values(), mode="jaccard", k=8)
            qrels = {id: sorted(hits.ids)[:1] for id, hits in zip(queries, found, strict=True)}
            assert not index.tune(queries, qrels).saved


def test_a_given_setting_is_held_fixed(wordy):
    report = wordy.tune(QUERIES, QRELS, k1=1.1)
    assert (report.settings["k1"], report.tried) == (
        1.1,
        7 + 7,
    )  # values of b, and then of the title's weight
    later = wordy.tune(QUERIES, {f"q{n}": [f"brief{n}"] for n in TOPICS})
    assert not later.saved
    assert "an earlier tuning stay in force: k1=1.1" in str(later)


def test_hybrid_learns_to_trust_good_vectors(index):
    def axes(shift):
        return [[float(axis == n + shift) for axis in range(60)] for n in TOPICS]

    rows = [{"id": f"long{n}", "text": "unrelated"} for n in TOPICS]
    rows += [{"id": f"decoy{n}", "text": f"topic{n}"} for n in TOPICS]
    index.add(rows, own(axes(0) + axes(30)))
    report = index.tune(QUERIES, QRELS, vectors=own(axes(0)), fusion="rrf")
    assert (report.mode, report.saved, report.settings["fusion"]) == ("hybrid", True, "rrf")
    assert index.search("topic3", vector=own(axes(0)[3])).ids[0] == "long3"


def test_queries_are_embedded_once(monkeypatch):
    embedded, embed = [], Model.embed

    def recording(self, texts, role):
        embedded.extend(texts)
        return embed(self, texts, role)

    with salton.create() as index:
        index.sync(EXAMPLE)
        before = index.evaluate(EXAMPLE_QUERIES, EXAMPLE_QRELS, modes=["hybrid"])
        monkeypatch.setattr(Model, "embed", recording)
        report = index.tune(EXAMPLE_QUERIES, EXAMPLE_QRELS, k1=1.5, b=0.75)
    assert (len(embedded), report.tried >= 28) == (36, True)
    assert report.default_score == pytest.approx(before.systems["hybrid"]["ndcg@10"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"qrels": dict(list(QRELS.items())[:15])}, "needs 20 .* and has 15; label 5 more"),
        ({"qrels": dict.fromkeys(QRELS, "gone")}, "and has 0.* the index lacks: 'gone'"),
        ({"mode": "dense"}, "nothing to tune"),
        ({"rerank": True}, "does not apply"),
        ({"metric": "joy"}, "unknown metric"),
    ],
)
def test_refusals(wordy, changes, message):
    with pytest.raises(salton.InputError, match=message):
        wordy.tune(**{"queries": QUERIES, "qrels": QRELS} | changes)


def test_hybrid_learns_the_weights_of_its_parts(index):
    """Only the spelling of a code tells an answer from its decoy, which has more of the words."""
    names = [f"{a}{b}x" for a in "bcdfgh" for b in "aeiou"]
    rows = [{"id": f"long{n}", "text": f"{name} zq{n:03}abk"} for n, name in enumerate(names)]
    rows += [{"id": f"decoy{n}", "text": f"{name} {name} lamp"} for n, name in enumerate(names)]
    axes = np.eye(60)
    index.add(rows, own(axes))
    queries = {f"q{n}": f"{name} lamp q{n:03}a" for n, name in enumerate(names)}
    vectors, fixed = own(axes[30:] + 0.5 * axes[:30]), {"dense_weight": 0.5, "k1": 1.5, "b": 0.75}
    report = index.tune(queries, QRELS, vectors=vectors, feedback=1, **fixed)
    assert report.saved
    assert report.held_out_score > report.default_score + 0.3
    assert report.settings["part_weights"]["codes"] > 1
    assert index.search_many(queries.values(), vectors=vectors)[7].ids[0] == "long7"
    assert index.tune(queries, QRELS, vectors=vectors, feedback=1, **fixed) == report
