"""A small model of each method and each kind of input, and the answers that pin them down."""

import itertools
from pathlib import Path
from typing import Any

import lowdim
import numpy as np
import scipy.sparse

FORMATS = Path(__file__).parent / "formats"
# A model records its encoder's checksum, so this one is saved too.
ENCODERS = ["--encoder-dir", Path(__file__).parent / "encoders"]

MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "lle": ("vector", {"neighbors": 6, "neighbor_search": "hnsw", "max_training_rows": 20}),
    "pca": ("image", {"method": "pca", "image_size": (3, 2)}),
    "lda": ("sparse", {"method": "lda"}),
    "mmda": ("vector", {"method": "mmda", "metric": "cosine"}),
    "smoothed-pca": ("text", {"method": "smoothed_pca", "neighbors": 4}),
    "autoencoder": ("vector", {"method": "autoencoder", "layers": [4], "supervised": True}),
    "umap": ("vector", {"method": "umap"}),
    "isomap": ("vector", {"method": "isomap"}),
    "kernel-pca": ("sparse", {"method": "kernel_pca"}),
    "table": ("row", {"neighbors": 6}),
    "counts": ("sparse", {"method": "pca", "counts": True, "count_components": 4}),
    "passages": ("long text", {"method": "pca", "encoder": "toy"}),
    "own-vectors": ("text with vector", {"method": "pca"}),
}


def values(row: int) -> list[int]:
    """By a formula, since NumPy does not promise the same random numbers for ever."""
    return [(row + 1) ** 2 * (7 * col + 3) % 101 + 60 * (col == row % 3) for col in range(6)]


def record(kind: str, row: int) -> dict[str, Any]:
    """The input fields of a Record."""
    text = " ".join(f"word{value // 8}" for value in values(row))
    kinds: dict[str, dict[str, Any]] = {
        "long text": {"text": f"{text} row{row}. " * (90 if row % 11 == 1 else 1)},
        "text with vector": {"text": text, "vector": values(row)},
        "vector": {"vector": values(row)},
        "sparse": {"sparse": {"indices": range(6), "values": values(row)}},
        "text": {"text": text},
        "image": {"image": b"P5 3 2 255\n" + bytes(values(row))},
        "row": {
            "row": {
                "size": values(row)[0],
                "weight": None if row % 5 == 1 else values(row)[1] / 7,
                "color": ["red", "Grün", "blue"][values(row)[2] % 3],
                "day": f"2024-01-{values(row)[3] % 28 + 1:02}",
                "name": f"name {row}",
            }
        },
    }
    return kinds[kind]


def inputs(kind: str, rows: range) -> Any:
    if kind == "sparse":
        return scipy.sparse.csr_array(np.array([values(row) for row in rows], float))
    records = [record(kind, row) for row in rows]
    if kind == "text with vector":
        return [lowdim.Record(one["text"], vector=one["vector"]) for one in records]
    return [one[kind.removeprefix("long ")] for one in records]


def write(model: lowdim.Model, kind: str, rows: range) -> None:
    metadata = [{"row": row, "half": row / 2, "odd": row % 2 == 1, "tags": ["é"]} for row in rows]
    labels = list(itertools.islice(itertools.cycle("abc"), rows.start, rows.stop))
    model.upsert(inputs(kind, rows), list(map(str, rows)), labels=labels, metadata=metadata)


def answers(model: lowdim.Model) -> dict[str, Any]:
    """Lists of numbers may differ by rounding, and all else must be equal."""
    queries = inputs(MODELS[model.id][0], range(50, 53))
    documents = list(model.documents(with_text=True))
    return {
        "documents": [
            f"{one.id} {one.label} {sorted(one.metadata.items())} {one.text}" for one in documents
        ],
        "stored": [float(value) for one in documents[::5] for value in one.coordinates],
        "embedded": model.embed(queries).ravel().tolist(),
        "labels": [one.label for one in model.classify(queries, classifier="nearest")],
        "probabilities": [p for one in model.classify(queries) for p in one.scores.values()],
        **{
            mode: [
                " ".join(hit.id for hit in hits) for hits in model.search(queries, top=3, mode=mode)
            ]
            for mode in ["embedding", "input", "hybrid", "relevance"]
        },
    }
