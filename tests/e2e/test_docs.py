"""The examples in the docs, run as they are written."""

import json
import os
import re
import subprocess
from pathlib import Path

import grpc
import pytest
from grpc_reflection.v1alpha import reflection_pb2

from tests.support import options_page
from tests.support.server import BIN, ROOT, Server
from tests.support.web import HTTP


def flattened(value, path=""):
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {path: value}
    return {
        name: leaf
        for key, item in value.items()
        for name, leaf in flattened(item, f"{path}/{key}").items()
    }


@pytest.mark.usefixtures("grpcurl")
def test_grpcurl_gives_the_documented_replies_by_reflection_alone(server):
    page = (ROOT / "docs/api.md").read_text()
    methods = []
    for command, documented in re.findall(
        r"```sh\n(grpcurl.*?)```\s+```json\n(.*?)```", page, re.S
    ):
        methods.append(re.search(r"v1\.\w+/(\w+)", command)[1])
        output = subprocess.check_output(
            ["bash", "-c", command.replace("127.0.0.1:50051", server.address)]
        )
        reply, expected = flattened(json.loads(output)), flattened(json.loads(documented))
        assert {key: reply.get(key) for key in expected} == pytest.approx(expected, abs=1e-3)
    assert methods == ["Fit", "Embed", "Classify", "Search", "Check"]


def test_curl_gives_the_documented_replies(http_server):
    page = (ROOT / "docs/http.md").read_text()
    steps = re.findall(r"```sh\n([^`]*)```\s+```json\n(.*?)```", page, re.S)
    assert len(steps) == page.count("```json") > 5
    for command, documented in steps:
        output = subprocess.check_output(
            ["bash", "-c", command.replace("127.0.0.1:8080", http_server.url)],
            env={"PATH": os.environ["PATH"]},
        )
        reply, expected = flattened(json.loads(output)), flattened(json.loads(documented))
        assert {key: reply.get(key) for key in expected} == pytest.approx(expected, abs=1e-3)


def test_the_javascript_example_runs_twice_with_a_token(tmp_path):
    token = "0123456789abcdef"
    with Server(tmp_path, *HTTP, "--token", token) as server:
        command = ["node", ROOT / "client/examples/javascript/notes.mjs", server.url]
        for _ in range(2):
            printed = subprocess.check_output(command, env=os.environ | {"LOWDIM_TOKEN": token})
            assert [line.split(": ")[0] for line in printed.decode().splitlines()] == [
                "egg",
                "rice",
                "label",
            ]
            assert printed.endswith(b"label: food\n")


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_answers_in_both_versions(server, version):
    # The two have the same messages.
    request, reply = reflection_pb2.ServerReflectionRequest, reflection_pb2.ServerReflectionResponse
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        path = f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
        ask = channel.stream_stream(path, request.SerializeToString, reply.FromString)
        (listed,) = ask(iter([request(list_services="*")]))
        names = [service.name for service in listed.list_services_response.service]
        assert {"lowdim.v1.LowdimService", "grpc.reflection.v1.ServerReflection"} < set(names)
        files = list(ask(request(file_containing_symbol=name) for name in names))
    assert [one.HasField("file_descriptor_response") for one in files] == [True] * len(names)


def test_the_walk_throughs_print_what_they_show(server, tmp_path):
    if not Path("/usr/share/doc/git-doc/git-am.txt").exists():
        pytest.skip("git-doc is missing, or this system leaves out /usr/share/doc")
    (tmp_path / "client").symlink_to(ROOT / "client")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(BIN)
    page = (ROOT / "docs/walkthroughs.md").read_text()
    steps = re.findall(r"```sh\n(.*?)```\s+```\n(.*?)\n```", page, re.S)
    assert len(steps) == page.count("```") / 4
    setup = steps[0][0].splitlines()[0]  # The reader stays in one shell.
    for commands, excerpt in steps:
        output = subprocess.check_output(
            ["bash", "-ec", f"{setup}\n{commands}"],
            cwd=tmp_path,
            env=os.environ | {"PATH": "/usr/bin:/bin", "LOWDIM_SERVER": server.address},
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert all(piece.strip() in output for piece in excerpt.split("...")), output


def test_every_flag_is_in_the_docs():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    overview = subprocess.check_output([BIN / "lowdim", "--help"], text=True)
    names = re.findall(r"^  ([a-z]+) ", overview, re.M)
    assert "upsert" in names
    commands = [["lowdim-server"], ["lowdim"], *(["lowdim", name] for name in names)]
    for program, *words in commands:
        usage = subprocess.check_output([BIN / program, *words, "--help"], text=True)
        flags = set(re.findall(r"--[a-z][a-z-]+", usage)) - {"--help"}
        assert {flag for flag in flags if not re.search(rf"{flag}(?![a-z-])", pages)} == set()


def test_the_table_of_options_is_that_of_the_api():
    advice = "regenerate it with python -m tests.support.options_page"
    assert options_page.PAGE.read_text() == options_page.page(), advice
