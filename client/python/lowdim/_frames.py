"""Reads inputs, IDs, labels and metadata from a table of pandas, Polars or Arrow."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lowdim._values import is_a, is_number
from lowdim.errors import InvalidArgumentError


@dataclass(frozen=True)
class Frame:
    """A table of any library. Each column is a pandas series or a NumPy array."""

    names: list[str]
    columns: list[Any]
    rows: int

    def take(self, places: Iterable[int]) -> Self:
        places = list(places)
        return type(self)(
            [self.names[i] for i in places], [self.columns[i] for i in places], self.rows
        )

    def column(self, name: str, what: str) -> Any:
        if self.names.count(name) != 1:
            raise InvalidArgumentError(f"{what} is {name!r}, and the frame has no one such column")
        return self.columns[self.names.index(name)]

    def __len__(self) -> int:
        return self.rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rows = zip(*self.columns, strict=True) if self.columns else [()] * self.rows
        return (dict(zip(self.names, row, strict=True)) for row in rows)


def as_frame(inputs: Any) -> Frame | None:
    """Returns the inputs as a frame, or None. A dict, or a pandas series with numbers, is a row."""
    if is_a(inputs, "pandas", "Series") and _is_one_row(inputs):
        inputs = inputs.to_frame().T.infer_objects()
    if _is_row(inputs):
        inputs = [inputs]
    if isinstance(inputs, list | tuple) and inputs and all(map(_is_row, inputs)):
        names = list({name: None for row in inputs for name in row})
        cells = (np.fromiter((row.get(name) for row in inputs), object) for name in names)
        return Frame(names, list(cells), len(inputs))
    if is_a(inputs, "pandas", "DataFrame"):
        columns = [column for _, column in inputs.items()]
        return Frame(list(map(_spelled, inputs.columns)), columns, len(inputs))
    if is_a(inputs, "polars", "DataFrame"):
        return Frame(inputs.columns, list(map(as_array, inputs.get_columns())), len(inputs))
    if is_a(inputs, "pyarrow", "Table") or is_a(inputs, "pyarrow", "RecordBatch"):
        return Frame(inputs.schema.names, list(map(as_array, inputs.columns)), len(inputs))
    return None


def name_of_column(frame: Frame | None, given: Any) -> str | None:
    """Returns the name of a series of pandas or Polars, if it is that very column of the frame."""
    is_series = is_a(given, "pandas", "Series") or is_a(given, "polars", "Series")
    if frame is None or not is_series or frame.names.count(name := _spelled(given.name)) != 1:
        return None
    column = frame.column(name, "")
    if is_a(given, "pandas", "Series"):
        return name if given.equals(column) else None
    return name if np.array_equal(as_array(given), column) else None


def _is_one_row(series: Any) -> bool:
    """A column of texts may have a stray number too, but then its index is not of names."""
    values = series.dropna()
    has_names = series.dtype == object and all(isinstance(key, str) for key in series.index)
    return any(map(is_number, values if has_names else values.iloc[:1]))


def _is_row(given: object) -> bool:
    """A dict of lists may be meant as columns, so it is no row."""
    return (
        isinstance(given, Mapping)
        and all(isinstance(name, str) for name in given)
        and any(not isinstance(cell, list | tuple | np.ndarray) for cell in given.values())
    )


def as_array(column: Any) -> Any:
    """Converts a column to NumPy, with None for the nulls of Polars and Arrow.

    NumPy's own conversion would round integers to floats, and put a category in a null's place.
    """
    if is_a(column, "polars", "Series") and column.has_nulls():
        values = column.to_list()
    elif is_arrow_column(column) and column.null_count:
        values = column.to_pylist()
    else:
        return np.asarray(column)
    return np.fromiter(values, object, len(values))


def is_arrow_column(given: Any) -> bool:
    return is_a(given, "pyarrow", "Array") or is_a(given, "pyarrow", "ChunkedArray")


def _spelled(name: object) -> str:
    """The levels of a MultiIndex are joined, so that ("size", "mean") is "size.mean"."""
    parts = name if isinstance(name, tuple) else [name]
    return ".".join(filter(None, map(str, parts)))


def _index_of(given: Any) -> Any | None:
    is_indexed = is_a(given, "pandas", "DataFrame") or is_a(given, "pandas", "Series")
    return given.index if is_indexed else None


def row_index(inputs: Any) -> Any | None:
    """Returns pandas' index of the inputs' rows, or None. A series of numbers is one row."""
    if is_a(inputs, "pandas", "Series") and as_frame(inputs) is not None:
        inputs = inputs.to_frame().T
    return _index_of(inputs)


def index_ids(index: Any | None, *, unnamed_integers: bool) -> Any | None:
    """Returns the index to use as IDs, or None if it only counts the rows."""
    if index is None:
        return None
    may_count = index.dtype.kind in "iu" and index.name is None
    if may_count and (not unnamed_integers or np.array_equal(index, np.arange(len(index)))):
        return None
    if not index.is_unique:
        raise InvalidArgumentError(
            f"the index gives the IDs, and has {index[index.duplicated()][0]} twice; pass ids, or "
            "call reset_index(drop=True)"
        )
    return index


def check_same_order(index: Any | None, given: Any, what: str) -> None:
    """Refuses values that are indexed by the inputs' rows, but in another order.

    Either side may have been sorted alone, or have had its index reset, so neither order is safe.
    """
    other = _index_of(given)
    if index is None or other is None or index.equals(other) or set(index) != set(other):
        return
    raise InvalidArgumentError(
        f"{what} has the index of the inputs in another order; to match the two by index, pass "
        f"{what}.loc[inputs.index], and by position, reset the index of both"
    )
