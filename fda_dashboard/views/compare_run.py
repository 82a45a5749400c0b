"""Running a comparison across reruns: results appear as they finish, and stopping keeps them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from time import perf_counter
from typing import Any

import streamlit as st

from fda_core import Study
from fda_core.comparison import PEERS, Arena, HeldOut, Measurement, Trial, title, trials_of, wait_until_quiet
from fda_core.data import counted
from fda_core.estimators import LADDER, METHODS, Size

from ..controls import several, slider
from ..work import forget, remembered, working

_QUICK_SECONDS = 1.0


@dataclass(frozen=True)
class Plan:
    methods: tuple[str, ...]
    dimensions: tuple[int, ...]
    seeds: range
    budget: float


@dataclass
class Run:
    arena: Arena
    done: dict[Trial, Measurement] = field(default_factory=dict)
    """Measurements stay valid while the data, the split and the shared settings do."""
    is_stopped: bool = False
    unlimited: set[Trial] = field(default_factory=set)
    """Those that the visitor asked for, whatever they cost."""

    @property
    def settings(self) -> dict[str, Any]:
        return self.arena.settings

    def resume(self) -> None:
        self.is_stopped, self.unlimited = False, set()
        self.done = {trial: fit for trial, fit in self.done.items() if not fit.skipped}

    def insist_on(self, trial: Trial) -> None:
        self.is_stopped = False
        self.unlimited.add(trial)
        self.done.pop(trial, None)


def current_run(study: Study) -> Run:
    shared = tuple((name, value) for name, value in study.settings.items() if name != "reduction")

    def start() -> Run:
        split = study.split
        held_out = HeldOut.of(split.data.y, split.test, split.units, study.title)
        return Run(Arena(split.X, split.y, split.X_test, held_out, split.groups, dict(shared)))

    return remembered("comparison", (study.design, shared), start)


def choose_plan(study: Study, run: Run) -> Plan:
    size, about = run.arena.size, (study.data.name, study.method_key)
    default = _relatives(study, size)
    swept = METHODS[default[0]].dimension or METHODS["sketched"].dimension
    assert swept is not None
    top = min(swept.default(size), swept.full(size))
    usual = [d for d in LADDER if d <= top][-4:] or LADDER[:2]
    options = [key for key in [*METHODS, *PEERS] if key not in ("exact", "sklearn")]

    wide, narrow = st.columns(2, gap="medium")
    with wide:
        help = (
            "The peers are logistic regression, SVM, nearest neighbours, PLS-DA and a random forest. The "
            "exact methods and scikit-learn's LDA are always included."
        )
        more: dict[str, Any] = {"format_func": title, "help": help, "on_change": run.resume}
        methods = several("Methods and peers", "methods", options, default, about, **more)
    with narrow, st.container(key="plan", horizontal=True, gap="medium"):
        ends = usual[0], usual[-1]
        low, high = slider("Dimensions", "dimensions", LADDER, ends, about, on_change=run.resume)
        count = slider("Seeds", "seeds", [1, 2, 3, 5, 10], 3, on_change=run.resume)
        help = "Seconds of computing. Waiting for other visitors does not count."
        budget = slider(
            "Budget (s)", "budget", [5, 10, 20, 60, 180, 600], 20, help=help, on_change=run.resume
        )
    seeds = range(study.design.seed, study.design.seed + count)
    return Plan(tuple(methods), tuple(d for d in LADDER if low <= d <= high), seeds, budget)


def _relatives(study: Study, size: Size) -> list[str]:
    """The current method and the quickest others of its kind, which share its range of dimensions."""
    key = {"exact": "sketched", "kernel": "random-features"}.get(study.method_key, study.method_key)
    kin = [k for k, method in METHODS.items() if method.estimator is METHODS[key].estimator and k != key]
    kin = [
        k for k in kin if k not in ("gaussian", "orthogonal") and METHODS[k].seconds(size) < _QUICK_SECONDS
    ]
    shrinkage = size.n < 5 * size.p and PEERS["sklearn-shrinkage"].seconds(size) < 2 * _QUICK_SECONDS
    return [key, *kin[:1], *["qr"] * (study.method_key == "exact"), *["sklearn-shrinkage"] * shrinkage]


def carry_on(run: Run, plan: Plan, preview: Callable[[list[Measurement]], None]) -> list[Measurement]:
    """Measure what is left of the plan, and return all that is done."""
    trials = trials_of(plan.methods, plan.dimensions, plan.seeds, run.arena.size)

    def finished() -> list[Measurement]:
        return [run.done[trial] for trial in trials if trial in run.done]

    waiting, place = [trial for trial in trials if trial not in run.done], st.empty()
    if waiting and not run.is_stopped:
        with place.container():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button("Stop", icon=":material/stop:", on_click=lambda: setattr(run, "is_stopped", True))
                bar = st.container()
            chart, due = st.empty(), perf_counter() + 1
            budgeted = [trial for trial in waiting if trial not in run.unlimited]
            asked_for = [trial for trial in waiting if trial in run.unlimited]
            with working(f"Timing {counted(len(waiting), 'fit')}", bar):
                wait_until_quiet()
                for fit in chain(run.arena.run(budgeted, plan.budget), run.arena.run(asked_for)):
                    if run.is_stopped:  # A later run of the page has already said how many were done.
                        break
                    run.done[fit.trial] = fit
                    if perf_counter() > due and not fit.skipped:
                        with chart:
                            preview(finished())
                        wait_until_quiet(1.0)
                        due = perf_counter() + 2
        place.empty()
    elif waiting:
        with place.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Continue", icon=":material/play_arrow:", on_click=lambda: setattr(run, "is_stopped", False)
            )
            st.caption(f"Stopped after {len(trials) - len(waiting)} of {len(trials)} fits.")
    return finished()


def run_again_button() -> None:
    def forget_the_times() -> None:
        for slot in "comparison", "growth", "paper table", "paper fits":
            forget(slot)

    st.button("Time again", icon=":material/refresh:", on_click=forget_the_times)
