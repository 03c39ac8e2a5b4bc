"""The paths that read."""

from typing import Any

from salton.budget import spend
from salton.errors import InputError
from salton.options import options_from
from salton.querying import checked_request
from salton.request import PairsRequest, SearchRequest
from salton.server.bodies import ID, IDS, MAX_PAIRS, TEXT, TEXTS, VECTORS
from salton.server.operation import Call, at, limited
from salton.server.refusals import Refusal

_MOST_PAIRED_DOCUMENTS = 50_000


@at("POST", "/search", members={"query": TEXT, "vector": VECTORS}, options=(SearchRequest,))
def search(call: Call, query: Any, vector: Any) -> Any:
    """The best documents for a text, a vector, or both."""
    return call.results(call.index.search(query, vector=vector, **limited(call.options)))


@at(
    "POST",
    "/search/batch",
    members={"queries": TEXTS, "vectors": VECTORS},
    options=(SearchRequest,),
)
def search_batch(call: Call, queries: Any, vectors: Any) -> Any:
    """A search for each query."""
    rows = vectors and vectors.values
    is_matrix = isinstance(rows, list) and rows and isinstance(rows[0], list)
    options = limited(call.options, len(queries or (rows if is_matrix else [None])))
    found = call.index.search_many(queries, vectors=vectors, **options)
    return {"results": list(map(call.results, found))}


@at("POST", "/facets", members={"query": TEXT, "vector": VECTORS}, options=(SearchRequest,))
def facets(call: Call, query: Any, vector: Any) -> Any:
    """Counts by each value of the fields in `facets`: of a query's matches, or of all documents."""
    options = {**limited(call.options), "k": 1}
    if not checked_request(options).facets:
        raise InputError("name the fields to count by in 'facets'")
    if query is None and vector is None:
        query, options["mode"] = "a OR NOT a", "boolean"  # true of every document
    found = call.index.search(query, vector=vector, **options).to_dict(call.spell)
    return {"total": found["total"], "facets": found["facets"]}


@at("POST", "/similar", members={"id": ID}, required=("id",), options=(SearchRequest,))
def similar(call: Call, id: str) -> Any:
    """The documents most like one."""
    return call.results(call.index.similar(id, **limited(call.options)))


@at(
    "POST",
    "/explain",
    members={"query": TEXT, "id": ID, "vector": VECTORS},
    required=("id",),
    options=(SearchRequest,),
)
def explain(call: Call, query: Any, id: str, vector: Any) -> Any:
    """A document's score in a search, taken apart; and why, if it is not among the hits."""
    return call.index.explain(query, id, vector=vector, **limited(call.options)).to_dict()


@at("POST", "/pairs", options=(PairsRequest,), is_slow=True)
def pairs(call: Call) -> Any:
    """Pairs of documents that are alike."""
    if len(call.index) > _MOST_PAIRED_DOCUMENTS:
        raise InputError(
            f"a server pairs up to {_MOST_PAIRED_DOCUMENTS:,} documents; run salton pairs beside it"
        )
    request = options_from(PairsRequest, call.options)
    limited({"where": request.where})
    found = call.index.pairs(**call.options | {"max_pairs": min(request.max_pairs, MAX_PAIRS)})
    spend(sum(map(len, found.a)) + sum(map(len, found.b)))
    return found.to_dict()


@at("GET", "/documents/{id:path}", members={"id": ID})
def document(call: Call, id: str) -> Any:
    """One document."""
    if (found := call.index.get(id)) is None:
        raise Refusal(404, InputError(f"the index has no document with the id {id[:200]!r}"))
    return found.to_dict(call.spell)


@at("POST", "/documents/get", members={"ids": IDS}, required=("ids",))
def documents(call: Call, ids: list[str]) -> Any:
    """A document for each id, or null."""
    return {"documents": [d and call.document(d) for d in map(call.index.get, ids)]}


@at("POST", "/verify", is_slow=True)
def verify(call: Call) -> Any:
    """Check every byte of the index."""
    return {"bytes": call.index.verify()}


@at("GET", "/info")
def info(call: Call) -> Any:
    """Counts, sizes, fields, the analyser and the model."""
    return call.index.info()


@at("GET", "/count")
def count(call: Call) -> Any:
    """The number of documents."""
    return {"documents": len(call.index)}


@at("POST", "/analyze", members={"text": TEXT}, required=("text",))
def analyze(call: Call, text: str) -> Any:
    """The terms that get scored."""
    return {"terms": call.index.analyze(text)}


@at("POST", "/embed", members={"texts": TEXTS, "role": ID}, required=("texts",), is_slow=True)
def embed(call: Call, texts: list[str], role: str | None) -> Any:
    """A unit vector for each text, as a "document" or as a "query"."""
    vectors, notes = call.index._embedded(texts, role or "document")
    return {"vectors": vectors.tolist(), "dimensions": vectors.shape[1], "notes": notes}
