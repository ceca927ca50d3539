import os
import subprocess
import sys
from pathlib import Path

import lowdim
import numpy as np
import pytest

ROWS = np.random.default_rng(0).normal(size=(30, 3))


def test_it_is_private_ignores_the_environment_and_leaves_nothing(monkeypatch):
    for name in ["LOWDIM_TOKEN", "LOWDIM_TLS_CERT", "LOWDIM_CA_CERT", "LOWDIM_SERVER"]:
        monkeypatch.setenv(name, "meant-for-another-server")
    with lowdim.local(flags={"max_top": 5}) as client:
        folder = Path(client.address.removeprefix("unix:")).parent
        assert folder.stat().st_mode & 0o077 == 0
        with pytest.raises(lowdim.InvalidArgumentError, match="--max-top"):
            client.fit("m", ROWS).search(ROWS, top=6)
    assert not folder.exists()


def test_a_data_folder_outlives_it(tmp_path):
    with lowdim.local(tmp_path) as client:
        before = client.fit("m", ROWS).embed(ROWS)
        with pytest.raises(lowdim.UnavailableError, match="another server is using"):
            lowdim.local(tmp_path)
    with lowdim.local(tmp_path) as client:
        np.testing.assert_array_equal(client.model("m").embed(ROWS), before)


def test_it_stops_when_its_owner_is_killed(tmp_path, wait_until):
    script = "import lowdim, os; lowdim.local(); os.kill(os.getpid(), 9)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    assert done.returncode == -9
    (log,) = tmp_path.glob("lowdim-*/log")
    wait_until(lambda: "stopped" in log.read_text())


def test_a_missing_program_or_a_wrong_flag_is_named():
    with pytest.raises(FileNotFoundError, match=r"\./run package"):
        lowdim.local(executable="no-such-server")
    with pytest.raises(lowdim.UnavailableError, match="--no-such-flag"):
        lowdim.local(flags={"no_such_flag": 1})
