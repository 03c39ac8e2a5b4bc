"""The documents from which one search may take words: those that are live and pass its filter."""

from collections.abc import Sequence
from functools import cached_property, partial

import regex

from salton.kernels.arrays import Array
from salton.lexical.lexicon import WordCounts, shared_start
from salton.lexical.phrases import documents_with_phrase
from salton.lexical.terms import Union
from salton.lexical.unions import Expansion
from salton.search.scorers import Scorers
from salton.types.request import SearchRequest

WORD = regex.compile(r"(?V1)[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]+")
_LAST_WORD = regex.compile(f"(?r){WORD.pattern}")
_CAMEL_CASE = regex.compile(r"\p{Ll}\p{Lu}")
_MAX_READ_CHARACTERS = 100_000
_MIN_INFLECTED, _MAX_ENDING_BYTES = 3, 4


class Corpus:
    def __init__(self, scorers: Scorers, request: SearchRequest) -> None:
        self.scorers, self.request = scorers, request
        self.analyzer, self.lexicon = scorers.analyzer, scorers.lexicon
        self._scope = scorers.scope(request)
        self.allowed = self._scope.allowed

    @cached_property
    def is_narrowed(self) -> bool:
        """Whether the search leaves out any documents or fields."""
        return len(self.allowed) > 0 or not all(self.scorers.weights(self.request).values())

    def passing(self, docs: Array) -> Array:
        return self._scope.passing(docs)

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

    def has(self, expansion: Expansion) -> bool:
        return len(self.passing(self.union(expansion).docs)) > 0

    def inflections(self, word: str) -> list[str]:
        """Returns a word, and the index's other words that have its stem and start as it does."""
        stem = [*self.analyzer.terms_of_word(word), ""][0]
        if len(start := shared_start(word, stem)) < _MIN_INFLECTED:
            return [word]
        alike = list(self.lexicon.words_with_prefix(start, len(word.encode()) + _MAX_ENDING_BYTES))
        stems = zip(alike, self.analyzer.stems(alike), strict=True)
        return sorted({word, *(own for own, own_stem in stems if own_stem == stem)})

    def word_counts(self, words: Sequence[str], limit: int) -> WordCounts:
        return self.lexicon.word_counts(words, self.allowed, limit)

    def as_written(self, word: str, doc: int) -> str:
        """Returns a word with its accents in a document, in lower case unless it is camelCase."""
        snapshot, words_of = self.scorers.snapshot, self.analyzer.words_of_piece
        text = snapshot.text(doc, snapshot.weights)[:_MAX_READ_CHARACTERS]
        if text.isascii():
            at = text.lower().find(word)
            written = text[at : at + len(word)] if at >= 0 else word
        else:
            written = next((own for own in WORD.findall(text) if words_of(own) == [word]), word)
        return written if _CAMEL_CASE.search(written) else written.replace("İ", "i").lower()


def without_last_word(text: str) -> str:
    """A text that ends in anything but a word stays whole."""
    last = _LAST_WORD.match(text)  # A reversed pattern matches at the end.
    return text[: last.start()] if last else text


def like(typed: str, word: str) -> str:
    """Returns a word in the case of the one that was typed, unless it has capitals of its own."""
    if word != word.lower() or not typed[:1].isupper():
        return word
    word = typed[0] + word[1:] if typed[0] + word[0] == "İi" else word
    return word.upper() if typed.isupper() and len(typed) > 1 else word[0].upper() + word[1:]
