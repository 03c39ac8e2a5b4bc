"""Reads an embedding service's reply as vectors, or as the kind of failure that it is."""

import datetime as dt
import math
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx2
import msgspec

# OpenAI's own client retries these, and every status from 500.
_RETRIED = (408, 409, 429)
_MAX_QUOTED = 300


class Failure(Exception):
    """Its message goes on from the service's name."""


class TooLarge(Failure):
    """A request that may pass with fewer texts."""


class Transient(Failure):
    """A request that may pass later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _Row(msgspec.Struct):
    embedding: list[float]
    index: int | None = None


class _Reply(msgspec.Struct):
    data: list[_Row]


def vectors_in(response: httpx2.Response, count: int) -> list[list[float]]:
    """Returns the vectors in the order of the request's `count` texts."""
    if not response.is_success:
        raise _failure_of(response)
    try:
        rows = msgspec.json.decode(response.content, type=_Reply).data
    except msgspec.ValidationError as error:
        raise Failure(f"did not answer with embeddings ({error}); check its address") from None
    except msgspec.DecodeError:
        raise Transient("gave a reply that is cut short or is not JSON") from None
    if len(rows) != count:
        raise Transient(f"gave {len(rows)} vectors for {count} texts")
    if all(row.index is None for row in rows):
        return [row.embedding for row in rows]
    # A service that is built on Protocol Buffers leaves out an index of 0.
    by_index = {row.index or 0: row.embedding for row in rows}
    if by_index.keys() != set(range(count)):
        raise Failure("numbered its vectors wrongly, so they cannot be matched to their texts")
    return [by_index[index] for index in range(count)]


def _failure_of(response: httpx2.Response) -> Failure:
    status = response.status_code
    if status in (401, 403):  # The reply is not quoted, since OpenAI's has a part of the key.
        return Failure(f"refused access ({status}); check the key, and that it may use this model")
    if 300 <= status < 400:
        return Failure(f"redirects ({status}), which is not followed; give its final address")
    answered = f"answered {status} ({_message_in(response)})"
    if "insufficient_quota" in response.text:
        return Failure(f"{answered}; its quota is used up, so raise that and run again")
    if status == 413 or "max_tokens_per_request" in response.text:
        return TooLarge(answered)
    if status in _RETRIED or status >= 500:
        return Transient(answered, _retry_after(response.headers))
    cure = "check its address and the model's name"
    return Failure(f"{answered}; {cure}" + ", or lower max_tokens or batch_size" * (status != 404))


def _message_in(response: httpx2.Response) -> str:
    message = response.text
    with suppress(ValueError, LookupError, TypeError):
        message = str(response.json()["error"]["message"])
    if key := response.request.headers.get("Authorization", "").partition(" ")[2]:
        message = message.replace(key, "…")  # This comes first, or the cut could leave a part.
    return " ".join(message.split())[:_MAX_QUOTED] or response.reason_phrase


def _retry_after(headers: httpx2.Headers) -> float | None:
    """Reads OpenAI's header in milliseconds, or the standard one in seconds or as a date."""
    for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
        with suppress(ValueError):
            if 0 <= (seconds := float(headers.get(name, "")) * unit) < math.inf:
                return seconds
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
        wait = moment.replace(tzinfo=moment.tzinfo or dt.UTC) - dt.datetime.now(dt.UTC)
        return wait.total_seconds() if wait > dt.timedelta(0) else None
    return None
