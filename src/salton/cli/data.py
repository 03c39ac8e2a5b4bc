"""The `salton export` and `update` commands."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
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

_READERS: dict[str, Callable[[str], Any]] = {
    "date": dt.date.fromisoformat,
    "datetime": dt.datetime.fromisoformat,
    "utc": dt.datetime.fromisoformat,
    "time": dt.time.fromisoformat,
    "float": float,
    "decimal": Decimal,
}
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
    if str(file) == "-":
        raise InputError("export writes a whole file or none, so name one in place of -")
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
    help="A new value, in the field's type or else as JSON; null removes the field.",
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
    with EmbedderFlags.take(given).open(salton.open, source, timeout=timeout) as index:
        kinds = index.info()["fields"] | {"title": ["string"], "text": ["string"]}
        for name, text in flags.values_in(values, str).items():
            changes[name] = _in_kind(name, kinds.get(name, []), changes[name], text)
        count = index.update(_changes_in(file) if file else [changes | {"id": id} for id in ids])
    click.echo(f"{count:,} updated")


def _in_kind(name: str, kinds: list[str], value: Any, text: str) -> Any:
    """A value takes the type that its field has: a title such as 1984 is not a number."""
    if kinds == ["string"]:
        return value if isinstance(value, str | None) else text
    if value is None or len(kinds) != 1 or kinds[0] not in _READERS:
        return value
    try:
        return _READERS[kinds[0]](text)
    except (ValueError, ArithmeticError):
        raise InputError(
            f"field {name!r} holds {kinds[0]} values, and {text!r} is not one"
        ) from None


def _changes_in(file: IO[bytes]) -> list[dict[str, Any]]:
    from salton.formats.tables.exports.json_lines import read_changes

    return read_changes(file)
