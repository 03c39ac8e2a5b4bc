"""Tables of documents, given the user's own vectors: one passage each, of the whole text."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.arrays import Array
from salton.errors import InputError
from salton.store.passages import KEY, Passages
from salton.unit_vectors import in_space


def with_vectors(tables: Iterable[pa.Table], matrix: Array, dimensions: int) -> Iterator[pa.Table]:
    used = 0
    for table in tables:
        rows, ids = matrix[used : used + len(table)], table["id"]
        if len(rows) < len(table):
            raise InputError(
                f"document {ids[len(rows)].as_py()!r} has no vector: only {len(matrix):,} came"
            )
        used += len(table)
        spans = np.zeros((len(table), 2), np.int32)
        spans[:, 1] = pc.utf8_length(table["text"]).to_numpy()
        vectors = in_space(
            rows, dimensions, lambda row: f"the vector of document {ids[row].as_py()!r}"
        )  # noqa: B023
        keys = np.zeros(len(table), KEY)
        yield Passages(np.arange(len(table) + 1), spans, keys, vectors).added_to(table)
    if used < len(matrix):
        raise InputError(f"{len(matrix):,} vectors came for {used:,} documents; give one each")
