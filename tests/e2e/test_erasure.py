"""What was deleted is in no file and no reply, and what is kept is closed to other users."""

import contextlib
import io
import shutil
import sqlite3
import stat
from pathlib import Path

import lowdim
import numpy as np
import pytest

from tests.compatibility.samples import FORMATS
from tests.support.erasure import History
from tests.support.server import BIN, Server
from tests.support.toy_encoders import write_text_encoder

ROWS = np.random.default_rng(0).random((300, 8), np.float32)


def contents(folder):
    for path in folder.rglob("*"):
        with contextlib.suppress(IsADirectoryError, FileNotFoundError):
            yield path.read_bytes()


@pytest.mark.parametrize("seed", range(3))
def test_no_erased_mark_is_left_in_a_file_the_log_or_a_reply(tmp_path, seed):
    write_text_encoder(tmp_path / "encoders/toy")
    flags = ["--compact-after", 20, "--encoder-dir", tmp_path / "encoders"]
    with Server(tmp_path, *flags) as server, lowdim.Client(server.address) as client:
        history = History(client, seed, lambda: contents(tmp_path), "toy")
        history.run(50)
    assert history.erased > 200


@pytest.mark.parametrize("left", [0, 2, 10])
@pytest.mark.parametrize("is_fitted", [False, True])
def test_a_purge_erases_stored_vectors_however_few_are_left(server, client, left, is_fitted):
    model = client.create("m", metric="euclidean")
    model.upsert([f"text zq{row}qz" for row in range(20)], range(20), vectors=ROWS[:20])
    if is_fitted:
        model.refit()
    model.delete_documents(range(left, 20))
    exported = copy_of(model, client)[0]
    client.delete_model("copy")
    model.refit(purge=True)
    for files in (b"".join(contents(server.data_dir)), exported):
        assert [row for row in range(20) if ROWS[row].tobytes() in files] == list(range(left))
        assert [row for row in range(20) if b"zq%dqz" % row in files] == list(range(left))
    model.upsert("new", ["new"], vectors=ROWS[30])
    assert model.search(ROWS[30])[0][0].id == "new"


def copy_of(model, client):
    model.export(file := io.BytesIO())
    file.seek(0)
    return file.getvalue(), client.import_model("copy", file, replace=True, discard_documents=True)


@pytest.mark.parametrize(
    "settings", [{}, {"neighbor_search": "hnsw", "max_training_rows": 200}, {"method": "pca"}]
)
def test_an_export_lacks_the_deleted_vectors_and_keeps_the_map(client, settings):
    model = client.fit("m", ROWS, scaling="none", **settings)
    model.upsert(ROWS[:1] + 9, ["0"])
    model.delete_documents(["1", "2"])
    file, copy = copy_of(model, client)
    assert ROWS[3].tobytes() in file
    # The map's rows are the inputs times a power of 2.
    assert not any(
        (row * 2.0**power).tobytes() in file for row in ROWS[:3] for power in range(-9, 9)
    )
    queries = ROWS[3:] + 0.01
    is_same = np.isclose(copy.embed(queries), model.embed(queries), atol=1e-4).all(axis=1)
    assert is_same.mean() > (0.99 if "method" in settings else 0.7)
    assert [hit.id for [hit] in copy.search(queries, top=1)] == list(map(str, range(3, 300)))


@pytest.mark.parametrize("left", [0, 1, 200])
@pytest.mark.parametrize("kind", ["vectors", "texts"])
def test_a_model_whose_fitted_documents_have_all_gone_is_exported(client, kind, left):
    inputs = (
        ROWS if kind == "vectors" else [" ".join(f"w{int(9 * x)}" for x in row) for row in ROWS]
    )
    model = client.fit("m", inputs[:100], ["gone", "too"] * 50)
    model.delete_documents(all=True)
    model.upsert(inputs[100 : 100 + left], range(left), labels=["new"] * left)
    file, copy = copy_of(model, client)
    assert b"gone" not in file
    assert [one.id for one in copy.documents()] == [one.id for one in model.documents()]
    copy.upsert(inputs[:1], ["more"], labels=["new"])
    assert copy.classify(inputs[:1])[0].label == "new"
    copy.delete_documents(["0"])
    assert ROWS[100].tobytes() not in copy_of(copy, client)[0]


def open_to_others(folder):
    return [path.name for path in folder.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_every_file_is_private_whoever_made_its_folder(tmp_path):
    for name in ("data", "backup"):
        (tmp_path / name).mkdir(mode=0o755)
    with Server(tmp_path) as server, lowdim.Client(server.address) as client:
        client.fit("m", ROWS).upsert(ROWS[:1], ["new"])
        server.administer("backup", tmp_path / "backup")
        assert open_to_others(tmp_path / "data") == open_to_others(tmp_path / "backup") == []


def test_a_store_of_the_first_release_is_closed_and_wiped(tmp_path):
    shutil.copytree(FORMATS / "1/store", tmp_path / "data")
    with contextlib.closing(sqlite3.connect(tmp_path / "data/catalog.sqlite")) as catalog:
        catalog.executescript(
            "PRAGMA secure_delete = OFF; CREATE TABLE t (a); "
            "INSERT INTO t VALUES (printf('%.9000c', 'Z')); DROP TABLE t"
        )
    assert any(b"Z" * 99 in blob for blob in contents(tmp_path))
    with Server(tmp_path):
        assert open_to_others(tmp_path / "data") == []
        assert not any(b"Z" * 99 in blob for blob in contents(tmp_path))


def test_only_the_log_has_the_servers_paths(server, client):
    model = client.fit("m", ROWS)
    shutil.rmtree(server.data_dir / "blobs")
    (server.data_dir / "blobs").touch()
    for call in (lambda: model.export(io.BytesIO()), lambda: client.fit("other", ROWS)):
        with pytest.raises(lowdim.LowdimError) as caught:
            call()
        assert "cannot open" in str(caught.value)
        assert "/" not in str(caught.value)
    assert str(server.data_dir / "blobs") in server.log.read_text()


def test_erasing_one_model_does_not_rewrite_the_writes_of_another(server, client):
    def written():
        return int(Path(f"/proc/{server.process.pid}/io").read_text().split("wchar:")[1].split()[0])

    notes = [{"note": "x" * 60_000}] * 300
    client.fit("large", ROWS).upsert(ROWS, range(300), metadata=notes)
    for erase in (
        lambda: client.delete_model("small"),
        lambda: client.model("small").refit(purge=True),
    ):
        client.fit("small", ROWS[:20]).upsert(ROWS[:1], ["new"])
        before = written()
        erase()
        assert written() - before < 300 * 60_000 / 3


def test_on_a_network_file_system_the_catalog_shares_no_memory(tmp_path):
    environment = {"LD_PRELOAD": str(BIN / "network_folder.so")}
    with (
        Server(tmp_path, environment=environment) as server,
        lowdim.Client(server.address) as client,
    ):
        client.fit("m", ROWS).upsert(ROWS[:1], ["new"])
        assert not (server.data_dir / "catalog.sqlite-shm").exists()
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            sqlite3.connect(server.data_dir / "catalog.sqlite", timeout=0).execute(
                "SELECT * FROM log"
            )
        server.kill()
        server.start()
        assert lowdim.Client(server.address).model("m").info().documents == 301
