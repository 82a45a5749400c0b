"""An analysis with its outputs: the picture, the report, the script and the saved file."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from . import saved, wording
from .analysis import Analysis
from .archive import File
from .script import script

if TYPE_CHECKING:
    import plotly.graph_objects as go


class Study(Analysis):
    __doc__ = Analysis.__doc__

    def summary(self) -> str:
        """The main figures and the warnings, as lines of text."""
        return wording.summary(self)

    def plot(self, **view: Any) -> go.Figure:
        """The embedding. The options are the fields of `View`, such as `axes=(0, 2)` or `regions=True`."""
        from .drawing import Drawing, View  # Plotly loads only for those who draw.

        return Drawing(self, View(**view)).figure(has_key=True)

    def report(self, ids: bool = False, **view: Any) -> str:
        """One HTML page that needs no network. Only `ids` names the samples. The rest is as for `plot`."""
        from .drawing import Drawing, View
        from .report import report

        return report(self, Drawing(self, View(**view)), ids=ids)

    def _repr_html_(self) -> str:
        from .report import notebook_html

        return notebook_html(self)

    def script(self) -> str:
        """A Python program that builds this study."""
        return script(self)

    def save(self, path: File, data: bool | str = True) -> None:
        """Write a `.fisher` file with what was fitted. A save that fails leaves an earlier file whole.

        Parameters
        ----------
        path : path or open file
        data : True, False or "needed"
            True keeps the whole study. False keeps a model with no training row, and is refused for the
            methods that predict from such rows. "needed" keeps the model and only the rows that it needs.
        """
        saved.save(self, path, data)

    @classmethod
    def load(cls, path: File) -> Self:
        """Open a `.fisher` file, without refitting. One that is damaged, newer or too large is refused."""
        return saved.load(cls, path)
