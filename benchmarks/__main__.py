"""Prints the tables of docs/performance.md."""

import argparse
import os
import platform
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

from . import (
    browser,
    calibration,
    classroom,
    cluster,
    coverage,
    defaults,
    growth,
    images,
    kernels,
    new_samples,
    peers,
    reading,
    selection,
    tables,
    validation,
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help="the sections of docs/performance.md to run; default all")
    parser.add_argument(
        "--fashion",
        type=Path,
        default=Path("/usr/share/datasets/fashion-mnist"),
        help="the folder of Fashion-MNIST's four .gz files, as Debian's dataset-fashion-mnist installs them",
    )
    parser.add_argument(
        "--r8", type=Path, help="Reuters R8 as libsvm word counts; without it, simulated text"
    )
    parser.add_argument("--tables", type=Path, help="a folder of CSV files whose label is `class`")
    parser.add_argument(
        "--others", type=Path, help="a folder with usps.npz and pendigits.npz, for the kernels"
    )
    parser.add_argument("--svm", action="store_true", help="also fit the SVM to Fashion-MNIST, for minutes")
    options = parser.parse_args()
    parts = {
        "tables": lambda: tables.tables(options.tables),
        "kernels": lambda: kernels.kernels(options.fashion, options.others, options.svm),
        "kernel-growth": lambda: kernels.kernel_growth(options.fashion),
        "defaults": lambda: defaults.defaults(options.fashion),
        "fits": lambda: peers.fits(options.fashion, options.r8),
        "validation": lambda: peers.validation(options.fashion),
        "groups": validation.groups,
        "growth": growth.growth,
        "reading": reading.reading,
        "images": images.images,
        "scaling": new_samples.scaling,
        "predicting": new_samples.predicting,
        "new-files": reading.new_samples,
        "incomplete": new_samples.incomplete,
        "typicality": new_samples.typicality,
        "selection": selection.selection,
        "calibration": calibration.calibration,
        "coverage": coverage.intervals,
        "chance": coverage.findings,
        "browser": browser.browser,
        "class": classroom.classroom,
        "dask": cluster.cluster,
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part named {', '.join(unknown)}. Choose from {', '.join(parts)}")

    processors = {pool.get("architecture") for pool in threadpool_info()} - {None}
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn", "streamlit")
    )
    print(f"{os.cpu_count()} cores, BLAS for {processors}, Python {platform.python_version()}, {libraries}")
    for name in options.parts or parts:
        print(f"\n## {name.title()}\n")
        for i, cells in enumerate(parts[name]()):
            print(f"| {' | '.join(cells)} |", flush=True)
            if i == 0:
                print(f"{'|---' * len(cells)}|")


if __name__ == "__main__":
    main()
