"""When two spellings are one class, or one level of a category."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from ..names import loosely, name_key, squeezed


def tidied(texts: Iterable[str]) -> np.ndarray:
    return np.array([unicodedata.normalize("NFC", " ".join(text.split())) for text in texts], object)


def merged(names: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each of `names`, which occur `sizes` times, in its usual spelling.

    Spacing and a closing full stop never matter. Case does, as in the genotypes Mm and mm, unless it is rare.
    """
    commonest: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for k in sorted(range(len(names)), key=lambda k: (-sizes[k], len(names[k].encode()))):
        totals[commonest.setdefault(squeezed(names[k]), names[k])] += sizes[k]
    leaders: dict[str, str] = {}
    usual = {}
    for name, size in totals.most_common():
        leader = leaders.setdefault(loosely(name), name)
        usual[name] = leader if _is_slip(size, totals[leader]) else name
    return np.array([usual[commonest[squeezed(name)]] for name in names], object)


def matched(names: Iterable[str], known: Collection[str]) -> np.ndarray:
    """Each of `names` as it is spelled among the `known` ones, if only one of these can be meant."""
    lookups = []
    for key in str, squeezed, name_key:
        counts = Counter(map(key, known))
        lookups.append((key, {key(name): name for name in known if counts[key(name)] == 1}))
    found = (next((to[key(name)] for key, to in lookups if key(name) in to), name) for name in names)
    return np.array(list(found), object)


def _is_slip(size: int, usual_size: int) -> bool:
    return size <= max(1, min(4, usual_size / 4), usual_size / 20)
