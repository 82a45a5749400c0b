"""What reading a folder of images costs, beside decoding them and nothing else."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from fda_core import read_dataset
from fda_core.comparison.verdict import duration

from .measuring import Table, measure_in_turns


def images(n_small: int = 10_000, n_photographs: int = 100) -> Table:
    yield ["Images", "From a folder", "From a zip", "Pillow alone"]
    for count, size, suffix in (n_small, (32, 32), "png"), (n_photographs, (4000, 3000), "jpg"):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch) / "images"
            paths = _write(folder, count, size, suffix)
            archive = shutil.make_archive(str(folder), "zip", folder)
            works = partial(read_dataset, folder), partial(read_dataset, archive), partial(_decode, paths)
            times = [duration(run.seconds) for run in measure_in_turns(works)]
            yield [f"{count:,} {suffix.upper()} files of {size[0]:,} × {size[1]:,}", *times]


def _write(folder: Path, count: int, size: tuple[int, int], suffix: str) -> list[Path]:
    """Coloured noise, enlarged so that it is as smooth as a photograph, in ten classes."""
    rng = np.random.default_rng(0)
    paths = [folder / f"class {i % 10}" / f"{i}.{suffix}" for i in range(count)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = rng.integers(256, size=(size[1] // 8, size[0] // 8, 3), dtype=np.uint8)
        Image.fromarray(noise).resize(size).save(path)
    return paths


def _decode(paths: list[Path]) -> None:
    for path in paths:
        with Image.open(path) as image:
            image.load()
