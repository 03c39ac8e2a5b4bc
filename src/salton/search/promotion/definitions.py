"""Finds the documents that define the name that a query consists of."""

import re
from pathlib import PurePath
from typing import NamedTuple

from salton.search.bare_sections import is_bare_section
from salton.types.documents import Document

# In most languages, a definition has one of these words just before its name.
KEYWORDS = (
    *("class", "def", "defmodule", "defp", "enum", "fn", "fun", "func", "function", "interface"),
    *("struct", "sub", "trait", "type"),
)
_KEYWORD = f"(?:{'|'.join(KEYWORDS)})"
_NAME = r"[^\W\d][\w$]{0,100}"
_QUERY = re.compile(rf"`?((?:{_NAME}(?:\.|::|#))*)({_NAME})(?:\(\))?`?")
_MAX_CHARACTERS = 300
_MODIFIERS = (
    r"(?:(?:abstract|async|data|default|export|final|local|private|protected|pub\S{0,20}|sealed"
    r"|static|typedef) +){0,4}"
)
_DEFINITION = re.compile(
    rf"^([ \t]*){_MODIFIERS}{_KEYWORD}\*? +([\w$]+)"
    r"(?=\s?[(:{<=\[]| (?:do|extends|implements|interface|struct)\b)",
    re.MULTILINE,
)
# A grade is the sum of these.
_TITLED, _AT_TOP_LEVEL, _DEFINES, _IN_SAME_CASE, _QUALIFIED = 1, 1, 3, 5, 10


class Name(NamedTuple):
    qualifiers: list[str]
    own: str


def name_in(query: str) -> Name | None:
    """Reads Session, csv.DictReader, std::vector, get() or "class Session"."""
    *keyword, name = query.split(maxsplit=2) or [""]
    is_alone = not keyword or (len(keyword) == 1 and keyword[0] in KEYWORDS)
    found = _QUERY.fullmatch(name) if is_alone and len(name) <= _MAX_CHARACTERS else None
    return Name(re.findall(r"[\w$]+", found[1]), found[2]) if found else None


def grade_of(name: Name, document: Document) -> int:
    """Returns 0 unless the document defines the name, or is a section that it is the title of."""
    folded, place = name.own.casefold(), document.location
    *outer, titled = re.split(r"\.|::", document.title.removesuffix("()"))
    is_titled = place is not None and bool(place.headings) and titled.casefold() == folded
    spellings = [
        (own, not indent)
        for indent, own in _DEFINITION.findall(document.text)
        if own.casefold() == folded
    ]
    # C and Java have no keyword for a function, but its section has its name.
    if (
        is_titled
        and not spellings
        and re.search(rf"\w[ *&]+{re.escape(titled)} ?\(", document.text)
    ):
        spellings = [(titled, not outer)]
    grades = [
        _DEFINES + _IN_SAME_CASE * (own == name.own) + _AT_TOP_LEVEL * is_top
        for own, is_top in spellings
    ]
    grade = max(grades, default=_TITLED * (is_titled and not is_bare_section(document)))
    scopes = {*outer, *(PurePath(place.path).with_suffix("").parts if place else ())}
    if grade and name.qualifiers:
        return grade + _QUALIFIED if name.qualifiers[-1] in scopes else grade * (grade > _TITLED)
    return grade


def in_words(grade: int) -> str:
    return "it defines the name" if grade % _QUALIFIED != _TITLED else "the name is its title"
