"""MMDA beside LDA on the 8x8 digits. docs/quality.md gives the protocol."""

from itertools import combinations

import numpy as np

from tests.experiments.page import Table
from tests.support.data import unpacked
from tests.support.server import Server

METHODS = {
    "LDA": "lda",
    "MMDA, SDP": "mmda --solver sdp",
    "MMDA, sequential": "mmda --solver sequential",
    "MMDA, soft-min": "mmda",
}


def measure(server: Server, method: str, dim: int, seed: int) -> list[float]:
    """The closest pair's distance, the test error, and the worst pair's test error."""
    table = np.loadtxt(unpacked("uci") / "optdigits/optdigits.tes", delimiter=",", dtype=int)
    train, test = np.array_split(np.random.default_rng(seed).permutation(table), 2)
    fit = ["fit", "m", server.save_npy(train[:, :-1]), "--labels", server.save_npy(train[:, -1])]
    report = server.jsonl(*fit, "--replace", "--dim", dim, "--method", *method.split())[0]["report"]
    answers = server.jsonl(
        "classify", "m", server.save_npy(test[:, :-1]), "--classifier", "class_mean"
    )
    # The place of each class in each answer.
    places = np.argsort([[int(score["label"]) for score in row["scores"]] for row in answers])
    truth = test[:, -1]
    ahead = places < places[np.arange(len(truth)), truth][:, None]
    worst = max(
        np.concatenate([ahead[truth == a, b], ahead[truth == b, a]]).mean()
        for a, b in combinations(range(10), 2)
    )
    return [report[method.split()[0]]["closest"]["distance"], ahead.any(axis=1).mean(), worst]


def run(server: Server) -> Table:
    rows = [
        [
            f"d = {dim}, {name}",
            *np.mean([measure(server, method, dim, seed) for seed in range(5)], axis=0),
        ]
        for dim in (2, 3, 5)
        for name, method in METHODS.items()
    ]
    return [["Method", "Closest pair's distance", "Error", "Worst pair's error"], *rows]
