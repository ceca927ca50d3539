"""What only large data meets: short codes, single precision, mapped files and no factor."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles

from tests.support.data import FASHION, read_idx
from tests.support.server import Server

ROWS = 9000


@pytest.fixture(scope="module")
def images():
    return read_idx(FASHION / "train-images-idx3-ubyte.gz")[:ROWS].astype(np.float32)


def embed(server, rows):
    output = server.log.parent / "coordinates.npy"
    server.run("embed", "m", rows, "--output", output)
    return np.load(output)


@pytest.mark.quality
def test_both_solvers_give_one_map_which_a_restart_keeps(tmp_path, images):
    maps, reports = [], []
    for limit in ("1GiB", "92MiB"):
        with Server(tmp_path / limit, "--memory-limit", limit) as server:
            rows = server.save_npy(images)
            server.run("fit", "m", rows, "--dim", 4, "--neighbors", 30)
            reports.append(server.jsonl("show", "m")[0]["report"]["lle"])
            maps.append(embed(server, rows))
            new = server.save_npy(images[:50] + 1)
            before = embed(server, new)
            server.stop()
            server.start()
            assert np.array_equal(embed(server, new), before)
    assert [report["eigen"]["solver"] for report in reports] == [
        "EIGEN_SOLVER_SPARSE_LU",
        "EIGEN_SOLVER_COARSE_TO_FINE",
    ]
    assert all(report["eigen"]["converged"] for report in reports)
    assert reports[0]["neighbor_recall"] > 0.98
    assert np.cos(subspace_angles(*maps)).min() > 0.9999


@pytest.mark.quality
def test_a_fit_saves_the_same_bytes_on_any_threads(tmp_path, images):
    files = set()
    for threads in (1, 2, 5):
        with Server(tmp_path / str(threads), "--threads", threads) as server:
            labels = server.save_npy(images[:, 400] > 100)
            server.run("fit", "m", server.save_npy(images), "--labels", labels, "--dim", 10)
            files |= {blob.read_bytes() for blob in server.blobs() if blob.suffix == ".model"}
    assert len(files) == 1


def test_damage_to_mapped_rows_is_found(tmp_path, images):
    with Server(tmp_path) as server:
        server.run("fit", "m", server.save_npy(images), "--method", "pca")
        server.stop()
        (model,) = (blob for blob in server.blobs() if blob.suffix == ".model")
        with model.open("r+b") as file:
            file.seek(images.nbytes // 2)
            file.write(b"damage")
        server.start()
        assert "rows fails its checksum" in server.refusal(
            "embed", "m", server.save_npy(images[:1])
        )
