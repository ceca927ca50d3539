"""Clients of a server's HTTP port."""

import contextlib
import socket
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import httpx

from tests.support.server import Server

HTTP = ("--http-listen", "127.0.0.1:0")


def web_client(server: Server, **options: Any) -> httpx.Client:
    """Its paths follow /v1/."""
    return httpx.Client(base_url=f"{server.url}/v1/", trust_env=False, timeout=300, **options)


def answer(reply: httpx.Response) -> Any:
    if reply.status_code != 200:
        raise RuntimeError(f"status {reply.status_code}: {reply.text}")
    return reply.json()


def details(reply: httpx.Response) -> dict[str, Any]:
    """The typed details of an error, by the last word of each type."""
    return {one["@type"].rsplit(".")[-1]: one for one in reply.json()["details"]}


@contextlib.contextmanager
def raw_connection(server: Server, sent: bytes = b"") -> Iterator[socket.socket]:
    place = urlsplit(server.url)
    with socket.create_connection((place.hostname, place.port or 0), timeout=300) as connection:
        connection.sendall(sent)
        yield connection


def read_to_end(connection: socket.socket) -> bytes:
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while piece := connection.recv(65536):
            received += piece
    return received
