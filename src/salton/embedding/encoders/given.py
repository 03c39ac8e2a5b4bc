"""Takes the encoder that a caller gives, and holds it to an index's vector space."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from salton.embedding.encoders.fingerprints import are_one_model, fingerprinted_name
from salton.embedding.encoders.function import Embedder, is_langchain
from salton.embedding.encoders.protocol import Encoder, check_settings
from salton.errors import InputError, ModelError, SaltonError, VectorSpaceError, first_line
from salton.types.space import VectorSpace


def encoder_of(model: object) -> Encoder | None:
    """Returns None for a built-in model's name or folder, and for no model."""
    if model is None or isinstance(model, str | os.PathLike):
        return None
    if isinstance(model, Encoder):
        check_settings(model)
        return model
    if is_langchain(model):
        with failures_of(type(model).__name__):
            return Embedder(model, fingerprinted_name(model))
    raise InputError(
        f"model is a name, a folder, None or an embedder, not a {type(model).__name__}; wrap a "
        'function as salton.Embedder(function, name="its model"), or subclass salton.Encoder'
    )


@contextmanager
def failures_of(name: str) -> Iterator[None]:
    """Turns whatever an encoder raises into an error that a command or a server can report."""
    try:
        yield
    except SaltonError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise ModelError(f"{name!r} failed to embed ({cause})") from error


def is_named_by(space: VectorSpace, encoder: Encoder) -> bool:
    return space.has_embedder and are_one_model(encoder.name, space.model)


def require_fit(space: VectorSpace | None, encoder: Encoder) -> None:
    cure = "to move to it, open the index without it and reembed"
    if space is None:
        raise VectorSpaceError(f"the index has no vectors from {encoder.name!r}; {cure}")
    if not is_named_by(space, encoder):
        kind = "a built-in model" if space.built_in else "given as Vectors"
        kind = "another embedder" if space.has_embedder else kind
        raise VectorSpaceError(
            f"the embedder is {encoder.name!r}, but the index holds vectors from {space.model!r} "
            f"({kind}); {cure}"
        )
    require_dimensions(space, encoder.dimensions or space.dimensions)
    if encoder.max_tokens < space.passage_tokens:
        raise VectorSpaceError(
            f"the embedder's max_tokens is {encoder.max_tokens}, but the index's passages have up "
            f"to {space.passage_tokens}; raise it, or {cure}"
        )


def require_dimensions(space: VectorSpace, dimensions: int) -> None:
    if dimensions != space.dimensions:
        raise VectorSpaceError(
            f"{space.model!r} now gives {dimensions} dimensions, but the index's vectors have "
            f"{space.dimensions}; use the embedder that made them, or reembed"
        )


class AbsentEncoder(Encoder):
    """Holds the place of an embedder that was not given, so that only embedding fails."""

    def __init__(self, space: VectorSpace) -> None:
        self.name, self.max_tokens = space.model, space.max_tokens

    def encode(self, texts: list[str], role: str) -> Any:
        raise ModelError(
            f"the index's embedder, {self.name!r}, was not given; open the index with "
            "model=embedder, or give a command --service or --embedder. Mode bm25 needs none"
        )
