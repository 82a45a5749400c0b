import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from fda_core import Study, read_dataset


@pytest.fixture
def screening(tmp_path):
    rng, n = np.random.default_rng(0), 120
    is_ill = rng.random(n) < 0.2
    table = pd.DataFrame(rng.normal(size=(n, 3)) * [1, 10, 100] + 1.5 * is_ill[:, None], columns=list("abc"))
    table = table.assign(ward=rng.integers(1, 4, n), ill=np.where(is_ill, "yes", "no, never"))
    table.to_csv(tmp_path / "screening.csv", index=False)


@pytest.mark.parametrize(
    ("flags", "make"),
    [
        ("", lambda study: study),
        (
            "--scaling none --no-groups --priors equal",
            lambda s: s.replace(preprocessing={"scaling": None}, keep_groups=False, priors="equal"),
        ),
        (["--priors", "no, never=0.4,yes=60%"], lambda s: s.replace(priors={"no, never": 0.4, "yes": 0.6})),
        ("--sensitivity yes=0.85", lambda study: study.with_sensitivity(0.85, "yes")),
        ("--method best", lambda study: study.best()),
        ("--category ward", lambda _: Study(read_dataset("screening.csv", label="ill", categories=["ward"]))),
        (
            "--method nystroem --dimension 40 --delta 0.01 --classifier quadratic --seed 3",
            lambda s: s.replace(method="nystroem", dimension=40, delta=0.01, classifier="quadratic", seed=3),
        ),
    ],
)
def test_each_flag_gives_the_study_that_python_does(run, screening, flags, make):
    flags = flags.split() if isinstance(flags, str) else flags
    printed = run("fit screening.csv --label ill --out s.fisher", *flags).stdout
    study, saved = make(Study("screening.csv", label="ill")), Study.load("s.fisher")
    assert study.summary() in printed and saved.summary() == study.summary()
    assert saved.arguments == study.arguments and saved.data.feature_names == study.data.feature_names
    written = pd.read_csv(io.StringIO(run("predict s.fisher screening.csv").stdout), keep_default_na=False)
    expected = study.predict("screening.csv")
    assert_array_equal(written[["predicted", "doubt"]], expected[["predicted", "doubt"]])
    assert_allclose(written[["posterior", "typicality"]], expected[["posterior", "typicality"]], atol=1e-6)


def test_the_reasons_add_up_or_are_the_nearest_samples(run, screening):
    run("fit screening.csv --label ill --out s.fisher --model-only")
    run("predict s.fisher screening.csv --out out.csv --explain why.csv")
    why, posterior = pd.read_csv("why.csv"), pd.read_csv("out.csv")["posterior"]
    assert list(why) == ["sample", "predicted", "runner-up", "a", "b", "c", "ward", "baseline"]
    assert_allclose(why.iloc[:, 3:].sum(axis=1), np.log(posterior / (1 - posterior)), atol=1e-8)
    run("fit screening.csv --label ill --method kernel --out k.fisher")
    run("predict k.fisher screening.csv --explain why.csv")
    nearest = pd.read_csv("why.csv").query("rank == 1")
    assert_array_equal(nearest["neighbor"], nearest["sample"])


def test_a_leak_can_be_left_out(run, wine_file):
    wine_file.assign(price=wine_file["cultivar"].factorize()[0] * 1.5).to_csv("wine.csv", index=False)
    assert "--exclude-feature" in run("fit wine.csv --label cultivar").stderr
    assert "leak" not in run("fit wine.csv --label cultivar --exclude-feature price").output


@pytest.mark.parametrize("source", ["photos", "photos.zip"])
def test_photographs_go_from_a_folder_to_a_prediction(run, source):
    rng = np.random.default_rng(0)
    for name, tint in {"red": (100, 0, 0), "blue": (0, 0, 100)}.items():
        Path("photos", name).mkdir(parents=True)
        for i in range(10):
            Image.fromarray((rng.integers(150, size=(12, 16, 3)) + tint).astype("u1")).save(
                f"photos/{name}/{i}.png"
            )
    shutil.make_archive("photos", "zip", "photos")
    run(f"fit {source} --image-size 6x8 --colour --model-only --out m.fisher")
    assert Study.load("m.fisher").data.image_shape == (6, 8, 3)
    assert ",blue," in run("predict m.fisher photos/blue/3.png").stdout
    assert "Accuracy: 100.0%" in run(f"predict m.fisher {source}").stderr


def test_texts_go_from_a_folder_to_a_model_that_holds_none_of_them(run):
    rng = np.random.default_rng(0)
    for name, words in {"good": "fine lovely great the a was", "bad": "awful poor dull the a was"}.items():
        Path("reviews", name).mkdir(parents=True)
        for i in range(15):
            Path(f"reviews/{name}/{i}.txt").write_text(
                " ".join([*rng.choice(words.split(), 9), f"secret{name}{i}"])
            )
    run("fit reviews --model-only --out m.fisher")
    assert "secret" not in str(vars(Study.load("m.fisher").data))
    Path("new.txt").write_text("It was a dull and awful evening.")
    assert ",bad," in run("predict m.fisher new.txt").stdout


def test_a_folder_of_parts_gives_the_model_of_one_file(run):
    pytest.importorskip("dask")
    rng, n = np.random.default_rng(0), 900
    kind = rng.choice([1, 2, 10], n, p=[0.7, 0.2, 0.1])
    table = pd.DataFrame(
        {"u": rng.normal(size=n) + (kind == 2), "v": 1e4 * (rng.normal(size=n) + (kind == 10))}
    )
    table = table.assign(soil=np.where(rng.random(n) < 0.2 + 0.5 * (kind == 1), "clay", "sand"), kind=kind)
    table.loc[::50, "u"] = np.nan
    table.to_csv("whole.csv")
    Path("parts").mkdir()
    for i in range(3):
        table.iloc[300 * i : 300 * (i + 1)].to_csv(f"parts/{i}.csv")
    assert (
        "balanced accuracy" in run("fit parts --label kind --delta 0.3 --priors equal --out m.fisher").stdout
    )
    expected = Study("whole.csv", label="kind", delta=0.3, priors="equal").classify("whole.csv")
    printed = run("predict m.fisher parts --out out.csv").stdout
    written, wanted = pd.read_csv("out.csv").filter(like="P("), expected.table.filter(like="P(")
    pd.testing.assert_frame_equal(written, wanted, atol=1e-6)
    assert f"Accuracy: {expected.evaluation.headline.split(', AUC')[0]}\n" in printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit absent.csv", "absent.csv"),
        ("fit iris --delta much", "neither a number"),
        ("fit iris --gamma 2", "takes no setting 'gamma'"),
        ("fit iris --dimension 5", "no dimension"),
        ("fit iris --method best --delta 1", "Leave out --delta"),
        ("fit iris --priors often", "yes=0.8"),
        ("fit iris --priors rose=1", "rose"),
        ("fit iris --sensitivity setosa=0.9", "two classes"),
        ("fit iris --image-size big", "64x48"),
        ("fit iris --out nowhere/iris.fisher", "no folder"),
        ("predict absent.fisher iris.csv", "no file"),
        ("fit . --method kernel", "no Parquet or CSV"),
        ("fit . --method best --cv 5", "--cv and --method best cannot be used on Dask"),
        ("fit irs", "The samples are iris"),
        ("fitt", "No such command"),
    ],
)
def test_bad_input_ends_in_one_line(run, line, cause):
    error = run(line, fails=True).stderr
    assert cause in error and error.count("\n") == 1
