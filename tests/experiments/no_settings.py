"""Classify and Search with no settings, beside peers. docs/quality.md gives the protocols."""

import warnings
from collections.abc import Callable, Mapping
from typing import NamedTuple

import lowdim
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from tests.experiments.labelled_sets import OTHER_KINDS, STANDARD, Rows, Split, clinc, encoded
from tests.experiments.page import Table
from tests.support.server import Server


class Scores(NamedTuple):
    accuracy: float
    expected: float
    calibration_error: float


def calibration_error(confidence: NDArray[np.float64], is_right: NDArray[np.bool_]) -> float:
    bins = np.minimum((10 * confidence).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins))


def classify(client: lowdim.Client, train: Rows, test: Rows) -> Scores:
    with warnings.catch_warnings(action="ignore"):
        model = client.fit("no-settings", train.inputs, train.labels, replace=True)
        answers = model.classify(test.inputs)
    is_right = test.labels == [answer.label or "" for answer in answers]
    confidence = np.array([max(answer.scores.values(), default=0) for answer in answers])
    expected = model.info().report.classifier.accuracy.value
    return Scores(float(is_right.mean()), expected, calibration_error(confidence, is_right))


def best_peer(train: Rows, test: Rows, with_forest: bool = False) -> float:
    if isinstance(train.inputs, list):
        peers = [make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())]
    else:
        peers = [KNeighborsClassifier(1)]
        is_dense = isinstance(train.inputs, np.ndarray)
        if len(train.labels) < 60_000:  # The others would take hours.
            rivals = KNeighborsClassifier(5), LogisticRegression(max_iter=1000), SVC()
            peers += [make_pipeline(StandardScaler(with_mean=is_dense), one) for one in rivals]
        if not is_dense:
            peers.append(LinearSVC())
        if with_forest:
            peers.append(RandomForestClassifier(random_state=0))
    with warnings.catch_warnings(action="ignore"):
        return max(float(peer.fit(*train).score(*test)) for peer in peers)


def compare(
    server: Server, sets: Mapping[str, Callable[[], Split]], with_forest: bool = False
) -> list[list[object]]:
    table: list[list[object]] = [
        ["", "lowdim", "Best peer", "The report expected", "Calibration error", "Test rows"]
    ]
    with lowdim.Client(server.address) as client:
        for name, load in sets.items():
            train, test = load()
            ours, *rest = classify(client, train, test)
            peer = best_peer(train, test, with_forest)
            table.append([name, ours, peer, *rest, f"{len(test.labels):,}"])
    return table


def standard(server: Server) -> Table:
    table = compare(server, STANDARD)
    means = np.array([row[1:3] for row in table[1:]], float).mean(axis=0)
    return [*table, ["Mean", *map(float, means), "", "", ""]]


def other_kinds(server: Server) -> Table:
    return compare(server, OTHER_KINDS, with_forest=True)


def answered_shares(client: lowdim.Client, read: Callable[[str], Rows]) -> list[float]:
    """Of CLINC150's test queries, and of those out of scope."""
    with warnings.catch_warnings(action="ignore"):
        model = client.fit("coverage", *read("train"), replace=True)
        answers = [
            model.classify(read(part).inputs, coverage=0.95) for part in ("test", "oos_test")
        ]
    return [float(np.mean([one.label is not None for one in some])) for some in answers]


def coverage(server: Server) -> Table:
    with lowdim.Client(server.address) as client:
        return [
            ["Answered", "In scope", "Out of scope"],
            ["MiniLM vectors", *answered_shares(client, lambda part: encoded(clinc, part))],
            ["Words", *answered_shares(client, clinc)],
        ]


def hard_vectors(name: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Rows on which a graph's walk goes astray, and queries for them."""
    random = np.random.default_rng(0)
    queries = random.normal(size=(200, 64))
    if name == "clumps":
        centers = np.repeat(random.normal(size=(300, 64)), 100, axis=0)
        return centers + 0.01 * random.normal(size=centers.shape), queries
    lengths = np.exp(1.5 * random.normal(size=(30_200, 1)))
    return random.normal(size=(30_000, 64)) * lengths[200:], queries * lengths[:200]


def recall(client: lowdim.Client, rows: NDArray[np.float64], queries: NDArray[np.float64]) -> float:
    with warnings.catch_warnings(action="ignore"):
        found = client.fit("vectors", rows, replace=True).search(queries)
    truth = np.argsort((rows**2).sum(axis=1) - 2 * queries @ rows.T, axis=1)[:, :10]
    ids = np.array([[int(hit.id) for hit in hits] for hits in found])
    return float((ids[:, :, None] == truth[:, None, :]).any(axis=2).mean())


def search(server: Server) -> Table:
    with lowdim.Client(server.address) as client:
        return [
            ["", "Measure", "lowdim"],
            ["Tight clumps", "Recall@10", recall(client, *hard_vectors("clumps"))],
            ["Lengths far apart", "Recall@10", recall(client, *hard_vectors("lengths"))],
        ]
