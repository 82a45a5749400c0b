"""The files that a command writes, and what they may replace. All is decided before any work is done."""

import re
from pathlib import Path
from typing import Any

import click
import pandas as pd

from ..errors import Refusal
from ..study import Study
from ..study.saved import refuse_kept_rows
from .running import echo, printable, progress, tell

FORCE = click.option("--force", is_flag=True, help="Let the outputs replace files of any kind.")
_FORMATS = {".csv", ".fisher", ".html", ".json", ".parquet", ".pdf", ".tsv", ".xls", ".xlsx"}


class Output(click.Path):
    """The type of a flag that names a file to write.

    Parameters
    ----------
    kind : str
        What is written, in words such as "a report".
    start : str
        A regular expression that matches the start of such a file, which alone may be replaced.
    suffix : str, optional
        A name that promises another format gets a note, as other programs would not open it.
    """

    def __init__(self, kind: str, start: str, suffix: str | None = None) -> None:
        super().__init__(dir_okay=False, readable=False, writable=True, path_type=Path)
        self.kind, self.start, self.suffix = kind, start, suffix

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not Path(value).parent.is_dir():
            self.fail(f"There is no folder {str(Path(value).parent)!r}.", param, ctx)
        if self.suffix and (given := Path(value).suffix.lower()) in _FORMATS - {self.suffix}:
            tell([f"{Path(value).name} will be a {self.suffix} file, though its name ends in {given}."])
        return super().convert(value, param, ctx)

    def may_replace(self, path: Path) -> bool:
        if not path.is_file():
            return True
        with path.open("rb") as file:
            head = file.read(4096).decode("utf-8-sig", "replace")
        return not head or bool(re.match(self.start, head, re.DOTALL))


def check_outputs(*inputs: Path | str | None) -> None:
    """Refuse an `Output` that is an input of this command or, without --force, another kind of file."""
    context = click.get_current_context()
    taken = {Path(path).resolve() for path in inputs if path}
    for flag in context.command.params:
        if not isinstance(flag.type, Output):
            continue
        given = context.params[str(flag.name)]
        for path in filter(None, given if flag.multiple else [given]):
            if path.resolve() in taken:
                raise Refusal(
                    f"{str(path)!r} is in use by this command, so not even --force replaces it. Give "
                    f"{flag.opts[0]} another name."
                )
            taken.add(path.resolve())
            if not context.params["force"] and not flag.type.may_replace(path):
                raise Refusal(
                    f"{str(path)!r} exists, and is not {flag.type.kind}. Give {flag.opts[0]} another name, "
                    "or add --force to replace it."
                )


def save(study: Study, path: Path, data: bool | str) -> None:
    with progress("Refitting on all labelled rows"):
        if not data:
            refuse_kept_rows(study.predictor.model, "--needed-rows")
        study.save(path, data, force=True)  # The command has checked the path already.
    echo(f"Saved {path}")


def echo_csv(content: bytes) -> None:
    """As bytes, so that it is UTF-8 with plain line ends on Windows too."""
    click.echo(printable(content.decode("utf-8-sig").replace("\r\n", "\n")).encode(), nl=False)


def echo_accuracy(headline: str, confusion: pd.DataFrame, err: bool) -> None:
    table = confusion.rename_axis(index=None, columns=None).to_string()
    echo(f"Accuracy: {headline}", "Confusion, with true classes down:", table, err=err)
