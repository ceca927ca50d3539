from concurrent.futures import ThreadPoolExecutor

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
        retriever = ours.as_retriever(search_kwargs={"filter": {"n": {"$lt": 9}}})
        assert retriever.invoke("a") == theirs.similarity_search(
            "a", filter=lambda document: document.metadata["n"] < 9
        )
        ours.refit(dim=8)
    assert ours.model.info().report.rows == 200
    assert ours.similarity_search("text 7", 1, mode="embedding")[0].id == "text 7"


def test_any_json_metadata_comes_back(client):
    metadata = {"a": None, "b": {"c": [1, 2]}, "d": [1.5], "e": 2**70, "lowdim.text": "x", "f": []}
    store = LowdimVectorStore.from_texts(["t"], EMBEDDING, [metadata], ids=["1"], client=client)
    (found,) = store.get_by_ids(["1"])
    assert (found.page_content, found.metadata) == ("t", metadata)
    with pytest.raises(lowdim.InvalidArgumentError):
        store.delete()


def test_first_writes_may_race(client):
    def write(text):
        LowdimVectorStore(EMBEDDING, client=client).add_texts([text], ids=[text])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, TEXTS[:8]))
    assert [document.id for document in client.model("langchain").documents()] == TEXTS[:8]
