"""The class of each character, and of each of its UTF-8 bytes, as the tokenizer reads them."""

import numpy as np
import regex

from salton.kernels.arrays import Array
from salton.kernels.jit import loop, step, u

# A digit counts as a letter. Every byte of a character but its first has CONTINUES too.
LETTER, UNDERSCORE, MARK, CJK, UNSPACED, EMOJI, OTHER, CONTINUES = (1 << n for n in range(8))
_PATTERNS = {
    CJK: regex.compile(r"(?V1)[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー〆]&&[\p{L}\p{N}]]"),
    UNSPACED: regex.compile(r"(?V1)[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"),
    LETTER: regex.compile(r"[\p{L}\p{N}]"),
    MARK: regex.compile(r"\p{M}"),
    UNDERSCORE: regex.compile("_"),
    EMOJI: regex.compile(r"(?V1)[[\p{Extended_Pictographic}\p{Regional_Indicator}]--[©®]]"),
}
CLASSES = np.zeros(0x110000, np.uint8)  # A character's class is filled in when it is first met.
_ZERO, _NINE, _A, _Z, _CAPITAL_A, _CAPITAL_Z = b"09azAZ"


def learn(characters: str) -> None:
    for character in set(characters):
        if not CLASSES[ord(character)]:
            kinds = (kind for kind, pattern in _PATTERNS.items() if pattern.match(character))
            CLASSES[ord(character)] = next(kinds, OTHER)


learn("".join(map(chr, range(128))))


@step
def classify(data: Array, known: Array, classes: Array) -> None:
    at = 0
    while at < len(data):
        size = character_size(data[at])
        code = data[at] & (0xFF >> size + (size > 1))
        for i in range(1, size):
            code = code << 6 | data[at + i] & 0x3F
        for i in range(size):
            classes[at + i] = known[code] | (CONTINUES if i else 0)
        at += size


@loop
def skip(classes: Array, at: int, stop: int, wanted: int) -> int:
    while at < stop and classes[u(at)] & wanted:
        at += 1
    return at


@step
def character_size(first_byte: int) -> int:
    return 1 + (first_byte >= 0xC0) + (first_byte >= 0xE0) + (first_byte >= 0xF0)


@step
def is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


@step
def is_small(byte: int) -> bool:
    return _A <= byte <= _Z


@step
def is_capital(byte: int) -> bool:
    return _CAPITAL_A <= byte <= _CAPITAL_Z
