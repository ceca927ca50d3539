"""Runs one peer in a process of its own, so that its peak memory is its own, and prints JSON.

Usage: python -m tests.bench.peer assembled|scikit-learn FOLDER
"""

import dataclasses
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from tests.bench.problem import DIM, NEIGHBORS, Problem, Result, seconds
from tests.support.server import peak_memory


def make_model(name: str) -> Any:
    # The two live in different environments, so neither can be imported at the top.
    if name == "assembled":
        from tests.bench.assembled import AssembledLle

        return AssembledLle()
    from sklearn.manifold import LocallyLinearEmbedding

    return LocallyLinearEmbedding(
        n_neighbors=NEIGHBORS, n_components=DIM, eigen_solver="arpack", n_jobs=-1, random_state=0
    )


def measure(name: str, problem: Problem) -> Result:
    model = make_model(name)
    train, test = np.load(problem.file("train")), np.load(problem.file("test"))
    fit_seconds = seconds(lambda: model.fit(train))
    embed_seconds = seconds(lambda: model.transform(test), repeats=3)
    peak_bytes = peak_memory(os.getpid())
    nearest = KDTree(model.embedding_).query(model.transform(test))[1]
    right = np.load(problem.file("train-labels"))[nearest] == np.load(problem.file("test-labels"))
    return Result(
        fit_seconds=fit_seconds,
        embed_seconds=embed_seconds,
        accuracy=float(right.mean()),
        recall=model.recall() if name == "assembled" else 1.0,
        peak_bytes=peak_bytes,
        phases=getattr(model, "phases", {}),
    )


if __name__ == "__main__":
    print(json.dumps(dataclasses.asdict(measure(sys.argv[1], Problem(Path(sys.argv[2]))))))
