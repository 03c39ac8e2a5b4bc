"""What fixes the meaning of an index's vectors."""

import os
from dataclasses import dataclass, fields
from typing import Any

from salton.errors import InputError, VectorSpaceError
from salton.types.options import option

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
BY_LANGUAGE = "default"  # As a model's name, this stands for one of those two.
# A longer passage blurs what it says, cites more text, and costs more for each token.
DEFAULT_PASSAGE_TOKENS = 512
DEFAULT_RECALL = 0.95
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def default_model(language: str) -> str:
    is_english = language.lower() in ("english", "porter", "none")
    return DEFAULT_MODEL if is_english else MULTILINGUAL_MODEL


@dataclass(frozen=True)
class Vectors:
    """Your own embeddings, one row each, and the name of the model that made them."""

    values: Any
    model: str

    def __post_init__(self) -> None:
        if not isinstance(self.model, str) or not self.model.strip():
            raise InputError(f"Vectors needs the name of its model, not {self.model!r}")


@dataclass(frozen=True)
class ModelOptions:
    """Departures from a model's own settings."""

    revision: str | None = option(None, "Branch, tag or commit of a hub model.")
    precision: str | None = option(
        None,
        "Default: int8 on a CPU where it was measured to rank as well, otherwise float32.",
        choices=("int8", "float32"),
    )
    query_prompt: str | None = option(None, "Text put before each query. Default: the model's.")
    document_prompt: str | None = option(None, "Text before each passage. Default: the model's.")
    passage_tokens: int | None = option(
        None, "Most tokens in a passage. Default: the model's limit, up to 512.", ge=16
    )
    passage_overlap: int | None = option(
        None, "Most tokens shared by two passages. Default: an eighth.", ge=0
    )


@dataclass(frozen=True)
class VectorSpace:
    """Only `model` and `dimensions` are known of a user's own vectors.

    An embedder's space has prompts and passages too, but no revision, pooling or precision.
    """

    model: str
    dimensions: int
    revision: str | None = None
    pooling: str = ""
    query_prompt: str = ""
    document_prompt: str = ""
    precision: str = ""
    max_tokens: int = 0
    passage_tokens: int = 0
    passage_overlap: int = 0

    @property
    def built_in(self) -> bool:
        return self.revision is not None

    @property
    def embeds_text(self) -> bool:
        """If not, the user gives the vectors of documents and of queries."""
        return self.passage_tokens > 0

    @property
    def has_embedder(self) -> bool:
        """If so, the index can embed only when it is opened with that embedder."""
        return self.embeds_text and not self.built_in

    @property
    def folder(self) -> str | None:
        """Where a model that is not from the hub was when the index was made."""
        return self.model if self.built_in and os.path.isabs(self.model) else None  # noqa: PTH117

    def options_with(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Returns the `ModelOptions` that give this space, with some of them changed."""
        changes = {name: value for name, value in changes.items() if value is not None}
        kept = {each.name: getattr(self, each.name) for each in fields(ModelOptions)}
        kept["precision"] = self.precision or None
        if self.passage_tokens == min(self.max_tokens, DEFAULT_PASSAGE_TOKENS):
            del kept["passage_tokens"]
        if "passage_tokens" in changes or self.passage_overlap == self.passage_tokens // 8:
            del kept["passage_overlap"]
        return kept | changes

    def require(self, vectors: Vectors) -> None:
        if vectors.model != self.model:
            raise VectorSpaceError(
                f"these vectors are from {vectors.model!r}, but the index holds vectors from "
                f"{self.model!r}; embed with that model, or use another index"
            )
