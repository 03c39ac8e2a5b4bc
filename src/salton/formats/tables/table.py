"""Reads a table as batches of documents.

It is parsed once, into a temporary file, while its columns are profiled. So types rest on
every row, and memory holds one batch at a time.
"""

import io
import json
import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import suggest
from salton.formats.credentials import holds_private_key
from salton.formats.input_file import Chunk, InputFile, Values
from salton.formats.tables.exports.layout import MARK
from salton.formats.tables.names import fold
from salton.formats.tables.picking import name_fields, pick_columns, pick_searchable
from salton.formats.tables.profiles import Profile, is_text
from salton.formats.tables.spellings import READINGS
from salton.types.sync_options import DATE_ORDERS, TableOptions

# JSON has types for all but dates, and Parquet and an export have one for those too.
UNTYPED = {"json": DATE_ORDERS, "jsonl": DATE_ORDERS, "parquet": (), "export": ()}


class RowBatch(NamedTuple):
    """Consecutive documents, by column."""

    ids: pa.Array | None
    titles: pa.Array
    texts: pa.Array
    fields: dict[str, Values]
    rows: pa.Array
    lines: pa.Array | None
    done: float


class Table:
    """A table whose columns are picked and typed. All its notes are made from the start."""

    def __init__(
        self,
        input_file: InputFile,
        chunks: Iterable[Chunk],
        file_format: str,
        spool: IO[bytes],
        is_coded: bool | None,
        is_secondary: bool = False,
    ) -> None:
        """The sheets of a workbook share one `spool`. All but the main one are secondary."""
        self._input_file = input_file
        self.name = input_file.name
        self._spool = spool
        self.holds_private_key = False
        self._offsets: list[int] = []
        self._profiles: dict[str, Profile] = {}
        self._is_exact = file_format == "export"
        readings = UNTYPED.get(file_format, READINGS)
        for chunk in chunks:
            for name, values in chunk.columns.items():
                if name not in self._profiles:
                    self._profiles[name] = Profile(readings, finds_lists=readings is READINGS)
                self._profiles[name].add(values, chunk.rows, chunk.number_cells(name))
            self._offsets.append(spool.seek(0, io.SEEK_END))
            # A pickle holds every string of every column, nested ones too, as plain UTF-8.
            spool.write(pickled := pickle.dumps(chunk, pickle.HIGHEST_PROTOCOL))
            self.holds_private_key = self.holds_private_key or holds_private_key(pickled)
        if not self._offsets:
            raise input_file.no_text(
                "holds no records; a table needs column names and a row of values"
            )
        if not self._is_exact and MARK in self._profiles:
            input_file.note(
                "an export that was saved in another form, so its types are guessed and the marks "
                f"in its text stay; save it with {MARK!r} first, and as CSV with commas"
            )
        if is_secondary:
            input_file.options = _for_secondary(input_file.options, self._profiles)
        for name, profile in self._profiles.items():
            profile.lists.decide(input_file.options, name)
        self.columns = pick_columns(input_file, self._profiles, self._is_key, is_coded)
        self._fields = name_fields(input_file, self._profiles, self.columns, self._is_exact)
        fields = {name: self._profiles[name] for name in self._fields}
        proven = {each.readings[0] for each in fields.values() if len(each.readings) == 1}
        for name, profile in fields.items():
            profile.settle(input_file, name, proven)
        for name in () if input_file.options.text else self.columns.text:
            self._profiles[name].note_misfit(input_file, name)
        for name in input_file.options.lists or ():
            if fold(name) not in map(fold, fields):
                input_file.note(f"no field {name!r} for --lists; {suggest(name, fields)}")
        self.searchable = pick_searchable(self._profiles, self.columns, self._fields)

    def batches(self) -> Iterator[RowBatch]:
        size = self._spool.seek(0, io.SEEK_END)
        for chunk in self._chunks():
            yield RowBatch(
                ids=self._ids(chunk, self.columns.id) if self.columns.id else None,
                titles=_strings(chunk, self.columns.title).fill_null(""),
                texts=joined_texts(chunk, self.columns.text),
                fields={
                    self._fields[name]: self._profiles[name].convert(
                        values, chunk.number_cells(name)
                    )
                    for name, values in chunk.columns.items()
                    if name in self._fields
                },
                rows=pa.array(chunk.shown_rows or chunk.rows, pa.int64()),
                lines=pa.array(chunk.rows, pa.int64()) if chunk.shown_rows else None,
                done=self._spool.tell() / size,
            )

    def _chunks(self) -> Iterator[Chunk]:
        for offset in self._offsets:
            self._spool.seek(offset)
            yield pickle.load(self._spool)

    def _is_key(self, name: str) -> bool:
        return is_key(self._chunks(), name)

    def _ids(self, chunk: Chunk, name: str) -> pa.Array:
        ids = joined_texts(chunk, [name]) if self._is_exact else _trimmed(chunk, name)
        if (blank := pc.index(ids, "").as_py()) >= 0:
            raise self._input_file.error(
                f"no id in column {name!r}; fill it in, name another column with --id,"
                " or number the rows with --id ''",
                chunk.rows[blank],
            )
        return ids


def _for_secondary(options: TableOptions, columns: Iterable[str]) -> TableOptions:
    """A secondary sheet's rows are numbered, and it heeds only the names of columns that it has."""
    known = {"", *map(fold, columns)}
    return replace(
        options,
        id="",
        title=options.title if fold(options.title or "") in known else None,
        text=tuple(name for name in options.text if fold(name) in known),
        lists={name: mark for name, mark in (options.lists or {}).items() if fold(name) in known},
    )


def is_key(chunks: Iterable[Chunk], name: str) -> bool:
    """Returns whether a column has a value of its own in every row."""
    ids = pa.chunked_array(_trimmed(chunk, name) for chunk in chunks)
    return bool(pc.index(ids, "").as_py() < 0 and len(ids.unique()) == len(ids))


def joined_texts(chunk: Chunk, names: Sequence[str]) -> pa.Array:
    parts = (_strings(chunk, name).fill_null("") for name in names)
    texts = next(parts, pa.repeat("", len(chunk.rows)))
    for part in parts:
        both = pc.and_(pc.not_equal(texts, ""), pc.not_equal(part, ""))
        texts = pc.binary_join_element_wise(texts, part, pc.if_else(both, "\n\n", ""))
    return texts


def _trimmed(chunk: Chunk, name: str) -> pa.Array:
    return pc.utf8_trim_whitespace(_strings(chunk, name).fill_null(""))


def _strings(chunk: Chunk, name: str | None) -> pa.Array:
    if name is None or name not in chunk.columns:
        return pa.nulls(len(chunk.rows), pa.string())
    values = chunk.columns[name]
    if is_text(values):
        return values
    if not isinstance(values, list):
        # Arrow would spell a large whole float as 1e+10.
        if not pa.types.is_floating(values.type):
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                return values.cast(pa.string())
        values = values.to_pylist()
    return pa.array(map(_spell, values), pa.string())


def _spell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n\n".join(filter(None, map(_spell, value)))
    if isinstance(value, dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.hex()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
