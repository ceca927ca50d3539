"""Saves a store, its exports and their answers in a new folder under formats/.

Run it once for each new format, schema or kind of map, and never change what it saved.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import lowdim

from tests.compatibility.samples import ENCODERS, FORMATS, MODELS, answers, inputs, write
from tests.support.server import Server


def save(found: dict[str, Any], path: Path) -> None:
    lines = (f"{json.dumps(id)}: {json.dumps(one)}" for id, one in found.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.compatibility", description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS))
    flags = parser.parse_args()
    folder, models = FORMATS / flags.name, {id: MODELS[id] for id in flags.only}
    (folder / "exports").mkdir(parents=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch), "--compact-after", 10, *ENCODERS) as server,
        lowdim.Client(server.address) as client,
    ):
        # Each gets two versions, a checkpoint, and writes that are only in the log.
        for done, (id, (kind, settings)) in enumerate(models.items()):
            if id == "own-vectors":  # Its first version has no map.
                model = client.create(id, **settings)
                write(model, kind, range(4))
            else:
                model = client.fit(id, inputs(kind, range(24)), list("abc") * 8, **settings)
            # With no change of settings, the second version is stored as a turn of its map.
            model.refit(seed=None if id == "umap" else 1)
            write(model, kind, range(22, 34))
            while len(list(server.data_dir.glob("blobs/*.changes"))) == done:
                time.sleep(0.05)
            write(model, kind, range(34, 36))
            model.delete_documents(["3", "30"])
            model.export(folder / f"exports/{id}.lowdim")
        expected = {id: answers(client.model(id)) for id in models}
        server.stop()
        server.administer("check")
        shutil.copytree(
            server.data_dir,
            folder / "store",
            ignore=shutil.ignore_patterns("*-shm", "*-wal", "lock"),
        )
    save(expected, folder / "answers.json")
    # An export has forgotten the deleted documents, so its map may differ near them.
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch), *ENCODERS) as server,
        lowdim.Client(server.address) as client,
    ):
        imported = {
            id: answers(client.import_model(id, folder / f"exports/{id}.lowdim")) for id in models
        }
    save(imported, folder / "export_answers.json")


main()
