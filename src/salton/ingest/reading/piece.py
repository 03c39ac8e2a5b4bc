"""What the reading of files hands to the writer."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from salton.index.ledger import Entry


class Outcome(NamedTuple):
    """A file, and its entry in the ledger now that it has been read."""

    path: str
    entry: Entry


@dataclass
class Piece:
    table: pa.Table | None = None
    size: float = 0  # the bytes of files that it stands for
    forbidden: int = 0  # the permissions that an index with this table must lack
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # These notes say what a file's reader left out or guessed. The ledger keeps them.
    caveats: list[str] = field(default_factory=list)
    # By its path, each file's fields that are worth searching. They come before any of its rows.
    searchable: dict[str, tuple[str, ...]] = field(default_factory=dict)
    main_sheet: str | None = None  # A workbook's first piece has this.
