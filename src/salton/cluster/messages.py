"""What passes between the process that searches and the replicas of the shards."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from salton.index.manifest import Manifest


class ShardView(NamedTuple):
    """A shard as of one commit of the whole index."""

    stamp: bytes
    manifest: Manifest


@dataclass
class GatheredStatistics:
    """Statistics of the whole corpus, gathered from every shard."""

    count: int
    total_length: int
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)  # df and occurrences
    vocabulary: pa.Table | None = None  # the same for every term
    prefixes: dict[str, list[str]] = field(default_factory=dict)


class MissingStatistics(Exception):
    """A shard's answer when it needs facts that it was not sent, and has not kept."""

    def __init__(self, terms: Collection[str] | None = (), prefix: str | None = None) -> None:
        super().__init__(terms, prefix)
        self.terms, self.prefix = terms, prefix  # None stands for every term.


class StaleView(Exception):
    """The files of a view are gone, because a later commit has replaced them."""


class ShardCall(NamedTuple):
    """Names a method of `Scorers`; or, given `scorer`, of the scorer that those arguments make."""

    method: str
    arguments: tuple[Any, ...] = ()
    scorer: tuple[Any, ...] | None = None
