"""Kills, power cuts, failed syncs and a full disk under the embedded store."""

import contextlib
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor, wait

import lowdim
import pytest

from tests.support.disk import Disk
from tests.support.server import Server
from tests.support.toy_encoders import write_text_encoder
from tests.support.workload import TextWriter, Writer, read_state

FLAGS = ["--compact-after", 20]


def connect(server):
    return lowdim.Client(server.address, retry_for=0)


def assert_nothing_is_half_made(server, wait_until):
    """Every file that is in use is whole, and no other stays."""

    def is_tidy():
        summary = server.administer("check").stdout
        return f"Files: {len(server.blobs())}," in summary

    wait_until(is_tidy)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_hundred_kills_lose_nothing(tmp_path, wait_until, seed):
    luck = random.Random(seed)
    writers = [Writer(f"m{i}", 10 * seed + i) for i in range(3)] + [TextWriter("t", seed)]
    write_text_encoder(tmp_path / "encoders/toy")
    flags = [*FLAGS, "--encoder-dir", tmp_path / "encoders"]
    killed_with_a_job = 0

    def write_until_it_dies(writer, client):
        with contextlib.suppress(lowdim.UnavailableError):
            while True:
                writer.write(client)

    with Server(tmp_path, *flags) as server, ThreadPoolExecutor(4) as pool:
        for turn in range(100):
            with connect(server) as client:
                # On a slow machine, the kill would always come before the encoder had loaded.
                goal = writers[-1].count_acknowledged() + (turn % 3 == 0)
                running = [pool.submit(write_until_it_dies, one, client) for one in writers]
                while writers[-1].count_acknowledged() < goal and not running[-1].done():
                    time.sleep(0.005)
                time.sleep(luck.uniform(0.01, 0.2))
                server.kill()
                for one in running:
                    one.result()
            killed_with_a_job += any(writer.unfinished_job for writer in writers)
            server.start()
            with connect(server) as client:
                for writer in writers:
                    writer.settle(client)
            assert_nothing_is_half_made(server, wait_until)
    assert killed_with_a_job > 10
    assert sum(writer.count_acknowledged() for writer in writers) > 300
    assert writers[-1].count_acknowledged() > 30


def count_power_cuts_survived(disk, writer, folder, wait_until):
    luck = random.Random(0)
    cuts = 0
    for moment, files in disk.moments():
        for share in (0, luck.choice([0.5, 0.97])):
            files.save(folder, luck, share)
            with Server(folder) as server, connect(server) as client:
                assert read_state(client, "m") in writer.allowed(moment, moment), (moment, share)
                assert_nothing_is_half_made(server, wait_until)
            shutil.rmtree(folder)
        cuts += 1
    return cuts


def test_a_power_cut_at_every_sync_loses_nothing(tmp_path, wait_until):
    disk = Disk(tmp_path / "disk")
    writer = Writer("m", 3, disk.clock)
    with (
        Server(disk.root, *FLAGS, environment=disk.environment) as server,
        connect(server) as client,
    ):
        for _ in range(40):
            writer.write(client)
        # Compaction has the lowest priority, and on a busy machine needs a pause.
        while "compacted" not in server.log.read_text():
            writer.write(client)
            time.sleep(0.5)
        assert {job.purge for job in client.jobs()} == {True, False}

    *_, (_, files) = disk.moments()
    files.save(tmp_path / "all", random.Random(), share=1)
    real, replayed = (
        {path.name: path.read_bytes() for path in (top / "data").rglob("*") if path.is_file()}
        for top in (disk.root, tmp_path / "all")
    )
    assert replayed == real, "some change did not pass through the seam"
    assert count_power_cuts_survived(disk, writer, tmp_path / "cut", wait_until) > 100


def test_a_failed_sync_is_never_taken_for_a_good_one(tmp_path, wait_until):
    disk, luck, refusals = Disk(tmp_path / "disk"), random.Random(1), 0
    writer = Writer("m", 4, disk.clock)
    with (
        Server(disk.root, *FLAGS, environment=disk.environment) as server,
        connect(server) as client,
    ):
        for _ in range(30):
            disk.set(syncs=luck.choice([0, 0, 1, 2, 3, 4, 5, 6, 7, 8]))
            try:
                writer.write(client)
            except lowdim.UnavailableError:
                refusals += 1
                writer.settle(client)
    assert refusals >= 3
    assert count_power_cuts_survived(disk, writer, tmp_path / "cut", wait_until) > 50


def test_an_upsert_that_does_not_fit_the_disk_is_not_sent_again_in_halves(tmp_path):
    disk, rows = Disk(tmp_path / "disk"), [[i, i % 7, *range(200)] for i in range(400)]
    with Server(disk.root, environment=disk.environment) as server, connect(server) as client:
        model = client.fit("m", rows[:10], method="pca")
        disk.set(room=150_000)
        with pytest.raises(lowdim.ResourceExhaustedError):
            model.upsert(rows, list(range(10, 410)))
        disk.set()
        assert model.info().documents == 10


def test_a_full_disk_loses_nothing_and_all_works_again_once_there_is_room(tmp_path, wait_until):
    disk, luck = Disk(tmp_path / "disk"), random.Random(2)
    writer = Writer("m", 5)

    def write_until_it_fails(client):
        while True:
            writer.write(client)

    with (
        Server(disk.root, *FLAGS, environment=disk.environment) as server,
        ThreadPoolExecutor(1) as pool,
    ):
        with connect(server) as client:
            answer = client.fit("other", [[0, 1], [1, 0], [2, 2]], method="pca").embed([[1, 1]])
        for restarts in [False, False, True] * 10:
            with connect(server) as client:
                disk.set(room=luck.randrange(60_000))
                writing = pool.submit(write_until_it_fails, client)
                # A job may have to wait for room even to start, or to record its failure.
                while not wait([writing], timeout=1).done:
                    disk.set(room=luck.randrange(30_000))
                with pytest.raises(lowdim.ResourceExhaustedError, match=r"disk is full|No space"):
                    writing.result()
                assert (client.model("other").embed([[1, 1]]) == answer).all()
            if restarts:
                server.kill()
            disk.set()
            if restarts:
                server.start()
            with connect(server) as client:
                writer.settle(client, jobs_may_fail=True)
                writer.write(client)
        server.run("delete", "other")
        assert_nothing_is_half_made(server, wait_until)
