"""Mixed load on a corpus of constant size, to see whether anything grows."""

import contextlib
import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import lowdim
import numpy as np

from tests.support.data import FASHION, read_idx
from tests.support.server import Server

DOCUMENTS = 10_000
WINDOWS = 6  # The first is the warm-up.


def reading(server: Server) -> dict[str, float]:
    process = Path(f"/proc/{server.process.pid}")
    files = [path.stat().st_size for path in server.data_dir.rglob("*.*")]
    return {
        "Resident MiB": int((process / "statm").read_text().split()[1]) / 256,
        "Files": len(files),
        "MiB in files": sum(files) / 2**20,
        "Descriptors": len(list((process / "fd").iterdir())),
    }


def run(folder: Path, seconds: float) -> tuple[dict[str, list[float]], list[int]]:
    """The mean of each reading in each window, and the rounds of each kind of caller."""
    images = read_idx(FASHION / "train-images-idx3-ubyte.gz")
    labels = read_idx(FASHION / "train-labels-idx1-ubyte.gz")[:, 0]
    with Server(folder) as server, lowdim.Client(server.address) as client:
        model = client.fit("m", images[:DOCUMENTS], labels[:DOCUMENTS], method="pca", dim=10)

        def write(turn: int) -> None:
            """New documents come, and the oldest go."""
            old = np.arange(50 * turn, 50 * turn + 50)
            rows = (old + DOCUMENTS) % len(images)
            model.upsert(images[rows], (old + DOCUMENTS).astype(str), labels=labels[rows])
            model.delete_documents(old.astype(str))

        def read(turn: int) -> None:
            with lowdim.Client(server.address) as passing:
                same, queries = passing.model("m"), images[turn % len(images) :][:4]
                same.embed(queries)
                same.classify(queries)
                same.search(queries, mode="input", filter={"label": "3"})

        def refit(turn: int) -> None:
            before = model.info().version
            model.refit(method="lle" if turn % 2 else "pca")
            model.delete_version(before)
            client.fit("passing", images[turn : turn + 300]).plot(format="png")
            client.delete_model("passing")

        start = time.monotonic()

        def repeat(step: Callable[[int], None], period: float) -> int:
            for turn in itertools.count():
                if time.monotonic() > start + seconds:
                    break
                step(turn)
                time.sleep(max(0, start + (turn + 1) * period - time.monotonic()))
            return turn

        windows: list[list[dict[str, float]]] = [[] for _ in range(WINDOWS)]
        with ThreadPoolExecutor(3) as pool:
            callers = [
                pool.submit(repeat, *one) for one in [(write, 0.1), (read, 0.05), (refit, 50)]
            ]
            while (window := int(WINDOWS * (time.monotonic() - start) / seconds)) < WINDOWS:
                with contextlib.suppress(FileNotFoundError):  # The collector came between.
                    windows[window].append(reading(server))
                time.sleep(0.37)
            rounds = [one.result() for one in callers]
    names = windows[0][0]
    return {
        name: [fmean(one[name] for one in window) for window in windows] for name in names
    }, rounds
