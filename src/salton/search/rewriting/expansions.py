"""Gathers what BM25 scores besides a query's own terms."""

from collections.abc import Iterator

import regex

from salton.lexical.unions import Expansion, Phrase
from salton.search.rewriting.accents import accented_forms
from salton.search.rewriting.completion import prefix_expansions
from salton.search.rewriting.corpus import Corpus
from salton.search.rewriting.quoting import QUOTED
from salton.search.rewriting.spellings import COMMON, MAX_WORDS, other_spellings

_MAX_NAMING = 8  # A longer query has words enough, and may have lost its full stops.
_STOP_WORD, _NAMED = 0.1, 0.5  # A stop word is weak evidence, and calibration should see that.
# This matches a capitalised word inside a sentence, such as the name in "a note from Will".
_NAME = regex.compile(r"(?<=\w )\p{Lu}\p{Ll}{2,}\b")


def expansions_of(corpus: Corpus, text: str, terms: list[str], unfinished: str) -> list[Expansion]:
    """Each has a document that passes the filter, so no explanation names another tenant's word.

    `terms` are those of the finished words.
    """
    scorers, request, others = corpus.scorers, corpus.request, list[Expansion]()
    prefixes = (
        [*filter(corpus.has, prefix_expansions(corpus, text, unfinished))] if unfinished else []
    )
    if scorers.snapshot.synonyms and request.does("synonyms"):
        matches = scorers.thesaurus.matches(QUOTED.sub(" . ", text))
        others += (scorers.thesaurus.expansion(match, corpus.inflections) for match in matches)
    if request.is_free_text or not corpus.lexicon.has_common(terms, COMMON):
        others += _spellings(corpus, text, terms, unfinished, prefixes)
    return [*prefixes, *filter(corpus.has, others)] if others else prefixes


def _spellings(
    corpus: Corpus, text: str, terms: list[str], unfinished: str, prefixes: list[Expansion]
) -> Iterator[Expansion]:
    if len(words := corpus.analyzer.words(text)) <= MAX_WORDS:
        # The start of many words is not likely to be a whole one in another spelling.
        is_begun = any(len(corpus.union(own).docs) >= COMMON for own in prefixes)
        yield from other_spellings(corpus, words, unfinished if is_begun else "")
        yield from accented_forms(corpus, text, words)
    # The positions of a stop word are slow to read, and a prefix finds enough without them.
    if not prefixes:
        yield from _stop_words(corpus, text, words, terms)


def _stop_words(
    corpus: Corpus, text: str, words: list[str], terms: list[str]
) -> Iterator[Expansion]:
    """Yields all, if the query has no other word; or else one that is written as a name."""
    stop_words = corpus.analyzer.plain_stop_words
    if stop_words.issuperset(words) and not any(corpus.lexicon.frequencies(terms)):
        for word in list(dict.fromkeys(words))[:MAX_WORDS]:
            yield Expansion(word, phrases=(Phrase((word,)),), boost=_STOP_WORD)
    elif len(words) <= _MAX_NAMING and not stop_words.isdisjoint(words) and not text.istitle():
        names = [
            name for name in map(str.lower, _NAME.findall(text)) if name in corpus.analyzer.acronyms
        ]
        if len(names) == 1:
            yield Expansion(
                names[0], phrases=(Phrase(tuple(corpus.analyzer.words(names[0]))),), boost=_NAMED
            )
