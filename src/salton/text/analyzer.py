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

from salton.errors import InputError, suggest
from salton.text.folding import fold
from salton.text.tokens import SIGNS, split

_MOST_REMEMBERED = 200_000
_LONGEST_REMEMBERED = 64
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
        listed = files("salton.text") / "stop_words" / f"{_STOP_WORDS_OF.get(name, name)}.txt"
        words = fold(listed.read_text("utf-8")).split() if listed.is_file() else []
        return cls(name, tuple(sorted(set(words))), Stemmer.version())


class _Remembered(dict[str, list[str]]):
    def __init__(self, compute: Callable[[str], list[str]]) -> None:
        self._compute = compute

    def __missing__(self, piece: str) -> list[str]:
        terms = self._compute(piece)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(piece) <= _LONGEST_REMEMBERED:
            self[piece] = terms
        return terms


class Analyzer:
    def __init__(self, analysis: Analysis) -> None:
        self._language = analysis.language
        self._unscored = frozenset((*analysis.stop_words, *SIGNS))
        self._thread = threading.local()
        self.terms_of_piece = _Remembered(self._analyze_piece).__getitem__

    def terms(self, text: str) -> list[str]:
        # No rule looks across white space, so each piece is analysed once.
        return reduce(iadd, map(self.terms_of_piece, text.split()), [])

    def stems(self, words: list[str]) -> list[str]:
        """The term of each word, or "" for one that is not scored."""
        unscored = self._unscored
        kept = ["" if word in unscored else word for word in words]
        if self._language == "none":
            return kept
        if not hasattr(self._thread, "stemmer"):  # a stemmer holds state
            self._thread.stemmer = Stemmer.Stemmer(self._language, 0)
        stems: list[str] = self._thread.stemmer.stemWords(kept)
        return stems

    def _analyze_piece(self, piece: str) -> list[str]:
        forms, words = split(piece)
        return [*forms, *filter(None, self.stems(words))]
