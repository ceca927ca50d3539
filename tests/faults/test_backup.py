import subprocess
import time

import lowdim
import numpy as np
import pytest

from tests.support.disk import Disk
from tests.support.server import BIN, Server, administer
from tests.support.workload import Load, read_state

ROWS = np.random.default_rng(0).random((50, 4))


@pytest.mark.parametrize("kind", ["embedded", "shared"])
def test_a_backup_under_load_has_every_write_that_was_acknowledged_before_it(
    kind, request, tmp_path
):
    flags = request.getfixturevalue("shared").flags if kind == "shared" else []
    times = []
    with Server(tmp_path, "--compact-after", 20, *flags) as server, Load(server.address, 3) as load:
        for number in range(10):
            load.wait_for_more(5)
            began = time.monotonic()
            server.administer("backup", tmp_path / f"backup-{number}")
            times.append((began, time.monotonic()))
    for number, (began, ended) in enumerate(times):
        folder = tmp_path / f"restored-{number}"
        administer("restore", tmp_path / f"backup-{number}", "--data-dir", folder / "data")
        with Server(folder) as restored, lowdim.Client(restored.address) as client:
            for writer in load.writers:
                assert read_state(client, writer.model_id) in writer.allowed(began, ended)


def test_a_store_moves_to_postgres_and_s3_and_back(shared, tmp_path):
    def contents(server):
        with lowdim.Client(server.address) as client:
            models = [client.model(model.id) for model in client.models()]
            described = [(one.info(), list(one.documents())) for one in models]
            return client.jobs(), described, client.model("large\0").embed(large[:9]).tolist()

    large = np.random.default_rng(1).random((6000, 800), np.float32)  # It goes in parts.
    with Server(tmp_path / "old") as old, lowdim.Client(old.address) as client:
        with Load(old.address, 2) as load:
            load.wait_for_more(30)
        client.fit("large\0", large, method="pca").upsert(large[:3], ["a", "b", "c"])
        client.fit("gone", ROWS)
        client.delete_model("gone")
        before = contents(old)
        move = ["restore", old.data_dir, "--data-dir", tmp_path / "scratch", *shared.flags]
        assert "another server is using" in administer(*move, status=1).stderr
    administer(*move)
    assert "has been used" in administer(*move, status=1).stderr
    with Server(tmp_path / "new", *shared.flags) as new:
        assert contents(new) == before
        new.administer("backup", tmp_path / "back/data")
    with Server(tmp_path / "back") as back, lowdim.Client(back.address) as client:
        assert contents(back) == before
        assert client.fit("gone", ROWS).info().version == 2


def test_an_unfinished_backup_is_not_taken_for_a_store_and_can_be_run_again(
    server, client, tmp_path
):
    client.fit("m", np.random.default_rng(0).random((5000, 100)), method="pca")
    disk = Disk(tmp_path / "disk")
    disk.set(room=1_000_000)
    command = [BIN / "lowdim-server", "backup", disk.root / "data", "--data-dir", server.data_dir]
    failed = subprocess.run(command, env=disk.environment, capture_output=True, text=True)
    assert (failed.returncode, "No space" in failed.stderr) == (1, True)
    with pytest.raises(RuntimeError, match="not finished"):
        Server(disk.root)
    assert "Models: 1. Files: 2," in server.administer("backup", disk.root / "data").stdout
    assert "has been used" in server.administer("backup", disk.root / "data", status=1).stderr
    assert "no store" in administer("check", "--data-dir", tmp_path / "none", status=1).stderr
    assert not (tmp_path / "none").exists()
