"""A request's JSON: its limits, its members, and their schema for OpenAPI."""

import asyncio
from typing import Annotated, Any

from msgspec import Meta, json
from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from salton.errors import InputError
from salton.server.refusals import Refusal
from salton.types.options import Parameter, Schema, parameters_of
from salton.types.request import MAX_BATCH_HITS, MAX_BATCH_QUERIES
from salton.types.space import Vectors

MAX_BYTES = 16 << 20
MAX_WRITTEN_BYTES = 128 << 20
MAX_QUERY_CHARACTERS = 100_000
MAX_HITS = 10_000
MAX_FACETS = 50
MAX_ANSWER_BYTES = 64 << 20
MAX_PATTERNS = 256
MAX_PAIRS = 1_000_000
_BODY_SECONDS = 60

# These are the annotations of members that are not options.
TEXT: Any = Annotated[str, Meta(max_length=MAX_QUERY_CHARACTERS)]
TEXTS: Any = Annotated[list[TEXT], Meta(max_length=MAX_BATCH_QUERIES)]
IDS: Any = Annotated[list[str], Meta(max_length=MAX_BATCH_HITS)]
OBJECT: Any = dict[str, Any]
PARAMS: Any = Annotated[
    list[Any] | OBJECT, Meta(description="Values for ? or :name in the filter.")
]
_ROWS = {"anyOf": [json.schema(list[float]), json.schema(list[list[float]])]}
VECTORS: Any = Annotated[
    OBJECT,
    Meta(
        description="One vector or a row for each text, and the name of the model that made them.",
        extra_json_schema={
            "properties": {"model": json.schema(str), "values": _ROWS},
            "required": ["model", "values"],
        },
    ),
]


async def read_body(request: Request, most: int) -> dict[str, Any]:
    if int(request.headers.get("content-length", 0)) > most:
        raise _too_large(most)
    content = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                content += chunk
                if len(content) > most:
                    raise _too_large(most)
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, InputError(f"the body did not come within {_BODY_SECONDS} s")) from None
    try:
        body = from_json(content.removeprefix(b"\xef\xbb\xbf") or b"{}")
    except ValueError as error:  # Nesting past 200 levels raises this too.
        raise InputError(f"the body is not usable JSON: {error}") from None
    if not isinstance(body, dict):
        raise InputError("the body must be a JSON object")
    return body


def _too_large(most: int) -> Refusal:
    return Refusal(413, InputError(f"the body is over the limit of {most >> 20} MiB; send less"))


def take(body: dict[str, Any], member: Parameter, is_required: bool) -> Any:
    """Removes a member that is not an option from the body, and checks it."""
    if (value := body.pop(member.name, None)) is None:
        if is_required:
            raise InputError(f"the body needs {member.name!r}")
        return None
    value = member.checked(value)
    if member.annotation is not VECTORS:
        return value
    if value.keys() != {"model", "values"}:
        raise InputError('vectors are an object of "values" and the "model" that made them')
    return Vectors(value["values"], value["model"])


def schema_of(members: list[Parameter], required: tuple[str, ...], *options: Any) -> Schema:
    members = [*members, *(each for kind in options for each in parameters_of(kind).values())]
    properties = {member.name: member.schema for member in members}
    if "where" in properties:
        properties["params"] = json.schema(PARAMS)
    if "scope" in properties:
        properties["scope_params"] = json.schema(PARAMS)
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    return shape | ({"required": list(required)} if required else {})
