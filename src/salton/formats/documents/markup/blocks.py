"""Markdown's blocks, as CommonMark defines them, as prose that is line for line with its source."""

import re

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markdown_it.utils import EnvType

from salton.formats.documents.markup.boilerplate import MIN_CONTENTS_ENTRIES
from salton.formats.documents.markup.html import shown_lines
from salton.formats.documents.markup.inline import Markdown, prose
from salton.formats.documents.section import Mark, Outline

_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t|:-]+")
_HEADING_ID = re.compile(r"\{ ?[#.][\w .#=-]+\}$")
_CONTENTS_ENTRY = re.compile(r"\s*+([-*+]|\d+[.)])\s++\[[^\n]*\]\(#[^()\s]+\)\s*")
_LISTS = ("bullet_list_open", "ordered_list_open")


def _reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A short footnote looks like a link's definition, whose text would be dropped."""
    is_footnote = state.src.startswith("[^", state.bMarks[start] + state.tShift[start])
    return not is_footnote and rules_block.reference(state, start, end, silent)


# Inline markup is most of a parser's work, so `prose` parses only the blocks that have some.
_PARSER = Markdown("commonmark", {"inline_definitions": True}).disable(["inline", "text_join"])
_PARSER.block.ruler.at("reference", _reference)


def outline_markdown(source: list[str]) -> Outline:
    env: EnvType = {}
    tokens = _PARSER.parse("\n".join(source), env)
    # A line that no token claims stays as it is, so nothing is lost where nesting is too deep.
    lines = [line if line.strip("> \t") else "" for line in source]
    marks, contents, joined = [], [], set[int]()
    numbers: dict[int, str] = {}
    for at, token in enumerate(tokens):
        if not token.map:
            continue
        start, end = token.map
        if (own := _own_lines(token, tokens[at - 1], env)) is not None:
            lines[start:end] = (own + [""] * (end - start))[: end - start]
        if token.type == "inline":
            lines[start] = numbers.get(start, "") + lines[start]
            if (opening := tokens[at - 1]).type == "heading_open" and opening.level == 0:
                marks.append(Mark(start, end, int(opening.tag[1]), " ".join(lines[start:end])))
        elif token.type == "fence":
            joined.update(range(start + 1, end))
        elif token.type == "list_item_open" and token.info:
            numbers[start] = f"{token.info}{token.markup} "
        elif token.type in _LISTS and token.level == 0 and _is_contents(source[start:end]):
            contents.append((start, end))
    shorter = lines.copy()
    for start, end in contents:
        shorter[start:end] = [""] * (end - start)
    has_body = sum(map(bool, shorter)) > len(marks)
    return Outline(shorter if has_body else lines, marks, joined=frozenset(joined))


def _own_lines(token: Token, previous: Token, env: EnvType) -> list[str] | None:
    """Returns a block's first lines, after which it is blank, or None to leave it as it is."""
    match token.type:
        case "inline" if previous.type == "heading_open":
            return _paragraph(_HEADING_ID.sub("", token.content), env)
        case "inline":
            return _paragraph(token.content, env)
        case "fence":
            return ["", *token.content.split("\n")]
        case "code_block":
            return token.content.split("\n")
        case "html_block" if token.content.rfind("<!--") <= token.content.rfind("-->"):
            return shown_lines(token.content)
        case "heading_open" | "hr" | "definition":
            return []
    return None


def _paragraph(content: str, env: EnvType) -> list[str]:
    # The parser's own rule for tables is not used, since it drops cells that the header lacks.
    rows = content.split("\n")
    if "|" in content and any(map(_TABLE_RULE.fullmatch, rows[1:])):
        cells = ("" if _TABLE_RULE.fullmatch(row) else prose(row, env, is_row=True) for row in rows)
        return [" ".join(row.split()) for row in cells]
    return [line.strip() for line in prose(content, env).split("\n")]


def _is_contents(lines: list[str]) -> bool:
    """Tells whether a list is only of links to places in its own file."""
    entries = [line for line in lines if line.strip()]
    return len(entries) >= MIN_CONTENTS_ENTRIES and all(map(_CONTENTS_ENTRY.fullmatch, entries))
