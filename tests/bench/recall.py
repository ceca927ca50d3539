"""Recall against speed, beside SymphonyQG and Faiss. docs/benchmarks.md gives the method."""

import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import lowdim
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tests.bench import wordnet
from tests.bench.graph_peers import QUERIES, TOP, Curve, recall_of, true_neighbors
from tests.bench.problem import ALL_ROWS, Problem, run_peer
from tests.support.server import ROOT, Server

PEER_PYTHON = ROOT / "build/graph-peers/bin/python"
PEERS = ("SymphonyQG", "Faiss")
ASKED = (0.8, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995)
COMPARED_AT = (0.95, 0.99)
ROUNDS = 3

Rows = NDArray[np.float32]


def processor_seconds(pid: int) -> float:
    """That of all the threads of a process, in the kernel too."""
    return time.clock_gettime((~pid << 3) | 2)  # This is how Linux numbers its clock.


def search(
    server: Server, model: lowdim.Model, queries: Rows, truth: NDArray[Any], recall: float | None
) -> tuple[float, float]:
    """Returns the recall reached, and the queries in a second of the server's processor time."""
    times = []
    for _ in range(ROUNDS):
        start = processor_seconds(server.process.pid)
        results = model.search(queries, top=TOP, recall=recall)
        times.append(processor_seconds(server.process.pid) - start)
    found = np.array([[int(hit.id) for hit in hits] for hits in results])
    return recall_of(found, truth), len(queries) / float(np.median(times))


def measure_ours(problem: Problem) -> Curve:
    queries, truth = np.load(problem.file("test")), np.load(problem.file("truth"))
    with Server(problem.folder) as server:
        server.run("fit", "m", problem.file("train"), "--method", "pca")
        phases = server.jsonl("show", "m")[0]["report"]["phases"]
    # After a restart the rows are mapped from their file, as they are in the long run.
    with Server(problem.folder, "--threads", 1) as server:
        with lowdim.Client(server.address) as client:
            model = client.model("m")
            model.search(queries)
            points = {
                asked: search(server, model, queries, truth, asked) for asked in (*ASKED, None)
            }
        raw = problem.file("train").stat().st_size
        files = sum(blob.stat().st_size for blob in server.blobs())
        print(f"Files take {files / raw:.2f} times the raw rows, and the server's peak", end=" ")
        print(f"{server.peak_memory() / raw:.2f} times.")
    for asked, (reached, rate) in points.items():
        print(f"Asked for {asked or 'nothing'}: reached {reached:.4f}, {rate:,.0f} a second")
    seconds = sum(phase["seconds"] for phase in phases if phase["name"] == "index")
    return Curve(seconds, [points[asked] for asked in ASKED])


def problems(images: Iterable[tuple[str, Path]], folder: Path) -> Iterator[tuple[str, Problem]]:
    for title, source in images:
        problem = Problem.from_idx(source, ALL_ROWS, folder / title)
        np.save(problem.file("test"), np.load(problem.file("test"))[:QUERIES])
        yield title, problem
    problem = Problem(folder)
    vectors = wordnet.shuffled_vectors()
    np.save(problem.file("test"), vectors[:QUERIES])
    np.save(problem.file("train"), vectors[QUERIES:])
    yield "WordNet", problem


def print_table(curves: dict[str, Curve]) -> None:
    print("\n| | Build |", *(f"At {recall} |" for recall in COMPARED_AT))
    for name, curve in curves.items():
        print(f"| {name} | {curve.build_seconds:.1f} s |", end="")
        for recall in COMPARED_AT:
            rate = curve.rate_at(recall)
            print(f" {rate:,.0f} ({curves['lowdim'].rate_at(recall) / rate:.2f}x) |", end="")
        print(flush=True)


def plot(results: dict[str, dict[str, Curve]], path: Path) -> None:
    figure = Figure(figsize=(3.6 * len(results), 3.4), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
    for panel, (title, curves) in zip(panels, results.items(), strict=True):
        for name, curve in curves.items():
            recalls, rates = np.array(curve.points).T
            panel.plot(recalls, rates / 1000, "o-", markersize=3, label=name)
        panel.set(title=title, xlabel="Recall@10", xlim=(0.9, 1), ylim=(0, 80))
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Thousand queries a second, one core")
    panels[0].legend()
    figure.savefig(path, dpi=100)
    print(f"\nThe plot is {path}")


def run(images: Iterable[tuple[str, Path]]) -> None:
    results = {}
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        for title, problem in problems(images, Path(folder)):
            print(f"\n{title}\n")
            rows, queries = np.load(problem.file("train")), np.load(problem.file("test"))
            np.save(problem.file("truth"), true_neighbors(rows, queries))
            curves = {"lowdim": measure_ours(problem)}
            for peer in PEERS:
                curves[peer] = Curve(
                    **run_peer("graph_peers", peer, problem.folder, python=PEER_PYTHON)
                )
            print_table(curves)
            results[title] = curves
    plot(results, ROOT / "build/recall.png")
