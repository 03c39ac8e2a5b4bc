"""Turns a search's hits into a context."""

from collections.abc import Callable, Iterator

import numpy as np

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.search.context.packing import Packer
from salton.search.context.sentences import Source, scored_sentences
from salton.search.highlighting import Highlighter
from salton.search.planner import Plan
from salton.search.scorers import Scorers
from salton.types.context import Context
from salton.types.request import CONTEXT_CHARACTERS, ContextBudget
from salton.types.results import Results

_CHARACTERS_A_TOKEN, _CHARACTERS_A_HIT = 4, 100
_MIN_HITS, _MAX_HITS = 10, 2000
# Beyond the first few, hits are read until they have this many times the budget.
_CHOICE = 3
_MAX_READ, _MAX_READ_OF_ONE = 4_000_000, 1_000_000
# A term reaches further in a larger budget, which has room for more around it.
_REACH_SHARE, _MIN_REACH, _MAX_REACH = 0.1, 100, 400


def characters_in(budget: ContextBudget) -> int:
    """This is only a guess for a budget of tokens."""
    return budget.characters or (budget.tokens or 0) * _CHARACTERS_A_TOKEN or CONTEXT_CHARACTERS


def hits_for(budget: ContextBudget) -> int:
    return min(max(_MIN_HITS, characters_in(budget) // _CHARACTERS_A_HIT), _MAX_HITS)


def context_of(
    scorers: Scorers,
    plan: Plan,
    results: Results,
    budget: ContextBudget,
    count_tokens: Callable[[str], int],
) -> Context:
    passages, reason, characters = [], results.reason, characters_in(budget)
    if results:
        vector = None if plan.vectors is None else plan.vectors[0]
        sources = list(_sources(scorers.snapshot, results, vector, characters))
        highlighter = Highlighter(scorers.analyzer, plan.queries[0], plan.mode == "boolean")
        reach = min(max(_MIN_REACH, _REACH_SHARE * characters), _MAX_REACH)
        sentences, scores = scored_sentences(sources, highlighter.wanted_in, reach)
        size_of = count_tokens if budget.tokens else len
        packer = Packer(
            sources, sentences, size_of, budget.tokens or characters, highlighter.wanted_in
        )
        if not (passages := packer.passages(scores)):
            reason = "there are hits, but none has a word of text that fits the budget"
    return Context(passages, reason, results.abstained, results.corrected, results.notes)


def _sources(
    snapshot: Snapshot, results: Results, vector: Array | None, characters: int
) -> Iterator[Source]:
    read = 0
    for rank, hit in enumerate(results):
        if read >= _CHOICE * characters and (rank >= _MIN_HITS or read >= _MAX_READ):
            return
        start, most = 0, max(_MAX_READ_OF_ONE, characters)
        if len(hit.text) > most:
            start = max(0, hit.snippet.anchor - most // 2)
        end = min(len(hit.text), start + most)
        read += end - start
        yield Source(hit.document, hit.score, (start, end), *_passages(snapshot, hit.id, vector))


def _passages(snapshot: Snapshot, id: str, vector: Array | None) -> tuple[Array, Array]:
    """Returns the spans of a document's stored passages, and their cosines."""
    if vector is None:
        return np.empty((0, 2)), np.empty(0)
    segment, doc = snapshot.place(snapshot.find(id) or 0)
    arrays = segment.passages.arrays
    rows = np.arange(*arrays.passage_starts[doc : doc + 2].tolist())
    vectors = segment.passages.vectors(rows).astype(np.float64)
    return arrays.spans[rows], np.einsum("ij,j->i", vectors, vector)
