"""The paths for labels, and for what is learnt from them."""

from functools import partial
from typing import Any

from salton.api.index import Index
from salton.errors import InputError
from salton.evaluation.options import CalibrateOptions, EvalOptions, TuneOptions
from salton.evaluation.target import SearchTarget
from salton.runtime.budget import spend
from salton.server.bodies import OBJECT, TEXT, VECTORS
from salton.server.operation import RequestContext, at, limited
from salton.types.labels import ExpectedGrade
from salton.types.request import SearchRequest
from salton.types.results import Results
from salton.types.space import Vectors

_MAX_SYSTEMS = 12
_LABELLED = {"queries": OBJECT, "qrels": OBJECT, "vectors": VECTORS, "fingerprints": OBJECT}


@at("GET", "/labels")
def labels(context: RequestContext) -> Any:
    """The labels that the index keeps."""
    return context.index.labels().to_dict()


@at("POST", "/labels/get", members={"query": TEXT}, required=("query",))
def labels_of_query(context: RequestContext, query: str) -> Any:
    """One query's labels, under the spelling that they are kept by."""
    return context.index.labels(query).to_dict()


@at("GET", "/labels/export")
def export_labels(context: RequestContext) -> Any:
    """The labels as the `queries` and the `qrels` that evaluation takes."""
    return context.index.labels().to_export()


@at(
    "POST",
    "/labels",
    members={
        "query": TEXT,
        "id": str,
        "grade": int,
        "expected": ExpectedGrade,
        "seen": int,
        "stale": bool,
    },
    required=("query", "id"),
)
def label(
    context: RequestContext,
    query: str,
    id: str,
    grade: int | None,
    expected: ExpectedGrade | None,
    seen: int | None,
    stale: bool | None,
) -> Any:
    """Keep a judgement: 0 is not relevant, more is more so, and no grade withdraws it.

    It is refused if the label is no longer the `expected` one, or if `seen` is not the CRC-32 of
    the document's title, a line feed and its text. `stale` withdraws only the id's stale label.
    """
    context.index.label(query, id, grade, expected=expected, seen=seen, stale=bool(stale))
    return {}


@at(
    "POST",
    "/labels/unanswerable",
    members={"query": TEXT, "unanswerable": bool},
    required=("query",),
)
def label_unanswerable(context: RequestContext, query: str, unanswerable: bool | None) -> Any:
    """Keep, or withdraw, the judgement that no document answers a query."""
    context.index.label_unanswerable(query, unanswerable is not False)
    return {}


def _search_within_limits(
    index: Index, query: str, vector: Vectors | None = None, **options: Any
) -> Results:
    """Keeps an evaluation's searches to the server's limits, whatever a mode's name asks for."""
    spend()
    return index.search(query, vector=vector, **limited(options))


@at("POST", "/evaluate", members=_LABELLED, options=(SearchRequest, EvalOptions), is_slow=True)
def evaluate(
    context: RequestContext, queries: Any, qrels: Any, vectors: Any, fingerprints: Any
) -> Any:
    """Measure modes against labelled queries; by default, those kept with the index."""
    from salton.evaluation.evaluating import evaluate

    for name in ("modes", "metrics"):
        if isinstance(listed := context.options.get(name), list) and len(listed) > _MAX_SYSTEMS:
            raise InputError(f"a server takes up to {_MAX_SYSTEMS} {name} at once")
    options = context.options | {"vectors": vectors, "fingerprints": fingerprints}
    target = SearchTarget.of(context.index)._replace(
        search=partial(_search_within_limits, context.index)
    )
    return evaluate(target, queries, qrels, options).to_dict()


_LEARNING = {"members": _LABELLED, "writes": True, "is_slow": True}


@at("POST", "/calibrate", options=(SearchRequest, CalibrateOptions), **_LEARNING)
def calibrate(
    context: RequestContext, queries: Any, qrels: Any, vectors: Any, fingerprints: Any
) -> Any:
    """Fit and keep a probability of relevance, and the cut-off that `abstain` uses."""
    options = context.options | {"vectors": vectors, "fingerprints": fingerprints}
    return context.index.calibrate(queries, qrels, **options).to_dict()


@at("POST", "/tune", options=(SearchRequest, TuneOptions), **_LEARNING)
def tune(context: RequestContext, queries: Any, qrels: Any, vectors: Any, fingerprints: Any) -> Any:
    """Pick a mode's settings by cross-validation, and keep them if they gain."""
    options = context.options | {"vectors": vectors, "fingerprints": fingerprints}
    return context.index.tune(queries, qrels, **options).to_dict()


@at("POST", "/unlearn", writes=True, is_slow=True)
def unlearn(context: RequestContext) -> Any:
    """Forget what tuning and calibration have saved."""
    context.index.unlearn()
    return {}
