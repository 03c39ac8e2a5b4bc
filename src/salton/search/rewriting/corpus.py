"""The documents from which one search may take words: those that are live and pass its filter."""

from collections.abc import Sequence
from functools import cached_property, partial

import regex

from salton.kernels.arrays import Array, read_only
from salton.lexical.lexicon import WordCounts
from salton.lexical.phrases import documents_with_phrase
from salton.lexical.terms import Union
from salton.lexical.unions import Expansion
from salton.search.scorers import Scorers
from salton.types.request import SearchRequest

WORD = regex.compile(r"(?V1)[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]+")
_LAST_WORD = regex.compile(f"(?r){WORD.pattern}")
_MAX_READ_CHARACTERS = 100_000


class Corpus:
    def __init__(self, scorers: Scorers, request: SearchRequest) -> None:
        self.scorers, self.request = scorers, request
        self.analyzer, self.lexicon = scorers.analyzer, scorers.lexicon

    @cached_property
    def allowed(self) -> Array:
        return self.scorers.allowed(self.request)

    def passing(self, docs: Array) -> Array:
        return read_only(docs[self.allowed[docs]]) if len(self.allowed) else docs

    def with_terms(self, terms: list[str]) -> Array:
        """Returns the documents that have them all."""
        return self.passing(
            self.scorers.lexical_index("bm25", self.request).documents_with_all(terms)
        )

    def with_phrase(
        self, words: Sequence[str], is_prefix: bool = False, after: Sequence[str] = ()
    ) -> Array:
        collection, fields = self.lexicon.collection, self.scorers.fields(self.request)
        return self.passing(documents_with_phrase(collection, words, is_prefix, fields, after))

    def with_term(self, term: str) -> Array:
        lexical = self.scorers.lexical_index("bm25", self.request)
        key = "documents", term, *lexical.weights.values()
        return self.passing(
            self.lexicon.remembered(key, partial(lexical.documents_with_all, [term]))
        )

    def union(self, expansion: Expansion) -> Union:
        """Its documents need not pass the filter."""
        return self.scorers.union(expansion, self.request)

    def word_counts(self, words: Sequence[str], limit: int) -> WordCounts:
        return self.lexicon.word_counts(words, self.allowed, limit)

    def as_written(self, word: str, doc: int) -> str:
        """Returns a word in lower case, with the accents that it has in a document."""
        snapshot, words_of = self.scorers.snapshot, self.analyzer.words_of_piece
        text = snapshot.text(doc, snapshot.weights)[:_MAX_READ_CHARACTERS]
        if text.isascii():
            return word
        accented = (own for own in WORD.findall(text) if not own.isascii())
        return next(
            (own.replace("İ", "i").lower() for own in accented if words_of(own) == [word]), word
        )


def without_last_word(text: str) -> str:
    """A text that ends in anything but a word stays whole."""
    last = _LAST_WORD.match(text)  # A reversed pattern matches at the end.
    return text[: last.start()] if last else text


def like(typed: str, word: str) -> str:
    """Returns a word in the case of the one that was typed."""
    if typed.isupper() and len(typed) > 1:
        return word.upper()
    return word.capitalize() if typed[:1].isupper() else word
