"""Finds a query's words in the fields of its hits."""

from collections.abc import Iterable
from itertools import islice

from salton.analysis.analyzer import Analyzer
from salton.analysis.snippets import TermsOf, matches_in, snippet_of
from salton.query.boolean_parser import parse, wanted_texts
from salton.search.rewriting.query import Query
from salton.types.documents import Document
from salton.types.hits import FieldMatch, Snippet
from salton.types.weights import Weights

_MAX_FIELD_MATCHES = 20  # This many members of one list are shown.
_MAX_PREFIXES = 100


class Highlighter:
    def __init__(self, analyzer: Analyzer, query: Query, is_boolean: bool) -> None:
        self._analyzer = analyzer
        # These are by the folded name of the field that they must be in, or None for any field. A
        # prefix ends in a star, and a stop word in a space.
        self._wanted: dict[str | None, set[str]] = {None: set(query.terms)}
        for expansion in query.expansions:
            self._wanted[None].update(expansion.terms, expansion.whole)
            self._wanted[None].update([f"{expansion.prefix}*"] * bool(expansion.prefix))
            for word in (word for phrase in expansion.phrases for word in phrase.words):
                is_alone = all(len(phrase.words) == 1 for phrase in expansion.phrases)
                self._wanted[None].update(analyzer.terms(word) or [f"{word} "] * is_alone)
        for node in wanted_texts(parse(query.boolean)) if is_boolean else ():
            wanted = self._wanted.setdefault(
                node.field.name.casefold() if node.field else None, set()
            )
            wanted.update(analyzer.terms(node.text))
            if node.is_prefix:
                wanted.add(f"{analyzer.words(node.text)[-1]}*")
        marked = sorted(
            {own for wanted in self._wanted.values() for own in wanted if own[-1] in "* "}
        )
        self._by_words = marked[:_MAX_PREFIXES]

    def snippet(self, text: str, passage: tuple[int, int]) -> Snippet:
        return self._snippet(text, passage, self._wanted_in("text", True))

    def text_matches(self, text: str) -> list[tuple[int, int]]:
        return matches_in(text, self._wanted_in("text", True), self._terms_of())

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

    def wanted_in(self, text: str) -> list[str]:
        """Returns the text's terms that the query asks for, with their repeats."""
        wanted, terms_of = self._wanted_in("text", True), self._terms_of()
        return [term for piece in text.split() for term in terms_of(piece) if term in wanted]

    def _wanted_in(self, field: str, has_weight: bool) -> frozenset[str]:
        own = frozenset(self._wanted.get(field.casefold(), ()))
        return own.union(self._wanted[None]) if has_weight else own

    def _snippet(self, text: str, passage: tuple[int, int], wanted: frozenset[str]) -> Snippet:
        return snippet_of(text, passage, wanted, self._terms_of())

    def _terms_of(self) -> TermsOf:
        return self._with_words if self._by_words else self._analyzer.terms_of_piece

    def _with_words(self, piece: str) -> list[str]:
        terms = self._analyzer.terms_of_piece(piece)
        spelt = f" {' '.join(self._analyzer.words_of_piece(piece))} "
        spelt_terms = f" {' '.join(terms)}"
        return terms + [
            own
            for own in self._by_words
            if f" {own.removesuffix('*')}" in spelt
            or (own[-1] == "*" and f" {own[:-1]}" in spelt_terms)
        ]
