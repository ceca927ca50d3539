"""Times lowdim beside scikit-learn and an assembled peer. docs/benchmarks.md gives the method."""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tests.bench import (
    corpus,
    grid,
    latency,
    memory,
    methods,
    over_http,
    parquet,
    pictures,
    python_client,
    recall,
    scale,
    search,
    sharing,
    texts,
)
from tests.bench.bounds import Machine
from tests.bench.problem import ALL_ROWS, DIM, NEIGHBORS, PEER_PYTHON, Problem, Result, run_peer
from tests.support.data import FASHION, MissingDataError, unpacked
from tests.support.server import ROOT, Server

PYTHON_OF = {"assembled": PEER_PYTHON, "scikit-learn": Path(sys.executable)}
HELD_TO_AVX2 = {
    "LOWDIM_SIMD": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENBLAS_L2_SIZE": "512",  # Haswell's kernels may crash if they size blocks for a newer CPU.
    "FAISS_SIMD_LEVEL": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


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
        with Server(problem.folder) as server:
            ours, eigen = problem.measure(server)
        print_row("lowdim", ours, ours)
        results = {}
        for name in peers:
            results[name] = Result(**run_peer("peer", name, folder, python=PYTHON_OF[name]))
            print_row(name, results[name], ours)
        machine = Machine.measure(problem.folder)
        bounds = machine.bounds(rows, np.load(problem.file("test")).shape[1], eigen)
    ratio = ours.classify_seconds / ours.embed_seconds
    print(f"\nThe default Classify takes {ours.classify_seconds:.2f} s, {ratio:.1f} times Embed.")
    print(f"\nlowdim's phases, in seconds, beside their bounds at {machine}")
    for name, time in ours.phases.items():
        print(f"  {name:<14}{time:6.2f}", f"{bounds[name]:6.2f}" if name in bounds else "")
    for name, result in results.items():
        if result.phases:
            print(f"{name}: {result.describe_phases()}")


def data_sets(names: list[str]) -> Iterator[tuple[str, Path]]:
    for name in names:
        try:
            yield ("MNIST", unpacked(name)) if name == "mnist" else ("Fashion-MNIST", FASHION)
        except MissingDataError as error:
            print(f"\nSkipped {name}: {error}")


def compare_all(names: list[str], sklearn_rows: int) -> None:
    peers = ["assembled"] if PEER_PYTHON.exists() else []
    if not peers:
        print("Skipped the assembled peer, which is installed with micromamba.")
    for title, source in data_sets(names):
        if sklearn_rows < ALL_ROWS:
            compare(title, source, ALL_ROWS, peers)
        if sklearn_rows > 0:
            compare(title, source, min(sklearn_rows, ALL_ROWS), [*peers, "scikit-learn"])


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
        "--avx2", action="store_true", help="hold both sides to AVX2, here or with --recall"
    )
    other = parser.add_argument_group("instead of that comparison").add_mutually_exclusive_group()
    other.add_argument("--recall", action="store_true", help="Search beside SymphonyQG and Faiss")
    other.add_argument("--memory", action="store_true", help="a million rows in 512 MiB")
    other.add_argument("--sharing", action="store_true", help="fits beside queries and processes")
    other.add_argument("--latency", action="store_true", help="single queries, and a restart")
    other.add_argument(
        "--scale",
        nargs="*",
        type=int,
        metavar="ROWS",
        help="fits beside hnswlib (default: 100000 300000 1000000)",
    )
    other.add_argument("--search", action="store_true", help="a million documents, beside Faiss")
    other.add_argument("--corpus", action="store_true", help="filters, and a stream of upserts")
    other.add_argument("--python", action="store_true", help="Embed from Python beside the CLI")
    other.add_argument("--parquet", action="store_true", help="an upload of Parquet beside .npy")
    other.add_argument("--http", action="store_true", help="a search over HTTP beside gRPC")
    other.add_argument("--texts", action="store_true", help="encoding, and searching texts")
    other.add_argument("--grid", action="store_true", help="Compare beside separate fits")
    other.add_argument("--pictures", action="store_true", help="UMAP and t-SNE beside their peers")
    other.add_argument("--million-umap", action="store_true", help="UMAP beside its own graph")
    other.add_argument("--methods", action="store_true", help="other methods beside scikit-learn")
    arguments = parser.parse_args()
    if (arguments.search or arguments.scale is not None) and not PEER_PYTHON.exists():
        parser.error("the peers for this are installed with micromamba, which is missing")
    if arguments.avx2:
        os.environ.update(HELD_TO_AVX2)
    if arguments.recall:
        recall.run(data_sets(arguments.data))
    elif arguments.memory:
        memory.run()
    elif arguments.python:
        python_client.run()
    elif arguments.http:
        over_http.run()
    elif arguments.texts:
        texts.run()
    elif arguments.parquet:
        parquet.run()
    elif arguments.pictures:
        for title, source in data_sets(arguments.data):
            pictures.run(title, source)
    elif arguments.million_umap:
        pictures.run_million()
    elif arguments.methods:
        methods.run()
    elif arguments.grid:
        grid.run()
    elif arguments.corpus:
        corpus.run()
    elif arguments.search:
        search.run(scale.MILLION)
    elif arguments.scale is not None:
        scale.run(arguments.scale or [100_000, 300_000, scale.MILLION])
    elif arguments.sharing:
        sharing.run()
    elif arguments.latency:
        for title, source in data_sets(arguments.data):
            latency.run(title, source)
    else:
        compare_all(arguments.data, arguments.sklearn_rows)


main()
