"""`lowdim --data-dir` runs a server for one command, and leaves nothing behind."""

import contextlib
import json
import os
import signal
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support.server import BIN, Server

ROWS = np.random.default_rng(0).random((2000, 40), np.float32)
ENDLESS = ["--method=autoencoder", "--epochs=10000", "--patience=10000", "--batch-size=1"]


def command_lines(folder):
    """Those of all servers on this folder."""
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines.append(path.read_text(errors="replace").split("\0"))
    return [line for line in lines if line[0].endswith("server") and f"--data-dir={folder}" in line]


@pytest.fixture
def lowdim(tmp_path):
    def run(*words, status=0, **variables):
        command = [BIN / "lowdim", "--data-dir", tmp_path / "data", *words]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_a_model_outlasts_its_command_and_no_process_does(lowdim, npy, tmp_path):
    # These are meant for another server.
    others = {"LOWDIM_SERVER": f"unix:{tmp_path}/none", "LOWDIM_TLS": "1", "LOWDIM_TOKEN": "x"}
    others |= {"LOWDIM_DATA_DIR": str(tmp_path / "other"), "LOWDIM_HTTP_LISTEN": "nonsense"}
    assert "Fitted model" in lowdim("fit", "m", npy(ROWS[:100]), **others)
    assert command_lines(tmp_path / "data") == []
    found = json.loads(lowdim("search", "m", npy(ROWS[7:8]), "--format=jsonl"))
    assert found["hits"][0]["id"] == "7"
    assert "no model" in lowdim("show", "none", status=1)
    assert "--max-top" in lowdim("search", "m", npy(ROWS[:1]), status=1, LOWDIM_MAX_TOP="5")
    assert command_lines(tmp_path / "data") == []
    assert not (tmp_path / "other").exists()


def test_what_cannot_work_is_refused(lowdim, npy, tmp_path):
    assert "no such folder" in lowdim("models", status=2)
    (tmp_path / "data").mkdir()
    assert "excludes --server" in lowdim("models", "--server", f"unix:{tmp_path}/none", status=2)
    assert "--no-wait" in lowdim("fit", "m", npy(ROWS), "--no-wait", status=2)
    assert "encoder-dir" in lowdim("models", "--encoder-dir", tmp_path / "none", status=1)
    with Server(tmp_path):
        assert "another server" in lowdim("models", status=1)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_fit_ends_for_good(lowdim, npy, tmp_path, wait_until, ending):
    data = tmp_path / "data"
    command = [BIN / "lowdim", "--data-dir", data, "fit", "m", npy(ROWS), *ENDLESS]
    with subprocess.Popen(command) as fit:
        wait_until(lambda: command_lines(data))
        (address,) = [word[9:] for word in command_lines(data)[0] if word.startswith("--listen=")]
        stranger = [BIN / "lowdim", "--server", address, "models"]
        wait_until(lambda: b"valid token" in subprocess.run(stranger, capture_output=True).stderr)
        wait_until(lambda: count_jobs(data) == 1)
        fit.send_signal(ending)
    assert json.loads(lowdim("jobs", "--format=jsonl"))["state"] == "JOB_STATE_CANCELLED"
    wait_until(lambda: command_lines(data) == [])


def test_a_pipe_may_use_one_store_at_both_ends(lowdim, npy, tmp_path):
    lowdim("fit", "m", npy(ROWS[:20, :3]))
    own = f"{BIN}/lowdim --data-dir {tmp_path}/data"
    for copy in range(3):
        subprocess.run(f"{own} export m - | {own} import {copy} -", shell=True, check=True)
    assert len(lowdim("models", "--format=jsonl").splitlines()) == 4


def count_jobs(data):
    with contextlib.closing(sqlite3.connect(f"file:{data}/catalog.sqlite?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM jobs").fetchone()[0]


def test_the_jobs_of_another_server_are_left_for_it(lowdim, npy, tmp_path):
    with Server(tmp_path) as server:
        server.run("fit", "m", npy(ROWS), *ENDLESS, "--no-wait")
    for _ in range(5):
        state = json.loads(lowdim("jobs", "--format=jsonl"))["state"]
        assert state in ("JOB_STATE_QUEUED", "JOB_STATE_RUNNING")
