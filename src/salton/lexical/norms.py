"""The norms of TF-IDF vectors, which change whenever any of a document's terms changes its df.

So they are not kept. Each document has only a lower bound on its norm, by which MaxScore finds
candidates, and the true norms of those few are worked out from their term vectors.

The bound takes the corpus as a little smaller than it is, and each df as rounded up. It has to be
lowered only when a df passes its rounding, which a term of n documents does once in about n / 12
additions. Bounds never rise, so they stay true for searches of earlier commits.
"""

import struct
import threading
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.index.inverted.layout import SEGMENT
from salton.index.inverted.postings import POSTINGS, next_posting, open_term
from salton.index.segment import Segment
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import TEXT, Array, Record, address_of, record_type
from salton.kernels.bits import HEADER_WORDS, bit_length, packed_at, packed_zeros
from salton.kernels.jit import array_at, float64_at, kernel, step, uint32_at, wide
from salton.lexical.features import Features
from salton.lexical.similarities import FORMULA, TfIdf, formula_of, idf_of
from salton.lexical.statistics import Collection, spelt
from salton.lexical.term_vectors import TermVectors, term_vectors, terms_of
from salton.lexical.terms import weigh_query
from salton.lexical.vocabulary import Vocabulary
from salton.lexical.weighting import Weighting, weighting_of
from salton.types.weights import Weights

# A bound is the top 16 bits of a float32, which round it down. This table has what each stands for.
_INFINITE = 0x7F80
BOUNDS = (np.arange(_INFINITE + 1, dtype=np.uint32) << 16).view(np.float32).astype(np.float64)
_ROUNDING = 1 - 1e-6
_DF_BITS = 4  # A df is rounded up to this many leading bits.
# The bounds hold while the corpus is at least the first share of its size when they were made. Past
# the second they are too loose.
_MIN_SIZE, _MAX_SIZE = 0.97, 1.2
_NORMS = record_type(
    **dict.fromkeys(("base", "starts", "postings", "code_width", "counts", "df", "bounds"), "i8")
)
_ROW = struct.Struct("6q")


def bounds_of(norms: Array) -> Array:
    """Returns the packed codes, in `BOUNDS`, of lower bounds on some norms."""
    codes = packed_zeros(len(norms), 16)
    rounded = (norms * _ROUNDING).astype(np.float32).view(np.uint32) >> 16
    codes[HEADER_WORDS:].view(np.uint16)[: len(norms)] = rounded
    return codes


class _SegmentNorms(NamedTuple):
    row: bytes  # its fields of `_NORMS`, but for the base
    weighting: Weighting
    vectors: TermVectors
    df: Array  # of each key in the whole corpus, or 0 if it does not count


class Norms:
    """Follows an index from commit to commit, for one kind of TF-IDF and one set of weights."""

    def __init__(self, similarity: TfIdf, weights: Weights) -> None:
        self._similarity, self._weights = similarity, weights
        self._lock = threading.Lock()
        self._collection: Collection | None = None
        self._segments: dict[Segment, _SegmentNorms] = {}
        self._features: Features | None = None
        self._size, self._rows = 0, np.empty(0, np.int64)

    def prepare(self, collection: Collection) -> tuple[list[Weighting], frozenset[str] | None]:
        """Returns weightings whose lengths are the bounds, and any list of the terms that count."""
        with self._lock:
            self._follow(collection)
            own = [self._segments[reader.segment] for reader in collection.snapshot.readers]
            return [
                each.weighting for each in own
            ], self._features.terms if self._features else None

    def of(self, collection: Collection, docs: Array) -> Array:
        """Returns the true norms of some documents."""
        with self._lock:
            self._follow(collection)
            return _norms(self._rows, self._similarity.idf_variant, collection.whole.count, docs)

    def is_far_from(self, snapshot: Snapshot) -> bool:
        """Tells whether it holds on to large segments that are gone, and so to their disk space."""
        followed, present = self._collection, {reader.segment for reader in snapshot.readers}
        held = followed.whole.readers if followed else ()
        return sum(r.count for r in held if r.segment not in present) > snapshot.count / 4

    def _follow(self, collection: Collection) -> None:
        before = self._collection
        if before is collection:
            return
        self._collection = None  # If this fails half way, the next search starts afresh.
        is_near = _MIN_SIZE * self._size <= collection.whole.count <= _MAX_SIZE * self._size
        terms = (
            self._terms_to_update(before.whole, collection.whole) if before and is_near else None
        )
        known = {} if terms is None else self._segments
        readers, bases = collection.snapshot.readers, collection.snapshot.bases
        self._segments = {r.segment: known.get(r.segment) or self._open(r.segment) for r in readers}
        rows = zip(bases, self._segments.values(), strict=False)
        self._rows = np.frombuffer(
            b"".join([b.to_bytes(8, "little") + o.row for b, o in rows]), "i8"
        )
        are_new = np.array([segment not in known for segment in self._segments])
        self._size = collection.whole.count if terms is None else self._size
        constants = formula_of(self._similarity, 1, _MIN_SIZE * self._size)
        if terms is None:
            self._count_all(collection.whole)
            pa.default_memory_pool().release_unused()  # Arrow would keep the vocabulary's memory.
        else:
            counts = [not self._features or term in self._features.terms for term in terms]
            are_counted = np.array(counts, np.bool_)
            collection.run(_update, self._rows, constants, spelt([terms]), are_counted, are_new)
        for number, segment in enumerate(self._segments):
            if segment not in known:
                _bound_all(self._rows, number, segment.size, constants)
        self._collection = collection

    def _terms_to_update(self, before: Snapshot, after: Snapshot) -> list[str] | None:
        terms = _changed_terms(before, after)
        if terms is None or not self._features:
            return None if terms is None else list(terms)
        moved = self._features.follow(before, after)
        return None if moved is None else list(terms | moved)

    def _open(self, segment: Segment) -> _SegmentNorms:
        vectors, df = term_vectors(segment), np.zeros(segment.inverted.summary.keys, np.uint32)
        bounds = bounds_of(np.full(segment.size, np.inf))
        weighting = weighting_of(segment, self._similarity, self._weights)
        row = _ROW.pack(
            *(address_of(vectors.starts), address_of(vectors.postings), vectors.code_width),
            *(address_of(weighting.counts), address_of(df), address_of(bounds[HEADER_WORDS:])),
        )
        return _SegmentNorms(row, weighting.with_lengths(bounds, BOUNDS), vectors, df)

    def _count_all(self, whole: Snapshot) -> None:
        vocabulary = Vocabulary.of(whole)
        df = vocabulary.df
        if (most := self._similarity.max_features) is not None:
            self._features = Features(vocabulary, most, self._weights)
            df = df * np.asarray(pc.is_in(vocabulary.terms, pa.array(self._features.terms, TEXT)))
        for segment, own in self._segments.items():
            own.df[:] = df[vocabulary.numbers[segment]]


