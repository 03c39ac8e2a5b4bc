"""A DOCX file's paragraphs, tables, notes and text boxes, under its headings."""

import posixpath
import sys
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from salton.formats.documents.office.archive import Archive
from salton.formats.documents.office.docx_styles import Styles
from salton.formats.documents.office.flow import outline_body
from salton.formats.documents.office.ooxml import OoxmlWalker
from salton.formats.documents.office.package import Relationships, main_part
from salton.formats.documents.office.runs import symbol
from salton.formats.documents.office.xml_tree import attribute, integer
from salton.formats.documents.section import Outline
from salton.formats.input_file import InputFile

CHARACTERS = {"cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
NOTE_PARTS = {
    "footnoteReference": "footnotes",
    "endnoteReference": "endnotes",
    "commentReference": "comments",
}


def outlines(input_file: InputFile) -> list[Outline]:
    archive = Archive(input_file, "DOCX")
    name, document = main_part(archive, "word/document.xml", "document")
    walker = _DocxWalker(archive, name)
    walker.walk(document)
    return [outline_body(input_file, walker.flow)]


@dataclass
class _Field:
    """An open field. Its instruction comes first and is not shown; its value follows."""

    is_inside_instruction: bool  # of another field
    shows_text: bool = False
    instruction: list[str] = field(default_factory=list)


class _DocxWalker(OoxmlWalker):
    def __init__(self, archive: Archive, name: str) -> None:
        super().__init__(archive, Relationships(archive, name))
        self._name = name
        self._body = self.flow
        self._styles = Styles(archive.optional_xml(self._part("styles")))
        self._fields: list[_Field] = []
        self._margins: set[str] = set()
        self._notes: dict[str, tuple[Relationships, Element]] = {}
        for reference, kind in NOTE_PARTS.items():
            part = self._part(kind)
            relationships = Relationships(archive, part)
            for note in archive.optional_xml(part):
                self._notes[reference + attribute(note, "id")] = relationships, note
        # A picture's `cNvPr` repeats the description in its drawing's `docPr`.
        self.on("del moveFrom sdtPr sdtEndPr rubyPr cNvPr", self.skip)
        self.on("docPr", self.description)
        self.on("pPr", self._section_break)
        self.on("txbxContent", self.aside)
        self.on("rt", lambda reading: self.flow.add_gloss(self.apart(reading).text()))
        self.on("textpath", self._word_art)
        self.on("sym", self._symbol)
        self.on("fldChar", self._field_boundary)
        self.on("instrText", self._instruction)
        self.on("ddList", self._drop_down)
        self.on(" ".join(NOTE_PARTS), self._note)
        self.on("headerReference footerReference", self._margin)
        self.on("OLEObject objectEmbed objectLink altChunk subDoc", self.embedded)
        self.on_characters(CHARACTERS)

    def _part(self, kind: str) -> str:
        """Some writers list no relationships, and rely on the usual names."""
        usual = posixpath.join(posixpath.dirname(self._name), f"{kind}.xml")
        return self.relationships.of_type(kind) or usual

    def add(self, text: str) -> None:
        if not self._fields or self._fields[-1].shows_text:
            self.flow.add(text, self.is_raised)

    def is_superscript(self, properties: Element) -> bool:
        return self._styles.is_superscript(properties) or super().is_superscript(properties)

    def paragraph(self, element: Element) -> None:
        # Fields are followed within a paragraph, so one that never ends hides no more than that.
        outer, self._fields = self._fields, []
        self.walk(element)
        self._fields = outer
        properties = element.find("pPr")
        if properties is None:
            self.flow.end_paragraph(None, self.in_table)
        elif not _is_deleted(properties.find("rPr")):  # A deleted mark joins two paragraphs.
            self.flow.end_paragraph(self._styles.level(properties), self.in_table)

    def row(self, element: Element) -> None:
        if not _is_deleted(element.find("trPr")):
            super().row(element)

    def _section_break(self, properties: Element) -> None:
        if (section := properties.find("sectPr")) is not None:
            self.walk(section)

    def _word_art(self, element: Element) -> None:
        self.add(f" {attribute(element, 'string')} ")

    def _symbol(self, element: Element) -> None:
        try:
            code = int(attribute(element, "char"), 16)
        except ValueError:
            raise self.archive.damaged() from None
        is_unicode = 0xFF < code <= sys.maxunicode and chr(code).isprintable()
        self.add(chr(code) if is_unicode else symbol(attribute(element, "font"), code))

    def _field_boundary(self, element: Element) -> None:
        kind, fields = attribute(element, "fldCharType"), self._fields
        if kind == "begin":
            self.walk(element)
            fields.append(_Field(bool(fields) and not fields[-1].shows_text))
        elif kind == "separate" and fields:
            fields[-1].shows_text = not fields[-1].is_inside_instruction
        elif kind == "end" and fields:
            self.flow.add_field("".join(fields.pop().instruction))

    def _instruction(self, element: Element) -> None:
        if self._fields:
            self._fields[-1].instruction.append(element.text or "")

    def _drop_down(self, element: Element) -> None:
        entries = element.findall("listEntry")
        chosen, default = (attribute(element.find(tag), "val") for tag in ("result", "default"))
        if 0 <= (at := integer(chosen or default)) < len(entries):
            self.add(attribute(entries[at], "val"))

    def _note(self, reference: Element) -> None:
        if reference.tag != "commentReference":  # A comment may be anchored inside a word.
            self.flow.add_gap()
        if found := self._notes.pop(reference.tag + attribute(reference, "id"), None):
            outer, (self.relationships, note) = self.relationships, found
            self.aside(note)
            self.relationships = outer

    def _margin(self, reference: Element) -> None:
        if (part := self.relationships.target(reference)) and part not in self._margins:
            self._margins.add(part)
            outer, self.relationships = self.relationships, Relationships(self.archive, part)
            self._body.add_margin(self.apart(self.archive.xml(part)))
            self.relationships = outer


def _is_deleted(properties: Element | None) -> bool:
    return properties is not None and properties.find("del") is not None
