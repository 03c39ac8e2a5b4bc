"""The text that Word and PowerPoint write alike: runs, tables, equations and drawings."""

from xml.etree.ElementTree import Element

from salton.formats.documents.office.archive import Archive
from salton.formats.documents.office.flow import Flow
from salton.formats.documents.office.package import Relationships
from salton.formats.documents.office.walker import Walker
from salton.formats.documents.office.xml_tree import attribute, integer

# These hold a chart's names of series and categories, and not its numbers.
CHART_LABELS = ("strCache", "strLit", "multiLvlStrCache", "strDim", "txData")


class OoxmlWalker(Walker):
    def __init__(self, archive: Archive, relationships: Relationships) -> None:
        super().__init__(archive)
        self.relationships = relationships
        self.on("pPr rPr bodyPr lstStyle tblPr tblGrid tcPr trPr xfrm extLst", self.skip)
        self.on("p", self.paragraph)
        self.on("r", self.run)
        self.on("t", self._text)
        self.on("tr", self.row)
        self.on("tc", self.cell)
        self.on("oMath e num den sub sup deg lim fName inline", self._set_off)
        self.on("AlternateContent", self._alternatives)
        self.on("cNvPr", self.description)
        self.on("blip", self.picture)
        self.on("relIds", self._diagram)
        self.on("chart", self._chart)
        self.on_characters({"br": "\n"})

    def paragraph(self, element: Element) -> None:
        self.walk(element)
        self.flow.end_paragraph(None, self.in_table)

    def run(self, element: Element) -> None:
        properties = element.find("rPr")
        self.is_raised = properties is not None and self.is_superscript(properties)
        self.walk(element)
        self.is_raised = False

    def is_superscript(self, properties: Element) -> bool:
        # Strict OOXML gives the offset with a percent sign.
        offset = properties.get("baseline")
        return offset is not None and integer(offset.rstrip("%").partition(".")[0]) > 0

    def _text(self, element: Element) -> None:
        if len(element):  # In SmartArt, this tag holds paragraphs.
            self.walk(element)
        else:
            self.add(element.text or "")

    def _set_off(self, element: Element) -> None:
        """Keeps an equation's terms, or the words around a picture, from fusing."""
        self.flow.add_gap()
        self.walk(element)
        self.flow.add_gap()

    def _alternatives(self, element: Element) -> None:
        """Reads one of the forms of the same content: the first that has text, if any has."""
        with_text = [form for form in element if next(form.iter("t"), None) is not None]
        self.walk(with_text[:1] or element[:1])

    def description(self, element: Element) -> None:
        self.flow.add_gloss(attribute(element, "descr"))

    def _diagram(self, element: Element) -> None:
        if part := self.relationships.target(element, "dm"):
            self.aside(self.archive.xml(part))
        else:
            self.embedded(element)

    def _chart(self, element: Element) -> None:
        if not (part := self.relationships.target(element)):
            self.embedded(element)
            return
        root = self.archive.xml(part)
        texts = [self.apart([title]).text() for title in root.iter("rich")]
        for labels in (found for tag in CHART_LABELS for found in root.iter(tag)):
            texts += (label.text or "" for label in labels.iter() if label.tag in ("v", "pt"))
            labels.clear()  # Labels inside labels would otherwise be read once for each level.
        chart = Flow()
        chart.add("\n".join(dict.fromkeys(filter(str.strip, texts))))
        self.flow.add_aside(chart)
