"""The default ranking of texts, beside a plain version of it; passages, snippets and pages."""

import random
import re
from collections import Counter

import lowdim
import numpy as np
import pandas as pd
import pytest

from tests.experiments.retrieval import scifact_collection
from tests.support.server import Server
from tests.support.toy_encoders import write_text_encoder

RANDOM = np.random.default_rng(0)
WORDS = np.array([f"w{n}" for n in range(400)])
ODDS = 1 / np.arange(1, 401) / (1 / np.arange(1, 401)).sum()
TEXTS = [" ".join(RANDOM.choice(WORDS, RANDOM.integers(20, 90), p=ODDS)) for _ in range(400)]
VECTORS = RANDOM.normal(size=(400, 12)).astype(np.float32)
UNIT = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
COUNTS = pd.DataFrame([Counter(text.split()) for text in TEXTS]).fillna(0)


def bm25(query):
    """Returns each text's score, and that of a full match."""
    counts = COUNTS.reindex(columns=query.split(), fill_value=0).to_numpy()
    lengths, having = COUNTS.sum(axis=1).to_numpy()[:, None], (counts > 0).sum(axis=0)
    rarity = np.log1p((400 - having + 0.5) / (having + 0.5))
    saturated = 2.2 * counts / (counts + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    return saturated @ rarity, rarity.sum()


def scaled(scores):
    best = np.sort(scores)[::-1]
    return np.maximum(0, (scores - best[99]) / (best[0] - best[99]))


def rebuilt(rows, scores):
    for row in rows:
        nearest = np.argsort(((rows - row) ** 2).sum(axis=1))[1:11]
        gram = (rows[nearest] - row) @ (rows[nearest] - row).T
        weights = np.linalg.solve(gram + 0.1 * np.trace(gram) * np.eye(10), np.ones(10))
        yield weights @ scores[nearest] / weights.sum()


def spread(scores, with_vectors):
    best = np.argsort(-scores, kind="stable")[:50]
    counts = COUNTS.to_numpy()[best]
    terms = np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0)
    terms *= np.log1p(50 / np.maximum(1, (counts > 0).sum(axis=0)))
    spaces = [terms / np.linalg.norm(terms, axis=1, keepdims=True)] + [UNIT[best]] * with_vectors
    own = scores[best]
    theirs = np.mean([list(rebuilt(rows, own)) for rows in spaces], axis=0)
    new = 0.6 * own + 0.4 * np.clip(theirs, own[-1], own[0])
    return {f"{row:03}": score for row, score in zip(best, new, strict=True)}


def scores_of(found):
    return {hit.id: hit.score for hit in found[0]}


@pytest.fixture
def model(client):
    return client.fit("m", TEXTS, ids=[f"{row:03}" for row in range(400)], vectors=VECTORS)


@pytest.mark.parametrize("query", ["w3 w17 w40", "w5 w9 unheard"])
def test_scores_are_fused_and_spread_as_the_docs_say(model, query):
    by_words, full_match = bm25(query)
    vector = VECTORS[7] + 1
    cosines = UNIT @ vector / np.linalg.norm(vector)
    weight = 0.7 * min(1, by_words.max() / full_match) * (2 - np.sort(scaled(by_words))[-2])
    fused = (weight * scaled(by_words) + 0.3 * scaled(cosines)) / max(1, weight + 0.3)
    found = model.search(query, vectors=vector, top=50, vector_weight=0.3)
    assert scores_of(found) == pytest.approx(spread(fused, True), abs=1e-4)
    assert scores_of(model.search(query, top=50)) == pytest.approx(
        spread(by_words, False), abs=1e-4
    )
    by_vector = [hit.score for hit in model.search(vector)[0]]
    assert by_vector == pytest.approx(np.sort(cosines)[::-1][:10], abs=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"vectors": VECTORS[0]}, {"vectors": VECTORS[0], "mode": "input"}]
)
def test_pages_fit_together(model, options):
    whole = model.search("w1 w8", top=400, **options)[0]
    pages = [model.search("w1 w8", top=37, offset=n, **options)[0] for n in range(0, 440, 37)]
    assert [hit for page in pages for hit in page] == whole
    assert len(whole) > 300


def test_a_text_and_its_vector_are_checked(client, model):
    for call, cause in [
        (lambda: model.upsert("a text", ["a"]), "has no vector"),
        (lambda: model.upsert("a text", ["a"], vectors=[1, 2]), "has 2 values"),
        (lambda: model.search("w1", vectors=[np.nan] * 12), "must be finite"),
        (lambda: model.search("w1", vector_weight=2), "from 0 to 1"),
        (lambda: model.search("w1", spread=0.1, mode="input"), "only to relevance"),
        (lambda: client.fit("plain", TEXTS).search("w1", vectors=VECTORS[0]), "first document"),
    ]:
        with pytest.raises(lowdim.InvalidArgumentError, match=cause):
            call()


def test_files_bring_a_text_and_a_vector(server, model, tmp_path):
    rows = pd.DataFrame({"id": [f"{row:03}" for row in range(400)], "text": TEXTS})
    rows["vector"] = VECTORS.tolist()
    rows.to_parquet(tmp_path / "rows.parquet")
    server.run("fit", "lines", server.save_jsonl(rows.to_dict("records")))
    server.run("fit", "parquet", tmp_path / "rows.parquet", "--text-column", "text")
    vector = VECTORS[3].tolist()
    queries = server.save_jsonl(
        [{"vector": vector}, {"text": "w7"}, {"text": "w7", "vector": vector}]
    )
    expected = [model.search(vector), model.search("w7"), model.search("w7", vectors=vector)]
    for name in ["lines", "parquet"]:
        found = [
            [hit["id"] for hit in row["hits"]] for row in server.jsonl("search", name, queries)
        ]
        assert found == [list(scores_of(one)) for one in expected]
    assert server.jsonl("search", "lines", server.save_npy(VECTORS[3]))[0]["hits"][0]["id"] == "003"


