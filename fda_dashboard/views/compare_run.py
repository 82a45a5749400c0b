"""Running a comparison across reruns: results appear as they finish, and stopping keeps them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from time import perf_counter
from typing import Any

import streamlit as st

from fda_core import Study
from fda_core.comparison import PEERS, Benchmark, HeldOut, Measurement, Trial, suggested, title, trials_of
from fda_core.data.wording import counted
from fda_core.estimators import LADDER, METHODS, Size

from ..controls import several, slider
from ..glossary import tip
from ..timing import my_turn, wait_until_quiet
from ..work import forget, remembered, working

_QUICK_SECONDS = 3.0


@dataclass(frozen=True)
class Plan:
    methods: tuple[str, ...]
    dimensions: tuple[int, ...]
    seeds: range
    budget: float


@dataclass
class Run:
    benchmark: Benchmark
    done: dict[Trial, Measurement] = field(default_factory=dict)
    """Measurements stay valid while the data, the split and the shared settings do."""
    is_stopped: bool = False
    unlimited: set[Trial] = field(default_factory=set)
    """Those that the visitor asked for, whatever they cost."""

    @property
    def settings(self) -> dict[str, Any]:
        return self.benchmark.settings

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
        return Run(Benchmark(split.X, split.y, split.X_test, held_out, split.groups, dict(shared)))

    return remembered("comparison", (study.design, shared), start)


def choose_plan(study: Study, run: Run) -> Plan:
    """Only the controls that apply to the chosen methods are drawn."""
    size, about = run.benchmark.size, (study.data.name, study.method_key)
    options = [key for key in [*METHODS, *PEERS] if key not in ("exact", "sklearn")]
    default = [key for key in options if key == study.method_key or key in suggested(size)]
    help = (
        "Peers are other classifiers, such as a support vector machine (SVM), quadratic discriminant "
        "analysis (QDA) and partial least squares (PLS-DA). Exact FDA and scikit-learn's LDA are always "
        f"included.\n\n{tip('FDA', 'LDA', 'kernel', 'sketch', 'random features', 'Nyström')}"
    )
    more: dict[str, Any] = {"format_func": title, "help": help, "on_change": run.resume}
    methods = several("Methods and peers", "methods", options, default, about, **more)

    dimensions: list[int] = []
    count = 1
    with st.container(key="plan", horizontal=True, gap="medium"):
        if usual := _usual_sizes(methods, size):
            help = "Of a sketch, or the number of random features, landmarks or principal directions."
            low, high = slider("Sizes", "dimensions", LADDER, usual, about, help=help, on_change=run.resume)
            dimensions = [d for d in LADDER if low <= d <= high]
        if any((METHODS.get(key) or PEERS[key]).is_random for key in methods):
            help = f"How often a method that makes random choices is fitted.\n\n{tip('seed')}"
            count = slider("Random seeds", "seeds", [1, 2, 3, 5, 10], 3, help=help, on_change=run.resume)
        help = "Seconds of computing. Waiting for other visitors does not count."
        steps = [5, 10, 20, 60, 180, 600]
        budget = slider("Time limit (s)", "budget", steps, 60, help=help, on_change=run.resume)
    return Plan(
        tuple(methods), tuple(dimensions), range(study.design.seed, study.design.seed + count), budget
    )


def _usual_sizes(keys: list[str], size: Size) -> tuple[int, int] | None:
    """A few steps up to the largest default that is quick to fit. None if no method has a size."""
    tops = [
        d
        for key in keys
        if key in METHODS and (dimension := METHODS[key].dimension)
        for d in LADDER
        if d <= LADDER[1]
        or (
            d <= min(dimension.default(size), dimension.full(size))
            and METHODS[key].seconds(size, d) < _QUICK_SECONDS
        )
    ]
    return (LADDER[max(LADDER.index(max(tops)) - 3, 0)], max(tops)) if tops else None


def carry_on(run: Run, plan: Plan, preview: Callable[[list[Measurement]], None]) -> list[Measurement]:
    """Measure what is left of the plan, and return all that is done."""
    trials = trials_of(plan.methods, plan.dimensions, plan.seeds, run.benchmark.size)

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
                measure = partial(run.benchmark.run, turn=my_turn)
                for fit in chain(measure(budgeted, plan.budget), measure(asked_for)):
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
