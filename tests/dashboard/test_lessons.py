"""What each lesson says, against its own numbers. Seed 0 is the page's. The others rule out luck."""

from datetime import datetime

import numpy as np
import pytest

from fda_core.numerics.costs import Size
from fda_core.plots.lessons import Chance, unit
from fda_dashboard.views.lessons import (
    LESSONS,
    common,
    direction,
    fooling,
    kernels,
    projection,
    random_features,
    regularization,
    speed,
)

SEEDS = range(4)


@pytest.fixture(autouse=True)
def no_clock(monkeypatch):
    monkeypatch.setattr(speed, "timed", lambda work: (work(), 1.0))
    monkeypatch.setattr(speed, "wait_until_quiet", lambda patience: None)


def by_zone(lesson, accuracies):
    """Each zone's training and held-out accuracies."""
    ends = np.cumsum([len(steps) for steps in lesson.ZONES.values()])
    return [part.T for part in np.split(accuracies, ends[:-1])]


def test_the_band_of_chance_holds_19_guessers_in_20():
    low, high = Chance.of(90, 3)
    guessers = np.mean(np.random.default_rng(0).integers(3, size=(4000, 90)) == 0, axis=1)
    assert 0.95 <= np.mean((low <= guessers) & (guessers <= high)) < 0.97


@pytest.mark.parametrize("seed", SEEDS)
def test_the_slider_reaches_fishers_direction_and_no_other_beats_it(seed):
    study = direction.cigars(seed)
    (fisher, pca), X, y = direction.answers(study), study.split.X, study.split.y
    J = [direction.separation(study, angle) for angle in direction.ANGLES]
    assert np.argmax(J) == fisher == pytest.approx(127, abs=3 if seed else 0)
    # Dividing by the total spread instead, as lesson 2 does, gives J / (1 + J).
    assert max(J) / (1 + max(J)) == pytest.approx(study.fit.model.eigenvalues_[0], abs=1e-3)
    assert np.argmax([np.var(X @ unit(angle)) for angle in direction.ANGLES]) == pca
    across, up = X[y == "B"].mean(axis=0) - X[y == "A"].mean(axis=0)
    assert J[pca] < J[round(np.degrees(np.arctan2(up, across)))] < max(J) / 3
    assert J[pca] < max(J) / 10


def test_the_answer_waits_for_a_guess_and_each_shadow_is_on_the_line(app):
    page = app("learn", angle=30)
    assert "127" not in page.text and not {"FDA", "PCA"} & {trace.name for trace in page.charts[0].data}
    points, feet = (np.column_stack([trace.x, trace.y]) for trace in page.charts[0].data[3:5])
    np.testing.assert_allclose(feet @ unit(30), points @ unit(30))
    assert np.ptp(feet @ unit(120)) < 1e-9
    page.set("toggle", "lesson_answer", True)
    assert "127°" in page.text and {"FDA", "PCA"} < {trace.name for trace in page.charts[0].data}


@pytest.mark.parametrize("seed", SEEDS)
def test_too_little_delta_overfits_and_too_much_underfits(seed):
    assert regularization.crowded(False, seed=seed).split.X.shape == (210, 200)
    little, right, much = by_zone(regularization, regularization.accuracies(False, seed))
    assert little[0].min() == 1 and little[1, 0] < 0.65 and little[1].max() < 0.85
    assert right[1].max() > 0.9 and right[1].min() > max(0.8, little[1].max())
    assert much[0].max() < 0.7 and much[1].max() < 0.6


def test_no_delta_makes_a_signal_of_shuffled_labels():
    training, held_out = np.array([regularization.accuracies(True, seed) for seed in SEEDS]).T
    assert training[0].min() == 1
    high = common.chance(regularization.crowded(True)).high
    assert np.mean(held_out > high) < 0.05 and held_out.max() < high + 0.02
    assert held_out.mean() == pytest.approx(1 / 3, abs=0.03)


