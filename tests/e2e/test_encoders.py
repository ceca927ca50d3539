"""Encoders: their vectors beside references, and that those are made only once."""

import io
import json
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import grpc
import lowdim
import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from lowdim.langchain import LowdimVectorStore
from lowdim.v1.documents_pb2 import UpsertRequest
from PIL import Image
from tokenizers import Tokenizer

from client.examples.pgvector import shrink
from tests.e2e.test_monitoring import scrape
from tests.experiments import retrieval
from tests.support import encoders
from tests.support.server import BIN, ROOT, Server
from tests.support.toy_encoders import write_image_encoder, write_text_encoder

TEXTS = [f"The sky of day {day} is red. " * (1 + 9 * day) for day in range(24)]
AWKWARD = [
    *retrieval.SENTENCES,
    "ΟΔΟΣ İstanbul ǅ ﬁn ① ＡＢＣ ｶｷ e\u0301 x\u200dy \x00\x7f\ufffd",  # noqa: RUF001
    "tab\there\r\n no\u00a0break\u3000wide   ends  ",
    "don't $5.00 a_b c++ <tag> 𠀀𠀁 ༀ༁ ☃☃",
    "x" * 101 + " " + "y" * 100,
]


@pytest.fixture
def folder(tmp_path):
    write_text_encoder(tmp_path / "encoders/toy")
    return tmp_path / "encoders"


@pytest.fixture
def server(tmp_path, folder):
    flags = ["--encoder-dir", folder, "--compact-after", 30, "--log-format", "json"]
    with Server(tmp_path, *flags, "--metrics-listen", "127.0.0.1:0") as running:
        yield running


def add_minilm(folder):
    (folder / "minilm").symlink_to(encoders.FOLDER / encoders.fetch("minilm"))


def vectors_of(client, encoder, inputs):
    model = client.create("vectors", encoder=encoder, replace=True, discard_documents=True)
    model.upsert(inputs, range(len(inputs)))
    return np.array(
        [one.vector for one in model.get_documents(range(len(inputs)), with_vector=True)]
    )


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def test_minilm_agrees_with_onnx_runtime_in_any_batch(client, folder):
    add_minilm(folder)
    texts = [*AWKWARD, *(f"{n} birds sat on the wire" for n in range(40))]
    ours = vectors_of(client, "minilm", texts)
    assert (ours * shrink.encode(texts)).sum(axis=1).min() > 0.99999
    for row in (0, 20, 53):
        assert (vectors_of(client, "minilm", [texts[row]])[0] == ours[row]).all()


@pytest.mark.parametrize("name", ["minilm", "multilingual"])
def test_the_tokens_are_those_of_the_reference(client, folder, name):
    repository = encoders.REPOSITORIES[name]
    file = encoders.download(repository, "tokenizer.json", encoders.FOLDER / f".{name}")
    table = write_text_encoder(folder / "lookup", json.loads(file.read_text()))
    luck, letters = random.Random(0), "".join(retrieval.SENTENCES)
    texts = [*AWKWARD, *("".join(luck.choices(letters, k=40)) for _ in range(300))]
    reference = Tokenizer.from_file(str(file)).compile()
    tokens = [reference.encode(text, padding=None, truncation=None).ids for text in texts]
    expected = unit(np.array([table[ids].sum(axis=0) for ids in tokens]))
    errors = np.abs(vectors_of(client, "lookup", texts) - expected).max(axis=1)
    assert [text for text, error in zip(texts, errors, strict=True) if error > 1e-5] == []


