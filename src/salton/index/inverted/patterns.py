"""A *pattern* is a count for each of some fields: a term's in a document, or a document's length.

Few patterns occur, so a segment lists each once, and a posting or a document holds only its
number, the *code*. Weighting the fields is then one pass over that short list.

A pattern is a row of three numbers: the pattern of its earlier fields, its last field, and the
count there.
"""

from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.jit import kernel, loop, step, u, wide

PARENT, FIELD, COUNT = range(3)
NO_PARENT = -1
_SPREAD = u(0x9E3779B97F4A7C15)


class PatternSet(NamedTuple):
    """Patterns that are being collected. A kernel gives up once the set `is_full`."""

    rows: Array
    slots: Array  # a hash table of the rows' numbers
    size: Array  # one number, in an array so that kernels can change it

    @classmethod
    def with_room(cls, count: int) -> "PatternSet":
        slots = np.full(2 << count.bit_length(), -1, np.int32)
        return cls(np.empty((len(slots) // 2, 3), np.int32), slots, np.zeros(1, np.int64))

    @property
    def is_full(self) -> bool:
        return bool(self.size[0] == len(self.rows))

    def patterns(self) -> Array:
        return self.rows[: self.size[0]]


@loop
def extended(known: PatternSet, parent: int, field: int, count: int) -> int:
    """Returns the code of a pattern with a count added in its last field, or in a later one."""
    rows, slots, size = known
    mask = u(len(slots) - 1)
    if parent != NO_PARENT and rows[u(parent), FIELD] == field:
        parent, count = wide(rows[u(parent), PARENT]), count + rows[u(parent), COUNT]
    slot = (u(parent << 10 | field) * _SPREAD + u(count)) * _SPREAD >> u(32)
    while slots[slot & mask] >= 0:
        row = rows[u(slots[slot & mask])]
        if row[PARENT] == parent and row[FIELD] == field and row[COUNT] == count:
            return wide(slots[slot & mask])
        slot += u(1)
    new = wide(size[0])
    if new == len(rows):
        return 0
    rows[new, PARENT], rows[new, FIELD], rows[new, COUNT] = parent, field, count
    slots[slot & mask], size[0] = new, new + 1
    return new


@kernel
def adopt(known: PatternSet, patterns: Array, fields: Array) -> Array:
    """Add another segment's patterns, whose fields are renumbered. Returns their new codes."""
    codes, chain = np.empty(len(patterns), np.uint32), np.empty(len(fields) + 1, np.int64)
    for code in range(len(patterns)):
        depth, at, adopted = 0, code, wide(NO_PARENT)
        while at != NO_PARENT:
            chain[depth], depth, at = at, depth + 1, wide(patterns[at, PARENT])
        for link in range(depth - 1, -1, -1):
            row = patterns[chain[link]]
            adopted = extended(known, adopted, fields[row[FIELD]], wide(row[COUNT]))
        codes[code] = adopted
    return codes


def by_frequency(patterns: Array, codes: Array) -> tuple[Array, Array]:
    """Returns the patterns that `codes` need, most frequent first, and each old one's new code."""
    uses = np.zeros(len(patterns), np.int64)
    tally(codes, uses)
    order = np.argsort(-uses, kind="stable")
    order = order[_needed(patterns, uses)[order]]
    ranks = np.full(len(patterns) + 1, NO_PARENT, np.int32)  # The last one is for NO_PARENT.
    ranks[order] = np.arange(len(order))
    ordered = patterns[order]
    ordered[:, PARENT] = ranks[ordered[:, PARENT]]
    return ordered, ranks


@loop
def tally(numbers: Array, counts: Array) -> None:
    """Does what `np.bincount` does, without its 64-bit copy of the numbers."""
    for number in numbers:
        counts[number] += 1


@kernel
def _needed(patterns: Array, uses: Array) -> Array:
    is_needed = np.zeros(len(patterns), np.bool_)
    for code in range(len(patterns)):
        at = code if uses[code] else NO_PARENT
        while at != NO_PARENT and not is_needed[at]:
            is_needed[at], at = True, wide(patterns[at, PARENT])
    return is_needed


@step
def weighted_sum(patterns: Array, code: int, weights: Array) -> float:
    """Fields are in the order of their names, so a sum has the same bits in every segment."""
    total = 0.0
    while code != NO_PARENT:
        total += weights[patterns[u(code), FIELD]] * patterns[u(code), COUNT]
        code = wide(patterns[u(code), PARENT])
    return total


@kernel
def field_totals(patterns: Array, codes: Array, fields: int) -> Array:
    """Adds up some patterns, field by field."""
    totals = np.zeros(fields, np.int64)
    for code in codes:
        while code != NO_PARENT:
            totals[patterns[code, FIELD]] += patterns[code, COUNT]
            code = wide(patterns[code, PARENT])
    return totals
