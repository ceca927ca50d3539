"""Faiss on the coordinates and codes that search.py has saved in a folder. Prints JSON."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from tests.bench.problem import Problem, seconds

TOP = 10
WIDTHS = (12, 16, 24, 32, 40, 48, 56, 64, 80, 96, 128, 192, 256)


def recall(found: NDArray[Any], truth: NDArray[Any]) -> float:
    return float((found[:, :, None] == truth[:, None, :]).any(axis=2).mean())


def measure(problem: Problem) -> dict[str, object]:
    rows, queries, codes, query_codes = (
        np.load(problem.file(name))
        for name in ("rows-coordinates", "queries-coordinates", "rows-codes", "few-codes")
    )
    truth = faiss.knn(queries, rows, TOP)[1]
    our_recall = recall(np.load(problem.file("found")), truth)
    index = faiss.index_factory(rows.shape[1], "HNSW32")
    index.add(rows)
    graph = []
    for index.hnsw.efSearch in WIDTHS:
        search = partial(index.search, queries, TOP)
        reached = recall(search()[1], truth)
        graph.append((index.hnsw.efSearch, reached, len(queries) / seconds(search, repeats=5)))
        if reached >= our_recall:
            break

    flat = faiss.IndexBinaryFlat(8 * codes.shape[1])
    flat.add(codes)
    search = partial(flat.search, query_codes, TOP)
    if not np.array_equal(search()[0], np.load(problem.file("bits"))):
        raise RuntimeError("lowdim and Faiss disagree on the nearest Hamming distances")
    hamming = len(query_codes) / seconds(search, repeats=3)
    return {"our_recall": our_recall, "graph": graph, "hamming": hamming}


if __name__ == "__main__":
    print(json.dumps(measure(Problem(Path(sys.argv[1])))))
