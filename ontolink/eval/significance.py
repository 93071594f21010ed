"""The statistical tests of the studies. A test that the data cannot support gives None, never NaN."""

from collections.abc import Sequence

import numpy as np

Test = dict[str, float | None]


def correlation(points: Sequence[tuple[float, float]]) -> Test:
    """Pearson's r."""
    columns = np.array(points, dtype=float).reshape(-1, 2).T
    if len(points) < 3 or not np.ptp(columns, axis=1).all():
        return {"r": None, "p_value": None}
    from scipy import stats

    r, p_value = stats.pearsonr(*columns)
    return {"r": float(r), "p_value": float(p_value)}


def paired_t(before: Sequence[float], after: Sequence[float]) -> Test:
    """The paired t-test, with Cohen's d of the differences."""
    differences = np.array(after, dtype=float) - np.array(before, dtype=float)
    if len(set(differences)) < 2:
        return {"t": None, "p_value": None, "d": None}
    from scipy import stats

    t, p_value = stats.ttest_1samp(differences, 0)
    return {"t": float(t), "p_value": float(p_value), "d": float(differences.mean() / differences.std(ddof=1))}


def chi_square(table: Sequence[Sequence[int]]) -> Test:
    """The test of independence, without empty rows and columns. A 2 x 2 table gets Yates's correction."""
    counts = np.array(table)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return {"chi2": None, "df": None, "p_value": None}
    from scipy import stats

    chi2, p_value, df, _ = stats.chi2_contingency(counts)
    return {"chi2": float(chi2), "df": int(df), "p_value": float(p_value)}
