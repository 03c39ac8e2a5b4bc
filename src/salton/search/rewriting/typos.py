"""Corrects a word that no document has, by a noisy channel over the documents' own words.

A candidate's score is how many documents have it, less the cost of the slip, plus how much more
often than by chance it occurs with the query's other words. All are logarithms.
"""

import math
from functools import partial
from typing import NamedTuple

from salton.kernels.arrays import Array
from salton.kernels.sorted_sets import NOTHING, keep
from salton.lexical.edits import MAX_WORD_BYTES, near_keys
from salton.lexical.unions import Expansion
from salton.search.rewriting.corpus import Corpus

_MIN_LETTERS, _MIN_PREFIX, _MIN_STEM, _TWO_EDITS = 3, 4, 6, 8
_COUNTED = 64  # A word's documents are counted up to this, and a commoner one's by its term.
_MAX_CANDIDATES = 8
_MAX_CONTEXT = 4
_SMOOTHING = 3.0
# These are the costs of each kind of slip.
_DOUBLING, _SWAP, _OMISSION, _NEAR_LETTER, _OTHER_LETTER, _TWO_SLIPS = 0.0, 0.3, 0.5, 2.0, 3.0, 6.0
_IN_FIRST_LETTER, _OF_A_PREFIX = 1.5, 1.0
_KEY_PLACES = {
    key: (row, column + row / 2)
    for row, keys in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm"))
    for column, key in enumerate(keys)
}
_VOWELS = frozenset("aeiouy")


class Correction(NamedTuple):
    word: str
    documents: int
    cost: float
    example: int = -1  # a document that has it, unless it is only the start of some words
    association: float = 0.0  # with the query's other words
    support: float = 0.0  # the share of those that some document has together with it

    @property
    def score(self) -> float:
        return math.log(self.documents) - self.cost + self.association


def best_correction(
    corpus: Corpus, word: str, context: list[str], is_prefix: bool
) -> Correction | None:
    """`context` has the query's terms that some document has."""
    if (
        len(word) < (_MIN_PREFIX if is_prefix else _MIN_LETTERS)
        or len(word.encode()) > MAX_WORD_BYTES
    ):
        return None
    found = _words_near(corpus, word, 1)
    if is_prefix:
        found += _prefixes_near(corpus, word, {own.word for own in found})
    # The documents may have "printer" and not "printers".
    if not found and (stem := corpus.analyzer.stems([word])[0]) != word and len(stem) >= _MIN_STEM:
        found = _words_near(corpus, stem, 1)
    if not found and len(word) >= _TWO_EDITS:
        found = _words_near(corpus, word, 2)
    found = sorted(found, key=lambda own: (-own.score, own.word))[:_MAX_CANDIDATES]
    if found and context:
        rarest = sorted(set(zip(corpus.lexicon.frequencies(context), context, strict=True)))
        others = [corpus.with_term(term) for _, term in rarest[:_MAX_CONTEXT]]
        found = [_in_context(corpus, own, others) for own in found]
    return max(found, key=lambda own: own.score, default=None)


def _near(corpus: Corpus, word: str, edits: int, is_prefix: bool) -> set[str]:
    search = partial(near_keys, corpus.lexicon.collection, word, edits, is_prefix)
    return corpus.lexicon.remembered(("near", word, edits, is_prefix), search)


def _words_near(corpus: Corpus, word: str, edits: int) -> list[Correction]:
    near = [key for key in _near(corpus, word, edits, False) if len(key) > 1]
    found = []
    for key, count, example in zip(near, *corpus.word_counts(near, _COUNTED), strict=True):
        if count == _COUNTED or (count and corpus.is_narrowed):
            count = _frequency(corpus, key, count)
        if count:
            found.append(Correction(key, count, _cost(word, key), example))
    return found


def _frequency(corpus: Corpus, word: str, counted: int) -> int:
    """Returns how many of the documents have a word's term, in a field that is searched."""
    if not (terms := corpus.analyzer.terms_of_word(word)):
        return corpus.scorers.snapshot.count if counted == _COUNTED else counted
    df = (
        len(corpus.with_term(terms[0]))
        if corpus.is_narrowed
        else corpus.lexicon.frequencies(terms)[0]
    )
    return df if counted == _COUNTED else min(df, counted)


def _prefixes_near(corpus: Corpus, word: str, words: set[str]) -> list[Correction]:
    near = _near(corpus, word, 1, True) - words
    # Where the last letter is wrong, the letters before it find all that any other would.
    starts = (key for key in near if not key.startswith(word[:-1]) or len(key) != len(word))
    counted = ((key, len(_documents(corpus, key, True))) for key in starts)
    return [Correction(key, n, _cost(word, key) + _OF_A_PREFIX) for key, n in counted if n]


def _documents(corpus: Corpus, word: str, is_prefix: bool) -> Array:
    if is_prefix:
        return corpus.passing(corpus.union(Expansion(f"{word}*", prefix=word)).docs)
    terms = corpus.analyzer.terms_of_word(word)
    return corpus.with_term(terms[0]) if terms else NOTHING


def _in_context(corpus: Corpus, candidate: Correction, others: list[Array]) -> Correction:
    """Adds up the smoothed pointwise mutual information with each other term."""
    docs = _documents(corpus, candidate.word, candidate.example < 0)
    if not len(docs):  # A stop word goes with anything, and so proves nothing.
        return candidate
    association = support = 0.0
    for other in filter(len, others):
        shared = len(keep(docs, other) if len(docs) < len(other) else keep(other, docs))
        chance = len(other) / corpus.scorers.snapshot.count
        association += math.log((shared / chance + _SMOOTHING) / (len(docs) + _SMOOTHING))
        support += (shared > 0) / len(others)
    return candidate._replace(association=association, support=support)


def _cost(typed: str, meant: str) -> float:
    start = _shared(typed, meant)
    end = _shared(typed[start:][::-1], meant[start:][::-1])
    wrong, right = typed[start : len(typed) - end], meant[start : len(meant) - end]
    around = typed[max(0, start - 1) : start] + typed[len(typed) - end :][:1]
    if len(wrong) == 2 and wrong == right[::-1]:
        cost = _SWAP
    elif len(wrong) > 1 or len(right) > 1:
        cost = _TWO_SLIPS
    elif len(wrong + right) == 1 and wrong + right in around:
        cost = _DOUBLING
    elif not wrong:
        cost = _OMISSION
    else:
        is_near = any(_are_near(wrong, letter) for letter in right or around)
        cost = _NEAR_LETTER if is_near or {wrong, right} <= _VOWELS else _OTHER_LETTER
    return cost + _IN_FIRST_LETTER * (start == 0)


def _shared(a: str, b: str) -> int:
    """Returns how many letters two words start with alike."""
    pairs = enumerate(zip(a, b, strict=False))
    return next((at for at, (own, other) in pairs if own != other), min(len(a), len(b)))


def _are_near(a: str, b: str) -> bool:
    """Tells whether two letters are neighbours on a QWERTY keyboard."""
    return a in _KEY_PLACES and b in _KEY_PLACES and math.dist(_KEY_PLACES[a], _KEY_PLACES[b]) < 1.2
