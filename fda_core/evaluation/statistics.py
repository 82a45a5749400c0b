"""The tables of a classical canonical discriminant analysis, for a fitted model and its training rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.spatial.distance import cdist

from ..data.statistics import means_by
from ..errors import Refusal
from ..estimators import FDA, BaseFDA
from ..numerics.rows import Matrix
from ..numerics.rules import LinearRule
from ..runtime.lazy import lazy
from .covariances import BoxM, ClassMoments
from .scores import positions

R_EIGENVALUE = "μ = λ/(1 − λ), R's eigenvalue"


def axis_names(count: int) -> list[str]:
    return [f"LD{i + 1}" for i in range(count)]


def raos_f(wilks: np.ndarray, p: np.ndarray, q: ArrayLike, m: ArrayLike) -> tuple[np.ndarray, ...]:
    """F and its degrees of freedom, for Wilks' Λ of p features and q contrasts, and Bartlett's factor m."""
    df1, squares = p * q, p**2 + np.square(q)
    s = np.sqrt(np.divide(df1**2 - 4, squares - 5, out=np.ones(len(p)), where=squares > 5))
    df2 = s * m - df1 / 2 + 1
    return (wilks ** (-1 / s) - 1) * df2 / df1, df1, df2


class CanonicalAnalysis:
    """Eigenvalues, tests, coefficients and distances, in the units of the file.

    Parameters
    ----------
    model, X, y, feature_names
        A fitted estimator, and the n × p rows that it was fitted to.
    units : (centre, scale), arrays of shape (p,), optional
        How X was scaled: the file holds `X * scale + centre`.
    is_selected : bool
        Whether the labels were used to choose or make the features of X.
    is_grouped : bool
        Whether rows belong to subjects or batches, or are copies of each other.
    """

    def __init__(
        self,
        model: BaseFDA,
        X: Matrix,
        y: np.ndarray,
        feature_names: Sequence[str],
        units: tuple[ArrayLike, ArrayLike] | None = None,
        *,
        is_selected: bool = False,
        is_grouped: bool = False,
    ) -> None:
        self.model, self.is_selected, self.is_grouped = model, is_selected, is_grouped
        self.n, self.p = X.shape
        self.n_classes, self.is_linear = len(model.classes_), hasattr(model, "scalings_")
        self._X, self._moments = X, ClassMoments(X, positions(model.classes_, y))
        self._centre, self._scale = (np.broadcast_to(part, self.p) for part in units or (0.0, 1.0))
        self._features = pd.Index(feature_names, name="feature")
        self._classes = pd.Index(model.classes_, name="class")
        self._axes = pd.Index(axis_names(len(model.eigenvalues_)), name="axis")

    def tables(self) -> dict[str, pd.DataFrame]:
        """All the tables that this model has, by their titles."""
        tables = {"Eigenvalues": self.eigenvalues(), "Wilks' Λ": self.wilks()}
        if not np.isnan(self.box_m.m):
            tables["Box's M"] = self.box_m.table()
        tables |= {"Group means": self.group_means(), "Group standard deviations": self.group_deviations()}
        if self.is_linear:
            tables["Coefficients"] = self.coefficients()
            tables["Standardized coefficients"] = self.standardized_coefficients()
        tables["Structure coefficients"] = self.structure_coefficients()
        if self.has_straight_boundaries:
            tables["Classification functions"] = self.classification_functions
        return tables | {"Centroids": self.centroids(), "Squared Mahalanobis distances": self.mahalanobis()}

    def eigenvalues(self) -> pd.DataFrame:
        """R's candisc prints λ as CanRsq and μ as Eigenvalue. MASS::lda's svd is √(μ (n − c)/(c − 1))."""
        values, shares = self.model.eigenvalues_, self.model.explained_variance_ratio_
        with np.errstate(divide="ignore"):
            columns = {"λ": values, R_EIGENVALUE: values / (1 - values)}
        columns |= {"canonical correlation": np.sqrt(values), "share": shares, "cumulative": shares.cumsum()}
        return pd.DataFrame(columns, self._axes)

    def why_no_p_values(self) -> str | None:
        """The reason that the classical tests do not hold for this fit, if there is one."""
        if self.is_selected:
            return "the features were chosen by looking at the labels"
        if self.is_grouped:
            return "the rows are grouped, and so not independent"
        if not self.is_linear:
            return "this is a kernel method"
        if not isinstance(self.model, FDA):
            return "the axes come from a randomized or reduced problem"
        if self.model.delta_ > 0:
            return "δ is above 0"
        if not np.isclose(self.model.explained_variance_ratio_.sum(), 1):
            return "some axes were left out"
        if self.model.eigenvalues_[0] == 1 or self.n - self.n_classes < self.p:
            return "the within-class scatter is singular"
        if self._moments.independent is None:
            return "the rank of so large a scatter matrix is not known"
        return None

    def wilks(self) -> pd.DataFrame:
        """Row k tests that axis k and all later ones carry nothing. The tests appear only where they hold."""
        wilks = np.cumprod((1 - self.model.eigenvalues_)[::-1])[::-1]
        table = pd.DataFrame({"Wilks' Λ": wilks}, self._axes)
        if self.why_no_p_values() or (columns := self._moments.independent) is None:
            return table
        earlier = np.arange(len(wilks))
        rank = len(columns)  # A column that others determine adds nothing to test.
        p, q = rank - earlier, self.n_classes - 1 - earlier
        m = self.n - 1 - (rank + self.n_classes) / 2
        (F, df1, df2), chi2 = raos_f(wilks, p, q, m), -m * np.log(wilks)
        tests = {"Rao's F": F, "df1": df1, "df2": df2, "p (F)": stats.f.sf(F, df1, df2)}
        return table.assign(**tests, **{"Bartlett's χ²": chi2, "p (χ²)": stats.chi2.sf(chi2, df1)})

    @lazy
    def box_m(self) -> BoxM:
        """Box's test that all classes have the same covariance, as `m`, `chi2`, `df`, `p` and `reading`."""
        return self._moments.box_m(self.is_grouped)

    def group_means(self) -> pd.DataFrame:
        """A row for each feature, and a column for each class."""
        return pd.DataFrame(
            (self._moments.means * self._scale + self._centre).T, self._features, self._classes
        )

    def group_deviations(self) -> pd.DataFrame:
        """Standard deviations, laid out as `group_means`. NaN for a class of one row."""
        counts = self._moments.counts[:, None]
        variances = self._moments.squares / np.where(counts > 1, counts - 1, np.nan)
        return pd.DataFrame((np.sqrt(variances) * self._scale).T, self._features, self._classes)

    def coefficients(self) -> pd.DataFrame:
        """The weights of the features on each axis. Only linear methods have them."""
        return self._weights(1 / self._scale)

    def standardized_coefficients(self) -> pd.DataFrame:
        """The weights on features scaled to unit pooled within-class variance."""
        return self._weights(np.sqrt(self._moments.within / max(self.n - self.n_classes, 1)))

    def structure_coefficients(self) -> pd.DataFrame:
        """Pooled within-class correlations of features and scores. NaN where either has no such spread."""
        residuals = self._scores - means_by(self._scores, self._moments.codes)[self._moments.codes]
        return self._correlations(residuals * (self.model.eigenvalues_ < 1), self._moments.within)

    def correlations(self) -> pd.DataFrame:
        """Total correlations of features and scores."""
        return self._correlations(self._scores - self._scores.mean(axis=0), self._moments.total).fillna(0)

    def drivers(self) -> pd.DataFrame:
        """How far one standard deviation of a feature moves the score. For kernels, the correlations."""
        if not self.is_linear:
            return self.correlations()
        return self._weights(np.sqrt(self._moments.total / (self.n - 1)))

    @property
    def has_straight_boundaries(self) -> bool:
        return self.is_linear and self.model.classifier == "linear"

    @lazy
    def classification_functions(self) -> pd.DataFrame:
        """A column for each class, a row for each feature, and the constant last.

        Multiply a sample's values by a column, and add the constant. The largest result names the class
        that the model predicts. At δ = 0 these are Fisher's functions, as SPSS and SAS print them.
        """
        if not self.has_straight_boundaries:
            raise Refusal("Only a linear method with the linear classifier has classification functions.")
        rule = cast(LinearRule, self.model.rule_)
        slopes = rule.slopes @ self.model.scalings_.T
        functions = np.column_stack([slopes, rule.offsets - slopes @ self.model.mean_])
        # A function that is added to every class changes no prediction. This one gives the textbook's form.
        if (textbook := self._moments.fisher_functions(-self._centre / self._scale)) is not None:
            k = self.model.priors_.argmax()
            functions += textbook[k] - functions[k]
            functions[:, -1] += np.log(self.model.priors_[k])
        functions[:, -1] += rule.cutoffs
        weights = functions[:, :-1] / self._scale
        functions = np.column_stack([weights, functions[:, -1] - weights @ self._centre])
        return pd.DataFrame(
            functions.T, pd.Index([*self._features, "constant"], name="feature"), self._classes
        )

    def centroids(self) -> pd.DataFrame:
        return pd.DataFrame(self.model.centroids_, self._classes, self._axes)

    def mahalanobis(self) -> pd.DataFrame:
        """Squared distances between the class means."""
        centroids = self.model.centroids_
        return pd.DataFrame(cdist(centroids, centroids, "sqeuclidean"), self._classes, self._classes)

    @lazy
    def _scores(self) -> np.ndarray:
        return np.asarray(self.model.transform(self._X))

    def _weights(self, factors: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(self.model.scalings_ * factors[:, None], self._features, self._axes)

    def _correlations(self, centred_scores: np.ndarray, feature_squares: np.ndarray) -> pd.DataFrame:
        scale = np.sqrt(np.outer(feature_squares, np.sum(centred_scores**2, axis=0)))
        correlations = self._moments.rows.transposed_times(centred_scores) / np.where(
            scale > 0, scale, np.nan
        )
        return pd.DataFrame(correlations.clip(-1, 1), self._features, self._axes)
