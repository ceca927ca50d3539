import numpy as np
import pytest
from sklearn.datasets import load_digits, make_s_curve, make_swiss_roll
from sklearn.manifold import LocallyLinearEmbedding, trustworthiness


def correlations(ours, theirs):
    return [abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(ours.T, theirs.T, strict=True)]


@pytest.mark.parametrize("make", [make_swiss_roll, make_s_curve])
@pytest.mark.parametrize(("rows", "search"), [(1500, "exact"), (6000, "hnsw")])
def test_training_and_new_points_match_axis_by_axis(server, npy, embed, make, rows, search):
    train = make(rows, noise=0.05, random_state=0)[0].astype(np.float32).astype(float)
    new = make(500, noise=0.05, random_state=1)[0].astype(np.float32).astype(float)
    report = server.jsonl("fit", "m", npy(train), "--neighbors", 12)[0]["report"]
    oracle = LocallyLinearEmbedding(n_neighbors=12, eigen_solver="arpack", random_state=0)
    oracle.fit(train)

    fitted = correlations(embed("m", train), oracle.embedding_)
    placed = correlations(embed("m", new), oracle.transform(new))
    print(f"least correlation: training {min(fitted):.8f}, new {min(placed):.8f}")
    assert min(fitted + placed) > 0.999
    assert report["spec"]["neighbor_search"] == f"NEIGHBOR_SEARCH_{search.upper()}"
    eigenvalues = report["lle"]["eigen"]["eigenvalues"]
    assert sum(eigenvalues) == pytest.approx(oracle.reconstruction_error_, rel=0.02)


def test_trustworthiness_of_a_set_within_the_sample_is_exact(server, npy, embed):
    rows = np.random.default_rng(0).normal(size=(250, 6)).astype(np.float32)
    report = server.jsonl("fit", "m", npy(rows))[0]["report"]
    expected = trustworthiness(rows, embed("m", rows), n_neighbors=10)
    assert report["trustworthiness"] == pytest.approx(expected, abs=1e-6)


def test_the_small_digits_at_five_neighbours_have_no_null_vector_left(server, npy, embed):
    digits = load_digits().data
    report = server.jsonl("fit", "m", npy(digits), "--neighbors", 5)[0]["report"]
    assert int(report["lle"]["closed_groups"]) > int(report["lle"]["pieces"])
    assert min(report["lle"]["eigen"]["eigenvalues"]) > 1e-14
    assert trustworthiness(digits, embed("m", digits), n_neighbors=10) > 0.9
