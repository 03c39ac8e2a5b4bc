"""Cuts hits into sentences, and scores each by the text around it."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.runtime.budget import spend
from salton.types.documents import Document

_END = re.compile(r"""[.!?।؟]["')\]”’]* +|[。！？]["')\]”’」]*|\n\s*\n|\n""")
# A shorter sentence joins the next, a longer one is cut, and a text this short stays whole.
_MIN_CHARACTERS, _MAX_CHARACTERS = 40, 400
_NEIGHBOURS = 24
_MAX_TERMS = 100
_SATURATION, _RARITY_POWER = 0.6, 1.5
# These weigh the other evidence against the terms', each in standard deviations.
_MEANING, _SEARCH = 1.0, 0.5


class Source(NamedTuple):
    """A hit, with what is known of its parts."""

    document: Document
    score: float
    span: tuple[int, int]  # of its text, to be read
    passage_spans: Array
    cosines: Array  # of the query and each stored passage; empty in a keyword mode


class Sentence(NamedTuple):
    source: int
    start: int
    end: int


def sentence_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """They cover the span without a gap. An empty text has one, which stands for its title."""
    first = start
    is_short = end - start <= _MAX_CHARACTERS
    for stop in (*(() if is_short else (m.end() for m in _END.finditer(text, start, end))), end):
        while stop - first > _MAX_CHARACTERS:
            middle = first + _MAX_CHARACTERS // 2
            cut = text.rfind(" ", first + _MIN_CHARACTERS, middle) + 1 or middle
            yield first, cut
            first = cut
        if stop - first >= _MIN_CHARACTERS or (stop == end and (first < end or first == start)):
            yield first, stop
            first = stop


def scored_sentences(
    sources: list[Source], wanted_in: Callable[[str], list[str]], reach: float
) -> tuple[list[Sentence], Array]:
    """`wanted_in` gives a text's terms that the query has. `reach` is in characters."""
    sentences, found, cosines = [], [], []
    for number, (document, _, span, passage_spans, own_cosines) in enumerate(sources):
        spend()
        spans = list(sentence_spans(document.text, *span))
        sentences += [Sentence(number, *own) for own in spans]
        found += [wanted_in(document.text[start:end]) for start, end in spans]
        cosines.append(_cosines(np.mean(spans, axis=1), passage_spans, own_cosines))
    titles = [wanted_in(source.document.title) for source in sources]
    owners, starts, ends = np.array(sentences).T
    by_terms = _by_terms(found, titles, owners, (starts + ends) / (2 * reach))
    by_search = np.array([source.score for source in sources])[owners]
    return sentences, (
        _standardised(by_terms)
        + _MEANING * _standardised(np.concatenate(cosines))
        + _SEARCH * _standardised(by_search)
    )


def _by_terms(found: list[list[str]], titles: list[list[str]], owners: Array, at: Array) -> Array:
    """This is BM25 with positional counts (Lv and Zhai, 2009): a term counts for the sentences
    near it too, less by e for each unit of `at`. An answer often follows the question's words.
    """
    terms = sorted({term for own in (*found, *titles) for term in own})[:_MAX_TERMS]
    counts, in_titles = (_counts(each, terms) for each in (found, titles))
    near = counts + in_titles[owners].clip(0, 1) / 2
    for apart in range(1, min(_NEIGHBOURS, len(at))):
        is_same = owners[apart:] == owners[:-apart]
        weights = (is_same * np.exp(-np.abs(at[apart:] - at[:-apart])))[:, None]
        near[apart:] += weights * counts[:-apart]
        near[:-apart] += weights * counts[apart:]
    # The search has used the corpus's idf. What tells these sentences apart is their own.
    idf = np.log1p(len(at) / (np.count_nonzero(counts + in_titles[owners], axis=0) + 0.5))
    return np.asarray((near / (near + _SATURATION) * idf**_RARITY_POWER).sum(axis=1))


def _counts(found: list[list[str]], terms: list[str]) -> Array:
    columns, counts = {term: n for n, term in enumerate(terms)}, np.zeros((len(found), len(terms)))
    for row, own in enumerate(found):
        for term in filter(columns.__contains__, own):
            counts[row, columns[term]] += 1
    return counts


def _cosines(middles: Array, spans: Array, cosines: Array) -> Array:
    """Gives each sentence the mean of the stored passages that hold it, so nothing is embedded."""
    if not len(cosines):
        return np.zeros(len(middles))
    last = (spans[:, 0].searchsorted(middles, "right") - 1).clip(0)
    first = spans[:, 1].searchsorted(middles).clip(None, last)
    return np.asarray((cosines[first] + cosines[last]) / 2)


def _standardised(values: Array) -> Array:
    # Rounding keeps the last bits of equal values from being stretched into a preference.
    return np.asarray((values - values.mean()) / (values.std().round(9) or np.inf))
