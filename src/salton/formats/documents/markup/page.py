"""Parses HTML into the text that a browser would show, and finds the suspects of boilerplate."""

import re
from collections import Counter
from html.parser import HTMLParser
from typing import NamedTuple

from salton.formats.documents.markup.boilerplate import Counts, Kind, Suspect, is_control, kind_of
from salton.formats.documents.markup.page_text import HEADINGS, Gap, PageText

UNSHOWN = {"script", "style", "template"}
VOID = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"),
    *("track", "wbr"),
}
CELLS = {"td", "th", "button", "label", "option", "textarea", "img", "input", "text"}
ROWS = {"br", "dd", "dt", "li", "tr"}
BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "details"),
    *("dialog", "div", "dl", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hr", "legend", "main", "menu", "nav", "noscript", "ol", "p", "pre", "search", "section"),
    *("summary", "table", "title", "ul", *HEADINGS),
}
SECTIONS = ("section", "blockquote", "figure", "details", "fieldset")
RUBY = {"ruby", "rb", "rt", "rp"}
_LANDMARKS = (Kind.MAIN, Kind.ARTICLE, Kind.FOOTNOTES)
# An escaped line feed would shift the line numbers, and `int` refuses thousands of digits.
_AWKWARD_REFERENCE = re.compile(r"&(?:#0{0,9}10;|#[xX]0{0,9}[aA];|NewLine;|#\d{20,};?)")


class _Element(NamedTuple):
    tag: str
    kind: Kind | None = None
    line: int = 0  # the count of lines before it
    piece: int = 0  # the count of pieces before it on its line
    counts: Counts | None = None


class Page(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.text = PageText()
        self.suspects: list[Suspect] = []
        self._stack: list[_Element] = []
        self._open: Counter[str | Kind | None] = Counter()
        self._seen: Counter[str | Kind] = Counter()
        self._unshown: list[str] = []
        self._href: str | None = None
        self._follows_link = False
        self._annotation = ""
        # A last tag flushes the text. `close` would too, but is quadratic on unfinished tags.
        self.feed(_AWKWARD_REFERENCE.sub(" ", source) + "\n<p>")
        self.text.end_block()

    def counts(self) -> Counts:
        seen = self._seen
        return Counts(
            characters=seen["characters"],
            linked=seen["linked"],
            linked_here=seen["linked_here"],
            headed=seen["headed"],
            titles=seen["titles"],
            main_titles=seen["main_titles"],
            mains=seen[Kind.MAIN],
            articles=seen[Kind.ARTICLE],
            footnotes=seen[Kind.FOOTNOTES],
        )

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in UNSHOWN:
            self._unshown.append(tag)
        if self._unshown:
            return
        attributes = dict(attrs)
        if self._separate(tag):
            self.text.block = tag
        if tag == "a":
            self._start_link(attributes.get("href"))
        elif tag == "sup":
            self.text.gap = self.text.gap or Gap.SUPERSCRIPT
        elif tag in RUBY:
            self._annotation = tag if tag in ("rt", "rp") else ""
            self.text.readings.append(" " * (tag == "ruby"))
        elif tag == "h1":
            self._seen["titles"] += 1
            self._seen["main_titles"] += self._open[Kind.MAIN] + self._open[Kind.ARTICLE] > 0
        if tag not in VOID:
            self._push(tag, kind_of(tag, attributes))
        elif alt := attributes.get("alt"):
            self.handle_data(f" {' '.join(alt.split())} ")

    def handle_endtag(self, tag: str) -> None:
        if self._unshown:
            if self._unshown[-1] == tag:
                self._unshown.pop()
            return
        self._separate(tag)
        if tag == "a":
            self._follows_link, self._href = self._href is not None, None
        elif tag == "sup":
            self.text.gap = Gap.SPACE
        elif tag in RUBY:
            self._annotation = ""
        while self._open[tag]:
            element = self._stack.pop()
            self._open[element.tag] -= 1
            self._open[element.kind] -= 1
            # An element that lacks its end tag may have swallowed the content, so it is kept.
            if element.tag == tag:
                self._close(element)
                break

    def handle_data(self, data: str) -> None:
        if self._unshown:
            return
        if self._annotation:
            self.text.readings.append(data * (self._annotation == "rt"))
            return
        if self._open["ruby"] and "\n" in data:  # Indentation would split the base text.
            data = data.strip()
        self.text.add(data, self.getpos()[0])
        self._follows_link = False
        if size := len(data.strip()):
            self._seen["characters"] += size
            if self.text.block in HEADINGS or self.text.block == "title":
                self._seen["headed"] += size
            elif self._href is not None:
                self._seen["linked"] += size
                self._seen["linked_here"] += size * _is_fragment(self._href)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # HTML reads "<![" as a comment. Older Pythons raise an AssertionError on most.
        return self.parse_bogus_comment(i)

    def _start_link(self, href: str | None) -> None:
        self._href = href
        # A link to a footnote may be raised by its style alone.
        if href is not None and (self._follows_link or self._open["sup"] or _is_fragment(href)):
            self.text.gap = Gap.SPACE

    def _separate(self, tag: str) -> bool:
        """Breaks the text as this tag does. Returns whether that ended a block."""
        if tag in BLOCKS and (tag in HEADINGS or not self.text.awaits_heading):
            self._annotation = ""
            self.text.end_block()
            return True
        if tag in ROWS:
            self.text.end_line()
        elif tag in CELLS:
            self.text.pieces.append(" ")
        return False

    def _push(self, tag: str, kind: Kind | None) -> None:
        if kind in _LANDMARKS:
            self._seen[kind] += 1
        elif kind is not Kind.CONTROL and tag not in BLOCKS:
            kind = None
        self._open[tag] += 1
        self._open[kind] += 1
        if kind is None or kind in _LANDMARKS:
            self._stack.append(_Element(tag, kind))
        else:
            line, piece = len(self.text.lines), len(self.text.pieces)
            self._stack.append(_Element(tag, kind, line, piece, self.counts()))

    def _close(self, element: _Element) -> None:
        if element.kind is None or element.counts is None:
            return
        counts = self.counts().since(element.counts)
        lines = range(element.line, len(self.text.lines))
        if element.kind is not Kind.CONTROL:
            suspect = Suspect(
                element.kind,
                lines,
                counts,
                in_main=self._open[Kind.MAIN] > 0,
                in_article=self._open[Kind.ARTICLE] > 0,
                in_section=any(self._open[tag] for tag in SECTIONS),
            )
            self.suspects.append(suspect)
        elif not lines and is_control(counts, self.text.block in HEADINGS and not element.piece):
            del self.text.pieces[element.piece :]


def _is_fragment(href: str) -> bool:
    """Tells whether a link leads to a place on its own page. A bare "#" is a script's button."""
    return href.startswith("#") and len(href) > 1
