"""The least time that each phase of a fit could take, from this machine's measured speeds."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from tests.bench.problem import NEIGHBORS, seconds

BUILD_WIDTH = 60
SAMPLED_ROWS = 256


@dataclass(frozen=True)
class Machine:
    memory_bytes: float
    """Read a second, on all cores."""
    disk_bytes: float
    """Written and synced a second."""
    flops: float
    """Of a matrix product in single precision, on all cores."""

    @classmethod
    def measure(cls, folder: Path) -> Self:
        blocks = [np.ones(1 << 26, np.float32) for _ in os.sched_getaffinity(0)]
        square = np.ones((3000, 3000), np.float32)

        def write() -> None:
            with (folder / "probe").open("wb") as file:
                for part in np.split(blocks[0], 64):
                    part.tofile(file)
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # Starts it off.
                os.fsync(file.fileno())
            (folder / "probe").unlink()

        with ThreadPoolExecutor(len(blocks)) as pool:
            reading = seconds(lambda: list(pool.map(np.max, blocks)), repeats=3)
        return cls(
            memory_bytes=len(blocks) * blocks[0].nbytes / reading,
            disk_bytes=blocks[0].nbytes / seconds(write, repeats=3),
            flops=2 * len(square) ** 3 / seconds(lambda: square @ square, repeats=3),
        )

    def __str__(self) -> str:
        return (
            f"memory {self.memory_bytes / 1e9:.1f} GB/s, disk {self.disk_bytes / 1e9:.2f} GB/s, "
            f"{self.flops / 1e9:.0f} GFLOPS"
        )

    def bounds(self, rows: int, columns: int, eigen: dict[str, Any]) -> dict[str, float]:
        """Counts only what a phase cannot avoid, and as if the caches held none of it."""
        data = 4 * rows * columns
        factor = int(eigen["factor_bytes"])
        exact_sample = 2 * SAMPLED_ROWS * rows * columns / self.flops
        return {
            "upload": data / self.disk_bytes,
            "reading": data / self.memory_bytes,
            "features": 2 * data / self.memory_bytes,
            "index": BUILD_WIDTH * rows * min(columns, 128) / self.memory_bytes + exact_sample,
            "neighbors": NEIGHBORS * data / self.memory_bytes,
            "weights": NEIGHBORS * data / self.memory_bytes + exact_sample,
            "factoring": factor / self.memory_bytes,
            "eigenvectors": 2 * (eigen["iterations"] + 1) * factor / self.memory_bytes,
            "quality": 4 * SAMPLED_ROWS * rows / self.memory_bytes,
            "saving": data / self.disk_bytes,
        }
