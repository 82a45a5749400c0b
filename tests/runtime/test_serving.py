"""What fits have to share when they overlap: BLAS's limit, the memory budget, and the cache."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from fda_core import FDA, KernelFDA, Refusal, Study, load_sample
from fda_core.runtime import blas
from fda_core.runtime.budget import BUDGET
from fda_core.runtime.capacity import memory_limit, require_memory
from fda_core.runtime.progress import reporting, status, tracked
from fda_dashboard.cache import Cache, Visitor


class Left(BaseException):
    """As Streamlit stops a run."""


def leave(fraction):
    raise Left


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as threads:
        yield threads


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_a_step_that_needs_one_thread_has_one_whatever_others_do(pool):
    def other():
        with blas.one_blas_thread():
            return blas_threads()

    usual = blas_threads()
    with blas.one_blas_thread():
        with blas.all_blas_threads():
            assert (blas_threads(), pool.submit(other).result(), blas_threads()) == (usual, {1}, usual)
        assert blas_threads() == {1}
    assert blas_threads() == usual


def test_the_last_to_finish_gives_the_threads_back_though_another_took_them(pool):
    usual, later = blas_threads(), blas.one_blas_thread()
    with blas.one_blas_thread():
        pool.submit(later.__enter__).result()
    assert blas_threads() == {1}
    pool.submit(later.__exit__, None, None, None).result()
    assert blas_threads() == usual


def test_the_pool_has_every_core_where_blas_cannot_be_seen(monkeypatch):
    unseen = blas.ThreadpoolController().select(user_api="none")
    monkeypatch.setattr(blas, "_libraries", lambda: unseen)
    monkeypatch.setattr("os.cpu_count", lambda: 6)
    with blas.one_blas_thread() as threads:
        assert threads == 6


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/pod/app", "pod/memory.max"),
        ("5:cpu:/x\n4:memory:/docker/abc", "memory/memory.limit_in_bytes"),
        ("4:memory:/docker/abc", "memory/docker/abc/memory.limit_in_bytes"),
    ],
)
def test_a_containers_limit_is_found(tmp_path, membership, file):
    for name, text in ("proc/self/cgroup", membership), (f"sys/fs/cgroup/{file}", "123456789\n"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert memory_limit(tmp_path) == 123456789


def test_work_waits_for_the_budget_sees_that_and_can_give_up(pool, monkeypatch):
    monkeypatch.setattr(BUDGET, "size", 5e8)
    monkeypatch.setattr(BUDGET, "is_strict", True)
    is_waiting, usual = threading.Event(), blas_threads()

    def need(watcher):
        with reporting(watcher), blas.one_blas_thread(), BUDGET.claim():
            require_memory(3e8 / 8, "It", "less")
            return BUDGET.reserved

    with BUDGET.claim():
        require_memory(3e8 / 8, "It", "less")
        patient = pool.submit(need, lambda fraction: "Waiting for 0.3 GB" in status() and is_waiting.set())
        assert is_waiting.wait(20)
        assert blas_threads() == usual
        assert isinstance(pool.submit(need, leave).exception(), Left)
        assert pool.submit(FDA().fit, np.eye(4), [0, 0, 1, 1]).result().delta_ >= 0
        assert not patient.done()
    assert (patient.result(), BUDGET.reserved) == (3e8, 0)
    with pytest.raises(Refusal, match=r"0\.5 GB is all that this server has"):
        KernelFDA(1, gamma=1).fit(np.zeros((9000, 2)), np.arange(9000) % 2)


def test_visitors_share_a_samples_fit_but_not_an_uploads_or_their_checks(pool, monkeypatch, timed_once):
    cache, fits, real = Cache(lambda: 1e9), [], FDA._problem
    monkeypatch.setattr(FDA, "_problem", lambda *arguments: fits.append(1) or real(*arguments))

    def visit(load):
        visitor = Visitor(cache)
        study = Study(load(visitor), memory=visitor)
        return study, study.held_out

    visits = list(
        pool.map(visit, [lambda visitor: visitor.sample("digits", lambda: load_sample("digits"))] * 8)
    )
    assert len(fits) == len({id(result) for _, result in visits}) == 1
    visits[0][0].cross_validate(2)
    assert not visits[1][0].checks

    upload = load_sample("iris")
    first, second = (visit(lambda visitor: upload) for _ in range(2))
    assert first[1] is not second[1]
    result = weakref.ref(first[1])
    first[0].memory.leave()
    del first
    gc.collect()
    assert result() is None


@pytest.mark.parametrize("is_awaited", [True, False])
def test_one_who_leaves_cancels_only_work_that_nobody_waits_for(pool, is_awaited):
    cache, steps, begun, waiting = Cache(lambda: 1e9), [], threading.Event(), threading.Event()
    data = cache.publish(load_sample("iris"))

    def work():
        begun.set()
        assert not is_awaited or waiting.wait(20)
        steps.extend(tracked(range(3)))
        return "done"

    def ask(watcher):
        with reporting(watcher):
            return Visitor(cache).get("slot", data, work)

    leaver = pool.submit(ask, leave)
    assert begun.wait(20)
    if is_awaited:
        assert pool.submit(ask, lambda fraction: waiting.set()).result() == "done"
    assert isinstance(leaver.exception(), Left)
    assert steps == [0, 1, 2] * is_awaited


def test_the_cache_is_bounded_by_bytes():
    cache, alive = Cache(lambda: 30e6), []
    data, visitors = cache.publish(load_sample("iris")), [Visitor(cache) for _ in range(10)]
    for i, visitor in enumerate(visitors):
        alive.append(
            weakref.ref(visitor.get("slot", (data, i), lambda: {"nested": [np.ones(1_000_000)]})["nested"][0])
        )
    assert sum(array() is not None for array in alive) == 3
