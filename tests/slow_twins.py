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


def assert_top(results, expected, k, tolerance=1e-9):
    """The hits are the best k, with the right scores, and ties in the order of their ids."""
    best = sorted(expected.values(), reverse=True)[:k]
    assert results.scores == pytest.approx(best, abs=tolerance)
    assert results.scores == pytest.approx([expected[id] for id in results.ids], abs=tolerance)
    pairs = [(-hit.score, hit.id) for hit in results]
    assert pairs == sorted(set(pairs))
