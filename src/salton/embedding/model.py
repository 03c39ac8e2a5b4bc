"""An encoder, held to the vector space that an index records."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import numpy as np

from salton.analysis.passages import Splitter
from salton.embedding.batches import batches_of, completed
from salton.embedding.encoders.given import failures_of, require_dimensions
from salton.embedding.encoders.protocol import Encoder
from salton.errors import InputError, ModelError
from salton.kernels.arrays import Array
from salton.kernels.unit_vectors import MAX_DIMENSIONS, in_space, real_array
from salton.runtime.budget import spend
from salton.types.space import VectorSpace


class Model:
    def __init__(self, space: VectorSpace, encoder: Encoder) -> None:
        self.space, self.encoder = space, encoder
        # A built-in model may be called from every thread.
        self._turn = nullcontext() if space.built_in else threading.Semaphore(encoder.concurrency)
        self.splitter = splitter = Splitter(encoder.tokenizer)
        self.count, self.fluency = splitter.count, splitter.fluency
        # Typo correction has its own weights for when no vocabulary says what is a word.
        self.knows = None if encoder.tokenizer is None else splitter.knows

    def prompt(self, role: str) -> str:
        return self.space.query_prompt if role == "query" else self.space.document_prompt

    def max_tokens(self, role: str) -> int:
        own = self.encoder.query_tokens if role == "query" else None
        return own or self.encoder.max_tokens

    def passages(self, title: str, text: str) -> list[tuple[int, int, str]]:
        space = self.space
        policy = space.document_prompt, space.passage_tokens, space.passage_overlap
        return self.splitter.passages(title, text, *policy)

    def fit(self, text: str, role: str) -> tuple[str, bool]:
        """Returns as much of a text as can matter, or "" without tokens; and whether it is cut."""
        prompt, most = self.prompt(role), self.max_tokens(role)
        start, is_cut = self.splitter.fit(prompt, text, most)
        if is_cut and not self.space.built_in:  # A service refuses what a built-in model cuts.
            start = self.splitter.head(prompt, text.encode(errors="replace").decode(), most)
        return start, is_cut

    def embed(self, texts: Sequence[str], role: str) -> Array:
        """Returns a unit vector for each text. Each must have tokens."""
        prompt = self.prompt(role)
        if len(batches_of(texts, prompt, self.encoder)) == 1:
            with self._turn:
                spend()
                vectors = unit_vectors(self.encoder, [prompt + text for text in texts], role)
            require_dimensions(self.space, vectors.shape[1])
            return vectors
        vectors = np.empty((len(texts), self.space.dimensions), np.float32)
        for batch, own in self.stream(texts, role):
            vectors[batch] = own
        return vectors

    def stream(self, texts: Sequence[str], role: str) -> Iterator[tuple[slice, Array]]:
        """Yields each batch's vectors as they come, so that a failure loses none."""
        batches = batches_of(texts, self.prompt(role), self.encoder)
        return completed(lambda b: self.embed(texts[b], role), batches, self.encoder.concurrency)


def unit_vectors(encoder: Encoder, texts: list[str], role: str) -> Array:
    """Calls an encoder once, and checks its reply."""

    def name(row: int) -> str:
        return f"the embedding of {texts[row][:60]!r}" if row < len(texts) else "an extra row"

    with failures_of(encoder.name):
        reply = encoder.encode(list(texts), role)
        try:
            matrix = real_array(reply, name)
            if matrix.ndim != 2 or len(matrix) != len(texts):
                raise InputError(f"the shape is {matrix.shape} for {len(texts)} texts")
            if not 0 < matrix.shape[1] <= MAX_DIMENSIONS:
                raise InputError(f"vectors have from 1 to {MAX_DIMENSIONS:,} dimensions")
            return in_space(matrix, matrix.shape[1], name)
        except InputError as error:
            raise ModelError(
                f"{encoder.name!r} must give one usable vector for each text, but {error}"
            ) from None
