"""How every command behaves: progress on long work, and one line for bad input."""

import io
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import click

from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..runtime.progress import reporting

_QUIET_SECONDS = 1
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""What can move a terminal's cursor, or reverse its text."""


class Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack letters of a name, or of ours.
            sys.stdout.reconfigure(errors="backslashreplace")
        # A pattern of files is ours to expand, so that it stays one argument.
        options["windows_expand_args"] = False
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():  # They too may quote a name.
                warnings.showwarning = lambda message, *_, **__: tell([message])
                return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(_one_line(error.format_message())) from None  # Without the usage text.
        except Refusal as refusal:
            raise click.ClickException(_one_line(refusal)) from None
        except BrokenPipeError:  # As after `| head`, which Click ends quietly.
            raise
        except OSError as error:
            raise click.ClickException(_one_line(f"{error.filename}: {error.strerror or error}.")) from None


@contextmanager
def progress(text: str) -> Iterator[None]:
    """On standard error, once the work has lasted a moment. A log gets a line every few seconds."""
    start, is_terminal = perf_counter(), sys.stderr.isatty()
    due = first = start + _QUIET_SECONDS

    def draw(fraction: float) -> None:
        nonlocal due
        if (now := perf_counter()) > due:
            line = f"{_one_line(text)}: {fraction:.0%} of this step, {now - start:.0f} s"
            click.echo(f"\r{line}\033[K" if is_terminal else line, nl=not is_terminal, err=True)
            due = now + (0.2 if is_terminal else 5)

    try:
        with reporting(draw):
            yield
    finally:
        if is_terminal and due > first:
            click.echo("\r\033[K", nl=False, err=True)


def printable(text: object) -> str:
    """With control characters spelled out, as in `\\x1b`, so that no file can rewrite the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def echo(*lines: object, err: bool = False) -> None:
    """The one way that a command prints."""
    click.echo(printable("\n".join(map(str, lines))), err=err)


def tell(notes: Iterable[object]) -> None:
    for note in notes:
        is_grave = isinstance(note, Diagnostic) and note.is_grave
        echo(f"{'Warning' if is_grave else 'Note'}: {_one_line(note)}", err=True)


def _one_line(text: object) -> str:
    return printable(" ".join(str(text).split()))
