"""Reads a model's weights, and makes a graph's linear layers of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ml_dtypes  # noqa: F401 (It teaches NumPy bfloat16, which some weights are stored in.)
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from salton.embedding.files import WEIGHTS
from salton.embedding.networks.onnx_graph import OnnxGraph
from salton.errors import ModelError
from salton.kernels.arrays import Array

# Weights get seven bits, since without VNNI a sum of two 8-bit products can saturate.
_LARGEST_WEIGHT = 63
# A model that was saved with a head has its encoder under one of these.
_PREFIXES = ("bert", "roberta", "distilbert", "model")


@contextmanager
def weights_in(folder: Path) -> Iterator[dict[str, Array]]:
    """Yields the weights in float32, and reports any that the block misses."""
    try:
        weights = {}
        for name, array in load_file(folder / WEIGHTS).items():
            prefix, _, rest = name.partition(".")
            weights[rest if prefix in _PREFIXES else name] = array.astype(np.float32, copy=False)
        yield weights
    except (OSError, SafetensorError, KeyError) as error:
        raise ModelError(
            f"cannot load {folder / WEIGHTS} ({error!r}); the model needs its whole weights in "
            "that file"
        ) from error


def linear(graph: OnnxGraph, states: str, weight: Array, bias: Array | None, precision: str) -> str:
    """In int8, each output has its own scale, and all of a text's inputs share one."""
    matrix = weight.T
    if precision == "float32":
        product = graph.node("MatMul", states, matrix)
        return product if bias is None else graph.node("Add", product, bias)
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-20) / np.float32(_LARGEST_WEIGHT)
    codes = np.rint(matrix / scales).astype(np.int8)
    added = "" if bias is None else bias
    return graph.node("com.microsoft.DynamicQuantizeMatMul", states, codes, scales, "", added)
