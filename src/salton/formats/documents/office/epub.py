"""An EPUB book's chapters in the order of its spine."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from salton.errors import SourceError
from salton.formats.documents.markup.html import outline_html
from salton.formats.documents.office.archive import Archive, resolve
from salton.formats.documents.office.omissions import no_text, note_pictures
from salton.formats.documents.office.xml_tree import attribute
from salton.formats.documents.section import Mark, Outline, Part
from salton.formats.documents.text import decoded
from salton.formats.input_file import InputFile

NCX = "application/x-dtbncx+xml"
BODY = re.compile(r"<body\b", re.IGNORECASE)
PICTURE = re.compile(r"<(?:img|image)\b", re.IGNORECASE)
ABOVE_ALL_LEVELS = -1


def outlines(input_file: InputFile) -> Iterator[Outline]:
    book = _Book(Archive(input_file, "EPUB"))
    titles = book.chapter_titles()
    number, has_text = 0, False
    only_pictures, missing = [], []
    for position, name in enumerate(book.spine()):
        if name not in book.archive:
            missing.append(number := number + 1)
            continue
        page = book.page(name)
        # Inside an article, asides and footers count as content and not as a site's boilerplate.
        outline = outline_html(f"<article>{page}")
        is_blank = not any(map(str.strip, outline.lines))
        if is_blank and position == 0:  # This is the cover.
            continue
        number += 1
        if not is_blank:
            has_text = True
            yield Outline(
                outline.lines,
                _under_title(outline, titles.get(name, "")),
                book.title,
                joined=outline.joined,
                part=Part("chapter", number),
            )
        elif PICTURE.search(page):
            only_pictures.append(number)
    if not has_text:
        raise book.archive.damaged() if missing else no_text(input_file)
    note_pictures(input_file, "chapter", only_pictures)
    if missing:
        input_file.note(
            f"lacks {len(missing)} of its chapters, first chapter {missing[0]}; get a new copy"
        )


def _under_title(outline: Outline, title: str) -> list[Mark]:
    """Puts a chapter under its title in the table of contents, unless a heading repeats it."""
    marks, words = list(outline.marks), title.casefold().split()
    if words and all(mark.name.casefold().split() != words for mark in marks):
        marks.insert(0, Mark(0, 0, ABOVE_ALL_LEVELS, title))
    return marks


class _Book:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        root_file = archive.xml("META-INF/container.xml").find("rootfiles/rootfile")
        self._name = resolve("", attribute(root_file, "full-path"))
        self._package = archive.xml(self._name)
        self._items = {item.get("id"): item for item in self._package.findall("manifest/item")}
        self.title = self._package.findtext("metadata//title", "")

    def _path(self, item: Element) -> str:
        return resolve(self._name, item.get("href", ""))

    def spine(self) -> list[str]:
        """Returns the names of the chapters, each once, without the table of contents."""
        keys = (reference.get("idref") for reference in self._package.findall("spine/itemref"))
        items = [self._items[key] for key in keys if key in self._items]
        names = dict.fromkeys(self._path(item) for item in items if not _is_navigation(item))
        # A book without DRM may list its fonts here too.
        encrypted = self.archive.optional_xml("META-INF/encryption.xml").iter("CipherReference")
        if any(resolve("", cipher.get("URI", "")) in names for cipher in encrypted):
            raise self.archive.input_file.no_text("encrypted by DRM; get a copy without DRM")
        for page in self._package.findall("guide/reference[@type='toc']"):
            # With a fragment, the table of contents is only a part of its page.
            if "#" not in page.get("href", "") and len(names) > 1:
                names.pop(self._path(page), None)
        return list(names)

    def page(self, name: str) -> str:
        """Returns a page without its head, whose title is often that of the whole book."""
        content = self.archive.read(name)
        if name.lower().endswith((".gif", ".jpeg", ".jpg", ".png", ".webp")):
            return "<img>"
        text = decoded(content, self.archive.input_file)
        body = BODY.search(text)
        return text[body.start() :] if body else text

    def chapter_titles(self) -> dict[str, str]:
        """Returns the first entry for each page in EPUB 3's navigation, or else EPUB 2's NCX."""
        tables = [item for item in self._items.values() if _is_navigation(item)][:1]
        tables += [item for item in self._items.values() if item.get("media-type") == NCX][:1]
        titles: dict[str, str] = {}
        for name in map(self._path, tables):
            try:
                root = self.archive.xml(name)
            except SourceError:  # Without this table, the chapters still have their headings.
                continue
            for link, title in _entries(root):
                titles.setdefault(resolve(name, link), title)
        return titles


def _is_navigation(item: Element) -> bool:
    return "nav" in item.get("properties", "").split()


def _entries(root: Element) -> Iterator[tuple[str, str]]:
    """Yields the link and title of each entry in a table of contents of either kind."""
    for point in root.iter("navPoint"):
        yield attribute(point.find("content"), "src"), point.findtext("navLabel/text", "")
    tables = (nav for nav in root.iter("nav") if "toc" in attribute(nav, "type").split())
    for link in list(next(tables, Element("")).iter("a")):
        yield link.get("href", ""), "".join(link.itertext())
        # Links inside links would otherwise be read once for each level.
        for inner in list(link.iter()):
            inner.clear()
