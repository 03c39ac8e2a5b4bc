"""The paths for labels, and for what is learnt from them."""

from typing import Any

from salton.budget import spend
from salton.errors import InputError
from salton.evaluation.options import CalibrateOptions, EvalOptions, TuneOptions
from salton.index import Index
from salton.request import SearchRequest
from salton.server.bodies import ID, TEXT, VECTORS
from salton.server.operation import Call, at, limited

_MOST_SYSTEMS = 12
_OBJECT = {"type": "object"}
_LABELLED = {"queries": _OBJECT, "qrels": _OBJECT, "vectors": VECTORS, "fingerprints": _OBJECT}


@at("GET", "/labels")
def labels(call: Call) -> Any:
    """The labels that the index keeps."""
    return call.index.labels().to_dict()


@at("GET", "/labels/export")
def export_labels(call: Call) -> Any:
    """The labels as the `queries` and the `qrels` that evaluation takes."""
    return call.index.labels().to_export()


@at(
    "POST",
    "/labels",
    members={"query": TEXT, "id": ID, "grade": {"type": "integer", "minimum": 0}},
    required=("query", "id"),
)
def label(call: Call, query: str, id: str, grade: int | None) -> Any:
    """Keep a judgement: 0 is not relevant, more is more so, and no grade withdraws it."""
    call.index.label(query, id, grade)
    return {}


@at(
    "POST",
    "/labels/unanswerable",
    members={"query": TEXT, "unanswerable": {"type": "boolean"}},
    required=("query",),
)
def label_unanswerable(call: Call, query: str, unanswerable: bool | None) -> Any:
    """Keep, or withdraw, the judgement that no document answers a query."""
    call.index.label_unanswerable(query, unanswerable is not False)
    return {}


class _Limited:
    """An index whose searches keep to the server's limits, whatever a mode's name asks for."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._index, name)
        if name not in ("search", "search_many"):
            return method

        def checked(*queries: Any, **options: Any) -> Any:
            spend()
            limited({n: value for n, value in options.items() if not n.startswith("vector")})
            return method(*queries, **options)

        return checked

    def __len__(self) -> int:
        return len(self._index)

    def __contains__(self, id: str) -> bool:
        return id in self._index


@at("POST", "/evaluate", members=_LABELLED, options=(SearchRequest, EvalOptions), is_slow=True)
def evaluate(call: Call, queries: Any, qrels: Any, vectors: Any, fingerprints: Any) -> Any:
    """Measure modes against labelled queries; by default, those kept with the index."""
    from salton.evaluation.evaluating import evaluate

    for name in ("modes", "metrics"):
        if isinstance(listed := call.options.get(name), list) and len(listed) > _MOST_SYSTEMS:
            raise InputError(f"a server takes up to {_MOST_SYSTEMS} {name} at once")
    options = call.options | {"vectors": vectors, "fingerprints": fingerprints}
    return evaluate(_Limited(call.index), queries, qrels, options).to_dict()


_LEARNING = {"members": _LABELLED, "writes": True, "is_slow": True}


@at("POST", "/calibrate", options=(SearchRequest, CalibrateOptions), **_LEARNING)
def calibrate(call: Call, queries: Any, qrels: Any, vectors: Any, fingerprints: Any) -> Any:
    """Fit and keep a probability of relevance, and the cut-off that `abstain` uses."""
    options = call.options | {"vectors": vectors, "fingerprints": fingerprints}
    return call.index.calibrate(queries, qrels, **options).to_dict()


@at("POST", "/tune", options=(SearchRequest, TuneOptions), **_LEARNING)
def tune(call: Call, queries: Any, qrels: Any, vectors: Any, fingerprints: Any) -> Any:
    """Pick a mode's settings by cross-validation, and keep them if they gain."""
    options = call.options | {"vectors": vectors, "fingerprints": fingerprints}
    return call.index.tune(queries, qrels, **options).to_dict()


@at("POST", "/unlearn", writes=True, is_slow=True)
def unlearn(call: Call) -> Any:
    """Forget what tuning and calibration have saved."""
    call.index.unlearn()
    return {}
