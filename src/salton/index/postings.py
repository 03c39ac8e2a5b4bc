"""The inverted part of a segment: its dictionaries, postings, positions and lengths.

A posting is 32 bits: a document's number in its segment, above the term's count in it. A count
that does not fit goes on in further postings of the same document.
"""

import sys
from functools import cached_property

import numpy as np

from salton.index.dictionary import IN_ORDER, locate, ranges_of
from salton.kernels.arrays import Array, Strings
from salton.kernels.jit import step, u
from salton.store.array_file import ArrayFile

COUNT_BITS = 12
MAX_COUNT = (1 << COUNT_BITS) - 1
# While postings are built, the highest number marks a slot that matches no document.
MAX_SEGMENT_DOCUMENTS = (1 << 32 - COUNT_BITS) - 1


class PostingsReader:
    """The one way to read what `inversion` wrote. Each array is checked when it is first used.

    Terms are stems, and have postings. Words are unstemmed, and have positions.
    """

    def __init__(self, file: ArrayFile) -> None:
        self._file = file

    @cached_property
    def terms(self) -> Strings:
        return Strings(self._file.read("terms_offsets"), self._file.read("terms_data"))

    @cached_property
    def words(self) -> Strings:
        return Strings(self._file.read("words_offsets"), self._file.read("words_data"))

    @cached_property
    def term_starts(self) -> Array:
        """Where each term's postings start, and where the last term's end."""
        return self._file.read("posting_starts")

    @property
    def lengths(self) -> Array:
        """The number of terms in each document."""
        return self._file.read("lengths")

    @property
    def distinct_counts(self) -> Array:
        """The number of different terms in each document."""
        return self._file.read("distinct")

    def ranges(self, sorted_terms: Strings | None = None) -> Array:
        """Returns where the postings of some terms, or of all, start and stop."""
        starts, terms = self.term_starts, self.terms
        if sorted_terms is None:
            return np.column_stack((starts[:-1], starts[1:])).astype(np.int64)
        return ranges_of(terms.offsets, terms.data, starts, sorted_terms.offsets, sorted_terms.data)

    def postings(self, ranges: list[list[int]] | None = None) -> Array:
        """Returns all postings. If `ranges` are given, only those are checked and may be read."""
        file = self._file
        return file.read("postings") if ranges is None else file.read_ranges("postings", ranges)

    def positions(self, sorted_words: Strings) -> list[Array]:
        """Returns each word's positions, which count through the whole segment."""
        words, starts = self.words, self._file.read("position_starts")
        ranges = ranges_of(
            words.offsets, words.data, starts, sorted_words.offsets, sorted_words.data
        )
        return [self._file.read("positions", start, stop) for start, stop in ranges.tolist()]

    def positions_of_prefix(self, prefix: str) -> Array:
        """Returns the positions of all the words that start so, in order."""
        numbers = _prefix_range(self.words, prefix)
        start, stop = self._file.read("position_starts")[[numbers.start, numbers.stop]].tolist()
        return np.sort(self._file.read("positions", start, stop))

    def terms_starting(self, prefix: str) -> list[str]:
        return list(self.terms.to_arrow()[_prefix_range(self.terms, prefix)].to_pylist())

    def words_starting(self, prefix: str) -> list[str]:
        return list(self.words.to_arrow()[_prefix_range(self.words, prefix)].to_pylist())


def _prefix_range(dictionary: Strings, prefix: str) -> slice:
    bounds = Strings.of([prefix, prefix + chr(sys.maxunicode)])
    ranks, _ = locate(dictionary.offsets, dictionary.data, IN_ORDER, bounds.offsets, bounds.data)
    return slice(*ranks.tolist())


@step
def read_posting(postings: Array, at: int, end: int) -> tuple[int, int, int]:
    """Returns the document, the count, and where the next document's posting is."""
    doc, count = postings[u(at)] >> COUNT_BITS, postings[u(at)] & MAX_COUNT
    at += 1
    if count == MAX_COUNT:
        while at < end and postings[u(at)] >> COUNT_BITS == doc:
            count += postings[u(at)] & MAX_COUNT
            at += 1
    return doc, count, at
