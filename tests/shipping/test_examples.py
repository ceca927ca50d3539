import math
import os
import re
import subprocess

import lowdim
import pytest

from tests.experiments import pgvector
from tests.support.certificates import Certificates
from tests.support.server import ROOT, Server

TOKEN = "0123456789abcdef"


@pytest.mark.parametrize("language", ["go", "java"])
def test_a_generated_client_works_plain_and_with_every_credential(
    language, tmp_path, server, monkeypatch
):
    def check(address):
        script = ROOT / "client/examples" / language / "run.sh"
        printed = subprocess.check_output(script, env=os.environ | {"LOWDIM_SERVER": address})
        point = [math.cos(0.702 * math.pi), math.sin(0.702 * math.pi)]
        ((coordinate,),) = lowdim.Client(address).model(f"{language}-arc").embed(point)
        assert (
            printed.decode() == f"coordinate: {coordinate:.3f}\nlabel: left\nhit: p70\nhit: p71\n"
        )

    check(server.address)
    certificates = Certificates(tmp_path / "tls")
    for name, value in (certificates.client_variables() | {"LOWDIM_TOKEN": TOKEN}).items():
        monkeypatch.setenv(name, value)
    with Server(tmp_path / "guarded", *certificates.server_flags(mutual=True)) as guarded:
        check(guarded.address)


def test_the_pgvector_example_prints_the_documented_table(server):
    page = (ROOT / "docs/quality.md").read_text()
    (table,) = re.findall(r"<!-- pgvector -->\n.*\n.*\n((?:\|.*\n)+)", page)
    documented = [line.strip("| ").split(" | ") for line in table.splitlines()]
    measured = pgvector.run(server)[1:]
    assert [row[:3] for row in measured] == [row[:3] for row in documented]
    scores = [[float(cell) for row in rows for cell in row[3:]] for rows in (measured, documented)]
    assert scores[0] == pytest.approx(scores[1], abs=0.01)
