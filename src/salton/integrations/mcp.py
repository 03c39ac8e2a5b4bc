"""An index as read-only tools of the Model Context Protocol."""

import asyncio
import logging
from collections.abc import Container, Mapping
from typing import TYPE_CHECKING, Any

from salton import __version__
from salton.errors import InputError, SaltonError, missing_extra, suggest
from salton.integrations.answers import Answers, FetchRequest
from salton.integrations.budget import DEFAULT_BUDGET, MIN_BUDGET, clipped, members_within, to_json
from salton.types.options import parameters_of
from salton.types.request import (
    LISTING_OPTIONS,
    MODES,
    VECTOR_MODES,
    AroundRequest,
    ContextBudget,
    Filters,
    SearchRequest,
)

try:
    from mcp import MCPError, types
    from mcp.server import Server
    from mcp.server.stdio import stdio_server
except ImportError as error:
    raise missing_extra("salton mcp", "mcp") from error

if TYPE_CHECKING:
    from salton.api.protocol import SearchIndex

# Scoring is for the index's owner to tune: another setting would void its calibration.
_SCORING = {name for mode in MODES for name in SearchRequest().scoring(mode)} - {"diversity"}
_WITHHELD = {*_SCORING, "params", "scope", "explain", "mark_text"}
_MAX_ERROR_BYTES = 2000
_MAX_FIELD_BYTES = 1200
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_QUERY = (
    'Words or a question; documents with a "quoted phrase" come first. If a word was corrected, '
    'the answer has what was searched for. In boolean mode: AND, OR, NOT, (), "phrases", prefix*, '
    "field:word. Leave it out to list documents by where and sort."
)
_BROWSING = {"where", "sort", "facets", "ranges"}
_ID = "A hit's id, exactly as it was given."
_CONTEXT = (
    "Get the sentences that best answer a question, from any documents, in one call. Each passage "
    "has a mark such as [1] to cite it by, which sources explains."
)
_AROUND = "Read a hit, or its passage from start to end, with the text before and after it."
_FETCH = (
    "Read a document that search found. A long text comes a page at a time; begin at a hit's "
    "snippet_start to read on from its match."
)


def serve(index: "SearchIndex", budget: int, rerank: bool, **scope: Any) -> None:
    """Serves until standard input ends. Meanwhile the SDK sends stray output to standard error."""

    async def run() -> None:
        server = server_for(index, budget=budget, rerank=rerank, **scope)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())


