"""An OpenDocument text under its headings, or a presentation by slide."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

from salton.formats.documents.office.archive import Archive
from salton.formats.documents.office.flow import outline_body
from salton.formats.documents.office.slides import Slide, SlideWalker, outline_slides
from salton.formats.documents.office.styles import inherit, level_of_name
from salton.formats.documents.office.xml_tree import attribute, integer
from salton.formats.documents.section import Outline
from salton.formats.input_file import InputFile

WHITE_SPACE = re.compile(r"[ \t\r\n]+")
MAX_SPACES = 16
SUPERSCRIPT = re.compile(r"super|\+?[1-9]")
PAGE_MARGINS = ("header", "footer")
SLIDE_MARGINS = (*PAGE_MARGINS, "page-number", "date-time")


def outlines(input_file: InputFile) -> Iterable[Outline]:
    is_presentation = Path(input_file.name).suffix.lower() in (".odp", ".otp")
    archive = Archive(input_file, "ODP" if is_presentation else "ODT")
    if archive.optional_xml("META-INF/manifest.xml").find("*/encryption-data") is not None:
        raise archive.encrypted()
    content, styles = archive.xml("content.xml"), archive.optional_xml("styles.xml")
    walker = _OpenDocumentWalker(archive, [*styles.iter("style"), *content.iter("style")])
    if (presentation := content.find("body/presentation")) is not None:
        return outline_slides(input_file, map(walker.slide, presentation.findall("page")))
    if (text := content.find("body/text")) is None:
        raise archive.damaged()
    walker.walk(text)
    for margin in styles.findall("master-styles/master-page/*"):
        if margin.tag.startswith(PAGE_MARGINS) and attribute(margin, "display") != "false":
            walker.flow.add_margin(walker.apart(margin))
    return [outline_body(input_file, walker.flow)]


class _OpenDocumentWalker(SlideWalker):
    def __init__(self, archive: Archive, styles: Iterable[Element]) -> None:
        super().__init__(archive)
        parents, levels, superscripts = {}, {}, {}
        for style in styles:
            name = attribute(style, "name")
            parents[name] = attribute(style, "parent-style-name")
            if (level := _level_of_style(name)) is not None:
                levels[name] = level
            if position := attribute(style.find("text-properties"), "text-position"):
                superscripts[name] = bool(SUPERSCRIPT.match(position))
        self._levels = inherit(levels, parents)
        self._superscripts = inherit(superscripts, parents)
        self._in_paragraph = False
        self.on("tracked-changes note-citation number script notes page-number", self.skip)
        self.on("p h", self._paragraph)
        self.on("span", self._span)
        self.on("s", self._spaces)
        self.on("table-row", self.row)
        self.on("table-cell covered-table-cell", self.cell)
        self.on("note annotation", self._note)
        self.on("g", self._set_aside)
        self.on("frame", self._frame)
        self.on("ruby-text", self._gloss)
        self.on("image", self.picture)
        self.on("object object-ole", self.embedded)
        self.on_characters({"tab": "\t", "line-break": "\n"})

    def slide(self, page: Element) -> Slide:
        return self.read_slide(page, page.findall("notes/*"))

    def visit(self, element: Element) -> None:
        """Text lies between a paragraph's elements, and in any of them that is not a drawing."""
        if handler := self.handlers.get(element.tag):
            handler(element)
        elif not self._in_paragraph:
            self._outside_paragraph(element)
        elif element.find("p") is None:
            self._inline(element)
        else:
            self._set_aside(element)
        if self._in_paragraph:
            self._add_spaced(element.tail)

    def _outside_paragraph(self, element: Element) -> None:
        if element.tag in ("title", "desc"):  # In a paragraph, `title` is a field.
            self.flow.add_gloss(element.text or "")
        else:
            self.walk(element)

    def _add_spaced(self, text: str | None) -> None:
        if text:
            self.add(WHITE_SPACE.sub(" ", text))

    def _inline(self, element: Element) -> None:
        self._add_spaced(element.text)
        self.walk(element)

    def _paragraph(self, element: Element) -> None:
        was_in_paragraph, self._in_paragraph = self._in_paragraph, True
        self._inline(element)
        self._in_paragraph = was_in_paragraph
        if element.tag == "h":
            level: int | None = max(1, integer(attribute(element, "outline-level")))
        else:
            level = self._levels.get(attribute(element, "style-name"))
        self.flow.end_paragraph(level, self.in_table)

    def _span(self, element: Element) -> None:
        was_raised = self.is_raised
        self.is_raised = self._superscripts.get(attribute(element, "style-name"), was_raised)
        self._inline(element)
        self.is_raised = was_raised

    def _spaces(self, element: Element) -> None:
        self.add(" " * min(max(integer(attribute(element, "c")), 1), MAX_SPACES))

    def _gloss(self, element: Element) -> None:
        self.flow.add_gloss("".join(element.itertext()))

    def _set_aside(self, element: Element) -> None:
        was_in_paragraph, self._in_paragraph = self._in_paragraph, False
        self.aside(element)
        self._in_paragraph = was_in_paragraph

    def _note(self, element: Element) -> None:
        if element.tag == "note":  # A comment may be anchored inside a word.
            self.flow.add_gap()
        self._set_aside(element)

    def _frame(self, element: Element) -> None:
        kind = attribute(element, "class")
        if kind == "title" and not self.title:
            self.read_title(element)
        elif self._in_paragraph:
            self._set_aside(element)
        elif kind not in SLIDE_MARGINS:
            self.walk(element)


def _level_of_style(name: str) -> int | None:
    # A style's name has its spaces escaped.
    return level_of_name(name.replace("_20_", " "))
