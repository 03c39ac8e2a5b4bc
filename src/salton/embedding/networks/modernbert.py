"""ModernBERT on ONNX Runtime, as a graph built from the model's own weights.

It differs from BERT in rotary positions, a norm before each branch, a gated feed-forward layer,
and local layers, where a token attends only to those within a radius.
"""

from pathlib import Path

import numpy as np

from salton.embedding.model_config import ModelConfig
from salton.embedding.networks.onnx_graph import OnnxGraph
from salton.embedding.networks.sessions import session_of
from salton.embedding.networks.weights import linear, weights_in
from salton.kernels.arrays import Array

_GLOBAL, _LOCAL = "full_attention", "sliding_attention"
# Older files give each kind's rotary base under this name. The number is transformers' default.
_BASES = {_GLOBAL: ("global_rope_theta", 160_000), _LOCAL: ("local_rope_theta", 10_000)}
_BLOCK_TOKENS = 96
_MASKED = np.float32(-1e30)
_FIRST = np.zeros(1, np.int64)
_TOKEN_AXIS = np.ones(1, np.int64)


class ModernBertLayers:
    def __init__(
        self, folder: Path, model_config: ModelConfig, precision: str, first_only: bool
    ) -> None:
        """With `first_only`, the last layer works out the first token's state and no other."""
        with weights_in(folder) as weights:
            graph = _ModernBertGraph(weights, model_config, precision)
            self._words = weights["embeddings.tok_embeddings.weight"]
            self._session = session_of(graph.serialize(first_only))
        self.dimensions, self._radius = model_config.dimensions, graph.radius

    def states(self, tokens: list[int]) -> Array:
        inputs = {"embedded": self._words[tokens][None], **_blocks(len(tokens), self._radius)}
        return self._session.run(None, inputs)[0][0]  # type: ignore[no-any-return]


