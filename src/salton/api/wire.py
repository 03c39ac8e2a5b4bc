"""What a client and a server agree on: errors, and values that JSON has no type for."""

from collections.abc import Mapping
from typing import Any

from salton import errors
from salton.errors import QuerySyntaxError, SaltonError, ServerError
from salton.formats.tables.exports.tags import tagged, untagged

__all__ = ["tagged", "untagged"]

# With this header, such a value is tagged with its type.
TYPES_HEADER, TAGGED = "salton-types", "tagged"


def is_url(path: object) -> bool:
    return isinstance(path, str) and path.lower().startswith(("http://", "https://"))


def error_to_dict(error: SaltonError) -> dict[str, Any]:
    place = {"position": error.position} if isinstance(error, QuerySyntaxError) else {}
    message = str(error).encode(errors="replace").decode()
    public = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
    return {"error": message, "type": public.__name__, **place}


def error_from_dict(members: Mapping[str, Any]) -> SaltonError:
    kind = getattr(errors, members["type"], None)
    if kind is QuerySyntaxError:
        return QuerySyntaxError(members["error"], members["position"])
    is_known = isinstance(kind, type) and issubclass(kind, SaltonError)
    return (kind if kind and is_known else ServerError)(members["error"])
