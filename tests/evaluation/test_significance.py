import numpy as np
import pytest
from helpers import index_of
from scipy import stats

from salton.evaluation import significance, student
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


def test_each_system_is_tested_against_the_one_named():
    ranks = {"base": [2, 3, 1, 4, 2, 3] * 5, "good": [1, 1, 1, 2, 3, 1] * 5}
    ranks["near"] = [1, *ranks["base"][1:]]
    runs = {
        name: {f"q{n}": [*"xyz"[: rank - 1], "R"] for n, rank in enumerate(own)}
        for name, own in ranks.items()
    }
    with index_of([]) as index:
        qrels = {query: ["R"] for query in runs["base"]}
        found = index.evaluate(None, qrels, runs=runs, metrics=["mrr"], against="base")
    good, near = found.comparisons
    test = stats.ttest_rel(1 / np.array(ranks["good"]), 1 / np.array(ranks["base"]))
    assert (good["against"], good["wins"], good["ties"], good["losses"]) == ("base", 20, 5, 5)
    assert (good["p"], good["corrected_p"]) == pytest.approx((test.pvalue, 2 * test.pvalue))
    assert good["interval"] == pytest.approx(list(test.confidence_interval()))
    assert (good["significant"], near["significant"]) == (True, False)


@pytest.mark.parametrize("freedom", [1, 2, 3, 7, 29, 300, 9999, 500_000])
def test_students_distribution_agrees_with_scipy(freedom):
    for t in (0, 1e-9, 0.3, 1, -1.7, 2.5, 8, 40, 1e6):
        expected = 2 * stats.t.sf(abs(t), freedom)
        assert student.two_sided_p(t, freedom) == pytest.approx(expected, rel=1e-8, abs=1e-300)
    assert student.critical_value(0.05, freedom) == pytest.approx(stats.t.isf(0.025, freedom), 1e-8)


@pytest.mark.parametrize(("count", "total"), [(0, 1), (1, 1), (0, 40), (3, 7), (999, 1000)])
def test_wilsons_interval_agrees_with_scipy(count, total):
    expected = stats.binomtest(count, total).proportion_ci(0.95, "wilson")
    assert significance.share_interval(count, total) == pytest.approx(list(expected), 1e-12)
