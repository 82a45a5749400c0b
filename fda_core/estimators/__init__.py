"""The five scikit-learn estimators, and the table of methods built from them."""

from .base import BaseFDA
from .factorization import Factorization
from .kernel import KernelFDA
from .linear import FDA
from .methods import LADDER, METHODS, Size, suited
from .options import KERNEL_TITLES, Option, log_steps
from .random_features import RandomFeatureFDA
from .sketched import SketchedFDA
from .stored import kept_rows
from .two_stage import TwoStageFDA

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
