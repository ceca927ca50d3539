"""Tables with words and gaps, and counts, beside peers. docs/quality.md gives the protocols."""

import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import lowdim
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from tests.experiments.labelled_sets import Rows, Split, divide, even_and_odd, letter
from tests.experiments.no_settings import classify
from tests.experiments.page import Table
from tests.support.data import unpacked
from tests.support.server import ROOT, Server

SEEDS = range(3)


def adult(part: str) -> Rows:
    path = unpacked("tables") / f"adult-{part}.csv"
    table = pd.read_csv(path, header=None, skipinitialspace=True, na_values="?")
    return Rows(table.iloc[:, :-1], np.array(table.iloc[:, -1].str.rstrip("."), str))


def with_gaps(split: Split) -> Split:
    random = np.random.default_rng(0)
    train, test = (
        Rows(pd.DataFrame(np.where(random.random(x.shape) < 0.2, np.nan, x)), y) for x, y in split
    )
    return train, test


def splits() -> Iterator[tuple[str, Split]]:
    penguins = pd.read_csv(unpacked("tables") / "penguins.csv")
    rows = Rows(penguins.drop(columns="species"), np.array(penguins["species"], str))
    yield "Penguins", divide(rows, slice(0, None, 2), slice(1, None, 2))
    yield "Adult", (adult("train"), adult("test"))
    yield "Wine, with gaps", with_gaps(even_and_odd(*load_wine(return_X_y=True)))
    yield "Breast cancer, with gaps", with_gaps(even_and_odd(*load_breast_cancer(return_X_y=True)))
    yield "Letter, with gaps", with_gaps(letter())


def score(peer: Any, train: Rows, test: Rows, *, fills: bool = True) -> float:
    numbers = make_pipeline(SimpleImputer(), StandardScaler()) if fills else "passthrough"
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    coding = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=words
    )
    named = [(rows.inputs.rename(columns=str), rows.labels) for rows in (train, test)]
    with warnings.catch_warnings(action="ignore"):
        return float(make_pipeline(coding, peer).fit(*named[0]).score(*named[1]))


def classes(server: Server) -> Table:
    table: list[list[object]] = [["", "lowdim", "Best peer", "Gradient boosting", "Test rows"]]
    with lowdim.Client(server.address) as client:
        for name, (train, test) in splits():
            peers = [KNeighborsClassifier(5), LogisticRegression(max_iter=1000), SVC()]
            table.append(
                [
                    name,
                    classify(client, train, test).accuracy,
                    max(score(peer, train, test) for peer in peers),
                    score(HistGradientBoostingClassifier(random_state=0), train, test, fills=False),
                    f"{len(test.labels):,}",
                ]
            )
    return table


def counts(server: Server) -> Table:
    path, output = unpacked("pbmc") / "counts.mtx", server.log.with_name("map.npy")
    types = (unpacked("pbmc") / "types.txt").read_text().splitlines()

    def ours(seed: int, *flags: object) -> None:
        server.run("fit", "m", path, "--method", "umap", "--seed", seed, "--replace", *flags)
        server.run("embed", "m", path, "--output", output)

    def scanpy(seed: int, *flags: object) -> None:
        peer = [ROOT / "build/scanpy/bin/python", "-m", "tests.experiments.scanpy_map"]
        subprocess.run(list(map(str, [*peer, path, output, seed, *flags])), cwd=ROOT, check=True)

    def accuracy(points: NDArray[np.float32]) -> float:
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        return float(cross_val_score(KNeighborsClassifier(10), points, types, cv=folds).mean())

    table: list[list[object]] = [["", "Accuracy", "Seconds"]]
    maps: list[tuple[str, Callable[..., None], list[object]]] = [
        ("lowdim, `--counts`", ours, ["--counts"]),
        ("lowdim, `--counts --count-components 0`", ours, ["--counts", "--count-components", 0]),
        ("lowdim, raw counts", ours, []),
        ("Scanpy, 2,000 variable genes", scanpy, ["variable"]),
        ("Scanpy, those genes scaled", scanpy, ["variable", "scaled"]),
        ("Scanpy, all genes", scanpy, []),
    ]
    for name, draw, flags in maps:
        results = []
        for seed in SEEDS:
            start = time.perf_counter()
            draw(seed, *flags)
            seconds = time.perf_counter() - start
            results.append((accuracy(np.load(output)), seconds))
        mean, seconds = np.mean(results, axis=0)
        table.append([name, float(mean), f"{seconds:.1f}"])
    return table
