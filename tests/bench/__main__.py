"""Times lowdim beside scikit-learn and an assembled peer. docs/benchmarks.md gives the method."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.bench import corpus, python_client
from tests.bench.problem import DIM, NEIGHBORS, Problem, Result, seconds
from tests.support.data import FASHION, MissingDataError, unpacked
from tests.support.server import ROOT, Server

ALL_ROWS = 60_000
PEER_PYTHON = {"assembled": ROOT / "build/peer/bin/python", "scikit-learn": Path(sys.executable)}


def measure_lowdim(problem: Problem) -> Result:
    """Times whole CLI commands: start-up, reading the file, RPC and the durable save."""
    train, test = problem.file("train"), problem.file("test")
    fit = ["--labels", problem.file("train-labels"), "--dim", DIM, "--neighbors", NEIGHBORS]
    embed = ["--output", problem.file("coordinates")]
    with Server(problem.folder) as server:
        fit_seconds = seconds(lambda: server.run("fit", "bench", train, *fit))
        embed_seconds = seconds(lambda: server.run("embed", "bench", test, *embed), repeats=3)
        labels = [int(row["label"]) for row in server.jsonl("classify", "bench", test)]
        report = server.jsonl("show", "bench")[0]["report"]
        phases = {phase["name"]: phase["seconds"] for phase in report["phases"]}
        return Result(
            fit_seconds=fit_seconds,
            embed_seconds=embed_seconds,
            accuracy=float(np.mean(np.load(problem.file("test-labels")) == labels)),
            recall=report["lle"]["neighbor_recall"],
            peak_bytes=server.peak_memory(),
            phases={"upload": fit_seconds - sum(phases.values()), **phases},
        )


def measure_peer(name: str, problem: Problem) -> Result:
    command = [str(PEER_PYTHON[name]), "-m", "tests.bench.peer", name, str(problem.folder)]
    return Result(**json.loads(subprocess.check_output(command, cwd=ROOT)))


def print_row(name: str, result: Result, ours: Result) -> None:
    print(
        f"| {name:<12} | {result.fit_seconds:7.2f} s | {result.fit_seconds / ours.fit_seconds:6.1f}"
        f" | {result.embed_seconds:6.2f} s | {result.embed_seconds / ours.embed_seconds:6.1f}"
        f" | {result.accuracy:8.4f} | {result.recall:6.3f}"
        f" | {result.peak_bytes / 2**20:6.0f} MiB |",
        flush=True,
    )


def compare(title: str, source: Path, rows: int, peers: list[str]) -> None:
    print(f"\n{title}: fit {rows:,} rows, embed 10,000; k = {NEIGHBORS}, d = {DIM}\n")
    print(
        "|              | Fit       | x ours | Embed    | x ours | Accuracy | Recall | Peak       |"
    )
    print(
        "|--------------|----------:|-------:|---------:|-------:|---------:|-------:|-----------:|"
    )
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        problem = Problem.from_idx(source, rows, Path(folder))
        os.sync()  # So that writing the inputs is not charged to the first contender.
        results = {"lowdim": measure_lowdim(problem)}
        print_row("lowdim", results["lowdim"], results["lowdim"])
        for name in peers:
            results[name] = measure_peer(name, problem)
            print_row(name, results[name], results["lowdim"])
    print()
    for name, result in results.items():
        if result.phases:
            print(f"{name}:", ", ".join(f"{key} {time:.2f}" for key, time in result.phases.items()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument(
        "--data", nargs="+", choices=["fashion", "mnist"], default=["fashion", "mnist"]
    )
    parser.add_argument(
        "--sklearn-rows",
        type=int,
        default=10_000,
        help="training rows in the comparison with scikit-learn, which needs many minutes for all "
        "60000; 0 leaves it out (default: 10000)",
    )
    parser.add_argument(
        "--corpus",
        action="store_true",
        help="measure filtered search, and queries under a stream of upserts, instead",
    )
    parser.add_argument(
        "--python", action="store_true", help="time Embed from Python beside the CLI, instead"
    )
    arguments = parser.parse_args()
    if arguments.python:
        python_client.run()
        return
    if arguments.corpus:
        corpus.run()
        return

    peers = ["assembled"] if PEER_PYTHON["assembled"].exists() else []
    if not peers:
        print("Skipped the assembled peer, which is installed with micromamba.")
    for name in arguments.data:
        try:
            title, source = (
                ("MNIST", unpacked(name)) if name == "mnist" else ("Fashion-MNIST", FASHION)
            )
        except MissingDataError as error:
            print(f"\nSkipped {name}: {error}")
            continue
        if arguments.sklearn_rows < ALL_ROWS:
            compare(title, source, ALL_ROWS, peers)
        if arguments.sklearn_rows > 0:
            compare(title, source, min(arguments.sklearn_rows, ALL_ROWS), [*peers, "scikit-learn"])


main()
