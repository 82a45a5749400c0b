"""A visitor's own files, and how they are read. They are kept on the server's shelf, not in the session."""

from __future__ import annotations

import hashlib
import io
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fda_core import Refusal, Study
from fda_core.data import (
    DataError,
    Dataset,
    Question,
    Table,
    read_label_table,
    read_table,
    sheet_names,
    to_dataset,
)
from fda_core.study.archive import is_archive

from .address import Choices, choices
from .controls import request
from .navigation import switch_to
from .requests import request_study
from .server import SHELF, tab
from .work import working

UPLOAD = "upload"
"""Its key among the data sets."""
_SMALL = 20_000


@dataclass(frozen=True)
class File:
    name: str
    content: bytes

    @classmethod
    def of_folder(cls, members: Mapping[str, bytes]) -> File:
        """As a zip, which is named after the folder that its paths start with."""
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for path in sorted(members):
                archive.writestr(zipfile.ZipInfo(path), members[path])
        return cls(f"{next(iter(members)).split('/')[0]}.zip", packed.getvalue())

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def open(self) -> io.BytesIO:
        file = io.BytesIO(self.content)
        file.name = self.name
        return file


@dataclass
class Parse:
    """A file, the reading options that the visitor has set, and what came of them."""

    file: File
    parsing: dict[str, Any] = field(default_factory=dict)
    table: Table | None = None
    error: DataError | None = None
    sheets: list[str] = field(default_factory=list)
    """Known even when the chosen sheet cannot be read."""

    @property
    def identity(self) -> str:
        """Changes with the files and with every option."""
        return hashlib.sha256(repr(self._state()).encode()).hexdigest()[:16]

    def _state(self) -> tuple:
        return self.file.name, self.file.digest, self.parsing

    def set_parsing(self, name: str, value: object) -> None:
        self.parsing = self.parsing | {name: value}
        self.reparse()

    def reparse(self) -> None:
        self.table = self.error = None

    def record(self, refusal: Refusal | None) -> None:
        """A new error is made, since a traceback would hold on to all that was being read."""
        kind = Question if isinstance(refusal, Question) else DataError
        self.error = kind(str(refusal), getattr(refusal, "candidates", ())) if refusal else None
        if self.table:
            self.sheets = self.table.sheets
        elif not self.sheets:
            with suppress(Refusal):
                self.sheets = sheet_names(self.file.open())


@dataclass
class Attempt(Parse):
    """At a data set. Its dicts are replaced and never changed, so that a shallow copy keeps a state."""

    label_file: File | None = None
    roles: dict[str, Any] = field(default_factory=dict)
    label_table: Table | None = None
    data: Dataset | None = None
    study: Study | None = None
    """If the file is a saved one."""

    @property
    def is_waiting(self) -> bool:
        """For an answer, such as which column is the label."""
        return isinstance(self.error, Question)

    def _state(self) -> tuple:
        return *super()._state(), self.label_file and self.label_file.digest, self.roles

    def set_role(self, name: str, value: object) -> None:
        self.roles = self.roles | {name: value}
        if name in ("label", "id", "group"):  # A column has one role.
            self.roles = {role: v for role, v in self.roles.items() if role == name or v != value or not v}
        self.data = self.error = None

    def use_features(self, used: Collection[str], unused: Collection[str]) -> None:
        """Kept as changes to the usual features, so that they hold whichever column is the label."""
        added, excluded = self.roles.get("add_features", []), self.roles.get("exclude_features", [])
        self.set_role("add_features", _changed(added, set(used) - set(excluded), unused))
        self.set_role("exclude_features", _changed(excluded, set(unused) - set(added), used))

    def set_label_file(self, file: File | None) -> None:
        self.label_file = file
        self.roles = {name: value for name, value in self.roles.items() if name != "label"}
        self.reparse()

    def reparse(self) -> None:
        super().reparse()
        self.label_table = self.data = None

    def read(self) -> None:
        try:
            if is_archive(self.file.content):
                self.study = Study.load(self.file.open())
                self.data = self.study.data
                return
            data = to_dataset(self.table or self._parse(), labels=self.label_table, **self.roles)
            if data.X.size < _SMALL:  # Only a few samples can be too few to split or to fit.
                _ = Study(data).held_out
        except Refusal as refusal:
            self.record(refusal)
        else:
            self.data = data
            self.record(None)

    def _parse(self) -> Table:
        if self.label_file:
            self.label_table = read_label_table(self.label_file.open(), self.parsing.get("encoding"))
        self.table = read_table(self.file.open(), labels=self.label_table, **self.parsing)
        # Roles that name columns which the new reading does not have go back to being guessed.
        columns = {*self.table.columns, *(self.label_table.columns if self.label_table else ()), True, False}
        self.roles = {
            name: [column for column in value if column in columns] if isinstance(value, list) else value
            for name, value in self.roles.items()
            if isinstance(value, list) or value in columns
        }
        return self.table


def _changed(names: list[str], more: Collection[str], fewer: Collection[str]) -> list[str]:
    return sorted({*names, *more} - {*fewer})


@dataclass
class NewSamples:
    """Files to classify. The latest is kept apart from the last one that could be classified."""

    about: str
    """The name of the data set."""
    latest: Parse
    usable: Parse | None = None


@dataclass
class Uploads:
    """All that one token in a URL stands for."""

    latest: Attempt | None = None
    readable: Attempt | None = None
    """The last attempt that could be read."""
    new_samples: NewSamples | None = None
    set_aside: Choices | None = None
    """The settings of the visitor's file, while a sample is shown."""


def uploads() -> Uploads:
    return SHELF.get(tab().ticket) or Uploads()


def keep(**changes: Any) -> None:
    """Each file gets a new token, so that it changes nothing for another tab or for an earlier URL."""
    held = replace(uploads(), **changes)
    held.latest = held.latest and replace(held.latest)
    held.new_samples = held.new_samples and replace(held.new_samples)
    tab().ticket = SHELF.put(tab().browser, held)


def attempt() -> Attempt | None:
    return uploads().latest


def uploaded_data() -> Dataset | None:
    """The last upload that could be read, after reading any attempt that is waiting."""
    held = uploads()
    if (latest := held.latest) and latest.data is None and latest.error is None:
        with working("Reading the file"):
            latest.read()
        if latest.data or latest.is_waiting:
            request(data=UPLOAD)
        if latest.data:
            _adopt(held, latest, latest.data)
    return held.readable.data if held.readable else None


def _adopt(held: Uploads, latest: Attempt, data: Dataset) -> None:
    if held.readable is None or held.readable.file is not latest.file:
        choices().forget(data.name)  # Those made for an earlier file of this name.
        held.new_samples = held.set_aside = None
    held.readable = replace(latest)
    if latest.study:
        request_study(latest.study)
        if not latest.study.has_data:
            switch_to("explore")


def opened_study(data: Dataset) -> Study | None:
    """The saved study that this data came in, if it did."""
    readable = uploads().readable
    return readable.study if readable and readable.data is data else None


def receive(file: File) -> None:
    keep(latest=Attempt(file))


def discard_attempt() -> None:
    """Go back to the last file and options that could be read, if any."""
    held = uploads()
    held.latest = held.readable and replace(held.readable)
