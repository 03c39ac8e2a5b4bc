"""The `salton search`, `suggest`, `similar` and `pairs` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import salton
from salton.api.wire import is_url
from salton.cli import flags, output, pairs_output
from salton.cli.caching import cached_index
from salton.cli.indexing import Settings
from salton.errors import InputError, listing
from salton.types.file_names import MANIFEST
from salton.types.options import options_from
from salton.types.request import (
    REWRITING,
    VECTOR_MODES,
    PairsRequest,
    SearchRequest,
    SuggestRequest,
)
from salton.types.space import ModelOptions

if TYPE_CHECKING:
    from salton import SearchIndex


@click.command()
@click.argument("source", metavar="SOURCE_OR_INDEX")
@click.argument("query", required=False)
@flags.flags_of(SearchRequest)
@flags.param_flag
@click.option("--why", metavar="ID", help="Explain this document alone, hit or not.")
@flags.json_flag
@flags.csv_flag
@flags.source_flags
@flags.language_flag
@flags.model_flag
@flags.flags_of(ModelOptions)
@flags.runtime_flags
@flags.reranker_flag
def search(
    source: str, query: str | None, why: str | None, as_json: bool, as_csv: bool, **given: Any
) -> None:
    """Search an index, a server's URL, a file, a folder, or - for a table on standard input.

    A file or a folder gets an index in your cache, which each search brings up to date.
    Without a QUERY, it lists the documents that pass --where.

    \b
      salton search papers.csv "GANs for covid-19" --mode bm25 -k 5
      salton search papers.salton "protein folding" --where "year >= 2020" --json
      salton search ~/notes 'redis AND NOT "rate limit"' --mode boolean
      salton search shop.salton --where "stock > 0" --sort -rating --ranges price=10,50,100
    """
    show = output.results_printer(as_json, as_csv)
    options = flags.take(SearchRequest, given)
    request = options_from(SearchRequest, options)
    with opened(source, given, "bm25" if query is None else request.mode) as index:
        if why is None:
            show(index.search(query, **options), request)
        else:
            output.show_report(index.explain(query, why, **options), as_json)


@click.command()
@click.argument("source", metavar="SOURCE_OR_INDEX")
@click.argument("typed", metavar="TEXT")
@flags.flags_of(SuggestRequest)
@flags.param_flag
@flags.json_flag
@flags.source_flags
@flags.language_flag
def suggest(source: str, typed: str, as_json: bool, **given: Any) -> None:
    """List likely ends for the last word of a text, from the documents' own words.

    \b
      salton suggest tickets.csv "reset my passw"
    """
    options = flags.take(SuggestRequest, given)
    with opened(source, given | {"model": None}, "bm25") as index:
        found = index.suggest(typed, **options)
    if as_json:
        output.show_json({"suggestions": found})
    for suggestion in () if as_json else found:
        click.echo(output.tidy(suggestion))


@click.command()
@click.argument("source", metavar="SOURCE_OR_INDEX")
@click.argument("document", metavar="ID")
@flags.flags_of(SearchRequest, without=("rerank", "abstain", *REWRITING))
@flags.param_flag
@flags.json_flag
@flags.csv_flag
@flags.source_flags
@flags.language_flag
@flags.model_flag
@flags.runtime_flags
def similar(source: str, document: str, as_json: bool, as_csv: bool, **given: Any) -> None:
    """List the documents most like one: by dense, or without vectors by tfidf.

    \b
      salton similar papers.salton a1 -k 5
    """
    show = output.results_printer(as_json, as_csv)
    options = flags.take(SearchRequest, given)
    request = options_from(SearchRequest, options)
    with opened(source, given, request.mode) as index:
        show(index.similar(document, **options), request)


@click.command()
@click.argument("source", metavar="SOURCE_OR_INDEX")
@flags.flags_of(PairsRequest)
@flags.param_flag
@click.option("--groups", is_flag=True, help="List the groups that the pairs join.")
@click.option("--table", is_flag=True, help="Print every score of a small set, as a CSV table.")
@click.option("--html", type=click.Path(path_type=Path), help="Write that table as a heat map.")
@flags.json_flag
@flags.csv_flag
@flags.source_flags
@flags.language_flag
@flags.model_flag
@flags.runtime_flags
def pairs(
    source: str,
    groups: bool,
    table: bool,
    html: Path | None,
    as_json: bool,
    as_csv: bool,
    **given: Any,
) -> None:
    """Find near-duplicates, or each document's nearest neighbours.

    \b
      salton pairs papers.salton --min-score 0.9 --groups
      salton pairs tickets.csv -k 3 --mode tfidf --csv
      salton pairs papers.salton --where "year = 2021" --html map.html
    """
    if groups + table + as_csv > 1 or as_json + table + as_csv > 1:
        raise InputError("choose one of --groups, --table and --csv; --json goes with --groups")
    options = flags.take(PairsRequest, given)
    with opened(source, given, options_from(PairsRequest, options).mode) as index:
        found = index.pairs(**options)

        def title_of(id: str) -> str:
            document = index.get(id)
            return (document.title or document.text[:80]) if document else ""

        if html:
            pairs_output.write_heat_map(found, title_of, html)
        if groups:
            pairs_output.show_groups(found, title_of, as_json)
        elif table:
            pairs_output.show_matrix(found)
        elif as_json:
            output.show_json(found.to_dict())
        elif as_csv or not html:
            pairs_output.show_pairs(found, title_of, as_csv)


def opened(source: str, given: dict[str, Any], mode: str | None) -> "SearchIndex":
    sync_options, settings = flags.take_source_options(given), Settings.take(given)
    if is_url(source):
        return salton.open(source)
    if not _is_index(Path(source)):
        return cached_index(source, settings, sync_options, mode in (None, *VECTOR_MODES))
    if sync_options:
        raise InputError(f"{listing(sync_options)}: for files, but {source} is an index")
    return settings.open(Path(source))


def _is_index(path: Path) -> bool:
    """An index that has lost its manifest counts too, so that the loss is reported."""
    return (path / MANIFEST).exists() or any(path.glob(f"{'[0-9a-f]' * 32}.segment"))
