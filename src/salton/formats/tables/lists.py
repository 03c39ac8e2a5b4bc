"""Finds the columns of text whose cells are lists, such as `['a', 'b']` or `sale|eco`."""

import ast
import json
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from salton.formats.input_file import InputFile, Values
from salton.formats.tables.names import fold
from salton.types.sync_options import TableOptions

_ESCAPE = r"""\\(?:[\\'"bfnrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})"""
_MEMBER = (
    rf"""'(?:[^'\\\n\x00]|{_ESCAPE})*'|"(?:[^"\\\n\x00]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*\""""
    r"|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|[Tt]rue|[Ff]alse|None|null"
)
# Python and JSON put commas between members, and NumPy puts spaces.
_BRACKETED = rf"^\[\s*(?:(?:{_MEMBER})(?:(?:\s*,\s*|\s+)(?:{_MEMBER}))*,?)?\s*\]$"
_MEMBERS = re.compile(_MEMBER)
# A label has few words, and none of the marks of a sentence, an address or a pattern.
_WORD = r"[\pL\pN#&](?:[./:]?[\pL\pM\pN#&+'’_-])*"
_LABEL = r"[^ |]+(?: [^ |]+){0,3}"
# Each Unicode class takes RE2 half a millisecond to compile, so the words are checked apart, last.
_BARRED = (rf"^{_LABEL}(?:\|{_LABEL})*$", rf"^(?:{_WORD}(?:[ |]|$))+$")
# In a column that is named so, even `cat|dog` is one value.
_NEVER_BARRED = re.compile(r"regex|pattern|(?<![a-z])(expr|title|url|link|command|cmd|query)")
# Bars in fewer of a column's cells are more likely part of some names.
_MIN_BARRED_SHARE = 0.02


class ListProfile:
    """A column holds lists only if every cell fits one spelling."""

    def __init__(self) -> None:
        self._is_barred = True
        self._cells = self._with_bar = self._with_brackets = 0
        self._separator = ""
        self.holds_lists = self._is_chosen = False

    def add(self, values: pa.Array) -> None:
        """Takes the cells that are not missing values."""
        self._cells += len(values) - values.null_count
        self._with_brackets += pc.match_substring_regex(values, _BRACKETED).true_count
        if self._is_barred:
            self._is_barred = not any(
                pc.match_substring_regex(values, pattern).false_count for pattern in _BARRED
            )
            self._with_bar += pc.match_substring(values, "|").true_count

    def decide(self, options: TableOptions, name: str) -> None:
        """The user's separator holds, and an empty one keeps the column as it is."""
        given = {fold(column): mark for column, mark in (options.lists or {}).items()}
        self._is_chosen = fold(name) in given
        self._is_barred &= bool(self._with_bar) and not _NEVER_BARRED.search(name.lower())
        is_barred = self._is_barred and self._with_bar >= _MIN_BARRED_SHARE * self._cells
        self._separator = given.get(fold(name), "|" if is_barred else "")
        is_bracketed = self._with_brackets == self._cells > 0 and not self._is_chosen
        self.holds_lists = bool(self._separator) or is_bracketed

    def note(self, input_file: InputFile, name: str) -> None:
        if self._is_chosen:
            return
        if self.holds_lists:
            input_file.note(f"column {name!r} is read as lists; --lists '{name}=' keeps it as text")
        elif self._is_barred:
            input_file.note(f"column {name!r} is kept as text; --lists '{name}=|' splits it")
        elif 2 * self._with_brackets > self._cells:
            input_file.note(f"column {name!r} is kept as text, since some cells are not lists")

    def convert(self, values: pa.Array) -> Values:
        coded = values.dictionary_encode()
        lists = list(map(self._members, coded.dictionary.to_pylist()))
        if all(type(member) is str for own in lists for member in own or ()):
            return pa.array(lists, pa.list_(pa.string())).take(coded.indices)
        return [None if at is None else lists[at] for at in coded.indices.to_pylist()]

    def _members(self, cell: str) -> list[Any] | None:
        if self._separator:
            return list(filter(None, map(str.strip, cell.split(self._separator))))
        # A cell without brackets spells a missing value.
        return list(map(_member, _MEMBERS.findall(cell))) if cell.startswith("[") else None


def _member(spelt: str) -> Any:
    is_python = spelt[0] in "'TFN"
    value = ast.literal_eval(spelt) if is_python else json.loads(spelt, strict=False)
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
