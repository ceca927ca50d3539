"""Every RPC answers over HTTP as it does over gRPC. Protobuf's own parser reads the replies."""

import json
import re
from urllib.parse import quote

import grpc
import numpy as np
import pytest
from google.protobuf import json_format, message_factory
from google.rpc import error_details_pb2
from grpc_status import rpc_status
from lowdim.v1 import service_pb2, versions_pb2

from tests.support.server import Server
from tests.support.web import HTTP, answer, details, web_client

METHODS = service_pb2.DESCRIPTOR.services_by_name["LowdimService"].methods_by_name
ID = "shop/ü 100%:a+b?#"
MODEL = f"models/{quote(ID, safe='')}"
ROWS = np.random.default_rng(0).normal(size=(60, 4)).astype(np.float32)
METADATA = {
    "big": {"intValue": str(2**62 + 1)},
    "text": {"stringValue": 'a "b"\\\n\u2028é😀\x00'},
    "tags": {"stringList": {"values": ["x", ""]}},
    "share": {"doubleValue": 0.1},
    "new": {"boolValue": False},
}
RECORDS = [
    {"id": f"d{i}", "label": "ab"[int(row[0] > 0)], "vector": row.tolist(), "metadata": METADATA}
    for i, row in enumerate(ROWS)
]
QUERIES = [{"vector": row.tolist()} for row in ROWS[:3] + 0.1] + [{"vector": [1e30] * 4}]
ONLY_A = {"equals": {"field": "label", "value": {"stringValue": "a"}}}
VARYING = re.compile(r"Time$|^(seconds|\w+Seconds|storedBytes|chosenByJob)$")


