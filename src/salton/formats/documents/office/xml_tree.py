"""XML as a tree of local names.

Without namespaces, Strict OOXML reads as Transitional does, and PowerPoint's text as Word's does.
"""

from functools import cache
from html import unescape
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat


class EntityError(Exception):
    """The XML declares an entity, which could expand to far more than the file holds."""


def parse(content: bytes) -> Element:
    """Uses Expat directly, since `ElementTree`'s parser cannot be told to refuse entities."""
    builder = TreeBuilder()
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = _refuse_internal_entity
    # XHTML's entities are declared in a DTD that is not opened.
    parser.SkippedEntityHandler = lambda name, _: builder.data(unescape(f"&{name};"))
    parser.Parse(content, True)
    root = builder.close()
    local_name = cache(_local_name)
    for element in root.iter():
        element.tag = local_name(element.tag)
    return root


def attribute(element: Element | None, name: str) -> str:
    """Returns the attribute of this local name, or "" if it or the element is absent."""
    if element is not None:
        for key, value in element.items():
            if key.endswith(name) and _local_name(key) == name:
                return value
    return ""


def integer(text: str, default: int = 0) -> int:
    try:
        return int(text)
    except ValueError:
        return default


def _local_name(name: str) -> str:
    return name.rpartition(" ")[2]


def _refuse_internal_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
    # An external entity has no value. Expat skips it, since no handler is set to open it.
    if value is not None:
        raise EntityError(name)
