"""The stretch of a text that best shows why it matched."""

import re
from collections.abc import Callable
from itertools import accumulate, compress, count
from operator import not_

from salton.runtime.budget import spend
from salton.types.hits import Snippet

_WIDTH = 240
_LEAD = 40
_BLOCK = 1 << 16
_MAX_MARKED = 1_000_000  # characters; it bounds the time that one hit can take
# Long runs without spaces, as in Chinese, are looked at a few characters at a time.
_MAX_PIECE_LENGTH = 80
_PIECE = re.compile(rf"[^\s\u2e80-\ud7ff]{{1,{_MAX_PIECE_LENGTH}}}|[\u2e80-\ud7ff]")
_UNSPACED = re.compile(r"[\u2e80-\ud7ff]")
_CORE = re.compile(r"\w.*[\w+#]|\w")
_SPACE = re.compile(r"\s+")
_LAST_SPACE = re.compile(r"\s+\S{0,30}\Z")

TermsOf = Callable[[str], list[str]]
Match = tuple[int, int, frozenset[str]]  # a span, and the query's terms in it


def snippet_of(
    text: str, passage: tuple[int, int], wanted: frozenset[str], terms_of_piece: TermsOf
) -> Snippet:
    """Picks from the passage, unless only the rest of the text has any of the wanted terms."""
    start, end = passage
    found, anchor = _best_matches(text, start, end, wanted, terms_of_piece)
    if not found and end - start < len(text):
        found, anchor = _best_matches(text, 0, len(text), wanted, terms_of_piece)
        start, end = (0, len(text)) if found or not end else passage
    anchor = anchor if found else start
    first = max(start, min(anchor - _LEAD, end - _WIDTH))
    if first > start and (space := _SPACE.search(text, first, anchor)):
        first = space.end()
    last = min(end, first + _WIDTH)
    if last < end and (space := _LAST_SPACE.search(text, max(first, last - _LEAD), last)):
        last = space.start()
    matches = [(a - first, min(b, last) - first) for a, b, _ in found if first <= a < last]
    return Snippet(text[first:last], first, matches, anchor)


def matches_in(text: str, wanted: frozenset[str], terms_of_piece: TermsOf) -> list[tuple[int, int]]:
    """Returns the span of each match in the first million characters, a block at a time."""
    spans: list[tuple[int, int]] = []
    start = 0
    while wanted and start < min(len(text), _MAX_MARKED):
        spend()
        _, end = _between_words(text, start, start + _BLOCK, start, len(text))
        spans += [(a, b) for a, b, _ in _matches(text, start, end, wanted, terms_of_piece)]
        start = end
    return spans


def _best_matches(
    text: str, start: int, end: int, wanted: frozenset[str], terms_of: TermsOf
) -> tuple[list[Match], int]:
    """Returns the start of the densest window, and at least the matches around it.

    A long text is read a block at a time, so that memory does not grow with it.
    """
    if end - start <= _BLOCK:
        found = _matches(text, start, end, wanted, terms_of)
        return found, _densest(found)[0] if found else start
    anchor, most = start, 0
    for at in range(start, end, _BLOCK):
        if most == len(wanted):
            break
        spend()
        span = _between_words(text, at, at + _BLOCK + _WIDTH, start, end)
        present = {term for piece in set(_PIECE.findall(text, *span)) for term in terms_of(piece)}
        if len(wanted & present) > most and (found := _matches(text, *span, wanted, terms_of)):
            place, terms = _densest(found)
            anchor, most = (place, terms) if terms > most else (anchor, most)
    around = _between_words(text, anchor - _WIDTH, anchor + _WIDTH, start, end)
    return _matches(text, *around, wanted, terms_of) if most else [], anchor


def _between_words(text: str, first: int, last: int, start: int, end: int) -> tuple[int, int]:
    """Returns a span that is widened to white space, if there is some near, within `start` and
    `end`.
    """
    before = [*_SPACE.finditer(text, max(start, first - _MAX_PIECE_LENGTH), max(start, first))]
    after = _SPACE.search(text, last, last + _MAX_PIECE_LENGTH)
    first = before[-1].end() if before else max(start, first - _MAX_PIECE_LENGTH)
    return first, min(end, after.start() if after else last + _MAX_PIECE_LENGTH)


def _matches(
    text: str, start: int, end: int, wanted: frozenset[str], terms_of: TermsOf
) -> list[Match]:
    if not wanted:
        return []
    stretch = text[start:end]
    pieces = stretch.replace("\n", " ").replace("\r", " ").replace("\t", " ").split(" ")
    sizes = list(map(len, pieces))
    if max(sizes) <= _MAX_PIECE_LENGTH and (stretch.isascii() or not _UNSPACED.search(stretch)):
        starts, gap = list(accumulate(sizes, initial=start)), 1
    else:
        spaced = list(_PIECE.finditer(text, start, end))
        pieces, starts, gap = [p[0] for p in spaced], [p.start() for p in spaced], 0
    found = []
    for at in compress(count(), map(not_, map(wanted.isdisjoint, map(terms_of, pieces)))):
        piece, place = pieces[at], starts[at] + gap * at
        core = None if piece.isalnum() else _CORE.search(piece)
        a, b = core.span() if core else (0, len(piece))
        found.append((place + a, place + b, wanted.intersection(terms_of(piece))))
    return found


def _densest(found: list[Match]) -> tuple[int, int]:
    """Returns the start of the first window with the most distinct terms, and their number."""
    if found[-1][1] - found[0][0] <= _WIDTH - _LEAD:
        return found[0][0], len({term for match in found for term in match[2]})
    inside: dict[str, int] = {}
    best, anchor, left = 0, 0, 0
    for start, end, terms in found:
        for term in terms:
            inside[term] = inside.get(term, 0) + 1
        while found[left][0] < min(start, end - (_WIDTH - _LEAD)):
            for term in found[left][2]:
                inside[term] -= 1
                if not inside[term]:
                    del inside[term]
            left += 1
        if len(inside) > best:
            best, anchor = len(inside), found[left][0]
    return anchor, best
