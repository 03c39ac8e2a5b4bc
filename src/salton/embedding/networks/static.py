"""Static embeddings: a text's vector is the mean of its tokens' rows in one table."""

from pathlib import Path

import numpy as np

from salton.embedding.encoders.protocol import Encoder
from salton.embedding.files import read_json, read_tokenizer
from salton.embedding.networks.weights import weights_in
from salton.kernels.arrays import Array

_MAX_TOKENS = 65_536  # The model has no limit of its own.


class StaticEmbeddings(Encoder):
    batch_size = 256
    max_tokens = _MAX_TOKENS

    def __init__(self, name: str, folder: Path) -> None:
        """Reads the layout of sentence-transformers' `StaticEmbedding`, or of Model2Vec."""
        self.name, self.tokenizer = name, read_tokenizer(folder)
        self._skipped: int | None = None
        with weights_in(folder) as weights:
            if "embedding.weight" in weights:
                self._table = weights["embedding.weight"]
            else:
                self._table = _model2vec_table(weights)
                # Model2Vec leaves out the unknown token, which tokenizers name in two ways.
                model = read_json(folder / "tokenizer.json", {})["model"]
                named = self.tokenizer.get_vocab().get(model.get("unk_token"))
                self._skipped = model.get("unk_id", named)
        self.dimensions = self._table.shape[1]

    def encode(self, texts: list[str], role: str) -> Array:
        sums = np.empty((len(texts), self._table.shape[1]), np.float32)
        for row, text in enumerate(texts):
            ids = self.tokenizer.encode(text, add_special_tokens=False).ids[:_MAX_TOKENS]
            sums[row] = self._table[[id for id in ids if id != self._skipped]].sum(0)
        # A text with no known token still needs a direction, or it would stop a whole sync.
        sums[~sums.any(axis=1)] = 1
        return sums


def _model2vec_table(weights: dict[str, Array]) -> Array:
    """Tokens may share a row, and each may have a weight."""
    table = weights["embeddings"]
    if "mapping" in weights:
        table = table[weights["mapping"].astype(np.int64)]
    return table * weights["weights"][:, None] if "weights" in weights else table
