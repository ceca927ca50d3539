"""The calls that are about no one model. `Client` has the same ones, without `await`."""

from collections.abc import AsyncGenerator, Iterable
from typing import BinaryIO, Self, Unpack

from lowdim._channel import Endpoint, FilePath
from lowdim._connection import Connection
from lowdim._features import describe_columns, warn_of_columns
from lowdim._inputs import Inputs, Markup
from lowdim._jobs import new_request_id, upload_fit, wait_for_job, watch_job
from lowdim._model import AsyncModel
from lowdim._rows import Column, Rows, Vectors, as_names
from lowdim._spec import as_spec, set_field
from lowdim._transfer import import_model
from lowdim._waiting import Blocking, OnLoop
from lowdim.errors import StaleWarning, _warn
from lowdim.v1 import model_pb2, service_pb2, versions_pb2
from lowdim.v1.job_pb2 import Job
from lowdim.v1.settings import Settings


class Connected:
    """The constructor and the connection that `Client` and `AsyncClient` share."""

    _waiter: type[Blocking]

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls: bool | None = None,
        ca_cert: FilePath | None = None,
        client_cert: FilePath | None = None,
        client_key: FilePath | None = None,
        timeout: float | None = None,
        retry_for: float = 5,
        progress: bool | None = None,
    ) -> None:
        """Connects on first use.

        The address is HOST:PORT or unix:PATH. What is not given comes from LOWDIM_SERVER,
        LOWDIM_TOKEN, LOWDIM_TLS, LOWDIM_CA_CERT, LOWDIM_CLIENT_CERT and LOWDIM_CLIENT_KEY.
        `timeout` bounds each call but the streams, and `retry_for` the seconds for which a server
        that is away or busy is tried again.
        """
        endpoint = Endpoint(address, token, tls, ca_cert, client_cert, client_key)
        self._connection = Connection(endpoint, self._waiter(), timeout, retry_for, progress)

    @property
    def address(self) -> str:
        return self._connection.address

    def __repr__(self) -> str:
        return f"<lowdim client of {self.address}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self


class AsyncClient(Connected):
    """A connection to a lowdim server, for asyncio. It may be used from any loop."""

    _waiter = OnLoop

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._connection.close()

    def model(self, id: str) -> AsyncModel:
        """Returns a handle to the model. Nothing is sent until it is used."""
        return AsyncModel(self._connection, id)

    async def create(
        self,
        id: str,
        *,
        replace: bool = False,
        discard_documents: bool = False,
        **settings: Unpack[Settings],
    ) -> AsyncModel:
        """Makes a model with no documents, for `upsert` to fill. It has a map after a `refit`."""
        request = service_pb2.CreateRequest(
            spec=as_spec(settings), replace=replace, discard_documents=discard_documents
        )
        set_field(request, "model_id", id, "the model's ID")
        await self._connection.call(request, repeatable=False)
        return self.model(id)

    async def fit(
        self,
        id: str,
        inputs: Inputs,
        labels: Column = None,
        *,
        ids: Column = None,
        metadata: Column = None,
        vectors: Vectors = None,
        markup: Markup | None = None,
        metadata_columns: Iterable[str] | None = None,
        feature_columns: Iterable[str] = (),
        category_columns: Iterable[str] = (),
        replace: bool = False,
        discard_documents: bool = False,
        request_id: str | None = None,
        **settings: Unpack[Settings],
    ) -> AsyncModel:
        """Uploads the inputs, and waits for their model. The job goes on after an interrupt."""
        job = await self.start_fit(
            id,
            inputs,
            labels,
            ids=ids,
            metadata=metadata,
            vectors=vectors,
            markup=markup,
            metadata_columns=metadata_columns,
            feature_columns=feature_columns,
            category_columns=category_columns,
            replace=replace,
            discard_documents=discard_documents,
            request_id=request_id,
            **settings,
        )
        warn_of_columns((await self.wait(job.id)).report)
        return self.model(id)

    async def start_fit(
        self,
        id: str,
        inputs: Inputs,
        labels: Column = None,
        *,
        ids: Column = None,
        metadata: Column = None,
        vectors: Vectors = None,
        markup: Markup | None = None,
        metadata_columns: Iterable[str] | None = None,
        feature_columns: Iterable[str] = (),
        category_columns: Iterable[str] = (),
        replace: bool = False,
        discard_documents: bool = False,
        request_id: str | None = None,
        **settings: Unpack[Settings],
    ) -> Job:
        """Works like `fit`, but returns the job once the upload is on the server's disk."""
        rows = await self._connection.waiter.run(
            lambda: Rows(
                inputs,
                ids,
                labels,
                metadata,
                metadata_columns=metadata_columns,
                index="any",
                vectors=vectors,
                markup=markup,
            )
        )
        header = service_pb2.FitHeader(
            spec=as_spec(settings),
            label_column=rows.column_of("labels"),
            id_column=rows.column_of("ids"),
            replace=replace,
            discard_documents=discard_documents,
            request_id=request_id or new_request_id(),
        )
        describe_columns(
            rows.first_columns(), as_names(feature_columns), as_names(category_columns), header
        )
        set_field(header, "model_id", id, "the model's ID")
        return await upload_fit(self._connection, header, rows)

    async def wait(self, job_id: str) -> Job:
        """Returns the job once it has succeeded, or raises its error."""
        return await wait_for_job(self._connection, job_id)

    def watch(self, job_id: str) -> AsyncGenerator[Job, None]:
        """Yields the job now and whenever it changes, until it has ended."""
        return watch_job(self._connection, job_id)

    async def job(self, job_id: str) -> Job:
        job: Job = (await self._connection.call(service_pb2.GetJobRequest(job_id=job_id))).job
        return job

    async def cancel(self, job_id: str) -> Job:
        job: Job = (await self._connection.call(service_pb2.CancelJobRequest(job_id=job_id))).job
        return job

    async def jobs(self, model_id: str | None = None) -> list[Job]:
        """Returns the jobs of one model or of all, newest first."""
        pages = self._connection.pages(service_pb2.ListJobsRequest(model_id=model_id))
        return [job async for page in pages for job in page.jobs]

    async def models(self) -> list[model_pb2.Model]:
        """Returns every model, in order of ID."""
        pages = self._connection.pages(service_pb2.ListModelsRequest())
        return [model async for page in pages for model in page.models]

    async def delete_model(self, id: str) -> None:
        """Deletes a model, cancels its fits, and erases its documents from the server's files."""
        request = service_pb2.DeleteModelRequest(model_id=id)
        if (await self._connection.call(request, repeatable=False)).erasure_pending:
            _warn(StaleWarning("the model's files are not all erased yet; the server keeps trying"))

    async def import_model(
        self,
        id: str,
        file: FilePath | BinaryIO,
        *,
        replace: bool = False,
        discard_documents: bool = False,
    ) -> AsyncModel:
        """Stores what `export` wrote."""
        header = versions_pb2.ImportHeader(
            model_id=id, replace=replace, discard_documents=discard_documents
        )
        await import_model(self._connection, header, file)
        return self.model(id)
