"""Writes some of Fashion-MNIST as image files: FOLDER/train and FOLDER/test, a folder a class."""

import gzip
import sys
from pathlib import Path

SOURCE = Path("/usr/share/datasets/fashion-mnist")
CLASSES = [
    "top",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "boot",
]
PIXELS = 28 * 28

for part, prefix, count in [("train", "train", 5000), ("test", "t10k", 500)]:
    images = gzip.decompress((SOURCE / f"{prefix}-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((SOURCE / f"{prefix}-labels-idx1-ubyte.gz").read_bytes())[8:]
    for i in range(count):
        path = Path(sys.argv[1], part, CLASSES[labels[i]], f"{prefix}-{i}.pgm")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"P5\n28 28\n255\n" + images[i * PIXELS : (i + 1) * PIXELS])
