"""Markdown's inline markup as prose, line for line."""

import html
import re
from collections.abc import Callable, Iterator, Sequence

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from salton.formats.documents.markup.html import shown_lines
from salton.formats.documents.markup.page import CELLS, ROWS, VOID

Rule = Callable[[StateInline, bool], bool]

_MARKUP = re.compile(r"[*`\[<&\\]|~~|==|_(?<![^\W_]_)")
# The parser is quadratic in a paragraph's length, so it is given a long one in pieces.
_PIECE = re.compile(r"(?s).{1,4000}\Z|.{1,4000}\n|.{1,4000} |.{1,4000}")
_DATA_URL = re.compile(r"(?<=[(\"'])data:[\w/+.-]{1,80};base64,[\w+/=]+")
_WIKI_LINK = re.compile(r"!?\[\[([^\[\]|\n]+?)(?:\\?\|([^\[\]\n]*))?\]\](?!\()")
_FOOTNOTE = re.compile(r"\[\^([\w-]+)\]:?")
_HIGHLIGHT = re.compile(r"(?<![\w=])==(?=\w)([^=]+)(?<=\S)==(?![\w=])")
_BARE_TAG = re.compile(r"<([\w-]+)>")
_NEEDS_NO_END = VOID | ROWS | CELLS | {"p"}


class Markdown(MarkdownIt):
    """Link targets are dropped, so none needs checking or normalising."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


def _keeping_lines(rule: Rule) -> Rule:
    """Gives back the line ends that a rule swallows, such as those in a link's target."""

    def wrapped(state: StateInline, silent: bool) -> bool:
        start, first = state.pos, len(state.tokens)
        is_found = rule(state, silent)
        if is_found and not silent and (count := state.src.count("\n", start, state.pos)):
            kept = sum(text.count("\n") for text, _ in _texts(state.tokens[first:]))
            for _ in range(count - kept):
                state.push("softbreak", "br", 0)
        return is_found

    return wrapped


def _wiki_link(state: StateInline, silent: bool) -> bool:
    if not (found := _WIKI_LINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        # After the name of an embedded picture, a number is its width.
        label = found[2] if found[2] and not found[2].isdigit() else found[1].replace("#", " ")
        state.push("link_open", "a", 1)
        state.push("text", "", 0).content = label.strip()
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


# Without `text_join`, an escaped character stays a token of its own.
_PARSER = Markdown().enable("strikethrough").disable("text_join")
_PARSER.inline.ruler.at("backticks", _keeping_lines(rules_inline.backtick))
_PARSER.inline.ruler.at("link", _keeping_lines(rules_inline.link))
_PARSER.inline.ruler.at("image", _keeping_lines(rules_inline.image))
_PARSER.inline.ruler.before("link", "wiki_link", _wiki_link)


def prose(source: str, env: EnvType, is_row: bool = False) -> str:
    """`env` has the file's link definitions. A table's row loses the bars between its cells."""
    if not _MARKUP.search(source):
        return source.replace("|", " ") if is_row else source
    tokens: list[Token] = []
    for piece in _PIECE.findall(_DATA_URL.sub("", source)):
        tokens += _PARSER.inline.parse(piece, _PARSER, env, [])
    texts = list(_texts(tokens, is_row))
    if not any(is_html for _, is_html in texts):
        return "".join(text for text, _ in texts)
    tags = {text for text, is_html in texts if is_html}
    fragment = "".join(
        text if is_html and not _is_placeholder(text, tags) else html.escape(text)
        for text, is_html in texts
    )
    return "\n".join(shown_lines(fragment))


def _is_placeholder(tag: str, tags: set[str]) -> bool:
    """A tag that is never closed, as in `List<String>`, was meant as text."""
    found = _BARE_TAG.fullmatch(tag)
    return bool(found and found[1].lower() not in _NEEDS_NO_END and f"</{found[1]}>" not in tags)


def _texts(tokens: Sequence[Token], is_row: bool = False) -> Iterator[tuple[str, bool]]:
    """Yields each token's text, and whether it is HTML."""
    previous = ""
    for at, token in enumerate(tokens):
        match token.type:
            case "text":
                text = _HIGHLIGHT.sub(r"\1", _FOOTNOTE.sub(r"[\1]", token.content))
                yield text.replace("|", " ") if is_row else text, False
            case "softbreak" | "hardbreak":
                yield "\n", False
            case "html_inline":
                yield token.content, True
            case "link_open" if previous == "link_close":
                yield " ", False
            case "image":
                after = tokens[at + 1].content[:1] if at + 1 < len(tokens) else ""
                yield " " * (at > 0 and not tokens[at - 1].content.endswith(" ")), False
                yield from _texts(token.children or ())
                yield " " * after.isalnum(), False
            case _:  # An entity can spell a line feed.
                yield token.content.replace("\n", " "), False
        previous = token.type
