"""The options of `evaluate`, `calibrate` and `tune`. Any others are those of a search."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from salton.errors import InputError, suggest
from salton.types.options import option, options_from
from salton.types.request import LISTING_OPTIONS, SearchRequest
from salton.types.space import Vectors

CUTOFF = 10
WHOLE_RUN = 1000


@dataclass(frozen=True)
class LabelOptions:
    relevance_level: int = option(1, "The least grade that is relevant.", ge=1)
    encoding: str | None = option(None, "The files' encoding, such as cp1250.")
    delimiter: str | None = option(None, "What separates a CSV file's cells.")
    sheet: str | None = option(None, "The sheet of a workbook.")
    vectors: Vectors | None = None  # a row for each query, in their order
    fingerprints: Mapping[str, str] | None = None  # by document id, as an export gives them
    progress: Callable[[int, int | None], object] | None = None


@dataclass(frozen=True)
class EvalOptions(LabelOptions):
    modes: tuple[str, ...] = option(
        (),
        "A mode to measure, with any options of its own: hybrid+rerank, bm25+k1=0.9. "
        "Default: hybrid, bm25 and dense; without vectors, bm25, tfidf and jaccard.",
    )
    metrics: tuple[str, ...] = option(
        (),
        "ndcg, mrr, map, precision, recall or success, with any cutoff: recall@100. "
        "The first is the main one. Default: all six.",
    )
    k: int | None = option(
        None,
        f"The cutoff of the default metrics ({CUTOFF}), and how many hits to fetch for a metric "
        f"without one ({WHOLE_RUN}).",
        ge=1,
    )
    answerable_only: bool = option(False, "Leave out queries with no relevant document.")
    against: str | None = option(None, "The system to test the others against. Default: the best.")
    tolerance: float = option(0.005, "How far a figure may fall below --baseline.", ge=0, le=1)
    runs: Any = None
    indexes: Any = None
    fail_under: Any = None
    baseline: Any = None


@dataclass(frozen=True)
class LearningOptions(LabelOptions):
    folds: int = option(5, "The parts that the queries are split into.", ge=2, le=20)
    dry_run: bool = option(False, "Report, and save nothing.")


@dataclass(frozen=True)
class CalibrateOptions(LearningOptions):
    precision: float | None = option(
        None,
        "The share of kept hits that should be relevant. Default: the cut-off with the best F1.",
        ge=0.01,
        le=1,
    )
    labelled_only: bool = option(
        False, "Leave out queries that have no labels, instead of counting them as unanswerable."
    )


@dataclass(frozen=True)
class TuneOptions(LearningOptions):
    metric: str = option(f"ndcg@{CUTOFF}", "What to improve.")


Own = TypeVar("Own", bound=LabelOptions)

# These would hide hits, or change nothing that is measured.
NOT_FOR_CALIBRATE = (*LISTING_OPTIONS, "min_score", "abstain", "boost", "pivot")
NOT_FOR_TUNE = (
    *NOT_FOR_CALIBRATE,
    *("k", "rerank", "diversity", "depth", "weighting", "max_features", "query_terms_only"),
    "part_weights",
)


def split_options(
    kind: type[Own], given: Mapping[str, Any], refused: Collection[str]
) -> tuple[Own, dict[str, Any]]:
    """Returns the command's own options, and those for its searches. Both are checked."""
    own = [field.name for field in fields(kind)]
    of_search = [field.name for field in fields(SearchRequest) if field.name not in refused]
    given = {name: value for name, value in given.items() if value is not None}
    for name in given:
        if name in refused:
            raise InputError(f"the search option {name!r} does not apply here; leave it out")
        if name not in own and name not in of_search:
            raise InputError(f"unknown option {name!r}; {suggest(name, own + of_search)}")
    search = {name: value for name, value in given.items() if name not in own}
    options_from(SearchRequest, search)
    return options_from(kind, {n: v for n, v in given.items() if n in own}), search
