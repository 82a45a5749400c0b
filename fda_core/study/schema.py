"""Every field of a `.fisher` file, with its type, shape and range. A file passes this before it is used.

The sizes: n rows of p features, of which the model takes d, in c classes on q axes.
A kernel maps the d, or their projection to r, to m.
"""

from functools import partial

import numpy as np

from ..data import limits
from ..data.preprocessing import IMPUTATIONS, NORMALIZATIONS, SCALINGS, SELECTIONS
from ..estimators.methods import METHODS
from .fields import Array, Maybe, Named, Size, Where

FORMAT, VERSION = "fisher-lab study", 2

Numbers = partial(Array, "iuf")
Positive = partial(Numbers, low=float(np.finfo(float).smallest_subnormal))
Unsigned = partial(Numbers, low=0)
Values = partial(Numbers, low=-10 * limits.MAX_MAGNITUDE, high=10 * limits.MAX_MAGNITUDE)
Shares = partial(Numbers, low=0, high=1 + 1e-6)
Counts = partial(Array, "iu", low=0)
Labels = partial(Array, "biufUO", low=-np.inf, high=np.inf, has_gaps=True)
Rows = partial(
    Array, "biuf", low=-limits.MAX_MAGNITUDE, high=limits.MAX_MAGNITUDE, has_gaps=True, may_be_sparse=True
)


def _ascend(values: np.ndarray) -> bool:
    return bool(np.all(np.diff(np.ravel(values)) >= 0))


def _are_distinct(values: np.ndarray) -> bool:
    return 0 < len(np.unique(values)) == len(values)


def _are_positive_definite(matrices: np.ndarray) -> bool:
    return bool(np.all(np.linalg.eigvalsh(matrices) > 0))


DATA = {
    "X": Rows("n p"),
    "y": Labels("n"),
    "sample_names": Labels("n"),
    "texts": Maybe(Labels("n")),
    "groups": Maybe(Labels("n")),
    "is_test": Maybe(Array("b", "n")),
    "unknown_X": Maybe(Rows("unknown p")),
    "unknown_names": Maybe(Labels("unknown")),
    "unknown_texts": Maybe(Labels("unknown")),
    "name": str,
    "notes": [str],
    "feature_names": [str],
    "feature_columns": Maybe([str]),
    "label_column": Maybe(str),
    "id_column": Maybe(str),
    "group_column": Maybe(str),
    "image_shape": Maybe([Counts(low=1)]),
    "categories": Named([str]),
    "vocabularies": Maybe(Named([str])),
    "codes": Maybe(Named(Named(str))),
    "genotypes": Maybe([str]),
    "descriptions": Maybe(Named(str)),
    "reading": Named(object),
}

GAUSSIAN = {
    "mean": Values("modelled"),
    "deviation": Unsigned("modelled"),
    "loadings": Numbers("modelled factors", low=-1.001, high=1.001),
}

SPANS = Where([Where([Counts()], lambda span: len(span) == 2)], _ascend)

PREPROCESSOR = {
    "n_features": Size("p"),
    "impute": set(IMPUTATIONS),
    "log": bool,
    "tfidf": bool,
    "scaling": set(SCALINGS),
    "normalize": set(NORMALIZATIONS),
    "selection": set(SELECTIONS),
    "top_k": Maybe(Counts(low=1)),
    "categories": Maybe(SPANS),
    "words": Maybe(SPANS),
    "feature_names": Maybe([str]),
    "notes": [str],
    "selected": Where(Counts("selected", below="p"), _are_distinct),
    "fill": Values("p"),
    "reference": Maybe(Values("p")),
    "log_unit": Maybe(Positive("p")),
    "idf": Maybe(Unsigned("p", high=100)),
    "centre": Maybe(Values("p")),
    "scale": Maybe(Positive("p")),
    "limit": Maybe(Unsigned("p", high=np.finfo(float).max)),
    "gaussian": Maybe(GAUSSIAN),
}

RULE = {
    "temperature": Positive(),
    "cutoffs": Maybe(Where(float | np.ndarray, lambda values: np.isfinite(values).all())),
    "means": Maybe(Values("c q")),
    "priors": Maybe(Shares("c")),
    "variance": Maybe(Positive()),
    "covariances": Maybe(Numbers("c q q")),
    "points": Maybe(Values("voters q")),
    "codes": Maybe(Counts("voters", below="c")),
    "n_neighbors": Maybe(Counts(low=1)),
    "weights": Maybe(Unsigned("c")),
    "spare": Maybe(Unsigned()),
}

