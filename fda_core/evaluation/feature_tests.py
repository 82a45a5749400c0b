"""The features one at a time, and the classical table of a stepwise selection."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, sparse, stats

from ..data.statistics import column_moments, dense, means_by
from ..data.wording import counted
from ..diagnostics import Diagnostic
from ..numerics.labels import encoded
from ..numerics.rows import Matrix
from .covariances import ClassMoments
from .folds import numbered
from .statistics import raos_f

FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, eq=False)
class FeatureTests:
    """A test of each feature for a difference between the class means."""

    table: pd.DataFrame
    """Indexed by feature, in the order of the columns. `F`, `p` and `q` are NaN where there is no test."""
    classes: np.ndarray
    notes: list[Diagnostic]
    features: np.ndarray
    """For each row of the table, its column of X. A column of categories has that of its first level."""

    @property
    def n_discoveries(self) -> int:
        """How many features have q below 0.05."""
        return int(np.sum(self.table["q"] < FALSE_DISCOVERY_RATE))

    @property
    def order(self) -> np.ndarray:
        """The rows of the table, from the strongest evidence down."""
        return np.lexsort([-self.table["F"].to_numpy(), self.table["p"].to_numpy()])

    def ranked(self) -> pd.DataFrame:
        return self.table.iloc[self.order]

    def __repr__(self) -> str:
        return f"FeatureTests({self.n_discoveries:,} of {counted(len(self.table), 'feature')} at q < 0.05)"


def feature_tests(
    X: Matrix,
    y: np.ndarray,
    names: Sequence[str],
    groups: np.ndarray | None = None,
    levels: Matrix | None = None,
    categories: Mapping[str, tuple[int, int]] | None = None,
) -> FeatureTests:
    """ANOVA F, p and Benjamini-Hochberg q of each column, and for two classes the size of the difference.

    Parameters
    ----------
    X, y, names
        Rows without gaps, their classes, and the columns' names.
    groups
        The rows of one group and class are averaged into one observation. If most observations share
        their group with another class, the classes are compared within the groups.
    levels
        The values for the means and the fold change, if X holds their logarithms.
    categories
        Where the indicators of each column of categories start and stop in X. Such a column has one row,
        with Pearson's χ² test of its levels against the classes. Its F is χ² over the degrees of freedom.
    """
    classes, codes = encoded(y)
    levels, blocks, notes = X if levels is None else levels, None, []
    if groups is not None:
        cells, members = np.unique(numbered(groups) * len(classes) + codes, return_inverse=True)
        X, levels = means_by(X, members), means_by(levels, members)
        owners, codes = np.divmod(cells, len(classes))
        if len(cells) < len(y):
            text = f"Replicates were averaged: {len(y):,} rows count as {len(cells):,} observations."
            notes.append(Diagnostic(text, "replicates"))
        if np.mean(np.bincount(owners)[owners] > 1) > 0.5:
            blocks = owners
            text = "Groups hold several classes, so the classes are compared within each group."
            notes.append(Diagnostic(text, "paired"))

    variance, index = column_moments(X)[1], np.array(names, object)
    F, p = _one_way(X, codes) if blocks is None else _within_blocks(X, codes, blocks)
    table = pd.DataFrame({"F": F, "p": p, "q": np.nan})
    table.loc[(variance == 0) | np.isnan(p)] = np.nan
    if len(classes) == 2:
        table = table.assign(**_effects(X, levels, codes, classes, variance))
    for name, (start, stop) in (categories or {}).items():
        table.iloc[start], index[start] = np.nan, name
        table.iloc[start, :2] = _association(dense(X[:, start:stop]), codes, blocks)
    features = first_features(X.shape[1], (categories or {}).values())
    table = table.iloc[features].set_axis(pd.Index(index[features].tolist(), name="feature"))
    if (is_tested := table["p"].notna()).any():
        table.loc[is_tested, "q"] = stats.false_discovery_control(table["p"][is_tested])
    else:
        notes.append(Diagnostic("There are too few independent observations to test anything.", "untested"))
    if categories:
        notes.append(Diagnostic("A column of categories is tested as a whole, by χ².", "categories"))
    return FeatureTests(table, classes, notes, features)


def first_features(n_features: int, categories: Iterable[tuple[int, int]]) -> np.ndarray:
    """Where each column starts in X, if the indicators within each of these spans count as one."""
    return np.delete(np.arange(n_features), [j for start, stop in categories for j in range(start + 1, stop)])


def _one_way(X: Matrix, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    moments, c = ClassMoments(X, codes), codes.max() + 1
    return _f_test(moments.between, moments.within, c - 1, len(codes) - c)


def _within_blocks(X: Matrix, codes: np.ndarray, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class effect in an additive two-way ANOVA. With two classes, that is the paired t test."""
    contrasts = _basis(np.eye(codes.max() + 1)[codes], blocks)
    residuals = X - means_by(X, blocks)[blocks]
    total = len(codes) * column_moments(residuals)[1]
    explained = np.sum((residuals.T @ contrasts) ** 2, axis=1)
    rest = np.where(total > 1e-20 * column_moments(X)[1], np.maximum(total - explained, 0), np.nan)
    return _f_test(explained, rest, contrasts.shape[1], len(codes) - (blocks.max() + 1) - contrasts.shape[1])


