"""Runs other architectures, and other devices than the CPU, through sentence-transformers."""

import threading
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from salton.embedding.encoders.protocol import Encoder
from salton.errors import ModelError, first_line
from salton.kernels.arrays import Array


class TorchModel(Encoder):
    batch_size = 256
    dimensions: int

    def __init__(self, folder: Path, name: str, device: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise ModelError(
                f"running {name!r} on {device} needs sentence-transformers; in Salton's folder, "
                'run: pip install ".[sentence-transformers]"'
            ) from None
        try:
            self._model = SentenceTransformer(
                str(folder), device=device, model_kwargs={"dtype": "float32"}
            ).float()
            self.tokenizer = Tokenizer.from_str(self._model.tokenizer.backend_tokenizer.to_str())
        except Exception as error:  # PyTorch reports a missing device as an AssertionError.
            raise ModelError(f"cannot load {name!r} on {device}: {first_line(error)}") from error
        self.name, self.dimensions = name, self._model.get_embedding_dimension()
        self.max_tokens, self.query_tokens = (
            getattr(self._model[0], f"{role}_length", None) or self._model.max_seq_length
            for role in ("document", "query")
        )
        self.prompts = {"document": "", "query": ""}  # Each text comes with its role's before it.
        # A text that runs alone cannot be affected by its batch. But a GPU is idle without batches.
        self._batch_size = 1 if device == "cpu" else 64
        self._lock = threading.Lock()  # The model's tokenizer changes its settings as it runs.

    def encode(self, texts: list[str], role: str) -> Array:
        # These two also pick the model's own route and length for the role.
        encode = self._model.encode_query if role == "query" else self._model.encode_document
        # The prompt is given apart, since some models leave its tokens out of the pooling.
        prompt = self.prompts[role]
        bare = [text.removeprefix(prompt) for text in texts]
        with self._lock:
            vectors = encode(
                bare, prompt=prompt, batch_size=self._batch_size, show_progress_bar=False
            )
        return np.asarray(vectors)
