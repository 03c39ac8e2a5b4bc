"""Queries as people mistype them."""

import re
import string

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_LONG_WORD = re.compile(r"(?<![\w-])[^\W\d_]{5,}\b")


def slipped(word, chance):
    """With a letter dropped, doubled, added or changed, or two swapped."""
    while True:
        at = chance.randrange(chance.random() > 0.3, len(word))
        before, own, after = word[:at], word[at], word[at + 1 :]
        row = next((row for row in _ROWS if own.lower() in row), "")
        place = row.find(own.lower())
        near = row[max(0, place - 1) : place] + row[place + 1 : place + 2]
        other = chance.choice(near if near and chance.random() < 0.5 else string.ascii_lowercase)
        other = other.upper() if word.isupper() else other
        slips = ("", "", own * 2, other + own, other, other)
        swapped = before + after[:1] + own + after[1:]
        typed = chance.choice([swapped, *(before + slip + after for slip in slips)])
        if typed != word:
            return typed


def mistyped(query, chance):
    """With a slip in one long word of four."""
    return _LONG_WORD.sub(
        lambda w: slipped(w[0], chance) if chance.random() < 0.25 else w[0], query
    )
