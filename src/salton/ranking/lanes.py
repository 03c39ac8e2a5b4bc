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
from salton.ranking.ids import ids_of
from salton.ranking.shard import Shard
from salton.request import MOST_QUERY_CHARACTERS, SearchRequest
from salton.results import NO_BOOLEAN_MATCH, Results
from salton.store.snapshot import EVERYTHING

# Of a text, and in dense mode its vector.
Lane = Callable[[str, Array | None], Results | None]

_WORD = "(?!(?:AND|OR|NOT)(?: |$))[A-Za-z0-9]+"
_ALL_OF = re.compile(f"{_WORD}(?: (?:AND )?{_WORD})*")
_PHRASE = re.compile('"[A-Za-z0-9]+(?: [A-Za-z0-9]+)*"')
_PLAIN = SearchRequest()


def lane_for(shard: Shard, readers: Readers, mode: str, request: SearchRequest) -> Lane | None:
    snapshot, analyzer, ids = shard.snapshot, shard.analyzer, shard.ids
    is_plain = replace(request, mode=None, k=_PLAIN.k, k1=_PLAIN.k1, b=_PLAIN.b) == _PLAIN
    has_stages = snapshot.learned or snapshot.has_sections or mode == "hybrid"
    if has_stages or not (is_plain and shard.is_local and snapshot.count):
        return None
    k = min(request.k, snapshot.count)

    def results(text: str, docs: Array, scores: Array) -> Results:
        page = Page(text, docs, Contents(snapshot, docs, analyzer, readers))
        return Results(text, mode, mode, ids_of(ids, docs), scores, page)

    def by_vector(text: str, vector: Array | None) -> Results | None:
        assert vector is not None
        docs, scores, _ = rankings = shard.dense().top(vector, k, EVERYTHING, False)
        found = results(text, docs, scores)
        found.page.spans = shard.dense().spans(vector, rankings)
        found.approximate = bool(snapshot.graphs)
        return found if len(docs) else None

    def by_terms(text: str, _: Array | None) -> Results | None:
        if len(text) > MOST_QUERY_CHARACTERS:
            return None
        docs, scores, _ends = lexical.top([analyzer.terms(text)], k, EVERYTHING)
        return results(text, docs, scores) if len(docs) else None

    def boolean(text: str, _: Array | None) -> Results | None:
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

    if mode == "dense":
        return by_vector
    lexical, phrases = shard.lexical(mode, request), shard.phrases
    return boolean if mode == "boolean" else by_terms
