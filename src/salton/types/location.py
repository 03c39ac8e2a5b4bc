"""Where in a file a document came from. It is stored as fields, so filters can use it."""

from typing import Any, NamedTuple

LOCATION_FIELDS = (
    "_file",
    "_headings",
    "_line",
    "_end_line",
    "_page",
    "_row",
    "_untitled",
    "_by_hand",
)
FILE, HEADINGS, LINE, END_LINE, PAGE, ROW, UNTITLED, BY_HAND = LOCATION_FIELDS
FILE_COLUMN = f"string:{FILE}"  # This is the column's name in a segment.
BY_HAND_COLUMN = f"boolean:{BY_HAND}"  # It is true of a file's document that has been updated.


class Location(NamedTuple):
    """Lines, pages and rows count from 1."""

    path: str
    headings: tuple[str, ...] = ()
    line: int | None = None
    start_line: int | None = None  # the section's first and last
    end_line: int | None = None
    page: int | None = None
    row: int | None = None

    def at(self, text: str, offset: int) -> "Location":
        """Returns the location with the line of a place in the text, if the text has lines."""
        if self.start_line is None or self.end_line != self.start_line + text.count("\n"):
            return self
        return self._replace(line=self.start_line + text.count("\n", 0, offset))

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"headings": list(self.headings)}

    def __str__(self) -> str:
        if self.page:
            return f"{self.path}, page {self.page}"
        return f"{self.path}:{self.line or self.row}" if self.line or self.row else self.path


def location_fields(place: Location | None) -> dict[str, Any]:
    """Returns the fields that `take_location` has taken."""
    if place is None:
        return {}
    headings = list(place.headings) if place.row is None else None
    values = place.path, headings, place.start_line, place.end_line, place.page, place.row
    return {
        f: value for f, value in zip(LOCATION_FIELDS, values, strict=False) if value is not None
    }


def take_location(fields: dict[str, Any]) -> Location | None:
    """Removes its fields from the others."""
    if FILE not in fields:
        return None
    path, headings, line, end_line, page, row, *_ = (fields.pop(f, None) for f in LOCATION_FIELDS)
    return Location(path, tuple(headings or ()), line, line, end_line, page, row)
