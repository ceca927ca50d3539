"""Accuracy on Chinese headlines. docs/quality.md gives the protocol."""

import subprocess
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier

from tests.experiments.page import Table
from tests.support.data import unpacked
from tests.support.server import Server


def words(texts: list[str]) -> list[list[str]]:
    # PyICU has no wheels, so this takes Debian's, which belongs to Debian's Python.
    command = ["/usr/bin/python3", str(Path(__file__).with_name("icu_words.py"))]
    output = subprocess.check_output(command, input="\n".join(texts), text=True)
    return [line.split() for line in output.splitlines()]


def accuracies(server: Server) -> dict[str, float]:
    lines = (unpacked("thucnews") / "dev.txt").read_text().splitlines()
    rows = [lines[i].split("\t") for i in np.random.default_rng(0).permutation(len(lines))]
    records = [{"text": text, "label": label} for text, label in rows]
    labels = np.array([label for _, label in rows])
    cut = len(rows) // 5

    server.run("fit", "zh", server.save_jsonl(records[cut:]), "--language", "chinese", "--dim", 32)
    results = {}
    for mode in ["input", "embedding"]:
        answers = server.jsonl("classify", "zh", server.save_jsonl(records[:cut]), "--mode", mode)
        results[mode] = float(np.mean(labels[:cut] == [row["label"] for row in answers]))

    split = words([text for text, _ in rows])
    vectorizer = TfidfVectorizer(analyzer=list)
    peer = KNeighborsClassifier(n_neighbors=1, metric="cosine")
    peer.fit(vectorizer.fit_transform(split[cut:]), labels[cut:])
    return results | {"scikit-learn": peer.score(vectorizer.transform(split[:cut]), labels[:cut])}


def run(server: Server) -> Table:
    names = ["`input`", "`embedding`, by LLE at d = 32", "scikit-learn's TF-IDF, on the same words"]
    return [["Ranking", "Accuracy"], *zip(names, accuracies(server).values(), strict=True)]
