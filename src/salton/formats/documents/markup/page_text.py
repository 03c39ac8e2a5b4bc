"""Lays out a page's text as lines, each with the number of its line in the source."""

from enum import Enum, auto

from salton.formats.documents.section import Mark
from salton.formats.documents.superscripts import CONTEXT, is_one_word

HEADINGS = {f"h{level}": level for level in range(1, 7)}


class Gap(Enum):
    """What stands between the text so far and the next text."""

    SPACE = auto()
    SUPERSCRIPT = auto()


class PageText:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.numbers: list[int] = []
        self.marks: list[Mark] = []
        self.title = ""
        self.block = ""  # the tag that opened the current block
        self.gap: Gap | None = None
        self.pieces: list[str] = []  # of the current line
        # Ruby annotations follow their block, so that its own words and phrases stay whole.
        self.readings: list[str] = []
        self._number = 0
        self._block_start = 0

    @property
    def awaits_heading(self) -> bool:
        return self.block in HEADINGS and len(self.lines) == self._block_start and not self._number

    def add(self, text: str, number: int) -> None:
        if self.gap and self._would_fuse(text):
            self.pieces.append(" ")
        self.gap = None
        # A tag or a comment held a line end. The line ends here too, unless that splits a word.
        if 0 < self._number < number and (text[:1] == " " or "".join(self.pieces[-2:])[-1:] == " "):
            self.end_line()
        for offset, piece in enumerate(text.split("\n")):
            if offset:
                self.end_line()
            if not self._number and piece.strip():
                self._number = number + offset
            self.pieces.append(piece)

    def _would_fuse(self, text: str) -> bool:
        before = "".join(piece[-CONTEXT:] for piece in self.pieces[-CONTEXT:])
        if not (before[-1:].isalnum() and text[:1].isalnum()):
            return False
        if self.gap is Gap.SPACE:
            return True
        return not is_one_word(before, text)

    def end_line(self) -> None:
        if self._number:
            line = "".join(self.pieces)
            if line := line.rstrip() if self.block == "pre" else " ".join(line.split()):
                self.lines.append(line)
                self.numbers.append(self._number)
        self.pieces, self._number = [], 0

    def end_block(self) -> None:
        self.end_line()
        start, end = self._block_start, len(self.lines)
        if end > start:
            # Documentation generators end each heading with a pilcrow that links to it.
            if self.block in HEADINGS:
                name = " ".join(self.lines[start:end]).removesuffix("¶")
                self.marks.append(Mark(start, end, HEADINGS[self.block], name))
            elif self.block == "title" and start == 0:
                self.title = " ".join(self.lines)
                self.marks.append(Mark(start, end, 0))
            if readings := " ".join("".join(self.readings).split()):
                self.lines[-1] += f" ({readings})"
            self.lines.append("")
            self.numbers.append(self.numbers[-1])
        self.block, self._block_start, self.readings = "", len(self.lines), []
