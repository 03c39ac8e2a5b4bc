"""Queries dealt into folds, for cross-validation."""

from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from salton.kernels.arrays import Array
from salton.types.labels import query_key


def folds_of(texts: Sequence[str], folds: int, kinds: Sequence[int] | None = None) -> Array:
    """Returns each query's fold. Kinds are spread evenly, whatever the order of the queries.

    Repeats of a text share a fold, or one would be held out while its twin was trained on.
    """
    keys = [query_key(text).casefold() for text in texts]
    kind_of = dict(sorted(zip(keys, kinds or [0] * len(keys), strict=True)))
    shuffled = sorted(kind_of, key=lambda key: (kind_of[key], xxh3_64_intdigest(key.encode())))
    fold_of = {key: number % folds for number, key in enumerate(shuffled)}
    return np.array([fold_of[key] for key in keys])


def distinct(texts: Iterable[str]) -> int:
    return len({query_key(text).casefold() for text in texts})
