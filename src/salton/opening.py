"""Making an index, and reaching one: in a folder, or at a server."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from salton.embedding.embedder import space_for
from salton.errors import InputError
from salton.index import Index
from salton.space import DEFAULT_MODEL, DEFAULT_RECALL, DEFAULT_RERANKER
from salton.store.covering import checked_recall
from salton.store.folder import create_folder, require_vacant
from salton.store.manifest import Manifest
from salton.store.relocation import Bearing
from salton.store.sharding import MOST_SHARDS
from salton.text.analyzer import Analysis
from salton.wire import is_url
from salton.workers import Workers

DEFAULT_TIMEOUT = 60.0


def create(
    path: str | os.PathLike[str] | None = None,
    *,
    model: str | os.PathLike[str] | None = DEFAULT_MODEL,
    language: str = "english",
    shards: int | None = None,
    approximate: bool | float = False,
    threads: int | None = None,
    device: str = "cpu",
    timeout: float = DEFAULT_TIMEOUT,
    reranker: str | os.PathLike[str] | None = DEFAULT_RERANKER,
    **model_options: Any,
) -> Index:
    """Make an index in a new or empty folder. Without a path, it lasts until it is closed.

    `model` is a name on the Hugging Face Hub, a folder, or None. `shards` splits the documents by
    id, for a cluster. `approximate` is True, or the recall for `Index.approximate`. For
    `model_options`, see `ModelOptions`; for the rest, `open`.
    """
    analysis = Analysis.of(language)
    _check_settings(threads, timeout)
    if shards is not None and not (type(shards) is int and 1 <= shards <= MOST_SHARDS):
        raise InputError(f"shards must be a whole number from 1 to {MOST_SHARDS:,}, not {shards!r}")
    recall = checked_recall(DEFAULT_RECALL if approximate is True else approximate or None)
    if is_url(path):
        raise InputError("an index is created in a folder; a server's is reached by open")
    if path is not None:
        require_vacant(Path(path))
    manifest = Manifest(
        analysis, space_for(model, model_options, device), shards=shards or 0, recall=recall
    )
    folder = Path(tempfile.mkdtemp(".salton") if path is None else path)
    if manifest.space and (model_folder := manifest.space.folder):
        manifest = replace(manifest, bearings={model_folder: Bearing.of(model_folder, folder)})
    create_folder(folder, manifest, timeout)
    index = open(folder, threads=threads, device=device, timeout=timeout, reranker=reranker)
    if path is None:
        index._make_temporary()
    return index


def open(
    path: str | os.PathLike[str],
    *,
    threads: int | None = None,
    device: str = "cpu",
    timeout: float = DEFAULT_TIMEOUT,
    reranker: str | os.PathLike[str] | None = DEFAULT_RERANKER,
    token: str | None = None,
) -> Index:
    """Open an index in a folder; or, given a server's URL and any `token`, a client of it.

    `threads` defaults to every core. A writer waits `timeout` s for its turn, and a client for an
    answer. `reranker` is the cross-encoder that `rerank=True` loads.
    """
    _check_settings(threads, timeout)
    if is_url(path):
        from salton.client import Client

        return cast(Index, Client(str(path), token, timeout))
    reranker = None if reranker is None else str(reranker)
    return Index(Path(path).absolute(), Workers(threads), device, reranker, timeout)


def _check_settings(threads: object, timeout: object) -> None:
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise InputError(f"threads must be a whole number from 1, not {threads!r}")
    if not isinstance(timeout, int | float) or not timeout >= 0:
        raise InputError(f"timeout must be a number of seconds from 0, not {timeout!r}")
