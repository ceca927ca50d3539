"""What Search answers when nothing is set."""

import lowdim
import numpy as np
import pytest

from tests.experiments import no_settings, retrieval

pytestmark = pytest.mark.filterwarnings("ignore::lowdim.FitWarning")

FILLER = ["apples grow on trees", "rivers run to the sea", "stars shine at night"]


def found(model, query, **options):
    return [int(hit.id) for hit in model.search(query, **options)[0]]


@pytest.mark.quality
def test_texts_are_ranked_as_well_as_by_bm25(client):
    for one, least in [
        (retrieval.cranfield_collection(), 0.395),
        (retrieval.scifact_collection(), 0.685),
    ]:
        fitted = client.fit(
            "m", list(one.documents.values()), ids=list(one.documents), replace=True
        )
        score = retrieval.ndcg(fitted, one, slice(None))
        assert score >= least
        assert retrieval.ndcg(retrieval.by_upserts(client, one, None), one, slice(None)) == score


@pytest.mark.parametrize("name", ["clumps", "lengths"])
@pytest.mark.quality
def test_true_neighbors_are_found_where_a_walk_goes_astray(client, name):
    assert no_settings.recall(client, *no_settings.hard_vectors(name)) >= 0.97


@pytest.mark.parametrize("noise", [0.1, 0.5])
def test_queries_between_looser_clumps(client, noise):
    random = np.random.default_rng(1)
    centers = random.normal(size=(200, 48))
    rows = np.repeat(centers, 50, axis=0) + noise * random.normal(size=(10_000, 48))
    assert no_settings.recall(client, rows, random.normal(size=(200, 48))) >= 0.97


@pytest.mark.parametrize("kind", ["vectors", "texts"])
def test_a_small_map_does_not_spoil_hybrid_mode(client, kind):
    rows = np.random.default_rng(0).integers(0, 40, size=(300, 12))
    inputs = rows if kind == "vectors" else [" ".join(f"w{n}" for n in row) for row in rows]
    model = client.fit("m", inputs)
    for query in (inputs[:1], inputs[7:8]):
        assert found(model, query, mode="hybrid") == found(model, query, mode="input")


def test_numbers_are_terms_unless_turned_off(client):
    texts = [
        "Error 403: no permission",
        "Error 404: page missing",
        "Error 500: the server crashed badly today",
        "Version 2.7 came out in 2010",
    ]
    model = client.fit("m", texts)
    assert found(model, "error 500")[0] == 2
    assert found(model, "500") == [2]
    assert found(model, "2.7") == [3]
    model.refit(numbers=False)
    with pytest.warns(lowdim.NoAnswerWarning):
        assert found(model, "500") == []


@pytest.mark.parametrize(
    "pair",
    [
        ("please cancel my order", "please do not cancel my order"),
        ("I can log in", "I can't log in"),
        ("turn the lights on", "turn the lights off"),
        ("coffee with sugar", "coffee without sugar"),
    ],
)
def test_opposites_differ(client, pair):
    model = client.fit("m", [*pair, *FILLER], ["yes", "no", "x", "x", "x"])
    assert model.info().report.duplicate_rows == 0
    assert [found(model, text)[0] for text in pair] == [0, 1]
    assert [one.label for one in model.classify([f"{text} now" for text in pair])] == ["yes", "no"]


def test_function_words_find_only_when_they_are_all_there_is(client):
    model = client.fit("m", [*FILLER, "The Who", "a quiet evening"])
    assert found(model, "the apples") == [0]
    assert found(model, "the who")[0] == 3
    assert found(model, "evenings") == [4]


@pytest.mark.parametrize("names_the_language", [False, True])
@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("french", "une bouteille d'huile", "huile"),
        ("french", "jusqu\u2019à l\u2019hôpital", "hopital"),
        ("french", "une grande forêt", "foret"),
        ("french", "une grande foret", "forêt"),
        ("french", "les généralités du cœur", "generalites coeur"),
        ("italian", "il prezzo dell'energia", "energia"),
        ("spanish", "la información pública", "informacion"),
        ("korean", "부산은 항구 도시다", "부산"),
        ("korean", "서울에서는 비가 온다", "서울"),
        ("korean", "집은 크다", "집"),
    ],
)
def test_a_word_is_found_in_its_other_forms(client, language, text, query, names_the_language):
    model = client.fit("m", [text, *FILLER], language=language if names_the_language else None)
    assert found(model, query) == [0]


def test_compounds_are_found_by_their_parts(client):
    wanted = {
        "pg_hba": "Edit pg_hba.conf first",
        "join": "os.path.join makes a name",
        "example.com": "write to bob@example.com",
        "connections": "raise max_connections",
        "1000": "it costs $1,000",
        "C# guide": "C# generics guide",
        "C++ guide": "C++ templates guide",
        "👍": "lovely 👍🏽",
        "🇫🇷": "made in 🇫🇷",
        "IT helpline": "IT desk",
    }
    model = client.fit("m", [*wanted.values(), *FILLER])
    assert [found(model, query)[0] for query in wanted] == list(range(len(wanted)))
