"""Where in a file a document came from. It is stored as fields, so filters can use it."""

from typing import Any, NamedTuple

FILE, HEADINGS, LINE, END_LINE = "_file", "_headings", "_line", "_end_line"
PAGE, ROW, SHEET, UNTITLED, BY_HAND = "_page", "_row", "_sheet", "_untitled", "_by_hand"
# Each of these members of a `Location` is stored as a field of its name after an underscore.
PARTS = ("page", "row", "sheet", "slide", "chapter", "cell", "message")
PART_FIELDS = tuple(f"_{part}" for part in PARTS)
LOCATION_FIELDS = (FILE, HEADINGS, LINE, END_LINE, *PART_FIELDS, UNTITLED, BY_HAND)
FILE_COLUMN = f"string:{FILE}"  # This is the column's name in a segment.
BY_HAND_COLUMN = f"boolean:{BY_HAND}"  # It is true of a file's document that has been updated.


class Location(NamedTuple):
    """Every number counts from 1."""

    path: str
    headings: tuple[str, ...] = ()
    line: int | None = None
    start_line: int | None = None  # the section's first and last
    end_line: int | None = None
    page: int | None = None
    row: int | None = None
    sheet: str | None = None
    slide: int | None = None
    chapter: int | None = None
    cell: int | None = None  # of a notebook
    message: int | None = None

    def at(self, text: str, offset: int) -> "Location":
        """Returns the location with the line of a place in the text, if the text has lines."""
        if self.start_line is None or self.end_line != self.start_line + text.count("\n"):
            return self
        return self._replace(line=self.start_line + text.count("\n", 0, offset))

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"headings": list(self.headings)}

    def __str__(self) -> str:
        if self.sheet is not None:
            return f"{self.path}, sheet {self.sheet}, row {self.row}"
        for part in ("page", "slide", "chapter", "cell", "message"):
            if number := getattr(self, part):
                return f"{self.path}, {part} {number}"
        if not (line := self.line or self.row):
            return self.path
        return f"{self.path}:{line}" + f", row {self.row}" * (self.row not in (None, line))


def sheet_prefix(prefix: str, sheet: str) -> str:
    """Returns what comes before the row in an id on any sheet but a workbook's main one."""
    return f"{prefix}{sheet}!"


def location_fields(place: Location | None) -> dict[str, Any]:
    """Returns the fields that `take_location` has taken."""
    if place is None:
        return {}
    headings = list(place.headings) if place.row is None else None
    values = place.path, headings, place.start_line, place.end_line, *place[-len(PARTS) :]
    return {
        f: value for f, value in zip(LOCATION_FIELDS, values, strict=False) if value is not None
    }


def take_location(fields: dict[str, Any]) -> Location | None:
    """Removes its fields from the others."""
    if FILE not in fields:
        return None
    path, headings, line, end_line, *rest = [fields.pop(name, None) for name in LOCATION_FIELDS]
    return Location(path, tuple(headings or ()), line, line, end_line, *rest[: len(PARTS)])
