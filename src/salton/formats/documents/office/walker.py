"""A walk of a document's XML that gathers its text."""

from collections.abc import Callable, Iterable, Mapping
from xml.etree.ElementTree import Element

from salton.formats import limits
from salton.formats.documents.office.archive import Archive
from salton.formats.documents.office.flow import Flow
from salton.formats.documents.office.omissions import note_embedded

Handler = Callable[[Element], None]


class Walker:
    """Each format adds handlers by tag. An element that has none is searched for ones that do."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.handlers: dict[str, Handler] = {}
        self.flow = Flow()
        self.is_raised = False
        self.in_table = False
        self.has_pictures = False
        self._depth = 0

    def on(self, tags: str, handler: Handler) -> None:
        self.handlers |= dict.fromkeys(tags.split(), handler)

    def on_characters(self, characters: Mapping[str, str]) -> None:
        """Takes the text that each empty element, such as a tab, stands for."""
        self.on(" ".join(characters), lambda element: self.add(characters[element.tag]))

    def add(self, text: str) -> None:
        self.flow.add(text, self.is_raised)

    def walk(self, elements: Iterable[Element]) -> None:
        self._depth += 1
        if self._depth > limits.MAX_NESTING:
            raise self.archive.input_file.error(
                f"nested over {limits.MAX_NESTING} deep; simplify it, or save it as text"
            )
        for element in elements:
            self.visit(element)
        self._depth -= 1

    def visit(self, element: Element) -> None:
        if handler := self.handlers.get(element.tag):
            handler(element)
        elif len(element):
            self.walk(element)

    def apart(self, elements: Iterable[Element]) -> Flow:
        """Returns the elements' text in a flow of its own."""
        outer = self.flow, self.is_raised, self.in_table
        self.flow, self.is_raised, self.in_table = (inner := Flow()), False, False
        self.walk(elements)
        self.flow, self.is_raised, self.in_table = outer
        return inner

    def skip(self, element: Element) -> None:
        """Leaves out an element with all that it holds."""

    def aside(self, elements: Iterable[Element]) -> None:
        self.flow.add_aside(self.apart(elements))

    def row(self, element: Element) -> None:
        was_in_table, self.in_table = self.in_table, True
        self.walk(element)
        self.in_table = was_in_table
        self.flow.end_paragraph(None, was_in_table)

    def cell(self, element: Element) -> None:
        self.walk(element)
        self.flow.end_cell()

    def picture(self, element: Element) -> None:
        self.has_pictures = True
        self.walk(element)

    def embedded(self, element: Element) -> None:
        note_embedded(self.archive.input_file)
