"""The study's retrieval of 20 Newsgroups posts. docs/quality.md gives the protocol."""

import re
import time
from pathlib import Path

import numpy as np
import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.preprocessing import normalize

from tests.support.server import Server

TERMS, NEIGHBORS, DIM = 2000, 25, 10


def posts(folder: Path) -> list[tuple[str, str]]:
    return [(path.parent.name, path.read_text("latin-1")) for path in sorted(folder.glob("*/*"))]


def fit(server: Server, folder: Path) -> None:
    text = ["--encoding", "latin1", "--vocabulary-size", TERMS, "--weighting", "counts"]
    lle = ["--neighbors", NEIGHBORS, "--dim", DIM, "--code-method", "median"]
    server.run("fit", "news", folder, *text, *lle)


def fit_scikit_learn(folder: Path) -> None:
    stemmer = Stemmer.Stemmer("english")

    def stems(text: str) -> list[str]:
        words = re.findall(r"[a-z]\w+", text.lower())
        return list(stemmer.stemWords(word for word in words if word not in ENGLISH_STOP_WORDS))

    vectorizer = CountVectorizer(analyzer=stems, max_features=TERMS, dtype=np.float32)
    counts = vectorizer.fit_transform(text for _, text in posts(folder))
    LocallyLinearEmbedding(
        n_neighbors=NEIGHBORS, n_components=DIM, eigen_solver="arpack", n_jobs=-1, random_state=0
    ).fit(normalize(counts).toarray())  # It takes no sparse rows.


def precisions(server: Server, folder: Path) -> dict[str, float]:
    """Puts the folder's posts in the place of the fitted ones, and lets each query the others."""
    test = posts(folder)
    # Ties are ranked by ID, so IDs must not follow the groups.
    order = np.random.default_rng(0).permutation(len(test))
    server.run("documents", "news", "--delete", "--filter", "label != ''")
    records = [{"id": str(i), "label": test[j][0], "text": test[j][1]} for i, j in enumerate(order)]
    server.run("upsert", "news", server.save_jsonl(records))
    queries = [f"--document={record['id']}" for record in records]
    results = {}
    for name, mode in [("cosine", "embedding"), ("Hamming distance", "hamming")]:
        rows = server.jsonl("search", "news", *queries, "--mode", mode, "--top", 100)
        right = sum(
            hit["label"] == record["label"]
            for record, row in zip(records, rows, strict=True)
            for hit in row["hits"] or []
        )
        results[name] = right / (100 * len(records))
    return results


def run(server: Server, news: Path) -> dict[str, float]:
    start = time.perf_counter()
    fit(server, news / "20news-bydate-train")
    fitted = time.perf_counter()
    fit_scikit_learn(news / "20news-bydate-train")
    times = {"fit, seconds": fitted - start, "scikit-learn's": time.perf_counter() - fitted}
    return precisions(server, news / "20news-bydate-test") | times
