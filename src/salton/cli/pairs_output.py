"""Prints pairs as a list, as groups, as a table and as a heat map."""

from collections.abc import Callable
from functools import cache
from html import escape
from itertools import chain
from pathlib import Path

from salton.cli.output import show_json, tidy, write_csv
from salton.cli.terminal import say
from salton.errors import InputError
from salton.types.pairs import Pairs

TitleOf = Callable[[str], str]

_MAX_IN_HEAT_MAP = 200
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{name} of each pair</title>
<style>
body {{ font: 14px system-ui, sans-serif; margin: 2rem; color: #1c2430 }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
td {{ padding: .4rem; text-align: center; border: 1px solid white }}
th {{ font-weight: 500; padding: .2rem .5rem; white-space: nowrap }}
tbody th {{ text-align: right; position: sticky; left: 0; background: white }}
thead th {{ writing-mode: vertical-rl; text-align: right }}
</style>
<h1>{name} of each pair</h1>
<p>A similarity, not a confidence. An empty cell is not a pair under these settings.</p>
<table><thead><tr><td></td>{head}</tr></thead><tbody>{rows}</tbody></table></html>
"""


def show_pairs(pairs: Pairs, title_of: TitleOf, as_csv: bool) -> None:
    title_of = cache(title_of)
    if as_csv:
        rows = ((score, a, b, title_of(a), title_of(b)) for a, b, score in pairs)
        write_csv(chain([("score", "a", "b", "title of a", "title of b")], rows))
    else:
        for a, b, score in pairs:
            print(f"{score:7.4f}  {_name(a, title_of)}\n         {_name(b, title_of)}")
    say(f"pairs: {len(pairs):,}; score: {pairs.score_name}, not a confidence")


def show_groups(pairs: Pairs, title_of: TitleOf, as_json: bool) -> None:
    groups = pairs.groups()
    if as_json:
        show_json({"groups": groups})
        return
    for group in groups:
        print(*(_name(id, title_of) for id in group), sep="\n", end="\n\n")
    say(f"groups: {len(groups):,}, of {sum(map(len, groups)):,} documents")


def show_matrix(pairs: Pairs) -> None:
    ids, scores = pairs.table()
    write_csv([["", *ids], *([id, *row] for id, row in zip(ids, scores, strict=True))])


def write_heat_map(pairs: Pairs, title_of: TitleOf, path: Path) -> None:
    def cell(score: float | None) -> str:
        if score is None:
            return "<td></td>"
        style = f"background:rgba(23,84,170,{max(score, 0):.2f})" + ";color:white" * (score > 0.7)
        return f'<td style="{style}">{score:.2f}</td>'

    ids, scores = pairs.table()
    if len(ids) > _MAX_IN_HEAT_MAP:
        raise InputError(
            f"a heat map is for up to {_MAX_IN_HEAT_MAP} documents, and these pairs have "
            f"{len(ids):,}; choose some by --where, or raise --min-score"
        )
    names = [escape(_name(id, title_of)[:60]) for id in ids]
    head = "".join(f'<th scope="col">{name}</th>' for name in names)
    rows = "\n".join(
        f'<tr><th scope="row">{name}</th>{"".join(map(cell, row))}</tr>'
        for name, row in zip(names, scores, strict=True)
    )
    path.write_text(_PAGE.format(name=pairs.score_name, head=head, rows=rows), "utf-8")
    say(f"wrote {path}")


def _name(id: str, title_of: TitleOf) -> str:
    return tidy(f"{id}: {title_of(id)[:100]}")
