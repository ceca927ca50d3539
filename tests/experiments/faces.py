"""ORL faces from their image files. docs/quality.md gives the protocol."""

import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tests.support.server import Server

PEOPLE = 40
NEIGHBORS = range(1, 21)

# For each person, the numbers of some of their ten images.
Shots = NDArray[np.int64]


def split(seed: int) -> tuple[Shots, Shots]:
    shots = np.random.default_rng(seed).permuted(np.tile(np.arange(1, 11), (PEOPLE, 1)), axis=1)
    return shots[:, :5], shots[:, 5:]


def link(orl: Path, shots: Shots, folder: Path) -> Path:
    for person, own in enumerate(shots, start=1):
        (folder / f"s{person}").mkdir(parents=True)
        for name in (f"s{person}/{shot}.pgm" for shot in own):
            (folder / name).symlink_to(orl / name)
    return folder


def accuracies(
    server: Server, orl: Path, train: Shots, test: Shots, settings: list[list[object]]
) -> list[float]:
    """One for each setting, which is the flags of a fit and the mode of Classify."""
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        known, new = link(orl, train, Path(scratch, "a")), link(orl, test, Path(scratch, "b"))
        for *flags, mode in settings:
            server.run("fit", "faces", known, "--image-size", "28x28", "--replace", *flags)
            rows = server.jsonl("classify", "faces", new, "--mode", mode)
            results.append(
                float(np.mean([row["id"].split("/")[0] == row["label"] for row in rows]))
            )
    return results


def lle(neighbors: int) -> list[object]:
    return ["--dim", 50, "--neighbors", neighbors, "embedding"]


def run(server: Server, orl: Path) -> dict[str, float]:
    settings = [lle(neighbors) for neighbors in NEIGHBORS]
    by_split, chosen, pixels = [], [], []
    for train, test in map(split, range(10)):
        by_split.append(accuracies(server, orl, train, test, settings))
        folds = [
            accuracies(server, orl, np.delete(train, out, axis=1), train[:, [out]], settings)
            for out in range(5)
        ]
        chosen.append(by_split[-1][np.mean(folds, axis=0).argmax()])
        pixels += accuracies(server, orl, train, test, [["input"]])
    by_k = np.mean(by_split, axis=0)
    return {
        "the best k of each split, on its test images": np.max(by_split, axis=1).mean(),
        "the same without k = 1": np.max(np.array(by_split)[:, 1:], axis=1).mean(),
        "k chosen on the training images": float(np.mean(chosen)),
        **{f"k = {k}": by_k[NEIGHBORS.index(k)] for k in (1, 2, 4, 12, 20)},
        "the nearest image by pixels": float(np.mean(pixels)),
    }
