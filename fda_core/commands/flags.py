"""The flags that the commands share, in sets that each become the arguments of one call."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from ..data import SAMPLES, DataError, Dataset, load_sample, read_dataset
from ..data.preprocessing import IMPUTATIONS, NORMALIZATIONS, SCALINGS, SELECTIONS
from ..errors import Refusal
from ..estimators.options import OPTIONS, Option
from .running import progress, tell


class Flags:
    """Decorates a command with these flags. Those that the user leaves out are left to their defaults."""

    def __init__(self, *flags: click.Option) -> None:
        self.flags = flags

    def __call__(self, command: click.Command) -> click.Command:
        command.params += self.flags
        return command

    def given(self, values: Mapping[str, Any]) -> dict[str, Any]:
        names = (str(flag.name) for flag in self.flags)
        return {name: values[name] for name in names if values[name] not in (None, ())}


def flag(names: str, help: str, type: Any = None, **more: Any) -> click.Option:
    more.setdefault("default", None)
    return click.Option(names.split(), type=type, help=help, **more)


class Named(click.Choice):
    """Words that stand for values, such as "none" for None."""

    def __init__(self, values: Any) -> None:
        self.values = {str(value).lower(): value for value in values}
        super().__init__(list(self.values), case_sensitive=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return self.values[super().convert(value, param, ctx)]


def _or_word(number: Callable[[str], Any], **words: Any) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return words[text.lower()] if text.lower() in words else number(text)
        except ValueError:
            raise click.BadParameter(
                f"{text!r} is neither a number nor {' or '.join(map(repr, words))}."
            ) from None

    return convert


def _setting(option: Option) -> click.Option:
    name = f"--{option.name.replace('_', '-')}"
    if option.typical:
        return flag(name, option.help, _or_word(float, auto="auto"), metavar="NUMBER|auto")
    return flag(name, option.help, Named(option.choices) if isinstance(option.choices, Mapping) else int)


PARSING = Flags(
    flag("--sheet", "A workbook's sheet, by name."),
    flag("--encoding", "Of a text file, such as cp1251."),
    flag(
        "--separator",
        "One character, or 'tab'.",
        lambda text: "\t" if text == "tab" else text,
        metavar="TEXT",
    ),
    flag("--decimal", "The decimal mark.", click.Choice([".", ",", ".,"])),
    flag("--header", "The header's row, from 1.", _or_word(int, none=False), metavar="ROW|none"),
    flag("--orientation", "Which hold the samples.", click.Choice(["rows", "columns"])),
)
ROLES = Flags(
    flag("--label", "The column of classes. Guessed if left out.", metavar="COLUMN"),
    flag("--labels", "A second file with the labels.", click.Path(exists=True, dir_okay=False)),
    flag("--id", "The column that names the samples.", _or_word(str, none=False), metavar="COLUMN|none"),
    flag("--group", "A subject or batch, held out whole.", _or_word(str, none=False), metavar="COLUMN|none"),
    flag("--feature features", "A column to use; repeat it. All numeric ones if left out.", multiple=True),
    flag("--add-feature add_features", "A text column to use too, one-hot; repeat it.", multiple=True),
    flag("--exclude-feature exclude_features", "A column to leave out; repeat it.", multiple=True),
    flag("--exclude-class exclude_classes", "A class to leave out; repeat it.", multiple=True),
)
PREPROCESSING = Flags(
    flag("--normalize", "Remove each row's overall size.", Named(NORMALIZATIONS)),
    flag("--impute", "What fills missing values.", Named(IMPUTATIONS)),
    flag("--log/--no-log", "A shifted logarithm that keeps zero at zero."),
    flag("--tfidf/--no-tfidf", "Weight counts by inverse document frequency."),
    flag("--scaling", "Divide by the standard deviation, or by its square root.", Named(SCALINGS)),
    flag("--top-k", "Keep this many features.", click.IntRange(1)),
    flag("--selection", "How those features are chosen.", Named(SELECTIONS)),
)
SETTINGS = Flags(
    flag(
        "--delta",
        "The regularization δ, in the features' units.",
        _or_word(float, auto="auto"),
        metavar="NUMBER|auto",
    ),
    *map(_setting, OPTIONS),
)


def read(name: str, values: Mapping[str, Any]) -> Dataset:
    """A file, or else the sample of that name."""
    options = PARSING.given(values) | ROLES.given(values)
    if name.lower() in SAMPLES and not Path(name).exists():
        if options:
            raise Refusal(f"{name} is a sample, and takes no flags for reading a file.")
        return load_sample(name, random_state=values["seed"])
    if not Path(name).suffix and not Path(name).exists():
        raise Refusal(f"There is no file or sample {name!r}. The samples are {', '.join(SAMPLES)}.")
    with progress(f"Reading {name}"):
        try:
            data = read_dataset(name, **options)
        except DataError as error:
            raise Refusal(f"{error}{' Name it with --label.' * bool(error.candidates)}") from None
    tell(data.notes)
    return data
