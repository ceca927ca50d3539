import os
import shutil
import time

import lowdim
import numpy as np
import pytest

from tests.support import data
from tests.support.server import BIN, Server
from tests.support.web import HTTP, web_client

os.environ["SCIPY_ARRAY_API"] = "1"  # Or scikit-learn skips a check. SciPy reads it on import.


def pytest_configure():
    """A developer's own settings must not aim the tests at another server."""
    for name in set(os.environ) - {"LOWDIM_BIN", "LOWDIM_DATA", "LOWDIM_NO_SKIPS"}:
        if name.startswith(("LOWDIM_", "AWS_", "PG")):
            del os.environ[name]
    os.environ["PATH"] = f"{BIN}:{os.environ['PATH']}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("LOWDIM_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"LOWDIM_NO_SKIPS is set: {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except data.MissingDataError as error:
        pytest.skip(str(error))


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "server") as running:
        yield running


@pytest.fixture
def http_server(tmp_path):
    with Server(tmp_path / "http-server", *HTTP) as running:
        yield running


@pytest.fixture
def web(http_server):
    with web_client(http_server) as connected:
        yield connected


@pytest.fixture
def client(server):
    with lowdim.Client(server.address) as connected:
        yield connected


@pytest.fixture
def unpacked():
    def unpack_or_skip(name):
        try:
            return data.unpacked(name)
        except data.MissingDataError as error:
            pytest.skip(str(error))

    return unpack_or_skip


@pytest.fixture
def grpcurl():
    return shutil.which("grpcurl") or pytest.skip("grpcurl is installed only with micromamba")


@pytest.fixture
def npy(tmp_path):
    """Saves an array in a new file, and returns its path."""

    def save(array):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npy"
        np.save(path, array)
        return path

    return save


@pytest.fixture
def embed(server, npy, tmp_path):
    def coordinates(model, array):
        server.run("embed", model, npy(array), "--output", tmp_path / "coordinates.npy")
        return np.load(tmp_path / "coordinates.npy")

    return coordinates


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 300  # Only so that a broken test cannot hang.
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait
