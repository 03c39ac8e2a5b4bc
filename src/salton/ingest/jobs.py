"""What a sync hands to those who read files."""

from dataclasses import fields
from typing import NamedTuple

from salton.index.ledger import READERS_VERSION, Entry
from salton.types.sync_options import TableOptions

STREAM = "-"


class Job(NamedTuple):
    """A file to read."""

    path: str
    entry: Entry  # as it stands before the file is read
    options: TableOptions
    size: int
    is_named: bool  # by the user, rather than found in a folder
    forbidden: int = 0  # the permissions that an index with its text must lack

    @property
    def settings(self) -> str:
        """All that decides the file's documents besides its bytes."""
        options = [getattr(self.options, option.name) for option in fields(TableOptions)]
        return repr([READERS_VERSION, self.is_named, *options])
