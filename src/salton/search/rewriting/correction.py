"""Decides which words of a query are slips, and puts their corrections in its text."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from operator import mul
from typing import NamedTuple

import regex

from salton.analysis.analyzer import is_shouted
from salton.runtime.budget import spend
from salton.search.rewriting.completion import completions, prefix_expansion
from salton.search.rewriting.corpus import WORD, Corpus, like, without_last_word
from salton.search.rewriting.query import MAX_CHARACTERS
from salton.search.rewriting.quoting import VERBATIM
from salton.search.rewriting.spellings import compounds, joins, numbered, splits, stems_of
from salton.search.rewriting.typos import Correction, best_correction

_MAX_SLIPS = 32
_MAX_ACRONYM = 6
# A run with any of these is a number, an identifier, an address, a path, a flag or a prefix.
_CODE = regex.compile(
    r"[\p{N}_@*=\\#+$]|\w[.:]+\w|\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}|^[./]|^--|/.*/|\w\("
)
_RUN = regex.compile(r"\S+")
# A word that documents write as two is corrected only to one that is this many times as common.
_OVER_A_SPLIT = 10


class Corrected(NamedTuple):
    text: str
    confidence: float
    unfinished: str  # the start of the last word, if that may go on


class _Evidence(NamedTuple):
    intercept: float
    letters: float
    cost: float
    documents: float
    corpus: float
    support: float
    association: float
    is_stop_word: float
    unknown_share: float  # of the query's terms, where it has several that no document has
    is_real: float  # The model has a token for it.


# These are logistic regressions of made-up slips against right words from other collections.
_WITHOUT_A_MODEL = _Evidence(2.3, 0.64, -0.94, 0.76, -0.66, 1.2, 0.19, -1.7, -2.4, 0)
_WITH_A_MODEL = _Evidence(4.6, 0.33, -0.84, 0.64, -0.61, 1.1, 0.14, -1.2, -1.3, -4.2)
_MIN_CHANCE, _SURE = 0.35, 0.8


class _Slip(NamedTuple):
    start: int
    end: int
    word: str
    is_prefix: bool


def corrected(
    corpus: Corpus, text: str, unfinished: str, is_word: Callable[[str], bool] | None = None
) -> Corrected | None:
    """`is_word` tells whether a model knows a word, which is then less likely to be a slip."""
    if len(text) > MAX_CHARACTERS:
        return None
    terms = corpus.analyzer.query_terms(without_last_word(text) if unfinished else text)
    df = corpus.lexicon.frequencies(terms)
    if all(df) and (not unfinished or corpus.has(prefix_expansion(corpus, unfinished))):
        return None
    if not (slips := [*islice(_slips(corpus, text, bool(unfinished)), _MAX_SLIPS)]):
        return None
    context = [term for term, count in zip(terms, df, strict=True) if count]
    done, end, confidence = "", 0, 1.0
    left, unknown_share = len(slips), len(slips) / (len(slips) + len(context)) * (len(slips) > 1)
    for slip in slips:
        spend()
        best = best_correction(corpus, slip.word, context, slip.is_prefix)
        if best is None or _is_joined(corpus, slip.word, best):
            continue
        is_real = is_word(slip.word) if is_word else None
        if (chance := _chance(corpus, slip.word, best, unknown_share, is_real)) < _MIN_CHANCE:
            continue
        left -= 1
        before = done + text[end : slip.start]
        if best.example >= 0:
            word = corpus.as_written(best.word, best.example)
        else:
            word = (completions(corpus, before, best.word, 1) or [best.word])[0]
        done, end = before + like(text[slip.start : slip.end], word), slip.end
        context += corpus.analyzer.terms_of_word(word)[:1]
        confidence = min(confidence, chance)
        unfinished = best.word if slip.is_prefix else unfinished
    # A query that is still mostly unknown is about something else, and a near word may be chance.
    is_about_the_index = done and (left <= len(context) or confidence >= _SURE)
    return Corrected(done + text[end:], confidence, unfinished) if is_about_the_index else None


def _slips(corpus: Corpus, text: str, is_unfinished: bool) -> Iterator[_Slip]:
    """Yields the plain words that no live document has in any form."""
    analyzer, lexicon, shouts = corpus.analyzer, corpus.lexicon, is_shouted(text)
    unquoted = VERBATIM.sub(lambda quote: " " * len(quote[0]), text)
    every = analyzer.words(text)
    joined = {t for own in joins(corpus, every, stems_of(corpus, every)) for t in own.replaces}
    for run in _RUN.finditer(unquoted):
        terms = analyzer.terms_of_piece(run[0])
        is_field = corpus.request.mode == "boolean" and run[0].endswith(":")
        if all(lexicon.frequencies(terms)) or is_field or _CODE.search(run[0]):
            continue
        parts = list(WORD.finditer(unquoted, *run.span()))
        solid = analyzer.terms_of_word("".join(part[0] for part in parts))
        if len(parts) > 1 and any(lexicon.frequencies(solid)):
            continue
        for part in parts:
            typed, words = part[0], analyzer.words_of_piece(part[0])
            is_acronym = typed.isupper() and not shouts and len(typed) <= _MAX_ACRONYM
            if len(words) != 1 or is_acronym or not (own := analyzer.terms_of_word(typed)):
                continue
            is_prefix = is_unfinished and part.end() == len(text)
            is_known = any(lexicon.frequencies(own)) or own[0] in joined
            if not is_known and not _occurs(corpus, words[0], own[0], is_prefix):
                yield _Slip(*part.span(), words[0], is_prefix)


def _occurs(corpus: Corpus, word: str, stem: str, is_prefix: bool) -> bool:
    """A word without a term may be a stop word without its accents, or a part of longer words."""
    if is_prefix and corpus.has(prefix_expansion(corpus, word)):
        return True
    if is_prefix and any(stop.startswith(word) for stop in corpus.analyzer.unscored):
        return True
    if corpus.lexicon.word_counts([word]).documents[0] or corpus.scorers.has_synonyms(word):
        return True
    longer = *compounds(corpus, word, stem), *numbered(corpus, word, stem)
    return any(map(corpus.has, longer))


def _is_joined(corpus: Corpus, word: str, correction: Correction) -> bool:
    """Tells whether a word is more likely two of the documents' words than a slip."""
    (mask,) = corpus.lexicon.splits([word], [word])
    for words, _ in splits(corpus, word, mask):
        stop_words = sum(own in corpus.analyzer.unscored or len(own) == 1 for own in words)
        odds = (_OVER_A_SPLIT, 1, math.inf)[stop_words]
        if len(corpus.with_phrase(words)) * odds >= correction.documents:
            return True
    return False


def _chance(
    corpus: Corpus, word: str, best: Correction, unknown_share: float, is_real: bool | None
) -> float:
    """Returns the chance that a word is a slip, and not a right one that the index lacks."""
    evidence = _Evidence(
        intercept=1,
        letters=min(len(word), 10),
        cost=best.cost,
        documents=math.log(best.documents),
        corpus=math.log(min(max(corpus.scorers.snapshot.count, 200), 5000)),
        support=best.support,
        association=min(max(best.association, -3), 6),
        is_stop_word=best.word in corpus.analyzer.unscored,
        unknown_share=unknown_share,
        is_real=bool(is_real),
    )
    log_odds = sum(map(mul, evidence, _WITHOUT_A_MODEL if is_real is None else _WITH_A_MODEL))
    return 1 / (1 + math.exp(-log_odds))