def _association(indicators: np.ndarray, codes: np.ndarray, blocks: np.ndarray | None) -> tuple[float, float]:
    """χ² is n times the sum of the squared canonical correlations of the levels and the classes."""
    count = len(codes) if blocks is None else len(codes) - blocks.max() - 1
    blocks = np.zeros(len(codes), int) if blocks is None else blocks
    levels, classes = (_basis(Z, blocks) for Z in (indicators, np.eye(codes.max() + 1)[codes]))
    if not (df := levels.shape[1] * classes.shape[1]) or count <= classes.shape[1] + 1:
        return np.nan, np.nan
    chi2 = count * np.sum((levels.T @ classes) ** 2)
    return chi2 / df, stats.chi2.sf(chi2, df)


def _basis(indicators: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """An orthonormal one, of what is left of them within the blocks."""
    U, lengths, _ = linalg.svd(indicators - means_by(indicators, blocks)[blocks], full_matrices=False)
    return U[:, lengths > 1e-5]


def _f_test(explained: np.ndarray, rest: np.ndarray, df1: int, df2: int) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(divide="ignore", invalid="ignore"):
        F = explained / rest * df2 / df1
    return F, stats.f.sf(F, df1, df2)


def _effects(
    X: Matrix, levels: Matrix, codes: np.ndarray, classes: np.ndarray, variance: np.ndarray
) -> dict[str, np.ndarray]:
    """Of the second class against the first."""
    tested, (first, second) = (dense(means_by(Z, codes)) for Z in (X, levels))
    n, difference = len(codes), tested[1] - tested[0]
    within = np.maximum(variance - codes.var() * difference**2, 0) * n / max(n - 2, 1)
    effects = {f"mean of {classes[0]}": first, f"mean of {classes[1]}": second}
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.where((first > 0) & (second > 0), second / first, np.nan)
        # Where most means are negative the values are already logarithms, or centred, and have no ratio.
        if np.mean((first >= 0) & (second >= 0)) > 0.6:
            effects |= {"fold change": ratio, "log2 fold change": np.log2(ratio)}
        effects["Cohen's d"] = np.where(variance > 0, difference / np.sqrt(within), np.nan)
    return {"AUC": _wins(X, codes == 1) / np.prod(np.bincount(codes))} | effects


def _wins(X: Matrix, is_second: np.ndarray) -> np.ndarray:
    """Mann and Whitney's U of each column."""
    if isinstance(X, np.ndarray):
        return stats.mannwhitneyu(X[is_second], X[~is_second], method="asymptotic").statistic
    # Rank the stored values alone, then make room for the zeros, which all tie.
    (n, p), m, (rows, columns, values) = X.shape, is_second.sum(), sparse.find(X)
    zeros, negatives = n - np.bincount(columns, minlength=p), np.bincount(columns, values < 0, p)
    ranks = pd.Series(values).groupby(columns).rank().to_numpy() + zeros[columns] * (values > 0)
    of_zeros = (m - np.bincount(columns, is_second[rows], p)) * (negatives + (zeros + 1) / 2)
    return np.bincount(columns, ranks * is_second[rows], p) + of_zeros - m * (m + 1) / 2


def entry_table(
    X: Matrix, y: np.ndarray, names: Sequence[str], steps: np.ndarray | None = None
) -> pd.DataFrame:
    """Wilks' Λ after each step of a selection, and the F to enter at it, as SPSS and SAS give them.

    They describe the rows that chose these columns, so they have no p-values. They are NaN from the step
    at which the within-class scatter becomes singular.

    Parameters
    ----------
    X, y
        The rows, with k columns in order of entry, and their classes.
    names : list of str
        One for each step.
    steps : array of shape (k,), optional
        The step of each column, from 0, where the indicators of a category enter together.
    """
    X, codes = dense(X).astype(float), encoded(y)[1]
    (n, k), c = X.shape, codes.max() + 1
    total, within = X - X.mean(axis=0), X - means_by(X, codes)[codes]
    negligible, ratios, is_new = 1e-12 * np.sum(total**2, axis=0), np.ones(k), np.zeros(k, bool)
    for j in range(k):  # Gram and Schmidt's process, which can pass over a column that adds nothing.
        if (whole := total[:, j] @ total[:, j]) <= negligible[j]:
            continue
        if (left := within[:, j] @ within[:, j]) <= negligible[j]:
            ratios[j:] = np.nan
            break
        ratios[j], is_new[j] = left / whole, True
        for Z, length in (total, whole), (within, left):
            Z[:, j + 1 :] -= np.outer(Z[:, j], Z[:, j] @ Z[:, j + 1 :] / length)
    steps = np.arange(k) if steps is None else steps
    partial, added = np.exp(np.bincount(steps, np.log(ratios))), np.bincount(steps, is_new)
    multiplier = n - 1 - (added.cumsum() - added) - (added + c) / 2
    F = raos_f(partial, np.where(added > 0, added, np.nan), c - 1, multiplier)[0]
    columns = {"feature": list(names), "Wilks' Λ": np.cumprod(partial), "F to enter": F}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(partial) + 1, name="step"))
