"""What queries return. A label is always a string, and None if there is none."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lowdim._values import MetadataValue, read_metadata
from lowdim.v1 import documents_pb2, query_pb2

_MODES = {n: name.removeprefix("SEARCH_MODE_").lower() for name, n in query_pb2.SearchMode.items()}
_CLASSIFIERS = {
    n: name.removeprefix("CLASSIFIER_").lower() for name, n in query_pb2.Classifier.items()
}


@dataclass(frozen=True, slots=True)
class Snippet:
    """A document's best passage, which begins at `offset` in its text.

    Each match is a word of the query, and is `text[start:end]`.
    """

    text: str
    offset: int
    matches: list[tuple[int, int]]

    @classmethod
    def _of(cls, snippet: query_pb2.Snippet) -> Self:
        return cls(snippet.text, snippet.offset, [(one.start, one.end) for one in snippet.matches])


@dataclass(frozen=True, slots=True)
class Hit:
    """A ranked document. A higher `score` is always better, and `mode` says what ranked it."""

    id: str
    label: str | None
    distance: float
    score: float
    metadata: dict[str, MetadataValue]
    text: str | None
    mode: str = field(default="", compare=False)
    snippet: Snippet | None = None
    weight: float | None = None  # Its share in rebuilding the query, if `with_weights` was set.

    @classmethod
    def _of(
        cls, hit: query_pb2.Hit, reply: query_pb2.SearchResponse | query_pb2.ClassifyResponse
    ) -> Self:
        label, metadata, text = hit.label or None, read_metadata(hit.metadata), hit.text or None
        snippet = Snippet._of(hit.snippet) if hit.HasField("snippet") else None
        mode = _MODES.get(reply.mode, "")
        weight = hit.weight if hit.HasField("weight") else None
        return cls(hit.id, label, hit.distance, hit.score, metadata, text, mode, snippet, weight)


@dataclass(frozen=True, slots=True)
class Classification:
    """`scores` has each class's probability, or its share of the votes, best first."""

    label: str | None
    scores: dict[str, float]
    nearest: Hit | None
    classifier: str = field(default="", compare=False)
    mode: str = field(default="", compare=False)

    @classmethod
    def _of(cls, result: query_pb2.Classification, reply: query_pb2.ClassifyResponse) -> Self:
        scores = {entry.label: entry.score for entry in result.scores}
        nearest = Hit._of(result.nearest, reply) if result.HasField("nearest") else None
        classifier, mode = _CLASSIFIERS.get(reply.classifier, ""), _MODES.get(reply.mode, "")
        return cls(result.label or None, scores, nearest, classifier, mode)


@dataclass(frozen=True, slots=True, eq=False)
class Embedding:
    """Each array has a row for each input. `errors` says why a row is NaN, or its code 0."""

    coordinates: NDArray[np.float32]
    novelty: NDArray[np.float32]
    codes: NDArray[np.uint8]  # Bits are packed as by np.packbits(..., bitorder="little").
    version: int
    errors: dict[int, str]


@dataclass(frozen=True, slots=True)
class Document:
    """A stored record. `coordinates` is empty if there is no map, or it has no place for it."""

    id: str
    label: str | None
    metadata: dict[str, MetadataValue]
    text: str | None
    coordinates: list[float]
    novelty: float
    vector: list[float] | None = None

    @classmethod
    def _of(cls, stored: documents_pb2.Document) -> Self:
        label, text = stored.label or None, stored.text or None
        metadata = read_metadata(stored.metadata)
        coordinates, vector = list(stored.coordinates), list(stored.vector) or None
        return cls(stored.id, label, metadata, text, coordinates, stored.novelty, vector)


@dataclass(frozen=True, slots=True)
class Upserted:
    """How many were written, how many of those replaced a document, and how many there are now."""

    written: int
    replaced: int
    documents: int