def _changed_terms(before: Snapshot, after: Snapshot) -> set[str] | None:
    """Returns the terms whose df may differ, or None if there are very many."""
    old, new = ({reader.segment: reader for reader in own.readers} for own in (before, after))
    swapped = old.keys() ^ new.keys()
    flipped = {
        segment: reader.differs_at(old[segment])
        for segment, reader in new.items()
        if segment in old and old[segment] is not reader
    }
    share = (sum(own.size for own in swapped) + sum(map(len, flipped.values()))) / after.count
    if share * len(new) > 1 / 2:  # Each of their terms is looked up in every segment.
        return None
    return set().union(*map(terms_of, swapped), *starmap(terms_of, flipped.items()))


@step
def _rounded_up(df: int) -> int:
    return df | (1 << max(0, bit_length(df) - _DF_BITS)) - 1


@step
def _norm(own: Record, doc: int, idf_variant: float, documents: float, is_bound: bool) -> float:
    """Terms are added in their sorted order, so a norm has the same bits in any segment."""
    squares = 0.0
    for at in range(
        wide(uint32_at(own.starts + 4 * doc)), wide(uint32_at(own.starts + 4 * doc + 4))
    ):
        posting = packed_at(own.postings, at)
        df = wide(uint32_at(own.df + 4 * (posting >> own.code_width)))
        if df:
            idf = max(0.0, idf_of(idf_variant, _rounded_up(df) if is_bound else df, documents))
            squares += (
                float64_at(own.counts + 8 * (posting & (1 << own.code_width) - 1)) * idf
            ) ** 2
    return squares**0.5  # type: ignore[no-any-return]


@kernel
def _norms(rows: Array, idf_variant: float, documents: int, docs: Array) -> Array:
    segments, norms = rows.view(_NORMS), np.empty(len(docs))
    for i in range(len(docs)):
        at = len(segments) - 1
        while segments[at].base > docs[i]:
            at -= 1
        norms[i] = _norm(
            segments[at], docs[i] - segments[at].base, idf_variant, documents * 1.0, False
        )
    return norms


@step
def _lower_bound(own: Record, doc: int, formula: Record) -> None:
    bound = array_at(own.bounds + 2 * doc, 1, np.uint16)
    norm = _norm(own, doc, formula.idf_variant, formula.documents, True)
    bound[0] = min(bound[0], np.float32(norm * _ROUNDING).view(np.uint32) >> 16)


@kernel
def _bound_all(rows: Array, number: int, size: int, constants: Array) -> None:
    for doc in range(size):
        _lower_bound(rows.view(_NORMS)[number], doc, constants.view(FORMULA)[0])


@kernel
def _update(
    segment_rows: Array,
    rows: Array,
    constants: Array,
    terms: Array,
    are_counted: Array,
    are_new: Array,
) -> tuple[bool]:
    """Give some terms their present df, and lower the bounds that need it in earlier segments."""
    segments, norms = segment_rows.view(SEGMENT), rows.view(_NORMS)
    formula, pair = constants.view(FORMULA)[0], np.empty(2, POSTINGS)
    query = weigh_query(segments, len(norms), formula, wide(terms.ctypes.data))
    for number in range(len(norms) * query.is_checked):
        segment = segments[number]
        known = array_at(norms[number].df, segment.key_count, np.uint32)
        # A document is bounded anew after each of its terms has changed, and so after the last.
        for entry in query.entries[query.starts[number] : query.starts[number + 1]]:
            before, is_counted = wide(known[entry.rank]), are_counted[entry.term]
            known[entry.rank] = query.terms[entry.term].df * is_counted
            weighs_less = known[entry.rank] > _rounded_up(before) if is_counted else before > 0
            if weighs_less and not are_new[number]:
                open_term(segment, entry, pair)
                for _ in range(entry.plain + entry.coded):
                    _lower_bound(norms[number], next_posting(pair)[0], formula)
    return (query.is_checked,)
