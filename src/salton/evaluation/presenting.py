"""Reports as text and as a page, from the same tables."""

import copy
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from rich.cells import cell_len

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


class ReportTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: tuple[int, ...] = (0,)  # the columns that are not numbers

    def __str__(self) -> str:
        if not self.rows:
            return ""
        rows = [list(map(one_line, row)) for row in (self.header, *self.rows) if row]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

        def padded(column: int, cell: str) -> str:
            space = " " * (widths[column] - cell_len(cell))
            return cell + space if column in self.words else space + cell

        lines = ("  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows)
        return "\n  ".join([one_line(self.title), *lines])


def facts(title: str, by_name: Mapping[str, str]) -> ReportTable:
    return ReportTable(title, (), list(by_name.items()), words=(0, 1))


def as_text(tables: Iterable[ReportTable], notes: Sequence[str]) -> str:
    remarks = ReportTable("Notes", (), [[note] for note in notes])
    return "\n\n".join(filter(None, map(str, [*tables, remarks])))


def one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text.encode(errors="replace").decode())


def shortened(text: str, most: int) -> str:
    text = one_line(text[: 4 * most]).strip()
    return text if len(text) <= most else f"{text[: most - 1]}…"


def span(interval: Sequence[float], form: str = ".3f") -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def page(template: str, **values: Any) -> str:
    """Returns self-contained HTML, without scripts."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("salton.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shortened"] = shortened
    return environment.get_template(template).render(values)


def write_lines(path: str | os.PathLike[str], lines: Iterable[str]) -> Path:
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(lines)
    return path


class PlainReport:
    """A dataclass whose members are all JSON values."""

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(vars(self))

    @classmethod
    def from_dict(cls, members: Mapping[str, Any]) -> Self:
        return cls(**copy.deepcopy(dict(members)))
