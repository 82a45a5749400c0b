"""What visitors share, what they do not, and how much is kept."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fda_core import Study, load_sample
from fda_core.runtime.progress import reporting, tracked
from fda_core.study import fitting
from fda_dashboard import server, timing
from fda_dashboard.cache import Cache, Visitor


class Left(BaseException):
    """As Streamlit stops a run."""


def leave(fraction):
    raise Left


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as threads:
        yield threads


@pytest.fixture
def cache():
    return Cache(lambda: 30e6)


def on_iris(cache):
    visitor = Visitor(cache)
    return Study(visitor.sample("iris", lambda: load_sample("iris")), memory=visitor)


def test_visitors_share_a_samples_fit_but_not_their_checks(cache, pool, monkeypatch):
    fits, real = [], fitting.first_fit
    monkeypatch.setattr(fitting, "first_fit", lambda *arguments: fits.append(1) or real(*arguments))
    studies = list(pool.map(on_iris, [cache] * 8))
    results = list(pool.map(lambda study: study.held_out, studies))
    assert len(fits) == len(set(map(id, results))) == 1
    studies[0].cross_validate(2)
    assert studies[0].checks and not studies[1].checks


def test_an_uploads_results_are_its_owners_and_go_with_them(cache):
    owner, other = (Study(load_sample("iris"), memory=Visitor(cache)) for _ in range(2))
    assert owner.held_out is not other.held_out
    alive = [weakref.ref(owner.held_out), weakref.ref(owner.data)]
    owner.memory.leave()
    del owner
    gc.collect()
    assert [reference() for reference in alive] == [None, None]


def test_a_key_that_names_no_data_is_private(cache):
    assert [Visitor(cache).get("slot", "key", lambda i=i: i) for i in range(2)] == [0, 1]


def test_a_slot_keeps_the_results_last_used(cache):
    visitor = Visitor(cache)
    for key in "abac":
        visitor.get("slot", key, list, keep=2)
    assert [visitor.has("slot", key) for key in "abc"] == [True, False, True]


@pytest.mark.parametrize("is_awaited", [True, False])
def test_one_who_leaves_cancels_only_work_that_nobody_waits_for(cache, pool, is_awaited):
    data, steps, begun, waiting = load_sample("iris"), [], threading.Event(), threading.Event()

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
    assert steps == ([0, 1, 2] if is_awaited else [])


def test_the_cache_is_bounded_by_bytes_and_computes_again_what_it_dropped(cache):
    def ask(i):
        return studies[i].memory.get("slot", (studies[i].data, i), lambda: {"a": [np.full(10**6, i)]})["a"][0]

    studies = [on_iris(cache) for _ in range(10)]
    alive = [weakref.ref(ask(i)) for i in range(10)]
    assert sum(array() is not None for array in alive) == 3
    assert [ask(i)[0] for i in range(10)] == list(range(10))


def test_a_fit_that_could_not_be_timed_is_timed_for_the_next_visitor(cache, pool, monkeypatch):
    monkeypatch.setattr(timing, "_PATIENCE_SECONDS", 0)
    with timing.my_turn():
        first = on_iris(cache)
        assert np.isnan(pool.submit(timing.fit_seconds, first).result())
        assert first.held_out.accuracy > 0.9
    assert timing.fit_seconds(on_iris(cache)) == timing.fit_seconds(first) > 0


def test_data_that_a_visitor_has_left_behind_is_freed(app, monkeypatch):
    monkeypatch.setattr("fda_dashboard.cache.IDLE_BYTES", 0)
    page, alive = app(data="Moons"), []
    for seed in range(1, 6):
        alive.append(weakref.ref(page.set("number_input", "seed", seed).remembered("study").data))
    server.give_memory_back()
    assert [data() is not None for data in alive] == [False, False, False, True, True]
