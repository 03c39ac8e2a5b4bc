"""Changes some keys of stored documents.

A few documents are written again, with the vectors that they have. Where many of a segment's change
in fields that are not searched, the segment is copied with new columns, and nothing is inverted.
"""

import logging
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError
from salton.formats.tables.names import TEXT_NAMES, TITLE_NAMES, fold
from salton.index.changes import Changes, scattered, with_columns
from salton.index.rows import OWN_COLUMNS
from salton.index.scanning import Selection, located
from salton.index.snapshot import Snapshot
from salton.index.stored.passages import Passages
from salton.index.transaction import Transaction
from salton.kernels.arrays import Array, flat, starts_of
from salton.types.location import BY_HAND_COLUMN, FILE_COLUMN, UNTITLED

# Writing a document again costs about as much as copying this many.
_COPIED_PER_REWRITTEN = 24

Embed = Callable[[Iterable[pa.Table]], Iterable[pa.Table]]


def check_new_fields(snapshot: Snapshot, keys: set[str]) -> None:
    """A key that no document has is often a column's old name, and then changes nothing wanted."""
    known = {name.casefold(): name for name in (*snapshot.fields, *OWN_COLUMNS)}
    for key in sorted(keys.difference(snapshot.fields, OWN_COLUMNS)):
        if alike := known.get(key.casefold()):
            raise InputError(f"no document has a field {key!r}; did you mean {alike!r}?")
        role = "title" if fold(key) in TITLE_NAMES else "text" if fold(key) in TEXT_NAMES else None
        if role:
            note = "salton: %r becomes a new field; to change what is searched, update %r"
            logging.getLogger("salton").warning(note, key, role)


class Update:
    def __init__(self, transaction: Transaction, changes: Changes) -> None:
        self._transaction, self._changes = transaction, changes
        self._found = located(transaction.snapshot, flat(changes.values["id"]))

    def apply(self, embed: Embed | None) -> None:
        """`embed` adds passages to the documents whose title or text has changed."""
        transaction, rewritten = self._transaction, []
        is_searched = not self._changes.keys.isdisjoint(transaction.snapshot.weights)
        for own, rows in self._found:
            is_few = len(rows) * _COPIED_PER_REWRITTEN < own.segment.size
            if is_few or is_searched or self._changes.has_text:
                rewritten.append((own, rows))
            else:
                transaction.replace_columns(own.segment, self._columns(own, rows))
        transaction.add(self._with_passages(rewritten, embed), transaction.snapshot.space)

    def documents(self) -> Iterator[pa.Table]:
        """Yields the documents as they will be, without passages."""
        for batch, rows in _batches(self._found):
            yield _changed(batch.table(), self._changes.take(rows))

    def rows(self) -> list[int]:
        """Returns the row of each of `documents` among the changes."""
        return [row for _, rows in self._found for row in rows.tolist()]

    def _with_passages(
        self, found: list[tuple[Selection, Array]], embed: Embed | None
    ) -> Iterator[pa.Table]:
        for batch, rows in _batches(found):
            new = _changed(old := batch.table(), self._changes.take(rows))
            if not batch.segment.has_passages:
                yield new
                continue
            is_same = np.asarray(pc.and_(*(pc.equal(old[c], new[c]) for c in ("title", "text"))))
            if is_same.any():
                kept = _passages_of(batch._replace(docs=batch.docs[is_same]))
                yield kept.added_to(new if is_same.all() else new.filter(is_same))
            if embed and not is_same.all():
                yield from embed([new.filter(~is_same)])

    def _columns(self, own: Selection, rows: Array) -> dict[str, pa.Array]:
        segment = own.segment
        old = pa.table({column: own.column(column) for column in ("id", *segment.columns)})
        stored = {column: segment.column(column) for column in segment.columns}
        return {
            column: scattered(stored.get(column), segment.size, own.docs, values)
            for column, values in _new_columns(old, self._changes.take(rows)).items()
        }


def _batches(found: list[tuple[Selection, Array]]) -> Iterator[tuple[Selection, Array]]:
    for own, rows in found:
        for batch in own.batches():
            yield batch, rows[np.searchsorted(own.docs, batch.docs)]


def _changed(old: pa.Table, changes: Changes) -> pa.Table:
    return with_columns(old, _new_columns(old, changes))


def _new_columns(old: pa.Table, changes: Changes) -> dict[str, pa.Array]:
    columns = dict(changes.columns_after(old))
    if FILE_COLUMN in old.column_names:  # A sync says so when it undoes the update.
        columns[BY_HAND_COLUMN] = pc.if_else(flat(old[FILE_COLUMN]).is_valid(), True, None)
    if "title" in columns and (untitled := f"boolean:{UNTITLED}") in old.column_names:
        # A new title is no longer just the file's name, so it is embedded.
        columns[untitled] = flat(pc.and_(old[untitled], pc.equal(old["title"], columns["title"])))
    return columns


def _passages_of(own: Selection) -> Passages:
    """Quantising a quantised vector again gives the same codes, so no bit of it changes."""
    reader = own.segment.passages
    stored = reader.file.read("passage_starts")
    firsts = stored[own.docs].astype(np.int64)
    counts = stored[own.docs + 1] - firsts
    starts = starts_of(counts)
    rows = np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])
    spans, keys = (reader.file.read_rows(name, rows) for name in ("spans", "keys"))
    return Passages(starts, spans, keys, reader.vectors(rows))
