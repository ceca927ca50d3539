"""Serves models that are ten times the size of --memory-limit."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import lowdim
import numpy as np
from numpy.typing import NDArray

from tests.support.server import Server

COLUMNS = 64


@dataclass
class Outcome:
    model_bytes: int
    peak_bytes: int


def rows_of(number: int, count: int) -> NDArray[np.float32]:
    return np.random.default_rng(number).random((count, COLUMNS), np.float32)


def run(folder: Path, models: int, limit: int) -> Outcome:
    """One server fits them, each of its own size, and then answers four callers in random order."""
    mean_rows = 10 * limit // (models * 4 * COLUMNS)
    with Server(folder, "--memory-limit", limit) as server, lowdim.Client(server.address) as client:

        def query(number: int) -> None:
            hits = client.model(str(number)).search(rows_of(number, 3), top=1, mode="input")
            if [(one[0].id, one[0].distance) for one in hits] != [(id, 0) for id in "012"]:
                raise AssertionError(f"model {number} found {hits}")

        for number in range(models):
            rows = rows_of(number, mean_rows * (2 + number % 5) // 4)
            client.fit(str(number), rows, method="pca", neighbor_search="exact")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(query, random.Random(0).sample(2 * list(range(models)), 2 * models)))
        sizes = [path.stat().st_size for path in server.blobs() if path.suffix == ".model"]
        return Outcome(sum(sizes), server.peak_memory())
