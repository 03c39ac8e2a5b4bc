"""Parses Boolean queries, by this grammar:

either  = all (OR all)*
all     = operand (AND? operand)*
operand = NOT operand | field: operand | ( either ) | "phrase" | word | prefix*
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from salton.errors import QuerySyntaxError

MAX_NESTING = 100
# A field's name is a word or is quoted. Its colon touches what follows, and that is no more of a
# URL, a path or a name such as std::vector.
_FIELD = r'(?:[^\W\d][\w.-]{0,200}|"[^"]{1,200}"):(?![\s:/\\)]|$)'
_TOKEN = re.compile(rf'({_FIELD})|([()]|["“”„][^"“”]*["“”]?\*?|[^\s()"“”„]+)')
_QUOTES = '"“”„'
_END = ""


class Field(NamedTuple):
    name: str
    token: int


@dataclass(slots=True)
class Text:
    """A word or a phrase. In a prefix, the last word may go on."""

    text: str
    is_word: bool  # It has no quotes and no star.
    is_prefix: bool
    token: int  # its number among the query's tokens
    field: Field | None


@dataclass(slots=True)
class Group:
    operator: str  # AND, OR or NOT
    operands: "list[Node]"


Node = Text | Group


def syntax_error(query: str, token: int, fault: str, offset: int = 0) -> QuerySyntaxError:
    """Positions are worked out only here, since a query that parses needs none."""
    starts = [match.start() for match in _TOKEN.finditer(query)]
    position = [*starts, len(query)][token] + offset
    before, after = query[max(0, position - 30) : position], query[position : position + 30]
    return QuerySyntaxError(
        f"{fault} at character {position + 1}: {before + '▶' + after!r}", position
    )


def parse(query: str) -> Node:
    parser = _Parser(query)
    tree = parser.either(0)
    if parser.tokens[parser.at] != _END:
        raise syntax_error(query, parser.at, "this bracket was never opened")
    return tree


def wanted_texts(node: Node, is_wanted: bool = True) -> list[Text]:
    """Returns the words and phrases that are not negated."""
    if isinstance(node, Text):
        return [node] * is_wanted
    is_wanted ^= node.operator == "NOT"
    return [text for operand in node.operands for text in wanted_texts(operand, is_wanted)]


class _Parser:
    def __init__(self, query: str) -> None:
        self._query, self._found, self.at = query, _TOKEN.findall(query), 0
        self.tokens = [*map("".join, self._found), _END]
        self._field: Field | None = None  # It applies to all that is inside its operand.

    def either(self, depth: int) -> Node:
        operands = [self._all(depth)]
        while self.tokens[self.at] == "OR":
            self.at += 1
            operands.append(self._all(depth))
        return Group("OR", operands) if len(operands) > 1 else operands[0]

    def _all(self, depth: int) -> Node:
        operands = [self._operand(depth)]
        while (token := self.tokens[self.at]) not in (_END, "OR", ")"):
            self.at += token == "AND"
            operands.append(self._operand(depth))
        return Group("AND", operands) if len(operands) > 1 else operands[0]

    def _operand(self, depth: int) -> Node:
        query, at, token = self._query, self.at, self.tokens[self.at]
        if depth > MAX_NESTING:
            raise syntax_error(query, at, f"the query is nested over {MAX_NESTING} deep")
        if token in (_END, "AND", "OR", ")"):
            raise syntax_error(query, at, "a word, a phrase or a bracket is missing")
        self.at += 1
        if self._found[at][0]:
            outer, self._field = self._field, Field(token[:-1].strip('"'), at)
            inner, self._field = self._operand(depth + 1), outer
            return inner
        if token == "NOT":
            return Group("NOT", [self._operand(depth + 1)])
        if token.isalnum():
            return Text(token, True, False, at, self._field)
        if token == "(":
            inner = self.either(depth + 1)
            if self.tokens[self.at] != ")":
                raise syntax_error(query, at, "this bracket is never closed")
            self.at += 1
            return inner
        text, is_prefix = token.removesuffix("*"), token[-1] == "*"
        if token[0] in _QUOTES:
            if len(text) < 2 or text[-1] not in _QUOTES:
                raise syntax_error(query, at, "this quote is never closed")
            return Text(text[1:-1], False, is_prefix, at, self._field)
        if "*" in text:
            raise syntax_error(query, at, "* can only end a word", token.index("*"))
        if token[0] in "-!" and token[1:2].isalpha():
            raise syntax_error(query, at, f'write NOT to leave a word out, or quote "{token}"')
        return Text(text, not is_prefix, is_prefix, at, self._field)
