"""python -m benchmarks.contexts EXCERPTS: the share of the answers that a context holds.

EXCERPTS has `texts/`, and `questions.jsonl` with each question's `text` and `excerpts`.
"""

import json
import sys
import time
from pathlib import Path
from statistics import mean

import salton

RUN = 5


def runs_of(text):
    words = text.split()
    return {tuple(words[at : at + RUN]) for at in range(len(words) - RUN + 1)}


def recall(question, text):
    wanted = set().union(*map(runs_of, question["excerpts"]))
    return len(wanted & runs_of(text)) / len(wanted) if wanted else 1.0


def whole_hits(index, question, characters):
    return "\n\n".join(hit.text for hit in index.search(question, k=20))[:characters]


def main(folder):
    questions = list(map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines()))
    files = sorted((folder / "texts").iterdir())
    print("| index | characters | context | whole hits | ms |\n|---|---|---|---|---|")
    for name in ("synced", "synced, without a model", "each text as one document"):
        with salton.create(**({"model": None} if "without" in name else {})) as index:
            if name.startswith("synced"):
                index.sync(folder / "texts")
            else:
                index.add({"id": path.name, "text": path.read_text("utf-8")} for path in files)
            index.context("warm up")
            for size in (1500, 4000, 8000):
                started = time.perf_counter()
                texts = [index.context(q["text"], characters=size).text for q in questions]
                milliseconds = 1000 * (time.perf_counter() - started) / len(questions)
                assert max(map(len, texts)) <= size
                own = mean(map(recall, questions, texts))
                whole = mean(recall(q, whole_hits(index, q["text"], size)) for q in questions)
                print(f"| {name} | {size:,} | {own:.3f} | {whole:.3f} | {milliseconds:.0f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
