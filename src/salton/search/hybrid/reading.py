"""Reads the best candidates, for what neither their terms nor their vectors say.

Texts are compared by their letters and digits alone, so that PS-LX350H meets PSLX350H, and a word
meets a part of a compound.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salton.analysis.characters import is_digit, is_small
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.kernels.jit import kernel, loop, step, u
from salton.search.bare_sections import is_bare_section
from salton.types.documents import Document

READ = 24
_MAX_CHARACTERS = 2000  # of the query, and of each field
_RUN = 4
_CODE = re.compile(r"(?<!\S)(?=\S{4})[^\s\d]{0,40}\d\S{0,40}")
_NOT_A_LETTER = re.compile(r"[\W_]")
# These make up under the first share of prose, and over the second share of code.
_SIGNS_OF_CODE = np.zeros(128, np.uint8)
_SIGNS_OF_CODE[list(b"_=;{}()[]")] = 1
_PROSE, _CERTAIN_CODE = 0.02, 0.04
_SPREAD = u(0x9E3779B97F4A7C15)


class Reading(NamedTuple):
    """A candidate that was not read gets the least of those that were."""

    spelling: Array  # the share of the query's runs of letters that it has, the rare ones more
    codes: Array  # the share of the query's words with digits
    is_bare: Array
    code: float  # how surely the candidates are source code, from 0 to 1


def read(
    query: str, snapshot: Snapshot, fields: Sequence[str], docs: Array, spans: Array, scores: Array
) -> Reading:
    is_bare, places, texts = np.zeros(len(docs), np.bool_), [], []
    for at in np.argsort(-scores, kind="stable").tolist():
        document = snapshot.document(docs.item(at), " ")  # Its id is not needed.
        if is_bare_section(document):
            is_bare[at] = True
            continue
        places.append(at)
        texts.append(_searched(document, fields, spans[at]))
        if len(texts) == READ:
            break
    query = query[:_MAX_CHARACTERS]
    codes = [
        own for code in _CODE.findall(query) if len(own := _NOT_A_LETTER.sub("", code)) >= _RUN
    ]
    parts = [text.lower() for text in (query, *codes, *texts)]
    characters = np.frombuffer("".join(parts).encode("utf-32-le", "replace"), np.uint32)
    found = _compare(characters, np.cumsum([0, *map(len, parts)]), len(codes), _SIGNS_OF_CODE)
    shares = np.repeat(found[:2].min(axis=1, initial=1)[:, None], len(docs), 1) * ~is_bare
    shares[:, places] = found[:2]
    signs = sorted(found[2].tolist() or [0])[len(texts) // 2]
    code = min(1, max(0, (signs - _PROSE) / (_CERTAIN_CODE - _PROSE)))
    return Reading(shares[0], shares[1], is_bare, code)


def _searched(document: Document, fields: Sequence[str], span: Array) -> str:
    texts = []
    for field in fields:
        text = " ".join(document.searched_texts(field))
        start = span[0] if field == "text" and span[1] > _MAX_CHARACTERS else 0
        texts.append(text[start : start + _MAX_CHARACTERS])
    return " ".join(texts)


@kernel
def _compare(characters: Array, starts: Array, codes: int, signs: Array) -> Array:
    """Takes a query, its codes and some texts. Returns three rows of shares, a column a text.

    Those are of the query's runs, of its codes, and of the text's own characters that are signs.
    """
    letters, ends = np.empty(len(characters), np.uint32), np.zeros(len(starts), np.int64)
    count = len(starts) - 2 - codes
    found = np.zeros((3, count))
    for part in range(len(starts) - 1):
        ends[part + 1], own = _keep_letters(
            characters[starts[part] : starts[part + 1]], signs, letters, ends[part]
        )
        if part > codes:
            found[2, part - 1 - codes] = own / (1 + starts[part + 1] - starts[part])

    # The table is sparse, so that most of a text's runs are refused by their first slot.
    bits = 12 if ends[1] < 256 else 15
    keys, rows, runs = np.zeros(1 << bits, np.uint64), np.empty(1 << bits, np.int16), 0
    for at in range(ends[1] - _RUN + 1):
        key = _key(letters, at)
        slot = _slot(keys, key, bits)
        if not keys[slot]:
            keys[slot], rows[slot], runs = key, runs, runs + 1
    has = np.zeros((runs, count), np.bool_)
    for text in range(count):
        first, stop = ends[codes + 1 + text], ends[codes + 2 + text]
        for at in range(first, stop - _RUN + 1):
            slot = _slot(keys, _key(letters, at), bits)
            if keys[slot]:
                has[rows[slot], text] = True
        for code in range(1, codes + 1):
            size = ends[code + 1] - ends[code]
            is_there = _contains(letters[first:stop], letters[ends[code] : ends[code + 1]])
            found[1, text] += is_there * size / (ends[codes + 1] - ends[1])
    total = 0.0
    for run in range(runs):
        df = 0
        for text in range(count):
            df += has[run, text]
        idf = np.log(1 + (count - df + 0.5) / (df + 0.5)) * (df > 0)
        total += idf
        for text in range(count):
            found[0, text] += idf * has[run, text]
    for text in range(count):
        found[0, text] /= total or 1.0
    return found


@loop
def _keep_letters(characters: Array, signs: Array, letters: Array, end: int) -> tuple[int, int]:
    """Append the letters and digits. Returns their new end, and the number of signs."""
    count = 0
    for character in characters:
        letters[u(end)] = character
        # Latin-1's symbols and the general punctuation are no letters.
        is_other = (character >= 0xC0) & (character >> 8 != 0x20)
        end += is_other | is_digit(character) | is_small(character)
        count += signs[min(character, 127)]
    return end, count


@step
def _key(letters: Array, at: int) -> int:
    pair = u(letters[u(at)]) << u(32) | u(letters[u(at + 1)])
    return (pair * _SPREAD + (u(letters[u(at + 2)]) << u(24) ^ u(letters[u(at + 3)]))) * _SPREAD


@step
def _slot(keys: Array, key: int, bits: int) -> int:
    slot = key >> u(64 - bits)
    while keys[slot] and keys[slot] != key:
        slot = (slot + u(1)) & u(len(keys) - 1)
    return slot


@step
def _contains(text: Array, part: Array) -> bool:
    for at in range(len(text) - len(part) + 1):
        size = 0
        while size < len(part) and text[u(at + size)] == part[u(size)]:
            size += 1
        if size == len(part):
            return True
    return False
