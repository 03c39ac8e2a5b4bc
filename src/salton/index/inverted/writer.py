"""Compresses an inversion into the arrays of a segment."""

import msgspec
import numpy as np

from salton.errors import InputError
from salton.index.inverted.dictionary import write_dictionary
from salton.index.inverted.layout import ENTRY, Inverted, postings_size
from salton.index.inverted.patterns import by_frequency, field_totals
from salton.index.inverted.postings import write_postings
from salton.index.inverted.reader import Summary
from salton.kernels.arrays import Array
from salton.kernels.bits import bit_length, pack
from salton.kernels.elias_fano import MAX_UNIVERSE, size_of, write_list
from salton.kernels.jit import kernel, u


def inverted_arrays(inverted: Inverted) -> dict[str, Array]:
    if len(inverted.positions) >= MAX_UNIVERSE:
        raise InputError(
            f"a segment holds under {MAX_UNIVERSE:,} words; split the longest documents"
        )
    documents, fields = len(inverted.distinct), inverted.fields
    count_patterns, code_of = by_frequency(inverted.count_patterns, inverted.codes)
    length_patterns, length_code_of = by_frequency(inverted.length_patterns, inverted.length_codes)
    length_codes = length_code_of[inverted.length_codes].astype(np.int64)
    entries = np.empty(len(inverted.posting_starts) - 1, ENTRY)
    postings = _write_postings(
        inverted.posting_starts, inverted.docs, inverted.codes, code_of, documents, entries
    )
    positions = _write_positions(inverted.position_starts, inverted.positions, entries)
    dictionary, prefixes, block_offsets = write_dictionary(*inverted.keys, entries)
    length_patterns.setflags(write=False)  # The kernel then has the type that a search gives it.
    # A segment without any field has only empty documents, whose pattern names field 0.
    lengths = field_totals(length_patterns, length_codes, len(fields) + 1).tolist()[:-1]
    summary = Summary(documents, len(inverted.positions), len(entries), fields, lengths)
    return {
        "summary": np.frombuffer(msgspec.json.encode(summary), np.uint8),
        "count_patterns": count_patterns,
        "length_patterns": length_patterns,
        "length_codes": pack(length_codes, 8),
        "distinct": pack(inverted.distinct, 8),
        "prefixes": prefixes,
        "block_offsets": block_offsets,
        "dictionary": dictionary,
        "postings": postings,
        "positions": positions,
    }


@kernel
def _write_postings(
    starts: Array, docs: Array, codes: Array, code_of: Array, documents: int, entries: Array
) -> Array:
    """Fills in the entries' fields for postings. `code_of` has the stored code for each given."""
    bit = 0
    for key in range(len(entries)):
        entry, coded, bits = entries[key], 0, 0
        for code in codes[starts[key] : starts[key + 1]]:
            coded, bits = coded + (code_of[code] != 0), bits | code_of[code]
        entry.postings, entry.code_width = bit, bit_length(bits)
        entry.plain, entry.coded = starts[key + 1] - starts[key] - coded, coded
        bit += postings_size(entry.plain, entry.coded, entry.code_width, documents)

    words, lists = np.zeros(bit // 64 + 2, np.uint64), np.empty((3, documents + 1), np.uint32)
    plain_docs, coded_docs, own_codes = lists[0], lists[1], lists[2]
    for key in range(len(entries)):
        entry, plain, coded = entries[key], 0, 0
        for at in range(starts[key], starts[key + 1]):
            plain_docs[u(plain)] = coded_docs[u(coded)] = docs[u(at)]
            own_codes[u(coded)] = code = code_of[codes[u(at)]]
            plain, coded = plain + (code == 0), coded + (code != 0)
        write_postings(words, entry, lists, documents)
    return words


@kernel
def _write_positions(starts: Array, positions: Array, entries: Array) -> Array:
    bit = 0
    for key in range(len(entries)):
        entry = entries[key]
        entry.positions, entry.occurrences = bit, starts[key + 1] - starts[key]
        bit += size_of(entry.occurrences, len(positions))
    words = np.zeros(bit // 64 + 2, np.uint64)
    for key in range(len(entries)):
        own = positions[starts[key] : starts[key + 1]]
        write_list(words, entries[key].positions, own, len(positions))
    return words
