"""What an index remembers of its sources, so that only changed files are read again."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import xor
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from salton.index.snapshot import Snapshot
from salton.store.relocation import Bearing, Moves, relocated

# Raise this when the same bytes would now give other documents. Every file is then read again.
READERS_VERSION = 4


class Entry(NamedTuple):
    """What the ledger knows of one file."""

    root: str  # the innermost source that has listed it, whose options it is read with
    prefix: str  # of the ids that are made for it
    signature: str = ""  # size and times; empty where they cannot be trusted
    digest: str = ""  # of the bytes and the options that it was last read with
    documents: int = 0
    fault: str = ""  # why those bytes could not be read
    # The first release recorded neither of these.
    is_numbered: bool | None = None  # whether its ids count positions, and so shift with edits
    id_checksum: int | None = None
    tags: str = ""  # the fields that its sources gave its documents, in JSON
    caveats: Sequence[str] = ()  # what its reader left out or guessed; each follows the path
    main_sheet: str = ""  # the sheet of a workbook whose rows have the plain ids

    def distrusted(self) -> "Entry":
        return self._replace(signature="", digest="")


def id_checksum(ids: Iterable[str], start: int | None = None) -> int:
    """Returns a hash of a set of ids, which `start` extends by that of some others."""
    return reduce(xor, (xxh3_64_intdigest(id.encode()) for id in ids), start or 0)


@dataclass
class Ledger:
    # Each source by its real path, with its label, its options, and any link that it was named by.
    roots: dict[str, dict[str, Any]] = field(default_factory=dict)
    files: dict[str, Entry] = field(default_factory=dict)
    corpus_version: int = 0  # when the entries' counts of documents were last known to be right
    readers_version: int = READERS_VERSION

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Ledger":
        """Reads a snapshot's ledger, with each path where it is now."""
        if snapshot.sources is None:
            return cls()
        stored = json.loads(snapshot.sources.read("json").tobytes())
        files = {path: Entry(*entry) for path, entry in stored["files"].items()}
        versions = stored["corpus_version"], stored.get("readers_version", 0)
        ledger = cls(stored["roots"], files, *versions)
        if snapshot.moves:
            ledger._relocate(snapshot.moves)
        return ledger

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self)).encode()

    def bearings(self, index: Path) -> dict[str, Bearing]:
        owned = defaultdict(list)
        for path in sorted(self.files):
            owned[self.files[path].root].append(path)
        links = [source["link"] for source in self.roots.values() if "link" in source]
        bearings = {link: Bearing.of(link, index) for link in links}
        return bearings | {root: Bearing.of(root, index, owned[root]) for root in self.roots}

    def files_under(self, root: str) -> list[str]:
        """Returns the files of a source, and those of any source inside it."""
        inside = root.rstrip(os.sep) + os.sep
        return [path for path in self.files if path.startswith(inside) or path == root]

    def _relocate(self, moves: Moves) -> None:
        self.roots = {
            relocated(root, moves): source
            | ({"link": moves[source["link"]]} if source.get("link") in moves else {})
            for root, source in self.roots.items()
        }
        self.files = {
            relocated(path, moves): entry._replace(root=relocated(entry.root, moves))
            for path, entry in self.files.items()
        }
