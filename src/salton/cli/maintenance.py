"""The commands that inspect or tidy an index."""

import json
from functools import partial
from pathlib import Path
from typing import IO

import click

import salton
from salton.cli import flags
from salton.cli.output import show_json
from salton.cli.terminal import printable
from salton.errors import InputError
from salton.types.space import DEFAULT_RECALL
from salton.types.weights import in_words


@click.command()
@flags.index_argument
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--where", help="Delete the documents that pass this filter.")
@partial(flags.param_flag, filters=["where"])
@flags.timeout_flag
def delete(
    path: Path, ids: tuple[str, ...], where: str | None, params: tuple[str, ...], timeout: float
) -> None:
    """Delete documents by id or by filter.

    \b
      salton delete papers.salton a1 a2
      salton delete papers.salton --where "year < 2000"
    """
    with salton.open(path, timeout=timeout) as index:
        deleted = index.delete(ids or None, where=where, params=params)
        click.echo(f"{deleted:,} deleted; {len(index):,} in the index")


@click.command()
@flags.index_argument
@flags.json_flag
def info(path: Path, as_json: bool) -> None:
    """Show an index's counts, size, fields, sources, analyser and model.

    \b
      salton info papers.salton
    """
    with salton.open(path) as index:
        facts = index.info()
    if as_json:
        show_json(facts)
        return
    facts["analyzer"]["stop_words"] = len(facts["analyzer"]["stop_words"])
    facts["searchable"], facts["quantized"] = (
        in_words(facts["searchable"]),
        "yes" if facts["quantized"] else "no",
    )
    facts["synonyms"] = len(facts["synonyms"])
    facts["learned"] = [
        f"{name} ({_spelt(each.get('settings') or each.get('target'))})"
        for name, each in facts["learned"].items()
    ]
    for name, value in facts.items():
        click.echo(printable(f"{name:<15} {_spelt(value)}"))


def _spelt(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{key}: {_spelt(each)}" for key, each in value.items() if each]
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return f"{value:,}" if isinstance(value, int) else str(value or "none")


@click.command()
@flags.index_argument
def verify(path: Path) -> None:
    """Check every byte of an index against its checksums.

    \b
      salton verify papers.salton
    """
    with salton.open(path) as index:
        click.echo(f"intact: {len(index):,} documents in {index.verify():,} bytes")


@click.command()
@flags.index_argument
@flags.timeout_flag
def compact(path: Path, timeout: float) -> None:
    """Drop deleted documents from the disk, and join small segments.

    \b
      salton compact papers.salton
    """
    with salton.open(path, timeout=timeout) as index:
        before = index.info()["bytes"]
        index.compact()
        click.echo(f"{before:,} bytes before, {index.info()['bytes']:,} now")


@click.command()
@flags.index_argument
@click.option("--recall", default=DEFAULT_RECALL, help=f"The target. Default: {DEFAULT_RECALL}.")
@click.option("--off", is_flag=True, help="Go back to exact search, and remove the graphs.")
@flags.timeout_flag
def approximate(path: Path, recall: float, off: bool, timeout: float) -> None:
    """Trade a little recall for much faster dense search of a large index.

    \b
      salton approximate papers.salton --recall 0.98
    """
    with salton.open(path, timeout=timeout) as index:
        index.approximate(None if off else recall)
        click.echo(_spelt(index.info()["approximate"] or "exact"))


@click.command()
@flags.index_argument
@click.argument("fields", metavar="[FIELD=WEIGHT]...", nargs=-1)
@click.option("--default", is_flag=True, help="Go back to the title, the text and those picked.")
@flags.timeout_flag
def searchable(path: Path, fields: tuple[str, ...], default: bool, timeout: float) -> None:
    """Show the fields that an index searches, or choose them all. Nothing is embedded again.

    \b
      salton searchable shop.salton title=3 brand=2 text=1
    """
    if fields and default:
        raise click.UsageError("name the fields or pass --default, but not both.")
    with salton.open(path, timeout=timeout) as index:
        if fields or default:
            index.set_searchable(flags.weights_in(fields))
        click.echo(printable(in_words(index.info()["searchable"])))


@click.command()
@flags.index_argument
@click.argument("groups", metavar="[GROUP]...", nargs=-1)
@click.option(
    "--file", type=click.File("rb"), help="A JSON list of lists, or - for standard input."
)
@click.option("--clear", is_flag=True, help="Remove them all.")
@flags.json_flag
@flags.timeout_flag
def synonyms(
    path: Path,
    groups: tuple[str, ...],
    file: IO[bytes] | None,
    clear: bool,
    as_json: bool,
    timeout: float,
) -> None:
    """Show an index's synonyms, or replace them all. Commas separate a group's members.

    \b
      salton synonyms shop.salton "sofa, couch" "tv, television set"
    """
    if bool(groups) + bool(file) + clear > 1:
        raise click.UsageError("give groups, --file or --clear, but only one of them.")
    try:
        given = json.load(file) if file else [group.split(",") for group in groups]
    except (ValueError, RecursionError) as error:
        raise InputError(f"--file is not JSON: {error}") from None
    with salton.open(path, timeout=timeout) as index:
        if groups or file or clear:
            index.set_synonyms(given)
        kept = index.info()["synonyms"]
    if as_json:
        show_json(kept)
    for group in () if as_json else kept:
        click.echo(printable(", ".join(group)))


@click.command()
@flags.index_argument
def unlearn(path: Path) -> None:
    """Forget what tune and calibrate have saved. The labels stay.

    \b
      salton unlearn papers.salton
    """
    with salton.open(path) as index:
        names = list(index.info()["learned"])
        index.unlearn()
        click.echo(f"forgot: {_spelt(names)}")
