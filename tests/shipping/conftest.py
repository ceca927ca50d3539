import os
import shutil

import pytest
from sklearn.datasets import load_iris

from tests.support.containers import Buildah


@pytest.fixture(scope="session")
def buildah(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("making a Debian root needs root")
    folder = tmp_path_factory.mktemp("buildah")
    yield Buildah(folder)
    shutil.rmtree(folder)


@pytest.fixture
def iris(tmp_path):
    """A folder with iris.csv, and new.csv with a flower of each kind."""
    data = load_iris(as_frame=True)
    table = data.data.assign(species=data.target_names[data.target])
    folder = tmp_path / "iris"
    folder.mkdir()
    table.drop([0, 50, 100]).to_csv(folder / "iris.csv", index=False)
    data.data.loc[[0, 50, 100]].to_csv(folder / "new.csv", index=False)
    return folder
