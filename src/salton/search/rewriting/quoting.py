"""Finds what a free text query has in quotes. A quote that is never closed is punctuation."""

import regex

from salton.analysis.analyzer import Analyzer

# A mark after a letter or a digit is an inch, a possessive or a Hebrew abbreviation.
_OPENS = r"(?<![\p{Latin}\p{N}\p{Hebrew}])"
QUOTED = regex.compile(rf'(?:{_OPENS}["“”„«»]|[「『])([^"“”„«»「」『』]+)["“”«»」』]')
# Single quotes and backticks make no phrase, but their words are meant as they are typed.
VERBATIM = regex.compile(rf"{QUOTED.pattern}|{_OPENS}['‘`][^'‘’`]+['’`](?!\w)")
_MAX_PHRASES = 32
_MAX_UNQUOTED = 64  # With more words outside quotes, a query is a passage that happens to quote.


def phrases_in(text: str, analyzer: Analyzer) -> tuple[tuple[str, ...], ...]:
    quoted = QUOTED.findall(text)
    if not quoted or len(QUOTED.sub(" ", text).split()) > _MAX_UNQUOTED:
        return ()
    phrases = dict.fromkeys(tuple(analyzer.words(own)) for own in quoted)
    return tuple(filter(None, phrases))[:_MAX_PHRASES]
