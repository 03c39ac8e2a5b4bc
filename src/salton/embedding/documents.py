"""Adds the column of passages and their vectors to tables of documents."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from salton.embedding.checkpoints import KnownVectors
from salton.embedding.model import Model
from salton.index.stored.passages import KEY, Passages
from salton.kernels.arrays import Array, starts_of
from salton.types.location import UNTITLED

_DOCUMENTS_AT_ONCE = 256


def embedded(whole: pa.Table, model: Model, known: KnownVectors) -> Iterator[pa.Table]:
    space = model.space
    # The passage policy is left out, since a passage has the same vector however it was cut.
    identity = space.model, space.revision, space.precision, space.document_prompt
    # One name at a service can give vectors of several sizes.
    seed = xxh3_64_intdigest(repr(identity).encode(), 0 if space.built_in else space.dimensions)
    at_once = max(_DOCUMENTS_AT_ONCE, model.encoder.batch_size * model.encoder.concurrency)
    for start in range(0, len(whole), at_once):
        table = whole[start : start + at_once]
        split = list(map(model.passages, _titles(table), table["text"].to_pylist()))
        passages = list(chain.from_iterable(split))
        texts = [text for _, _, text in passages]
        keys = np.array([xxh3_128_digest(text.encode(), seed) for text in texts], KEY)
        yield Passages(
            starts_of([len(own) for own in split]),
            np.array([passage[:2] for passage in passages], np.int32).reshape(-1, 2),
            keys,
            _vectors(texts, keys, model, known),
        ).added_to(table)


def _titles(table: pa.Table) -> list[str]:
    """Less those that are only a file's name, so that renaming it changes no vector."""
    titles, column = table["title"], f"boolean:{UNTITLED}"
    if column in table.column_names:
        titles = pc.if_else(table[column].fill_null(False), "", titles)
    return titles.to_pylist()  # type: ignore[no-any-return]


def _vectors(texts: list[str], keys: Array, model: Model, known: KnownVectors) -> Array:
    distinct, first, again = np.unique(keys, return_index=True, return_inverse=True)
    vectors = np.empty((len(distinct), model.space.dimensions), np.float32)
    missing = known.fill(distinct, vectors)
    for batch, computed in model.stream([texts[row] for row in first[missing]], "document"):
        vectors[missing[batch]] = computed
        known.keep(distinct[missing[batch]], computed)
    return vectors[again]