def server_for(
    index: "SearchIndex",
    *,
    budget: int = DEFAULT_BUDGET,
    rerank: bool = False,
    scope: str | None = None,
    scope_params: Any = None,
) -> Server:
    """Returns the SDK's server, for any of its transports. No answer is over `budget` bytes.

    No tool shows a document outside `scope`.
    """
    if budget < MIN_BUDGET:
        raise InputError(f"budget must be at least {MIN_BUDGET:,} bytes, not {budget!r}")
    Filters(scope=scope, scope_params=scope_params)  # This refuses values without a scope.
    within = {} if scope is None else {"scope": scope, "scope_params": scope_params}
    tools = _Tools(index, Answers(index, budget, within), rerank, within)

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        try:
            return types.ListToolsResult(tools=await asyncio.to_thread(tools.described))
        except (SaltonError, OSError) as error:
            raise MCPError(types.INTERNAL_ERROR, _message_of(error)) from error

    async def call_tool(context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text = await asyncio.to_thread(tools.call, call.name, call.arguments or {})
        except Exception as error:  # The SDK would answer only "Internal server error".
            if not isinstance(error, SaltonError):
                logging.getLogger(__name__).exception("a tool call failed")
            refusal = types.TextContent(text=_message_of(error))
            return types.CallToolResult(content=[refusal], is_error=True)
        # No structured copy: a client that passed on both would spend the budget twice.
        return types.CallToolResult(content=[types.TextContent(text=text)])

    return Server("salton", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


class _Tools:
    def __init__(
        self, index: "SearchIndex", answers: Answers, rerank: bool, scope: dict[str, Any]
    ) -> None:
        self._index, self._answers, self._scope = index, answers, scope
        withheld = _WITHHELD if rerank else {*_WITHHELD, "rerank"}
        self._options = {
            "search": _schemas(SearchRequest, withheld),
            "context": _schemas(ContextBudget)
            | _schemas(SearchRequest, {*withheld, *LISTING_OPTIONS}),
            "fetch": _schemas(FetchRequest),
            "around": _schemas(AroundRequest, {"where", "scope"}),
        }

    def described(self) -> list[types.Tool]:
        info, space = self._index.info(), self._index.space
        if self._scope:
            info["documents"] = self._index.search(k=1, **self._scope).total
        options = {tool: dict(own) for tool, own in self._options.items()}
        for own in () if space and space.embeds_text else (options["search"], options["context"]):
            by_words = [mode for mode in MODES if mode not in VECTOR_MODES]
            own["mode"] = own["mode"] | {"enum": by_words, "description": "Default: bm25."}
        return [
            _tool("search", _search_description(info), "query", _QUERY, options["search"]),
            _tool("fetch", _FETCH, "id", _ID, options["fetch"]),
            _tool("context", _CONTEXT, "query", "The question.", options["context"]),
            _tool("around", _AROUND, "id", _ID, options["around"]),
        ]

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        if (known := self._options.get(tool)) is None:
            raise InputError(f"unknown tool {tool[:80]!r}; {suggest(tool, self._options)}")
        options, subject = dict(arguments), "id" if tool in ("fetch", "around") else "query"
        is_browsing = (
            tool == "search" and options.get("query") is None and options.keys() & _BROWSING
        )
        text = options.pop("query", None) if is_browsing else _take_text(options, subject)
        for name in options.keys() - known.keys():
            raise InputError(f"{tool} has no option {name[:80]!r}; {suggest(name, known)}")
        return to_json(getattr(self._answers, tool)(text, options))


def _schemas(kind: type, withheld: Container[str] = ()) -> dict[str, Any]:
    return {name: own.schema for name, own in parameters_of(kind).items() if name not in withheld}


def _take_text(arguments: dict[str, Any], name: str) -> str:
    if not isinstance(value := arguments.pop(name, None), str):
        raise InputError(f"{name} is required, as a string; not {value!r:.80}")
    return value


def _message_of(error: Exception) -> str:
    """A message may quote a value of any size, or a path that is not Unicode."""
    message = str(error) if isinstance(error, SaltonError) else f"{type(error).__name__}: {error}"
    return clipped(message.encode(errors="replace").decode(), _MAX_ERROR_BYTES)


def _search_description(info: Mapping[str, Any]) -> str:
    kinds = {
        '"' + name.replace('"', '""') + '"': " or ".join(kinds)
        for name, kinds in info["fields"].items()
        if kinds != ["json"]  # A filter cannot look into JSON.
    }
    shown = members_within(kinds, _MAX_FIELD_BYTES)
    names = ["id", "title", "text", *(f"{name} ({kind})" for name, kind in shown.items())]
    if left := len(kinds) - len(shown):
        names.append(f"and {left:,} more, which hits show")
    searched = ", ".join(members_within(info["searchable"], _MAX_FIELD_BYTES // 4))
    calibrations = [name for name in info["learned"] if name.startswith("calibration")]
    abstaining = (
        f"The index has a {' and a '.join(calibrations)}: there, hits have a probability of being "
        'relevant, and abstain answers "no good match" where none is likely.'
        if calibrations
        else "The index is not calibrated, so abstain is refused, and the best hit may be poor."
    )
    return (
        f"Search {info['documents']:,} documents. Hits come best first, each with a snippet, an id "
        "for fetch, and the location to cite if it came from a file. A score orders hits; it is "
        f"not a confidence. {abstaining}\n"
        f"Words are searched in: {searched}.\n"
        f"Fields for where, sort, facets and the like: {', '.join(names)}. In where, put text "
        "and ISO dates in single quotes. Fields that begin with _ say where in a file a document "
        "is."
    )


def _tool(name: str, text: str, subject: str, about: str, options: Mapping[str, Any]) -> types.Tool:
    schema = {
        "type": "object",
        "properties": {subject: {"type": "string", "description": about}, **options},
        "required": [subject] * (name != "search"),
        "additionalProperties": False,
    }
    return types.Tool(name=name, description=text, input_schema=schema, annotations=_READ_ONLY)
