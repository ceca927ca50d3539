"""A LangChain vector store. Install it with `pip install lowdim[langchain]`."""

import contextlib
import dataclasses
import uuid
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, Unpack

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore

from lowdim import results
from lowdim._blocking import Client
from lowdim._filters import FilterLike, as_filter
from lowdim._langchain_metadata import check_testable, from_stored, to_stored
from lowdim._values import as_name
from lowdim.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
)
from lowdim.v1.model_pb2 import INPUT_KIND_TEXT, INPUT_KIND_UNSPECIFIED, INPUT_KIND_VECTOR
from lowdim.v1.settings import Settings

__all__ = ["LowdimVectorStore"]

# Release 0.1 stored a model of vectors, with the texts as metadata. Until its first refit it has a
# map of three made-up rows, which this seed marks.
_PLACEHOLDER_SEED = 2**63 + 1


class LowdimVectorStore(VectorStore):
    """Keeps documents in the model `model_id`, which the first write makes.

    Without that ID it has a new model of its own, whose ID is `model.id`. The vectors come from
    `embedding`, or from the server's `encoder`. With neither, it searches by words alone.

    By default `mode` is relevance, which ranks by words and vectors together, or input where a
    caller reads the scores of vectors. Embedding, hamming and hybrid need a `refit`. `metric` is
    cosine or euclidean, and counts only when the model is made.
    """

    def __init__(
        self,
        embedding: Embeddings | None = None,
        model_id: str | None = None,
        *,
        client: Client | str | None = None,
        encoder: str | None = None,
        mode: str | None = None,
        metric: str = "cosine",
    ) -> None:
        if embedding is not None and encoder is not None:
            raise InvalidArgumentError("pass an embedding or an encoder, not both")
        self.client = client if isinstance(client, Client) else Client(client)
        self.model = self.client.model(
            f"langchain/{uuid.uuid4().hex}" if model_id is None else model_id
        )
        self.mode = mode
        self._embedding, self._encoder, self._metric = embedding, encoder, metric
        self._kind = INPUT_KIND_UNSPECIFIED
        self._ranks_by_words = False

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        store = cls(embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    @property
    def embeddings(self) -> Embeddings | None:
        return self._embedding

    def refit(self, **settings: Unpack[Settings]) -> int:
        """Learns a map of the stored vectors, by default PCA, and returns its version."""
        if self._lacks_map():
            if settings.get("dim") is None and settings.get("spec") is None:
                raise InvalidArgumentError("the first refit needs dim")
            settings = {"seed": 0, **settings}
        return self.model.refit(**settings)

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: Sequence[str | None] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        texts = list(texts)
        if not texts:
            return []
        given = [None] * len(texts) if ids is None or len(ids) == 0 else ids
        names = [as_name(id, "an ID") or str(uuid.uuid4()) for id in given]
        if len(names) != len(texts) or len(metadatas or texts) != len(texts):
            raise InvalidArgumentError("ids and metadatas need a value for each text")
        # If an ID is given twice, its last row wins.
        last = {name: row for row, name in enumerate(names)}
        texts = [texts[row] for row in last.values()]
        given_metadata = [metadatas[row] if metadatas else {} for row in last.values()]
        vectors = None
        if self._embedding is not None:
            vectors = np.array(self._embedding.embed_documents(texts), np.float32)

        def write() -> None:
            if self._holds_only_vectors():
                stored = list(map(to_stored, given_metadata, texts))
                self.model.upsert(vectors, list(last), metadata=stored)
            else:
                stored = list(map(to_stored, given_metadata))
                self.model.upsert(texts, list(last), metadata=stored, vectors=vectors)

        try:
            write()
        except NotFoundError:
            self._make_model()
            write()
        return names

    def delete(
        self, ids: list[str] | None = None, filter: FilterLike | None = None, **kwargs: Any
    ) -> bool:
        """Deletes by `ids` or by `filter`. To delete everything, pass `all=True`."""
        with contextlib.suppress(NotFoundError):
            self.model.delete_documents(ids, filter=self._checked(filter, deleting=True), **kwargs)
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        with contextlib.suppress(NotFoundError):
            return list(map(_to_document, self.model.get_documents(ids, with_text=True)))
        return []

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return list(map(_to_document, self._hits(query, self._embedded(query), k, **kwargs)))

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return list(map(_to_document, self._hits(None, embedding, k, **kwargs)))

    def similarity_search_with_score(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """A higher score is better: the cosine, or 1 / (1 + the Euclidean distance).

        By words alone it is BM25, as a share of the most that the query can score.
        """
        hits = self._hits(query, self._embedded(query), k, reads_scores=True, **kwargs)
        return [(_to_document(hit), hit.score) for hit in hits]

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        vector = self._embedded(query)
        hits = self._hits(query, vector, fetch_k, reads_scores=True, **kwargs)
        return self._diverse(hits, vector, k, lambda_mult)

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **kwargs: Any,
    ) -> list[Document]:
        hits = self._hits(None, embedding, fetch_k, reads_scores=True, **kwargs)
        return self._diverse(hits, embedding, k, lambda_mult)

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return lambda score: min(max(score, 0), 1)

    def _checked(self, filter: FilterLike | None, *, deleting: bool = False) -> FilterLike | None:
        if not filter:
            return None
        filter = as_filter(filter, metadata_only=True)
        check_testable(self.model, filter, deleting=deleting)
        return filter

    def _embedded(self, query: str) -> list[float] | None:
        return None if self._embedding is None else self._embedding.embed_query(query)

    def _hits(
        self,
        text: str | None,
        vector: list[float] | None,
        k: int,
        filter: FilterLike | None = None,
        mode: str | None = None,
        score_threshold: float | None = None,
        fetch_k: int | None = None,
        reads_scores: bool = False,
    ) -> list[results.Hit]:
        """Ignores `fetch_k`, since the filter applies before the ranking and not after it."""
        # A fused score is relative to the best hit, so no threshold on it would mean much.
        mode = (
            mode or self.mode or ("input" if reads_scores or score_threshold is not None else None)
        )
        try:
            if mode not in (None, "input", "relevance") and self._lacks_map():
                raise FailedPreconditionError(f"mode {mode!r} needs a map; call refit(dim=...)")
            (hits,) = self.model.search(
                None if self._holds_only_vectors() or text is None else [text],
                vectors=None if vector is None else [vector],
                top=k,
                mode=mode,
                filter=self._checked(filter),
                with_text=True,
            )
        except NotFoundError:
            return []
        if self._ranks_by_words and mode in ("input", "relevance"):
            hits = [dataclasses.replace(hit, score=1 - hit.distance) for hit in hits]
        return [hit for hit in hits if score_threshold is None or hit.score >= score_threshold]

    def _diverse(
        self, hits: list[results.Hit], query: list[float] | None, k: int, lambda_mult: float
    ) -> list[Document]:
        """Picks by maximal marginal relevance: each is relevant, and unlike those before it."""
        if not hits:
            return []
        stored = self.model.get_documents([hit.id for hit in hits], with_vector=True)
        vector_of = {document.id: document.vector for document in stored if document.vector}
        if not vector_of and self._embedding is None:
            raise FailedPreconditionError("this search needs an embedding or an encoder")
        if not vector_of and self._embedding is not None:
            texts = [_to_document(hit).page_content for hit in hits]
            vectors = self._embedding.embed_documents(texts)
            vector_of = {hit.id: vector for hit, vector in zip(hits, vectors, strict=True)}
        hits = [hit for hit in hits if hit.id in vector_of]
        unit = np.array([vector_of[hit.id] for hit in hits])
        unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-30)
        if query is None:  # Only the server knows the vector that its encoder gave the query.
            relevance = np.array([hit.score for hit in hits])
        else:
            relevance = unit @ query / max(float(np.linalg.norm(query)), 1e-30)
        chosen = [int(relevance.argmax())]
        while len(chosen) < min(k, len(hits)):
            likeness = (unit @ unit[chosen].T).max(axis=1)
            merit = lambda_mult * relevance - (1 - lambda_mult) * likeness
            merit[chosen] = -np.inf
            chosen.append(int(merit.argmax()))
        return [_to_document(hits[place]) for place in chosen[:k]]

    def _holds_only_vectors(self) -> bool:
        if self._kind == INPUT_KIND_UNSPECIFIED:
            info = self.model.info()
            self._check_source_of_vectors(info.spec.encoder)
            self._kind = info.input_kind
            self._ranks_by_words = self._kind == INPUT_KIND_TEXT and not info.has_vectors
        return self._kind == INPUT_KIND_VECTOR

    def _check_source_of_vectors(self, encoder: str) -> None:
        """Vectors from two sources may have one length, but cannot be compared."""
        if self._embedding is not None and encoder:
            raise FailedPreconditionError(
                f"the model {self.model.id!r} has the encoder {encoder!r}; pass no embedding"
            )
        if self._encoder not in (None, encoder):
            has = f"the encoder {encoder!r}" if encoder else "no encoder"
            raise FailedPreconditionError(
                f"the model {self.model.id!r} has {has}; for {self._encoder!r}, make another"
            )

    def _lacks_map(self) -> bool:
        info = self.model.info()
        is_placeholder = (info.requested_spec.seed, info.report.rows) == (_PLACEHOLDER_SEED, 3)
        return info.lacks_map or is_placeholder

    def _make_model(self) -> None:
        self._kind = INPUT_KIND_UNSPECIFIED
        with contextlib.suppress(AlreadyExistsError):  # Another first write may have won.
            self.client.create(
                self.model.id, method="pca", metric=self._metric, encoder=self._encoder
            )


def _to_document(found: results.Hit | results.Document) -> Document:
    text, metadata = from_stored(found.metadata)
    return Document(id=found.id, page_content=found.text or text, metadata=metadata)
