"""TF-IDF and Jaccard against a product with the transposed sparse matrix, on the same terms."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from benchmarks.bench import race


def run(bench):
    index = bench.index
    queries = bench.queries["sentences"][: 200 if bench.size == "huge" else None]
    counter = CountVectorizer(analyzer=index.analyze, dtype=np.float32)
    counts = counter.fit_transform(bench.texts())
    weigher = TfidfTransformer(sublinear_tf=True).fit(counts)
    weights, present = weigher.transform(counts).T.tocsr(), counts.sign().T.tocsr()
    sizes = np.diff(counts.indptr)

    def best(scores):
        return np.sort(np.partition(scores, -10)[-10:] if len(scores) > 10 else scores)[::-1]

    def by_tfidf(texts):
        found = weigher.transform(counter.transform(texts)) @ weights
        return [best(scores) for scores in np.split(found.data, found.indptr[1:-1])]

    def by_jaccard(texts):
        found = counter.transform(texts).sign() @ present
        rows = (np.split(each, found.indptr[1:-1]) for each in (found.data, found.indices))
        return [
            best(shared / (len(set(index.analyze(text))) + sizes[docs] - shared))
            for text, shared, docs in zip(texts, *rows, strict=True)
        ]

    for mode, peer in (("tfidf", by_tfidf), ("jaccard", by_jaccard)):
        np.testing.assert_allclose(
            index.search(queries[0], mode=mode).scores, peer(queries[:1])[0], 1e-4
        )
        singly = {
            "salton": lambda m=mode: bench.on_new_index(
                lambda i: [i.search(query, mode=m).ids for query in queries], m
            ),
            "scikit-learn": lambda peer=peer: [peer([query]) for query in queries],
        }
        race(f"{mode}, sentences, singly", singly, len(queries), rounds=bench.rounds(3))
        batch = {
            "salton": lambda m=mode: bench.on_new_index(
                lambda i: i.search_many(queries, mode=m), m
            ),
            "scikit-learn": lambda peer=peer: peer(queries),
        }
        race(f"{mode}, sentences, batch", batch, len(queries), rounds=bench.rounds(3))
