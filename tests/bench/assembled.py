"""LLE as an expert would assemble it in Python from the fastest parts, in process.

As a program, it prints the seconds that the index and the graph alone take for a folder's rows.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hnswlib
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sksparse.cholmod import cholesky

from tests.bench.problem import DIM, NEIGHBORS, Problem, seconds

Array = NDArray[Any]

SHIFT = 1e-10
REGULARIZATION = 1e-3
BATCH = 250


class AssembledLle:
    def __init__(self) -> None:
        self.phases: dict[str, float] = {}

    @contextmanager
    def _phase(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.phases[name] = time.perf_counter() - start

    def find_neighbors(self, rows: Array) -> None:
        self.rows = rows
        with self._phase("index"):
            self.index = hnswlib.Index("l2", rows.shape[1])
            self.index.init_index(len(rows), M=16, ef_construction=60)
            self.index.add_items(rows)
            self.index.set_ef(32)
        with self._phase("neighbors"):
            found = self.index.knn_query(rows, NEIGHBORS + 1)[0].astype(np.int64)
            is_self = found == np.arange(len(rows))[:, None]
            others_first = np.argsort(is_self, axis=1, kind="stable")[:, :NEIGHBORS]
            self.graph = np.take_along_axis(found, others_first, axis=1)

    def fit(self, rows: Array) -> None:
        self.find_neighbors(rows)
        with self._phase("weights"):
            weights = self._weights(rows, self.graph)
        with self._phase("eigenvectors"):
            self.embedding_ = self._eigenvectors(weights)

    def transform(self, queries: Array) -> Array:
        neighbors = self.index.knn_query(queries, NEIGHBORS)[0].astype(np.int64)
        weights = self._weights(queries, neighbors)
        return np.asarray(np.einsum("nk,nkd->nd", weights, self.embedding_[neighbors]))

    def recall(self) -> float:
        sample = np.random.default_rng(0).choice(len(self.rows), 256, replace=False)
        distances = (
            np.einsum("ij,ij->i", self.rows, self.rows) - 2 * self.rows[sample] @ self.rows.T
        )
        distances[np.arange(len(sample)), sample] = np.inf
        truth = np.argpartition(distances, NEIGHBORS, axis=1)[:, :NEIGHBORS]
        return float((truth[:, :, None] == self.graph[sample][:, None, :]).any(axis=2).mean())

    def _weights(self, points: Array, neighbors: Array) -> Array:
        gram = np.empty((len(points), NEIGHBORS, NEIGHBORS))
        for start in range(0, len(points), BATCH):
            batch = slice(start, start + BATCH)
            offsets = self.rows[neighbors[batch]]
            offsets -= points[batch, None, :]
            gram[batch] = offsets @ offsets.transpose(0, 2, 1)
        gram += REGULARIZATION * np.einsum("nii->n", gram)[:, None, None] * np.eye(NEIGHBORS)
        weights = np.linalg.solve(gram, np.ones((len(points), NEIGHBORS, 1)))[:, :, 0]
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _eigenvectors(self, weights: Array) -> Array:
        size = len(weights)
        offsets = np.arange(0, weights.size + 1, NEIGHBORS)
        w = sparse.csr_matrix((weights.ravel(), self.graph.ravel(), offsets), shape=(size, size))
        a = sparse.identity(size, format="csr") - w
        m = (a.T @ a).tocsc()
        factor = cholesky(m, beta=SHIFT, mode="supernodal", ordering_method="metis")
        inverse = LinearOperator(m.shape, matvec=factor, dtype=np.float64)
        values, vectors = eigsh(m, DIM + 1, sigma=-SHIFT, OPinv=inverse, tol=1e-6)
        return np.asarray(vectors[:, np.argsort(values)[1:]])


if __name__ == "__main__":
    train = np.load(Problem(Path(sys.argv[1])).file("train"))
    print(seconds(lambda: AssembledLle().find_neighbors(train)))
