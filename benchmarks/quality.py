"""python -m benchmarks.quality COLLECTIONS INDEXES

nDCG@10 of every mode on each collection in BEIR's layout, and of the default with slips in the
queries. Indexes are kept for the next run.
"""

import json
import random
import sys
from pathlib import Path

import salton
from benchmarks.slips import mistyped

MODES = ["jaccard", "tfidf", "bm25", "dense", "hybrid+fusion=rrf", "hybrid"]
RERANKED = ["hybrid+rerank"]
MAX_RERANKED = 100


def records(path):
    return [json.loads(line) for line in path.open(encoding="utf-8")]


def documents_of(collection):
    rows = records(collection / "corpus.jsonl")
    return [{"id": row["_id"], "title": row.get("title"), "text": row["text"]} for row in rows]


def labels_of(collection):
    """The queries' texts, and their qrels."""
    qrels = {}
    for line in (collection / "qrels" / "test.tsv").read_text().splitlines()[1:]:
        query, doc, grade = line.split("\t")
        qrels.setdefault(query, {})[doc] = int(grade)
    texts = {row["_id"]: row["text"] for row in records(collection / "queries.jsonl")}
    return {query: texts[query] for query in qrels}, qrels


def index_of(collection, path):
    if path.exists():
        return salton.open(path)
    index = salton.create(path)
    index.add(documents_of(collection))
    return index


def print_typos(name, index, texts, qrels):
    chance = random.Random(0)
    slipped = {id: mistyped(text, chance) for id, text in texts.items()}
    for mode in "bm25", "hybrid":
        modes = [f"{mode}+typos=false", f"{mode}+typos=true"]
        reports = (index.evaluate(own, qrels, modes=modes) for own in (texts, slipped))
        clean, *others = (report.systems[m]["ndcg@10"] for report in reports for m in modes)
        figures = "clean, corrected {:+.4f}; mistyped {:.1%}, corrected {:.1%}"
        print(name, mode, figures.format(others[0] - clean, *(own / clean for own in others[1:])))


def main(collections, indexes):
    print(f"| collection | queries | {' | '.join(MODES + RERANKED)} |")
    for collection in sorted(Path(collections).iterdir()):
        index = index_of(collection, Path(indexes, collection.name))
        texts, qrels = labels_of(collection)
        runs = [(list(qrels), MODES + RERANKED)]
        if len(qrels) > MAX_RERANKED:
            sample = list(qrels)[:: len(qrels) // MAX_RERANKED][:MAX_RERANKED]
            runs = [(list(qrels), MODES), (sample, MODES + RERANKED)]
        for queries, modes in runs:
            labelled = ({query: each[query] for query in queries} for each in (texts, qrels))
            systems = index.evaluate(*labelled, modes=modes).systems.values()
            cells = " | ".join(f"{system['ndcg@10']:.4f}" for system in systems)
            print(f"| {collection.name} | {len(queries):,} | {cells} |", flush=True)
        print_typos(collection.name, index, texts, qrels)


if __name__ == "__main__":
    main(*sys.argv[1:])
