"""Which fields an index searches, and the text that each gives to be inverted."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.analysis.scanner import Batch, Values
from salton.errors import InputError
from salton.index.fields import kind_of, name_of, reader_of
from salton.index.rows import MAX_FIELDS, OWN_COLUMNS
from salton.kernels.arrays import TEXT, Strings, starts_of
from salton.types.documents import texts_in
from salton.types.location import FILE, HEADINGS
from salton.types.weights import DEFAULT_WEIGHTS, Weights, checked_weights

# Whole numbers count as text, since part numbers and postcodes are often stored as such.
# A list of both is stored as JSON.
SEARCHED_KINDS = ("string", "string[]", "integer", "integer[]", "bigint", "json")
# A section that is about a word should come before those that only lie under it.
_CONTEXT_WEIGHT = 0.5


@dataclass(frozen=True)
class Searchable:
    """What the manifest says of the searchable fields."""

    chosen: Weights | None = None  # by the user, in place of all defaults
    picked: tuple[str, ...] = ()  # by `sync`, from its files

    @property
    def weights(self) -> dict[str, float]:
        if self.chosen is not None:
            return dict(self.chosen)
        picked = {f: _CONTEXT_WEIGHT if f in (FILE, HEADINGS) else 1.0 for f in self.picked}
        return {**DEFAULT_WEIGHTS, **picked}


def checked_searchable(given: object) -> Weights | None:
    if given is None:
        return None
    weights = checked_weights("searchable", given)
    if not any(weights.values()) or len(weights) > MAX_FIELDS:
        raise InputError(f"searchable needs 1 to {MAX_FIELDS:,} fields, one with a weight over 0")
    return weights


def fields_among(columns: Iterable[str], searchable: Collection[str]) -> list[str]:
    """Returns the searchable fields that have text in these columns or in a document's own."""
    names = {name_of(column) for column in columns if kind_of(column) in SEARCHED_KINDS}
    return sorted(names.union(OWN_COLUMNS).intersection(searchable))


def batches_of(table: pa.Table, fields: list[str]) -> list[Batch]:
    """Returns the texts of the fields, as the scanner takes them."""
    return [
        Batch(
            len(batch),
            [
                _values(number, column)
                for number, field in enumerate(fields)
                for column in _columns_of(batch, field)
            ],
        )
        for batch in table.to_batches()
    ]


def file_names(paths: pa.Array) -> pa.Array:
    """Returns each file's name without its suffix. No folder counts, so a move changes nothing."""
    coded = paths.dictionary_encode()
    names = [PurePath(path).stem for path in coded.dictionary.to_pylist()]
    return pa.array(names, TEXT).take(coded.indices)


def _columns_of(batch: pa.RecordBatch, field: str) -> Iterator[pa.Array]:
    """`Document.searched_texts` gives the same for one document."""
    names = [field] if field in OWN_COLUMNS else [f"{kind}:{field}" for kind in SEARCHED_KINDS]
    for name in (name for name in names if batch.schema.get_field_index(name) >= 0):
        column = batch[name]
        if field == FILE:
            if (headings := f"string[]:{HEADINGS}") in batch.schema.names:  # A row has none.
                yield pc.if_else(batch[headings].is_valid(), file_names(column), None)
        elif field == HEADINGS:
            yield _outer(column)
        elif kind_of(name) == "json":
            values = map(reader_of(name), column.to_pylist())
            yield pa.array(map(texts_in, values), pa.large_list(TEXT))
        elif column.null_count < len(column):
            yield column


def _outer(headings: pa.Array) -> pa.Array:
    """Leaves out each section's last heading, which is its title."""
    sizes, members = pc.list_value_length(headings).fill_null(0).to_numpy(), headings.flatten()
    is_outer = np.ones(len(members), np.bool_)
    is_outer[np.cumsum(sizes)[sizes > 0] - 1] = False
    starts = starts_of(np.maximum(sizes - 1, 0))
    return pa.LargeListArray.from_arrays(starts, members.filter(is_outer))


def _values(field: int, column: pa.Array) -> Values:
    starts = np.arange(len(column) + 1)
    if pa.types.is_large_list(column.type):
        starts = starts_of(pc.list_value_length(column).fill_null(0).to_numpy())
        column = column.flatten()
    column = column.cast(TEXT)
    return Values(
        field, starts, Strings.from_arrow(column.fill_null("") if column.null_count else column)
    )
