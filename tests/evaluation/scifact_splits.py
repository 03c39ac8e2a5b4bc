"""Calibrate on half of SciFact's queries and search with the rest, over many splits.

    python tests/evaluation/scifact_splits.py SCIFACT_FOLDER [INDEX]

This prints the figures in docs/calibration.md. INDEX, an index of the corpus, saves embedding it;
it is not changed.
"""

import csv
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import salton


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def add_corpus(index, folder):
    rows = (row for path in sorted(folder.glob("corpus*.jsonl")) for row in read_lines(path))
    index.add({"id": row["_id"], "title": row["title"], "text": row["text"]} for row in rows)


def read_labels(folder):
    qrels = {}
    with (folder / "qrels" / "test.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            qrels.setdefault(row["query-id"], []).append(row["corpus-id"])
    texts = {row["_id"]: row["text"] for row in read_lines(folder / "queries.jsonl")}
    return {query: texts[query] for query in qrels}, qrels


def splits_of(path, qrels, count):
    """Copies of the index without half of the queries' answers, each with two sets of queries."""
    chance = random.Random(0)
    for _ in range(count):
        with (
            tempfile.TemporaryDirectory() as scratch,
            salton.open(shutil.copytree(path, Path(scratch, "copy"))) as index,
        ):
            doomed = chance.sample(sorted(qrels), len(qrels) // 2)
            index.delete({doc for query in doomed for doc in qrels[query]})
            ids = chance.sample(sorted(qrels), len(qrels))
            yield index, ids[::2], ids[1::2]


def calibration_error(hits):
    probabilities, relevant = np.array(hits).T
    bands = np.minimum(10 * probabilities, 9).astype(int)
    return np.abs(np.bincount(bands, probabilities - relevant)).sum() / len(hits)


def over_splits(path, queries, qrels, mode, precision, splits, vectors=None):
    """Means over the splits in which the target is not refused. `vectors` are by query id."""

    def options(index, ids):
        rows = vectors and salton.Vectors([vectors[id] for id in ids], index.space.model)
        return {"mode": mode, "vectors": rows}

    def judged(index, ids, abstain):
        found = index.search_many(map(queries.get, ids), abstain=abstain, **options(index, ids))
        pairs = zip(ids, found, strict=True)
        return [[(hit.probability, hit.id in qrels[id]) for hit in hits] for id, hits in pairs]

    figures, firsts = [], []
    for index, seen, unseen in splits_of(path, qrels, splits):
        try:
            some = {id: queries[id] for id in seen}
            index.calibrate(some, qrels, precision=precision, **options(index, seen))
        except salton.CalibrationError:
            continue
        kept = [relevant for hits in judged(index, unseen, True) for _, relevant in hits]
        rankings = judged(index, unseen, False)
        every = [hit for hits in rankings for hit in hits]
        firsts += [hits[0] for hits in rankings if hits]
        recall = sum(kept) / sum(relevant for _, relevant in every)
        figures.append((np.mean(kept), recall, calibration_error(every)))
    if not figures:
        return {"refused": splits}
    return dict(zip(("precision", "recall", "ece"), np.mean(figures, 0), strict=True)) | {
        "deviation of precision": np.std(figures, 0)[0],
        "ece of all first hits": calibration_error(firsts),
        "refused": splits - len(figures),
    }


def main(folder, ready=None):
    queries, qrels = read_labels(Path(folder))
    with salton.open(ready) if ready else salton.create() as index:
        if not ready:
            add_corpus(index, Path(folder))
        embedded = dict(zip(queries, index.embed(queries.values(), "query"), strict=True))
        for mode, vectors in (("hybrid", embedded), ("bm25", None), ("dense", embedded)):
            for precision in (0.6, 0.7, 0.8, 0.9):
                figures = over_splits(index.path, queries, qrels, mode, precision, 50, vectors)
                shown = ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
                print(mode, precision, shown, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
