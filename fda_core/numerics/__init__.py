"""The mathematics, on plain arrays. Every scatter matrix here is divided by n."""

from .feature_maps import Fourier
from .kernels import Kernel, KernelColumns
from .rows import dense
from .sketches import SKETCHES

__all__ = ["SKETCHES", "Fourier", "Kernel", "KernelColumns", "dense"]
