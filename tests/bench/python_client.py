"""Embed from Python beside the command line. docs/benchmarks.md gives the method."""

import statistics
import tempfile
from pathlib import Path

import lowdim
import numpy as np

from tests.bench.problem import DIM, NEIGHBORS, Problem, seconds
from tests.support.data import FASHION
from tests.support.server import ROOT, Server

ROUNDS = 15


def run() -> None:
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder, Server(Path(folder)) as server:
        problem = Problem.from_idx(FASHION, 60_000, Path(folder))
        client = lowdim.Client(server.address, progress=False)
        train = np.load(problem.file("train"))
        client.fit("LLE", train, dim=DIM, neighbors=NEIGHBORS)
        client.fit("PCA", train, dim=DIM, method="pca")
        print("| Model | Command line | Python | Ratio |\n|---|--:|--:|--:|")
        for name in ["LLE", "PCA"]:
            cli, python = compare(server, client.model(name), problem)
            print(f"| {name} | {cli:.3f} s | {python:.3f} s | {python / cli:.2f} |")


def compare(server: Server, model: lowdim.Model, problem: Problem) -> tuple[float, float]:
    """The two take turns, so that a change in the machine's speed falls on both."""
    test, output = problem.file("test"), problem.file("coordinates")
    cli, python = [], []
    for _ in range(ROUNDS):
        cli.append(seconds(lambda: server.run("embed", model.id, test, "--output", output)))
        python.append(seconds(lambda: np.save(output, model.embed(np.load(test)))))
    return statistics.median(cli), statistics.median(python)
