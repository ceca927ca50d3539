"""What every contender is given, and what it reports."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tests.support.data import read_idx

NEIGHBORS = 12
DIM = 10


@dataclass(frozen=True)
class Problem:
    """A folder of .npy files: images as rows of float32 in 0..1, and their labels."""

    folder: Path

    @classmethod
    def from_idx(cls, source: Path, rows: int, folder: Path) -> Self:
        folder.mkdir(parents=True, exist_ok=True)
        problem = cls(folder)
        for name, prefix, count in (("train", "train", rows), ("test", "t10k", None)):
            images = read_idx(source / f"{prefix}-images-idx3-ubyte.gz")[:count]
            labels = read_idx(source / f"{prefix}-labels-idx1-ubyte.gz")[:count, 0]
            np.save(problem.file(name), images.astype(np.float32) / 255)
            np.save(problem.file(f"{name}-labels"), labels)
        return problem

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.npy"


@dataclass(frozen=True)
class Result:
    fit_seconds: float
    embed_seconds: float
    accuracy: float
    recall: float
    peak_bytes: int
    phases: dict[str, float]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall-clock time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
