"""What a shard must know of the whole corpus, to score as one index would."""

from collections.abc import Collection
from typing import Protocol

import pyarrow as pa


class CollectionStatistics(Protocol):
    count: int
    total_length: int

    def counts(self, terms: Collection[str] | None) -> pa.Table:
        """Returns what `Vocabulary.counts` does, for at least these terms, or for all."""

    def terms_of_prefix(self, prefix: str) -> list[str]: ...
