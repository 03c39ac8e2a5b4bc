"""Starts ONNX Runtime for one text at a time, on the thread that calls it."""

import os
from pathlib import Path
from typing import Any

# ONNX Runtime otherwise sends usage events to its maker. It reads this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


def session_of(graph: bytes | Path) -> Any:
    """Takes a graph of Salton's own, or the file of a model's export."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # Each length of text would get its own pattern.
    options.log_severity_level = 4  # Its errors are raised, so they need not be printed too.
    if isinstance(graph, bytes):
        # The graph is fused as far as pays: SkipLayerNormalization is slower than its parts.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
