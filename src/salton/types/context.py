"""Text for a language model: passages of documents, each under a mark to cite it by."""

from collections.abc import Mapping
from typing import Any

import msgspec

from salton.types.documents import Document, ValueCodec, for_json
from salton.types.jsonable import Jsonable
from salton.types.location import Location

SEPARATOR = "\n\n"
_MAX_TITLE_CHARACTERS = 200


class ContextPassage(Jsonable, msgspec.Struct, frozen=True):
    """`text` is the document's text from `start` to `end`, and `location` has its own lines."""

    mark: int
    id: str
    title: str
    text: str
    start: int
    end: int
    location: Location | None
    fields: dict[str, Any]
    score: float | None  # of its document, in the search

    @classmethod
    def of(
        cls, mark: int, document: Document, start: int, end: int, score: float | None = None
    ) -> "ContextPassage":
        """White space at the end is left out, and blank lines at the start."""
        text, place = document.text[start:end].rstrip(), document.location
        blank = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
        if not blank and document.text[start - 1 : start] not in ("", "\n"):
            blank = len(text) - len(text.lstrip())
        start, end, text = start + blank, start + len(text), text[blank:]
        if (
            place
            and place.start_line
            and place.end_line == place.start_line + document.text.count("\n")
        ):
            first, last = (place.at(document.text, offset).line for offset in (start, end))
            place = place._replace(line=first, start_line=first, end_line=last)
        return cls(
            mark, document.id, document.title, text, start, end, place, document.fields, score
        )

    def __str__(self) -> str:
        starts_with_title = not self.start and self.title in self.text.partition("\n")[0]
        return heading_of(self.mark, "" if starts_with_title else self.title) + self.text

    def to_dict(self, encode: ValueCodec = for_json) -> dict[str, Any]:
        own = {"location": self.location and self.location.to_dict(), "fields": encode(self.fields)}
        return msgspec.structs.asdict(self) | own


def heading_of(mark: int, title: str) -> str:
    title = " ".join(title[:_MAX_TITLE_CHARACTERS].split())
    return f"[{mark}] {title}\n" if title else f"[{mark}] "


class Context(Jsonable, msgspec.Struct, frozen=True):
    passages: list[ContextPassage]
    reason: str | None = None  # why there are none
    abstained: bool = False
    corrected: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return SEPARATOR.join(map(str, self.passages))

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.passages)

    def to_dict(self, encode: ValueCodec = for_json) -> dict[str, Any]:
        own = {"passages": [p.to_dict(encode) for p in self.passages], "notes": list(self.notes)}
        return {"text": self.text} | msgspec.structs.asdict(self) | own

    @classmethod
    def from_dict(cls, members: Mapping[str, Any], read: ValueCodec) -> "Context":
        passages = []
        for own in members["passages"]:
            document = Document.from_dict(own, read)
            stored = {"location": document.location, "fields": document.fields}
            passages.append(ContextPassage(**own | stored))
        verdict = {name: members[name] for name in ("reason", "abstained", "corrected")}
        return cls(passages, notes=tuple(members["notes"]), **verdict)
