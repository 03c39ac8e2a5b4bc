"""Tells a section that says nothing. It is short, and so near every vague query."""

import re

import regex

from salton.types.documents import Document

_WORD = regex.compile(r"\p{L}+")
_PAGE_WORD = re.compile("p|pp|page|of|seite|von|pagina|página|de|[ivxlc]{1,6}")
_MAX_BARE_CHARACTERS = 250


def is_bare_section(document: Document) -> bool:
    """Tells whether a section, or a document without a title, is only a heading or page number."""
    is_section = document.location is not None and document.location.row is None
    if len(document.text) > _MAX_BARE_CHARACTERS or (document.title and not is_section):
        return False
    place = document.location
    headings = " ".join([document.title, *(place.headings if place else ())])
    words = set(_WORD.findall(document.text.lower())).difference(_WORD.findall(headings.lower()))
    return bool(document.text) and all(map(_PAGE_WORD.fullmatch, words))
