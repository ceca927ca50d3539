"""The examples in the docs, run as they are written."""

import json
import re
import subprocess

import pytest

from tests.support.server import BIN, ROOT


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


def test_every_flag_is_in_the_docs():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    commands = [
        ["lowdim-server"],
        ["lowdim"],
        *(["lowdim", name] for name in ["fit", "embed", "classify", "search", "jobs"]),
    ]
    for program, *words in commands:
        usage = subprocess.check_output([BIN / program, *words, "--help"], text=True)
        flags = set(re.findall(r"--[a-z][a-z-]+", usage)) - {"--help", "--version"}
        assert flags
        assert {flag for flag in flags if not re.search(rf"{flag}(?![a-z-])", pages)} == set()
