"""One comparison of twenty values of k, beside twenty fits. docs/benchmarks.md gives the method."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

from tests.bench.problem import seconds
from tests.support.data import FASHION, read_idx
from tests.support.server import ROOT, Server

ROWS = 10_000
FIRST_K, LAST_K = 5, 24
REPEATS = 3


def measure(server: Server, flags: list[object]) -> tuple[float, float]:
    """The separate fits are refits, so that neither side pays for an upload."""
    images = server.save_npy(read_idx(FASHION / "train-images-idx3-ubyte.gz")[:ROWS])
    server.run("fit", "bench", images, "--replace", *flags)
    refit = partial(server.run, "refit", "bench", "--neighbors")
    separate = sum(seconds(partial(refit, k)) for k in range(FIRST_K, LAST_K + 1))
    compare = partial(server.run, "compare", "bench", "--neighbors", f"{FIRST_K}..{LAST_K}")
    return separate, seconds(compare)


def run() -> None:
    print(f"\nFashion-MNIST: {ROWS:,} rows, k from {FIRST_K} to {LAST_K}\n")
    print("| Measure | d | Twenty fits | One comparison | Ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as name, Server(Path(name)) as server:
        labels = server.save_npy(read_idx(FASHION / "train-labels-idx1-ubyte.gz")[:ROWS, 0])
        for title, flags in (("Shape", []), ("Accuracy", ["--labels", labels])):
            for dim in (2, 10):
                runs = [measure(server, [*flags, "--dim", dim]) for _ in range(REPEATS)]
                separate, together = map(statistics.median, zip(*runs, strict=True))
                print(
                    f"| {title} | {dim} | {separate:.1f} s | {together:.1f} s "
                    f"| {together / separate:.2f} |",
                    flush=True,
                )
