"""Picks the id, title and text among the columns that `add` is given, as for a file."""

import io
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from salton.errors import InputError, SourceError
from salton.formats.input_file import Chunk, InputFile, Values
from salton.formats.tables.picking import name_fields, pick_columns, pick_searchable
from salton.formats.tables.profiles import Profile, plain_values
from salton.formats.tables.table import is_key, joined_texts
from salton.index.rows import OWN_COLUMNS, Columns, require_unreserved, table_of
from salton.kernels.arrays import flat
from salton.types.options import options_from
from salton.types.sync_options import ColumnRoles, TableOptions


class RolePicker:
    """The first batch decides, since an iterator can be read only once."""

    def __init__(
        self,
        given: Mapping[str, Any],
        searched: Collection[str] | None,
        also_search: Callable[[Iterable[str]], object],
    ) -> None:
        """`searched` has the searchable fields. It is None if vectors find the documents."""
        self._options = options_from(TableOptions, given)
        self._searched, self._also_search = searched, also_search

    def __call__(self, batches: Iterable[Columns]) -> Iterator[Columns]:
        picked: tuple[ColumnRoles, dict[str, str | None]] | None = None
        is_named = self._options != TableOptions()
        for number, columns in enumerate(batches):
            has_text = "title" in columns or "text" in columns
            if not number and (is_named or not (has_text or self._is_found(columns))):
                picked = self._pick(columns)
            is_picked = picked and (is_named or not has_text)
            yield _assigned(columns, *picked) if picked and is_picked else columns

    def _is_found(self, columns: Columns) -> bool:
        return self._searched is None or not columns.keys().isdisjoint(self._searched)

    def _pick(self, columns: Columns) -> tuple[ColumnRoles, dict[str, str | None]] | None:
        """Returns the roles, and the columns whose fields are renamed or left out."""
        require_unreserved(columns)
        chunk, options = _chunk(columns), self._options
        profiles = {name: Profile(()) for name in chunk.columns if isinstance(name, str)}
        for name, profile in profiles.items():
            profile.add(chunk.columns[name], chunk.rows, None)
        table = InputFile("the table", io.BytesIO(), options)
        is_named = options.title is not None or bool(options.text)
        is_guessed = is_named or "title" in columns or "text" in columns
        is_guessed = is_guessed or not self._is_found(columns)
        try:
            roles = pick_columns(
                table, profiles, lambda name: is_key([chunk], name), None, needs_text=False
            )
        except SourceError as error:
            raise InputError(re.sub(r"--(id|title|text)\b", r"\1=", str(error))) from None
        if not is_guessed or options.text == ("",):
            roles = ColumnRoles(roles.id, roles.title if options.title else None, ())
        # A label that becomes the text stays a field too, so that filters on it still work.
        table.options = replace(options, text=roles.text)
        fields = name_fields(table, profiles, roles)
        if is_guessed and options.text != ("",):
            self._also_search(pick_searchable(profiles, roles, fields))
        if not (roles.title or roles.text) and options == TableOptions():
            return None
        if roles.id is None:  # Row numbers would replace the documents of an earlier call.
            raise InputError('every document needs an "id"; name the column of ids with id=')
        logging.getLogger("salton").info("salton: %s", "; ".join([roles.describe(), *table.notes]))
        used = dict.fromkeys(filter(None, (roles.id, roles.title, *roles.text)))
        return roles, used | fields


def _chunk(columns: Columns) -> Chunk:
    values: dict[str, Values] = {
        name: [None if isinstance(value, float) and value != value else value for value in own]
        if isinstance(own, Sequence)
        else plain_values(flat(own))
        for name, own in columns.items()
    }
    return Chunk(values, list(range(max(map(len, values.values()), default=0))))


def _assigned(columns: Columns, roles: ColumnRoles, fields: Mapping[str, str | None]) -> Columns:
    named = {name: fields.get(name, name) for name in columns}
    for name in OWN_COLUMNS:  # A later batch may bring one that the first lacked.
        if named.get(name) == name:
            named[name] = f"{name}_field"
    own = {field: columns[name] for name, field in named.items() if field is not None}
    if roles.id not in columns:
        return own
    ids = {"id": columns[roles.id]}
    texts = {name: columns[name] for name in columns if name in (roles.title, *roles.text)}
    table_of(texts | ids)  # This names the document of any value that cannot be stored.
    chunk = _chunk(ids | texts)
    title = joined_texts(chunk, [roles.title] if roles.title else [])
    return ids | {"title": title, "text": joined_texts(chunk, roles.text)} | own
