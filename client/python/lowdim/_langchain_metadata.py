"""LangChain's metadata, which may hold anything, as values that the server's filters can test.

A date or a path is stored as its string, and a dict as a key for each of its items, such as
`author.name`. The original is kept as JSON beside them. What has no such form, as a list of numbers
has not, is named in the document, so that a filter which would pass it by can be refused.
"""

import datetime
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lowdim._blocking import Model
from lowdim._filters import FilterLike, as_filter
from lowdim._values import as_value, is_missing, read_metadata
from lowdim._waiting import run_now
from lowdim.errors import InvalidArgumentError
from lowdim.v1.documents_pb2 import ListDocumentsRequest
from lowdim.v1.filter_pb2 import Filter

_TEXT, _ORIGINALS, _DERIVED, _UNTESTABLE = (
    f"lowdim.{name}" for name in ("text", "originals", "derived", "untestable")
)
_FIRST_JSON = "lowdim.json"  # Documents of release 0.1 keep here what no filter can see.
_OURS = {_TEXT, _ORIGINALS, _DERIVED, _UNTESTABLE, _FIRST_JSON}


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        return as_value(value, "a date").string_value
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _as_json(value: object) -> object:
    return _from_numpy(value) if isinstance(value, np.generic | np.ndarray) else str(value)


def _is_plain(value: object) -> bool:
    match value:
        case int():
            return -(2**63) <= value < 2**63
        case float():
            return bool(np.isfinite(value))
        case list():
            return all(isinstance(item, str) for item in value)
    return isinstance(value, str)


def _flattened(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yields keys and values, with None for what no filter can test. Missing values are skipped."""
    value = _from_numpy(value)
    if isinstance(value, tuple | set):
        value = list(value)
    if isinstance(value, Mapping):
        yield key, None
        for name, item in value.items():
            yield from _flattened(f"{key}.{name}", item)
    elif is_missing(value):
        return
    elif _is_plain(value) or isinstance(value, datetime.date | os.PathLike):
        yield key, value
    else:
        yield key, None
        for item in value if isinstance(value, list) else ():
            yield from ((inner, None) for inner, _ in _flattened(key, item))


def to_stored(metadata: Mapping[str, Any], text: str | None = None) -> dict[str, Any]:
    """`text` is given only for a model of vectors, which has no other place for it."""
    metadata = {key: _from_numpy(value) for key, value in metadata.items()}
    stored = {
        key: value for key, value in metadata.items() if _is_plain(value) and key not in _OURS
    }
    originals = {key: value for key, value in metadata.items() if key not in stored}
    derived, untestable = [], set()
    for name, original in originals.items():
        for key, value in _flattened(str(name), original):
            if value is None or key in stored or key in _OURS:
                untestable.add(key)
            else:
                stored[key] = value
                derived.append(key)
    if originals:
        stored[_ORIGINALS] = json.dumps(originals, default=_as_json)
    lists = {_DERIVED: derived, _UNTESTABLE: sorted(untestable)}
    stored |= {key: keys for key, keys in lists.items() if keys}
    return stored if text is None else stored | {_TEXT: text}


def from_stored(stored: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Returns the text and the metadata that `to_stored` was given."""
    hidden = _OURS.union(stored.get(_DERIVED, ()))
    metadata = {key: value for key, value in stored.items() if key not in hidden}
    originals = stored.get(_ORIGINALS) or stored.get(_FIRST_JSON, "{}")
    return stored.get(_TEXT, ""), metadata | json.loads(originals)


def _tested_keys(filter: Filter) -> Iterator[str]:
    test = getattr(filter, filter.WhichOneof("kind") or "all_of")
    for part in getattr(test, "filters", ()):
        yield from _tested_keys(part)
    if getattr(test, "field", "").startswith("metadata."):
        yield test.field.removeprefix("metadata.")


def _listed(model: Model, filter: FilterLike, page_size: int) -> Iterator[dict[str, Any]]:
    """Yields the metadata of the documents that pass, with no warning if none has the key."""
    request = ListDocumentsRequest(model_id=model.id, filter=as_filter(filter), page_size=page_size)
    while True:
        page = run_now(model._inner._connection.call(request))
        yield from (read_metadata(document.metadata) for document in page.documents)
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def check_testable(model: Model, filter: Filter, *, deleting: bool) -> None:
    """Refuses a filter that would take a document's value for a missing one."""
    keys = set(_tested_keys(filter))
    found = next(_listed(model, {_UNTESTABLE: {"$in": keys}}, 1), None)
    unseen = keys.intersection(found[_UNTESTABLE] if found else ())
    for old in _listed(model, {_FIRST_JSON: {"$gte": ""}}, 1000) if deleting else ():
        for name, value in json.loads(old[_FIRST_JSON]).items():
            unseen |= keys.intersection(key for key, _ in _flattened(name, value))
    if unseen:
        raise InvalidArgumentError(
            f"some documents have a value for {min(unseen)!r} that no filter can test; store it as "
            "a string, a number, a boolean, a date, a path or a list of strings"
        )
