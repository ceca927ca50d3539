"""Every RPC of the service's descriptor, with every kind of token, direct and behind nginx."""

import contextlib
import io

import grpc
import lowdim
import numpy as np
import pytest
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode
from lowdim.v1 import service_pb2

from tests.support.certificates import Certificates
from tests.support.nginx import proxy
from tests.support.server import Server

SERVICE = service_pb2.DESCRIPTOR.services_by_name["LowdimService"]
READS = {"GetJob", "ListJobs", "WatchJob", "GetModel", "ListModels", "ExportModel", "Plot"}
READS |= {"Embed", "Classify", "Search", "Reconstruct", "GetDocuments", "ListDocuments"}
ADMIN, READER, SHOP = "admin-" + "a" * 16, "reader-" + "b" * 16, "shop-" + "c" * 16
ROWS = np.random.default_rng(0).normal(size=(40, 3))
REFUSALS = {StatusCode.UNAUTHENTICATED, StatusCode.PERMISSION_DENIED}


class Place:
    """A server with the models shop/m and secret/m."""

    def __init__(self, server, address, ca):
        self.server, self.address, self.ca = server, address, ca
        self.channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(ca.read_bytes()))
        self.admin = self.client(ADMIN)
        for model in ["secret/m", "shop/m"]:
            self.admin.fit(model, ROWS, ["x", "y"] * 20, method="pca")
        self.jobs = {job.model_id: job.id for job in self.admin.jobs()}

    def client(self, token):
        return lowdim.Client(self.address, token=token, ca_cert=self.ca)

    def state(self):
        models = [self.admin.model(model.id) for model in self.admin.models()]
        return [(model.info(), list(model.documents())) for model in models], self.admin.jobs()

    def call(self, method, headers, model="secret/m"):
        """All that the caller learns from a request that would change the model if it could."""
        request = GetMessageClass(method.input_type)()
        named = request.header if method.client_streaming else request
        values = {"model_id": model, "job_id": self.jobs.get(model, "0" * 16), "version": 1}
        for name, value in (values | {"replace": True}).items():
            if name in named.DESCRIPTOR.fields_by_name:
                setattr(named, name, value)
        if method.name == "Plot":  # It takes one of the two, and another test sends the job.
            named.job_id = ""
        if "ids" in named.DESCRIPTOR.fields_by_name:
            named.ids.append("0")
        send = self.channel.stream_stream(f"/{SERVICE.full_name}/{method.name}")
        call = send(iter([request.SerializeToString()]), metadata=headers)
        replies = []
        with contextlib.suppress(grpc.RpcError):
            replies.extend(call)
        trailers = {key for key, _ in call.trailing_metadata()}
        return call.code(), call.details(), replies, trailers


def bearer(token):
    return [("authorization", f"Bearer {token}")]


@pytest.fixture(params=["direct", "nginx"])
def place(request, tmp_path):
    certificates = Certificates(tmp_path / "tls")
    (tmp_path / "tokens").write_text(
        f"admin read-write {ADMIN}\nreader read-only {READER}\nshop read-write {SHOP} shop/\n"
    )
    flags = ["--token-file", tmp_path / "tokens", "--log-level", "debug"]
    with contextlib.ExitStack() as stack:
        if request.param == "direct":
            flags += certificates.server_flags(mutual=False)
        server = stack.enter_context(Server(tmp_path / "server", *flags))
        address = server.address
        if request.param == "nginx":
            address = stack.enter_context(proxy(tmp_path / "nginx", address, certificates))
        yield Place(server, address, certificates.ca)
    assert not any(token[-12:] in server.log.read_text() for token in [ADMIN, READER, SHOP])


def test_without_a_valid_token_every_call_gets_the_same_refusal(place):
    before = place.state()
    for headers in [
        [],
        bearer("x" * 22),
        bearer(ADMIN[:-1]),
        bearer(ADMIN + "a"),
        bearer(ADMIN.upper()),
        [("authorization", "Bearer")],
        [("authorization", ADMIN)],
        [("authorization", f"Basic {ADMIN}")],
    ]:
        answers = [
            place.call(method, headers, model)
            for method in SERVICE.methods
            for model in ["secret/m", "absent"]
        ]
        code, message, replies, _ = answers[0]
        assert (code, replies) == (StatusCode.UNAUTHENTICATED, [])
        assert "aaaa" not in message.lower()
        assert all(answer == answers[0] for answer in answers)
    assert place.state() == before


