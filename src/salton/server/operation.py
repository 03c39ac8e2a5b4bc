"""One thing that the server does. None takes the name of a file or of a model."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import filterfalse
from typing import Any

from salton.api.index import Index
from salton.errors import InputError, suggest
from salton.runtime.budget import spend
from salton.server import bodies
from salton.types.context import Context
from salton.types.documents import Document, ValueCodec
from salton.types.options import Parameter, Schema
from salton.types.request import MAX_BATCH_HITS, MAX_BATCH_QUERIES, checked_request
from salton.types.results import Results

# Quoted text is matched only to pass over it.
_PATTERN = re.compile(r"""'[^']*'|"[^"]*"|(\bI?LIKE\b|~~)""", re.IGNORECASE)


@dataclass(slots=True)
class RequestContext:
    index: Index
    options: dict[str, Any]
    encode: ValueCodec
    _documents: int = 0

    def document(self, document: Document) -> dict[str, Any]:
        self._spend_on(document)
        return document.to_dict(self.encode)

    def results(self, results: Results) -> dict[str, Any]:
        for hit in results:
            self._spend_on(hit.document)
        return results.to_dict(self.encode)

    def passages(self, context: Context) -> dict[str, Any]:
        for passage in context.passages[1:]:
            spend(len(passage.id) + len(passage.title) + len(repr(passage.fields)))
        return context.to_dict(self.encode)

    def _spend_on(self, document: Document) -> None:
        """An answer's first document is free, so that each can be fetched, however large."""
        if self._documents:
            fields = len(repr(document.fields)) if document.fields else 0
            spend(len(document.id) + len(document.title) + len(document.text) + fields)
        self._documents += 1


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    run: Callable[..., Any]  # It takes the context, and then `members` in order.
    members: Mapping[str, Any] = field(default_factory=dict)  # their annotations, by name
    required: tuple[str, ...] = ()
    options: tuple[Any, ...] = ()  # dataclasses
    writes: bool = False
    is_slow: bool = False

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [Parameter(name, annotation) for name, annotation in self.members.items()]

    @cached_property
    def schema(self) -> Schema:
        return bodies.schema_of(self.parameters, self.required, *self.options)

    def __call__(self, index: Index, body: dict[str, Any], encode: ValueCodec) -> Any:
        known = self.schema["properties"]
        for name in filterfalse(known.__contains__, body):
            raise InputError(f"unknown option {name[:100]!r}; {suggest(name[:100], known)}")
        members = [bodies.take(body, each, each.name in self.required) for each in self.parameters]
        return self.run(RequestContext(index, body, encode), *members)


def at(method: str, path: str, **facts: Any) -> Callable[[Callable[..., Any]], Operation]:
    return partial(Operation, method, path, **facts)


def _patterns_in(where: str) -> int:
    """Each pattern reads a whole column of text. This counts them before any time is spent."""
    return sum(map(bool, _PATTERN.findall(where)))


def limited(options: Mapping[str, Any], queries: int = 1) -> Mapping[str, Any]:
    request = checked_request(options)
    filters = request.where or "", request.scope or ""
    for name, size, most in (
        ("offset + k", request.offset + request.k, bodies.MAX_HITS),
        (
            "the number of facets",
            len(request.facets) + len(request.ranges or ()),
            bodies.MAX_FACETS,
        ),
        ("the number of boosts", len(request.boost or ()), bodies.MAX_FACETS),
        ("the length of a filter", max(map(len, filters)), bodies.MAX_QUERY_CHARACTERS),
        ("the number of LIKE patterns", sum(map(_patterns_in, filters)), bodies.MAX_PATTERNS),
        ("the number of queries", queries, MAX_BATCH_QUERIES),
        (
            "the number of hits, a reranked one counting 20,",
            queries * request.cost,
            MAX_BATCH_HITS,
        ),
    ):
        if size > most:
            raise InputError(f"{name} is {size:,}, over this server's limit of {most:,}")
    return options
