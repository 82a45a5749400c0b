"""What fits have to share when they overlap: BLAS's limit, the memory budget, and the cache."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from fda_core import FDA, KernelFDA, Refusal
from fda_core.runtime import blas
from fda_core.runtime.budget import BUDGET
from fda_core.runtime.capacity import memory_limit, require_memory
from fda_core.runtime.progress import reporting, status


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
