"""What the live documents of a snapshot say of single terms and words."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from salton.index.inverted.dictionary import (
    block_for,
    find,
    prefix_range,
    rank_in,
    read_entries,
    read_entry,
    read_keys,
)
from salton.index.inverted.layout import ENTRY, SEGMENT, is_live
from salton.index.inverted.postings import (
    POSTINGS,
    has_positions,
    has_postings,
    live_frequency,
    open_positions,
)
from salton.index.segment import Segment
from salton.index.segment_reader import EVERYTHING
from salton.kernels.arrays import Array, Record
from salton.kernels.elias_fano import END, advance, seek
from salton.kernels.jit import byte_at, kernel, loop, new_record, u, wide
from salton.lexical.statistics import Collection, prefixed, spelt
from salton.lexical.terms import string_end
from salton.runtime.cache import Cache

Value = TypeVar("Value")

_SMALL_BYTES = 800  # A few short strings take about this much.
MIN_INFLECTED_BYTES = 4
_MAX_ENDINGS = 32  # A second half that starts more keys is not checked here.
_MAX_REMEMBERED = 1 << 15
_MIN_COMPOUND_LETTERS = 7


class WordCounts(NamedTuple):
    documents: list[int]
    examples: list[int]  # one of those documents for each word, or -1


class Lexicon:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self._of_words = Cache[Hashable, Any](lambda value: getattr(value, "nbytes", _SMALL_BYTES))
        self._known: dict[str, int] = {}  # This has the df of the terms that were asked for lately.

    def remembered(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Keeps what is worked out for one word, since each keystroke asks for it again."""
        return self._of_words.get_or_compute(key, compute)  # type: ignore[no-any-return]

    def has_common(self, terms: Sequence[str], df: int) -> bool:
        """Tells whether any of the terms is in so many documents."""
        known = self._known
        for term in terms:
            if known.get(term, 0) >= df:
                return True
        return max(self.frequencies(terms), default=0) >= df

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        """Returns how many live documents have each term."""
        if len(known := self._known) > _MAX_REMEMBERED:
            known = self._known = {}  # Another thread may still be reading the earlier one.
        if missing := [term for term in terms if term not in known]:
            (found,) = self.collection.run(_frequencies, spelt([missing]), len(missing))
            known.update(zip(missing, found.tolist(), strict=True))
        return [known[term] for term in terms]

    def word_counts(
        self, words: Sequence[str], allowed: Array = EVERYTHING, limit: int = 1
    ) -> WordCounts:
        """Counts, up to a limit, the live and allowed documents that have each unstemmed word."""
        counts, examples = self.collection.run(
            _word_counts, spelt([words]), len(words), allowed, limit
        )
        return WordCounts(counts.tolist(), examples.tolist())

    def words_with_prefix(self, prefix: str, max_bytes: int) -> dict[str, int]:
        """Returns the occurrences of each, with those in deleted documents."""
        strings, occurrences = self.collection.run(_words, *prefixed(prefix), max_bytes)
        words: dict[str, int] = {}
        for word, count in zip(
            strings.tobytes().decode().split(), occurrences.tolist(), strict=True
        ):
            words[word] = words.get(word, 0) + count
        return words

    def splits(self, words: Sequence[str], stems: Sequence[str]) -> list[int]:
        """Returns a mask for each word, with a bit for each byte at which it may be two words.

        Some stored document then has the first, followed by the second with any ending. Bit 0 says
        that a key is the word and a number.
        """
        kept = [
            len(shared_start(word, stem).encode()) for word, stem in zip(words, stems, strict=True)
        ]
        return self.collection.run(_splits, spelt([words]), np.array(kept))[0].tolist()  # type: ignore[no-any-return]

    def terms_containing(self, part: str) -> set[str]:
        """Returns the long terms that have a part, those of deleted documents too."""
        wanted, terms = part.encode(), set()
        for reader in self.collection.snapshot.readers:
            lines, end = _long_terms(reader.segment), 0
            while (at := lines.find(wanted, end)) >= 0:
                end = lines.index(b"\n", at)
                terms.add(lines[lines.rfind(b"\n", 0, at) + 1 : end].decode())
        return terms


def shared_start(word: str, stem: str) -> str:
    """Returns what a word's inflections start with. A stemmer may change the last letter."""
    return next((start for start in (stem, stem[:-1]) if word.startswith(start)), word)


def _long_terms(segment: Segment) -> bytes:
    """Returns a line for each term that could be a compound."""

    def made() -> memoryview:
        keys = segment.inverted.keys()
        terms = keys.strings.filter(keys.frequencies > 0).to_pylist()
        long = [term for term in terms if len(term) >= _MIN_COMPOUND_LETTERS and term.isalpha()]
        return memoryview("\n".join([*long, ""]).encode())

    return segment.cache.get_or_compute("long terms", made).obj  # type: ignore[no-any-return]


@kernel
def _frequencies(segment_rows: Array, terms: Array, count: int) -> tuple[bool, Array]:
    frequencies, pair = np.zeros(count, np.int64), np.empty(2, POSTINGS)
    entry, is_checked = new_record(ENTRY), True
    for segment in segment_rows.view(SEGMENT):
        address = wide(terms.ctypes.data)
        for i in range(count):
            size = string_end(address) - address
            if find(segment, address, size, entry):
                is_checked &= not segment.live or has_postings(segment, entry)
                frequencies[i] += live_frequency(segment, entry, pair) if is_checked else 0
            address += size + 1
    return is_checked, frequencies


