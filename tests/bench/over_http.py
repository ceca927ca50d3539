"""Single searches over HTTP beside gRPC, and how soon a body past a limit is refused.

docs/benchmarks.md gives the method.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tests.support.data import FASHION, read_idx
from tests.support.server import BIN, ROOT, Server
from tests.support.web import HTTP, web_client

MEBIBYTE = 1 << 20


def compare_searches(server: Server) -> None:
    train, test = (
        read_idx(FASHION / f"{part}-images-idx3-ubyte.gz").astype(np.float32)
        for part in ("train", "t10k")
    )
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(784, 384)))[0].astype(np.float32)
    print("| | gRPC | HTTP | Ratio |\n|---|--:|--:|--:|")
    for name, rows, queries in [
        ("784 pixels", train, test),
        ("384 floats", train @ turn, test @ turn),
    ]:
        server.run("fit", "m", server.save_npy(rows), "--method=pca", "--replace")
        load = [BIN / "lowdim-load", server.address, "m", server.save_npy(queries)]
        printed = subprocess.check_output([*map(str, load), "http", server.url], text=True)
        grpc, http = np.median(np.loadtxt(printed.splitlines()), axis=0)
        print(f"| {name} | {grpc:.3f} ms | {http:.3f} ms | {http / grpc:.2f} |")


def time_refusals(server: Server) -> None:
    bodies: dict[str, bytes | Iterator[bytes]] = {
        "64 MiB, with its length": b" " * 64 * MEBIBYTE,
        "64 MiB, in chunks": (b" " * MEBIBYTE for _ in range(64)),
        "A filter nested a million deep": b'{"filter":' + b'{"allOf":{"filters":[' * 10**6,
        "Ten million empty records": b'{"records":[' + b"{}," * 10**7 + b"{}]}",
    }
    idle = server.peak_memory()
    print("| Body | Status | Refused after |\n|---|--:|--:|")
    with web_client(server) as web:
        for name, content in bodies.items():
            start = time.perf_counter()
            status = web.post("models/m:search", content=content).status_code
            print(f"| {name} | {status} | {time.perf_counter() - start:.2f} s |")
    print(f"The server's peak grew by {(server.peak_memory() - idle) / MEBIBYTE:.0f} MiB.\n")


def run() -> None:
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        with Server(Path(folder), *HTTP, "--memory-limit=400MiB") as server:
            time_refusals(server)
        with Server(Path(folder), *HTTP) as server:
            compare_searches(server)
