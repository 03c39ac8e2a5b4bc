"""Documents' passages and their vectors: as an Arrow column on the way in, as arrays on disk."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from salton.index.projection import projection_of
from salton.kernels.arrays import Array, flat
from salton.kernels.jit import kernel, loop, step, u

COLUMN = "passages"
KEY = np.dtype("S16")


class Passages(NamedTuple):
    starts: Array  # document `d` has passages `starts[d]` up to `starts[d + 1]`
    spans: Array  # each passage's characters in its document's text
    keys: Array  # a hash of what was embedded and how; zeros for a user's vector
    vectors: Array

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> "Passages":
        lists = flat(column)
        spans, keys, vectors = (
            member.flatten().to_numpy().reshape(-1, member.type.list_size)
            for member in lists.flatten().flatten()
        )
        offsets = lists.offsets.to_numpy()
        return cls(offsets - offsets[0], spans, keys.view(KEY).ravel(), vectors)

    def added_to(self, table: pa.Table) -> pa.Table:
        members = (self.spans, self.keys.view(np.uint8).reshape(-1, KEY.itemsize), self.vectors)
        lists = [pa.FixedSizeListArray.from_arrays(m.ravel(), m.shape[1]) for m in members]
        rows = pa.StructArray.from_arrays(lists, ["span", "key", "vector"])
        return table.append_column(COLUMN, pa.LargeListArray.from_arrays(self.starts, rows))

    def to_arrays(self) -> dict[str, Array]:
        codes, scales, errors, sums = _quantize(self.vectors)
        return {
            "passage_starts": self.starts,
            "passage_docs": np.repeat(
                np.arange(len(self.starts) - 1, dtype=np.uint32), np.diff(self.starts)
            ),
            "spans": self.spans,
            **keyed(self.keys, self.vectors),
            "vector_sums": sums,
            "codes": codes,
            "code_scales": scales,
            "code_errors": errors,
            **projection_of(self.vectors),
        }


def keyed(keys: Array, vectors: Array) -> dict[str, Array]:
    """Returns the arrays by which a file's vectors are found again."""
    return {"keys": keys, "key_order": np.argsort(keys), "vectors": vectors}


@step
def vector_sum(vector: Array) -> int:
    """Returns a checksum for kernels to test, since they pick their few vectors as they go."""
    words = vector.view(np.uint32)
    total = u(1)
    for i in range(len(words)):
        total += u(words[i]) * u(np.uint32(2 * i + 1))
    return total


@kernel
def _quantize(vectors: Array) -> tuple[Array, Array, Array, Array]:
    """Returns int8 codes, with each row's scale, the norm of its rounding error, and a checksum."""
    codes, sums = np.empty(vectors.shape, np.int8), np.empty(len(vectors), np.uint64)
    scales, errors = np.empty(len(vectors), np.float32), np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        scales[row], errors[row] = round_to(vectors[row], 127, codes[row])
        sums[row] = vector_sum(vectors[row])
    return codes, scales, errors, sums


@loop
def round_to(vector: Array, largest: int, code: Array) -> tuple[float, float]:
    """Write `vector / scale`, rounded. Returns the scale, and the length of what was lost."""
    peak = np.float32(0)
    for value in vector:
        peak = max(peak, abs(value))
    scale, lost = float(np.float32(peak / largest)), 0.0
    for i in range(len(vector)):
        code[i] = np.rint(vector[i] / scale)
    for i in range(len(vector)):
        lost += (vector[i] - np.float64(scale) * code[i]) ** 2
    return scale, lost**0.5
