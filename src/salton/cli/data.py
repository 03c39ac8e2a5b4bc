"""The `salton export` and `update` commands."""

from pathlib import Path
from typing import IO, Any

import click

import salton
from salton.cli import flags
from salton.cli.embedders import EmbedderFlags
from salton.cli.terminal import printable
from salton.errors import InputError
from salton.types.request import Filters
from salton.types.sync_options import EXPORT_FORMATS

_index_or_url = click.argument("source", metavar="INDEX")


@click.command()
@_index_or_url
@click.argument("file", type=click.Path(path_type=Path))
@flags.flags_of(Filters)
@flags.param_flag
@click.option("--format", type=click.Choice(EXPORT_FORMATS), help="Default: by the file's suffix.")
@click.option("--vectors", is_flag=True, help="Write each document's stored vector too.")
@click.option("--overwrite", is_flag=True, help="Replace a file that is not an earlier export.")
def export(source: str, file: Path, **given: Any) -> None:
    """Write documents to a file that salton index reads back whole. INDEX may be a server's URL.

    \b
      salton export shop.salton shop.parquet --vectors
      salton export shop.salton cheap.csv --where "price < 10"
    """
    filters = flags.take(Filters, given)
    with salton.open(source) as index:
        count = index.export(file, **given, **filters)
    click.echo(printable(f"{count:,} documents written to {file}"))


@click.command()
@_index_or_url
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--set",
    "values",
    multiple=True,
    metavar="FIELD=VALUE",
    help="A new value, read as JSON if it is that; null removes the field.",
)
@click.option(
    "--file",
    type=click.File("rb"),
    help="JSON Lines of ids and new values, or - for standard input.",
)
@flags.timeout_flag
@flags.embedder_flags
def update(
    source: str,
    ids: tuple[str, ...],
    values: tuple[str, ...],
    file: IO[bytes] | None,
    timeout: float,
    **given: Any,
) -> None:
    """Change some keys of documents, in one commit. INDEX may be a server's URL.

    \b
      salton update shop.salton a1 a2 --set price=5 --set offer=null
      salton update shop.salton --file prices.jsonl
    """
    if not (bool(ids) == bool(values) != bool(file)):
        raise click.UsageError("give either ids and --set, or --file.")
    changes = flags.values_in(values)
    if "id" in changes:
        raise InputError("an id cannot be changed; add the document anew, and delete the old one")
    for name, text in flags.values_in(values, str).items():
        if name in ("title", "text") and not isinstance(changes[name], str | None):
            changes[name] = text  # A title such as 1984 is not a number.
    with EmbedderFlags.take(given).open(salton.open, source, timeout=timeout) as index:
        count = index.update(_changes_in(file) if file else [changes | {"id": id} for id in ids])
    click.echo(f"{count:,} updated")


def _changes_in(file: IO[bytes]) -> list[dict[str, Any]]:
    from salton.formats.tables.exports.json_lines import read_changes

    return read_changes(file)
