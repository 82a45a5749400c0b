"""What `fit` and `predict` do with a folder or a pattern of files."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import click

from ..data.parts import Parts, is_many
from ..data.writing import as_csv, replacing
from ..errors import Refusal
from ..study import Study
from ..study.strays import far_warning
from .flags import PARSING, PREPROCESSING, ROLES, SETTINGS, Flags, flag
from .outputs import check_outputs, save
from .running import echo, progress, tell

SCHEDULER = Flags(flag("--scheduler", "Run on the Dask cluster at this address.", metavar="ADDRESS"))
_NEED_ALL_ROWS = (
    "report",
    "published",
    "cv",
    "permutations",
    "panel",
    "feature_table",
    "labels",
    "exclude_classes",
    "exclude_features",
    "add_features",
)


def is_large(name: str, values: Mapping[str, Any]) -> bool:
    return bool(values["scheduler"]) or is_many(name)


def fit_parts(name: str, method: str, out: Path | None, kept: bool | str, values: Mapping[str, Any]) -> None:
    if given := [*PREPROCESSING.given(values), *(option for option in _NEED_ALL_ROWS if values[option])]:
        names = {flag.name: flag.opts[0] for flag in click.get_current_context().command.params}
        flags = " and ".join(names[option] for option in given)
        raise Refusal(f"{flags} cannot be used on Dask, where no process holds all the rows. Use one file.")
    parts = Parts(name, PARSING.given(values))
    from ..study.large import LargeStudy  # It needs Dask, which `Parts` has found.

    check_outputs(*parts.files)
    roles = parts.roles(**ROLES.given(values))
    arguments = {option: values[option] for option in ("dimension", "test_size", "seed")} | SETTINGS.given(
        values
    )
    large = LargeStudy(parts, roles, method=method, **arguments)
    tell(roles.notes)
    with _cluster(values["scheduler"]):
        with progress(f"Fitting {large.study.method.title}"):
            echo("\n".join(large.held_out().lines("Held-out accuracy")))
        tell(large.notes)
        if out:
            with progress("Refitting on all labelled rows"):
                study = large.refitted()
            save(study, out, kept)


def predict_parts(study: Study, name: str, out: Path | None, values: Mapping[str, Any]) -> None:
    parts = Parts(name, PARSING.given(values))
    from ..study.large import Tally, classified

    check_outputs(*parts.files)
    count, confusions, far = 0, [], []
    target = replacing(out) if out else nullcontext(sys.stdout.buffer)
    with _cluster(values["scheduler"]), target as stream, progress("Classifying"):
        for result in classified(study, parts):
            # Doubts name the samples of one chunk, so those that are far are gathered instead.
            tell(
                [] if count else [note for note in result.notes if getattr(note, "kind", "") in ("", "units")]
            )
            far += result.table["sample"].iloc[result.far].tolist()
            stream.write(as_csv(result.table, is_first=not count))
            count += len(result.table)
            confusions += [] if result.confusion is None else [result.confusion]
    tell(far_warning(far))
    if out:
        echo(f"Wrote {count:,} predictions to {out}")
    if confusions:
        tally = Tally.of(confusions)
        table = ["Confusion, with true classes down:", tally.confusion.rename_axis(index=None).to_string()]
        echo("\n".join(tally.lines("Accuracy") + table), err=out is None)


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    client: Any = nullcontext()
    if address:
        from distributed import Client

        try:
            client = Client(address, timeout=10)
        except (OSError, ValueError) as error:
            raise Refusal(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            yield
        except ValueError as error:
            # Cells are parsed only now, inside Dask's tasks.
            if isinstance(error, Refusal) or not any(
                w in str(error) for w in ("convert", "parse", "tokeniz", "decode")
            ):
                raise
            raise Refusal(f"One of the files cannot be read as numbers: {error}") from error
