"""A class on one server. Visitors are simulated at the WebSocket, so no browser competes for the cores."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from statistics import median

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from fda_core.comparison.verdict import duration

from .measuring import Table, megabytes
from .serving import server

_FASHION, _KERNEL = "data=Fashion-MNIST", "data=Letter+recognition&method=Kernel+FDA"
_CLASS, _LEAVING_SECONDS = 25, 60


def classroom() -> Table:
    yield ["Measure", "Result"]
    yield from map(list, _one_link().items())
    for title, seeds in ("one seed", [0] * 8), ("eight seeds", range(8)):
        peak, slowest, iris = _kernels([f"{_KERNEL}&seed={seed}" for seed in seeds])
        result = f"{megabytes(peak)}; {duration(slowest)}; {duration(iris)}"
        name = f"Eight Kernel FDA fits on Letter, {title}: peak size; last done; Iris's slowest page"
        yield [name, result]


def _one_link() -> dict[str, str]:
    with server() as (address, pid):
        process = psutil.Process(pid)
        with ExitStack() as tabs:
            _visit(tabs, address, f"{_FASHION}&seed=1")
            before = _cpu(process)
            _visit(tabs, address, f"{_FASHION}&seed=2")
            new_fit = _cpu(process) - before
    with server() as (address, pid):
        process = psutil.Process(pid)
        with ExitStack() as tab:
            _visit(tab, address, "")  # The server warms up only after it has begun to listen.
        idle, before = process.memory_info().rss, _cpu(process)
        with ExitStack() as tabs, _sizes(process) as sizes, ThreadPoolExecutor(_CLASS) as pool:
            waits = list(pool.map(lambda _: _visit(tabs, address, _FASHION), range(_CLASS)))
            each = (_cpu(process) - before) / _CLASS
        time.sleep(_LEAVING_SECONDS)
        return {
            "CPU time of one visitor with a new fit": duration(new_fit),
            f"CPU time a visitor, {_CLASS} at once on one link": duration(each),
            "Their wait: median and worst": f"{duration(median(waits))}, {duration(max(waits))}",
            "Server's size: idle, and at its peak": f"{megabytes(idle)}, {megabytes(max(sizes))}",
            f"Its size {_LEAVING_SECONDS} s after they left": megabytes(process.memory_info().rss),
        }


def _kernels(queries: list[str]) -> tuple[int, float, float]:
    with (
        server() as (address, pid),
        ExitStack() as tabs,
        _sizes(psutil.Process(pid)) as sizes,
        ThreadPoolExecutor(8) as pool,
    ):
        fits, iris = [pool.submit(_visit, tabs, address, query) for query in queries], [0.0]
        while not all(fit.done() for fit in fits):
            time.sleep(5)
            with ExitStack() as tab:
                iris.append(_visit(tab, address, f"seed={len(iris)}"))
        return max(sizes), max(fit.result() for fit in fits), max(iris)


def _visit(tabs: ExitStack, address: str, query: str) -> float:
    """The seconds until Explore has been drawn. The tab stays open for as long as `tabs`."""
    start, stream = time.perf_counter(), f"{address.replace('http', 'ws', 1)}_stcore/stream"
    socket = tabs.enter_context(
        connect(stream, max_size=None, proxy=None, ping_interval=None, open_timeout=120)
    )
    socket.send(BackMsg(rerun_script=ClientState(query_string=query)).SerializeToString())
    has_result = False
    while (message := ForwardMsg.FromString(socket.recv(1800, decode=False))).WhichOneof(
        "type"
    ) != "script_finished":
        has_result |= message.delta.new_element.metric.label == "Held-out accuracy"
    if not has_result:
        raise RuntimeError(f"?{query} showed no result.")
    return time.perf_counter() - start


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


@contextmanager
def _sizes(process: psutil.Process) -> Iterator[list[int]]:
    sizes, done = [process.memory_info().rss], threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield sizes
    finally:
        done.set()
