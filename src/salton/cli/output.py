"""Prints results to standard output: a table for people, JSON or CSV for programs."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from salton.cli.terminal import print_if_read, printable, say
from salton.errors import InputError
from salton.types.documents import for_json
from salton.types.hits import Hit
from salton.types.location import Location
from salton.types.request import SearchRequest
from salton.types.results import Results

_MAX_FIELD_MATCHES = 5
_MAX_TITLE_LENGTH = 200
_SPACES = re.compile(r"\s+")
_FORMULA = re.compile(r"(^|;)([ \"]*[-=+@＝＋－＠])")


def show_json(value: object) -> None:
    print_if_read(json.dumps(value, indent=2), sys.stdout)


def show_report(report: Any, as_json: bool) -> None:
    """A report is anything that has `to_dict`, and gives lines of text for `str`."""
    if as_json:
        show_json(report.to_dict())
    else:
        print_if_read("\n".join(map(printable, str(report).split("\n"))), sys.stdout)


def results_printer(as_json: bool, as_csv: bool) -> Callable[[Results, SearchRequest], None]:
    if as_json and as_csv:
        raise InputError("choose either --json or --csv")

    def show(results: Results, request: SearchRequest) -> None:
        if as_json:
            show_json(results.to_dict())
        elif as_csv:
            _show_csv(results, request.offset + 1)
        else:
            _show_table(results, request.offset + 1, request.sort)
        if results.corrected:
            say(f"searched for: {results.corrected}; --no-typos searches for it as typed")
        if results.approximate:
            say("approximate: a better document may have been missed; --exact scans all")
        for note in results.notes:
            say(note)
        if results.reason:
            say(results.reason if results.abstained else f"no hits: {results.reason}")

    return show


def write_csv(rows: Iterable[Iterable[object]]) -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def _show_table(results: Results, first_rank: int, sort: tuple[str, ...]) -> None:
    from rich import box
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Column, Table
    from rich.text import Text

    def title(hit: Hit) -> Text:
        shown = Text(tidy(hit.title or hit.id)[:_MAX_TITLE_LENGTH], "bold")
        if (location := hit.location) and len(location.headings) > 1:
            above = " › ".join(location.headings[:-1])
            shown.append(f"\n{tidy(above)[:_MAX_TITLE_LENGTH]}", "not bold dim")
        return shown

    def marked(text: str, matches: list[tuple[int, int]]) -> Text:
        shown, edges = Text(), [0, *(edge for match in matches for edge in match), len(text)]
        for number, (a, b) in enumerate(pairwise(edges)):
            shown.append(
                _SPACES.sub(" ", printable(text[a:b])), "bold yellow" if number % 2 else ""
            )
        return shown

    def snippet(hit: Hit) -> Text:
        text, start, matches, _ = hit.snippet
        shown = Text("…" if start else "").append(marked(text, matches))
        shown.append("…" if hit.text[start + len(text) :].strip() else "")
        # The title, the text, and a section's place are on show already.
        for name in sort:
            field = next((f for f in hit.fields if f.casefold() == name.lstrip("-").casefold()), "")
            if field:
                shown.append("\n" * bool(shown)).append(f"{tidy(field)}: ", "dim")
                shown.append(tidy(str(for_json(hit.fields[field])))[:_MAX_TITLE_LENGTH])
        others = (m for m in hit.field_matches if m.field == "id" or m.field in hit.fields)
        for field, text, matches in islice(others, _MAX_FIELD_MATCHES):
            shown.append("\n" * bool(shown)).append(f"{tidy(field)}: ", "dim")
            shown.append(marked(text, matches))
        return shown

    console = Console(highlight=False, width=None if sys.stdout.isatty() else 140)
    numbers = [Column(name, justify="right", no_wrap=True) for name in ("rank", "score")]
    words = [Column(n, ratio=r, overflow="fold") for n, r in (("title", 2), ("snippet", 3))]
    for rank, hit in enumerate(results, first_rank):
        # A table for each hit, so that its place can stand on one unbroken line below.
        table = Table(
            *(column.copy() for column in (*numbers, *words)),
            box=box.SIMPLE_HEAD,
            expand=True,
            show_edge=False,
            show_header=rank == first_rank,
        )
        table.columns[0].width, table.columns[1].width = (
            max(4, len(str(first_rank + len(results)))),
            8,
        )
        chance = "" if hit.probability is None else f"\np {hit.probability:.2f}"
        table.add_row(str(rank), f"{hit.score:.4f}{chance}", title(hit), snippet(hit))
        console.print(table)
        indent = table.columns[0].width + 15
        if hit.location:
            console.print(Text(" " * indent + _place(hit.location), "cyan"), soft_wrap=True)
        for line in hit.explanation.arithmetic() if hit.explanation else ():
            console.print(Padding(Text(printable(line), "dim"), (0, 0, 0, indent), expand=False))
        console.print()
    for name, counts in (results.facets or {}).items():
        listed = ", ".join(f"{for_json(value)} ({count:,})" for value, count in counts.items())
        console.print(Text(printable(f"{name}: {listed}")))
    for name, ranges in (results.ranges or {}).items():
        listed = ", ".join(f"{own} ({own.count:,})" for own in ranges)
        console.print(Text(printable(f"{name}: {listed}")))
    if results:
        low, high = results.score_range
        total = "" if results.total is None else f"{results.total:,} match in all; "
        chance = "; p: calibrated probability of relevance" * bool(results.probabilities)
        say(f"{total}score: {results.score_name}, {low:g} to {high:g}; not a confidence{chance}")


def _show_csv(results: Results, first_rank: int) -> None:
    names = list(dict.fromkeys(name for hit in results for name in hit.fields))
    chance = ["probability"] * bool(results.probabilities)
    rows: list[list[object]] = [
        ["rank", "score", *chance, "id", "title", "location", "snippet", *names]
    ]
    for rank, hit in enumerate(results, first_rank):
        place = _place(hit.location) if hit.location else None
        numbers = [rank, hit.score, *[hit.probability] * len(chance)]
        words = [hit.id, hit.title, place, hit.snippet.text]
        rows.append([*numbers, *words, *map(hit.fields.get, names)])
    write_csv(rows)


def _cell(value: object) -> object:
    """Spreadsheets run a cell that starts like a formula, and some split cells at `;`."""
    value = for_json(value)
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return _FORMULA.sub(r"\1'\2", tidy(value)) if isinstance(value, str) else value


def tidy(text: str) -> str:
    return " ".join(printable(text).split())


def _place(location: Location) -> str:
    path = Path(location.path)
    short = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return printable(str(location._replace(path=str(short))))
