"""python -m benchmarks.model_choice COLLECTIONS MODEL[@PRECISION]...

Each model's nDCG@10 by dense and by hybrid search on three collections in BEIR's layout, and the
documents that it indexes in a second of one core's time.
"""

import sys
import time
from pathlib import Path

import salton
from benchmarks.quality import documents_of, labels_of

NAMES = ("cranfield", "cosqa-dev", "abt-buy")


def row_of(collections, model, precision):
    cells, documents, seconds = [], 0, 0.0
    for collection in (collections / name for name in NAMES):
        with salton.create(model=model, precision=precision, threads=1) as index:
            index.embed(["warm up"])
            rows, started = documents_of(collection), time.process_time()
            documents += index.add(rows)
            seconds += time.process_time() - started
            report = index.evaluate(*labels_of(collection), modes=["dense", "hybrid"])
            cells.append(" / ".join(f"{own['ndcg@10']:.3f}" for own in report.systems.values()))
            precision = index.space.precision
    return f"| {model} | {precision} | {' | '.join(cells)} | {documents / seconds:,.0f} |"


def main(collections, *models):
    print(f"| model | precision | {' | '.join(NAMES)} | documents a CPU second |")
    for model, _, precision in (each.partition("@") for each in models):
        print(row_of(Path(collections), model, precision or None), flush=True)


main(*sys.argv[1:])
