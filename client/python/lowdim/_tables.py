"""Turns the columns of a frame into what is sent: a matrix of numbers, and the other cells."""

import datetime
import decimal
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from google.protobuf.struct_pb2 import Struct
from numpy.typing import NDArray

from lowdim._chunks import CHUNK_ROWS, PAIR, Chunk, as_sent
from lowdim._frames import Frame
from lowdim._values import as_value, is_a, is_missing, is_number
from lowdim.errors import InvalidArgumentError
from lowdim.v1.records_pb2 import Record


def as_numbers(column: Any) -> NDArray[Any] | None:
    """Returns the column with NaN for its gaps, or None unless it holds only numbers.

    A duration is its seconds. A column that pandas knows as categories holds no numbers.
    """
    if column.ndim != 1 or is_categorical(column):
        return None
    if column.dtype.kind in "biuf":
        has_gaps = getattr(column, "hasnans", False)
        values = column.to_numpy(float, na_value=np.nan) if has_gaps else np.asarray(column)
        return as_sent(values) if values.dtype.kind in "iu" else values
    if column.dtype.kind == "m":
        seconds: NDArray[Any] = np.asarray(column, "m8[ns]") / np.timedelta64(1, "s")
        return seconds
    if not all(
        is_number(one) or isinstance(one, decimal.Decimal) or is_missing(one) for one in column
    ):
        return None
    return np.array([np.nan if is_missing(one) else one for one in column], float)


def is_categorical(column: Any) -> bool:
    return is_a(column.dtype, "pandas", "CategoricalDtype")


def as_vectors(features: Frame) -> Chunk:
    """Is for a model that knows no columns of its own, and so takes only numbers."""
    columns = list(map(as_numbers, features.columns))
    for name, given, numbers in zip(features.names, features.columns, columns, strict=True):
        if numbers is None:
            raise InvalidArgumentError(
                f"column {name!r} is {given.dtype}, and this model takes numbers; drop it, or if "
                f"it holds the texts or the vectors pass frame[{name!r}]"
            )
    return Chunk(_stacked([one for one in columns if one is not None], features.rows), gaps=True)


def as_rows(frame: Frame) -> Iterator[Chunk]:
    """Yields the frame as rows of a table, a block at a time."""
    numbers: dict[str, NDArray[Any]] = {}
    others: dict[str, Any] = {}
    for name, column in zip(frame.names, frame.columns, strict=True):
        if (values := as_numbers(column)) is not None:
            numbers[name] = values
        else:
            others[name] = column.array if is_a(column, "pandas", "Series") else column
    for begin in range(0, frame.rows, 16 * CHUNK_ROWS):
        block = slice(begin, min(frame.rows, begin + 16 * CHUNK_ROWS))
        chunk = Chunk(names=tuple(numbers), is_table=True)
        if numbers:
            chunk.vectors = _stacked([one[block] for one in numbers.values()], block.stop - begin)
        # Messages merge when their bytes are joined, so each distinct cell is encoded only once.
        for cells in zip(*(_encoded(name, others[name][block]) for name in others), strict=True):
            chunk.records.append(Record.FromString(b"".join(cells)))
        yield chunk


def _stacked(columns: list[NDArray[Any]], rows: int) -> NDArray[Any]:
    """A column of 64-bit integers stays whole beside columns of floats."""
    if rows and not columns:
        raise InvalidArgumentError("the input has no columns")
    kind = PAIR if any(column.dtype == PAIR for column in columns) else np.dtype(float)
    values = np.empty((rows, len(columns)), kind, order="F")
    for place, column in enumerate(columns):
        values[:, place] = column
    return values


def _encoded(name: str, cells: Any) -> Iterator[bytes]:
    known: dict[Hashable, bytes] = {}
    for cell in cells:
        if isinstance(cell, str) and cell in known:
            yield known[cell]
            continue
        row = Struct()
        try:
            row[name] = _plain(cell, name)
        except UnicodeError:
            raise InvalidArgumentError(f"column {name!r} has text that is not Unicode") from None
        encoded = Record(row=row).SerializeToString()
        if isinstance(cell, str):
            known[cell] = encoded
        yield encoded


def _plain(cell: Any, name: str) -> str | float | bool | list[str] | None:
    if isinstance(cell, list | tuple | np.ndarray) and all(isinstance(one, str) for one in cell):
        return list(map(str, cell))
    if isinstance(cell, list | tuple | np.ndarray | dict | set | bytes):
        raise InvalidArgumentError(
            f"column {name!r} has a {type(cell).__name__}; drop it, or if it holds the vectors or "
            f"the images pass frame[{name!r}]"
        )
    if is_missing(cell):
        return None
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if isinstance(cell, datetime.time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, datetime.date | np.datetime64):
        return as_value(cell, name).string_value
    return float(cell) if is_number(cell) or isinstance(cell, decimal.Decimal) else str(cell)
