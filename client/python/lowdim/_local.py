"""Starts a private server as a child process."""

import atexit
import functools
import importlib.metadata
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lowdim._blocking import Client
from lowdim._channel import FilePath
from lowdim.errors import UnavailableError


def local(
    data_dir: FilePath | None = None,
    *,
    executable: FilePath | None = None,
    progress: bool | None = None,
    flags: Mapping[str, str | int] | None = None,
) -> Client:
    """Starts a server that only this user can reach, and returns its client.

    It stops when the client is closed or this process ends, however that happens. Its models go
    with it, unless they are in a `data_dir`. `flags={"max_top": 9}` passes it `--max-top 9`.
    """
    program = shutil.which(executable or _server_of_wheel() or "lowdim-server")
    if program is None:
        raise FileNotFoundError(
            f"{executable or 'lowdim-server'} was not found; install the wheels that `./run "
            "package` writes, put the program on the PATH, or name it with `executable`"
        )
    return _LocalClient(program, data_dir, progress, dict(flags or {}))


def _server_of_wheel() -> str | None:
    """The environment's bin is not on the PATH in a notebook, or unless it was activated."""
    for wheel in importlib.metadata.distributions(name="lowdim-programs"):
        for file in wheel.files or ():
            if file.name == "lowdim-server":
                return shutil.which(str(file.locate()))
    return None


@functools.cache
def shared_local(process: int) -> Client:
    """Returns one server for each process, as a forked child cannot use its parent's client."""
    return local()


def _reconnect(socket: Path, connect: Callable[[], Client]) -> Client:
    return connect() if socket.exists() else shared_local(os.getpid())


class _LocalClient(Client):
    def __init__(
        self,
        program: str,
        data_dir: FilePath | None,
        progress: bool | None,
        flags: dict[str, str | int],
    ) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="lowdim-"))  # Its mode guards the socket.
        address = f"unix:{self._folder}/socket"
        super().__init__(address, token=str(flags.get("token", "")), tls=False, progress=progress)
        data = os.fspath(data_dir or self._folder / "data")
        flags = {"drain_seconds": 1, **flags, "listen": address, "data_dir": data}
        log = self._folder / "log"
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [program, "--stop-with-stdin"]
                + [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                # The LOWDIM_ variables are meant for another server.
                env={
                    key: text for key, text in os.environ.items() if not key.startswith("LOWDIM_")
                },
                start_new_session=True,  # Ctrl-C interrupts a call, and leaves the server.
            )
        self._owner = os.getpid()
        atexit.register(self.close)
        while not (self._folder / "socket").exists():
            if self._process.poll() is not None:
                reason = log.read_text(errors="replace").strip()
                self.close()
                raise UnavailableError(f"{program} did not start: {reason}")
            time.sleep(0.005)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle that outlives this server gets another."""
        return _reconnect, (self._folder / "socket", super().__reduce__()[0])

    def close(self) -> None:
        atexit.unregister(self.close)
        if os.getpid() != self._owner:
            return
        super().close()
        self._process.terminate()
        self._process.wait()
        if self._process.stdin is not None:
            self._process.stdin.close()
        shutil.rmtree(self._folder, ignore_errors=True)
