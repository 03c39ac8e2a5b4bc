"""What a whole column holds, so that its type never depends on which rows came first."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from salton.formats.input_file import InputFile, Values
from salton.formats.tables.lists import ListProfile
from salton.formats.tables.spellings import READINGS, bare, first_unit
from salton.types.sync_options import DATE_ORDERS, DECIMAL_MARKS

# These mean a missing value among numbers, dates or truth values. Among words they are words.
MISSING = r"(?i)^(|na|n/a|#n/a|nan|nat|null|none|\\N|-|–|—|\?|#[a-z/0]+[!?])$"
# Nobody types these into a search: an address, or a long run of hexadecimal digits.
OPAQUE = r"(?i)^([a-z][a-z0-9+]*://\S*|www\.\S+|data:.*|[0-9a-f-]{24,})$"
# In a standard spelling, these characters rule out an integer or a plain date.
FINE = {"number": r"[.eEf]", "date": r" .*[1-9]"}


@dataclass(frozen=True)
class Cell:
    row: int
    value: str


def is_text(values: Values) -> bool:
    return not isinstance(values, list) and bool(values.type == pa.string())


def plain_values(values: pa.Array) -> pa.Array:
    """Gives text one type, however it was stored, and turns NaN into null."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if values.type == pa.uuid():
        return pa.array([id and str(id) for id in values.to_pylist()], pa.string())
    if isinstance(values.type, pa.JsonType):
        values = values.storage
    if values.type in (pa.large_string(), pa.string_view()):
        return values.cast(pa.string())
    if values.type in (pa.float32(), pa.float64()):
        return pc.if_else(pc.is_nan(values), None, values)
    return values


def _texts_in(values: Values) -> pa.Array:
    """Returns the values that are text. A list's first member stands for it."""
    if isinstance(values, list):
        firsts = (value[0] if isinstance(value, list) and value else value for value in values)
        values = pa.array(
            [v.encode(errors="replace") for v in firsts if isinstance(v, str)], pa.string()
        )
    elif hasattr(values, "offsets"):
        values = pc.list_slice(values, 0, 1).flatten()
    return values if values.type in (pa.string(), pa.large_string()) else pa.nulls(0, pa.string())


def _without_missing(values: pa.Array) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(values, MISSING), None, values)


def _read(reading: str, values: pa.Array, numbers: pa.Array | None) -> pa.Array:
    """A sheet's number cells mean the same, whichever decimal mark its text cells use."""
    if reading == "," and numbers is not None:
        values = pc.if_else(numbers, pc.replace_substring(values, ".", ","), values)
    return READINGS[reading](values)


def _first(mask: pa.Array, values: pa.Array, rows: list[int]) -> Cell | None:
    at = pc.index(mask, True).as_py()
    return Cell(rows[at], values[at].as_py()[:40]) if at >= 0 else None


