"""The .deb files in a bare Debian, and the Python package in an empty environment."""

import configparser
import contextlib
import json
import shutil
import subprocess
import sys

import pytest

from tests.support.containers import INSTALL, Container
from tests.support.server import BIN, ROOT


def test_the_debs_run_the_service_and_link_a_project(buildah, iris):
    folders = {"iris": iris, "debs": ROOT / "build/packages", "cpp": ROOT / "client/examples/cpp"}
    options = [f"--volume={folder}:/{name}:ro" for name, folder in folders.items()]
    options.append("--env=DEBIAN_FRONTEND=noninteractive")
    with contextlib.closing(Container(buildah, buildah.bare(), *options)) as debian:
        debian.run(f"{INSTALL} /debs/lowdim_*.deb", online=True)
        assert (
            debian.root / "etc/systemd/system/multi-user.target.wants/lowdim.service"
        ).is_symlink()
        unit = configparser.RawConfigParser()
        unit.read_string(debian.run("cat /lib/systemd/system/lowdim.service"))
        service = unit["Service"]
        as_systemd_would = [f"--user={service['User']}", f"--env={service['Environment']}"]
        with debian.serving(service["ExecStart"], *as_systemd_would):
            debian.run("lowdim fit iris /iris/iris.csv --label-column last")
            answers = debian.run("lowdim classify iris /iris/new.csv --format jsonl").splitlines()
            labels = [json.loads(line)["label"] for line in answers]
            assert labels == ["setosa", "versicolor", "virginica"]

            debian.run(f"{INSTALL} /debs/lowdim-dev_*.deb cmake g++ make systemd", online=True)
            assert debian.run("systemd-analyze verify lowdim.service 2>&1") == ""
            debian.run("cmake -S /cpp -B /arc && cmake --build /arc --parallel 2")
            assert (
                debian.run("/arc/arc") == debian.run("/arc/arc_in_process") == "hit: 70\nhit: 71\n"
            )
        debian.run("dpkg --purge lowdim lowdim-dev")
        assert not (debian.root / "etc/default/lowdim").exists()
        assert (debian.root / "var/lib/lowdim/catalog.sqlite").exists()


def test_cmake_installs_under_any_prefix(tmp_path, server):
    subprocess.run(
        ["cmake", "--install", ROOT / "build", "--prefix", tmp_path / "first"], check=True
    )
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == ["lowdim", "lowdim-server"]
    build = tmp_path / "build"
    configure = ["-S", ROOT / "client/examples/cpp", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"]
    subprocess.run(["cmake", "-GNinja", *configure], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "arc"], check=True)
    assert subprocess.check_output([build / "arc", server.address]) == b"hit: 70\nhit: 71\n"


SCRIPT = """
import lowdim, numpy as np
angles = np.pi * np.append(np.arange(100), 70.2) / 100
arc = np.c_[np.cos(angles), np.sin(angles)]
model = lowdim.local().fit("arc", arc[:100], labels=arc[:100, 0] < 0, dim=1)
print("lowdim", lowdim.__version__)
print(model.embed(arc).shape, model.classify(arc[100])[0].label, model.search(arc[100])[0][1].id)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package_installs_into_an_empty_environment(tmp_path, source):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    generated = shutil.ignore_patterns("v1", "__pycache__")
    shutil.copytree(ROOT / "client/python", tmp_path / "copy/client/python", ignore=generated)
    shutil.copytree(ROOT / "proto", tmp_path / "copy/proto")
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./copy/client/python")
        (requirement,) = tmp_path.glob("lowdim-*-py3-none-any.whl")
        shutil.rmtree(tmp_path / "copy")
    else:
        git = ["git", "-C", "copy", "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for step in [["init"], ["add", "."], ["commit", "-m", "Copy"]]:
            run(*git, *step)
        requirement = f"git+file://{tmp_path}/copy#subdirectory=client/python"
    run("/usr/bin/python3", "-m", "venv", "env")
    run("env/bin/pip", "install", requirement)
    expected = run(BIN / "lowdim", "--version") + "(101, 1) True 71\n"
    assert run("env/bin/python", "-W", "error", "-c", SCRIPT) == expected
    assert list(tmp_path.glob("env/lib/*/site-packages/lowdim/py.typed"))
