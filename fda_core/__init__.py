"""Fisher discriminant analysis, exact and randomized, for scikit-learn."""

from .comparison import compare, comparison_table
from .data import Dataset, Preprocessor, load_sample, read_dataset
from .diagnostics import Diagnostic
from .errors import Refusal
from .estimators import FDA, KernelFDA, RandomFeatureFDA, SketchedFDA, TwoStageFDA
from .evaluation import delta_path, evaluate, feature_path, holdout, permutation_test
from .study import Study

__all__ = [
    "FDA",
    "Dataset",
    "Diagnostic",
    "KernelFDA",
    "Preprocessor",
    "RandomFeatureFDA",
    "Refusal",
    "SketchedFDA",
    "Study",
    "TwoStageFDA",
    "compare",
    "comparison_table",
    "delta_path",
    "evaluate",
    "feature_path",
    "holdout",
    "load_sample",
    "permutation_test",
    "read_dataset",
]
