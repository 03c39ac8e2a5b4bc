"""A sharded index: one manifest for segments in several folders, each an index of its own too.

The one manifest is the commit, so all shards change at once. A shard's own follows it.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

MAX_SHARDS = 4096


def shard_of(id: bytes, shards: int) -> int:
    """This rule is part of the stored format."""
    return xxh3_64_intdigest(id) % shards


def folder_of(root: Path, shards: int, shard: int) -> Path:
    return root / f"shard-{shard:04}" if shards else root


def split(table: pa.Table, shards: int) -> list[tuple[int, pa.Table]]:
    if shards < 2:
        return [(0, table)]
    ids = table["id"].cast(pa.large_binary()).to_pylist()
    owners = np.array([shard_of(id, shards) for id in ids])
    return [(int(s), table.take(np.flatnonzero(owners == s))) for s in np.unique(owners)]
