"""What a result has to say about itself. Notes, warnings and findings are all of this one type."""

from collections.abc import Iterable
from typing import Literal, Self, TypeAlias

Severity: TypeAlias = Literal["note", "warning"]


class Diagnostic(str):
    """A sentence for the user, which prints and joins as a string. Programs go by its `kind`, not its words.

    Attributes
    ----------
    kind : str
        What it is about, such as "leak", "overfitted" or "convergence".
    severity : "note" or "warning"
        A warning puts the result in doubt.
    names : list of str
        All the columns, classes or samples concerned, of which the text shows the first few.
    """

    kind: str
    severity: Severity
    names: list[str]

    def __new__(
        cls, text: str, kind: str = "note", severity: Severity = "note", names: Iterable[str] = ()
    ) -> Self:
        self = super().__new__(cls, text)
        self.kind, self.severity, self.names = kind, severity, list(names)
        return self

    @property
    def text(self) -> str:
        return str(self)

    @property
    def is_grave(self) -> bool:
        return self.severity == "warning"


def as_diagnostics(notes: Iterable[str], kind: str = "note") -> list[Diagnostic]:
    """A sentence that has no kind of its own gets this one."""
    return [note if isinstance(note, Diagnostic) else Diagnostic(note, kind) for note in notes]
