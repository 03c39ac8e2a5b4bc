"""What an index remembers of its sources, so that only changed files are read again."""

import json
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_128

from salton.store.snapshot import Snapshot

# Some file systems keep times to two seconds. A file this fresh can change and keep its times.
_SETTLED_NS = 2_000_000_000


class Entry(NamedTuple):
    """One file."""

    root: str
    prefix: str  # of the ids that are made for it
    signature: str = ""  # size and times; empty where they cannot be trusted
    digest: str = ""  # of the bytes and the options that it was last read with
    documents: int = 0
    fault: str = ""  # why those bytes could not be read


@dataclass
class Ledger:
    roots: dict[str, dict[str, Any]] = field(default_factory=dict)  # each one's label and options
    files: dict[str, Entry] = field(default_factory=dict)
    corpus_version: int = 0  # when the entries' counts of documents were last known to be right

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Ledger":
        if snapshot.sources is None:
            return cls()
        stored = json.loads(snapshot.sources.read("json").tobytes())
        files = {path: Entry(*entry) for path, entry in stored["files"].items()}
        return cls(stored["roots"], files, stored["corpus_version"])

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self)).encode()


def signature_of(stat: os.stat_result) -> str:
    """The change time catches an edit that restores the modification time."""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def is_settled(stat: os.stat_result) -> bool:
    # Times with a fraction of a second come from a clock that ticks every few milliseconds.
    margin = _SETTLED_NS // 40 if stat.st_ctime_ns % 10**7 else _SETTLED_NS
    return time.time_ns() - stat.st_ctime_ns > margin


def digest_of(path: str, options: str) -> str:
    digest = xxh3_128(options.encode())
    with Path(path).open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
