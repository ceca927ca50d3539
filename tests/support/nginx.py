"""nginx in front of a server, set up as the docs say."""

import contextlib
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from tests.support.certificates import Certificates
from tests.support.server import ROOT, free_port


@contextlib.contextmanager
def proxy(folder: Path, upstream: str, certificates: Certificates) -> Iterator[str]:
    """Gives the proxy's address."""
    port = free_port()
    (block,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/security.md").read_text(), re.S)
    for documented, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:50051": upstream,
        "/etc/lowdim/server.pem": certificates.server,
        "/etc/lowdim/server.key": certificates.server_key,
    }.items():
        block = block.replace(documented, str(ours))
    folder.mkdir()
    kinds = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"]
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {scratch} {block} }}"
    )
    command = [
        f"{ROOT}/build/nginx/usr/sbin/nginx",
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
