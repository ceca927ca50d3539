"""A model that Create made, from its first document to its first map."""

import io
from concurrent.futures import ThreadPoolExecutor

import lowdim
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from tests.compatibility import samples
from tests.support.server import Server

ROWS = np.random.default_rng(0).normal(size=(60, 5))


def ids(found):
    return [[hit.id for hit in hits] for hits in found]


@pytest.mark.parametrize("kind", ["vector", "sparse", "text", "image"])
def test_it_answers_from_the_first_document_on_and_after_a_restart(server, client, kind):
    model, inputs = client.create("m"), samples.inputs(kind, range(12))
    assert model.search(inputs[:2]) == [[], []]
    with pytest.raises(lowdim.FailedPreconditionError, match="no documents yet"):
        model.classify(inputs[:1])
    model.upsert(inputs[:1], ["0"], labels=["a"])
    assert ids(model.search(inputs[:1])) == [["0"]]
    assert model.classify(inputs[:1])[0].label == "a"
    model.upsert(inputs[1:], range(1, 12), labels=["b"] * 11)
    before = model.search(inputs)
    server.stop()
    server.start(server.address)
    assert model.search(inputs) == before
    assert ids(before) == ids(client.fit("fitted", inputs, scaling="none").search(inputs))
    assert (model.info().version, model.info().classes) == (1, 2)
    server.administer("check")


def test_what_needs_a_map_says_that_there_is_none_until_a_refit(client):
    model = client.create("m", dim=3, method="pca")
    with pytest.raises(lowdim.FailedPreconditionError, match="no documents yet"):
        model.refit()
    model.upsert(ROWS, range(60), labels=[0, 1] * 30)
    for call in [
        lambda: model.embed(ROWS),
        lambda: model.search(ROWS, mode="embedding"),
        lambda: model.classify(ROWS, classifier="class_mean"),
        lambda: model.reconstruct([[0]]),
        model.plot,
        model.evaluate,
    ]:
        with pytest.raises(lowdim.FailedPreconditionError, match="no map yet"):
            call()
    assert model.get_documents("0")[0].coordinates == []
    assert model.evaluate(ROWS, [0, 1] * 30)["accuracy"].value == 1
    model.refit()
    assert model.embed(ROWS).shape == (60, 3)
    model.upsert(ROWS[:1] + 5, ["new"])
    model.activate(1)
    assert model.info().lacks_map
    assert ids(model.search(ROWS[:1] + 5, top=1)) == [["new"]]


def test_a_word_is_found_as_soon_as_it_is_written(client):
    model = client.create("m")
    for row, word in enumerate(["quince", "medlar", "sloe"]):
        model.upsert(f"a bowl of {word}", [row], labels=[word])
        assert ids(model.search(word)) == [[str(row)]]
        assert model.classify(f"a {word}")[0].label == word


def test_a_refused_write_does_not_decide_the_kind(client):
    model = client.create("m")
    for inputs, names in [(ROWS, None), ([b"P5 3 2 255\n"], ["cut short"]), (["a", "b"], [1, 1])]:
        with pytest.raises(lowdim.InvalidArgumentError):
            model.upsert(inputs, names)
    model.upsert(scipy.sparse.csr_array(ROWS), range(60))
    with pytest.raises(lowdim.InvalidArgumentError, match="takes sparse"):
        model.upsert("a text", ["t"])


def test_of_first_writes_that_race_one_kind_wins(server, client):
    def write(row):
        try:
            model.upsert(ROWS[row : row + 1] if row % 2 else [f"text {row}"], [row])
        except lowdim.InvalidArgumentError:
            return None
        return str(row)

    for round in range(10):
        model = client.create(f"m{round}")
        with ThreadPoolExecutor(8) as pool:
            written = set(pool.map(write, range(8))) - {None}
        assert written in ({"0", "2", "4", "6"}, {"1", "3", "5", "7"})
        assert {one.id for one in model.documents()} == written
    server.administer("check")


def test_a_table_is_coded_by_its_first_rows(server, client, tmp_path):
    table = pd.DataFrame({"mm": ROWS[:, 0] * 1000, "kg": ROWS[:, 1], "color": ["red", "tan"] * 30})
    model = client.create("m")
    with pytest.raises(lowdim.InvalidArgumentError, match="at least 30 at once"):
        model.upsert(table[:5], range(5))
    model.upsert(table, range(60))
    assert ids(model.search(table.iloc[:, ::-1])) == ids(client.fit("fit", table).search(table))

    numbers = table[["mm", "kg"]]
    numbers.rename_axis("id").rename("row{}".format).to_csv(tmp_path / "rows.csv")
    numbers.iloc[:1, ::-1].to_csv(tmp_path / "query.csv", index=False)
    server.run("create", "c")
    server.run("upsert", "c", tmp_path / "rows.csv")
    (found,) = server.jsonl("search", "c", tmp_path / "query.csv")
    expected = client.fit("numbers", numbers).search(numbers[:1])[0]
    assert [hit["id"] for hit in found["hits"]] == [f"row{hit.id}" for hit in expected]


def test_texts_in_a_first_table_are_not_lost_from_sight(server, client, tmp_path):
    bodies = [f"the body of note number {row} has several words" for row in range(60)]
    table = pd.DataFrame({"id": [f"n{row}" for row in range(60)], "body": bodies, "x": ROWS[:, 0]})
    with pytest.raises(lowdim.InvalidArgumentError, match="for a model of texts"):
        client.create("m").upsert([{"id": "1", "text": "hello there"}], ["1"])
    with pytest.warns(lowdim.NoFeatureWarning, match="'body' holds remarks"):
        client.model("m").upsert(table, "id")
    table.to_csv(tmp_path / "rows.csv", index=False)
    server.run("create", "c")
    assert '"body" cannot be searched' in server.run("upsert", "c", tmp_path / "rows.csv").stderr
    (tmp_path / "report.txt").write_text("2024 was a good year")
    server.run("create", "t")
    server.run("upsert", "t", tmp_path / "report.txt")
    assert ids(client.model("t").search("year")) == [["report.txt"]]


@pytest.mark.parametrize("rows", [0, 20])
def test_it_is_exported_and_checkpointed(tmp_path, wait_until, rows):
    with Server(tmp_path, "--compact-after", 5) as server, lowdim.Client(server.address) as client:
        model = client.create("m")
        model.upsert(ROWS[:rows], range(rows))
        wait_until(lambda: rows == 0 or any(server.data_dir.glob("blobs/*.changes")))
        server.stop()
        server.start(server.address)
        model.export(file := io.BytesIO())
        file.seek(0)
        copy = client.import_model("copy", file)
        for one in (model, copy):
            one.upsert(ROWS[50:], range(50, 60))
        assert copy.search(ROWS) == model.search(ROWS)
        assert copy.info().documents == rows + 10


def test_an_id_in_use_needs_replace(client):
    client.create("m").upsert("a text", ["a"])
    with pytest.raises(lowdim.AlreadyExistsError):
        client.create("m")
    with pytest.raises(lowdim.FailedPreconditionError, match="discard"):
        client.create("m", replace=True)
    assert client.create("m", replace=True, discard_documents=True).info().documents == 0
