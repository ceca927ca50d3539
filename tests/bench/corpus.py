"""Filtered search, and queries under a stream of upserts. docs/benchmarks.md gives the method."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from tests.bench.shifted import Rows, shifted_fashion
from tests.support.server import BIN, ROOT, Server

DOCUMENTS = 100_000
UPSERTS = 305_000
QUERIES = 500


def fit(server: Server, rows: Rows) -> dict[str, NDArray[np.int64]]:
    """Returns the metadata: two orders of the documents, so that `key < n` keeps n of them."""
    keys = {
        "random": np.random.default_rng(1).permutation(len(rows)),
        "clustered": rows[:, -1].argsort().argsort(),
    }
    records = (
        {"vector": row.tolist(), "metadata": {key: int(order[i]) for key, order in keys.items()}}
        for i, row in enumerate(rows)
    )
    server.run("fit", "m", server.save_jsonl(records), "--dim", 10, "--max-training-rows", 30_000)
    return keys


def coordinates(server: Server, rows: Rows, folder: Path) -> Rows:
    np.save(folder / "rows.npy", rows)
    server.run("embed", "m", folder / "rows.npy", "--output", folder / "coordinates.npy")
    return np.asarray(np.load(folder / "coordinates.npy"))


def print_recalls(server: Server, rows: Rows, queries: Rows, folder: Path) -> None:
    keys = fit(server, rows)
    distances = {
        "input": cdist(queries, rows),
        "embedding": cdist(coordinates(server, queries, folder), coordinates(server, rows, folder)),
    }
    np.save(folder / "queries.npy", queries)
    print(f"\nRecall@10 among {len(rows):,} documents, with filters that keep 50%, 1% and 0.01%\n")
    for mode, table in distances.items():
        for key, order in keys.items():
            recalls = []
            for kept in (len(rows) // 2, len(rows) // 100, len(rows) // 10_000):
                passing = np.flatnonzero(order < kept)
                truth = passing[table[:, passing].argpartition(9, axis=1)[:, :10]]
                flags = ["--mode", mode, "--filter", f"{key} < {kept}"]
                found = server.jsonl("search", "m", folder / "queries.npy", *flags)
                right = sum(
                    int(hit["id"]) in best
                    for row, best in zip(found, truth, strict=True)
                    for hit in row["hits"]
                )
                recalls.append(f"{right / truth.size:.4f}")
            print(f"{mode:<10} {key:<10}", *recalls, flush=True)


def run() -> None:
    rows, _, queries = shifted_fashion(DOCUMENTS + UPSERTS)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as name, Server(Path(name)) as server:
        folder = Path(name)
        print_recalls(server, rows[:DOCUMENTS], queries[:QUERIES], folder)
        np.save(folder / "queries.npy", queries)
        np.save(folder / "upserts.npy", rows[DOCUMENTS:])
        files = [str(folder / "queries.npy"), "upsert", str(folder / "upserts.npy")]
        print(flush=True)
        subprocess.run([str(BIN / "lowdim-load"), server.address, "m", *files], check=True)
        print(f"Compactions: {server.log.read_text().count('compacted')}")