@kernel
def _word_counts(
    segment_rows: Array, words: Array, count: int, allowed: Array, limit: int
) -> tuple[bool, Array, Array]:
    counts, examples = np.zeros(count, np.int64), np.full(count, -1)
    entry, ends, is_checked = new_record(ENTRY), new_record(ENTRY), True
    for segment in segment_rows.view(SEGMENT):
        address = wide(words.ctypes.data)
        read_entry(segment, wide(0), ends)  # The first key is the marker of documents.
        for i in range(count):
            size = string_end(address) - address
            if counts[i] < limit and find(segment, address, size, entry) and entry.occurrences:
                is_checked &= has_positions(segment, entry) & has_positions(segment, ends)
                if is_checked:
                    found, doc = _count_documents(segment, entry, ends, allowed, limit - counts[i])
                    counts[i], examples[i] = counts[i] + found, max(examples[i], doc)
            address += size + 1
    return is_checked, counts, examples


@loop
def _count_documents(
    segment: Record, entry: Record, ends: Record, allowed: Array, limit: int
) -> tuple[int, int]:
    """Returns their number, and the last."""
    positions, documents, count, last = new_record(POSTINGS), new_record(POSTINGS), 0, -1
    open_positions(segment, entry, positions)
    open_positions(segment, ends, documents)
    while positions.value != END and count < limit:
        seek(documents, positions.value)
        doc = segment.base + documents.index
        if doc != last and (allowed[u(doc)] if len(allowed) else is_live(segment, documents.index)):
            count, last = count + 1, doc
        advance(positions)
    return count, last


@kernel
def _words(
    segment_rows: Array, prefix: Array, prefix_size: int, max_bytes: int
) -> tuple[bool, Array, Array]:
    """Returns the words with a space after each, and their occurrences in one segment."""
    segments, room = segment_rows.view(SEGMENT), 0
    ranges = np.empty((len(segments), 2), np.int64)
    for number in range(len(segments)):
        first, stop = prefix_range(segments[number], wide(prefix.ctypes.data), prefix_size)
        ranges[number, 0], ranges[number, 1], room = first, stop, room + stop - first
    words, occurrences = np.empty(room * (max_bytes + 1), np.uint8), np.empty(room, np.int64)
    end = count = 0
    for number in range(len(segments)):
        first, stop = ranges[number, 0], ranges[number, 1]
        if first == stop:
            continue
        offsets, data = read_keys(segments[number], first, stop)
        entries = read_entries(segments[number], first, stop)
        for i in range(stop - first):
            if entries[i].occurrences and offsets[i + 1] - offsets[i] <= max_bytes:
                for at in range(offsets[i], offsets[i + 1]):
                    words[u(end)], end = data[u(at)], end + 1
                words[u(end)], occurrences[u(count)] = 32, entries[i].occurrences
                end, count = end + 1, count + 1
    return True, words[:end], occurrences[:count]


@kernel
def _splits(segment_rows: Array, words: Array, stem_sizes: Array) -> tuple[bool, Array]:
    masks, probe = np.zeros(len(stem_sizes), np.int64), np.zeros(len(words) + 16, np.uint8)
    first, second, is_checked = new_record(ENTRY), new_record(ENTRY), True
    start = wide(probe.ctypes.data)
    for segment in segment_rows.view(SEGMENT):
        address = wide(words.ctypes.data)
        for i in range(len(masks)):
            size = string_end(address) - address
            for at in range(size):
                probe[at] = byte_at(address + at)
            probe[size] = 48  # The digits are the bytes from 48 to 57.
            low = rank_in(segment, block_for(segment, start, size + 1), start, size + 1)[0]
            probe[size] = 58
            masks[i] |= (
                low < rank_in(segment, block_for(segment, start, size + 1), start, size + 1)[0]
            )
            for at in range(1, min(size, 63)):
                if not (find(segment, address, at, first) and first.occurrences):
                    continue
                if min(at, stem_sizes[i] - at) >= MIN_INFLECTED_BYTES:
                    kept, probe[stem_sizes[i]] = probe[stem_sizes[i]], 0xFF
                    low, high = prefix_range(segment, start + at, stem_sizes[i] - at)
                    probe[stem_sizes[i]] = kept
                else:
                    block = block_for(segment, address + at, size - at)
                    low, is_there = rank_in(segment, block, address + at, size - at)
                    high = low + is_there
                masks[i] |= (high - low > _MAX_ENDINGS) << at
                for rank in range(low, high if high - low <= _MAX_ENDINGS else low):
                    read_entry(segment, rank, second)
                    is_checked &= has_positions(segment, first) & has_positions(segment, second)
                    masks[i] |= (is_checked and _follows(segment, first, second)) << at
            address += size + 1
    return is_checked, masks


@loop
def _follows(segment: Record, first: Record, second: Record) -> bool:
    """Tells whether one word comes just after another anywhere. Each side skips ahead."""
    before, after = new_record(POSTINGS), new_record(POSTINGS)
    open_positions(segment, first, before)
    open_positions(segment, second, after)
    while after.value != END and seek(before, after.value - 1) != END:
        if seek(after, before.value + 1) == before.value + 1:
            return True
    return False
