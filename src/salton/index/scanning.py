"""Reads many documents of one snapshot, a bounded batch at a time."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, listing
from salton.index.segment import Segment
from salton.index.segment_reader import SegmentReader
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, Strings
from salton.kernels.bits import unpack

_BATCH_ROWS = 8192


class Selection(NamedTuple):
    """Some documents of one segment, in rising order. `base` numbers them in the snapshot."""

    base: int
    segment: Segment
    docs: Array

    def table(self) -> pa.Table:
        """Returns the documents, without their passages."""
        segment, texts = self.segment, self.segment.texts.take(self.docs)
        own = {"id": self.column("id"), "title": texts["title"], "text": texts["text"]}
        return pa.table(own | {column: self.column(column) for column in segment.columns})

    def column(self, column: str) -> pa.Array:
        values, docs = self.segment.column(column), self.docs
        is_run = docs[-1] - docs[0] == len(docs) - 1
        return values.slice(docs[0], len(docs)) if is_run else values.take(docs)

    def batches(self) -> Iterator["Selection"]:
        if len(self.docs) == 1:
            yield self
            return
        for run in np.split(self.docs, self.segment.texts.cuts(self.docs)):
            for start in range(0, len(run), _BATCH_ROWS):
                yield self._replace(docs=run[start : start + _BATCH_ROWS])


def selected(snapshot: Snapshot, allowed: Array) -> Iterator[Selection]:
    """Yields each segment's documents in a mask. An empty mask has all that are live."""
    for base, reader in zip(snapshot.bases, snapshot.readers, strict=False):
        if len(docs := np.flatnonzero(_mask_of(base, reader, allowed))):
            yield Selection(base, reader.segment, docs)


def located(snapshot: Snapshot, ids: pa.Array) -> list[tuple[Selection, Array]]:
    """Returns the documents with these distinct ids, and the place of each among the ids."""
    wanted, found = Strings.from_arrow(ids.sort()), []
    for base, reader in zip(snapshot.bases, snapshot.readers, strict=False):
        if len(docs := reader.alive(reader.segment.ids.find(wanted))):
            found.append(Selection(base, reader.segment, np.sort(docs)))
    present = pa.chunked_array([own.column("id") for own in found], ids.type)
    if len(present) < len(ids):
        unknown = ids.filter(pc.invert(pc.is_in(ids, present))).to_pylist()
        raise InputError(f"the index has no document with the id {listing(unknown)}")
    ends = np.cumsum([len(own.docs) for own in found], dtype=np.int64)
    places = np.split(pc.index_in(present, ids).to_numpy(), ends)
    return list(zip(found, places, strict=False))


def docs_after(snapshot: Snapshot, allowed: Array, after: str, count: int) -> list[int]:
    """Returns the documents in a mask whose ids come next after one.

    No commit or merge changes the order of ids, so pages of them need no snapshot to be held.
    """

    def following(base: int, reader: SegmentReader) -> Iterator[tuple[str, int]]:
        segment = reader.segment
        stored = segment.file.read("id_order")
        order = segment.cache.get_or_compute("id_order", partial(unpack, stored))
        rest = order[bisect_right(order, after, key=lambda doc: segment.ids.read(int(doc))) :]
        for doc in rest[_mask_of(base, reader, allowed)[rest]][:count].tolist():
            yield segment.ids.read(doc), base + doc

    merged = heapq.merge(*map(following, snapshot.bases, snapshot.readers))
    return [doc for _, doc in islice(merged, count)]


def _mask_of(base: int, reader: SegmentReader, allowed: Array) -> Array:
    return allowed[base : base + reader.segment.size] if len(allowed) else reader.mask()
