"""Rewrites each text as far as its request allows: corrections, completion, spellings, synonyms."""

from collections.abc import Callable

from salton.search.rewriting.completion import completions
from salton.search.rewriting.corpus import Corpus, like, without_last_word
from salton.search.rewriting.correction import corrected
from salton.search.rewriting.expansions import expansions_of
from salton.search.rewriting.query import MAX_CHARACTERS, Query
from salton.search.rewriting.quoting import phrases_in
from salton.search.scorers import Scorers
from salton.types.request import SearchRequest

_EXPANDING = ("bm25", "hybrid")  # The other modes can take further words only as text.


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
        if len(text) > MAX_CHARACTERS:
            return Query(text, [] if mode == "boolean" else corpus.analyzer.query_terms(text))
        unfinished, confidence = self._unfinished(text) if request.prefix else "", None
        if request.does("typos") and (fixed := corrected(corpus, text, unfinished, self._is_word)):
            text, confidence, unfinished = fixed
        if mode == "boolean":
            return Query(text, [], unfinished=unfinished, confidence=confidence)
        phrases = phrases_in(text, corpus.analyzer) if request.does("quotes") else ()
        if mode in _EXPANDING:
            terms = corpus.analyzer.query_terms(without_last_word(text) if unfinished else text)
            expansions = tuple(expansions_of(corpus, text, terms, unfinished))
        else:
            terms, expansions = corpus.analyzer.query_terms(self._as_text(text, unfinished)), ()
        return Query(text, terms, expansions, phrases, unfinished, confidence)

    def for_models(self, query: Query) -> str:
        """Returns the text that a model reads, with the likeliest end for an unfinished word."""
        return self._as_text(query.text, query.unfinished)

    def suggestions(self, text: str, k: int) -> list[str]:
        unfinished = self._unfinished(text) if len(text) <= MAX_CHARACTERS else ""
        if self._request.does("typos") and (fixed := corrected(self._corpus, text, unfinished)):
            if not unfinished:
                return [fixed.text.strip()]
            text, unfinished = fixed.text, fixed.unfinished
        return self._completed(text, unfinished, k) if unfinished else []

    def _unfinished(self, text: str) -> str:
        words = self._corpus.analyzer.words_of_piece(text[len(without_last_word(text)) :])
        return words[0] if len(words) == 1 else ""

    def _completed(self, text: str, unfinished: str, k: int) -> list[str]:
        before = without_last_word(text)
        words = completions(self._corpus, before, unfinished, k)
        return [before + like(text[len(before) :], word) for word in words]

    def _as_text(self, text: str, unfinished: str) -> str:
        if unfinished and unfinished not in self._corpus.analyzer.unscored:
            text = (self._completed(text, unfinished, 1) or [text])[0]
        has_synonyms = self._scorers.snapshot.synonyms and self._request.does("synonyms")
        if has_synonyms and self._mode not in _EXPANDING and len(text) <= MAX_CHARACTERS:
            matches = self._scorers.thesaurus.matches(text)
            text = " ".join([text, *(other for match in matches for other in match.others)])
        return text
