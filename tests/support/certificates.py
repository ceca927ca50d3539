"""A private authority, and the files that it signs."""

from pathlib import Path

import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)


class Certificates:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.ca, self.server, self.server_key, self.client, self.client_key = (
            folder / name
            for name in ["ca.pem", "server.pem", "server.key", "client.pem", "client.key"]
        )
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca)
        for names, chain, key in [
            (["127.0.0.1"], self.server, self.server_key),
            (["client.test"], self.client, self.client_key),
        ]:
            issued = authority.issue_cert(*names)
            issued.cert_chain_pems[0].write_to_path(chain)
            private = load_pem_private_key(issued.private_key_pem.bytes(), None)
            # The one form that Java reads too.
            key.write_bytes(
                private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
            )

    def server_flags(self, *, mutual: bool) -> list[object]:
        flags: list[object] = ["--tls-cert", self.server, "--tls-key", self.server_key]
        return [*flags, "--tls-client-ca", self.ca] if mutual else flags

    def client_variables(self) -> dict[str, str]:
        files = {"CA_CERT": self.ca, "CLIENT_CERT": self.client, "CLIENT_KEY": self.client_key}
        return {f"LOWDIM_{name}": str(path) for name, path in files.items()}
