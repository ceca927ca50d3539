"""Inputs together with their IDs, labels and metadata."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from typing import Any, TypeAlias

import numpy as np

from lowdim import _frames
from lowdim._chunks import CHUNK_ROWS, Chunk
from lowdim._inputs import Inputs, count_rows, describe, is_sparse, read_blocks
from lowdim._values import is_a
from lowdim.errors import InvalidArgumentError
from lowdim.v1 import records_pb2

# A value for each row, or the name of a frame's column.
Column: TypeAlias = Iterable[Any] | str | None

_END = object()


class Rows:
    """`stored` rows become documents. `model_columns` picks and orders a frame's columns."""

    def __init__(
        self,
        inputs: Inputs,
        ids: Column = None,
        labels: Column = None,
        metadata: Column = None,
        *,
        stored: bool = False,
        model_columns: Sequence[str] = (),
    ) -> None:
        frame = _frames.as_frame(inputs)
        if ids is None and stored:
            ids = _frames.index_ids(inputs if frame is None else frame)
        given = {"ids": ids, "labels": labels, "metadata": metadata}
        self._columns = {what: _as_column(column, what, frame) for what, column in given.items()}
        self.column_names: list[str] = []
        if frame is not None:
            taken = [name for name in given.values() if isinstance(name, str)]
            frame = _frames.features(frame, taken, model_columns)
            self.column_names = _frames.column_names(frame)
            inputs = frame.to_numpy(np.float64, na_value=np.nan)
        self._inputs = inputs
        self.count = count_rows(inputs)

    def can_repeat(self) -> bool:
        parts = [self._inputs, *self._columns.values()]
        return all(part is None or isinstance(part, Sized) or is_sparse(part) for part in parts)

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        self._check_lengths()
        columns = {what: _each(given) for what, given in self._columns.items() if given is not None}
        row = 0
        for block in read_blocks(self._inputs):
            block.first_row = row
            row += len(block)
            for chunk in block.cut(max_rows):
                if columns:
                    _describe_rows(chunk, columns)
                    yield from chunk.cut(max_rows)  # Metadata may outweigh the inputs.
                else:
                    yield chunk
        for what, rest in columns.items():
            if next(rest, _END) is not _END:
                raise InvalidArgumentError(f"{what} has more values than the {row} rows")

    def _check_lengths(self) -> None:
        """Where it can be known before anything is written."""
        for what, given in self._columns.items():
            if self.count is not None and isinstance(given, Sized) and len(given) != self.count:
                raise InvalidArgumentError(f"{what} has {len(given)} values for {self.count} rows")


def _as_column(given: Any, what: str, frame: Any | None) -> Any:
    if isinstance(given, str):
        given = _frames.column(frame, given, what)
        return given.to_frame() if what == "metadata" else given
    if given is None or (what == "metadata" and is_a(given, "pandas", "DataFrame")):
        return given
    if isinstance(given, Mapping | Set | bytes) or not isinstance(given, Iterable):
        raise InvalidArgumentError(f"{what} must be a list or an array, with a value for each row")
    if len(shape := getattr(given, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise InvalidArgumentError(f"{what} has shape {shape}; it must have one axis")
        return np.asarray(given)[:, 0]
    return given if is_a(given, "pandas", "Series") or not shape else np.asarray(given)


def _each(given: Any) -> Iterator[Any]:
    return _frames.row_dicts(given) if is_a(given, "pandas", "DataFrame") else iter(given)


def _describe_rows(chunk: Chunk, columns: dict[str, Iterator[Any]]) -> None:
    chunk.records = chunk.records or [records_pb2.Record() for _ in range(len(chunk))]
    for row, record in enumerate(chunk.records, chunk.first_row):
        values = {what: next(rest, _END) for what, rest in columns.items()}
        for what, value in values.items():
            if value is _END:
                raise InvalidArgumentError(f"{what} has only {row} values, and there are more rows")
        describe(record, row, values.get("ids"), values.get("labels"), values.get("metadata"))
