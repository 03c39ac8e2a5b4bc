"""Chooses what runs a model's files, and loads it."""

from functools import lru_cache

from salton.embedding import files
from salton.embedding.encoders.protocol import Encoder
from salton.embedding.model_config import read_model_config
from salton.embedding.networks.torch_model import TorchModel
from salton.errors import InputError, ModelError
from salton.runtime.workers import Workers
from salton.types.space import DEFAULT_MODEL, MULTILINGUAL_MODEL, ModelOptions, VectorSpace


def space_of_files(model: str, options: ModelOptions, device: str) -> VectorSpace:
    """Returns the model's own settings. A plain BERT's weights are not needed yet."""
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
        dimensions, max_tokens = network.dimensions, network.max_tokens
    return VectorSpace(
        name,
        dimensions,
        revision,
        model_config.pooling,
        model_config.query_prompt,
        model_config.document_prompt,
        precision,
        max_tokens,
    )


@lru_cache(maxsize=1)  # The cache lets the first `load` reuse what `space_of_files` loaded.
def _torch_model(name: str, revision: str, device: str) -> TorchModel:
    folder = files.fetch(name, revision, [*files.SETTINGS, "*.safetensors"])
    if not any(folder.glob("*.safetensors")):
        folder = files.fetch(name, revision, ["*.bin"])
    return TorchModel(folder, name, device)


def load(space: VectorSpace, name: str, device: str, workers: Workers) -> Encoder:
    """`name` is the space's model, or the folder that it has moved to."""
    revision = space.revision or ""
    folder = files.fetch(name, revision, [*files.SETTINGS, files.WEIGHTS])
    model_config = read_model_config(name, folder)
    has_weights = (folder / files.WEIGHTS).is_file()
    network: Encoder
    if (
        model_config.is_plain_bert
        and device == "cpu"
        and (has_weights or space.precision == "int8")
    ):
        from salton.embedding.networks.bert import Bert

        network = Bert(name, folder, model_config, space.precision, workers)
    elif space.precision == "int8":
        raise ModelError(
            f"the index's vectors are int8, which runs on the CPU only; for {device}, reembed it "
            "with precision float32"
        )
    else:
        network = torch_model = _torch_model(name, revision, device)
        torch_model.prompts = {"query": space.query_prompt, "document": space.document_prompt}
        _torch_model.cache_clear()
    own = {
        "pooling": model_config.pooling,
        "dimensions": network.dimensions,
        "max_tokens": network.max_tokens,
    }
    for setting, value in own.items():
        if value != getattr(space, setting):
            raise ModelError(
                f"the index's vectors were made with {setting} {getattr(space, setting)!r}, but "
                f"the files of {name!r} say {value!r}; reembed the index"
            )
    return network
