import datetime
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lowdim
import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_tests.integration_tests import VectorStoreIntegrationTests
from lowdim.langchain import LowdimVectorStore

EMBEDDING = DeterministicFakeEmbedding(size=16)
TEXTS = [f"text {i}" for i in range(200)]


class TestStandardSuite(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, client):
        return LowdimVectorStore(self.get_embeddings(), client=client)


def test_it_ranks_as_langchains_own_store_before_and_after_a_refit(client):
    arguments = {"ids": TEXTS, "metadatas": [{"n": i} for i in range(200)]}
    ours = LowdimVectorStore.from_texts(TEXTS, EMBEDDING, client=client, **arguments)
    theirs = InMemoryVectorStore.from_texts(TEXTS, EMBEDDING, **arguments)
    with pytest.raises(lowdim.FailedPreconditionError, match="refit"):
        ours.similarity_search("a", mode="embedding")
    for _ in range(2):
        found, expected = (store.similarity_search_with_score("a", 9) for store in (ours, theirs))
        assert [pair[0] for pair in found] == [pair[0] for pair in expected]
        np.testing.assert_allclose([p[1] for p in found], [p[1] for p in expected], atol=1e-5)
        assert ours.max_marginal_relevance_search("a") == theirs.max_marginal_relevance_search("a")
        retriever = ours.as_retriever(search_kwargs={"filter": {"n": {"$lt": 9}}, "mode": "input"})
        assert retriever.invoke("a") == theirs.similarity_search(
            "a", filter=lambda document: document.metadata["n"] < 9
        )
        ours.refit(dim=8)
    assert ours.model.info().report.rows == 200
    assert ours.similarity_search("text 7", 1, mode="embedding")[0].id == "text 7"


def test_diverse_hits_go_by_the_cosine_under_any_metric(client):
    ours = LowdimVectorStore.from_texts(
        TEXTS, EMBEDDING, ids=TEXTS, client=client, metric="euclidean"
    )
    theirs = InMemoryVectorStore.from_texts(TEXTS, EMBEDDING, ids=TEXTS)
    found, expected = (one.max_marginal_relevance_search("a", 6, 200) for one in (ours, theirs))
    assert found == expected


def test_any_json_metadata_comes_back(client):
    metadata = {"a": None, "b": {"c": [1, 2]}, "d": [1.5], "e": 2**70, "lowdim.text": "x", "f": []}
    store = LowdimVectorStore.from_texts(["t"], EMBEDDING, [metadata], ids=["1"], client=client)
    (found,) = store.get_by_ids(["1"])
    assert (found.page_content, found.metadata) == ("t", metadata)
    with pytest.raises(lowdim.InvalidArgumentError):
        store.delete()


def test_label_id_and_numpy_values_are_metadata_like_any_other(server):
    store = LowdimVectorStore(EMBEDDING, client=server.address)
    metadatas = [{"label": "x", "id": np.int64(3), "more": {"p": np.float32(0.5)}}, {"label": "y"}]
    assert store.add_texts(["a", "b"], metadatas, ids=[0, 1]) == ["0", "1"]
    store.delete(filter={"$not": {"label": "x"}})
    assert [found.id for found in store.get_by_ids(["0", "1"])] == ["0"]
    (found,) = store.similarity_search("a", filter={"id": 3})
    assert found.metadata == {"label": "x", "id": 3, "more": {"p": 0.5}}


def test_a_mode_of_the_map_needs_a_refit(client):
    store = LowdimVectorStore(EMBEDDING, client=client, mode="embedding")
    for _ in range(2):
        store.add_texts(TEXTS, ids=TEXTS)
        with pytest.raises(lowdim.FailedPreconditionError, match="refit"):
            store.similarity_search("a")
        store.model.refit(dim=8)
        assert store.similarity_search("text 7", 1)[0].id == "text 7"
        client.delete_model(store.model.id)


def test_words_count_beside_the_vectors_or_without_them(client):
    texts = [*TEXTS, "the error E4711 again"]
    for embedding in (EMBEDDING, None):
        store = LowdimVectorStore.from_texts(texts, embedding, client=client)
        assert store.similarity_search("E4711")[0].page_content == texts[-1]


