"""The one path from text to terms, for documents and queries alike.

The terms are the forms that `tokens` finds, and the stems of its words that are not stop words.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from importlib.resources import files
from operator import iadd

import Stemmer

from salton.analysis.folding import fold
from salton.analysis.tokens import SIGNS, split
from salton.errors import InputError, suggest
from salton.runtime.cache import Cache

_TERM_BYTES = 80  # A short string and its place in a list take about this much.
_MAX_CACHED_LENGTH = 64
_STOP_WORDS_OF = {"porter": "english", "dutch_porter": "dutch"}


@dataclass(frozen=True)
class Analysis:
    """What an index stores of its analyser."""

    language: str
    stop_words: tuple[str, ...]
    snowball: str

    @classmethod
    def of(cls, language: str) -> "Analysis":
        known = ["none", *Stemmer.algorithms()]
        name = str(language).lower()
        if name not in known:
            raise InputError(f"unknown language {language!r}; {suggest(name, known)}")
        listed = files("salton.analysis") / "stop_words" / f"{_STOP_WORDS_OF.get(name, name)}.txt"
        words = fold(listed.read_text("utf-8")).split() if listed.is_file() else []
        return cls(name, tuple(sorted(set(words))), Stemmer.version())


class _PieceCache(Cache[str, list[str]]):
    def __init__(self, compute: Callable[[str], list[str]]) -> None:
        super().__init__(lambda terms: _TERM_BYTES * len(terms), compute)

    def keep(self, key: str, value: list[str]) -> list[str]:
        """A long piece is rarely met twice, and its size would not be counted."""
        return super().keep(key, value) if len(key) <= _MAX_CACHED_LENGTH else value


class Analyzer:
    def __init__(self, analysis: Analysis) -> None:
        self._language = analysis.language
        self._unscored = frozenset((*analysis.stop_words, *SIGNS))
        self._thread = threading.local()
        self.terms_of_piece = _PieceCache(self._analyze_piece).__getitem__
        self._words_of_piece = _PieceCache(lambda p: split(p)[1]).__getitem__
        self.terms_of_word = _PieceCache(self._terms_if_one_word).__getitem__

    def terms(self, text: str) -> list[str]:
        # No rule looks across white space, so each piece is analysed once.
        return reduce(iadd, map(self.terms_of_piece, text.split()), [])

    def words(self, text: str) -> list[str]:
        """Returns the unstemmed words that a phrase matches, stop words included."""
        return reduce(iadd, map(self._words_of_piece, text.split()), [])

    def _terms_if_one_word(self, piece: str) -> list[str]:
        return self.terms(piece) if len(self.words(piece)) == 1 else []

    def stems(self, words: list[str]) -> list[str]:
        """Returns the term of each word, or "" for one that is not scored."""
        unscored = self._unscored
        kept = ["" if word in unscored else word for word in words]
        if self._language == "none":
            return kept
        # A stemmer holds state, so each thread has its own.
        if not hasattr(self._thread, "stemmer"):
            self._thread.stemmer = Stemmer.Stemmer(self._language, 0)
        stems: list[str] = self._thread.stemmer.stemWords(kept)
        return stems

    def _analyze_piece(self, piece: str) -> list[str]:
        forms, words = split(piece)
        return [*forms, *filter(None, self.stems(words))]
