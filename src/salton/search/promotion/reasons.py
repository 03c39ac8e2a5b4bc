"""The reasons for which documents are promoted, from the least to the greatest."""

from collections.abc import Callable
from functools import partial

import numpy as np

from salton.analysis.identifiers import identifiers_in
from salton.index.inverted.layout import marker_of
from salton.kernels.arrays import Array
from salton.kernels.sorted_sets import keep, union
from salton.kernels.top_k import Ranking
from salton.lexical.proximity import IN_A_ROW, IN_TITLE, MAX_WORDS
from salton.search.bare_sections import is_bare_section
from salton.search.promotion import definitions
from salton.search.promotion.tiers import Leaders, Promotion
from salton.search.retrievers import Scorer, ranking_of
from salton.search.rewriting.completion import prefix_expansion
from salton.search.rewriting.corpus import Corpus
from salton.search.rewriting.query import Query

# This many of the best by keywords are graded, or read for a definition.
_GRADED, _READ, _READ_SECTIONS = 30, 10, 100
_CLOSENESS = ("", "close together", "in order", "close together and in order", "in a row")


def leaders_of(
    corpus: Corpus, mode: str, query: Query, number: int, scorer: Scorer
) -> Leaders | None:
    """`scorer` knows the query by its number. In hybrid, it is that of the keywords."""
    request, found = corpus.request, list[Promotion | None]()

    def scores(docs: Array) -> Array:
        return np.maximum(scorer.scores(number, docs), -1)

    best = partial(ranking_of, scorer, number, _GRADED)
    # Reciprocal rank fusion has no other part, unless quotes ask for one.
    if mode != "hybrid" or request.fusion != "rrf":
        if mode == "bm25" and request.is_free_text and corpus.scorers.snapshot.has_sections:
            found.append(_substance(corpus, best().docs))
        if request.prefix and mode in ("bm25", "hybrid"):
            found.append(_closeness(corpus, query, best))
        if mode == "hybrid" and request.dense_weight < 1:
            found.append(_identifiers(corpus, query))
        if request.is_free_text and (name := definitions.name_in(query.text)):
            found.append(_definitions(corpus, name, scores))
    if query.phrases:
        found.append(_phrases(corpus, query))
    promotions = [own for own in found if own and len(own.docs)]
    return Leaders(promotions, scores) if promotions else None


def _substance(corpus: Corpus, best: Array) -> Promotion | None:
    """Keeps a bare section from leading, by promoting the others."""
    document = corpus.scorers.snapshot.document
    if not len(best) or not is_bare_section(document(best.item(0))):
        return None
    docs = np.array(
        [doc for doc in sorted(best.tolist()) if not is_bare_section(document(doc))], int
    )
    why = "it is more than a heading or a page number"
    return Promotion("substance", docs, np.ones_like(docs), lambda _: why)


def _closeness(corpus: Corpus, query: Query, best: Callable[[], Ranking]) -> Promotion | None:
    scorers, prefix = corpus.scorers, query.unfinished
    words = corpus.analyzer.words(query.text)[: -1 if prefix else None]
    places = [at for at, word in enumerate(words) if word not in corpus.analyzer.unscored]
    if not 0 < len(places) < MAX_WORDS or len(places) + bool(prefix) < 2:
        return None
    (docs, scores), is_placed = best(), len(prefix) > 1
    grades = scorers.proximity.grades(
        docs,
        [words[at] for at in places],
        prefix * is_placed,
        places + [len(words)] * is_placed,
        scorers.weights(corpus.request),
    )
    if prefix and not is_placed:
        # One letter starts too many words to look for each, so a document needs only to have one.
        having, own = corpus.union(prefix_expansion(corpus, prefix)).docs, docs.astype(np.uint32)
        grades *= having.searchsorted(own, "right") > having.searchsorted(own)
    if not (kept := sorted(grades.nonzero()[0].tolist(), key=docs.item)):
        return None
    return Promotion("closeness", docs[kept], grades[kept], _closeness_in_words, scores[kept])


def _closeness_in_words(grade: int) -> str:
    if grade < IN_TITLE:
        return f"it has the words {_CLOSENESS[grade]}"
    if grade > IN_TITLE + IN_A_ROW:
        return "its title starts with the words"
    return f"its title has the words {_CLOSENESS[grade - IN_TITLE]}".rstrip()


def _identifiers(corpus: Corpus, query: Query) -> Promotion | None:
    analyzer, each = corpus.analyzer, []
    for run in identifiers_in(query.text):
        words, terms = analyzer.words(run), analyzer.terms(run)
        # The first term is a form, if there is one, and then no other spelling has it.
        form = [term for term in terms[:1] if not term.isalnum()]
        solid = [term for term in analyzer.terms_of_word("".join(words)) if term in terms]
        each.append(docs := union([corpus.with_term(term) for term in form + solid]))
        if solid and words == analyzer.words(query.text):  # Alone, it is wanted as it is spelt.
            each.append(keep(docs, corpus.with_terms(form) if form else corpus.with_phrase(words)))
    if not each:
        return None
    docs, counts = np.unique(np.concatenate(each), return_counts=True)
    return Promotion("identifier", docs, counts, lambda _: "those with the identifier come first")


def _definitions(
    corpus: Corpus, name: definitions.Name, scores: Callable[[Array], Array]
) -> Promotion | None:
    snapshot = corpus.scorers.snapshot
    words, most = corpus.analyzer.words(name.own), _READ_SECTIONS
    if not snapshot.has_sections:
        # Such an index is seldom code, so it is spared the searches that would cost most.
        most = _READ * (not corpus.request.prefix and bool(corpus.analyzer.terms(name.own)))
    if not (words and most):
        return None
    docs = corpus.with_phrase(words, after=definitions.KEYWORDS)
    if snapshot.has_sections:
        docs = union([docs, corpus.with_phrase([*words, marker_of("title")])])
    if len(docs) > most:
        docs = np.sort(
            Ranking(docs.astype(np.int64), scores(docs)).best(corpus.scorers.ids, most).docs
        )
    grades = np.array(
        [definitions.grade_of(name, snapshot.document(doc)) for doc in docs.tolist()], int
    )
    return Promotion("definition", docs[grades > 0], grades[grades > 0], definitions.in_words)


def _phrases(corpus: Corpus, query: Query) -> Promotion:
    each = np.concatenate([corpus.with_phrase(words) for words in query.phrases])
    docs, counts = np.unique(each, return_counts=True)
    several = f"of the {len(query.phrases)} quoted phrases"
    return Promotion(
        "phrase",
        docs,
        counts,
        lambda count: (
            f"it has {count} {several}" if query.phrases[1:] else "it has the quoted phrase"
        ),
    )
