"""WordNet's glosses as vectors of all-MiniLM-L6-v2. They are encoded once, into build/data."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tests.support import encoders
from tests.support.server import ROOT

DICTIONARY = Path("/usr/share/wordnet")
ENCODED = ROOT / "build/data/wordnet.npy"
BATCH = 64


def glosses() -> list[str]:
    files = [DICTIONARY / f"data.{part}" for part in ("noun", "verb", "adj", "adv")]
    lines = [line for file in files for line in file.read_text().splitlines()]
    # The lines of the licence are indented.
    return [line.partition("|")[2].strip() for line in lines if not line.startswith(" ")]


def encode(texts: list[str]) -> NDArray[np.float32]:
    # Only the benchmark that needs these installs them.
    import onnxruntime
    from tokenizers import Tokenizer

    folder = encoders.FOLDER / encoders.fetch("minilm")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.padding = None
    session = onnxruntime.InferenceSession(folder / "onnx/model.onnx")
    compiled = tokenizer.compile()
    tokens = [compiled.encode(text).ids for text in texts]
    lengths = np.array([len(ids) for ids in tokens])
    vectors = np.empty((len(texts), 384), np.float32)
    for length in np.unique(lengths):  # Texts of one length need no padding.
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, -(-len(alike) // BATCH)):
            ids = np.array([tokens[i] for i in batch], np.int64)
            feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[batch] = session.run(None, feed)[0].mean(axis=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def shuffled_vectors() -> NDArray[np.float32]:
    if not ENCODED.exists():
        ENCODED.parent.mkdir(parents=True, exist_ok=True)
        np.save(ENCODED, np.random.default_rng(0).permutation(encode(glosses())))
    vectors: NDArray[np.float32] = np.load(ENCODED)
    return vectors
