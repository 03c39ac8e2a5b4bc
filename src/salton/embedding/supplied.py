"""Adds the user's own vectors to tables of documents. Each whole text is one passage."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError
from salton.index.stored.passages import KEY, Passages
from salton.kernels.arrays import Array
from salton.kernels.unit_vectors import in_space


def with_vectors(
    tables: Iterable[pa.Table], matrix: Sequence[Any] | Array, dimensions: int
) -> Iterator[pa.Table]:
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
        vectors = in_space(rows, dimensions, partial(_vector_of, ids))
        keys = np.zeros(len(table), KEY)
        yield Passages(np.arange(len(table) + 1), spans, keys, vectors).added_to(table)
    if used < len(matrix):
        raise InputError(f"{len(matrix):,} vectors came for {used:,} documents; give one each")


def _vector_of(ids: pa.ChunkedArray, row: int) -> str:
    return f"the vector of document {ids[row].as_py()!r}"
