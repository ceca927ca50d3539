"""An exception for each status that the server gives, and the warnings."""

import inspect
import warnings

from grpc import StatusCode

from lowdim.v1 import errors_pb2


class LowdimError(Exception):
    """A refusal or a failure. `request_id` finds the call in the server's log.

    The other attributes are the server's details, where it gave them. `reason` is a word such as
    "OVERLOADED", `field` and `row` say what in the request is at fault, and `retry_delay` is the
    number of seconds after which a call that had no effect may be sent again.
    """

    code = StatusCode.UNKNOWN
    request_id: str | None = None
    reason: str | None = None
    field: str | None = None
    row: int | None = None
    retry_delay: float | None = None


class InvalidArgumentError(LowdimError, ValueError):
    """The data or a setting is at fault."""

    code = StatusCode.INVALID_ARGUMENT


class NotFoundError(LowdimError, LookupError):
    """There is no such model, version or job."""

    code = StatusCode.NOT_FOUND


class AlreadyExistsError(LowdimError):
    """The model's ID is taken."""

    code = StatusCode.ALREADY_EXISTS


class FailedPreconditionError(LowdimError):
    """The model is not in a state to do this."""

    code = StatusCode.FAILED_PRECONDITION


class ResourceExhaustedError(LowdimError):
    """A size or the load is past the server's limit, or its disk is full."""

    code = StatusCode.RESOURCE_EXHAUSTED


class UnauthenticatedError(LowdimError):
    """The token is missing or wrong."""

    code = StatusCode.UNAUTHENTICATED


class PermissionDeniedError(LowdimError):
    """The token is read-only, or for other models."""

    code = StatusCode.PERMISSION_DENIED


class UnavailableError(LowdimError, ConnectionError):
    """The server cannot be reached, or is not serving."""

    code = StatusCode.UNAVAILABLE


class DeadlineExceededError(LowdimError, TimeoutError):
    """A call took longer than the client's `timeout`."""

    code = StatusCode.DEADLINE_EXCEEDED


class AbortedError(LowdimError):
    """The model changed midway, or the server kept dying during a job."""

    code = StatusCode.ABORTED


class CancelledError(LowdimError):
    """The job was cancelled."""

    code = StatusCode.CANCELLED


class DataLossError(LowdimError):
    """A model's file is damaged."""

    code = StatusCode.DATA_LOSS


class FitWarning(UserWarning):
    """A job's report says that the map may be poor, or that a figure needs care."""


class NoFeatureWarning(UserWarning):
    """A fit made metadata of a column, such as a row counter or one of names."""


class StaleWarning(UserWarning):
    """The server's store did not answer: a reply may miss newer writes, or an erasure is due."""


class UnknownKeyWarning(UserWarning):
    """A filter tests a key of metadata that no document has, so it may be misspelt."""


class NoAnswerWarning(UserWarning):
    """Some rows have no place in the map, such as a text with no known word."""


_BY_NUMBER = {kind.code.value[0]: kind for kind in LowdimError.__subclasses__()}
# The server names the API's fields, and this user wrote keywords.
_IN_OUR_TERMS = {
    "ask to replace it": "pass replace=True",
    "every document, set all": "every document, pass all=True",
    "set discard_documents": "pass discard_documents=True",
    "packed.data has": "the input has",
    "packed holds vector inputs": "the input is dense vectors",
    "packed.columns": "the input's number of columns",
    "in the header `authorization: Bearer TOKEN`": "as `token` or in LOWDIM_TOKEN",
}


def _error_for(number: int, message: str, details: bytes = b"") -> LowdimError:
    for theirs, ours in _IN_OUR_TERMS.items():
        message = message.replace(theirs, ours)
    error = _BY_NUMBER.get(number, LowdimError)(message)
    error.code = next(code for code in StatusCode if code.value[0] == number)
    for detail in errors_pb2.RpcStatus.FromString(details).details:
        match detail.type_url.removeprefix("type.googleapis.com/google.rpc."):
            case "ErrorInfo":
                info = errors_pb2.ErrorInfo.FromString(detail.value)
                error.reason = info.reason
                error.row = int(info.metadata["row"]) if "row" in info.metadata else None
            case "BadRequest":
                error.field = (
                    errors_pb2.BadRequest.FromString(detail.value).field_violations[0].field
                )
            case "RetryInfo":
                delay = errors_pb2.RetryInfo.FromString(detail.value).retry_delay
                error.retry_delay = delay.ToTimedelta().total_seconds()
    return error


def _warn(warning: Warning) -> None:
    """Points at the caller's own line, however deep in this package it is raised."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
