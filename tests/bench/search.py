"""Search among a million documents, beside Faiss. docs/benchmarks.md gives the method."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.bench.problem import Problem, run_peer
from tests.bench.shifted import shifted_fashion
from tests.support.server import BIN, ROOT, Server

DIM = 32
BITS = 128
HAMMING_QUERIES = 2000


def queries_a_second(server: Server, queries: Path, mode: str) -> float:
    command = [BIN / "lowdim-load", server.address, "m", queries, "search", f"SEARCH_MODE_{mode}"]
    return float(subprocess.check_output(command))


def run(documents: int) -> None:
    rows, _, queries = shifted_fashion(documents)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as name:
        file = Problem(Path(name)).file
        np.save(file("rows"), rows)
        np.save(file("queries"), queries)
        np.save(file("few"), queries[:HAMMING_QUERIES])
        with Server(Path(name)) as server:
            server.run("fit", "m", file("rows"), "--method", "pca", "--dim", DIM, "--bits", BITS)
            for part in ("rows", "queries"):
                server.run("embed", "m", file(part), "--output", file(f"{part}-coordinates"))
            for part in ("rows", "few"):
                lines = server.jsonl("embed", "m", file(part), "--codes")
                digits = np.frombuffer("".join(line["code"] for line in lines).encode(), np.uint8)
                np.save(file(f"{part}-codes"), np.packbits(digits.reshape(-1, BITS) == ord("1"), 1))
            found = server.jsonl("search", "m", file("queries"))
            np.save(file("found"), [[int(hit["id"]) for hit in row["hits"]] for row in found])
            found = server.jsonl("search", "m", file("few"), "--mode", "hamming")
            np.save(file("bits"), [[hit["distance"] for hit in row["hits"]] for row in found])
            graph = queries_a_second(server, file("queries"), "EMBEDDING")
            hamming = queries_a_second(server, file("few"), "HAMMING")
        faiss = run_peer("faiss_search", Path(name))
    print(f"\nQueries a second among {documents:,} documents, 10 hits each\n")
    print(f"lowdim, d = {DIM}: {graph:,.0f} at recall {faiss['our_recall']:.4f}")
    for width, recall, rate in faiss["graph"]:
        print(f"Faiss HNSW32, efSearch = {width}: {rate:,.0f} at recall {recall:.4f}")
    print(f"lowdim, {BITS} bits: {hamming:,.0f}")
    print(f"Faiss IndexBinaryFlat: {faiss['hamming']:,.0f}")
