"""Query ids that differ only by leading zeros, as TREC's topic 051 and its qrels' 51 do."""

import re
from collections.abc import Iterable

_DIGITS = re.compile(r"[0-9]+")


def padded_twins(ids: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Maps an id to the other side's spelling of it.

    A side that spells one number in two ways tells those ids apart, so they have no twins.
    """
    theirs = _spellings(others)
    return {
        own[0]: theirs[number][0]
        for number, own in _spellings(ids).items()
        if len(own) == len(theirs.get(number, ())) == 1 and own != theirs[number]
    }


def _spellings(ids: Iterable[str]) -> dict[str, list[str]]:
    by_number: dict[str, list[str]] = {}
    for id in filter(_DIGITS.fullmatch, ids):
        by_number.setdefault(id.lstrip("0"), []).append(id)
    return by_number
