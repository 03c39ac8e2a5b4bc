"""What a user can say about a table, and what was picked for them."""

from dataclasses import dataclass

from salton.errors import SourceError, listing

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx")
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy")


@dataclass(frozen=True)
class TableOptions:
    """Each is a command-line option of the same name. An empty `id` or `title` means none."""

    id: str | None = None
    title: str | None = None
    text: tuple[str, ...] = ()
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    format: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for option, value, choices in (
            ("--decimal", self.decimal, DECIMAL_MARKS),
            ("--date-order", self.date_order, DATE_ORDERS),
            ("--format", self.format, FORMATS),
        ):
            if value is not None and value not in choices:
                raise SourceError(f"{option} cannot be {value!r}; choose from {listing(choices)}")


@dataclass(frozen=True)
class Columns:
    """The columns that make a document. The others are its fields."""

    id: str | None
    title: str | None
    text: tuple[str, ...]

    def describe(self) -> str:
        """The pick, in one line."""
        id_ = repr(self.id) if self.id else "row numbers"
        title = repr(self.title) if self.title else "none"
        return f"id: {id_}, title: {title}, text: {' + '.join(map(repr, self.text)) or 'none'}"
