"""A model, held to the vector space that an index records."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from salton.analysis.passages import Splitter
from salton.embedding import files
from salton.embedding.model_config import read_model_config
from salton.embedding.torch_model import TorchModel
from salton.errors import InputError, ModelError
from salton.kernels.arrays import Array
from salton.kernels.unit_vectors import in_space
from salton.runtime.workers import Workers
from salton.types.space import DEFAULT_MODEL, MULTILINGUAL_MODEL, ModelOptions, VectorSpace


class Network(Protocol):
    tokenizer: Tokenizer
    dimensions: int
    max_tokens: dict[str, int]  # by role

    def encode(self, role: str, prompt: str, texts: Sequence[str], workers: Workers) -> Array:
        """Returns each text's pooled vector, from as many of its tokens as the model reads."""


def resolve_space(model: str, options: ModelOptions, device: str) -> VectorSpace:
    """Settle everything about a new index's vectors. A plain BERT's weights are not needed yet."""
    name, revision, folder = files.locate(model, options.revision)
    model_config = read_model_config(name, folder)
    if model_config.similarity != "cosine":
        raise ModelError(
            f"{name!r} was trained for the {model_config.similarity} similarity of vectors of any "
            "length, and Salton ranks by cosine; choose a model that was trained for that"
        )
    runs_on_onnx = model_config.is_plain_bert and device == "cpu"
    # int8 is measured to rank as well for the default models. Others may not bear it.
    is_measured = name in (DEFAULT_MODEL, MULTILINGUAL_MODEL) and runs_on_onnx
    precision = options.precision or ("int8" if is_measured else "float32")
    if precision == "int8" and not runs_on_onnx:
        raise InputError("int8 is for BERT-family models on the CPU; use precision float32")
    if runs_on_onnx:
        dimensions, max_tokens = model_config.dimensions, model_config.max_tokens
    else:
        network = _torch_model(name, revision, device)
        dimensions, max_tokens = network.dimensions, network.max_tokens["document"]

    size = options.passage_tokens or max_tokens
    if size > max_tokens:
        raise InputError(f"passage_tokens is {size}, but {name!r} reads only {max_tokens}")
    overlap = size // 8 if options.passage_overlap is None else options.passage_overlap
    if overlap > size // 2:
        raise InputError(f"passage_overlap can be half a passage, {size // 2}, but not {overlap}")
    return VectorSpace(
        name,
        dimensions,
        revision,
        model_config.pooling,
        model_config.query_prompt if options.query_prompt is None else options.query_prompt,
        model_config.document_prompt
        if options.document_prompt is None
        else options.document_prompt,
        precision,
        max_tokens,
        size,
        overlap,
    )


@lru_cache(maxsize=1)  # The cache lets the first `Model` reuse what `resolve_space` loaded.
def _torch_model(name: str, revision: str, device: str) -> TorchModel:
    folder = files.fetch(name, revision, [*files.SETTINGS, "*.safetensors"])
    if not any(folder.glob("*.safetensors")):
        folder = files.fetch(name, revision, ["*.bin"])
    return TorchModel(folder, name, device)


def _load(space: VectorSpace, name: str, device: str) -> Network:
    revision = space.revision or ""
    folder = files.fetch(name, revision, [*files.SETTINGS, files.WEIGHTS])
    model_config = read_model_config(name, folder)
    has_weights = (folder / files.WEIGHTS).is_file()
    network: Network
    if (
        model_config.is_plain_bert
        and device == "cpu"
        and (has_weights or space.precision == "int8")
    ):
        from salton.embedding.bert import Bert

        network = Bert(folder, model_config, space.precision)
    elif space.precision == "int8":
        raise ModelError(
            f"the index's vectors are int8, which runs on the CPU only; for {device}, reembed it "
            "with precision float32"
        )
    else:
        network = _torch_model(name, revision, device)
        _torch_model.cache_clear()
    own = {
        "pooling": model_config.pooling,
        "dimensions": network.dimensions,
        "max_tokens": network.max_tokens["document"],
    }
    for setting, value in own.items():
        if value != getattr(space, setting):
            raise ModelError(
                f"the index's vectors were made with {setting} {getattr(space, setting)!r}, but "
                f"the files of {name!r} say {value!r}; reembed the index"
            )
    return network


class Model:
    def __init__(self, space: VectorSpace, name: str, device: str, workers: Workers) -> None:
        """`name` is the space's model, or the folder that it has moved to."""
        self.space = space
        self._workers = workers
        self._network = _load(space, name, device)
        self.splitter = Splitter(self._network.tokenizer)
        self.knows, self.fluency, self.count = (
            self.splitter.knows,
            self.splitter.fluency,
            self.splitter.count,
        )

    def prompt(self, role: str) -> str:
        return self.space.query_prompt if role == "query" else self.space.document_prompt

    def max_tokens(self, role: str) -> int:
        return self._network.max_tokens[role]

    def passages(self, title: str, text: str) -> list[tuple[int, int, str]]:
        space = self.space
        policy = space.document_prompt, space.passage_tokens, space.passage_overlap
        return self.splitter.passages(title, text, *policy)

    def fit(self, text: str, role: str) -> tuple[str, bool]:
        """Returns as much of a text as can matter, or "" without tokens; and whether it is cut."""
        return self.splitter.fit(self.prompt(role), text, self.max_tokens(role))

    def embed(self, texts: Sequence[str], role: str) -> Array:
        """Returns a unit vector for each text. Each must have tokens."""
        if not texts:
            return np.empty((0, self.space.dimensions), np.float32)
        vectors = self._network.encode(role, self.prompt(role), texts, self._workers)
        return in_space(
            vectors, self.space.dimensions, lambda row: f"the embedding of {texts[row][:60]!r}"
        )
