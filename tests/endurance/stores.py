"""What a call costs over each kind of store, one call at a time."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import lowdim
import numpy as np

from tests.support.server import Server
from tests.support.shared_store import SharedStore, services


def median_ms(call: Callable[[int], object], times: int) -> float:
    def timed(turn: int) -> float:
        start = time.perf_counter()
        call(turn)
        return 1000 * (time.perf_counter() - start)

    return statistics.median(map(timed, range(times)))


def measure(server: Server) -> dict[str, float]:
    rows = np.random.default_rng(0).random((2000, 64), np.float32)
    with server, lowdim.Client(server.address) as client:
        model = client.fit("m", rows, method="pca")
        return {
            "Embed one": median_ms(lambda turn: model.embed(rows[turn:][:1]), 2000),
            "Upsert one": median_ms(lambda turn: model.upsert(rows[turn:][:1], [turn]), 500),
            "Fit ten": median_ms(lambda turn: client.fit(str(turn), rows[:10], method="pca"), 50),
        }


def run(folder: Path) -> dict[str, dict[str, float]]:
    with services() as started:
        return {
            "Embedded": measure(Server(folder / "embedded")),
            "Shared": measure(Server(folder / "shared", *SharedStore(*started).flags)),
        }
