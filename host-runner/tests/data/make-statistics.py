"""Writes statistics.txt: reference values from SciPy and statsmodels."""

import numpy as np
import scipy
import statsmodels
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep


def joined(values: np.ndarray) -> str:
    return ",".join(f"{value:.12g}" for value in values)


def print_counts(k1: int, n1: int, k2: int, n2: int) -> None:
    rate = stats.binomtest(k1, n1).proportion_ci(method="exact")
    low, high = confint_proportions_2indep(k2, n2, k1, n1, method="newcomb", compare="diff")
    p = stats.fisher_exact([[k1, n1 - k1], [k2, n2 - k2]]).pvalue
    print(f"COUNTS a={k1},{n1} b={k2},{n2} want={joined(np.array([rate.low, rate.high, low, high, p]))}")


def print_ranks(a: np.ndarray, b: np.ndarray) -> None:
    exact = len(set(a) | set(b)) == len(a) + len(b) and max(len(a), len(b)) <= 50
    p = stats.mannwhitneyu(a, b, method="exact" if exact else "asymptotic").pvalue
    print(f"RANKS a={joined(a)} b={joined(b)} want={joined(np.array([np.median(a), p]))}")


random = np.random.default_rng(1)
print(f"# From make-statistics.py, with SciPy {scipy.__version__} and statsmodels {statsmodels.__version__}")
for counts in [(0, 1, 1, 1), (0, 30, 9, 30), (30, 30, 0, 30), (3, 20, 3, 20), (48, 80, 56, 70), (1, 10, 11, 14),
               (0, 40, 0, 40), (10, 200, 0, 200), (490, 1000, 545, 1000), (7, 13, 2, 90)]:
    print_counts(*counts)
for m, n, shift, digits in [(1, 1, 5, 6), (3, 4, 1, 6), (10, 10, 0, 6), (12, 30, 1, 6), (50, 50, 0.5, 6),
                            (20, 20, 1, 0), (70, 60, 0.3, 6), (8, 9, 9, 6)]:
    print_ranks(np.sort(random.normal(10, 1, m).round(digits)), np.sort(random.normal(10 + shift, 1, n).round(digits)))
for count in (1, 4, 9):
    ps = random.uniform(0, 0.3, count).round(4)
    print(f"HOLM a={joined(ps)} want={joined(multipletests(ps, method='holm')[1])}")
