import html

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fda_core import Refusal, Study, load_sample, read_dataset
from fda_core.plots import picture
from fda_core.plots.images import as_images, class_means, ends
from fda_core.plots.style import looks
from fda_core.study.curves import delta_steps
from fda_core.study.drawing import Drawing, View


def study_of(X, y, **settings):
    return Study(read_dataset(pd.DataFrame(X).add_prefix("x").assign(label=[f"c{k}" for k in y])), **settings)


def traces(chart, kind):
    return [trace for trace in chart.data if trace.meta == kind]


def drawn(chart):
    return [trace for trace in chart.data if trace.customdata is not None]


def is_inside(trace, points):
    """By counting the edges that a ray to the right crosses."""
    crossings, outline = np.zeros(len(points), int), np.column_stack([trace.x, trace.y])
    for ring in np.split(outline, np.flatnonzero(np.isnan(outline[:, 0]))):
        ring = ring[~np.isnan(ring[:, 0])]
        for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, 1, axis=0), strict=True):
            if y0 != y1:
                x, y = points.T
                crossings += ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return crossings % 2 == 1


def test_on_noise_the_ellipses_hold_new_rows_and_never_follow_the_training_points():
    rng, shares = np.random.default_rng(0), []
    for _ in range(8):
        study = study_of(rng.normal(size=(75, 120)), np.arange(75) % 3, delta=0.1)
        drawing = Drawing(study, View())
        new = drawing.project(study.placed(rng.normal(size=(200, 120)))[0])
        shares += [is_inside(trace, new).mean() for trace in traces(drawing.figure(), "ellipse")]
    assert (len(shares), np.mean(shares)) == (24, pytest.approx(0.95, abs=0.04))
    few = Drawing(study.replace(test_size=0.15), View())
    assert traces(few.figure(), "ellipse") == []
    assert "there are none" in few.caption()


@pytest.mark.parametrize("classifier", ["linear", "quadratic", "neighbors"])
@pytest.mark.parametrize("leave_out", [[], ["setosa"]])
def test_regions_are_the_classifiers(classifier, leave_out):
    study = Study(load_sample("iris"), classifier=classifier, leave_out=leave_out)
    chart, model = study.plot(regions=True), study.model
    low, high = np.transpose([chart.layout.xaxis.range, chart.layout.yaxis.range])
    points = np.random.default_rng(0).uniform(low, high, (1000, 2))
    predicted = model.predict(
        model.mean_ + points[:, : study.scores.shape[1]] @ np.linalg.pinv(model.scalings_)
    )
    painted = np.full(len(points), "", object)
    for region in traces(chart, "region"):
        painted[is_inside(region, points)] += region.legendgroup
    assert np.mean(painted == predicted) >= (1 if classifier == "linear" else 0.99)


@pytest.mark.parametrize("name", ["digits", "srbct", "wine"])
def test_the_picture_neither_flips_nor_spins(name):
    study, pictures = Study(load_sample(name)), []
    for delta in delta_steps(study)[::3]:
        centroids = Drawing(study.replace(delta=delta), View()).picture.centroids
        pictures.append(centroids / np.linalg.norm(centroids, axis=0))
    assert np.sum(np.array(pictures[1:]) * pictures[:-1], axis=1).min() > 0.6


@pytest.fixture(scope="module")
def letter():
    return Study(load_sample("letter"), delta=0)


def test_every_point_is_drawn_where_it_scores(letter):
    points = drawn(letter.plot(axes=(0, 2)))
    assert {trace.type for trace in points} == {"scattergl"}
    rows, x, y = (np.concatenate([trace[name] for trace in points]) for name in ("customdata", "x", "y"))
    assert sorted(rows) == list(range(20_000))
    np.testing.assert_allclose(np.column_stack([x, y]), letter.scores[rows][:, [0, 2]], atol=1e-5)
    assert all(set(letter.data.y[trace.customdata]) == {trace.name} for trace in points)


