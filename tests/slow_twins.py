"""Each score as the textbook gives it, for every document."""

import math
from collections import Counter

import numpy as np
import pytest


def bm25(documents, query, k1=1.5, b=0.75):
    """`documents` is each id's terms."""
    df = Counter(term for terms in documents.values() for term in set(terms))
    mean = sum(map(len, documents.values())) / max(1, len(documents))
    scores = Counter()
    for id, terms in documents.items():
        for term in query:
            if tf := terms.count(term):
                idf = math.log(1 + (len(documents) - df[term] + 0.5) / (df[term] + 0.5))
                scores[id] += idf * tf / (tf + k1 * (1 - b + b * len(terms) / mean))
    return scores


def jaccard(documents, query):
    shared = {id: set(terms) & set(query) for id, terms in documents.items()}
    return {id: len(both) / len({*documents[id], *query}) for id, both in shared.items() if both}


def tfidf(documents, query, weighting="sublinear", max_features=None, query_terms_only=False):
    n, df = len(documents), Counter(term for terms in documents.values() for term in set(terms))
    totals = Counter(term for terms in documents.values() for term in terms)
    features = set(sorted(totals, key=lambda term: (-totals[term], term))[:max_features])
    features &= set(query) if query_terms_only else features
    weight = {
        "sublinear": lambda tf, df: (1 + math.log(tf)) * (math.log((1 + n) / (1 + df)) + 1),
        "textbook": lambda tf, df: (1 + math.log10(tf)) * math.log10(n / df),
        "raw": lambda tf, df: tf,
        "binary": lambda tf, df: 1,
    }[weighting]

    def vector(terms):
        return {t: weight(tf, df[t]) for t, tf in Counter(terms).items() if t in features}

    wanted, scores = vector(query), {}
    for id, terms in documents.items():
        own = vector(terms)
        if product := sum(value * own.get(term, 0) for term, value in wanted.items()):
            scores[id] = product / math.hypot(*wanted.values()) / math.hypot(*own.values())
    return scores


def cosines(vectors, query):
    """`vectors` is each id's vector."""
    unit = np.asarray(query, float) / np.linalg.norm(query)
    return {id: float(unit @ vector / np.linalg.norm(vector)) for id, vector in vectors.items()}


def hybrid(documents, vectors, query, query_vector, dense_weight=0.5, feedback=1.0):
    """As docs/scores.md gives it, for prose and the caller's vectors. Constants are spelt out."""

    def best_ranks(*rankings):
        ranks = {}
        for scores in rankings:
            for rank, id in enumerate(sorted(scores, key=lambda id: (-scores[id], id)), 1):
                ranks[id] = min(rank, ranks.get(id, rank))
        return ranks

    def standardised(values, least=0.0):
        return values / (max(values.std(), least * values.max()) or 1)

    by_terms, by_vectors = bm25(documents, query), cosines(vectors, query_vector)
    ranks = best_ranks(*[by_terms] * (dense_weight < 1), *[by_vectors] * (dense_weight > 0))
    ids = [id for id in ranks if ranks[id] <= 50]
    by_words, by_meaning = 2 * (1 - dense_weight), 2 * dense_weight

    def bm25_plus(term):
        df, own = sum(term in terms for terms in documents.values()), bm25(documents, [term])
        idf = math.log(1 + (len(documents) - df + 0.5) / (df + 0.5))
        return np.array([own[id] + 0.4 * idf * (id in own) for id in ids])

    shares = [bm25_plus(term) for term in query]
    keywords = standardised(sum(shares), 0.1)
    local = [own * math.log(1 + len(ids) / (np.count_nonzero(own) + 0.5)) for own in shares]
    meaning = np.array([by_vectors[id] for id in ids])
    meaning = standardised(meaning - meaning.min())

    units = np.array([vectors[id] / np.linalg.norm(vectors[id]) for id in ids])
    centred = units - units.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    contrast = centred @ (query_vector / np.linalg.norm(query_vector) - units.mean(axis=0))
    contrast = standardised(contrast - contrast.min())

    read = np.argsort(-(by_words * keywords + by_meaning * meaning), kind="stable")[:24]
    spelling, codes = _read([documents[ids[at]] for at in read], query)
    from_text = np.full(len(ids), 2.5 * spelling.min() + 3.6 * codes.min())
    from_text[read] = 2.5 * spelling + 3.6 * codes

    keyword_lead, meaning_lead = (side.max() - side.mean() for side in (keywords, meaning))
    trust = min(1, meaning_lead / keyword_lead) if keyword_lead > 1e-12 and dense_weight < 1 else 1
    first = by_words * (keywords + 0.6 * standardised(sum(local), 0.1) + from_text)
    first += by_meaning * trust**0.2 * (1.55 * meaning + 0.7 * contrast)

    alike = centred @ centred.T
    votes = np.exp((first - first.max()) / (0.5 * first.std()))
    likeness = alike @ votes / votes.sum()
    second = first + 3.5 * feedback * first.std() * (likeness - likeness.min())

    bonds = np.maximum(alike, 0) ** 2 * (1 - np.eye(len(ids)))
    around = bonds @ (second - second.mean()) / (bonds.sum(axis=1) + 0.05)
    fused = 1 + second + 0.3 * min(feedback, 1) * (around - around.min())
    return {id: 50 / rank for id, rank in ranks.items()} | dict(zip(ids, fused, strict=True))


def _read(documents, query):
    """Each one's share of the query's runs of four letters, and of its codes."""
    texts, solid = ["".join(terms) for terms in documents], "".join(query)
    runs = {solid[at : at + 4] for at in range(len(solid) - 3)}
    has = np.array([[run in text for run in runs] for text in texts])
    df = has.sum(axis=0)
    idf = np.log(1 + (len(texts) - df + 0.5) / (df + 0.5)) * (df > 0)
    codes = [term for term in query if not term.isalpha()]
    letters = [sum(len(code) for code in codes if code in text) for text in texts]
    return has @ idf / idf.sum(), np.array(letters) / (len("".join(codes)) or 1)


def reciprocal_ranks(documents, vectors, query, query_vector):
    """Of the candidates."""
    fused = Counter()
    for scores in (bm25(documents, query), cosines(vectors, query_vector)):
        for rank, id in enumerate(sorted(scores, key=lambda id: (-scores[id], id))[:50], 1):
            fused[id] += 1 / (60 + rank)
    return fused


def assert_top(results, expected, k, tolerance=1e-9):
    """The hits are the best k, with the right scores, and ties in the order of their ids."""
    best = sorted(expected.values(), reverse=True)[:k]
    assert results.scores == pytest.approx(best, abs=tolerance)
    assert results.scores == pytest.approx([expected[id] for id in results.ids], abs=tolerance)
    pairs = [(-hit.score, hit.id) for hit in results]
    assert pairs == sorted(set(pairs))
