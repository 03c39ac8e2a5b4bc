"""Settles everything about a new index's vectors."""

import os
from dataclasses import replace
from typing import Any

from salton.embedding.encoders.protocol import Encoder
from salton.errors import InputError
from salton.types.options import options_from
from salton.types.space import DEFAULT_PASSAGE_TOKENS, ModelOptions, VectorSpace


def space_for(model: object, options: dict[str, Any], device: str) -> VectorSpace | None:
    """`model` is an encoder, a built-in model's name or folder, or None."""
    if isinstance(model, Encoder):
        return space_of_embedder(model, options)
    settings = options_from(ModelOptions, options)
    if isinstance(model, str | os.PathLike):
        from salton.embedding.networks.choosing import space_of_files

        return _with_options(space_of_files(os.fspath(model), settings, device), settings)
    if settings != ModelOptions():
        raise InputError("precision, prompts and passages are settings of a model; name one")
    return None


def space_of_embedder(encoder: Encoder, options: dict[str, Any]) -> VectorSpace:
    from salton.embedding.model import unit_vectors

    settings = options_from(ModelOptions, options)
    if settings.revision or settings.precision:
        raise InputError("revision and precision are for built-in models; leave them out")
    dimensions = encoder.dimensions or unit_vectors(encoder, ["dimensions"], "query").shape[1]
    space = VectorSpace(encoder.name, dimensions, max_tokens=encoder.max_tokens)
    return _with_options(space, settings)


def _with_options(space: VectorSpace, options: ModelOptions) -> VectorSpace:
    limit = space.max_tokens
    size = options.passage_tokens or min(limit, DEFAULT_PASSAGE_TOKENS)
    if size > limit:
        raise InputError(f"passage_tokens is {size}, but {space.model!r} reads only {limit}")
    overlap = size // 8 if options.passage_overlap is None else options.passage_overlap
    if overlap > size // 2:
        raise InputError(f"passage_overlap can be half a passage, {size // 2}, but not {overlap}")
    query, document = options.query_prompt, options.document_prompt
    return replace(
        space,
        query_prompt=space.query_prompt if query is None else query,
        document_prompt=space.document_prompt if document is None else document,
        passage_tokens=size,
        passage_overlap=overlap,
    )
