"""Each system's run, with what is to be disclosed of it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count, islice
from typing import Any, TypedDict

import numpy as np

from salton.errors import InputError, QuerySyntaxError, listing
from salton.evaluation.about import model_in, spelt, unknown_documents, unknown_note
from salton.evaluation.inputs.files import source_of
from salton.evaluation.inputs.judgements import Judgements
from salton.evaluation.inputs.runs import Run
from salton.evaluation.inputs.staleness import shifted
from salton.evaluation.options import EvalOptions
from salton.evaluation.systems import System
from salton.types.documents import for_json
from salton.types.space import Vectors


class Details(TypedDict):
    kind: str  # "mode", "other index" or "run"
    description: str
    options: dict[str, Any]
    unjudged: float  # a share of the hits that the main metric reads
    without_hits: int  # queries
    latency_ms: dict[str, float] | None


class Runner:
    def __init__(self, judgements: Judgements, queries: Sequence[str], cutoff: int | None) -> None:
        self.runs: dict[str, Run] = {}
        self.details: dict[str, Details] = {}
        self._judgements, self._queries, self._cutoff = judgements, queries, cutoff

    def search(self, systems: Sequence[System], depth: int, options: EvalOptions) -> None:
        judgements, done = self._judgements, count(1)
        vectors = judgements.vectors_of(self._queries, options.vectors) if systems else None

        def advance() -> None:
            if options.progress:
                options.progress(next(done), len(systems) * len(self._queries))

        for system in systems:
            own = vectors if vectors and system.takes(vectors) else None
            run, seconds = self._searched(system, own, depth, advance)
            details = self._keep(system.name, run, *_described(system))
            details["options"] = {
                k: for_json(v) for k, v in (system.tuned | system.options).items()
            }
            if seconds:
                median, p95 = (1000 * np.percentile(seconds, [50, 95])).tolist()
                details["latency_ms"] = {"median": median, "p95": p95}
            if system.tuned:
                judgements.notes.append(
                    f"{system.name} is tuned, so it scores too well on queries it was tuned on"
                )
        others = {each.name.rpartition(":")[0]: each.target for each in systems if each.is_other}
        for name, index in others.items():
            unknown = unknown_documents(judgements, self._queries, index.has)
            judgements.notes += unknown_note(
                unknown, repr(name), "so it misses any that are relevant"
            )
            if other_text := sorted(
                set(shifted(index, judgements.document_fingerprints)) - set(unknown)
            ):
                raise InputError(
                    f"in {name!r}, ids such as {listing(other_text, 3)} name other text than was "
                    "labelled; sync both indexes with the same files"
                )

    def take(self, name: str, run: Run, given: object) -> None:
        """Keeps a run that another system made."""
        own = {query: run[query] for query in self._queries if query in run}
        self._keep(name, own, "run", f"a run from {source_of(given)}")

    def _searched(
        self, system: System, vectors: Vectors | None, depth: int, advance: Callable[[], None]
    ) -> tuple[Run, list[float]]:
        """Searches one query at a time, as a user would wait for it."""
        run: Run = {}
        seconds: list[float] = []
        remarks: Counter[str] = Counter()
        options = {"k": depth} | system.options

        def search(number: int, text: str) -> Any:
            own = {"vector": Vectors(vectors.values[number], vectors.model)} if vectors else {}
            return system.target.search(text, **own, **options)

        # This loads models and kernels, which is no part of latency, and tries the filter.
        search(0, "word")
        for number, query in enumerate(self._queries):
            started = time.perf_counter()
            try:
                results = search(number, self._judgements.texts[query])
            except QuerySyntaxError:
                remarks["not valid Boolean syntax"] += 1
            else:
                seconds.append(time.perf_counter() - started)
                run[query] = {hit.id: hit.score for hit in results}
                remarks.update(results.notes)
            advance()
        for remark, queries in remarks.items():
            self._judgements.notes.append(f"{system.name}, {queries:,} of the queries: {remark}")
        return run, seconds

    def _keep(self, name: str, run: Run, kind: str, description: str) -> Details:
        qrels = self._judgements.qrels
        read = [doc in qrels[q] for q, hits in run.items() for doc in islice(hits, self._cutoff)]
        if without_hits := sum(not run.get(query) for query in self._queries):
            self._judgements.notes.append(
                f"{name} has no hits for {without_hits:,} of the queries; each counts as 0"
            )
        self.runs[name] = run
        self.details[name] = Details(
            kind=kind,
            description=description,
            options={},
            unjudged=read.count(False) / (len(read) or 1),
            without_hits=without_hits,
            latency_ms=None,
        )
        return self.details[name]


def _described(system: System) -> tuple[str, str]:
    info, words = system.info, spelt(system.options)
    if system.tuned:
        words += f"; tuned: {spelt(system.tuned)}"
    if not system.is_other:
        return "mode", words
    corpus = f"corpus version {info['corpus_version']}, {info['documents']:,} documents"
    return "other index", f"{words}; {corpus}, model {model_in(info) or 'none'}"
