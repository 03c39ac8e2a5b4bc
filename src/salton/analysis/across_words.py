"""The tokens that span words which an apostrophe, an ampersand, a slash or a comma joins."""

from salton.analysis.characters import LETTER, is_capital, is_digit
from salton.analysis.spans import FORMS, MAX_ACRONYM, VARIANTS, Text, emit
from salton.kernels.arrays import Array
from salton.kernels.jit import step, wide

_DOT, _COMMA, _APOSTROPHE, _AND, _SLASH, _ZERO, _O = b".,'&/0o"


@step
def across_words(text: Text, words: Array) -> None:
    """Emit what spans words that one mark joins: O'Keefe, AT&T, I/O, 7,45 and 25,000."""
    data = text.data
    for i in range(len(words) - 1):
        start, middle, end = wide(words[i, 0]), wide(words[i, 1]), wide(words[i + 1, 1])
        left, right, mark = middle - start, end - middle - 1, _mark_after(text, words, i)
        if mark == _APOSTROPHE and right > 1:
            is_name = is_capital(data[middle + 1]) or (left == 1 and data[start] | 32 == _O)
            if is_name:
                emit(text, wide(VARIANTS), start, end)
        elif (mark == _AND and max(left, right) <= MAX_ACRONYM) or (
            mark == _SLASH and max(left, right) <= 2
        ):
            emit(text, wide(FORMS), start, end)
            if mark == _AND and left + right > 2:
                emit(text, wide(VARIANTS), start, end)
        if _digits_at(data, start, middle) == left and not (
            i and _is_in_number(text, words, i - 1)
        ):
            _number(text, words, i)


@step
def _mark_after(text: Text, words: Array, i: int) -> int:
    """Returns the one byte between a word and the next, or 0."""
    if i + 1 == len(words) or words[i + 1, 0] != words[i, 1] + 1:
        return 0
    are_names = text.classes[words[i, 0]] & text.classes[words[i + 1, 0]] & LETTER
    return wide(text.data[words[i, 1]]) if are_names else 0


@step
def _is_in_number(text: Text, words: Array, i: int) -> bool:
    """Tells whether the mark after a word separates the digits of one number."""
    end, mark = wide(words[i, 1]), _mark_after(text, words, i)
    is_separator = (mark == _COMMA) | (mark == _DOT) | (mark == _APOSTROPHE)
    return is_separator and is_digit(text.data[end - 1]) and is_digit(text.data[end + 1])


@step
def _digits_at(data: Array, start: int, stop: int) -> int:
    at = start
    while at < stop and is_digit(data[at]):
        at += 1
    return at - start


@step
def _number(text: Text, words: Array, first: int) -> None:
    """Emit a number without its thousands separators, or one with a decimal comma as a form."""
    data, start, separator = text.data, wide(words[first, 0]), _mark_after(text, words, first)
    last, end, group = first, wide(words[first, 1]), 0
    may_be_grouped = end - start <= 3 and data[start] != _ZERO
    while _is_in_number(text, words, last) and data[end] == separator:
        last += 1
        may_be_grouped &= group != 1 and group <= 3  # India's groups have two digits.
        group = _digits_at(data, end + 1, wide(words[last, 1]))
        end += 1 + group
    if may_be_grouped and group == 3 and (last > first + 1 or separator != text.rules.decimal_mark):
        emit(text, wide(VARIANTS), start, end)
    elif last == first + 1 and separator == _COMMA:
        emit(text, wide(FORMS), start, end)
