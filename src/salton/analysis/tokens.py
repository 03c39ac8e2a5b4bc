"""Splits normalized text into tokens of four kinds.

    text            forms               words           variants
    os.path.join    os.path.join        os path join
    objective-c++   objective-c++ c++   objective c ++  objectivec
    Wi-Fi                               wi fi           wifi
    AB-1234         ab-1234             ab 1234         ab1234
    getUser42                           getuser42       get user 42
    25,000                              25 000          25000
    東京都          東京 京都           東 京 都

Phrases match the *words*. A *form* spans several words, and is a term as it stands. A *variant*
is another way to spell some words, and is stemmed as they are. The fourth kind are the short words
in *capitals*, which may be acronyms. The rules read UTF-8 bytes, with a class for each byte.
"""

import re
from typing import NamedTuple

import numpy as np

from salton.analysis.across_words import across_words
from salton.analysis.characters import (
    CJK,
    CLASSES,
    CONTINUES,
    EMOJI,
    LETTER,
    MARK,
    UNDERSCORE,
    UNSPACED,
    character_size,
    classify,
    is_capital,
    is_digit,
    is_small,
    learn,
    skip,
)
from salton.analysis.folding import normalized
from salton.analysis.spans import (
    CAPITALS,
    FORMS,
    KINDS,
    MAX_ACRONYM,
    VARIANTS,
    WORDS,
    Rules,
    Text,
    emit,
)
from salton.kernels.arrays import Array, Strings, read_only
from salton.kernels.jit import kernel, loop, step, u, wide

# These words exist only so that phrases can tell C++ from C.
SIGNS = ("++", "#")

_DOT, _HYPHEN, _COLON, _PLUS, _HASH, _COMMA = b".-:+#,"
_ZERO, _S = b"0s"
_AROUND_WORDS = ".,:;!?\"'()[]{}"
_DOTLESS_I = re.compile("(?<![a-z])I")  # After a small letter, it is camelCase from English.
_FLAG_START = 0x87  # This is the third byte of a regional indicator, and of no pictograph.
_MAX_SUBWORDS = 8  # A word with more is a hash or a key.
_MAX_DOTTED = 10  # A longer name with dots is a path or an address, and is not typed solid.
_MIN_SERIAL = 3
_MAX_HYPHENATED = 3
_MIN_GROUPED_DIGITS = 7  # Fewer, as in 10-12, are two numbers and not a phone number.


class Split(NamedTuple):
    forms: list[str]
    words: list[str]
    variants: list[str]
    capitals: list[str]


class Tokens(NamedTuple):
    strings: Strings
    owners: Array  # the text that each is from


def prepared(text: str, has_dotless_i: bool = False) -> str:
    """Returns a text as `tokenize` takes it. ASCII needs no change, but for Turkish's I."""
    text = normalized(text)
    if has_dotless_i:
        text = _DOTLESS_I.sub("ı", text)
    if not text.isascii():
        learn(text)
    return text


def plain_word(piece: str) -> str:
    """Returns a piece's one token if it is an ordinary word or number, as most are; or else ""."""
    word = piece.strip(_AROUND_WORDS)
    is_plain = word.isalpha() and (word.islower() or (word.istitle() and word[0] != "I"))
    return word.lower() if word.isascii() and (is_plain or word.isdigit()) else ""


def split(text: str, rules: Rules) -> Split:
    """Returns the tokens of one prepared text, in lower case."""
    spelt = _spelt(*Strings.of([text]), CLASSES, *rules).tobytes().decode()
    return Split._make(map(str.split, spelt.split("\n")[:KINDS]))


def tokenize(texts: Strings, rules: Rules) -> list[Tokens]:
    """Returns the tokens of many prepared texts, by kind in the order of `Split`."""
    spans, counts = _spans(*texts, CLASSES, *rules)
    found = (own[:count] for own, count in zip(spans, counts, strict=False))
    return [
        Tokens(Strings(*map(read_only, _gather(texts.data, own, kind))), own[:, 2])
        for kind, own in enumerate(found)
    ]


