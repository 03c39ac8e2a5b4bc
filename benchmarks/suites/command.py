"""Whole processes."""

import subprocess
import sys

import numpy as np

import salton
from benchmarks.bench import best_seconds, race, state
from salton.types.space import DEFAULT_MODEL

SCRIPT = f"""
import sys, numpy
from sentence_transformers import SentenceTransformer
model = SentenceTransformer({DEFAULT_MODEL!r}, local_files_only=True)
print(numpy.argsort(-(numpy.load(sys.argv[1], "r") @ model.encode(sys.argv[2])))[:10])
"""


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True)


def run(bench):
    vectors, query, matrix = bench.vectors, bench.queries["sentences"][0], bench.folder() / "m.npy"
    index = bench.model_index
    np.save(matrix, vectors)
    works = {
        "salton": python("-m", "salton", "search", index.path, query),
        "a sentence-transformers script": python("-c", SCRIPT, matrix, query),
    }
    race(f"a process for one hybrid search of {len(vectors):,}", works, rounds=4)
    alone = {
        f"a process for one BM25 search of {len(bench.rows):,}": (
            "search",
            bench.index.path,
            query,
        ),
        "a process for --help": ("--help",),
    }
    for work, arguments in alone.items():
        took = best_seconds({"salton": python("-m", "salton", *arguments)}, 3)["salton"]
        state(work, f"{took:.2f} s")
    took = best_seconds({"salton": lambda: salton.open(bench.index.path)})["salton"]
    state(f"opening an index of {len(bench.rows):,}", f"{took * 1000:.1f} ms")
