"""Inputs together with their IDs, labels and metadata."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from itertools import chain, islice
from typing import Any, Literal, TypeAlias

import numpy as np

from lowdim import _frames
from lowdim._chunks import CHUNK_ROWS, Chunk, join
from lowdim._features import Columns
from lowdim._inputs import (
    Inputs,
    Markup,
    Record,
    count_rows,
    describe,
    describe_text,
    is_single,
    read_blocks,
)
from lowdim._tables import as_rows, as_vectors
from lowdim._values import is_a, is_number
from lowdim.errors import InvalidArgumentError
from lowdim.v1 import records_pb2

# A value for each row, or the name of a frame's column.
Column: TypeAlias = Iterable[Any] | str | None
# A vector for each text.
Vectors: TypeAlias = Iterable[Any] | None

_END = object()


class _Names(tuple[str, ...]):
    """The columns of a frame that are metadata."""


class Rows:
    """The rows of one call. The constructor peeks at a generator to see if it yields frames.

    `index` says which indexes of frames give IDs. An unnamed one of integers may be a mere count,
    which would name other documents in each upsert and in each frame of a generator.
    """

    def __init__(
        self,
        inputs: Inputs,
        ids: Column = None,
        labels: Column = None,
        metadata: Column = None,
        *,
        metadata_columns: Iterable[str] | None = None,
        index: Literal["none", "meaningful", "any"] = "none",
        vectors: Vectors = None,
        markup: Markup | None = None,
    ) -> None:
        if metadata_columns is not None:
            if metadata is not None:
                raise InvalidArgumentError("pass metadata or metadata_columns, not both")
            metadata = _Names(as_names(metadata_columns))
        self._given = {"ids": ids, "labels": labels, "metadata": metadata}
        self._vectors, self._markup = vectors, markup
        self._index = index
        self._keeps_metadata = index == "meaningful"  # The rows are then those of an upsert.
        self.can_repeat = all(map(_can_repeat, [inputs, ids, labels, metadata, vectors]))
        self._inputs, first = _peek(inputs)
        self._whole_frame = _frames.as_frame(inputs)
        self._first_frame: Any = (
            _frame_of(first) if self._whole_frame is None else self._whole_frame
        )
        self.has_frames = self._first_frame is not None
        self.model_columns = Columns()  # They pick and order a frame's columns.
        for what in ("ids", "labels"):  # Such a column must not stay among the features too.
            if name := _frames.name_of_column(self._whole_frame, self._given[what]):
                self._given[what] = name
        if self._whole_frame is not None:
            self.count: int | None = len(self._whole_frame)
        else:
            self.count = None if self.has_frames else count_rows(inputs)

    def column_of(self, what: Literal["ids", "labels"]) -> str:
        given = self._given[what]
        return given if isinstance(given, str) else ""

    def follow(self, model: Columns) -> None:
        """Reads frames by the model's columns. Documents and scored queries find its labels too."""
        self.model_columns = model
        if self._index == "none":
            return
        for what, name in [("labels", model.label), ("ids", model.id)]:
            if self._given[what] is None and name and name in self._first_frame.names:
                self._given[what] = name

    def first_columns(self) -> _frames.Frame:
        """Returns the columns that a new model is sent, as the first frame has them."""
        return self._features(self._first_frame) if self.has_frames else _frames.Frame([], [], 0)

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        given, inputs, frame = dict(self._given), self._inputs, self._whole_frame
        index = _frames.row_index(inputs)
        for what, column in given.items():
            _frames.check_same_order(index, column, what)
        if given["ids"] is None and self._index != "none":
            given["ids"] = _frames.index_ids(index, unnamed_integers=self._index == "any")
        if frame is not None:
            features = self._features(frame)
            inputs = as_rows(features) if self.model_columns.takes_rows else as_vectors(features)
        elif self.has_frames:
            inputs = map(self._read_frame, inputs)
            given = {what: given[what] for what in given if not _names_in(given[what])}
        columns = {what: _as_column(column, what, frame) for what, column in given.items()}
        _frames.check_same_order(index, self._vectors, "vectors")
        columns["vectors"] = _as_vectors(self._vectors)
        self._check_lengths(columns)
        values = {what: iter(column) for what, column in columns.items() if column is not None}
        return _described_chunks(read_blocks(inputs), values, self._markup, max_rows)

    def _features(self, frame: _frames.Frame) -> _frames.Frame:
        taken = [name for given in self._given.values() for name in _names_in(given)]
        chosen = self.model_columns.choose(frame, taken, with_metadata=self._keeps_metadata)
        if chosen.rows and not chosen.names:
            raise InvalidArgumentError("the input has no columns")
        return chosen

    def _read_frame(self, item: Any) -> Any:
        """Reads one frame of several, with the IDs, labels and metadata that it holds itself."""
        if isinstance(item, Record):
            return dataclasses.replace(item, input=self._read_frame(item.input))
        frame = _frames.as_frame(item)
        if frame is None or set(frame.names) != set(self._first_frame.names):
            raise InvalidArgumentError("a later item has other columns than the first frame")
        named = [given if _names_in(given) else None for given in self._given.values()]
        uses_index = self._index != "none" and self._given["ids"] is None
        part = Rows(item, *named, index="meaningful" if uses_index else "none")
        part.model_columns, part._keeps_metadata = self.model_columns, self._keeps_metadata
        return join(list(part.chunks()))

    def _check_lengths(self, columns: dict[str, Any]) -> None:
        """Refuses a column of the wrong length before anything is written, if both are known."""
        for what, given in columns.items():
            if self.count is not None and isinstance(given, Sized) and len(given) != self.count:
                raise InvalidArgumentError(f"{what} has {len(given)} values for {self.count} rows")