def steady(value):
    """Leaves out what differs between two runs: times, and the IDs of jobs."""
    if isinstance(value, list):
        return [steady(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: steady(item) for key, item in value.items() if not VARYING.search(key)}
    return kept | {"id": ""} if "state" in value else kept


class Twins:
    """Two servers that are given the same calls, one over each transport."""

    def __init__(self, channel, web):
        self.channel, self.web, self.covered = channel, web, set()

    def over_grpc(self, name, *requests):
        types = METHODS[name].input_type, METHODS[name].output_type
        request, reply = map(message_factory.GetMessageClass, types)
        call = self.channel.stream_stream(
            f"/lowdim.v1.LowdimService/{name}", request.SerializeToString, reply.FromString
        )
        self.covered.add(name)
        return list(call(json_format.ParseDict(one, request()) for one in requests))

    def same(self, name, requests, reply):
        """Returns both replies, the last of each if they stream."""
        expected = self.over_grpc(name, *requests)[-1]
        assert reply.status_code == 200, reply.text
        parsed = json_format.Parse(reply.text.rstrip("\n").split("\n")[-1], type(expected)())
        both = [json_format.MessageToDict(one) for one in (expected, parsed)]
        assert steady(both[0]) == steady(both[1]), name
        return both

    def post(self, name, verb, **fields):
        reply = self.web.post(MODEL + verb, json=fields)
        return self.same(name, [{"modelId": ID, **fields}], reply)

    def fit(self, **header):
        parts = [{"header": {"modelId": ID, "wait": True, **header}}]
        parts += [{"batch": {"records": RECORDS}}, {"commit": {"rows": len(RECORDS)}}]
        reply = self.web.post(f"{MODEL}:fit", json={"records": RECORDS, **header})
        return self.same("Fit", parts, reply)


@pytest.fixture
def twins(tmp_path):
    with (
        Server(tmp_path / "grpc", "--threads=1") as one,
        Server(tmp_path / "http", "--threads=1", *HTTP) as other,
        grpc.insecure_channel(one.address, [("grpc.enable_http_proxy", 0)]) as channel,
        web_client(other) as web,
    ):
        yield Twins(channel, web)


def test_every_rpc_gives_the_same_answer(twins):
    web, model = twins.web, {"modelId": ID}
    jobs = [one["job"] for one in twins.fit(spec={"method": "METHOD_PCA", "dim": 3})]
    assert jobs[1]["state"] == "JOB_STATE_SUCCEEDED"
    job, path = [{"jobId": jobs[0]["id"]}], f"jobs/{jobs[1]['id']}"
    twins.same("GetJob", job, web.get(path))
    twins.same("WatchJob", job, web.get(f"{path}:watch"))
    twins.same("CancelJob", job, web.post(f"{path}:cancel"))
    twins.same("ListJobs", [model], web.get("jobs", params=model))

    embedded, _ = twins.post("Embed", ":embed", records=QUERIES, novelty=True, codes=True)
    assert embedded["novelty"][3] == "NaN"
    twins.post("Classify", ":classify", records=QUERIES, classifier="CLASSIFIER_VOTE")
    found, _ = twins.post("Search", ":search", records=QUERIES, filter=ONLY_A, withWeights=True)
    assert found["results"][0]["hits"][0]["metadata"] == METADATA
    twins.post("Reconstruct", ":reconstruct", coordinates=embedded["coordinates"][:3])

    twins.post("Upsert", ":upsert", records=[{"id": "new", "vector": [0, 1, 2, 3]}])
    assert twins.post("Delete", "/documents:delete", ids=["d1", "none"])[1]["deleted"] == "1"
    twins.post("GetDocuments", "/documents:get", ids=["d0", "d1", "new"])
    twins.post("ListDocuments", "/documents:list", filter=ONLY_A, pageSize=7)
    page = {"pageSize": 2}
    twins.same("ListDocuments", [model | page], web.get(f"{MODEL}/documents", params=page))

    twins.post("Evaluate", ":evaluate", wait=True)
    twins.post("Compare", ":compare", grid={"dims": [1, 2]}, wait=True)
    twins.post("Refit", ":refit", spec={"dim": 2}, keepInactive=True, wait=True)
    twins.same(
        "ActivateVersion", [model | {"version": 2}], web.post(f"{MODEL}/versions/2:activate")
    )
    twins.same("DeleteVersion", [model | {"version": 1}], web.delete(f"{MODEL}/versions/1"))
    described, _ = twins.same("GetModel", [model], web.get(MODEL))
    assert [version["version"] for version in described["model"]["versions"]] == ["2"]

    for format_, media_type in [
        ("SVG", "image/svg+xml"),
        ("PNG", "image/png"),
        ("HTML", "text/html"),
    ]:
        fields = {"format": f"PICTURE_FORMAT_{format_}"}
        picture = b"".join(part.data for part in twins.over_grpc("Plot", model | fields))
        for reply in (
            web.get(f"{MODEL}:plot", params=fields),
            web.post(f"{MODEL}:plot", json=fields),
        ):
            assert (reply.content, reply.headers["Content-Type"]) == (picture, media_type)

    # Each server takes the other's export.
    theirs = b"".join(part.data for part in twins.over_grpc("ExportModel", model))
    ours = web.get(f"{MODEL}:export").content
    part = json_format.MessageToDict(versions_pb2.ImportModelRequest(data=ours))
    parts = [{"header": {"modelId": "copy"}}, part, {"commit": {"bytes": len(ours)}}]
    twins.same("ImportModel", parts, web.post("models/copy:import", content=theirs))
    query = {"records": QUERIES}
    twins.same("Search", [{"modelId": "copy"} | query], web.post("models/copy:search", json=query))

    twins.post("ExpireModel", ":expire", seconds=1000)
    twins.same("DeleteModel", [model], web.delete(MODEL))
    twins.post("Create", ":create", spec={"dim": 3})
    listed, _ = twins.same("ListModels", [{}], web.get("models"))
    assert [one["id"] for one in listed["models"]] == ["copy", ID]
    assert twins.covered == set(METHODS)


@pytest.mark.parametrize(
    ("name", "verb", "fields", "status"),
    [
        ("Search", ":search", {"records": [QUERIES[0], {"vector": [1]}]}, 400),
        ("Search", ":search", {"records": QUERIES, "top": 10**6}, 400),
        ("Refit", ":refit", {"spec": {"lle": {"neighbors": 0}}}, 400),
        ("Embed", ":embed", {"records": QUERIES, "version": 9}, 404),
        ("Create", ":create", {}, 409),
        ("Delete", "/documents:delete", {"ids": ["x"] * 100_001}, 413),
    ],
)
def test_an_error_has_the_same_code_message_and_details(twins, name, verb, fields, status):
    twins.fit()
    with pytest.raises(grpc.RpcError) as refusal:
        twins.over_grpc(name, {"modelId": ID, **fields})
    expected = rpc_status.from_call(refusal.value)
    reply = twins.web.post(MODEL + verb, json=fields)
    assert reply.status_code == status
    parsed = json_format.Parse(reply.text, type(expected)())
    assert (parsed.code, parsed.message) == (expected.code, expected.message)
    given = [json_format.MessageToDict(one) for one in expected.details]
    assert sorted(map(json.dumps, given)) == sorted(
        json.dumps(json_format.MessageToDict(one)) for one in parsed.details
    )
    assert details(reply)["ErrorInfo"]["@type"].endswith(
        error_details_pb2.ErrorInfo.DESCRIPTOR.full_name
    )


def test_a_zero_and_an_empty_list_are_written(web):
    answer(web.post("models/m:fit", json={"records": RECORDS}))
    nothing = {"isIn": {"field": "id"}}
    exact = answer(web.post("models/m:search", json={"records": RECORDS[:1]}))
    assert (exact["results"][0]["hits"][0]["distance"], exact["rowErrors"]) == (0, [])
    none = answer(web.post("models/m:search", json={"records": RECORDS[:1], "filter": nothing}))
    assert none["results"] == [{"hits": []}]


def test_a_job_is_followed_line_by_line_and_cancelled(web):
    slow = {"epochs": 10_000, "patience": 10_000, "batchSize": 1, "layers": {"values": [64]}}
    spec = {"method": "autoencoder", "autoencoder": slow}
    job = answer(web.post("models/m:fit", json={"records": RECORDS, "spec": spec, "wait": False}))
    path, states = f"jobs/{job['job']['id']}", []
    with web.stream("GET", f"{path}:watch") as stream:
        assert stream.headers["Content-Type"] == "application/x-ndjson"
        for line in stream.iter_lines():
            states.append(json.loads(line)["job"]["state"])
            if states[-1] == "JOB_STATE_RUNNING":
                answer(web.post(f"{path}:cancel"))
    assert states[-2:] == ["JOB_STATE_RUNNING", "JOB_STATE_CANCELLED"]
