"""A page's lines with their places. Coordinates are those of the text turned upright."""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

# A gap of this share of a line's height is wider than a space between words.
WIDE_GAP = 0.8


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: "Box", slack: float = 0) -> bool:
        """Returns whether it spans the other's middle, give or take a share of its height."""
        return abs(self.middle - other.middle) <= (0.5 + slack) * self.height

    def turned(self, turns: int) -> "Box":
        """Returns it as it lies after that many clockwise quarter turns of the page."""
        box = self
        for _ in range(turns):
            box = Box(box.bottom, -box.right, box.top, -box.left)
        return box


class Cell(NamedTuple):
    """The words of a line between one wide gap and the next."""

    text: str
    left: float
    right: float


class Line(NamedTuple):
    """Its cells are in reading order."""

    cells: Sequence[Cell]
    box: Box

    @classmethod
    def of(cls, cells: Sequence[Cell], bottom: float, top: float) -> "Line":
        left, right = min(cell.left for cell in cells), max(cell.right for cell in cells)
        return cls(cells, Box(left, bottom, right, top))

    @property
    def text(self) -> str:
        return " ".join([cell.text for cell in self.cells])

    def with_cells(self, cells: Sequence[Cell]) -> "Line":
        return Line.of(cells, self.box.bottom, self.box.top)

    def gap_to(self, below: "Line") -> float:
        return self.box.bottom - below.box.top


class Page(NamedTuple):
    """`lines` run in the page's main direction, and `asides` in any other."""

    box: Box
    turns: int
    lines: list[Line]
    asides: list[Line]


def usual_height(lines: Sequence[Line]) -> float:
    return median_low([line.box.height for line in lines] or [0.0])
