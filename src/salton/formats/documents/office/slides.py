"""A presentation's slides as outlines."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from salton.formats.documents.office.flow import Block, Flow
from salton.formats.documents.office.omissions import no_text, note_pictures
from salton.formats.documents.office.walker import Walker
from salton.formats.documents.section import Outline, Part
from salton.formats.input_file import InputFile


class Slide(NamedTuple):
    title: str
    body: Flow
    notes: Flow
    has_pictures: bool


class SlideWalker(Walker):
    """Keeps a slide's title apart, since it may be drawn after the shapes that it heads."""

    title = ""

    def read_title(self, elements: Iterable[Element]) -> None:
        self.title = " ".join(self.apart(elements).text().split())

    def read_slide(self, shapes: Iterable[Element], notes: Iterable[Element]) -> Slide:
        self.title, self.has_pictures = "", False
        body = self.apart(shapes)
        title, has_pictures = self.title, self.has_pictures
        return Slide(title, body, self.apart(notes), has_pictures)


def outline_slides(input_file: InputFile, slides: Iterable[Slide]) -> Iterator[Outline]:
    only_pictures, has_text = [], False
    for number, (title, body, notes, has_pictures) in enumerate(slides, 1):
        body.end_block()
        if has_pictures and not title and not body.has_text:
            only_pictures.append(number)
        if title:
            body.blocks.insert(0, Block(title, level=1))
        body.add_aside(notes)
        outline = body.outline()
        has_text |= bool(title) or body.has_text
        yield outline._replace(part=Part("slide", number))
    if not has_text:
        raise no_text(input_file)
    note_pictures(input_file, "slide", only_pictures)
