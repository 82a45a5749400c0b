"""Saved studies, and seeded ways to damage them."""

import io
import json
import zipfile

import numpy as np

VALUES = [
    None,
    -1,
    0,
    1,
    1.5,
    1e9,
    10**30,
    float("nan"),
    "x",
    "",
    [],
    [-1],
    ["x"],
    {},
    True,
    {"$objects": [1]},
]


def saved(study, data=True):
    study.save(file := io.BytesIO(), data)
    return file.getvalue()


def rewritten(content, change):
    """`change` edits the JSON in place, in which each array stands for itself."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:

        def decoded(node):
            return np.load(io.BytesIO(archive.read(node["$array"]))) if "$array" in node else node

        tree = json.loads(archive.read("study.json"), object_hook=decoded)
    change(tree)
    arrays = []

    def encoded(array):
        arrays.append(array)
        return {"$array": f"{len(arrays)}.npy"}

    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("study.json", json.dumps(tree, default=encoded))
        for number, array in enumerate(arrays, 1):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array)
    return file


def places(tree):
    """Every container with each of its keys, but only the first few of a list."""
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 4)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def damaged(content, seed):
    """A file with one fault, and the words for it."""
    rng, words = np.random.default_rng(seed), []

    def pick(options):
        return options[rng.integers(len(options))]

    def change(tree):
        wants_array = rng.random() < 0.5
        parent, key = pick(
            [(p, k) for p, k in places(tree) if isinstance(p[k], np.ndarray) or not wants_array]
        )
        if wants_array:
            parent[key] = pick(_variants(parent[key], rng))
        elif rng.random() < 0.15:
            return words.append(f"without {key}: {str(parent.pop(key))[:40]}")
        else:
            parent[key] = pick(VALUES)
        return words.append(f"{key} = {parent[key]!r:.200}")

    if seed % 10:
        return rewritten(content, change), words[0]
    raw, place = bytearray(content), rng.integers(len(content))
    raw[place] ^= 1 << rng.integers(8)
    return io.BytesIO(pick([raw, raw[:place]])), f"byte {place}"


def _variants(array, rng):
    flat = array.ravel()
    variants = [flat[:-1], flat[:0], array[None], array.T, array.astype(str), np.zeros_like(array)]
    variants.append(rng.permutation(flat).reshape(array.shape))
    if array.dtype.kind in "iuf" and array.size:
        odd = [-1, 0, 2**30] if array.dtype.kind != "f" else [-1, 0, 1e30, np.finfo(array.dtype).max, np.nan]
        for value in odd:
            variants.append(edited := array.copy())
            edited.flat[rng.choice([0, -1, rng.integers(array.size)])] = np.array(value).astype(array.dtype)
        with np.errstate(all="ignore"):
            variants += [-array, *(array.astype(kind) for kind in (bool, "i1", "u8", "f2", ">f8", "g"))]
    return variants
