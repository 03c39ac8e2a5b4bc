"""Splits folded text into *words*, which phrases match, and *forms*, which span several words.

    text            forms               words
    os.path.join    os.path.join        os path join
    net.err_x       net.err_x err_x     net err x
    objective-c++   objective-c++ c++   objective c ++
    東京都          東京 京都           東 京 都

Each is a stretch of the text. The rules read UTF-8 bytes, with a class for each byte.
"""

from typing import NamedTuple

import numpy as np
import regex

from salton.analysis.folding import fold
from salton.kernels.arrays import Array, Strings, read_only
from salton.kernels.jit import kernel, loop, step, u, wide

# These words exist only so that phrases can tell C++ from C.
SIGNS = ("++", "#")

_LETTER, _UNDERSCORE, _MARK, _CJK, _UNSPACED, _OTHER, _CONTINUES = (1 << n for n in range(7))
_CLASS_PATTERNS = {
    _CJK: regex.compile(r"(?V1)[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー〆]&&[\p{L}\p{N}]]"),
    _UNSPACED: regex.compile(r"(?V1)[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"),
    _LETTER: regex.compile(r"[\p{L}\p{N}]"),
    _MARK: regex.compile(r"\p{M}"),
    _UNDERSCORE: regex.compile("_"),
}
_CLASSES = np.zeros(0x110000, np.uint8)  # A character's class is filled in when it is first met.
_DOT, _HYPHEN, _COLON, _PLUS, _HASH, _A, _Z = b".-:+#az"
_FORMS, _WORDS = range(2)
_AROUND_WORDS = ".,:;!?\"'()[]{}"


class Tokens(NamedTuple):
    strings: Strings
    owners: Array  # the text that each is from


def _learn(characters: str) -> None:
    for character in set(characters):
        if not _CLASSES[ord(character)]:
            kinds = (kind for kind, pattern in _CLASS_PATTERNS.items() if pattern.match(character))
            _CLASSES[ord(character)] = next(kinds, _OTHER)


_learn("".join(map(chr, range(128))))


def prepared(text: str) -> str:
    """Returns a text as `tokenize` takes it. Lower-case ASCII needs no change."""
    folded = fold(text)
    if not folded.isascii():
        _learn(folded)
    return folded


def split(text: str) -> tuple[list[str], list[str]]:
    """Returns the forms and the words of one text."""
    text = prepared(text)
    if (word := text.strip(_AROUND_WORDS)).isascii() and word.isalnum():
        return [], [word]
    strings = Strings.of([text])
    data = strings.data.tobytes()
    forms, words = (spans.tolist() for spans in _spans(*strings, _CLASSES))
    return [data[a:b].decode() for a, b, _ in forms], [data[a:b].decode() for a, b, _ in words]


def tokenize(texts: Strings) -> tuple[Tokens, Tokens]:
    """Returns the forms and the words of many prepared texts."""
    forms, words = (
        Tokens(Strings(*map(read_only, _gather(texts.data, spans))), spans[:, 2])
        for spans in _spans(*texts, _CLASSES)
    )
    return forms, words


@kernel
def _spans(offsets: Array, data: Array, known: Array) -> tuple[Array, Array]:
    """Returns the start, end and text of each form, and of each word."""
    classes = np.empty(len(data), np.uint8)
    _classify(data, known, classes)
    spans, counts = np.empty((2, len(data), 3), np.uint32), np.zeros(3, np.int64)
    found = spans, counts
    for text in range(len(offsets) - 1):
        at, stop, counts[2] = offsets[text], offsets[text + 1], text
        while at < stop:
            if classes[at] & (_LETTER | _UNDERSCORE):
                at = _identifier(data, classes, at, stop, found)
            elif classes[at] & (_CJK | _UNSPACED):
                at = _characters(classes, at, stop, found)
            else:
                at += 1
    return spans[_FORMS, : counts[_FORMS]], spans[_WORDS, : counts[_WORDS]]


