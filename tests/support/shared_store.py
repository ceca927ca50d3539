"""Debian's PostgreSQL and conda-forge's SeaweedFS, on loopback."""

import contextlib
import json
import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tests.support.data import MissingDataError
from tests.support.server import ROOT, free_port

WEED = ROOT / "build/cluster/bin/weed"
KEYS = {"AWS_ACCESS_KEY_ID": "lowdim-test", "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16)}
ENVIRONMENT = {**KEYS, "AWS_SESSION_TOKEN": "", "no_proxy": "127.0.0.1"}


class Postgres:
    def __init__(self, folder: Path) -> None:
        found = sorted((ROOT / "build/debian/usr/lib/postgresql").glob("*/bin"))
        if not found:
            raise MissingDataError("PostgreSQL is unpacked by ./run test faults")
        self._programs, self._folder, self.port = found[-1], folder, free_port()
        self._control(
            "initdb", "--username=postgres", "--auth=trust", "--no-sync", "--no-locale", "-EUTF8"
        )
        self.start()

    def start(self) -> None:
        options = f"-c listen_addresses=127.0.0.1 -c unix_socket_directories= -p {self.port}"
        self._control("pg_ctl", "start", "--options", options, "--log", f"{self._folder}/log")

    def crash(self) -> None:
        """It recovers from its write-ahead log at the next start."""
        self._control("pg_ctl", "stop", "--mode=immediate")

    def uri(self, database: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def sql(self, database: str, statement: str) -> str:
        command = [f"{self._programs}/psql", "-XqAt", self.uri(database), "-c", statement]
        return subprocess.check_output(command, text=True).strip()

    def _control(self, program: str, *arguments: str) -> None:
        # It refuses to run as root, and another user may not be able to read the checkout.
        not_root = ["unshare", "--user", "--map-user=65534"] if os.geteuid() == 0 else []
        command = [*not_root, f"{self._programs}/{program}", "-D", str(self._folder), *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


class Seaweed:
    """Has one bucket, and checks signatures."""

    def __init__(self, folder: Path) -> None:
        if not WEED.exists():
            raise MissingDataError("SeaweedFS is installed only with micromamba")
        folder.mkdir()
        key, secret = KEYS.values()
        user = {"name": "test", "credentials": [{"accessKey": key, "secretKey": secret}]}
        rights = {"actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user | rights]}))
        ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        self._folder = folder
        self._command = [
            *f"{WEED} server -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false".split(),
            *f"-dir={folder} -s3 -s3.config={folder}/s3.json -s3.port.iceberg=0".split(),
            *f"-filer.localSocket={folder}/f.sock -s3.localSocket={folder}/s.sock".split(),
            *["-master.volumeSizeLimitMB=256", "-volume.max=100", "-volume.minFreeSpace=100MiB"],
            *["-master.peers=none", "-volume.preStopSeconds=0"],
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        self.origin = f"http://127.0.0.1:{ports['s3.port']}"
        self.bucket = f"{self.origin}/models"
        self.start()

    def start(self) -> None:
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                self._command, stdout=log, stderr=log, cwd=self._folder
            )
        while self.request("PUT", "/ready", check=False) != b"":
            if self._process.poll() is not None:
                raise RuntimeError((self._folder / "log").read_text()[-2000:])
            self.request("PUT", "", check=False)
            time.sleep(0.2)

    def crash(self) -> None:
        self._process.kill()
        self._process.wait()

    def request(
        self, method: str, path: str, body: bytes = b"", check: bool = True
    ) -> bytes | None:
        """Gives None for a failure that is not checked."""
        command = ["curl", "-sf", "--noproxy", "*", "-X", method, self.bucket + path]
        command += ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", ":".join(KEYS.values())]
        command += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-H", "Content-Type: a/b"]
        command += ["--data-binary", "@-"] if method in ("PUT", "POST") else []
        done = subprocess.run(command, input=body, capture_output=True, check=check)
        return done.stdout if done.returncode == 0 else None

    def keys(self, prefix: str, uploads: bool = False) -> list[str]:
        """Of up to 1,000 objects, or unfinished uploads."""
        query = f"prefix={prefix.replace('/', '%2F')}{'&uploads=' if uploads else ''}"
        listing = ElementTree.fromstring(self.request("GET", f"?{query}") or b"")
        return sorted(key.text or "" for key in listing.iterfind(".//{*}Key"))


class SharedStore:
    """A new database, and a new prefix in the bucket."""

    def __init__(self, postgres: Postgres, s3: Seaweed) -> None:
        self.postgres, self.s3 = postgres, s3
        self.database = f"test_{secrets.token_hex(4)}"
        self.prefix = f"{self.database}/"
        postgres.sql("postgres", f"CREATE DATABASE {self.database}")
        self.flags = ["--postgres", postgres.uri(self.database)]
        self.flags += ["--s3-bucket", s3.bucket, "--s3-prefix", self.prefix]

    def sql(self, statement: str) -> str:
        return self.postgres.sql(self.database, statement)


@contextlib.contextmanager
def services() -> Iterator[tuple[Postgres, Seaweed]]:
    """Also puts the keys into this process's environment, for the servers that it starts."""
    os.environ.update(ENVIRONMENT)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        s3 = Seaweed(folder / "s3")
        stack.callback(s3.crash)
        postgres = Postgres(folder / "postgres")
        stack.callback(postgres.crash)
        yield postgres, s3
