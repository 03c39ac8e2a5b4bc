"""Every term of a corpus, with its statistics over the live documents."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from salton.index.inverted.postings import POSTINGS, live_frequency
from salton.index.segment import Segment
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, Record
from salton.kernels.jit import kernel


class Vocabulary(NamedTuple):
    snapshot: Snapshot
    terms: pa.Array  # with the keys that are only words, whose df is 0
    df: Array
    numbers: dict[Segment, Array]  # those of each segment's keys in `terms`

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Vocabulary":
        strings, frequencies = [], []
        for reader in snapshot.readers:
            inverted = reader.segment.inverted
            if reader.has_deletions:
                inverted.check("postings")
            keys = inverted.keys()
            strings.append(keys.strings)
            frequencies.append(_frequencies(inverted.record(reader.deletions_row), keys.entries))
        coded = pa.concat_arrays(strings).dictionary_encode()
        numbers = coded.indices.to_numpy()
        df = np.bincount(numbers, np.concatenate(frequencies)).astype(np.uint32)
        owned = np.split(numbers, np.cumsum([len(own) for own in strings[:-1]], dtype=np.int64))
        segments = (reader.segment for reader in snapshot.readers)
        return cls(snapshot, coded.dictionary, df, dict(zip(segments, owned, strict=True)))


@kernel
def _frequencies(segment: Record, entries: Array) -> Array:
    frequencies, pair = np.empty(len(entries), np.uint32), np.empty(2, POSTINGS)
    for rank in range(len(entries)):
        frequencies[rank] = live_frequency(segment, entries[rank], pair)
    return frequencies
