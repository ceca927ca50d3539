"""No caller and no job can keep the others out."""

import contextlib
import queue
import re
import subprocess

import grpc
import lowdim
import numpy as np
import pytest
from lowdim.v1 import job_pb2, query_pb2, service_pb2, versions_pb2

from tests.endurance.footprints import gauges
from tests.support.connections import burst, with_descriptors
from tests.support.server import BIN, Server

ROWS = np.random.default_rng(0).random((2000, 40), np.float32)
ENDLESS = {
    "method": "autoencoder",
    "layers": [16],
    "epochs": 10_000,
    "patience": 10_000,
    "batch_size": 1,
}
TOKENS = {name: name + "-" * 16 for name in ("reader", "writer", "other")}
# The caller then takes no more of a reply than it has read.
NO_BUFFER = [
    ("grpc.http2.bdp_probe", 0),
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", -1),
]


def method(channel, name):
    return channel.stream_stream(f"/lowdim.v1.LowdimService/{name}")


def test_a_burst_of_connections_is_reported_and_survived(tmp_path, wait_until):
    with with_descriptors(tmp_path, 1024, "--health-listen", "127.0.0.1:0") as server:
        health = [
            BIN / "lowdim",
            "health",
            "--server",
            re.findall(r"health checks at (\S+)", server.log.read_text())[0],
        ]
        with lowdim.Client(server.address) as client:
            client.fit("m", ROWS[:50])
            for count in (1100, 5000):
                with burst(server.address, count):
                    wait_until(
                        lambda: b"no room" in subprocess.run(health, capture_output=True).stderr
                    )
                    client.model("m").refit()  # Files still open.
                wait_until(lambda: subprocess.run(health, capture_output=True).returncode == 0)
                assert [model["id"] for model in server.jsonl("models")] == ["m"]


@pytest.fixture
def shared_server(tmp_path):
    lines = [
        f"{name} read-{'only' if name == 'reader' else 'write'} {token}\n"
        for name, token in TOKENS.items()
    ]
    (tmp_path / "tokens").write_text("".join(lines))
    with Server(
        tmp_path, "--token-file", tmp_path / "tokens", "--max-queued-jobs", 8, "--max-streams", 16
    ) as server:
        yield server


def test_one_token_takes_half_of_the_places_at_most(shared_server):
    writer, other = (
        lowdim.Client(shared_server.address, token=TOKENS[name], retry_for=0)
        for name in ("writer", "other")
    )
    jobs = [writer.start_fit("long", ROWS, replace=True, **ENDLESS) for _ in range(4)]
    with pytest.raises(lowdim.ResourceExhaustedError, match=r"other tokens.*--max-queued-jobs"):
        writer.start_fit("more", ROWS)
    request = service_pb2.WatchJobRequest(job_id=jobs[-1].id).SerializeToString()
    with grpc.insecure_channel(shared_server.address, NO_BUFFER) as channel:
        header = [("authorization", f"Bearer {TOKENS['reader']}")]
        held = []
        for _ in range(16):
            with contextlib.suppress(grpc.RpcError):
                next(call := method(channel, "WatchJob")(iter([request]), metadata=header))
                held.append(call)
        assert len(held) == 8
        assert other.fit("m", ROWS[:50]).plot(format="svg")


@pytest.mark.parametrize("name", ["ExportModel", "Search", "Fit"])
def test_a_caller_that_goes_idle_loses_its_call(tmp_path, name, wait_until):
    flags = ["--max-reply-idle-seconds", 1, "--max-upload-idle-seconds", 1]
    flags += ["--metrics-listen", "127.0.0.1:0", "--log-level", "debug"]
    with Server(tmp_path, *flags) as server, lowdim.Client(server.address) as client:
        client.fit("m", ROWS[:200], metadata=[{"note": "x" * 50_000}] * 200, method="pca")
        search = query_pb2.SearchRequest(model_id="m", top=200, document_ids=["0"])
        request = {
            "ExportModel": versions_pb2.ExportModelRequest(model_id="m"),
            "Search": search,
            "Fit": service_pb2.FitRequest(header={"model_id": "new"}),
        }[name]
        idle_before = server.log.read_text().count("idle for 1 s")
        (outbox := queue.Queue()).put(request.SerializeToString())
        with grpc.insecure_channel(server.address, NO_BUFFER) as channel:
            call = method(channel, name)(iter(outbox.get, None))
            if name == "Search":  # Its handler has returned, and only its reply is held.
                outbox.put(None)
                wait_until(lambda: "Search" in server.log.read_text())
                wait_until(lambda: gauges(server)["lowdim_reserved_memory_bytes"] < 15e6)
            else:
                wait_until(lambda: server.log.read_text().count("idle for 1 s") > idle_before)
                outbox.put(None)
            with pytest.raises(grpc.RpcError, match="CANCELLED"):
                list(call)


