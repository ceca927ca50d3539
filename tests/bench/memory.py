"""A million rows under a memory limit. docs/benchmarks.md gives the method."""

import tempfile
from pathlib import Path

import lowdim
import numpy as np

from tests.bench.graph_peers import true_neighbors
from tests.bench.recall import search
from tests.bench.shifted import shifted_fashion
from tests.support.server import ROOT, Server

ROWS = 1_000_000
COLUMNS = 384
QUERIES = 2000
LIMIT = "512MiB"


def run() -> None:
    rows, _, queries = shifted_fashion(ROWS, COLUMNS)
    queries = queries[:QUERIES]
    truth = true_neighbors(rows, queries)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as name:
        folder = Path(name)
        with Server(folder) as server:
            server.run("fit", "m", server.save_npy(rows))
        for flags in (["--memory-limit", LIMIT], []):
            with Server(folder, *flags) as server, lowdim.Client(server.address) as client:
                client.model("m").search(queries[:1])
                reached, rate = search(server, client.model("m"), queries, truth, 0.95)
                print(
                    f"{' '.join(flags) or 'No limit'}: recall {reached:.4f}, {rate:,.0f} queries a "
                    f"second, peak {server.peak_memory() / 2**20:,.0f} MiB"
                )
        files = sum(blob.stat().st_size for blob in server.blobs())
    print(f"The files take {files / np.size(rows) / rows.itemsize:.2f} times the raw rows.")
