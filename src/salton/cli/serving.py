"""The `salton serve` command."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

import salton
from salton.cli import flags
from salton.cli.embedders import EmbedderFlags, space_at
from salton.cli.terminal import say
from salton.errors import InputError, missing_extra
from salton.server.options import ServeOptions
from salton.types.options import options_from


@click.command()
@flags.index_argument
@flags.flags_of(ServeOptions)
@flags.ray_flag
@click.option("--replicas", type=click.IntRange(1), help="With --ray: for each shard. Default: 2.")
@flags.reranker_flag
@flags.device_flag
@flags.embedder_flags
def serve(
    path: Path, ray: str | None, replicas: int | None, reranker: str, device: str, **given: Any
) -> None:
    """Serve an index: a search page and an HTTP API. By default, read-only and on loopback.

    \b
      salton serve papers.salton
      SALTON_TOKEN=… salton serve papers.salton --host 0.0.0.0 --writable
      salton serve papers.salton --ray auto
    """
    from_environment = {"token": os.environ.get("SALTON_TOKEN") or None}
    options = options_from(ServeOptions, from_environment | flags.take(ServeOptions, given))
    try:
        import fastapi  # noqa: F401

        from salton.server.processes import Site, serve
    except ImportError as error:
        raise missing_extra("salton serve", "server") from error
    models: dict[str, Any] = {"device": device, "reranker": reranker if options.rerank else None}
    embedder = EmbedderFlags.take(given)
    _try_embedder(path, embedder)
    if ray is None:
        if replicas:
            raise InputError("--replicas goes with --ray")
        serve(Site(partial(embedder.open, salton.open, path, **models), options, say))
        return
    if (options.workers or 1) > 1:
        raise InputError("with --ray, one process takes the requests; leave --workers out")
    from salton.cluster.serving import ClusterIndex, deployed

    say("starting the shards' replicas")
    with deployed(path, ray, replicas or 2) as names:
        opener = partial(embedder.open, ClusterIndex, path, names, **models)
        serve(Site(opener, replace(options, workers=1), say, is_in_process=False))


def _try_embedder(path: Path, embedder: EmbedderFlags) -> None:
    """Reports a wrong key or a missing embedder once, before any request meets it."""
    if embedder:
        with embedder.open(salton.open, path) as index:
            index.embed(["warm up"], "query")
    elif (space := space_at(path)) and space.has_embedder:
        say(
            f"without --service or --embedder for {space.model!r}, a search must name a keyword "
            "mode or bring its vector"
        )
