"""The syntax of Boolean queries.

either  = all (OR all)*
all     = operand (AND? operand)*
operand = NOT operand | ( either ) | "phrase" | word | prefix*
"""

import re
from typing import NamedTuple

from salton.errors import QuerySyntaxError

MOST_NESTING = 100
_TOKEN = re.compile(r'[()]|["“”„][^"“”]*["“”]?\*?|[^\s()"“”„]+')
_QUOTES = '"“”„'


class Text(NamedTuple):
    """A word or a phrase. In a prefix, the last word may go on."""

    text: str
    is_phrase: bool
    is_prefix: bool
    position: int


class Group(NamedTuple):
    operator: str  # AND, OR or NOT
    operands: "list[Node]"


Node = Text | Group


def syntax_error(query: str, position: int, fault: str) -> QuerySyntaxError:
    before, after = query[max(0, position - 30) : position], query[position : position + 30]
    return QuerySyntaxError(
        f"{fault} at character {position + 1}: {before + '▶' + after!r}", position
    )


def parse(query: str) -> Node:
    parser = _Parser(query)
    tree = parser.either(0)
    if parser.token:
        raise parser.error("this bracket was never opened")
    return tree


def texts_in(node: Node) -> list[str]:
    if isinstance(node, Text):
        return [node.text]
    return [text for operand in node.operands for text in texts_in(operand)]


class _Parser:
    def __init__(self, query: str) -> None:
        self._query = query
        self._matches = _TOKEN.finditer(query)
        self._advance()

    def error(self, fault: str, position: int | None = None) -> QuerySyntaxError:
        return syntax_error(self._query, self._position if position is None else position, fault)

    def either(self, depth: int) -> Node:
        operands = [self._all(depth)]
        while self.token == "OR":
            self._advance()
            operands.append(self._all(depth))
        return Group("OR", operands) if len(operands) > 1 else operands[0]

    def _all(self, depth: int) -> Node:
        operands = [self._operand(depth)]
        while self.token not in ("", "OR", ")"):
            if self.token == "AND":
                self._advance()
            operands.append(self._operand(depth))
        return Group("AND", operands) if len(operands) > 1 else operands[0]

    def _operand(self, depth: int) -> Node:
        token, position = self.token, self._position
        if depth > MOST_NESTING:
            raise self.error(f"the query is nested over {MOST_NESTING} deep")
        if token in ("", "AND", "OR", ")"):
            raise self.error("a word, a phrase or a bracket is missing")
        self._advance()
        if token == "NOT":
            return Group("NOT", [self._operand(depth + 1)])
        if token == "(":
            inner = self.either(depth + 1)
            if self.token != ")":
                raise self.error("this bracket is never closed", position)
            self._advance()
            return inner
        if token[0] in _QUOTES:
            quoted = token.removesuffix("*")
            if len(quoted) < 2 or quoted[-1] not in _QUOTES:
                raise self.error("this quote is never closed", position)
            return Text(quoted[1:-1], True, token[-1] == "*", position)
        if "*" in token[:-1]:
            raise self.error("* can only end a word", position + token.index("*"))
        if token[0] in "-!" and token[1:2].isalpha():
            raise self.error(f'write NOT to leave a word out, or quote "{token}"', position)
        return Text(token.removesuffix("*"), False, token[-1] == "*", position)

    def _advance(self) -> None:
        match = next(self._matches, None)
        self.token, self._position = (match[0], match.start()) if match else ("", len(self._query))
