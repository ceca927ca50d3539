"""A real server in a process of its own, and the CLI pointed at it."""

import contextlib
import json
import os
import random
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("LOWDIM_BIN", ROOT / "build/bin"))
_PORTS = iter(random.SystemRandom().sample(range(10_000, 32_000), 22_000))


class Server:
    """Listens on a free loopback port, and keeps its store and its log under `folder`."""

    def __init__(
        self,
        folder: Path,
        *flags: object,
        environment: Mapping[str, str] = {},
        launcher: Iterable[str] = (),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = folder / "data"
        self.log = folder / "server.log"
        self._flags = list(map(str, flags))
        self._environment, self._launcher = environment, list(launcher)
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.process.returncode is None:
            self.stop()

    def start(self, address: str = "127.0.0.1:0") -> None:
        place = ["--listen", address, "--data-dir", str(self.data_dir)]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self._launcher, str(BIN / "lowdim-server"), *place, *self._flags],
                stderr=log,
                env={**os.environ, **self._environment},
            )
        while not (found := re.search(r'listening on ([^\s"]+)[\n"]', self.log.read_text())):
            if self.process.poll() is not None:
                raise RuntimeError(f"the server did not start: {self.log.read_text()}")
            time.sleep(0.01)
        self.address = found[1]
        served = re.search(r'JSON at ([^\s"]+)', self.log.read_text())
        self.url = served[1] if served else ""  # It is empty without --http-listen.

    def stop(self) -> None:
        """Stops it cleanly. A crash or a sanitizer's report shows in its exit status."""
        self.process.send_signal(signal.SIGTERM)
        if self.process.wait() != 0:
            raise RuntimeError(f"exit status {self.process.returncode}: {self.log.read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def administer(self, *arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        """Runs a command such as backup on its store."""
        return administer(*arguments, "--data-dir", self.data_dir, *self._flags, status=status)

    def blobs(self) -> list[Path]:
        return sorted((self.data_dir / "blobs").glob("*.*"))

    def peak_memory(self) -> int:
        return peak_memory(self.process.pid)

    def is_sanitized(self) -> bool:
        """A sanitizer keeps freed memory, so the server's own use cannot be measured."""
        return b"__asan_init" in (BIN / "lowdim-server").read_bytes()

    def command(self, *arguments: object) -> list[str]:
        return [str(BIN / "lowdim"), "--server", self.address, *map(str, arguments)]

    def run(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        """Runs the CLI, which must succeed."""
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"exit status {done.returncode}: {done.stderr}")
        return done

    def refusal(self, *arguments: object) -> str:
        """Runs the CLI, which must fail in an orderly way, and returns its messages."""
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True)
        if done.returncode not in (1, 2) or "Sanitizer" in done.stderr:
            raise RuntimeError(f"exit status {done.returncode}: {done.stdout}{done.stderr}")
        return done.stderr

    def save_jsonl(self, records: Iterable[object]) -> Path:
        """Writes a new file for the CLI, beside the store."""
        with tempfile.NamedTemporaryFile(
            "w", suffix=".jsonl", dir=self.log.parent, delete=False
        ) as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
        return Path(file.name)

    def save_npy(self, array: ArrayLike) -> Path:
        with tempfile.NamedTemporaryFile(suffix=".npy", dir=self.log.parent, delete=False) as file:
            np.save(file, array)
        return Path(file.name)

    def jsonl(self, *arguments: object) -> list[Any]:
        lines = self.run(*arguments, "--format", "jsonl").stdout.split("\n")[:-1]
        return [json.loads(line) for line in lines]


def administer(*arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    command = [str(BIN / "lowdim-server"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != status or "Sanitizer" in done.stderr:
        raise RuntimeError(f"exit status {done.returncode}: {done.stdout}{done.stderr}")
    return done


def free_port() -> int:
    """For a program that cannot take port 0.

    It lies below the range from which the system gives ports to connections, any of which could
    otherwise take it before that program does.
    """
    for port in _PORTS:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no port is free")


def peak_memory(pid: int) -> int:
    """The most bytes that a live process has had resident."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])
