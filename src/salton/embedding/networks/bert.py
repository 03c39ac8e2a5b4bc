"""BERT and its close kin on ONNX Runtime, as a graph built from the model's own weights."""

from pathlib import Path

import numpy as np

from salton.embedding.model_config import ModelConfig, first_position
from salton.embedding.networks.onnx_graph import OnnxGraph
from salton.embedding.networks.sessions import session_of
from salton.embedding.networks.weights import linear, weights_in
from salton.kernels.arrays import Array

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
        with weights_in(folder) as stored:
            weights = {_renamed(name): array for name, array in stored.items()}
            serialized = _BertGraph(weights, model_config, precision).serialize(first_only)
        self.dimensions = model_config.dimensions
        self.head = {n: w for n, w in weights.items() if n.startswith(("pooler.", "classifier."))}
        self._words = weights["embeddings.word_embeddings.weight"]
        positions = weights["embeddings.position_embeddings.weight"]
        types = weights.get("embeddings.token_type_embeddings.weight", np.zeros(1, "f"))
        self._positions = positions[first_position(model_config.config) :] + types[0]
        self._second_type = types[-1] - types[0]
        self._session = session_of(serialized)

    def states(self, tokens: list[int], second: int = 0) -> Array:
        """The last `second` tokens are those of a pair's second text."""
        embedded = self._words[tokens] + self._positions[: len(tokens)]
        if second:
            embedded[-second:] += self._second_type
        return self._session.run(None, {"embedded": embedded[None]})[0][0]  # type: ignore[no-any-return]


def _renamed(name: str) -> str:
    for old, new in _RENAMED.items():
        name = name.replace(old, new)
    return name


class _BertGraph:
    def __init__(self, weights: dict[str, Array], model: ModelConfig, precision: str) -> None:
        self._weights, self._config, self._precision = weights, model.config, precision
        self._graph = OnnxGraph()
        self._graph.input("embedded", [1, "tokens", model.dimensions])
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
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return linear(self._graph, states, weight, bias, self._precision)
