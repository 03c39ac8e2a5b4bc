"""A stored document, and its values as JSON."""

import datetime as dt
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from salton.types.jsonable import Serializable
from salton.types.location import FILE, HEADINGS, Location

# A codec turns a field's value into JSON, or back.
ValueCodec = Callable[[Any], Any]


def for_json(value: Any) -> Any:
    """Returns a field's value, with what JSON lacks spelt as text."""
    if isinstance(value, dict):
        return {key: for_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(for_json, value))
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return value.hex() if isinstance(value, bytes) else str(value)


def texts_in(value: object) -> list[str]:
    """Returns what is searched of a field's value: text and whole numbers, alone or in a list."""
    members = value if isinstance(value, list) else [value]
    return [str(member) for member in members if type(member) in (str, int)]


@dataclass(eq=False, slots=True)
class Document(Serializable, Mapping[str, Any]):
    """A document is also the mapping that `add` takes."""

    id: str
    title: str
    text: str
    fields: dict[str, Any]
    location: Location | None = None

    def to_dict(self, encode: ValueCodec = for_json) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            "text": self.text,
            "fields": encode(self.fields) if self.fields else {},
            "location": self.location and self.location.to_dict(),
        }

    @classmethod
    def from_dict(cls, members: Mapping[str, Any], read: ValueCodec) -> "Document":
        if place := members["location"]:
            place = Location(**place | {"headings": tuple(place["headings"])})
            place = place._replace(line=place.start_line)
        return cls(members["id"], members["title"], members["text"], read(members["fields"]), place)

    def searched_texts(self, field: str) -> list[str]:
        """Returns the texts that a field is searched by, if it is searchable.

        For a section, `_file` is its file's name and `_headings` the headings above its own.
        """
        if field in ("title", "text"):
            return [self.text if field == "text" else self.title]
        place = self.location
        if field == HEADINGS:
            return list(place.headings[:-1]) if place else []
        if field == FILE:
            return [PurePath(place.path).stem] if place and place.row is None else []
        return texts_in(self.get(field))

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key) if key in ("id", "title", "text") else self.fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(("id", "title", "text", *self.fields))

    def __len__(self) -> int:
        return 3 + len(self.fields)
