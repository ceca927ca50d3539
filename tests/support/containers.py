"""Images and containers with buildah, which needs no engine."""

import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BASE = "localhost/debian-base:12"


class Buildah:
    """Keeps its images in `folder`, and begins with a bare Debian 12 named BASE."""

    def __init__(self, folder: Path) -> None:
        self.command = ["buildah", f"--root={folder}/store", f"--runroot={folder}/run"]
        self.command.append("--storage-driver=vfs")
        root = folder / "base.tar"
        slim = [f"--dpkgopt=path-exclude=/usr/share/{part}/*" for part in ["doc", "locale", "man"]]
        bootstrap = ["mmdebstrap", "--quiet", "--variant=apt", "--mode=root", *slim, "bookworm"]
        # Behind a proxy with an authority of its own, pip must trust what this system trusts.
        if (authorities := Path("/usr/local/share/ca-certificates")).exists():
            bootstrap.insert(-1, f"--customize-hook=copy-in {authorities} {authorities.parent}")
        subprocess.run([*bootstrap, root], check=True)
        container = self("from", "scratch")
        self("add", container, root, "/")
        self("config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", container)
        self("commit", "--rm", container, BASE)

    def __call__(self, *arguments: object) -> str:
        return subprocess.check_output([*self.command, *map(str, arguments)], text=True).strip()

    def config(self, image: str) -> Any:
        return json.loads(self("inspect", "--type=image", image))["Docker"]["config"]


class Container:
    """Its programs share a network of their own, so they can take the default ports."""

    def __init__(self, buildah: Buildah, image: str, *options: str) -> None:
        self.name = buildah("from", "--pull-never", image)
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