def test_past_the_limit_a_sample_is_drawn_and_stated(letter, monkeypatch):
    monkeypatch.setattr(picture, "MOST_POINTS", 10_000)
    drawing = Drawing(letter, View())
    assert drawing.picture.drawn[letter.split.test].all()
    assert drawing.picture.drawn.sum() == pytest.approx(10_000, rel=0.02)
    assert "of 20,000 points are drawn" in drawing.caption()


def test_two_classes_are_shown_on_their_own_fisher_axis(letter):
    drawing, X, y = Drawing(letter, View(pair=("O", "Q"))), letter.data.X, letter.data.y
    rows = np.flatnonzero(np.isin(y, ["O", "Q"]))
    train = np.intersect1d(rows, letter.split.train)
    theirs = LinearDiscriminantAnalysis().fit(X[train], y[train]).decision_function(X[rows])
    assert np.corrcoef(drawing.picture.points[rows, 0], theirs)[0, 1] > 0.999
    assert sorted(np.concatenate([trace.customdata for trace in drawn(drawing.figure())])) == list(rows)
    with pytest.raises(Refusal, match="no class 'Ω'"):
        letter.plot(pair=("O", "Ω"))


def test_a_long_name_is_whole_in_the_legend_and_stays_text():
    name = "Diffuse large B-cell lymphoma, not otherwise specified (<b>relapsed</b>) & %{treated}"
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["a", "b"])
    lines = Study(read_dataset(X.assign(label=[name, "none"] * 10))).plot().data[0].name.split("<br>")
    assert html.unescape(" ".join(lines)) == name
    assert not any(len(html.unescape(line)) > 44 or "<" in line or "%{" in line for line in lines)


def test_classes_look_different():
    many = looks(range(140), range(140))
    assert len({look.colour for look in many[:20]}) == 20
    assert len({(look.colour, look.shape) for look in many}) == 140


@pytest.mark.parametrize("count", [2, 30, 70])
@pytest.mark.parametrize("view", [{}, {"axes": (0, 1, 2)}, {"pca": True, "regions": True, "marked": [0, 1]}])
def test_any_number_of_classes_makes_a_valid_figure(count, view):
    rng, y = np.random.default_rng(0), np.arange(4 * count + 20) % count
    chart = study_of(rng.normal(size=(len(y), 4)), y, delta=1).plot(**view)
    go.Figure(chart.to_dict())  # Raises on anything that Plotly does not know.
    assert sum(len(trace.customdata) for trace in drawn(chart)) == len(y) * (1 + ("pca" in view))
    assert [trace.name for trace in chart.data if trace.legend == "legend2"][:2] == ["held out", "training"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_images_of_class_means_and_of_the_ends_of_an_axis(form):
    X = form(np.array([[0, 2, 4, 6], [2, 4, 6, 8], [9, 9, 9, 11]], np.uint8))
    means = class_means(X, np.array([0, 0, 1]), 2)
    assert means.tolist() == [[1, 3, 5, 7], [9, 9, 9, 11]]
    assert as_images(means, (2, 2))[0].tolist() == [[0, 51], [102, 153]]
    low, high = ends(np.array([5, -9, 1, 7, 3, 0]), np.array([0, 2, 3, 4, 5]), 2)
    assert (low.tolist(), high.tolist()) == ([5, 2], [0, 3])


def test_one_very_long_id_does_not_widen_the_others():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 3))).add_prefix("x")
    table = table.assign(id=["z" * 100_000, *(f"s{i}" for i in range(1999))], label=["a", "b"] * 1000)
    texts = [np.asarray(trace.text) for trace in drawn(Study(read_dataset(table, id="id")).plot())]
    assert sum(text.nbytes for text in texts) < 2000 * 400
    assert any(text.startswith("z" * 59 + "…") for text in np.concatenate(texts))


def test_colour_images_keep_their_channels():
    assert as_images(np.array([[255, 0, 0, 0, 0, 255]]), (1, 2, 3)).tolist() == [[[[255, 0, 0], [0, 0, 255]]]]