def as_names(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given))


def _names_in(given: object) -> Sequence[str]:
    return [given] if isinstance(given, str) else given if isinstance(given, _Names) else ()


def _can_repeat(part: object) -> bool:
    """Says if it can be read twice. A length is no proof, as a wrapped generator may have one."""
    return part is None or is_single(part) or isinstance(part, Sequence) or hasattr(part, "shape")


def _peek(inputs: Inputs) -> tuple[Inputs, Any]:
    """Returns the inputs, still whole, and their first item if they are a list or a generator."""
    if is_single(inputs):
        return [inputs], inputs
    if isinstance(inputs, Sequence):
        return inputs, next(iter(inputs), None)
    whole = hasattr(inputs, "shape") or hasattr(inputs, "__array__")
    if whole or isinstance(inputs, Mapping | Set) or not isinstance(inputs, Iterable):
        return inputs, None
    rest = iter(inputs)
    head = list(islice(rest, 1))
    return chain(head, rest), next(iter(head), None)


def _frame_of(item: Any) -> _frames.Frame | None:
    return _frames.as_frame(item.input if isinstance(item, Record) else item)


def _described_chunks(
    blocks: Iterator[Chunk], columns: dict[str, Iterator[Any]], markup: Markup | None, max_rows: int
) -> Iterator[Chunk]:
    row = 0
    for block in blocks:
        block.first_row = row
        row += len(block)
        for chunk in block.cut(max_rows):
            if columns or markup:
                _describe_rows(chunk, columns, markup)
                yield from chunk.cut(max_rows)  # Metadata may outweigh the inputs.
            else:
                yield chunk
    for what, rest in columns.items():
        if next(rest, _END) is not _END:
            raise InvalidArgumentError(f"{what} has more values than the {row} rows")


def _as_column(given: Any, what: str, frame: _frames.Frame | None) -> Any:
    if isinstance(given, str | _Names):
        if frame is None:
            raise InvalidArgumentError(
                f"{what} is a string or names columns, and the input is no frame; give a value for "
                "each row"
            )
        names = list(_names_in(given))
        columns = [frame.column(name, what) for name in names]
        return _frames.Frame(names, columns, len(frame)) if what == "metadata" else columns[0]
    if given is None:
        return None
    shape = getattr(given, "shape", ())
    table = _frames.as_frame(given) if len(shape) == 2 else None
    if table is not None and what == "metadata":
        return table
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise InvalidArgumentError(f"{what} has shape {shape}; it must have one axis")
        return np.asarray(given)[:, 0] if table is None else table.columns[0]
    if _frames.is_arrow_column(given) or (shape and not is_a(given, "pandas", "Series")):
        return _frames.as_array(given)
    if isinstance(given, Mapping | Set | bytes) or not isinstance(given, Iterable):
        raise InvalidArgumentError(f"{what} must be a list or an array, with a value for each row")
    return given


def _as_vectors(given: Any) -> Any:
    """One vector stands for a list of one."""
    if hasattr(given, "__array__"):
        given = np.asarray(given)
    is_one = isinstance(given, Sequence | np.ndarray) and len(given) > 0 and is_number(given[0])
    return [given] if is_one else given


def _describe_rows(chunk: Chunk, columns: dict[str, Iterator[Any]], markup: Markup | None) -> None:
    chunk.records = chunk.records or [records_pb2.Record() for _ in range(len(chunk))]
    for row, record in enumerate(chunk.records, chunk.first_row):
        values = {what: next(rest, _END) for what, rest in columns.items()}
        for what, value in values.items():
            if value is _END:
                raise InvalidArgumentError(f"{what} has only {row} values, and there are more rows")
        describe(record, row, values.get("ids"), values.get("labels"), values.get("metadata"))
        describe_text(record, row, values.get("vectors"), markup)
