"""The text that the tokenizer's rules read, and the spans of tokens that they emit."""

from typing import NamedTuple

from salton.kernels.arrays import Array
from salton.kernels.jit import loop

FORMS, WORDS, VARIANTS, CAPITALS, KINDS = range(5)
MAX_ACRONYM = 4


class Rules(NamedTuple):
    """Where languages differ."""

    decimal_mark: int  # the byte that makes 1.250 or 1,250 a fraction, or 0
    splits_digits: bool  # from letters


class Text(NamedTuple):
    data: Array
    classes: Array
    spans: Array  # of each kind: a token's start, its end and its text
    counts: Array  # of each kind, and then the number of the present text
    rules: Rules


@loop
def emit(text: Text, kind: int, start: int, end: int) -> None:
    row = text.spans[kind, text.counts[kind]]
    row[0], row[1], row[2] = start, end, text.counts[KINDS]
    text.counts[kind] += 1
