"""What passes between the process that searches and the replicas of the shards."""

from typing import Any, NamedTuple

from salton.index.manifest import Manifest


class View(NamedTuple):
    """One commit of the whole index."""

    stamp: bytes
    manifest: Manifest | None  # None if the folder needs converting, which each process then does


class StaleView(Exception):
    """The files of a view are gone, because a later commit has replaced them."""


class ShardCall(NamedTuple):
    """Names a method of `Scorers`; or, given `scorer`, of the scorer that those arguments make."""

    method: str
    arguments: tuple[Any, ...] = ()
    scorer: tuple[Any, ...] | None = None
