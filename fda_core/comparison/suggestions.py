"""Which methods and peers are worth comparing on data of a given shape."""

from ..estimators.methods import METHODS, Size
from ..numerics.sizing import first_size
from .peers import PEERS, peer_seconds

_EXACT_KERNEL_ROWS = 3000
_LEAST_SKETCHED_CELLS = 1e6
_PEER_SECONDS = 10


def suggested(size: Size) -> list[str]:
    """Their keys: approximations where the exact fits are slow, and the peers that are quick enough."""
    keys = []
    if size.stored >= _LEAST_SKETCHED_CELLS and first_size(size) < max(size.n, size.p):
        keys.append("sketched")
    if size.n > _EXACT_KERNEL_ROWS and size.n > size.p:
        keys += ["random-features", "nystroem"]
    elif METHODS["kernel"].seconds(size) < _PEER_SECONDS:
        keys.append("kernel")
    peers = ["logistic", "svm", "knn", "forest"]
    if size.n < 5 * size.p and size.stored == size.n * size.p:
        peers.insert(0, "sklearn-shrinkage")
    seconds = {key: peer_seconds(PEERS[key], size) for key in peers}
    return keys + [key for key in peers if seconds[key] <= max(_PEER_SECONDS, min(seconds.values()))]
