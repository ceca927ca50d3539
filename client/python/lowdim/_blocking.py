"""The client without `await`. Its methods are those of the asyncio one; see _waiting.py."""

import functools
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from dataclasses import asdict
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from lowdim._client import AsyncClient, Connected
from lowdim._model import AsyncModel
from lowdim._waiting import Blocking, run_now
from lowdim.errors import LowdimError

_POINTS_IN_A_NOTEBOOK = 5000

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run_now(method(self._inner, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    @functools.wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        items = method(self._inner, *args, **kwargs)
        try:
            while True:
                yield run_now(items.asend(None))
        except StopAsyncIteration:
            return
        finally:
            run_now(items.aclose())

    return call


class Model:
    """A stored model. It holds only the ID, so it follows a refit or a replacement."""

    def __init__(self, inner: AsyncModel) -> None:
        self._inner = inner

    @property
    def id(self) -> str:
        return self._inner.id

    def __repr__(self) -> str:
        return repr(self._inner)

    def _repr_html_(self) -> str | None:
        """A notebook shows a sample of the documents, or the plain form if there are none."""
        try:
            return self.plot(max_points=_POINTS_IN_A_NOTEBOOK)._repr_html_()
        except LowdimError:
            return None

    info = _blocking(AsyncModel.info)
    embed = _blocking(AsyncModel.embed)
    embed_with_details = _blocking(AsyncModel.embed_with_details)
    classify = _blocking(AsyncModel.classify)
    search = _blocking(AsyncModel.search)
    reconstruct = _blocking(AsyncModel.reconstruct)
    upsert = _blocking(AsyncModel.upsert)
    delete_documents = _blocking(AsyncModel.delete_documents)
    get_documents = _blocking(AsyncModel.get_documents)
    documents = _iterating(AsyncModel.documents)
    refit = _blocking(AsyncModel.refit)
    start_refit = _blocking(AsyncModel.start_refit)
    evaluate = _blocking(AsyncModel.evaluate)
    compare = _blocking(AsyncModel.compare)
    plot = _blocking(AsyncModel.plot)
    activate = _blocking(AsyncModel.activate)
    delete_version = _blocking(AsyncModel.delete_version)
    expire = _blocking(AsyncModel.expire)
    export = _blocking(AsyncModel.export)


def _giving_model(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, AsyncModel]],
) -> Callable[Concatenate[Any, P], Model]:
    @functools.wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Model:
        return Model(run_now(method(self._inner, *args, **kwargs)))

    return call


class Client(Connected):
    """A connection to a lowdim server. Threads may share it."""

    _waiter = Blocking

    @property
    def _inner(self) -> AsyncClient:
        inner = AsyncClient.__new__(AsyncClient)
        inner._connection = self._connection
        return inner

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the arguments, a `token` among them, but nothing from the environment."""
        made = self._connection
        options = asdict(made.endpoint)
        options |= {"timeout": made.timeout, "retry_for": made.retry_for, "progress": made.progress}
        return functools.partial(Client, **options), ()

    def close(self) -> None:
        self._connection.close()

    def model(self, id: str) -> Model:
        """Returns a handle to the model. Nothing is sent until it is used."""
        return Model(self._inner.model(id))

    create = _giving_model(AsyncClient.create)
    fit = _giving_model(AsyncClient.fit)
    start_fit = _blocking(AsyncClient.start_fit)
    wait = _blocking(AsyncClient.wait)
    watch = _iterating(AsyncClient.watch)
    job = _blocking(AsyncClient.job)
    cancel = _blocking(AsyncClient.cancel)
    jobs = _blocking(AsyncClient.jobs)
    models = _blocking(AsyncClient.models)
    delete_model = _blocking(AsyncClient.delete_model)
    import_model = _giving_model(AsyncClient.import_model)
