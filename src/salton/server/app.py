"""The FastAPI application over one open index."""

import mimetypes
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException

from salton import __version__
from salton.api.index import Index
from salton.errors import InputError, SaltonError
from salton.server import document_routes, label_routes, search_routes, write_routes
from salton.server.dispatch import Dispatcher
from salton.server.guard import Guard
from salton.server.operation import Operation
from salton.server.options import ServeOptions
from salton.server.refusals import Refusal

# Windows may have another type on record, and a browser would then not run the page.
mimetypes.add_type("text/javascript", ".js")

_PAGE = Path(__file__).with_name("page")
_ERROR = {
    "type": "object",
    "properties": {
        "error": {"type": "string", "description": "The cause and the cure."},
        "type": {"type": "string", "description": "The name of the error in Python."},
        "position": {"type": "integer", "description": "Of a syntax error."},
    },
    "required": ["error", "type"],
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {"application/json": {"schema": _ERROR}}}
    for status, meaning in (
        ("4XX", "Refused"),
        (503, "Busy, or the index cannot be read"),
        (504, "Out of time"),
    )
}


def create_app(index: Index, options: ServeOptions, is_in_process: bool = True) -> FastAPI:
    """`is_in_process` is false where a search waits for other machines."""
    dispatcher = Dispatcher(index, options, is_in_process)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        dispatcher.close()
        index.close()

    app = FastAPI(
        title="Salton",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # Those pages load scripts from elsewhere.
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _refuse, SaltonError: _refuse},
    )
    app.add_middleware(Guard, options=options)

    @app.get("/health")
    async def health() -> Response:
        """Answers once searches are fast, and with 503 while they wait long for their turn."""
        if dispatcher.is_stalled():
            return Response(b'{"status":"overloaded"}', 503, media_type="application/json")
        return Response(b'{"status":"ok"}', media_type="application/json")

    for module in (search_routes, document_routes, write_routes, label_routes):
        for operation in vars(module).values():
            if isinstance(operation, Operation):
                _route(app, operation, dispatcher)

    @app.get("/settings")
    async def settings() -> dict[str, bool]:
        """What this server allows."""
        return {"writable": options.writable, "rerank": options.rerank}

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(dispatcher.metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    app.get("/", include_in_schema=False)(lambda: FileResponse(_PAGE / "index.html"))
    app.mount("/page", StaticFiles(directory=_PAGE))
    return app


class _Direct(APIRoute):
    """A route whose endpoint reads the request itself, and so has no dependencies to solve."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def _route(app: FastAPI, operation: Operation, dispatcher: Dispatcher) -> None:
    async def endpoint(request: Request) -> Response:
        return await dispatcher.answer(operation, request)

    described: dict[str, Any] = {
        "requestBody": {"content": {"application/json": {"schema": operation.schema}}}
    }
    if operation.method == "GET":
        place = {"in": "path", "required": True}
        members = ({"name": each.name, "schema": each.schema} for each in operation.parameters)
        described = {"parameters": [member | place for member in members]}
    app.router.add_api_route(
        operation.path,
        endpoint,
        route_class_override=_Direct,
        methods=[operation.method],
        name=operation.run.__name__,
        operation_id=operation.run.__name__,
        description=operation.run.__doc__,
        responses=_REFUSALS,
        openapi_extra=described,
    )


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, SaltonError):
        return Refusal.of(error).response()
    assert isinstance(error, HTTPException)
    cause = InputError(
        f"{error.detail}: {request.method} {request.scope['path'][:200]}; see /openapi.json"
    )
    return Refusal(error.status_code, cause, **error.headers or {}).response()
