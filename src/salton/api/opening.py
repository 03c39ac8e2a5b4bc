"""Creates an index, and opens one in a folder or at a server."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

from salton.analysis.analyzer import Analysis
from salton.api.index import Index
from salton.api.protocol import SearchIndex
from salton.api.wire import is_url
from salton.embedding.encoders.given import encoder_of
from salton.embedding.loader import ModelChoice
from salton.embedding.spaces import space_for
from salton.errors import InputError
from salton.index.directory import create_folder, require_vacant
from salton.index.graph_policy import checked_recall
from salton.index.manifest import Manifest
from salton.index.searchable import Searchable, checked_searchable
from salton.index.sharding import MAX_SHARDS
from salton.runtime.workers import Progress, Workers
from salton.store.relocation import Bearing
from salton.types.space import BY_LANGUAGE, DEFAULT_RECALL, DEFAULT_RERANKER, default_model

DEFAULT_TIMEOUT = 60.0


def create(
    path: str | os.PathLike[str] | None = None,
    *,
    model: ModelChoice = BY_LANGUAGE,
    language: str = "english",
    searchable: Mapping[str, float] | None = None,
    quantize: bool | None = None,
    shards: int | None = None,
    approximate: bool | float = False,
    threads: int | None = None,
    device: str = "cpu",
    timeout: float = DEFAULT_TIMEOUT,
    reranker: str | os.PathLike[str] | None = DEFAULT_RERANKER,
    **model_options: Any,
) -> Index:
    """Make an index in a new or empty folder. Without a path, it lasts until it is closed.

    `model` is a name on the Hugging Face Hub, a folder, an `Encoder`, a LangChain `Embeddings` or
    None; the default one depends on `language`. `searchable` gives each field to search its weight.
    `quantize` keeps vectors in 8 bits, which by default a built-in model's are. `shards` splits the
    documents by id, for a cluster. `approximate` is True, or the recall for `Index.approximate`.
    For `model_options`, see `ModelOptions`; for the rest, `open`.
    """
    analysis = Analysis.of(language)
    _check_settings(threads, timeout)
    if shards is not None and not (type(shards) is int and 1 <= shards <= MAX_SHARDS):
        raise InputError(f"shards must be a whole number from 1 to {MAX_SHARDS:,}, not {shards!r}")
    recall = checked_recall(DEFAULT_RECALL if approximate is True else approximate or None)
    if quantize is not None and type(quantize) is not bool:
        raise InputError(f"quantize is True, False or None, not {quantize!r}")
    fields = Searchable(checked_searchable(searchable))
    if is_url(path):
        raise InputError("an index is created in a folder; a server's is reached by open")
    if path is not None:
        require_vacant(Path(path))
    embedder = encoder_of(model)
    model = default_model(analysis.language) if model == BY_LANGUAGE else model
    manifest = Manifest(
        analysis,
        space_for(model if embedder is None else embedder, model_options, device),
        shards=shards or 0,
        recall=recall,
        searchable=fields,
        quantize=quantize,
    )
    folder = Path(tempfile.mkdtemp(".salton") if path is None else path)
    if manifest.space and (model_folder := manifest.space.folder):
        manifest = replace(manifest, bearings={model_folder: Bearing.of(model_folder, folder)})
    create_folder(folder, manifest, timeout)
    index = open_folder(
        folder, model=embedder, threads=threads, device=device, timeout=timeout, reranker=reranker
    )
    if path is None:
        index._make_temporary()
    return index


@overload
def open(path: os.PathLike[str], **settings: Any) -> Index: ...
@overload
def open(path: str, **settings: Any) -> SearchIndex: ...
def open(  # type: ignore[misc]
    path: str | os.PathLike[str],
    *,
    model: ModelChoice = None,
    threads: int | None = None,
    device: str = "cpu",
    timeout: float = DEFAULT_TIMEOUT,
    reranker: str | os.PathLike[str] | None = DEFAULT_RERANKER,
    token: str | None = None,
    progress: Progress | None = None,
) -> SearchIndex:
    """Open an index in a folder; or, given a server's URL and any `token`, a client of it.

    `model` is the embedder that the index was made with; a built-in model is found without it.
    `threads` defaults to every core. A writer waits `timeout` s for its turn, and a client for an
    answer. `reranker` is the cross-encoder that `rerank=True` loads. `progress` is told how many
    documents are done, and of how many, while an index of an older format is converted.
    """
    if not is_url(path):
        return open_folder(
            path,
            model=model,
            threads=threads,
            device=device,
            timeout=timeout,
            reranker=reranker,
            progress=progress,
        )
    from salton.api.client import Client

    _check_settings(threads, timeout)
    if model is not None:
        raise InputError("a server embeds with its own model; give the embedder to salton serve")
    return Client(str(path), token, timeout)


def open_folder(
    path: str | os.PathLike[str],
    *,
    model: ModelChoice = None,
    threads: int | None = None,
    device: str = "cpu",
    timeout: float = DEFAULT_TIMEOUT,
    reranker: str | os.PathLike[str] | None = DEFAULT_RERANKER,
    progress: Progress | None = None,
) -> Index:
    _check_settings(threads, timeout)
    reranker = None if reranker is None else str(reranker)
    if isinstance(model, str | os.PathLike):
        raise InputError(
            "open takes only an embedder as model, since an index finds its built-in one; to "
            "change that, reembed"
        )
    folder, workers = Path(path).absolute(), Workers(threads)
    with ExitStack() as on_error:
        index = Index(folder, workers, device, reranker, timeout, progress, model)
        on_error.callback(index.close)
        if model is not None:
            index._models.require_given(index.space)
        on_error.pop_all()
    return index


def _check_settings(threads: object, timeout: object) -> None:
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise InputError(f"threads must be a whole number from 1, not {threads!r}")
    if not isinstance(timeout, int | float) or not timeout >= 0:
        raise InputError(f"timeout must be a number of seconds from 0, not {timeout!r}")
