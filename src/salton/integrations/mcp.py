"""An index as two read-only tools of the Model Context Protocol."""

import asyncio
import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from salton import __version__
from salton.errors import InputError, SaltonError, missing_extra, suggest
from salton.integrations.answers import Answers, FetchRequest
from salton.integrations.budget import DEFAULT_BUDGET, MIN_BUDGET, clipped, members_within, to_json
from salton.types.options import options_from, parameters_of
from salton.types.request import MODES, VECTOR_MODES, SearchRequest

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
_WITHHELD = {*_SCORING, "params", "scope", "explain"}
_MAX_ERROR_BYTES = 2000
_MAX_FIELD_BYTES = 1200
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_QUERY = (
    'Words or a question; documents with a "quoted phrase" come first. If a word was corrected, '
    'the answer has what was searched for. In boolean mode: AND, OR, NOT, (), "phrases", prefix*, '
    "field:word."
)
_FETCH = (
    "Read a document that search found. A long text comes a page at a time; begin at a hit's "
    "snippet_start to read on from its match."
)


def serve(index: "SearchIndex", budget: int, rerank: bool) -> None:
    """Serves until standard input ends. Meanwhile the SDK sends stray output to standard error."""

    async def run() -> None:
        server = server_for(index, budget=budget, rerank=rerank)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())


def server_for(
    index: "SearchIndex", *, budget: int = DEFAULT_BUDGET, rerank: bool = False
) -> Server:
    """Returns the SDK's server, for any of its transports. No answer is over `budget` bytes."""
    if budget < MIN_BUDGET:
        raise InputError(f"budget must be at least {MIN_BUDGET:,} bytes, not {budget!r}")
    tools = _Tools(index, budget, rerank)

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
    def __init__(self, index: "SearchIndex", budget: int, rerank: bool) -> None:
        self._index, self._answers = index, Answers(index, budget)
        withheld = _WITHHELD if rerank else {*_WITHHELD, "rerank"}
        self._options = {
            n: p.schema for n, p in parameters_of(SearchRequest).items() if n not in withheld
        }

    def described(self) -> list[types.Tool]:
        info, space = self._index.info(), self._index.space
        searching = dict(self._options)
        if not (space and space.embeds_text):
            by_words = [mode for mode in MODES if mode not in VECTOR_MODES]
            searching["mode"] = searching["mode"] | {
                "enum": by_words,
                "description": "Default: bm25.",
            }
        fetching = {name: each.schema for name, each in parameters_of(FetchRequest).items()}
        return [
            _tool("search", _search_description(info), "query", _QUERY, searching),
            _tool("fetch", _FETCH, "id", "A hit's id, exactly as search gave it.", fetching),
        ]

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        options = dict(arguments)
        if tool == "fetch":
            id = _take_text(options, "id")
            return to_json(self._answers.fetch(id, options_from(FetchRequest, options)))
        if tool != "search":
            raise InputError(f"unknown tool {tool[:80]!r}; {suggest(tool, ['search', 'fetch'])}")
        query = _take_text(options, "query")
        for name in options.keys() - self._options.keys():
            raise InputError(f"search has no option {name[:80]!r}; {suggest(name, self._options)}")
        return to_json(self._answers.search(query, options))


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
        f"Fields for where, facets and distinct: {', '.join(names)}. In where, put text and ISO "
        "dates in single quotes. Fields that begin with _ say where in a file a document is."
    )


def _tool(name: str, text: str, subject: str, about: str, options: Mapping[str, Any]) -> types.Tool:
    schema = {
        "type": "object",
        "properties": {subject: {"type": "string", "description": about}, **options},
        "required": [subject],
        "additionalProperties": False,
    }
    return types.Tool(name=name, description=text, input_schema=schema, annotations=_READ_ONLY)