def test_pooling_prompts_and_windows_follow_the_folder(client, folder):
    table = write_text_encoder(folder / "own")
    (folder / "own/sentence_bert_config.json").write_text('{"max_seq_length": 16}')
    prompts = {"prompts": {"query": "a", "document": "b"}}
    (folder / "own/config_sentence_transformers.json").write_text(json.dumps(prompts))
    frame, (a, b, c, d) = table[1] + table[2], table[3:7]
    ours = vectors_of(client, "own", ["c", "c " * 13 + "d " * 13])
    windows = unit(np.array([frame + b + 13 * c, frame + b + 13 * d]))
    np.testing.assert_allclose(
        ours, unit(np.array([frame + b + c, windows.sum(axis=0)])), atol=1e-6
    )
    hit = client.model("vectors").search("c", mode="input", filter={"id": "0"})[0][0]
    assert hit.score == pytest.approx(ours[0] @ unit(frame + a + c), abs=1e-5)
    (folder / "own/1_Pooling").mkdir()
    (folder / "own/1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    np.testing.assert_allclose(vectors_of(client, "own", ["c"])[0], unit(table[1]), atol=1e-6)


def test_an_image_is_prepared_as_pillow_does(client, folder):
    write_image_encoder(folder / "pixels")
    noise, files, expected = np.random.default_rng(0), [], []
    for size in [(40, 30), (31, 90), (12, 12), (7, 5), (1, 1), (3000, 2), (2400, 1600)]:
        image = Image.fromarray(noise.integers(0, 256, (4, 4, 3), np.uint8)).resize(size)
        image.save(file := io.BytesIO(), "BMP")
        files.append(file.getvalue())
        width, height = (side * 12 // min(size) for side in size)
        left, top = (width - 8) // 2, (height - 8) // 2
        pixels = np.array(image.resize((width, height)).crop((left, top, left + 8, top + 8)))
        expected.append(((pixels / 255 - 0.5) / [0.2, 0.3, 0.4]).transpose(2, 0, 1).ravel())
    assert (vectors_of(client, "pixels", files) * unit(np.array(expected))).sum(
        axis=1
    ).min() > 0.999
    model = client.fit("m", files, encoder="pixels", method="pca")
    model.refit()
    assert [hits[0].id for hits in model.search(files)] == list("0123456")
    with pytest.raises(lowdim.InvalidArgumentError, match=r"records\[1\].image"):
        model.search([files[0], files[0][:60]])


def test_nothing_is_encoded_twice(server, client, wait_until):
    def encoded():
        return scrape(server)["lowdim_encoded_inputs_total"]

    model = client.fit("m", TEXTS, ["a", "b"] * 12, encoder="toy")
    model.upsert(TEXTS * 2, range(100, 148))
    wait_until(lambda: any(server.data_dir.glob("blobs/*.changes")))
    model.upsert(TEXTS[:2], ["only in", "the log"])
    assert encoded() == 24 + 48 + 2
    before = model.search(document_ids=["3", "the log"])
    server.kill()
    server.start(server.address)
    assert model.search(document_ids=["3", "the log"]) == before
    model.refit(purge=True, reset_spec=True)
    model.evaluate()
    model.compare(method="pca", dim=[1, 2], store=True)
    model.export(file := io.BytesIO())
    file.seek(0)
    assert client.import_model("copy", file).search(document_ids=["3", "the log"]) == before
    assert encoded() == 0
    assert "loaded the encoder" not in server.log.read_text()


def test_a_missing_or_changed_encoder_is_named_and_loses_nothing(client, folder):
    model = client.fit("m", TEXTS, encoder="toy")
    before = model.search("red sky")
    for spoil, cause in [
        (lambda: write_text_encoder(folder / "toy", seed=1), "has changed"),
        (lambda: (folder / "toy/onnx/model.onnx").write_text("junk"), "cannot be loaded"),
        (lambda: shutil.rmtree(folder / "toy"), "is missing"),
    ]:
        spoil()
        for call in (lambda: model.search("red sky"), lambda: model.upsert("new", ["new"])):
            with pytest.raises(lowdim.FailedPreconditionError, match=f'"toy" {cause}') as caught:
                call()
            assert str(folder) not in str(caught.value)
        assert len(model.search("red sky", vector_weight=0)[0]) == 10
    write_text_encoder(folder / "toy")
    assert model.search("red sky") == before


def test_what_does_not_go_with_an_encoder_is_refused(client):
    model = client.fit("m", TEXTS, encoder="toy")
    for call, cause in [
        (lambda: client.create("a", encoder="../encoders/toy"), "inside --encoder-dir"),
        (lambda: client.create("a", encoder="/toy"), "inside --encoder-dir"),
        (lambda: client.create("a", encoder="toy", metric="euclidean"), "need cosine"),
        (lambda: client.fit("a", np.eye(16), encoder="toy"), "come from its encoder"),
        (lambda: model.upsert("text", ["a"], vectors=np.ones(16)), "come from its encoder"),
        (lambda: model.refit(encoder="other"), "cannot change"),
    ]:
        with pytest.raises(lowdim.InvalidArgumentError, match=cause):
            call()


def test_the_memory_account_counts_an_encoder(server, client, folder, tmp_path):
    add_minilm(folder)
    client.create("m", encoder="minilm")
    size = (folder / "minilm/onnx/model.onnx").stat().st_size
    assert scrape(server)["lowdim_reserved_memory_bytes"] > 2 * size
    with Server(tmp_path / "small", "--encoder-dir", folder, "--memory-limit", "128MiB") as small:
        assert "--memory-limit" in small.refusal("create", "m", "--encoder", "minilm")


def test_vectors_that_would_not_fit_are_refused_before_they_are_made(folder, tmp_path):
    write_text_encoder(folder / "wide", size=1024)
    with Server(tmp_path / "small", "--encoder-dir", folder, "--memory-limit", "512MiB") as small:
        small.run("create", "m", "--encoder", "wide")
        records = [{"id": str(row), "text": "a"} for row in range(70_000)]
        request = UpsertRequest(model_id="m", records=records)
        with grpc.insecure_channel(small.address) as channel, pytest.raises(grpc.RpcError) as error:
            channel.unary_unary("/lowdim.v1.LowdimService/Upsert")(request.SerializeToString())
        assert "--memory-limit" in error.value.details()
        assert small.peak_memory() < 512 << 20


def test_langchain_refuses_vectors_from_another_source(client):
    LowdimVectorStore.from_texts(["a"], model_id="coded", encoder="toy", client=client)
    words = LowdimVectorStore.from_texts(["red sky", "red", "x"], model_id="words", client=client)
    for model, source in [
        ("coded", {"embedding": DeterministicFakeEmbedding(size=16)}),
        ("coded", {"encoder": "other"}),
        ("words", {"encoder": "toy"}),
    ]:
        store = LowdimVectorStore(model_id=model, client=client, **source)
        with pytest.raises(lowdim.FailedPreconditionError, match="encoder"):
            store.similarity_search("a")
        with pytest.raises(lowdim.FailedPreconditionError, match="encoder"):
            store.add_texts(["b"])
    (_, best), (_, second) = words.similarity_search_with_relevance_scores("red sky")
    assert 1 > best > second > 0


def test_the_server_runs_without_the_runtime(folder, tmp_path):
    (tmp_path / "alone/bin").mkdir(parents=True)
    program = shutil.copy(BIN / "lowdim-server", tmp_path / "alone/bin")
    launcher = ["sh", "-c", f'shift; exec {program} "$@"', "sh"]
    with Server(tmp_path / "alone", "--encoder-dir", folder, launcher=launcher) as server:
        assert "without the runtime" in server.refusal("create", "m", "--encoder", "toy")
        server.run("create", "m")


def test_meaning_finds_a_planted_sentence_and_serves_langchain(client, folder):
    add_minilm(folder)
    filler = "The committee approved the budget for the next quarter. " * 150
    planted = "A veterinarian treated the injured puppy."
    texts = [
        filler,
        f"{filler}{planted} {filler}",
        "Fix the leaking tap.",
        "Repairing automobiles.",
    ]
    store = LowdimVectorStore.from_texts(texts, ids=list("abcd"), encoder="minilm", client=client)
    hit = store.model.search("vet helps a hurt dog", with_snippet=True)[0][0]
    assert (hit.id, planted in hit.snippet.text) == ("b", True)
    assert store.similarity_search("my car broke down", 1)[0].page_content == texts[3]
    assert [one.id for one in store.max_marginal_relevance_search("car mechanic", 1)] == ["d"]


def test_the_docs_command_fetches_an_encoder_that_searches_a_folder(server, folder, tmp_path):
    if not Path("/usr/share/doc/git-doc/git-am.html").exists():
        pytest.skip("git-doc is missing, or this system leaves out /usr/share/doc")
    encoders.fetch("minilm")  # It skips the test if the hub cannot be reached.
    page = (ROOT / "docs/search.md").read_text()
    walk = page.partition("## From a folder to snippets")[2].partition("\n## ")[0]
    steps = re.findall(r"```sh\n(.*?)```(?:\s+```\n(.*?)\n```)?", walk, re.S)
    assert sum(bool(excerpt) for _, excerpt in steps) >= 3
    path = f"{BIN}:{Path(sys.executable).parent}:/usr/bin:/bin"
    for commands, excerpt in steps:
        lines = [line for line in commands.splitlines() if not line.startswith(("pip", "lowdim-s"))]
        script = "\n".join([f"export PATH={path} LOWDIM_SERVER={server.address}", *lines])
        output = subprocess.check_output(
            ["bash", "-ec", script], cwd=tmp_path, stderr=subprocess.STDOUT, text=True
        )
        assert all(piece.strip() in output for piece in excerpt.split("...")), output
    assert (folder / "minilm/onnx/model.onnx").exists()
