"""What `fit` and `predict` do with a folder or a pattern of files."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import click

from ..data import Dataset
from ..data.dependence import with_groups
from ..data.parts import Parts, is_many
from ..data.writing import as_csv, replacing
from ..errors import Refusal
from ..evaluation.folds import with_duplicates
from ..numerics.copies import RARE, surplus
from ..study import Study, doubts
from .flags import PARSING, PREPROCESSING, ROLES, SETTINGS, Flags, asking_for_label, flag
from .outputs import check_outputs, echo_accuracy, echo_csv, save
from .running import echo, progress, tell

SCHEDULER = Flags(flag("--scheduler", "Run on the Dask cluster at this address.", metavar="ADDRESS"))
_ONE_TABLE_BYTES = 200e6
_NEED_ALL_ROWS = (
    *(
        "report",
        "feature_table",
        "explain",
        "published",
        "cv",
        "permutations",
        "panel",
        "top_k",
        "sensitivity",
    ),
    *("labels", "exclude_classes", "image_size", "colour"),
)


def is_large(name: str, values: Mapping[str, Any]) -> bool:
    return bool(values["scheduler"]) or is_many(name)


def fit_parts(name: str, method: str, out: Path | None, kept: bool | str, values: Mapping[str, Any]) -> bool:
    """False, with nothing done, if the folder is better read as one table."""
    parts = _parts(name, values)
    from ..study.large import LargeStudy  # It needs Dask, which `Parts` has found.

    with asking_for_label():
        sample = parts.sample(**ROLES.given(values))
    if not (values["no_groups"] or sample.group_column) and _are_dependent(sample):
        if Path(name).is_dir() and sum(file.stat().st_size for file in parts.files) <= _ONE_TABLE_BYTES:
            return False
        raise Refusal(
            "Many rows are copies or near copies of others, or follow each other in time, which would "
            "flatter the accuracy. On Dask, name their subject or session with --group, or accept that with "
            "--no-groups."
        )
    tell(sample.notes)
    large = LargeStudy(
        parts,
        sample,
        method=method,
        preprocessing=PREPROCESSING.given(values),
        keep_groups=not values["no_groups"],
        **{option: values[option] for option in ("dimension", "test_size", "seed")},
        **SETTINGS.given(values),
    )
    with _cluster(values["scheduler"]):
        with progress(f"Fitting {large.study.method.title}"):
            tally = large.held_out()
        echo(
            f"Held-out accuracy: {tally.headline}",
            f"Held-out rows: {tally.sizes.sum():,}",
            f"Baseline: {tally.baseline:.1%}",
        )
        tell(large.notes)
        if out:
            with progress("Refitting on all labelled rows"):
                study = large.refitted()
            save(study, out, kept)
    return True


def _are_dependent(sample: Dataset) -> bool:
    return bool(with_groups(sample)[1]) or surplus(with_duplicates(sample.X, None)[0]) > RARE


def predict_parts(study: Study, name: str, out: Path | None, values: Mapping[str, Any]) -> None:
    parts = _parts(name, values)
    from ..study.large import Tally, classified

    count, confusions, doubted, kinds = 0, [], Counter[str](), {"model", "far"}
    target = replacing(out) if out else nullcontext()
    with _cluster(values["scheduler"]), target as stream, progress("Classifying"):
        for result in classified(study, parts):
            # Each kind of note is given once. Those on single samples are left to the column of doubts.
            tell(note for note in result.notes if note.kind not in kinds)
            kinds |= {note.kind for note in result.notes}
            (stream.write if stream else echo_csv)(as_csv(result.table, is_first=not count))
            count, doubted = count + len(result.table), doubted + result.doubts
            if result.evaluation:
                confusions.append(result.confusion)
    tell([doubts.summary(count, doubted)])
    if out:
        echo(f"Wrote {count:,} predictions to {out}")
    if confusions:
        tally = Tally.of(confusions)
        echo_accuracy(tally.headline, tally.confusion, err=not out)


def _parts(name: str, values: Mapping[str, Any]) -> Parts:
    context = click.get_current_context()
    given = [f.opts[0] for f in context.command.params if f.name in _NEED_ALL_ROWS and context.params[f.name]]
    if context.params.get("method") == "best":
        given.append("--method best")
    if given:
        flags = " and ".join(given)
        raise Refusal(f"{flags} cannot be used on Dask, where no process holds all the rows. Use one file.")
    parts = Parts(name, PARSING.given(values))
    check_outputs(*parts.files)
    return parts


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
