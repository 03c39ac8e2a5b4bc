"""Runs: each query's ranking, from another system or for one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

import numpy as np

from salton.errors import InputError, listing
from salton.evaluation.inputs.files import records_of, source_of
from salton.evaluation.inputs.judgements import Judgements
from salton.evaluation.inputs.layouts import RUN
from salton.evaluation.inputs.padding import padded_twins
from salton.evaluation.inputs.records import as_number
from salton.evaluation.options import LabelOptions

# A run has each query's hits, best first, as scores by id.
Run = dict[str, dict[str, float]]


def read_run(name: str, given: Any, judgements: Judgements, options: LabelOptions) -> Run:
    """Orders the hits as trec_eval does: by score, and ties by id from last to first."""
    queries = _by_trec_name(judgements.qrels)
    docs = _by_trec_name(doc for grades in judgements.qrels.values() for doc in grades)
    run: Run = {}
    for record in records_of(given, RUN, options, judgements.notes):
        cells = record.cells
        query, doc = record.as_id(cells.get("query_id")), record.as_id(cells.get("doc"))
        if not query or not doc:
            raise record.error("a hit needs a query_id and a doc_id; fill in both")
        if (number := as_number(value := cells.get("score", cells.get("rank")))) is None:
            raise record.error(f"a hit needs a plain number as score or rank, not {value!r:.60}")
        hits, doc = run.setdefault(queries.get(query, query), {}), docs.get(doc, doc)
        if doc in hits:
            raise record.error(f"the ranking repeats {doc!r}; list each document once a query")
        hits[doc] = number if "score" in cells else -number
    if not run:
        raise InputError(f"the run {name!r} holds no hits; check {source_of(given)}")
    twins = padded_twins(run, judgements.texts or judgements.qrels)
    run = {twins.get(query, query): hits for query, hits in run.items()}
    if not run.keys() & judgements.qrels.keys():
        raise InputError(
            f"the run {name!r} has hits for {listing(run, 3)}, but the labelled "
            f"queries are {listing(judgements.qrels, 3)}; use the same ids in both"
        )
    return {
        query: dict(sorted(hits.items(), key=lambda hit: hit[::-1], reverse=True))
        for query, hits in run.items()
    }


def run_lines(name: str, run: Run) -> Iterator[str]:
    """Writes TREC's form. Some readers order it by 32-bit scores, so ties are nudged apart."""
    for query, hits in run.items():
        above = np.float32(np.inf)
        scores = np.clip(list(hits.values()), -1e38, 1e38).astype(np.float32)
        for rank, (doc, score) in enumerate(zip(hits, scores, strict=True), 1):
            above = min(score, np.nextafter(above, np.float32(-np.inf)))
            yield f"{trec_name(query)} Q0 {trec_name(doc)} {rank} {above:.9g} {trec_name(name)}\n"


def qrels_lines(qrels: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    for query, grades in qrels.items():
        for doc, grade in grades.items():
            yield f"{trec_name(query)} 0 {trec_name(doc)} {grade}\n"


def trec_name(id: str) -> str:
    """White space parts TREC's fields, so within an id it is written as in a URL."""
    return re.sub(r"\s", lambda space: quote(space[0]), id)


def _by_trec_name(ids: Iterable[str]) -> dict[str, str]:
    known = set(ids)
    return {name: id for id in known if (name := trec_name(id)) not in known}
