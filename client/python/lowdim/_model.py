"""The calls about one model. `Model` has the same ones, without `await`."""

from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from typing import Any, BinaryIO, Unpack

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from lowdim._batches import Batches, Replies, warn_of_unknown_keys
from lowdim._channel import FilePath
from lowdim._chunks import CHUNK_ROWS, unpack
from lowdim._connection import Connection
from lowdim._features import Columns, refuse_column_of_texts, warn_of_columns
from lowdim._filters import FilterLike, as_filter
from lowdim._inputs import Inputs, Markup
from lowdim._jobs import new_request_id, wait_for_job
from lowdim._rows import Column, Rows, Vectors
from lowdim._spec import as_spec, set_field
from lowdim._studies import (
    Judgements,
    Scoring,
    as_candidate,
    draw,
    fill_grid,
    fill_queries,
    set_pair,
)
from lowdim._transfer import export_model
from lowdim._values import as_ids
from lowdim.errors import InvalidArgumentError
from lowdim.findings import Comparison, Evaluation, Picture
from lowdim.results import Classification, Document, Embedding, Hit, Upserted
from lowdim.v1 import (
    documents_pb2,
    model_pb2,
    plot_pb2,
    query_pb2,
    service_pb2,
    studies_pb2,
    versions_pb2,
)
from lowdim.v1.job_pb2 import Job
from lowdim.v1.methods_pb2 import METHOD_LLE
from lowdim.v1.settings import Settings
from lowdim.v1.spec_pb2 import Spec

Ids = str | int | Iterable[str | int]

_HITS_PER_CALL = 16384


