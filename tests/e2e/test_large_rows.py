"""Large dense rows: the recall asked for, storing them once, and leaving them in the file."""

import lowdim
import numpy as np
import pytest

from tests.support.data import FASHION, read_idx
from tests.support.server import Server

ROWS = 12_000


@pytest.fixture(scope="module")
def images():
    return read_idx(FASHION / "train-images-idx3-ubyte.gz")[:ROWS].astype(np.float32) / 255


@pytest.fixture(scope="module")
def queries():
    return read_idx(FASHION / "t10k-images-idx3-ubyte.gz")[:1000].astype(np.float32) / 255


def found(model, queries, **options):
    return [[(hit.id, hit.distance) for hit in hits] for hits in model.search(queries, **options)]


def recall_of(results, rows, queries, allowed):
    rows = rows.astype(np.float64)
    distances = np.where(allowed, (rows * rows).sum(axis=1) - 2 * queries @ rows.T, np.inf)
    truth = np.argsort(distances)[:, : len(results[0])]
    ids = np.array([[int(id) for id, _ in hits] for hits in results])
    return (ids[:, :, None] == truth[:, None, :]).any(axis=2).mean()


@pytest.mark.quality
def test_the_recall_asked_for_is_reached_with_filters_and_deletes(server, client, images, queries):
    numbers = np.arange(ROWS)
    model = client.fit("m", images, labels=numbers % 2, method="pca")

    def reached(allowed=True, **options):
        return recall_of(found(model, queries, **options), images, queries, allowed)

    assert reached() >= 0.985
    assert reached(recall=0.8) < reached(recall=0.99) < reached(recall=1) == 1
    for asked in (0.9, 0.95, 0.99):
        for top in (1, 10, 50):
            assert reached(recall=asked, top=top) >= asked - 0.01
        assert reached(numbers % 2 == 1, recall=asked, filter={"label": "1"}) >= asked - 0.01
    model.delete_documents(numbers[:500])
    assert reached(numbers >= 500, recall=0.95) >= 0.94
    for wrong in (0, 95, "nan"):
        refusal = server.refusal("search", "m", server.save_npy(queries[:1]), "--recall", wrong)
        assert "at most 1, such as 0.95" in refusal


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_rows_are_stored_once_and_come_back_bit_for_bit(
    server, client, images, tmp_path, wait_until, metric
):
    rows = images[:7000] + np.float32(0.25) * (np.arange(784) < 9)
    rows[:, 20] += 1000
    rows[5], rows[6], rows[7, 300], rows[8, 301] = rows[4], 0, -0.0, 1e-42
    ids = [f"row {number * 7919 % 7001}" for number in range(len(rows))]
    options = {"method": "pca", "metric": metric, "scaling": "none"}
    model = client.fit("m", rows, ids=ids, labels=np.arange(len(rows)) % 3, **options)
    wait_until(lambda: len(server.blobs()) == 1)
    assert server.blobs()[0].stat().st_size < 1.4 * rows.nbytes
    assert "Files: 1," in server.administer("check").stdout

    # An export has the vectors as they came, and in their order.
    model.export(tmp_path / "m.lowdim")
    exported = (tmp_path / "m.lowdim").read_bytes()
    place = exported.index(b"column_names")
    for row in rows:
        place = exported.index(row.tobytes(), place) + row.nbytes

    # The file outlives its version, since it still holds the documents.
    before = found(model, rows[10:30], recall=1)
    model.refit()
    model.delete_version(1)
    server.stop()
    server.start(server.address)
    model.refit()
    assert found(model, rows[10:30], recall=1) == before
    assert model.get_documents([ids[8]])[0].label == "2"


def test_a_purge_erases_a_file_that_held_both_model_and_documents(server, client, images):
    ids = ["a secret name", *map(str, range(1, 7000))]
    model = client.fit("m", images[:7000], ids=ids, method="pca")
    model.delete_documents(ids[:1])
    model.refit(purge=True)
    assert not any(b"a secret name" in blob.read_bytes() for blob in server.blobs())
    assert model.info().documents == 6999


def test_damaged_rows_never_reach_a_refit(server, images):
    server.run("fit", "m", server.save_npy(images[:7000]), "--method", "pca")
    server.stop()
    (model,) = (blob for blob in server.blobs() if blob.suffix == ".model")
    with model.open("r+b") as file:
        file.seek(10_000_000)
        file.write(b"damage")
    server.start()
    assert "damaged" in server.refusal("refit", "m")


def test_a_purge_clears_damage_to_the_model_in_a_shared_file(server, images, wait_until):
    server.run("fit", "m", server.save_npy(images[:7000]), "--method", "pca")
    server.stop()
    (model,) = (blob for blob in server.blobs() if blob.suffix == ".model")
    with model.open("r+b") as file:
        file.seek(file.read().index(b"documents.coordinates") + 100)
        file.write(b"damage")
    assert "refit it with purge" in server.administer("check", status=3).stdout
    server.start()
    server.run("refit", "m", "--purge")
    wait_until(lambda: model not in server.blobs())
    server.administer("check")


def test_rows_stay_in_their_file_under_a_limit_and_give_the_same_answers(tmp_path, images, queries):
    answers, peaks = [], []
    with Server(tmp_path) as server:
        server.run("fit", "m", server.save_npy(images))
    for limit in (1 << 30, images.nbytes * 3 // 4):
        with Server(tmp_path, "--memory-limit", limit) as server:
            with lowdim.Client(server.address) as client:
                model = client.model("m")
                hits = found(model, queries[:200]) + found(model, queries[:3], recall=1)
                model.export(tmp_path / f"{limit}.lowdim")
                peaks.append(server.peak_memory())
                model.upsert(queries[:3], ["a", "b", "c"])
                assert found(model, queries[:1])[0][0] == ("a", 0)
                model.delete_documents(["a", "b", "c"])
                answers.append((hits, model.embed(queries[:200]).tolist()))
            assert server.is_sanitized() or peaks[-1] <= peaks[0] - (len(peaks) - 1) * 30e6
    assert answers[0] == answers[1]
