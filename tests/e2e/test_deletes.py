"""A delete takes only what was meant, from any client."""

import lowdim
import numpy as np
import pandas as pd
import pytest

from tests.support.server import Server

ROWS = np.random.default_rng(0).random((3000, 120), np.float32)
METADATA = [{"keep": i % 3 == 0, "year": 2019 + i % 3, "site": "a"} for i in range(len(ROWS))]

SLIPS = [
    ({"kep": {"$ne": True}}, 'no document has the key "kep"'),
    ({"$not": {"$or": [{"keep": True}, {"$not": {"$not": {"yaer": 2020}}}]}}, '"yaer"'),
    ({"label": {"$ne": "x"}}, "no document has a label"),
    ({"year": {"$ne": "2020"}}, "with a string, but documents have a number"),
    ({"$not": {"year": {"$gte": "2020"}}}, "with a string"),
    ({"year": {"$nin": [2019, "2020"]}}, "with a string"),
    ({"keep": {"$nin": [1]}}, "with a number, but documents have a boolean"),
    ({"site": {"$lt": pd.NaT}}, "no document holds"),
    ({"year": {"$ne": pd.NA}}, "no document holds"),
    ({"id": {"$nin": np.arange(9) < 3}}, "an ID must be a string or a number"),
    ({"year": {"$nin": []}}, "pass all=True"),
    ({"id": {"$nin": []}}, "pass all=True"),
    ({"id": {"$gte": ""}}, "pass all=True"),
    ({"id": {"$gt": ""}}, "pass all=True"),
    ({"id": {"$ne": ""}}, "pass all=True"),
    ({"$or": [{"year": {"$ne": 2019}}, {"year": {"$ne": 2020}}]}, "pass all=True"),
    ({"$not": {"$and": [{"year": {"$lt": 2000}}, {"year": {"$gt": 2010}}]}}, "pass all=True"),
    ({"$or": [{"keep": True}, {"keep": False}]}, "pass all=True"),
    ({"site": {"$ne": "A"}}, "the values that the filter keeps"),
    ({"id": {"$nin": ["o", "l"]}}, "the values that the filter keeps"),
    ({"$not": {"site": "a", "year": 202}}, "the values that the filter keeps"),
]


@pytest.fixture(params=["loaded", "too large to load"])
def model(request, tmp_path):
    with Server(tmp_path) as server, lowdim.Client(server.address) as client:
        client.fit("m", ROWS, metadata=METADATA, method="pca").upsert(
            ROWS[:1], ["0"], metadata=METADATA[:1]
        )
    flags = [] if request.param == "loaded" else ["--memory-limit", "2MiB"]
    with Server(tmp_path, *flags) as server, lowdim.Client(server.address) as client:
        if flags:
            with pytest.raises(lowdim.ResourceExhaustedError, match="--memory-limit"):
                client.model("m").embed(ROWS[:1])
        yield client.model("m")


def test_a_filter_that_cannot_be_meant_is_refused(model):
    for filter, message in SLIPS:
        for dry_run in (False, True):
            with pytest.raises(lowdim.InvalidArgumentError, match=message):
                model.delete_documents(filter=filter, dry_run=dry_run)
    assert model.info().documents == 3000


def test_what_is_meant_is_counted_by_a_dry_run_and_then_deleted(model):
    left = 3000
    for what, count in [
        ({"ids": ["0", "0.0", "1.0", "none"]}, 2),
        ({"filter": {"keep": {"$ne": True}, "year": 2020, "id": {"$nin": []}}}, 999),
        ({"filter": {"year": 1900}}, 0),
        ({"filter": {"year": {"$gt": 2020}}}, 1000),
    ]:
        assert model.delete_documents(**what, dry_run=True) == count
        assert model.delete_documents(**what) == count
        left -= count
    model.refit(max_training_rows=100)
    assert {one.metadata["year"] for one in model.documents()} == {2019}
    assert model.delete_documents(filter={"site": "a"}, dry_run=True) == left  # Not of any at all.
    assert model.delete_documents(filter={"site": "a", "id": {"$ne": "x"}}, dry_run=True) == left
    assert model.delete_documents(all=True) == left
    assert list(model.documents()) == []


def test_the_command_line_says_all_and_counts(server, client):
    model = client.fit("m", ROWS[:30], metadata=METADATA[:30])
    delete = ["documents", "m", "--delete"]
    assert "--all" in server.refusal(*delete)
    assert '"kep"' in server.refusal(*delete, "--filter", "kep = true")
    assert "--all" in server.refusal(*delete, "--filter", "year != 1 or year != 2")
    assert "20 documents" in server.run(*delete, "--filter", "keep != true", "--dry-run").stdout
    assert model.info().documents == 30
    server.run(*delete, "--all")
    assert model.info().documents == 0
    assert "has no map until" in server.run("refit", "m", "--purge").stderr


def test_an_export_is_private(server, client, tmp_path):
    client.fit("m", ROWS[:30]).export(tmp_path / "from-python")
    server.run("export", "m", tmp_path / "from-cli")
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("from-*")] == [0o600] * 2
