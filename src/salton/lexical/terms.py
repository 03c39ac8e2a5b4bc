"""Looks a query's terms up in every segment, and weighs them by the live documents.

Scores are added in fixed point. Whole numbers give the same sum in any order, so a score has the
same bits however much was pruned, and however the index is split into segments.
"""

import math
from typing import NamedTuple

import numpy as np

from salton.index.inverted.dictionary import block_for, rank_in, read_entry
from salton.index.inverted.layout import ENTRY
from salton.index.inverted.postings import POSTINGS, has_postings, live_frequency, prefetch_postings
from salton.kernels.arrays import Array, Record, address_of, record_type
from salton.kernels.bits import compare_bytes
from salton.kernels.jit import array_at, byte_at, kernel, step, u, wide
from salton.lexical.similarities import COSINE, OVERLAP, idf_of, scaled_tf

TERM = record_type(
    address="i8",
    size="i8",
    repeats="i8",
    df="i8",
    idf="f8",
    factor="f8",  # w of the sum in `similarities`, or 0 if the term adds to no score
    min_length="f8",  # the least that L can be for each unit of x
    counts="i8",  # for a union, the address of the count that each code stands for
    max_count="f8",  # for a union
    counted="i8",  # the largest bound of its lists so far, while a segment's bounds are added up
)
# A union is a term whose lists were made for one query. `entries` is the address of its ENTRY for
# each searched segment.
UNION = record_type(entries="i8", counts="i8", df="i8", boost="f8", max_count="f8")
# Its codes are the top 16 bits of a count in float32, flipped so that the code of 1 is 0.
UNION_ONE = 0x3F80
with np.errstate(invalid="ignore"):
    UNION_COUNTS = ((np.arange(1 << 15, dtype="i4") ^ UNION_ONE) << 16).view("f4").astype("f8")
_UNION_MARK = 2
SUM_BITS = 55
_TINY = 1e-300  # It keeps a count of 0 from being divided by 0.


class Union(str):
    """It is spelt as a mark and the address of its UNION, so it can stand among a query's terms."""

    label: str
    boost: float
    df: int
    docs: Array
    _held: list[Array]

    def __new__(
        cls, label: str, boost: float, df: int, docs: Array, header: Array, held: list[Array]
    ) -> "Union":
        union = super().__new__(cls, f"{_UNION_MARK:c}{address_of(header)}")
        union.label, union.boost, union.df, union.docs = label, boost, df, docs
        union._held = [header, *held]
        return union

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.docs, *self._held))


class Query(NamedTuple):
    is_checked: bool  # If not, the rest is of no use, and the unchecked blocks have been asked for.
    end: int  # the address of the next query
    terms: Array  # each one once
    entries: Array  # those that the searched segments have, a segment at a time
    starts: Array  # of each segment's entries
    beta: float
    scale: float  # the whole number that stands for a sum of 1


@step
def string_end(address: int) -> int:
    while byte_at(address):
        address += 1
    return address


@kernel
def read_terms(address: int) -> tuple[Array, int]:
    """Reads a query that `spelt` wrote, with repeats next to each other. Returns its end too."""
    count, end = 0, address
    while byte_at(end):
        count, end = count + 1, string_end(end) + 1
    terms, count = np.zeros(count, TERM), 0
    while address < end:
        size, last = string_end(address) - address, terms[u(max(count - 1, 0))]
        if not count or compare_bytes(address, size, last.address, last.size):
            terms[count].address, terms[count].size = address, size
            count += 1
        terms[count - 1].repeats += 1
        address += size + 1
    return terms[:count], end + 1


@kernel
def weigh_query(segments: Array, searched: int, formula: Record, address: int) -> Query:
    terms, end = read_terms(address)
    # All blocks are found first, so that they come from memory together.
    blocks = np.empty((len(segments), len(terms)), np.int32)
    for number in range(len(segments)):
        for i in range(len(terms)):
            blocks[number, i] = block_for(segments[number], terms[i].address, terms[i].size)
    entries, pair = np.empty(searched * len(terms) + 1, ENTRY), np.empty(2, POSTINGS)
    starts, found, is_checked = np.zeros(searched + 1, np.int64), 0, True
    for number in range(len(segments)):
        segment = segments[number]
        for i in range(len(terms)):
            term, entry = terms[i], entries[found]
            if byte_at(term.address) == _UNION_MARK:
                union = _union_of(term)
                term.df, term.counts, term.max_count = union.df, union.counts, union.max_count
                if number < searched:
                    entries[found] = array_at(union.entries, searched, ENTRY)[number]
                    entry.term = i
                    found += entry.plain + entry.coded > 0
                continue
            rank, is_there = rank_in(segment, wide(blocks[number, i]), term.address, term.size)
            if not is_there:
                continue
            read_entry(segment, rank, entry)
            if (number < searched or segment.live) and not has_postings(segment, entry):
                is_checked = False
                continue
            prefetch_postings(segment, entry)
            term.df += live_frequency(segment, entry, pair)
            entry.term = i
            found += number < searched and entry.plain + entry.coded > 0
        starts[min(number + 1, searched)] = found
    beta = len(terms) * 1.0 if formula.form == OVERLAP else max(formula.beta, _TINY)
    return Query(is_checked, end, terms, entries, starts, beta, _weigh(terms, formula))


@step
def _union_of(term: Record) -> Record:
    address = 0
    for at in range(term.address + 1, term.address + term.size):
        address = 10 * address + byte_at(at) - 48
    return array_at(address, 1, UNION)[0]


@step
def counts_of(weighting: Record, term: Record) -> int:
    """Returns the address of the table that turns a term's codes into counts."""
    return term.counts or weighting.counts  # type: ignore[no-any-return]


@step
def _weigh(terms: Array, formula: Record) -> float:
    """Fill in the terms' weights. Returns the scale of the fixed point."""
    squares = total = 0.0
    for term in terms:
        term.idf, term.min_length = idf_of(formula.idf_variant, term.df, formula.documents), 1.0
        if term.counts:
            term.idf *= _union_of(term).boost
        if term.df and term.idf > 0:
            term.factor = scaled_tf(term.repeats * 1.0, formula.tf_scaling) * term.idf
            squares += term.factor**2
    for term in terms:
        if formula.form == COSINE and term.factor:
            term.factor, term.min_length = term.factor * (term.idf / squares**0.5), term.idf
        total += term.factor / term.min_length
    return 2.0 ** (SUM_BITS - math.ceil(math.log2(total))) if total else 1.0


@step
def weight_of(x: float, length: float, alpha: float, beta: float, gamma: float) -> float:
    return x / (alpha * x + beta + gamma * length)


@step
def fixed(value: float) -> int:
    """Rounds up, so that whatever has any weight counts as a match."""
    return wide(np.ceil(value))


@step
def score_of(total: float, form: float, beta: float, length: float) -> float:
    """Turns a document's sum into its score."""
    if form == OVERLAP:  # The sum goes back to whole numbers, so that equal fractions tie exactly.
        both = beta + length
        shared = np.rint(total * both)
        return shared / (both - shared)  # type: ignore[no-any-return]
    return total
