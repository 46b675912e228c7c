"""The statistics, against SciPy and against simulation."""

import random

import pytest
from scipy import stats

from memvouch.rules import statistics


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 7, 30, 199, 2000])
@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
def test_critical_values_agree_with_scipy(confidence, freedom):
    assert statistics.t_critical(confidence, freedom) == pytest.approx(
        stats.t.ppf((1 + confidence) / 2, freedom)
    )


@pytest.mark.parametrize("size", [2, 5, 40])
def test_paired_intervals_agree_with_scipy(size):
    generator = random.Random(size)
    before, after = ([generator.random() for _ in range(size)] for _ in range(2))
    differences = [b - a for a, b in zip(before, after, strict=True)]
    expected = stats.ttest_rel(after, before).confidence_interval(0.95)
    assert statistics.mean_interval(differences, 0.95) == pytest.approx(tuple(expected))
    low, high = stats.ttest_1samp([*differences, 1, -1], 0).confidence_interval(0.95)
    assert statistics.rate_interval(differences, 0.95) == pytest.approx((max(low, -1), min(high, 1)))


@pytest.mark.parametrize(("some", "others"), [(0, 1), (6, 0), (5, 5), (3, 11), (40, 22), (900, 1000)])
def test_exact_tests_and_wilsons_interval_agree_with_scipy(some, others):
    expected = stats.binomtest(some, some + others)
    assert statistics.sign_test(some, others) == pytest.approx(expected.pvalue)
    assert statistics.wilson_interval(some, some + others, 0.95) == pytest.approx(
        tuple(expected.proportion_ci(0.95, "wilson")), abs=1e-12
    )
    fisher = stats.fisher_exact([[some, others], [4, 9]], alternative="greater")
    assert statistics.fisher_greater(some, some + others, 4, 13) == pytest.approx(fisher.pvalue)


def test_kappa_is_agreement_beyond_chance():
    observed, by_chance = (20 + 15) / 50, (25 / 50) * (30 / 50) + (25 / 50) * (20 / 50)
    assert statistics.kappa(20, 15, 5, 10) == pytest.approx((observed - by_chance) / (1 - by_chance))
    assert statistics.kappa(45, 0, 5, 0) == statistics.kappa(50, 0, 0, 0) == 0


@pytest.mark.parametrize("size", [5, 10, 30])
@pytest.mark.parametrize(("better", "worse"), [(0.1, 0.1), (0.5, 0.5), (0.3, 0.0), (0.7, 0.1), (0.95, 0.0)])
def test_the_interval_for_rates_covers_the_truth_even_with_few_cases(size, better, worse):
    """The coverage is exact: every possible sample, weighted by its probability."""
    covered = 0
    for gains in range(size + 1):
        for losses in range(size - gains + 1 if worse else 1):
            counts = [gains, losses, size - gains - losses]
            low, high = statistics.rate_interval([1] * gains + [-1] * losses + [0] * counts[2], 0.95)
            if low <= better - worse <= high:
                covered += stats.multinomial.pmf(counts, size, [better, worse, 1 - better - worse])
    assert covered >= 0.93
