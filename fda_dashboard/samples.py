"""The built-in data sets, loaded once for all visitors."""

from fda_core import Dataset, load_sample
from fda_core.runtime import BUDGET, require_memory

from .work import memory, working


def sample(name: str, **arguments: int) -> Dataset:
    @BUDGET.claim()
    def load() -> Dataset:
        if name != "sparse":  # The data, its split and a working copy.
            cells = arguments.get("n_samples", 0) * arguments.get("n_features", 0)
            require_memory(3 * cells, "A sample of this size", "fewer rows or features")
        return load_sample(name, **arguments)

    with working("Loading the sample"):
        return memory().sample((name, *sorted(arguments.items())), load)
