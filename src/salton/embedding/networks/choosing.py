"""Chooses what runs a model's files, and loads it.

The order is a static table, one of Salton's own graphs, the model's ONNX export, and PyTorch.
"""

from functools import lru_cache
from pathlib import Path, PurePosixPath

from salton.embedding import files
from salton.embedding.encoders.protocol import Encoder
from salton.embedding.model_config import ModelConfig, first_position, read_model_config
from salton.embedding.networks.bert import BertLayers
from salton.embedding.networks.exported import ExportedLayers
from salton.embedding.networks.modernbert import ModernBertLayers
from salton.embedding.networks.static import StaticEmbeddings
from salton.embedding.networks.torch_model import TorchModel
from salton.embedding.networks.transformer import Layers, Transformer
from salton.errors import InputError, ModelError
from salton.runtime.workers import Workers
from salton.types.space import DEFAULT_MODEL, MULTILINGUAL_MODEL, ModelOptions, VectorSpace

# int8 is measured to rank as well for these. Others may not bear it.
_BEAR_INT8 = (DEFAULT_MODEL, MULTILINGUAL_MODEL, "ibm-granite/granite-embedding-small-english-r2")


def space_of_files(model: str, options: ModelOptions, device: str) -> VectorSpace:
    """Returns the model's own settings. For Salton's own graphs, no weights are loaded yet."""
    name, revision, folder = files.locate(model, options.revision)
    model_config = read_model_config(name, folder)
    if model_config.similarity != "cosine":
        raise ModelError(
            f"{name!r} was trained for the {model_config.similarity} similarity of vectors of any "
            "length, and Salton ranks by cosine; choose a model that was trained for that"
        )
    has_graph = model_config.graph is not None and device == "cpu"
    precision = options.precision or ("int8" if has_graph and name in _BEAR_INT8 else "float32")
    if options.precision == "int8" and not (has_graph and _fetch_weights(name, revision, folder)):
        raise InputError(
            f"int8 is for BERT-family and ModernBERT models with a {files.WEIGHTS}, on the CPU; "
            "use precision float32"
        )
    if has_graph:
        dimensions, max_tokens = model_config.dimensions, model_config.max_tokens
    else:
        network = _network(name, revision, folder, model_config, precision, device, Workers(1))
        dimensions, max_tokens = network.dimensions or 0, network.max_tokens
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


def load(space: VectorSpace, name: str, device: str, workers: Workers) -> Encoder:
    """`name` is the space's model, or the folder that it has moved to."""
    if space.precision == "int8" and device != "cpu":
        raise ModelError(
            f"the index's vectors are int8, which runs on the CPU only; for {device}, reembed it "
            "with precision float32"
        )
    revision = space.revision or ""
    folder = files.fetch(name, revision, files.SETTINGS)
    model_config = read_model_config(name, folder)
    network = _network(name, revision, folder, model_config, space.precision, device, workers)
    if isinstance(network, TorchModel):
        network.prompts = {"query": space.query_prompt, "document": space.document_prompt}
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


def _network(
    name: str,
    revision: str,
    folder: Path,
    model_config: ModelConfig,
    precision: str,
    device: str,
    workers: Workers,
) -> Encoder:
    if (path := model_config.static_path) is not None:
        _fetch_weights(name, revision, folder, path)
        return StaticEmbeddings(name, folder / path)
    if device != "cpu" or not model_config.is_pooled_states:
        return _torch_model(name, revision, device)
    layers: Layers
    if model_config.graph and (_fetch_weights(name, revision, folder) or precision == "int8"):
        kind = BertLayers if model_config.graph == "bert" else ModernBertLayers
        layers = kind(folder, model_config, precision, first_only=model_config.pooling == "cls")
        return Transformer(name, folder, model_config, layers, workers)
    fault = ""
    try:
        if export := files.fetch_export(name, revision):
            layers = ExportedLayers(export, first_position(model_config.config))
            return Transformer(name, folder, model_config, layers, workers)
    except ModelError as error:  # The weights for PyTorch may be cached, and may run.
        fault = f"{error}. Otherwise, "
    try:
        return _torch_model(name, revision, device)
    except ModelError as error:
        raise ModelError(f"{fault}{error}") from error


def _fetch_weights(name: str, revision: str, folder: Path, path: str = "") -> bool:
    """Tells whether the model has weights in that subfolder, and downloads a hub model's."""
    weights = str(PurePosixPath(path, files.WEIGHTS))
    if not Path(name).is_absolute():
        files.fetch(name, revision, [*files.SETTINGS, weights])
    return (folder / weights).is_file()


@lru_cache(maxsize=1)  # The cache lets the first `load` reuse what `space_of_files` loaded.
def _torch_model(name: str, revision: str, device: str) -> TorchModel:
    folder = files.fetch(name, revision, [*files.SETTINGS, "*.safetensors"])
    if not any(folder.glob("*.safetensors")):
        folder = files.fetch(name, revision, ["*.bin"])
    return TorchModel(folder, name, device)