def test_a_read_only_token_reads_and_cannot_write(place):
    before = place.state()
    for method in SERVICE.methods:
        answer = place.call(method, bearer(READER))
        if method.name in READS:
            assert answer[0] == StatusCode.OK, method.name
        else:
            assert answer[:3] == (StatusCode.PERMISSION_DENIED, "this token is read-only", [])
            assert answer == place.call(method, bearer(READER), "absent")
    assert place.state() == before


def test_a_model_outside_the_prefix_cannot_be_told_from_none(place):
    before = place.state()
    for method in SERVICE.methods:
        code, message, replies, trailers = place.call(method, bearer(SHOP))
        message = message.replace(place.jobs["secret/m"], "0" * 16)
        for other in ["absent", "shop", "Shop/m", "/shop/m"]:
            assert (code, message, replies, trailers) == place.call(method, bearer(SHOP), other)
        assert b"secret" not in message.encode() + b"".join(replies)
        if method.name.endswith("Job"):
            assert (code, replies) == (StatusCode.NOT_FOUND, [])
        elif method.name != "ListModels":
            assert (code, replies) == (StatusCode.PERMISSION_DENIED, []), method.name
    assert place.state() == before
    shop = place.client(SHOP)
    assert [model.id for model in shop.models()] == ["shop/m"]
    assert [job.model_id for job in shop.jobs()] == ["shop/m"]


def test_the_picture_of_a_job_outside_the_prefix_cannot_be_told_from_none(place):
    job = place.admin.model("secret/m").compare(dim=[1, 2]).job.id
    with pytest.raises(lowdim.NotFoundError, match="there is no job"):
        place.client(SHOP).model("shop/m").plot(comparison=job)
    assert b"the winner" in place.client(READER).model("secret/m").plot(comparison=job).data


def test_a_model_inside_the_prefix_takes_every_call(place):
    last = {"DeleteVersion": 1, "Create": 2, "DeleteModel": 3}
    for method in sorted(SERVICE.methods, key=lambda method: last.get(method.name, 0)):
        code = place.call(method, bearer(SHOP), "shop/m")[0]
        assert code not in REFUSALS | {StatusCode.NOT_FOUND}, method.name
    assert [model.id for model in place.admin.models()] == ["secret/m"]


def test_both_clients_stream_large_data_and_hear_refusals(place, npy, monkeypatch, tmp_path):
    rows = np.random.default_rng(1).normal(size=(6000, 500)).astype(np.float32)
    shop = place.client(SHOP)
    model = shop.fit("shop/large", rows, method="pca")
    model.export(exported := io.BytesIO())
    copy = shop.import_model("shop/copy", io.BytesIO(exported.getvalue()))
    np.testing.assert_array_equal(copy.embed(rows), model.embed(rows))
    for _ in range(5):
        with pytest.raises(lowdim.PermissionDeniedError, match='begins with "shop/"') as refusal:
            shop.fit("secret/new", rows)
    assert refusal.value.request_id in place.server.log.read_text()

    cli, path = place.server, npy(rows)
    cli.address = place.address
    monkeypatch.setenv("LOWDIM_CA_CERT", str(place.ca))
    assert "LOWDIM_TOKEN" in cli.refusal("fit", "shop/cli", path)
    assert "LOWDIM_TOKEN" in cli.refusal("models", "--token", "two\nlines é")
    cli.run("health")
    monkeypatch.setenv("LOWDIM_TOKEN", SHOP + "\n")
    assert "begins with" in cli.refusal("fit", "secret/new", path)
    cli.run("fit", "shop/cli", path, "--method", "pca")
    cli.run("export", "shop/cli", tmp_path / "file")
    cli.run("import", "shop/cli2", tmp_path / "file")
    cli.run("embed", "shop/cli2", path, "--output", tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), model.embed(rows))