@kernel
def _spans(
    offsets: Array, data: Array, known: Array, decimal_mark: int, splits_digits: bool
) -> tuple[Array, Array]:
    classes = np.empty(len(data), np.uint8)
    classify(data, known, classes)
    # Only the pages that are written take memory.
    spans, counts = np.empty((KINDS, 2 * len(data), 3), np.uint32), np.zeros(KINDS + 1, np.int64)
    text = Text(data, classes, spans, counts, Rules(decimal_mark, splits_digits))
    for number in range(len(offsets) - 1):
        at, stop, counts[KINDS] = offsets[number], offsets[number + 1], number
        first_word = counts[WORDS]
        while at < stop:
            if classes[at] & (LETTER | UNDERSCORE):
                at = _identifier(text, at, stop)
            elif classes[at] & (CJK | UNSPACED):
                at = _characters(text, at, stop)
            elif classes[at] & EMOJI:
                at = _emoji(text, at, stop)
            else:
                at += 1
        if counts[WORDS] - first_word > 1:
            across_words(text, spans[WORDS, first_word : counts[WORDS]])
    return spans, counts


@step
def _identifier(text: Text, start: int, stop: int) -> int:
    """Names joined by . - or ::, and perhaps ++ or # after them. A plain word is the least case."""
    data, classes, forms = text.data, text.classes, wide(FORMS)
    name, part = wide(LETTER | UNDERSCORE | MARK), wide(LETTER | MARK)
    end, is_dotted = skip(classes, start, stop, name), False
    while end + 1 < stop:
        after = end + 1 + (data[end] == _COLON)
        joins = data[end] in (_DOT, _HYPHEN) or data[end] == data[end + 1] == _COLON
        if not (joins and after < stop and classes[after] & (LETTER | UNDERSCORE)):
            break
        is_dotted |= data[end] != _HYPHEN
        end = skip(classes, after, stop, name)
    signed = end + _sign_size(data, classes, end, stop)

    at, parts, last = start, 0, start
    while at < end:
        if classes[at] & part:
            last, at = at, skip(classes, at, end, part)
            _word(text, last, at)
            parts += 1
        else:
            at += 1
    if not parts:
        return end
    is_solid = parts > 1 and _is_typed_solid(text, start, end, parts)
    if is_solid:
        emit(text, wide(VARIANTS), start, end)
    # In prose a hyphen is a matter of taste. With a form too, such a word would count four times.
    is_prose = is_solid and not is_dotted and not _has_digit(data, start, end)
    if signed > end or (last > start and not is_prose) or classes[end - 1] & UNDERSCORE:
        emit(text, forms, start, signed)
    member, is_compound = start, False
    for at in range(start, end + 1 if is_dotted else start):
        if at == end or data[at] in (_DOT, _COLON):
            if is_compound:
                emit(text, forms, member, at)
            member, is_compound = at + 1, False
        else:
            is_compound |= not classes[at] & part
    if signed > end:
        if parts > 1:
            emit(text, forms, last, signed)
        emit(text, wide(WORDS), end, signed)
    return signed


@step
def _sign_size(data: Array, classes: Array, at: int, stop: int) -> int:
    if at == stop or not is_small(data[at - 1] | 32):
        return 0
    if at + 1 < stop and data[at] == data[at + 1] == _PLUS:
        return 2
    return 1 if data[at] == _HASH and not (at + 1 < stop and classes[at + 1] & LETTER) else 0


@step
def _is_typed_solid(text: Text, start: int, end: int, parts: int) -> bool:
    """Tells whether people also write an identifier without its hyphens and dots."""
    data = text.data
    for at in range(start, end):
        if text.classes[at] & UNDERSCORE or data[at] == _COLON:
            return False
        if data[at] == _DOT or data[at] == _HYPHEN:
            is_in_number = is_digit(data[at - 1]) and is_digit(data[at + 1])
            if data[at] == _DOT and (is_in_number or end - start > _MAX_DOTTED):
                return False
            if is_in_number and end - start - (parts - 1) < _MIN_GROUPED_DIGITS:
                return False
    return parts <= _MAX_HYPHENATED or end - start <= _MAX_DOTTED or _has_digit(data, start, end)


@step
def _has_digit(data: Array, start: int, end: int) -> bool:
    while start < end and not is_digit(data[start]):
        start += 1
    return start < end


