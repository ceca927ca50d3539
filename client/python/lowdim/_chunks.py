"""Rows on their way into a message."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lowdim.v1 import records_pb2

# Large enough to hide the cost of a message, and well under a proxy's or gRPC's usual limit.
CHUNK_BYTES = 1 << 20
CHUNK_ROWS = 1024
FLOAT = np.dtype("<f4")


@dataclass
class Chunk:
    """Dense `vectors` with a record for each or for none; or else `records` with their inputs."""

    vectors: NDArray[Any] | None = None
    records: list[records_pb2.Record] = field(default_factory=list)
    first_row: int = 0

    def __len__(self) -> int:
        return len(self.records if self.vectors is None else self.vectors)

    def part(self, begin: int, end: int) -> Self:
        vectors = None if self.vectors is None else self.vectors[begin:end]
        return type(self)(vectors, self.records[begin:end], self.first_row + begin)

    def cut(self, max_rows: int) -> Iterator[Self]:
        """Parts that are each one row, or within `max_rows` and CHUNK_BYTES."""
        vector_bytes = 0 if self.vectors is None else self.vectors.shape[1] * FLOAT.itemsize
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
            with np.errstate(over="ignore"):  # The server names the row and the column.
                message.packed.data = self.vectors.astype(FLOAT, copy=False).tobytes()


def join(chunks: list[Chunk]) -> Chunk:
    vectors = [chunk.vectors for chunk in chunks if chunk.vectors is not None]
    records = []
    if any(chunk.records for chunk in chunks):
        for chunk in chunks:
            records += chunk.records or [records_pb2.Record() for _ in range(len(chunk))]
    return Chunk(np.concatenate(vectors) if vectors else None, records)


def unpack(parts: list[records_pb2.PackedMatrix], columns: int) -> NDArray[np.float32]:
    values = np.frombuffer(bytearray().join(part.data for part in parts), FLOAT)
    return values.reshape(-1, columns)
