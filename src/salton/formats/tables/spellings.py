"""Ways to read text as a truth value, a number or a date.

Each takes strings and gives their standard spelling, or null for those it cannot read.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    name[:length]: number
    for number, name in enumerate(MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
DAY, YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
MONTH = r"(?P<month>[a-z]{3,9})\.?"
TIME = (
    r"(?:(?:,? +|t)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)
UNIT = r"[\p{Sc}%]"
DATES = [
    re.compile(r"(?:[a-z]{3,9}, )?" + date + TIME, re.ASCII)
    for date in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        # The look-ahead leaves out version numbers such as 1.2.10.
        rf"(?!(?:\d\.\d+|\d\d\.\d)\.\d\d\b)(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2{YEAR}",
        rf"{DAY}\.?[ /-]{MONTH},?[ /-]{YEAR}",
        rf"{MONTH} {DAY},? {YEAR}",
    )
]


def _matching(values: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(values, f"^(?:{pattern})$"), values, None)


def first_unit(values: pa.Array) -> str:
    """Returns the currency or per cent sign of the first value, if it has one."""
    found = pc.extract_regex(values.drop_null()[:1], f"(?P<unit>{UNIT})").to_pylist()
    return found[0]["unit"] if found and found[0] else ""


def bare(values: pa.Array, unit: str) -> pa.Array:
    """Values without `unit` at either end, and with full-width digits as plain ones."""
    if unit:
        # 0.5 beside 50% is on another scale.
        values = pc.if_else(pc.match_substring(values, unit), values, None)
        values = pc.replace_substring_regex(values, rf"^([-−+]?)[{unit}]\pZ?|\pZ?[{unit}]$", r"\1")
    is_wide = pc.match_substring_regex(values, "^[＋-９+-9]*[０-９][＋-９+-9]*$")
    if pc.any(is_wide).as_py():
        values = pc.if_else(is_wide, pc.utf8_normalize(values, "NFKC"), values)
    return values


def read_booleans(values: pa.Array) -> pa.Array:
    return pc.ascii_lower(_matching(values, "(?i:true|false)"))


def read_numbers(values: pa.Array, mark: str) -> pa.Array:
    """Codes are not numbers: 007, +4930123456, 12e3 and whatever would lose digits."""
    group = "[,'’\u00a0\u202f]" if mark == "." else "[.'’\u00a0\u202f]"
    whole = rf"(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,4}})"
    fraction = rf"[{mark}]\d{{1,20}}"
    exponent = r"(?:\+?\d\d?|-\d{1,3})"
    forms = (
        rf"[-−]?(?:{whole}|[1-9]\d{{0,17}})",
        r"\+(?:0|[1-9]\d{0,5})",
        r"[-+]?(?:inf|Inf|Infinity)",
        rf"[-−+]?(?:{whole}|[1-9]\d{{0,2}}(?: \d{{3}}){{1,4}})?{fraction}",
        rf"[-−+]?\d(?:{fraction}[eE]{exponent}|[eE][+-]\d\d?)",
    )
    numbers = _matching(values, "|".join(forms))
    if pc.all(pc.ascii_is_decimal(numbers)).as_py():
        return numbers
    numbers = pc.replace_substring_regex(numbers, rf"{group}|[ +]", "")
    return pc.replace_substring(pc.replace_substring(numbers, mark, "."), "−", "-")


def read_dates(values: pa.Array, order: str) -> pa.Array:
    values = _matching(values, r".{0,32}\d\d.{0,32}")
    if _matching(values, r"[1-9]\d{3}-\d\d-\d\d(?:[T ].*)?").null_count == values.null_count:
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                moments = values.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
                return moments.cast(pa.string())
    coded = values.dictionary_encode()
    dates = [_date(value.lower(), order) for value in coded.dictionary.to_pylist()]
    return pa.array(dates, pa.timestamp("us")).cast(pa.string()).take(coded.indices)


def _date(value: str, order: str) -> datetime | None:
    found = next(filter(None, (pattern.fullmatch(value) for pattern in DATES)), None)
    if not found:
        return None
    parts = found.groupdict("")
    if "first" in parts:
        day, month = (found["first"], found["second"])[:: 1 if order == "dmy" else -1]
    else:
        day, month = found["day"], found["month"]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # As POSIX reads %y.
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    zone = "Z" if parts["zone"] in ("", "z", "utc", "gmt") else parts["zone"]
    try:
        date = f"{year:04}-{MONTHS.get(month) or int(month):02}-{int(day):02}"
        moment = datetime.fromisoformat(f"{date}T{hour:02}{parts['rest']}{zone}")
        return moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None


READINGS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "boolean": read_booleans,
    ".": partial(read_numbers, mark="."),
    ",": partial(read_numbers, mark=","),
    "dmy": partial(read_dates, order="dmy"),
    "mdy": partial(read_dates, order="mdy"),
}