def test_a_short_job_ends_while_long_ones_run(client):
    long = [client.start_fit(f"long{i}", ROWS, **ENDLESS) for i in range(6)]
    client.fit("tiny", ROWS[:20], method="pca")
    assert client.model("tiny").evaluate()
    assert not any(client.job(job.id).HasField("end_time") for job in long)


@pytest.mark.quality
def test_a_job_that_is_cancelled_inside_lapack_frees_its_model_at_once(server, client, wait_until):
    job = client.start_fit(
        "m", np.random.default_rng(0).random((4000, 4000), np.float32), method="pca", solver="exact"
    )
    wait_until(lambda: client.job(job.id).fraction_done > 0.58)
    client.cancel(job.id)
    client.fit("m", ROWS[:20], method="pca")
    assert "the job was stopped" not in server.log.read_text()
    assert client.job(job.id).state == job_pb2.JOB_STATE_CANCELLED
    server.kill()


def test_jobs_that_do_not_fit_side_by_side_take_turns(tmp_path, wait_until):
    rows = np.random.default_rng(0).random((10_000, 500), np.float32)
    settings = {"neighbor_search": "exact", "scaling": "none"}
    with (
        Server(tmp_path, "--memory-limit", "36MiB") as server,
        lowdim.Client(server.address) as client,
    ):
        first = client.start_fit("first", np.r_[rows, rows[:3000] + 1], **ENDLESS, **settings)
        second = client.start_fit("second", np.r_[rows, rows[:3000] + 1], **ENDLESS, **settings)
        wait_until(lambda: "waits for the memory" in server.log.read_text())
        client.fit("tiny", ROWS[:20], method="pca")
        client.cancel(first.id)
        # The end of the tiny job lets it try too, perhaps before the first has been cancelled.
        wait_until(
            lambda: client.job(second.id).attempts in (2, 3)
            and client.job(second.id).fraction_done > 0.03
        )


@pytest.mark.parametrize(
    "marks", ["\u0301\u0316", "\u0345\u0334", "\u0301\u00ad", "\uff9e\u0334", "\u0f73\u0f71"]
)
def test_a_megabyte_of_combining_marks_is_one_word(client, marks):
    """Sorting them all would take minutes."""
    model = client.fit("m", ["red sky", "blue sky", "green sea", "red sea"], method="pca")
    text = "a" + marks[0] * 160_000 + marks[1] * 160_000
    model.upsert([text + " sky"] * 4, list("abcd"))
    assert {hit.id for hit in model.search([text], mode="input")[0]} == set("abcd")


def test_replies_that_pass_the_limit_are_fetched_in_parts(tmp_path):
    texts = [f"word{i} common " + "filler " * 1000 for i in range(100)]
    with (
        Server(tmp_path, "--max-message-bytes", "1MiB") as server,
        lowdim.Client(server.address) as client,
    ):
        model = client.fit("m", texts[:9], method="pca")
        model.upsert(texts, range(100), metadata=[{"note": "x" * 20_000}] * 100)
        found = model.search(document_ids=range(100), top=3, with_text=True)
        assert [[hit.text for hit in hits] for hits in found] == [
            [texts[int(hit.id)] for hit in hits] for hits in found
        ]
        assert all(
            len(hits) == 3 and str(i) not in {hit.id for hit in hits}
            for i, hits in enumerate(found)
        )
        assert [one.text for one in model.get_documents(range(100), with_text=True)] == texts
        assert [
            one["text"] for one in server.jsonl("documents", "m", *range(100), "--with-text")
        ] == texts
