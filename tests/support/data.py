"""Real data sets. None is part of the project."""

import fcntl
import gzip
import os
import tarfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tests.support.server import ROOT

FASHION = Path("/usr/share/datasets/fashion-mnist")


class MissingDataError(Exception):
    pass


def folder() -> Path:
    return Path(os.environ.get("LOWDIM_DATA", ROOT.parent / "shared/data"))


def unpacked(name: str) -> Path:
    """The folder that the archive NAME.tar.xz in LOWDIM_DATA unpacks to."""
    archive = folder() / f"{name}.tar.xz"
    if not archive.exists():
        raise MissingDataError(f"{archive} is missing; set LOWDIM_DATA to the folder that has it")
    parent = ROOT / "build/data"
    finished = parent / f"{name}.unpacked"
    with archive.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # Tests run in several processes.
        if not finished.exists():
            with tarfile.open(fileobj=file) as tar:
                tar.extractall(parent)
            finished.touch()
    return parent / name


def read_idx(path: Path) -> NDArray[np.uint8]:
    """A gzipped IDX file of bytes, with each item flattened to a row."""
    raw = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(raw, ">i4", count=raw[3], offset=4)
    return np.frombuffer(raw, np.uint8, offset=4 + shape.nbytes).reshape(shape[0], -1)
