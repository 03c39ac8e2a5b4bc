"""The `salton eval`, `calibrate` and `tune` commands."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import salton
from salton.cli import flags
from salton.cli.embedders import EmbedderFlags, space_at
from salton.cli.labelling import labels
from salton.cli.output import show_report
from salton.cli.terminal import progress_bar, say
from salton.evaluation.options import (
    NOT_FOR_CALIBRATE,
    NOT_FOR_TUNE,
    CalibrateOptions,
    EvalOptions,
    TuneOptions,
)
from salton.evaluation.presenting import write_lines
from salton.types.options import parameters_of
from salton.types.request import LISTING_OPTIONS, SearchRequest

__all__ = ["calibrate", "evaluate", "labels", "tune"]

_FILE = click.Path(path_type=Path, dir_okay=False)
_FOLDER = click.Path(path_type=Path, file_okay=False)
_RUNTIME = ("threads", "device", "reranker", "timeout")

queries_flag = click.option(
    "--queries", type=_FILE, help="BEIR, TREC, CSV, JSON or XLSX. Default: the index's labels."
)
qrels_flag = click.option("--qrels", type=_FILE, help="The queries' labels, in any of those forms.")
html_flag = click.option("--html", type=_FILE, help="Also write one self-contained page.")


def _repeated(flag: str, name: str) -> Callable[[flags.Command], flags.Command]:
    """Makes a flag in the singular, for an option that lists several values."""
    text = parameters_of(EvalOptions)[name].schema["description"]
    return click.option(flag, name, multiple=True, metavar="NAME", help=text)


@click.command("eval")
@flags.index_argument
@queries_flag
@qrels_flag
@_repeated("--mode", "modes")
@_repeated("--metric", "metrics")
@click.option("--run", "runs", type=_FILE, multiple=True, help="Another system's TREC run.")
@click.option("--index", "indexes", type=_FOLDER, multiple=True, help="Another index to measure.")
@click.option(
    "--fail-under",
    multiple=True,
    metavar="[SYSTEM:]METRIC=FIGURE",
    help="Exit with 1 if a figure is lower: ndcg@10=0.4",
)
@click.option("--baseline", type=_FILE, help="Exit with 1 on a fall from this --json output.")
@flags.flags_of(EvalOptions, without=("modes", "metrics"))
@flags.json_flag
@html_flag
@click.option("--export", type=_FOLDER, help="Write each system's TREC run to this folder.")
@flags.flags_of(SearchRequest, without=("mode", "k", *LISTING_OPTIONS))
@flags.param_flag
@flags.runtime_flags
@flags.embedder_flags
@flags.reranker_flag
def evaluate(
    path: Path,
    indexes: tuple[Path, ...],
    as_json: bool,
    html: Path | None,
    export: Path | None,
    **given: Any,
) -> None:
    """Measure modes, indexes and other systems' runs against labelled queries.

    \b
      salton eval papers.salton --queries queries.jsonl --qrels qrels.tsv --html report.html
      salton eval papers.salton --qrels labels.csv --mode hybrid --mode hybrid+rerank
      salton eval papers.salton --qrels labels.csv --fail-under hybrid:ndcg@10=0.6
    """
    runtime, embedder = _take_runtime(given), EmbedderFlags.take(given)

    def opened(path: Path) -> "salton.Index":
        # An index with an embedder may be compared with one that has a built-in model.
        is_needed = embedder and (space := space_at(path)) and space.has_embedder
        return salton.open(path, model=embedder.load(path=path) if is_needed else None, **runtime)

    with ExitStack() as stack:
        index, *others = (stack.enter_context(opened(p)) for p in (path, *indexes))
        evaluation = _measured(index.evaluate, "Searching", given | {"indexes": others or None})
    if any(own["options"].get("rerank") for own in evaluation.details.values()):
        evaluation.notes.append(f"the reranker is {runtime['reranker']}")
    _show(evaluation, as_json, html)
    if export:
        say(f"wrote {', '.join(map(str, evaluation.write_runs(export)))}")
    if failed := [check for check in evaluation.checks if not check["passed"]]:
        first, more = failed[0], f", and {len(failed) - 1} more" * (len(failed) > 1)
        say(
            f"the gate failed: {first['metric']} of {first['system']} is {first['value']:.4f}, "
            f"under {first['least']:.4f} ({first['rule']}){more}"
        )
        raise click.exceptions.Exit(1)


@click.command()
@flags.index_argument
@queries_flag
@qrels_flag
@flags.flags_of(CalibrateOptions)
@flags.json_flag
@html_flag
@flags.flags_of(SearchRequest, without=NOT_FOR_CALIBRATE)
@flags.param_flag
@flags.runtime_flags
@flags.embedder_flags
@flags.reranker_flag
@flags.timeout_flag
def calibrate(path: Path, as_json: bool, html: Path | None, **given: Any) -> None:
    """Fit a probability of relevance, and the cut-off that search --abstain uses.

    Include queries that the index cannot answer.

    \b
      salton calibrate papers.salton --queries queries.csv --qrels qrels.csv --precision 0.8
      salton search papers.salton "how to bake bread" --abstain
    """
    with EmbedderFlags.take(given).open(salton.open, path, **_take_runtime(given)) as index:
        _show(_measured(index.calibrate, "Searching", given), as_json, html)


@click.command()
@flags.index_argument
@queries_flag
@qrels_flag
@flags.flags_of(TuneOptions)
@flags.json_flag
@flags.flags_of(SearchRequest, without=NOT_FOR_TUNE)
@flags.param_flag
@flags.runtime_flags
@flags.embedder_flags
@flags.timeout_flag
def tune(path: Path, as_json: bool, **given: Any) -> None:
    """Pick the settings of bm25 or hybrid, and save them if they gain on held-out queries.

    A setting that you give is held fixed.

    \b
      salton tune papers.salton --queries queries.csv --qrels qrels.csv --mode bm25
    """
    with EmbedderFlags.take(given).open(salton.open, path, **_take_runtime(given)) as index:
        show_report(_measured(index.tune, "Trying settings", given), as_json)


def _take_runtime(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given.pop(name) for name in _RUNTIME if name in given}


def _measured(method: Callable[..., Any], label: str, given: dict[str, Any]) -> Any:
    used = {name: value for name, value in given.items() if value is not False and value != ()}
    with progress_bar(label) as progress:
        return method(progress=progress, **used)


def _show(report: Any, as_json: bool, html: Path | None) -> None:
    show_report(report, as_json)
    if html:
        say(f"wrote {write_lines(html, [report.to_html()])}")
