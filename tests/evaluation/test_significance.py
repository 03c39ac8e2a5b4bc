import numpy as np
import pytest
from helpers import index_of
from scipy import stats

from salton.evaluation.significance import holm, mean_interval, paired_difference


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


def test_intervals_cover_the_true_mean():
    samples = np.random.default_rng(0).beta(0.5, 0.5, (400, 40))
    covered = [low <= 0.5 <= high for low, high in map(mean_interval, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_equal_scores_claim_no_certainty():
    assert mean_interval(np.ones(10)) == pytest.approx([0.6915, 1], abs=1e-4)
    assert mean_interval(np.ones(1)) == pytest.approx([0.025, 1])
    assert paired_difference(np.ones(3), np.zeros(3))["p"] == 0.25
    assert paired_difference(np.ones(3), np.ones(3))["p"] == 1


def test_each_system_is_tested_against_the_first():
    ranks = {"base": [2, 3, 1, 4, 2, 3] * 5, "good": [1, 1, 1, 2, 3, 1] * 5}
    ranks["near"] = [1, *ranks["base"][1:]]
    runs = {
        name: {f"q{n}": [*"xyz"[: rank - 1], "R"] for n, rank in enumerate(own)}
        for name, own in ranks.items()
    }
    with index_of([]) as index:
        qrels = {query: ["R"] for query in runs["base"]}
        good, near = index.evaluate(None, qrels, runs=runs, metrics=["mrr"]).comparisons
    test = stats.ttest_rel(1 / np.array(ranks["good"]), 1 / np.array(ranks["base"]))
    assert (good["against"], good["wins"], good["ties"], good["losses"]) == ("base", 20, 5, 5)
    assert (good["p"], good["corrected_p"]) == pytest.approx((test.pvalue, 2 * test.pvalue))
    assert good["interval"] == pytest.approx(list(test.confidence_interval()))
    assert (good["significant"], near["significant"]) == (True, False)