def test_a_line_is_read_as_its_model_takes_it(server, client, model):
    rows = [{"id": str(n), "text": TEXTS[n], "vector": VECTORS[n].tolist()} for n in range(30)]
    client.fit("vectors", VECTORS[:30])
    found = server.jsonl("search", "vectors", server.save_jsonl(rows))
    assert [row["hits"][0]["id"] for row in found] == [row["id"] for row in rows]
    rows[1]["txet"] = rows[1].pop("text")
    assert 'line 2: there is no "text"' in server.refusal("upsert", "m", server.save_jsonl(rows))


def test_a_long_query_finds_the_passage_that_has_its_words(client):
    model = client.create("m")
    model.upsert("Only filler. " * 500 + "\n\nw7 w300 w399\n\n" + "More filler. " * 500, ["a"])
    (hit,) = model.search(" ".join(WORDS) + " only more", with_snippet=True)[0]
    assert "w7 w300 w399" in hit.snippet.text


def prose(luck, size, ending):
    words = [*WORDS, "é", "日本"]
    return [
        " ".join(luck.choices(words, k=luck.randint(5, 25))).title() + ending
        for _ in range(size // 75)
    ]


@pytest.mark.parametrize("ending", [". ", ".\n\n", " "])
def test_a_sentence_is_found_anywhere_in_200_kb_and_is_its_snippet(client, ending):
    abstracts = " ".join(scifact_collection().documents.values())
    sentences = [one for one in re.split(r"\.\s+", abstracts) if 60 < len(one) < 150]
    luck, model, planted = random.Random(0), client.create("m"), {}
    luck.shuffle(sentences)
    for row in range(40):
        own = [one + ending for one in luck.sample(sentences[40:], 1800)]
        own.insert([0, 1800][row] if row < 2 else luck.randrange(1800), sentences[row] + ending)
        planted[str(row)] = "".join(own)
        model.upsert(planted[str(row)], [row])
    for sentence, (id, text) in zip(sentences, planted.items(), strict=False):
        hit = model.search(sentence, with_snippet=True)[0][0]
        assert (hit.id, sentence in hit.snippet.text) == (id, True)
        assert len(hit.snippet.text.encode()) <= 1024 < 190_000 < len(text)
        assert text[hit.snippet.offset :].startswith(hit.snippet.text)


def test_matches_are_the_words_as_the_text_spells_them(server, client):
    text, before = "🙂 The Cafés were RUNNING late, and the café runs on.", "日本語 " * 100 + "\n\n"
    client.create("m").upsert(before + text, ["a"])
    ((hit,),) = client.model("m").search("the cafe run", with_snippet=True)
    assert (hit.snippet.text, hit.snippet.offset) == (text, len(before))
    assert [text[a:b] for a, b in hit.snippet.matches] == ["Cafés", "RUNNING", "café", "runs"]
    shown = server.run("search", "m", "--text", "the cafe run", "--with-snippet").stdout
    assert "🙂 The [Cafés] were [RUNNING] late, and the [café] [runs] on." in shown


@pytest.mark.parametrize("encoder", [None, "toy"])
def test_any_history_of_writes_ranks_as_a_fit_of_what_is_left(tmp_path, encoder):
    write_text_encoder(tmp_path / "encoders/toy")
    flags = ["--encoder-dir", tmp_path / "encoders", "--compact-after", 30]
    luck, held = random.Random(1), {}
    with Server(tmp_path, *flags) as server, lowdim.Client(server.address) as client:
        model = client.create("m", encoder=encoder)
        for step in range(40):
            ids = [f"d{n}" for n in luck.sample(range(150), luck.randint(3, 12))]
            if step % 4 == 3:
                model.delete_documents(ids)
                held = {id: text for id, text in held.items() if id not in ids}
            else:
                texts = ["".join(prose(luck, luck.choice([200, 2000, 9000]), ". ")) for _ in ids]
                model.upsert(texts, ids)
                held |= dict(zip(ids, texts, strict=True))
            if step == 18:
                model.refit()
            if step % 10 == 9:
                server.stop()
                server.start(server.address)
                fitted = client.fit(
                    "fit", [*held.values()], ids=[*held], encoder=encoder, replace=True
                )
                options = {"top": 70, "with_snippet": True, "filter": {"id": {"$ne": "d7"}}}
                queries = prose(luck, 400, "")
                assert model.search(queries, **options) == fitted.search(queries, **options)


def test_evaluate_judges_the_ranking_that_search_gives(model):
    queries = ["w3 w17 w40", "w5 w9"]
    found = model.search(queries, vectors=VECTORS[:2])
    judgements = {row: [hit.id for hit in hits] for row, hits in enumerate(found)}
    assert model.evaluate(queries, vectors=VECTORS[:2], judgements=judgements)["ndcg"].value == 1
    by_input = model.evaluate(queries, vectors=VECTORS[:2], judgements=judgements, mode="input")
    assert by_input["ndcg"].value < 0.9
