"""The paths that change documents."""

from typing import Annotated, Any

from msgspec import Meta

from salton.server.bodies import IDS, OBJECT, PARAMS, TEXT, VECTORS
from salton.server.operation import RequestContext, at, limited

_UPDATES = list[Annotated[OBJECT, Meta(extra_json_schema={"required": ["id"]})]]
_DELETION = {"ids": IDS, "where": TEXT, "params": PARAMS}
_ROLES = {"id": str, "title": str, "text": str | list[str]}
_ADDITION = {"documents": list[OBJECT], "vectors": VECTORS, **_ROLES}
_UPDATE = {"updates": _UPDATES, "vectors": VECTORS}


@at("POST", "/documents", members=_ADDITION, required=("documents",), writes=True, is_slow=True)
def add(
    context: RequestContext, documents: Any, vectors: Any, id: Any, title: Any, text: Any
) -> Any:
    """Add documents, replacing any with the same ids, in one commit.

    `id`, `title` and `text` name the keys that hold those, where they are called otherwise.
    """
    return {"count": context.index.add(documents, vectors, id=id, title=title, text=text)}


@at("POST", "/documents/update", members=_UPDATE, required=("updates",), writes=True, is_slow=True)
def update(context: RequestContext, updates: Any, vectors: Any) -> Any:
    """Change the given keys of documents, in one commit. Null removes a field."""
    return {"count": context.index.update(updates, vectors)}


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
    """Bodies for /documents, /documents/update and /documents/delete, all in one commit or none."""
    with context.index.batch():
        done = [
            (add if "documents" in c else update if "updates" in c else delete)(
                context.index, c, context.encode
            )
            for c in changes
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
