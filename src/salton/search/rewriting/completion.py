"""Completes an unfinished word from the documents' own words."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import regex

from salton.analysis.folding import unaccented
from salton.kernels.arrays import Array, read_only
from salton.kernels.sorted_sets import keep
from salton.lexical.edits import MAX_WORD_BYTES
from salton.lexical.unions import Expansion
from salton.runtime.budget import spend
from salton.search.retrievers import mask_of
from salton.search.rewriting.corpus import WORD, Corpus, without_last_word

# Stemming takes no more than this from a word, or from a short one.
_SUFFIX_BYTES, _SHORT_SUFFIX_BYTES = 6, 3
_FIRST_BATCH = 32
_MAX_CONTEXT_TERMS = 8
# Matched backwards from the end of a text, this finds words that a mark joins to the next one.
_JOINED = regex.compile(rf"(?r)(?:{WORD.pattern}[-_.'’&/]){{1,8}}")
_EVERY = 1 << 40


def prefix_expansions(corpus: Corpus, text: str, prefix: str) -> Iterator[Expansion]:
    """Yields what a text's unfinished word may be: the end of a longer name, and a word."""
    analyzer, before = corpus.analyzer, without_last_word(text)
    if run := _JOINED.match(before):
        name = text[run.start() :]
        starts = "".join(analyzer.words(name)), unaccented(analyzer.prepared(name).lower())
        wholes = (prefix_expansion(corpus, start) for start in starts)
        yield from islice(filter(corpus.has, wholes), 1)
        # The t of "doesn't" or of "x-t" is not the start of any word that the user could mean.
        if len(prefix) < 2 + (before[-1] in "'’"):
            return
    own, typed = prefix_expansion(corpus, prefix), text[len(before) :]
    yield own if typed.isascii() else own._replace(whole=tuple(analyzer.terms_of_word(typed)))


def prefix_expansion(corpus: Corpus, prefix: str) -> Expansion:
    """Matches the terms with a prefix, and the stems of words with it: "run" for "runn"."""
    return corpus.lexicon.remembered(("prefix", prefix), partial(_prefix_expansion, corpus, prefix))


def _prefix_expansion(corpus: Corpus, prefix: str) -> Expansion:
    analyzer, lexicon, size = corpus.analyzer, corpus.lexicon, len(prefix.encode())
    if len(prefix) < 3:
        return Expansion(f"{prefix}*", prefix=prefix)
    suffix = _SHORT_SUFFIX_BYTES if len(prefix) < 5 else _SUFFIX_BYTES
    words = list(lexicon.words_with_prefix(prefix, size + suffix * size // len(prefix)))
    stems = zip(words, analyzer.stems(words), strict=True)
    shorter = {word: stem for word, stem in stems if stem and not stem.startswith(prefix)}
    counts = lexicon.word_counts(list(shorter)).documents if shorter else ()
    terms = {stem for stem, count in zip(shorter.values(), counts, strict=True) if count}
    whole = tuple(analyzer.terms_of_word(prefix))
    return Expansion(f"{prefix}*", tuple(sorted(terms)), prefix=prefix, whole=whole)


def completions(corpus: Corpus, before: str, prefix: str, k: int) -> list[str]:
    """Returns the k best words with a prefix, given the text before it. None is a stop word."""
    stored = corpus.lexicon.words_with_prefix(prefix, MAX_WORD_BYTES)
    words = sorted(stored.keys() - corpus.analyzer.unscored, key=lambda word: -stored[word])
    found: dict[str, int] = {}
    for allowed in _contexts(corpus, before, prefix) if words else ():
        left = [word for word in words if word not in found]
        found |= _commonest(corpus, left, stored, allowed, k - len(found))
        if len(found) == k:
            break
    if _JOINED.match(before):  # Inside a name, only a word that goes on with it will do.
        name = corpus.analyzer.words(before.split()[-1])
        found = {word: doc for word, doc in found.items() if len(corpus.with_phrase([*name, word]))}
    written = (corpus.as_written(word, doc) for word, doc in found.items())
    return [word for word in written if word not in corpus.analyzer.unscored]


def _contexts(corpus: Corpus, before: str, prefix: str) -> Iterator[Array]:
    """Yields masks of ever more documents: those with the phrase, those with its terms, and all."""
    snapshot, analyzer = corpus.scorers.snapshot, corpus.analyzer
    words, terms = analyzer.words(before), analyzer.query_terms(before)[-_MAX_CONTEXT_TERMS:]
    terms = [term for term, df in zip(terms, corpus.lexicon.frequencies(terms), strict=True) if df]
    if terms and len(docs := corpus.with_terms(terms)):
        if len(following := keep(docs, corpus.with_phrase([*words[-1:], prefix], True))):
            yield read_only(mask_of(snapshot, following))
        yield read_only(mask_of(snapshot, docs))
    yield corpus.allowed


def _commonest(
    corpus: Corpus, words: list[str], stored: dict[str, int], allowed: Array, k: int
) -> dict[str, int]:
    """Returns the k words that most allowed documents have, each with one of those documents.

    The words come in falling order of their stored occurrences, which bound those counts.
    """
    best: list[tuple[int, str, int]] = []
    start, size = 0, max(k, _FIRST_BATCH)
    while start < len(words) and (len(best) < k or stored[words[start]] >= -best[-1][0]):
        spend()
        batch = words[start : start + size]
        counts, examples = corpus.lexicon.word_counts(batch, allowed, _EVERY)
        counted = zip(counts, batch, examples, strict=True)
        best = sorted(best + [(-count, word, doc) for count, word, doc in counted if count])[:k]
        start, size = start + size, 2 * size
    return {word: doc for _, word, doc in best}
