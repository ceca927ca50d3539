"""Images and containers with buildah, which needs no engine."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Each has mmdebstrap's name for it, and any sources of packages but Debian's.
SYSTEMS = {
    "debian-12": ["bookworm"],
    "debian-13": ["trixie"],
    "ubuntu-24.04": [
        "noble",
        "deb http://archive.ubuntu.com/ubuntu noble main universe",
        "deb http://archive.ubuntu.com/ubuntu noble-updates main universe",
    ],
}
INSTALL = "apt-get update -qq; apt-get install -qq -y --no-install-recommends"


class Buildah:
    """Keeps its images in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.command = ["buildah", f"--root={folder}/store", f"--runroot={folder}/run"]
        self.command.append("--storage-driver=vfs")
        self._folder = folder

    def bare(self, system: str = "debian-12") -> str:
        """Returns the name of an image with nothing but apt, as slim as the system's own."""
        image, root = f"localhost/{system}", self._folder / f"{system}.tar"
        if root.exists():
            return image
        suite, *sources = SYSTEMS[system]
        options = [
            f"--dpkgopt=path-exclude=/usr/share/{part}/*" for part in ["doc", "locale", "man"]
        ]
        options.append("--dpkgopt=path-include=/usr/share/doc/*/copyright")
        # Behind a proxy with an authority of its own, pip must trust what this system trusts.
        if (authorities := Path("/usr/local/share/ca-certificates")).exists():
            options.append(f"--customize-hook=copy-in {authorities} {authorities.parent}")
        bootstrap = ["mmdebstrap", "--quiet", "--variant=apt", "--mode=root"]
        with tempfile.TemporaryDirectory() as keys:  # apt's own user must be able to reach it.
            if system.startswith("ubuntu"):  # Debian 12 does not have Ubuntu's keys, but 13 does.
                extract = ["--variant=extract", "--include=ubuntu-keyring", "trixie", keys]
                subprocess.run([*bootstrap, *extract], check=True)
                options.append(f"--keyring={keys}/usr/share/keyrings/ubuntu-archive-keyring.gpg")
            subprocess.run([*bootstrap, *options, suite, str(root), *sources], check=True)
        container = self("from", "scratch")
        self("add", container, root, "/")
        self("config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", container)
        self("commit", "--rm", container, image)
        return image

    def __call__(self, *arguments: object) -> str:
        return subprocess.check_output([*self.command, *map(str, arguments)], text=True).strip()

    def config(self, image: str) -> Any:
        return json.loads(self("inspect", "--type=image", image))["Docker"]["config"]


class Container:
    """Its programs share a network of their own, so they can take the default ports."""

    def __init__(self, buildah: Buildah, image: str, *options: str) -> None:
        # Left to itself, buildah allows far fewer descriptors than a login does.
        limit = "--ulimit=nofile={}:{}".format(*resource.getrlimit(resource.RLIMIT_NOFILE))
        self.name = buildah("from", "--pull-never", limit, image)
        # A trailing "-" drops the image's own volume, which buildah may mount in place of ours.
        for volume in buildah.config(image).get("Volumes") or ():
            buildah("config", f"--volume={volume}-", self.name)
        self.root = Path(buildah("mount", self.name))
        self._buildah = buildah
        self._run = [*buildah.command, "run", "--isolation=chroot", *options]
        self._network = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "ip link set lo up && echo && cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if self._network.stdout is None or not self._network.stdout.readline():
            raise RuntimeError("could not make a network namespace")

    def close(self) -> None:
        self._network.communicate()
        self._buildah("rm", self.name)

    def command(self, script: str, *options: str, online: bool = False) -> list[str]:
        enter = [] if online else ["nsenter", f"--net=/proc/{self._network.pid}/ns/net"]
        return [*enter, *self._run, *options, self.name, "--", "sh", "-ec", script]

    def run(self, script: str, *options: str, online: bool = False) -> str:
        return subprocess.check_output(self.command(script, *options, online=online), text=True)

    @contextlib.contextmanager
    def serving(self, program: str, *options: str) -> Iterator[int]:
        """Gives the server's process ID once it listens, and then expects a clean stop."""
        command = self.command(f"echo $$ >&2; exec {program}", *options)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            log = iter(process.stderr or ())
            pid = int(next(log))
            try:
                if not any("listening on" in line for line in log):
                    raise RuntimeError("the server did not start")
                yield pid
            finally:
                if process.poll() is None:
                    os.kill(pid, signal.SIGTERM)
                rest = "".join(log)
        if process.returncode != 0:
            raise RuntimeError(f"exit status {process.returncode}: {rest}")
