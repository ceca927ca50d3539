"""Embeds texts with MiniLM, shrinks the vectors with lowdim, and searches them in pgvector.

It prints what each size costs and how well it finds. The database gets the extension `vector` and
temporary tables, and nothing else.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import lowdim
import numpy as np
import onnxruntime
import psycopg
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from pgvector.psycopg import register_vector
from tokenizers import Tokenizer, Truncation

Vectors = NDArray[np.float32]

ENCODER = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2, as ONNX.
TOP = 10


def encode(texts: list[str]) -> Vectors:
    """As the model was trained: the mean over up to 256 tokens, at length 1."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json")).compile()
    network = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    means = []
    for text in texts:
        tokens = tokenizer.encode(text, padding=None, truncation=Truncation(256))
        ids = np.array([tokens.ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        mean = network.run(None, feed)[0][0].mean(axis=0)
        means.append(mean / np.linalg.norm(mean))
    return np.array(means, np.float32)


def store_and_search(
    database: psycopg.Connection[Any], ids: list[str], documents: Vectors, queries: Vectors
) -> tuple[int, list[list[str]]]:
    """The bytes of a stored vector, and each query's best IDs. With no index the scan is exact."""
    with database.transaction(force_rollback=True):
        database.execute("CREATE TEMPORARY TABLE documents (id text, embedding vector)")
        database.cursor().executemany(
            "INSERT INTO documents VALUES (%s, %s)", zip(ids, documents, strict=True)
        )
        ((size,),) = database.execute("SELECT max(pg_column_size(embedding)) FROM documents")
        nearest = "SELECT id FROM documents ORDER BY embedding <=> %s, id LIMIT %s"
        return size, [[id for (id,) in database.execute(nearest, [row, TOP])] for row in queries]


def ndcg(found: list[str], relevant: list[str]) -> float:
    gains = 1 / np.log2(np.arange(TOP) + 2)
    return float(gains[: len(found)] @ np.isin(found, relevant) / gains[: len(relevant)].sum())


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, help='JSON Lines: {"id": "7", "text": "..."}')
    parser.add_argument("queries", type=Path, help='JSON Lines: {"text": "...", "relevant": ["7"]}')
    parser.add_argument(
        "--database", default="", help="a connection string; default: PG* variables"
    )
    parser.add_argument("--dims", type=int, nargs="+", default=[128, 64, 32])
    parser.add_argument("--methods", nargs="+", default=["pca", "lle"])
    arguments = parser.parse_args()
    documents = read_lines(arguments.documents)
    queries = [query for query in read_lines(arguments.queries) if query["relevant"]]
    ids = [str(document["id"]) for document in documents]
    relevant = [list(map(str, query["relevant"])) for query in queries]

    with psycopg.connect(arguments.database, autocommit=True) as database, lowdim.local() as client:
        database.execute("CREATE EXTENSION IF NOT EXISTS vector")
        register_vector(database)
        stored = encode([document["text"] for document in documents])
        asked = encode([query["text"] for query in queries])
        full = store_and_search(database, ids, stored, asked)[1]

        def report(name: str, documents: Vectors, queries: Vectors) -> None:
            size, found = store_and_search(database, ids, documents, queries)
            quality = np.mean(list(map(ndcg, found, relevant)))
            kept = np.mean(list(map(np.isin, found, full)))
            print(f"| {name} | {documents.shape[1]} | {size} | {quality:.3f} | {kept:.3f} |")

        print("| Vectors | Dimensions | Bytes a document | nDCG@10 | Of MiniLM's top 10 |")
        print("|---|--:|--:|--:|--:|")
        report("MiniLM", stored, asked)
        for dim in arguments.dims:
            for method in arguments.methods:
                model = client.fit(
                    f"{method}-{dim}", stored, method=method, dim=dim, metric="cosine"
                )
                report(method.upper(), model.embed(stored), model.embed(asked))
            report("Truncated", stored[:, :dim], asked[:, :dim])


if __name__ == "__main__":
    main()
