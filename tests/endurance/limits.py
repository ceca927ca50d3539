"""A request just past each limit, to a server whose memory the kernel caps."""

import contextlib
import io
import itertools
import re
import resource
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
import lowdim
import numpy as np
from google.protobuf.message_factory import GetMessageClass
from lowdim.v1.service_pb2 import DESCRIPTOR
from PIL import Image

from tests.support.server import BIN, Server

SERVICE = DESCRIPTOR.services_by_name["LowdimService"]
CAP = 1 << 30
MIB = 1 << 20
# The others keep their defaults. These would take minutes to reach, or a small memory comes first.
LOWERED = {
    "--memory-limit": 256 * MIB,
    "--max-fit-rows": 300_000,
    "--max-fit-bytes": 200 * MIB,
    "--max-import-bytes": 64 * MIB,
    "--max-calls": 1,
}
TIMES = {"--max-upload-idle-seconds", "--max-reply-idle-seconds"}  # They refuse no request.
Fields = dict[str, Any]


def packed(rows: int, columns: int) -> Fields:
    return {"packed": {"columns": columns, "data": bytes(4 * rows * columns)}}


def upload(*batches: Fields, **header: Any) -> list[Fields]:
    return [{"header": {"model_id": "new", **header}}, *({"batch": one} for one in batches)]


def requests() -> dict[str, tuple[str, list[Fields]]]:
    """The last message of each is the one that passes the limit."""
    nested: Fields = {"equals": {"field": "metadata.a", "value": {"bool_value": True}}}
    flat = {"any_of": {"filters": [nested] * 257}}
    for _ in range(16):
        nested = {"all_of": {"filters": [nested]}}
    Image.new("1", (8001, 8000)).save(image := io.BytesIO(), "png")
    bulky = {"vector": [0], "metadata": {"a": {"string_value": "x" * 60_000}}}
    keyed = {"vector": [0], "metadata": {str(key): {"bool_value": True} for key in range(50)}}
    heavy = {"vector": [0], "metadata": {"a": {"string_value": "x" * 65_537}}}
    return {
        "--max-message-bytes": ("Embed", [{"model_id": "m", **packed(4 * MIB + 1, 2)}]),
        "--max-message-parts": ("Embed", [{"model_id": "m", "records": [{}] * 1_000_001}]),
        "--max-query-rows": ("Embed", [{"model_id": "m", **packed(100_001, 2)}]),
        "--max-fit-rows": ("Fit", upload(packed(300_001, 1))),
        "--max-fit-bytes": ("Fit", upload(*[{"records": [bulky] * 250}] * 14)),
        "--max-import-bytes": (
            "ImportModel",
            [{"header": {"model_id": "new"}}, *[{"data": bytes(13 * MIB)}] * 5],
        ),
        "--memory-limit": ("Fit", upload(*[{"records": [keyed] * 2000}] * 17)),
        "--max-features": ("Fit", upload(packed(1, MIB + 1))),
        "--max-text-bytes": ("Fit", upload({"records": [{"text": "x" * (MIB + 1)}]})),
        "--max-image-pixels": ("Fit", upload({"records": [{"image": image.getvalue()}]})),
        "--max-bits": ("Fit", upload(spec={"codes": {"bits": 1025}})),
        "--max-filter-depth": ("Search", [{"model_id": "m", "filter": nested}]),
        "--max-filter-terms": ("Search", [{"model_id": "m", "filter": flat}]),
        "--max-dim": ("Fit", upload(spec={"dim": 513})),
        "--max-neighbors": ("Fit", upload(spec={"lle": {"neighbors": 513}})),
        "--max-top": ("Search", [{"model_id": "m", "top": 10_001}]),
        "--max-id-bytes": ("GetModel", [{"model_id": "x" * 1025}]),
        "--max-metadata-bytes": ("Fit", upload({"records": [heavy]})),
        "--max-candidates": ("Compare", [{"model_id": "m", "grid": {"dims": range(1, 258)}}]),
        "--max-plot-points": ("Plot", [{"model_id": "m", "max_points": 500_001}]),
    }


class Caller:
    def __init__(self, address: str) -> None:
        self._channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])

    def start(self, method: str, messages: list[Fields]) -> Any:
        kind = GetMessageClass(SERVICE.methods_by_name[method].input_type)
        encoded = [kind(**fields).SerializeToString() for fields in messages]

        def timed() -> Iterator[bytes]:
            for message in encoded:
                self._last_sent = time.perf_counter()
                yield message

        send: Any = self._channel.stream_stream(f"/{SERVICE.full_name}/{method}")
        self._last_sent = time.perf_counter()
        return send(timed())

    def refusal(self, method: str, messages: list[Fields]) -> tuple[str, float]:
        """The error, and the seconds to it from when the last message began to be sent."""
        call = self.start(method, messages)
        with contextlib.suppress(grpc.RpcError):
            list(call)
        return call.details() or "", time.perf_counter() - self._last_sent


def overloads(caller: Caller, client: lowdim.Client) -> Iterator[tuple[str, tuple[str, float]]]:
    rows = np.random.default_rng(0).random((30_000, 50))
    client.fit("slow", rows, method="pca", neighbor_search="exact")
    query = {"model_id": "slow", "mode": "SEARCH_MODE_INPUT", "top": 1, **packed(100_000, 50)}
    busy = caller.start("Search", [query])
    while not (refusal := caller.refusal("ListModels", [{}]))[0]:
        busy = caller.start("Search", [query]) if busy.done() else busy
    yield "--max-calls", refusal
    busy.cancel()

    endless = {"method": "autoencoder", "layers": [64], "epochs": 10_000, "patience": 10_000}
    jobs = [client.model("slow").start_refit(**endless) for _ in range(64)]  # type: ignore[arg-type]
    yield "--max-queued-jobs", caller.refusal("Refit", [{"model_id": "m"}])
    watchers = [caller.start("WatchJob", [{"job_id": jobs[-1].id}]) for _ in range(128)]
    for watcher in watchers:
        next(watcher)
    yield "--max-streams", caller.refusal("Plot", [{"model_id": "m"}])


def run(folder: Path) -> dict[str, float]:
    """The seconds that each refusal took. Fails unless every limit is tried, and named."""
    seconds = {}
    flags = itertools.chain(*LOWERED.items())
    with Server(folder, *flags) as server, lowdim.Client(server.address) as client:
        client.fit("m", [[0, 1], [1, 0], [2, 3]], method="pca")
        caller = Caller(server.address)
        too_large = ((flag, caller.refusal(*request)) for flag, request in requests().items())
        # This kind of cap counts each stream's whole stack, of which little is ever touched.
        for cap, refusals in [(CAP, too_large), (CAP + 128 * 8 * MIB, overloads(caller, client))]:
            resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, -1))
            for flag, (message, seconds[flag]) in refusals:
                if flag not in message:
                    raise AssertionError(f"past {flag}, the answer was {message!r}")
    usage = subprocess.check_output([BIN / "lowdim-server", "--help"], text=True)
    if (
        stated := set(re.findall(r"^  (--\S+)", usage.split("Limits:")[1], re.M))
        - seconds.keys()
        - TIMES
        - {"--max-http-connections"}  # Past it a connection is closed, with no message.
    ):
        raise AssertionError(f"not tried: {stated}")
    return seconds
