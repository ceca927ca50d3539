"""Fits of up to a million rows, beside hnswlib alone. docs/benchmarks.md gives the method."""

import os
import tempfile
from pathlib import Path

import numpy as np

from tests.bench.problem import Problem, run_peer
from tests.bench.shifted import shifted_fashion
from tests.support.data import FASHION, read_idx
from tests.support.server import ROOT, Server

MILLION = 1_000_000


def run(sizes: list[int]) -> None:
    rows, labels, queries = shifted_fashion(MILLION)
    print("| Rows | Fit | hnswlib alone | Peak | Recall | Accuracy | Solver | Largest residual |")
    print("|--:|--:|--:|--:|--:|--:|---|--:|")
    phases = {}
    for size in sizes:
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as name:
            problem = Problem(Path(name))
            np.save(problem.file("train"), rows[:size])
            np.save(problem.file("train-labels"), labels[:size])
            np.save(problem.file("test"), queries)
            truth = read_idx(FASHION / "t10k-labels-idx1-ubyte.gz")[:, 0]
            np.save(problem.file("test-labels"), truth)
            os.sync()
            with Server(problem.folder) as server:
                ours, eigen = problem.measure(server)
            peer = run_peer("assembled", problem.folder)
        solver = eigen["solver"].removeprefix("EIGEN_SOLVER_").lower()
        print(
            f"| {size:,} | {ours.fit_seconds:.1f} s | {peer:.1f} s"
            f" | {ours.peak_bytes / 2**20:,.0f} MiB | {ours.recall:.3f} | {ours.accuracy:.3f}"
            f" | {solver}{'' if eigen['converged'] else ', approximate'}"
            f" | {max(eigen['residuals']):.0e} |",
            flush=True,
        )
        phases[size] = ours.describe_phases()
    print(*(f"\n{size:,}: {text}" for size, text in phases.items()))