def test_the_error_in_a_distance_follows_the_formula():
    errors = np.array([[projection.distortion(size, seed) for size in projection.SIZES] for seed in SEEDS])
    shares = errors * np.sqrt(2 * np.array(projection.SIZES))
    np.testing.assert_allclose(shares, 1, atol=0.25)
    assert shares.mean() == pytest.approx(1, abs=0.05)
    assert errors[0, [2, 4]] == pytest.approx([0.1, 0.05], rel=0.15)  # The answer's, at 50 and 200.


def test_500_numbers_do_nearly_as_well_as_every_pixel_and_10_do_not():
    fits, study = projection.fits(), projection.faces(500)
    split, exact = study.split, fits[None][0]
    assert (split.data.X.shape, split.data.image_shape) == ((400, 10_304), (112, 92))
    assert min(fits[size][0] for size in projection.SIZES if size >= 500) > exact - 0.05
    assert fits[10][0] < exact / 2
    for seed in SEEDS[1:]:
        model = study.estimator().set_params(random_state=seed).fit(split.X, split.y)
        assert model.score(split.X_test, split.y_test) > exact - 0.05


@pytest.mark.parametrize("seed", SEEDS)
def test_gamma_goes_from_too_smooth_through_right_to_memorizing(seed):
    smooth, right, memorizing = by_zone(kernels, kernels.accuracies(seed))
    assert smooth[:, 0].max() < 0.55 and smooth.max() < 0.75
    assert right.min() > 0.94 and right[0, -1] > 0.99
    assert memorizing[0].min() == 1 and memorizing[1].max() <= 0.85 and memorizing[1, -1] < 0.75
    linear, polynomial = (kernels.rings(kernel, seed=seed) for kernel in ("linear", "poly"))
    assert common.accuracy(linear) <= common.chance(linear).high
    assert common.accuracy(polynomial) > 0.94


def test_few_waves_are_luck_and_many_are_the_kernel():
    (accuracies, errors), widths = random_features.draws(), np.array(random_features.WIDTHS)
    np.testing.assert_allclose(errors.mean(axis=0), widths**-0.5, rtol=0.15)
    assert np.ptp(accuracies[:, 0]) > 0.15
    assert np.diff(accuracies.mean(axis=0)).min() > 0
    assert np.abs(accuracies[:, widths >= 200] - random_features.exact()[0]).max() < 0.021


def test_the_waves_open_on_a_middling_draw_and_drawing_again_keeps_the_points(app):
    def points(chart):
        return [(trace.x, trace.y, trace.marker.symbol) for trace in chart.data if trace.customdata]

    page, spread = app("learn", lesson=5), random_features.draws()[0][:, 0]
    plane, curve = page.charts
    assert curve.data[-1].y[0] in np.sort(spread)[4:6]
    next_plane, next_curve = page.click("Draw again").charts
    assert next_curve.data[-1].y[0] == spread[int(page.url["lesson_draw"])] != curve.data[-1].y[0]
    assert points(plane) == points(next_plane) != [] and plane.data[1].z != next_plane.data[1].z


def test_the_sketch_is_nearly_as_accurate():
    others = [speed.table(speed.WIDTHS[0], seed) for seed in SEEDS[1:]]
    pairs = [[common.accuracy(study.exact()), common.accuracy(study)] for study in others]
    exact, sketched = np.vstack([speed.race().accuracies, pairs]).T
    np.testing.assert_allclose(sketched, exact, atol=0.04)
    assert exact.min() > 0.8


def test_the_formula_for_the_times_is_the_count_of_operations():
    study = speed.table(speed.WIDTHS[0])
    assert len(study.split.y) == 700

    def slopes(method, n):
        costs = [method.cost(Size(n, p, 5, n * p), speed.SKETCH_SIZE) for p in speed.WIDTHS]
        return np.diff(costs) / np.diff(speed.WIDTHS)

    for method, power in (study.exact().method, 2), (study.method, 1):
        np.testing.assert_allclose(slopes(method, 700), slopes(method, 700)[0])
        assert np.log2(slopes(method, 700) / slopes(method, 350)) == pytest.approx(power, abs=0.2)
    assert 2 < (slopes(study.exact().method, 700) / slopes(study.method, 700))[0] < 700


