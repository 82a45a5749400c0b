import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from fda_core import Refusal, Study, read_dataset

WORDS = np.array(["cheap cash prize", "lunch meeting today", "goal match team"])


def mixed(n, seed):
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    X = rng.normal(size=(n, 3)) + np.outer(y, [1, 0.5, 0]) + rng.normal(size=(n, 1))
    soil = np.array(["clay", "sand", "silt"])[np.where(rng.random(n) < 0.5, y, rng.integers(3, size=n))]
    return pd.DataFrame(X * [1, 1000, 1], columns=["a", "b", "c"]).assign(soil=soil, label=y.astype(str))


def with_text(table, seed=0):
    rng, filler = np.random.default_rng(seed), [f"word{chr(97 + i)}" for i in range(26)]
    topics = np.where(
        rng.random(len(table)) < 0.8, table["label"].astype(int), rng.integers(3, size=len(table))
    )
    return table.assign(remark=[" ".join([WORDS[k], *rng.choice(filler, 6)]) for k in topics])


def fitted(table, method="exact", **settings):
    texts = ["remark"] if "remark" in table else None
    return Study(read_dataset(table, label="label", add_features=texts), method, **settings)


def log_odds(table):
    top = np.sort(table.filter(like="P(").to_numpy(), axis=1)
    return np.log(top[:, -1] / top[:, -2])


@pytest.mark.parametrize(
    "settings", [{}, {"classifier": "quadratic"}, {"preprocessing": {"top_k": 2}}, {"method": "qr"}]
)
@pytest.mark.parametrize("prepare", [pd.DataFrame.copy, with_text])
def test_a_row_sums_to_the_log_odds_with_a_term_for_each_column_of_the_file(settings, prepare):
    study, new = fitted(prepare(mixed(150, 0)), **settings), prepare(mixed(20, 1))
    new.loc[:5, "a"], new.loc[4:8, "soil"] = np.nan, None
    terms, table = study.explain(new), study.predict(new)
    assert terms.columns.tolist() == [*new.columns.drop("label"), "baseline"]
    np.testing.assert_allclose(terms.sum(axis=1), log_odds(table), atol=1e-8)
    assert terms.attrs["predicted"] == table["predicted"].tolist()
    assert not terms["a"].iloc[:6].any() and not terms["soil"].iloc[4:9].any()


@pytest.mark.parametrize("classifier", ["linear", "quadratic"])
def test_the_baseline_is_the_log_odds_of_the_average_sample(classifier):
    labelled = mixed(150, 0).query("label != '2'").drop(columns="soil")
    study = fitted(labelled, classifier=classifier)
    average, terms = study.predict(labelled[["a", "b", "c"]].mean()), study.explain(labelled[:20])
    signs = np.where(np.array(terms.attrs["predicted"]) == "1", 1, -1)
    np.testing.assert_allclose(
        signs * terms["baseline"], np.log(average["P(1)"] / average["P(0)"])[0], atol=1e-8
    )


def test_the_terms_of_an_incomplete_row_are_those_of_a_refit():
    labelled, new = mixed(4000, 0).drop(columns="soil"), mixed(10, 1).drop(columns="soil")
    ours = fitted(labelled, delta=0).explain(new.assign(b=np.nan)).drop(columns="b")
    np.testing.assert_allclose(ours, fitted(labelled.drop(columns="b"), delta=0).explain(new), atol=0.02)


def test_a_column_named_baseline_keeps_its_own_term():
    table = mixed(60, 0).rename(columns={"a": "baseline"})
    assert fitted(table).explain(table).columns[[0, -1]].tolist() == ["baseline (column)", "baseline"]


def test_a_kernel_shows_the_nearest_labelled_samples_instead():
    labelled, new = mixed(90, 0).drop(columns="soil"), mixed(4, 1).drop(columns="soil")
    study = fitted(labelled, "kernel", kernel="rbf")
    with pytest.raises(Refusal, match="nearest"):
        study.explain(new)
    old, fresh = (rows[["a", "b", "c"]] / labelled[["a", "b", "c"]].std(ddof=0) for rows in (labelled, new))
    distances, found = cdist(fresh, old), study.nearest(new)
    rows = np.argsort(distances, axis=1)[:, :5].ravel()
    np.testing.assert_allclose(found["distance"], np.sort(distances, axis=1)[:, :5].ravel())
    assert found["neighbor"].tolist() == study.data.sample_names[rows].tolist()
    assert found["class"].tolist() == labelled["label"].iloc[rows].tolist()


def test_raw_texts_are_classified_and_explained_by_their_words():
    study = fitted(with_text(mixed(150, 0))[["remark", "label"]])
    texts = ["Cheap CASH prize!", "the match, the team, the goal", "xyzzy"]
    for new in texts, pd.Series(texts), np.array(texts):
        table = study.predict(new)
        assert table["predicted"].tolist()[:2] == ["0", "2"] and "no known words" in table["doubt"][2]
    assert set(study.nearest(texts[:1])["distance"] < 1) == {True}
    assert study.explain(texts[:1], by_feature=True).iloc[0].idxmax().split()[-1] in WORDS[0]


def test_a_model_alone_keeps_no_word_that_only_one_text_had():
    table = with_text(mixed(150, 0))[["remark", "label"]]
    table.loc[0, "remark"] += " rumpelstiltskin"
    study = fitted(table)
    study.save(file := io.BytesIO(), data=False)
    with zipfile.ZipFile(file) as archive:
        content = b"".join(archive.read(name) for name in archive.namelist())
    assert b"cheap" in content and b"rumpel" not in content
    assert Study.load(file).predict(table[:9]).equals(study.predict(table[:9]))
