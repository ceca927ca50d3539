"""Builds and searches one peer's graph, in a process of its own, and prints JSON.

Usage: python -m tests.bench.graph_peers SymphonyQG|Faiss FOLDER
"""

import dataclasses
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tests.bench.problem import Problem

QUERIES = 5000
TOP = 10
WIDTHS = (4, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80, 100, 128, 160, 200, 256)
ENOUGH_RECALL = 0.995

Array = NDArray[Any]
Search = Callable[[Array, int], Array]


@dataclasses.dataclass(frozen=True)
class Curve:
    build_seconds: float
    points: list[tuple[float, float]]
    """Recall and queries a second, from the narrowest search to the widest."""

    def rate_at(self, recall: float) -> float:
        """Interpolates the time. A recall below all the points takes that of the first."""
        recalls, rates = np.array(self.points).T
        return 1 / float(np.interp(recall, recalls, 1 / rates, right=np.nan))


def true_neighbors(rows: Array, queries: Array) -> Array:
    rows = rows.astype(np.float64)
    squares = (rows * rows).sum(axis=1)
    parts = np.array_split(queries, 1 + len(queries) * len(rows) // 10**8)
    return np.concatenate(
        [np.argpartition(squares - 2 * (part @ rows.T), TOP)[:, :TOP] for part in parts]
    )


def recall_of(found: Array, truth: Array) -> float:
    return float((found[:, :, None] == truth[:, None, :]).any(axis=2).mean())


# The peers are installed apart from the modules that import this one.
def build_symphony(rows: Array) -> Search:
    import rabitqlib

    index = rabitqlib.SymqgIndex(rows.shape[1], seed=0)
    index.add(rows)
    return lambda queries, width: index.search(queries, TOP, width, num_threads=1)[0]


def build_faiss(rows: Array) -> Search:
    import faiss

    index = faiss.index_factory(rows.shape[1], "HNSW32")
    index.add(rows)
    faiss.omp_set_num_threads(1)
    return lambda queries, width: index.search(
        queries, TOP, params=faiss.SearchParametersHNSW(efSearch=width)
    )[1]


def measure(name: str, problem: Problem) -> Curve:
    rows, queries, truth = (np.load(problem.file(part)) for part in ("train", "test", "truth"))
    start = time.perf_counter()
    search = {"SymphonyQG": build_symphony, "Faiss": build_faiss}[name](rows)
    curve = Curve(time.perf_counter() - start, [])
    for width in WIDTHS:
        times = []
        for _ in range(3):
            start = time.process_time()
            found = search(queries, width)
            times.append(time.process_time() - start)
        curve.points.append((recall_of(found, truth), len(queries) / float(np.median(times))))
        if curve.points[-1][0] >= ENOUGH_RECALL:
            break
    return curve


if __name__ == "__main__":
    print(json.dumps(dataclasses.asdict(measure(sys.argv[1], Problem(Path(sys.argv[2]))))))
