"""One thing that the server does. None takes the name of a file or of a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import filterfalse
from typing import Any

from salton.documents import Spelling
from salton.errors import InputError, suggest
from salton.index import Index
from salton.querying import checked_request
from salton.request import MOST_BATCH_HITS, MOST_BATCH_QUERIES
from salton.server import bodies
from salton.server.bodies import Schema


@dataclass(slots=True)
class Call:
    index: Index
    options: dict[str, Any]
    spell: Spelling


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    run: Callable[..., Any]  # takes a call, then `members` in order
    members: Mapping[str, Schema] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    options: tuple[Any, ...] = ()  # dataclasses
    writes: bool = False
    is_slow: bool = False

    @cached_property
    def schema(self) -> Schema:
        return bodies.schema_of(self.members, self.required, *self.options)

    def __call__(self, index: Index, body: dict[str, Any], spell: Spelling) -> Any:
        known = self.schema["properties"]
        for name in filterfalse(known.__contains__, body):
            raise InputError(f"unknown option {name[:100]!r}; {suggest(name[:100], known)}")
        members = [bodies.take(body, n, s, n in self.required) for n, s in self.members.items()]
        return self.run(Call(index, body, spell), *members)


def at(method: str, path: str, **facts: Any) -> Callable[[Callable[..., Any]], Operation]:
    return partial(Operation, method, path, **facts)


def limited(options: Mapping[str, Any], queries: int = 1) -> Mapping[str, Any]:
    request = checked_request(options)
    for name, size, most in (
        ("offset + k", request.offset + request.k, bodies.MOST_HITS),
        ("the number of facets", len(request.facets), bodies.MOST_FACETS),
        ("the length of where", len(request.where or ""), bodies.MOST_QUERY_CHARACTERS),
        ("the number of queries", queries, MOST_BATCH_QUERIES),
        (
            "the number of hits, a reranked one counting 20,",
            queries * request.effort,
            MOST_BATCH_HITS,
        ),
    ):
        if size > most:
            raise InputError(f"{name} is {size:,}, over this server's limit of {most:,}")
    return options
