"""The stretch of a text that best shows why it matched."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

_WIDTH = 240
_LEAD = 40
# Long runs without spaces, as in Chinese, are looked at a few characters at a time.
_PIECE = re.compile(r"[^\s\u2e80-\ud7ff]{1,80}|[\u2e80-\ud7ff]")
_CORE = re.compile(r"\w.*[\w+#]|\w")


class Snippet(NamedTuple):
    text: str
    start: int  # where `text` is in the document's text
    matches: list[tuple[int, int]]  # the spans of `text` that hold a query term
    anchor: int  # where the best match is in the document's text


def snippet_of(
    text: str, passage: tuple[int, int], query: str, terms_of: Callable[[str], list[str]]
) -> Snippet:
    """From the passage, unless only the rest of the text has any of the query's terms."""
    wanted = set(terms_of(query))
    for start, end in dict.fromkeys([passage, (0, len(text))]):
        found = [
            (*(_CORE.search(text, *piece.span()) or piece).span(), shared)
            for piece in _PIECE.finditer(text, start, end if wanted else start)
            if (shared := wanted.intersection(terms_of(piece[0])))
        ]
        if found:
            break
    else:
        start, end = passage if passage[1] else (0, len(text))
    anchor = _densest(found) if found else start
    first = max(start, min(anchor - _LEAD, end - _WIDTH))
    if first > start and (space := re.search(r"\s+", text[first:anchor])):
        first += space.end()
    last = min(end, first + _WIDTH)
    if last < end and (space := re.search(r"\s+\S{0,30}\Z", text[first:last])):
        last = first + space.start()
    matches = [(a - first, min(b, last) - first) for a, b, _ in found if first <= a < last]
    return Snippet(text[first:last], first, matches, anchor)


def _densest(found: list[tuple[int, int, set[str]]]) -> int:
    """The start of the first window with the most distinct terms."""
    inside: Counter[str] = Counter()
    best, anchor, left = 0, 0, 0
    for start, end, terms in found:
        inside.update(terms)
        while found[left][0] < min(start, end - (_WIDTH - _LEAD)):
            inside -= Counter(found[left][2])
            left += 1
        if len(inside) > best:
            best, anchor = len(inside), found[left][0]
    return anchor
