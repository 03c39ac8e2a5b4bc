"""A PPTX file's slides, each with its title, speaker's notes and comments."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from salton.formats.documents.office.archive import Archive
from salton.formats.documents.office.ooxml import OoxmlWalker
from salton.formats.documents.office.package import Relationships, main_part
from salton.formats.documents.office.slides import Slide, SlideWalker, outline_slides
from salton.formats.documents.office.xml_tree import attribute
from salton.formats.documents.section import Outline
from salton.formats.input_file import InputFile

TITLES = ("title", "ctrTitle")
MARGINS = ("sldNum", "ftr", "hdr", "dt")


def outlines(input_file: InputFile) -> Iterator[Outline]:
    archive = Archive(input_file, "PPTX")
    name, presentation = main_part(archive, "ppt/presentation.xml", "presentation")
    relationships = Relationships(archive, name)
    parts = map(relationships.target, presentation.findall("sldIdLst/sldId"))
    return outline_slides(input_file, map(_PptxWalker(archive, relationships).slide, parts))


class _PptxWalker(OoxmlWalker, SlideWalker):
    def __init__(self, archive: Archive, relationships: Relationships) -> None:
        super().__init__(archive, relationships)
        self.on("timing transition style", self.skip)
        self.on("sp", self._shape)
        self.on("fld", self._field)
        self.on("text", self._comment)
        self.on("oleObj", self.embedded)

    def slide(self, name: str) -> Slide:
        self.relationships = Relationships(self.archive, name)
        parts = map(self.relationships.of_type, ("notesSlide", "comments"))
        return self.read_slide(self.archive.xml(name), map(self.archive.optional_xml, parts))

    def _shape(self, element: Element) -> None:
        placeholder = attribute(next(element.iter("ph"), None), "type")
        if placeholder in TITLES and not self.title:
            self.read_title(element.findall("txBody"))
        elif placeholder not in MARGINS:
            self.walk(element)

    def _field(self, element: Element) -> None:
        if element.get("type") != "slidenum":
            self.run(element)

    def _comment(self, element: Element) -> None:
        self.add(element.text or "")
        self.flow.end_block()
