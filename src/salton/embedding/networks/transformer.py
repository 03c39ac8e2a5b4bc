"""Tokenizes texts for a transformer on ONNX Runtime, and pools the states that it gives.

One text is run at a time, with threads across texts. Nothing is padded, and int8's scaling of
activations sees that text alone, so a vector does not depend on its batch.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer, normalizers

from salton.embedding.encoders.protocol import Encoder
from salton.embedding.files import read_tokenizer
from salton.embedding.model_config import ModelConfig
from salton.kernels.arrays import Array
from salton.runtime.workers import Workers

_POOLINGS: dict[str, Callable[[Array], Array]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(0),
    "mean": lambda states: states.mean(0),
}


class Layers(Protocol):
    dimensions: int

    def states(self, tokens: list[int]) -> Array:
        """Returns the last layer's state of each token, or of the only one that is pooled."""


class Transformer(Encoder):
    batch_size = 256

    def __init__(
        self, name: str, folder: Path, model_config: ModelConfig, layers: Layers, workers: Workers
    ) -> None:
        self.name, self.layers, self._workers = name, layers, workers
        self._pool = _POOLINGS[model_config.pooling]
        self.tokenizer = _tokenizer(folder, model_config)
        self.dimensions = layers.dimensions
        self.max_tokens, self.query_tokens = model_config.max_tokens, model_config.query_tokens
        self._limits = {"document": model_config.max_tokens, "query": model_config.query_tokens}
        self._cutting = {n: _tokenizer(folder, model_config) for n in {*self._limits.values()}}
        for most, tokenizer in self._cutting.items():
            tokenizer.enable_truncation(most)

    def encode(self, texts: list[str], role: str) -> Array:
        tokenizer = self._cutting[self._limits[role]]

        def pooled(text: str) -> Array:
            return self._pool(self.layers.states(tokenizer.encode(text).ids))

        return np.array(self._workers.map(pooled, texts))


def _tokenizer(folder: Path, model_config: ModelConfig) -> Tokenizer:
    tokenizer = read_tokenizer(folder)
    if model_config.lower_case:
        # In the tokenizer, lower-casing spares special tokens, and passages are counted with it.
        steps = [normalizers.Lowercase(), tokenizer.normalizer]
        tokenizer.normalizer = normalizers.Sequence([step for step in steps if step is not None])
    return tokenizer
