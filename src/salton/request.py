"""How to search: the one list of options that every interface draws on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from salton.options import option

MODES = ("hybrid", "bm25", "tfidf", "jaccard", "dense", "boolean")
WEIGHTINGS = ("sublinear", "raw", "binary", "textbook")
MOST_QUERY_CHARACTERS = 10_000_000


@dataclass(frozen=True)
class SearchRequest:
    mode: str | None = option(
        None, "Default: hybrid where the index has vectors, otherwise bm25.", choices=MODES
    )
    k: int = option(10, "The most hits to return.", whole=True, least=1)
    offset: int = option(0, "Skip this many hits first.", whole=True, least=0)
    min_score: float | None = option(None, "Drop hits that score less.", least=-math.inf)
    where: str | None = option(None, "A filter on fields, in SQL's spelling: year >= 2020")
    params: Mapping[str, Any] | Sequence[Any] | None = None  # for :name or ? in `where`
    facets: tuple[str, ...] = option((), "Count the matches by each value of this field.")
    distinct: str | None = option(None, "At most one hit for each value of this field.")
    per_file: int | None = option(
        None, "The most sections of one file, or 0 for no limit. Default: 3.", whole=True, least=0
    )
    k1: float = option(1.5, "BM25: how long repeats of a term go on adding.", least=0, most=1e6)
    b: float = option(0.75, "BM25: how much length counts against a document.", least=0, most=1)
    weighting: str = option("sublinear", "TF-IDF: the weight of a term.", choices=WEIGHTINGS)
    max_features: int | None = option(
        None, "TF-IDF: use only this many of the most frequent terms.", whole=True, least=1
    )
    query_terms_only: bool = option(False, "TF-IDF: compare on the query's terms alone.")
    dense_weight: float = option(0.5, "Hybrid: the embeddings' share.", least=0, most=1)
    feedback: float = option(
        1.0, "Hybrid: how much likeness to the best hits counts.", least=0, most=100
    )