@step
def _word(text: Text, start: int, end: int) -> None:
    """Emit a word, and the subwords that its capitals and digits mark."""
    emit(text, wide(WORDS), start, end)
    data, before, subwords = text.data, text.counts[VARIANTS], 0
    first, last, is_all_capitals = start, start, is_capital(data[start])
    for at in range(start + 1, end + 1):
        if at == end or _starts_subword(text, at, end):
            if at - first > 1:
                emit(text, wide(VARIANTS), first, at)
            first, last, subwords = at, first, subwords + 1
        is_all_capitals &= at == end or is_capital(data[at])
    if not 1 < subwords <= _MAX_SUBWORDS:
        text.counts[VARIANTS] = before
    elif subwords == 2 and is_digit(data[last]) and is_small(data[last - 1]):
        # In ticket4410 only the number tells it from the next ticket, and in word7 not even that.
        text.counts[VARIANTS] = before
        if end - last >= _MIN_SERIAL:
            emit(text, wide(VARIANTS), last, end)
    if is_all_capitals and 1 < end - start <= MAX_ACRONYM:
        emit(text, wide(CAPITALS), start, end)


@step
def _starts_subword(text: Text, at: int, end: int) -> bool:
    data = text.data
    if is_digit(data[at]) != is_digit(data[at - 1]):
        return text.rules.splits_digits
    if not is_capital(data[at]):
        return False
    if not is_capital(data[at - 1]) or at + 1 == end:
        return is_small(data[at - 1])
    # XMLParser has two subwords, but PDFs has one.
    return is_small(data[at + 1]) and (
        data[at + 1] != _S or (at + 2 < end and is_small(data[at + 2]))
    )


@step
def _characters(text: Text, start: int, stop: int) -> int:
    """In scripts without spaces, each character is a word and each pair a form.

    In Thai and its neighbours a character keeps its marks, and the whole run is a form too.
    """
    classes, script = text.classes, text.classes[start]
    within = wide(CONTINUES | (MARK if script == UNSPACED else 0))
    at, previous, count = start, start, 0
    while at < stop and classes[at] == script:
        end = skip(classes, at + 1, stop, within)
        emit(text, wide(WORDS), at, end)
        if count:
            emit(text, wide(FORMS), previous, end)
        previous, at, count = at, end, count + 1
    if script == UNSPACED and count > 2:
        emit(text, wide(FORMS), start, at)
    return at


@step
def _emoji(text: Text, start: int, stop: int) -> int:
    """An emoji is a form, so that it does not break a phrase. A flag is two characters."""
    end = start + character_size(text.data[start])
    if _is_half_a_flag(text, start) and end < stop and _is_half_a_flag(text, end):
        end += 4
    emit(text, wide(FORMS), start, end)
    return end


@step
def _is_half_a_flag(text: Text, at: int) -> bool:
    is_wide_emoji = text.classes[at] == EMOJI and character_size(text.data[at]) == 4
    return bool(is_wide_emoji and text.data[at + 2] == _FLAG_START)


@loop
def _copy(data: Array, span: Array, kind: int, into: Array, at: int) -> int:
    """Write a token in lower case: a variant without its marks, and a form with a decimal point."""
    for i in range(span[0], span[1]):
        byte = data[u(i)] | 32 * is_capital(data[u(i)])
        into[u(at)] = _DOT if byte == _COMMA else byte
        at += kind != VARIANTS or byte >= _ZERO
    return at


@kernel
def _gather(data: Array, spans: Array, kind: int) -> tuple[Array, Array]:
    offsets, room = np.zeros(len(spans) + 1, np.int64), 0
    for span in spans:
        room += wide(span[1]) - span[0]
    gathered = np.empty(room, np.uint8)
    for i in range(len(spans)):
        offsets[i + 1] = _copy(data, spans[i], kind, gathered, offsets[i])
    return offsets, gathered[: offsets[-1]]


@kernel
def _spelt(
    offsets: Array, data: Array, known: Array, decimal_mark: int, splits_digits: bool
) -> Array:
    """Returns a line for each kind, with a space after each token."""
    (spans, counts), room = _spans(offsets, data, known, decimal_mark, splits_digits), KINDS
    for kind in range(KINDS):
        for span in spans[kind, : counts[kind]]:
            room += wide(span[1]) - span[0] + 1
    lines, at = np.empty(room, np.uint8), 0
    for kind in range(KINDS):
        for span in spans[kind, : counts[kind]]:
            at = _copy(data, span, kind, lines, at) + 1
            lines[at - 1] = 32
        lines[at], at = 10, at + 1
    return lines[:at]
