"""BERT and its close kin on ONNX Runtime, as a graph built from the model's own weights.

One text is run at a time, with threads across texts. Nothing is padded, and int8's scaling of
activations sees that text alone, so a vector does not depend on its batch.
"""

import os
from pathlib import Path

# ONNX Runtime otherwise sends usage events to its maker. It reads this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import ml_dtypes  # noqa: F401 (It teaches NumPy bfloat16, which some weights are stored in.)
import numpy as np
import onnxruntime
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer, normalizers

from salton.embedding.encoders.protocol import Encoder
from salton.embedding.files import WEIGHTS
from salton.embedding.model_config import ModelConfig, first_position
from salton.embedding.networks.onnx_graph import OnnxGraph
from salton.errors import ModelError
from salton.kernels.arrays import Array
from salton.runtime.workers import Workers

# Weights get seven bits, since without VNNI a sum of two 8-bit products can saturate.
_LARGEST_WEIGHT = 63
_RENAMED = {
    ".gamma": ".weight",
    ".beta": ".bias",
    # These are DistilBERT's names.
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}


class BertLayers:
    """Turns tokens into the last layer's states."""

    def __init__(
        self, folder: Path, model_config: ModelConfig, precision: str, first_only: bool
    ) -> None:
        """With `first_only`, the last layer works out the first token's state and no other."""
        try:
            weights = _read_weights(folder / WEIGHTS)
            serialized = _BertGraph(weights, model_config, precision).serialize(first_only)
        except (OSError, SafetensorError, KeyError) as error:
            raise ModelError(
                f"cannot load {folder / WEIGHTS} ({error!r}); the model needs its whole weights "
                "in that file"
            ) from error
        self.head = {n: w for n, w in weights.items() if n.startswith(("pooler.", "classifier."))}
        self._words = weights["embeddings.word_embeddings.weight"]
        positions = weights["embeddings.position_embeddings.weight"]
        types = weights.get("embeddings.token_type_embeddings.weight", np.zeros(1, "f"))
        self._positions = positions[first_position(model_config.config) :] + types[0]
        self._second_type = types[-1] - types[0]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # Each length of text would get its own pattern.
        # The graph is fused as far as pays: SkipLayerNormalization is slower than its parts.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(serialized, options, ["CPUExecutionProvider"])

    def states(self, tokens: list[int], second: int = 0) -> Array:
        """The last `second` tokens are those of a pair's second text."""
        embedded = self._words[tokens] + self._positions[: len(tokens)]
        if second:
            embedded[-second:] += self._second_type
        return self._session.run(None, {"embedded": embedded[None]})[0][0]  # type: ignore[no-any-return]


class Bert(Encoder):
    batch_size = 256

    def __init__(
        self, name: str, folder: Path, model_config: ModelConfig, precision: str, workers: Workers
    ) -> None:
        self.name, self._model_config, self._workers = name, model_config, workers
        self._encoder = BertLayers(folder, model_config, precision, model_config.pooling == "cls")
        self.tokenizer = _tokenizer(folder, model_config)
        self.dimensions = model_config.dimensions
        self.max_tokens, self.query_tokens = model_config.max_tokens, model_config.query_tokens
        self._limits = {"document": model_config.max_tokens, "query": model_config.query_tokens}
        self._cutting = {
            most: _tokenizer(folder, model_config) for most in {*self._limits.values()}
        }
        for most, tokenizer in self._cutting.items():
            tokenizer.enable_truncation(most)

    def encode(self, texts: list[str], role: str) -> Array:
        return np.array(self._workers.map(lambda text: self._encode(role, text), texts))

    def _encode(self, role: str, text: str) -> Array:
        tokens = self._cutting[self._limits[role]].encode(text).ids
        states = self._encoder.states(tokens)
        pooled: Array = states.max(0) if self._model_config.pooling == "max" else states.mean(0)
        return pooled


def _tokenizer(folder: Path, model_config: ModelConfig) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if model_config.lower_case:
        # In the tokenizer, lower-casing spares special tokens, and passages are counted with it.
        steps = [normalizers.Lowercase(), tokenizer.normalizer]
        tokenizer.normalizer = normalizers.Sequence([step for step in steps if step is not None])
    return tokenizer


def _read_weights(path: Path) -> dict[str, Array]:
    weights = {}
    for name, array in load_file(path).items():
        for old, new in _RENAMED.items():
            name = name.replace(old, new)
        prefix, _, rest = name.partition(".")
        name = rest if prefix in ("bert", "roberta", "distilbert") else name
        weights[name] = array.astype(np.float32, copy=False)
    return weights


class _BertGraph:
    def __init__(self, weights: dict[str, Array], model: ModelConfig, precision: str) -> None:
        self._weights, self._config, self._precision = weights, model.config, precision
        self._graph = OnnxGraph("embedded", [1, "tokens", model.dimensions])
        self._node = self._graph.node

    def serialize(self, first_only: bool) -> bytes:
        states = self._normalized("embedded", "embeddings")
        layers = self._config.get("num_hidden_layers") or self._config["n_layers"]
        for number in range(layers):
            asking = states
            if first_only and number == layers - 1:
                asking = self._node("Gather", states, np.zeros(1, np.int64), axis=1)
            states = self._layer(asking, states, f"encoder.layer.{number}")
        return self._graph.serialize(states)

    def _layer(self, asking: str, states: str, name: str) -> str:
        """Returns the next states of the tokens in `asking`."""
        heads = self._config.get("num_attention_heads") or self._config["n_heads"]
        roles = {"query": asking, "key": states, "value": states}
        projected = [self._linear(roles[role], f"{name}.attention.self.{role}") for role in roles]
        attended = self._node("com.microsoft.MultiHeadAttention", *projected, num_heads=heads)
        states = self._residual(attended, asking, f"{name}.attention.output")
        widened = self._linear(states, f"{name}.intermediate.dense")
        return self._residual(self._node("com.microsoft.Gelu", widened), states, f"{name}.output")

    def _residual(self, branch: str, states: str, name: str) -> str:
        added = self._node("Add", self._linear(branch, f"{name}.dense"), states)
        return self._normalized(added, name)

    def _normalized(self, states: str, name: str) -> str:
        scale, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._node("LayerNormalization", states, scale, bias, epsilon=epsilon)

    def _linear(self, states: str, name: str) -> str:
        matrix, bias = self._weights[f"{name}.weight"].T, self._weights[f"{name}.bias"]
        if self._precision == "float32":
            return self._node("Add", self._node("MatMul", states, matrix), bias)
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-20) / np.float32(_LARGEST_WEIGHT)
        codes = np.rint(matrix / scales).astype(np.int8)
        return self._node("com.microsoft.DynamicQuantizeMatMul", states, codes, scales, "", bias)
