"""The weights of a search's hits, against the textbook's solution."""

import lowdim
import numpy as np
import pytest
import scipy.sparse


def barycentric(query, neighbors):
    gram = (neighbors - query) @ (neighbors - query).T
    weights = np.linalg.solve(gram + 1e-3 * np.trace(gram) * np.eye(len(gram)), np.ones(len(gram)))
    return weights / weights.sum()


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("mode", ["input", "embedding"])
def test_they_rebuild_the_query_best(client, form, mode):
    random = np.random.default_rng(0)
    rows = (random.random((203, 12)) * (random.random((203, 12)) < 0.6)).astype(np.float32)
    model = client.fit("m", form(rows[:150]), method="pca")
    model.upsert(form(rows[150:200]), list(map(str, range(150, 200))))
    found = model.search(form(rows[200:]), with_weights=True, mode=mode)
    for query, hits in zip(rows[200:], found, strict=True):
        expected = barycentric(query.astype(float), rows[[int(hit.id) for hit in hits]])
        assert [hit.weight for hit in hits] == pytest.approx(expected, abs=1e-3)
    assert model.search(form(rows[:1]))[0][0].weight is None
    with pytest.raises(lowdim.InvalidArgumentError, match="--max-neighbors"):
        model.search(form(rows[:1]), top=513, with_weights=True)


def test_a_text_is_rebuilt_from_the_texts_with_its_words(server, client):
    texts = ["red apple", "green pear", "red wine and red meat in a heavy sauce"]
    client.create("m").upsert(texts, ["apple", "pear", "wine"])
    (found,) = server.jsonl("search", "m", "--text", "red apple, green pear", "--with-weights")
    weights = {hit["id"]: hit["weight"] for hit in found["hits"]}
    assert sum(weights.values()) == pytest.approx(1)
    assert min(weights["apple"], weights["pear"]) > 0.4
    table = server.run(
        "search", "m", "--document", "apple", "--with-weights", "--format=csv"
    ).stdout
    assert table.splitlines()[0].endswith("score,weight")
