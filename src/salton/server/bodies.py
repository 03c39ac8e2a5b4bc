"""A request's JSON: its limits, its members, and their schema for OpenAPI."""

import asyncio
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from salton.errors import InputError
from salton.options import option_schema
from salton.request import MOST_BATCH_HITS, MOST_BATCH_QUERIES
from salton.server.refusals import Refusal
from salton.space import Vectors

Schema = dict[str, Any]

MOST_BYTES = 16 << 20
MOST_WRITTEN_BYTES = 128 << 20
MOST_QUERY_CHARACTERS = 100_000
MOST_HITS = 10_000
MOST_FACETS = 50
MAX_ANSWER_BYTES = 64 << 20
MAX_PATTERNS = 256
MAX_PAIRS = 1_000_000
_BODY_SECONDS = 60

TEXT: Schema = {"type": "string", "maxLength": MOST_QUERY_CHARACTERS}
TEXTS: Schema = {"type": "array", "items": TEXT, "maxItems": MOST_BATCH_QUERIES}
ID: Schema = {"type": "string"}
IDS: Schema = {"type": "array", "items": ID, "maxItems": MOST_BATCH_HITS}
PARAMS: Schema = {"type": ["array", "object"], "description": "Values for ? or :name in where."}
_ROW: Schema = {"type": "array", "items": {"type": "number"}}
VECTORS: Schema = {
    "type": "object",
    "description": "One vector or a row for each text, and the name of the model that made them.",
    "properties": {"model": ID, "values": {"anyOf": [_ROW, {"type": "array", "items": _ROW}]}},
    "required": ["model", "values"],
}
_TYPES = {"string": str, "array": list, "object": dict, "integer": int, "boolean": bool}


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
    except ValueError as error:  # nesting past 200 too
        raise InputError(f"the body is not usable JSON: {error}") from None
    if not isinstance(body, dict):
        raise InputError("the body must be a JSON object")
    return body


def _too_large(most: int) -> Refusal:
    return Refusal(413, InputError(f"the body is over the limit of {most >> 20} MiB; send less"))


def take(body: dict[str, Any], name: str, schema: Schema, is_required: bool) -> Any:
    """Remove a member that is not an option, checking its type and its size."""
    if (value := body.pop(name, None)) is None:
        if is_required:
            raise InputError(f"the body needs {name!r}")
        return None
    _check(name, value, schema)
    return vectors_from(value) if schema is VECTORS else value


def vectors_from(value: Any) -> Vectors:
    if not isinstance(value, dict) or value.keys() != {"model", "values"}:
        raise InputError('vectors are an object of "values" and the "model" that made them')
    return Vectors(value["values"], value["model"])


def _check(name: str, value: Any, schema: Schema) -> None:
    if isinstance(kind := schema.get("type"), str) and type(value) is not _TYPES[kind]:
        raise InputError(f"{name} must be a JSON {kind}, not {value!r:.60}")
    if (most := schema.get("maxLength", schema.get("maxItems"))) and len(value) > most:
        unit = "characters" if kind == "string" else "items"
        raise InputError(f"{name} has {len(value):,} {unit}, over the limit of {most:,}")
    for item in value if "items" in schema else ():
        _check(f"each of {name}", item, schema["items"])


def schema_of(members: Mapping[str, Schema], required: tuple[str, ...], *options: Any) -> Schema:
    flags = {
        f.name: f for kind in options for f in fields(kind) if f.metadata or f.name == "params"
    }
    properties = {
        **members,
        **{name: option_schema(flag) if flag.metadata else PARAMS for name, flag in flags.items()},
    }
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    return shape | ({"required": list(required)} if required else {})
