"""An upload from Parquet beside one from .npy. docs/benchmarks.md gives the method."""

import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from tests.support.server import ROOT, Server

ROWS, COLUMNS, ROUNDS = 1_000_000, 128, 5


def write(folder: Path) -> dict[str, Path]:
    values = np.random.default_rng(0).standard_normal((ROWS, COLUMNS), np.float32)
    files = {
        ".npy": folder / "rows.npy",
        "Parquet, 128 columns": folder / "columns.parquet",
        "Parquet, one column of lists": folder / "lists.parquet",
    }
    np.save(folder / "rows.npy", values)
    columns = {f"x{col}": values[:, col] for col in range(COLUMNS)}
    pyarrow.parquet.write_table(pa.table(columns), folder / "columns.parquet")
    lists = pa.FixedSizeListArray.from_arrays(values.ravel(), COLUMNS)
    pyarrow.parquet.write_table(pa.table({"embedding": lists}), folder / "lists.parquet")
    return files


def upload(folder: Path, path: Path) -> tuple[float, float]:
    """Returns the seconds and the peak in MiB. A new server is not busy with the last fit."""
    with tempfile.TemporaryDirectory(dir=folder) as store, Server(Path(store)) as server:
        timed = [
            "/usr/bin/time",
            "--format",
            "%e %M",
            *server.command("fit", "m", path, "--no-wait"),
        ]
        log = subprocess.run(timed, capture_output=True, text=True, check=True).stderr
        server.kill()
    seconds, kibibytes = map(float, log.split()[-2:])
    return seconds, kibibytes / 1024


def run() -> None:
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        files = write(Path(folder))
        # The formats take turns, so that a change in the machine's speed falls on all.
        rounds = [[upload(Path(folder), path) for path in files.values()] for _ in range(ROUNDS)]
    times = [statistics.median(one[i][0] for one in rounds) for i in range(len(files))]
    print("| File | Upload | Ratio | Peak of the command line |\n|---|--:|--:|--:|")
    for i, name in enumerate(files):
        peak = max(one[i][1] for one in rounds)
        print(f"| {name} | {times[i]:.2f} s | {times[i] / times[0]:.2f} | {peak:.0f} MiB |")