@step
def _classify(data: Array, known: Array, classes: Array) -> None:
    at = 0
    while at < len(data):
        size = 1 + (data[at] >= 0xC0) + (data[at] >= 0xE0) + (data[at] >= 0xF0)
        code = data[at] & (0xFF >> size + (size > 1))
        for i in range(1, size):
            code = code << 6 | data[at + i] & 0x3F
        for i in range(size):
            classes[at + i] = known[code] | (_CONTINUES if i else 0)
        at += size


@loop
def _skip(classes: Array, at: int, stop: int, wanted: int) -> int:
    while at < stop and classes[u(at)] & wanted:
        at += 1
    return at


@loop
def _emit(found: tuple[Array, Array], kind: int, start: int, end: int) -> None:
    spans, counts = found
    row = spans[kind, counts[kind]]
    row[0], row[1], row[2] = start, end, counts[2]
    counts[kind] += 1


@step
def _identifier(
    data: Array, classes: Array, start: int, stop: int, found: tuple[Array, Array]
) -> int:
    """Names joined by . - or ::, and perhaps ++ or # after them. A plain word is the least case."""
    name, part = wide(_LETTER | _UNDERSCORE | _MARK), wide(_LETTER | _MARK)
    forms, words = wide(_FORMS), wide(_WORDS)
    end, is_dotted = _skip(classes, start, stop, name), False
    while end + 1 < stop:
        after = end + 1 + (data[end] == _COLON)
        joins = data[end] in (_DOT, _HYPHEN) or data[end] == data[end + 1] == _COLON
        if not (joins and after < stop and classes[after] & (_LETTER | _UNDERSCORE)):
            break
        is_dotted |= data[end] != _HYPHEN
        end = _skip(classes, after, stop, name)
    signed = end + _sign_size(data, classes, end, stop)

    at, parts, last = start, 0, start
    while at < end:
        if classes[at] & part:
            last, at = at, _skip(classes, at, end, part)
            _emit(found, words, last, at)
            parts += 1
        else:
            at += 1
    if not parts:
        return end
    if signed > end or last > start or classes[end - 1] & _UNDERSCORE:
        _emit(found, forms, start, signed)
    member, is_compound = start, False
    for at in range(start, end + 1 if is_dotted else start):
        if at == end or data[at] in (_DOT, _COLON):
            if is_compound:
                _emit(found, forms, member, at)
            member, is_compound = at + 1, False
        else:
            is_compound |= not classes[at] & part
    if signed > end:
        if parts > 1:
            _emit(found, forms, last, signed)
        _emit(found, words, end, signed)
    return signed


@step
def _sign_size(data: Array, classes: Array, at: int, stop: int) -> int:
    if at == stop or not _A <= data[at - 1] <= _Z:
        return 0
    if at + 1 < stop and data[at] == data[at + 1] == _PLUS:
        return 2
    return 1 if data[at] == _HASH and not (at + 1 < stop and classes[at + 1] & _LETTER) else 0


@step
def _characters(classes: Array, start: int, stop: int, found: tuple[Array, Array]) -> int:
    """In scripts without spaces, each character is a word and each pair a form.

    In Thai and its neighbours a character keeps its marks, and the whole run is a form too.
    """
    script = classes[start]
    within = wide(_CONTINUES | (_MARK if script == _UNSPACED else 0))
    at, previous, count = start, start, 0
    while at < stop and classes[at] == script:
        end = _skip(classes, at + 1, stop, within)
        _emit(found, wide(_WORDS), at, end)
        if count:
            _emit(found, wide(_FORMS), previous, end)
        previous, at, count = at, end, count + 1
    if script == _UNSPACED and count > 2:
        _emit(found, wide(_FORMS), start, at)
    return at


@kernel
def _gather(data: Array, spans: Array) -> tuple[Array, Array]:
    offsets = np.zeros(len(spans) + 1, np.int64)
    for i in range(len(spans)):
        offsets[i + 1] = offsets[i] + spans[i, 1] - spans[i, 0]
    gathered = np.empty(offsets[-1], np.uint8)
    for i in range(len(spans)):
        for j in range(offsets[i + 1] - offsets[i]):
            gathered[u(offsets[i] + j)] = data[u(spans[i, 0] + j)]
    return offsets, gathered
