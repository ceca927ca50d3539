import contextlib
import io
import random
import re
import sqlite3

import lowdim
import numpy as np
import pytest

from tests.support.server import Server

ROWS = np.random.default_rng(0).random((120, 12))
LABELS = list("abc") * 40
TEXTS = [" ".join(f"w{int(40 * value)}" for value in row) for row in ROWS]
METHODS = ["lle", "pca", "lda", "mmda", "smoothed_pca", "autoencoder"]


def damaged(content, luck):
    """None stands for a file that has gone."""
    at, other, size = *(luck.randrange(len(content)) for _ in "ab"), luck.choice([1, 8, 512, 4096])
    end = min(at + size, len(content))
    return luck.choice(
        [
            *[content[:at] + bytes([content[at] ^ 1 << luck.randrange(8)]) + content[at + 1 :]] * 4,
            content[:at] + luck.randbytes(end - at) + content[end:],
            content[:at] + bytes(end - at) + content[end:],
            content[:at] + content[other:][: end - at].ljust(end - at) + content[end:],
            content[:at] + content[end:],
            content[:at] + luck.randbytes(size) + content[at:],
            content[:at],
            content + bytes(size),
            None,
        ]
    )


def answers(model):
    """Between them, these read each of a model's three files."""
    inputs = TEXTS if model.id.startswith("text") else ROWS
    model.export(exported := io.BytesIO())
    return model.embed(inputs[:9]).tolist(), model.search(inputs[:9]), len(exported.getvalue())


def test_a_thousand_changes_to_files_each_give_data_loss_or_the_right_answers(tmp_path, wait_until):
    luck, files, outcomes = random.Random(0), {}, []
    with Server(tmp_path, "--compact-after", 1) as server, lowdim.Client(server.address) as client:
        for number in range(25):
            kind, inputs = (
                ("text", TEXTS) if number % 6 in (0, 1) and number > 12 else ("rows", ROWS)
            )
            id, known = f"{kind}-{number}", set(server.blobs())
            search = "hnsw" if number % 4 == 0 else None
            model = client.fit(
                id, inputs, LABELS, method=METHODS[number % 6], neighbor_search=search
            )
            model.upsert(inputs[:60], [f"new-{row}" for row in range(60)])

            def is_compacted(known=known):
                kinds = sorted(path.suffix for path in set(server.blobs()) - known)
                return (
                    kinds == [".changes", ".model", ".records"]
                    and f"Files: {len(known) + 3}," in server.administer("check").stdout
                )

            wait_until(is_compacted)
            files[id] = {path: path.read_bytes() for path in sorted(set(server.blobs()) - known)}
        expected = {id: answers(client.model(id)) for id in files}

    for _ in range(50):
        hurt = set()
        for id in luck.sample(sorted(files), 20):
            path, content = luck.choice(list(files[id].items()))
            changed = damaged(content, luck)
            path.unlink() if changed is None else path.write_bytes(changed)
            hurt |= {id} if changed != content else set()
            outcomes.append(changed != content)
        with Server(tmp_path) as server, lowdim.Client(server.address) as client:
            for id in files:
                with (
                    pytest.raises(lowdim.DataLossError) if id in hurt else contextlib.nullcontext()
                ):
                    assert answers(client.model(id)) == expected[id]
            report = server.administer("check", status=3).stdout
            assert set(re.findall(r'^model "(.*?)"', report, re.M)) == hurt
        for contents in files.values():
            for path, content in contents.items():
                path.write_bytes(content)
    assert len(outcomes) == 1000
    assert sum(outcomes) > 950


def test_a_refit_mends_a_damaged_version_as_the_check_says(server, client, tmp_path):
    client.fit("m", ROWS).upsert(ROWS[:1] / 2, ["new"])
    server.stop()
    (path,) = server.data_dir.glob("blobs/*.model")
    path.write_bytes(path.read_bytes()[::-1])
    server.start()
    assert "refit the model" in server.administer("backup", tmp_path / "copy", status=3).stdout
    with lowdim.Client(server.address) as again:
        assert "cannot be loaded" in server.run("show", "m").stdout
        server.run("refit", "m")
        again.model("m").delete_version(1)
        assert again.model("m").search(ROWS[:1] / 2, mode="input")[0][0].id == "new"
    assert "Faults: 0" in server.administer("check").stdout


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("DELETE FROM log WHERE position = 1", "lacks a write after position 0"),
        ("DELETE FROM log WHERE position = 3", "lacks the writes after position 2"),
        ("UPDATE log SET change = substr(change, 1, 300) WHERE position = 2", "cut short"),
    ],
)
def test_a_damaged_log_is_named_and_never_served(server, client, statement, cause):
    model = client.fit("m", ROWS)
    for id in "abc":
        model.upsert(ROWS[:1], [id])
    server.stop()
    with contextlib.closing(sqlite3.connect(server.data_dir / "catalog.sqlite")) as db, db:
        db.execute(statement)
    assert cause in server.administer("check", status=3).stdout
    server.start()
    assert "DATA_LOSS" in server.refusal("documents", "m") + server.log.read_text()
