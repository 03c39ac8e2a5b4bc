"""The `salton mcp` command."""

import signal
from functools import partial
from typing import Any

import click

import salton
from salton.cli import flags
from salton.cli.embedders import EmbedderFlags
from salton.integrations.budget import DEFAULT_BUDGET, MIN_BUDGET
from salton.types.request import Filters


@click.command()
@click.argument("path", metavar="INDEX")  # A Path would spoil a URL.
@click.option(
    "--budget",
    type=click.IntRange(min=MIN_BUDGET),
    default=DEFAULT_BUDGET,
    metavar="BYTES",
    help=f"The largest answer. Default: {DEFAULT_BUDGET}.",
)
@click.option("--rerank", is_flag=True, help="Let the agent ask for the reranker.")
@flags.flags_of(Filters, without=["where"])
@partial(flags.param_flag, filters=["scope"])
@flags.reranker_flag
@flags.runtime_flags
@flags.embedder_flags
def mcp(path: str, budget: int, rerank: bool, **given: Any) -> None:
    """Give an agent tools that search and read, by MCP on standard input and output.

    INDEX is a folder, or the URL of a server, with any token in SALTON_TOKEN.

    \b
      salton mcp papers.salton
      salton mcp http://127.0.0.1:8000 --budget 8000
    """
    from salton.integrations.mcp import serve

    # There is nothing to save, and a KeyboardInterrupt would wait for the SDK's read of stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    embedder, scope = EmbedderFlags.take(given), flags.take(Filters, given)
    with embedder.open(salton.open, path, **given) as index:
        serve(index, budget, rerank, **scope)
