"""Joins the postings and positions of several segments, less their deleted documents."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from salton.index.inverted.layout import Inverted
from salton.index.inverted.patterns import PatternSet, adopt
from salton.index.inverted.postings import POSTINGS, next_posting, open_positions, open_term
from salton.index.inverted.reader import InvertedReader
from salton.index.inverted.sorting import sorted_keys
from salton.kernels.arrays import Array, Record, Strings, starts_of
from salton.kernels.elias_fano import SPARE, read_all
from salton.kernels.jit import kernel, loop, new_record, u, wide

_DELETED = -1


def join(sources: Sequence[tuple[InvertedReader, Array]]) -> Inverted:
    """Each segment comes with a mask of the documents to keep. No text is analysed."""
    readers = [reader for reader, _ in sources]
    fields = sorted({field for reader in readers for field in reader.summary.fields})
    owned = [reader.keys() for reader in readers]
    keys, numbers = sorted_keys(pa.concat_arrays([own.strings for own in owned]))
    entries = [own.entries for own in owned]
    # Each list gets room for the postings of deleted documents too.
    frequencies = np.concatenate([own.frequencies for own in owned])
    occurrences = np.concatenate([own["occurrences"] for own in entries])
    del owned
    posting_room = starts_of(np.bincount(numbers, frequencies).astype(np.int64))
    position_room = starts_of(np.bincount(numbers, occurrences).astype(np.int64))
    docs, codes = np.empty((2, posting_room[-1]), np.uint32)
    positions = np.empty(position_room[-1], np.uint32)
    free_postings, free_positions = posting_room[:-1].copy(), position_room[:-1].copy()

    counts = PatternSet.with_room(sum(len(reader.count_patterns) for reader in readers))
    lengths = PatternSet.with_room(sum(len(reader.length_patterns) for reader in readers))
    length_codes, distinct, first_key, first_doc, first_position = [], [], 0, 0, 0
    for (reader, live), own in zip(sources, entries, strict=True):
        reader.check("postings")
        reader.check("positions")
        record, own_keys = reader.record(), numbers[first_key : first_key + len(own)]
        own_fields = np.array([*map(fields.index, reader.summary.fields), 0])
        new_docs = np.where(live, first_doc + np.cumsum(live) - 1, _DELETED).astype(np.int32)
        new_codes = adopt(counts, reader.count_patterns, own_fields)
        _copy_postings(record, own, own_keys, new_docs, new_codes, free_postings, docs, codes)
        first_position = _copy_positions(
            record, own, own_keys, new_docs, first_position, free_positions, positions
        )
        new_lengths = adopt(lengths, reader.length_patterns, own_fields)
        length_codes.append(new_lengths[reader.length_codes()[live]])
        distinct.append(reader.distinct_counts()[live])
        first_key, first_doc = first_key + len(own), first_doc + len(distinct[-1])

    frequencies, occurrences = (
        free_postings - posting_room[:-1],
        free_positions - position_room[:-1],
    )
    is_used = frequencies + occurrences > 0
    return Inverted(
        fields=fields,
        keys=Strings.from_arrow(keys.filter(is_used)),
        posting_starts=starts_of(frequencies[is_used]),
        docs=docs[: _close_gaps(docs, posting_room, free_postings)],
        codes=codes[: _close_gaps(codes, posting_room, free_postings)],
        count_patterns=counts.patterns(),
        position_starts=starts_of(occurrences[is_used]),
        positions=positions[: _close_gaps(positions, position_room, free_positions)],
        length_codes=np.concatenate(length_codes),
        length_patterns=lengths.patterns(),
        distinct=np.concatenate(distinct),
    )


@kernel
def _copy_postings(
    segment: Record,
    entries: Array,
    keys: Array,
    new_docs: Array,
    new_codes: Array,
    free: Array,
    docs: Array,
    codes: Array,
) -> None:
    pair = np.empty(2, POSTINGS)
    for rank in range(len(entries)):
        if not entries[rank].plain and not entries[rank].coded:
            continue
        open_term(segment, entries[rank], pair)
        at = free[keys[rank]]
        for _ in range(entries[rank].plain + entries[rank].coded):
            doc, code = next_posting(pair)
            if new_docs[u(doc)] != _DELETED:
                docs[u(at)], codes[u(at)] = new_docs[u(doc)], new_codes[u(code)]
                at += 1
        free[keys[rank]] = at


@kernel
def _copy_positions(
    segment: Record,
    entries: Array,
    keys: Array,
    new_docs: Array,
    first: int,
    free: Array,
    positions: Array,
) -> int:
    """Renumbers the positions from `first`. Returns the number after the last."""
    cursor, ends = new_record(POSTINGS), np.empty(segment.size + SPARE, np.uint32)
    open_positions(segment, entries[0], cursor)  # The first key is the marker of documents.
    read_all(cursor, ends)
    has_deletions = False
    for doc in new_docs:
        has_deletions |= doc == _DELETED
    moved, stop = np.empty(segment.position_count * has_deletions, np.int32), first
    for doc in range(segment.size):
        for position in range(wide(ends[doc - 1]) + 1 if doc else 0, wide(ends[doc]) + 1):
            if has_deletions:
                moved[u(position)] = _DELETED if new_docs[doc] == _DELETED else stop
            stop += new_docs[doc] != _DELETED
    own = np.empty(segment.position_count + SPARE, np.uint32)  # Only what is used takes memory.
    for rank in range(len(entries)):
        open_positions(segment, entries[rank], cursor)
        at = free[keys[rank]]
        for position in own[: read_all(cursor, own)]:
            new = wide(moved[position]) if has_deletions else position + first
            positions[u(at)] = new
            at += new != _DELETED
        free[keys[rank]] = at
    return stop


@loop
def _close_gaps(values: Array, starts: Array, stops: Array) -> int:
    """Move lists together. Returns their total size."""
    size = 0
    for key in range(len(stops)):
        if size != starts[key]:
            for i in range(stops[key] - starts[key]):
                values[u(size + i)] = values[u(starts[key] + i)]
        size += stops[key] - starts[key]
    return size
