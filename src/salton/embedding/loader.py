"""Loads each of an index's models when a text first needs it."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from salton.analysis.analyzer import Analyzer
from salton.embedding.checkpoints import KnownVectors
from salton.embedding.encoders.given import AbsentEncoder, encoder_of, is_named_by, require_fit
from salton.embedding.encoders.protocol import Encoder
from salton.embedding.files import has_revision
from salton.embedding.spaces import space_for, space_of_embedder
from salton.errors import InputError, VectorSpaceError, listing
from salton.kernels.arrays import Array
from salton.runtime.cache import Latest
from salton.runtime.workers import Workers
from salton.store.relocation import Moves
from salton.types.space import VectorSpace

if TYPE_CHECKING:
    from salton.embedding.model import Model
    from salton.embedding.reranker import Reranker


class LangChainEmbeddings(Protocol):
    def embed_documents(self, texts: list[str]) -> Any: ...

    def embed_query(self, text: str) -> Any: ...


ModelChoice = str | os.PathLike[str] | Encoder | LangChainEmbeddings | None


class Embedded(NamedTuple):
    vectors: Array  # zeros for the texts that are blank
    blank: list[int]
    cut: list[int]


class ModelLoader:
    def __init__(
        self,
        device: str,
        reranker: str | None,
        workers: Workers,
        moves: Callable[[], Moves],
        given: object = None,
    ) -> None:
        """`moves` tells where a model folder is that has moved together with the index.

        `given` is the embedder that the index was opened with.
        """
        self._moves = moves
        self._given = encoder_of(given)
        self._moved_to: dict[VectorSpace, Encoder] = {}  # the embedders that `reembed` was given
        self.device = device
        self._reranker_name = reranker
        self._reranker: Reranker | None = None
        self._workers = workers
        # During `reembed` the earlier model still serves.
        self._models: Latest[VectorSpace, Model] = Latest(2)
        self._loading = threading.Lock()

    def model(self, space: VectorSpace | None) -> "Model":
        if space is None:
            raise InputError(
                "this index has no vectors; search it by a keyword mode, or reembed it"
            )
        if not space.embeds_text:
            raise VectorSpaceError(
                f"this index holds your own vectors from {space.model!r} and cannot embed text; "
                "give vectors from that model"
            )
        if model := self._models.get(space):
            return model
        from salton.embedding.model import Model

        with self._loading:
            return self._models.get_or_compute(space, lambda: Model(space, self._encoder(space)))

    def _encoder(self, space: VectorSpace) -> Encoder:
        if space.built_in:
            from salton.embedding.networks.choosing import load

            return load(space, self.present_name(space), self.device, self._workers)
        for encoder in self._moved_to.get(space), self._given, *self._moved_to.values():
            if encoder is not None and is_named_by(space, encoder):
                require_fit(space, encoder)
                return encoder
        return AbsentEncoder(space)

    def require_given(self, space: VectorSpace | None) -> None:
        """Raises unless the embedder that was given, if any, is the one that made the space."""
        if self._given is not None:
            require_fit(space, self._given)

    def present_name(self, space: VectorSpace) -> str:
        """Returns the space's model, or the folder that it has moved to."""
        moved = self._moves().get(space.model) if space.folder else None
        return moved if moved and has_revision(moved, space.revision) else space.model

    def next_space(
        self, now: VectorSpace | None, model: ModelChoice, options: dict[str, Any]
    ) -> VectorSpace | None:
        """Returns the space to move to. The same model keeps the settings that are not given."""
        if (encoder := encoder_of(model)) is not None:
            return self._next_embedder_space(now, encoder, options)
        if now and now.built_in:
            own = self.present_name(now)
            if model in (now.model, Path(now.model), own, Path(own)):
                model, options = own, now.options_with(options)
        return space_for(model, options, self.device)

    def _next_embedder_space(
        self, now: VectorSpace | None, encoder: Encoder, options: dict[str, Any]
    ) -> VectorSpace:
        same = now if now and is_named_by(now, encoder) else None
        space = space_of_embedder(encoder, same.options_with(options) if same else options)
        # A fingerprint's last digits vary, and a new name would have every vector paid for again.
        space = replace(space, model=same.model) if same else space
        with self._loading:
            self._moved_to[space] = encoder
            self._models.pop(space, None)
        return space

    def reranker(self, analyzer: Analyzer) -> "Reranker":
        from salton.embedding.reranker import Reranker

        if self._reranker_name is None:
            raise InputError("reranking is off here; a server offers it when started with --rerank")
        with self._loading:
            if self._reranker is None:
                self._reranker = Reranker(self._reranker_name, analyzer, self._workers)
            return self._reranker

    def release(self) -> None:
        self._models.clear()
        self._reranker = None

    def texts(self, space: VectorSpace | None, texts: Sequence[str], role: str) -> Embedded:
        """Leaves out the white space around each text, as a passage does."""
        return self._verbatim(space, [text.strip() for text in texts], role)

    def _verbatim(self, space: VectorSpace | None, texts: Sequence[str], role: str) -> Embedded:
        model = self.model(space)
        fitted = [model.fit(text, role) for text in texts]
        rows = [row for row, (text, _) in enumerate(fitted) if text]
        vectors = np.zeros((len(texts), model.space.dimensions), np.float32)
        vectors[rows] = model.embed([fitted[row][0] for row in rows], role)
        blank = [row for row, (text, _) in enumerate(fitted) if not text]
        return Embedded(vectors, blank, [row for row, (_, is_cut) in enumerate(fitted) if is_cut])

    def whole_texts(
        self, space: VectorSpace | None, texts: Sequence[str], role: str
    ) -> tuple[Array, list[str]]:
        """Returns the vectors, and a note if any text is cut."""
        if role not in ("document", "query"):
            raise InputError(f'role is "document" or "query", not {role!r}')
        vectors, blank, cut = self._verbatim(space, texts, role)
        if blank:
            raise InputError(f"there is nothing to embed in the texts at {listing(blank)}")
        most = self.model(space).max_tokens(role)
        note = (
            f"the model reads {most} tokens, so the texts at {listing(cut)} "
            "were cut; `add` embeds all of a long text, as passages"
        )
        return vectors, [note] if cut else []

    def documents(
        self, space: VectorSpace, tables: Iterable[pa.Table], known: KnownVectors
    ) -> Iterator[pa.Table]:
        from salton.embedding.documents import embedded

        for table in tables:
            yield from embedded(table, self.model(space), known)
