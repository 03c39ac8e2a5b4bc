"""A model's own ONNX export, of any architecture."""

from pathlib import Path

import numpy as np

from salton.embedding.networks.sessions import session_of
from salton.errors import ModelError, first_line, listing
from salton.kernels.arrays import Array

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
# These are the names that transformers' and sentence-transformers' exports give.
_OUTPUTS = ("last_hidden_state", "token_embeddings", "sentence_embedding")


class ExportedLayers:
    def __init__(self, path: Path, first_position: int) -> None:
        self._first_position = first_position
        try:
            self._session = session_of(path)
            self._types = {own.name: own.type for own in self._session.get_inputs()}
            outputs = [own.name for own in self._session.get_outputs()]
            if unknown := self._types.keys() - _INPUTS:
                raise ValueError(f"it needs {listing(sorted(unknown), 3)}")
            self._wanted = [name for name in _OUTPUTS if name in outputs][:1]
            if not self._wanted:
                raise ValueError(f"it gives {listing(outputs, 3)}, and none of {listing(_OUTPUTS)}")
            self.dimensions: int = self.states([0, 0]).shape[1]
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise ModelError(
                f"cannot run {path} ({first_line(error)}); export the model for feature extraction"
            ) from error

    def states(self, tokens: list[int]) -> Array:
        ids = np.array([tokens])
        positions = self._first_position + np.arange(len(tokens))[None]
        known = dict(zip(_INPUTS, (ids, np.ones_like(ids), 0 * ids, positions), strict=True))
        inputs = {
            name: known[name].astype(np.int32 if kind == "tensor(int32)" else np.int64)
            for name, kind in self._types.items()
        }
        # An export that pools by itself gives one state, which any pooling leaves as it is.
        states = np.atleast_2d(self._session.run(self._wanted, inputs)[0][0])
        return states.astype(np.float32, copy=False)
