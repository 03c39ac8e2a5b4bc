"""Rewrites each text as far as its request allows: corrections, completion, spellings, synonyms."""

from collections.abc import Callable, Iterator

import regex

from salton.lexical.unions import Expansion, Phrase
from salton.search.rewriting.completion import completions, prefix_expansion
from salton.search.rewriting.corpus import Corpus, like, without_last_word
from salton.search.rewriting.correction import MAX_CHARACTERS, QUOTED, corrected
from salton.search.rewriting.query import Query
from salton.search.rewriting.spellings import COMMON, MAX_WORDS, other_spellings
from salton.search.scorers import Scorers
from salton.types.request import SearchRequest

_EXPANDING = ("bm25", "hybrid")  # The other modes can take further words only as text.
_MAX_PHRASES = 32
_MAX_UNQUOTED = 64  # With more words outside quotes, a query is a passage that happens to quote.
_MAX_NAMING = 8  # A longer query has words enough, and may have lost its full stops.
_STOP_WORD, _NAMED = 0.1, 0.5  # A stop word is weak evidence, and calibration should see that.
# This matches a capitalised word inside a sentence, such as the name in "a note from Will".
_NAME = regex.compile(r"(?<=\w )\p{Lu}\p{Ll}{2,}\b")


class Rewriter:
    def __init__(
        self,
        scorers: Scorers,
        mode: str,
        request: SearchRequest,
        is_word: Callable[[str], bool] | None = None,
    ) -> None:
        """`is_word` tells whether the model knows a word."""
        self._scorers, self._mode, self._request, self._is_word = scorers, mode, request, is_word
        self._corpus = Corpus(scorers, request)

    def rewrite(self, text: str) -> Query:
        request, corpus, mode = self._request, self._corpus, self._mode
        unfinished, confidence = self._unfinished(text) if request.prefix else "", None
        if request.does("typos") and (fixed := corrected(corpus, text, unfinished, self._is_word)):
            text, confidence, unfinished = (
                fixed.text,
                fixed.confidence,
                fixed.unfinished,
            )
        if mode == "boolean":
            return Query(text, [], unfinished=unfinished, confidence=confidence)
        phrases = self._phrases(text) if request.does("quotes") else ()
        if mode in _EXPANDING:
            finished = without_last_word(text) if unfinished else text
            terms = corpus.analyzer.query_terms(finished)
            expansions = tuple(self._expansions(text, finished, terms, unfinished))
        else:
            terms, expansions = corpus.analyzer.query_terms(self._as_text(text, unfinished)), ()
        return Query(text, terms, expansions, phrases, unfinished, confidence)

    def for_models(self, query: Query) -> str:
        """Returns the text that a model reads, with the likeliest end for an unfinished word."""
        return self._as_text(query.text, query.unfinished)

    def suggestions(self, text: str, k: int) -> list[str]:
        unfinished = self._unfinished(text)
        if self._request.does("typos") and (fixed := corrected(self._corpus, text, unfinished)):
            if not unfinished:
                return [fixed.text.strip()]
            text, unfinished = fixed.text, fixed.unfinished
        return self._completed(text, unfinished, k) if unfinished else []

    def _unfinished(self, text: str) -> str:
        last = text[len(without_last_word(text)) :] if len(text) <= MAX_CHARACTERS else ""
        words = self._corpus.analyzer.words_of_piece(last)
        return words[0] if len(words) == 1 else ""

    def _completed(self, text: str, unfinished: str, k: int) -> list[str]:
        before = without_last_word(text)
        typed = text[len(before) :]
        words = completions(self._corpus, before, unfinished, k)
        kept = (
            typed + w[len(typed) :]
            if not typed.isupper() and w.startswith(typed.lower())
            else like(typed, w)
            for w in words
        )
        return [before + word for word in kept]

    def _as_text(self, text: str, unfinished: str) -> str:
        if unfinished and unfinished not in self._corpus.analyzer.unscored:
            text = (self._completed(text, unfinished, 1) or [text])[0]
        if self._mode not in _EXPANDING and self._has_synonyms(text):
            matches = self._scorers.thesaurus.matches(text)
            text = " ".join([text, *(other for match in matches for other in match.others)])
        return text

    def _has_synonyms(self, text: str) -> bool:
        is_wanted = self._scorers.snapshot.synonyms and self._request.does("synonyms")
        return bool(is_wanted) and len(text) <= MAX_CHARACTERS

    def _phrases(self, text: str) -> tuple[tuple[str, ...], ...]:
        quoted = QUOTED.findall(text) if len(text) <= MAX_CHARACTERS else ()
        if quoted and len(QUOTED.sub(" ", text).split()) > _MAX_UNQUOTED:
            return ()
        phrases = dict.fromkeys(tuple(self._corpus.analyzer.words(own)) for own in quoted)
        return tuple(filter(None, phrases))[:_MAX_PHRASES] if quoted else ()

    def _expansions(
        self, text: str, finished: str, terms: list[str], unfinished: str
    ) -> Iterator[Expansion]:
        corpus = self._corpus
        if unfinished:
            yield prefix_expansion(corpus, unfinished)
        if len(text) > MAX_CHARACTERS:
            return
        if self._has_synonyms(text):
            thesaurus = self._scorers.thesaurus
            yield from map(thesaurus.expansion, thesaurus.matches(QUOTED.sub(" . ", text)))
        if self._request.is_free_text or not self._scorers.lexicon.has_common(terms, COMMON):
            words = corpus.analyzer.words(finished)
            yield from other_spellings(corpus, words)
            for word in self._stop_words(text, words, terms, unfinished):
                yield Expansion(
                    word, phrases=(Phrase((word,)),), boost=_NAMED if terms else _STOP_WORD
                )

    def _stop_words(
        self, text: str, words: list[str], terms: list[str], unfinished: str
    ) -> list[str]:
        """Returns those to search for: all, if the query has no other word; or else any name."""
        analyzer, lexicon = self._corpus.analyzer, self._corpus.lexicon
        if unfinished and unfinished not in analyzer.unscored:
            return []
        if analyzer.unscored.issuperset(words) and not any(lexicon.frequencies(terms)):
            # The positions of a stop word are slow to read, and a prefix mostly finds enough.
            if unfinished and not len(
                self._corpus.union(prefix_expansion(self._corpus, unfinished)).docs
            ):
                words = [*words, unfinished]
            return list(dict.fromkeys(words))[:MAX_WORDS]
        if analyzer.acronyms.isdisjoint(words):
            return []
        names = [name.lower() for name in _NAME.findall(text) if name.lower() in analyzer.acronyms]
        return names if len(names) == 1 and len(words) <= _MAX_NAMING and not text.istitle() else []
