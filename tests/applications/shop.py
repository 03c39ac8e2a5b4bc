"""A small shop, with edits behind it, so that it has several segments and deleted documents."""

import datetime as dt

import numpy as np

import salton

WORDS = ["laptop", "phone", "cable", "red", "blue", "charger", "stand"]
TODAY = dt.date(2024, 6, 30)


def products(seed, count=120):
    rng = np.random.default_rng(seed)
    for number in rng.permutation(200)[:count].tolist():
        row = {
            "id": f"p{number}",
            "text": " ".join(rng.choice(WORDS, rng.integers(1, 6))),
            "price": int(rng.integers(20)) if number % 2 else int(rng.integers(40)) / 2,
            "rating": int(rng.integers(1, 6)),
            "added": TODAY - dt.timedelta(int(rng.integers(400))),
            "tenant": "ab"[number % 3 > 0],
        }
        yield {k: v for k, v in row.items() if k in ("id", "text", "tenant") or rng.random() < 0.85}


def stocked(path=None, **settings):
    """Returns the index, and its documents by id."""
    index, rows = salton.create(path, **{"model": None} | settings), {}
    for seed in range(3):
        added = list(products(seed, 120 // (1 + 2 * seed)))
        index.add(added)
        rows |= {row["id"]: row for row in added}
    index.delete(gone := list(rows)[::9])
    return index, {id: row for id, row in rows.items() if id not in gone}


def in_order(rows, sort):
    """This is the slow twin of `sort`."""
    rows = sorted(rows, key=lambda row: row["id"])
    for spelt in reversed(sort):
        name = spelt.lstrip("-")
        having = [row for row in rows if name in row]
        having.sort(key=lambda row, name=name: row[name], reverse=spelt != name)
        rows = having + [row for row in rows if name not in row]
    return [row["id"] for row in rows]
