"""Labelled collections for the tests."""

import random

from helpers import ROOT, index_of

EXAMPLE_QUERIES = ROOT / "examples" / "help-desk-queries.csv"
EXAMPLE_QRELS = ROOT / "examples" / "help-desk-qrels.csv"

FRUIT = {
    "a": "apple apple pie",
    "b": "apple juice and more juice than anyone could drink",
    "c": "cherry pie",
    "007": "plum jam",
}
QUERIES = {"q1": "apple", "q2": "pie", "q3": "plum"}
QRELS = {"q1": {"a": 1, "b": 2}, "q2": {"a": 1, "c": 0}, "q3": {"007": 1}}


def noisy_collection(queries=120, seed=0):
    """Each query is words of one document and stray ones. Every third one's document is absent."""
    chance = random.Random(seed)
    words = [f"word{number}" for number in range(1000)]
    texts = {f"d{number}": chance.sample(words, 20) for number in range(queries)}
    asked = {
        f"q{number}": " ".join(chance.sample(own, chance.randint(1, 5)) + chance.sample(words, 2))
        for number, own in enumerate(texts.values())
    }
    present = {id: " ".join(own) for number, (id, own) in enumerate(texts.items()) if number % 3}
    return (
        index_of(present, language="none"),
        asked,
        {f"q{number}": [f"d{number}"] for number in range(queries)},
    )
