"""Rows on their way into a message."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lowdim.errors import InvalidArgumentError
from lowdim.v1 import records_pb2

# A chunk is large enough to hide a message's cost, and well under a proxy's or gRPC's usual limit.
CHUNK_BYTES = 1 << 20
CHUNK_ROWS = 1024
FLOAT = np.dtype("<f4")
DOUBLE = np.dtype("<f8")
# A pair is two doubles that add up to a value, which keeps a 64-bit integer whole.
PAIR = np.dtype("<c16")
_FIELD_OF = {FLOAT: "data", DOUBLE: "doubles", PAIR: "double_pairs"}


def as_sent(values: NDArray[Any]) -> NDArray[Any]:
    """Converts to the narrowest of floats, doubles and pairs that loses nothing."""
    if values.dtype == PAIR:
        return values
    if values.dtype.kind in "iu" and values.itemsize == 8 and (np.abs(values * 1.0) >= 2**53).any():
        low = values % values.dtype.type(2**32)
        return np.asarray((values - low) + 1j * low, PAIR)
    with np.errstate(over="ignore"):  # The server names the row and the column.
        single = values.astype(FLOAT, copy=False)
        is_whole = np.can_cast(values.dtype, FLOAT) or np.array_equal(single, values, True)
        return single if is_whole else values.astype(DOUBLE, copy=False)


@dataclass
class Chunk:
    """Dense `vectors` with a record for each or for none; or else `records` with their inputs."""

    vectors: NDArray[Any] | None = None
    records: list[records_pb2.Record] = field(default_factory=list)
    first_row: int = 0
    gaps: bool = False  # NaN in `vectors` is a gap.
    # For rows of a table, `vectors` are the columns that have these names.
    is_table: bool = False
    names: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.records if self.vectors is None else self.vectors)

    def part(self, begin: int, end: int) -> Self:
        vectors = None if self.vectors is None else self.vectors[begin:end]
        records, first_row = self.records[begin:end], self.first_row + begin
        return replace(self, vectors=vectors, records=records, first_row=first_row)

    def cut(self, max_rows: int) -> Iterator[Self]:
        """Yields parts that are each one row, or within `max_rows` and CHUNK_BYTES."""
        vector_bytes = 0
        if self.vectors is not None:
            vector_bytes = self.vectors.shape[1] * max(self.vectors.itemsize, FLOAT.itemsize)
        sizes = [record.ByteSize() for record in self.records] or np.zeros(len(self), int)
        ends = np.cumsum(np.concatenate([[0], np.add(sizes, vector_bytes)]))
        begin = 0
        while begin < len(self):
            fitting = int(np.searchsorted(ends, ends[begin] + CHUNK_BYTES, "right")) - 1
            end = min(max(fitting, begin + 1), begin + max_rows)
            yield self.part(begin, end)
            begin = end

    def fill(self, message: Any) -> None:
        if self.records:
            message.records.extend(self.records)
        if self.vectors is not None:
            message.packed.columns = self.vectors.shape[1]
            message.packed.gaps = self.gaps
            message.packed.names[:] = self.names
            sent = as_sent(self.vectors)
            setattr(message.packed, _FIELD_OF[sent.dtype], sent.tobytes())


def join(chunks: list[Chunk]) -> Chunk:
    if any(chunk.names != chunks[0].names for chunk in chunks):
        raise InvalidArgumentError("the frames have numbers in different columns; join them first")
    vectors = [as_sent(chunk.vectors) for chunk in chunks if chunk.vectors is not None]
    records = []
    if any(chunk.records for chunk in chunks):
        for chunk in chunks:
            records += chunk.records or [records_pb2.Record() for _ in range(len(chunk))]
    joined = np.concatenate(vectors) if vectors else None
    return replace(chunks[0] if chunks else Chunk(), vectors=joined, records=records, first_row=0)


def unpack(parts: list[records_pb2.PackedMatrix], columns: int) -> NDArray[np.float32]:
    values = np.frombuffer(bytearray().join(part.data for part in parts), FLOAT)
    return values.reshape(-1, columns)
