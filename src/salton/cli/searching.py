"""salton search"""

from pathlib import Path
from typing import Any

import click

from salton.cli import flags, showing
from salton.cli.caching import cached_index
from salton.cli.indexing import Settings
from salton.cli.terminal import announce_compiling
from salton.errors import InputError, listing
from salton.options import options_from
from salton.request import SearchRequest
from salton.sources.options import SyncOptions
from salton.space import ModelOptions


@click.command()
@click.argument("source", metavar="SOURCE_OR_INDEX")
@click.argument("query")
@flags.flags_of(SearchRequest)
@flags.param_flag
@flags.json_flag
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe in a spreadsheet.")
@flags.flags_of(SyncOptions)
@flags.language_flag
@flags.model_flag
@flags.flags_of(ModelOptions)
@flags.runtime_flags
def search(source: str, query: str, as_json: bool, as_csv: bool, **given: Any) -> None:
    """Search an index, a file, a folder, or - for a table on standard input.

    A file or a folder gets an index in your cache, which each search brings up to date.

    \b
      salton search papers.csv "GANs for covid-19" --mode bm25 -k 5
      salton search papers.salton "protein folding" --where "year >= 2020" --json
      salton search ~/notes 'redis AND NOT "rate limit"' --mode boolean
    """
    if as_json and as_csv:
        raise InputError("choose either --json or --csv")
    options, sync_options = flags.take(SearchRequest, given), flags.take(SyncOptions, given)
    request, settings = options_from(SearchRequest, options), Settings.take(given)
    announce_compiling()
    if _is_index(Path(source)):
        if sync_options:
            raise InputError(f"{listing(sync_options)}: for files, but {source} is an index")
        index = settings.open(Path(source))
    else:
        index = cached_index(
            source, settings, sync_options, request.mode in (None, "dense", "hybrid")
        )
    with index:
        results = index.search(query, **options)
        if as_json:
            showing.show_json(results.to_dict())
        else:
            (showing.show_csv if as_csv else showing.show_table)(results, request.offset + 1)
        showing.show_notes(results)


def _is_index(path: Path) -> bool:
    """One that has lost its manifest too, so that the loss is reported."""
    return (path / "salton.json").exists() or any(path.glob(f"{'[0-9a-f]' * 32}.segment"))