class AsyncModel:
    """A stored model. It holds only the ID, so it follows a refit or a replacement."""

    def __init__(self, connection: Connection, id: str) -> None:
        self._connection = connection
        self.id = id

    def __repr__(self) -> str:
        return f"<lowdim model {self.id!r} at {self._connection.address}>"

    async def info(self, version: int | None = None) -> model_pb2.Model:
        """Returns the resolved spec, the fit's report, the versions and the sizes."""
        request = self._request(service_pb2.GetModelRequest, version=version)
        model: model_pb2.Model = (await self._connection.call(request)).model
        return model

    async def embed(
        self, inputs: Inputs, *, vectors: Vectors = None, version: int | None = None
    ) -> NDArray[np.float32]:
        """Returns an N x d array of coordinates. A row with no answer is NaN, with a warning."""
        replies = await self._query(
            self._request(query_pb2.EmbedRequest, version=version), inputs, vectors
        )
        replies.warn_of_errors()
        return await self._coordinates(replies)

    async def embed_with_details(
        self,
        inputs: Inputs,
        *,
        novelty: bool = True,
        codes: bool = True,
        version: int | None = None,
    ) -> Embedding:
        """Returns coordinates, novelty scores, codes, the version, and why any row failed."""
        settings = self._request(
            query_pb2.EmbedRequest, novelty=novelty, codes=codes, version=version
        )
        replies = await self._query(settings, inputs)
        packed = [code for reply in replies for code in reply.codes]
        width = max(map(len, packed), default=0)
        bits = np.frombuffer(
            bytearray().join(code.ljust(width, b"\0") for code in packed), np.uint8
        )
        return Embedding(
            coordinates=await self._coordinates(replies),
            novelty=np.array([score for reply in replies for score in reply.novelty], np.float32),
            codes=bits.reshape(replies.rows, width),
            version=replies[0].version,
            errors=replies.errors,
        )

    async def classify(
        self,
        inputs: Inputs,
        *,
        vectors: Vectors = None,
        coverage: float | None = None,
        classifier: str | None = None,
        voters: int | None = None,
        top: int | None = None,
        mode: str | None = None,
        filter: FilterLike | None = None,
        max_distance: float | None = None,
    ) -> list[Classification]:
        """Labels each input. With a `coverage` such as 0.95, the strangest get no label.

        `classifier` is reconstruction, which is the default, nearest, vote, class_mean or softmax.
        """
        settings = self._request(
            query_pb2.ClassifyRequest,
            filter,
            coverage=coverage,
            classifier=classifier,
            voters=voters,
            top=top,
            mode=mode,
            max_distance=max_distance,
        )
        replies = await self._query(settings, inputs, vectors)
        replies.warn_of_errors()
        return [Classification._of(result, reply) for reply in replies for result in reply.results]

    async def search(
        self,
        inputs: Inputs = None,
        *,
        vectors: Vectors = None,
        top: int = 10,
        offset: int = 0,
        mode: str | None = None,
        filter: FilterLike | None = None,
        max_distance: float | None = None,
        with_text: bool = False,
        with_snippet: bool = False,
        with_weights: bool = False,
        vector_weight: float | None = None,
        spread: float | None = None,
        recall: float | None = None,
        document_ids: Ids | None = None,
    ) -> list[list[Hit]]:
        """Returns the hits of each input, or of each document in `document_ids`, best first.

        `mode` is relevance, which is the default for texts, input, embedding, hamming or hybrid.
        Texts may come with `vectors`, if the documents have some. `recall` is the share of the true
        nearest to find: less is faster, 1 is exact, and the default is about 0.99.
        """
        if inputs is None:
            inputs, vectors = vectors, None
        if (inputs is None) == (document_ids is None):
            raise InvalidArgumentError("search takes either inputs or document_ids")
        settings = self._request(
            query_pb2.SearchRequest,
            filter,
            top=top,
            mode=mode,
            max_distance=max_distance,
            offset=offset,
            with_text=with_text,
            with_snippet=with_snippet,
            with_weights=with_weights,
            vector_weight=vector_weight,
            spread=spread,
            recall=recall,
        )
        rows_per_call = int(np.clip(_HITS_PER_CALL // max(settings.top, 1), 1, CHUNK_ROWS))
        if document_ids is None:
            replies = await self._query(settings, inputs, vectors, rows_per_call)
        else:
            replies = await self._about(settings, "document_ids", document_ids, rows_per_call)
            replies.check_one_version()
        replies.warn_of_errors()
        return [
            [Hit._of(hit, reply) for hit in result.hits]
            for reply in replies
            for result in reply.results
        ]

    async def reconstruct(self, coordinates: Inputs) -> NDArray[np.float32]:
        """Maps coordinates back to inputs: pixels for images, and terms' weights for texts."""
        rows = Rows(np.asarray(coordinates, np.float32))
        settings = self._request(query_pb2.ReconstructRequest)
        replies = await Batches(self._connection, settings).send(rows)
        replies.check_one_version()
        replies.warn_of_errors()
        columns = replies[0].packed.columns or (await self.info()).input_size
        return unpack([reply.packed for reply in replies], columns)

    async def upsert(
        self,
        inputs: Inputs,
        ids: Column = None,
        *,
        labels: Column = None,
        metadata: Column = None,
        vectors: Vectors = None,
        markup: Markup | None = None,
        metadata_columns: Iterable[str] | None = None,
    ) -> Upserted:
        """Adds or replaces documents, in order and about a thousand at a time.

        After an error the earlier ones stay, and it is safe to send them all again.
        """
        rows = await self._rows(
            lambda: Rows(
                inputs,
                ids,
                labels,
                metadata,
                metadata_columns=metadata_columns,
                index="meaningful",
                vectors=vectors,
                markup=markup,
            )
        )
        if rows.model_columns.is_blank:
            refuse_column_of_texts(rows.first_columns())
        settings = self._request(documents_pb2.UpsertRequest)
        replies = await Batches(self._connection, settings).send(rows, in_flight=1)
        replies.warn_of_errors()
        if rows.model_columns.is_blank:
            warn_of_columns((await self.info()).report)
        return Upserted(replies.rows, sum(r.replaced for r in replies), replies[-1].documents)

    async def delete_documents(
        self,
        ids: Ids | None = None,
        *,
        filter: FilterLike | None = None,
        all: bool = False,
        dry_run: bool = False,
    ) -> int:
        """Deletes documents, and returns how many there were. A `dry_run` only counts them.

        A filter is refused if it tests a key or a type that no document has, is always true,
        or only names values to keep and keeps no document.
        """
        if [ids is not None, filter is not None, bool(all)].count(True) != 1:
            raise InvalidArgumentError("delete_documents takes either ids or a filter, or all=True")
        request = self._request(documents_pb2.DeleteRequest, filter, all=all, dry_run=dry_run)
        if ids is None:  # A second try could take documents that were written since.
            return int((await self._connection.call(request, repeatable=dry_run)).deleted)
        deleted = 0
        for request.ids[:] in _in_groups(dict.fromkeys(as_ids(ids)).keys(), CHUNK_ROWS):
            deleted += (await self._connection.call(request)).deleted
        return deleted

    async def get_documents(
        self, ids: Ids, *, with_text: bool = False, with_vector: bool = False
    ) -> list[Document]:
        """Returns the documents that exist, in the order of `ids`."""
        request = self._request(
            documents_pb2.GetDocumentsRequest, with_text=with_text, with_vector=with_vector
        )
        replies = await self._about(request, "ids", ids, 256)
        return [Document._of(document) for reply in replies for document in reply.documents]

    async def documents(
        self,
        *,
        filter: FilterLike | None = None,
        with_text: bool = False,
        with_vector: bool = False,
    ) -> AsyncGenerator[Document, None]:
        """Yields the documents in order of ID, and fetches them a page at a time."""
        request = self._request(
            documents_pb2.ListDocumentsRequest, filter, with_text=with_text, with_vector=with_vector
        )
        async for page in self._connection.pages(request):
            warn_of_unknown_keys(page)
            for document in page.documents:
                yield Document._of(document)

    async def start_refit(
        self,
        *,
        reset_spec: bool = False,
        keep_inactive: bool = False,
        purge: bool = False,
        request_id: str | None = None,
        **settings: Unpack[Settings],
    ) -> Job:
        """Works like `refit`, but returns the job at once."""
        method = METHOD_LLE if reset_spec else (await self.info()).requested_spec.method
        request = versions_pb2.RefitRequest(
            model_id=self.id,
            spec=as_spec(settings, method),
            reset_spec=reset_spec,
            keep_inactive=keep_inactive,
            purge=purge,
            request_id=request_id or new_request_id(),
        )
        job: Job = (await self._connection.call(request)).job
        return job

    async def refit(
        self,
        *,
        reset_spec: bool = False,
        keep_inactive: bool = False,
        purge: bool = False,
        request_id: str | None = None,
        **settings: Unpack[Settings],
    ) -> int:
        """Fits a new version to the stored documents, and returns its number.

        Settings that are not named stay as they were, unless `reset_spec` is set.
        """
        job = await self.start_refit(
            reset_spec=reset_spec,
            keep_inactive=keep_inactive,
            purge=purge,
            request_id=request_id,
            **settings,
        )
        return (await wait_for_job(self._connection, job.id)).version

    async def evaluate(
        self,
        queries: Inputs = None,
        labels: Column = None,
        *,
        ids: Column = None,
        vectors: Vectors = None,
        judgements: Judgements | None = None,
        version: int | None = None,
        **scoring: Unpack[Scoring],
    ) -> Evaluation:
        """Scores a version by every measure that applies, on the queries or else on folds.

        `judgements` is by the queries' `ids`, which are their row numbers by default.
        """
        request = self._request(studies_pb2.EvaluateRequest, version=version, scoring=scoring)
        return Evaluation._of(await self._study(request, queries, labels, ids, judgements, vectors))

    async def compare(
        self,
        specs: Iterable[Mapping[str, Any] | Spec] = (),
        *,
        method: str | Iterable[str] | None = None,
        dim: int | Iterable[int] | None = None,
        neighbors: int | Iterable[int] | None = None,
        regularization: float | Iterable[float] | None = None,
        output_metric: str | Iterable[str] | None = None,
        measure: str | None = None,
        max_seconds: float | None = None,
        store: bool = False,
        keep_inactive: bool = False,
        queries: Inputs = None,
        labels: Column = None,
        ids: Column = None,
        judgements: Judgements | None = None,
        **scoring: Unpack[Scoring],
    ) -> Comparison:
        """Ranks each of `specs`, which are dicts of `refit`'s settings, at each point of a grid.

        With neither, it ranks the methods. `store` fits the winner as a new version.
        """
        request = self._request(
            studies_pb2.CompareRequest,
            measure=measure,
            max_seconds=max_seconds,
            store=store,
            keep_inactive=keep_inactive,
            scoring=scoring,
        )
        current_method = (await self.info()).spec.method
        request.specs.extend(as_candidate(spec, current_method) for spec in specs)
        fill_grid(
            request.grid,
            methods=method,
            dims=dim,
            neighbors=neighbors,
            regularizations=regularization,
            output_metrics=output_metric,
        )
        return Comparison._of(await self._study(request, queries, labels, ids, judgements))

    async def plot(
        self,
        file: FilePath | None = None,
        *,
        format: str | None = None,
        title: str | None = None,
        size: tuple[int, int] | None = None,
        comparison: Comparison | str | None = None,
        version: int | None = None,
        filter: FilterLike | None = None,
        axes: tuple[int, int] | None = None,
        color_by: str | None = None,
        max_points: int | None = None,
        thumbnails: tuple[int, int] | None = None,
        words: bool | None = None,
    ) -> Picture:
        """Draws the documents as svg, png or html: as `file` ends, and by default the last.

        With a `comparison`, or the ID of a job that compared specs or chose automatic settings, it
        draws that instead. `axes` count from 1, and `thumbnails` shows vectors as pictures.
        The clusters of texts are labelled with their words, unless `words` is False.
        """
        request = self._request(
            plot_pb2.PlotRequest,
            filter,
            title=title,
            version=version,
            color_by=color_by,
            max_points=max_points,
            words=words,
        )
        set_pair(request, "size", size, "width", "height")
        set_pair(request, "axes", axes, "x_axis", "y_axis")
        set_pair(request, "thumbnails", thumbnails, "thumbnail_width", "thumbnail_height")
        if comparison is not None:
            job_id = comparison.job.id if isinstance(comparison, Comparison) else comparison
            set_field(request, "job_id", job_id, "comparison")
            request.model_id = ""
        return await draw(self._connection, request, file, format)

    async def activate(self, version: int) -> None:
        """Makes a kept version answer queries."""
        request = self._request(versions_pb2.ActivateVersionRequest, version=version)
        await self._connection.call(request)

    async def delete_version(self, version: int) -> None:
        """Deletes a version, which must not be the active one."""
        request = self._request(versions_pb2.DeleteVersionRequest, version=version)
        await self._connection.call(request, repeatable=False)

    async def expire(self, seconds: int) -> None:
        """Has the model deleted after `seconds`, unless this is called again. 0 keeps it."""
        await self._connection.call(self._request(service_pb2.ExpireModelRequest, seconds=seconds))

    async def export(self, file: FilePath | BinaryIO) -> None:
        """Writes the active version and its documents. A path appears only when it is whole."""
        await export_model(self._connection, self.id, file)

    def _request(
        self, kind: type[Message], filter: FilterLike | None = None, **fields: object
    ) -> Any:
        request: Any = kind()
        for name, value in {"model_id": self.id, **fields}.items():
            set_field(request, name, value)
        if filter is not None:
            request.filter.CopyFrom(as_filter(filter))
        return request

    async def _study(
        self,
        request: Any,
        queries: Inputs,
        labels: Column,
        ids: Column,
        judgements: Judgements | None,
        vectors: Vectors = None,
    ) -> Job:
        if queries is not None:
            rows = await self._rows(
                lambda: Rows(queries, ids, labels, index="any", vectors=vectors)
            )
            await self._connection.waiter.run(
                lambda: fill_queries(request.queries, rows, judgements)
            )
        elif any(given is not None for given in (labels, ids, judgements)):
            raise InvalidArgumentError("labels, ids and judgements are of queries; pass those too")
        request.request_id = new_request_id()
        job = (await self._connection.call(request)).job
        title = request.DESCRIPTOR.name.removesuffix("Request")
        return await wait_for_job(self._connection, job.id, title)

    async def _rows(self, make: Callable[[], Rows]) -> Rows:
        rows = await self._connection.waiter.run(make)
        if rows.has_frames:
            rows.follow(Columns.of(await self.info()))
        return rows

    async def _query(
        self, settings: Message, inputs: Inputs, vectors: Vectors = None, max_rows: int = CHUNK_ROWS
    ) -> Replies:
        rows = await self._rows(lambda: Rows(inputs, vectors=vectors))
        replies = await Batches(self._connection, settings).send(rows, max_rows)
        replies.check_one_version()
        return replies

    async def _about(self, settings: Message, field: str, ids: Ids, per_call: int) -> Replies:
        batches, replies = Batches(self._connection, settings), Replies()
        for group in _in_groups(ids, per_call):
            replies = await batches.send_ids(field, group)
        return replies

    async def _coordinates(self, replies: Replies) -> NDArray[np.float32]:
        if replies[0].HasField("packed"):
            return unpack([reply.packed for reply in replies], replies[0].packed.columns)
        points = [point.values for reply in replies for point in reply.coordinates]
        dim = max(map(len, points), default=0) or (await self.info(replies[0].version)).spec.dim
        return np.array([point or [np.nan] * dim for point in points], np.float32).reshape(-1, dim)


def _in_groups(ids: Any, size: int) -> list[list[str]]:
    names = as_ids(ids)
    return [names[begin : begin + size] for begin in range(0, len(names), size)]
