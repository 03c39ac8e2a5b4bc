"""A user's function, or a LangChain `Embeddings`, as an encoder."""

import inspect
from collections.abc import Callable
from typing import Any

from salton.embedding.encoders.protocol import (
    DEFAULT_BATCH_SIZE,
    DEFAULT_MAX_TOKENS,
    Encoder,
    check_settings,
)
from salton.errors import InputError


class Embedder(Encoder):
    """`function(texts, role)` returns an (n, d) array; `role` is "document" or "query".

    A LangChain `Embeddings` may stand for the function. For the settings, see `Encoder`.
    """

    def __init__(
        self,
        function: Callable[[list[str], str], Any] | Any,
        name: str,
        *,
        dimensions: int | None = None,
        tokenizer: Any = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        batch_size: int = DEFAULT_BATCH_SIZE,
        batch_tokens: int | None = None,
        concurrency: int = 1,
    ) -> None:
        if not (callable(function) or is_langchain(function)):
            raise InputError(f"Embedder takes a function, not a {type(function).__name__}")
        if inspect.iscoroutinefunction(function):
            raise InputError("Embedder takes a plain function; call an async one by asyncio.run")
        self._function, self.name, self.dimensions = function, name, dimensions
        self.tokenizer, self.max_tokens = tokenizer, max_tokens
        self.batch_size, self.batch_tokens, self.concurrency = batch_size, batch_tokens, concurrency
        check_settings(self)

    def encode(self, texts: list[str], role: str) -> Any:
        function: Any = self._function
        if not is_langchain(function):
            return function(texts, role)
        if role == "query":
            return [function.embed_query(text) for text in texts]
        return function.embed_documents(texts)

    def __repr__(self) -> str:
        return f"<salton.Embedder {self.name!r}>"


def is_langchain(model: object) -> bool:
    """Goes by the methods of `Embeddings`, so that LangChain need not be installed."""
    return hasattr(model, "embed_documents") and hasattr(model, "embed_query")
