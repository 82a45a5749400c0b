"""The server's own work: warming up so that the first visitor does not wait, then tidying up."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pkgutil import iter_modules

from fda_core import FDA, load_sample
from fda_core.plots.style import GREY, axis, figure, line

from . import views
from .internals import keep_uploads_off_the_disk
from .middleware import compressed_plotly
from .server import TIDYING_SECONDS, give_memory_back, see_tabs_out, set_budget


@asynccontextmanager
async def warmed_up(app: object) -> AsyncIterator[None]:
    set_budget()
    keep_uploads_off_the_disk()
    for module in iter_modules(views.__path__, f"{views.__name__}."):
        import_module(module.name)
    # scikit-learn and Plotly load much of themselves on first use.
    iris = load_sample("iris")
    scores = FDA().fit_transform(iris.X, iris.y)
    figure([line(scores[:, 0], scores[:, 1], GREY)], axis(), axis()).to_json()
    compressed_plotly()
    gc.freeze()  # Collections then skip the libraries' objects, which are most of their cost.
    collector = asyncio.create_task(_tidy_up())
    yield
    collector.cancel()


async def _tidy_up() -> None:
    while True:
        await asyncio.sleep(TIDYING_SECONDS)
        see_tabs_out()
        await asyncio.to_thread(give_memory_back)
