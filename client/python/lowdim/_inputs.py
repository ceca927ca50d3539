"""Turns any input that a user may pass into chunks of rows."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lowdim._chunks import CHUNK_BYTES, CHUNK_ROWS, Chunk, join
from lowdim._values import as_metadata, as_name, is_a, is_number
from lowdim.errors import InvalidArgumentError
from lowdim.v1 import records_pb2

# An array, a sparse matrix, a frame, a text, a Path, an image's bytes, or an iterable of those.
Inputs: TypeAlias = Any
Markup: TypeAlias = Literal["html", "markdown", "none"]

_MARKUPS = {
    "html": records_pb2.MARKUP_HTML,
    "markdown": records_pb2.MARKUP_MARKDOWN,
    "none": records_pb2.MARKUP_UNSPECIFIED,
}
_MARKUP_OF_FILES: dict[str, Markup] = {
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".md", ".markdown", ".mdx"], "markdown"),
    **dict.fromkeys([".txt", ".rst"], "none"),
}


@dataclass(frozen=True)
class Record:
    """One input with what to remember about it, for a generator to yield."""

    input: Any
    id: str | int | None = None
    label: str | int | None = None
    metadata: Mapping[str, Any] | None = None
    vector: ArrayLike | None = None  # This is a text's own.
    markup: Markup | None = None


def is_sparse(value: object) -> bool:
    return is_a(value, "scipy.sparse", "spmatrix") or is_a(value, "scipy.sparse", "sparray")


def is_single(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike | Record)


def count_rows(inputs: Inputs) -> int | None:
    """Returns the number of rows, or None if they would have to be read to be counted."""
    if len(getattr(inputs, "shape", ())) > 1:
        return int(inputs.shape[0])
    listed = isinstance(inputs, Sequence | np.ndarray) or is_a(inputs, "pandas", "Series")
    if is_single(inputs) or not listed:
        return None
    first = next(iter(inputs), 0)
    return None if is_number(first) or is_sparse(first) else len(inputs)


def read_blocks(inputs: Inputs) -> Iterator[Chunk]:
    """Yields the rows in order, in blocks of any size."""
    if isinstance(inputs, Chunk):
        return iter([inputs])
    if is_sparse(inputs):
        return _sparse_blocks(inputs)
    if isinstance(inputs, Mapping | Set) or not isinstance(inputs, Iterable):
        raise InvalidArgumentError(
            f"the input is a {type(inputs).__name__}; it must be an array, a sparse matrix, a "
            "frame, a row as a dict, a text, an image's Path or bytes, or a list or a generator of "
            "those"
        )
    if hasattr(inputs, "__array__"):
        inputs = inputs if np.ma.isMaskedArray(inputs) else np.asarray(inputs)
        if inputs.ndim != 1 or inputs.dtype.kind not in "OSTU":
            return iter([Chunk(_as_rows(inputs))])
    listed = isinstance(inputs, Sequence | np.ndarray) and len(inputs) and is_number(inputs[0])
    if listed and not any(isinstance(item, str) for item in inputs):  # A missing text is NaN.
        return iter([Chunk(_as_rows(inputs))])
    return _gather(inputs)


def _as_numbers(values: Any, what: str) -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise InvalidArgumentError(f"{what} has masked values")
    try:
        array = np.asarray(values)
        if array.dtype == object and not any(isinstance(value, str) for value in array.flat):
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{what} is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise InvalidArgumentError(
            f"{what} is {array.dtype} of shape {array.shape}; it must be an array of real numbers"
        )
    return array


def _as_rows(values: Any, what: str = "the input") -> NDArray[Any]:
    """One axis is one row, and axes after the second are flattened into the row."""
    array = np.atleast_2d(_as_numbers(values, what))
    if len(array) and not array.size:
        raise InvalidArgumentError(f"{what} has no columns")
    return array.reshape(len(array), int(np.prod(array.shape[1:])))


def _sparse_blocks(matrix: Any) -> Iterator[Chunk]:
    matrix = (matrix.reshape(1, -1) if matrix.ndim == 1 else matrix).tocsr()
    for begin in range(0, matrix.shape[0], CHUNK_ROWS):
        rows = matrix[begin : begin + CHUNK_ROWS].copy()
        rows.sum_duplicates()
        indices, values = rows.indices.tolist(), _as_numbers(rows.data, "the input").astype(float)
        vectors = (
            records_pb2.SparseVector(
                indices=indices[a:b], values=values[a:b].tolist(), size=matrix.shape[1]
            )
            for a, b in pairwise(rows.indptr.tolist())
        )
        yield Chunk(records=[records_pb2.Record(sparse=vector) for vector in vectors])


def _read_file(path: Path) -> records_pb2.Record:
    if path.is_dir():
        raise InvalidArgumentError(f"{path} is a folder; pass its files, as rglob finds them")
    markup = _MARKUP_OF_FILES.get(path.suffix.lower())
    if markup is None:
        return records_pb2.Record(id=str(path), image=path.read_bytes())
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidArgumentError(f"{path} is not UTF-8; decode it, and pass its text") from None
    return records_pb2.Record(id=str(path), text=text, markup=_MARKUPS[markup])


def _read_item(item: Any, row: int) -> Chunk:
    if isinstance(item, Chunk):
        return item
    if isinstance(item, Record):
        chunk = _read_item(item.input, row)
        if len(chunk) != 1:
            raise InvalidArgumentError(f"the Record at row {row} holds {len(chunk)} rows, not one")
        chunk.records = chunk.records or [records_pb2.Record()]
        describe(chunk.records[0], row, item.id, item.label, item.metadata)
        describe_text(chunk.records[0], row, item.vector, item.markup)
        return chunk
    if isinstance(item, str):
        try:
            return Chunk(records=[records_pb2.Record(text=item)])
        except ValueError:
            raise InvalidArgumentError(f"the text at row {row} is not valid Unicode") from None
    if isinstance(item, bytes):
        return Chunk(records=[records_pb2.Record(image=item)])
    if isinstance(item, os.PathLike):
        return Chunk(records=[_read_file(Path(item))])
    if is_sparse(item):
        return Chunk(records=[*chain.from_iterable(c.records for c in _sparse_blocks(item))])
    if item is None or is_number(item):
        raise InvalidArgumentError(f"row {row} is {item!r}; it must be a vector, text or image")
    if is_a(item, "PIL.Image", "Image"):
        raise InvalidArgumentError(f"row {row} is a PIL image; pass its file's Path or bytes")
    # A generator may fill the same array again, so its values are copied.
    return Chunk(_as_rows(item, f"row {row}").copy())


def _gather(items: Iterable[Any]) -> Iterator[Chunk]:
    """Joins items into blocks, and holds little more than one message at a time."""
    held: list[Chunk] = []
    row = size = first_row = 0
    shape: tuple[int, ...] | None = None
    for item in items:
        chunk = _read_item(item, row)
        if not len(chunk):
            continue
        listed_batch = chunk.vectors is not None and len(chunk) > 1 and isinstance(items, Sequence)
        if listed_batch or getattr(item, "ndim", 0) > 2:
            raise InvalidArgumentError(
                f"the item at row {row} has several axes, so it may be one input or a batch; "
                "flatten each input, or join the items with np.stack or np.concatenate"
            )
        if held and chunk.names != held[0].names:  # A column may hold numbers in one frame only.
            yield join(held)
            held, size, first_row, shape = [], 0, row, None
        found = () if chunk.vectors is None else chunk.vectors.shape[1:]
        shape = found if shape is None else shape
        if found != shape:
            kinds = [f"a vector of {kind[0]}" if kind else "no vector" for kind in (found, shape)]
            raise InvalidArgumentError(f"row {row} is {kinds[0]}, and the first row is {kinds[1]}")
        held.append(chunk)
        row += len(chunk)
        size += sum(record.ByteSize() for record in chunk.records)
        size += 0 if chunk.vectors is None else chunk.vectors.nbytes
        if size >= 4 * CHUNK_BYTES or row - first_row >= CHUNK_ROWS:
            yield join(held)
            held, size, first_row = [], 0, row
    if held:
        yield join(held)


def describe_text(record: records_pb2.Record, row: int, vector: object, markup: object) -> None:
    """Sets a text's own vector and its markup, skipping either that is None."""
    if vector is None and markup is None:
        return
    if not record.HasField("text"):
        raise InvalidArgumentError(f"row {row} is no text, so it takes no vector or markup")
    if vector is not None:
        values = _as_numbers(vector, f"the vector of row {row}")
        if values.ndim != 1 or not values.size:
            raise InvalidArgumentError(f"the vector of row {row} has shape {values.shape}")
        record.vector[:] = values.astype(float).tolist()
    if markup is not None:
        if markup not in _MARKUPS:
            raise InvalidArgumentError(f"markup is {markup!r}; it must be html, markdown or none")
        record.markup = _MARKUPS[markup]


def describe(
    record: records_pb2.Record, row: int, id: object, label: object, metadata: object
) -> None:
    """Sets the record's ID, label and metadata, skipping any that is None."""
    if id is not None:
        record.id = as_name(id, f"the ID of row {row}")
    if label is not None:
        record.label = as_name(label, f"the label of row {row}")
    if metadata is not None:
        for key, value in as_metadata(metadata, row).items():
            record.metadata[key].CopyFrom(value)
