"""The one path from text to terms, for documents and queries alike.

A text has *words*, whose positions phrases match, and *terms*, which are scored. The terms are
the stems of the words that are not stop words, and the *forms* that span several words: whole
identifiers, and pairs of characters in scripts that are written without spaces.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain, pairwise

import regex
import Stemmer

from salton.errors import InputError, suggest
from salton.text.folding import fold

_CJK_LETTER = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー〆]&&[\p{L}\p{N}]]"
_SOUTHEAST_ASIAN_LETTER = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_CJK_LETTER}--{_SOUTHEAST_ASIAN_LETTER}]"
_NAME = rf"[{_LETTER}_][{_LETTER}\p{{M}}_]*+"
_SIGNS = ("++", "#")
_TOKEN = regex.compile(
    rf"(?V1)({_NAME}(?:(?:[.-]|::){_NAME})*+)((?<=[a-z])(?:\+\+|#(?!{_LETTER})))?"
    rf"|({_CJK_LETTER}+)|((?:{_SOUTHEAST_ASIAN_LETTER}\p{{M}}*)+)"
)
_CLUSTER = regex.compile(r"\P{M}\p{M}*")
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


def split(text: str) -> tuple[list[str], list[str]]:
    """The forms and the words of a text."""
    forms: list[str] = []
    words: list[str] = []
    for name, sign, cjk, southeast_asian in _TOKEN.findall(fold(text)):
        if name.isalnum() and not sign:
            words.append(name)
        elif name:
            _split_identifier(name, sign, forms, words)
        else:
            letters = _CLUSTER.findall(cjk or southeast_asian)
            if southeast_asian and len(letters) > 2:
                forms.append(southeast_asian)
            forms += map("".join, pairwise(letters))
            words += letters
    return forms, words


def _split_identifier(name: str, sign: str, forms: list[str], words: list[str]) -> None:
    members = name.replace("::", ".").split(".")
    parts = " ".join(members).replace("_", " ").replace("-", " ").split()
    if not parts:
        return
    if sign or parts[0] != name:
        forms.append(name + sign)
    if len(members) > 1:  # ERR_CONN_RESET stays findable in errors.ERR_CONN_RESET
        forms += [member for member in members if "_" in member or "-" in member]
    words += parts
    if sign:
        if len(parts) > 1:  # and C++ in Objective-C++
            forms.append(parts[-1] + sign)
        words.append(sign)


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
        self._unscored = frozenset((*analysis.stop_words, *_SIGNS))
        self._thread = threading.local()
        self._terms_of_piece = _Remembered(self._analyze_piece).__getitem__

    def terms(self, text: str) -> list[str]:
        # No rule looks across white space, so each piece is analysed once.
        return list(chain.from_iterable(map(self._terms_of_piece, text.split())))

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
