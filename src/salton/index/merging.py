"""Decides which segments to rewrite. A merge joins their live documents into one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.index import sharding
from salton.index.inverted.layout import MAX_SEGMENT_DOCUMENTS
from salton.index.rows import bounded, text_bytes
from salton.index.segment_reader import SegmentReader
from salton.index.stored import passages
from salton.kernels.arrays import Array

# Segments are multiples of this weight. Larger ones repeat less vocabulary, and smaller ones let
# more threads share a middling build. The threads share the memory of four, or of two each.
SEGMENT_WEIGHT = 32 << 20
# A merged segment weighs at most this, which bounds the time and memory of one merge.
MAX_MERGED_WEIGHT = 288 << 20
# Each document weighs this much more, for its id and its place in each array.
_ROW_WEIGHT = 80
# Vectors need no inverting, so they cost a build less memory than text of the same size.
_VECTOR_DISCOUNT = 4
_MAX_HELD = 16  # No more than this many segments' worth is held, over all shards.
_FIRST_SEGMENTS = 8
_SHARED_MULTIPLE = 4
_FAN_IN = 8
_SMALLEST_TIER = 1 << 14
_MAX_DELETED = 0.3


def segment_tables(
    tables: Iterable[pa.Table], shards: int, threads: int
) -> Iterator[tuple[int, pa.Table]]:
    """Gathers small tables into tables of one segment each, and yields each with its shard."""
    gathered: dict[int, list[pa.Table]] = defaultdict(list)
    held: Counter[int] = Counter()
    made = 0
    for shard, whole in chain.from_iterable(sharding.split(table, shards) for table in tables):
        weights = _weights(whole)
        at = 0
        for table in bounded(whole, weights, SEGMENT_WEIGHT // 16):
            gathered[shard].append(table)
            held[shard] += int(weights[at : at + len(table)].sum())
            at += len(table)
            multiple = max(_SHARED_MULTIPLE // threads, 1 if made < _FIRST_SEGMENTS else 2)
            is_full = held[shard] >= SEGMENT_WEIGHT * multiple
            if is_full or held.total() >= _MAX_HELD * SEGMENT_WEIGHT:
                fullest = max(held, key=held.__getitem__)
                del held[fullest]
                made += 1
                yield fullest, _joined(gathered.pop(fullest))
    for shard in +held:
        yield shard, _joined(gathered.pop(shard))


def live_batches(readers: Iterable[SegmentReader]) -> Iterator[pa.Table]:
    """Yields the live documents, without their passages."""
    for reader in readers:
        table = reader.segment.table()
        table = table.filter(reader.mask()) if reader.has_deletions else table
        yield from bounded(table, _weights(table), SEGMENT_WEIGHT // 16)


def due_for_merge(readers: Sequence[SegmentReader]) -> list[list[SegmentReader]]:
    """Returns groups that should each become one segment.

    Eight of like size merge, so a document is rewritten once per eightfold growth. Fewer do if
    they are large enough to fill a merged segment.
    """
    tiers = defaultdict(list)
    for reader in readers:
        weight = min(_segment_weight(reader), SEGMENT_WEIGHT)  # A build's segments are one tier.
        tier = int(math.log(max(1, weight / _SMALLEST_TIER), _FAN_IN))
        tiers[reader.segment.shard, tier].append(reader)
    due = []
    for members in tiers.values():
        *full, rest = _groups(members)
        due += [group for group in full if len(group) > 1] + [rest] * (len(rest) >= _FAN_IN)
    taken = set(chain.from_iterable(due))
    sparse = (r for r in readers if r.count < (1 - _MAX_DELETED) * r.segment.size)
    return due + [[reader] for reader in sparse if reader not in taken]


def due_for_compaction(readers: Sequence[SegmentReader]) -> list[list[SegmentReader]]:
    shards = groupby(readers, lambda reader: reader.segment.shard)
    groups = (group for _, own in shards for group in _groups(own))
    return [group for group in groups if len(group) > 1 or group[0].has_deletions]


def _groups(readers: Iterable[SegmentReader]) -> list[list[SegmentReader]]:
    """Fills groups that each fit in one segment. One that fills a third stays alone."""
    alone, groups, weight, count = [], [[]], 0.0, 0  # type: ignore[var-annotated]
    for reader in readers:
        own = _segment_weight(reader)
        if own > MAX_MERGED_WEIGHT / 3 or reader.count > MAX_SEGMENT_DOCUMENTS / 2:
            alone.append([reader])
            continue
        weight, count = weight + own, count + reader.count
        if weight > MAX_MERGED_WEIGHT or count > MAX_SEGMENT_DOCUMENTS:
            groups.append([])
            weight, count = own, reader.count
        groups[-1].append(reader)
    return alone + [group for group in groups if group]


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default")


def _weights(table: pa.Table) -> Array:
    weights = text_bytes(table) + _ROW_WEIGHT
    others = table.drop_columns(["title", "text"])
    if passages.COLUMN in table.column_names:
        column = table[passages.COLUMN]
        size = 4 * column.type.value_type["vector"].type.list_size // _VECTOR_DISCOUNT
        weights += np.asarray(pc.list_value_length(column).fill_null(0)) * size
        others = others.drop_columns(passages.COLUMN)
    weights += others.nbytes // max(1, len(table))
    return weights


def _segment_weight(reader: SegmentReader) -> float:
    """Estimates what `_weights` would find, from the sizes of the arrays alone."""
    segment = reader.segment
    # A vector's codes have a byte for each dimension, which is what the vector weighs.
    stored = ("id_data", *segment.columns, *["codes"] * segment.has_passages)
    weight = segment.size * _ROW_WEIGHT + sum(map(segment.file.bytes_of, stored))
    return (weight + segment.texts.plain_bytes()) * reader.count / segment.size
