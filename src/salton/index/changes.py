"""Changes to some keys of documents, and what they make of stored columns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, listing
from salton.index.fields import name_of
from salton.index.rows import given_batches, require_unreserved, table_of
from salton.kernels.arrays import Array, flat


class Changes(NamedTuple):
    """Both tables have a row for each document."""

    values: pa.Table  # in the columns of a segment
    given: pa.Table  # for each key, whether the row has it; one without a value is removed

    @classmethod
    def of(cls, documents: Any) -> "Changes | None":
        """Reads what `add` takes. Returns None if there is no row."""
        values, given, seen = [], [], 0
        for columns, masks in given_batches(documents):
            require_unreserved(columns)
            values.append(table_of(columns, seen))
            given.append(pa.table(masks))
            seen += len(values[-1])
        if not seen:
            return None
        changes = cls(*(pa.concat_tables(t, promote_options="default") for t in (values, given)))
        if len((ids := changes.values["id"]).unique()) < seen:
            counts = ids.value_counts()
            repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
            raise InputError(
                f"duplicate ids in one update: {listing(repeated.to_pylist())}; give each once"
            )
        return changes

    @property
    def keys(self) -> set[str]:
        return set(self.given.column_names) - {"id"}

    @property
    def has_text(self) -> bool:
        return not self.keys.isdisjoint(("title", "text"))

    def take(self, rows: Array) -> "Changes":
        return Changes(self.values.take(rows), self.given.take(rows))

    def columns_after(self, old: pa.Table) -> Iterator[tuple[str, pa.Array]]:
        """Yields each column that changes, given a row of `old` for each change."""
        keys = self.keys
        for column in dict.fromkeys((*old.column_names, *self.values.column_names)):
            if (key := name_of(column) if ":" in column else column) in keys:
                new, kept = (
                    flat(table[column]) if column in table.column_names else None
                    for table in (self.values, old)
                )
                yield column, pc.if_else(flat(self.given[key]).fill_null(False), new, kept)


def with_columns(table: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def scattered(old: pa.Array | None, size: int, docs: Array, new: pa.Array) -> pa.Array:
    """Returns a segment's column with new values for some documents."""
    rows = np.arange(size)
    rows[docs] = size + np.arange(len(docs))
    return pa.concat_arrays([pa.nulls(size, new.type) if old is None else old, new]).take(rows)
