"""A segment's titles and texts, compressed by Zstandard in blocks of a few documents.

Blocks are small, so that reading a hit is quick, and a dictionary that is trained on the text makes
up for that. A *part* is a run of blocks with one dictionary. A merge copies a large part as it is.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import zstandard

from salton.kernels.arrays import Array, Strings, starts_of
from salton.store.array_file import ArrayFile, Parts

_END = b"\xff"  # This ends each title and each text. UTF-8 never has it.
_BLOCK_BYTES = 1500
_MIN_TRAINED_BYTES = 1 << 18
_MAX_DICTIONARY_BYTES = 48 << 10
_MAX_SAMPLES = 600
_MIN_COPIED_BYTES = 4 << 20
_MAX_GATHERED_BYTES = 32 << 20
_RUN_BYTES = 1 << 20
_MIN_BLOCKS_AT_ONCE = 32
_MAGIC = zstandard.FRAME_HEADER
_FORMAT = zstandard.FORMAT_ZSTD1_MAGICLESS
_PARAMETERS = zstandard.ZstdCompressionParameters(
    format=_FORMAT,
    strategy=zstandard.STRATEGY_FAST,
    window_log=20,
    hash_log=16,
    min_match=6,
    write_dict_id=False,
)


class TextPart(NamedTuple):
    dictionary: Array
    block_docs: Array  # the number of documents in each block
    block_sizes: Array
    blocks: Array
    plain_bytes: int


def compressed(table: pa.Table) -> TextPart:
    """Compresses the titles and texts of a table."""
    titles, texts = (table[name].cast(pa.large_binary()) for name in ("title", "text"))
    empty, end = (pa.scalar(each, pa.large_binary()) for each in (b"", _END))
    offsets, data = Strings.from_bytes(pc.binary_join_element_wise(titles, texts, empty, end))
    # A long document has a block to itself, so that reading its neighbours stays quick.
    is_first = np.diff(offsets[:-1] // _BLOCK_BYTES, prepend=-1) > 0
    firsts = np.append(np.flatnonzero(is_first | (np.diff(offsets) > _BLOCK_BYTES)), len(table))
    spans = np.column_stack((offsets[firsts[:-1]], np.diff(offsets[firsts])))
    dictionary = _trained(data)
    compressor = zstandard.ZstdCompressor(dict_data=dictionary, compression_params=_PARAMETERS)
    # One call compresses all blocks, and other threads have Python's lock meanwhile.
    made = compressor.multi_compress_to_buffer(
        zstandard.BufferWithSegments(data.data, spans.tobytes())
    )
    blocks = [made[number].tobytes() for number in range(len(made))]
    return TextPart(
        np.frombuffer(dictionary.as_bytes() if dictionary else b"", np.uint8),
        np.diff(firsts),
        np.fromiter(map(len, blocks), np.int64),
        np.frombuffer(b"".join(blocks), np.uint8),
        len(data),
    )


def _trained(data: Array) -> zstandard.ZstdCompressionDict | None:
    if len(data) >= _MIN_TRAINED_BYTES:
        starts = range(0, len(data), max(2 * _BLOCK_BYTES, len(data) // _MAX_SAMPLES))
        samples: list[Any] = [data[start : start + _BLOCK_BYTES].tobytes() for start in starts]
        size = min(_MAX_DICTIONARY_BYTES, len(data) // 64)
        # Giving k and d spares the trainer its search for them. It refuses text that it cannot use.
        with suppress(zstandard.ZstdError):
            trained = zstandard.train_dictionary(
                size, samples, k=100, d=8, f=18, steps=1, split_point=1.0, accel=2, level=1
            )
            trained.precompute_compress(compression_params=_PARAMETERS)
            return trained
    return None


def text_arrays(parts: Sequence[TextPart]) -> dict[str, Parts]:
    sizes = [(len(part.block_docs), len(part.dictionary), part.plain_bytes) for part in parts]
    return {
        "text_parts": np.cumsum([(0, 0, 0), *sizes], axis=0),
        "text_docs": starts_of(np.concatenate([part.block_docs for part in parts])).astype("u4"),
        "text_offsets": starts_of(np.concatenate([p.block_sizes for p in parts])).astype("u4"),
        "text_dictionaries": [part.dictionary for part in parts],
        "text_blocks": [part.blocks for part in parts],
    }


def joined_parts(sources: Iterable[tuple["TextReader", Array]]) -> Iterator[TextPart]:
    """Yields the texts of the documents that each mask keeps."""
    gathered: list[pa.Table] = []
    for reader, live in sources:
        for number, docs in enumerate(reader.docs_of_parts()):
            # A dictionary quotes its text, so it cannot stay once any of that is deleted.
            is_copied = live[docs].all() and reader.plain_bytes(number) >= _MIN_COPIED_BYTES
            if gathered and (is_copied or sum(t.nbytes for t in gathered) >= _MAX_GATHERED_BYTES):
                yield compressed(pa.concat_tables(gathered))
                gathered = []
            if is_copied:
                yield reader.part(number)
            elif live[docs].any():
                gathered.append(reader.table_of_part(number).filter(live[docs]))
    if gathered:
        yield compressed(pa.concat_tables(gathered))


class _Decompressors(threading.local):
    """A decompressor holds state, so each thread has its own for each part."""

    def __init__(self) -> None:
        self.of_part: dict[int, zstandard.ZstdDecompressor] = {}


class TextReader:
    def __init__(self, file: ArrayFile) -> None:
        self._file = file
        self._first_blocks, self._dictionary_starts, self._plain_starts = file.read(
            "text_parts"
        ).T.tolist()
        self._decompressors = _Decompressors()

    def read(self, doc: int) -> tuple[str, str]:
        """Returns a document's title and text."""
        first_docs = self._first_docs
        block = bisect_right(first_docs, doc) - 1
        at = 2 * (doc - first_docs[block])
        pieces = self._block(block).split(_END, at + 2)
        return pieces[at].decode(), pieces[at + 1].decode()

    def plain_bytes(self, part: int | None = None) -> int:
        starts = self._plain_starts
        return int(starts[-1] if part is None else starts[part + 1] - starts[part])

    def docs_of_parts(self) -> list[slice]:
        return [
            slice(*own) for own in pairwise(map(self._first_docs.__getitem__, self._first_blocks))
        ]

    def table(self) -> pa.Table:
        return pa.concat_tables(map(self.table_of_part, range(len(self._first_blocks) - 1)))

    def table_of_part(self, number: int) -> pa.Table:
        start, stop = self._first_blocks[number : number + 2]
        count = self._first_docs[stop] - self._first_docs[start]
        return self._table(np.arange(start, stop), np.arange(count))

    def take(self, docs: Array) -> pa.Table:
        """Returns the titles and texts of some documents. It reads only their blocks."""
        first_docs, owners = np.asarray(self._first_docs), self._blocks_of(docs)
        blocks, places = np.unique(owners, return_inverse=True)
        starts = starts_of(first_docs[blocks + 1] - first_docs[blocks])
        return self._table(blocks, starts[places] + docs - first_docs[owners])

    def cuts(self, docs: Array) -> Array:
        """Returns where to split rising documents, so that each run has a bounded size."""
        offsets, owners = np.asarray(self._offsets), self._blocks_of(docs)
        sizes = (offsets[owners + 1] - offsets[owners]) * (np.diff(owners, prepend=-1) > 0)
        return np.flatnonzero(np.diff(np.cumsum(sizes) // _RUN_BYTES)) + 1

    def _blocks_of(self, docs: Array) -> Array:
        first_docs = np.asarray(self._first_docs)
        return np.searchsorted(first_docs, docs.astype(first_docs.dtype), "right") - 1

    def _plain(self, blocks: Array) -> Iterator[Any]:
        """Yields the text of rising blocks. Other threads have Python's lock meanwhile."""
        if len(blocks) < _MIN_BLOCKS_AT_ONCE:
            yield from map(self._block, blocks.tolist())
            return
        offsets = np.asarray(self._offsets)
        for part, own in enumerate(
            np.split(blocks, np.searchsorted(blocks, self._first_blocks[1:-1]))
        ):
            if len(own):
                starts, stops = offsets[own], offsets[own + 1]
                # The call for many frames knows only those that start with the magic number.
                frames = _MAGIC.join(
                    [b"", *map(self._read_blocks, starts.tolist(), stops.tolist())]
                )
                sizes = (stops - starts).astype(np.int64) + len(_MAGIC)
                spans = np.column_stack((starts_of(sizes)[:-1], sizes))
                made: Any = self._decompressor(part).multi_decompress_to_buffer(
                    zstandard.BufferWithSegments(frames, spans.tobytes())
                )
                yield from made

    def _table(self, blocks: Array, rows: Array) -> pa.Table:
        data = np.frombuffer(b"".join(self._plain(blocks)), np.uint8)
        ends = np.flatnonzero(data == _END[0])
        # Every second string is an end mark, and every second other one a title.
        strings = Strings(np.append(0, np.column_stack((ends, ends + 1))), data).to_arrow()
        return pa.table({"title": strings.take(4 * rows), "text": strings.take(4 * rows + 2)})

    def part(self, number: int) -> TextPart:
        blocks = slice(self._first_blocks[number], self._first_blocks[number + 1] + 1)
        offsets = self._offsets[blocks]
        return TextPart(
            np.frombuffer(self._dictionary(number), np.uint8),
            np.diff(self._first_docs[blocks]),
            np.diff(offsets),
            np.frombuffer(self._read_blocks(offsets[0], offsets[-1]), np.uint8),
            self.plain_bytes(number),
        )

    def _block(self, block: int) -> bytes:
        part, offsets = bisect_right(self._first_blocks, block) - 1, self._offsets
        stored = self._read_blocks(offsets[block], offsets[block + 1])
        return self._decompressor(part).decompress(stored)

    def _decompressor(self, part: int) -> zstandard.ZstdDecompressor:
        decompressors = self._decompressors.of_part
        if (decompressor := decompressors.get(part)) is None:
            stored = self._dictionary(part)
            dictionary = zstandard.ZstdCompressionDict(stored) if len(stored) else None
            decompressor = decompressors[part] = zstandard.ZstdDecompressor(
                dictionary, format=_FORMAT
            )
        return decompressor

    def _dictionary(self, part: int) -> memoryview:
        start, stop = self._dictionary_starts[part : part + 2]
        return (
            self._file.slicer("text_dictionaries")(start, stop) if stop > start else memoryview(b"")
        )

    @cached_property
    def _first_docs(self) -> memoryview:
        return self._file.read_bytes("text_docs").cast("I")

    @cached_property
    def _offsets(self) -> memoryview:
        return self._file.read_bytes("text_offsets").cast("I")

    @cached_property
    def _read_blocks(self) -> Callable[[int, int], memoryview]:
        return self._file.slicer("text_blocks")
