"""The functions and classes of source code, from Pygments's tokens and the indentation."""

import itertools
import re
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Name, String, is_token_subtype

from salton.formats import limits
from salton.formats.documents.section import Mark, Outline

# These have no keyword for a function, and their lexers tell a definition from a call.
TYPE_FIRST = {"C", "C++", "C#", "CUDA", "Groovy", "Java", "Objective-C"}
DECLARATION = re.compile(
    r"(?:[\w()]+ +){0,4}?"
    r"(?:(?P<function>defp?|function\*?|func|fn|fun|sub|subroutine)"
    r"|class|defmodule|enum(?: class)?|impl|interface|mod|module|object|struct|trait|type)"
    r"(?:<[^>]*>)? +(?:\((?:\w+ )?\*?(?P<receiver>\w+)[^)]*\) +)?(?:\S+ for )?(?:self\.)?"
    r"(?P<name>[\w$]+(?:\.\w+)*)"
)
# This matches JavaScript's methods and arrow functions, and the shell's functions.
BARE_FUNCTION = re.compile(
    r"(?:\w+ ){0,3}(?!(?:if|for|foreach|while|switch|catch|with|function)\b)(?P<name>[\w$]+)"
    r"(?: ?\([^()]*\)(?:: [^{]+)? ?\{$| = (?:async )?(?:function\b|\([^()]*\)[^=]*=>))"
)
# These lines may stand at a definition's own indentation and still belong to it.
CONTINUATION = re.compile(
    r"[)\]{}]|(?:end|where|rescue|ensure)\b(?! ?=)|(?:public|private|protected):"
)
# A lexer looks to the end of the file for the close of each comment or string that is left open,
# which takes quadratic time. With these at the end, the first one takes in the rest.
_CLOSERS = "*/ --> ]]> ?> %> -} *) #> |# =# ]] \"\"\" ''' `\n=end\n=cut"
# A lexer that backtracks is stopped at some ten times its usual processor time.
_GRACE_SECONDS, _SECONDS_PER_CHARACTER, _TOKENS_BETWEEN_CHECKS = 1.0, 30e-6, 16


class Line(NamedTuple):
    """A line without its comments and strings, and the function that the lexer saw on it."""

    code: str
    has_keyword: bool
    function: str


def outline_code(lines: list[str], name: str) -> Outline:
    suffix = Path(name).suffix
    lexer = _lexer(f"file{suffix.lower()}") if suffix else None
    lengths = list(map(len, lines))
    if lexer is None or sum(lengths) > limits.MAX_LEXED_CHARACTERS:
        return Outline(lines)
    lexed = ["" if len(line) > limits.MAX_LEXED_LINE else line for line in lines]
    try:
        return Outline(lines, list(_definitions(lines, list(_lex(lexer, lexed)))))
    except TimeoutError:
        return Outline(lines)


@cache
def _lexer(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found(stripnl=False) if found else None


def _lex(lexer: Lexer, lines: list[str]) -> Iterator[Line]:
    pieces: list[str] = []
    has_keyword, function, counter = False, "", itertools.count()
    deadline = time.thread_time() + _GRACE_SECONDS
    for kind, value in lexer.get_tokens("\n".join([*lines, _CLOSERS, ""])):
        deadline += _SECONDS_PER_CHARACTER * len(value)
        if not next(counter) % _TOKENS_BETWEEN_CHECKS and time.thread_time() > deadline:
            raise TimeoutError
        is_prose = is_token_subtype(kind, Comment) or is_token_subtype(kind, String)
        for count, piece in enumerate(value.split("\n")):
            if count:
                yield Line("".join(pieces).rstrip(), has_keyword, function)
                pieces, has_keyword, function = [], False, ""
            pieces.append(" " * len(piece) if is_prose else piece)
        has_keyword = has_keyword or is_token_subtype(kind, Keyword)
        if kind is Name.Function and lexer.name in TYPE_FIRST:
            function = function or value


def _definitions(lines: list[str], lexed: list[Line]) -> Iterator[Mark]:
    # The indentation and name of each open definition, and whether it is a function.
    scopes: list[tuple[int, str, bool]] = []
    floor = 0
    for at, (original, line) in enumerate(zip(lines, lexed, strict=False)):
        code = line.code.lstrip()
        # A line that starts inside a string or a comment says nothing about nesting.
        margin = original[: len(line.code) - len(code)]
        if not code or margin.strip() or CONTINUATION.match(code):
            continue
        indent = len(margin.expandtabs())
        has_closed = bool(scopes) and scopes[-1][0] >= indent
        while scopes and scopes[-1][0] >= indent:
            scopes.pop()
        name, is_function = ("", False) if scopes and scopes[-1][2] else _defined(line, code)
        if not name and not has_closed:
            continue
        start = at
        while start > floor and _introduces(lines[start - 1], lexed[start - 1], len(margin)):
            start -= 1
        if name:
            name = f"{scopes[-1][1]}.{name}" if scopes else name
            scopes.append((indent, name, is_function))
        # A class's first line alone joins its first member.
        is_heading = bool(name) and not is_function and code.endswith((":", "{"))
        floor = at + bool(name) if not code.startswith("@") or name else start
        yield Mark(start, at + 1 if is_heading else start, indent, name)


def _defined(line: Line, code: str) -> tuple[str, bool]:
    """Returns the name that a line defines, if any, and whether it is a function's."""
    if code.endswith(";"):
        return "", False
    if line.function:
        return line.function, True
    if line.has_keyword and (found := DECLARATION.match(code)):
        return ".".join(filter(None, found.group("receiver", "name"))), bool(found["function"])
    found = BARE_FUNCTION.match(code)
    return found["name"] if found else "", True


def _introduces(original: str, line: Line, indent: int) -> bool:
    """Returns whether a line just above a definition is its comment or decorator."""
    is_aligned = bool(original[: indent + 2].strip())
    return is_aligned and line.code.lstrip()[:1] in ("", "@")
