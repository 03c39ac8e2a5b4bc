"""The text that a browser would show of an HTML page, with its source lines."""

from html.parser import HTMLParser

from salton.formats.documents.section import Mark, Outline
from salton.formats.documents.text import read_text
from salton.formats.input_file import InputFile

HEADINGS = {f"h{level}": level for level in range(1, 7)}
UNSHOWN = {"script", "style", "template"}
CELLS = {"td", "th", "button", "label", "option", "textarea", "img", "input", "text", "rt"}
ROWS = {"br", "dd", "dt", "li", "tr"}
BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "details"),
    *("dialog", "div", "dl", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hr", "legend", "main", "menu", "nav", "noscript", "ol", "p", "pre", "section", "summary"),
    *("table", "title", "ul", *HEADINGS),
}


def outlines(input_file: InputFile) -> list[Outline]:
    return [outline_html(read_text(input_file))]


def outline_html(text: str) -> Outline:
    page = _Page()
    # A last tag flushes the text. `close` would too, but is quadratic on unfinished tags.
    page.feed(text + "\n<p>")
    page.end_block()
    return Outline(page.lines, page.marks, page.title, page.numbers)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.numbers: list[int] = []
        self.marks: list[Mark] = []
        self.title = ""
        self._pieces: list[str] = []
        self._number = 0
        self._unshown: list[str] = []
        self._block = ""
        self._block_start = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in UNSHOWN:
            self._unshown.append(tag)
        elif self._separate(tag):
            self._block = tag

    def handle_endtag(self, tag: str) -> None:
        if self._unshown[-1:] == [tag]:
            self._unshown.pop()
        else:
            self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._unshown:
            return
        for offset, piece in enumerate(data.split("\n")):
            if offset:
                self._end_line()
            if piece.strip() and not self._number:
                self._number = self.getpos()[0] + offset
            self._pieces.append(piece)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # HTML reads "<![" as a comment. Older Pythons raise an AssertionError on most.
        return self.parse_bogus_comment(i)

    def _separate(self, tag: str) -> bool:
        """Break the text as this tag does. True if that ended a block."""
        if self._unshown:
            return False
        awaits_heading = self._block in HEADINGS and len(self.lines) == self._block_start
        if tag in BLOCKS and (tag in HEADINGS or self._number or not awaits_heading):
            self.end_block()
            return True
        if tag in ROWS:
            self._end_line()
        elif tag in CELLS:
            self._pieces.append(" ")
        return False

    def _end_line(self) -> None:
        if self._number:
            line = "".join(self._pieces)
            self.lines.append(line.rstrip() if self._block == "pre" else " ".join(line.split()))
            self.numbers.append(self._number)
        self._pieces, self._number = [], 0

    def end_block(self) -> None:
        self._end_line()
        start, end = self._block_start, len(self.lines)
        if end > start:
            # Documentation generators end each heading with a pilcrow that links to it.
            name = " ".join(self.lines[start:end]).removesuffix("¶")
            if self._block in HEADINGS:
                self.marks.append(Mark(start, end, HEADINGS[self._block], name))
            elif self._block == "title" and start == 0:
                self.title = name
                self.marks.append(Mark(start, end, 0))
            self.lines.append("")
            self.numbers.append(self.numbers[-1])
        self._block, self._block_start = "", len(self.lines)
