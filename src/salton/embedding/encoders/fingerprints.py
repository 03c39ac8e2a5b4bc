"""A name for an embedding model that does not say what it is, from the vectors that it makes.

A class, or even its `model` attribute, can stand for many models: a cache around another, a
deployment, a fine-tuned copy, other prompts. A hash of a vector would not do either, since GPUs
and services do not repeat their last digits. So the name ends in a few random projections of the
vectors for one text, which are as far apart as those vectors are.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from salton.errors import VectorSpaceError

# These are part of the names that indexes store.
PROBE = "On 3 May the committee asked: which of these documents answers the question best?"
_PROJECTIONS = 16
_STEP = 0.05

_TOLERANCE = 0.1  # This is the distance of two pairs of unit vectors, each at a cosine of 0.9975.
_NAME = re.compile(rf"(.*) #([0-9a-f]{{{2 * _PROJECTIONS}}})", re.DOTALL)


def fingerprinted_name(embeddings: Any) -> str:
    """Names a LangChain `Embeddings` by its class, any model that it declares, and two probes."""
    declared = (getattr(embeddings, name, None) for name in ("model", "model_name", "model_id"))
    label = " ".join([type(embeddings).__name__, *(m for m in declared if isinstance(m, str))])
    return name_for(label, embeddings.embed_documents([PROBE])[0], embeddings.embed_query(PROBE))


def name_for(label: str, as_document: Sequence[float], as_query: Sequence[float]) -> str:
    vectors = [np.asarray(vector, np.float64) for vector in (as_document, as_query)]
    if not all(0 < np.linalg.norm(vector) < np.inf for vector in vectors):
        raise VectorSpaceError(
            f"{label} gave no usable vector to know it by; name it with model= in a store, or "
            "wrap it in a salton.Embedder"
        )
    joined = np.concatenate([vector / np.linalg.norm(vector) for vector in vectors])
    # NumPy does not promise the same random numbers in each release.
    noise = hashlib.shake_128(PROBE.encode()).digest(_PROJECTIONS * len(joined))
    signs = np.where(np.frombuffer(noise, np.int8) < 0, -1, 1).reshape(_PROJECTIONS, -1)
    steps = np.rint(signs @ joined / _STEP).clip(-127, 127).astype(np.int8)
    return f"{label} #{steps.tobytes().hex()}"


def are_one_model(name: str, other: str) -> bool:
    one, two = _NAME.fullmatch(name), _NAME.fullmatch(other)
    if not (one and two and one[1] == two[1]):
        return name == other
    a, b = (np.frombuffer(bytes.fromhex(match[2]), np.int8) * _STEP for match in (one, two))
    return bool(np.sqrt(np.mean((a - b) ** 2)) <= _TOLERANCE)
