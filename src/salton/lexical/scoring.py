"""Scores chosen documents, and reads what a score is made of."""

import numpy as np

from salton.index.inverted.layout import SEGMENT
from salton.index.inverted.postings import POSTINGS, code_at, code_in, open_postings, open_term
from salton.kernels.arrays import Array, Record
from salton.kernels.elias_fano import seek
from salton.kernels.jit import float64_at, kernel, loop, new_record, u, wide
from salton.kernels.sorted_sets import gallop, sort
from salton.lexical.similarities import COSINE, FORMULA
from salton.lexical.terms import Query, counts_of, fixed, score_of, weigh_query, weight_of
from salton.lexical.weighting import WEIGHTING, length_of

_PLACE_BITS = 28
_PLACE_MASK = (1 << _PLACE_BITS) - 1


@kernel
def score_documents(
    segment_rows: Array,
    weighting_rows: Array,
    constants: Array,
    queries: Array,
    docs: Array,
    ends: Array,
    norms: Array,
    presence: float,
) -> tuple[bool, Array]:
    """`docs` has those of each query in a row. For a cosine, `norms` has the norm of each.

    `presence` adds to each weight.
    """
    segments, weightings = segment_rows.view(SEGMENT), weighting_rows.view(WEIGHTING)
    formula, cursor = constants.view(FORMULA)[0], new_record(POSTINGS)
    scores, lengths = np.empty(len(docs)), np.empty(len(docs))
    address, first, is_checked = wide(queries.ctypes.data), 0, True
    for end in ends:
        query = weigh_query(segments, len(weightings), formula, address)
        address, is_checked = query.end, is_checked and query.is_checked
        chosen, places = in_order(docs[first:end])
        sums, at = np.zeros(len(chosen), np.int64), 0
        for number in range(len(weightings) * is_checked):
            segment, weighting, start = segments[number], weightings[number], at
            while at < len(chosen) and chosen[at] < segment.base + segment.size:
                chosen[at] -= segment.base
                is_cosine = formula.form == COSINE
                lengths[at] = (
                    norms[first + places[at]] if is_cosine else length_of(weighting, chosen[at])
                )
                at += 1
            own = chosen[start:at], lengths[start:at], sums[start:at]
            for entry in query.entries[query.starts[number] : query.starts[number + 1]]:
                for is_coded in range(2 * (at > start)):
                    open_postings(segment, entry, is_coded, cursor)
                    _add(weighting, formula, query, query.terms[entry.term], presence, cursor, own)
        for i in range(at):
            score = score_of(sums[i] / query.scale, formula.form, query.beta, lengths[i])
            scores[first + places[i]] = min(score, 1.0) if formula.form == COSINE else score
        first = end
    return is_checked, scores


@kernel
def in_order(docs: Array) -> tuple[Array, Array]:
    """Returns the documents in ascending order, and each one's place among those given."""
    chosen, places, is_sorted = np.empty(len(docs), np.int64), np.empty(len(docs), np.int64), True
    for i in range(len(docs)):
        chosen[i] = docs[i] << _PLACE_BITS | i
        is_sorted &= not i or docs[i - 1] <= docs[i]
    if not is_sorted:
        sort(chosen)
    for i in range(len(docs)):
        chosen[i], places[i] = chosen[i] >> _PLACE_BITS, chosen[i] & _PLACE_MASK
    return chosen, places


@loop
def _add(
    weighting: Record,
    formula: Record,
    query: Query,
    term: Record,
    presence: float,
    cursor: Record,
    chosen: tuple[Array, Array, Array],
) -> None:
    """Add one list's postings to the sums of the chosen documents. Each side skips ahead."""
    (docs, lengths, sums), factor, i = chosen, term.factor * query.scale, 0
    while i < len(docs) and factor:
        doc = seek(cursor, docs[u(i)])
        if doc != docs[u(i)]:
            i = gallop(docs, i + 1, len(docs), doc)
            continue
        x = float64_at(counts_of(weighting, term) + 8 * code_at(cursor, cursor.index))
        if x:
            weight = weight_of(x, lengths[u(i)], formula.alpha, query.beta, formula.gamma)
            sums[u(i)] += fixed((weight + presence) * factor)
        i += 1


@kernel
def describe(
    segment_rows: Array, weighting_rows: Array, constants: Array, spelt: Array, doc: int
) -> tuple[bool, Array, float, Array, float]:
    """Returns a query's terms and β; and a document's code for each term, or -1, and its L."""
    segments, weightings = segment_rows.view(SEGMENT), weighting_rows.view(WEIGHTING)
    formula, pair = constants.view(FORMULA)[0], np.empty(2, POSTINGS)
    query = weigh_query(segments, len(weightings), formula, wide(spelt.ctypes.data))
    codes, number = np.empty(len(query.terms), np.int64), 0
    for i in range(len(codes)):
        codes[i] = -1
    while doc >= segments[number].size:
        doc, number = doc - segments[number].size, number + 1
    for entry in query.entries[query.starts[number] : query.starts[number + 1]]:
        open_term(segments[number], entry, pair)
        codes[entry.term] = code_in(pair, doc)
    return query.is_checked, query.terms, query.beta, codes, length_of(weightings[number], doc)
