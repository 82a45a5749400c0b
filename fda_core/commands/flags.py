"""The flags that the commands share, in sets that each become the arguments of one call."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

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
        names, source = (
            (str(flag.name) for flag in self.flags),
            click.get_current_context().get_parameter_source,
        )
        return {name: values[name] for name in names if source(name) is ParameterSource.COMMANDLINE}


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


def shares(text: str) -> dict[str, float]:
    """`yes=0.2,no=80%` as a dict. A name may itself have commas and equals signs."""
    pairs = list(re.finditer(r"\s*(.+?)\s*=\s*(\d*\.?\d+)\s*(%?)\s*(?:,|$)", text))
    if not pairs or pairs[-1].end() < len(text):
        raise click.BadParameter(f"{text!r} does not give a class its number, as yes=0.8 does.")
    return {pair[1]: float(pair[2]) / (100 if pair[3] else 1) for pair in pairs}


def _priors(text: str) -> str | dict[str, float]:
    return "equal" if text.lower() == "equal" else shares(text)


def _image_size(text: str) -> int | tuple[int, int]:
    if not (sides := re.fullmatch(r"(\d+)(?:[x×](\d+))?", text.lower())):
        raise click.BadParameter(
            f"{text!r} is neither one side, as in 64, nor height and width, as in 64x48."
        )
    return (int(sides[1]), int(sides[2])) if sides[2] else int(sides[1])


def _setting(option: Option) -> click.Option:
    name = f"--{option.name.replace('_', '-')}"
    help = option.help.replace("γ", "gamma")  # As the flag spells it, and as any console can.
    if option.typical:
        return flag(name, help, _or_word(float, auto="auto"), metavar="NUMBER|auto")
    return flag(name, help, Named(option.choices) if isinstance(option.choices, Mapping) else int)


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
    flag("--feature features", "A column to use; repeat it. All that suit, if left out.", multiple=True),
    flag("--add-feature add_features", "A column to use too, such as free text; repeat it.", multiple=True),
    flag("--category categories", "A column whose numbers are codes; repeat it.", multiple=True),
    flag("--exclude-feature exclude_features", "A column to leave out; repeat it.", multiple=True),
    flag("--exclude-class exclude_classes", "A class to leave out; repeat it.", multiple=True),
    flag("--image-size", "Pixels of the longer side, or height x width.", _image_size, metavar="64|64x48"),
    flag("--colour --color", "Keep the colours of images.", is_flag=True),
)
PREPROCESSING = Flags(
    flag("--normalize", "Remove each row's overall size.", Named(NORMALIZATIONS)),
    flag("--impute", "What fills missing values.", Named(IMPUTATIONS)),
    flag("--log/--no-log", "A shifted logarithm that keeps zero at zero."),
    flag("--tfidf/--no-tfidf", "Weight counts by inverse document frequency."),
    flag(
        "--scaling", "Divide by the standard deviation (the default), by its root, or not.", Named(SCALINGS)
    ),
    flag("--top-k", "Keep this many features.", click.IntRange(1)),
    flag("--selection", "How those features are chosen.", Named(SELECTIONS)),
)
SETTINGS = Flags(
    flag("--delta", "How strongly to regularize.", _or_word(float, auto="auto"), metavar="NUMBER|auto"),
    flag("--priors", "How common each class is taken to be.", _priors, metavar="equal|yes=0.2,no=0.8"),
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
    with progress(f"Reading {name}"), asking_for_label():
        data = read_dataset(name, **options)
    tell(data.notes)
    return data


@contextmanager
def asking_for_label() -> Iterator[None]:
    """Where the reader cannot tell which column has the classes, name the flag that says so."""
    try:
        yield
    except DataError as error:
        if not error.candidates:
            raise
        raise Refusal(f"{error} Name it with --label.") from None
