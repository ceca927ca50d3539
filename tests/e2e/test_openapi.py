"""Schemathesis calls every route of the OpenAPI document, and checks each reply against it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server
from tests.support.web import HTTP, answer, web_client

RECORDS = [
    {"id": str(row), "label": "ab"[row % 2], "vector": [row, row % 5], "metadata": {"n": row}}
    for row in range(30)
]
CHECKS = "not_a_server_error," + ",".join(
    f"{part}_conformance" for part in ["status_code", "content_type", "response_schema"]
)


@pytest.mark.parametrize("finds_model", [True, False])
def test_no_server_error_and_no_reply_outside_the_schema(tmp_path, finds_model):
    with Server(tmp_path, *HTTP, "--max-queued-jobs=4") as server, web_client(server) as web:
        job = answer(web.post("models/m:fit", json={"records": RECORDS}))["job"]["id"]
        # A random ID would only ever be refused. The model must then outlive the run.
        settings = f'[parameters]\n"path.model_id" = "m"\n"path.job_id" = "{job}"\n'
        (tmp_path / "schemathesis.toml").write_text(settings if finds_model else "")
        harmful = ["DeleteModel", "ExpireModel", "Create"] if finds_model else []
        done = subprocess.run(
            [
                *[
                    Path(sys.executable).with_name("schemathesis"),
                    "run",
                    f"{server.url}/openapi.json",
                ],
                *[f"--checks={CHECKS}", "--phases=fuzzing", "--max-examples=25", "--seed=1"],
                *["--suppress-health-check=all", "--generation-database=none", "--no-color"],
                *[f"--exclude-operation-id={name}" for name in harmful],
                "--report-har-path=calls.json",
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    calls = json.loads((tmp_path / "calls.json").read_text())["log"]["entries"]
    statuses = [call["response"]["status"] for call in calls]
    assert len(statuses) > 300
    assert statuses.count(200) > (50 if finds_model else 5)


def test_every_operation_has_a_name_of_its_own_and_a_description(http_server, web):
    document = answer(web.get(f"{http_server.url}/openapi.json"))
    operations = [one for methods in document["paths"].values() for one in methods.values()]
    assert len({one["operationId"] for one in operations}) == len(operations)
    assert all(one["description"] for one in operations)
    schemas = document["components"]["schemas"]
    assert schemas["Record"]["properties"]["label"]["description"].startswith("The class")
    assert "Default: 2" in schemas["Spec"]["properties"]["dim"]["description"]
