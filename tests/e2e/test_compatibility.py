"""What each format has stored opens whole, and answers as it did."""

import json
import shutil

import lowdim
import pytest

from tests.compatibility.samples import ENCODERS, FORMATS, MODELS, answers, inputs, write
from tests.support.server import Server

pytestmark = pytest.mark.parametrize("saved", sorted(FORMATS.iterdir()), ids=lambda path: path.name)


def check_models(client, answers_file):
    expected = json.loads(answers_file.read_text())
    assert [model.id for model in client.models()] == sorted(expected)
    for id, wanted in expected.items():
        model, kind = client.model(id), MODELS[id][0]
        found = answers(model)
        for name, answer in wanted.items():
            assert found[name] == pytest.approx(answer, rel=1e-3, abs=1e-4), (id, name)
        write(model, kind, range(40, 41))
        model.refit()
        assert model.info().documents == len(wanted["documents"]) + 1
        assert model.search(inputs(kind, range(40, 41)), mode="input")[0][0].id == "40"


def test_a_store_opens(saved, tmp_path):
    shutil.copytree(saved / "store", tmp_path / "data")
    with Server(tmp_path, *ENCODERS) as server, lowdim.Client(server.address) as client:
        server.administer("check")
        created = [model for model in client.models() if model.id == "own-vectors"]
        assert len(client.jobs()) == 2 * len(client.models()) - len(created)
        for model in client.models():
            queries = inputs(MODELS[model.id][0], range(2))
            if model in created:
                client.model(model.id).activate(1)
                assert client.model(model.id).search(queries)[0][0].id == "0"
                client.model(model.id).activate(2)
            else:
                assert client.model(model.id).embed(queries, version=1).shape == (2, 2)
        check_models(client, saved / "answers.json")


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, *ENCODERS) as running:
        yield running


def test_exports_open(saved, client):
    for path in (saved / "exports").iterdir():
        client.import_model(path.stem, path)
    # The exports of format 1 hold the deleted documents too, and so answer as the store does.
    check_models(client, saved / ("answers.json" if saved.name == "1" else "export_answers.json"))
