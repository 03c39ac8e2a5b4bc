"""The one path from text to terms, for documents and queries alike.

The terms are the forms that `tokens` finds, the stems of its words and variants that are not stop
words, and the stop words that are written as acronyms. No term has accents.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from importlib.resources import files
from operator import iadd

import Stemmer

from salton.analysis import languages
from salton.analysis.folding import normalized, unaccented
from salton.analysis.tokens import SIGNS, Split, plain_word, prepared, split
from salton.errors import InputError, suggest
from salton.runtime.cache import Cache

_TERM_BYTES = 80  # A short string and its place in a list take about this much.
_MAX_CACHED_LENGTH = 64
# This is raised whenever the same text would give other terms.
RULES = 2
# In capitals, these are operators or headings far more often than acronyms.
_NEVER_ACRONYMS = ("and", "not", "of", "or", "the")


@dataclass(frozen=True)
class Analysis:
    """What an index stores of its analyser. Its terms hold only for an equal one."""

    language: str
    stop_words: tuple[str, ...]
    snowball: str
    rules: int = 1

    @classmethod
    def of(cls, language: str) -> "Analysis":
        known = ["none", *Stemmer.algorithms(), *languages.UNSTEMMED]
        name = str(language).lower()
        if name not in known:
            raise InputError(f"unknown language {language!r}; {suggest(name, known)}")
        return cls(name, _stop_words(name), Stemmer.version(), RULES)

    @property
    def is_current(self) -> bool:
        """Whether this process finds the same terms in a text as the one that stored this."""
        has_same_stems = self.snowball == Stemmer.version() or not _is_stemmed(self.language)
        return self.rules == RULES and has_same_stems


def _is_stemmed(language: str) -> bool:
    return language != "none" and language not in languages.UNSTEMMED


def _stop_words(language: str) -> tuple[str, ...]:
    name = languages.STOP_WORDS_OF.get(language, language)
    listed = files("salton.analysis") / "stop_words" / f"{name}.txt"
    words = normalized(listed.read_text("utf-8")).split() if listed.is_file() else []
    return tuple(sorted(set(words)))


class _PieceCache(Cache[str, list[str]]):
    def __init__(self, compute: Callable[[str], list[str]]) -> None:
        super().__init__(lambda terms: _TERM_BYTES * len(terms), compute)

    def keep(self, key: str, value: list[str]) -> list[str]:
        """A long piece is rarely met twice, and its size would not be counted."""
        return super().keep(key, value) if len(key) <= _MAX_CACHED_LENGTH else value


class _Stemmers(threading.local):
    """A stemmer holds state, so each thread has its own."""

    def __init__(self, language: str) -> None:
        self.stemmer = Stemmer.Stemmer(language, 0)


class Analyzer:
    def __init__(self, analysis: Analysis) -> None:
        self.language = analysis.language
        self.rules = languages.rules_of(self.language)
        self.has_dotless_i = self.language == "turkish"
        self.unscored = frozenset((*analysis.stop_words, *SIGNS))
        self.plain_stop_words = frozenset(map(unaccented, self.unscored))  # as `words` spells them
        self.acronyms = frozenset(analysis.stop_words).difference(_NEVER_ACRONYMS)
        self._thread = _Stemmers(self.language) if _is_stemmed(self.language) else None
        self.terms_of_piece = _PieceCache(self._analyze_piece).__getitem__
        self.words_of_piece = _PieceCache(self._words_in).__getitem__
        self._terms_of_word = _PieceCache(self._terms_if_one_word).__getitem__

    def terms(self, text: str) -> list[str]:
        # No rule looks across white space, so each piece is analysed once.
        return reduce(iadd, map(self.terms_of_piece, text.split()), [])

    def query_terms(self, text: str) -> list[str]:
        """In a sentence that is all in capitals, no stop word is an acronym."""
        return self.terms(text.lower() if is_shouted(text) else text)

    def words(self, text: str) -> list[str]:
        """Returns the unstemmed words that a phrase matches, stop words included."""
        return reduce(iadd, map(self.words_of_piece, text.split()), [])

    def terms_of_word(self, piece: str) -> list[str]:
        """Returns the terms of which a document needs one to have a word or an emoji."""
        is_plain = piece.isalpha() and piece.isascii() and piece.islower()
        return self.terms_of_piece(piece) if is_plain else self._terms_of_word(piece)

    def prepared(self, text: str) -> str:
        return prepared(text, self.has_dotless_i)

    def stems(self, words: list[str]) -> list[str]:
        """Returns the term of each word, or "" for one that is not scored."""
        unscored = self.unscored
        return self._stemmed(["" if word in unscored else word for word in words])

    def plain_stems(self, words: list[str]) -> list[str]:
        """Returns each word's term if it were typed without its accents.

        Snowball needs accents, so that can be another term. A word then has both.
        """
        return self._stemmed(_unaccented(words))

    def _stemmed(self, words: list[str]) -> list[str]:
        return _unaccented(self._thread.stemmer.stemWords(words) if self._thread else words)

    def _split(self, piece: str) -> Split:
        return split(self.prepared(piece), self.rules)

    def _words_in(self, piece: str) -> list[str]:
        return [word] if (word := plain_word(piece)) else _unaccented(self._split(piece).words)

    def _terms_if_one_word(self, piece: str) -> list[str]:
        forms, words, _, _ = self._split(piece)
        if len(words) > 1:
            return []
        return _unaccented(forms[:1]) or self._terms_of_words(words)

    def _analyze_piece(self, piece: str) -> list[str]:
        if word := plain_word(piece):
            stem = self._thread.stemmer.stemWord(word) if self._thread else word
            return [] if word in self.unscored or not stem else [unaccented(stem)]
        forms, words, variants, capitals = self._split(piece)
        terms = self._terms_of_words(words + variants)
        terms += filter(self.acronyms.__contains__, capitals)
        return _unaccented(forms) + terms if forms else terms

    def _terms_of_words(self, words: list[str]) -> list[str]:
        scored = [word for word in words if word not in self.unscored]
        stems = self._stemmed(scored)
        if not "".join(scored).isascii():
            both = zip(stems, self.plain_stems(scored), strict=True)
            stems = stems + [plain for stem, plain in both if stem and plain != stem]
        return [*filter(None, stems)]


def is_shouted(text: str) -> bool:
    return text.isupper() and len(text.split(maxsplit=2)) > 2


def _unaccented(words: list[str]) -> list[str]:
    joined = "\n".join(words)
    return words if joined.isascii() else unaccented(joined).split("\n")
