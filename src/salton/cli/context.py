"""The `salton context` and `around` commands."""

from typing import TYPE_CHECKING, Any

import click

from salton.cli import flags, output
from salton.cli.searching import opened
from salton.cli.terminal import printable, say
from salton.types.request import LISTING_OPTIONS, AroundRequest, ContextBudget, SearchRequest
from salton.types.space import ModelOptions

if TYPE_CHECKING:
    from salton.types.context import Context


@click.command()
@click.argument("source", metavar="SOURCE_OR_INDEX")
@click.argument("question")
@flags.flags_of(ContextBudget)
@flags.flags_of(SearchRequest, without=LISTING_OPTIONS)
@flags.param_flag
@flags.json_flag
@flags.source_flags
@flags.language_flag
@flags.model_flag
@flags.flags_of(ModelOptions)
@flags.runtime_flags
@flags.reranker_flag
def context(source: str, question: str, as_json: bool, **given: Any) -> None:
    """Print the text that best answers a question, for a language model to read.

    Where each passage is from goes to standard error.

    \b
      salton context ~/notes "why did we drop redis" --characters 2000
    """
    options = flags.take(ContextBudget, given) | flags.take(SearchRequest, given)
    with opened(source, given, options.get("mode")) as index:
        _show(index.context(question, **options), as_json)


@click.command()
@click.argument("source", metavar="SOURCE_OR_INDEX")
@click.argument("document", metavar="ID")
@flags.flags_of(AroundRequest)
@flags.param_flag
@flags.json_flag
@flags.source_flags
@flags.language_flag
def around(source: str, document: str, as_json: bool, **given: Any) -> None:
    """Print a hit with the text before and after it in its file.

    \b
      salton around notes.salton "notes/redis.md#3" --before 500
    """
    options = flags.take(AroundRequest, given)
    with opened(source, given | {"model": None}, "bm25") as index:
        _show(index.around(document, **options), as_json)


def _show(context: "Context", as_json: bool) -> None:
    if as_json:
        output.show_json(context.to_dict())
        return
    for line in context.text.split("\n") if context else ():
        print("\t".join(map(printable, line.split("\t"))))
    for passage in context.passages:
        say(f"[{passage.mark}] {passage.location or passage.id}")
    for note in (context.corrected and f"searched for: {context.corrected}", *context.notes):
        if note:
            say(note)
    if context.reason:
        say(context.reason)
