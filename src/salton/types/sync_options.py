"""What a user can say about a table, and what was picked for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from salton.errors import InputError
from salton.types.location import LOCATION_FIELDS
from salton.types.options import option

WORKBOOK_FORMATS = ("xlsx", "xlsm", "xlsb", "xls", "ods")
FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", *WORKBOOK_FORMATS)
EXPORT_FORMATS = ("jsonl", "csv", "parquet")
RESERVED = ("id", "title", "text", *LOCATION_FIELDS)
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy")


@dataclass(frozen=True)
class TableOptions:
    """Each is a command-line option of the same name. An empty `id` or `title` means none."""

    id: str | None = option(None, "The column of ids, or '' to number the rows.")
    title: str | None = option(None, "The column of titles, or '' for none.")
    text: tuple[str, ...] = option((), "A column of text; repeat it to join several.")
    encoding: str | None = option(None, "The files' encoding, such as cp1250.")
    delimiter: str | None = option(None, "What separates a CSV file's cells.")
    decimal: str | None = option(None, "The decimal mark.", choices=DECIMAL_MARKS)
    date_order: str | None = option(None, "How to read 01/02/2024.", choices=DATE_ORDERS)
    format: str | None = option(None, "The format, where the name hides it.", choices=FORMATS)
    sheet: str | None = option(None, "The only sheet of a workbook to read.")
    lists: Mapping[str, str] | None = option(
        None, "A column of lists, and what separates their members; nothing keeps it as text."
    )
    fields: Mapping[str, Any] | None = option(None, "A tag for every document, such as a tenant.")

    def __post_init__(self) -> None:
        for name, value in (self.fields or {}).items():
            if name.casefold() in RESERVED:
                raise InputError(f"{name!r} cannot be a tag, since it is reserved; rename it")
            members = value if isinstance(value, list) else [value]
            if not all(isinstance(m, str | int | float | None) and m == m for m in members):
                raise InputError(
                    f"the tag {name!r} must be text, a number, a truth value or a list of those, "
                    f"not {value!r:.60}"
                )


@dataclass(frozen=True)
class SyncOptions(TableOptions):
    include: tuple[str, ...] = option((), "In folders, read only files that match this pattern.")
    exclude: tuple[str, ...] = option((), "In folders, leave out files that match this pattern.")


@dataclass(frozen=True)
class ColumnRoles:
    """The columns that make a document. The others are its fields."""

    id: str | None
    title: str | None
    text: tuple[str, ...]

    def describe(self) -> str:
        """Returns the pick, in one line."""
        id_ = repr(self.id) if self.id else "row numbers"
        title = repr(self.title) if self.title else "none"
        return f"id: {id_}, title: {title}, text: {' + '.join(map(repr, self.text)) or 'none'}"
