"""The five scikit-learn estimators, and the table of methods built from them."""

from .base import BaseFDA
from .factorization import Factorization
from .kernel import KernelFDA, RandomFeatureFDA
from .linear import FDA, SketchedFDA, TwoStageFDA

__all__ = ["FDA", "BaseFDA", "Factorization", "KernelFDA", "RandomFeatureFDA", "SketchedFDA", "TwoStageFDA"]
