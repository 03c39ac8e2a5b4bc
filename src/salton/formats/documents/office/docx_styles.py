"""Which of a DOCX file's paragraphs are headings, and which runs are superscripts."""

from xml.etree.ElementTree import Element

from salton.formats.documents.office.styles import inherit, level_of_name, level_of_outline
from salton.formats.documents.office.xml_tree import attribute, integer


class Styles:
    """Formatting that is applied directly overrides that of a style."""

    def __init__(self, root: Element) -> None:
        parents, superscripts = {}, {}
        levels: dict[str, int | None] = {}
        for style in root.findall("style"):
            key = attribute(style, "styleId")
            if parent := _value(style, "basedOn"):
                parents[key] = parent
            if (level := level_of_name(_value(style, "name") or key)) is not None:
                levels[key] = level
            elif outline_level := _value(style, "pPr/outlineLvl"):
                levels[key] = level_of_outline(integer(outline_level, -1))
            if alignment := _value(style, "rPr/vertAlign"):
                superscripts[key] = alignment == "superscript"
        self._levels = inherit(levels, parents)
        self._superscripts = inherit(superscripts, parents)

    def level(self, paragraph_properties: Element) -> int | None:
        if outline_level := _value(paragraph_properties, "outlineLvl"):
            return level_of_outline(integer(outline_level, -1))
        style = _value(paragraph_properties, "pStyle")
        return self._levels[style] if style in self._levels else level_of_name(style)

    def is_superscript(self, run_properties: Element) -> bool:
        if alignment := _value(run_properties, "vertAlign"):
            return alignment == "superscript"
        return self._superscripts.get(_value(run_properties, "rStyle"), False)


def _value(element: Element, path: str) -> str:
    return attribute(element.find(path), "val")
