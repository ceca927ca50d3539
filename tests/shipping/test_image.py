import contextlib
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.containers import Container
from tests.support.server import ROOT

TOKEN = "0123456789abcdef"
PAGE = ROOT / "docs/install.md"


@pytest.fixture(scope="module")
def image(buildah):
    (documented,) = re.findall(r"^docker build (.*)", PAGE.read_text(), re.M)
    cache = subprocess.check_output(["ccache", "--get-config", "cache_dir"], text=True).strip()
    options = ["--isolation=chroot", "--format=docker", "--pull-never"]
    options.append(f"--build-arg=BASE={buildah.bare()}")
    with contextlib.chdir(ROOT):
        buildah(
            "build", *options, f"--volume={cache}:/root/.cache/ccache", *shlex.split(documented)
        )
    return "localhost/lowdim"


@pytest.fixture
def service():
    program = ROOT / "build/compose/bin/docker-compose"
    if not program.exists():
        pytest.skip("docker-compose is installed only with micromamba")
    command = [program, "-f", ROOT / "docker/compose.yaml", "config", "--format=json"]
    assert subprocess.run(command, capture_output=True).returncode != 0
    resolved = subprocess.check_output(command, env=os.environ | {"LOWDIM_TOKEN": TOKEN})
    return json.loads(resolved)["services"]["lowdim"]


def test_it_serves_as_no_root_and_keeps_its_models(buildah, image, service, iris, tmp_path):
    config = buildah.config(image)
    (mount,) = config["Volumes"]
    assert [volume["target"] for volume in service["volumes"]] == [mount]
    (volume := tmp_path / "volume").mkdir()
    options = [f"--volume={volume}:{mount}", f"--volume={iris}:/iris:ro"]
    options += [f"--env={name}={value}" for name, value in service["environment"].items()]
    health = config["Healthcheck"]["Test"][1]
    answers = []
    for first in [True, False]:
        with contextlib.closing(Container(buildah, image, *options)) as container:
            if first:  # As Docker fills a new volume.
                owner = (container.root / mount.lstrip("/")).stat()
                os.chown(volume, owner.st_uid, owner.st_gid)
            assert subprocess.run(container.command(health)).returncode == 1
            with container.serving(shlex.join(config["Entrypoint"])) as pid:
                assert Path(f"/proc/{pid}").stat().st_uid == 10001
                assert volume.samefile(f"/proc/{pid}/root{mount}")
                container.run(health, "--env=LOWDIM_TLS=1")
                if first:
                    container.run("lowdim fit iris /iris/iris.csv --label-column last")
                answers.append(container.run("lowdim classify iris /iris/new.csv --format jsonl"))
                assert subprocess.run(container.command("lowdim models --token x")).returncode == 1
    assert answers[0] == answers[1]
    labels = [json.loads(line)["label"] for line in answers[0].splitlines()]
    assert labels == ["setosa", "versicolor", "virginica"]


def test_it_does_not_start_unguarded_and_is_as_small_as_the_docs_say(buildah, image):
    with contextlib.closing(Container(buildah, image)) as container:
        done = subprocess.run(container.command("lowdim-server"), capture_output=True, text=True)
        assert done.returncode == 1
        assert "LOWDIM_TOKEN" in json.loads(done.stderr.splitlines()[0])["message"]
        size = int(subprocess.check_output(["du", "-sb", container.root]).split()[0])
    (documented,) = re.findall(r"The image is (\d+) MB", PAGE.read_text())
    assert size / 1e6 == pytest.approx(int(documented), rel=0.15)
