"""The commonest searches, without the stages that would do nothing in them.

Those stages take as long as the kernel does on a short query. A lane calls the same kernels, and
gives None for a query that it leaves to the full search.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from salton.arrays import Array
from salton.hits import Page
from salton.ranking.contents import Contents, Readers
from salton.ranking.phrases import Phrases
from salton.ranking.shard import Shard
from salton.ranking.top import ids_of
from salton.request import MOST_QUERY_CHARACTERS, VECTOR_MODES, SearchRequest
from salton.results import NO_BOOLEAN_MATCH, Results
from salton.store.snapshot import EVERYTHING

Lane = Callable[[str], Results | None]

_WORD = "(?!(?:AND|OR|NOT)(?: |$))[A-Za-z0-9]+"
_ALL_OF = re.compile(f"{_WORD}(?: (?:AND )?{_WORD})*")
_PHRASE = re.compile('"[A-Za-z0-9]+(?: [A-Za-z0-9]+)*"')
_PLAIN = SearchRequest()


def lane_for(shard: Shard, readers: Readers, mode: str, request: SearchRequest) -> Lane | None:
    snapshot, analyzer, ids = shard.snapshot, shard.analyzer, shard.ids
    is_plain = replace(request, mode=None, k=_PLAIN.k, k1=_PLAIN.k1, b=_PLAIN.b) == _PLAIN
    has_stages = snapshot.learned or snapshot.has_sections or mode in VECTOR_MODES
    if has_stages or not (is_plain and shard.is_local and snapshot.count):
        return None
    lexical, k = shard.lexical(mode, request), min(request.k, snapshot.count)

    def results(text: str, docs: Array, scores: Array) -> Results:
        page = Page(text, docs, Contents(snapshot, docs, analyzer, readers))
        return Results(text, mode, mode, ids_of(ids, docs) if len(docs) else [], scores, page)

    def by_terms(text: str) -> Results | None:
        if len(text) > MOST_QUERY_CHARACTERS:
            return None
        docs, scores, _ = lexical.top([analyzer.terms(text)], k, EVERYTHING)
        return results(text, docs, scores) if len(docs) else None

    def boolean(text: str) -> Results | None:
        if len(text) > MOST_QUERY_CHARACTERS:
            return None
        if _PHRASE.fullmatch(text):
            terms, matches = (
                analyzer.terms(text[1:-1]),
                phrases.documents(text[1:-1].lower().split()),
            )
        elif _ALL_OF.fullmatch(text):
            words = text.replace(" AND ", " ")
            if len(terms := analyzer.terms(words)) != words.count(" ") + 1:
                return None  # a stop word, which is matched by its positions
            matches = None
        else:
            return None
        docs, scores, total = lexical.best_among(terms, matches, k)
        found = results(text, docs, scores)
        found.total, found.reason = total, None if total else NO_BOOLEAN_MATCH
        return found

    phrases: Phrases = shard.phrases
    return boolean if mode == "boolean" else by_terms
