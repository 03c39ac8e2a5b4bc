"""The paths that read."""

from typing import Any

from salton.errors import InputError
from salton.runtime.budget import spend
from salton.server.bodies import IDS, MAX_PAIRS, TEXT, TEXTS, VECTORS
from salton.server.operation import RequestContext, at, limited
from salton.server.refusals import Refusal
from salton.types.options import options_from
from salton.types.request import (
    AroundRequest,
    ContextBudget,
    PairsRequest,
    SearchRequest,
    SuggestRequest,
    checked_request,
    split_context_options,
)

_MAX_PAIRED_DOCUMENTS = 50_000


@at("POST", "/search", members={"query": TEXT, "vector": VECTORS}, options=(SearchRequest,))
def search(context: RequestContext, query: Any, vector: Any) -> Any:
    """The best documents for a text, a vector, or both; or without them, those that pass."""
    return context.results(context.index.search(query, vector=vector, **limited(context.options)))


@at(
    "POST",
    "/search/batch",
    members={"queries": TEXTS, "vectors": VECTORS},
    options=(SearchRequest,),
)
def search_batch(context: RequestContext, queries: Any, vectors: Any) -> Any:
    """A search for each query."""
    rows = vectors and vectors.values
    is_matrix = isinstance(rows, list) and rows and isinstance(rows[0], list)
    options = limited(context.options, len(queries or (rows if is_matrix else [None])))
    found = context.index.search_many(queries, vectors=vectors, **options)
    return {"results": list(map(context.results, found))}


@at("POST", "/facets", members={"query": TEXT, "vector": VECTORS}, options=(SearchRequest,))
def facets(context: RequestContext, query: Any, vector: Any) -> Any:
    """Counts by `facets` and `ranges`: of a query's matches, or of all documents."""
    options = {**limited(context.options), "k": 1}
    if not ((request := checked_request(options)).facets or request.ranges):
        raise InputError("name the fields to count by in 'facets' or 'ranges'")
    found = context.index.search(query, vector=vector, **options).to_dict(context.encode)
    return {name: found[name] for name in ("total", "facets", "ranges", "notes")}


@at(
    "POST",
    "/context",
    members={"query": TEXT, "vector": VECTORS},
    options=(ContextBudget, SearchRequest),
)
def build_context(context: RequestContext, query: Any, vector: Any) -> Any:
    """The text that best answers a question within a budget, with citations."""
    limited(split_context_options(context.options)[1])
    return context.passages(context.index.context(query, vector=vector, **context.options))


@at("POST", "/around", members={"id": str}, required=("id",), options=(AroundRequest,))
def around(context: RequestContext, id: str) -> Any:
    """A hit with the text before and after it."""
    limited(options_from(AroundRequest, context.options).filters())
    return context.passages(context.index.around(id, **context.options))


@at("POST", "/suggest", members={"text": TEXT}, required=("text",), options=(SuggestRequest,))
def suggest(context: RequestContext, text: str) -> Any:
    """The text with likely ends for its last word, best first."""
    limited(options_from(SuggestRequest, context.options).filters())
    return {"suggestions": context.index.suggest(text, **context.options)}


@at("POST", "/similar", members={"id": str}, required=("id",), options=(SearchRequest,))
def similar(context: RequestContext, id: str) -> Any:
    """The documents most like one."""
    return context.results(context.index.similar(id, **limited(context.options)))


@at(
    "POST",
    "/explain",
    members={"query": TEXT, "id": str, "vector": VECTORS},
    required=("id",),
    options=(SearchRequest,),
)
def explain(context: RequestContext, query: Any, id: str, vector: Any) -> Any:
    """A document's score in a search, taken apart; and why, if it is not among the hits."""
    return context.index.explain(query, id, vector=vector, **limited(context.options)).to_dict()


@at("POST", "/pairs", options=(PairsRequest,), is_slow=True)
def pairs(context: RequestContext) -> Any:
    """Pairs of documents that are alike."""
    if len(context.index) > _MAX_PAIRED_DOCUMENTS:
        raise InputError(
            f"a server pairs up to {_MAX_PAIRED_DOCUMENTS:,} documents; run salton pairs beside it"
        )
    request = options_from(PairsRequest, context.options)
    limited(request.filters())
    found = context.index.pairs(
        **context.options | {"max_pairs": min(request.max_pairs, MAX_PAIRS)}
    )
    spend(sum(map(len, found.a)) + sum(map(len, found.b)))
    return found.to_dict()


@at("GET", "/documents/{id:path}", members={"id": str})
def document(context: RequestContext, id: str) -> Any:
    """One document."""
    if (found := context.index.get(id)) is None:
        raise Refusal(404, InputError(f"the index has no document with the id {id[:200]!r}"))
    return found.to_dict(context.encode)


@at("POST", "/documents/get", members={"ids": IDS}, required=("ids",))
def documents(context: RequestContext, ids: list[str]) -> Any:
    """A document for each id, or null."""
    return {"documents": [d and context.document(d) for d in map(context.index.get, ids)]}


@at("POST", "/verify", is_slow=True)
def verify(context: RequestContext) -> Any:
    """Check every byte of the index."""
    return {"bytes": context.index.verify()}


@at("GET", "/info")
def info(context: RequestContext) -> Any:
    """Counts, sizes, fields, the analyser and the model."""
    return context.index.info()


@at("GET", "/commit")
def commit(context: RequestContext) -> Any:
    """A text that changes with each commit, and is the same from every worker."""
    return {"commit": context.index._directory.latest().stamp.hex()}


@at("GET", "/count")
def count(context: RequestContext) -> Any:
    """The number of documents."""
    return {"documents": len(context.index)}


@at("POST", "/analyze", members={"text": TEXT}, required=("text",))
def analyze(context: RequestContext, text: str) -> Any:
    """The terms that get scored."""
    return {"terms": context.index.analyze(text)}


@at("POST", "/embed", members={"texts": TEXTS, "role": str}, required=("texts",), is_slow=True)
def embed(context: RequestContext, texts: list[str], role: str | None) -> Any:
    """A unit vector for each text, as a "document" or as a "query"."""
    vectors, notes = context.index._embedded(texts, role or "document")
    return {"vectors": vectors.tolist(), "dimensions": vectors.shape[1], "notes": notes}
