"""The README's two commands in a bare root of each system. Each takes a whole build."""

import contextlib
import re
import subprocess

import pytest

from tests.support import data
from tests.support.containers import SYSTEMS, Container
from tests.support.server import ROOT


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_two_commands_install_what_they_need_and_pass(buildah, system):
    commands = re.findall(r"^(\./run (?:demo|test))\b", (ROOT / "README.md").read_text(), re.M)
    assert commands == ["./run demo", "./run test"]
    cache = subprocess.check_output(["ccache", "--get-config", "cache_dir"], text=True).strip()
    options = [f"--volume={cache}:/root/.cache/ccache", "--workingdir=/src"]
    if data.folder().exists():
        options += [f"--volume={data.folder()}:/data:ro", "--env=LOWDIM_DATA=/data"]
    with contextlib.closing(Container(buildah, buildah.bare(system), *options)) as bare:
        (bare.root / "src").mkdir()
        copy = f"git ls-files -z | xargs -0 cp --parents --target-directory={bare.root}/src"
        subprocess.run(copy, shell=True, cwd=ROOT, check=True)
        for command in commands:
            assert subprocess.run(bare.command(command, online=True)).returncode == 0, command
