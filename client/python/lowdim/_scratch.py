"""Models that last only as long as a Python object, for the estimators."""

import atexit
import contextlib
import functools
import io
import os
import uuid
import weakref
from collections import deque
from typing import Any, Self

from lowdim._blocking import Client, Model
from lowdim._local import shared_local
from lowdim.errors import LowdimError

# The garbage collector may run inside gRPC, so it only leaves a note here.
_abandoned: deque[tuple[Client, str]] = deque()


@functools.cache
def _default_client(address: str | None, process: int) -> Client:
    return Client(address) if address else shared_local(process)


def _sweep() -> None:
    while _abandoned:
        with contextlib.suppress(LowdimError, IndexError):
            client, model_id = _abandoned.popleft()
            client.delete_model(model_id)


def _sweep_all() -> None:
    for scratch in list(ScratchModel.alive):
        scratch.abandon()
    _sweep()


class ScratchModel:
    """A new ID, whose model is deleted after this object. A pickle holds the model itself."""

    alive: "weakref.WeakSet[ScratchModel]" = weakref.WeakSet()

    def __init__(self, given: Client | str | None, prefix: str) -> None:
        _sweep()
        self._given, self._prefix = given, prefix
        if isinstance(given, Client):
            self.client = given
        else:
            self.client = _default_client(given or os.environ.get("LOWDIM_SERVER"), os.getpid())
        self.model: Model = self.client.model(prefix + uuid.uuid4().hex)
        self.abandon = weakref.finalize(self, _abandoned.append, (self.client, self.model.id))
        self.alive.add(self)
        # Registered last, it runs before a local server is stopped.
        atexit.unregister(_sweep_all)
        atexit.register(_sweep_all)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        file = io.BytesIO()
        self.model.export(file)
        return _restore, (self._given, self._prefix, file.getvalue())


def _restore(given: Client | str | None, prefix: str, exported: bytes) -> ScratchModel:
    scratch = ScratchModel(given, prefix)
    scratch.client.import_model(scratch.model.id, io.BytesIO(exported))
    return scratch


def _forget_parents_models() -> None:
    for scratch in list(ScratchModel.alive):
        scratch.abandon.detach()
    _abandoned.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_models)
