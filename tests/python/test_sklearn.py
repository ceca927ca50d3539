import gc
import pickle
import subprocess
import sys

import lowdim
import numpy as np
import pandas as pd
import pytest
from lowdim.sklearn import LowdimClassifier, LowdimTransformer
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

DIGITS = load_digits(return_X_y=True)


@parametrize_with_checks(
    [LowdimTransformer(), LowdimTransformer(method="pca"), LowdimClassifier()], legacy=True
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_pca_and_its_neighbours_match_scikit_learns(client):
    X, y = DIGITS
    ours, theirs = LowdimTransformer(5, method="pca", client=client).fit(X), PCA(5).fit(X)
    np.testing.assert_allclose(abs(ours.transform(X)), abs(theirs.transform(X)), atol=1e-3)
    np.testing.assert_allclose(
        ours.inverse_transform(ours.transform(X)),
        theirs.inverse_transform(theirs.transform(X)),
        atol=1e-3,
    )
    names = np.array(list("jihgfedcba"))[y]
    ours = LowdimClassifier(5, method="pca", classifier="vote", voters=7, client=client)
    theirs = make_pipeline(PCA(5), KNeighborsClassifier(7, weights="distance"))
    for classifier in (ours, theirs):
        classifier.fit(X[:1200], names[:1200])
    np.testing.assert_allclose(
        ours.predict_proba(X[1200:]), theirs.predict_proba(X[1200:]), atol=1e-3
    )
    assert list(ours.predict(X[1200:])) == list(theirs.predict(X[1200:]))


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_grid_search_finds_the_better_setting(client, jobs):
    steps = [StandardScaler(), LowdimTransformer(client=client), KNeighborsClassifier()]
    grid = {"lowdimtransformer__n_components": [1, 9], "lowdimtransformer__method": ["lle", "lda"]}
    search = GridSearchCV(make_pipeline(*steps), grid, cv=3, n_jobs=jobs, error_score="raise")
    search.fit(*DIGITS)
    assert search.best_params_["lowdimtransformer__n_components"] == 9
    assert search.best_score_ > 0.9


def test_frames_and_texts_go_through(client):
    X, y = load_iris(return_X_y=True, as_frame=True)
    transformer = LowdimTransformer(method="mmda", client=client).set_output(transform="pandas")
    assert list(transformer.fit_transform(X, y)) == ["lowdimtransformer0", "lowdimtransformer1"]
    texts = ["red cat", "black cat", "cat purrs", "red dog", "black dog", "dog barks"]
    classifier = LowdimClassifier(method="lda", client=client).fit(texts, [0, 0, 0, 1, 1, 1])
    assert list(classifier.predict(["a dog", "cats"])) == [1, 0]


def test_a_model_lasts_as_long_as_its_estimator_and_a_pickle_longer(client):
    X, _ = DIGITS
    first = LowdimTransformer(method="pca", client=client).fit(X)
    expected, saved = first.transform(X), pickle.dumps(first)
    del first
    gc.collect()
    second = pickle.loads(saved)
    assert [model.id for model in client.models()] == [second.model_.id]
    np.testing.assert_array_equal(second.transform(X), expected)
    script = "import pickle, sys; kept = pickle.load(sys.stdin.buffer); kept.transform([[0] * 64])"
    subprocess.run([sys.executable, "-c", script], input=saved, check=True)
    assert [model.id for model in client.models()] == [second.model_.id]


def test_a_pickle_outlives_a_local_server():
    X, _ = DIGITS
    with lowdim.local() as client:
        first = LowdimTransformer(method="pca", client=client).fit(X)
        expected, saved = first.transform(X), pickle.dumps(first)
        assert pickle.loads(saved).client.address == client.address
    np.testing.assert_array_equal(pickle.loads(saved).transform(X), expected)


def test_a_failed_fit_leaves_it_unfitted(client):
    X, _ = load_iris(return_X_y=True, as_frame=True)
    transformer = LowdimTransformer(method="pca", client=client).fit(X)
    with pytest.raises(lowdim.InvalidArgumentError):
        transformer.set_params(n_components=9).fit(X.iloc[:, ::-1])
    with pytest.raises(NotFittedError):
        transformer.transform(X.iloc[:, ::-1])


def test_a_frame_with_words_and_gaps_needs_no_preprocessing(client, unpacked):
    penguins = pd.read_csv(unpacked("tables") / "penguins.csv")
    X, y = penguins.drop(columns="species"), penguins["species"]
    classifier = LowdimClassifier(client=client).fit(X[::2], y[::2])
    assert classifier.score(X[1::2], y[1::2]) >= 0.975
