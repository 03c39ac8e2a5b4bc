"""The embedder that a command's flags name. An index's files never name one."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeVar

import salton
from salton.api.wire import is_url
from salton.errors import InputError, first_line, suggest
from salton.types.space import VectorSpace

if TYPE_CHECKING:
    from salton import Encoder

Opened = TypeVar("Opened")

_KEY_VARIABLE = "SALTON_EMBEDDING_KEY"  # Other users can read a command's arguments.
_NOT_OPTIONS = ("url", "name", "key", "tokenizer")


@dataclass(frozen=True)
class EmbedderFlags:
    """It holds no key, and can be sent to a server's workers."""

    service: str | None
    service_options: dict[str, Any]
    target: str | None  # MODULE:ATTRIBUTE

    @classmethod
    def take(cls, given: dict[str, Any]) -> "EmbedderFlags":
        """Removes the flags of `flags.embedder_flags` from `given`."""
        service, target = given.pop("service", None), given.pop("embedder", None)
        options = given.pop("service_option", None) or {}
        if service is not None and target is not None:
            raise InputError("give either --service or --embedder")
        if options and service is None:
            raise InputError("--service-option goes with --service")
        return cls(service, options, target)

    def __bool__(self) -> bool:
        return self.service is not None or self.target is not None

    def load(self, name: str | None = None, path: Path | str | None = None) -> "Encoder | None":
        """`name` is the model's, which by default is the one in the index at `path`."""
        named = name
        if self and name is None and path is not None:
            space = space_at(Path(path))
            name = space.model if space and space.has_embedder else None
        if self.target is not None:
            encoder = _imported(self.target, name)
            if named not in (None, encoder.name):
                raise InputError(f"{self.target} is named {encoder.name!r}; leave --model out")
            return encoder
        if self.service is None:
            return None
        if name is None:
            raise InputError("--service needs --model, the name that the service knows it by")
        known = [n for n in signature(salton.EmbeddingService).parameters if n not in _NOT_OPTIONS]
        for option in self.service_options.keys() - known:
            raise InputError(f"unknown service option {option!r}; {suggest(option, known)}")
        key = os.environ.get(_KEY_VARIABLE)
        return salton.EmbeddingService(self.service, name, key=key, **self.service_options)

    def open(
        self, opener: Callable[..., Opened], path: Path | str, *arguments: Any, **settings: Any
    ) -> Opened:
        if self and is_url(path):
            raise InputError("a server embeds with its own model; give these flags to salton serve")
        return opener(path, *arguments, model=self.load(path=path), **settings)


def space_at(path: Path) -> VectorSpace | None:
    from salton.index.manifest import read_manifest

    return read_manifest(path)[0].space


def _imported(target: str, name: str | None) -> "Encoder":
    from salton.embedding.encoders.function import is_langchain
    from salton.embedding.encoders.given import encoder_of

    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # It comes last, so that no file there replaces a library.
    try:
        found = resolve_name(target)
    except Exception as error:
        raise InputError(
            f"cannot import {target!r} ({type(error).__name__}: {first_line(error)}); --embedder "
            "takes MODULE:ATTRIBUTE"
        ) from error
    is_embedder = isinstance(found, salton.Encoder) or is_langchain(found)
    if is_embedder and (encoder := encoder_of(found)) is not None:
        return encoder
    if name is None:
        raise InputError(f"{target} is not a salton.Embedder; for a function, add --model NAME")
    return salton.Embedder(found, name)
