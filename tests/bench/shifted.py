"""Any number of realistic vectors, up to a million: shifted Fashion-MNIST images, projected."""

import itertools

import numpy as np
from numpy.typing import NDArray

from tests.support.data import FASHION, read_idx

FEATURES = 128

Rows = NDArray[np.float32]


def shifted_fashion(count: int, features: int = FEATURES) -> tuple[Rows, NDArray[np.uint8], Rows]:
    """That many shuffled rows, their labels, and the unshifted test images."""
    train, test = (
        read_idx(FASHION / f"{part}-images-idx3-ubyte.gz").astype(np.float32) / 255
        for part in ("train", "t10k")
    )
    axes = np.linalg.eigh(np.cov(train.T))[1][:, -features:].astype(np.float32)
    padded = np.pad(train.reshape(-1, 28, 28), ((0, 0), (2, 2), (2, 2)))
    corners = sorted(
        itertools.product(range(5), repeat=2), key=lambda at: np.hypot(at[0] - 2, at[1] - 2)
    )
    rows = np.concatenate(
        [
            padded[:, y : y + 28, x : x + 28].reshape(train.shape) @ axes
            for y, x in corners[: -(-count // len(train))]
        ]
    )
    labels = read_idx(FASHION / "train-labels-idx1-ubyte.gz")[:, 0]
    order = np.random.default_rng(0).permutation(count)
    return rows[order], labels[order % len(train)], (test @ axes).astype(np.float32)
