"""The `salton labels` command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

import salton
from salton.cli import flags
from salton.cli.output import show_json, tidy, write_csv
from salton.cli.terminal import say
from salton.errors import InputError
from salton.evaluation.presenting import write_lines

if TYPE_CHECKING:
    from salton.api.protocol import SearchIndex


@click.command()
@flags.index_argument
@click.option("--query", help="Only this query's labels, whatever its case and spacing.")
@click.option("--withdraw", metavar="ID", help="Withdraw the query's label of this document.")
@click.option("--stale", is_flag=True, help="Let --withdraw take the id's stale label.")
@click.option("--withdraw-unanswerable", is_flag=True, help="Withdraw the query's mark.")
@click.option(
    "--export",
    type=click.Path(path_type=Path, file_okay=False),
    help="Write queries.jsonl and qrels.json to this folder.",
)
@click.option("--force", is_flag=True, help="Let --export replace those files.")
@flags.json_flag
@flags.csv_flag
def labels(
    path: Path,
    query: str | None,
    withdraw: str | None,
    stale: bool,
    withdraw_unanswerable: bool,
    export: Path | None,
    force: bool,
    as_json: bool,
    as_csv: bool,
) -> None:
    """List the labels that an index keeps, withdraw one, or export them as files for eval.

    \b
      salton labels papers.salton
      salton labels papers.salton --query "wing flutter" --withdraw 184
      salton labels papers.salton --export labels/
    """
    if as_json + as_csv + bool(export) > 1:
        raise InputError("choose one of --json, --csv and --export")
    if query is None and (withdraw is not None or withdraw_unanswerable):
        raise InputError("name the query whose label to withdraw, with --query")
    if stale and withdraw is None:
        raise InputError("--stale goes with --withdraw")
    with salton.open(path) as index:
        if query is not None and withdraw is not None:
            _withdraw(index, query, withdraw, stale)
        if query is not None and withdraw_unanswerable:
            index.label_unanswerable(query, False)
        kept = index.labels(query)
    qrels = kept.qrels
    if export:
        _export(kept, export, force)
    elif as_json:
        show_json(kept.to_export())
    elif as_csv:
        _show_csv(kept)
    else:
        _show_text(kept)
    for note in kept.stale_note() + kept.spelling_note():
        say(note)
    say(
        f"queries: {len(qrels):,}, of them unanswerable: {len(kept.unanswerable):,}; "
        f"labels: {sum(map(len, qrels.values())):,}"
    )


def _withdraw(index: "SearchIndex", query: str, id: str, is_stale: bool) -> None:
    kept = index.labels(query)
    listed = [*kept.stale.values(), *([] if is_stale else kept.grades.values())]
    if not any(id in grades for grades in listed):
        raise InputError(f"{query!r} has no {'stale ' * is_stale}label of {id!r}")
    index.label(query, id, None, stale=is_stale)
    say(f"withdrew the label of {tidy(id)}")


def _show_text(kept: salton.Labels) -> None:
    unanswerable = set(kept.unanswerable)
    for query in dict.fromkeys([*kept.grades, *kept.unanswerable, *kept.stale]):
        print(tidy(query) + "  (unanswerable)" * (query in unanswerable))
        for grades, remark in ((kept.grades, ""), (kept.stale, "  (stale)")):
            for doc, grade in grades.get(query, {}).items():
                print(f"  {grade:3}  {tidy(doc)}{remark}")


def _show_csv(kept: salton.Labels) -> None:
    qrels, width = kept.qrels, 5 if kept.fingerprints else 4
    write_csv([("query_id", "query", "doc_id", "grade", "fingerprint")[:width]])
    for id, query in kept.queries.items():
        for doc, grade in qrels[id].items() or [(None, None)]:
            write_csv([(id, query, doc, grade, kept.fingerprints.get(doc or ""))[:width]])


def _query_line(id: str, text: str, kept: salton.Labels) -> str:
    docs = kept.grades.get(text, ())
    own = {doc: kept.fingerprints[doc] for doc in docs if doc in kept.fingerprints}
    return json.dumps({"_id": id, "text": text} | ({"fingerprints": own} if own else {}))


def _export(kept: salton.Labels, folder: Path, force: bool) -> None:
    """Writes JSON, since that holds any text and any id unchanged."""
    if not kept.queries:
        raise InputError("this index keeps no labels; label some hits first")
    files = {
        folder / "queries.jsonl": [_query_line(*query, kept) for query in kept.queries.items()],
        folder / "qrels.json": [json.dumps(kept.qrels, indent=2)],
    }
    if not force and (taken := next(filter(Path.exists, files), None)):
        raise InputError(f"{taken} exists; name another folder, or replace it with --force")
    for file, lines in files.items():
        write_lines(file, (f"{line}\n" for line in lines))
        say(f"wrote {file}")
