"""The paths that give out many documents, or their vectors."""

from typing import Annotated, Any

from msgspec import Meta

from salton.runtime.budget import AnswerTooLargeError, spend
from salton.server.bodies import IDS, MAX_HITS
from salton.server.operation import RequestContext, at, limited
from salton.types.options import options_from
from salton.types.request import Filters

_PAGE = {
    "after": Annotated[str, Meta(description="The `next` of the page before.")],
    "limit": Annotated[int, Meta(ge=1, le=MAX_HITS, description="Default: 1,000.")],
    "vectors": Annotated[bool, Meta(description="Give each document's stored vector too.")],
}
_DEFAULT_LIMIT = 1000
_NUMBER_BYTES = 22  # JSON spells a float32 in at most about this many.
_MAX_PAGE_NUMBERS = 1 << 20


@at("POST", "/documents/list", members=_PAGE, options=(Filters,))
def list_documents(context: RequestContext, after: Any, limit: Any, vectors: Any) -> Any:
    """A page of documents in the order of their ids. `next` is null after the last page."""
    limited(options_from(Filters, context.options).filters())
    scan, limit = context.index._scan(context.options, bool(vectors)), limit or _DEFAULT_LIMIT
    if vectors and (space := scan.scorers.snapshot.space):
        limit = min(limit, _MAX_PAGE_NUMBERS // max(space.dimensions, 1))
    page: list[dict[str, Any]] = []
    try:
        for document, vector in scan.page(after or "", limit):
            own = context.document(document)
            if vectors:
                own["vector"] = None if vector is None else vector.tolist()
                spend(_NUMBER_BYTES * len(own["vector"] or ()))
            page.append(own)
    except AnswerTooLargeError:  # The page ends early. Its first document always fits.
        limit = len(page)
    return {"documents": page, "next": page[-1]["id"] if len(page) == limit else None}


@at("POST", "/vectors", members={"ids": IDS}, required=("ids",))
def vectors(context: RequestContext, ids: list[str]) -> Any:
    """The stored unit vector of each document."""
    space = context.index.space
    spend(_NUMBER_BYTES * len(ids) * (space.dimensions if space else 0))
    found = context.index.vectors(ids)
    return {"vectors": found.tolist(), "dimensions": found.shape[1]}