class Profile:
    """A profile starts with every reading that the format allows, and drops those that fail."""

    def __init__(self, readings: Iterable[str], finds_lists: bool = False) -> None:
        self.lists, self._finds_lists = ListProfile(), finds_lists
        self.readings = list(readings)
        self.filled = 0
        self.text_bytes = 0
        self.readable = 0
        self.wordy = self.opaque = 0  # These count the values that are text, or lists of text.
        self.unit = ""
        self.fine: set[str] = set()
        self.beyond_floats: Cell | None = None
        self.ambiguous: Cell | None = None
        self.misfit: Cell | None = None

    @property
    def is_typed(self) -> bool:
        return bool(self.readings and self.readable)

    @property
    def is_words(self) -> bool:
        return self.text_bytes > 0 and not self.is_typed

    @property
    def is_searchable(self) -> bool:
        return self.wordy > self.opaque and not self.is_typed

    @property
    def mean_bytes(self) -> float:
        return self.text_bytes / max(self.filled, 1)

    def add(self, values: Values, rows: list[int], numbers: pa.Array | None) -> None:
        opaque = pc.match_substring_regex(_texts_in(values), OPAQUE)
        self.wordy, self.opaque = self.wordy + opaque.false_count, self.opaque + opaque.true_count
        if isinstance(values, list):
            self.filled += sum(value is not None for value in values)
            self.text_bytes += sum(len(value) for value in values if isinstance(value, str))
        else:
            self.filled += len(values) - values.null_count
        if not is_text(values):
            self.readings = []
            return
        self.text_bytes += pc.sum(pc.binary_length(values)).as_py() or 0
        present = _without_missing(values) if self.readings or self._finds_lists else values
        if self.readings:
            self._narrow(present, rows, numbers)
        if self._finds_lists:
            self.lists.add(present)

    def _narrow(self, values: pa.Array, rows: list[int], numbers: pa.Array | None) -> None:
        present = len(values) - values.null_count
        if not present:
            return
        if not self.readable:
            self.unit = first_unit(values)
        read, stripped = {}, bare(values, self.unit)
        for name in self.readings:
            read[name] = _read(name, stripped, numbers)
            if name == "," and min(each.null_count for each in read.values()) == values.null_count:
                break  # They are numbers or truth values, and trying dates is slow.
        self.readings = [name for name in read if read[name].null_count == values.null_count]
        if not self.readings:
            tried = list(read.values())
            if self.unit and not self.readable:  # The first cell's unit may be the odd one out.
                tried.append(_read(".", bare(values, ""), numbers))
            closest = min(tried, key=lambda each: each.null_count)
            misfits = closest.null_count - values.null_count
            if 2 * misfits <= self.readable + present:
                self.misfit = _first(pc.and_(values.is_valid(), closest.is_null()), values, rows)
            return
        self.readable += present
        for name in self.readings:
            pattern = FINE["date" if name in DATE_ORDERS else "number"]
            if pc.any(pc.match_substring_regex(read[name], pattern)).as_py():
                self.fine.add(name)
        if len(self.readings) == 2 and not self.ambiguous:
            differs = pc.not_equal(*(read[name] for name in self.readings))
            self.ambiguous = _first(differs, values, rows)
        if self.readings[0] in DECIMAL_MARKS and not self.beyond_floats:
            is_long = pc.match_substring_regex(read[self.readings[0]], r"^-?\d{16}")
            self.beyond_floats = _first(is_long, values, rows)

    def note_misfit(self, input_file: InputFile, name: str) -> None:
        if self.misfit:
            input_file.note(
                f"column {name!r} is kept as text because of {self.misfit.value!r}", self.misfit.row
            )

    def settle(self, input_file: InputFile, name: str, proven: Collection[str]) -> None:
        """Keep one reading at most. `proven` holds those that other columns leave no doubt of."""
        self.lists.note(input_file, name)
        if self.lists.holds_lists:
            self.readings = []
            return
        if self.beyond_floats and self.fine.intersection(self.readings[:1]):
            self.readings, self.misfit = [], self.beyond_floats
        self.note_misfit(input_file, name)
        if self.unit and self.is_typed:
            input_file.note(f"column {name!r} is read as numbers, without its {self.unit!r}")
        if len(self.readings) != 2 or not self.ambiguous:
            return
        value, options = self.ambiguous.value, input_file.options
        if self.readings[0] in DECIMAL_MARKS:
            given, usual = options.decimal, input_file.usual_decimal if "." in value else None
            doubt = "may hold a decimal mark or a thousands mark; pass --decimal . or --decimal ,"
        else:
            given, usual = options.date_order, "dmy" if "." in value[:3] else None
            doubt = "may start with the day or the month; pass --date-order dmy or --date-order mdy"
        shown = [reading for reading in self.readings if reading in proven]
        choice = given or (shown[0] if len(shown) == 1 else usual)
        if choice is None:
            raise input_file.error(f"{value!r} in column {name!r} {doubt}", self.ambiguous.row)
        self.readings = [choice]

    def convert(self, values: Values, numbers: pa.Array | None) -> Values:
        """Returns a part of the column, in the type that was settled for the whole."""
        if self.lists.holds_lists and is_text(values):
            return self.lists.convert(values)
        if not self.is_typed:
            return values
        reading = self.readings[0]
        standard = _read(reading, bare(values, self.unit), numbers)
        if reading == "boolean":
            return standard.cast(pa.bool_())
        if reading in DECIMAL_MARKS:
            return standard.cast(pa.float64() if reading in self.fine else pa.int64())
        moments = standard.cast(pa.timestamp("us"))
        return moments if reading in self.fine else moments.cast(pa.date32())
