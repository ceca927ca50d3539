"""The pgvector example on Cranfield. docs/quality.md gives the protocol."""

import os
import subprocess
import sys

from tests.experiments.cranfield import entries, judgements
from tests.experiments.page import Table
from tests.support.data import unpacked
from tests.support.postgres import database
from tests.support.server import BIN, ROOT, Server


def run(server: Server) -> Table:
    folder = unpacked("cranfield")
    judged = judgements(folder)
    documents = server.save_jsonl(entries(folder / "cran.all.1400"))
    queries = server.save_jsonl(
        {"text": query["text"], "relevant": sorted(judged[query["id"]])}
        for query in entries(folder / "cran.qry")
    )
    with database() as connection:
        example = [sys.executable, str(ROOT / "client/examples/pgvector/shrink.py")]
        printed = subprocess.check_output(
            [*example, str(documents), str(queries), "--database", connection],
            env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
            text=True,
        )
    header, _, *rows = (line.strip("| ").split(" | ") for line in printed.splitlines())
    return [header, *rows]
