"""Maps in two dimensions. docs/quality.md gives the protocols."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.stats import spearmanr
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import NearestNeighbors

from tests.experiments.page import Table, scatter
from tests.support.data import read_idx, unpacked
from tests.support.server import Server

FRAMES = 481

Values = NDArray[np.float64]


def rank_correlation(points: Values, truth: Values) -> float:
    return max(abs(float(spearmanr(axis, truth).statistic)) for axis in points.T)


def nearest_accuracy(points: Values, labels: Values) -> float:
    nearest = NearestNeighbors(n_neighbors=1).fit(points).kneighbors(return_distance=False)
    return float(np.mean(labels[nearest[:, 0]] == labels))


def coordinates(server: Server, source: Path, flags: str) -> Values:
    server.run("fit", "map", source, "--replace", *flags.split())
    return np.array([row["coordinates"] for row in server.jsonl("embed", "map", source)])


def frames(server: Server) -> tuple[Path, Values]:
    """A folder of the frames as 8-bit images of 10x10, and their numbers in order of name."""
    folder = server.log.parent / "frames"
    folder.mkdir()
    for frame in range(1, FRAMES + 1):
        with Image.open(unpacked("hand") / f"hand.seq{frame}.png") as image:
            image.resize((10, 10), Image.Resampling.BOX).save(folder / f"{frame:03}.png")
    return folder, np.arange(1.0, FRAMES + 1)


def unrounded_frames_score(server: Server, flags: str) -> float:
    """The server's own filter keeps the fractions that 8 bits lose."""
    server.run("fit", "map", unpacked("hand"), "--replace", "--image-size", "10x10", *flags.split())
    rows = server.jsonl("embed", "map", unpacked("hand"))
    numbers = [float(Path(row["id"]).stem.removeprefix("hand.seq")) for row in rows]
    return rank_correlation(np.array([row["coordinates"] for row in rows]), np.array(numbers))


def first_digits(server: Server) -> tuple[Path, Values]:
    images, labels = (
        read_idx(unpacked("mnist") / f"train-{part}-ubyte.gz")[:800]
        for part in ["images-idx3", "labels-idx1"]
    )
    return server.save_npy(images), labels[:, 0].astype(np.float64)


def compare(
    server: Server,
    problem: tuple[Path, Values],
    settings: Mapping[str, tuple[str, str]],
    measure: tuple[str, Callable[[Values, Values], float]],
    plot: tuple[str, str],
) -> Table:
    """A setting is the flags of a fit and the study's finding. `plot` is a name and a legend."""
    source, truth = problem
    maps = {name: coordinates(server, source, flags) for name, (flags, _) in settings.items()}
    scatter(plot[0], maps, truth, plot[1])
    rows = [[name, measure[1](maps[name], truth), settings[name][1]] for name in settings]
    return [["Method", measure[0], "The study"], *rows]


def swiss_roll(server: Server) -> Table:
    points, position = make_swiss_roll(1000, noise=0.2, random_state=0)
    settings = {
        "LLE": ("", ""),
        "Modified LLE": ("--variant modified", ""),
        "LTSA": ("--variant ltsa", ""),
        "Hessian LLE": ("--variant hessian", ""),
        "PCA": ("--method pca", ""),
    }
    problem, plot = (server.save_npy(points), position), ("swiss-roll", "position")
    table = compare(server, problem, settings, ("Rank correlation", rank_correlation), plot)
    return [row[:2] for row in table]


def hand(server: Server) -> Table:
    settings = {
        "LLE, k = 10": ("--neighbors 10", "shows the rotation"),
        "LLE, k = 14": ("--neighbors 14", "shows the rotation"),
        "Modified LLE": ("--variant modified", ""),
        "Autoencoder": ("--method autoencoder --layers 140,60,30", "shows it less well"),
    }
    measure = ("8-bit frames", rank_correlation)
    table = compare(server, frames(server), settings, measure, ("hand", "frame"))
    unrounded = [unrounded_frames_score(server, flags) for flags, _ in settings.values()]
    return [
        [*row[:2], more, row[2]] for row, more in zip(table, ["Unrounded", *unrounded], strict=True)
    ]


def digits(server: Server) -> Table:
    settings = {
        "LLE, k = 10": ("--neighbors 10", "mixes the digits"),
        "LLE, k = 14": ("--neighbors 14", "mixes the digits"),
        "PCA": ("--method pca", ""),
        "Autoencoder": ("--method autoencoder", "separates them"),
    }
    return compare(
        server, first_digits(server), settings, ("Accuracy", nearest_accuracy), ("digits", "digit")
    )
