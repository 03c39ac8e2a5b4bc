"""The paths that change documents."""

from typing import Annotated, Any

from msgspec import Meta

from salton.server.bodies import IDS, OBJECT, PARAMS, TEXT, VECTORS
from salton.server.operation import RequestContext, at, limited

_DOCUMENTS = list[Annotated[OBJECT, Meta(extra_json_schema={"required": ["id"]})]]
_DELETION = {"ids": IDS, "where": TEXT, "params": PARAMS}
_ADDITION = {"documents": _DOCUMENTS, "vectors": VECTORS}


@at("POST", "/documents", members=_ADDITION, required=("documents",), writes=True, is_slow=True)
def add(context: RequestContext, documents: Any, vectors: Any) -> Any:
    """Add documents, replacing any with the same ids, in one commit."""
    return {"count": context.index.add(documents, vectors)}


@at("POST", "/documents/delete", members=_DELETION, writes=True, is_slow=True)
def delete(context: RequestContext, ids: Any, where: Any, params: Any) -> Any:
    """Delete by id or by filter."""
    limited({"where": where})
    return {"count": context.index.delete(ids, where=where, params=params)}


@at(
    "POST",
    "/changes",
    members={"changes": Annotated[list[OBJECT], Meta(max_length=10_000)]},
    required=("changes",),
    writes=True,
    is_slow=True,
)
def changes(context: RequestContext, changes: list[dict[str, Any]]) -> Any:
    """Bodies for /documents and /documents/delete, all in one commit or none."""
    with context.index.batch():
        done = [
            (add if "documents" in c else delete)(context.index, c, context.encode) for c in changes
        ]
    return {"counts": [each["count"] for each in done]}


@at("POST", "/compact", writes=True, is_slow=True)
def compact(context: RequestContext) -> Any:
    """Drop deleted documents from the disk, and join small segments."""
    context.index.compact()
    return {}


@at("POST", "/approximate", members={"recall": float}, writes=True, is_slow=True)
def approximate(context: RequestContext, recall: Any) -> Any:
    """Search vectors by graphs that are tuned to this recall; without one, exactly."""
    context.index.approximate(recall)
    return {}


@at("POST", "/searchable", members={"searchable": dict[str, float]}, writes=True, is_slow=True)
def searchable(context: RequestContext, searchable: Any) -> Any:
    """Search these fields with these weights from now on; without any, the default ones."""
    context.index.set_searchable(searchable)
    return {}


@at("POST", "/synonyms", members={"synonyms": list[list[str]]}, writes=True, is_slow=True)
def synonyms(context: RequestContext, synonyms: Any) -> Any:
    """Replace the groups of words and phrases that find each other; without any, remove them."""
    context.index.set_synonyms(synonyms)
    return {}
