"""Finds a query's words in the fields of its hits."""

from collections.abc import Iterable
from itertools import islice

from salton.analysis.analyzer import Analyzer
from salton.analysis.snippets import snippet_of
from salton.query.boolean_parser import parse, wanted_texts
from salton.types.documents import Document
from salton.types.hits import FieldMatch, Snippet
from salton.types.weights import Weights

_MAX_FIELD_MATCHES = 20  # This many members of one list are shown.
_MAX_PREFIXES = 100


class Highlighter:
    def __init__(self, analyzer: Analyzer, query: str, is_boolean: bool) -> None:
        self._analyzer, self._terms_of = analyzer, analyzer.terms_of_piece
        # These are by the folded name of the field that they must be in, or None for any field.
        self._wanted: dict[str | None, set[str]] = {None: set()}
        self._prefixes: set[str] = set()
        if not is_boolean:
            self._wanted[None].update(analyzer.terms(query))
            return
        for node in wanted_texts(parse(query)):
            wanted = self._wanted.setdefault(
                node.field.name.casefold() if node.field else None, set()
            )
            wanted.update(analyzer.terms(node.text))
            if node.is_prefix and len(self._prefixes) < _MAX_PREFIXES:
                self._prefixes.add(prefix := analyzer.words(node.text)[-1])
                wanted.add(f"{prefix}*")

    def snippet(self, text: str, passage: tuple[int, int]) -> Snippet:
        return self._snippet(text, passage, self._wanted_in("text", True))

    def field_matches(
        self, document: Document, weights: Weights, snippet: Snippet
    ) -> list[FieldMatch]:
        """`snippet` is that of the text."""
        found: list[FieldMatch] = []
        for field, weight in weights.items():
            snippets: Iterable[Snippet] = [snippet]
            if field != "text" or not weight:
                wanted = self._wanted_in(field, weight > 0)
                texts = document.searched_texts(field) if wanted else []
                snippets = (self._snippet(text, (0, len(text)), wanted) for text in texts)
            matches = (FieldMatch(field, own.text, own.matches) for own in snippets if own.matches)
            found += islice(matches, _MAX_FIELD_MATCHES)
        return found

    def _wanted_in(self, field: str, has_weight: bool) -> frozenset[str]:
        own = frozenset(self._wanted.get(field.casefold(), ()))
        return own.union(self._wanted[None]) if has_weight else own

    def _snippet(self, text: str, passage: tuple[int, int], wanted: frozenset[str]) -> Snippet:
        return snippet_of(
            text, passage, wanted, self._with_prefixes if self._prefixes else self._terms_of
        )

    def _with_prefixes(self, piece: str) -> list[str]:
        words = self._analyzer.words(piece)
        begun = [f"{p}*" for p in self._prefixes if any(word.startswith(p) for word in words)]
        return self._terms_of(piece) + begun
