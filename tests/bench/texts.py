"""Encoding beside sentence-transformers, and the time of a search among texts.

docs/benchmarks.md gives the method.
"""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import lowdim

from tests.experiments.labelled_sets import banking
from tests.experiments.retrieval import by_upserts, scifact_collection
from tests.support import encoders
from tests.support.server import ROOT, Server

ROUNDS = 3


def upsert_seconds(client: lowdim.Client, texts: list[str]) -> float:
    model = client.create("timed", encoder="minilm", replace=True, discard_documents=True)
    start = time.perf_counter()
    model.upsert(texts, range(len(texts)))
    return time.perf_counter() - start


def search_milliseconds(model: lowdim.Model, queries: list[str], **options: Any) -> float:
    times = []
    for query in queries:
        start = time.perf_counter()
        model.search(query, **options)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def run() -> None:
    encoders.fetch("minilm")
    scifact = scifact_collection()
    sets = {
        "3,080 questions": banking("test").inputs,
        "300 passages": [text[:900] for text in scifact.documents.values()][:300],
        "300 abstracts": list(scifact.documents.values())[:300],
    }
    with (
        tempfile.TemporaryDirectory(dir=ROOT / "build") as folder,
        Server(Path(folder), "--encoder-dir", encoders.FOLDER) as server,
        lowdim.Client(server.address) as client,
    ):
        print("| | lowdim | sentence-transformers | Ratio |\n|---|--:|--:|--:|")
        for name, texts in sets.items():
            # The two take turns, so that a change in the machine's speed falls on both.
            rounds = [
                (upsert_seconds(client, texts), encoders.reference("minilm", texts)[1])
                for _ in range(ROUNDS)
            ]
            ours, peer = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {ours:.1f} s | {peer:.1f} s | {peer / ours:.1f} |")
        print("\n| | Default | `--spread 0` | `--with-snippet` |\n|---|--:|--:|--:|")
        for encoder in [None, "minilm"]:
            model = by_upserts(client, scifact, encoder)
            ways: list[dict[str, Any]] = [{}, {"spread": 0}, {"with_snippet": True}]
            times = (search_milliseconds(model, [*scifact.queries.values()], **way) for way in ways)
            cells = " | ".join(f"{time:.1f} ms" for time in times)
            print(f"| {'MiniLM' if encoder else 'No encoder'} | {cells} |")
