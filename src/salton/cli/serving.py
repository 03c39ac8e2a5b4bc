"""salton serve"""

import os
from functools import partial
from pathlib import Path
from typing import Any

import click

import salton
from salton.cli import flags
from salton.cli.terminal import announce_compiling, say
from salton.errors import missing_extra
from salton.options import options_from
from salton.server.options import ServeOptions


@click.command()
@flags.index_argument
@flags.flags_of(ServeOptions)
@flags.reranker_flag
@flags.device_flag
def serve(path: Path, reranker: str, device: str, **given: Any) -> None:
    """Serve an index: a search page and an HTTP API. By default, read-only and on loopback.

    \b
      salton serve papers.salton
      SALTON_TOKEN=… salton serve papers.salton --host 0.0.0.0 --writable
    """
    from_environment = {"token": os.environ.get("SALTON_TOKEN") or None}
    options = options_from(ServeOptions, from_environment | flags.take(ServeOptions, given))
    try:
        import fastapi  # noqa: F401

        from salton.server.running import Site, serve
    except ImportError as error:
        raise missing_extra("salton serve", "server") from error
    announce_compiling()
    opener = partial(
        salton.open, path, device=device, reranker=reranker if options.rerank else None
    )
    serve(Site(opener, options, say))