MODEL = {
    "estimator": str,
    "arguments": Named(object),
    "notes": [str],
    "note_kinds": Maybe([[str]]),
    "n_features_in": Size("d"),
    "classes": Labels("c"),
    "priors": Shares("c"),
    "centroids": Values("c q"),
    "eigenvalues": Shares("q"),
    "explained_variance_ratio": Shares("q"),
    "delta": Unsigned(),
    "gamma": Maybe(Unsigned(high=1e300)),
    "n_features": Maybe(Counts()),
    "sketch_size": Maybe(Counts()),
    "rank": Maybe(Counts()),
    "n_iter": Maybe(Counts()),
    "residuals": Maybe(Unsigned("steps")),
    "mean": Numbers("m"),
    "weights": Numbers("m q"),
    "origin": Maybe(Values("d")),
    "basis": Maybe(Values("d r")),
    "landmarks": Maybe(Values("m r", may_be_sparse=True)),
    "frequencies": Maybe(Numbers("r waves")),
    "phases": Maybe(Numbers("waves")),
    "rule": RULE,
}

TAIL = {
    "distances": Where(Unsigned("ranks"), _ascend),
    "chances": Positive("ranks", high=1),
    "excess": Positive(),
}

TYPICALITY = {
    "n_axes": Counts(),
    "centres": Values("c width"),
    "covariances": Where(Numbers("c width width"), _are_positive_definite),
    "near": TAIL,
    "off_axes": Maybe(TAIL),
    "off_scales": Positive("c"),
    "n_candidates": Maybe(Counts(low=1)),
    "gaussian": Maybe(GAUSSIAN),
}

PREDICTOR = {
    "n_samples": Counts(low=2),
    "preprocessor": PREPROCESSOR,
    "model": MODEL,
    "magnitudes": Maybe(Unsigned("2 needed")),
    "typicality": Maybe(TYPICALITY),
}

SPLIT = {
    "train": Counts("train", below="n"),
    "test": Counts("test", below="n"),
    "preprocessor": Maybe(PREPROCESSOR),
    "model": MODEL,
    "seconds": Maybe(Unsigned()),
    "anchor": Values("c axes"),
}

EVALUATION = {
    "classes": Labels("c"),
    "rows": Counts("scored", below="n"),
    "truth": Labels("scored"),
    "predictions": Labels("scored"),
    "probabilities": Shares("scored c"),
    "groups": Maybe(Labels("analysed")),
    "notes": [str],
    "is_cross_validated": bool | np.bool_,
    "repeat_accuracies": Shares("repeats"),
}

PERMUTATION_TEST = {
    "accuracy": Shares(),
    "permuted_accuracies": Shares("shuffles"),
    "measure": {None, "accuracy", "balanced accuracy"},
    "notes": [str],
}

SEARCH = {
    "titles": [str],
    "accuracy": Shares("tried"),
    "brier": Unsigned("tried"),
    "chosen": Counts(below="tried"),
}

FEATURE_PATH = {
    "n_features": Counts(low=1, high=limits.MAX_FEATURES),
    "sizes": Counts("sizes", low=1),
    "selections": Counts("folds largest", low=-1),
    "evaluations": [EVALUATION],
    "nested": Maybe(EVALUATION),
    "notes": [str],
}

ARGUMENTS = {  # The estimator checks its own, which stand beside these.
    "method": set(METHODS),
    "dimension": Maybe(Counts(low=1)),
    "seed": Counts(),
    "test_size": Maybe(Shares()),
    "keep_groups": bool,
    "preprocessing": Named(str | int | None),
    "leave_out": [str | int | float],
    "shuffle": bool,
}

Figure = partial(Numbers, low=0, has_gaps=True)
STATISTICS = {
    "box_m": {"m": Figure(), "chi2": Numbers(has_gaps=True), "df": Figure(), "p": Figure(), "reading": str},
    "moments": Numbers("2 d c", has_gaps=True),
    "functions": Maybe(Numbers("terms c", low=-np.inf, high=np.inf, has_gaps=True)),  # As a prior may be 0.
}

STUDY = {
    "format": {FORMAT},
    "version": Counts(low=1),
    "arguments": ARGUMENTS,
    "data": DATA,
    "predictor": PREDICTOR,
    "sensitivity": Maybe(Shares()),
    "statistics": Maybe(STATISTICS),
    "split": Maybe(SPLIT),
    "checks": Maybe(
        {
            "cross_validation": Maybe(EVALUATION),
            "permutation_test": Maybe(PERMUTATION_TEST),
            "feature_path": Maybe(FEATURE_PATH),
            "search": Maybe(Where(SEARCH, lambda search: len(search["titles"]) == len(search["brier"]))),
        }
    ),
}
