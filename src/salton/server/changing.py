"""The paths that change documents."""

from typing import Any

from salton.server.bodies import IDS, PARAMS, TEXT, VECTORS, Schema
from salton.server.operation import Call, at, limited

_DOCUMENTS: Schema = {"type": "array", "items": {"type": "object", "required": ["id"]}}
_DELETION = {"ids": IDS, "where": TEXT, "params": PARAMS}
_ADDITION = {"documents": _DOCUMENTS, "vectors": VECTORS}


@at("POST", "/documents", members=_ADDITION, required=("documents",), writes=True, is_slow=True)
def add(call: Call, documents: Any, vectors: Any) -> Any:
    """Add documents, replacing any with the same ids, in one commit."""
    return {"count": call.index.add(documents, vectors)}


@at("POST", "/documents/delete", members=_DELETION, writes=True, is_slow=True)
def delete(call: Call, ids: Any, where: Any, params: Any) -> Any:
    """Delete by id or by filter."""
    limited({"where": where})
    return {"count": call.index.delete(ids, where=where, params=params)}


@at(
    "POST",
    "/changes",
    members={"changes": {"type": "array", "items": {"type": "object"}, "maxItems": 10_000}},
    required=("changes",),
    writes=True,
    is_slow=True,
)
def changes(call: Call, changes: list[dict[str, Any]]) -> Any:
    """Bodies for /documents and /documents/delete, all in one commit or none."""
    with call.index.batch():
        done = [(add if "documents" in c else delete)(call.index, c, call.spell) for c in changes]
    return {"counts": [each["count"] for each in done]}


@at("POST", "/compact", writes=True, is_slow=True)
def compact(call: Call) -> Any:
    """Drop deleted documents from the disk, and join small segments."""
    call.index.compact()
    return {}


@at("POST", "/approximate", members={"recall": {"type": ["number"]}}, writes=True, is_slow=True)
def approximate(call: Call, recall: Any) -> Any:
    """Search vectors by graphs that are tuned to this recall; without one, exactly."""
    call.index.approximate(recall)
    return {}