@pytest.mark.parametrize(("share", "verdict"), [(0.25, "4.0 times as fast"), (0.9, "level"), (2, "slower")])
def test_the_race_is_called_as_it_was_timed(share, verdict):
    seconds = np.outer(speed.WIDTHS, [1e-4, 1e-4 * share])
    text = speed.reading(speed.Race(seconds, np.ones_like(seconds), datetime(2026, 3, 4, 5, 6, 7)), 2000)
    assert verdict in text and f"100 ms to the one and {100 * share:.0f} ms" in text
    assert "04 March at 05:06:07" in text


def test_both_leaks_make_noise_look_real_and_the_honest_figures_are_chance():
    for accuracies, study, least in [
        (fooling.of_selection(50), fooling.selected(50, 0), 0.8),
        (fooling.of_replicates(), fooling.replicated(0), 0.9),
    ]:
        (fooled, honest), (low, high) = accuracies.T, common.chance(study)
        assert fooled.min() >= least and fooled.mean() > 0.9
        assert honest.mean() == pytest.approx(0.5, abs=0.05)
        assert low <= honest[0] <= high and np.sum((honest < low) | (honest > high)) <= 1


@pytest.mark.parametrize(
    ("number", "settings", "link"),
    [
        (1, {"lesson_answer": "true"}, common.OPEN),
        (2, {}, common.OPEN),
        (2, {"lesson_delta": 100, "shuffled": "true"}, common.OPEN),
        (3, {"lesson_size": 20}, common.OPEN),
        (4, {"lesson_gamma": 0.001}, common.OPEN),
        (4, {"lesson_gamma": 200}, common.OPEN),
        (4, {"lesson_kernel": "Linear"}, common.OPEN),
        (5, {"lesson_draw": 3, "lesson_curve": "Error"}, common.OPEN),
        (6, {"lesson_features": 1000}, common.OPEN),
        (7, {"lesson_noise": 2}, "Open the honest choice"),
    ],
)
def test_a_lesson_has_titled_charts_and_explore_shows_its_numbers(app, number, settings, link):
    page = app("learn", lesson=number, **settings)
    assert (page.errors, [bool(chart.layout.title.text) for chart in page.charts]) == ([], [True, True])
    text, title = page.text, list(LESSONS)[number - 1]
    assert LESSONS[title].question in text
    page.click(link).go("explore")
    assert page.metrics["Held-out accuracy"] in text
    assert number not in (2, 4) or f"**{page.metrics['Training']}** of the training" in text
    assert not {"lesson", *settings} & set(page.url)


def test_the_replicates_fool_explore_as_they_do_the_lesson(app):
    page = app("learn", lesson=7, lesson_noise=2).click("Open the replicates").go("explore")
    fooled, honest = (f"{accuracy:.1%}" for accuracy in fooling.of_replicates()[2])
    assert page.metrics["Held-out accuracy"] == honest
    assert page.set("toggle", "groups", False).metrics["Held-out accuracy"] == fooled


def test_time_again_times_again(app, monkeypatch):
    first, small = speed.race(), speed.table(speed.WIDTHS[0])
    monkeypatch.setattr(speed, "table", lambda width: small)
    monkeypatch.setattr(speed, "run", lambda study: (0.123, 0.5))
    try:
        page = app("learn", lesson=6)
        assert "123 ms" not in page.text and f"{first.when:%H:%M:%S}" in page.text
        assert "123 ms" in page.click("Time again").text and speed.race().when > first.when
    finally:
        speed.race.cache_clear()


def test_a_lessons_address_has_only_its_own_settings(app):
    page = app("learn", lesson=2, lesson_delta=1, angle=30, lesson_gamma=3, data="Wine")
    assert page.url == {"lesson": "2 Why regularize", "lesson_delta": "1"}
    page.set("button_group", "lesson", "4 Kernels")
    assert page.url == {"lesson": "4 Kernels", "lesson_gamma": "3"}
