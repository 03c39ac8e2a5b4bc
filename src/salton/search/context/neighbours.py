"""The text before and after a hit, in its own document and in its file's other sections."""

from collections.abc import Iterable, Iterator
from itertools import chain, count

from salton.errors import InputError
from salton.runtime.budget import spend
from salton.search.retrievers import Scope
from salton.types.context import Context, ContextPassage
from salton.types.documents import Document
from salton.types.request import AroundRequest

Span = tuple[Document, int, int]


def place_in_file(document: Document) -> tuple[str, int]:
    """A section's id is its file's prefix and its number. Any other document stands alone, at 0."""
    prefix, mark, number = document.id.rpartition("#")
    is_section = document.location and document.location.row is None and number.isdecimal()
    return (prefix + mark, int(number)) if is_section else (document.id, 0)


def text_around(scope: Scope, document: Document, request: AroundRequest) -> Context:
    size = len(document.text)
    start, end = request.start, size if request.end is None else request.end
    if not start <= end <= size:
        raise InputError(f"start and end must be in order, within the text's {size:,} characters")
    before = chain([(document, 0, start)], _sections(scope, document, -1))
    after = chain([(document, end, size)], _sections(scope, document, 1))
    earlier, later = _within(before, request.before, True), _within(after, request.after, False)
    spans = [*earlier[:0:-1], (document, earlier[0][1], later[0][2]), *later[1:]]
    filled = [(d, a, b) for d, a, b in spans if d is document or d.text[a:b].strip()]
    return Context([ContextPassage.of(mark, *span) for mark, span in enumerate(filled, 1)])


def _sections(scope: Scope, document: Document, direction: int) -> Iterator[Span]:
    """It stops at a section that is deleted or filtered out, so that no gap goes unseen."""
    prefix, own = place_in_file(document)
    for number in count(own + direction, direction) if own else ():
        spend()
        if (doc := scope.snapshot.find(f"{prefix}{number}")) is None or not scope.passes(doc):
            return
        other = scope.snapshot.document(doc)
        if not (
            other.location and document.location and other.location.path == document.location.path
        ):
            return
        yield other, 0, len(other.text)


def _within(spans: Iterable[Span], room: int, is_backwards: bool) -> list[Span]:
    """Takes spans until the room is used up, and cuts the last between words if it has several."""
    taken: list[Span] = []
    for document, start, end in spans:
        if end - start > room:
            # One more character shows whether the cut is inside a word.
            piece = document.text[start:end][:: -1 if is_backwards else 1][: room + 1]
            space = max(piece.rfind(" "), piece.rfind("\n"))
            size = space if space >= 0 else room * (not piece.isascii())
            cut = (end - size, end) if is_backwards else (start, start + size)
            return [*taken, (document, *cut)]
        taken.append((document, start, end))
        room -= end - start
    return taken
