"""A PostgreSQL server with pgvector, on a socket of its own."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator

from tests.support.data import MissingDataError
from tests.support.server import ROOT

PROGRAMS = ROOT / "build/postgres/bin"


@contextlib.contextmanager
def database() -> Iterator[str]:
    """Gives the connection string."""
    if not PROGRAMS.exists():
        raise MissingDataError("PostgreSQL with pgvector is installed only with micromamba")
    # It refuses to run as root, and another user may not be able to read the checkout.
    not_root = ["unshare", "--user", "--map-user=65534"] if os.geteuid() == 0 else []

    def run(program: str, *arguments: str) -> None:
        command = [*not_root, str(PROGRAMS / program), "--pgdata", folder, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as folder:
        run("initdb", "--username=postgres", "--auth=trust", "--no-sync", "--no-locale", "-EUTF8")
        options = f"-c listen_addresses= -c unix_socket_directories={folder}"
        run("pg_ctl", "start", "--options", options, "--log", f"{folder}/log")
        try:
            yield f"host={folder} user=postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
