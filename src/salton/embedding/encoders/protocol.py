"""What Salton asks of anything that turns texts into vectors."""

from abc import abstractmethod
from typing import Any, Protocol, runtime_checkable

from salton.errors import InputError

DEFAULT_MAX_TOKENS = 512
DEFAULT_BATCH_SIZE = 64
_LEAST = {
    "dimensions": 1,
    "max_tokens": 16,
    "query_tokens": 16,
    "batch_size": 1,
    "batch_tokens": 1,
    "concurrency": 1,
}


@runtime_checkable
class Encoder(Protocol):
    """A subclass needs only `name` and `encode`.

    Salton cuts the passages, adds any prompts, forms the batches, and checks the vectors.
    """

    name: str  # An index records this, and refuses an encoder with another.
    dimensions: int | None = None  # If they are unknown, a new index embeds one text to find out.
    tokenizer: Any = None  # Without a `tokenizers.Tokenizer`, tokens are estimated.
    max_tokens: int = DEFAULT_MAX_TOKENS  # of one text
    query_tokens: int | None = None  # of a query, if that limit differs
    batch_size: int = DEFAULT_BATCH_SIZE  # the most texts in one call
    batch_tokens: int | None = None  # the most tokens in one call
    concurrency: int = 1  # the most calls at once

    @abstractmethod
    def encode(self, texts: list[str], role: str) -> Any:
        """Returns one row of numbers for each text. `role` is "document" or "query"."""


def check_settings(encoder: Encoder) -> None:
    if not isinstance(name := getattr(encoder, "name", None), str) or not name.strip():
        raise InputError(f"an embedder needs the name of its model, not {name!r}")
    for setting, least in _LEAST.items():
        value = getattr(encoder, setting)
        is_unset = value is None and getattr(Encoder, setting) is None
        if not (is_unset or (type(value) is int and value >= least)):
            raise InputError(f"{setting} must be a whole number from {least}, not {value!r:.60}")
    if encoder.tokenizer is not None:
        from salton.analysis.passages import uncut

        uncut(encoder.tokenizer)
