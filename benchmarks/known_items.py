"""python -m benchmarks.known_items ARXIV_CSV PACKAGE

The reciprocal rank of a paper for three long words of its title, the last half typed; and how
often a Python package's class or function is the first hit for its name.
"""

import ast
import csv
import random
import re
import sys
from pathlib import Path

import salton
from benchmarks.slips import slipped

QUERIES = 500
PICKS = {
    "the first three": lambda words, chance: words[:3],
    "any three in a row": lambda words, chance: words[chance.randrange(len(words) - 2) :][:3],
    "any three": lambda words, chance: [
        words[n] for n in sorted(chance.sample(range(len(words)), 3))
    ],
}


def title_queries(titles, pick, has_slip):
    chance = random.Random(1)
    long_words = {title: re.findall("[a-z]{5,}", title.lower()) for title in titles}
    for title in chance.sample([own for own in long_words if len(long_words[own]) > 2], QUERIES):
        words = pick(long_words[title], chance)
        words[2] = words[2][: (len(words[2]) + 1) // 2]
        if has_slip:
            at = chance.randrange(2)
            words[at] = slipped(words[at], chance)
        yield " ".join(words), title


def reciprocal_rank(index, queries):
    total = 0
    for query, title in queries:
        titles = [hit.title for hit in index.search(query, prefix=True)]
        total += 1 / (1 + titles.index(title)) if title in titles else 0
    return total / QUERIES


def share_defined_first(index, package):
    places = {}
    for path in package.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                places.setdefault(node.name, []).append((str(path), node.lineno))
    firsts = (hit.location for name in places for hit in index.search(name, k=1))
    right = sum(
        any(path == first.path and first.start_line <= line <= first.end_line for path, line in own)
        for first, own in zip(firsts, places.values(), strict=True)
    )
    return f"{right} of {len(places)}"


def main(papers, package):
    with Path(papers).open(encoding="utf-8", newline="") as file:
        rows = [*csv.DictReader(file)]
    titles, package = [row["titles"] for row in rows], Path(package).resolve()
    for model in None, "default":
        with salton.create(model=model) as index:
            index.add(
                {"id": n, "title": r["titles"], "text": r["summaries"]} for n, r in enumerate(rows)
            )
            for name, pick in PICKS.items():
                ranks = (reciprocal_rank(index, title_queries(titles, pick, own)) for own in (0, 1))
                print(f"model {model}, {name}: {next(ranks):.3f}; with a slip {next(ranks):.3f}")
        with salton.create(model=model) as index:
            index.sync(package)
            print(f"model {model}, definitions first: {share_defined_first(index, package)}")


main(*sys.argv[1:])