def test_a_store_of_the_first_release_goes_on(client):
    """It is a model of vectors with a map of made-up rows, and keeps its texts as metadata."""
    rows = np.cos(np.outer([1, 2, 3], np.arange(16)))
    model = client.fit("old", rows, method="pca", dim=1, metric="cosine", seed=2**63 + 1)
    model.delete_documents(all=True)
    model.upsert(EMBEDDING.embed_documents(["kept"]), ["kept"], metadata=[{"lowdim.text": "kept"}])
    store = LowdimVectorStore(EMBEDDING, "old", client=client)
    store.add_texts(TEXTS)
    for text in ("kept", "text 7"):
        assert store.similarity_search(text, 1)[0].page_content == text
        assert store.max_marginal_relevance_search(text, 2)[0].page_content == text
    with pytest.raises(lowdim.FailedPreconditionError, match="refit"):
        store.similarity_search("a", mode="embedding")


def test_first_writes_may_race(client):
    def write(text):
        LowdimVectorStore(EMBEDDING, "langchain", client=client).add_texts([text], ids=[text])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, TEXTS[:8]))
    assert [document.id for document in client.model("langchain").documents()] == TEXTS[:8]


def test_stores_with_no_id_share_nothing(client):
    stores = [LowdimVectorStore.from_texts([text], EMBEDDING, client=client) for text in "ab"]
    stores.append(LowdimVectorStore(EMBEDDING, client=client))
    found = [[one.page_content for one in store.similarity_search("a")] for store in stores]
    assert found == [["a"], ["b"], []]


@pytest.mark.parametrize(
    ("kept", "other", "key", "value"),
    [
        (datetime.date(2024, 1, 2), datetime.date(2020, 1, 1), "k", datetime.date(2024, 1, 2)),
        (Path("/a/b.pdf"), Path("/c"), "k", "/a/b.pdf"),
        ({"a": {"b": 1}}, {"a": {"b": 2}}, "k.a.b", 1),
        (("x", "y"), "z", "k", "y"),
    ],
)
def test_dates_paths_and_nested_values_are_seen_by_filters(client, kept, other, key, value):
    metadatas = [{"k": kept}, {"k": other}]
    store = LowdimVectorStore.from_texts(["a", "b"], EMBEDDING, metadatas, client=client)
    assert [one.page_content for one in store.similarity_search("b", filter={key: value})] == ["a"]
    store.delete(filter={key: {"$ne": value}})
    (left,) = store.similarity_search("b")
    assert (left.page_content, list(left.metadata)) == ("a", ["k"])


@pytest.mark.parametrize("unseen", [[1, 2], {"page": 1}, [{"page": 1}], 2**70, "as in 0.1"])
def test_a_filter_on_what_it_cannot_see_is_refused(client, unseen):
    metadatas = [{"pages": unseen, "n": 0}, {"pages": 1, "n": 1}]
    store = LowdimVectorStore.from_texts(
        ["a", "b"], EMBEDDING, metadatas, ids=["a", "b"], client=client
    )
    if unseen == "as in 0.1":
        old = {"lowdim.text": "a", "lowdim.json": json.dumps({"pages": [1, 2]}), "n": 0}
        store.model.upsert([EMBEDDING.embed_query("a")], ["a"], metadata=[old])
        assert store.get_by_ids(["a"])[0].metadata == {"pages": [1, 2], "n": 0}
    else:
        with pytest.raises(lowdim.InvalidArgumentError, match="pages"):
            store.similarity_search("a", filter={"pages": 1})
    with pytest.raises(lowdim.InvalidArgumentError, match="pages"):
        store.delete(filter={"pages": {"$ne": 1}})
    store.delete(filter={"n": 1})
    assert [one.id for one in store.similarity_search("a")] == ["a"]


@pytest.mark.parametrize("unseen", [[{"name": "x"}], [[{"name": "x"}, 1]]])
def test_a_filter_on_a_key_inside_a_list_is_refused(client, unseen):
    metadatas = [{"author": {"name": "x"}}, {"author": unseen}]
    store = LowdimVectorStore.from_texts(["a", "b"], EMBEDDING, metadatas, client=client)
    with pytest.raises(lowdim.InvalidArgumentError, match=r"author\.name"):
        store.delete(filter={"author.name": {"$ne": "x"}})


def test_the_keywords_of_other_stores_work(client):
    store = LowdimVectorStore.from_texts(TEXTS, EMBEDDING, ids=TEXTS, client=client)
    assert [one.id for one in store.similarity_search("text 7", score_threshold=0.99)] == ["text 7"]
    assert len(store.similarity_search_with_score("text 7", 3, fetch_k=50)) == 3
    for kind in ("similarity", "similarity_score_threshold", "mmr"):
        keywords = {"score_threshold": 0.99, "fetch_k": 9}
        found = store.as_retriever(search_type=kind, search_kwargs=keywords).invoke("text 7")
        assert [one.id for one in found] == ["text 7"]
