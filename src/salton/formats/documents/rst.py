"""The titles of reStructuredText, and the objects that Sphinx's directives define.

Docutils knows none of those directives and keeps no end lines, so the lines are scanned here.
"""

import re
from collections.abc import Iterator

from salton.formats.documents.section import Mark, Outline

ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+\s*$")
DIRECTIVE = re.compile(r"\s*\.\. +(?:(\w+):)?([\w-]+)::(.*)")
LABEL = re.compile(r"\.\. _[^:]+:\s*$")
ROLE = re.compile(r":[\w:+-]{1,40}:`[~!]?([^`<]*)(?:<[^`]*)?`")
CLASSES = {"class", "exception", "autoclass", "autoexception", "struct"}
# These objects are named within the current module and class.
MEMBERS = CLASSES | {
    *("function", "method", "classmethod", "staticmethod", "abstractmethod", "decorator"),
    *("coroutinefunction", "coroutinemethod", "awaitablefunction", "awaitablemethod"),
    *("decoratormethod", "attribute", "property", "data", "type", "member", "macro", "var"),
    *("enum", "autofunction", "automethod", "autoattribute", "autodata"),
}
OTHER_OBJECTS = {"option", "cmdoption", "envvar", "confval", "opcode", "describe", "object"}
LITERALS = {"code", "code-block", "sourcecode", "parsed-literal", "raw", "doctest", "testcode"}
# Definitions nest by indentation, below every level of title.
DEFINITION_LEVEL = 1000


def outline_rst(lines: list[str]) -> Outline:
    marks = sorted([*_titles(lines), *_definitions(lines)], key=lambda mark: (mark[0], mark[1]))
    return Outline(lines, marks)


def _titles(lines: list[str]) -> Iterator[Mark]:
    levels: dict[tuple[str, bool], int] = {}
    floor = 0
    for at in range(1, len(lines)):
        text, underline = lines[at - 1].rstrip(), lines[at].rstrip()
        if at <= floor or not text or not ADORNMENT.match(underline) or ADORNMENT.match(text):
            continue
        overlined = at - 2 >= floor and lines[at - 2].rstrip() == underline
        start = at - 1 - overlined
        follows_text = start > floor and lines[start - 1][:1].isalnum()
        # Docutils takes an underline that is too short, provided that it has four characters.
        if follows_text or len(underline) < min(len(text), 4) or text[0].isspace() > overlined:
            continue
        while start > floor and (not lines[start - 1].strip() or LABEL.match(lines[start - 1])):
            start -= 1
        level = levels.setdefault((underline[0], overlined), len(levels))
        floor = at + 1
        yield Mark(start, floor, level, ROLE.sub(r"\1", text[:1000]).replace("``", ""))


def _statements(lines: list[str]) -> Iterator[tuple[int, int, re.Match[str] | None]]:
    """Returns the number, indentation and directive of each line outside literal blocks."""
    literal_under = None
    for at, line in enumerate(lines):
        text = line.strip()
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs())
        if not text or (literal_under is not None and indent > literal_under):
            continue
        directive = DIRECTIVE.match(line)
        opens_literal = directive[2] in LITERALS if directive else text.endswith("::")
        literal_under = indent if opens_literal else None
        yield at, indent, directive


def _definitions(lines: list[str]) -> list[Mark]:
    marks: list[Mark] = []
    module = ""
    # The indentation of each open definition, and the class that its members belong to.
    scopes: list[tuple[int, str]] = []
    signatures_end = -1
    for at, indent, directive in _statements(lines):
        domain, kind, argument = directive.groups("") if directive else ("", "", "")
        level = DEFINITION_LEVEL + indent
        is_stacked = at == signatures_end and marks[-1].level == level
        has_closed = bool(scopes) and scopes[-1][0] >= indent
        while scopes and scopes[-1][0] >= indent:
            scopes.pop()
        if kind in ("module", "currentmodule", "automodule"):
            module = argument.strip().removesuffix("None")
        if (kind in MEMBERS or kind in OTHER_OBJECTS) and argument.strip():
            signatures = [argument, *_more_signatures(lines, at, indent)]
            owner = scopes[-1][1] if scopes else ""
            names = [each.strip() for each in signatures]
            if kind in MEMBERS:
                prefix = module if domain in ("", "py") else ""
                names = [_qualify(name, prefix, owner) for name in names]
            scopes.append((indent, names[0] if kind in CLASSES else owner))
            # Directives with no line between them share one description.
            above = marks.pop() if is_stacked else Mark(at, at, level)
            names = [*above.name.split(", ")[:20], *names]
            marks.append(above._replace(name=", ".join(dict.fromkeys(filter(None, names)))))
            signatures_end = at + len(signatures)
        elif has_closed:
            marks.append(Mark(at, at, level))
    return marks


def _more_signatures(lines: list[str], at: int, indent: int) -> Iterator[str]:
    """Returns the lines under a directive that name further objects, and not further parameters."""
    depth = 0
    for following in range(at + 1, len(lines)):
        above, line = lines[following - 1], lines[following]
        depth += above.count("(") - above.count(")")
        if line[: indent + 1].strip() or line.lstrip()[:1] in ("", ":", "."):
            return
        yield "" if depth or above.endswith("\\") else line


def _qualify(signature: str, module: str, owner: str) -> str:
    words = re.findall(r"[\w.:]+", re.split(r"[(\[=]", signature, maxsplit=1)[0])
    if not words:
        return ""
    # C puts a type before the name.
    name: str = words[-1]
    if owner:
        return f"{owner}.{name.removeprefix(owner.rpartition('.')[2] + '.')}"
    return f"{module}.{name.removeprefix(module + '.')}" if module else name
