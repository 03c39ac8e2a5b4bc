"""An OpenAI-compatible `/v1/embeddings` service as an encoder.

An index records only the model's name. The address and the key come from the caller each time, so
an index from a stranger can direct neither a key nor a text anywhere.
"""

import math
import os
import random
import time
import weakref
from typing import Any

import httpx2

from salton.embedding.encoders.protocol import (
    DEFAULT_BATCH_SIZE,
    DEFAULT_MAX_TOKENS,
    Encoder,
    check_settings,
)
from salton.embedding.encoders.replies import Failure, TooLarge, Transient, vectors_in
from salton.errors import InputError, ModelError, first_line
from salton.runtime.budget import spend

# These are OpenAI's limits on one request.
_MAX_INPUTS = 2048
_MAX_REQUEST_TOKENS = 300_000

_SEARCH_PATIENCE = 10.0  # Someone is waiting for a single query, so no later retry is made.
_FIRST_PAUSE, _MAX_PAUSE = 0.5, 30.0
_MAX_RETRY_AFTER = 120.0
_NAP = 0.1


class EmbeddingService(Encoder):
    """`url` is the service's base, such as http://localhost:8080/v1, and `name` its model.

    `dimensions` asks a model that can for shorter vectors. A request has `timeout` s to be
    answered, and is sent up to `retries` more times. For the other settings, see `Encoder`.
    """

    def __init__(
        self,
        url: str,
        name: str,
        *,
        key: str | None = None,
        dimensions: int | None = None,
        tokenizer: Any = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        batch_size: int = DEFAULT_BATCH_SIZE,
        batch_tokens: int = _MAX_REQUEST_TOKENS,
        concurrency: int = 4,
        timeout: float = 60.0,
        retries: int = 7,
    ) -> None:
        self._url, self._key = _endpoint(url), _checked_key(key)
        self.name, self.dimensions = name, dimensions
        self.tokenizer, self.max_tokens = tokenizer, max_tokens
        self.batch_size, self.batch_tokens, self.concurrency = batch_size, batch_tokens, concurrency
        check_settings(self)
        if batch_size > _MAX_INPUTS:
            raise InputError(f"batch_size can be {_MAX_INPUTS} for a service, but not {batch_size}")
        if not (isinstance(timeout, int | float) and 0 < timeout < 1e9):
            raise InputError(f"timeout must be a number of seconds over 0, not {timeout!r}")
        if type(retries) is not int or retries < 0:
            raise InputError(f"retries must be a whole number from 0, not {retries!r}")
        self._timeout, self._retries = timeout, retries
        self._clients: dict[int, httpx2.Client] = {}  # by process, since a fork shares no socket
        self._resume_at = 0.0  # A Retry-After holds back every thread until then.

    def encode(self, texts: list[str], role: str) -> list[list[float]]:
        patience = _SEARCH_PATIENCE if role == "query" and len(texts) == 1 else math.inf
        try:
            return self._retried(texts, time.monotonic() + patience)
        except TooLarge as failure:
            if not (half := len(texts) // 2):
                raise self._error(f"{failure}; lower passage_tokens or max_tokens") from None
        except Failure as failure:
            raise self._error(str(failure)) from None
        self.batch_size = min(self.batch_size, half)
        return self.encode(texts[:half], role) + self.encode(texts[half:], role)

    def _retried(self, texts: list[str], deadline: float) -> list[list[float]]:
        attempts, retry_at = 0, 0.0
        while True:
            while (left := max(retry_at, self._resume_at) - time.monotonic()) > 0:
                spend()
                time.sleep(min(left, _NAP))
            try:
                return vectors_in(self._post(texts), len(texts))
            except Transient as failure:
                attempts += 1
                backoff = min(_FIRST_PAUSE * 2 ** min(attempts - 1, 16), _MAX_PAUSE)
                asked = failure.retry_after
                pause = backoff * random.uniform(0.75, 1) if asked is None else asked
                retry_at = time.monotonic() + pause
                if attempts > self._retries or pause > _MAX_RETRY_AFTER or retry_at > deadline:
                    when = f"in {math.ceil(asked):,} s" if asked else "later"
                    raise Failure(f"{failure}, at attempt {attempts}; try again {when}") from None
                if asked:
                    self._resume_at = max(self._resume_at, retry_at)

    def _post(self, texts: list[str]) -> httpx2.Response:
        body: dict[str, Any] = {"model": self.name, "input": texts, "encoding_format": "float"}
        body |= {"dimensions": self.dimensions} if self.dimensions else {}
        try:
            return self._client().post(self._url, json=body)
        except httpx2.TimeoutException:
            raise Transient(f"did not answer within {self._timeout:g} s") from None
        except httpx2.RequestError as error:
            raise Transient(f"gave no whole answer ({first_line(error)})") from None

    def _client(self) -> httpx2.Client:
        if os.getpid() not in self._clients:
            headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
            # A redirect would send the texts to an address that the caller did not name.
            client = httpx2.Client(headers=headers, timeout=self._timeout, follow_redirects=False)
            weakref.finalize(self, client.close)
            self._clients.setdefault(os.getpid(), client)
        return self._clients[os.getpid()]

    def _error(self, what: str) -> ModelError:
        address = self._url.copy_with(userinfo=b"", query=None)  # Either part may hold a secret.
        return ModelError(f"the service of {self.name!r} at {address} {what}")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_clients": {}, "_resume_at": 0.0}

    def __repr__(self) -> str:
        return f"<salton.EmbeddingService {self.name!r}>"


def _endpoint(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
    except (httpx2.InvalidURL, TypeError):
        parsed = httpx2.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise InputError("a service's address is a URL, such as http://localhost:8080/v1")
    base = parsed.path.rstrip("/").removesuffix("/embeddings") or "/v1"
    return parsed.copy_with(path=f"{base}/embeddings")


def _checked_key(key: str | None) -> str | None:
    """The HTTP client's own error for a bad header would quote it."""
    if key is None:
        return None
    if not (isinstance(key, str) and key.isascii() and key.strip().isprintable()):
        raise InputError("the service's key must be a string of printable ASCII")
    return key.strip()
