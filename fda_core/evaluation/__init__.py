"""Whether to believe a fit: folds, paths, permutations, intervals and the classical tables."""

from .alignment import matching_rotation
from .cross_validation import evaluate, usual_repeats
from .engine import CrossValidation
from .feature_tests import FeatureTests
from .folds import holdout
from .intervals import Estimate
from .panel_sizes import FeaturePath, feature_path
from .path import delta_path
from .permutation import permutation_test
from .scores import Evaluation
from .statistics import CanonicalAnalysis, axis_names

__all__ = [
    "CanonicalAnalysis",
    "CrossValidation",
    "Estimate",
    "Evaluation",
    "FeaturePath",
    "FeatureTests",
    "axis_names",
    "delta_path",
    "evaluate",
    "feature_path",
    "holdout",
    "matching_rotation",
    "permutation_test",
    "usual_repeats",
]
