"""nginx in front of a server, set up as the docs say."""

import contextlib
import re
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from tests.support.certificates import Certificates
from tests.support.server import ROOT, free_port


def proxy(folder: Path, upstream: str, certificates: Certificates) -> AbstractContextManager[str]:
    """Gives the proxy's address."""
    changes = {
        "127.0.0.1:50051": upstream,
        "/etc/lowdim/server.pem": certificates.server,
        "/etc/lowdim/server.key": certificates.server_key,
    }
    return _running(folder, "docs/security.md", changes)


def balancer(folder: Path, three_replicas: list[str]) -> AbstractContextManager[str]:
    documented = [f"replica-{name}:50051" for name in "abc"]
    return _running(folder, "docs/replicas.md", dict(zip(documented, three_replicas, strict=True)))


@contextlib.contextmanager
def _running(folder: Path, page: str, changes: Mapping[str, object]) -> Iterator[str]:
    port = free_port()
    (block,) = re.findall(r"```nginx\n(.*?)```", (ROOT / page).read_text(), re.S)
    block = re.sub(r"listen \d+", f"listen 127.0.0.1:{port}", block)
    for documented, ours in changes.items():
        block = block.replace(documented, str(ours))
    folder.mkdir()
    kinds = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"]
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {scratch} {block} }}"
    )
    command = [
        f"{ROOT}/build/debian/usr/sbin/nginx",
        "-e",
        f"{folder}/error.log",
        "-c",
        f"{folder}/nginx.conf",
    ]
    with subprocess.Popen(command) as process:
        try:
            while not _accepts(port):
                if process.poll() is not None:
                    raise RuntimeError((folder / "error.log").read_text())
                time.sleep(0.01)
            yield f"127.0.0.1:{port}"
        finally:
            process.terminate()


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
