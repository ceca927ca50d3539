"""The client of lowdim, a gRPC service for dimension reduction.

client = lowdim.Client("127.0.0.1:50051")  # Or lowdim.local(), for a server of its own.
model = client.fit("faces", X, labels=y, method="lle", dim=50, neighbors=12)
model.embed(Q), model.classify(Q), model.search(Q, top=10)
"""

from importlib.metadata import version

from lowdim._blocking import Client, Model
from lowdim._client import AsyncClient
from lowdim._inputs import Record
from lowdim._local import local
from lowdim._model import AsyncModel
from lowdim.errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    FailedPreconditionError,
    FitWarning,
    InvalidArgumentError,
    LowdimError,
    NoAnswerWarning,
    NoFeatureWarning,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    StaleWarning,
    UnauthenticatedError,
    UnavailableError,
    UnknownKeyWarning,
)
from lowdim.findings import Comparison, Estimate, Evaluation, Picture, Trial
from lowdim.results import Classification, Document, Embedding, Hit, Snippet, Upserted

__version__ = version("lowdim")
__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncModel",
    "CancelledError",
    "Classification",
    "Client",
    "Comparison",
    "DataLossError",
    "DeadlineExceededError",
    "Document",
    "Embedding",
    "Estimate",
    "Evaluation",
    "FailedPreconditionError",
    "FitWarning",
    "Hit",
    "InvalidArgumentError",
    "LowdimError",
    "Model",
    "NoAnswerWarning",
    "NoFeatureWarning",
    "NotFoundError",
    "PermissionDeniedError",
    "Picture",
    "Record",
    "ResourceExhaustedError",
    "Snippet",
    "StaleWarning",
    "Trial",
    "UnauthenticatedError",
    "UnavailableError",
    "UnknownKeyWarning",
    "Upserted",
    "local",
]
