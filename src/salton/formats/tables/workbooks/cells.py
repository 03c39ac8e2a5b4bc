"""Spells a cell as a clean CSV file would hold it, so that both are typed alike."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from salton.formats.tables.grid import NumberCell

# These number formats write codes, such as 00000 or 000\-00\-0000.
_CODE_FORMAT = re.compile(r"0(\\?[- ]?0)+")
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
# Quoted text, escaped characters, colours and locales say nothing of the value.
_DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[[^\[\]]*\]')
_DATE_PART = re.compile(r"[dmyhs]", re.IGNORECASE)
_DAY_MILLISECONDS = 86_400_000


def spell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < 1e15
        return str(int(value)) if is_whole else NumberCell(repr(value))
    return str(value)


def spell_number(written: str) -> str:
    """A whole number keeps all its digits, though a float could not hold them."""
    return str(int(written)) if written.removeprefix("-").isdecimal() else spell(float(written))


def speller(number_format: str, is_1904: bool) -> Callable[[str], str]:
    """Returns the function that spells the numbers that have one of Excel's formats."""
    if _CODE_FORMAT.fullmatch(number_format):
        return partial(_code, number_format.replace("\\", ""))
    first = number_format.partition(";")[0]
    if _ELAPSED.search(first):
        return partial(_time, None)
    if _DATE_PART.search(_DECORATION.sub("", first)):
        return partial(_time, datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30))
    return spell_number


def _code(pattern: str, written: str) -> str:
    number, length = spell_number(written), pattern.count("0")
    if not number.isdecimal() or len(number) > length:
        return number
    return pattern.replace("0", "{}").format(*number.zfill(length))


def _time(epoch: datetime | None, written: str) -> str:
    """Without an epoch, the days are a duration."""
    days = float(written)
    try:
        span = timedelta(milliseconds=round(days * _DAY_MILLISECONDS))
        if epoch is None:
            return spell(span)
        if span.days == 0:
            return spell((epoch + span).time())
        # Excel counts a 29 February 1900, which never was.
        return spell(epoch + span + timedelta(days=epoch.year < 1900 and 0 < days < 60))
    except (OverflowError, ValueError):
        return "#VALUE!"