def _blocks(length: int, radius: int) -> dict[str, Array]:
    """Cuts a text into blocks of queries, each with the keys that any of them can reach.

    Local attention then takes time and memory in proportion to the length, and not to its square.
    """
    size = -(-length // max(1, length // _BLOCK_TOKENS))
    reach = min(length, size + 2 * radius)
    starts = np.arange(0, length, size)[:, None]
    queries = np.minimum(starts + np.arange(size), length - 1)
    keys = np.clip(starts - radius, 0, length - reach) + np.arange(reach)
    is_far = np.abs(queries[:, None, :, None] - keys[:, None, None, :]) > radius
    return {"queries": queries, "keys": keys, "mask": is_far * _MASKED}


class _ModernBertGraph:
    def __init__(self, weights: dict[str, Array], model: ModelConfig, precision: str) -> None:
        self._weights, self._config, self._precision = weights, model.config, precision
        self._heads, self._width = model.config["num_attention_heads"], model.dimensions
        self.radius: int = model.config.get("local_attention", 128) // 2
        self._graph = graph = OnnxGraph()
        self._node = graph.node
        graph.input("embedded", [1, "tokens", model.dimensions])
        graph.input("queries", ["blocks", "size"], "int64")
        graph.input("keys", ["blocks", "reach"], "int64")
        graph.input("mask", ["blocks", 1, "size", "reach"])
        longest = max(model.max_tokens, model.query_tokens)
        self._rotations = {kind: self._rotation_tables(kind, longest) for kind in _BASES}

    def serialize(self, first_only: bool) -> bytes:
        every = self._config.get("global_attn_every_n_layers", 3)
        kinds = self._config.get("layer_types") or [
            _LOCAL if number % every else _GLOBAL
            for number in range(self._config["num_hidden_layers"])
        ]
        states = self._normalized("embedded", "embeddings.norm")
        for number, kind in enumerate(kinds):
            name, is_last = f"layers.{number}", number == len(kinds) - 1
            normalized = self._normalized(states, f"{name}.attn_norm") if number else states
            if first_only and is_last:
                states = self._leading(states, 1)
                attended = self._attention_of_first(normalized, kind, name)
            else:
                attended = self._attention(normalized, kind, name)
            states = self._node("Add", states, *self._linears(attended, f"{name}.attn.Wo"))
            states = self._node("Add", states, self._feed_forward(states, name))
        return self._graph.serialize(self._normalized(states, "final_norm"))

    def _attention(self, states: str, kind: str, name: str) -> str:
        query, key, value = self._projections(states, kind, name)
        if kind == _GLOBAL:
            return self._attend(query, key, value)
        rows = (query, "queries"), (key, "keys"), (value, "keys")
        blocks = [self._node("Gather", self._node("Squeeze", own, _FIRST), at) for own, at in rows]
        attended = self._attend(*blocks, "", "", "mask")
        joined = self._node("Reshape", attended, np.array([1, -1, self._width], np.int64))
        length = self._node("Shape", states, start=1, end=2)
        return self._node("Slice", joined, _FIRST, length, _TOKEN_AXIS)

    def _attention_of_first(self, states: str, kind: str, name: str) -> str:
        reached = self._leading(states, self.radius + 1) if kind == _LOCAL else states
        query, key, value = self._projections(reached, kind, name)
        return self._attend(self._leading(query, 1), key, value)

    def _projections(self, states: str, kind: str, name: str) -> tuple[str, str, str]:
        def rotated(own: str) -> str:
            inputs = own, _FIRST, *self._rotations[kind]
            return self._node("com.microsoft.RotaryEmbedding", *inputs, num_heads=self._heads)

        query, key, value = self._linears(states, f"{name}.attn.Wqkv", 3)
        return rotated(query), rotated(key), value

    def _attend(self, *inputs: str) -> str:
        return self._node("com.microsoft.MultiHeadAttention", *inputs, num_heads=self._heads)

    def _feed_forward(self, states: str, name: str) -> str:
        normalized = self._normalized(states, f"{name}.mlp_norm")
        widened, gate = self._linears(normalized, f"{name}.mlp.Wi", 2)
        gated = self._node("Mul", self._node("com.microsoft.Gelu", widened), gate)
        weight, bias = self._parameters(f"{name}.mlp.Wo")
        if self._precision == "float32":
            return linear(self._graph, gated, weight, bias, "float32")
        # A few tokens are far larger than the rest here, so each gets its own scale.
        peaks = self._node("ReduceMax", self._node("Abs", gated), np.array([-1], np.int64))
        peaks = self._node("Add", peaks, np.array(1e-12, np.float32))
        scaled = self._node("Mul", gated, self._node("Reciprocal", peaks))
        narrowed = self._node("Mul", linear(self._graph, scaled, weight, None, "int8"), peaks)
        return narrowed if bias is None else self._node("Add", narrowed, bias)

    def _rotation_tables(self, kind: str, length: int) -> tuple[str, str]:
        """Returns each position's cosines and sines, from angles in float32 as transformers'."""
        declared = (self._config.get("rope_parameters") or {}).get(kind) or {}
        base = np.float32(declared.get("rope_theta") or self._config.get(*_BASES[kind]))
        size = self._width // self._heads
        speeds = 1 / base ** (np.arange(0, size, 2, dtype=np.float32) / size)
        angles = np.arange(length, dtype=np.float32)[:, None] * speeds
        return self._graph.constant(np.cos(angles)), self._graph.constant(np.sin(angles))

    def _leading(self, states: str, count: int) -> str:
        return self._node("Slice", states, _FIRST, np.array([count], np.int64), _TOKEN_AXIS)

    def _normalized(self, states: str, name: str) -> str:
        parameters = (own for own in self._parameters(name) if own is not None)
        epsilon = self._config.get("norm_eps", 1e-5)
        return self._node("LayerNormalization", states, *parameters, epsilon=epsilon)

    def _linears(self, states: str, name: str, parts: int = 1) -> list[str]:
        """The model's file has several layers' weights stacked as one."""
        weight, bias = self._parameters(name)
        biases = [None] * parts if bias is None else np.split(bias, parts)
        layers = zip(np.split(weight, parts), biases, strict=True)
        return [linear(self._graph, states, *layer, self._precision) for layer in layers]

    def _parameters(self, name: str) -> tuple[Array, Array | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")
