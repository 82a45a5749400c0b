"""The five scikit-learn estimators, and the table of methods built from them."""

from .base import BaseFDA
from .factorization import Factorization
from .kernel import KernelFDA, RandomFeatureFDA
from .linear import FDA, SketchedFDA, TwoStageFDA
from .methods import LADDER, METHODS, Size, suited
from .options import KERNEL_TITLES, Option, log_steps
from .stored import kept_rows

__all__ = [
    "FDA",
    "KERNEL_TITLES",
    "LADDER",
    "METHODS",
    "BaseFDA",
    "Factorization",
    "KernelFDA",
    "Option",
    "RandomFeatureFDA",
    "Size",
    "SketchedFDA",
    "TwoStageFDA",
    "kept_rows",
    "log_steps",
    "suited",
]
